//! The part of the back end that all GPUs share.
//!
//! A target selects instructions into a [`machine::Program`] and hands it to [`ladder::climb`], which schedules it
//! and gives it registers. Hazards, waits and packing are then the target's again.

#![forbid(unsafe_code)]

pub mod allocate;
pub mod flow;
pub mod ladder;
pub mod liveness;
pub mod machine;
pub mod schedule;
pub mod skeleton;
