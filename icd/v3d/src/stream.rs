//! Dispatches as `SUBMIT_CSD` ioctls. Each goes to the kernel at once, so the GPU works while the next is encoded.

use crate::Connection;
use crate::uniforms::{self, Addresses};
use std::io;
use std::sync::Arc;
use std::time::Duration;
use triskel_compiler_api::Abi;
use triskel_drm::Syncobj;
use triskel_family::{BatchMemory, Dispatch, Grid, Stream, block_at};
use triskel_v3d::{dispatch, qpu::LANES, uapi};

const THREADS_PER_QPU: u32 = 4;

pub struct Jobs {
    connection: Arc<Connection>,
    /// Its scratch is shared memory, then spills. The kernel runs one dispatch at a time, so all use the same.
    batch: BatchMemory,
    /// Signals when the last job has ended and its writes have left the cache.
    last: Syncobj,
    busy: bool,
    after_barrier: bool,
}

impl Jobs {
    pub fn new(connection: Arc<Connection>) -> io::Result<Jobs> {
        Ok(Jobs {
            batch: BatchMemory::new(connection.clone()),
            last: connection.client.create_syncobj(true)?,
            busy: false,
            after_barrier: false,
            connection,
        })
    }

    fn submit(&mut self, dispatch: &Dispatch, whole: Grid, part: Grid) -> io::Result<()> {
        let Connection { version, client } = &*self.connection;
        let program = &dispatch.shader.program;
        let Abi::V3d(abi) = &program.abi else { return Err(io::Error::other("the code is for another GPU")) };
        let code = dispatch.shader.code(&*self.connection)?;
        let mut job = dispatch::Dispatch::new(part.count, program.workgroup_size.iter().product());

        let shared_bytes = u64::from(program.shared_bytes.next_multiple_of(16)) * u64::from(job.shared_slots());
        let spill_offset = shared_bytes.next_multiple_of(size_of::<[u32; LANES]>() as u64);
        let spill_bytes = u64::from(abi.spill_bytes) * u64::from(version.qpu_count() * THREADS_PER_QPU);
        let scratch = self.batch.scratch.get(spill_offset + spill_bytes)?;
        let addresses = Addresses {
            shared: scratch.address(),
            spills: scratch.address() + spill_offset,
            constant_data: code.constant_data,
        };
        let grid = Grid { base: part.base, count: whole.count };
        let (uniforms, named) = uniforms::upload(&mut self.batch.arena, &abi.uniforms, dispatch, grid, addresses)?;
        job.uniforms = uniforms as u32;
        job.code = code.block.address() as u32;
        job.threads = abi.threads.into();
        job.in_final_section = abi.starts_in_final_section;

        // The kernel locks each listed buffer, so listing all memory would cost more than most dispatches do.
        let reached =
            named.iter().chain(dispatch.addressed).filter_map(|&address| block_at(&self.batch.memory, address));
        let blocks = reached.chain(self.batch.arena.blocks()).chain([&code.block]);
        let mut buffers: Vec<_> = blocks.map(|block| block.handle()).chain([scratch.handle()]).collect();
        buffers.sort_unstable();
        buffers.dedup();
        let last = [self.last.handle()];
        let waits = if std::mem::take(&mut self.after_barrier) { &last[..] } else { &[] };
        self.busy = true;
        uapi::Submission { buffers: &buffers, waits, signals: &last }.dispatch(client, job.pack(*version))
    }
}

impl Stream for Jobs {
    fn batch(&mut self) -> &mut BatchMemory {
        &mut self.batch
    }

    fn dispatch(&mut self, dispatch: &Dispatch, grid: Grid) -> io::Result<()> {
        let batches = dispatch.shader.program.workgroup_size.iter().product::<u32>().div_ceil(LANES as u32);
        grid.split((u32::MAX / batches).into()).try_for_each(|part| self.submit(dispatch, grid, part))
    }

    fn barrier(&mut self) {
        self.after_barrier = self.busy;
    }

    fn wait(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.busy) {
            self.last.wait(Duration::MAX)?;
            if uapi::is_lost(&self.connection.client) {
                return Err(io::Error::other("a job hung or faulted, and the GPU was reset"));
            }
        }
        Ok(())
    }
}
