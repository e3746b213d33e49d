//! An emulated Vega 10 or Van Gogh behind the `amdgpu` kernel interface. `docs/emulator.md` says what is modelled.

mod commands;
mod dispatch;
mod kernel;
mod shader;

pub use kernel::Amdgpu;

use triskel_amd::Generation;
use triskel_emu::{Gpu, Memory};

/// What a running submission works with.
#[derive(Clone, Copy)]
struct Job<'a> {
    generation: Generation,
    gpu: &'a Gpu,
    memory: &'a Memory,
    programs: &'a shader::Programs,
}

/// The rate of the clock behind timestamps.
fn clock_khz(generation: Generation) -> u32 {
    generation.pick(27_000, 100_000)
}

fn clock(generation: Generation) -> u64 {
    (triskel_drm::monotonic_now().as_nanos() * u128::from(clock_khz(generation)) / 1_000_000) as u64
}
