//! Shader modules, pipelines, their caches, and what they tell about their code.

use crate::device::Device;
use crate::valid::{Allocator, Array, Out, Valid};
use ash::vk::{self, PipelineCreateFlags as Flags, PipelineCreationFeedbackFlags as Feedback};
use std::ffi::c_void;
use std::sync::Arc;
use std::time::Instant;
use triskel_driver::{ComputeRequest, Pipeline, PipelineCache, PipelineLayout, Result, ShaderModule, c_text};

pub fn create_module(
    _: &Arc<Device>,
    info: &Valid<vk::ShaderModuleCreateInfo>,
    _: Allocator,
    out: Out<vk::ShaderModule>,
) -> Result<()> {
    out.create(ShaderModule::new(field!(info.p_code).untyped().bytes(info.code_size)))
}

pub fn create_layout(
    _: &Arc<Device>,
    info: &Valid<vk::PipelineLayoutCreateInfo>,
    _: Allocator,
    out: Out<vk::PipelineLayout>,
) -> Result<()> {
    let sets = array!(info.p_set_layouts[set_layout_count]).iter().map(|set| set.optional().map(Arc::as_ref));
    out.create(PipelineLayout::new(sets))
}

pub fn create_cache(
    device: &Arc<Device>,
    info: &Valid<vk::PipelineCacheCreateInfo>,
    _: Allocator,
    out: Out<vk::PipelineCache>,
) -> Result<()> {
    out.create(PipelineCache::new(&device.physical, field!(info.p_initial_data).bytes(info.initial_data_size)))
}

pub fn cache_data(
    _: &Arc<Device>,
    cache: &Arc<PipelineCache>,
    size: &mut Valid<usize>,
    out: Out<c_void>,
) -> Result<()> {
    let (data, complete) = cache.data(if out.is_null() { usize::MAX } else { **size });
    **size = data.len();
    if !out.is_null() {
        out.set_bytes(0, &data);
    }
    if complete { Ok(()) } else { Err(vk::Result::INCOMPLETE) }
}

pub fn merge_caches(
    _: &Arc<Device>,
    into: &Arc<PipelineCache>,
    count: u32,
    from: Array<vk::PipelineCache>,
) -> Result<()> {
    from.slice(count).iter().for_each(|other| into.merge(other.object()));
    Ok(())
}

pub fn create_compute_pipelines(
    device: &Arc<Device>,
    cache: Option<&Arc<PipelineCache>>,
    count: u32,
    infos: Array<vk::ComputePipelineCreateInfo>,
    _: Allocator,
    out: Out<vk::Pipeline>,
) -> Result<()> {
    let infos = infos.slice(count);
    (0..infos.len()).for_each(|index| out.set_at(index, vk::Pipeline::null()));
    let mut outcome = Ok(());
    for (index, info) in infos.iter().enumerate() {
        match create_compute_pipeline(device, cache.map(Arc::as_ref), info) {
            Ok(pipeline) => out.create_at(index, pipeline),
            Err(error) => {
                // An error counts for more than a pipeline that merely needs compiling.
                if matches!(outcome, Ok(()) | Err(vk::Result::PIPELINE_COMPILE_REQUIRED)) {
                    outcome = Err(error);
                }
                if info.flags.contains(Flags::EARLY_RETURN_ON_FAILURE) {
                    break;
                }
            }
        }
    }
    outcome
}

fn create_compute_pipeline(
    device: &Device,
    cache: Option<&PipelineCache>,
    info: &Valid<vk::ComputePipelineCreateInfo>,
) -> Result<Pipeline> {
    let started = Instant::now();
    let stage = field!(info.stage);
    let subgroup_size = stage.find::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>();
    let request = ComputeRequest {
        module: object!(stage.module),
        entry: &field!(stage.p_name).string().to_string_lossy(),
        specialization: &field!(stage.p_specialization_info).target().map(specialization).unwrap_or_default(),
        layout: object!(info.layout),
        required_subgroup_size: subgroup_size.map(|size| size.required_subgroup_size),
        flags: info.flags,
    };
    let created = Pipeline::compute(device, &request, cache);
    if let Some(wanted) = info.find::<vk::PipelineCreationFeedbackCreateInfo>() {
        let flags = match &created {
            Ok(pipeline) if pipeline.from_application_cache => {
                Feedback::VALID | Feedback::APPLICATION_PIPELINE_CACHE_HIT
            }
            Ok(_) => Feedback::VALID,
            Err(_) => Feedback::empty(),
        };
        let feedback = vk::PipelineCreationFeedback { flags, duration: started.elapsed().as_nanos() as u64 };
        field!(wanted.p_pipeline_creation_feedback).set(feedback);
        if wanted.pipeline_stage_creation_feedback_count > 0 {
            field!(wanted.p_pipeline_stage_creation_feedbacks).set(feedback);
        }
    }
    created
}

/// In the order of their ids, so that the order of the map does not change a cache key.
fn specialization(info: &Valid<vk::SpecializationInfo>) -> Vec<(u32, u64)> {
    let data = field!(info.p_data).bytes(info.data_size);
    let constant = |entry: &Valid<vk::SpecializationMapEntry>| {
        let bytes = data.get(entry.offset as usize..)?.get(..entry.size)?;
        let mut bits = [0; 8];
        bits.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some((entry.constant_id, u64::from_le_bytes(bits)))
    };
    let mut constants: Vec<_> = array!(info.p_map_entries[map_entry_count]).iter().filter_map(constant).collect();
    constants.sort_by_key(|&(id, _)| id);
    constants
}

pub fn executables(
    _: &Arc<Device>,
    info: &Valid<vk::PipelineInfoKHR>,
    count: &mut Valid<u32>,
    out: Out<vk::PipelineExecutablePropertiesKHR>,
) -> Result<()> {
    out.list_into(count, [object!(info.pipeline)], |out, pipeline| {
        out.stages = vk::ShaderStageFlags::COMPUTE;
        out.name = c_text("Compute");
        out.description = c_text(&pipeline.description());
        out.subgroup_size = pipeline.subgroup_size();
    })
}

pub fn statistics(
    _: &Arc<Device>,
    info: &Valid<vk::PipelineExecutableInfoKHR>,
    count: &mut Valid<u32>,
    out: Out<vk::PipelineExecutableStatisticKHR>,
) -> Result<()> {
    out.list_into(count, object!(info.pipeline).statistics(), |out, statistic| {
        out.name = c_text(&statistic.name);
        out.description = c_text(&statistic.description);
        use vk::{PipelineExecutableStatisticFormatKHR as Format, PipelineExecutableStatisticValueKHR as Value};
        (out.format, out.value) = match statistic.fraction() {
            Some(f64) => (Format::FLOAT64, Value { f64 }),
            None => (Format::UINT64, Value { u64: statistic.value }),
        };
    })
}

pub fn representations(
    device: &Arc<Device>,
    info: &Valid<vk::PipelineExecutableInfoKHR>,
    count: &mut Valid<u32>,
    out: Out<vk::PipelineExecutableInternalRepresentationKHR>,
) -> Result<()> {
    let mut outcome = Ok(());
    out.list_into(count, object!(info.pipeline).listings(device), |out, listing| {
        out.name = c_text(listing.name);
        out.description = c_text(listing.description);
        out.is_text = vk::TRUE;
        let room = if out.p_data.is_null() { usize::MAX } else { out.data_size };
        let kept = &listing.text[..listing.text.floor_char_boundary(room.saturating_sub(1))];
        out.data_size = room.min(kept.len() + 1);
        if !out.p_data.is_null() && room > 0 {
            field!(out.p_data).set_bytes(0, &[kept.as_bytes(), &[0]].concat());
        }
        if room <= listing.text.len() {
            outcome = Err(vk::Result::INCOMPLETE);
        }
    })?;
    outcome
}
