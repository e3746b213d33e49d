//! A harness that runs compute jobs through the system's Vulkan loader.
//!
//! ```no_run
//! use triskel_tests::{Job, gpus};
//!
//! let source = "layout(binding = 0) buffer B { uint x[]; }; void main() { x[gl_GlobalInvocationID.x] *= 2; }";
//! let job = Job::glsl(source).storage(&[1u32, 2, 3]).groups([3, 1, 1]);
//! for gpu in gpus() {
//!     let run = job.run(&gpu);
//!     assert_eq!(run.buffer::<u32>(0), [2, 4, 6], "{}", run.executable.assembly);
//! }
//! ```
//!
//! [`Job`] covers one dispatch over buffers. Other tests make their objects in a [`Scope`] and call `ash` themselves.

#![expect(clippy::undocumented_unsafe_blocks, reason = "each unsafe block is a Vulkan call that obeys Vulkan's rules")]

mod gpu;
mod job;
mod products;
mod scope;
mod shader;

pub use gpu::*;
pub use job::*;
pub use products::*;
pub use scope::*;
pub use shader::*;
