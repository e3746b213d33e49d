//! Submission, and what the host waits for: fences, semaphores, events and queries.

use crate::device::Device;
use crate::valid::{Allocator, Array, Out, Valid};
use ash::vk;
use std::ffi::c_void;
use std::sync::Arc;
use triskel_driver::{Batch, Event, Fence, Point, QueryCopy, QueryPool, Queue, Result, Semaphore};

pub fn submit(queue: &Arc<Queue>, count: u32, infos: Array<vk::SubmitInfo>, fence: Option<&Arc<Fence>>) -> Result<()> {
    let batch = |info: &Valid<vk::SubmitInfo>| {
        let (mut wait_values, mut signal_values): (&[u64], &[u64]) = (&[], &[]);
        if let Some(timeline) = info.find::<vk::TimelineSemaphoreSubmitInfo>() {
            wait_values = field!(timeline.p_wait_semaphore_values).plain(timeline.wait_semaphore_value_count);
            signal_values = field!(timeline.p_signal_semaphore_values).plain(timeline.signal_semaphore_value_count);
        }
        let buffers = array!(info.p_command_buffers[command_buffer_count]);
        Batch {
            waits: points(array!(info.p_wait_semaphores[wait_semaphore_count]), wait_values),
            recordings: buffers.iter().map(|buffer| buffer.object().recording()).collect(),
            signals: points(array!(info.p_signal_semaphores[signal_semaphore_count]), signal_values),
        }
    };
    queue.submit(infos.slice(count).iter().map(batch).collect(), fence.cloned())
}

/// Binary semaphores need no value.
fn points(semaphores: &[Valid<vk::Semaphore>], values: &[u64]) -> Vec<Point> {
    let values = values.iter().copied().chain(std::iter::repeat(0));
    semaphores.iter().zip(values).map(|(semaphore, value)| Point::new(semaphore.object(), value)).collect()
}

pub fn submit2(
    queue: &Arc<Queue>,
    count: u32,
    infos: Array<vk::SubmitInfo2>,
    fence: Option<&Arc<Fence>>,
) -> Result<()> {
    let point = |info: &Valid<vk::SemaphoreSubmitInfo>| Point::new(object!(info.semaphore), info.value);
    let recording = |info: &Valid<vk::CommandBufferSubmitInfo>| object!(info.command_buffer).recording();
    let batch = |info: &Valid<vk::SubmitInfo2>| Batch {
        waits: array!(info.p_wait_semaphore_infos[wait_semaphore_info_count]).iter().map(point).collect(),
        recordings: array!(info.p_command_buffer_infos[command_buffer_info_count]).iter().map(recording).collect(),
        signals: array!(info.p_signal_semaphore_infos[signal_semaphore_info_count]).iter().map(point).collect(),
    };
    queue.submit(infos.slice(count).iter().map(batch).collect(), fence.cloned())
}

pub fn queue_wait_idle(queue: &Arc<Queue>) -> Result<()> {
    queue.wait_idle()
}

pub fn device_wait_idle(device: &Arc<Device>) -> Result<()> {
    device.queue.object().wait_idle()
}

pub fn create_fence(
    _: &Arc<Device>,
    info: &Valid<vk::FenceCreateInfo>,
    _: Allocator,
    out: Out<vk::Fence>,
) -> Result<()> {
    out.create(Fence::new(info.flags.contains(vk::FenceCreateFlags::SIGNALED)))
}

pub fn reset_fences(_: &Arc<Device>, count: u32, fences: Array<vk::Fence>) -> Result<()> {
    fences.slice(count).iter().for_each(|fence| fence.object().reset());
    Ok(())
}

pub fn fence_status(device: &Arc<Device>, fence: &Arc<Fence>) -> Result<()> {
    device.signals.check()?;
    if fence.is_signalled() { Ok(()) } else { Err(vk::Result::NOT_READY) }
}

pub fn wait_for_fences(
    device: &Arc<Device>,
    count: u32,
    fences: Array<vk::Fence>,
    all: u32,
    timeout: u64,
) -> Result<()> {
    wait_for(device, fences.slice(count), all != vk::FALSE, timeout, |fence| fence.object().is_signalled())
}

fn wait_for<T>(device: &Device, items: &[T], all: bool, timeout: u64, ready: impl Fn(&T) -> bool) -> Result<()> {
    device.signals.wait_for(timeout, || if all { items.iter().all(&ready) } else { items.iter().any(&ready) })
}

pub fn create_semaphore(
    _: &Arc<Device>,
    info: &Valid<vk::SemaphoreCreateInfo>,
    _: Allocator,
    out: Out<vk::Semaphore>,
) -> Result<()> {
    let kind = info.find::<vk::SemaphoreTypeCreateInfo>();
    let timeline = kind.filter(|kind| kind.semaphore_type == vk::SemaphoreType::TIMELINE);
    out.create(timeline.map_or_else(Semaphore::binary, |kind| Semaphore::timeline(kind.initial_value)))
}

pub fn semaphore_value(device: &Arc<Device>, semaphore: &Arc<Semaphore>, out: Out<u64>) -> Result<()> {
    out.set(semaphore.value());
    device.signals.check()
}

pub fn wait_for_semaphores(device: &Arc<Device>, info: &Valid<vk::SemaphoreWaitInfo>, timeout: u64) -> Result<()> {
    let points = points(array!(info.p_semaphores[semaphore_count]), field!(info.p_values).plain(info.semaphore_count));
    wait_for(device, &points, !info.flags.contains(vk::SemaphoreWaitFlags::ANY), timeout, Point::is_reached)
}

pub fn signal_semaphore(device: &Arc<Device>, info: &Valid<vk::SemaphoreSignalInfo>) -> Result<()> {
    device.signals.change(|| Point::new(object!(info.semaphore), info.value).signal());
    Ok(())
}

pub fn create_event(_: &Arc<Device>, _: &Valid<vk::EventCreateInfo>, _: Allocator, out: Out<vk::Event>) -> Result<()> {
    out.create(Event::default())
}

pub fn event_status(device: &Arc<Device>, event: &Arc<Event>) -> Result<()> {
    device.signals.check()?;
    Err(if event.is_set() { vk::Result::EVENT_SET } else { vk::Result::EVENT_RESET })
}

pub fn set_event<const SET: bool>(device: &Arc<Device>, event: &Arc<Event>) -> Result<()> {
    device.signals.change(|| event.set(SET));
    Ok(())
}

pub fn create_query_pool(
    _: &Arc<Device>,
    info: &Valid<vk::QueryPoolCreateInfo>,
    _: Allocator,
    out: Out<vk::QueryPool>,
) -> Result<()> {
    out.create(QueryPool::new(info.query_count))
}

pub fn reset_queries(_: &Arc<Device>, pool: &Arc<QueryPool>, first: u32, count: u32) {
    pool.reset(first..first + count);
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub fn query_results(
    device: &Arc<Device>,
    pool: &Arc<QueryPool>,
    first: u32,
    count: u32,
    _size: usize,
    out: Out<c_void>,
    stride: u64,
    flags: vk::QueryResultFlags,
) -> Result<()> {
    let copy = QueryCopy { queries: first..first + count, stride, flags };
    let complete = pool.copy(&device.signals, &copy, |offset, bytes| out.set_bytes(offset as usize, bytes))?;
    if complete { Ok(()) } else { Err(vk::Result::NOT_READY) }
}
