//! `libvulkan_triskel.so`: the C edge of the driver.
//!
//! An entry point converts its arguments and calls [`triskel_driver`], which is safe Rust. [`table`] lists them all,
//! [`entry`] makes a C function of each, and [`valid`] holds the one assumption: the application obeys Vulkan.

#[macro_use]
mod valid;

mod command;
mod descriptor;
mod device;
mod entry;
mod handle;
mod instance;
mod pipeline;
mod resource;
mod sync;
mod table;
mod transfer;

use ash::vk;
use std::ffi::{CStr, c_char};
use table::Level;

const LOADER_INTERFACE: u32 = 7;
/// From this version on, the loader takes any `apiVersion` off the driver's hands.
const OLDEST_LOADER_INTERFACE: u32 = 5;

/// # Safety
/// `version` points to the newest interface that the loader knows.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> vk::Result {
    // SAFETY: the caller's promise.
    let version = unsafe { &mut *version };
    *version = LOADER_INTERFACE.min(*version);
    if *version < OLDEST_LOADER_INTERFACE { vk::Result::ERROR_INCOMPATIBLE_DRIVER } else { vk::Result::SUCCESS }
}

/// # Safety
/// `name` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    _: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller's promise.
    match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"vk_icdNegotiateLoaderICDInterfaceVersion" => entry::erase(vk_icdNegotiateLoaderICDInterfaceVersion as _),
        b"vk_icdGetPhysicalDeviceProcAddr" => entry::erase(vk_icdGetPhysicalDeviceProcAddr as _),
        b"vkGetInstanceProcAddr" => entry::erase(vk_icdGetInstanceProcAddr as _),
        name => table::find(name, |_| true, |_| true),
    }
}

/// # Safety
/// `name` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    _: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller's promise.
    let name = unsafe { CStr::from_ptr(name) };
    table::find(name.to_bytes(), |level| level == Level::PhysicalDevice, |_| true)
}
