//! What goes into the compiler and what comes out. The front end and the targets share these types.

#![forbid(unsafe_code)]

pub mod amd;
pub mod bifrost;
mod program;
mod request;
pub mod v3d;

pub use program::*;
pub use request::*;
pub use triskel_ir::{Binding, ResourceKind};
