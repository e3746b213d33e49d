//! Rewrites the IR into what Bifrost has: every value that is left takes at most one instruction.

mod arithmetic;
mod descriptors;
mod image;
mod memory;
mod subgroup;

use crate::LANES;
use crate::machine::Memory;
use rustc_hash::FxHashMap;
use std::hash::Hash;
use triskel_bifrost::isa::Operation;
use triskel_bifrost::jobs::preload;
use triskel_compiler_api::bifrost::{Abi, Uniform};
use triskel_compiler_api::{Error, Options};
use triskel_ir::{self as ir, Access, Builder, Builtin, Effect, Op, Space, Type, Value};
use triskel_opt::{Lowered, Lowering};

/// What an [`Op::Native`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Native {
    /// What this register holds at the start.
    Preloaded(u8),
    LaneId,
    Instruction(Template),
}

/// An instruction whose operands are its staging registers, then its sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Template {
    pub operation: Operation,
    pub staged: u8,
    /// It gives a word if there is one, and a tuple if there are more.
    pub results: u8,
    pub memory: Memory,
}

/// Numbers things in the order in which they first come.
pub struct Numbering<T> {
    list: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

pub struct Lowerer<'a> {
    options: &'a Options,
    pub natives: Numbering<Native>,
    pub parameters: Numbering<Uniform>,
    pub abi: Abi,
    pub error: Option<Error>,
    /// Where each run of words starts in the ABI's overflow, by its first word and its length.
    overflow_runs: FxHashMap<(Uniform, u32), u32>,
    /// For each buffer and variable offset, the constant offset that its address word includes.
    folded_offsets: FxHashMap<(Value, Value), u32>,
}

impl Lowering for Lowerer<'_> {
    fn lower(&mut self, b: &mut Builder, op: Op, _: Type, args: &[Value], used: u32) -> Lowered {
        match op {
            Op::Alu(alu) => self.arithmetic(b, alu, args).map_or(Lowered::Keep, Lowered::Value),
            Op::Builtin(builtin) => Lowered::Value(self.builtin(b, builtin)),
            Op::BufferSize => Lowered::Value(self.descriptor_word(b, args[0], Uniform::BufferSize)),
            Op::Load(access) => self.load(b, access, args, used),
            Op::Store(access) => self.store(b, access, args),
            Op::Atomic(atomic, space) => Lowered::Value(self.atomic(b, atomic, space, args)),
            Op::Image(access) => self.image(b, access, args, used),
            Op::Subgroup(subgroup) => Lowered::Value(self.subgroup(b, subgroup, args)),
            _ => Lowered::Keep,
        }
    }

    fn can_merge(&self, merged: Access, _: bool) -> bool {
        let size = (4 * merged.count).next_power_of_two();
        let aligned = merged.count <= 4 && merged.align >= size && merged.misalignment.is_multiple_of(size);
        merged.count == 1 || aligned && merged.space != Space::Push
    }
}

impl Lowerer<'_> {
    pub fn new(options: &Options) -> Lowerer<'_> {
        let mut parameters = Numbering::new();
        parameters.number(Uniform::OverflowAddress);
        Lowerer {
            options,
            natives: Numbering::new(),
            parameters,
            abi: Abi::default(),
            error: None,
            overflow_runs: FxHashMap::default(),
            folded_offsets: FxHashMap::default(),
        }
    }

    fn builtin(&mut self, b: &mut Builder, builtin: Builtin) -> Value {
        let size = b.shader().interface.workgroup_size;
        let mut with_base = |b: &mut Builder, register: u8, base: Uniform| {
            let (id, base) = (self.preloaded(b, register), self.uniform(b, base));
            b.iadd(id, base)
        };
        match builtin {
            Builtin::WorkgroupId(axis) => with_base(b, preload::WORKGROUP + axis, Uniform::WorkgroupBase(axis)),
            Builtin::GlobalInvocationId(axis) => with_base(b, preload::GLOBAL + axis, Uniform::InvocationBase(axis)),
            Builtin::NumWorkgroups(axis) => self.uniform(b, Uniform::WorkgroupCount(axis)),
            Builtin::LocalInvocationId(axis) if size[usize::from(axis)] == 1 => b.constant(0),
            Builtin::LocalInvocationId(axis) => {
                let halves = self.preloaded(b, if axis == 2 { preload::LOCAL_Z } else { preload::LOCAL_XY });
                match axis {
                    0 if size[1] == 1 => halves,
                    1 => b.ushr(halves, 16u32),
                    _ => b.and(halves, 0xffffu32),
                }
            }
            Builtin::LocalInvocationIndex => (0..3).rev().fold(b.constant(0), |index, axis| {
                let rows = b.imul(index, size[usize::from(axis)]);
                let id = self.builtin(b, Builtin::LocalInvocationId(axis));
                b.iadd(rows, id)
            }),
            Builtin::SubgroupId => {
                let index = self.builtin(b, Builtin::LocalInvocationIndex);
                b.ushr(index, LANES.ilog2())
            }
            Builtin::SubgroupInvocationId => self.native(b, Native::LaneId, Effect::Pure, Type::Word, &[]),
        }
    }

    fn preloaded(&mut self, b: &mut Builder, register: u8) -> Value {
        self.native(b, Native::Preloaded(register), Effect::Pure, Type::Word, &[])
    }

    /// An operation with one result, which depends on nothing but its sources.
    fn pure(&mut self, b: &mut Builder, operation: impl Into<Operation>, sources: &[Value]) -> Value {
        self.emit(b, Template::new(operation, 1), Effect::Pure, sources)
    }

    fn emit(&mut self, b: &mut Builder, template: Template, effect: Effect, args: &[Value]) -> Value {
        let ty = [Type::Void, Type::Word].get(usize::from(template.results)).copied().unwrap_or(Type::Tuple);
        self.native(b, Native::Instruction(template), effect, ty, args)
    }

    fn native(&mut self, b: &mut Builder, native: Native, effect: Effect, ty: Type, args: &[Value]) -> Value {
        let number = self.natives.number(native);
        let (code, detail) = ((number >> 16) as u16, number as u16);
        b.emit(Op::Native(ir::Native { code, detail, effect, divergent: true }), ty, args)
    }
}

impl Native {
    /// Looks an operation up in the list of [`Lowerer::natives`].
    pub fn of(op: Op, natives: &[Native]) -> Option<&Native> {
        let Op::Native(native) = op else { return None };
        Some(&natives[usize::from(native.code) << 16 | usize::from(native.detail)])
    }
}

impl Template {
    fn new(operation: impl Into<Operation>, results: u8) -> Template {
        Template { operation: operation.into(), staged: 0, results, memory: Memory::NONE }
    }
}

impl<T: Copy + Eq + Hash> Numbering<T> {
    fn new() -> Numbering<T> {
        Numbering { list: Vec::new(), numbers: FxHashMap::default() }
    }

    fn number(&mut self, thing: T) -> u32 {
        *self.numbers.entry(thing).or_insert_with(|| {
            self.list.push(thing);
            self.list.len() as u32 - 1
        })
    }

    /// As `number`, unless the thing is new and there are `limit` already.
    fn number_within(&mut self, thing: T, limit: usize) -> Option<u32> {
        if self.list.len() < limit { Some(self.number(thing)) } else { self.numbers.get(&thing).copied() }
    }

    pub fn into_list(self) -> Vec<T> {
        self.list
    }
}

/// The words of what an instruction with `count` results gave.
fn results(b: &mut Builder, given: Value, count: u8) -> smallvec::SmallVec<[Value; 4]> {
    (0..count).map(|index| if count == 1 { given } else { b.extract(given, index) }).collect()
}
