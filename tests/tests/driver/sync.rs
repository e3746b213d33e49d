//! Fences, semaphores, events and timestamps.

use ash::Device;
use ash::vk::{self, CommandBufferLevel as Level, PipelineStageFlags as Stage};
use triskel_tests::{Buffer, PATIENCE_NS, Scope, gpus};

/// Time enough for work that wrongly goes ahead to show.
const MOMENT_NS: u64 = 20_000_000;

fn fill(scope: &Scope, commands: vk::CommandBuffer, buffer: Buffer, word: u32) {
    unsafe { scope.gpu.cmd_fill_buffer(commands, buffer.handle, 0, vk::WHOLE_SIZE, word) };
}

#[test]
fn a_submission_waits_for_a_timeline_value_that_is_signalled_later() {
    for gpu in gpus() {
        let scope = gpu.scope();
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE).initial_value(1);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        let timeline = [scope.create(Device::create_semaphore, Device::destroy_semaphore, &info)];
        let buffer = scope.buffer(&[0u32]);
        let commands = scope.record(Level::PRIMARY, |commands| fill(&scope, commands, buffer, 7));
        let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(commands)];
        let point =
            vk::SemaphoreSubmitInfo::default().semaphore(timeline[0]).stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS);
        let (waits, signals) = ([point.value(5)], [point.value(9)]);
        let submit = vk::SubmitInfo2::default().wait_semaphore_infos(&waits).signal_semaphore_infos(&signals);
        let done = vk::SemaphoreWaitInfo::default().semaphores(&timeline).values(&[9]);
        let signal = vk::SemaphoreSignalInfo::default().semaphore(timeline[0]);
        unsafe {
            gpu.queue_submit2(gpu.queue, &[submit.command_buffer_infos(&commands)], vk::Fence::null()).unwrap();
            gpu.signal_semaphore(&signal.value(4)).unwrap();
            assert_eq!(gpu.wait_semaphores(&done, MOMENT_NS), Err(vk::Result::TIMEOUT), "{gpu}");
            assert_eq!(scope.read::<u32>(buffer), [0], "{gpu}");
            gpu.signal_semaphore(&signal.value(6)).unwrap();
            gpu.wait_semaphores(&done, PATIENCE_NS).unwrap();
            assert_eq!(
                (gpu.get_semaphore_counter_value(timeline[0]), scope.read(buffer)),
                (Ok(9), vec![7u32]),
                "{gpu}"
            );
        }
    }
}

#[test]
fn a_binary_semaphore_can_be_used_again_and_fences_reset() {
    for gpu in gpus() {
        let scope = gpu.scope();
        let semaphore = [scope.create(Device::create_semaphore, Device::destroy_semaphore, &Default::default())];
        let wait = vk::SubmitInfo::default().wait_semaphores(&semaphore).wait_dst_stage_mask(&[Stage::ALL_COMMANDS]);
        for _ in 0..3 {
            let fences = [vk::SubmitInfo::default().signal_semaphores(&semaphore), wait].map(|info| scope.submit(info));
            unsafe {
                gpu.wait_for_fences(&fences, true, PATIENCE_NS).unwrap();
                gpu.reset_fences(&fences[..1]).unwrap();
                assert_eq!(fences.map(|fence| gpu.get_fence_status(fence)), [Ok(false), Ok(true)], "{gpu}");
                assert_eq!(
                    [true, false].map(|all| gpu.wait_for_fences(&fences, all, 0)),
                    [Err(vk::Result::TIMEOUT), Ok(())]
                );
            }
        }
    }
}

#[test]
fn events_pass_between_the_host_and_the_queue() {
    for gpu in gpus() {
        let scope = gpu.scope();
        let [go, done] =
            [(); 2].map(|()| scope.create(Device::create_event, Device::destroy_event, &Default::default()));
        let buffer = scope.buffer(&[0u32]);
        let commands = scope.record(Level::PRIMARY, |commands| unsafe {
            gpu.cmd_wait_events(commands, &[go], Stage::HOST, Stage::TRANSFER, &[], &[], &[]);
            fill(&scope, commands, buffer, 7);
            gpu.cmd_set_event(commands, done, Stage::TRANSFER);
            gpu.cmd_reset_event(commands, go, Stage::TRANSFER);
        });
        let fence = scope.submit(vk::SubmitInfo::default().command_buffers(&[commands]));
        unsafe {
            assert_eq!(gpu.wait_for_fences(&[fence], true, MOMENT_NS), Err(vk::Result::TIMEOUT), "{gpu}");
            assert_eq!((gpu.get_event_status(done), scope.read(buffer)), (Ok(false), vec![0u32]), "{gpu}");
            gpu.set_event(go).unwrap();
            scope.wait(fence).unwrap();
            assert_eq!([go, done].map(|event| gpu.get_event_status(event)), [Ok(false), Ok(true)], "{gpu}");
        }
        assert_eq!(scope.read::<u32>(buffer), [7], "{gpu}");
    }
}

#[test]
fn timestamps_rise_and_say_when_they_are_available() {
    use vk::QueryResultFlags as Flags;
    for gpu in gpus() {
        let scope = gpu.scope();
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(3);
        let pool = scope.create(Device::create_query_pool, Device::destroy_query_pool, &info);
        let (work, copied) = (scope.buffer(&[0u32; 64]), scope.buffer(&[[5u64; 2]; 3]));
        let flags = Flags::TYPE_64 | Flags::WITH_AVAILABILITY;
        scope.run(|commands| unsafe {
            gpu.cmd_reset_query_pool(commands, pool, 0, 3);
            gpu.cmd_write_timestamp(commands, Stage::TOP_OF_PIPE, pool, 0);
            fill(&scope, commands, work, 1);
            gpu.cmd_write_timestamp2(commands, vk::PipelineStageFlags2::ALL_COMMANDS, pool, 1);
            gpu.cmd_copy_query_pool_results(commands, pool, 0, 3, copied.handle, 0, 16, flags);
        });
        let mut results = [[5u64; 2]; 3];
        assert_eq!(unsafe { gpu.get_query_pool_results(pool, 0, &mut results, flags) }, Err(vk::Result::NOT_READY));
        assert!(matches!(results, [[before, 1], [after, 1], [5, 0]] if before < after), "{results:?} on {gpu}");
        assert_eq!(scope.read::<[u64; 2]>(copied), results, "{gpu}");
    }
}
