//! Descriptor set layouts, pools, sets and updates.

use crate::device::Device;
use crate::handle::Pool;
use crate::valid::{Allocator, Array, Out, Valid};
use ash::vk::{self, DescriptorType as Type};
use std::ffi::c_void;
use std::sync::Arc;
use triskel_driver::{BindingInfo, Descriptor, DescriptorSet, Position, Result, SetLayout};

pub struct DescriptorPool {
    sets: Pool<DescriptorSet>,
    max_sets: usize,
}

pub struct Template(Vec<vk::DescriptorUpdateTemplateEntry>);

pub fn create_layout(
    _: &Arc<Device>,
    info: &Valid<vk::DescriptorSetLayoutCreateInfo>,
    _: Allocator,
    out: Out<vk::DescriptorSetLayout>,
) -> Result<()> {
    out.create(SetLayout::new(bindings(info)).ok_or(vk::Result::ERROR_OUT_OF_HOST_MEMORY)?)
}

pub fn layout_support(
    _: &Arc<Device>,
    info: &Valid<vk::DescriptorSetLayoutCreateInfo>,
    out: &mut Valid<vk::DescriptorSetLayoutSupport>,
) {
    out.supported = SetLayout::new(bindings(info)).is_some().into();
    if let Some(variable) = out.find_mut::<vk::DescriptorSetVariableDescriptorCountLayoutSupport>() {
        variable.max_variable_descriptor_count = 0;
    }
}

fn bindings(info: &Valid<vk::DescriptorSetLayoutCreateInfo>) -> Vec<BindingInfo> {
    let convert = |binding: &Valid<vk::DescriptorSetLayoutBinding>| {
        let ty = binding.descriptor_type;
        let has_samplers = matches!(ty, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER);
        let samplers = if has_samplers { array!(binding.p_immutable_samplers[descriptor_count]) } else { &[] };
        let samplers = samplers.iter().map(|sampler| sampler.object().state.clone()).collect();
        BindingInfo { number: binding.binding, ty, count: binding.descriptor_count, samplers }
    };
    array!(info.p_bindings[binding_count]).iter().map(convert).collect()
}

pub fn create_pool(
    _: &Arc<Device>,
    info: &Valid<vk::DescriptorPoolCreateInfo>,
    _: Allocator,
    out: Out<vk::DescriptorPool>,
) -> Result<()> {
    out.create(DescriptorPool { sets: Pool::new(), max_sets: info.max_sets as usize })
}

pub fn reset_pool(_: &Arc<Device>, pool: &Arc<DescriptorPool>, _: Valid<vk::DescriptorPoolResetFlags>) -> Result<()> {
    pool.sets.clear();
    Ok(())
}

pub fn allocate_sets(
    _: &Arc<Device>,
    info: &Valid<vk::DescriptorSetAllocateInfo>,
    out: Out<vk::DescriptorSet>,
) -> Result<()> {
    let pool = object!(info.descriptor_pool);
    let layouts = array!(info.p_set_layouts[descriptor_set_count]);
    let fits = pool.sets.count() + layouts.len() <= pool.max_sets;
    for (index, layout) in layouts.iter().enumerate() {
        let set = fits.then(|| pool.sets.add(DescriptorSet::new(layout.object().clone())));
        out.set_at(index, set.unwrap_or_default());
    }
    if fits { Ok(()) } else { Err(vk::Result::ERROR_OUT_OF_POOL_MEMORY) }
}

pub fn free_sets(
    _: &Arc<Device>,
    pool: &Arc<DescriptorPool>,
    count: u32,
    sets: Array<vk::DescriptorSet>,
) -> Result<()> {
    pool.sets.free(sets.plain(count));
    Ok(())
}

pub fn update_sets(
    _: &Arc<Device>,
    write_count: u32,
    writes: Array<vk::WriteDescriptorSet>,
    copy_count: u32,
    copies: Array<vk::CopyDescriptorSet>,
) {
    writes.slice(write_count).iter().for_each(write);
    for copy in copies.slice(copy_count) {
        let from = Position { binding: copy.src_binding, element: copy.src_array_element };
        let to = Position { binding: copy.dst_binding, element: copy.dst_array_element };
        object!(copy.dst_set).copy(to, object!(copy.src_set), from, copy.descriptor_count);
    }
}

/// A write is a template of one entry.
fn write(write: &Valid<vk::WriteDescriptorSet>) {
    let (data, stride) = match write.descriptor_type {
        Type::INLINE_UNIFORM_BLOCK => {
            let Some(block) = write.find::<vk::WriteDescriptorSetInlineUniformBlock>() else { return };
            (*field!(block.p_data), 1)
        }
        Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => {
            (field!(write.p_texel_buffer_view).untyped(), size_of::<vk::BufferView>())
        }
        ty if is_buffer(ty) => (field!(write.p_buffer_info).untyped(), size_of::<vk::DescriptorBufferInfo>()),
        _ => (field!(write.p_image_info).untyped(), size_of::<vk::DescriptorImageInfo>()),
    };
    let entry = vk::DescriptorUpdateTemplateEntry {
        dst_binding: write.dst_binding,
        dst_array_element: write.dst_array_element,
        descriptor_count: write.descriptor_count,
        descriptor_type: write.descriptor_type,
        offset: 0,
        stride,
    };
    apply(object!(write.dst_set), &entry, data);
}

pub fn create_template(
    _: &Arc<Device>,
    info: &Valid<vk::DescriptorUpdateTemplateCreateInfo>,
    _: Allocator,
    out: Out<vk::DescriptorUpdateTemplate>,
) -> Result<()> {
    out.create(Template(field!(info.p_descriptor_update_entries).plain(info.descriptor_update_entry_count).to_vec()))
}

pub fn update_with_template(_: &Arc<Device>, set: &Arc<DescriptorSet>, template: &Arc<Template>, data: Array<c_void>) {
    template.0.iter().for_each(|entry| apply(set, entry, data));
}

fn apply(set: &DescriptorSet, entry: &vk::DescriptorUpdateTemplateEntry, data: Array<c_void>) {
    let at = Position { binding: entry.dst_binding, element: entry.dst_array_element };
    let data = data.skip(entry.offset);
    if entry.descriptor_type == Type::INLINE_UNIFORM_BLOCK {
        return set.write_inline(at, data.bytes(entry.descriptor_count));
    }
    let with_sampler = !set.has_immutable_samplers(at);
    let read = |index| read_descriptor(entry.descriptor_type, data.skip(index * entry.stride), with_sampler);
    set.write(at, (0..entry.descriptor_count as usize).map(read));
}

fn read_descriptor(ty: Type, data: Array<c_void>, with_sampler: bool) -> Descriptor {
    if is_buffer(ty) {
        let info = &data.read::<vk::DescriptorBufferInfo>();
        let range = field!(info.buffer).optional().map(|buffer| buffer.range(info.offset, info.range));
        return range.map_or(Descriptor::Empty, Descriptor::Buffer);
    }
    if matches!(ty, Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER) {
        let texture = data.read::<vk::BufferView>().optional().map(|view| view.texture.clone());
        return Descriptor::Image { texture, sampler: None };
    }
    let info = &data.read::<vk::DescriptorImageInfo>();
    let has_sampler = with_sampler && matches!(ty, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER);
    let sampler = if has_sampler { field!(info.sampler).optional() } else { None };
    let view = if ty == Type::SAMPLER { None } else { field!(info.image_view).optional() };
    Descriptor::Image {
        texture: view.map(|view| if ty == Type::STORAGE_IMAGE { &view.storage } else { &view.sampled }).cloned(),
        sampler: sampler.map(|sampler| sampler.state.clone()),
    }
}

fn is_buffer(ty: Type) -> bool {
    matches!(
        ty,
        Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER | Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC
    )
}
