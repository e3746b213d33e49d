//! Subgroup operations. Selection has all of them, except a shuffle across the halves of RDNA's wave of 64.

use super::Lowerer;
use triskel_amd::compute::MAX_LDS_BYTES;
use triskel_amd::isa::Isa;
use triskel_ir::{Access, AccessFlags, Alu, Builder, Builtin, Op, Space, Subgroup, Type, Value};

/// How many operations deep the lane of a shuffle is traced.
const TRACE_DEPTH: u32 = 4;

impl Lowerer {
    pub fn subgroup(&mut self, b: &mut Builder, op: Subgroup, args: &[Value]) -> Value {
        let lanes = self.isa.lanes();
        match op {
            Subgroup::Elect | Subgroup::Any => b.emit(Op::Subgroup(op), Type::Bool, args),
            Subgroup::Ballot(word) if u32::from(word) >= self.isa.mask_size() => b.constant(0),
            Subgroup::Reduce(alu, cluster) if u32::from(cluster) >= lanes => {
                uniform(b, Subgroup::Reduce(alu, lanes as u8), args)
            }
            Subgroup::Shuffle if b.shader().constant(args[1]).is_some() => uniform(b, op, args),
            Subgroup::Shuffle if self.isa == Isa::Gfx10Wave64 && !stays_in_half(b, args[1]) => {
                self.shuffle_across_halves(b, args[0], args[1])
            }
            _ => b.emit(Op::Subgroup(op), Type::Word, args),
        }
    }

    /// Goes through a word of shared memory for each invocation or, if there is no room, asks each lane in turn.
    fn shuffle_across_halves(&mut self, b: &mut Builder, word: Value, from: Value) -> Value {
        let lanes = self.isa.lanes();
        let interface = b.interface_mut();
        let (start, bytes) =
            (interface.shared_bytes.next_multiple_of(4), 4 * interface.invocations().next_multiple_of(lanes));
        if self.exchange.is_none() && start + bytes <= MAX_LDS_BYTES {
            (self.exchange, interface.shared_bytes) = (Some(start), start + bytes);
        }
        let Some(start) = self.exchange else {
            return (0..lanes).fold(word, |chosen, lane| {
                let lane = b.constant(lane);
                let (theirs, asked) = (uniform(b, Subgroup::Shuffle, &[word, lane]), b.ieq(from, lane));
                b.select(asked, theirs, chosen)
            });
        };
        let own = self.builtin(b, Builtin::LocalInvocationIndex);
        let (first, lane) = (b.and(own, !(lanes - 1)), b.and(from, lanes - 1));
        let [own, other] = [own, b.or(first, lane)].map(|index| {
            let offset = b.shl(index, 2u32);
            b.iadd(offset, start)
        });
        let (access, base) = (Access { flags: AccessFlags::VOLATILE, ..Access::word(Space::Shared) }, b.constant(0));
        b.emit(Op::Store(access), Type::Void, &[base, own, word]);
        b.emit(Op::Load(access), Type::Word, &[base, other])
    }
}

/// An operation whose result all lanes agree on.
fn uniform(b: &mut Builder, op: Subgroup, args: &[Value]) -> Value {
    let result = b.emit(Op::Subgroup(op), Type::Word, args);
    b.emit(Op::Subgroup(Subgroup::First), Type::Word, &[result])
}

/// Whether each lane names one of the same 32 as itself.
fn stays_in_half(b: &Builder, mut lane: Value) -> bool {
    let shader = b.shader();
    for _ in 0..TRACE_DEPTH {
        let (Op::Alu(alu), &[x, y]) = (shader.op(lane), shader.args(lane)) else { break };
        let keeps_half = |kept: Value, other: Value| match alu {
            Alu::And => shader.constant(other).is_some_and(|mask| mask & 32 != 0),
            Alu::Or | Alu::Xor => b.bounds(other).ones & 32 == 0,
            Alu::IAdd => b.bounds(other).ones & (b.bounds(kept).ones | 32) == 0,
            _ => false,
        };
        match [(x, y), (y, x)].into_iter().find(|&(kept, other)| keeps_half(kept, other)) {
            Some((kept, _)) => lane = kept,
            None => break,
        }
    }
    shader.op(lane) == Op::Builtin(Builtin::SubgroupInvocationId) || shader.interface.invocations() <= 32
}
