//! Makes a C function of a Rust function: converts each argument by its type, and stops panics.

use crate::handle::{self, Object, Owned};
use crate::valid::Valid;
use ash::vk;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// A Rust function that can be an entry point.
pub trait Entry<Arguments> {
    /// The type of its C function.
    type C;

    /// `prototype` is never used: that it compiles shows that the signature is the one in Vulkan's headers.
    fn address(self, prototype: Option<Self::C>) -> vk::PFN_vkVoidFunction;
}

pub trait Argument {
    type C;

    /// # Safety
    /// `raw` is an argument of the current call, and the result does not outlive that call.
    unsafe fn convert(raw: Self::C) -> Self;
}

pub trait Outcome {
    type C;
    const AFTER_PANIC: Self::C;

    fn convert(self) -> Self::C;
}

pub fn erase(function: *const ()) -> vk::PFN_vkVoidFunction {
    // SAFETY: both are the address of a function or null, and the application casts it back before calling it.
    unsafe { mem::transmute(function) }
}

/// Implements [`Entry`] for functions of these arguments, and of each shorter list.
macro_rules! entries {
    () => {};
    ($first:ident: $First:ident $(, $name:ident: $Type:ident)*) => {
        entries!(@one $first: $First $(, $name: $Type)*);
        entries!($($name: $Type),*);
    };
    (@one $($name:ident: $Type:ident),+) => {
        impl<Function, R: Outcome, $($Type: Argument),+> Entry<($($Type,)+)> for Function
        where
            Function: Fn($($Type),+) -> R + Copy,
        {
            type C = unsafe extern "system" fn($($Type::C),+) -> R::C;

            fn address(self, _: Option<Self::C>) -> vk::PFN_vkVoidFunction {
                unsafe extern "system" fn call<Function, R: Outcome, $($Type: Argument),+>($($name: $Type::C),+) -> R::C
                where
                    Function: Fn($($Type),+) -> R + Copy,
                {
                    const { assert!(size_of::<Function>() == 0) };
                    // SAFETY: the function's type has no bytes, is `Copy`, and `address` was given a value of it.
                    let function: Function = unsafe { mem::zeroed() };
                    // SAFETY: these are the call's arguments, and entry points take them for any lifetime.
                    let run = || function($(unsafe { $Type::convert($name) }),+).convert();
                    catch_unwind(AssertUnwindSafe(run)).unwrap_or(R::AFTER_PANIC)
                }
                erase(call::<Function, R, $($Type),+> as *const ())
            }
        }
    };
}

entries!(a: A, b: B, c: C, d: D, e: E, f: F, g: G, h: H, i: I, j: J, k: K);

macro_rules! plain_arguments {
    ($($plain:ty),+) => {$(
        impl Argument for $plain {
            type C = $plain;

            unsafe fn convert(raw: $plain) -> $plain {
                raw
            }
        }
    )+};
}

plain_arguments!(u32, u64, usize, vk::ObjectType, vk::PipelineBindPoint, vk::ShaderStageFlags, vk::QueryResultFlags);
plain_arguments!(vk::Format, vk::ImageType, vk::ImageTiling, vk::ImageUsageFlags, vk::ImageCreateFlags);

impl<T: Copy> Argument for Valid<T> {
    type C = T;

    unsafe fn convert(raw: T) -> Valid<T> {
        // SAFETY: the caller's promise.
        *unsafe { Valid::assume(&raw) }
    }
}

impl<T> Argument for &Valid<T> {
    type C = *const T;

    unsafe fn convert(raw: *const T) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Valid::assume(raw.as_ref().expect("the application passed a null pointer")) }
    }
}

impl<T> Argument for &mut Valid<T> {
    type C = *mut T;

    unsafe fn convert(raw: *mut T) -> Self {
        assert!(!raw.is_null(), "the application passed null for a result");
        // SAFETY: the caller's promise, and the wrapper is transparent.
        unsafe { &mut *raw.cast() }
    }
}

impl<T: Object> Argument for Option<&Arc<T>> {
    type C = T::Handle;

    unsafe fn convert(raw: T::Handle) -> Self {
        // SAFETY: the caller's promise.
        unsafe { handle::borrow(raw) }
    }
}

impl<T: Object> Argument for &Arc<T> {
    type C = T::Handle;

    unsafe fn convert(raw: T::Handle) -> Self {
        // SAFETY: the caller's promise.
        unsafe { handle::borrow(raw) }.expect("the application passed a null handle")
    }
}

/// The handle that a `vkDestroy` or `vkFree` command ends.
impl<T: Object> Argument for Option<Owned<T>> {
    type C = T::Handle;

    unsafe fn convert(raw: T::Handle) -> Self {
        // SAFETY: the caller's promise, and only such commands have this argument.
        unsafe { Owned::take(raw) }
    }
}

impl Outcome for triskel_driver::Result<()> {
    type C = vk::Result;
    const AFTER_PANIC: vk::Result = vk::Result::ERROR_UNKNOWN;

    fn convert(self) -> vk::Result {
        self.err().unwrap_or(vk::Result::SUCCESS)
    }
}

macro_rules! plain_outcomes {
    ($($plain:ty = $after_panic:expr),+) => {$(
        impl Outcome for $plain {
            type C = $plain;
            const AFTER_PANIC: $plain = $after_panic;

            fn convert(self) -> $plain {
                self
            }
        }
    )+};
}

plain_outcomes!(() = (), u64 = 0, vk::PFN_vkVoidFunction = None);
