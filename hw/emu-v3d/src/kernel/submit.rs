//! From a submit ioctl to a job on a queue, with its buffers and fences.

use super::V3d;
use crate::{Job, compute, render, tfu};
use std::sync::Arc;
use triskel_emu::{Buffer, Call, Core, Errno, Fault, Fence, Memory, Queue, Syncobj};
use triskel_v3d::{dispatch::Dispatch, uapi::*};

/// A chain holds a multisync extension and a CPU job at most.
const MAX_EXTENSIONS: usize = 2;

pub struct Submitter<'a> {
    pub v3d: &'a V3d,
    pub core: &'a Core,
    pub call: &'a Call,
}

/// What a submission waits for and signals.
#[derive(Default)]
pub struct Syncs {
    pub after: Fence,
    signals: Vec<Arc<Syncobj>>,
    /// The id and address of the extension that describes a CPU job.
    pub cpu_job: Option<(u32, u64)>,
}

/// Whether a job waits for the earlier jobs that list its buffers. For a dispatch, only its fence does.
#[derive(Clone, Copy, PartialEq)]
pub enum Implicit {
    HoldsJob,
    HoldsFence,
}

impl Submitter<'_> {
    pub fn control_lists(&self, job: &SubmitCl) -> Result<(), Errno> {
        Errno::require(job.flags & !(SUBMIT_CL_FLUSH_CACHE | SUBMIT_EXTENSION) == 0 && job.perfmon_id == 0)?;
        let syncs = self.syncs(job.flags, job.extensions, &[job.in_sync_bcl, job.in_sync_rcl], job.out_sync)?;
        let (buffers, lists) = (self.buffers(job.bo_handles, job.bo_handle_count)?, *job);
        self.queue(&self.v3d.render, syncs, &buffers, Implicit::HoldsJob, move |job| render::run(job, &lists))
    }

    pub fn transfer(&self, job: &SubmitTfu) -> Result<(), Errno> {
        Errno::require(job.flags & !SUBMIT_EXTENSION == 0)?;
        let syncs = self.syncs(job.flags, job.extensions, &[job.in_sync], job.out_sync)?;
        let handles = Vec::from_iter(job.bo_handles.into_iter().take_while(|&handle| handle != 0));
        let (buffers, registers) = (self.distinct_buffers(handles)?, *job);
        self.queue(&self.v3d.tfu, syncs, &buffers, Implicit::HoldsJob, move |job| tfu::run(job, &registers))
    }

    pub fn dispatch(&self, job: &SubmitCsd) -> Result<(), Errno> {
        Errno::require(job.flags & !SUBMIT_EXTENSION == 0 && job.perfmon_id == 0)?;
        let syncs = self.syncs(job.flags, job.extensions, &[job.in_sync], job.out_sync)?;
        let buffers = self.buffers(job.bo_handles, job.bo_handle_count)?;
        let dispatch = Dispatch::unpack(self.v3d.version, job.cfg);
        let slots = dispatch.shared_slots();
        self.queue(&self.v3d.csd, syncs, &buffers, Implicit::HoldsFence, move |job| compute::run(job, &dispatch, slots))
    }

    pub fn buffers(&self, handles: u64, count: u32) -> Result<Vec<Arc<Buffer>>, Errno> {
        self.distinct_buffers(self.call.read(handles, count)?)
    }

    /// The kernel locks each listed buffer, and so refuses one that is listed twice.
    fn distinct_buffers(&self, mut handles: Vec<u32>) -> Result<Vec<Arc<Buffer>>, Errno> {
        let buffers = self.core.buffers.get_all(&handles)?;
        handles.sort_unstable();
        Errno::require(!handles.is_empty() && handles.windows(2).all(|pair| pair[0] != pair[1]))?;
        Ok(buffers)
    }

    /// A multisync extension takes the place of the submission's own `waits` and `signal`.
    pub fn syncs(&self, flags: u32, extensions: u64, waits: &[u32], signal: u32) -> Result<Syncs, Errno> {
        let mut syncs = Syncs::default();
        let (mut waits, mut signals) = (waits.to_vec(), vec![signal]);
        let mut next = if flags & SUBMIT_EXTENSION != 0 { extensions } else { 0 };
        for _ in 0..MAX_EXTENSIONS {
            if next == 0 {
                break;
            }
            let extension: Extension = self.call.read_one(next)?;
            if extension.id == EXTENSION_MULTI_SYNC {
                let lists: MultiSync = self.call.read_one(next)?;
                waits = self.handles(lists.in_syncs, lists.in_sync_count)?;
                signals = self.handles(lists.out_syncs, lists.out_sync_count)?;
            } else {
                Errno::require(syncs.cpu_job.replace((extension.id, next)).is_none())?;
            }
            next = extension.next;
        }
        Errno::require(next == 0)?;
        for handle in waits.into_iter().filter(|&handle| handle != 0) {
            syncs.after.include(&self.core.syncobjs.fence(handle, 0)?);
        }
        for handle in signals.into_iter().filter(|&handle| handle != 0) {
            syncs.signals.push(self.core.syncobjs.get(handle)?);
        }
        Ok(syncs)
    }

    fn handles(&self, semaphores: u64, count: u32) -> Result<Vec<u32>, Errno> {
        Ok(self.call.read::<Semaphore>(semaphores, count)?.iter().map(|semaphore| semaphore.handle).collect())
    }

    pub fn queue(
        &self,
        queue: &Queue,
        mut syncs: Syncs,
        buffers: &[Arc<Buffer>],
        implicit: Implicit,
        work: impl FnOnce(Job) -> Result<(), Fault> + Send + 'static,
    ) -> Result<(), Errno> {
        Errno::require(syncs.cpu_job.is_none())?;
        self.core.gpu.accept_work()?;
        let mut earlier = Fence::default();
        buffers.iter().for_each(|buffer| earlier.include(&buffer.fence()));
        if implicit == Implicit::HoldsJob {
            syncs.after.include(&earlier);
        }
        let (version, programs, memory) = (self.v3d.version, self.v3d.programs.clone(), Memory::of(buffers));
        let mut done = queue.submit(&self.core.gpu, syncs.after, move |gpu| {
            work(Job { version, gpu, memory: &memory, programs: &programs })
        })?;
        buffers.iter().for_each(|buffer| buffer.add_fence(&done));
        done.include(&earlier);
        syncs.signals.iter().for_each(|syncobj| syncobj.set(0, done.clone()));
        Ok(())
    }
}
