//! `VkPipelineCache`. Its data is Vulkan's header, then [entries](super::entry) in the order of their keys.

use super::{Key, entry};
use crate::PhysicalDevice;
use ash::vk;
use parking_lot::RwLock;
use std::collections::BTreeMap;
use std::sync::Arc;
use triskel_compiler::Program;

pub struct PipelineCache {
    header: Vec<u8>,
    programs: RwLock<BTreeMap<Key, Arc<Program>>>,
}

impl PipelineCache {
    /// Data from another device or build gives an empty cache.
    pub fn new(physical: &PhysicalDevice, data: &[u8]) -> PipelineCache {
        let length = size_of::<vk::PipelineCacheHeaderVersionOne>() as u32;
        let version = vk::PipelineCacheHeaderVersion::ONE.as_raw() as u32;
        let words = [length, version, physical.capabilities.vendor_id, physical.capabilities.device_id];
        let header = [words.map(u32::to_le_bytes).as_flattened(), &physical.cache_uuid].concat();
        let entries = entry::decode(data.strip_prefix(&*header).unwrap_or_default());
        let programs = RwLock::new(entries.map(|(key, program)| (key, Arc::new(program))).collect());
        PipelineCache { header, programs }
    }

    /// As many whole entries as fit in `room` bytes, and whether that is all of them.
    pub fn data(&self, room: usize) -> (Vec<u8>, bool) {
        let programs = self.programs.read();
        let entries = programs.iter().map(|(key, program)| entry::encode(key, program));
        let mut data = Vec::new();
        for part in std::iter::once(self.header.clone()).chain(entries) {
            if data.len() + part.len() > room {
                return (data, false);
            }
            data.extend(part);
        }
        (data, true)
    }

    pub fn merge(&self, other: &PipelineCache) {
        let programs = other.programs.read().clone();
        self.programs.write().extend(programs);
    }

    pub(super) fn get(&self, key: &Key) -> Option<Arc<Program>> {
        self.programs.read().get(key).cloned()
    }

    pub(super) fn insert(&self, key: Key, program: Arc<Program>) {
        self.programs.write().insert(key, program);
    }
}
