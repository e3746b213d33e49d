//! An emulated Mali-G52 behind the `panfrost` kernel interface. `docs/emulator.md` says what is modelled.

mod chain;
mod compute;
mod kernel;
mod messages;
mod shader;

pub use kernel::Panfrost;

use std::fmt::Display;
use triskel_bifrost::isa::Rule;
use triskel_emu::{Fault, Gpu, Memory, Unmapped};

/// The cores that the GPU reports. They size thread and workgroup storage, whatever the host has.
const CORES: u32 = 4;

/// What a running job works with.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    gpu: &'a Gpu,
    memory: &'a Memory,
    programs: &'a shader::Programs,
}

#[cold]
fn broken(rule: Rule, detail: impl Display) -> Fault {
    Fault::new(format_args!("breaks rule {rule}: {detail}"))
}

#[cold]
fn wild(unmapped: Unmapped) -> Fault {
    broken(Rule::Address, unmapped)
}
