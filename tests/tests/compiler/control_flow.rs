//! Uniform control flow is plain branches, and only divergent flow is masked.

use crate::v3d_gpus;
use triskel_compiler::{Device, Options, Source, compile, disassemble};
use triskel_tests::{Job, glsl, gpus};

/// A loop with a `break` and a `continue`, whose conditions depend on `bound`.
fn stores_in_a_loop(bound: &str) -> Job {
    let source = format!(
        "layout(local_size_x = 16) in;
        layout(binding = 0) buffer X {{ uint x[][16]; }};
        layout(push_constant) uniform P {{ uint n; }};
        void main() {{
            uint id = gl_LocalInvocationIndex, bound = {bound};
            for (uint i = 0; i < n; i++) {{
                x[i][id] += 1;
                if (i == bound) break;
                if (i + 2 == bound) continue;
                x[i + 8][id] = i + id;
            }}
        }}"
    );
    Job::glsl(&source).storage(&[0u32; 256]).push(&[7u32])
}

fn expected(bound: impl Fn(u32) -> u32) -> Vec<u32> {
    let cell = |row: u32, id: u32| match row.checked_sub(8) {
        None => u32::from(row < 7 && row <= bound(id)),
        Some(i) => u32::from(i < 7 && i < bound(id) && i + 2 != bound(id)) * (i + id),
    };
    (0..256).map(|index| cell(index / 16, index % 16)).collect()
}

fn is_predicated(assembly: &str) -> bool {
    assembly.contains(".ifa") || assembly.contains(".ifna")
}

#[test]
fn a_uniform_loop_has_no_predication() {
    for gpu in v3d_gpus() {
        let run = stores_in_a_loop("n - 2").run(&gpu);
        assert_eq!(run.buffer::<u32>(0), expected(|_| 5));
        assert!(run.executable.statistic("Branches") >= 3);
        assert!(!is_predicated(&run.executable.assembly), "{}", run.executable.assembly);
    }
}

#[test]
fn the_same_loop_is_masked_if_it_diverges() {
    for gpu in v3d_gpus() {
        let run = stores_in_a_loop("id").run(&gpu);
        assert_eq!(run.buffer::<u32>(0), expected(|id| id));
        assert!(is_predicated(&run.executable.assembly), "{}", run.executable.assembly);
    }
}

#[test]
fn a_counter_that_leaves_a_divergent_loop_is_divergent() {
    let source = "
        layout(local_size_x = 16) in;
        layout(binding = 0) readonly buffer Table { uint table[]; };
        layout(binding = 1) buffer X { uint x[]; };
        void main() {
            uint id = gl_LocalInvocationIndex, i = 0;
            while (table[i] < id) i++;
            if (i > 2) x[id] = table[i] + 100; else x[id + 16] = i;
        }";
    let table: Vec<u32> = (0..8).map(|i| 3 * i).collect();
    let mut expected = [0u32; 32];
    for id in 0..16u32 {
        let i = id.div_ceil(3);
        if i > 2 { expected[id as usize] = 3 * i + 100 } else { expected[id as usize + 16] = i }
    }
    for gpu in gpus() {
        assert_eq!(
            Job::glsl(source).storage(&table).storage(&[0u32; 32]).run(&gpu).buffer::<u32>(1),
            expected,
            "{gpu}"
        );
    }
}

#[test]
fn a_shader_that_never_ends_has_no_final_section() {
    let spirv = glsl("layout(binding = 0) buffer X { uint x[]; }; void main() { for (;;) x[x[0] & 7] += 1; }");
    let source = Source { spirv: &spirv, entry: "main", specialization: &[] };
    for device in [Device::Rpi4, Device::Rpi5] {
        let assembly = disassemble(device, &compile(device, &source, &Options::default()).unwrap());
        let switches: Vec<bool> = assembly.lines().map(|line| line.contains("thrsw")).collect();
        assert!(switches.contains(&true) && !switches.windows(2).any(|pair| pair == [true; 2]), "{assembly}");
    }
}
