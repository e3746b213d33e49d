//! The Mali Bifrost part of the Vulkan driver.

#![forbid(unsafe_code)]

mod gather;
mod stream;
mod tables;
mod texture;
mod uniforms;

use ash::vk;
use std::io;
use std::sync::Arc;
use triskel_bifrost::formats::PixelFormat;
use triskel_bifrost::uapi;
use triskel_compiler_bifrost::LANES;
use triskel_drm::Client;
use triskel_family::{
    Block, Capabilities, Family, Format, ImageLayout, ImageShape, Kernel, Sampling, Stream, Usage, View,
};
use triskel_gpu::Device;

pub struct Bifrost;

impl Bifrost {
    pub const KERNEL_DRIVER: &str = uapi::DRIVER_NAME;

    pub fn of(device: Device) -> Option<Box<dyn Family>> {
        (device == Device::MaliG52).then(|| Box::new(Bifrost) as _)
    }

    /// The GPU behind a `panfrost` node, if it is one that we know.
    pub fn identify(client: &Client) -> io::Result<Option<Device>> {
        Ok(uapi::is_g52(client)?.then_some(Device::MaliG52))
    }
}

impl Family for Bifrost {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            vendor_id: 0x13B5,
            device_id: (uapi::G52 as u32) << 16,
            device_type: vk::PhysicalDeviceType::INTEGRATED_GPU,
            max_heap: 3 << 30,
            max_allocation: 1 << 30,
            max_uniform_buffer_range: 1 << 30,
            max_buffer_texels: 1 << 27,
            texel_buffer_alignment: texture::ALIGNMENT,
            max_image_size: 8192,
            max_3d_image_size: 512,
            max_layers: 2048,
            max_invocations: triskel_bifrost::THREADS_PER_CORE / 2,
            max_shared_bytes: 32 << 10,
            subgroup_size: LANES,
            subgroup_sizes: LANES..=LANES,
        }
    }

    fn sampling(&self, format: Format) -> Option<Sampling> {
        PixelFormat::of(format.texel)?;
        Some(if format.texel.is_integer() { Sampling::Nearest } else { Sampling::Filtered })
    }

    fn image_layout(&self, shape: &ImageShape) -> ImageLayout {
        texture::layout(shape)
    }

    fn encode_view(&self, view: &View) -> Vec<u32> {
        bytemuck::pod_collect_to_vec(bytemuck::bytes_of(&texture::Encoded::new(view)))
    }

    fn encode_sampler(&self, info: &vk::SamplerCreateInfo) -> Vec<u32> {
        bytemuck::pod_collect_to_vec(&texture::sampler(info).pack())
    }

    fn connect(&self, client: Client) -> io::Result<Arc<dyn Kernel>> {
        Ok(Arc::new(Connection { core_range: uapi::core_range(&client)?, client }))
    }
}

struct Connection {
    client: Client,
    core_range: u32,
}

impl Kernel for Connection {
    fn allocate(&self, size: u64, usage: Usage) -> io::Result<Arc<dyn Block>> {
        let flags = if usage == Usage::Code { 0 } else { uapi::BUFFER_NO_EXECUTE };
        let buffer =
            uapi::create_buffer(&self.client, size.try_into().map_err(|_| io::ErrorKind::OutOfMemory)?, flags)?;
        // Compiled code takes the high word of every address to be zero.
        if buffer.address + size > 1 << 32 {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        Ok(Arc::new(buffer))
    }

    fn stream(self: Arc<Self>) -> io::Result<Box<dyn Stream>> {
        Ok(Box::new(stream::Chains::new(self)?))
    }
}
