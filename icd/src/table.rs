//! Every entry point, by name.

use crate::entry::Entry;
use crate::{command, descriptor, device, instance, pipeline, resource, sync, transfer};
use ash::{ext, khr, vk};
use once_cell::sync::Lazy;
use rustc_hash::FxHashMap;
use std::ffi::CStr;
use triskel_driver as driver;

/// What an entry point's first argument is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Instance,
    PhysicalDevice,
    Device,
}

struct Row {
    level: Level,
    /// The extension that this name belongs to, unless it is core.
    extension: Option<&'static CStr>,
    address: vk::PFN_vkVoidFunction,
}

pub fn find(name: &[u8], wanted: impl Fn(Level) -> bool, enabled: impl Fn(&CStr) -> bool) -> vk::PFN_vkVoidFunction {
    static TABLE: Lazy<Table> = Lazy::new(table);
    TABLE.0.get(name).filter(|row| wanted(row.level) && row.extension.is_none_or(enabled))?.address
}

#[derive(Default)]
struct Table(FxHashMap<Vec<u8>, Row>);

impl Table {
    /// A core command of a promoted extension is also added under the extension's name for it.
    fn add(
        &mut self,
        level: Level,
        extension: Option<&'static CStr>,
        prototype: &str,
        address: vk::PFN_vkVoidFunction,
    ) {
        let name = prototype.trim_start_matches("PFN_").as_bytes();
        let suffix = extension.and_then(|name| name.to_bytes().split(|&byte| byte == b'_').nth(1)).unwrap_or_default();
        if name.ends_with(suffix) {
            self.0.insert(name.to_vec(), Row { level, extension, address });
        } else {
            self.0.insert(name.to_vec(), Row { level, extension: None, address });
            self.0.insert([name, suffix].concat(), Row { level, extension, address });
        }
    }
}

macro_rules! table {
    ($($level:ident $(in $extension:path)? { $($prototype:ident => $function:expr,)+ })+) => {
        fn table() -> Table {
            let mut table = Table::default();
            $(
                let extension = None$(.or(Some($extension)))?;
                $(table.add(Level::$level, extension, stringify!($prototype), $function.address(None::<vk::$prototype>));)+
            )+
            table
        }
    };
}

table! {
    Instance {
        PFN_vkEnumerateInstanceVersion => instance::version,
        PFN_vkEnumerateInstanceExtensionProperties => instance::extensions,
        PFN_vkCreateInstance => instance::create,
        PFN_vkDestroyInstance => device::destroy_root::<instance::Instance>,
        PFN_vkEnumeratePhysicalDevices => instance::physical_devices,
    }
    Instance in khr::device_group_creation::NAME {
        PFN_vkEnumeratePhysicalDeviceGroups => instance::physical_device_groups,
    }
    PhysicalDevice {
        PFN_vkEnumerateDeviceExtensionProperties => instance::device_extensions,
        PFN_vkGetPhysicalDeviceFeatures => instance::features,
        PFN_vkGetPhysicalDeviceProperties => instance::properties,
        PFN_vkGetPhysicalDeviceQueueFamilyProperties => instance::queue_families,
        PFN_vkGetPhysicalDeviceMemoryProperties => instance::memory_properties,
        PFN_vkGetPhysicalDeviceFormatProperties => instance::format_properties,
        PFN_vkGetPhysicalDeviceImageFormatProperties => instance::image_format_properties,
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties => instance::sparse_format_properties,
        PFN_vkCreateDevice => device::create,
    }
    PhysicalDevice in khr::get_physical_device_properties2::NAME {
        PFN_vkGetPhysicalDeviceFeatures2 => instance::features2,
        PFN_vkGetPhysicalDeviceProperties2 => instance::properties2,
        PFN_vkGetPhysicalDeviceQueueFamilyProperties2 => instance::queue_families2,
        PFN_vkGetPhysicalDeviceMemoryProperties2 => instance::memory_properties2,
        PFN_vkGetPhysicalDeviceFormatProperties2 => instance::format_properties2,
        PFN_vkGetPhysicalDeviceImageFormatProperties2 => instance::image_format_properties2,
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties2 => instance::sparse_format_properties2,
    }
    PhysicalDevice in khr::external_memory_capabilities::NAME {
        PFN_vkGetPhysicalDeviceExternalBufferProperties => instance::external_buffer_properties,
    }
    PhysicalDevice in khr::external_fence_capabilities::NAME {
        PFN_vkGetPhysicalDeviceExternalFenceProperties => instance::external_fence_properties,
    }
    PhysicalDevice in khr::external_semaphore_capabilities::NAME {
        PFN_vkGetPhysicalDeviceExternalSemaphoreProperties => instance::external_semaphore_properties,
    }
    PhysicalDevice in ext::tooling_info::NAME {
        PFN_vkGetPhysicalDeviceToolProperties => instance::tools,
    }
    Device {
        PFN_vkGetDeviceProcAddr => device::proc_address,
        PFN_vkDestroyDevice => device::destroy_root::<device::Device>,
        PFN_vkGetDeviceQueue => device::queue,
        PFN_vkGetDeviceQueue2 => device::queue2,

        PFN_vkAllocateMemory => resource::allocate_memory,
        PFN_vkFreeMemory => device::destroy::<driver::Memory>,
        PFN_vkMapMemory => resource::map_memory,
        PFN_vkUnmapMemory => resource::unmap_memory,
        PFN_vkFlushMappedMemoryRanges => resource::synchronize_mapped_ranges,
        PFN_vkInvalidateMappedMemoryRanges => resource::synchronize_mapped_ranges,
        PFN_vkGetDeviceMemoryCommitment => resource::memory_commitment,
        PFN_vkCreateBuffer => resource::create_buffer,
        PFN_vkDestroyBuffer => device::destroy::<driver::Buffer>,
        PFN_vkGetBufferMemoryRequirements => resource::buffer_requirements,
        PFN_vkBindBufferMemory => resource::bind_buffer,
        PFN_vkCreateBufferView => resource::create_buffer_view,
        PFN_vkDestroyBufferView => device::destroy::<driver::BufferView>,
        PFN_vkCreateImage => resource::create_image,
        PFN_vkDestroyImage => device::destroy::<driver::Image>,
        PFN_vkGetImageMemoryRequirements => resource::image_requirements,
        PFN_vkGetImageSparseMemoryRequirements => resource::sparse_requirements::<vk::Image, _>,
        PFN_vkGetImageSubresourceLayout => resource::subresource_layout,
        PFN_vkBindImageMemory => resource::bind_image,
        PFN_vkCreateImageView => resource::create_image_view,
        PFN_vkDestroyImageView => device::destroy::<driver::ImageView>,
        PFN_vkCreateSampler => resource::create_sampler,
        PFN_vkDestroySampler => device::destroy::<driver::Sampler>,

        PFN_vkCreateDescriptorSetLayout => descriptor::create_layout,
        PFN_vkDestroyDescriptorSetLayout => device::destroy::<driver::SetLayout>,
        PFN_vkCreateDescriptorPool => descriptor::create_pool,
        PFN_vkDestroyDescriptorPool => device::destroy::<descriptor::DescriptorPool>,
        PFN_vkResetDescriptorPool => descriptor::reset_pool,
        PFN_vkAllocateDescriptorSets => descriptor::allocate_sets,
        PFN_vkFreeDescriptorSets => descriptor::free_sets,
        PFN_vkUpdateDescriptorSets => descriptor::update_sets,

        PFN_vkCreateShaderModule => pipeline::create_module,
        PFN_vkDestroyShaderModule => device::destroy::<driver::ShaderModule>,
        PFN_vkCreatePipelineLayout => pipeline::create_layout,
        PFN_vkDestroyPipelineLayout => device::destroy::<driver::PipelineLayout>,
        PFN_vkCreatePipelineCache => pipeline::create_cache,
        PFN_vkDestroyPipelineCache => device::destroy::<driver::PipelineCache>,
        PFN_vkGetPipelineCacheData => pipeline::cache_data,
        PFN_vkMergePipelineCaches => pipeline::merge_caches,
        PFN_vkCreateComputePipelines => pipeline::create_compute_pipelines,
        PFN_vkDestroyPipeline => device::destroy::<driver::Pipeline>,

        PFN_vkCreateCommandPool => command::create_pool,
        PFN_vkDestroyCommandPool => device::destroy::<command::CommandPool>,
        PFN_vkResetCommandPool => command::reset_pool,
        PFN_vkAllocateCommandBuffers => command::allocate,
        PFN_vkFreeCommandBuffers => command::free,
        PFN_vkBeginCommandBuffer => command::begin,
        PFN_vkEndCommandBuffer => command::end,
        PFN_vkResetCommandBuffer => command::reset,
        PFN_vkCmdBindPipeline => command::bind_pipeline,
        PFN_vkCmdBindDescriptorSets => command::bind_descriptor_sets,
        PFN_vkCmdPushConstants => command::push_constants,
        PFN_vkCmdDispatch => command::dispatch,
        PFN_vkCmdDispatchIndirect => command::dispatch_indirect,
        PFN_vkCmdExecuteCommands => command::execute_commands,
        PFN_vkCmdPipelineBarrier => command::barrier,
        PFN_vkCmdSetEvent => command::set_event::<vk::PipelineStageFlags>,
        PFN_vkCmdResetEvent => command::reset_event::<vk::PipelineStageFlags>,
        PFN_vkCmdWaitEvents => command::wait_events,
        PFN_vkCmdResetQueryPool => command::reset_queries,
        PFN_vkCmdWriteTimestamp => command::write_timestamp::<vk::PipelineStageFlags>,
        PFN_vkCmdCopyQueryPoolResults => command::copy_query_results,

        PFN_vkCmdCopyBuffer => transfer::copy_buffer,
        PFN_vkCmdCopyImage => transfer::copy_image,
        PFN_vkCmdCopyBufferToImage => transfer::copy_buffer_to_image,
        PFN_vkCmdCopyImageToBuffer => transfer::copy_image_to_buffer,
        PFN_vkCmdFillBuffer => transfer::fill_buffer,
        PFN_vkCmdUpdateBuffer => transfer::update_buffer,
        PFN_vkCmdClearColorImage => transfer::clear_color_image,

        PFN_vkQueueSubmit => sync::submit,
        PFN_vkQueueWaitIdle => sync::queue_wait_idle,
        PFN_vkDeviceWaitIdle => sync::device_wait_idle,
        PFN_vkCreateFence => sync::create_fence,
        PFN_vkDestroyFence => device::destroy::<driver::Fence>,
        PFN_vkResetFences => sync::reset_fences,
        PFN_vkGetFenceStatus => sync::fence_status,
        PFN_vkWaitForFences => sync::wait_for_fences,
        PFN_vkCreateSemaphore => sync::create_semaphore,
        PFN_vkDestroySemaphore => device::destroy::<driver::Semaphore>,
        PFN_vkCreateEvent => sync::create_event,
        PFN_vkDestroyEvent => device::destroy::<driver::Event>,
        PFN_vkGetEventStatus => sync::event_status,
        PFN_vkSetEvent => sync::set_event::<true>,
        PFN_vkResetEvent => sync::set_event::<false>,
        PFN_vkCreateQueryPool => sync::create_query_pool,
        PFN_vkDestroyQueryPool => device::destroy::<driver::QueryPool>,
        PFN_vkGetQueryPoolResults => sync::query_results,
    }
    Device in khr::bind_memory2::NAME {
        PFN_vkBindBufferMemory2 => resource::bind_buffers,
        PFN_vkBindImageMemory2 => resource::bind_images,
    }
    Device in khr::buffer_device_address::NAME {
        PFN_vkGetBufferDeviceAddress => resource::buffer_address,
        PFN_vkGetBufferOpaqueCaptureAddress => resource::opaque_capture_address::<vk::BufferDeviceAddressInfo>,
        PFN_vkGetDeviceMemoryOpaqueCaptureAddress =>
            resource::opaque_capture_address::<vk::DeviceMemoryOpaqueCaptureAddressInfo>,
    }
    Device in khr::copy_commands2::NAME {
        PFN_vkCmdCopyBuffer2 => transfer::copy_buffer2,
        PFN_vkCmdCopyImage2 => transfer::copy_image2,
        PFN_vkCmdCopyBufferToImage2 => transfer::copy_buffer_to_image2,
        PFN_vkCmdCopyImageToBuffer2 => transfer::copy_image_to_buffer2,
    }
    Device in khr::descriptor_update_template::NAME {
        PFN_vkCreateDescriptorUpdateTemplate => descriptor::create_template,
        PFN_vkDestroyDescriptorUpdateTemplate => device::destroy::<descriptor::Template>,
        PFN_vkUpdateDescriptorSetWithTemplate => descriptor::update_with_template,
    }
    Device in khr::device_group::NAME {
        PFN_vkGetDeviceGroupPeerMemoryFeatures => device::peer_memory_features,
        PFN_vkCmdSetDeviceMask => command::set_device_mask,
        PFN_vkCmdDispatchBase => command::dispatch_base,
    }
    Device in khr::get_memory_requirements2::NAME {
        PFN_vkGetBufferMemoryRequirements2 => resource::buffer_requirements2,
        PFN_vkGetImageMemoryRequirements2 => resource::image_requirements2,
        PFN_vkGetImageSparseMemoryRequirements2 =>
            resource::sparse_requirements::<*const vk::ImageSparseMemoryRequirementsInfo2, _>,
    }
    Device in ext::host_query_reset::NAME {
        PFN_vkResetQueryPool => sync::reset_queries,
    }
    Device in khr::maintenance1::NAME {
        PFN_vkTrimCommandPool => command::trim_pool,
    }
    Device in khr::maintenance3::NAME {
        PFN_vkGetDescriptorSetLayoutSupport => descriptor::layout_support,
    }
    Device in khr::maintenance4::NAME {
        PFN_vkGetDeviceBufferMemoryRequirements => resource::planned_buffer_requirements,
        PFN_vkGetDeviceImageMemoryRequirements => resource::planned_image_requirements,
        PFN_vkGetDeviceImageSparseMemoryRequirements =>
            resource::sparse_requirements::<*const vk::DeviceImageMemoryRequirements, _>,
    }
    Device in khr::pipeline_executable_properties::NAME {
        PFN_vkGetPipelineExecutablePropertiesKHR => pipeline::executables,
        PFN_vkGetPipelineExecutableStatisticsKHR => pipeline::statistics,
        PFN_vkGetPipelineExecutableInternalRepresentationsKHR => pipeline::representations,
    }
    Device in ext::private_data::NAME {
        PFN_vkCreatePrivateDataSlot => device::create_private_data_slot,
        PFN_vkDestroyPrivateDataSlot => device::destroy::<device::PrivateDataSlot>,
        PFN_vkSetPrivateData => device::set_private_data,
        PFN_vkGetPrivateData => device::private_data,
    }
    Device in khr::synchronization2::NAME {
        PFN_vkQueueSubmit2 => sync::submit2,
        PFN_vkCmdPipelineBarrier2 => command::barrier2,
        PFN_vkCmdSetEvent2 => command::set_event::<*const vk::DependencyInfo>,
        PFN_vkCmdResetEvent2 => command::reset_event::<vk::PipelineStageFlags2>,
        PFN_vkCmdWaitEvents2 => command::wait_events2,
        PFN_vkCmdWriteTimestamp2 => command::write_timestamp::<vk::PipelineStageFlags2>,
    }
    Device in khr::timeline_semaphore::NAME {
        PFN_vkGetSemaphoreCounterValue => sync::semaphore_value,
        PFN_vkWaitSemaphores => sync::wait_for_semaphores,
        PFN_vkSignalSemaphore => sync::signal_semaphore,
    }
}
