//! Vulkan objects that are destroyed together.

use crate::Gpu;
use ash::prelude::VkResult;
use ash::vk;
use bytemuck::Pod;
use std::cell::RefCell;
use std::time::{Duration, Instant};

/// Long enough for any test on a loaded machine, so that a hang fails instead of blocking.
pub const PATIENCE_NS: u64 = 300_000_000_000;

pub struct Scope<'a> {
    pub gpu: &'a Gpu,
    cleanup: RefCell<Vec<Box<dyn FnOnce() + 'a>>>,
}

/// A mapped buffer, usable for everything.
#[derive(Clone, Copy)]
pub struct Buffer {
    pub handle: vk::Buffer,
    pub size: u64,
    mapped: *const u8,
}

/// One element of a descriptor set's binding.
#[derive(Clone, Copy)]
pub enum Resource {
    Buffer(vk::DescriptorType, vk::DescriptorBufferInfo),
    Image(vk::DescriptorType, vk::DescriptorImageInfo),
    Texels(vk::DescriptorType, vk::BufferView),
}

/// A set, and a pipeline layout with that set and all push constants.
#[derive(Clone, Copy)]
pub struct Bindings {
    pub set: vk::DescriptorSet,
    pub set_layout: vk::DescriptorSetLayout,
    pub layout: vk::PipelineLayout,
}

/// What a pipeline is made from, besides its layout.
#[derive(Clone, Copy, Default)]
pub struct PipelineInfo<'a> {
    pub spirv: &'a [u32],
    pub specialization: &'a [(u32, u32)],
    pub cache: vk::PipelineCache,
    pub flags: vk::PipelineCreateFlags,
    pub subgroup_size: Option<u32>,
}

#[derive(Debug)]
pub struct Pipeline {
    pub handle: vk::Pipeline,
    pub feedback: vk::PipelineCreationFeedback,
    /// To create the module and the pipeline.
    pub time: Duration,
}

type Create<Info, T> = unsafe fn(&ash::Device, &Info, Option<&vk::AllocationCallbacks>) -> VkResult<T>;
type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);

impl Gpu {
    pub fn scope(&self) -> Scope<'_> {
        Scope { gpu: self, cleanup: RefCell::default() }
    }
}

impl<'a> Scope<'a> {
    /// For example `scope.create(Device::create_event, Device::destroy_event, &Default::default())`.
    pub fn create<Info, T: Copy + 'a>(&self, create: Create<Info, T>, destroy: Destroy<T>, info: &Info) -> T {
        self.keep(unsafe { create(self.gpu, info, None) }.unwrap(), destroy)
    }

    fn keep<T: Copy + 'a>(&self, object: T, destroy: Destroy<T>) -> T {
        let gpu = self.gpu;
        self.cleanup.borrow_mut().push(Box::new(move || unsafe { destroy(gpu, object, None) }));
        object
    }

    fn allocate(&self, needs: vk::MemoryRequirements, flags: vk::MemoryAllocateFlags) -> vk::DeviceMemory {
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(flags);
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).push_next(&mut flags);
        self.create(ash::Device::allocate_memory, ash::Device::free_memory, &info)
    }

    pub fn buffer<T: Pod>(&self, contents: &[T]) -> Buffer {
        self.new_buffer(bytemuck::cast_slice(contents), Default::default(), Default::default())
    }

    /// A buffer and its device address.
    pub fn addressable_buffer<T: Pod>(&self, contents: &[T]) -> (Buffer, u64) {
        let usage = vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        let buffer = self.new_buffer(bytemuck::cast_slice(contents), usage, vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::BufferDeviceAddressInfo::default().buffer(buffer.handle);
        (buffer, unsafe { self.gpu.get_buffer_device_address(&info) })
    }

    fn new_buffer(&self, bytes: &[u8], usage: vk::BufferUsageFlags, flags: vk::MemoryAllocateFlags) -> Buffer {
        use vk::BufferUsageFlags as Usage;
        let usage = (Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::INDIRECT_BUFFER | usage)
            | (Usage::UNIFORM_BUFFER
                | Usage::STORAGE_BUFFER
                | Usage::UNIFORM_TEXEL_BUFFER
                | Usage::STORAGE_TEXEL_BUFFER);
        let info = vk::BufferCreateInfo::default().size(bytes.len() as u64).usage(usage);
        let handle = self.create(ash::Device::create_buffer, ash::Device::destroy_buffer, &info);
        unsafe {
            let memory = self.allocate(self.gpu.get_buffer_memory_requirements(handle), flags);
            self.gpu.bind_buffer_memory(handle, memory, 0).unwrap();
            let mapped = self.gpu.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()).unwrap().cast::<u8>();
            mapped.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            Buffer { handle, size: info.size, mapped }
        }
    }

    /// What a buffer of this scope holds now.
    pub fn read<T: Pod>(&self, buffer: Buffer) -> Vec<T> {
        bytemuck::pod_collect_to_vec(unsafe { std::slice::from_raw_parts(buffer.mapped, buffer.size as usize) })
    }

    /// An image with memory, in the general layout.
    pub fn image(&self, info: &vk::ImageCreateInfo) -> vk::Image {
        let image = self.create(ash::Device::create_image, ash::Device::destroy_image, info);
        let memory = self.allocate(unsafe { self.gpu.get_image_memory_requirements(image) }, Default::default());
        unsafe { self.gpu.bind_image_memory(image, memory, 0) }.unwrap();
        let barrier = vk::ImageMemoryBarrier2::default().image(image).subresource_range(WHOLE_IMAGE);
        let barriers =
            [barrier.new_layout(vk::ImageLayout::GENERAL).dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)];
        let dependency = vk::DependencyInfo::default().image_memory_barriers(&barriers);
        self.run(|commands| unsafe { self.gpu.cmd_pipeline_barrier2(commands, &dependency) });
        image
    }

    /// A set whose bindings count from zero and have one element each.
    pub fn bindings(&self, resources: &[Resource]) -> Bindings {
        let shapes: Vec<_> = resources.iter().map(|resource| (resource.ty(), 1)).collect();
        let bindings = self.unwritten_bindings(&shapes);
        for (resource, binding) in resources.iter().zip(0..) {
            self.write(bindings.set, binding, 0, resource);
        }
        bindings
    }

    /// A set with bindings of these types and counts.
    pub fn unwritten_bindings(&self, shapes: &[(vk::DescriptorType, u32)]) -> Bindings {
        use ash::Device;
        let stage = vk::ShaderStageFlags::COMPUTE;
        let binding = |(&(ty, count), number)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(ty)
                .descriptor_count(count)
                .stage_flags(stage)
        };
        let bindings: Vec<_> = shapes.iter().zip(0..).map(binding).collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let set_layouts =
            [self.create(Device::create_descriptor_set_layout, Device::destroy_descriptor_set_layout, &info)];

        let sizes: Vec<_> =
            shapes.iter().map(|&(ty, descriptor_count)| vk::DescriptorPoolSize { ty, descriptor_count }).collect();
        let mut inline = vk::DescriptorPoolInlineUniformBlockCreateInfo::default().max_inline_uniform_block_bindings(4);
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes).push_next(&mut inline);
        let pool = self.create(Device::create_descriptor_pool, Device::destroy_descriptor_pool, &info);
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&set_layouts);
        let set = unsafe { self.gpu.allocate_descriptor_sets(&info) }.unwrap()[0];

        let push = [vk::PushConstantRange::default()
            .stage_flags(stage)
            .size(self.gpu.properties.limits.max_push_constants_size)];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(&push);
        let layout = self.create(Device::create_pipeline_layout, Device::destroy_pipeline_layout, &info);
        Bindings { set, set_layout: set_layouts[0], layout }
    }

    pub fn write(&self, set: vk::DescriptorSet, binding: u32, element: u32, resource: &Resource) {
        use std::slice::from_ref;
        let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).dst_array_element(element);
        let write = match resource {
            Resource::Buffer(_, info) => write.buffer_info(from_ref(info)),
            Resource::Image(_, info) => write.image_info(from_ref(info)),
            Resource::Texels(_, view) => write.texel_buffer_view(from_ref(view)),
        };
        unsafe { self.gpu.update_descriptor_sets(&[write.descriptor_type(resource.ty())], &[]) };
    }

    pub fn pipeline(&self, bindings: Bindings, info: PipelineInfo) -> VkResult<Pipeline> {
        let entry = |(&(constant_id, _), index): (_, u32)| vk::SpecializationMapEntry {
            constant_id,
            offset: 4 * index,
            size: 4,
        };
        let entries: Vec<_> = info.specialization.iter().zip(0..).map(entry).collect();
        let values: Vec<_> = info.specialization.iter().map(|&(_, value)| value).collect();
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(bytemuck::cast_slice(&values));
        let mut feedback = vk::PipelineCreationFeedback::default();
        let mut wanted = vk::PipelineCreationFeedbackCreateInfo::default().pipeline_creation_feedback(&mut feedback);

        let started = Instant::now();
        let module = vk::ShaderModuleCreateInfo::default().code(info.spirv);
        let module = self.create(ash::Device::create_shader_module, ash::Device::destroy_shader_module, &module);
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).module(module);
        let mut stage = stage.name(c"main").specialization_info(&constants);
        let mut size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        if let Some(required) = info.subgroup_size {
            size.required_subgroup_size = required;
            stage = stage.push_next(&mut size);
        }
        let create = vk::ComputePipelineCreateInfo::default().stage(stage).layout(bindings.layout).flags(info.flags);
        let created = unsafe { self.gpu.create_compute_pipelines(info.cache, &[create.push_next(&mut wanted)], None) };
        let handle = self.keep(created.map_err(|(_, error)| error)?[0], ash::Device::destroy_pipeline);
        Ok(Pipeline { handle, feedback, time: started.elapsed() })
    }

    /// Records the binding of a pipeline and its set.
    pub fn bind(&self, commands: vk::CommandBuffer, pipeline: &Pipeline, bindings: Bindings, offsets: &[u32]) {
        let point = vk::PipelineBindPoint::COMPUTE;
        unsafe {
            self.gpu.cmd_bind_pipeline(commands, point, pipeline.handle);
            self.gpu.cmd_bind_descriptor_sets(commands, point, bindings.layout, 0, &[bindings.set], offsets);
        }
    }

    /// Records a barrier between everything before it and everything after it, the host included.
    pub fn barrier(&self, commands: vk::CommandBuffer) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let all = vk::MemoryBarrier::default().src_access_mask(Access::MEMORY_WRITE);
        let all = [all.dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)];
        let (before, after) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | Stage::HOST);
        unsafe { self.gpu.cmd_pipeline_barrier(commands, before, after, Default::default(), &all, &[], &[]) };
    }

    /// A command buffer that ends in a barrier and may be submitted any number of times.
    pub fn record(&self, level: vk::CommandBufferLevel, record: impl FnOnce(vk::CommandBuffer)) -> vk::CommandBuffer {
        let pool =
            self.create(ash::Device::create_command_pool, ash::Device::destroy_command_pool, &Default::default());
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).level(level).command_buffer_count(1);
        let inherited = vk::CommandBufferInheritanceInfo::default();
        let begin = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE);
        let commands = unsafe { self.gpu.allocate_command_buffers(&info) }.unwrap()[0];
        unsafe { self.gpu.begin_command_buffer(commands, &begin.inheritance_info(&inherited)) }.unwrap();
        record(commands);
        self.barrier(commands);
        unsafe { self.gpu.end_command_buffer(commands) }.unwrap();
        commands
    }

    /// Gives a fence for the submission.
    pub fn submit(&self, info: vk::SubmitInfo) -> vk::Fence {
        let fence = self.create(ash::Device::create_fence, ash::Device::destroy_fence, &Default::default());
        unsafe { self.gpu.queue_submit(self.gpu.queue, &[info], fence) }.unwrap();
        fence
    }

    pub fn wait(&self, fence: vk::Fence) -> VkResult<()> {
        unsafe { self.gpu.wait_for_fences(&[fence], true, PATIENCE_NS) }
    }

    /// Records, submits and waits.
    pub fn try_run(&self, record: impl FnOnce(vk::CommandBuffer)) -> VkResult<()> {
        let commands = [self.record(vk::CommandBufferLevel::PRIMARY, record)];
        self.wait(self.submit(vk::SubmitInfo::default().command_buffers(&commands)))
    }

    pub fn run(&self, record: impl FnOnce(vk::CommandBuffer)) {
        self.try_run(record).unwrap_or_else(|error| panic!("{error:?} on {}", self.gpu));
    }
}

pub const WHOLE_IMAGE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: vk::REMAINING_MIP_LEVELS,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        self.cleanup.take().into_iter().rev().for_each(|destroy| destroy());
    }
}

impl Buffer {
    pub fn whole(self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.handle, offset: 0, range: vk::WHOLE_SIZE }
    }

    pub fn storage(self) -> Resource {
        Resource::Buffer(vk::DescriptorType::STORAGE_BUFFER, self.whole())
    }
}

impl Resource {
    fn ty(&self) -> vk::DescriptorType {
        let (Resource::Buffer(ty, _) | Resource::Image(ty, _) | Resource::Texels(ty, _)) = *self;
        ty
    }
}
