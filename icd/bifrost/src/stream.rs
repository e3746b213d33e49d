//! Dispatches as job chains. Each goes to the kernel at once, so the GPU works while the next is encoded, and each
//! waits for the one before it, so all can use the same thread and workgroup storage.

use crate::{Connection, gather, tables, uniforms};
use std::io;
use std::sync::Arc;
use std::time::Duration;
use triskel_bifrost::jobs::*;
use triskel_bifrost::{THREADS_PER_CORE, uapi};
use triskel_compiler_api::{Abi, Program, bifrost};
use triskel_compiler_bifrost::LANES;
use triskel_drm::Syncobj;
use triskel_family::{BatchMemory, Block, Descriptor, Dispatch, Grid, Shader, Stream};

/// However the three counts are rounded up, so many workgroups fit a job's one word of sizes.
const WORKGROUPS_PER_JOB: u64 = 1 << 18;
/// The most workgroup storage on one core. Workgroups for which there is no room wait.
const WORKGROUP_STORAGE_PER_CORE: u32 = 512 << 10;

pub struct Chains {
    connection: Arc<Connection>,
    /// Its scratch is workgroup storage, then thread storage.
    batch: BatchMemory,
    gather: Option<Arc<Shader>>,
    /// Signals when the last chain has ended, well or not.
    last: Syncobj,
    /// The last job of each chain in flight, whose status tells which.
    unchecked: Vec<Job>,
}

/// A job in GPU memory, whose header is written once its place in a chain is known.
struct Job {
    block: Arc<dyn Block>,
    offset: usize,
    /// The buffers that it needs besides the arena's.
    handles: Vec<u32>,
}

impl Job {
    fn address(&self) -> u64 {
        self.block.address() + self.offset as u64
    }
}

impl Chains {
    pub fn new(connection: Arc<Connection>) -> io::Result<Chains> {
        Ok(Chains {
            batch: BatchMemory::new(connection.clone()),
            gather: None,
            last: connection.client.create_syncobj(true)?,
            unchecked: Vec::new(),
            connection,
        })
    }

    /// Adds the job for a part of a grid to the chain, after the job that completes its uniforms if it needs one.
    fn add_job(&mut self, chain: &mut Vec<Job>, dispatch: &Dispatch, whole: Grid, part: Grid) -> io::Result<()> {
        let program = &dispatch.shader.program;
        let Abi::Bifrost(abi) = &program.abi else { return Err(io::Error::other("the code is for another GPU")) };
        let code = dispatch.shader.code(&*self.connection)?;
        let grid = Grid { base: part.base, count: whole.count };
        let uniforms = uniforms::upload(&mut self.batch.arena, abi, dispatch, grid, code.constant_data)?;
        self.add_gather(chain, uniforms.missing)?;

        let mut handles = vec![code.block.handle()];
        let storage = self.local_storage(program, abi, &mut handles)?;
        let draw = Draw {
            four_components: true,
            wide_pointers: true,
            push_uniforms: uniforms.address,
            state: self.batch.arena.upload(&renderer_state(abi, code.block.address()).pack(), ALIGNMENT)?,
            local_storage: self.batch.arena.upload(&storage.pack(), ALIGNMENT)?,
            ..tables::upload(&mut self.batch.arena, abi, dispatch.bindings)?
        };
        let compute = Compute::new(program.workgroup_size, part.count);
        let compute = compute.ok_or_else(|| io::Error::other("a workgroup is too large"))?;
        let (block, offset) = self.batch.arena.reserve(JobHeader::SIZE + Compute::SIZE + Draw::SIZE, ALIGNMENT)?;
        block.mapping().write(offset + JobHeader::SIZE, &compute.pack());
        block.mapping().write(offset + JobHeader::SIZE + Compute::SIZE, &draw.pack());
        chain.push(Job { block: block.clone(), offset, handles });
        Ok(())
    }

    fn add_gather(&mut self, chain: &mut Vec<Job>, mut copies: Vec<[u32; 2]>) -> io::Result<()> {
        let Some(&last) = copies.last() else { return Ok(()) };
        copies.resize(copies.len().next_multiple_of(LANES as usize), last);
        let shader = match &self.gather {
            Some(shader) => shader.clone(),
            None => self.gather.insert(Arc::new(gather::shader()?)).clone(),
        };
        let push_constants = &[self.batch.arena.upload(&copies, ALIGNMENT)? as u32];
        let grid = Grid { base: [0; 3], count: [copies.len() as u32 / LANES, 1, 1] };
        self.add_job(
            chain,
            &Dispatch { shader: &shader, bindings: &[] as &[Descriptor; 0], push_constants, addressed: &[] },
            grid,
            grid,
        )
    }

    fn local_storage(
        &mut self,
        program: &Program,
        abi: &bifrost::Abi,
        handles: &mut Vec<u32>,
    ) -> io::Result<LocalStorage> {
        let resident = THREADS_PER_CORE / program.workgroup_size.iter().product::<u32>();
        let instances = resident.min(WORKGROUP_STORAGE_PER_CORE / program.shared_bytes.next_power_of_two()).max(1);
        let mut storage = LocalStorage::new(abi.thread_bytes, program.shared_bytes, instances);
        let workgroup_bytes = storage.workgroup_total(self.connection.core_range);
        let thread_bytes = if abi.thread_bytes > 0 { storage.thread_total(self.connection.core_range) } else { 0 };
        if workgroup_bytes + thread_bytes > 0 {
            let block = self.batch.scratch.get(workgroup_bytes + thread_bytes)?;
            handles.push(block.handle());
            storage.workgroup_base = if workgroup_bytes > 0 { block.address() } else { 0 };
            storage.thread_base = if thread_bytes > 0 { block.address() + workgroup_bytes } else { 0 };
        }
        Ok(storage)
    }

    /// Each job waits for the one before it, which may have written its uniforms.
    fn submit(&mut self, mut chain: Vec<Job>) -> io::Result<()> {
        for (index, job) in chain.iter().enumerate() {
            let next = chain.get(index + 1).map(Job::address);
            let header = JobHeader {
                wide_pointers: true,
                kind: JobKind::Compute,
                suppress_prefetch: next.is_some(),
                index: index as u32 + 1,
                first_dependency: index as u32,
                next: next.unwrap_or(0),
                ..JobHeader::default()
            };
            job.block.mapping().write(job.offset, &header.pack());
        }
        // A job can reach every buffer of the file, and the batch keeps its memory alive, so that is not listed.
        let shared = self.batch.arena.blocks().iter().map(|block| block.handle());
        let buffers: Vec<u32> = shared.chain(chain.iter().flat_map(|job| job.handles.iter().copied())).collect();
        let (first_job, signal) = (chain[0].address(), self.last.handle());
        let submission = uapi::Submission { first_job, buffers: &buffers, waits: &[signal], signal, requirements: 0 };
        submission.submit(&self.connection.client)?;
        self.unchecked.extend(chain.pop());
        Ok(())
    }
}

fn renderer_state(abi: &bifrost::Abi, shader: u64) -> RendererState {
    RendererState {
        shader,
        sampler_count: abi.samplers.len() as u32,
        texture_count: abi.textures.len() as u32,
        attribute_count: abi.images.len() as u32,
        has_barrier: abi.has_barrier,
        registers: if abi.full_occupancy { RegisterCount::Half } else { RegisterCount::All },
        preloads: abi.preloads.into(),
        uniform_pairs: (abi.uniforms.len() / 2) as u8,
        ..RendererState::default()
    }
}

impl Stream for Chains {
    fn batch(&mut self) -> &mut BatchMemory {
        &mut self.batch
    }

    fn dispatch(&mut self, dispatch: &Dispatch, grid: Grid) -> io::Result<()> {
        let fits = Compute::new(dispatch.shader.program.workgroup_size, grid.count).is_some();
        grid.split(if fits { u64::MAX } else { WORKGROUPS_PER_JOB }).try_for_each(|part| {
            let mut chain = Vec::new();
            self.add_job(&mut chain, dispatch, grid, part)?;
            self.submit(chain)
        })
    }

    fn barrier(&mut self) {}

    fn wait(&mut self) -> io::Result<()> {
        if !self.unchecked.is_empty() {
            self.last.wait(Duration::MAX)?;
        }
        self.unchecked.drain(..).try_for_each(|job| {
            let mut status = [0u32];
            job.block.mapping().read(job.offset, &mut status);
            if status == [STATUS_DONE] { Ok(()) } else { Err(io::Error::other("a job hung or faulted")) }
        })
    }
}
