//! The `panfrost` kernel driver.

use crate::{CORES, Job, chain, shader::Programs};
use std::{sync::Arc, time::Duration};
use triskel_bifrost::{THREADS_PER_CORE, uapi::*};
use triskel_drm::{Ioctl, monotonic_now};
use triskel_emu::{Addresses, Buffer, Bus, Call, Core, Driver, Errno, Fence, Identity, Memory, PAGE_SIZE, Queue};

/// As in Linux, the first 32 MiB stay unmapped.
const ADDRESSES: std::ops::Range<u64> = 32 << 20..1 << 32;

pub struct Panfrost {
    addresses: Addresses,
    programs: Arc<Programs>,
    /// The job slots: one for fragment jobs, and one for all others.
    slots: [Queue; 2],
}

impl Default for Panfrost {
    fn default() -> Panfrost {
        Panfrost { addresses: Addresses::new(ADDRESSES), programs: Arc::default(), slots: Default::default() }
    }
}

impl Driver for Panfrost {
    fn identity(&self) -> Identity {
        let bus = Bus::Platform { name: "ffe40000.gpu", node: "/soc/gpu@ffe40000", compatible: "arm,mali-bifrost" };
        Identity { driver: DRIVER_NAME, description: "Arm Mali-G52 (emulated)", version: [1, 2, 0], bus }
    }

    fn ioctl(&self, core: &Core, call: &Call) -> Result<(), Errno> {
        match call.number() {
            GetParam::NUMBER => call.with(|query: &mut GetParam| {
                query.value = param(Param::from_repr(query.param).ok_or(Errno::INVALID)?);
                Errno::require(query.pad == 0)
            }),
            CreateBo::NUMBER => call.with(|create| self.create_buffer(core, create)),
            MmapBo::NUMBER => call.with(|map: &mut MmapBo| {
                map.offset = core.buffers.mmap_offset(map.handle)?;
                Errno::require(map.flags == 0)
            }),
            GetBoOffset::NUMBER => call.with(|query: &mut GetBoOffset| {
                core.buffers.get(query.handle).map(|buffer| query.address = buffer.address())
            }),
            WaitBo::NUMBER => call.with(|wait: &mut WaitBo| {
                let timeout = Duration::from_nanos(wait.deadline_ns.max(0) as u64).saturating_sub(monotonic_now());
                match core.buffers.get(wait.handle)?.fence().wait(timeout) {
                    true => Ok(()),
                    false if timeout.is_zero() => Err(Errno(libc::EBUSY)),
                    false => Err(Errno(libc::ETIMEDOUT)),
                }
            }),
            // Nothing is ever purged.
            Madvise::NUMBER => {
                call.with(|advice: &mut Madvise| core.buffers.get(advice.handle).map(|_| advice.retained = 1))
            }
            Submit::NUMBER => call.with(|submit| self.submit(core, call, submit)),
            _ => Err(Errno::INVALID),
        }
    }
}

impl Panfrost {
    fn create_buffer(&self, core: &Core, create: &mut CreateBo) -> Result<(), Errno> {
        const NEVER_EXECUTED_HEAP: u32 = BUFFER_NO_EXECUTE | BUFFER_HEAP;
        Errno::require(matches!(create.flags, 0 | BUFFER_NO_EXECUTE | NEVER_EXECUTED_HEAP) && create.pad == 0)?;
        let size = u64::from(create.size);
        // Aligned to its own size, a buffer of code crosses no window's boundary unless it is larger than one.
        let alignment = if create.flags == 0 { size.next_power_of_two().min(CODE_WINDOW) } else { 0 };
        let buffer = Buffer::new(size, Some(self.addresses.reserve(size, alignment.max(PAGE_SIZE))?))?;
        create.address = buffer.address();
        create.handle = core.buffers.insert(Arc::new(buffer));
        Ok(())
    }

    fn submit(&self, core: &Core, call: &Call, submit: &Submit) -> Result<(), Errno> {
        Errno::require(submit.first_job != 0 && submit.requirements & !REQUIRES_FRAGMENT == 0)?;
        Errno::require(submit.context == 0 && submit.pad == 0)?;
        core.gpu.accept_work()?;
        let listed = core.buffers.get_all(&call.read(submit.bo_handles, submit.bo_handle_count)?)?;
        let signal = (submit.out_sync != 0).then(|| core.syncobjs.get(submit.out_sync)).transpose()?;
        let mut after = Fence::default();
        for handle in call.read(submit.in_syncs, submit.in_sync_count)? {
            after.include(&core.syncobjs.fence(handle, 0)?);
        }
        listed.iter().for_each(|buffer| after.include(&buffer.fence()));

        // A file has one address space, so the list does not limit what a job reaches.
        let (memory, programs, first_job) = (Memory::of(&core.buffers.all()), self.programs.clone(), submit.first_job);
        let slot = &self.slots[submit.requirements as usize];
        let fence = slot.submit(&core.gpu, after, move |gpu| {
            chain::run(Job { gpu, memory: &memory, programs: &programs }, first_job)
        })?;
        listed.iter().for_each(|buffer| buffer.add_fence(&fence));
        signal.inspect(|syncobj| syncobj.set(0, fence));
        Ok(())
    }
}

fn param(param: Param) -> u64 {
    let threads = u64::from(THREADS_PER_CORE);
    match param {
        Param::ProductId => G52,
        Param::ShaderPresent => (1 << CORES) - 1,
        Param::TilerPresent | Param::L2Present | Param::CoreGroups | Param::MemoryFeatures => 1,
        Param::AddressSpacesPresent => 0xff,
        Param::JobSlotsPresent => 7,
        Param::L2Features => 0x0711_0206,
        // Bins from 512 bytes, in eight levels.
        Param::TilerFeatures => 0x809,
        // 48 bits of virtual address, and 40 of physical.
        Param::MmuFeatures => 0x2830,
        // Four tasks, and the registers of a core.
        Param::ThreadFeatures => 4 << 24 | (32 * threads),
        Param::MaxThreads | Param::ThreadStorageThreads => threads,
        Param::MaxWorkgroupSize | Param::MaxBarrierSize => threads / 2,
        // No compressed format is emulated, and saying so of frame buffers keeps drivers from using it.
        Param::TextureFeatures0 | Param::TextureFeatures1 | Param::TextureFeatures2 | Param::TextureFeatures3 => 0,
        Param::AfbcFeatures => 1,
        Param::Revision | Param::StackPresent | Param::CoreFeatures | Param::CoherencyFeatures => 0,
    }
}
