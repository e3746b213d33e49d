//! Loads, stores and atomics.

use super::{Lowerer, Template, results};
use crate::machine::Memory;
use smallvec::SmallVec;
use triskel_bifrost::isa::{self, Bytes, Extend, Flag, Op, Segment};
use triskel_compiler_api::bifrost::Uniform;
use triskel_ir::{self as ir, Access, Alu, Atomic, Builder, Effect, Space, Value};
use triskel_opt::Lowered;

/// The low word, then the high word.
pub type Address = [Value; 2];

/// While there are fewer push uniforms than these, one is spent on a word of a buffer, and on saving an addition.
const ROOM_FOR_CONTENTS: usize = 88;
const ROOM_FOR_OFFSETS: usize = 32;

impl Lowerer<'_> {
    pub fn load(&mut self, b: &mut Builder, access: Access, args: &[Value], used: u32) -> Lowered {
        let words = self.pushed_words(b, access, args, used).unwrap_or_else(|| {
            let address = self.address(b, access.space, args);
            let loaded = self.load_from(b, access, address);
            results(b, loaded, access.count)
        });
        if access.count == 1 { Lowered::Value(words[0]) } else { Lowered::Tuple(words.into_iter().collect()) }
    }

    /// What a load gives, if the driver can put that among the push uniforms.
    fn pushed_words(
        &mut self,
        b: &mut Builder,
        access: Access,
        args: &[Value],
        used: u32,
    ) -> Option<SmallVec<[Value; 4]>> {
        let offset = b.shader().constant(args[1])?;
        let buffer = match access.space {
            Space::Push => None,
            Space::Uniform | Space::Storage if ir::Op::Load(access).effect() == Effect::ReadsConstant => {
                Some(self.candidates(b, args[0]).only()?)
            }
            _ => return None,
        };
        let component = |index: u32| {
            let at = (offset & !3).wrapping_add(4 * index);
            let word = match buffer {
                _ if access.count > 1 && used >> index & 1 == 0 => b.constant(0),
                Some(slot) => self.pushed(b, Uniform::BufferWord(slot, at), ROOM_FOR_CONTENTS)?,
                None => self.uniform(b, Uniform::PushConstant(at / 4)),
            };
            let shifted = b.ushr(word, offset % 4 * 8);
            Some(b.and(shifted, u32::MAX >> (32 - 8 * access.bytes)))
        };
        (0..access.count.into()).map(component).collect()
    }

    pub fn load_from(&mut self, b: &mut Builder, access: Access, address: Address) -> Value {
        let effect = ir::Op::Load(access).effect();
        let extend = if access.bytes < 4 { Extend::Zext } else { Extend::Unextended };
        let operation = Op::Load.with(Bytes(access.bytes * access.count) | segment(access.space) | extend);
        let memory = touched(effect, access.space);
        self.emit(b, Template { memory, ..Template::new(operation, access.count) }, effect, &address)
    }

    pub fn store(&mut self, b: &mut Builder, access: Access, args: &[Value]) -> Lowered {
        let address = self.address(b, access.space, args);
        let operation = Op::Store.with(Bytes(access.bytes * access.count) | segment(access.space));
        self.write(b, Template::new(operation, 0), access.space, &args[2..], &address);
        Lowered::Gone
    }

    pub fn atomic(&mut self, b: &mut Builder, atomic: Atomic, space: Space, args: &[Value]) -> Value {
        let address = self.address(b, space, args);
        self.atomic_at(b, atomic, space, address, &args[2..])
    }

    pub fn atomic_at(
        &mut self,
        b: &mut Builder,
        atomic: Atomic,
        space: Space,
        mut address: Address,
        data: &[Value],
    ) -> Value {
        let exchange = |op: Op| Template::new(op.with(segment(space)), 1);
        let kind = match atomic {
            Atomic::Exchange => return self.write(b, exchange(Op::Exchange), space, data, &address),
            Atomic::CompareExchange => {
                return self.write(b, exchange(Op::CompareExchange), space, &[data[1], data[0]], &address);
            }
            Atomic::Add => isa::Atomic::Add,
            Atomic::UMin => isa::Atomic::Umin,
            Atomic::UMax => isa::Atomic::Umax,
            Atomic::SMin => isa::Atomic::Smin,
            Atomic::SMax => isa::Atomic::Smax,
            Atomic::And => isa::Atomic::BitAnd,
            Atomic::Or => isa::Atomic::BitOr,
            Atomic::Xor => isa::Atomic::BitXor,
        };
        if segment(space) != Segment::Global {
            let global =
                self.emit(b, Template::new(Op::SegmentAdd.with(segment(space)), 2), Effect::Pure, &address[..1]);
            address = [0, 1].map(|half| b.extract(global, half));
        }
        let template = Template::new(Op::Atomic.with(kind | Flag::Return), 2);
        let sent = self.write(b, template, space, data, &[address[0], address[1], data[0]]);
        let parts = results(b, sent, 2);
        self.pure(b, Op::AtomicFinish.with(kind), &parts)
    }

    pub fn write(
        &mut self,
        b: &mut Builder,
        template: Template,
        space: Space,
        data: &[Value],
        sources: &[Value],
    ) -> Value {
        let args: SmallVec<[Value; 8]> = data.iter().chain(sources).copied().collect();
        let template = Template { staged: data.len() as u8, memory: touched(Effect::Writes, space), ..template };
        self.emit(b, template, Effect::Writes, &args)
    }

    fn address(&mut self, b: &mut Builder, space: Space, args: &[Value]) -> Address {
        let low = match space {
            Space::Global => return [args[1], args[0]],
            Space::Shared | Space::Scratch => args[1],
            Space::Push => {
                let start = self.uniform(b, Uniform::PushConstantAddress);
                b.iadd(args[1], start)
            }
            Space::Constant | Space::Uniform | Space::Storage => self.buffer_address(b, space, args[0], args[1]),
        };
        [low, b.constant(0)]
    }

    /// The driver adds the constant offset of the first access, and its neighbours add their distance from that.
    fn buffer_address(&mut self, b: &mut Builder, space: Space, buffer: Value, offset: Value) -> Value {
        let (variable, constant) = match (b.shader().constant(offset), b.shader().matches(offset, Alu::IAdd)) {
            (Some(constant), _) => (b.constant(0), constant),
            (_, Some([variable, addend])) => b.shader().constant(addend).map_or((offset, 0), |it| (variable, it)),
            _ => (offset, 0),
        };
        let wanted = if self.parameters.list.len() < ROOM_FOR_OFFSETS { constant } else { 0 };
        let folded = *self.folded_offsets.entry((buffer, variable)).or_insert(wanted);
        let start = match space {
            Space::Constant => self.uniform(b, Uniform::ConstantDataAddress(folded)),
            _ => self.descriptor_word(b, buffer, |slot| Uniform::BufferAddress(slot, folded)),
        };
        let near = b.iadd(variable, start);
        b.iadd(near, constant.wrapping_sub(folded))
    }
}

fn segment(space: Space) -> Segment {
    match space {
        Space::Shared => Segment::Workgroup,
        Space::Scratch => Segment::Thread,
        _ => Segment::Global,
    }
}

pub fn touched(effect: Effect, space: Space) -> Memory {
    let kind = match space {
        Space::Shared => Memory::SHARED,
        Space::Scratch => Memory::SCRATCH,
        _ => Memory::DEVICE,
    };
    match effect {
        Effect::Writes => Memory::writing(kind),
        Effect::Reads => Memory::reading(kind),
        _ => Memory::NONE,
    }
}
