//! One dispatch over buffers.

use crate::{Executable, Gpu, PipelineInfo, Resource};
use ash::prelude::VkResult;
use ash::vk;
use bytemuck::Pod;
use std::time::{Duration, Instant};

/// The buffers are the bindings of set 0, in the order in which they are added.
#[derive(Clone)]
pub struct Job {
    spirv: Vec<u32>,
    buffers: Vec<(vk::DescriptorType, Vec<u8>)>,
    push_constants: Vec<u8>,
    specialization: Vec<(u32, u32)>,
    groups: [u32; 3],
    subgroup_size: Option<u32>,
}

pub struct Run {
    pub executable: Executable,
    /// Includes printing the IR.
    pub compile_time: Duration,
    pub run_time: Duration,
    buffers: Vec<Vec<u8>>,
}

impl Job {
    /// One workgroup of this shader.
    pub fn new(spirv: Vec<u32>) -> Job {
        Job {
            spirv,
            buffers: Vec::new(),
            push_constants: Vec::new(),
            specialization: Vec::new(),
            groups: [1; 3],
            subgroup_size: None,
        }
    }

    pub fn glsl(source: &str) -> Job {
        Job::new(crate::glsl(source))
    }

    pub fn storage<T: Pod>(self, contents: &[T]) -> Job {
        self.buffer(vk::DescriptorType::STORAGE_BUFFER, bytemuck::cast_slice(contents))
    }

    pub fn uniform<T: Pod>(self, contents: &[T]) -> Job {
        self.buffer(vk::DescriptorType::UNIFORM_BUFFER, bytemuck::cast_slice(contents))
    }

    fn buffer(mut self, ty: vk::DescriptorType, contents: &[u8]) -> Job {
        self.buffers.push((ty, contents.to_vec()));
        self
    }

    pub fn push<T: Pod>(self, constants: &[T]) -> Job {
        Job { push_constants: bytemuck::cast_slice(constants).to_vec(), ..self }
    }

    pub fn specialize(mut self, id: u32, bits: u32) -> Job {
        self.specialization.push((id, bits));
        self
    }

    pub fn groups(self, groups: [u32; 3]) -> Job {
        Job { groups, ..self }
    }

    pub fn subgroup_size(self, size: u32) -> Job {
        Job { subgroup_size: Some(size), ..self }
    }

    pub fn run(&self, gpu: &Gpu) -> Run {
        self.try_run(gpu).unwrap_or_else(|error| panic!("{error:?} on {gpu}"))
    }

    /// The error is that of pipeline creation, or of the wait for the dispatch.
    pub fn try_run(&self, gpu: &Gpu) -> VkResult<Run> {
        use vk::PipelineCreateFlags as Flags;
        let scope = gpu.scope();
        let buffers: Vec<_> = self.buffers.iter().map(|(ty, contents)| (*ty, scope.buffer(contents))).collect();
        let resources: Vec<_> = buffers.iter().map(|(ty, buffer)| Resource::Buffer(*ty, buffer.whole())).collect();
        let bindings = scope.bindings(&resources);
        let flags = Flags::CAPTURE_STATISTICS_KHR | Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
        let info = PipelineInfo {
            spirv: &self.spirv,
            specialization: &self.specialization,
            flags,
            subgroup_size: self.subgroup_size,
            ..Default::default()
        };
        let pipeline = scope.pipeline(bindings, info)?;
        let started = Instant::now();
        scope.try_run(|commands| unsafe {
            scope.bind(commands, &pipeline, bindings, &[]);
            if !self.push_constants.is_empty() {
                gpu.cmd_push_constants(
                    commands,
                    bindings.layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    &self.push_constants,
                );
            }
            gpu.cmd_dispatch(commands, self.groups[0], self.groups[1], self.groups[2]);
        })?;
        Ok(Run {
            run_time: started.elapsed(),
            compile_time: pipeline.time,
            executable: gpu.executable(pipeline.handle),
            buffers: buffers.iter().map(|&(_, buffer)| scope.read(buffer)).collect(),
        })
    }
}

impl Run {
    /// What the buffer at this binding held afterwards.
    pub fn buffer<T: Pod>(&self, binding: usize) -> Vec<T> {
        bytemuck::pod_collect_to_vec(&self.buffers[binding])
    }
}
