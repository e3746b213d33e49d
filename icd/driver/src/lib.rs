//! Vulkan's objects and commands, once for all GPUs, in safe Rust.
//!
//! Recording only builds a list of [`Command`]s. The [`Queue`]'s thread replays that list into the GPU family's
//! command stream at each submission, so secondaries, reuse, events and timeline semaphores need nothing from a
//! family. What a family does supply is [`triskel_family::Family`].

#![forbid(unsafe_code)]

mod cache;
mod command;
mod descriptor;
mod device;
mod image;
mod memory;
mod physical;
mod pipeline;
mod query;
mod queue;
mod replay;
mod settings;
mod sync;
mod transfer;

pub use cache::PipelineCache;
pub use command::*;
pub use descriptor::*;
pub use device::Device;
pub use image::*;
pub use memory::*;
pub use physical::*;
pub use pipeline::*;
pub use query::*;
pub use queue::*;
pub use settings::{start_logging, tuning};
pub use sync::*;
pub use transfer::Transfer;
pub use triskel_family::{Descriptor, Grid};

use ash::vk;
use std::ffi::c_char;

/// The error is whatever an entry point returns other than `VK_SUCCESS`.
pub type Result<T> = std::result::Result<T, vk::Result>;

/// Text as one of Vulkan's character arrays, cut to fit.
pub fn c_text<const N: usize>(text: &str) -> [c_char; N] {
    let bytes = &text.as_bytes()[..text.floor_char_boundary(N - 1)];
    std::array::from_fn(|index| bytes.get(index).map_or(0, |&byte| byte as c_char))
}
