//! The ladder on Bifrost, where two threads have 32 registers each and one has 64, and what its push uniforms hold.

use crate::ladder::run_live_values;
use crate::noise;
use triskel_tests::{Gpu, Job, gpus};

fn mali() -> Gpu {
    gpus().into_iter().find(|gpu| gpu.name == "mali-g52").expect("the driver lists mali-g52")
}

#[test]
fn the_ladder_takes_32_registers_then_64_and_only_then_spills() {
    let gpu = mali();
    let [light, heavy, heaviest] = [28, 50, 90].map(|count| run_live_values(&gpu, count));
    let outcome = |code: &triskel_tests::Executable| (code.statistic("Threads"), code.statistic("Spills"));
    assert_eq!((outcome(&light), outcome(&heavy)), ((2, 0), (1, 0)));
    assert_eq!(
        (heavy.strategy.as_str(), heavy.fallbacks.last().unwrap().0.as_str()),
        ("64 registers", "fallback scheduler")
    );
    assert_eq!((heaviest.strategy.as_str(), heaviest.statistic("Threads")), ("spill", 1));
    assert!((27..=35).contains(&heaviest.statistic("Spills")), "{:?}", heaviest.statistics);
}

#[test]
fn an_array_takes_64_registers_before_it_goes_to_memory() {
    let source = "
        #extension GL_EXT_control_flow_attributes : require
        layout(binding = 0) buffer X { uint x; };
        void main() {
            uint h = x, a[40];
            [[unroll]] for (int i = 0; i < 40; i++) a[i] = h = h * h + 7;
            [[unroll]] for (int i = 0; i < 40; i++) h = h * 3 ^ a[39 - i];
            x = h;
        }";
    let next = |h: &u32| Some(h.wrapping_mul(*h).wrapping_add(7));
    let a: Vec<u32> = std::iter::successors(Some(12345), next).skip(1).take(40).collect();
    let run = Job::glsl(source).storage(&[12345u32]).run(&mali());
    assert_eq!(run.buffer::<u32>(0), [a.iter().rev().fold(a[39], |h, element| h.wrapping_mul(3) ^ element)]);
    assert_eq!((run.executable.strategy.as_str(), run.executable.statistic("Spill cost")), ("64 registers", 0));
}

#[test]
fn a_float_move_is_an_add_that_keeps_the_sign_of_zero() {
    let source = "
        layout(local_size_x = 2) in;
        layout(binding = 0) buffer X { float x[][2]; };
        void main() { uint id = gl_LocalInvocationIndex; float v = x[0][id]; x[0][id] = -v; x[1][id] = -abs(v); x[2][id] = abs(v); }";
    let run = Job::glsl(source).storage(&[0.0f32, -0.0, 1.0, 1.0, 1.0, 1.0]).run(&mali());
    assert_eq!(run.buffer::<u32>(0), [-0.0f32, 0.0, -0.0, -0.0, 0.0, 0.0].map(f32::to_bits));
    assert!(run.executable.assembly.contains("fadd"), "{}", run.executable.assembly);
}

/// Combines this many words of a uniform buffer and all of the push constants. Returns the loads and stores.
fn hash_uniforms(count: usize) -> u64 {
    let of_buffer = (0..count).map(|i| format!("h = h * 3 ^ u[{}][{}];\n", i / 4, i % 4));
    let steps: String = of_buffer.chain((0..count.min(64)).map(|i| format!("h = h * 3 ^ p[{i}];\n"))).collect();
    let source = format!(
        "layout(binding = 0) uniform U {{ uvec4 u[64]; }};
        layout(binding = 1) buffer X {{ uint x; }};
        layout(push_constant) uniform P {{ uint p[64]; }};
        void main() {{ uint h = 1; {steps} x = h; }}"
    );
    let words = noise(320);
    let (buffer, push) = words.split_at(256);
    let run = Job::glsl(&source).uniform(buffer).storage(&[0u32]).push(push).run(&mali());
    let hashed = buffer[..count].iter().chain(push.iter().take(count));
    assert_eq!(run.buffer::<u32>(1), [hashed.fold(1u32, |h, word| h.wrapping_mul(3) ^ word)]);
    assert!(run.executable.statistic("Uniforms used") <= 128);
    run.executable.statistic("Load/store")
}

#[test]
fn uniform_words_are_pushed_while_there_is_room_and_then_loaded() {
    assert_eq!(hash_uniforms(20), 1);
    assert!(hash_uniforms(256) > 40);
}

#[test]
fn subgroup_operations_see_only_the_active_lanes() {
    let source = "
        #extension GL_KHR_shader_subgroup_arithmetic : require
        #extension GL_KHR_shader_subgroup_ballot : require
        #extension GL_KHR_shader_subgroup_shuffle : require
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer X { uint x[][8]; };
        void main() {
            uint id = gl_SubgroupInvocationID, v = x[0][id];
            if (id % 3 == 0) return;
            x[1][id] = subgroupAdd(v);
            x[2][id] = subgroupExclusiveMax(v);
            x[3][id] = subgroupBallot(true).x + (subgroupElect() ? 1000 : 0);
            x[4][id] = subgroupBroadcastFirst(v) ^ subgroupShuffle(v, 7);
        }";
    let (v, active) = (noise(8), [1, 2, 4, 5, 7]);
    let mut expected = [&v[..], &[0; 32]].concat();
    let run = Job::glsl(source).storage(&expected).run(&mali());
    for (rank, id) in active.into_iter().enumerate() {
        expected[8 + id] = active.iter().fold(0u32, |sum, &lane| sum.wrapping_add(v[lane]));
        expected[16 + id] = active[..rank].iter().map(|&lane| v[lane]).max().unwrap_or(0);
        expected[24 + id] = 0b1011_0110 + if rank == 0 { 1000 } else { 0 };
        expected[32 + id] = v[1] ^ v[7];
    }
    assert_eq!(run.buffer::<u32>(0), expected);
}
