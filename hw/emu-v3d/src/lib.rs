//! An emulated V3D 4.2 or 7.1 behind the `v3d` kernel interface. `docs/emulator.md` says what is modelled.

mod compute;
mod kernel;
mod qpu;
mod render;
mod tfu;
mod tmu;

pub use kernel::V3d;

use std::fmt::Display;
use triskel_emu::{Fault, Gpu, Memory, Unmapped};
use triskel_v3d::{Version, qpu::Rule};

/// What a running job works with.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    version: Version,
    gpu: &'a Gpu,
    memory: &'a Memory,
    programs: &'a qpu::Programs,
}

#[cold]
fn broken(rule: Rule, detail: impl Display) -> Fault {
    Fault::new(format_args!("breaks rule {rule}: {detail}"))
}

#[cold]
fn wild(unmapped: Unmapped) -> Fault {
    broken(Rule::Address, unmapped)
}
