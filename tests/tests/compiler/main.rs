//! The compiler's features, shown by their effect on the code and on the result.

mod control_flow;
mod random;

use triskel_tests::{Gpu, gpus};

fn v3d_gpus() -> Vec<Gpu> {
    gpus().into_iter().filter(|gpu| gpu.name.starts_with("rpi")).collect()
}
