//! Shader modules, pipeline layouts and pipelines.

use crate::cache::{self, PipelineCache};
use crate::{Device, Result, SetLayout};
use ash::vk::{self, PipelineCreateFlags as Flags};
use once_cell::sync::OnceCell;
use std::sync::Arc;
use triskel_compiler::{Layout, LayoutBinding, Options, Source, Statistic};
use triskel_family::Shader;

pub struct ShaderModule {
    words: Vec<u32>,
    /// Only a cache needs it.
    hash: OnceCell<blake3::Hash>,
}

impl ShaderModule {
    pub fn new(code: &[u8]) -> ShaderModule {
        ShaderModule { words: bytemuck::pod_collect_to_vec(code), hash: OnceCell::new() }
    }

    fn hash(&self) -> &blake3::Hash {
        self.hash.get_or_init(|| blake3::hash(bytemuck::cast_slice(&self.words)))
    }
}

pub struct PipelineLayout(Layout);

impl PipelineLayout {
    pub fn new<'a>(sets: impl Iterator<Item = Option<&'a SetLayout>>) -> PipelineLayout {
        let mut bindings = Vec::new();
        for (set, layout) in (0..).zip(sets) {
            let arrays = layout.into_iter().flat_map(SetLayout::arrays);
            bindings.extend(arrays.map(|(binding, count)| LayoutBinding { set, binding, count }));
        }
        PipelineLayout(Layout { bindings })
    }
}

pub struct ComputeRequest<'a> {
    pub module: &'a ShaderModule,
    pub entry: &'a str,
    pub specialization: &'a [(u32, u64)],
    pub layout: &'a PipelineLayout,
    pub required_subgroup_size: Option<u32>,
    pub flags: Flags,
}

pub struct Pipeline {
    pub(crate) shader: Shader,
    pub from_application_cache: bool,
}

/// A pipeline's code in one of its forms.
pub struct Listing {
    pub name: &'static str,
    pub description: &'static str,
    pub text: String,
}

impl Pipeline {
    pub fn compute(
        device: &Device,
        request: &ComputeRequest,
        application_cache: Option<&PipelineCache>,
    ) -> Result<Pipeline> {
        let physical = &*device.physical;
        let source =
            Source { spirv: &request.module.words, entry: request.entry, specialization: request.specialization };
        let options = Options {
            layout: Some(request.layout.0.clone()),
            robust_buffer_access: device.robust_buffer_access,
            robust_image_access: device.robust_image_access,
            required_subgroup_size: request.required_subgroup_size,
            capture_ir: request.flags.contains(Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR),
            tuning: physical.tuning,
        };
        let key = || cache::key(&physical.cache_uuid, request.module.hash(), &source, &options);
        let compile = || {
            if request.flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED) {
                return Err(vk::Result::PIPELINE_COMPILE_REQUIRED);
            }
            triskel_compiler::compile(physical.model, &source, &options).map(Arc::new).map_err(|error| {
                tracing::error!("cannot compile the entry point {:?} for {}: {error}", source.entry, physical.model);
                vk::Result::ERROR_UNKNOWN
            })
        };
        let (program, from_application_cache) =
            cache::fetch(application_cache, physical.cache.as_deref(), key, compile)?;
        Ok(Pipeline { shader: Shader::new(program), from_application_cache })
    }

    pub fn subgroup_size(&self) -> u32 {
        self.shader.program.subgroup_size
    }

    pub fn description(&self) -> String {
        format!("Compute shader, from the strategy \"{}\"", self.shader.program.strategy)
    }

    /// The compiler's statistics, then each fallback with its place in the order and its reason as the description.
    pub fn statistics(&self) -> impl Iterator<Item = Statistic> {
        let program = &self.shader.program;
        let fallbacks = program.fallbacks.iter().zip(1..).map(|(fallback, value)| Statistic {
            name: format!("Fallback from {}", fallback.strategy).into(),
            description: fallback.reason.clone().into(),
            value,
            divisor: None,
        });
        program.statistics.iter().cloned().chain(fallbacks)
    }

    pub fn listings(&self, device: &Device) -> impl Iterator<Item = Listing> {
        let program = &self.shader.program;
        let ir = program.ir.clone().map(|text| Listing { name: "IR", description: "The optimised IR", text });
        let text = triskel_compiler::disassemble(device.physical.model, program);
        ir.into_iter().chain([Listing { name: "Assembly", description: "The machine code", text }])
    }
}
