//! The V3D part of the Vulkan driver.

#![forbid(unsafe_code)]

mod stream;
mod texture;
mod uniforms;

use ash::vk;
use std::io;
use std::sync::Arc;
use triskel_drm::Client;
use triskel_family::{
    Block, Capabilities, Family, Format, ImageLayout, ImageShape, Kernel, Sampling, Stream, Usage, View,
};
use triskel_gpu::Device;
use triskel_v3d::{Version, qpu::LANES, uapi};

pub struct V3d(Version);

impl V3d {
    pub const KERNEL_DRIVER: &str = uapi::DRIVER_NAME;

    pub fn of(device: Device) -> Option<Box<dyn Family>> {
        Some(Box::new(V3d(Version::of(device)?)))
    }

    /// The GPU behind a `v3d` node, if it and its kernel are recent enough.
    pub fn identify(client: &Client) -> io::Result<Option<Device>> {
        for needed in [uapi::Param::SupportsCsd, uapi::Param::SupportsMultiSync] {
            if uapi::param(client, needed)? == 0 {
                return Err(io::Error::other(format!("the kernel lacks {needed:?}")));
            }
        }
        Ok(uapi::version(client)?.map(Version::device))
    }
}

impl Family for V3d {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            vendor_id: 0x14E4,
            device_id: self.0.pick(0xBE48_5FD3, 0x5570_1C33),
            device_type: vk::PhysicalDeviceType::INTEGRATED_GPU,
            max_heap: 3 << 30,
            max_allocation: 1 << 30,
            max_uniform_buffer_range: 1 << 30,
            max_buffer_texels: (1 << 28) - 1,
            texel_buffer_alignment: 64,
            max_image_size: 4096,
            max_3d_image_size: 4096,
            max_layers: 2048,
            max_invocations: 256,
            max_shared_bytes: 32 << 10,
            subgroup_size: LANES as u32,
            subgroup_sizes: LANES as u32..=LANES as u32,
        }
    }

    fn sampling(&self, format: Format) -> Option<Sampling> {
        texture::sampling(format)
    }

    fn image_layout(&self, shape: &ImageShape) -> ImageLayout {
        texture::layout(shape)
    }

    fn encode_view(&self, view: &View) -> Vec<u32> {
        words(texture::texture_state(view).pack(self.0))
    }

    fn encode_sampler(&self, info: &vk::SamplerCreateInfo) -> Vec<u32> {
        words(texture::sampler_state(info).pack())
    }

    fn connect(&self, client: Client) -> io::Result<Arc<dyn Kernel>> {
        Ok(Arc::new(Connection { version: self.0, client }))
    }
}

fn words(state: [u8; 24]) -> Vec<u32> {
    bytemuck::cast::<_, [u32; 6]>(state).into()
}

struct Connection {
    version: Version,
    client: Client,
}

impl Kernel for Connection {
    fn allocate(&self, size: u64, _: Usage) -> io::Result<Arc<dyn Block>> {
        let size = u32::try_from(size).map_err(|_| io::ErrorKind::OutOfMemory)?;
        Ok(Arc::new(uapi::create_buffer(&self.client, size)?))
    }

    fn stream(self: Arc<Self>) -> io::Result<Box<dyn Stream>> {
        Ok(Box::new(stream::Jobs::new(self)?))
    }
}
