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
pub mod resources;
pub mod schedule;
pub mod skeleton;

/// Runs one stage of the compiler, and makes its time an event if anyone listens.
pub fn timed<T>(stage: &'static str, run: impl FnOnce() -> T) -> T {
    let start = tracing::enabled!(tracing::Level::DEBUG).then(std::time::Instant::now);
    let result = run();
    if let Some(start) = start {
        tracing::debug!(stage, microseconds = start.elapsed().as_micros() as u64, "stage ended");
    }
    result
}
