//! A dynamically indexed array stays in registers up to the target's threshold, which is 4 on V3D.

use crate::{noise, v3d_gpus};
use triskel_tests::{Gpu, Job};

/// Returns the bytes of scratch that a `rows` by `columns` array takes, with its row index given by `row`.
fn scratch_for(gpu: &Gpu, rows: u32, columns: u32, row: (&str, fn(u32) -> u32)) -> u64 {
    let fill: String =
        (0..rows * columns).map(|i| format!("a[{}][{}] = seed + {i};\n", i / columns, i % columns)).collect();
    let source = format!(
        "layout(local_size_x = 16) in;
        layout(binding = 0) buffer X {{ uint x[]; }};
        void main() {{
            uint seed = x[gl_LocalInvocationIndex], a[{rows}][{columns}];
            {fill}
            a[{0} % {rows}][seed % {columns}] *= 3;
            x[gl_LocalInvocationIndex] = a[{0} % {rows}][(seed >> 4) % {columns}];
        }}",
        row.0
    );
    let input = noise(16);
    let expected = input.iter().map(|&seed| {
        let (written, read) = (seed % columns, (seed >> 4) % columns);
        seed.wrapping_add(row.1(seed) % rows * columns + read).wrapping_mul(if written == read { 3 } else { 1 })
    });
    let run = Job::glsl(&source).storage(&input).run(gpu);
    assert_eq!(run.buffer::<u32>(0), expected.collect::<Vec<_>>());
    run.executable.statistic("Spill Size")
}

const CONSTANT_ROW: (&str, fn(u32) -> u32) = ("2", |_| 2);
const DYNAMIC_ROW: (&str, fn(u32) -> u32) = ("(seed >> 8)", |seed| seed >> 8);

#[test]
fn an_array_on_each_side_of_the_threshold() {
    for gpu in v3d_gpus() {
        assert_eq!(scratch_for(&gpu, 1, 4, CONSTANT_ROW), 0);
        assert_eq!(scratch_for(&gpu, 1, 5, CONSTANT_ROW), 5 * 64);
    }
}

#[test]
fn only_the_dynamically_indexed_lengths_count() {
    for gpu in v3d_gpus() {
        assert_eq!(scratch_for(&gpu, 3, 4, CONSTANT_ROW), 0);
        assert_eq!(scratch_for(&gpu, 2, 2, DYNAMIC_ROW), 0);
        assert_eq!(scratch_for(&gpu, 3, 2, DYNAMIC_ROW), 6 * 64);
    }
}
