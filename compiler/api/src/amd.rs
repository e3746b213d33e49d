//! The contract between AMD code and its driver.
//!
//! For each dispatch the driver fills in a table of words. The first two are the table's own address, and the first
//! [`Abi::user_sgprs`] are also the user SGPRs. Workgroups run in CU mode.

use crate::v3d::Slot;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Abi {
    /// One more than the highest that the code names, as are the SGPRs.
    pub vgprs: u32,
    pub sgprs: u32,
    pub user_sgprs: u32,
    /// The axes whose workgroup ids follow the user SGPRs.
    pub workgroup_ids: [bool; 3],
    /// How many axes of the local id the first VGPRs hold: 1, 2 or 3.
    pub local_ids: u32,
    /// For each wave, a multiple of 1,024. Unless it is zero, the wave's offset follows the workgroup ids.
    pub scratch_bytes: u32,
    /// Otherwise 32-bit denormals are flushed.
    pub keeps_denormals: bool,
    /// Each with the index of its first word in the table.
    pub inputs: Vec<(u32, Input)>,
    pub table_words: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Input {
    /// The word at this index of the push constants.
    PushConstant(u32),
    /// Along this axis.
    WorkgroupCount(u8),
    /// Of the scratch ring.
    ScratchAddress,
    /// A buffer descriptor, as is `ConstantData`.
    PushConstants,
    ConstantData,
    /// One part of each of `count` consecutive descriptors.
    Descriptors {
        first: Slot,
        count: u32,
        part: Part,
    },
}

/// What code reads of a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Part {
    /// A buffer descriptor that counts bytes.
    Buffer,
    /// A texel buffer's descriptor.
    Texels,
    /// An image descriptor. A 1D image is a 2D one with one row.
    Image,
    Sampler,
    /// Along this axis, at the view's first level. A texel buffer's width is its texel count.
    Size(u8),
    /// The view's layers, counting each face of a cube.
    Layers,
    Levels,
    Samples,
}

impl Input {
    pub fn words(self) -> u32 {
        match self {
            Input::PushConstant(_) | Input::WorkgroupCount(_) => 1,
            Input::ScratchAddress => 2,
            Input::PushConstants | Input::ConstantData => 4,
            Input::Descriptors { count, part, .. } => count * part.words(),
        }
    }
}

impl Part {
    pub fn words(self) -> u32 {
        match self {
            Part::Image => 8,
            Part::Buffer | Part::Texels | Part::Sampler => 4,
            _ => 1,
        }
    }
}
