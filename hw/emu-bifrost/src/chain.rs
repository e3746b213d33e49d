//! The job manager. It reads each job only on reaching it, since earlier ones may write it, and runs them in the
//! chain's order, which meets every dependency that the hardware accepts.

use crate::{Job, compute};
use std::collections::HashSet;
use triskel_bifrost::jobs::*;
use triskel_emu::Fault;

pub fn run(job: Job, first: u64) -> Result<(), Fault> {
    let mut done = HashSet::new();
    let mut address = first;
    while address != 0 {
        let next = run_job(job, address, &mut done);
        let status = if next.is_ok() { STATUS_DONE } else { STATUS_FAULT };
        let reported = job.memory.write(address, status).map_err(Fault::from);
        address = reported.and(next).map_err(|fault| fault.within(format_args!("job at {address:#x}")))?;
    }
    Ok(())
}

/// Gives the address of the next job. `done` holds the indices so far.
fn run_job(job: Job, address: u64, done: &mut HashSet<u32>) -> Result<u64, Fault> {
    job.gpu.keep_running()?;
    let header = JobHeader::unpack(&job.memory.read(address)?)?;
    let require = |holds: bool, what: &str| if holds { Ok(()) } else { Err(Fault::new(what)) };
    require(address.is_multiple_of(ALIGNMENT), "it is not aligned to 64 bytes")?;
    require(header.wide_pointers, "its header does not ask for 64-bit pointers")?;
    require(header.status == 0, "its status is not zero, so it has run before")?;
    let is_met = |dependency| dependency == 0 || done.contains(&dependency);
    require(is_met(header.first_dependency) && is_met(header.second_dependency), "it depends on no earlier job")?;
    // This also ends a chain that loops.
    require(done.insert(header.index), "an earlier job of the chain has its index")?;

    let payload = address + JobHeader::SIZE as u64;
    match header.kind {
        JobKind::Null | JobKind::CacheFlush => {}
        JobKind::WriteValue => write_value(job, WriteValue::unpack(&job.memory.read(payload)?)?)?,
        JobKind::Compute => compute::run(job, payload)?,
        JobKind::NotStarted => return Err(Fault::new("it has no type")),
        kind => return Err(Fault::new(format_args!("{kind:?} jobs are not emulated"))),
    }
    Ok(header.next)
}

fn write_value(job: Job, WriteValue { address, kind, value }: WriteValue) -> Result<(), Fault> {
    let (value, bytes) = match kind {
        ValueKind::Zero => (0, 8),
        ValueKind::Bits8 => (value, 1),
        ValueKind::Bits16 => (value, 2),
        ValueKind::Bits32 => (value, 4),
        ValueKind::Bits64 => (value, 8),
    };
    Ok(job.memory.span_at(address).write_texel(address, bytes, value.into())?)
}
