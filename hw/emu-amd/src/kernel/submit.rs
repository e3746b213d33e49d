//! Submissions. Each ring of each context is a queue of its own, so one can wait for memory that another writes.

use super::{Amdgpu, info::ring_count};
use crate::{Job, commands};
use bytemuck::Pod;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::{collections::VecDeque, sync::Arc};
use triskel_amd::{packets::BUFFER_ALIGNMENT, uapi::*};
use triskel_emu::{Buffer, Call, Core, Errno, Fence, Memory, Queue, Syncobj};

/// A context.
#[derive(Default)]
pub struct Rings(Mutex<FxHashMap<RingId, Ring>>);

type RingId = (Engine, u32);

#[derive(Default)]
struct Ring {
    queue: Queue,
    /// The sequence number of the last submission. The first has 1.
    last: u64,
    /// The fences of the latest submissions. Earlier ones have signalled.
    fences: VecDeque<Fence>,
}

fn ring_id(engine: u32, instance: u32, ring: u32) -> Result<RingId, Errno> {
    let engine = Engine::from_repr(engine).filter(|&engine| instance == 0 && ring < ring_count(engine));
    Ok((engine.ok_or(Errno::INVALID)?, ring))
}

/// The chunks of a submission.
#[derive(Default)]
struct Contents {
    ring: Option<RingId>,
    /// Each as its address and its words.
    indirect_buffers: Vec<(u64, u32)>,
    buffers: Vec<Arc<Buffer>>,
    after: Fence,
    signals: Vec<(Arc<Syncobj>, u64)>,
    /// A buffer, alone at address zero, and the place in it for the sequence number.
    user_fence: Option<(Memory, u64)>,
}

impl Amdgpu {
    pub(super) fn submit(&self, core: &Core, call: &Call, submit: &mut Submit) -> Result<(), Errno> {
        core.gpu.accept_work()?;
        Errno::require(submit.buffer_list == 0)?;
        let context = self.contexts.get(submit.context)?;
        let mut contents = Contents::default();
        for address in call.read::<u64>(submit.chunks, submit.chunk_count)? {
            self.read_chunk(core, call, call.read_one(address)?, &mut contents)?;
        }
        let Contents { ring, indirect_buffers, buffers, after, signals, user_fence } = contents;
        let id = ring.ok_or(Errno::INVALID)?;
        let mut rings = context.0.lock();
        let ring = rings.entry(id).or_default();

        let (generation, shared, listed, sequence) =
            (self.generation, self.shared.clone(), buffers.clone(), ring.last + 1);
        let fence = ring.queue.submit(&core.gpu, after, move |gpu| {
            let memory = shared.mappings.lock().reachable(&listed);
            commands::run(
                Job { generation, gpu, memory: &memory, programs: &shared.programs },
                id.0,
                &indirect_buffers,
            )?;
            user_fence.map_or(Ok(()), |(memory, offset)| Ok(memory.write(offset, sequence)?))
        })?;

        buffers.iter().for_each(|buffer| buffer.add_fence(&fence));
        signals.iter().for_each(|(syncobj, point)| syncobj.set(*point, fence.clone()));
        while ring.fences.pop_front_if(|fence| fence.is_signaled()).is_some() {}
        ring.fences.push_back(fence);
        ring.last = sequence;
        (submit.context, submit.buffer_list) = (sequence as u32, (sequence >> 32) as u32);
        Ok(())
    }

    fn read_chunk(&self, core: &Core, call: &Call, chunk: Chunk, contents: &mut Contents) -> Result<(), Errno> {
        let kind = ChunkKind::from_repr(chunk.kind).ok_or(Errno::INVALID)?;
        match kind {
            ChunkKind::Ib => {
                let ib: IbChunk = one(call, chunk)?;
                let id = ring_id(ib.engine, ib.instance, ib.ring)?;
                let aligned = (ib.address | u64::from(ib.bytes)).is_multiple_of(4 * BUFFER_ALIGNMENT as u64);
                Errno::require(*contents.ring.get_or_insert(id) == id && aligned)?;
                contents.indirect_buffers.push((ib.address, ib.bytes / 4));
            }
            ChunkKind::Fence => {
                let FenceChunk { handle, offset } = one(call, chunk)?;
                let buffer = core.buffers.get(handle)?;
                Errno::require(u64::from(offset) + 8 <= buffer.size())?;
                contents.user_fence = Some((Memory::of(&[buffer]), offset.into()));
            }
            ChunkKind::Buffers => {
                let BufferList { count, entry_size, entries, .. } = one(call, chunk)?;
                Errno::require(count == 0 || entry_size >= 4 && entry_size.is_multiple_of(4))?;
                let words: Vec<u32> = call.read(entries, count.checked_mul(entry_size / 4).ok_or(Errno::INVALID)?)?;
                let handles: Vec<u32> = words.into_iter().step_by((entry_size as usize / 4).max(1)).collect();
                contents.buffers = core.buffers.get_all(&handles)?;
            }
            ChunkKind::Dependencies => {
                for dependency in all(call, chunk)? {
                    contents.after.include(&self.fence(dependency)?);
                }
            }
            ChunkKind::Wait | ChunkKind::TimelineWait => {
                for SyncPoint { handle, point, .. } in points(call, chunk, kind == ChunkKind::TimelineWait)? {
                    contents.after.include(&core.syncobjs.fence(handle, point)?);
                }
            }
            ChunkKind::Signal | ChunkKind::TimelineSignal => {
                for SyncPoint { handle, point, .. } in points(call, chunk, kind == ChunkKind::TimelineSignal)? {
                    contents.signals.push((core.syncobjs.get(handle)?, point));
                }
            }
        }
        Ok(())
    }

    /// The fence of a submission. The highest sequence number stands for the latest.
    pub(super) fn fence(&self, of: Dependency) -> Result<Fence, Errno> {
        let context = self.contexts.get(of.context)?;
        let mut rings = context.0.lock();
        let ring = rings.entry(ring_id(of.engine, of.instance, of.ring)?).or_default();
        let age = if of.sequence == u64::MAX { 0 } else { ring.last.checked_sub(of.sequence).ok_or(Errno::INVALID)? };
        Ok(ring.fences.iter().rev().nth(age as usize).cloned().unwrap_or_default())
    }
}

fn all<T: Pod>(call: &Call, chunk: Chunk) -> Result<Vec<T>, Errno> {
    call.read(chunk.data, chunk.words / (size_of::<T>() as u32 / 4))
}

fn one<T: Pod>(call: &Call, chunk: Chunk) -> Result<T, Errno> {
    all(call, chunk)?.first().copied().ok_or(Errno::INVALID)
}

fn points(call: &Call, chunk: Chunk, timeline: bool) -> Result<Vec<SyncPoint>, Errno> {
    let binary = |handle| SyncPoint { handle, ..SyncPoint::default() };
    if timeline { all(call, chunk) } else { Ok(all(call, chunk)?.into_iter().map(binary).collect()) }
}
