//! Where pointers lead, and how access chains move them.

use super::private::Indices;
use crate::arithmetic::{Class, Number};
use crate::decorations::Marks;
use crate::error::Result;
use crate::module::{first, split};
use crate::translator::{Dest, Translator};
use crate::types::{Kind, Member, Sequence, TypeId};
use crate::values::Object;
use cranelift_entity::EntityRef;
use spirv::{Op, StorageClass};
use triskel_ir::{AccessFlags, Alu, Builder, Local, Resource, ResourceKind, Space, Step, Value};

#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    /// The type of the object.
    pub ty: TypeId,
    pub place: Place,
    /// The constant part of the way to the object: in slots, words, bytes or descriptors, as the place counts.
    pub offset: u32,
    pub flags: AccessFlags,
}

#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// In a private variable or a built-in input, outside of any array.
    Slots(Indices),
    Array(Local, Indices),
    Memory(Address),
    /// Among the images or samplers of a binding, with the dynamic part of the element.
    Handles(Resource, Option<Value>),
    /// An index into [`Bindings::texels`](super::Bindings).
    Texel(u32),
}

#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub space: Space,
    pub buffer: Buffer,
    /// A buffer's element in its binding, or else the base that the IR asks for.
    pub base: Value,
    /// The bytes to add to the pointer's offset.
    pub dynamic: Option<Value>,
    /// Apart from the pointer's offset, the address is `misalignment` past a multiple of `align`.
    pub align: u8,
    pub misalignment: u8,
    /// Whether the shader may write the memory by another way, whatever this one's decorations say.
    pub aliased: bool,
    /// Whether the object is an array of buffers, so that an index moves `base`.
    pub array_of_buffers: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Buffer {
    None,
    Known(Resource),
    /// One of the shader's storage buffers, named at run time by its [`tag`].
    Tagged(Value),
}

/// Zero is left for the null pointer.
pub(super) fn tag(resource: Resource) -> u32 {
    resource.index() as u32 + 1
}

impl Address {
    /// The start of a buffer, of the push constants or of workgroup memory.
    pub fn start(space: Space, buffer: Buffer, base: Value, aliased: bool) -> Address {
        Address { space, buffer, base, dynamic: None, align: 16, misalignment: 0, aliased, array_of_buffers: false }
    }

    /// How far the address at `offset` is past a multiple of `align`.
    pub fn misalignment_at(&self, offset: u32) -> u8 {
        (offset as u8).wrapping_add(self.misalignment) & (self.align - 1)
    }

    /// The largest power of two that is known to divide the address at `offset`.
    pub fn alignment_at(&self, offset: u32) -> u8 {
        1 << (self.misalignment_at(offset) | self.align).trailing_zeros()
    }

    /// Takes the shader's word for it that the address at `offset` is a multiple of `align`.
    pub fn promise_alignment(&mut self, offset: u32, align: u32) {
        let align = align.min(16) as u8;
        if self.alignment_at(offset) < align {
            (self.align, self.misalignment) = (align, (offset as u8).wrapping_neg() & (align - 1));
        }
    }
}

/// A dynamic and a constant part as one value.
pub(super) fn sum(b: &mut Builder, dynamic: Option<Value>, constant: u32) -> Value {
    match dynamic {
        Some(dynamic) if constant == 0 => dynamic,
        Some(dynamic) => b.iadd(dynamic, constant),
        None => b.constant(constant),
    }
}

/// Adds `index * stride` to the dynamic or the constant part.
fn advance(b: &mut Builder, dynamic: &mut Option<Value>, constant: &mut u32, index: Value, stride: u32) {
    if let Some(index) = b.shader().constant(index) {
        *constant = constant.wrapping_add(index.wrapping_mul(stride));
    } else {
        let scaled = b.imul(index, stride);
        *dynamic = Some(dynamic.map_or(scaled, |before| b.iadd(before, scaled)));
    }
}

impl Translator<'_> {
    #[inline]
    pub fn op_access_chain(&mut self, dest: Dest, args: &[u32]) -> Result {
        let ([base], indices) = split(args)?;
        let pointer = self.pointer(base)?;
        self.define_chain(dest, pointer, indices)
    }

    pub fn op_pointer_access_chain(&mut self, dest: Dest, args: &[u32]) -> Result {
        let ([base, element], indices) = split(args)?;
        let (mut pointer, stride) = (self.pointer(base)?, self.pointer_stride(base)?);
        let Place::Memory(address) = &mut pointer.place else { return Err(invalid!("the base is not in memory")) };
        let index = self.index(element)?;
        match address.space {
            Space::Global => {
                let element = self.numbers(element, Class::Signed)?;
                let (element, b) = (self.component(element, 0), &mut self.b);
                let (element, stride) = (element.widened(b, true), Number::from(b.constant(stride)));
                let distance = element.apply(b, Alu::IMul, stride);
                let start = Number::wide(sum(b, address.dynamic, pointer.offset), address.base);
                let moved = start.apply(b, Alu::IAdd, distance);
                (address.dynamic, address.base, pointer.offset) = (Some(moved.low), moved.high(b), 0);
                (address.align, address.misalignment) = (1, 0);
            }
            Space::Storage if self.types.is_block(pointer.ty) => self.advance_buffer(address, pointer.ty, index),
            _ => self.advance_address(address, &mut pointer.offset, index, stride),
        }
        self.define_chain(dest, pointer, indices)
    }

    pub fn op_compare_pointers(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        let [left, right] = first(args)?;
        let stride = self.pointer_stride(left)?;
        let left = self.object(left)?;
        let right = self.object_like(right, left.ty)?;
        let (left, right) = (self.range(left), self.range(right));
        if op == Op::PtrDiff {
            let bytes = self.b.isub(self.words[left.start], self.words[right.start]);
            let elements = Number::from(self.b.sdiv(bytes, stride)).widened(&mut self.b, true);
            return self.define_numbers(dest, Class::Signed, &[elements]);
        }
        let mut equal = self.b.boolean(true);
        for (x, y) in left.zip(right) {
            let same = self.b.ieq(self.words[x], self.words[y]);
            equal = self.b.band(equal, same);
        }
        let result = if op == Op::PtrEqual { equal } else { self.b.bnot(equal) };
        self.define_numbers(dest, Class::Bool, &[result.into()])
    }

    /// A device address is two words. Any other pointer is its byte offset, its buffer's tag and its buffer's element.
    pub fn pointer_to_words(&mut self, ty: TypeId, pointer: Pointer) -> Result<Object> {
        let Place::Memory(address) = pointer.place else {
            return Err(invalid!("only a pointer into a buffer or workgroup memory can be a value"));
        };
        let offset = sum(&mut self.b, address.dynamic, pointer.offset);
        let tag = match address.buffer {
            Buffer::None => self.b.constant(1),
            Buffer::Known(resource) => self.b.constant(tag(resource)),
            Buffer::Tagged(tag) => tag,
        };
        match (self.pointer_type(ty)?.0, address.space) {
            (StorageClass::PhysicalStorageBuffer, Space::Global) => self.words.extend([offset, address.base]),
            (StorageClass::StorageBuffer | StorageClass::Uniform, Space::Storage)
            | (StorageClass::Workgroup, Space::Shared) => self.words.extend([offset, tag, address.base]),
            (class, _) => return Err(invalid!("this pointer cannot be a value in the storage class {class:?}")),
        }
        Ok(self.pushed(ty))
    }

    pub fn pointer_from_words(&mut self, object: Object) -> Result<Pointer> {
        let (class, ty) = self.pointer_type(object.ty)?;
        let ty = if self.ignores_layout(class) { self.types.undecorated(ty)? } else { ty };
        let words = &self.words[self.range(object)];
        let (space, buffer, base) = match class {
            StorageClass::PhysicalStorageBuffer => (Space::Global, Buffer::None, words[1]),
            StorageClass::Workgroup => (Space::Shared, Buffer::None, self.b.constant(0)),
            StorageClass::StorageBuffer | StorageClass::Uniform => (Space::Storage, self.buffer(words[1]), words[2]),
            _ => return Err(invalid!("a pointer in the storage class {class:?} cannot be a value")),
        };
        let is_array = matches!(self.types[ty].kind, Kind::Array(_));
        let array_of_buffers = space == Space::Storage && is_array && self.types.is_block(ty);
        let address = Address {
            dynamic: Some(words[0]),
            align: 1,
            array_of_buffers,
            ..Address::start(space, buffer, base, true)
        };
        // The decorations on the way to the object are lost, so any in the module might apply.
        let mut flags = AccessFlags::empty();
        let coherent = self.module.decorations.marks.contains(Marks::VOLATILE);
        flags.set(AccessFlags::VOLATILE, coherent && space == Space::Storage);
        Ok(Pointer { ty, place: Place::Memory(address), offset: 0, flags })
    }

    /// The storage class and the pointee.
    #[inline]
    pub fn pointer_type(&self, ty: TypeId) -> Result<(StorageClass, TypeId)> {
        match self.types[ty].kind {
            Kind::Pointer { class, pointee, .. } => Ok((class, self.ty(pointee)?)),
            _ => Err(invalid!("a type is not a pointer")),
        }
    }

    fn buffer(&self, tag: Value) -> Buffer {
        let shader = self.b.shader();
        let known = shader.constant(tag).and_then(|tag| tag.checked_sub(1)).map(|index| Resource::new(index as usize));
        let kind = |resource| shader.interface.resources.get(resource).map(|binding| binding.kind);
        known
            .filter(|&known| kind(known) == Some(ResourceKind::StorageBuffer))
            .map_or(Buffer::Tagged(tag), Buffer::Known)
    }

    fn pointer_stride(&mut self, id: u32) -> Result<u32> {
        let (ty, _) = self.operand(id)?;
        match (self.types[ty].kind, self.pointer_type(ty)?) {
            (Kind::Pointer { stride: Some(stride), .. }, (class, _)) if !self.ignores_layout(class) => Ok(stride),
            (_, (_, pointee)) => self.types.undecorated(pointee).map(|plain| self.types.natural_stride(plain)),
        }
    }

    #[inline]
    fn define_chain(&mut self, dest: Dest, mut pointer: Pointer, indices: &[u32]) -> Result {
        for &id in indices {
            let index = self.index(id)?;
            match self.types[pointer.ty].kind.sequence() {
                Some(sequence) => self.enter_element(&mut pointer, sequence, index)?,
                None => {
                    let index = self.b.shader().constant(index).ok_or_else(|| invalid!("%{id} is not a constant"))?;
                    let member = self.types.part(pointer.ty, index)?;
                    enter_member(&mut pointer, member);
                }
            }
        }
        let meaning = self.pointer_meaning(dest.ty, pointer);
        self.define(dest.id, meaning)
    }

    #[inline]
    fn enter_element(&mut self, pointer: &mut Pointer, sequence: Sequence, index: Value) -> Result {
        if let (Place::Slots(_), Kind::Array(_)) = (pointer.place, self.types[pointer.ty].kind) {
            pointer.place = Place::Array(self.local_in(std::mem::take(&mut pointer.offset)), Indices::default());
        }
        pointer.ty = sequence.element;
        match &mut pointer.place {
            Place::Slots(indices) | Place::Array(_, indices) => {
                let step = Step { stride: self.types[sequence.element].words, length: sequence.length };
                match self.b.shader().constant(index) {
                    // An index past the end may do anything but reach another variable.
                    Some(index) => pointer.offset += index.min(step.length - 1) * step.stride,
                    None => *indices = self.add_index(*indices, step, index)?,
                }
            }
            Place::Memory(address) if address.array_of_buffers => self.advance_buffer(address, sequence.element, index),
            Place::Memory(address) => self.advance_address(address, &mut pointer.offset, index, sequence.stride),
            Place::Handles(_, element) => {
                let (_, stride) = self.types.without_arrays(sequence.element);
                advance(&mut self.b, element, &mut pointer.offset, index, stride);
            }
            Place::Texel(_) => return Err(invalid!("a texel has no parts")),
        }
        Ok(())
    }

    /// Moves on by `index` objects of a type that is a buffer, or an array of buffers.
    fn advance_buffer(&mut self, address: &mut Address, ty: TypeId, index: Value) {
        let elements = self.b.imul(index, self.types.without_arrays(ty).1);
        address.base = self.b.iadd(address.base, elements);
        address.array_of_buffers = matches!(self.types[ty].kind, Kind::Array(_));
    }

    /// A device address keeps its high word, because no buffer crosses a multiple of 4 GiB.
    #[inline]
    fn advance_address(&mut self, address: &mut Address, offset: &mut u32, index: Value, stride: u32) {
        if self.b.shader().constant(index).is_none() {
            address.align = 1 << (stride | u32::from(address.align)).trailing_zeros();
        }
        advance(&mut self.b, &mut address.dynamic, offset, index, stride);
    }
}

#[inline]
pub(super) fn enter_member(pointer: &mut Pointer, member: Member) {
    let distance = match pointer.place {
        Place::Slots(_) => member.slot,
        Place::Array(..) => member.word,
        _ => member.byte,
    };
    pointer.ty = member.ty;
    pointer.offset = pointer.offset.wrapping_add(distance);
    pointer.flags |= member.flags;
}
