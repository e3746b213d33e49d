//! Rewrites the IR into what V3D has: its arithmetic, TMU lookups, and words from the payload and the driver.

mod image;
mod memory;
mod subgroup;
mod texel;

use crate::native::Code;
use crate::words::{Word, Words};
use crate::{LANES, TMU_FIFO_WORDS};
use arrayvec::ArrayVec;
use rustc_hash::FxHashMap;
use std::f32::consts::FRAC_1_PI;
use triskel_backend::resources::Candidates;
use triskel_compiler_api::v3d::{Slot, Uniform};
use triskel_compiler_api::{Error, Options};
use triskel_ir::{Access, Alu, Builder, Builtin, Effect, Native, Op, Space, Type, Value};
use triskel_opt::{Lowered, Lowering, expand};
use triskel_v3d::Version;
use triskel_v3d::qpu::Magic;

/// What an [`Op::Native`] with [`Code::Lookup`] stands for. Its operands are a predicate, unless it is harmless in
/// any lane, and a word for each write.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lookup {
    pub writes: ArrayVec<Magic, { TMU_FIFO_WORDS as usize / 2 }>,
    pub config: ArrayVec<Word, 3>,
    pub results: u8,
    /// The [`memory`](crate::machine::memory) that it must keep its order on.
    pub reads: u8,
    pub changes: u8,
    /// It loads words that never change.
    pub may_use_unifa: bool,
}

pub struct Lowerer<'a> {
    version: Version,
    options: &'a Options,
    pub words: Words,
    pub lookups: Vec<Lookup>,
    numbers: FxHashMap<Lookup, u16>,
    /// The offset of the scratch word through which 4.2's lanes exchange values.
    exchange: Option<u32>,
    /// The offset in the constant data of the table that describes image formats.
    format_table: Option<u32>,
    pub error: Option<Error>,
}

impl Lookup {
    /// Whether it accesses memory by address, and not an image.
    pub fn is_general(&self) -> bool {
        matches!(self.writes.last(), Some(Magic::Tmua | Magic::Tmuau))
    }
}

impl Lowering for Lowerer<'_> {
    fn lower(&mut self, b: &mut Builder, op: Op, _: Type, args: &[Value], used: u32) -> Lowered {
        match op {
            Op::Alu(alu) => self.arithmetic(b, alu, args).map_or(Lowered::Keep, Lowered::Value),
            Op::Builtin(builtin) => Lowered::Value(self.builtin(b, builtin)),
            Op::BufferSize => Lowered::Value(self.descriptor_word(b, args[0], Uniform::BufferSize)),
            Op::Load(access) => self.load(b, access, args),
            Op::Store(access) => self.store(b, access, args),
            Op::Atomic(atomic, space) => Lowered::Value(self.atomic(b, atomic, space, args)),
            Op::Image(access) => self.image(b, access, args, used),
            Op::Subgroup(subgroup) => Lowered::Value(self.subgroup(b, subgroup, args)),
            _ => Lowered::Keep,
        }
    }

    fn can_merge(&self, merged: Access, store: bool) -> bool {
        let bytes = 4 * merged.count;
        let within_16_bytes = merged.align >= bytes.next_power_of_two() && merged.misalignment + bytes <= merged.align;
        match merged.space {
            _ if merged.count == 1 => true,
            // Both go a word at a time, and the words of neighbouring lanes lie between those of scratch.
            Space::Push | Space::Scratch => false,
            // With its address, a fourth word would overflow the input FIFO of four threads.
            _ => merged.count <= if store { 3 } else { 4 } && (self.version == Version::V71 || within_16_bytes),
        }
    }
}

impl Lowerer<'_> {
    pub fn new(version: Version, options: &Options) -> Lowerer<'_> {
        Lowerer {
            version,
            options,
            words: Words::default(),
            lookups: Vec::new(),
            numbers: FxHashMap::default(),
            exchange: None,
            format_table: None,
            error: None,
        }
    }

    fn arithmetic(&self, b: &mut Builder, alu: Alu, args: &[Value]) -> Option<Value> {
        Some(match alu {
            Alu::FSin | Alu::FCos => sine(b, args[0], alu == Alu::FCos),
            Alu::FSaturate if self.version == Version::V71 => return None,
            Alu::Select | Alu::BAnd | Alu::BOr | Alu::BNot => return None,
            _ if alu != Alu::FSaturate && crate::select::plain_op(Op::Alu(alu)).is_some() => return None,
            _ => expand::alu(b, alu, args),
        })
    }

    fn builtin(&mut self, b: &mut Builder, builtin: Builtin) -> Value {
        match builtin {
            Builtin::LocalInvocationIndex => {
                let payload = Code::Payload1.emit(b, &[]);
                b.ushr(payload, 32 - index_bits(b))
            }
            Builtin::LocalInvocationId(axis) => {
                let index = self.builtin(b, Builtin::LocalInvocationIndex);
                expand::local_id(b, index, axis)
            }
            Builtin::WorkgroupId(axis) => {
                let payload = if axis == 2 { Code::Group1 } else { Code::Payload0 }.emit(b, &[]);
                let id = if axis == 1 { b.ushr(payload, 16u32) } else { b.and(payload, 0xffffu32) };
                let base = self.parameter(b, Uniform::WorkgroupBase(axis));
                b.iadd(id, base)
            }
            Builtin::GlobalInvocationId(axis) => {
                let [group, local] =
                    [Builtin::WorkgroupId(axis), Builtin::LocalInvocationId(axis)].map(|id| self.builtin(b, id));
                let size = b.shader().interface.workgroup_size[usize::from(axis)];
                let first = if size.is_power_of_two() { b.imul(group, size) } else { b.umul24(group, size) };
                b.iadd(first, local)
            }
            Builtin::NumWorkgroups(axis) => self.parameter(b, Uniform::WorkgroupCount(axis)),
            Builtin::SubgroupId => {
                let index = self.builtin(b, Builtin::LocalInvocationIndex);
                b.ushr(index, LANES.ilog2())
            }
            Builtin::SubgroupInvocationId => Code::Eidx.emit(b, &[]),
        }
    }

    fn parameter(&mut self, b: &mut Builder, uniform: Uniform) -> Value {
        b.parameter(self.words.number(uniform))
    }

    /// The slots that a descriptor may be: one, unless its index is dynamic, which is then returned too.
    fn slots(&mut self, b: &Builder, descriptor: Value) -> (impl Iterator<Item = Slot> + use<>, Option<Value>) {
        let candidates = Candidates::of(b.shader(), descriptor, self.options, &mut self.error);
        (candidates.slots(), candidates.index)
    }

    /// What the driver says about a descriptor.
    fn descriptor_word(&mut self, b: &mut Builder, descriptor: Value, uniform: impl Fn(Slot) -> Uniform) -> Value {
        let (slots, index) = self.slots(b, descriptor);
        let mut word = None;
        for slot in slots {
            let candidate = self.parameter(b, uniform(slot));
            word = Some(word.zip(index).map_or(candidate, |(earlier, index)| {
                let chosen = b.ieq(index, slot.element);
                b.select(chosen, candidate, earlier)
            }));
        }
        word.expect("a descriptor has a slot")
    }

    /// Gives a word if there is one result, and a tuple if there are more.
    fn emit_lookup(
        &mut self,
        b: &mut Builder,
        lookup: Lookup,
        effect: Effect,
        divergent: bool,
        args: &[Value],
    ) -> Value {
        let ty = [Type::Void, Type::Word].get(usize::from(lookup.results)).copied().unwrap_or(Type::Tuple);
        let detail = *self.numbers.entry(lookup).or_insert_with_key(|lookup| {
            let number = u16::try_from(self.lookups.len()).unwrap_or_else(|_| {
                self.error = Some(Error::Unsupported("the shader uses images in over 65,536 different ways".into()));
                0
            });
            self.lookups.push(lookup.clone());
            number
        });
        b.emit(Op::Native(Native { code: Code::Lookup as u16, detail, effect, divergent }), ty, args)
    }
}

/// The top bits of the second payload word that hold the local index.
fn index_bits(b: &Builder) -> u32 {
    b.shader().interface.invocations().next_power_of_two().ilog2().max(6)
}

/// The results of a lookup that has `count` of them.
fn results(b: &mut Builder, lookup: Value, count: u8) -> smallvec::SmallVec<[Value; 4]> {
    (0..count).map(|index| if count == 1 { lookup } else { b.extract(lookup, index) }).collect()
}

/// The hardware's sine covers half a turn. Every other half turn is that with the sign flipped.
fn sine(b: &mut Builder, radians: Value, cosine: bool) -> Value {
    let mut halves = b.fmul(radians, FRAC_1_PI);
    if cosine {
        halves = b.fadd(halves, 0.5f32);
    }
    let whole = b.fround(halves);
    let rest = b.fsub(halves, whole);
    let (sine, count) = (Code::Sin.emit(b, &[rest]), Code::Ftoin.emit(b, &[halves]));
    let sign = b.shl(count, 31u32);
    b.xor(sine, sign)
}
