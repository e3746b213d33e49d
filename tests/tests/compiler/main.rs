//! The compiler's features, shown by their effect on the code and on the result.

mod amd;
mod bifrost;
mod control_flow;
mod indexing;
mod ladder;
mod random;
mod subgroups;

use triskel_tests::{Gpu, gpus};

fn v3d_gpus() -> Vec<Gpu> {
    gpus().into_iter().filter(|gpu| gpu.name.starts_with("rpi")).collect()
}

/// Words that follow no pattern.
fn noise(count: usize) -> Vec<u32> {
    (1..=count as u32).map(|index| index.wrapping_mul(0x9E37_79B9).rotate_left(index % 32)).collect()
}
