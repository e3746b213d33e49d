//! Command pools and buffers, and the commands that bind, dispatch and synchronise.

use crate::device::Device;
use crate::handle::Pool;
use crate::valid::{Allocator, Array, Out, Valid};
use ash::vk;
use std::ffi::c_void;
use std::sync::Arc;
use triskel_driver::{
    Buffer, Command, CommandBuffer, Event, Grid, Pipeline, PipelineLayout, QueryCopy, QueryPool, Result,
};

pub struct CommandPool(Pool<CommandBuffer>);

pub type Commands<'a> = &'a Arc<CommandBuffer>;

pub fn create_pool(
    _: &Arc<Device>,
    _: &Valid<vk::CommandPoolCreateInfo>,
    _: Allocator,
    out: Out<vk::CommandPool>,
) -> Result<()> {
    out.create(CommandPool(Pool::new()))
}

pub fn reset_pool(_: &Arc<Device>, pool: &Arc<CommandPool>, _: Valid<vk::CommandPoolResetFlags>) -> Result<()> {
    pool.0.for_each(CommandBuffer::reset);
    Ok(())
}

/// A pool keeps no spare memory.
pub fn trim_pool(_: &Arc<Device>, _: &Arc<CommandPool>, _: Valid<vk::CommandPoolTrimFlags>) {}

pub fn allocate(
    _: &Arc<Device>,
    info: &Valid<vk::CommandBufferAllocateInfo>,
    out: Out<vk::CommandBuffer>,
) -> Result<()> {
    let pool = object!(info.command_pool);
    (0..info.command_buffer_count as usize).for_each(|index| out.set_at(index, pool.0.add(CommandBuffer::default())));
    Ok(())
}

pub fn free(_: &Arc<Device>, pool: &Arc<CommandPool>, count: u32, buffers: Array<vk::CommandBuffer>) {
    pool.0.free(buffers.plain(count));
}

pub fn begin(commands: Commands, _: &Valid<vk::CommandBufferBeginInfo>) -> Result<()> {
    commands.reset();
    Ok(())
}

pub fn end(commands: Commands) -> Result<()> {
    commands.end();
    Ok(())
}

pub fn reset(commands: Commands, _: Valid<vk::CommandBufferResetFlags>) -> Result<()> {
    commands.reset();
    Ok(())
}

pub fn bind_pipeline(commands: Commands, _: vk::PipelineBindPoint, pipeline: &Arc<Pipeline>) {
    commands.record(Command::BindPipeline(pipeline.clone()));
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub fn bind_descriptor_sets(
    commands: Commands,
    _: vk::PipelineBindPoint,
    _: &Arc<PipelineLayout>,
    first: u32,
    count: u32,
    sets: Array<vk::DescriptorSet>,
    offset_count: u32,
    offsets: Array<u32>,
) {
    commands.bind_sets(first, sets.slice(count).iter().map(Valid::optional), offsets.plain(offset_count));
}

pub fn push_constants(
    commands: Commands,
    _: &Arc<PipelineLayout>,
    _: vk::ShaderStageFlags,
    offset: u32,
    size: u32,
    values: Array<c_void>,
) {
    commands.record(Command::PushConstants { offset: offset as usize, bytes: values.bytes(size).into() });
}

pub fn dispatch(commands: Commands, x: u32, y: u32, z: u32) {
    dispatch_base(commands, 0, 0, 0, x, y, z);
}

pub fn dispatch_base(commands: Commands, base_x: u32, base_y: u32, base_z: u32, x: u32, y: u32, z: u32) {
    commands.record(Command::Dispatch(Grid { base: [base_x, base_y, base_z], count: [x, y, z] }));
}

pub fn dispatch_indirect(commands: Commands, buffer: &Arc<Buffer>, offset: u64) {
    commands.record(Command::DispatchIndirect { address: buffer.place.address() + offset });
}

pub fn execute_commands(commands: Commands, count: u32, secondaries: Array<vk::CommandBuffer>) {
    secondaries.slice(count).iter().for_each(|other| commands.record(Command::Execute(other.object().recording())));
}

/// A device group has one device.
pub fn set_device_mask(_: Commands, _: u32) {}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub fn barrier(
    commands: Commands,
    _: Valid<vk::PipelineStageFlags>,
    _: Valid<vk::PipelineStageFlags>,
    _: Valid<vk::DependencyFlags>,
    _: u32,
    _: Array<vk::MemoryBarrier>,
    _: u32,
    _: Array<vk::BufferMemoryBarrier>,
    _: u32,
    _: Array<vk::ImageMemoryBarrier>,
) {
    commands.record(Command::Barrier);
}

pub fn barrier2(commands: Commands, _: &Valid<vk::DependencyInfo>) {
    commands.record(Command::Barrier);
}

pub fn set_event<Scope>(commands: Commands, event: &Arc<Event>, _: Valid<Scope>) {
    commands.record(Command::SetEvent(event.clone(), true));
}

pub fn reset_event<Scope>(commands: Commands, event: &Arc<Event>, _: Valid<Scope>) {
    commands.record(Command::SetEvent(event.clone(), false));
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub fn wait_events(
    commands: Commands,
    count: u32,
    events: Array<vk::Event>,
    _: Valid<vk::PipelineStageFlags>,
    _: Valid<vk::PipelineStageFlags>,
    _: u32,
    _: Array<vk::MemoryBarrier>,
    _: u32,
    _: Array<vk::BufferMemoryBarrier>,
    _: u32,
    _: Array<vk::ImageMemoryBarrier>,
) {
    record_waits(commands, events.slice(count));
}

pub fn wait_events2(commands: Commands, count: u32, events: Array<vk::Event>, _: Array<vk::DependencyInfo>) {
    record_waits(commands, events.slice(count));
}

fn record_waits(commands: Commands, events: &[Valid<vk::Event>]) {
    events.iter().for_each(|event| commands.record(Command::WaitEvent(event.object().clone())));
}

pub fn reset_queries(commands: Commands, pool: &Arc<QueryPool>, first: u32, count: u32) {
    commands.record(Command::ResetQueries(pool.clone(), first..first + count));
}

pub fn write_timestamp<Stage>(commands: Commands, _: Valid<Stage>, pool: &Arc<QueryPool>, query: u32) {
    commands.record(Command::WriteTimestamp(pool.clone(), query));
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub fn copy_query_results(
    commands: Commands,
    pool: &Arc<QueryPool>,
    first: u32,
    count: u32,
    buffer: &Arc<Buffer>,
    offset: u64,
    stride: u64,
    flags: vk::QueryResultFlags,
) {
    let copy = QueryCopy { queries: first..first + count, stride, flags };
    commands.record(Command::CopyQueries { pool: pool.clone(), copy, address: buffer.place.address() + offset });
}
