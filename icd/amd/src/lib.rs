//! The AMD part of the Vulkan driver.

#![forbid(unsafe_code)]

mod memory;
mod stream;
mod table;
mod texture;

use ash::vk;
use memory::{AddressSpace, Buffer};
use std::io;
use std::sync::Arc;
use triskel_amd::uapi::{self, DeviceInfo, Query};
use triskel_amd::{Generation, compute, isa};
use triskel_drm::Client;
use triskel_family::{
    Block, Capabilities, Family, Format, ImageLayout, ImageShape, Kernel, Sampling, Stream, Usage, View,
};
use triskel_gpu::Device;

pub struct Amd(Generation);

impl Amd {
    pub const KERNEL_DRIVER: &str = uapi::DRIVER_NAME;

    pub fn of(device: Device) -> Option<Box<dyn Family>> {
        Some(Box::new(Amd(Generation::of(device)?)))
    }

    /// The GPU behind an `amdgpu` node, if it is one that we drive.
    pub fn identify(client: &Client) -> io::Result<Option<Device>> {
        Ok(device_info(client)?.generation().map(Generation::device))
    }
}

fn device_info(client: &Client) -> io::Result<DeviceInfo> {
    uapi::query(client, Query::Device, [0; 4])
}

impl Family for Amd {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            vendor_id: uapi::VENDOR_ID.into(),
            device_id: self.0.pick(0x687f, 0x163f),
            device_type: self.0.pick(vk::PhysicalDeviceType::DISCRETE_GPU, vk::PhysicalDeviceType::INTEGRATED_GPU),
            max_heap: 8 << 30,
            max_allocation: 2 << 30,
            max_uniform_buffer_range: 2 << 30,
            max_buffer_texels: 1 << 27,
            texel_buffer_alignment: 16,
            max_image_size: 16384,
            max_3d_image_size: 2048,
            max_layers: 2048,
            max_invocations: compute::MAX_INVOCATIONS,
            max_shared_bytes: compute::MAX_LDS_BYTES,
            subgroup_size: 64,
            subgroup_sizes: self.0.pick(64, 32)..=64,
        }
    }

    fn sampling(&self, format: Format) -> Option<Sampling> {
        texture::sampling(format)
    }

    fn image_layout(&self, shape: &ImageShape) -> ImageLayout {
        texture::layout(self.0, shape)
    }

    fn encode_view(&self, view: &View) -> Vec<u32> {
        texture::descriptor(self.0, view)
    }

    fn encode_sampler(&self, info: &vk::SamplerCreateInfo) -> Vec<u32> {
        words(&texture::sampler(info).pack(self.0))
    }

    fn connect(&self, client: Client) -> io::Result<Arc<dyn Kernel>> {
        let space = Arc::new(AddressSpace::new(client.clone(), &device_info(&client)?));
        Ok(Arc::new(Connection { generation: self.0, client, space }))
    }
}

fn words(record: &[u8]) -> Vec<u32> {
    record.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

struct Connection {
    generation: Generation,
    client: Client,
    space: Arc<AddressSpace>,
}

impl Kernel for Connection {
    fn allocate(&self, size: u64, usage: Usage) -> io::Result<Arc<dyn Block>> {
        let padding = if usage == Usage::Code { isa::PREFETCH_BYTES } else { 0 };
        Ok(Arc::new(Buffer::new(&self.space, size + padding)?))
    }

    fn stream(self: Arc<Self>) -> io::Result<Box<dyn Stream>> {
        Ok(Box::new(stream::Commands::new(self)?))
    }
}
