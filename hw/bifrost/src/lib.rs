//! What Arm's Mali Bifrost v7 is, for the compiler, the driver and the emulator alike.

pub mod descriptors;
pub mod formats;
pub mod isa;
pub mod jobs;
pub mod tiling;
pub mod uapi;

/// The threads that a core holds at full occupancy. With all 64 registers it holds half as many, and a workgroup that
/// has a barrier must fit.
pub const THREADS_PER_CORE: u32 = 768;
