//! What a GPU family adds to the Vulkan driver: its properties, image layout, descriptors, shader ABI and commands.
//!
//! A [`Family`] knows the hardware and needs no GPU. It connects to one as a [`Kernel`], which gives memory and a
//! [`Stream`]. The queue's thread feeds that stream at submission, with every descriptor resolved, so a family keeps
//! nothing per Vulkan object except the words that it encodes for views and samplers.

#![forbid(unsafe_code)]

mod dispatch;
mod format;
mod image;
mod memory;

pub use dispatch::*;
pub use format::*;
pub use image::*;
pub use memory::*;

use ash::vk;
use std::io;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// Of every buffer descriptor's address.
pub const BUFFER_ALIGNMENT: u64 = 16;
/// This many bytes after any range of the application's memory or of an [`Arena`] can be read.
pub const READ_AHEAD: u64 = 16;
pub const MAX_PUSH_CONSTANT_BYTES: usize = 256;
/// Along each axis.
pub const MAX_WORKGROUP_COUNT: u32 = 65535;

pub trait Family: Send + Sync {
    fn capabilities(&self) -> Capabilities;

    /// `None` if shaders cannot read the format. One with [`Format::storage`] must then be writable too.
    fn sampling(&self, format: Format) -> Option<Sampling>;

    fn image_layout(&self, shape: &ImageShape) -> ImageLayout;

    /// The words that a dispatch will find in [`Texture::state`].
    fn encode_view(&self, view: &View) -> Vec<u32>;

    /// The words that a dispatch will find in [`SamplerState::state`].
    fn encode_sampler(&self, info: &vk::SamplerCreateInfo) -> Vec<u32>;

    fn connect(&self, drm: triskel_drm::Client) -> io::Result<Arc<dyn Kernel>>;
}

/// One `VkDevice`'s connection to the GPU.
pub trait Kernel: Send + Sync {
    /// Mapped, coherent and filled with zeros. It crosses no multiple of 4 GiB: shaders add only to an address's low word.
    fn allocate(&self, size: u64, usage: Usage) -> io::Result<Arc<dyn Block>>;

    fn stream(self: Arc<Self>) -> io::Result<Box<dyn Stream>>;
}

/// The GPU's side of a queue. It may send work to the kernel at any time up to [`Stream::wait`]. An error loses the
/// device.
pub trait Stream: Send {
    fn batch(&mut self) -> &mut BatchMemory;

    /// Starts a batch, with all of the application's memory in the order of its addresses.
    fn begin(&mut self, memory: Vec<Arc<dyn Block>>) {
        self.batch().memory = memory;
    }

    /// Memory that lasts until the batch ends.
    fn arena(&mut self) -> &mut Arena {
        &mut self.batch().arena
    }

    /// The grid is not empty. Its shader lives until the batch ends.
    fn dispatch(&mut self, dispatch: &Dispatch, grid: Grid) -> io::Result<()>;

    /// Takes the counts from three words of memory. A GPU that can read them itself need not wait as this does.
    fn dispatch_indirect(&mut self, dispatch: &Dispatch, block: &dyn Block, offset: usize) -> io::Result<()> {
        self.wait()?;
        let mut grid = Grid::default();
        block.mapping().read(offset, &mut grid.count);
        if grid.count.iter().any(|&count| count > MAX_WORKGROUP_COUNT) {
            return Err(io::Error::other(format!("an indirect dispatch has too many workgroups: {:?}", grid.count)));
        }
        if grid.is_empty() { Ok(()) } else { self.dispatch(dispatch, grid) }
    }

    /// Later work starts when earlier work has ended, and sees what it wrote.
    fn barrier(&mut self);

    /// Returns when all work so far has ended and the host sees what it wrote. Later work sees what the host writes.
    fn wait(&mut self) -> io::Result<()>;

    /// Waits, then lets go of the batch's memory.
    fn end(&mut self) -> io::Result<()> {
        self.wait()?;
        self.batch().release();
        Ok(())
    }
}

/// The properties that differ between GPUs.
#[derive(Clone)]
pub struct Capabilities {
    pub vendor_id: u32,
    pub device_id: u32,
    pub device_type: vk::PhysicalDeviceType,
    /// The most memory that the GPU can address, after what the driver needs for itself.
    pub max_heap: u64,
    /// Below 4 GiB.
    pub max_allocation: u64,
    pub max_uniform_buffer_range: u32,
    pub max_buffer_texels: u32,
    pub texel_buffer_alignment: u64,
    pub max_image_size: u32,
    pub max_3d_image_size: u32,
    pub max_layers: u32,
    /// In one workgroup, as is the shared memory.
    pub max_invocations: u32,
    pub max_shared_bytes: u32,
    pub subgroup_size: u32,
    /// What a pipeline may ask for.
    pub subgroup_sizes: RangeInclusive<u32>,
}
