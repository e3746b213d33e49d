//! What every emulated GPU shares.
//!
//! A [`File`] is an open DRM node. It answers the core's ioctls itself and hands the rest to a family's [`Driver`],
//! which makes [`Buffer`]s and puts jobs on [`Queue`]s. A job sees only a [`Memory`], so no address that a shader or a
//! command stream holds can reach the host's. It spreads over the cores with [`Gpu::in_parallel`], and a [`Fault`] that
//! it returns loses the device. Nothing here or in a family's emulator may know of SPIR-V or the compiler.

mod addresses;
mod buffer;
mod call;
mod code;
mod file;
mod gpu;
mod handles;
mod identity;
mod lanes;
pub mod math;
mod memory;
mod queue;
pub mod sampler;
mod simd;
mod sync;
mod token;
mod workers;

pub use addresses::{AddressSpace, Addresses, Reservation};
pub use buffer::{Buffer, Buffers, PAGE_SIZE};
pub use call::{Call, Errno};
pub use code::{CodeCache, Translated};
pub use file::{Core, Driver, File};
pub use gpu::{Counters, Fault, Gpu, Options, UnknownRules};
pub use handles::Handles;
pub use identity::{Bus, Identity};
pub use lanes::Lanes;
pub use memory::{Memory, Span, Unmapped};
pub use queue::Queue;
pub use simd::LaneLoop;
pub use sync::{Fence, Syncobj, Syncobjs, sync_file_ioctl};
pub use token::{Inode, Token};
pub use workers::Items;
