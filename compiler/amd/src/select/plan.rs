//! What selection must know about a value before it comes to its uses.

use crate::native::Code;
use cranelift_entity::EntityRef;
use std::ops::Index;
use triskel_amd::isa;
use triskel_backend::flow::Flow;
use triskel_ir::{Access, AccessFlags, Alu, Block, Bounds, Exit, Op, Shader, Space, Subgroup, Type, Value};

pub struct Plan<'a> {
    shader: &'a Shader,
    flow: &'a Flow,
    scalar_unit: bool,
    facts: Vec<Facts>,
    /// For each block, how many up to and including it gather.
    gatherings: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Facts {
    pub bounds: Bounds,
    pub uses: u32,
    /// The uses that add it to a float, and may do so without rounding it first.
    pub sums: u32,
    /// The vector unit computes it: it is divergent, or is a float, or comes from one.
    pub vector: bool,
    /// The scalar unit reads it.
    pub feeds_scalar: bool,
    /// Some use cannot take it from an SGPR. See [`Plan::is_carried_to`].
    pub carried: bool,
}

impl Index<Value> for Plan<'_> {
    type Output = Facts;

    #[inline]
    fn index(&self, value: Value) -> &Facts {
        &self.facts[value.index()]
    }
}

impl<'a> Plan<'a> {
    pub fn new(shader: &'a Shader, flow: &'a Flow, scalar_unit: bool) -> Plan<'a> {
        let facts = shader.insts.values().map(|inst| {
            let bounds = if let Op::Const(bits) = inst.op { Bounds { max: bits, ones: bits } } else { Bounds::ANY };
            Facts { bounds, uses: 0, sums: 0, vector: false, feeds_scalar: false, carried: false }
        });
        let gatherings = shader.blocks.keys().scan(0, |count, block| {
            *count += u32::from(flow.blocks[block].gathers);
            Some(*count)
        });
        let mut plan = Plan { shader, flow, scalar_unit, facts: facts.collect(), gatherings: gatherings.collect() };
        plan.count_uses();
        // A loop's phis learn in the first sweep what comes around. What that still misses is read from a lane.
        if plan.choose_units() {
            plan.choose_units();
        }
        plan
    }

    /// Whether only a VGPR can bring `value` to `block`: lanes left its loop at different times, or the wave may get
    /// there by skipping its definition.
    #[inline]
    pub fn is_carried_to(&self, value: Value, block: Block) -> bool {
        self.flow.structure.home(value).is_some_and(|home| {
            self.gatherings[home.index()] != self.gatherings[block.index()] && !self.flow.always_precedes(home, block)
        })
    }

    fn count_uses(&mut self) {
        let shader = self.shader;
        for (block, data) in &shader.blocks {
            for &phi in &data.phis {
                shader.args(phi).iter().zip(&data.predecessors).for_each(|(&arg, &from)| self.count_use(arg, from));
            }
            for &value in shader.body(block) {
                let (inst, args) = (shader.insts[value], shader.args(value));
                let sums = matches!(inst.op, Op::Alu(Alu::FAdd | Alu::FSub)) && !inst.exact;
                for &arg in args {
                    self.count_use(arg, block);
                    self.facts[arg.index()].sums += u32::from(sums);
                }
                let operand = |index: usize| (self[args[index]].bounds, shader.constant(args[index]));
                self.facts[value.index()].bounds = Bounds::of(inst.op, &shader.interface, operand);
            }
            if let Exit::Branch(condition, _) = data.exit {
                self.count_use(condition, block);
            }
        }
    }

    #[inline]
    fn count_use(&mut self, mut value: Value, block: Block) {
        self.facts[value.index()].uses += 1;
        // A descriptor is loaded where it is used.
        if self.shader.ty(value) == Type::Descriptor {
            value = self.shader.args(value)[0];
        }
        self.facts[value.index()].carried |= self.is_carried_to(value, block);
    }

    /// Returns whether a loop brings a VGPR's value around to a phi that was taken to be scalar.
    fn choose_units(&mut self) -> bool {
        let shader = self.shader;
        for (block, data) in &shader.blocks {
            for &value in data.phis.iter().chain(shader.body(block)) {
                let vector = self.flow.is_divergent(value) || self.needs_vector_unit(value, block);
                self.facts[value.index()].vector = vector;
                if !vector && !is_integer_conversion(shader.op(value)) {
                    shader.args(value).iter().for_each(|arg| self.facts[arg.index()].feeds_scalar = true);
                }
            }
        }
        let mut phis = shader.blocks.iter().flat_map(|(block, data)| data.phis.iter().map(move |&phi| (phi, block)));
        phis.any(|(phi, block)| !self[phi].vector && self.needs_vector_unit(phi, block))
    }

    /// For a value that is uniform.
    fn needs_vector_unit(&self, value: Value, block: Block) -> bool {
        let shader = self.shader;
        let args = shader.args(value);
        let in_vgpr = |&arg: &Value| {
            shader.ty(arg) != Type::Bool && (self[arg].vector || self[arg].carried && self.is_carried_to(arg, block))
        };
        match shader.op(value) {
            Op::Alu(_) | Op::Phi | Op::Load(_) if !self.scalar_unit => true,
            op if is_integer_conversion(op) => false,
            Op::Alu(Alu::UMul24) if args.iter().any(|&arg| self[arg].bounds.max >= 1 << 24) => true,
            Op::Alu(Alu::UBitExtract | Alu::SBitExtract)
                if args[1..].iter().any(|&it| shader.constant(it).is_none()) =>
            {
                true
            }
            Op::Alu(Alu::FNeg | Alu::FAbs) | Op::Phi | Op::Extract(_) => args.iter().any(in_vgpr),
            Op::Alu(Alu::UToF | Alu::SToF | Alu::HalfLowToF | Alu::HalfHighToF) => true,
            Op::Alu(alu) => alu.reads_floats() || args.iter().any(in_vgpr),
            Op::Load(access) => !is_scalar_load(access),
            Op::Subgroup(op) => !matches!(op, Subgroup::First | Subgroup::Ballot(_) | Subgroup::Any),
            op => match Code::of(op) {
                Some((Code::Alu, alu)) => alu != isa::Op::v_ffbh_u32 as usize || in_vgpr(&args[0]),
                code => matches!(code, Some((Code::Lookup, _))),
            },
        }
    }
}

/// The vector unit computes these, but what follows is integer work, for which the result moves to an SGPR.
fn is_integer_conversion(op: Op) -> bool {
    matches!(op, Op::Alu(Alu::FToU | Alu::FToS))
}

/// The scalar cache does not see the shader's stores, and loads only words.
fn is_scalar_load(access: Access) -> bool {
    let buffer = matches!(access.space, Space::Uniform | Space::Storage | Space::Push | Space::Constant);
    let flags = access.flags & (AccessFlags::READ_ONLY | AccessFlags::VOLATILE);
    buffer
        && flags == AccessFlags::READ_ONLY
        && access.bytes == 4
        && access.align >= 4
        && access.misalignment.is_multiple_of(4)
}
