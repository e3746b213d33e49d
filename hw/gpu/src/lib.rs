//! The GPUs that Triskel knows, and what they have in common.

mod device;
pub mod format;
pub mod layout;

pub use device::{Device, UnknownDevice};
