//! Compiles SPIR-V to machine code and statistics.

#![forbid(unsafe_code)]

pub use triskel_compiler_api::*;
pub use triskel_gpu::Device;
pub use triskel_ir as ir;
