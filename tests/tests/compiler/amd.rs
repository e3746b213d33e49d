//! What is particular to GCN and RDNA. The emulator loses the device at a missing wait or wait state, so a right result
//! shows that there are enough of them, and the code shows that there are no more.

use crate::{noise, random};
use ash::vk;
use triskel_amd::Generation;
use triskel_amd::isa::{Isa, llvm};
use triskel_compiler::{Device, Options, Program, Source, Tuning, compile, disassemble, entry_points};
use triskel_tests::{Executable, Gpu, Job, PipelineInfo, glsl, gpus};

fn amd_gpus() -> Vec<Gpu> {
    gpus().into_iter().filter(|gpu| gpu.properties.vendor_id == 0x1002).collect()
}

fn compiled(device: Device, spirv: &[u32], options: &Options) -> Program {
    let entry = entry_points(spirv).unwrap().remove(0).name;
    compile(device, &Source { spirv, entry: &entry, specialization: &[] }, options).unwrap()
}

/// The instructions whose names start in one of these ways.
fn listed<'a>(assembly: &'a str, starts: &[&str]) -> Vec<&'a str> {
    let lines = assembly.lines().map(|line| line.split([';', '/']).next().unwrap().trim());
    lines.filter(|line| starts.iter().any(|start| line.starts_with(start))).collect()
}

/// Samples at coordinates that are computed in the opposite order to the instruction's.
fn sampling(body: &str) -> Vec<u32> {
    glsl(&format!(
        "layout(local_size_x = 64) in;
        layout(binding = 0) uniform sampler3D image;
        layout(binding = 1) buffer B {{ float x[]; }};
        void main() {{
            float t = x[gl_LocalInvocationIndex], c = sqrt(t), b = floor(t), a = exp2(t);
            x[gl_LocalInvocationIndex] = t * ({body}).x;
        }}"
    ))
}

#[test]
fn image_addresses_are_steered_into_a_run() {
    let spirv = sampling("textureLod(image, vec3(a, b, c), 0)");
    let unsteered = Options { tuning: Tuning { no_address_affinity: true, ..Tuning::default() }, ..Options::default() };
    let [on, off] = [Options::default(), unsteered].map(|options| compiled(Device::SteamDeck, &spirv, &options));
    assert_eq!([&on, &off].map(|it| it.statistic("Scattered Addresses")), [Some(0), Some(1)]);
    assert_eq!(on.code.len() + 4, off.code.len());
    // GCN has only the run, and steering saves it the copies.
    assert_eq!(compiled(Device::Vega10, &spirv, &Options::default()).statistic("Copies"), Some(0));
}

#[test]
fn steering_stops_when_the_run_cannot_form() {
    // The second run's members already sit elsewhere. The local id is in v0, with no room below it.
    let swapped = "textureLod(image, vec3(a, b, c), 0) + textureLod(image, vec3(b, a, c), 0)";
    for body in [swapped, "texelFetch(image, ivec3(a, b, gl_LocalInvocationID.x), 0)"] {
        let [rdna, gcn] =
            [Device::SteamDeck, Device::Vega10].map(|it| compiled(it, &sampling(body), &Options::default()));
        assert_eq!(["Scattered Addresses", "Copies"].map(|name| rdna.statistic(name)), [Some(1), Some(0)], "{body}");
        assert!(gcn.statistic("Copies") > Some(0), "{}", disassemble(Device::Vega10, &gcn));
    }
}

#[test]
fn loads_start_together_and_each_wait_covers_only_what_is_needed() {
    let steps = "h = (h ^ h >> 3) * 77777777;".repeat(8);
    let source = format!(
        "layout(local_size_x = 64) in;
        layout(binding = 0) buffer X {{ uint x[][64]; }};
        void main() {{
            uint id = gl_LocalInvocationIndex, h = x[1][id];
            {steps} h += x[3][id];
            {steps} h += x[5][id];
            x[0][id] = h;
        }}"
    );
    let input = noise(6 * 64);
    let mix = |h: u32| (0..8).fold(h, |h, _| (h ^ h >> 3).wrapping_mul(77777777));
    let expected =
        (0..64).map(|id| mix(mix(input[64 + id]).wrapping_add(input[192 + id])).wrapping_add(input[320 + id]));
    for gpu in amd_gpus() {
        let run = Job::glsl(&source).storage(&input).run(&gpu);
        assert!(run.buffer::<u32>(0)[..64].iter().copied().eq(expected.clone()));
        let waits = ["s_waitcnt vmcnt(2)", "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)"];
        assert_eq!(listed(&run.executable.assembly, &["s_waitcnt"]), waits, "{}", run.executable.assembly);
        assert_eq!(listed(&run.executable.assembly, &["s_clause"]).len(), usize::from(gpu.name == "steamdeck"));
    }
}

#[test]
fn only_gcn_needs_wait_states() {
    // A DPP read of a fresh result, and a buffer offset that the vector unit has just written.
    let source = "
        #extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer X { uint x[]; };
        void main() { x[gl_LocalInvocationIndex] = x[subgroupMax(gl_LocalInvocationIndex * 4 + 4) / 4]; }";
    let input = noise(65);
    for gpu in amd_gpus() {
        let run = Job::glsl(source).storage(&input).run(&gpu);
        assert_eq!(run.buffer::<u32>(0), [input[64]; 65]);
        let nops = listed(&run.executable.assembly, &["s_nop"]);
        assert_eq!(nops.starts_with(&["s_nop 1"; 6]), gpu.name == "vega10", "{}", run.executable.assembly);
        assert_eq!(nops.is_empty(), gpu.name == "steamdeck");
    }
}

/// Keeps `count` words live at once, each of which depends on all before it. Without `lanes` they are uniform.
fn run_live_values(gpu: &Gpu, count: usize, invocations: usize, lanes: bool) -> Executable {
    let values: String = (0..count).map(|i| format!("uint v{i} = h = h * 5 ^ h >> 7;\n")).collect();
    let uses: String = (0..count).rev().map(|i| format!("h = h * 3 ^ v{i};\n")).collect();
    let source = format!(
        "layout(local_size_x = {invocations}) in;
        layout(binding = 0) readonly buffer X {{ uint x[]; }};
        layout(binding = 1) buffer Y {{ uint y[]; }};
        void main() {{
            uint id = gl_GlobalInvocationID.x, h = x[{}];
            {values}
            if (id % 3 != 0) {{ {uses} y[id] = h; }}
        }}",
        if lanes { "id" } else { "0" }
    );
    let input = noise(2 * invocations);
    let run = Job::glsl(&source).storage(&input).storage(&vec![0u32; input.len()]).groups([2, 1, 1]).run(gpu);
    let expected = (0..input.len()).map(|id| {
        let chain =
            std::iter::successors(Some(input[if lanes { id } else { 0 }]), |h| Some(h.wrapping_mul(5) ^ h >> 7));
        let values: Vec<u32> = chain.skip(1).take(count).collect();
        values.iter().rev().fold(values[count - 1], |h, v| h.wrapping_mul(3) ^ v) * u32::from(id % 3 != 0)
    });
    assert_eq!(run.buffer::<u32>(1), expected.collect::<Vec<_>>(), "{gpu}");
    run.executable
}

#[test]
fn waves_are_given_up_for_registers() {
    for gpu in amd_gpus() {
        let waves = [16, 56, 200].map(|count| run_live_values(&gpu, count, 64, true).statistic("Subgroups per SIMD"));
        assert_eq!(waves, if gpu.name == "vega10" { [10, 4, 1] } else { [32, 16, 4] });
    }
}

#[test]
fn vectors_spill_to_scratch() {
    for gpu in amd_gpus() {
        // The second has offsets too large for an instruction. The third must leave room for 16 waves at once.
        for (count, invocations, registers) in [(300, 64, 256), (1400, 64, 256), (150, 1024, 64)] {
            let code = run_live_values(&gpu, count, invocations, true);
            assert_eq!((code.strategy.as_str(), code.statistic("VGPRs")), ("spill", registers));
            assert!(
                (count as u64 - registers..count as u64 - registers + 8).contains(&code.statistic("Spilled VGPRs"))
            );
        }
    }
}

#[test]
fn scalars_spill_to_lanes() {
    for gpu in amd_gpus() {
        let code = run_live_values(&gpu, 200, 64, false);
        assert!((96..112).contains(&code.statistic("Spilled SGPRs")), "{:?}", code.statistics);
        assert_eq!(["Spilled VGPRs", "Scratch size"].map(|name| code.statistic(name)), [0, 0]);
        assert!(code.statistic("VGPRs") <= 8);
    }
}

#[test]
fn scalars_that_would_fill_the_lanes_become_vectors() {
    for gpu in amd_gpus() {
        assert!(run_live_values(&gpu, 4500, 1024, false).statistic("Spilled VGPRs") > 4000);
    }
}

#[test]
fn a_wave_has_32_lanes_if_required_or_enough() {
    let lanes = |device, invocations: u32, required_subgroup_size| {
        let spirv = glsl(&format!("layout(local_size_x = {invocations}) in; void main() {{}}"));
        let options = Options { required_subgroup_size, ..Options::default() };
        compile(device, &Source { spirv: &spirv, entry: "main", specialization: &[] }, &options)
            .ok()
            .map(|it| it.subgroup_size)
    };
    let cases = [(32, None), (33, None), (64, Some(32)), (32, Some(64))];
    assert_eq!(cases.map(|(size, required)| lanes(Device::SteamDeck, size, required)), [32, 64, 32, 64].map(Some));
    assert_eq!(
        cases.map(|(size, required)| lanes(Device::Vega10, size, required)),
        [Some(64), Some(64), None, Some(64)]
    );
}

#[test]
fn uniform_work_and_branches_stay_on_the_scalar_unit() {
    let source = "
        layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer X { uint x[]; };
        layout(binding = 1) buffer Y { uint y[]; };
        void main() {
            uint h = 1;
            for (uint i = 0; i < x[0] && h != 0; i++) h = h * 9 + x[i];
            y[gl_LocalInvocationIndex] = h;
        }";
    for gpu in amd_gpus() {
        let run = Job::glsl(source).storage(&[3u32, 5, 7]).storage(&[0u32; 64]).run(&gpu);
        assert_eq!(run.buffer::<u32>(1), [(12 * 9 + 5) * 9 + 7; 64]);
        assert_eq!(["VALU", "VMEM"].map(|name| run.executable.statistic(name)), [2, 1], "{}", run.executable.assembly);
        assert!(!run.executable.assembly.contains("exec"), "{}", run.executable.assembly);
    }
}

#[test]
fn a_loop_may_be_longer_than_a_branch_reaches() {
    let steps = "h = (h ^ h >> 3) * 77777777 + 88888888;".repeat(7000);
    let source = format!(
        "layout(local_size_x = 64) in;
        layout(binding = 0) buffer X {{ uint x[]; }};
        void main() {{
            uint id = gl_LocalInvocationIndex, h = x[id];
            for (uint i = 0; i < id % 3; i++) {{ {steps} }}
            x[id] = h;
        }}"
    );
    let (job, input) = (Job::glsl(&source), noise(64));
    let step = |h: u32, _| (h ^ h >> 3).wrapping_mul(77777777).wrapping_add(88888888);
    let expected: Vec<u32> = (0..64).map(|id| (0..7000 * (id % 3)).fold(input[id], step)).collect();
    for gpu in amd_gpus() {
        let run = job.clone().storage(&input).run(&gpu);
        assert_eq!(run.buffer::<u32>(0), expected);
        assert!(run.executable.assembly.contains("s_setpc_b64"));
    }
}

#[test]
fn lanes_take_turns_with_their_descriptors() {
    let spirv = glsl(
        "layout(local_size_x = 96) in;
        layout(binding = 0) readonly buffer X { uint words[]; } x[5];
        layout(binding = 1) buffer Y { uint words[]; } y[2];
        void main() {
            uint id = gl_LocalInvocationIndex, word = x[id % 5].words[1] + 100 * x[id % 3].words.length();
            if (id != 7) y[id % 2].words[id / 2] = word;
        }",
    );
    for gpu in amd_gpus() {
        let scope = gpu.scope();
        let bindings = scope.unwritten_bindings(&[5, 2].map(|count| (vk::DescriptorType::STORAGE_BUFFER, count)));
        (0..5).for_each(|it| scope.write(bindings.set, 0, it, &scope.buffer(&vec![it + 1; it as usize + 2]).storage()));
        let outputs = [0, 1].map(|_| scope.buffer(&[0u32; 48]));
        (0..).zip(outputs).for_each(|(element, buffer)| scope.write(bindings.set, 1, element, &buffer.storage()));
        let pipeline = scope.pipeline(bindings, PipelineInfo { spirv: &spirv, ..Default::default() }).unwrap();
        // SAFETY: the pipeline was made for these bindings, all of which are written.
        scope.run(|commands| unsafe {
            scope.bind(commands, &pipeline, bindings, &[]);
            gpu.cmd_dispatch(commands, 1, 1, 1);
        });
        for (first, buffer) in (0..).zip(outputs) {
            let expected = (first..96).step_by(2).map(|id| if id == 7 { 0 } else { id % 5 + 1 + 100 * (id % 3 + 2) });
            assert_eq!(scope.read::<u32>(buffer), expected.collect::<Vec<_>>(), "{gpu}");
        }
    }
}

#[test]
fn denormals_are_kept_only_on_request() {
    let source = |mode: &str| {
        format!(
            "#extension GL_EXT_spirv_intrinsics : require
            {mode}
            layout(local_size_x = 1) in;
            layout(binding = 0) buffer X {{ float x[]; }};
            void main() {{ x[0] = fma(x[0], x[1], x[2]); }}"
        )
    };
    let preserve = r#"spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4464], 4459, 32);"#;
    for gpu in amd_gpus() {
        let run = |mode| Job::glsl(&source(mode)).storage(&[5, 3f32.to_bits(), 2]).run(&gpu).buffer::<u32>(0)[0];
        assert_eq!(["", preserve].map(run), [0, 17]);
    }
}

#[test]
fn a_workgroup_past_the_limits_is_refused() {
    let spirv = glsl(
        "shared uint words[16385]; void main() { words[gl_WorkGroupID.x] = 1; barrier(); atomicAdd(words[3], 1); }",
    );
    let error =
        compile(Device::Vega10, &Source { spirv: &spirv, entry: "main", specialization: &[] }, &Options::default());
    assert!(error.unwrap_err().to_string().contains("65536"));
}

/// `TRISKEL_TEST_SHADERS` may name more `.spv` files, separated by white space.
#[test]
fn llvm_reads_the_code_as_we_do() {
    let named = std::env::var("TRISKEL_TEST_SHADERS").unwrap_or_default();
    let files = named.split_whitespace().map(|path| bytemuck::pod_collect_to_vec(&std::fs::read(path).unwrap()));
    let own = (0..8).map(|seed| glsl(&random::source(seed))).chain([sampling("textureLod(image, vec3(a, b, a), c)")]);
    let shaders: Vec<Vec<u32>> = own.chain(files).collect();
    for (generation, lanes) in [(Generation::Gfx9, 64), (Generation::Gfx10, 64), (Generation::Gfx10, 32)] {
        let options = Options { required_subgroup_size: Some(lanes), ..Options::default() };
        let code: Vec<u8> =
            shaders.iter().flat_map(|spirv| compiled(generation.device(), spirv, &options).code).collect();
        llvm::compare(Isa::new(generation, lanes == 32), &bytemuck::pod_collect_to_vec(&code)).unwrap();
    }
}
