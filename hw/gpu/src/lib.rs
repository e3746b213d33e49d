//! The GPUs that Triskel knows, and what they have in common.

mod device;

pub use device::{Device, UnknownDevice};
