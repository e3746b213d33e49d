//! Loads, stores and atomics. Every space is plain memory to the TMU, at a 32-bit address.

use super::{Lookup, Lowerer, index_bits, results};
use crate::LANES;
use crate::machine::memory;
use crate::native::Code;
use crate::words::{THREAD_BYTES, Word};
use smallvec::SmallVec;
use triskel_compiler_api::v3d::Uniform;
use triskel_ir::{Access, AccessFlags, Alu, Atomic, Builder, Effect, Op, Space, Value};
use triskel_opt::Lowered;
use triskel_v3d::qpu::Magic;
use triskel_v3d::tmu::{AccessType, GeneralConfig, TmuOp};

impl Lowerer<'_> {
    pub fn load(&mut self, b: &mut Builder, access: Access, args: &[Value]) -> Lowered {
        if let (Space::Push, Some(offset)) = (access.space, b.shader().constant(args[1])) {
            let word = self.parameter(b, Uniform::PushConstant(offset / 4));
            let shifted = b.ushr(word, offset % 4 * 8);
            return Lowered::Value(b.and(shifted, u32::MAX >> (32 - 8 * access.bytes)));
        }
        let address = self.address(b, access.space, args);
        let loaded = self.load_from(b, access, address);
        if access.count == 1 {
            Lowered::Value(loaded)
        } else {
            Lowered::Tuple(results(b, loaded, access.count).into_iter().collect())
        }
    }

    pub fn load_from(&mut self, b: &mut Builder, access: Access, address: Value) -> Value {
        let effect = Op::Load(access).effect();
        let kind = if effect == Effect::ReadsConstant { 0 } else { kind_of(access.space) };
        let lookup = Lookup {
            results: access.count,
            reads: kind,
            changes: if access.flags.contains(AccessFlags::VOLATILE) { kind } else { 0 },
            may_use_unifa: effect == Effect::ReadsConstant && access.bytes == 4,
            ..general(TmuOp::Regular, type_of(access), 0)
        };
        let always = b.boolean(true);
        let divergent = access.space == Space::Scratch || access.flags.contains(AccessFlags::VOLATILE);
        self.emit_lookup(b, lookup, effect, divergent, &[always, address])
    }

    pub fn store(&mut self, b: &mut Builder, access: Access, args: &[Value]) -> Lowered {
        let address = self.address(b, access.space, args);
        self.write(b, access.space, general(TmuOp::Regular, type_of(access), args.len() - 2), &args[2..], address);
        Lowered::Gone
    }

    pub fn atomic(&mut self, b: &mut Builder, atomic: Atomic, space: Space, args: &[Value]) -> Value {
        let ty = if atomic == Atomic::CompareExchange { AccessType::Vec2 } else { AccessType::Word };
        let address = self.address(b, space, args);
        self.write(b, space, Lookup { results: 1, ..general(op_of(atomic), ty, args.len() - 2) }, &args[2..], address)
    }

    pub fn write(&mut self, b: &mut Builder, space: Space, lookup: Lookup, data: &[Value], address: Value) -> Value {
        let args: SmallVec<[Value; 6]> = [b.boolean(true)].iter().chain(data).chain([&address]).copied().collect();
        self.emit_lookup(b, Lookup { changes: kind_of(space), ..lookup }, Effect::Writes, true, &args)
    }

    /// The sum ends in a word from the stream where it can, as the write to `tmua` adds that for free.
    fn address(&mut self, b: &mut Builder, space: Space, args: &[Value]) -> Value {
        let (variable, constant) = match (b.shader().constant(args[1]), b.shader().matches(args[1], Alu::IAdd)) {
            (Some(constant), _) => (b.constant(0), constant),
            (_, Some([variable, addend])) => b.shader().constant(addend).map_or((args[1], 0), |it| (variable, it)),
            _ => (args[1], 0),
        };
        let start = match space {
            Space::Uniform | Space::Storage => {
                self.descriptor_word(b, args[0], |slot| Uniform::BufferAddress(slot, constant))
            }
            Space::Constant => self.parameter(b, Uniform::ConstantDataAddress(constant)),
            Space::Global => return args[1],
            Space::Push => {
                let start = self.parameter(b, Uniform::PushConstantAddress);
                return b.iadd(args[1], start);
            }
            Space::Shared => {
                let start = self.shared_start(b);
                let near = b.iadd(start, variable);
                return b.iadd(near, constant);
            }
            Space::Scratch => {
                let lane = Code::Eidx.emit(b, &[]);
                return self.scratch_address(b, lane, variable, constant);
            }
        };
        b.iadd(variable, start)
    }

    fn shared_start(&mut self, b: &mut Builder) -> Value {
        let payload = Code::Group1.emit(b, &[]);
        let upper = b.ushr(payload, 16u32);
        let slot = b.and(upper, (1u32 << (16 - index_bits(b))) - 1);
        let offset = b.umul24(slot, b.shader().interface.shared_bytes.next_multiple_of(16));
        let start = self.parameter(b, Uniform::SharedAddress);
        b.iadd(offset, start)
    }

    /// Scratch has a row for each word, with a column for each lane, so that a thread's access is one cache line.
    pub fn scratch_address(&mut self, b: &mut Builder, lane: Value, variable: Value, constant: u32) -> Value {
        let (thread, size) = (Code::Tidx.emit(b, &[]), b.parameter(THREAD_BYTES));
        let (offset, area) = (b.umul24(thread, size), self.parameter(b, Uniform::SpillAddress));
        let (start, column) = (b.iadd(offset, area), b.shl(lane, 2u32));
        let (own, row) = (b.iadd(start, column), b.imul(variable, LANES));
        let near = b.iadd(own, row);
        b.iadd(near, constant.wrapping_mul(LANES))
    }
}

/// A lookup by address, with this many data words.
pub fn general(op: TmuOp, access: AccessType, data: usize) -> Lookup {
    let [byte] = GeneralConfig { access, op, per_pixel: true }.pack();
    let config = (byte != u8::MAX).then_some(Word::Constant(u32::from_le_bytes([byte, u8::MAX, u8::MAX, u8::MAX])));
    let launch = if config.is_some() { Magic::Tmuau } else { Magic::Tmua };
    let writes = std::iter::repeat_n(Magic::Tmud, data).chain([launch]).collect();
    Lookup { writes, config: config.into_iter().collect(), ..Lookup::default() }
}

pub fn op_of(atomic: Atomic) -> TmuOp {
    match atomic {
        Atomic::Add => TmuOp::Add,
        Atomic::UMin => TmuOp::Umin,
        Atomic::UMax => TmuOp::Umax,
        Atomic::SMin => TmuOp::Smin,
        Atomic::SMax => TmuOp::Smax,
        Atomic::And => TmuOp::And,
        Atomic::Or => TmuOp::Or,
        Atomic::Xor => TmuOp::Xor,
        Atomic::Exchange => TmuOp::Exchange,
        Atomic::CompareExchange => TmuOp::CompareExchange,
    }
}

fn type_of(access: Access) -> AccessType {
    match (access.bytes, access.count) {
        (1, _) => AccessType::Unsigned8,
        (2, _) => AccessType::Unsigned16,
        (_, 1) => AccessType::Word,
        (_, 2) => AccessType::Vec2,
        (_, 3) => AccessType::Vec3,
        _ => AccessType::Vec4,
    }
}

fn kind_of(space: Space) -> u8 {
    match space {
        Space::Shared => memory::SHARED,
        Space::Scratch => memory::SCRATCH,
        _ => memory::DEVICE,
    }
}
