//! The IR that the front end, the optimiser and every target share.
//!
//! A shader is one function of scalar SSA values: 32-bit words and booleans. Vectors, matrices,
//! calls and other widths are gone by the time that it exists. [`Shader`] says how control flow runs.

#![forbid(unsafe_code)]

mod alu;
mod bounds;
mod builder;
mod dominators;
mod evaluate;
mod image;
mod memory;
mod op;
mod shader;
mod text;
mod validate;

pub use alu::*;
pub use bounds::Bounds;
pub use builder::*;
pub use dominators::*;
pub use image::*;
pub use memory::*;
pub use op::*;
pub use shader::*;
pub use text::ParseError;
pub use validate::InvalidShader;
