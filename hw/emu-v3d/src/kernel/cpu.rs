//! The jobs that the kernel does on the CPU: indirect dispatches and timestamp queries.

use super::submit::{Implicit, Submitter, Syncs};
use crate::{Job, compute};
use std::sync::Arc;
use triskel_drm::monotonic_now;
use triskel_emu::{Buffer, Errno, Fault, Fence, Memory, Syncobj};
use triskel_v3d::{dispatch::Dispatch, uapi::*};

type Work = Box<dyn FnOnce(Job) -> Result<(), Fault> + Send>;

impl Submitter<'_> {
    pub fn cpu(&self, job: &SubmitCpu) -> Result<(), Errno> {
        let mut syncs = self.syncs(job.flags, job.extensions, &[], 0)?;
        let (id, extension) = syncs.cpu_job.take().ok_or(Errno::INVALID)?;
        let buffers = self.buffers(job.bo_handles, job.bo_handle_count)?;
        let work = match (id, &buffers[..]) {
            (EXTENSION_INDIRECT_CSD, [counts]) => return self.indirect(self.call.read_one(extension)?, counts, syncs),
            (EXTENSION_TIMESTAMP_QUERY, [pool]) => self.timestamp(self.call.read_one(extension)?, pool.address())?,
            (EXTENSION_RESET_TIMESTAMP_QUERY, [pool]) => self.reset(self.call.read_one(extension)?, pool.address())?,
            (EXTENSION_COPY_TIMESTAMP_QUERY, [results, pool]) => {
                self.copy(self.call.read_one(extension)?, results.address(), pool.address())?
            }
            _ => return Err(Errno::INVALID),
        };
        self.queue(&self.v3d.cpu, syncs, &buffers, Implicit::HoldsJob, work)
    }

    fn indirect(&self, indirect: IndirectCsd, counts: &Arc<Buffer>, mut syncs: Syncs) -> Result<(), Errno> {
        let buffers = self.buffers(indirect.submit.bo_handles, indirect.submit.bo_handle_count)?;
        let uniforms = self.core.buffers.get(indirect.uniforms)?;
        let (counts_address, uniforms_address) = (counts.address() + u64::from(indirect.offset), uniforms.address());
        let kernel_memory = Memory::of(&[counts.clone(), uniforms]);
        let placeholder = Dispatch::unpack(self.v3d.version, indirect.submit.cfg);
        syncs.after.include(&counts.fence());
        self.queue(&self.v3d.csd, syncs, &buffers, Implicit::HoldsFence, move |job| {
            let count: [u32; 3] = kernel_memory.read(counts_address)?;
            for (index, count) in
                indirect.uniform_indices.into_iter().zip(count).filter(|&(index, _)| index != u32::MAX)
            {
                kernel_memory.write(uniforms_address + 4 * u64::from(index), count)?;
            }
            let count = count.map(|count| count & 0xffff);
            let batches = Dispatch::new(count, indirect.workgroup_size).batches;
            // The client sized the shared memory before the counts were known.
            compute::run(job, &Dispatch { count, batches, ..placeholder }, placeholder.shared_slots())
        })
    }

    /// Each query's syncobj, which has a fence once the query is available.
    fn availabilities(&self, syncs: u64, count: u32) -> Result<Vec<Arc<Syncobj>>, Errno> {
        self.call.read(syncs, count)?.into_iter().map(|handle| self.core.syncobjs.get(handle)).collect()
    }

    fn timestamp(&self, query: TimestampQuery, pool: u64) -> Result<Work, Errno> {
        let offsets: Vec<u32> = self.call.read(query.offsets, query.count)?;
        let availabilities = self.availabilities(query.syncs, query.count)?;
        Ok(Box::new(move |job| {
            let mut time = monotonic_now().as_nanos() as u64;
            for (offset, availability) in offsets.into_iter().zip(availabilities) {
                job.memory.write(pool + u64::from(offset), std::mem::take(&mut time))?;
                availability.set(0, Fence::default());
            }
            Ok(())
        }))
    }

    fn reset(&self, query: ResetTimestampQuery, pool: u64) -> Result<Work, Errno> {
        let availabilities = self.availabilities(query.syncs, query.count)?;
        Ok(Box::new(move |job| {
            for (address, availability) in (pool + u64::from(query.offset)..).step_by(8).zip(availabilities) {
                job.memory.write(address, 0u64)?;
                availability.reset();
            }
            Ok(())
        }))
    }

    fn copy(&self, query: CopyTimestampQuery, results: u64, pool: u64) -> Result<Work, Errno> {
        let offsets: Vec<u32> = self.call.read(query.offsets, query.count)?;
        let availabilities = self.availabilities(query.syncs, query.count)?;
        let width = if query.wide != 0 { 8 } else { 4 };
        Ok(Box::new(move |job| {
            let write = |address, value: u64| job.memory.span_at(address).write_texel(address, width, value.into());
            for ((offset, availability), index) in offsets.into_iter().zip(availabilities).zip(0..) {
                let address = results + u64::from(query.offset) + index * u64::from(query.stride);
                let available = availability.fence(0).is_some_and(|fence| fence.is_signaled());
                if available || query.partial != 0 {
                    write(address, job.memory.read(pool + u64::from(offset))?)?;
                }
                if query.with_availability != 0 {
                    write(address + u64::from(width), available.into())?;
                }
            }
            Ok(())
        }))
    }
}
