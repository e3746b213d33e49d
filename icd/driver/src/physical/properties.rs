//! Properties and limits. The limits of the graphics pipeline stay zero while there is no graphics queue.

use super::{API_VERSION, PhysicalDevice};
use crate::{MAX_SET_DESCRIPTORS, MAX_SETS, c_text};
use ash::vk;
use triskel_family::{BUFFER_ALIGNMENT, MAX_PUSH_CONSTANT_BYTES};

/// Of each type. A family copies only the descriptors that a shader uses, so the count costs nothing.
const STAGE_DESCRIPTORS: u32 = 128;
const LAYOUT_DESCRIPTORS: u32 = 1024;
const DYNAMIC_BUFFERS: u32 = 32;
const INLINE_BLOCKS: u32 = 32;
const INLINE_BLOCK_BYTES: u32 = 4096;

pub struct Properties {
    pub v10: vk::PhysicalDeviceProperties,
    v11: vk::PhysicalDeviceVulkan11Properties<'static>,
    v12: vk::PhysicalDeviceVulkan12Properties<'static>,
    v13: vk::PhysicalDeviceVulkan13Properties<'static>,
}

parts! { Properties:
    PhysicalDeviceVulkan11Properties = v11.device_uuid => v11.max_memory_allocation_size;
    PhysicalDeviceIDProperties = v11.device_uuid => v11.device_luid_valid;
    PhysicalDeviceSubgroupProperties = v11.subgroup_size => v11.subgroup_quad_operations_in_all_stages;
    PhysicalDevicePointClippingProperties = v11.point_clipping_behavior;
    PhysicalDeviceMultiviewProperties = v11.max_multiview_view_count => v11.max_multiview_instance_index;
    PhysicalDeviceProtectedMemoryProperties = v11.protected_no_fault;
    PhysicalDeviceMaintenance3Properties = v11.max_per_set_descriptors => v11.max_memory_allocation_size;

    PhysicalDeviceVulkan12Properties = v12.driver_id => v12.framebuffer_integer_color_sample_counts;
    PhysicalDeviceDriverProperties = v12.driver_id => v12.conformance_version;
    PhysicalDeviceFloatControlsProperties = v12.denorm_behavior_independence => v12.shader_rounding_mode_rtz_float64;
    PhysicalDeviceDescriptorIndexingProperties =
        v12.max_update_after_bind_descriptors_in_all_pools => v12.max_descriptor_set_update_after_bind_input_attachments;
    PhysicalDeviceDepthStencilResolveProperties = v12.supported_depth_resolve_modes => v12.independent_resolve;
    PhysicalDeviceSamplerFilterMinmaxProperties =
        v12.filter_minmax_single_component_formats => v12.filter_minmax_image_component_mapping;
    PhysicalDeviceTimelineSemaphoreProperties = v12.max_timeline_semaphore_value_difference;

    PhysicalDeviceVulkan13Properties = v13.min_subgroup_size => v13.max_buffer_size;
    PhysicalDeviceSubgroupSizeControlProperties = v13.min_subgroup_size => v13.required_subgroup_size_stages;
    PhysicalDeviceInlineUniformBlockProperties =
        v13.max_inline_uniform_block_size => v13.max_descriptor_set_update_after_bind_inline_uniform_blocks;
    PhysicalDeviceShaderIntegerDotProductProperties = v13.integer_dot_product8_bit_unsigned_accelerated
        => v13.integer_dot_product_accumulating_saturating64_bit_mixed_signedness_accelerated;
    PhysicalDeviceTexelBufferAlignmentProperties =
        v13.storage_texel_buffer_offset_alignment_bytes => v13.uniform_texel_buffer_offset_single_texel_alignment;
    PhysicalDeviceMaintenance4Properties = v13.max_buffer_size;
}

impl PhysicalDevice {
    pub fn properties(&self) -> Properties {
        Properties {
            v10: self.properties10(),
            v11: self.properties11(),
            v12: properties12(self.build),
            v13: self.properties13(),
        }
    }

    fn properties10(&self) -> vk::PhysicalDeviceProperties {
        let version = |part: &str| part.parse().unwrap_or(0);
        let [major, minor, patch] =
            [env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"), env!("CARGO_PKG_VERSION_PATCH")]
                .map(version);
        let emulated = if self.node.is_none() { " (emulated)" } else { "" };
        vk::PhysicalDeviceProperties {
            api_version: API_VERSION,
            driver_version: vk::make_api_version(0, major, minor, patch),
            vendor_id: self.capabilities.vendor_id,
            device_id: self.capabilities.device_id,
            device_type: self.capabilities.device_type,
            device_name: c_text(&format!("Triskel {}: {}{emulated}", self.model, self.model.description())),
            pipeline_cache_uuid: self.cache_uuid,
            limits: self.limits(),
            sparse_properties: Default::default(),
        }
    }

    fn limits(&self) -> vk::PhysicalDeviceLimits {
        let gpu = &self.capabilities;
        let one_sample = vk::SampleCountFlags::TYPE_1;
        let buffer_range = gpu.max_allocation.try_into().unwrap_or(u32::MAX);
        vk::PhysicalDeviceLimits {
            max_image_dimension1_d: gpu.max_image_size,
            max_image_dimension2_d: gpu.max_image_size,
            max_image_dimension3_d: gpu.max_3d_image_size,
            max_image_dimension_cube: gpu.max_image_size,
            max_image_array_layers: gpu.max_layers,
            max_texel_buffer_elements: gpu.max_buffer_texels,
            max_uniform_buffer_range: gpu.max_uniform_buffer_range,
            max_storage_buffer_range: buffer_range,
            max_push_constants_size: MAX_PUSH_CONSTANT_BYTES as u32,
            max_memory_allocation_count: 4096,
            max_sampler_allocation_count: 1 << 16,
            buffer_image_granularity: 1,
            max_bound_descriptor_sets: MAX_SETS as u32,
            max_per_stage_descriptor_samplers: STAGE_DESCRIPTORS,
            max_per_stage_descriptor_uniform_buffers: STAGE_DESCRIPTORS,
            max_per_stage_descriptor_storage_buffers: STAGE_DESCRIPTORS,
            max_per_stage_descriptor_sampled_images: STAGE_DESCRIPTORS,
            max_per_stage_descriptor_storage_images: STAGE_DESCRIPTORS,
            max_per_stage_resources: 4 * STAGE_DESCRIPTORS,
            max_descriptor_set_samplers: LAYOUT_DESCRIPTORS,
            max_descriptor_set_uniform_buffers: LAYOUT_DESCRIPTORS,
            max_descriptor_set_uniform_buffers_dynamic: DYNAMIC_BUFFERS,
            max_descriptor_set_storage_buffers: LAYOUT_DESCRIPTORS,
            max_descriptor_set_storage_buffers_dynamic: DYNAMIC_BUFFERS,
            max_descriptor_set_sampled_images: LAYOUT_DESCRIPTORS,
            max_descriptor_set_storage_images: LAYOUT_DESCRIPTORS,
            max_compute_shared_memory_size: gpu.max_shared_bytes,
            max_compute_work_group_count: [triskel_family::MAX_WORKGROUP_COUNT; 3],
            max_compute_work_group_invocations: gpu.max_invocations,
            max_compute_work_group_size: [gpu.max_invocations; 3],
            sub_texel_precision_bits: 8,
            mipmap_precision_bits: 8,
            max_sampler_lod_bias: 14.0,
            max_sampler_anisotropy: 1.0,
            min_memory_map_alignment: 4096,
            min_texel_buffer_offset_alignment: gpu.texel_buffer_alignment,
            min_uniform_buffer_offset_alignment: BUFFER_ALIGNMENT,
            min_storage_buffer_offset_alignment: BUFFER_ALIGNMENT,
            min_texel_offset: -8,
            max_texel_offset: 7,
            min_texel_gather_offset: -8,
            max_texel_gather_offset: 7,
            sampled_image_color_sample_counts: one_sample,
            sampled_image_integer_sample_counts: one_sample,
            sampled_image_depth_sample_counts: one_sample,
            sampled_image_stencil_sample_counts: one_sample,
            storage_image_sample_counts: one_sample,
            timestamp_compute_and_graphics: vk::TRUE,
            timestamp_period: 1.0,
            discrete_queue_priorities: 2,
            optimal_buffer_copy_offset_alignment: BUFFER_ALIGNMENT,
            optimal_buffer_copy_row_pitch_alignment: BUFFER_ALIGNMENT,
            non_coherent_atom_size: 64,
            ..Default::default()
        }
    }

    fn properties11(&self) -> vk::PhysicalDeviceVulkan11Properties<'static> {
        vk::PhysicalDeviceVulkan11Properties::default()
            .device_uuid(super::uuid(&format!("{} {:?}", self.model, self.node)))
            .driver_uuid(super::uuid(self.build))
            .subgroup_size(self.capabilities.subgroup_size)
            .subgroup_supported_stages(vk::ShaderStageFlags::COMPUTE)
            .subgroup_supported_operations(SUBGROUP_OPERATIONS)
            .max_per_set_descriptors(MAX_SET_DESCRIPTORS)
            .max_memory_allocation_size(self.capabilities.max_allocation)
    }

    fn properties13(&self) -> vk::PhysicalDeviceVulkan13Properties<'static> {
        let gpu = &self.capabilities;
        vk::PhysicalDeviceVulkan13Properties::default()
            .min_subgroup_size(*gpu.subgroup_sizes.start())
            .max_subgroup_size(*gpu.subgroup_sizes.end())
            .max_compute_workgroup_subgroups(gpu.max_invocations / gpu.subgroup_sizes.start())
            .required_subgroup_size_stages(vk::ShaderStageFlags::COMPUTE)
            .max_inline_uniform_block_size(INLINE_BLOCK_BYTES)
            .max_per_stage_descriptor_inline_uniform_blocks(INLINE_BLOCKS)
            .max_per_stage_descriptor_update_after_bind_inline_uniform_blocks(INLINE_BLOCKS)
            .max_descriptor_set_inline_uniform_blocks(INLINE_BLOCKS)
            .max_descriptor_set_update_after_bind_inline_uniform_blocks(INLINE_BLOCKS)
            .max_inline_uniform_total_size(INLINE_BLOCKS * INLINE_BLOCK_BYTES)
            .storage_texel_buffer_offset_alignment_bytes(gpu.texel_buffer_alignment)
            .uniform_texel_buffer_offset_alignment_bytes(gpu.texel_buffer_alignment)
            .max_buffer_size(gpu.max_allocation)
    }
}

/// All core operations, from the basic ones to those on quads. The compiler makes up for what a GPU lacks.
const SUBGROUP_OPERATIONS: vk::SubgroupFeatureFlags =
    vk::SubgroupFeatureFlags::from_raw(2 * vk::SubgroupFeatureFlags::QUAD.as_raw() - 1);

/// Triskel has no `VkDriverId` and no conformance version, so both are zero.
fn properties12(build: &str) -> vk::PhysicalDeviceVulkan12Properties<'static> {
    vk::PhysicalDeviceVulkan12Properties {
        driver_name: c_text("Triskel"),
        driver_info: c_text(&format!("{} (build {build})", env!("CARGO_PKG_VERSION"))),
        denorm_behavior_independence: vk::ShaderFloatControlsIndependence::ALL,
        rounding_mode_independence: vk::ShaderFloatControlsIndependence::ALL,
        shader_signed_zero_inf_nan_preserve_float16: vk::TRUE,
        shader_signed_zero_inf_nan_preserve_float32: vk::TRUE,
        shader_denorm_preserve_float16: vk::TRUE,
        shader_denorm_preserve_float32: vk::TRUE,
        shader_rounding_mode_rte_float16: vk::TRUE,
        shader_rounding_mode_rte_float32: vk::TRUE,
        max_timeline_semaphore_value_difference: u64::MAX,
        ..Default::default()
    }
}
