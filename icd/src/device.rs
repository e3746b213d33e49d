//! Devices, their queue, and what all of their objects have in common.

use crate::handle::{Object, Owned};
use crate::instance;
use crate::table::{self, Level};
use crate::valid::{Allocator, Array, Out, Valid};
use ash::vk;
use std::ffi::{c_char, c_void};
use std::ops::{Deref, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{ptr, slice};
use triskel_driver::{self as driver, DEVICE_EXTENSIONS, Extension, Features, PhysicalDevice, Queue, Result};

pub struct Device {
    pub queue: Owned<Queue>,
    core: Arc<driver::Device>,
    extensions: Vec<Extension>,
}

impl Deref for Device {
    type Target = Arc<driver::Device>;

    fn deref(&self) -> &Arc<driver::Device> {
        &self.core
    }
}

pub fn create(
    physical: &Arc<PhysicalDevice>,
    info: &Valid<vk::DeviceCreateInfo>,
    _: Allocator,
    out: Out<vk::Device>,
) -> Result<()> {
    let extensions =
        instance::enable(DEVICE_EXTENSIONS, array!(info.pp_enabled_extension_names[enabled_extension_count]))?;
    let enabled = enabled_features(&physical.features(), info)?;
    let core = Arc::new(driver::Device::open(physical.clone(), &enabled)?);
    out.create(Device { queue: Owned::new(Queue::start(core.clone())?), core, extensions })
}

/// The features that the application asks for in any of their structures, if all of them are offered.
fn enabled_features(offered: &Features, info: &Valid<vk::DeviceCreateInfo>) -> Result<Features> {
    let first = (!info.p_enabled_features.is_null()).then(|| (Features::V10, info.p_enabled_features.cast::<c_void>()));
    let chained = info.chain().map(|link| (link.structure_type(), link.payload().cast_const()));
    let mut enabled = Features::default();
    for (structure_type, payload) in first.into_iter().chain(chained) {
        let Some(Range { start, end }) = Features::part(structure_type) else { continue };
        let count = (end - start) / size_of::<vk::Bool32>();
        // SAFETY: a feature structure's payload is this many booleans, as is this part of any `Features`.
        let (wanted, offered, enabled): (&[vk::Bool32], &[vk::Bool32], &mut [vk::Bool32]) = unsafe {
            (
                slice::from_raw_parts(payload.cast(), count),
                slice::from_raw_parts(ptr::from_ref(offered).byte_add(start).cast(), count),
                slice::from_raw_parts_mut(ptr::from_mut(&mut enabled).byte_add(start).cast(), count),
            )
        };
        for index in (0..count).filter(|&index| wanted[index] != vk::FALSE) {
            if offered[index] == vk::FALSE {
                tracing::warn!("feature {index} of {structure_type:?} is not offered");
                return Err(vk::Result::ERROR_FEATURE_NOT_PRESENT);
            }
            enabled[index] = vk::TRUE;
        }
    }
    Ok(enabled)
}

pub fn destroy_root<T: Object>(_: Option<Owned<T>>, _: Allocator) {}

pub fn destroy<T: Object>(_: &Arc<Device>, _: Option<Owned<T>>, _: Allocator) {}

pub fn proc_address(device: &Arc<Device>, name: Array<c_char>) -> vk::PFN_vkVoidFunction {
    let enabled = |name: &_| device.extensions.iter().any(|extension| extension.name == name);
    table::find(name.string().to_bytes(), |level| level == Level::Device, enabled)
}

pub fn queue(device: &Arc<Device>, _family: u32, _index: u32, out: Out<vk::Queue>) {
    out.set(device.queue.handle());
}

pub fn queue2(device: &Arc<Device>, info: &Valid<vk::DeviceQueueInfo2>, out: Out<vk::Queue>) {
    out.set(if info.flags.is_empty() { device.queue.handle() } else { vk::Queue::null() });
}

/// A device is its own only peer.
pub fn peer_memory_features(_: &Arc<Device>, _: u32, _: u32, _: u32, out: Out<vk::PeerMemoryFeatureFlags>) {
    use vk::PeerMemoryFeatureFlags as Peer;
    out.set(Peer::COPY_SRC | Peer::COPY_DST | Peer::GENERIC_SRC | Peer::GENERIC_DST);
}

/// Its number is never used again, so a new slot reads zero on every object.
pub struct PrivateDataSlot(u64);

pub fn create_private_data_slot(
    _: &Arc<Device>,
    _: &Valid<vk::PrivateDataSlotCreateInfo>,
    _: Allocator,
    out: Out<vk::PrivateDataSlot>,
) -> Result<()> {
    static SLOTS: AtomicU64 = AtomicU64::new(0);
    out.create(PrivateDataSlot(SLOTS.fetch_add(1, Ordering::Relaxed)))
}

pub fn set_private_data(
    _: &Arc<Device>,
    _: vk::ObjectType,
    handle: Valid<u64>,
    slot: &Arc<PrivateDataSlot>,
    data: u64,
) -> Result<()> {
    handle.header().private_data.lock().insert(slot.0, data);
    Ok(())
}

pub fn private_data(
    _: &Arc<Device>,
    _: vk::ObjectType,
    handle: Valid<u64>,
    slot: &Arc<PrivateDataSlot>,
    out: Out<u64>,
) {
    out.set(handle.header().private_data.lock().get(&slot.0).copied().unwrap_or(0));
}
