//! The GPUs on offer, and what each says about itself.

#[macro_use]
mod parts;

mod families;
mod features;
mod formats;
mod properties;

pub use features::*;
pub use formats::*;
pub use properties::*;

use crate::Result;
use crate::cache::ImplicitCache;
use crate::settings::{self, Backend, Settings};
use ash::vk;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fs, io};
use triskel_compiler::Tuning;
use triskel_drm::Client;
use triskel_family::{Capabilities, Family, Kernel};
use triskel_gpu::Device as Model;

pub const API_VERSION: u32 = vk::HEADER_VERSION_COMPLETE;

pub struct PhysicalDevice {
    pub(crate) model: Model,
    pub(crate) family: Box<dyn Family>,
    pub(crate) capabilities: Capabilities,
    pub(crate) cache: Option<Arc<ImplicitCache>>,
    pub(crate) cache_uuid: [u8; vk::UUID_SIZE],
    pub(crate) tuning: Tuning,
    /// `None` for an emulated GPU.
    node: Option<PathBuf>,
    build: &'static str,
}

impl PhysicalDevice {
    /// The GPUs that the environment selects. `build` must change whenever the compiler's output might.
    pub fn enumerate(build: &'static str) -> Result<Vec<PhysicalDevice>> {
        settings::start_logging();
        let settings = Settings::from_env().map_err(|message| {
            tracing::error!("{message}");
            vk::Result::ERROR_INITIALIZATION_FAILED
        })?;
        let mut found: Vec<_> = match settings.backend {
            Backend::Emulator => Model::ALL.map(|model| (model, None)).into(),
            Backend::Drm => triskel_drm::render_nodes().into_iter().filter_map(identify).collect(),
        };
        found.retain(|&(model, _)| settings.device.is_none_or(|wanted| wanted == model));
        if found.is_empty() {
            tracing::error!("TRISKEL_BACKEND is \"drm\", but /dev/dri has no GPU that Triskel was asked to drive");
        }
        let cache = settings.cache.map(|settings| Arc::new(ImplicitCache::new(settings)));
        let describe = |(model, node)| {
            let (family, cache_uuid) = (families::of(model), uuid(&format!("{model} {build}")));
            PhysicalDevice {
                model,
                capabilities: family.capabilities(),
                family,
                cache: cache.clone(),
                cache_uuid,
                tuning: settings.tuning,
                node,
                build,
            }
        };
        Ok(found.into_iter().map(describe).collect())
    }

    pub(crate) fn connect(&self) -> io::Result<Arc<dyn Kernel>> {
        self.family.connect(match &self.node {
            Some(path) => Client::open(path)?,
            None => triskel_emulator::open(self.model)?,
        })
    }

    pub fn queue_family(&self) -> vk::QueueFamilyProperties {
        vk::QueueFamilyProperties {
            queue_flags: vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER,
            queue_count: 1,
            timestamp_valid_bits: 64,
            min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
        }
    }

    /// One heap of the host's memory, of one type.
    pub fn memory_properties(&self) -> vk::PhysicalDeviceMemoryProperties {
        use vk::MemoryPropertyFlags as Flags;
        let size = host_memory().map_or(u64::MAX, |bytes| bytes / 4 * 3).min(self.capabilities.max_heap);
        let property_flags = Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        vk::PhysicalDeviceMemoryProperties::default()
            .memory_heaps(&[vk::MemoryHeap { size, flags: vk::MemoryHeapFlags::DEVICE_LOCAL }])
            .memory_types(&[vk::MemoryType { property_flags, heap_index: 0 }])
    }
}

fn identify(path: PathBuf) -> Option<(Model, Option<PathBuf>)> {
    let model = Client::open(&path).and_then(|client| families::identify(&client));
    let model = model.inspect_err(|error| tracing::warn!("cannot use {}: {error}", path.display())).ok()??;
    Some((model, Some(path)))
}

fn host_memory() -> Option<u64> {
    let kib = fs::read_to_string("/proc/meminfo").ok()?.split_whitespace().nth(1)?.parse::<u64>().ok()?;
    Some(kib << 10)
}

fn uuid(name: &str) -> [u8; vk::UUID_SIZE] {
    let hash = blake3::hash(name.as_bytes());
    std::array::from_fn(|index| hash.as_bytes()[index])
}
