//! The `v3d` kernel driver's ioctls, and safe calls for them.

use crate::Version;
use std::io;
use triskel_drm::{Client, Ioctl, uapi::address_of};

pub const DRIVER_NAME: &str = "v3d";

pub const SUBMIT_CL_FLUSH_CACHE: u32 = 1;
/// The submission's `extensions` field is the address of a chain of [`Extension`].
pub const SUBMIT_EXTENSION: u32 = 2;

pub const EXTENSION_MULTI_SYNC: u32 = 1;
pub const EXTENSION_INDIRECT_CSD: u32 = 2;
pub const EXTENSION_TIMESTAMP_QUERY: u32 = 3;
pub const EXTENSION_RESET_TIMESTAMP_QUERY: u32 = 4;
pub const EXTENSION_COPY_TIMESTAMP_QUERY: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u32)]
pub enum Param {
    UifConfig,
    HubIdent1,
    HubIdent2,
    HubIdent3,
    CoreIdent0,
    CoreIdent1,
    CoreIdent2,
    SupportsTfu,
    SupportsCsd,
    SupportsCacheFlush,
    SupportsPerfmon,
    SupportsMultiSync,
    SupportsCpuQueue,
    MaxPerfCounters,
    SupportsSuperPages,
    GlobalResetCounter,
    /// How often a job of this file has made the kernel reset the GPU.
    ContextResetCounter,
}

/// The queues, each of which runs one file's jobs in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    Bin,
    Render,
    Tfu,
    Csd,
    CacheClean,
    Cpu,
}

triskel_drm::ioctls! {
    0x40 => pointers struct SubmitCl {
        bcl_start: u32, bcl_end: u32, rcl_start: u32, rcl_end: u32,
        in_sync_bcl: u32, in_sync_rcl: u32, out_sync: u32,
        /// The address and size of the tile allocation memory, and the address of the tile state.
        qma: u32, qms: u32, qts: u32,
        bo_handles: u64, bo_handle_count: u32, flags: u32, perfmon_id: u32, pad: u32, extensions: u64,
    }
    0x41 => plain struct WaitBo { handle: u32, pad: u32, timeout_ns: u64 }
    0x42 => plain struct CreateBo { size: u32, flags: u32, handle: u32, address: u32 }
    0x43 => plain struct MmapBo { handle: u32, flags: u32, offset: u64 }
    0x44 => plain struct GetParam { param: u32, pad: u32, value: u64 }
    0x45 => plain struct GetBoOffset { handle: u32, address: u32 }
    0x46 => pointers struct SubmitTfu {
        icfg: u32, iia: u32, iis: u32, ica: u32, iua: u32, ioa: u32, ios: u32, coef: [u32; 4],
        /// The output first. A zero ends the list.
        bo_handles: [u32; 4],
        in_sync: u32, out_sync: u32, flags: u32, extensions: u64, ioc: u32, pad: u32,
    }
    0x47 => pointers struct SubmitCsd {
        cfg: [u32; 7], coef: [u32; 4], pad0: u32,
        bo_handles: u64, bo_handle_count: u32, in_sync: u32, out_sync: u32, perfmon_id: u32,
        extensions: u64, flags: u32, pad1: u32,
    }
    /// A job that the kernel does itself, named by an extension.
    0x4b => pointers struct SubmitCpu { bo_handles: u64, bo_handle_count: u32, flags: u32, extensions: u64 }
}

triskel_drm::uapi_structs! {
    struct Extension { next: u64, id: u32, flags: u32 }
    struct Semaphore { handle: u32, flags: u32, point: u64, reserved: [u64; 2] }
    /// Arrays of [`Semaphore`] to wait for and to signal. Only the job on the queue `wait_stage` waits.
    struct MultiSync {
        base: Extension, in_syncs: u64, out_syncs: u64,
        in_sync_count: u32, out_sync_count: u32, wait_stage: u32, pad: u32,
    }
    /// A dispatch whose three workgroup counts are at `offset` in the CPU job's one buffer. They are also written to
    /// those words of the buffer `uniforms` that `uniform_indices` names, where that is not `u32::MAX`.
    struct IndirectCsd {
        base: Extension, submit: SubmitCsd, uniforms: u32, offset: u32, workgroup_size: u32, uniform_indices: [u32; 3],
    }
    /// Writes the time at the first of `offsets` in the job's buffer and zero at the others, and signals `syncs`.
    struct TimestampQuery { base: Extension, offsets: u64, syncs: u64, count: u32, pad: u32 }
    struct ResetTimestampQuery { base: Extension, syncs: u64, offset: u32, count: u32 }
    /// Copies timestamps from `offsets` in the job's second buffer to its first.
    struct CopyTimestampQuery {
        base: Extension, wide: u8, partial: u8, with_availability: u8, pad: u8,
        offset: u32, stride: u32, count: u32, offsets: u64, syncs: u64,
    }
}

pub fn param(client: &Client, param: Param) -> io::Result<u64> {
    Ok(client.call(GetParam { param: param as u32, ..Default::default() })?.value)
}

/// The generation behind a `v3d` node, if it is one that Triskel knows.
pub fn version(client: &Client) -> io::Result<Option<Version>> {
    let major = param(client, Param::CoreIdent0)? >> 24 & 0xff;
    let minor = param(client, Param::CoreIdent1)? & 0xf;
    let revision = param(client, Param::HubIdent3)? >> 8 & 0xff;
    Ok(match (major, minor, revision) {
        (4, 2, 14..) => Some(Version::V42),
        (7, 1, 7..) => Some(Version::V71),
        _ => None,
    })
}

/// Whether a job of this file has hung or faulted. Its fences signal all the same, so ask after waiting. A kernel
/// that does not count resets gives false.
pub fn is_lost(client: &Client) -> bool {
    param(client, Param::ContextResetCounter).is_ok_and(|resets| resets != 0)
}

pub type Buffer = triskel_drm::Buffer<u32>;

pub fn create_buffer(client: &Client, size: u32) -> io::Result<Buffer> {
    let CreateBo { handle, address, .. } = client.call(CreateBo { size, ..Default::default() })?;
    let offset = client.call(MmapBo { handle, ..Default::default() }).map(|mapped| mapped.offset);
    Buffer::adopt(client, handle, address, size, offset)
}

/// What every job comes with: the handles of its buffers, and of the binary syncobjs around it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Submission<'a> {
    /// Each buffer that the job reaches, once.
    pub buffers: &'a [u32],
    /// These must already hold fences.
    pub waits: &'a [u32],
    pub signals: &'a [u32],
}

impl Submission<'_> {
    /// Queues a dispatch, given the words from [`Dispatch::pack`](crate::dispatch::Dispatch::pack).
    pub fn dispatch(&self, client: &Client, cfg: [u32; 7]) -> io::Result<()> {
        let (bo_handles, bo_handle_count, flags) =
            (address_of(self.buffers), self.buffers.len() as u32, SUBMIT_EXTENSION);
        let job = SubmitCsd { cfg, bo_handles, bo_handle_count, flags, ..Default::default() };
        self.submit(client, Queue::Csd, |extensions| SubmitCsd { extensions, ..job })
    }

    /// Queues the control lists and tile memory that `lists` names. Its other fields are filled in here.
    pub fn control_lists(&self, client: &Client, lists: SubmitCl) -> io::Result<()> {
        let (bo_handles, bo_handle_count) = (address_of(self.buffers), self.buffers.len() as u32);
        let job = SubmitCl { bo_handles, bo_handle_count, flags: lists.flags | SUBMIT_EXTENSION, ..lists };
        let first = if lists.bcl_start == lists.bcl_end { Queue::Render } else { Queue::Bin };
        self.submit(client, first, |extensions| SubmitCl { extensions, ..job })
    }

    /// Queues the registers from [`Transfer::pack`](crate::tfu::Transfer::pack). The output's buffer comes first.
    pub fn transfer(&self, client: &Client, registers: SubmitTfu) -> io::Result<()> {
        let bo_handles = std::array::from_fn(|index| self.buffers.get(index).copied().unwrap_or(0));
        self.submit(client, Queue::Tfu, |extensions| SubmitTfu {
            bo_handles,
            flags: SUBMIT_EXTENSION,
            extensions,
            ..registers
        })
    }

    fn submit<T: Ioctl>(&self, client: &Client, queue: Queue, job: impl FnOnce(u64) -> T) -> io::Result<()> {
        let semaphore = |&handle| Semaphore { handle, ..Default::default() };
        let semaphores: Vec<_> = self.waits.iter().chain(self.signals).map(semaphore).collect();
        let (waits, signals) = semaphores.split_at(self.waits.len());
        let extension = [MultiSync {
            base: Extension { id: EXTENSION_MULTI_SYNC, ..Default::default() },
            in_syncs: address_of(waits),
            out_syncs: address_of(signals),
            in_sync_count: waits.len() as u32,
            out_sync_count: signals.len() as u32,
            wait_stage: queue as u32,
            pad: 0,
        }];
        // SAFETY: each caller's job points only at `self.buffers` and the extension, which outlive the call.
        unsafe { client.call_with_pointers(job(address_of(&extension))) }.map(drop)
    }
}
