//! Picks an instruction for each value, from the last to the first, so that what was folded away is never visited.

use crate::lower::{Native, Template};
use crate::machine::Word;
use cranelift_entity::EntityRef;
use triskel_bifrost::isa::{self, Modifiers, Operation, Special, Unit};
use triskel_ir::{Alu, Barrier, Block, Exit, Op, Scope, Shader, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arg {
    Value(Value),
    Word(Word),
}

/// An instruction on the IR's values.
#[derive(Clone, Copy, Debug)]
pub struct Match {
    pub operation: Operation,
    pub args: [Arg; 4],
}

pub struct Matcher<'a> {
    pub shader: &'a Shader,
    pub block: Block,
    facts: Vec<Facts>,
}

#[derive(Clone, Copy)]
struct Facts {
    uses: u32,
    block: Block,
    needed: bool,
}

/// The instructions from last to first, each with its block and, unless it is a branch, its value.
pub fn run(shader: &Shader, natives: &[Native]) -> Vec<(Block, Option<Value>, Match)> {
    let mut matcher = Matcher::new(shader);
    let mut matches = Vec::with_capacity(shader.order.len() + shader.blocks.len());
    for (block, data) in shader.blocks.iter().rev() {
        matcher.block = block;
        let mut add = |matcher: &mut Matcher, value: Option<Value>, found: Match| {
            for arg in found.args() {
                if let Arg::Value(value) = arg {
                    matcher.need(*value);
                }
            }
            matches.push((block, value, found));
        };
        if let Exit::Branch(condition, _) = data.exit {
            let found = matcher.branch(condition);
            add(&mut matcher, None, found);
        }
        let mut before_barrier = false;
        for &value in shader.body(block).iter().rev() {
            let op = shader.op(value);
            if !matcher.facts[value.index()].needed && op.effect() != triskel_ir::Effect::Writes {
                continue;
            }
            let found = match (op, Native::of(op, natives)) {
                (Op::Alu(alu), _) => Some(matcher.arithmetic(value, alu)),
                (Op::Barrier(it), _) => barrier(it, before_barrier),
                (_, Some(Native::Instruction(template))) => Some(matcher.native(value, template)),
                (_, Some(Native::LaneId)) => {
                    Some(Match::new(isa::Op::Mov, [Arg::Word(Word::Special(Special::LaneId, false))]))
                }
                _ => {
                    shader.args(value).iter().for_each(|&arg| matcher.need(arg));
                    None
                }
            };
            if let Some(found) = found {
                before_barrier = matches!(op, Op::Barrier(_));
                add(&mut matcher, Some(value), found);
            }
        }
    }
    matches
}

/// Memory is coherent, so short of the whole workgroup a barrier only waits for the accesses in flight.
fn barrier(barrier: Barrier, before_another: bool) -> Option<Match> {
    match barrier.execution {
        Scope::Workgroup | Scope::Device => Some(Match::new(isa::Op::Barrier, [])),
        _ => (!before_another).then(|| Match::new(isa::Op::Nop, [])),
    }
}

impl Arg {
    pub const ZERO: Arg = Arg::constant(0);

    pub const fn constant(bits: u32) -> Arg {
        Arg::Word(Word::Constant(bits))
    }

    pub fn of(shader: &Shader, value: Value) -> Arg {
        match shader.op(value) {
            Op::Const(1) if shader.ty(value) == Type::Bool => Arg::Word(Word::TRUE),
            Op::Const(bits) => Arg::constant(bits),
            Op::Undef => Arg::ZERO,
            Op::Parameter(number) => Arg::Word(Word::Parameter(number as u8)),
            _ => Arg::Value(value),
        }
    }
}

impl Match {
    pub fn new<const N: usize>(operation: impl Into<Operation>, args: [Arg; N]) -> Match {
        Match { operation: operation.into(), args: std::array::from_fn(|index| *args.get(index).unwrap_or(&Arg::ZERO)) }
    }

    pub fn args(&self) -> &[Arg] {
        &self.args[..self.operation.op.source_count()]
    }

    /// The instruction with other modifiers, if some unit can encode that.
    pub fn with(mut self, modifiers: Modifiers) -> Option<Match> {
        self.operation.modifiers = modifiers;
        (self.operation.runs_on(Unit::Fma) || self.operation.runs_on(Unit::Add)).then_some(self)
    }

    /// Whether a tuple's three read ports suffice.
    pub fn fits_ports(&self) -> bool {
        let is_new = |(index, arg): (usize, &Arg)| matches!(arg, Arg::Value(_)) && !self.args[..index].contains(arg);
        !self.args.iter().enumerate().all(is_new)
    }
}

impl<'a> Matcher<'a> {
    fn new(shader: &'a Shader) -> Matcher<'a> {
        let mut facts = vec![Facts { uses: 0, block: Block::ENTRY, needed: false }; shader.insts.len()];
        for (block, data) in &shader.blocks {
            for arg in data.phis.iter().flat_map(|&phi| shader.args(phi)) {
                facts[arg.index()].uses += 1;
                facts[arg.index()].needed = true;
            }
            for &value in shader.body(block) {
                facts[value.index()].block = block;
                shader.args(value).iter().for_each(|arg| facts[arg.index()].uses += 1);
            }
            if let Exit::Branch(condition, _) = data.exit {
                facts[condition.index()].uses += 1;
            }
        }
        Matcher { shader, facts, block: Block::ENTRY }
    }

    fn need(&mut self, value: Value) {
        self.facts[value.index()].needed = true;
    }

    pub fn arg(&self, value: Value) -> Arg {
        Arg::of(self.shader, value)
    }

    /// Whether the value's only user is in its block, so that folding it in saves an instruction.
    pub fn is_private(&self, value: Value) -> bool {
        let facts = self.facts[value.index()];
        facts.uses == 1 && facts.block == self.block
    }

    /// The operands of a private value, if this operation gives it.
    pub fn private<const N: usize>(&self, value: Value, alu: Alu) -> Option<[Value; N]> {
        self.shader.matches(value, alu).filter(|_| self.is_private(value))
    }

    fn arithmetic(&self, value: Value, alu: Alu) -> Match {
        let found = self.float(value, alu).or_else(|| self.integer(value, alu));
        found.unwrap_or_else(|| unreachable!("lowering has left {alu:?}"))
    }

    fn native(&mut self, value: Value, template: &Template) -> Match {
        let (staged, sources) = self.shader.args(value).split_at(template.staged.into());
        staged.iter().for_each(|&word| self.need(word));
        let args = std::array::from_fn(|index| sources.get(index).map_or(Arg::ZERO, |&source| self.arg(source)));
        let found = Match { operation: template.operation, args };
        match (template.operation.op, args) {
            (isa::Op::Texture, [s, t, Arg::Word(Word::Constant(descriptor)), _]) => {
                Match::new(template.operation, [s, t, Arg::Word(Word::Literal(descriptor))])
            }
            (isa::Op::Fma | isa::Op::FmaRescale | isa::Op::Frcp | isa::Op::FaddLogScale, _) => {
                self.fold_modifiers(found)
            }
            _ => found,
        }
    }
}
