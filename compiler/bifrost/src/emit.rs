//! Takes an allocated program to its bytes.

use crate::clauses::{self, Scheduled, Settings};
use crate::machine::Op;
use crate::statistics::statistics;
use crate::{Context, FULL_OCCUPANCY, LANES};
use triskel_backend::allocate::RegisterSet;
use triskel_backend::ladder::Fitted;
use triskel_backend::timed;
use triskel_bifrost::isa::{self, Launch, Message, Stage};
use triskel_bifrost::jobs::preload;
use triskel_compiler_api::{Abi, Error, Program, Tuning};

pub fn emit(fitted: Fitted<Op, Context>, tuning: &Tuning) -> Result<Program, Error> {
    let Fitted { program: machine, context, allocations: [allocation, _], threads, record } = fitted;
    let Context { mut uniforms, mut abi, interface, ir } = context;
    let mask = |registers: &RegisterSet| registers.iter().fold(0, |mask, register| mask | 1 << register);
    let live_out: Vec<u64> = allocation.live_out.iter().map(mask).collect();
    let spill_offset = interface.scratch_bytes.next_multiple_of(4);
    let settings = Settings { spill_offset, one_instruction_per_clause: tuning.one_instruction_per_clause };
    let Scheduled { program, first_waits } =
        timed("clauses", || clauses::schedule(&machine, &live_out, &mut uniforms, settings));
    let code = program.encode().map_err(|violation| Error::Unsupported(violation.to_string()))?;

    abi.full_occupancy = threads == FULL_OCCUPANCY;
    abi.preloads = machine
        .defs(&machine.blocks[0].insts[0])
        .iter()
        .map(|def| 1 << (def.register - u16::from(preload::FIRST)))
        .sum();
    abi.has_barrier = program.clauses.iter().any(|clause| clause.header.message == Message::Barrier);
    abi.thread_bytes = spill_offset + 4 * allocation.slots;
    abi.uniforms = uniforms.into_list();
    if cfg!(debug_assertions) {
        let uniform_pairs = (abi.uniforms.len() / 2) as u8;
        let launch =
            Launch { stage: Stage::Compute, full_occupancy: abi.full_occupancy, uniform_pairs, waits: first_waits };
        if let Err(violation) = isa::check(&code, launch) {
            panic!("{violation}\n{program}");
        }
    }
    Ok(Program {
        statistics: statistics(&program, code.len(), &machine, threads, &record),
        code,
        constant_data: interface.constant_data,
        workgroup_size: interface.workgroup_size,
        subgroup_size: LANES,
        shared_bytes: interface.shared_bytes,
        abi: Abi::Bifrost(abi),
        strategy: record.strategy.into(),
        fallbacks: record.fallbacks,
        ir,
    })
}
