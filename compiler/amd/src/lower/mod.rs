//! Rewrites the IR into what the hardware has. Loads, stores and most arithmetic stay as they are.

mod image;
mod subgroup;

use crate::native::{self, FIRST_PUSH_PARAMETER, Lookup};
use smallvec::SmallVec;
use std::f32::consts::TAU;
use triskel_amd::isa::{self, Isa};
use triskel_ir::{Access, Alu, Builder, Builtin, LoopHint, Op, Space, Subgroup, Type, Value};
use triskel_opt::{Lowered, Lowering, expand};

pub struct Lowerer {
    isa: Isa,
    /// Lanes may index an array of descriptors differently.
    divergent_descriptors: bool,
    pub lookups: Vec<Lookup>,
    /// The offset of the shared memory through which the halves of a wave exchange values.
    exchange: Option<u32>,
}

impl Lowering for Lowerer {
    fn lower(&mut self, b: &mut Builder, op: Op, ty: Type, args: &[Value], used: u32) -> Lowered {
        if self.divergent_descriptors && args.iter().any(|&arg| dynamic_index(b, arg).is_some()) {
            return self.take_turns(b, op, ty, args, used);
        }
        self.lower_uniform(b, op, args, used)
    }

    fn can_merge(&self, merged: Access, _: bool) -> bool {
        match merged.space {
            // Each word is a register already, unless the offset is dynamic.
            Space::Push => merged.count == 1,
            Space::Shared if merged.count == 3 => merged.align >= 16 && merged.misalignment == 0,
            Space::Shared if merged.count == 4 => merged.align >= 8 && merged.misalignment.is_multiple_of(8),
            _ => merged.count <= 4,
        }
    }
}

impl Lowerer {
    pub fn new(isa: Isa, divergent_descriptors: bool) -> Lowerer {
        Lowerer { isa, divergent_descriptors, lookups: Vec::new(), exchange: None }
    }

    fn lower_uniform(&mut self, b: &mut Builder, op: Op, args: &[Value], used: u32) -> Lowered {
        let value = match op {
            Op::Alu(alu) => self.arithmetic(b, alu, args),
            Op::Builtin(builtin) => Some(self.builtin(b, builtin)),
            Op::Load(access) if access.space == Space::Push => b.shader().constant(args[1]).map(|offset| {
                let word = b.parameter(FIRST_PUSH_PARAMETER + offset / 4);
                let shifted = b.ushr(word, offset % 4 * 8);
                b.and(shifted, u32::MAX >> (32 - 8 * access.bytes))
            }),
            Op::Image(access) => return self.image(b, access, args, used),
            Op::Subgroup(subgroup) => Some(self.subgroup(b, subgroup, args)),
            _ => None,
        };
        value.map_or(Lowered::Keep, Lowered::Value)
    }

    /// Descriptors are scalar, so each pass of a loop serves the lanes that agree with the first.
    fn take_turns(&mut self, b: &mut Builder, op: Op, ty: Type, args: &[Value], used: u32) -> Lowered {
        let header = b.begin_loop(LoopHint::DontUnroll);
        let mut args: SmallVec<[Value; 12]> = args.into();
        let mut agrees = b.boolean(true);
        for arg in &mut args {
            let Some(index) = dynamic_index(b, *arg) else { continue };
            let first = b.emit(Op::Subgroup(Subgroup::First), Type::Word, &[index]);
            let equal = b.ieq(index, first);
            agrees = b.band(agrees, equal);
            *arg = b.emit(b.shader().op(*arg), Type::Descriptor, &[first]);
        }
        let [turn, again, done] = [(); 3].map(|()| b.label());
        b.branch(agrees, turn, again);
        b.bind(turn);
        let lowered = match (self.lower_uniform(b, op, &args, used), op) {
            (Lowered::Keep, Op::Load(access)) if ty == Type::Tuple => {
                let tuple = b.emit(op, ty, &args);
                Lowered::Tuple((0..access.count).map(|index| b.extract(tuple, index)).collect())
            }
            (Lowered::Keep, _) => Lowered::Value(b.emit(op, ty, &args)),
            (lowered, _) => lowered,
        };
        b.jump(done);
        b.bind(again);
        b.jump(header);
        b.end_loop(header);
        b.bind(done);
        lowered
    }

    fn arithmetic(&self, b: &mut Builder, alu: Alu, args: &[Value]) -> Option<Value> {
        Some(match alu {
            Alu::UDiv | Alu::SDiv | Alu::URem | Alu::SRem => expand::alu(b, alu, args),
            Alu::FSin | Alu::FCos => {
                let mut turns = b.fmul(args[0], 1.0 / TAU);
                if self.isa == Isa::Gfx9 {
                    turns = b.ffract(turns);
                }
                native::alu(b, if alu == Alu::FSin { isa::Op::v_sin_f32 } else { isa::Op::v_cos_f32 }, &[turns])
            }
            Alu::LeadingZeros => {
                let found = native::alu(b, isa::Op::v_ffbh_u32, args);
                b.umin(found, 32u32)
            }
            // The hardware takes the count modulo 32.
            Alu::UBitExtract | Alu::SBitExtract if b.bounds(args[2]).max >= 32 => {
                let (field, whole) = (b.alu(alu, args), b.uge(args[2], 32u32));
                b.select(whole, args[0], field)
            }
            _ => return None,
        })
    }

    fn builtin(&self, b: &mut Builder, builtin: Builtin) -> Value {
        let size = b.shader().interface.workgroup_size;
        match builtin {
            Builtin::LocalInvocationId(axis) if size[usize::from(axis)] == 1 => b.constant(0),
            Builtin::LocalInvocationIndex => (0..3).rev().fold(b.constant(0), |outer, axis| {
                let (scaled, id) = (b.imul(outer, size[axis]), self.builtin(b, Builtin::LocalInvocationId(axis as u8)));
                b.iadd(scaled, id)
            }),
            Builtin::GlobalInvocationId(axis) => {
                let [group, local] =
                    [Builtin::WorkgroupId(axis), Builtin::LocalInvocationId(axis)].map(|id| self.builtin(b, id));
                let first = b.imul(group, size[usize::from(axis)]);
                b.iadd(first, local)
            }
            Builtin::NumWorkgroups(axis) => b.parameter(axis.into()),
            Builtin::SubgroupId if b.shader().interface.invocations() <= self.isa.lanes() => b.constant(0),
            Builtin::SubgroupId => {
                let index = self.builtin(b, Builtin::LocalInvocationIndex);
                let first = b.emit(Op::Subgroup(Subgroup::First), Type::Word, &[index]);
                b.ushr(first, self.isa.lanes().ilog2())
            }
            _ => b.emit(Op::Builtin(builtin), Type::Word, &[]),
        }
    }
}

fn dynamic_index(b: &Builder, value: Value) -> Option<Value> {
    let shader = b.shader();
    let index = matches!(shader.op(value), Op::Descriptor(_)).then(|| shader.args(value)[0]);
    index.filter(|&index| shader.constant(index).is_none())
}
