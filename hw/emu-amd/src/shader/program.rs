//! Checked and translated programs, and the cache that finds them.

use super::step::Step;
use super::{Allocation, translate::translate};
use crate::Job;
use std::sync::Arc;
use triskel_amd::isa::*;
use triskel_emu::{CodeCache, Fault, Translated};

/// The code that can be reached from one entry without `s_setpc_b64`.
pub struct Program {
    pub(super) isa: Isa,
    /// Where the shader starts, which is the address of `words[0]`.
    pub(super) base: u64,
    words: Vec<u32>,
    pub(super) sites: Vec<Site>,
    pub(super) steps: Vec<Step>,
    pub(super) entry_step: u32,
}

/// An instruction in a program.
pub struct Site {
    pub instruction: Instruction,
    /// The index of its first word.
    pub word: usize,
    pub reads: Registers,
    pub writes: Registers,
    pub touches: Registers,
}

#[derive(Default)]
pub struct Programs(CodeCache<(Allocation, u64, u64), Program>);

impl Programs {
    /// The program that starts at `entry`, in the shader at `base`.
    pub fn get(&self, job: Job, allocation: Allocation, base: u64, entry: u64) -> Result<Arc<Program>, Fault> {
        let load = || Program::load(job, allocation, base, entry).map_err(|fault| fault.within(name(base)));
        self.0.get(job.memory, (allocation, base, entry), load)
    }
}

impl Translated for Program {
    fn code(&self) -> (u64, &[u8]) {
        (self.base, bytemuck::cast_slice(&self.words))
    }
}

pub(super) fn name(base: u64) -> String {
    format!("compute shader at {base:#x}")
}

impl Program {
    fn load(job: Job, allocation: Allocation, base: u64, entry: u64) -> Result<Program, Fault> {
        let isa = allocation.isa;
        let wild = |what: &str| Fault::new(format_args!("breaks rule {}: {what}", Rule::Address));
        let span = job.memory.span_at(base);
        if !span.contains(entry, 4) || entry < base || !entry.is_multiple_of(4) {
            return Err(wild(&format!("there is no code at {entry:#x}")));
        }
        let (first, mapped) = (((entry - base) / 4) as usize, ((span.addresses().end - base) / 4) as usize);
        // The length is not known, so a walk that fails is tried again with more.
        let mut words = Vec::new();
        let found = loop {
            words.resize(mapped.min(4 * words.len() + first + 1024), 0);
            span.read_bytes(base, bytemuck::cast_slice_mut(&mut words))?;
            match check_from(isa, &words, first) {
                Err(Violation { rule: Rule::ProgramEnd | Rule::Clause, offset, .. })
                    if words.len() < mapped && offset / 4 + 512 > words.len() => {}
                outcome => break outcome.map_err(Fault::new)?,
            }
        };
        words.truncate(found.last().map_or(0, |(word, last)| word + last.words(isa.generation())));
        let prefetched = base + 4 * words.len() as u64 + isa.generation().pick(0, PREFETCH_BYTES);
        if job.memory.read::<u8>(prefetched - 1).is_err() {
            return Err(wild("the three cache lines after the code are prefetched, but not mapped"));
        }

        let site = |(word, instruction): (usize, Instruction)| {
            let (reads, writes) = (instruction.reads(isa), instruction.writes(isa));
            Site { instruction, word, reads, writes, touches: reads | writes }
        };
        let sites: Vec<Site> = found.into_iter().map(site).collect();
        check_range(allocation, &sites).map_err(Fault::new)?;
        let (steps, entry_step) = translate(allocation, base, &sites, first);
        Ok(Program { isa, base, words, sites, steps, entry_step })
    }

    /// Names the instruction of a step.
    pub(super) fn place(&self, step: u32) -> String {
        let Site { instruction, word, .. } = &self.sites[self.steps[step as usize].site as usize];
        format!("{}: instruction at {:#x} `{}`", name(self.base), 4 * word, instruction.display(self.isa))
    }
}

fn check_range(allocation: Allocation, sites: &[Site]) -> Result<(), Violation> {
    let Allocation { isa, vgprs, shared_vgprs, sgprs } = allocation;
    let all = sites.iter().fold(Registers::default(), |all, site| all | site.touches);
    let uses = |pair: Operand| all.intersects(&Registers::run(pair, 2));
    let sgprs = sgprs - isa.hidden_sgprs(uses(Operand::VCC), uses(Operand::FLAT_SCRATCH));
    let vgprs = vgprs.next_multiple_of(isa.vgpr_granule()).max(vgprs + shared_vgprs);
    match sites.iter().find(|site| site.touches.vgpr_count() > vgprs || site.touches.sgpr_count(isa) > sgprs) {
        None => Ok(()),
        Some(Site { instruction, word, .. }) => Err(Violation {
            rule: Rule::RegisterRange,
            offset: 4 * word,
            instruction: instruction.display(isa).to_string(),
        }),
    }
}
