//! Buffer objects: shared memory that clients map and jobs read and write.

use crate::{Errno, Fence, Reservation, handles::Handles};
use parking_lot::Mutex;
use std::{ptr::NonNull, sync::Arc};
use triskel_drm::Mapping;

pub const PAGE_SIZE: u64 = 4096;

/// An offset for `mmap` is a handle above this many bits of offset into its buffer.
const OFFSET_BITS: u32 = 36;

pub struct Buffer {
    pub(crate) mapping: Mapping,
    reservation: Option<Reservation>,
    /// The jobs that list the buffer.
    users: Mutex<Fence>,
}

impl Buffer {
    /// Zeroed pages, with the GPU address that the kernel picked for them if it picks any.
    pub fn new(size: u64, reservation: Option<Reservation>) -> Result<Buffer, Errno> {
        Errno::require(size != 0 && size <= 1 << OFFSET_BITS)?;
        let mapping = Mapping::anonymous(size.next_multiple_of(PAGE_SIZE) as usize)?;
        Ok(Buffer { mapping, reservation, users: Mutex::default() })
    }

    pub fn size(&self) -> u64 {
        self.mapping.size() as u64
    }

    /// The GPU address that the kernel picked, or zero.
    pub fn address(&self) -> u64 {
        self.reservation.as_ref().map_or(0, Reservation::address)
    }

    /// The implicit fence, which signals once the jobs that use the buffer are done.
    pub fn fence(&self) -> Fence {
        self.users.lock().clone()
    }

    pub fn add_fence(&self, fence: &Fence) {
        self.users.lock().include(fence);
    }
}

/// A file's buffers.
pub type Buffers = Handles<Buffer>;

impl Buffers {
    /// What a client passes to `mmap` for this buffer.
    pub fn mmap_offset(&self, handle: u32) -> Result<u64, Errno> {
        self.get(handle).map(|_| u64::from(handle) << OFFSET_BITS)
    }

    pub fn get_all(&self, handles: &[u32]) -> Result<Vec<Arc<Buffer>>, Errno> {
        handles.iter().map(|&handle| self.get(handle)).collect()
    }

    pub(crate) fn mmap(&self, offset: u64, len: usize) -> Result<NonNull<u8>, Errno> {
        let buffer = self.get((offset >> OFFSET_BITS) as u32).map_err(|_| Errno::INVALID)?;
        Ok(buffer.mapping.map_again((offset % (1 << OFFSET_BITS)) as usize, len)?)
    }
}
