//! The `amdgpu` kernel driver's ioctls, and safe calls for them.
//!
//! Many arguments are unions of a request and a reply. They are declared as the request, with a note of the field
//! that the reply comes in.

use crate::Generation;
use bytemuck::Pod;
use std::io;
use triskel_drm::{Client, Mapping, uapi::address_of};

pub const DRIVER_NAME: &str = "amdgpu";
pub const VENDOR_ID: u16 = 0x1002;

pub const DOMAIN_GTT: u64 = 2;
pub const DOMAIN_VRAM: u64 = 4;
pub const CREATE_CPU_ACCESS: u64 = 1;
pub const CREATE_CLEARED: u64 = 1 << 3;
/// Every submission can reach the buffer without listing it.
pub const CREATE_ALWAYS_VALID: u64 = 1 << 6;

pub const VA_MAP: u32 = 1;
pub const VA_UNMAP: u32 = 2;
pub const VA_CLEAR: u32 = 3;
pub const VA_REPLACE: u32 = 4;
pub const PAGE_READABLE: u32 = 1 << 1;
pub const PAGE_WRITABLE: u32 = 1 << 2;
pub const PAGE_EXECUTABLE: u32 = 1 << 3;
/// A sparse range without memory.
pub const PAGE_PRT: u32 = 1 << 4;

pub const CONTEXT_CREATE: u32 = 1;
pub const CONTEXT_FREE: u32 = 2;
pub const CONTEXT_QUERY_STATE: u32 = 4;
pub const CONTEXT_GET_POWER_STATE: u32 = 5;
pub const CONTEXT_SET_POWER_STATE: u32 = 6;
pub const STATE_RESET: u32 = 1;
pub const STATE_GUILTY: u32 = 1 << 2;

pub const FAMILY_VEGA: u32 = 141;
pub const FAMILY_VAN_GOGH: u32 = 144;
/// In [`DeviceInfo::flags`]: the GPU shares the processor's memory.
pub const DEVICE_INTEGRATED: u64 = 1;
/// The register, in words, that says how tiles spread over the memory channels.
pub const GB_ADDR_CONFIG: u32 = 0x263e;

/// A kind of hardware queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::FromRepr)]
#[repr(u32)]
pub enum Engine {
    Graphics,
    Compute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u32)]
pub enum Query {
    AccelerationWorks = 0,
    /// An [`EngineInfo`], for the engine in the first parameter.
    Engine = 2,
    EngineCount = 3,
    Timestamp = 5,
    /// A version and a feature level.
    Firmware = 0xe,
    BytesMoved = 0xf,
    VramUsage = 0x10,
    GttUsage = 0x11,
    /// The parameters are the first register and their number.
    Registers = 0x15,
    Device = 0x16,
    VisibleVramUsage = 0x17,
    Evictions = 0x18,
    /// A [`Heap`] for each of VRAM, its visible part, and GTT.
    Memory = 0x19,
    VramLosses = 0x1f,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u32)]
pub enum ChunkKind {
    /// An [`IbChunk`].
    Ib = 1,
    /// A [`FenceChunk`].
    Fence,
    /// [`Dependency`]s.
    Dependencies,
    /// Handles of syncobjs.
    Wait,
    Signal,
    /// A [`BufferList`].
    Buffers,
    /// [`SyncPoint`]s.
    TimelineWait = 8,
    TimelineSignal,
}

triskel_drm::ioctls! {
    /// The handle comes back in `size`.
    0x40 => plain struct GemCreate { size: u64, alignment: u64, domains: u64, flags: u64 }
    /// The offset comes back in `handle`.
    0x41 => plain struct GemMmap { handle: u64 }
    /// A new context, or the state of an old one, comes back in `op`.
    0x42 => plain struct Context { op: u32, flags: u32, id: u32, priority: i32 }
    /// `chunks` is the address of addresses of [`Chunk`]s. The sequence number comes back in the first two fields.
    0x44 => pointers struct Submit { context: u32, buffer_list: u32, chunk_count: u32, flags: u32, chunks: u64 }
    0x45 => pointers struct Info { reply: u64, reply_size: u32, query: u32, parameters: [u32; 4] }
    /// Whether the buffer is still busy comes back in `handle`. Deadlines are in nanoseconds of `CLOCK_MONOTONIC`.
    0x47 => plain struct GemWaitIdle { handle: u32, flags: u32, deadline: u64 }
    0x48 => pointers struct GemVa {
        handle: u32, pad: u32, op: u32, flags: u32, address: u64, offset: u64, size: u64,
        signal_point: u64, signal_syncobj: u32, wait_count: u32, wait_syncobjs: u64,
    }
    /// Whether the submission is still busy comes back in `sequence`.
    0x49 => plain struct WaitSubmission { sequence: u64, deadline: u64, engine: u32, instance: u32, ring: u32, context: u32 }
}

triskel_drm::uapi_structs! {
    struct Chunk { kind: u32, words: u32, data: u64 }
    struct IbChunk { pad: u32, flags: u32, address: u64, bytes: u32, engine: u32, instance: u32, ring: u32 }
    /// Where the sequence number is written when the submission ends.
    struct FenceChunk { handle: u32, offset: u32 }
    struct Dependency { engine: u32, instance: u32, ring: u32, context: u32, sequence: u64 }
    struct SyncPoint { handle: u32, flags: u32, point: u64 }
    /// Each entry starts with a handle.
    struct BufferList { op: u32, list: u32, count: u32, entry_size: u32, entries: u64 }

    struct EngineInfo {
        major: u32, minor: u32, capabilities: u64, ib_start_alignment: u32, ib_size_alignment: u32,
        /// A bit for each ring.
        rings: u32,
        discovery_version: u32,
    }
    struct Heap { total: u64, usable: u64, used: u64, max_allocation: u64 }
    /// The kernel's has more fields at the end.
    struct DeviceInfo {
        device_id: u32, chip_revision: u32, external_revision: u32, pci_revision: u32, family: u32,
        shader_engines: u32, arrays_per_engine: u32, counter_khz: u32, engine_khz: u64, memory_khz: u64,
        compute_units: u32, always_on_mask: u32, unit_masks: [[u32; 4]; 4],
        render_backend_mask: u32, render_backends: u32, graphics_contexts: u32, pcie_generation: u32,
        flags: u64, address_start: u64, address_end: u64, address_alignment: u32, fragment_size: u32, page_size: u32,
        constant_ram_size: u32, vram_type: u32, vram_width: u32, vce_harvest: u32, double_offchip_lds: u32,
        ngg_addresses: [u64; 4], ngg_sizes: [u32; 4],
        wave_size: u32, vgprs: u32, units_per_array: u32, cache_blocks: u32,
        gs_table_depth: u32, gs_buffer_depth: u32, gs_waves: u32, pcie_lanes: u32, always_on_masks: [[u32; 4]; 4],
        high_address_start: u64, high_address_end: u64,
    }
}

impl DeviceInfo {
    /// The generation, if this is a chip that we drive: Vega 10 or Van Gogh.
    pub fn generation(&self) -> Option<Generation> {
        match (self.family, self.external_revision) {
            (FAMILY_VEGA, 0x01..0x14) => Some(Generation::Gfx9),
            (FAMILY_VAN_GOGH, _) => Some(Generation::Gfx10),
            _ => None,
        }
    }
}

/// The reply to a query, which must be of the type that goes with it.
pub fn query<T: Pod>(drm: &Client, query: Query, parameters: [u32; 4]) -> io::Result<T> {
    let mut reply = T::zeroed();
    let address = (&raw mut reply).expose_provenance() as u64;
    let info = Info { reply: address, reply_size: size_of::<T>() as u32, query: query as u32, parameters };
    // SAFETY: the kernel writes no more than the size given, and any bytes are a valid `T`.
    unsafe { drm.call_with_pointers(info) }?;
    Ok(reply)
}

/// A new buffer's handle.
pub fn create_buffer(drm: &Client, size: u64, alignment: u64, domains: u64, flags: u64) -> io::Result<u32> {
    Ok(drm.call(GemCreate { size, alignment, domains, flags })?.size as u32)
}

pub fn map_buffer(drm: &Client, handle: u32, size: usize) -> io::Result<Mapping> {
    drm.map(drm.call(GemMmap { handle: handle.into() })?.handle, size)
}

/// With [`VA_MAP`], gives a buffer's first `size` bytes an address, for any kind of access. [`VA_UNMAP`] undoes it.
pub fn bind(drm: &Client, op: u32, handle: u32, address: u64, size: u64) -> io::Result<()> {
    let flags = PAGE_READABLE | PAGE_WRITABLE | PAGE_EXECUTABLE;
    // SAFETY: there are no syncobjs to wait for, so the argument holds no pointer.
    unsafe { drm.call_with_pointers(GemVa { handle, op, flags, address, size, ..GemVa::default() }) }.map(drop)
}

pub fn create_context(drm: &Client) -> io::Result<u32> {
    Ok(drm.call(Context { op: CONTEXT_CREATE, ..Context::default() })?.op)
}

pub fn free_context(drm: &Client, id: u32) -> io::Result<()> {
    drm.call(Context { op: CONTEXT_FREE, id, ..Context::default() }).map(drop)
}

/// Whether the GPU has been reset since the context was made, so that its work may not have run.
pub fn was_reset(drm: &Client, id: u32) -> io::Result<bool> {
    Ok(drm.call(Context { op: CONTEXT_QUERY_STATE, id, ..Context::default() })?.op & STATE_RESET != 0)
}

/// One indirect buffer for the first ring of an engine.
pub struct Submission<'a> {
    pub context: u32,
    pub engine: Engine,
    pub address: u64,
    pub words: u32,
    /// The buffers that it uses, except those that are [always valid](CREATE_ALWAYS_VALID).
    pub buffers: &'a [u32],
    pub wait: &'a [SyncPoint],
    pub signal: &'a [SyncPoint],
}

impl Submission<'_> {
    /// Gives the sequence number.
    pub fn submit(&self, drm: &Client) -> io::Result<u64> {
        fn chunk<T>(kind: ChunkKind, items: &[T]) -> Chunk {
            Chunk { kind: kind as u32, words: size_of_val(items) as u32 / 4, data: address_of(items) }
        }
        let ib = [IbChunk {
            address: self.address,
            bytes: 4 * self.words,
            engine: self.engine as u32,
            ..IbChunk::default()
        }];
        let entries: Vec<[u32; 2]> = self.buffers.iter().map(|&handle| [handle, 0]).collect();
        let list = [BufferList {
            op: !0,
            list: !0,
            count: entries.len() as u32,
            entry_size: 8,
            entries: address_of(&entries),
        }];
        let chunks = [
            chunk(ChunkKind::Ib, &ib),
            chunk(ChunkKind::Buffers, &list),
            chunk(ChunkKind::TimelineWait, self.wait),
            chunk(ChunkKind::TimelineSignal, self.signal),
        ];
        let used = chunks.iter().filter(|chunk| chunk.words != 0);
        let addresses: Vec<u64> = used.map(|chunk| address_of(std::slice::from_ref(chunk))).collect();
        let (chunk_count, chunks) = (addresses.len() as u32, address_of(&addresses));
        // SAFETY: each address is that of a local with the size that is stated beside it.
        let reply = unsafe {
            drm.call_with_pointers(Submit { context: self.context, chunk_count, chunks, ..Submit::default() })
        }?;
        Ok(u64::from(reply.buffer_list) << 32 | u64::from(reply.context))
    }
}
