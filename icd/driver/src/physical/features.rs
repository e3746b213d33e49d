//! The features and extensions that the driver offers.

use super::PhysicalDevice;
use crate::c_text;
use ash::{ext, khr, vk};
use std::ffi::CStr;

#[derive(Clone, Copy)]
pub struct Extension {
    pub name: &'static CStr,
    version: u32,
}

impl Extension {
    pub fn properties(&self) -> vk::ExtensionProperties {
        vk::ExtensionProperties { extension_name: c_text(&self.name.to_string_lossy()), spec_version: self.version }
    }
}

macro_rules! extensions {
    ($($vendor:ident::$name:ident,)+) => {
        &[$(Extension { name: $vendor::$name::NAME, version: $vendor::$name::SPEC_VERSION }),+]
    };
}

pub const INSTANCE_EXTENSIONS: &[Extension] = extensions![
    khr::device_group_creation,
    khr::external_fence_capabilities,
    khr::external_memory_capabilities,
    khr::external_semaphore_capabilities,
    khr::get_physical_device_properties2,
];

pub const DEVICE_EXTENSIONS: &[Extension] = extensions![
    khr::_16bit_storage,
    khr::_8bit_storage,
    khr::bind_memory2,
    khr::buffer_device_address,
    khr::copy_commands2,
    khr::dedicated_allocation,
    khr::descriptor_update_template,
    khr::device_group,
    khr::driver_properties,
    khr::format_feature_flags2,
    khr::get_memory_requirements2,
    khr::image_format_list,
    khr::maintenance1,
    khr::maintenance2,
    khr::maintenance3,
    khr::maintenance4,
    khr::pipeline_executable_properties,
    khr::relaxed_block_layout,
    khr::sampler_mirror_clamp_to_edge,
    khr::shader_float16_int8,
    khr::shader_float_controls,
    khr::shader_integer_dot_product,
    khr::shader_non_semantic_info,
    khr::shader_subgroup_extended_types,
    khr::spirv_1_4,
    khr::storage_buffer_storage_class,
    khr::synchronization2,
    khr::timeline_semaphore,
    khr::uniform_buffer_standard_layout,
    khr::variable_pointers,
    khr::vulkan_memory_model,
    khr::workgroup_memory_explicit_layout,
    khr::zero_initialize_workgroup_memory,
    ext::host_query_reset,
    ext::image_robustness,
    ext::inline_uniform_block,
    ext::pipeline_creation_cache_control,
    ext::pipeline_creation_feedback,
    ext::private_data,
    ext::scalar_block_layout,
    ext::subgroup_size_control,
    ext::texel_buffer_alignment,
    ext::tooling_info,
];

#[derive(Default)]
pub struct Features {
    pub v10: vk::PhysicalDeviceFeatures,
    v11: vk::PhysicalDeviceVulkan11Features<'static>,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub(crate) v13: vk::PhysicalDeviceVulkan13Features<'static>,
    pipeline_executable_info: vk::Bool32,
    texel_buffer_alignment: vk::Bool32,
    workgroup_memory_explicit_layout: [vk::Bool32; 4],
}

impl Features {
    /// The structure whose payload is a `VkPhysicalDeviceFeatures`.
    pub const V10: vk::StructureType = vk::StructureType::PHYSICAL_DEVICE_FEATURES_2;
}

parts! { Features:
    PhysicalDeviceFeatures2 = v10;
    PhysicalDeviceVulkan11Features = v11.storage_buffer16_bit_access => v11.shader_draw_parameters;
    PhysicalDevice16BitStorageFeatures = v11.storage_buffer16_bit_access => v11.storage_input_output16;
    PhysicalDeviceMultiviewFeatures = v11.multiview => v11.multiview_tessellation_shader;
    PhysicalDeviceVariablePointersFeatures = v11.variable_pointers_storage_buffer => v11.variable_pointers;
    PhysicalDeviceProtectedMemoryFeatures = v11.protected_memory;
    PhysicalDeviceSamplerYcbcrConversionFeatures = v11.sampler_ycbcr_conversion;
    PhysicalDeviceShaderDrawParametersFeatures = v11.shader_draw_parameters;

    PhysicalDeviceVulkan12Features = v12.sampler_mirror_clamp_to_edge => v12.subgroup_broadcast_dynamic_id;
    PhysicalDevice8BitStorageFeatures = v12.storage_buffer8_bit_access => v12.storage_push_constant8;
    PhysicalDeviceShaderAtomicInt64Features = v12.shader_buffer_int64_atomics => v12.shader_shared_int64_atomics;
    PhysicalDeviceShaderFloat16Int8Features = v12.shader_float16 => v12.shader_int8;
    PhysicalDeviceDescriptorIndexingFeatures =
        v12.shader_input_attachment_array_dynamic_indexing => v12.runtime_descriptor_array;
    PhysicalDeviceScalarBlockLayoutFeatures = v12.scalar_block_layout;
    PhysicalDeviceImagelessFramebufferFeatures = v12.imageless_framebuffer;
    PhysicalDeviceUniformBufferStandardLayoutFeatures = v12.uniform_buffer_standard_layout;
    PhysicalDeviceShaderSubgroupExtendedTypesFeatures = v12.shader_subgroup_extended_types;
    PhysicalDeviceSeparateDepthStencilLayoutsFeatures = v12.separate_depth_stencil_layouts;
    PhysicalDeviceHostQueryResetFeatures = v12.host_query_reset;
    PhysicalDeviceTimelineSemaphoreFeatures = v12.timeline_semaphore;
    PhysicalDeviceBufferDeviceAddressFeatures = v12.buffer_device_address => v12.buffer_device_address_multi_device;
    PhysicalDeviceVulkanMemoryModelFeatures =
        v12.vulkan_memory_model => v12.vulkan_memory_model_availability_visibility_chains;

    PhysicalDeviceVulkan13Features = v13.robust_image_access => v13.maintenance4;
    PhysicalDeviceImageRobustnessFeatures = v13.robust_image_access;
    PhysicalDeviceInlineUniformBlockFeatures =
        v13.inline_uniform_block => v13.descriptor_binding_inline_uniform_block_update_after_bind;
    PhysicalDevicePipelineCreationCacheControlFeatures = v13.pipeline_creation_cache_control;
    PhysicalDevicePrivateDataFeatures = v13.private_data;
    PhysicalDeviceShaderDemoteToHelperInvocationFeatures = v13.shader_demote_to_helper_invocation;
    PhysicalDeviceShaderTerminateInvocationFeatures = v13.shader_terminate_invocation;
    PhysicalDeviceSubgroupSizeControlFeatures = v13.subgroup_size_control => v13.compute_full_subgroups;
    PhysicalDeviceSynchronization2Features = v13.synchronization2;
    PhysicalDeviceTextureCompressionASTCHDRFeatures = v13.texture_compression_astc_hdr;
    PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures = v13.shader_zero_initialize_workgroup_memory;
    PhysicalDeviceDynamicRenderingFeatures = v13.dynamic_rendering;
    PhysicalDeviceShaderIntegerDotProductFeatures = v13.shader_integer_dot_product;
    PhysicalDeviceMaintenance4Features = v13.maintenance4;

    PhysicalDevicePipelineExecutablePropertiesFeaturesKHR = pipeline_executable_info;
    PhysicalDeviceTexelBufferAlignmentFeaturesEXT = texel_buffer_alignment;
    PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR = workgroup_memory_explicit_layout;
}

impl PhysicalDevice {
    pub fn features(&self) -> Features {
        let v10 = vk::PhysicalDeviceFeatures::default()
            .robust_buffer_access(true)
            .image_cube_array(true)
            .shader_image_gather_extended(true)
            .shader_storage_image_extended_formats(true)
            .shader_storage_image_read_without_format(true)
            .shader_storage_image_write_without_format(true)
            .shader_uniform_buffer_array_dynamic_indexing(true)
            .shader_sampled_image_array_dynamic_indexing(true)
            .shader_storage_buffer_array_dynamic_indexing(true)
            .shader_storage_image_array_dynamic_indexing(true)
            .shader_int64(true)
            .shader_int16(true);
        let v11 = vk::PhysicalDeviceVulkan11Features::default()
            .storage_buffer16_bit_access(true)
            .uniform_and_storage_buffer16_bit_access(true)
            .storage_push_constant16(true)
            .variable_pointers_storage_buffer(true)
            .variable_pointers(true);
        let v12 = vk::PhysicalDeviceVulkan12Features::default()
            .sampler_mirror_clamp_to_edge(true)
            .storage_buffer8_bit_access(true)
            .uniform_and_storage_buffer8_bit_access(true)
            .storage_push_constant8(true)
            .shader_float16(true)
            .shader_int8(true)
            .scalar_block_layout(true)
            .uniform_buffer_standard_layout(true)
            .shader_subgroup_extended_types(true)
            .host_query_reset(true)
            .timeline_semaphore(true)
            .buffer_device_address(true)
            .shader_uniform_texel_buffer_array_dynamic_indexing(true)
            .shader_storage_texel_buffer_array_dynamic_indexing(true)
            .vulkan_memory_model(true)
            .vulkan_memory_model_availability_visibility_chains(true)
            .vulkan_memory_model_device_scope(true)
            .subgroup_broadcast_dynamic_id(true);
        let v13 = vk::PhysicalDeviceVulkan13Features::default()
            .robust_image_access(true)
            .inline_uniform_block(true)
            .pipeline_creation_cache_control(true)
            .private_data(true)
            .subgroup_size_control(true)
            .compute_full_subgroups(true)
            .synchronization2(true)
            .shader_zero_initialize_workgroup_memory(true)
            .shader_integer_dot_product(true)
            .maintenance4(true);
        Features {
            v10,
            v11,
            v12,
            v13,
            pipeline_executable_info: vk::TRUE,
            texel_buffer_alignment: vk::TRUE,
            workgroup_memory_explicit_layout: [vk::TRUE; 4],
        }
    }
}
