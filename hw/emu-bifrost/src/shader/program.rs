//! Translated programs, and how they are found in memory.

use super::step::{Block, Send, Step};
use super::translate::translate;
use crate::{Job, broken, wild};
use std::sync::Arc;
use triskel_bifrost::isa::{self, Launch, QUADWORD, Rule};
use triskel_bifrost::uapi::CODE_WINDOW;
use triskel_emu::{CodeCache, Fault, Translated, Unmapped};

#[derive(Default)]
pub struct Program {
    pub address: u64,
    pub code: Vec<u8>,
    /// Fills the rows of constants and uniforms, once for each job.
    pub prologue: Vec<Step>,
    pub steps: Vec<Step>,
    pub blocks: Vec<Block>,
    pub messages: Vec<Send>,
    pub rows: usize,
    /// The registers that it reads, as a mask.
    pub reads: u64,
    pub has_barrier: bool,
    pub uses_thread_storage: bool,
}

impl Translated for Program {
    fn code(&self) -> (u64, &[u8]) {
        (self.address, &self.code)
    }
}

impl Program {
    pub fn name(&self) -> String {
        name(self.address)
    }

    /// Adds the shader's address, and the clause's index and text.
    #[cold]
    pub fn blame(&self, clause: usize, fault: Fault) -> Fault {
        let text = isa::Program::decode(&self.code).map(|(program, _)| program.clauses[clause].to_string());
        Fault::new(format_args!("{}: clause {clause} {fault}\n{}", self.name(), text.unwrap_or_default()))
    }
}

fn name(address: u64) -> String {
    format!("compute shader at {address:#x}")
}

#[derive(Default)]
pub struct Programs(CodeCache<(u64, Launch), Program>);

impl Programs {
    pub fn get(&self, job: Job, address: u64, launch: Launch) -> Result<Arc<Program>, Fault> {
        let translate = || load(job, address, launch).map_err(|fault| fault.within(name(address)));
        self.0.get(job.memory, (address, launch), translate)
    }
}

/// Nothing says where a program ends, so this checks a growing part of its buffer until all paths stay inside.
fn load(job: Job, address: u64, launch: Launch) -> Result<Program, Fault> {
    let span = job.memory.span_at(address);
    if !span.contains(address, QUADWORD as u64) {
        return Err(wild(Unmapped { address, len: QUADWORD as u64 }));
    }
    if !address.is_multiple_of(QUADWORD as u64) {
        return Err(broken(Rule::Alignment, "the shader does not start on a quadword"));
    }
    let available = span.addresses().end.min((address + 1).next_multiple_of(CODE_WINDOW)) - address;
    let mut reach = 1 << 15;
    loop {
        let mut code = vec![0; available.min(reach) as usize];
        span.read_bytes(address, &mut code)?;
        match isa::check_runnable(&code, launch) {
            Ok((program, size)) => {
                code.truncate(size + isa::PREFETCH - QUADWORD);
                return Ok(Program { address, code, ..translate(&program) });
            }
            Err(violation) if violation.rule == Rule::ProgramEnd && reach < available => reach *= 8,
            Err(violation) => return Err(Fault::new(violation)),
        }
    }
}
