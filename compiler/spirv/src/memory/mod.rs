//! Variables, pointers, and every access through them.
//!
//! A pointer exists only during translation. It says where its object lives: in the slots of a private variable, in a
//! local array, in memory, or among a binding's descriptors. An access chain moves it, and a load or store emits what
//! suits that place. Only a pointer that passes through a phi, a selection or memory is turned into words.

mod access;
mod atomic;
mod global;
mod pointer;
mod private;

pub(crate) use access::infer_read_only;
pub(crate) use global::Bindings;
pub(crate) use pointer::{Address, Buffer, Place, Pointer};
pub(crate) use private::Privates;

use crate::error::Result;
use crate::module::split;
use crate::translator::{Dest, Translator};
use crate::values::Object;
use spirv::MemoryAccess;
use triskel_ir::{AccessFlags, Space};

impl Translator<'_> {
    #[inline]
    pub fn op_load(&mut self, dest: Dest, args: &[u32]) -> Result {
        let ([pointer], hints) = split(args)?;
        let mut pointer = self.pointer(pointer)?;
        apply_memory_operands(&mut pointer, hints)?;
        self.types.expect_alike(pointer.ty, dest.ty)?;
        self.load(pointer)?;
        self.define_pushed(dest)
    }

    #[inline]
    pub fn op_store(&mut self, operands: &[u32]) -> Result {
        let ([pointer, object], hints) = split(operands)?;
        let mut pointer = self.pointer(pointer)?;
        apply_memory_operands(&mut pointer, hints)?;
        let object = self.object(object)?;
        self.store(pointer, object)
    }

    pub fn op_copy_memory(&mut self, operands: &[u32]) -> Result {
        let ([target, source], hints) = split(operands)?;
        let (mut target, mut source) = (self.pointer(target)?, self.pointer(source)?);
        let source_hints = apply_memory_operands(&mut target, hints)?;
        apply_memory_operands(&mut source, if source_hints.is_empty() { hints } else { source_hints })?;
        self.load(source)?;
        self.store(target, self.pushed(source.ty))
    }

    /// Pushes the words of the object.
    #[inline(always)]
    pub fn load(&mut self, pointer: Pointer) -> Result {
        self.size(pointer.ty)?;
        match pointer.place {
            Place::Slots(indices) => self.load_slots(pointer.ty, pointer.offset, indices),
            Place::Array(local, indices) => self.load_array(pointer.ty, local, pointer.offset, indices),
            Place::Memory(address) => self.load_memory(pointer, address),
            Place::Handles(resource, element) => self.load_handles(pointer, resource, element),
            Place::Texel(_) => Err(invalid!("only atomics may use a pointer to a texel")),
        }
    }

    #[inline(always)]
    pub fn store(&mut self, pointer: Pointer, object: Object) -> Result {
        self.types.expect_alike(object.ty, pointer.ty)?;
        match pointer.place {
            Place::Slots(indices) => self.store_slots(object, pointer.offset, indices),
            Place::Array(local, indices) => self.store_array(object, local, pointer.offset, indices),
            Place::Memory(address) => self.store_memory(pointer, address, object),
            Place::Handles(..) | Place::Texel(_) => Err(invalid!("nothing can be stored there")),
        }
    }
}

/// Takes one set of memory operands into account, and gives what follows it.
#[inline(always)]
fn apply_memory_operands<'w>(pointer: &mut Pointer, operands: &'w [u32]) -> Result<&'w [u32]> {
    let Some((&mask, mut rest)) = operands.split_first() else { return Ok(operands) };
    let mask = MemoryAccess::from_bits_retain(mask);
    if mask.contains(MemoryAccess::ALIGNED) {
        let align;
        ([align], rest) = split(rest)?;
        ensure!(align.is_power_of_two(), "an alignment of {align} is not a power of two");
        if let Place::Memory(address) = &mut pointer.place
            && address.space == Space::Global
        {
            address.promise_alignment(pointer.offset, align);
        }
    }
    let coherent = mask & (MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE);
    // No cache lies between the invocations of a workgroup and its memory, so barriers alone order that.
    let shared = matches!(pointer.place, Place::Memory(Address { space: Space::Shared, .. }));
    if mask.contains(MemoryAccess::VOLATILE) || !(coherent.is_empty() || shared) {
        pointer.flags |= AccessFlags::VOLATILE;
    }
    rest.get(coherent.bits().count_ones() as usize..).ok_or_else(|| invalid!("too few operands"))
}
