//! The compiler's input. A cache key that covers these types, the device and the build covers the code.

use serde::Serialize;
use std::str::FromStr;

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
    pub robust_image_access: bool,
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

impl Layout {
    /// The array elements of a binding, if the layout has it.
    pub fn count(&self, set: u32, binding: u32) -> Option<u32> {
        let found = self.bindings.binary_search_by_key(&(set, binding), |known| (known.set, known.binding));
        found.ok().map(|index| self.bindings[index].count)
    }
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
    /// On Bifrost, give each instruction a clause of its own.
    pub one_instruction_per_clause: bool,
    /// On RDNA, do not steer the addresses of an image instruction towards consecutive registers.
    pub no_address_affinity: bool,
}

/// Reads a list such as `register_limit=12,no_uniform_control_flow`.
impl FromStr for Tuning {
    type Err = String;

    fn from_str(list: &str) -> Result<Tuning, String> {
        let mut tuning = Tuning::default();
        for item in list.to_ascii_lowercase().split(',').map(str::trim).filter(|item| !item.is_empty()) {
            let (name, value) = item.split_once('=').map_or((item, None), |(name, value)| (name, Some(value)));
            let number = || value.and_then(|it| it.parse::<u32>().ok()).ok_or(format!("{name} needs a whole number"));
            match (name, value) {
                ("first_strategy", _) => tuning.first_strategy = number()? as usize,
                ("register_limit", _) => tuning.register_limit = Some(number()?),
                ("indexing_threshold", _) => tuning.indexing_threshold = Some(number()?),
                ("no_uniform_control_flow", None) => tuning.no_uniform_control_flow = true,
                ("no_address_affinity", None) => tuning.no_address_affinity = true,
                ("one_instruction_per_clause", None) => tuning.one_instruction_per_clause = true,
                _ => return Err(format!("there is no switch {item:?}")),
            }
        }
        Ok(tuning)
    }
}
