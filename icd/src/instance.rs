//! Instances, and what a physical device says about itself.

use crate::handle::Owned;
use crate::valid::{Allocator, Array, Out, Valid};
use ash::vk;
use std::ffi::c_char;
use std::sync::Arc;
use triskel_driver::{API_VERSION, DEVICE_EXTENSIONS, Extension, INSTANCE_EXTENSIONS, PhysicalDevice, Result};

pub struct Instance {
    physical_devices: Vec<Owned<PhysicalDevice>>,
}

type Physical<'a> = &'a Arc<PhysicalDevice>;

pub fn version(out: Out<u32>) -> Result<()> {
    out.set(API_VERSION);
    Ok(())
}

pub fn extensions(layer: Array<c_char>, count: &mut Valid<u32>, out: Out<vk::ExtensionProperties>) -> Result<()> {
    list_extensions(INSTANCE_EXTENSIONS, layer, count, out)
}

pub fn device_extensions(
    _: Physical,
    layer: Array<c_char>,
    count: &mut Valid<u32>,
    out: Out<vk::ExtensionProperties>,
) -> Result<()> {
    list_extensions(DEVICE_EXTENSIONS, layer, count, out)
}

fn list_extensions(
    extensions: &[Extension],
    layer: Array<c_char>,
    count: &mut Valid<u32>,
    out: Out<vk::ExtensionProperties>,
) -> Result<()> {
    if !layer.is_null() {
        return Err(vk::Result::ERROR_LAYER_NOT_PRESENT);
    }
    out.list(count, extensions.iter().map(Extension::properties))
}

/// The extensions that the application names, if all of them are offered.
pub fn enable(offered: &[Extension], names: &[Array<c_char>]) -> Result<Vec<Extension>> {
    let find = |name: &Array<c_char>| offered.iter().find(|extension| extension.name == name.string()).copied();
    names.iter().map(|name| find(name).ok_or(vk::Result::ERROR_EXTENSION_NOT_PRESENT)).collect()
}

pub fn create(info: &Valid<vk::InstanceCreateInfo>, _: Allocator, out: Out<vk::Instance>) -> Result<()> {
    enable(INSTANCE_EXTENSIONS, array!(info.pp_enabled_extension_names[enabled_extension_count]))?;
    let found = PhysicalDevice::enumerate(env!("TRISKEL_BUILD"))?;
    out.create(Instance { physical_devices: found.into_iter().map(Owned::new).collect() })
}

pub fn physical_devices(instance: &Arc<Instance>, count: &mut Valid<u32>, out: Out<vk::PhysicalDevice>) -> Result<()> {
    out.list(count, instance.physical_devices.iter().map(Owned::handle))
}

pub fn physical_device_groups(
    instance: &Arc<Instance>,
    count: &mut Valid<u32>,
    out: Out<vk::PhysicalDeviceGroupProperties>,
) -> Result<()> {
    out.list_into(count, &instance.physical_devices, |group, physical| {
        group.physical_device_count = 1;
        group.physical_devices = Default::default();
        group.physical_devices[0] = physical.handle();
        group.subset_allocation = vk::FALSE;
    })
}

pub fn features(physical: Physical, out: Out<vk::PhysicalDeviceFeatures>) {
    out.set(physical.features().v10);
}

pub fn features2(physical: Physical, out: &mut Valid<vk::PhysicalDeviceFeatures2>) {
    let features = physical.features();
    out.features = features.v10;
    fill_chain(out, &features, triskel_driver::Features::part);
}

pub fn properties(physical: Physical, out: Out<vk::PhysicalDeviceProperties>) {
    out.set(physical.properties().v10);
}

pub fn properties2(physical: Physical, out: &mut Valid<vk::PhysicalDeviceProperties2>) {
    let properties = physical.properties();
    out.properties = properties.v10;
    fill_chain(out, &properties, triskel_driver::Properties::part);
}

/// Copies to each structure of a chain the bytes of `all` that `part` names for its type.
fn fill_chain<Head: vk::TaggedStructure, All>(
    head: &mut Valid<Head>,
    all: &All,
    part: fn(vk::StructureType) -> Option<std::ops::Range<usize>>,
) {
    for link in head.chain() {
        if let Some(bytes) = part(link.structure_type()) {
            // SAFETY: the range lies in `all`, and is laid out as the fields after this structure's header are.
            unsafe {
                let source = std::ptr::from_ref(all).byte_add(bytes.start);
                link.payload().copy_from_nonoverlapping(source.cast(), bytes.len());
            }
        }
    }
}

pub fn queue_families(physical: Physical, count: &mut Valid<u32>, out: Out<vk::QueueFamilyProperties>) {
    _ = out.list(count, [physical.queue_family()]);
}

pub fn queue_families2(physical: Physical, count: &mut Valid<u32>, out: Out<vk::QueueFamilyProperties2>) {
    _ = out.list_into(count, [physical.queue_family()], |out, family| out.queue_family_properties = family);
}

pub fn memory_properties(physical: Physical, out: Out<vk::PhysicalDeviceMemoryProperties>) {
    out.set(physical.memory_properties());
}

pub fn memory_properties2(physical: Physical, out: &mut Valid<vk::PhysicalDeviceMemoryProperties2>) {
    out.memory_properties = physical.memory_properties();
}

pub fn format_properties(physical: Physical, format: vk::Format, out: Out<vk::FormatProperties>) {
    out.set(physical.format_features(format).narrow());
}

pub fn format_properties2(physical: Physical, format: vk::Format, out: &mut Valid<vk::FormatProperties2>) {
    let features = physical.format_features(format);
    out.format_properties = features.narrow();
    if let Some(wide) = out.find_mut::<vk::FormatProperties3>() {
        wide.linear_tiling_features = features.linear;
        wide.optimal_tiling_features = features.optimal;
        wide.buffer_features = features.buffer;
    }
}

pub fn image_format_properties(
    physical: Physical,
    format: vk::Format,
    ty: vk::ImageType,
    tiling: vk::ImageTiling,
    usage: vk::ImageUsageFlags,
    flags: vk::ImageCreateFlags,
    out: &mut Valid<vk::ImageFormatProperties>,
) -> Result<()> {
    let info = vk::PhysicalDeviceImageFormatInfo2 { format, ty, tiling, usage, flags, ..Default::default() };
    let limits = physical.image_limits(&info);
    **out = limits.unwrap_or_default();
    limits.map(drop)
}

pub fn image_format_properties2(
    physical: Physical,
    info: &Valid<vk::PhysicalDeviceImageFormatInfo2>,
    out: &mut Valid<vk::ImageFormatProperties2>,
) -> Result<()> {
    let external = info.find::<vk::PhysicalDeviceExternalImageFormatInfo>();
    let limits = match external {
        Some(external) if !external.handle_type.is_empty() => Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED),
        _ => physical.image_limits(info),
    };
    out.image_format_properties = limits.unwrap_or_default();
    if let Some(external) = out.find_mut::<vk::ExternalImageFormatProperties>() {
        external.external_memory_properties = Default::default();
    }
    if let Some(conversion) = out.find_mut::<vk::SamplerYcbcrConversionImageFormatProperties>() {
        conversion.combined_image_sampler_descriptor_count = 1;
    }
    limits.map(drop)
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub fn sparse_format_properties(
    _: Physical,
    _: vk::Format,
    _: vk::ImageType,
    _: Valid<vk::SampleCountFlags>,
    _: vk::ImageUsageFlags,
    _: vk::ImageTiling,
    count: Out<u32>,
    _: Out<vk::SparseImageFormatProperties>,
) {
    count.set(0);
}

pub fn sparse_format_properties2(
    _: Physical,
    _: &Valid<vk::PhysicalDeviceSparseImageFormatInfo2>,
    count: Out<u32>,
    _: Out<vk::SparseImageFormatProperties2>,
) {
    count.set(0);
}

pub fn external_buffer_properties(
    _: Physical,
    info: &Valid<vk::PhysicalDeviceExternalBufferInfo>,
    out: &mut Valid<vk::ExternalBufferProperties>,
) {
    out.external_memory_properties = vk::ExternalMemoryProperties::default().compatible_handle_types(info.handle_type);
}

pub fn external_fence_properties(
    _: Physical,
    _: &Valid<vk::PhysicalDeviceExternalFenceInfo>,
    out: &mut Valid<vk::ExternalFenceProperties>,
) {
    **out = vk::ExternalFenceProperties { p_next: out.p_next, ..Default::default() };
}

pub fn external_semaphore_properties(
    _: Physical,
    _: &Valid<vk::PhysicalDeviceExternalSemaphoreInfo>,
    out: &mut Valid<vk::ExternalSemaphoreProperties>,
) {
    **out = vk::ExternalSemaphoreProperties { p_next: out.p_next, ..Default::default() };
}

pub fn tools(_: Physical, count: &mut Valid<u32>, out: Out<vk::PhysicalDeviceToolProperties>) -> Result<()> {
    out.list(count, [])
}
