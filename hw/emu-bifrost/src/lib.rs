//! An emulated Mali-G52 behind the `panfrost` kernel interface. `docs/emulator.md` says what is modelled.

mod chain;
mod kernel;

pub use kernel::Panfrost;

use triskel_emu::{Gpu, Memory};

/// The cores that the GPU reports. They size thread and workgroup storage, whatever the host has.
const CORES: u32 = 4;

/// What a running job works with.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    gpu: &'a Gpu,
    memory: &'a Memory,
}
