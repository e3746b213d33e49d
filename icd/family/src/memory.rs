//! GPU memory.

use crate::{Kernel, READ_AHEAD};
use std::io;
use std::sync::Arc;
use triskel_drm::Mapping;

/// One of the kernel's buffers, freed on drop.
pub trait Block: Send + Sync {
    /// As the GPU sees it; a multiple of the page size.
    fn address(&self) -> u64;

    /// What a submission lists.
    fn handle(&self) -> u32;

    fn mapping(&self) -> &Mapping;
}

impl<A: Copy + Into<u64> + Send + Sync> Block for triskel_drm::Buffer<A> {
    fn address(&self) -> u64 {
        self.address.into()
    }

    fn handle(&self) -> u32 {
        self.handle
    }

    fn mapping(&self) -> &Mapping {
        &self.mapping
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// The application's memory, or the shaders' own.
    Data,
    Code,
    /// An [`Arena`]'s: commands, descriptors and constants.
    Transient,
}

/// The block that holds an address, among blocks in the order of their addresses.
pub fn block_at(blocks: &[Arc<dyn Block>], address: u64) -> Option<&Arc<dyn Block>> {
    let block = blocks[..blocks.partition_point(|block| block.address() <= address)].last()?;
    (address - block.address() < block.mapping().size() as u64).then_some(block)
}

/// What a stream holds for its current batch.
pub struct BatchMemory {
    /// The application's.
    pub memory: Vec<Arc<dyn Block>>,
    pub arena: Arena,
    pub scratch: Scratch,
}

impl BatchMemory {
    pub fn new(kernel: Arc<dyn Kernel>) -> BatchMemory {
        BatchMemory { memory: Vec::new(), arena: Arena::new(kernel.clone()), scratch: Scratch::new(kernel) }
    }

    pub(crate) fn release(&mut self) {
        self.memory.clear();
        self.arena.reset();
        self.scratch.trim();
    }
}

/// Memory for one batch, handed out in order and taken back all at once.
pub struct Arena {
    kernel: Arc<dyn Kernel>,
    blocks: Vec<Arc<dyn Block>>,
    /// Of the last block.
    used: usize,
}

impl Arena {
    const FIRST_BLOCK: usize = 64 << 10;
    const LARGEST_STEP: usize = 4 << 20;

    pub fn new(kernel: Arc<dyn Kernel>) -> Arena {
        Arena { kernel, blocks: Vec::new(), used: 0 }
    }

    /// Gives the GPU address of a copy. The alignment is at most a page.
    pub fn upload<T: bytemuck::Pod>(&mut self, items: &[T], alignment: u64) -> io::Result<u64> {
        let (block, offset) = self.reserve(size_of_val(items), alignment)?;
        block.mapping().write(offset, items);
        Ok(block.address() + offset as u64)
    }

    /// Room with any content, as a block and an offset in it.
    pub fn reserve(&mut self, bytes: usize, alignment: u64) -> io::Result<(&Arc<dyn Block>, usize)> {
        let mut offset = self.used.next_multiple_of(alignment as usize);
        let (needed, size) = (bytes + READ_AHEAD as usize, self.blocks.last().map_or(0, |last| last.mapping().size()));
        if offset + needed > size {
            let size = (2 * size).clamp(Arena::FIRST_BLOCK, Arena::LARGEST_STEP).max(needed);
            self.blocks.push(self.kernel.allocate(size as u64, Usage::Transient)?);
            offset = 0;
        }
        self.used = offset + bytes;
        Ok((&self.blocks[self.blocks.len() - 1], offset))
    }

    pub fn blocks(&self) -> &[Arc<dyn Block>] {
        &self.blocks
    }

    /// Keeps the last block for the next batch. The GPU must be done with all of them.
    pub fn reset(&mut self) {
        self.blocks.drain(..self.blocks.len().saturating_sub(1));
        self.used = 0;
    }
}

/// Memory that shaders use only while they run, such as spills. It grows to the largest need so far.
pub struct Scratch {
    kernel: Arc<dyn Kernel>,
    /// The last is in use. Work already submitted may still use the others.
    blocks: Vec<Arc<dyn Block>>,
}

impl Scratch {
    pub fn new(kernel: Arc<dyn Kernel>) -> Scratch {
        Scratch { kernel, blocks: Vec::new() }
    }

    pub fn get(&mut self, bytes: u64) -> io::Result<&dyn Block> {
        if self.blocks.last().is_none_or(|last| (last.mapping().size() as u64) < bytes + READ_AHEAD) {
            self.blocks.push(self.kernel.allocate(bytes.next_power_of_two() + READ_AHEAD, Usage::Data)?);
        }
        Ok(&*self.blocks[self.blocks.len() - 1])
    }

    /// Frees what was outgrown. The GPU must be done with it.
    pub fn trim(&mut self) {
        self.blocks.drain(..self.blocks.len().saturating_sub(1));
    }
}
