//! Ways to start a shader, and to feed it.

use crate::ADD;
use ash::vk::{self, CommandBufferLevel as Level};
use triskel_tests::{Job, PipelineInfo, glsl, gpus, robust_gpus};

#[test]
fn push_and_specialization_constants_reach_the_shader() {
    let source = "
        layout(local_size_x = 64) in;
        layout(constant_id = 7) const uint SCALE = 1;
        layout(push_constant) uniform P { uint pushed[64]; };
        layout(binding = 0) buffer B { uint x[]; };
        layout(binding = 1) uniform U { uvec4 u; };
        void main() { uint i = gl_LocalInvocationIndex; x[i] = pushed[63 - i] * SCALE + pushed[63] + u.z; }";
    let pushed: Vec<u32> = (100..164).collect();
    let job = Job::glsl(source).storage(&[0u32; 64]).uniform(&[1u32, 2, 3, 4]).push(&pushed).specialize(7, 5);
    let expected: Vec<_> = pushed.iter().rev().map(|word| word * 5 + 163 + 3).collect();
    for gpu in gpus() {
        assert_eq!(job.run(&gpu).buffer::<u32>(0), expected, "{gpu}");
    }
}

#[test]
fn the_largest_workgroups_each_have_all_shared_memory() {
    let source = "
        layout(local_size_x_id = 0) in;
        layout(binding = 0) buffer B { uint x[]; };
        shared uint words[8192];
        void main() {
            uint size = gl_WorkGroupSize.x, me = gl_LocalInvocationIndex, sum = 0;
            for (uint i = me; i < 8192; i += size) words[i] = i + gl_WorkGroupID.x;
            barrier();
            for (uint i = size - 1 - me; i < 8192; i += size) sum += words[i];
            x[gl_GlobalInvocationID.x] = sum;
        }";
    for gpu in gpus() {
        let size = gpu.properties.limits.max_compute_work_group_invocations;
        let job = Job::glsl(source).specialize(0, size).storage(&vec![0u32; 40 * size as usize]).groups([40, 1, 1]);
        let sum =
            |id: u32| (size - 1 - id % size..8192).step_by(size as usize).map(|word| word + id / size).sum::<u32>();
        assert_eq!(job.run(&gpu).buffer::<u32>(0), (0..40 * size).map(sum).collect::<Vec<_>>(), "{gpu}");
    }
}

#[test]
fn a_base_offsets_the_workgroup_ids_and_an_empty_grid_does_nothing() {
    let spirv = glsl(ADD);
    for gpu in gpus() {
        let scope = gpu.scope();
        let buffer = scope.buffer(&[0u32; 6]);
        let bindings = scope.bindings(&[buffer.storage()]);
        let info = PipelineInfo { spirv: &spirv, flags: vk::PipelineCreateFlags::DISPATCH_BASE, ..Default::default() };
        let pipeline = scope.pipeline(bindings, info).unwrap();
        scope.run(|commands| unsafe {
            scope.bind(commands, &pipeline, bindings, &[]);
            gpu.cmd_dispatch_base(commands, 2, 0, 0, 3, 1, 1);
            gpu.cmd_dispatch(commands, 6, 0, 1);
        });
        assert_eq!(scope.read::<u32>(buffer), [0, 0, 1, 1, 1, 0], "{gpu}");
    }
}

#[test]
fn an_indirect_dispatch_reads_what_the_gpu_has_just_written() {
    let spirv = glsl(
        "layout(binding = 0) buffer B { uint runs; uint counts[3]; };
        void main() { atomicAdd(runs, 1); for (int i = 0; i < 3; i++) counts[i] = gl_NumWorkGroups[i]; }",
    );
    for gpu in gpus() {
        let scope = gpu.scope();
        let (result, grids) = (scope.buffer(&[0u32; 4]), scope.buffer(&[1u32; 7]));
        let bindings = scope.bindings(&[result.storage()]);
        let pipeline = scope.pipeline(bindings, PipelineInfo { spirv: &spirv, ..Default::default() }).unwrap();
        scope.run(|commands| unsafe {
            gpu.cmd_update_buffer(commands, grids.handle, 4, bytemuck::cast_slice(&[2u32, 3, 4, 9, 0, 9]));
            scope.barrier(commands);
            scope.bind(commands, &pipeline, bindings, &[]);
            gpu.cmd_dispatch_indirect(commands, grids.handle, 4);
            gpu.cmd_dispatch_indirect(commands, grids.handle, 16);
        });
        assert_eq!(scope.read::<u32>(result), [24, 2, 3, 4], "{gpu}");
    }
}

#[test]
fn secondaries_and_primaries_run_as_often_as_they_are_named() {
    let spirv = glsl(ADD);
    for gpu in gpus() {
        let scope = gpu.scope();
        let buffer = scope.buffer(&[0u32]);
        let bindings = scope.bindings(&[buffer.storage()]);
        let pipeline = scope.pipeline(bindings, PipelineInfo { spirv: &spirv, ..Default::default() }).unwrap();
        let secondary = scope.record(Level::SECONDARY, |commands| unsafe {
            scope.bind(commands, &pipeline, bindings, &[]);
            gpu.cmd_dispatch(commands, 1, 1, 1);
        });
        let primary =
            scope.record(Level::PRIMARY, |commands| unsafe { gpu.cmd_execute_commands(commands, &[secondary; 3]) });
        scope.submit(vk::SubmitInfo::default().command_buffers(&[primary; 2]));
        scope.wait(scope.submit(vk::SubmitInfo::default().command_buffers(&[primary]))).unwrap();
        assert_eq!(scope.read::<u32>(buffer), [9], "{gpu}");
    }
}

const THROUGH_ADDRESS: &str = "
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Words { uint x[]; };
    layout(push_constant) uniform P { Words words; };
    void main() { words.x[1] = words.x[0] + 1; }";

#[test]
fn a_device_address_reaches_memory_that_no_descriptor_names() {
    let job = Job::glsl(THROUGH_ADDRESS).storage(&[0u32]);
    for gpu in gpus() {
        let scope = gpu.scope();
        let (buffer, address) = scope.addressable_buffer(&[41u32, 0]);
        job.clone().push(&[address]).run(&gpu);
        assert_eq!(scope.read::<u32>(buffer), [41, 42], "{gpu}");
    }
}

#[test]
fn a_wild_address_loses_the_device_and_a_new_one_works() {
    let wild = Job::glsl(THROUGH_ADDRESS).storage(&[0u32]).push(&[0xDEAD_0000u64]);
    for gpu in gpus() {
        assert_eq!(wild.try_run(&gpu).err(), Some(vk::Result::ERROR_DEVICE_LOST), "{gpu}");
        assert_eq!(unsafe { gpu.device_wait_idle() }, Err(vk::Result::ERROR_DEVICE_LOST), "{gpu}");
    }
    for gpu in gpus() {
        assert_eq!(Job::glsl(ADD).storage(&[1u32]).run(&gpu).buffer::<u32>(0), [2], "{gpu}");
    }
}

#[test]
fn robust_access_stays_inside_the_buffer() {
    let source = "
        layout(binding = 0) buffer B { uint x[]; };
        layout(binding = 1) buffer R { uint far; uint read; };
        void main() { read = x[far]; x[far + 1] = 7; }";
    let job = Job::glsl(source).storage(&[7u32; 4]).storage(&[0x1000_0000u32, 1]);
    for gpu in robust_gpus() {
        let run = job.run(&gpu);
        assert_eq!(run.buffer::<u32>(0), [7; 4], "{gpu}");
        assert!([0, 7].contains(&run.buffer::<u32>(1)[1]), "{gpu}");
    }
}

#[test]
fn a_broken_module_is_an_error() {
    let mut spirv = glsl(ADD);
    spirv.truncate(spirv.len() / 2);
    for gpu in gpus() {
        assert_eq!(
            Job::new(spirv.clone()).storage(&[0u32]).try_run(&gpu).err(),
            Some(vk::Result::ERROR_UNKNOWN),
            "{gpu}"
        );
    }
}

#[test]
fn capturing_changes_no_code() {
    let spirv = glsl(ADD);
    for gpu in gpus() {
        let captured = Job::new(spirv.clone()).storage(&[0u32]).run(&gpu).executable;
        let scope = gpu.scope();
        let bindings = scope.bindings(&[scope.buffer(&[0u32]).storage()]);
        let plain = scope.pipeline(bindings, PipelineInfo { spirv: &spirv, ..Default::default() }).unwrap();
        let plain = gpu.executable(plain.handle);
        assert!(!captured.ir.is_empty() && !captured.assembly.is_empty(), "{gpu}");
        assert_eq!((plain.assembly, plain.statistics), (captured.assembly, captured.statistics), "{gpu}");
    }
}
