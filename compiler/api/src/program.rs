//! The compiler's output.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// One stage's machine code, with all that a driver needs to run it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub code: Vec<u8>,
    /// Tables that the code reads. The driver puts them in GPU memory, aligned to 16 bytes.
    pub constant_data: Vec<u32>,
    pub workgroup_size: [u32; 3],
    pub subgroup_size: u32,
    /// Per workgroup.
    pub shared_bytes: u32,
    pub abi: Abi,
    /// Mesa's statistics for this GPU under Mesa's names, then ours.
    pub statistics: Vec<Statistic>,
    /// The name of the strategy that gave this code.
    pub strategy: Cow<'static, str>,
    /// The strategies that failed before it, in order.
    pub fallbacks: Vec<Fallback>,
    /// The optimised IR, if [`Options::capture_ir`](crate::Options) asked for it.
    pub ir: Option<String>,
}

/// How a driver starts the code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Abi {
    V3d(crate::v3d::Abi),
    Amd(crate::amd::Abi),
    Bifrost(crate::bifrost::Abi),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Statistic {
    pub name: Cow<'static, str>,
    pub description: Cow<'static, str>,
    pub value: u64,
    /// Makes it a fraction: `value` over this.
    pub divisor: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fallback {
    pub strategy: Cow<'static, str>,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The module breaks a rule of SPIR-V or of Vulkan.
    #[error("invalid SPIR-V: {0}")]
    Invalid(String),
    /// The module may be valid, but needs a feature or a size that the device does not offer.
    #[error("unsupported shader: {0}")]
    Unsupported(String),
    #[error(
        "no strategy fits the {stage} shader: it needs {pressure} registers at once, and {available} are available"
    )]
    OutOfRegisters { stage: &'static str, pressure: u32, available: u32 },
}

impl Statistic {
    pub fn new(name: &'static str, description: &'static str, value: u64) -> Statistic {
        Statistic { name: name.into(), description: description.into(), value, divisor: None }
    }

    pub fn per(self, divisor: u32) -> Statistic {
        Statistic { divisor: Some(divisor), ..self }
    }

    pub fn fraction(&self) -> Option<f64> {
        self.divisor.map(|divisor| self.value as f64 / f64::from(divisor))
    }
}

impl Program {
    pub fn statistic(&self, name: &str) -> Option<u64> {
        self.statistics.iter().find(|statistic| statistic.name == name).map(|statistic| statistic.value)
    }
}
