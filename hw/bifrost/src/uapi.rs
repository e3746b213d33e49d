//! The `panfrost` kernel driver's ioctls, and safe calls for them.

use std::io;
use triskel_drm::{Client, uapi::address_of};

pub const DRIVER_NAME: &str = "panfrost";

/// The chain holds fragment jobs, and runs on their slot.
pub const REQUIRES_FRAGMENT: u32 = 1;

/// No shader is in the buffer. One that may hold shaders never crosses a boundary of [`CODE_WINDOW`] bytes.
pub const BUFFER_NO_EXECUTE: u32 = 1;
/// The buffer grows as the GPU touches it, and cannot be mapped.
pub const BUFFER_HEAP: u32 = 2;
pub const CODE_WINDOW: u64 = 16 << 20;

/// The product ids of the G52 and of its second revision, whose second digit from the right varies.
pub const G52: u64 = 0x7212;
const G52_R1: u64 = 0x7402;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u32)]
pub enum Param {
    ProductId,
    Revision,
    /// A bit for each core.
    ShaderPresent,
    TilerPresent,
    L2Present,
    StackPresent,
    AddressSpacesPresent,
    JobSlotsPresent,
    L2Features,
    CoreFeatures,
    TilerFeatures,
    MemoryFeatures,
    MmuFeatures,
    ThreadFeatures,
    MaxThreads,
    MaxWorkgroupSize,
    MaxBarrierSize,
    CoherencyFeatures,
    /// A bit for each compressed format.
    TextureFeatures0,
    TextureFeatures1,
    TextureFeatures2,
    TextureFeatures3,
    CoreGroups = 38,
    /// The threads of a core that need thread storage, or zero for all of them.
    ThreadStorageThreads,
    /// Not zero if the GPU lacks frame buffer compression.
    AfbcFeatures,
}

triskel_drm::ioctls! {
    0x40 => pointers struct Submit {
        first_job: u64, in_syncs: u64, in_sync_count: u32, out_sync: u32,
        bo_handles: u64, bo_handle_count: u32, requirements: u32, context: u32, pad: u32,
    }
    0x41 => plain struct WaitBo {
        handle: u32, pad: u32,
        /// A time of the monotonic clock.
        deadline_ns: i64,
    }
    0x42 => plain struct CreateBo { size: u32, flags: u32, handle: u32, pad: u32, address: u64 }
    0x43 => plain struct MmapBo { handle: u32, flags: u32, offset: u64 }
    0x44 => plain struct GetParam { param: u32, pad: u32, value: u64 }
    0x45 => plain struct GetBoOffset { handle: u32, pad: u32, address: u64 }
    0x48 => plain struct Madvise { handle: u32, advice: u32, retained: u32 }
}

pub fn param(client: &Client, param: Param) -> io::Result<u64> {
    client.call(GetParam { param: param as u32, ..Default::default() }).map(|query| query.value)
}

/// Whether the GPU behind a `panfrost` node is a G52.
pub fn is_g52(client: &Client) -> io::Result<bool> {
    Ok([G52 & !0xf0, G52_R1].contains(&(param(client, Param::ProductId)? & !0xf0)))
}

/// The highest core id plus one, by which thread and workgroup storage are multiplied.
pub fn core_range(client: &Client) -> io::Result<u32> {
    Ok(u64::BITS - param(client, Param::ShaderPresent)?.leading_zeros())
}

pub type Buffer = triskel_drm::Buffer<u64>;

/// `flags` is zero or [`BUFFER_NO_EXECUTE`].
pub fn create_buffer(client: &Client, size: u32, flags: u32) -> io::Result<Buffer> {
    let CreateBo { handle, address, .. } = client.call(CreateBo { size, flags, ..Default::default() })?;
    let offset = client.call(MmapBo { handle, ..Default::default() }).map(|mapped| mapped.offset);
    Buffer::adopt(client, handle, address, size, offset)
}

/// A chain of jobs. Its fence signals even if one hangs or faults: only the last job's
/// [`status`](crate::jobs::JobHeader::status) tells.
#[derive(Clone, Copy, Debug, Default)]
pub struct Submission<'a> {
    pub first_job: u64,
    /// The buffers to keep alive until the end, and whose earlier users to wait for.
    pub buffers: &'a [u32],
    /// Binary syncobjs that already hold fences.
    pub waits: &'a [u32],
    /// A binary syncobj, or zero.
    pub signal: u32,
    pub requirements: u32,
}

impl Submission<'_> {
    pub fn submit(&self, client: &Client) -> io::Result<()> {
        let submit = Submit {
            first_job: self.first_job,
            in_syncs: address_of(self.waits),
            in_sync_count: self.waits.len() as u32,
            out_sync: self.signal,
            bo_handles: address_of(self.buffers),
            bo_handle_count: self.buffers.len() as u32,
            requirements: self.requirements,
            ..Default::default()
        };
        // SAFETY: it points only at the two lists, which outlive the call.
        unsafe { client.call_with_pointers(submit) }.map(drop)
    }
}
