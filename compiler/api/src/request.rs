//! The compiler's input. A cache key that covers these types, the device and the build covers the code.

use serde::Serialize;

/// One entry point of a SPIR-V module.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// In the machine's byte order.
    pub spirv: &'a [u32],
    pub entry: &'a str,
    /// Constant ids with their bits, extended with zeros.
    pub specialization: &'a [(u32, u64)],
}

/// The pipeline's state, as far as it changes the code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Options {
    /// The pipeline layout. Without one, each binding that the shader uses is taken to be as it declares it.
    pub layout: Option<Layout>,
    pub robust_buffer_access: bool,
    pub required_subgroup_size: Option<u32>,
    /// Also keep the IR as text. The code is the same either way.
    pub capture_ir: bool,
    pub tuning: Tuning,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Layout {
    /// Sorted by set, then by binding.
    pub bindings: Vec<LayoutBinding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct LayoutBinding {
    pub set: u32,
    pub binding: u32,
    /// Array elements; 1 for an inline uniform block.
    pub count: u32,
}

/// Ways to force rare paths, for tests and for measuring what a feature is worth. Drivers use the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tuning {
    /// Start the ladder at this strategy.
    pub first_strategy: usize,
    /// Allocate as if the GPU had at most this many registers.
    pub register_limit: Option<u32>,
    /// Replaces the target's threshold for keeping a dynamically indexed array in registers.
    pub indexing_threshold: Option<u32>,
    /// Treat every branch as divergent.
    pub no_uniform_control_flow: bool,
}
