//! Device memory and buffers.

use crate::{Device, Result};
use ash::vk;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use triskel_family::{Block, BufferRange, READ_AHEAD, Usage};

pub struct Memory {
    device: Arc<Device>,
    block: Arc<dyn Block>,
}

impl Memory {
    pub fn allocate(device: &Arc<Device>, size: u64, addressable: bool) -> Result<Memory> {
        if size > device.physical.capabilities.max_allocation {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        let block = device.kernel.allocate(size + READ_AHEAD, Usage::Data).map_err(|error| {
            tracing::warn!("cannot allocate {size} bytes: {error}");
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
        })?;
        device.allocations.0.lock().insert(block.address(), Allocation { block: block.clone(), addressable });
        Ok(Memory { device: device.clone(), block })
    }

    pub fn host_address(&self) -> *mut u8 {
        self.block.mapping().as_ptr()
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.device.allocations.0.lock().remove(&self.block.address());
    }
}

/// The application's memory, by GPU address.
#[derive(Default)]
pub(crate) struct Allocations(Mutex<BTreeMap<u64, Allocation>>);

struct Allocation {
    block: Arc<dyn Block>,
    /// Any shader may reach it, through a device address.
    addressable: bool,
}

impl Allocations {
    pub fn all(&self) -> Vec<Arc<dyn Block>> {
        self.0.lock().values().map(|allocation| allocation.block.clone()).collect()
    }

    pub fn addressable(&self) -> Vec<u64> {
        self.0.lock().iter().filter(|(_, allocation)| allocation.addressable).map(|(&address, _)| address).collect()
    }

    /// The block that holds all of these bytes, and their offset in it.
    pub fn find(&self, address: u64, size: usize) -> std::io::Result<(Arc<dyn Block>, usize)> {
        let blocks = self.0.lock();
        let before = blocks.range(..=address).next_back().map(|(start, it)| (&it.block, address - start));
        let found = before.filter(|(block, offset)| offset + size as u64 <= block.mapping().size() as u64);
        found.map(|(block, offset)| (block.clone(), offset as usize)).ok_or_else(|| {
            std::io::Error::other(format!("a command uses {size} bytes at {address:#x}, where no memory is allocated"))
        })
    }
}

/// Where a buffer or an image is bound.
#[derive(Default)]
pub struct Place(AtomicU64);

impl Place {
    pub fn bind(&self, memory: &Memory, offset: u64) {
        self.0.store(memory.block.address() + offset, Ordering::Relaxed);
    }

    pub fn address(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

pub struct Buffer {
    pub size: u64,
    pub place: Place,
}

impl Buffer {
    pub fn new(device: &Device, size: u64) -> Result<Buffer> {
        if size > device.physical.capabilities.max_allocation {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        Ok(Buffer { size, place: Place::default() })
    }

    pub fn requirements(device: &Device, size: u64) -> vk::MemoryRequirements {
        let alignment = device.physical.capabilities.texel_buffer_alignment.max(triskel_family::BUFFER_ALIGNMENT);
        requirements(size, alignment)
    }

    /// `size` may be `VK_WHOLE_SIZE`.
    pub fn range(&self, offset: u64, size: u64) -> BufferRange {
        BufferRange { address: self.place.address() + offset, size: size.min(self.size.saturating_sub(offset)) }
    }
}

/// There is one memory type.
pub(crate) fn requirements(size: u64, alignment: u64) -> vk::MemoryRequirements {
    vk::MemoryRequirements {
        size: size.checked_next_multiple_of(alignment).unwrap_or(size),
        alignment,
        memory_type_bits: 1,
    }
}
