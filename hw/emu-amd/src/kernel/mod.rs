//! The `amdgpu` kernel driver: buffers, their addresses, and contexts.

mod info;
mod submit;

use crate::shader::Programs;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use std::{sync::Arc, time::Duration};
use triskel_amd::{ADDRESS_MASK, Generation, uapi::*};
use triskel_drm::{Ioctl, monotonic_now};
use triskel_emu::{AddressSpace, Buffer, Call, Core, Driver, Errno, Fence, Handles, Identity, Memory};

pub struct Amdgpu {
    generation: Generation,
    contexts: Handles<submit::Rings>,
    shared: Arc<Shared>,
}

/// What jobs need of the driver.
#[derive(Default)]
struct Shared {
    mappings: Mutex<Mappings>,
    programs: Programs,
}

#[derive(Default)]
struct Mappings {
    space: AddressSpace,
    /// The buffers that a submission must list in order to reach them.
    evictable: FxHashSet<BufferId>,
}

/// Tells a buffer from all others that are alive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct BufferId(usize);

impl BufferId {
    fn of(buffer: &Buffer) -> BufferId {
        BufferId(std::ptr::from_ref(buffer).addr())
    }
}

impl Mappings {
    fn reachable(&self, listed: &[Arc<Buffer>]) -> Memory {
        let listed: FxHashSet<BufferId> = listed.iter().map(|buffer| BufferId::of(buffer)).collect();
        self.space
            .memory(|buffer| !self.evictable.contains(&BufferId::of(buffer)) || listed.contains(&BufferId::of(buffer)))
    }
}

impl Amdgpu {
    pub fn new(generation: Generation) -> Amdgpu {
        Amdgpu { generation, contexts: Handles::default(), shared: Arc::default() }
    }

    fn create_buffer(&self, core: &Core, create: &mut GemCreate) -> Result<(), Errno> {
        const DOMAIN_CPU: u64 = 1;
        Errno::require(create.domains & !(DOMAIN_CPU | DOMAIN_GTT | DOMAIN_VRAM) == 0)?;
        if create.size > info::GTT_BYTES {
            return Err(Errno::NO_MEMORY);
        }
        let buffer = Arc::new(Buffer::new(create.size, None)?);
        if create.flags & CREATE_ALWAYS_VALID == 0 {
            self.shared.mappings.lock().evictable.insert(BufferId::of(&buffer));
        }
        *create = GemCreate { size: core.buffers.insert(buffer).into(), ..GemCreate::default() };
        Ok(())
    }

    fn change_mapping(&self, core: &Core, change: &GemVa) -> Result<(), Errno> {
        let last = change.address.checked_add(change.size.max(1) - 1).ok_or(Errno::INVALID)?;
        let within = |range: &std::ops::Range<u64>| range.contains(&change.address) && range.contains(&last);
        Errno::require(info::ADDRESSES.iter().any(within))?;
        let address = change.address & ADDRESS_MASK;
        let space = &mut self.shared.mappings.lock().space;
        // A sparse range can be reserved, but its pages without memory fault like any others.
        let has_buffer = change.op != VA_CLEAR && change.flags & PAGE_PRT == 0;
        let buffer = has_buffer.then(|| core.buffers.get(change.handle)).transpose()?;
        match change.op {
            VA_UNMAP if has_buffer => space.unmap(address)?,
            VA_UNMAP | VA_CLEAR | VA_REPLACE => space.clear(address..address + change.size)?,
            op => Errno::require(op == VA_MAP)?,
        }
        if let Some(buffer) = buffer.filter(|_| change.op != VA_UNMAP) {
            space.map(address, buffer, change.offset..change.offset.saturating_add(change.size))?;
        }
        if change.signal_syncobj != 0 {
            core.syncobjs.get(change.signal_syncobj)?.set(change.signal_point, Fence::default());
        }
        Ok(())
    }

    fn context(&self, core: &Core, context: &mut Context) -> Result<(), Errno> {
        let op = match context.op {
            CONTEXT_CREATE => self.contexts.insert(Arc::default()),
            CONTEXT_FREE => self.contexts.remove(context.id).map(|_| 0)?,
            CONTEXT_QUERY_STATE => {
                self.contexts.get(context.id).map(|_| core.gpu.loss().map_or(0, |_| STATE_RESET | STATE_GUILTY))?
            }
            CONTEXT_GET_POWER_STATE | CONTEXT_SET_POWER_STATE => self.contexts.get(context.id).map(|_| 0)?,
            _ => return Err(Errno::INVALID),
        };
        *context = Context { op, ..Context::default() };
        Ok(())
    }
}

impl Driver for Amdgpu {
    fn identity(&self) -> Identity {
        info::identity(self.generation)
    }

    fn forget(&self, buffer: &Buffer) {
        let mut mappings = self.shared.mappings.lock();
        mappings.space.unmap_all_of(buffer);
        mappings.evictable.remove(&BufferId::of(buffer));
    }

    fn ioctl(&self, core: &Core, call: &Call) -> Result<(), Errno> {
        match call.number() {
            GemCreate::NUMBER => call.with(|create| self.create_buffer(core, create)),
            GemMmap::NUMBER => call.with(|map: &mut GemMmap| {
                map.handle = core.buffers.mmap_offset(map.handle as u32)?;
                Ok(())
            }),
            GemVa::NUMBER => call.with(|change: &mut GemVa| self.change_mapping(core, change)),
            GemWaitIdle::NUMBER => call.with(|wait: &mut GemWaitIdle| {
                wait.handle = is_busy_at(&core.buffers.get(wait.handle)?.fence(), wait.deadline).into();
                Ok(())
            }),
            Context::NUMBER => call.with(|context| self.context(core, context)),
            Info::NUMBER => call.with(|query: &mut Info| info::answer(self.generation, call, query)),
            Submit::NUMBER => call.with(|submit| self.submit(core, call, submit)),
            WaitSubmission::NUMBER => call.with(|wait: &mut WaitSubmission| {
                let WaitSubmission { engine, instance, ring, context, sequence, .. } = *wait;
                let fence = self.fence(Dependency { engine, instance, ring, context, sequence })?;
                wait.sequence = is_busy_at(&fence, wait.deadline).into();
                core.gpu.accept_work()
            }),
            _ => Err(Errno::INVALID),
        }
    }
}

fn is_busy_at(fence: &Fence, deadline: u64) -> bool {
    !fence.wait(Duration::from_nanos(deadline).saturating_sub(monotonic_now()))
}
