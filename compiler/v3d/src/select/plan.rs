//! Decides which values get a register, and which are computed by the instructions that use them.

use super::arithmetic::{plain_op, unpack_of};
use crate::lower::Lookup;
use crate::native::Code;
use cranelift_entity::EntityRef;
use triskel_backend::flow::Divergence;
use triskel_ir::{Alu, Effect, Exit, Op, Shader, Type, Value};
use triskel_v3d::Version;
use triskel_v3d::qpu::{self, Class, Pack, Unit, Unpack};

/// The most tests that a boolean's users repeat.
const MAX_CHAIN: u8 = 4;
/// How far an operation with two register operands moves down to the select that uses it.
const MAX_SINK: u32 = 4;

pub struct Plan<'a> {
    version: Version,
    shader: &'a Shader,
    lookups: &'a [Lookup],
    /// The values that may differ between any two lanes, active or not.
    varying: Divergence,
    facts: Vec<Facts>,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    /// Counting only users that are needed.
    uses: u32,
    /// In [`Shader::order`].
    position: u32,
    block: u32,
    used_in_other_block: bool,
    /// A boolean that is in a register, where the others are tested anew by each user.
    stored: bool,
    /// The tests that a user of a boolean makes.
    chain: u8,
    emitted: bool,
}

impl<'a> Plan<'a> {
    pub fn new(version: Version, shader: &'a Shader, lookups: &'a [Lookup]) -> Plan<'a> {
        // `unifa` serves all lanes, whatever the predicate.
        let reads_uniformly = |op: Op| lookup_of(lookups, op).is_some_and(|lookup| lookup.may_use_unifa);
        let mut varying = Divergence::ignoring(shader, |op| usize::from(reads_uniformly(op)));
        for &value in &shader.order {
            if matches!(shader.op(value), Op::Subgroup(op) if mask_of(op, shader.args(value)).is_some()) {
                varying.force(shader, value);
            }
        }
        let mut plan = Plan { version, shader, lookups, varying, facts: vec![Facts::default(); shader.insts.len()] };
        plan.count_uses();
        plan.store_booleans();
        plan.mark_emitted();
        plan
    }

    /// Whether the value has an instruction of its own.
    pub fn is_emitted(&self, value: Value) -> bool {
        self.facts[value.index()].emitted
    }

    pub fn is_stored(&self, value: Value) -> bool {
        self.facts[value.index()].stored
    }

    /// Whether a boolean takes more than one test.
    pub fn is_chain(&self, value: Value) -> bool {
        self.facts[value.index()].chain > 1
    }

    pub fn uses_unifa(&self, value: Value) -> bool {
        lookup_of(self.lookups, self.shader.op(value)).is_some_and(|it| it.may_use_unifa)
            && !self.varying.contains(value)
    }

    /// The operands that matter, which leaves out masks that turned out to make no difference.
    pub fn args(&self, value: Value) -> &'a [Value] {
        let args = self.shader.args(value);
        let unmasked = match Code::of(self.shader.op(value)) {
            Some((Code::Agreed, _)) => !self.varying.contains(args[1]),
            Some((Code::Lookup, _)) => self.uses_unifa(value),
            _ => false,
        };
        &args[usize::from(unmasked)..]
    }

    /// The value that an op reads for an operand, and how it unpacks that.
    pub fn input(&self, op: qpu::Op, value: Value) -> (Value, Unpack) {
        let accepts = |unpack| {
            [Unit::Add, Unit::Mul].iter().any(|&unit| op.accepts(self.version, unit, Pack::None, unpack, Unpack::None))
        };
        match unpack_of(self.shader.op(value)) {
            Some(unpack) if op != qpu::Op::Fmov && accepts(unpack) => (self.shader.args(value)[0], unpack),
            _ => (value, Unpack::None),
        }
    }

    /// Whether `value` is one ordinary operation with one user, which is in its block.
    fn is_private(&self, value: Value) -> bool {
        let facts = self.facts[value.index()];
        let op = plain_op(self.shader.op(value)).filter(|&op| op.class() == Class::Alu && op != qpu::Op::Multop);
        facts.uses == 1 && !facts.used_in_other_block && op.is_some()
    }

    /// The operand of a select, 1 or 2, that is computed under the condition straight into the result.
    pub fn fused_arm(&self, select: Value) -> Option<usize> {
        let args = self.shader.args(select);
        (1..3).find(|&arm| {
            let (value, other) = (args[arm], args[3 - arm]);
            let extends = |arg: &&Value| **arg != other && !self.shader.op(**arg).floats();
            self.is_private(value)
                && !self.shader.op(other).floats()
                && (self.shader.args(value).iter().filter(extends).count() <= 1
                    || self.distance(value, select) <= MAX_SINK)
        })
    }

    /// The operation that rounds its own result to the half float that `value` packs.
    pub fn packed_op(&self, value: Value) -> Option<Value> {
        let [low, high] = self.shader.matches(value, Alu::PackHalves)?;
        let packs = matches!(self.shader.op(low), Op::Alu(Alu::FAdd | Alu::FSub | Alu::FMul | Alu::FMin | Alu::FMax));
        (packs && self.shader.op(high) == Op::Undef && self.is_private(low)).then_some(low)
    }

    /// The `and` whose zero flag is all that a comparison needs.
    pub fn tested_bits(&self, compare: Value) -> Option<Value> {
        let (op, args) = (self.shader.op(compare), self.shader.args(compare));
        let with_zero = matches!(op, Op::Alu(Alu::IEq | Alu::INe)) && self.shader.constant(args[1]) == Some(0);
        let [_, mask] = self.shader.matches(args[0], Alu::And).filter(|_| with_zero)?;
        (self.shader.op(mask).floats() && self.facts[args[0].index()].uses == 1).then_some(args[0])
    }

    /// Whether an address is a sum that the write to `tmua` can compute, at no cost in registers.
    pub fn is_free_sum(&self, address: Value) -> bool {
        self.shader
            .matches(address, Alu::IAdd)
            .is_some_and(|terms: [Value; 2]| terms.iter().any(|&it| self.shader.op(it).floats()))
    }

    fn distance(&self, from: Value, to: Value) -> u32 {
        self.facts[to.index()].position - self.facts[from.index()].position
    }

    /// The values that are needed whatever uses them, and the blocks that they are needed in.
    fn roots(&self) -> Vec<(Value, u32)> {
        let mut roots = Vec::new();
        for (block, data) in &self.shader.blocks {
            let writes =
                self.shader.body(block).iter().filter(|&&value| self.shader.op(value).effect() == Effect::Writes);
            roots.extend(writes.map(|&value| (value, block.as_u32())));
            if let Exit::Branch(condition, _) = data.exit {
                roots.push((condition, block.as_u32()));
            }
        }
        roots
    }

    fn count_uses(&mut self) {
        for (block, data) in &self.shader.blocks {
            data.phis.iter().for_each(|phi| self.facts[phi.index()].block = block.as_u32());
            for (&value, position) in self.shader.body(block).iter().zip(data.body.clone()) {
                self.facts[value.index()] = Facts { position, block: block.as_u32(), ..Facts::default() };
            }
        }
        let mut stack = self.roots();
        while let Some((value, user_block)) = stack.pop() {
            let facts = &mut self.facts[value.index()];
            facts.uses += 1;
            facts.used_in_other_block |= facts.block != user_block;
            let (first, block) = (facts.uses == 1, facts.block);
            match self.shader.op(value) {
                // A negation costs nothing, so its users count as its operand's.
                Op::Alu(Alu::BNot) => stack.push((self.shader.args(value)[0], user_block)),
                op if first => {
                    let needs_registers = matches!(op, Op::Phi | Op::Alu(Alu::BXor));
                    for &arg in self.args(value) {
                        self.facts[arg.index()].stored |= needs_registers && !self.shader.op(arg).floats();
                        stack.push((arg, if op == Op::Phi { u32::MAX } else { block }));
                    }
                }
                _ => {}
            }
        }
    }

    fn store_booleans(&mut self) {
        let shader = self.shader;
        let all = shader.blocks.values().flat_map(|data| &data.phis).chain(&shader.order);
        for &value in all.filter(|&&value| shader.ty(value) == Type::Bool) {
            let (facts, args) = (self.facts[value.index()], shader.args(value));
            let chain_of = |plan: &Plan, arg: Value| plan.facts[arg.index()].chain.max(1);
            let (stored, chain) = match shader.op(value) {
                Op::Alu(Alu::BNot) => (false, chain_of(self, args[0])),
                Op::Alu(Alu::BAnd | Alu::BOr) => {
                    self.leave_one_chain(args);
                    let chain = chain_of(self, args[0]) + chain_of(self, args[1]);
                    (facts.uses > 1 || facts.used_in_other_block || chain > MAX_CHAIN, chain)
                }
                Op::Alu(Alu::BXor) | Op::Phi | Op::Subgroup(_) => (true, 1),
                Op::Native(_) => {
                    self.leave_one_chain(self.args(value));
                    (false, 1)
                }
                // Repeating a comparison of one register costs no more than testing a stored boolean.
                _ => (facts.used_in_other_block && args.iter().all(|&arg| !shader.op(arg).floats()), 1),
            };
            let facts = &mut self.facts[value.index()];
            facts.stored |= stored;
            facts.chain = if facts.stored { 1 } else { chain };
        }
    }

    /// The flags hold one chain at a time, so of two the first is stored.
    fn leave_one_chain(&mut self, operands: &[Value]) {
        if let &[first, second] = operands
            && self.is_chain(first)
            && self.is_chain(second)
        {
            self.facts[first.index()] = Facts { stored: true, chain: 1, ..self.facts[first.index()] };
        }
    }

    /// Walks the same trees as selection will, and marks their leaves.
    fn mark_emitted(&mut self) {
        let shader = self.shader;
        let mut stack: Vec<Value> = self.roots().into_iter().map(|(value, _)| value).collect();
        let mut seen = vec![false; shader.insts.len()];
        while let Some(value) = stack.pop() {
            if std::mem::replace(&mut seen[value.index()], true) {
                continue;
            }
            self.facts[value.index()].emitted = shader.ty(value) != Type::Bool || self.is_stored(value);
            let args = self.args(value);
            let folded = match shader.op(value) {
                Op::Alu(Alu::Select) => self.fused_arm(value).map(|arm| args[arm]),
                Op::Alu(Alu::IEq | Alu::INe) => self.tested_bits(value),
                Op::Alu(Alu::PackHalves) => self.packed_op(value),
                op if lookup_of(self.lookups, op).is_some_and(Lookup::is_general) => {
                    args.last().copied().filter(|&address| self.is_free_sum(address) && !self.uses_unifa(value))
                }
                _ => None,
            };
            let mut push_inputs = |user: Value, args: &[Value]| {
                let op = plain_op(shader.op(user));
                stack.extend(args.iter().map(|&arg| op.map_or(arg, |op| self.input(op, arg).0)));
            };
            match folded.and_then(|inner| args.iter().rposition(|&arg| arg == inner)) {
                None => push_inputs(value, args),
                Some(index) => {
                    push_inputs(value, &args[..index]);
                    push_inputs(value, &args[index + 1..]);
                    push_inputs(args[index], shader.args(args[index]));
                }
            }
        }
    }
}

fn lookup_of(lookups: &[Lookup], op: Op) -> Option<&Lookup> {
    let Some((Code::Lookup, index)) = Code::of(op) else { return None };
    Some(&lookups[usize::from(index)])
}

/// The mask that predication gave a subgroup operation, unless all lanes are active.
pub fn mask_of(op: triskel_ir::Subgroup, args: &[Value]) -> Option<Value> {
    let operands = match op {
        triskel_ir::Subgroup::Elect => 0,
        triskel_ir::Subgroup::Shuffle => 2,
        _ => 1,
    };
    args.get(operands).copied()
}
