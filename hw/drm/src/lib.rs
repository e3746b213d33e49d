//! The DRM kernel interface that all GPU families share, and one client for it.
//!
//! A [`Client`] talks to a [`Kernel`], which is either a node under `/dev/dri` or the emulator in this process, and
//! cannot tell which. Each family's own ioctls are declared beside its hardware tables, with [`ioctls!`].

mod buffer;
mod client;
mod mapping;
mod node;
mod syncobj;
pub mod uapi;

pub use buffer::Buffer;
pub use client::{Client, DriverVersion};
pub use mapping::Mapping;
pub use node::render_nodes;
pub use syncobj::{Syncobj, Wait, monotonic_now};

use std::{ffi::c_void, io, ptr::NonNull};

/// An open DRM file.
pub trait Kernel: Send + Sync {
    /// # Safety
    /// `argument` must point to as many bytes as `request` says, and the pointers in them must be valid for it.
    unsafe fn ioctl(&self, request: u32, argument: *mut c_void) -> io::Result<()>;

    /// Maps a buffer, shared and writable, by the offset that the driver gave for it. `munmap` undoes this.
    fn mmap(&self, offset: u64, len: usize) -> io::Result<NonNull<u8>>;
}

/// The argument of one ioctl.
pub trait Ioctl: bytemuck::Pod {
    /// The request code, which holds the number, the direction and the argument's size.
    const REQUEST: u32;
    /// The part of the code that picks the ioctl. Programs built on older headers differ in the size.
    const NUMBER: u8 = Self::REQUEST as u8;
}

/// An ioctl whose argument holds no pointers, so that any value of it is safe to pass.
///
/// # Safety
/// The kernel must read and write nothing of the process but the argument itself.
pub unsafe trait PlainIoctl: Ioctl {}

/// Declares ioctl arguments, each as `NUMBER => plain struct Name { .. }`, or `pointers` if it holds addresses.
#[macro_export]
macro_rules! ioctls {
    (@pointers $name:ident) => {};
    (@plain $name:ident) => {
        // SAFETY: the declaration says that the argument holds no pointers.
        unsafe impl $crate::PlainIoctl for $name {}
    };
    ($($(#[$doc:meta])* $number:literal => $kind:ident struct $name:ident $fields:tt)*) => {$(
        $crate::uapi_structs!($(#[$doc])* struct $name $fields);
        impl $crate::Ioctl for $name {
            const REQUEST: u32 = $crate::uapi::request(b'd', $number, size_of::<$name>());
        }
        $crate::ioctls!(@$kind $name);
    )*};
}

/// Declares structures of the kernel interface, with public fields and no hidden padding.
#[macro_export]
macro_rules! uapi_structs {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }
    )*};
}
