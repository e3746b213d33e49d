//! Memory, buffers, images, their views, and samplers.

use crate::device::Device;
use crate::valid::{Allocator, Array, Out, Valid};
use ash::vk;
use std::ffi::c_void;
use std::sync::Arc;
use triskel_driver::{Buffer, BufferView, Image, ImageView, Memory, Result, Sampler};

pub fn allocate_memory(
    device: &Arc<Device>,
    info: &Valid<vk::MemoryAllocateInfo>,
    _: Allocator,
    out: Out<vk::DeviceMemory>,
) -> Result<()> {
    let flags = info.find::<vk::MemoryAllocateFlagsInfo>().map(|more| more.flags).unwrap_or_default();
    out.create(Memory::allocate(device, info.allocation_size, flags.contains(vk::MemoryAllocateFlags::DEVICE_ADDRESS))?)
}

pub fn map_memory(
    _: &Arc<Device>,
    memory: &Arc<Memory>,
    offset: u64,
    _size: u64,
    _: Valid<vk::MemoryMapFlags>,
    out: Out<*mut c_void>,
) -> Result<()> {
    out.set(memory.host_address().wrapping_add(offset as usize).cast());
    Ok(())
}

/// Memory stays mapped until it is freed.
pub fn unmap_memory(_: &Arc<Device>, _: &Arc<Memory>) {}

/// All memory is coherent.
pub fn synchronize_mapped_ranges(_: &Arc<Device>, _: u32, _: Array<vk::MappedMemoryRange>) -> Result<()> {
    Ok(())
}

/// No memory is allocated lazily.
pub fn memory_commitment(_: &Arc<Device>, _: &Arc<Memory>, out: Out<u64>) {
    out.set(0);
}

pub fn create_buffer(
    device: &Arc<Device>,
    info: &Valid<vk::BufferCreateInfo>,
    _: Allocator,
    out: Out<vk::Buffer>,
) -> Result<()> {
    out.create(Buffer::new(device, info.size)?)
}

pub fn buffer_requirements(device: &Arc<Device>, buffer: &Arc<Buffer>, out: Out<vk::MemoryRequirements>) {
    out.set(Buffer::requirements(device, buffer.size));
}

pub fn buffer_requirements2(
    device: &Arc<Device>,
    info: &Valid<vk::BufferMemoryRequirementsInfo2>,
    out: &mut Valid<vk::MemoryRequirements2>,
) {
    report(out, Buffer::requirements(device, object!(info.buffer).size));
}

pub fn planned_buffer_requirements(
    device: &Arc<Device>,
    info: &Valid<vk::DeviceBufferMemoryRequirements>,
    out: &mut Valid<vk::MemoryRequirements2>,
) {
    let size = field!(info.p_create_info).target().map_or(0, |plan| plan.size);
    report(out, Buffer::requirements(device, size));
}

fn report(out: &mut Valid<vk::MemoryRequirements2>, requirements: vk::MemoryRequirements) {
    out.memory_requirements = requirements;
    if let Some(dedicated) = out.find_mut::<vk::MemoryDedicatedRequirements>() {
        dedicated.prefers_dedicated_allocation = vk::FALSE;
        dedicated.requires_dedicated_allocation = vk::FALSE;
    }
}

pub fn bind_buffer(_: &Arc<Device>, buffer: &Arc<Buffer>, memory: &Arc<Memory>, offset: u64) -> Result<()> {
    buffer.place.bind(memory, offset);
    Ok(())
}

pub fn bind_buffers(device: &Arc<Device>, count: u32, infos: Array<vk::BindBufferMemoryInfo>) -> Result<()> {
    let bind = |info: &Valid<vk::BindBufferMemoryInfo>| {
        bind_buffer(device, object!(info.buffer), object!(info.memory), info.memory_offset)
    };
    infos.slice(count).iter().try_for_each(bind)
}

pub fn buffer_address(_: &Arc<Device>, info: &Valid<vk::BufferDeviceAddressInfo>) -> u64 {
    object!(info.buffer).place.address()
}

/// Capture and replay is not offered.
pub fn opaque_capture_address<Info>(_: &Arc<Device>, _: &Valid<Info>) -> u64 {
    0
}

pub fn create_buffer_view(
    device: &Arc<Device>,
    info: &Valid<vk::BufferViewCreateInfo>,
    _: Allocator,
    out: Out<vk::BufferView>,
) -> Result<()> {
    out.create(BufferView::new(device, object!(info.buffer).range(info.offset, info.range), info.format)?)
}

pub fn create_image(
    device: &Arc<Device>,
    info: &Valid<vk::ImageCreateInfo>,
    _: Allocator,
    out: Out<vk::Image>,
) -> Result<()> {
    out.create(Image::new(device, info)?)
}

pub fn image_requirements(_: &Arc<Device>, image: &Arc<Image>, out: Out<vk::MemoryRequirements>) {
    out.set(image.requirements());
}

pub fn image_requirements2(
    _: &Arc<Device>,
    info: &Valid<vk::ImageMemoryRequirementsInfo2>,
    out: &mut Valid<vk::MemoryRequirements2>,
) {
    report(out, object!(info.image).requirements());
}

pub fn planned_image_requirements(
    device: &Arc<Device>,
    info: &Valid<vk::DeviceImageMemoryRequirements>,
    out: &mut Valid<vk::MemoryRequirements2>,
) {
    let image = field!(info.p_create_info).target().and_then(|plan| Image::new(device, plan).ok());
    report(out, image.map(|image| image.requirements()).unwrap_or_default());
}

/// No image is sparse.
pub fn sparse_requirements<Which, Requirements>(
    _: &Arc<Device>,
    _: Valid<Which>,
    count: Out<u32>,
    _: Out<Requirements>,
) {
    count.set(0);
}

pub fn subresource_layout(
    _: &Arc<Device>,
    image: &Arc<Image>,
    _: &Valid<vk::ImageSubresource>,
    out: Out<vk::SubresourceLayout>,
) {
    out.set(image.linear_layout());
}

pub fn bind_image(_: &Arc<Device>, image: &Arc<Image>, memory: &Arc<Memory>, offset: u64) -> Result<()> {
    image.place.bind(memory, offset);
    Ok(())
}

pub fn bind_images(device: &Arc<Device>, count: u32, infos: Array<vk::BindImageMemoryInfo>) -> Result<()> {
    let bind = |info: &Valid<vk::BindImageMemoryInfo>| {
        bind_image(device, object!(info.image), object!(info.memory), info.memory_offset)
    };
    infos.slice(count).iter().try_for_each(bind)
}

pub fn create_image_view(
    device: &Arc<Device>,
    info: &Valid<vk::ImageViewCreateInfo>,
    _: Allocator,
    out: Out<vk::ImageView>,
) -> Result<()> {
    out.create(ImageView::new(device, object!(info.image), info)?)
}

pub fn create_sampler(
    device: &Arc<Device>,
    info: &Valid<vk::SamplerCreateInfo>,
    _: Allocator,
    out: Out<vk::Sampler>,
) -> Result<()> {
    out.create(Sampler::new(device, info))
}
