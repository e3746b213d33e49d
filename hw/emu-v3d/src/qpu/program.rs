//! Translated programs, and how they are found in memory.

use super::step::{Register, Step};
use super::{Thread, translate};
use crate::{Job, wild};
use std::sync::Arc;
use triskel_emu::{CodeCache, Fault, Translated, Unmapped};
use triskel_v3d::Version;
use triskel_v3d::qpu::{Branch, Instruction, Launch, Rule, check_reachable};

/// The code that can be reached from one entry without a computed branch.
pub struct Program {
    pub version: Version,
    pub launch: Launch,
    /// The address of `words[0]`.
    pub base: u32,
    pub words: Vec<u64>,
    pub entry: u32,
    pub steps: Vec<Step>,
    /// For each instruction, the index of its first step.
    pub starts: Vec<u32>,
    pub branches: Vec<BranchSite>,
    /// The registers whose value at the start might be read.
    pub inputs: Vec<Register>,
    pub has_barrier: bool,
    pub reads_thread_id: bool,
}

#[derive(Clone, Copy)]
pub struct BranchSite {
    pub branch: Branch,
    /// The instruction after the delay slots.
    pub after: u32,
    /// The instruction that it goes to and its first step, if they are in this program.
    pub target: Option<(u32, u32)>,
}

impl Program {
    pub fn address_of(&self, instruction: u32) -> u32 {
        self.base.wrapping_add(instruction.wrapping_mul(8))
    }

    pub fn name(&self) -> String {
        name(self.address_of(self.entry))
    }

    /// Names the instruction that a stopped thread ran last.
    pub fn place(&self, thread: &Thread) -> String {
        let index = self.starts.partition_point(|&start| start < thread.next_step).saturating_sub(1);
        let text = Instruction::decode(self.version, self.words[index]).map_or(String::new(), |it| it.to_string());
        format!("{}: instruction {} `{text}`", self.name(), index as isize - self.entry as isize)
    }
}

impl Translated for Program {
    fn code(&self) -> (u64, &[u8]) {
        (self.base.into(), bytemuck::cast_slice(&self.words))
    }
}

fn name(address: u32) -> String {
    format!("compute shader at {address:#x}")
}

#[derive(Default)]
pub struct Programs(CodeCache<(u32, Launch), Program>);

impl Programs {
    pub fn get(&self, job: Job, address: u32, launch: Launch) -> Result<Arc<Program>, Fault> {
        let translate = || load(job, address, launch).map_err(|fault| fault.within(name(address)));
        self.0.get(job.memory, (address, launch), translate)
    }
}

/// Nothing says where a program ends, so this checks a growing window of its buffer until all paths stay inside.
fn load(job: Job, address: u32, launch: Launch) -> Result<Program, Fault> {
    let address = u64::from(address) & !7;
    let span = job.memory.span_at(address);
    let buffer = span.addresses();
    if buffer.is_empty() {
        return Err(wild(Unmapped { address, len: 8 }));
    }
    let mut reach = 1 << 15;
    loop {
        let window = buffer.start.max(address.saturating_sub(reach))..buffer.end.min(address + reach);
        let mut words = vec![0u64; (window.end - window.start) as usize / 8];
        span.read_bytes(window.start, bytemuck::cast_slice_mut(&mut words))?;
        let entry = (address - window.start) as usize / 8;
        match check_reachable(job.version, &words, entry, launch) {
            Ok(extent) => {
                let (base, entry) = (window.start as u32 + 8 * extent.start as u32, (entry - extent.start) as u32);
                return Ok(translate::translate(job.version, launch, base, words[extent].to_vec(), entry));
            }
            Err(violation) if violation.rule == Rule::ProgramEnd && window != buffer => reach *= 8,
            Err(violation) => return Err(Fault::new(violation)),
        }
    }
}
