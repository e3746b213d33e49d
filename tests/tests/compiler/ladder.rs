//! The strategy ladder on V3D, where four threads have 32 registers each and two have 64.

use crate::{noise, v3d_gpus};
use triskel_tests::{Executable, Gpu, Job, child_tests, output_of};

const INVOCATIONS: usize = 16;

/// Keeps `count` loaded words live across a store that may overwrite any of them.
pub fn run_live_values(gpu: &Gpu, count: usize) -> Executable {
    let loads: String = (0..count).map(|i| format!("uint v{i} = x[{i} * 16 + id]; h = h * 3 ^ v{i};\n")).collect();
    let uses: String = (0..count).rev().map(|i| format!("h = h * 5 ^ v{i};\n")).collect();
    let source = format!(
        "layout(local_size_x = 16) in;
        layout(binding = 0) buffer X {{ uint x[]; }};
        layout(binding = 1) buffer Y {{ uint y[]; }};
        void main() {{ uint id = gl_LocalInvocationIndex, h = 0; {loads} x[(h & 3) * 16 + id] = h; {uses} y[id] = h; }}"
    );
    let input = noise(count * INVOCATIONS);
    let run = Job::glsl(&source).storage(&input).storage(&[0u32; INVOCATIONS]).run(gpu);
    let expected = (0..INVOCATIONS).map(|id| {
        let words = || (0..count).map(|i| input[i * INVOCATIONS + id]);
        words().rev().fold(words().fold(0u32, |h, v| h.wrapping_mul(3) ^ v), |h, v| h.wrapping_mul(5) ^ v)
    });
    assert_eq!(run.buffer::<u32>(1), expected.collect::<Vec<_>>());
    run.executable
}

#[test]
fn a_light_shader_takes_the_first_strategy() {
    for gpu in v3d_gpus() {
        let code = run_live_values(&gpu, 12);
        assert_eq!((code.strategy.as_str(), code.statistic("Thread Count")), ("default", 4));
        assert_eq!(code.fallbacks, []);
    }
}

#[test]
fn giving_up_unrolling_keeps_four_threads() {
    // Unrolled, the array is 40 registers. Rolled, it is in scratch.
    let source = "
        #extension GL_EXT_control_flow_attributes : require
        layout(local_size_x = 16) in;
        layout(binding = 0) buffer X { uint x[]; };
        void main() {
            uint h = x[gl_LocalInvocationIndex], a[40];
            [[unroll]] for (int i = 0; i < 40; i++) a[i] = h = (h >> 1) ^ h * 5;
            [[unroll]] for (int i = 0; i < 40; i++) h = h * 3 ^ a[39 - i];
            x[gl_LocalInvocationIndex] = h;
        }";
    let input = noise(INVOCATIONS);
    let expected = input.iter().map(|&seed| {
        let a: Vec<u32> =
            std::iter::successors(Some(seed), |h| Some(h >> 1 ^ h.wrapping_mul(5))).skip(1).take(40).collect();
        a.iter().rev().fold(a[39], |h, element| h.wrapping_mul(3) ^ element)
    });
    let expected: Vec<u32> = expected.collect();
    for gpu in v3d_gpus() {
        let run = Job::glsl(source).storage(&input).run(&gpu);
        assert_eq!(run.buffer::<u32>(0), expected);
        let code = run.executable;
        assert_eq!((code.strategy.as_str(), code.statistic("Thread Count")), ("disable loop unrolling", 4));
        assert_eq!(code.fallbacks[0].0, "default");
    }
}

#[test]
fn the_fallback_scheduler_keeps_four_threads() {
    // In the source's order all products exist before the first is used.
    let products: String = (0..40).map(|i| format!("uint v{i} = seed * {}u;\n", 1001 + 2 * i)).collect();
    let uses: String = (0..40).map(|i| format!("h = (h >> 1) ^ v{i};\n")).collect();
    let source = format!(
        "layout(local_size_x = 16) in;
        layout(binding = 0) buffer X {{ uint x[]; }};
        void main() {{ uint seed = x[gl_LocalInvocationIndex], h = 7; {products} {uses} x[gl_LocalInvocationIndex] = h; }}"
    );
    let input = noise(INVOCATIONS);
    let expected: Vec<u32> =
        input.iter().map(|seed| (0..40).fold(7, |h, i| h >> 1 ^ seed.wrapping_mul(1001 + 2 * i))).collect();
    for gpu in v3d_gpus() {
        let run = Job::glsl(&source).storage(&input).run(&gpu);
        assert_eq!(run.buffer::<u32>(0), expected);
        let code = run.executable;
        assert_eq!((code.strategy.as_str(), code.statistic("Thread Count")), ("fallback scheduler", 4));
        assert!(code.fallbacks[0].1.contains("registers, and 4 threads leave"), "{:?}", code.fallbacks);
    }
}

#[test]
fn fifty_live_values_drop_to_two_threads() {
    for gpu in v3d_gpus() {
        let code = run_live_values(&gpu, 50);
        assert_eq!(code.strategy, "lower thread count");
        assert_eq!(["Thread Count", "Spill Size", "TMU Spills"].map(|name| code.statistic(name)), [2, 0, 0]);
        assert_eq!(code.fallbacks.last().unwrap().0, "fallback scheduler");
    }
}

#[test]
fn ninety_live_values_spill() {
    for gpu in v3d_gpus() {
        let code = run_live_values(&gpu, 90);
        assert_eq!((code.strategy.as_str(), code.statistic("Thread Count")), ("spill", 2));
        // Each value that does not fit is stored once and loaded once.
        assert!((28..=36).contains(&code.statistic("TMU Spills")), "{:?}", code.statistics);
        assert_eq!(code.statistic("TMU Fills"), code.statistic("TMU Spills"));
        assert_eq!(code.statistic("Spill Size"), 64 * code.statistic("TMU Spills"));
    }
}

#[test]
fn fallbacks_and_spills_are_events() {
    let (_, log) = output_of(child_tests("ninety_live_values_spill").env("TRISKEL_LOG", "info"));
    assert!(log.contains("falling back stage=\"compute\" strategy=\"default\" reason=\"needs 9"), "{log}");
    assert!(log.contains("spilled stage=\"compute\" strategy=\"spill\" threads=2"), "{log}");
}

#[test]
fn the_error_names_the_stage_and_the_pressure() {
    if std::env::var_os("TRISKEL_TUNING").is_none() {
        let (_, log) = output_of(child_tests("the_error_names_the_stage").env("TRISKEL_TUNING", "register_limit=4"));
        assert!(log.contains("no strategy fits the compute shader: it needs 7 registers at once, and 4 are"), "{log}");
        return;
    }
    // One select reads all six values, which no spill can help. The seventh is their address.
    let source = "
        layout(local_size_x = 16) in;
        layout(binding = 0) buffer X { uint x[][16]; };
        #define V(row) x[row][gl_LocalInvocationIndex]
        void main() { bool p = V(0) < V(1), q = V(2) < V(3); V(0) = mix(V(4), V(5), p && q); }";
    for gpu in v3d_gpus() {
        assert!(Job::glsl(source).storage(&[0u32; 96]).try_run(&gpu).is_err());
    }
}
