//! Reading what the application passed, and writing the answers.

use ash::vk::{self, TaggedStructure};
use std::ffi::{CStr, c_char, c_void};
use std::ops::{Deref, DerefMut};
use std::{iter, ptr, slice};
use triskel_driver::Result;

/// Something that the application passed to the current call.
///
/// Vulkan's valid usage rules are the driver's safety contract: each handle in it is null or alive, and each pointer
/// is null or leads to as many valid elements as the specification pairs it with. An entry point upholds the other
/// half: it takes lengths from where the specification says, and never follows a field that it says is ignored.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Valid<T>(T);

pub type Array<T> = Valid<*const T>;
pub type Out<T> = Valid<*mut T>;
/// The driver takes host memory from Rust's allocator, as Vulkan allows.
pub type Allocator = Array<vk::AllocationCallbacks<'static>>;

/// A field of a valid structure, which is valid too.
macro_rules! field {
    ($parent:ident.$field:ident) => {{
        let parent: &$crate::valid::Valid<_> = $parent;
        // SAFETY: the rules that cover a structure cover its fields.
        unsafe { $crate::valid::Valid::assume(&parent.$field) }
    }};
}

/// `array!(info.p_items[item_count])` is that slice.
macro_rules! array {
    ($parent:ident.$pointer:ident[$count:ident]) => {
        field!($parent.$pointer).slice($parent.$count)
    };
}

/// The object behind a handle in a field.
macro_rules! object {
    ($parent:ident.$field:ident) => {
        field!($parent.$field).object()
    };
}

impl<T> Valid<T> {
    /// # Safety
    /// The value is, or is a part of, an argument of the current call.
    pub unsafe fn assume(value: &T) -> &Valid<T> {
        // SAFETY: the wrapper is transparent.
        unsafe { &*ptr::from_ref(value).cast() }
    }
}

impl<T> Deref for Valid<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Valid<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T> Array<T> {
    pub fn slice(&self, count: impl TryInto<usize>) -> &[Valid<T>] {
        if self.0.is_null() {
            return &[];
        }
        // SAFETY: the pointer leads to this many valid elements, and the wrapper is transparent.
        unsafe { slice::from_raw_parts(self.0.cast(), count.try_into().unwrap_or(0)) }
    }

    /// The elements, for types that hold no handles or pointers.
    pub fn plain(&self, count: impl TryInto<usize>) -> &[T] {
        let elements = self.slice(count);
        // SAFETY: the wrapper is transparent.
        unsafe { slice::from_raw_parts(elements.as_ptr().cast(), elements.len()) }
    }

    pub fn target(&self) -> Option<&Valid<T>> {
        self.slice(1).first()
    }

    pub fn untyped(&self) -> Array<c_void> {
        Valid(self.0.cast())
    }
}

impl Array<c_void> {
    pub fn bytes(&self, count: impl TryInto<usize>) -> &[u8] {
        // SAFETY: the field holds the same pointer whatever it is said to point to.
        unsafe { &*ptr::from_ref(self).cast::<Array<u8>>() }.plain(count)
    }

    pub fn skip(self, bytes: usize) -> Array<c_void> {
        Valid(self.0.wrapping_byte_add(bytes))
    }

    /// The value of the type that the specification puts here.
    pub fn read<T: Copy>(self) -> Valid<T> {
        // SAFETY: the pointer leads to a valid value, which an update template need not align.
        unsafe { self.0.cast::<Valid<T>>().read_unaligned() }
    }
}

impl Array<c_char> {
    pub fn string(&self) -> &CStr {
        // SAFETY: Vulkan's strings end in a zero.
        if self.0.is_null() { c"" } else { unsafe { CStr::from_ptr(self.0) } }
    }
}

impl<T> Out<T> {
    pub fn set(&self, value: T) {
        self.set_at(0, value);
    }

    pub fn set_at(&self, index: usize, value: T) {
        assert!(!self.0.is_null(), "the application passed null for a result");
        // SAFETY: the pointer leads to room for as many elements as the call gives.
        unsafe { self.0.add(index).write(value) }
    }

    /// Answers a call that first asks how many items there are, then for those that fit.
    pub fn list(&self, count: &mut Valid<u32>, items: impl IntoIterator<Item = T>) -> Result<()> {
        self.enumerate(count, items, |index, item| self.set_at(index, item))
    }

    /// As [`Out::list`], for structures whose type and chain the application has filled in.
    pub fn list_into<U>(
        &self,
        count: &mut Valid<u32>,
        items: impl IntoIterator<Item = U>,
        mut fill: impl FnMut(&mut Valid<T>, U),
    ) -> Result<()> {
        // SAFETY: the pointer leads to `count` structures that the call may change.
        self.enumerate(count, items, |index, item| fill(unsafe { &mut *self.0.add(index).cast() }, item))
    }

    fn enumerate<U>(
        &self,
        count: &mut u32,
        items: impl IntoIterator<Item = U>,
        mut store: impl FnMut(usize, U),
    ) -> Result<()> {
        let mut items = items.into_iter();
        if self.0.is_null() {
            *count = items.count() as u32;
            return Ok(());
        }
        let fitting = items.by_ref().take(*count as usize);
        *count = fitting.enumerate().map(|(index, item)| store(index, item)).count() as u32;
        if items.next().is_some() { Err(vk::Result::INCOMPLETE) } else { Ok(()) }
    }
}

impl Out<c_void> {
    pub fn set_bytes(&self, offset: usize, bytes: &[u8]) {
        // SAFETY: the pointer leads to as much room as the application stated, and the caller stays within it.
        unsafe { self.0.cast::<u8>().add(offset).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
    }
}

impl<T: TaggedStructure> Valid<T> {
    /// The extension structure of this type in the chain.
    pub fn find<E: TaggedStructure>(&self) -> Option<&Valid<E>> {
        let link = self.chain().find(|link| link.structure_type() == E::STRUCTURE_TYPE)?;
        // SAFETY: a structure is of the type that it says.
        Some(unsafe { &*link.0.cast() })
    }

    pub fn find_mut<E: TaggedStructure>(&mut self) -> Option<&mut Valid<E>> {
        let link = self.chain().find(|link| link.structure_type() == E::STRUCTURE_TYPE)?;
        // SAFETY: as above, and the chain of a result is writable.
        Some(unsafe { &mut *link.0.cast() })
    }

    /// The extension structures that follow this one.
    pub fn chain(&self) -> impl Iterator<Item = Link> {
        iter::successors(Link(ptr::from_ref(self).cast_mut().cast()).next(), Link::next)
    }
}

/// A valid structure of a chain, whatever its type.
pub struct Link(*mut vk::BaseOutStructure<'static>);

impl Link {
    pub fn structure_type(&self) -> vk::StructureType {
        // SAFETY: every structure of a chain starts with this header.
        unsafe { (*self.0).s_type }
    }

    fn next(&self) -> Option<Link> {
        // SAFETY: as above.
        let next = unsafe { (*self.0).p_next };
        (!next.is_null()).then_some(Link(next))
    }

    /// What follows the header.
    pub fn payload(&self) -> *mut c_void {
        self.0.wrapping_add(1).cast()
    }
}
