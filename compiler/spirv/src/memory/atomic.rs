//! Atomics and barriers. An atomic's semantics become a barrier before it if it releases, and after it if it acquires.

use super::{Place, Pointer};
use crate::error::Result;
use crate::module::{first, split};
use crate::translator::{Dest, Translator};
use crate::types::TypeId;
use arrayvec::ArrayVec;
use spirv::{MemorySemantics, Op};
use triskel_ir::{Access, AccessFlags, Atomic, Barrier, ImageAction, Memories, Scope, Space, Type, Value};

const BOTH_WAYS: MemorySemantics = MemorySemantics::ACQUIRE_RELEASE.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);
const RELEASES: MemorySemantics = BOTH_WAYS.union(MemorySemantics::RELEASE);
const ACQUIRES: MemorySemantics = BOTH_WAYS.union(MemorySemantics::ACQUIRE);

#[derive(Clone, Copy)]
enum Action {
    Load,
    Store,
    Update(Atomic),
}

impl Translator<'_> {
    pub fn op_control_barrier(&mut self, operands: &[u32]) -> Result {
        let [execution, visibility, semantics] = first(operands)?;
        let (execution, visibility) = (self.scope(execution)?.min(Scope::Workgroup), self.scope(visibility)?);
        let mut barrier = Barrier { execution, visibility, memories: memories(self.semantics(semantics)?) };
        // Old compilers leave out the semantics that GLSL's `barrier()` has.
        if execution == Scope::Workgroup {
            barrier.visibility = barrier.visibility.max(execution);
            barrier.memories |= Memories::SHARED;
        }
        self.barrier(barrier);
        Ok(())
    }

    pub fn op_memory_barrier(&mut self, operands: &[u32]) -> Result {
        let [visibility, semantics] = first(operands)?;
        let (visibility, memories) = (self.scope(visibility)?, memories(self.semantics(semantics)?));
        self.barrier(Barrier { execution: Scope::Invocation, visibility, memories });
        Ok(())
    }

    pub fn op_atomic_store(&mut self, operands: &[u32]) -> Result {
        let [pointer, scope, semantics, value] = first(operands)?;
        let pointer = self.pointer(pointer)?;
        let data = [self.atomic_operand(value, pointer.ty)?];
        self.atomic(pointer, [scope, semantics], Action::Store, &data).map(drop)
    }

    pub fn op_atomic(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        let ([pointer, scope, semantics], rest) = split(args)?;
        let pointer = self.pointer(pointer)?;
        self.types.expect_alike(dest.ty, pointer.ty)?;
        let mut data = ArrayVec::<Value, 2>::new();
        match op {
            Op::AtomicLoad => {}
            Op::AtomicIIncrement | Op::AtomicIDecrement => data.push(self.b.constant(1)),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                let [_unequal_semantics, value, comparator] = first(rest)?;
                data.extend([self.atomic_operand(comparator, dest.ty)?, self.atomic_operand(value, dest.ty)?]);
            }
            _ => data.push(self.atomic_operand(first::<1>(rest)?[0], dest.ty)?),
        }
        if matches!(op, Op::AtomicISub | Op::AtomicIDecrement) {
            data[0] = self.b.isub(0u32, data[0]);
        }
        let old = self.atomic(pointer, [scope, semantics], action(op), &data)?;
        self.words.extend(old);
        self.define_pushed(dest)
    }

    fn atomic(&mut self, pointer: Pointer, order: [u32; 2], action: Action, data: &[Value]) -> Result<Option<Value>> {
        self.expect_atomic_type(pointer.ty)?;
        let (visibility, semantics) = (self.scope(order[0])?, self.semantics(order[1])?);
        let own = match pointer.place {
            Place::Texel(_) => Memories::IMAGE,
            Place::Memory(address) if address.space == Space::Shared => Memories::SHARED,
            _ => Memories::BUFFER,
        };
        let barrier = Barrier { execution: Scope::Invocation, visibility, memories: memories(semantics) | own };
        if semantics.intersects(RELEASES) {
            self.barrier(barrier);
        }
        let old = self.relaxed_atomic(pointer, action, data)?;
        if semantics.intersects(ACQUIRES) {
            self.barrier(barrier);
        }
        Ok(old)
    }

    fn relaxed_atomic(&mut self, pointer: Pointer, action: Action, data: &[Value]) -> Result<Option<Value>> {
        match pointer.place {
            Place::Memory(mut address) if !matches!(address.space, Space::Uniform | Space::Push) => {
                address.promise_alignment(pointer.offset, 4);
                let access = Access { flags: AccessFlags::VOLATILE, ..Access::word(address.space) };
                let op = match action {
                    Action::Load => triskel_ir::Op::Load(access),
                    Action::Store => triskel_ir::Op::Store(access),
                    Action::Update(atomic) => triskel_ir::Op::Atomic(atomic, address.space),
                };
                Ok(self.access(address, pointer.offset, op, data)?.pop())
            }
            Place::Texel(texel) => {
                let action = match action {
                    Action::Load => ImageAction::Load,
                    Action::Store => ImageAction::Store,
                    Action::Update(atomic) => ImageAction::Atomic(atomic),
                };
                Ok(self.access_texel(texel, action, data))
            }
            _ => Err(invalid!("the pointer is not into a storage buffer, an image or workgroup memory")),
        }
    }

    fn expect_atomic_type(&self, ty: TypeId) -> Result {
        match self.number_type(ty)? {
            (scalar, 1) if scalar.bits() == 32 && !self.types[ty].has_bool => Ok(()),
            _ => Err(unsupported!("atomics on anything but 32-bit numbers")),
        }
    }

    fn atomic_operand(&mut self, id: u32, ty: TypeId) -> Result<Value> {
        self.expect_atomic_type(ty)?;
        let object = self.object_like(id, ty)?;
        Ok(self.words[object.start as usize])
    }

    fn barrier(&mut self, barrier: Barrier) {
        let orders = barrier.visibility != Scope::Invocation && !barrier.memories.is_empty();
        if orders || barrier.execution != Scope::Invocation {
            self.b.emit(triskel_ir::Op::Barrier(barrier), Type::Void, &[]);
        }
    }

    fn scope(&mut self, id: u32) -> Result<Scope> {
        match spirv::Scope::from_u32(self.constant(id)?).ok_or_else(|| invalid!("%{id} is not a scope"))? {
            spirv::Scope::Invocation => Ok(Scope::Invocation),
            spirv::Scope::Subgroup => Ok(Scope::Subgroup),
            spirv::Scope::Workgroup => Ok(Scope::Workgroup),
            _ => Ok(Scope::Device),
        }
    }

    fn semantics(&mut self, id: u32) -> Result<MemorySemantics> {
        self.constant(id).map(MemorySemantics::from_bits_retain)
    }
}

fn memories(semantics: MemorySemantics) -> Memories {
    let mut memories = Memories::empty();
    memories.set(Memories::BUFFER, semantics.contains(MemorySemantics::UNIFORM_MEMORY));
    memories.set(Memories::SHARED, semantics.contains(MemorySemantics::WORKGROUP_MEMORY));
    memories.set(Memories::IMAGE, semantics.contains(MemorySemantics::IMAGE_MEMORY));
    memories
}

fn action(op: Op) -> Action {
    Action::Update(match op {
        Op::AtomicLoad => return Action::Load,
        Op::AtomicExchange => Atomic::Exchange,
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => Atomic::CompareExchange,
        Op::AtomicSMin => Atomic::SMin,
        Op::AtomicUMin => Atomic::UMin,
        Op::AtomicSMax => Atomic::SMax,
        Op::AtomicUMax => Atomic::UMax,
        Op::AtomicAnd => Atomic::And,
        Op::AtomicOr => Atomic::Or,
        Op::AtomicXor => Atomic::Xor,
        _ => Atomic::Add,
    })
}
