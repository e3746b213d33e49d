//! The contract between V3D code and its driver.
//!
//! A dispatch has one workgroup per supergroup, so a thread never holds lanes of two workgroups. The code reads
//! everything else that it needs from the uniform stream, which the driver fills in for each dispatch.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Abi {
    /// 2 or 4.
    pub threads: u8,
    /// The code never switches threads before it ends.
    pub starts_in_final_section: bool,
    /// Bytes of spills and scratch for each thread. The buffer holds this for every value of `tidx`.
    pub spill_bytes: u32,
    pub uniforms: Vec<Uniform>,
}

/// One descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
    pub element: u32,
}

/// One word of the uniform stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Uniform {
    Constant(u32),
    /// The word at this index of the push constants.
    PushConstant(u32),
    /// The address of a copy of the push constants, aligned to 16 bytes.
    PushConstantAddress,
    /// This many bytes past the start of a buffer's bound range or of an inline uniform block.
    ///
    /// The start is aligned to 16 bytes, and the 16 bytes after the range can be read.
    BufferAddress(Slot, u32),
    /// The bytes in a buffer's bound range.
    BufferSize(Slot),
    /// TMU configuration word 0: the address of the view's texture state, or-ed with these bits.
    ///
    /// A storage image's state counts a cube's faces as layers.
    TextureState(Slot, u32),
    /// TMU configuration word 1: the address of the sampler's state, or-ed with these bits and, if the sampler asks
    /// for it, the bit for unnormalised coordinates. The code always asks for 32-bit results from the second slot's view.
    SamplerState(Slot, Slot, u32),
    /// Along this axis, at the view's first level. A texel buffer's width is its texel count.
    ImageSize(Slot, u8),
    /// The view's layers, counting each face of a cube.
    ImageLayers(Slot),
    ImageLevels(Slot),
    ImageSamples(Slot),
    /// The format of a storage view, as a [`triskel_ir::ImageFormat`] names it, for a store that declares none.
    ImageFormat(Slot),
    /// Along this axis.
    WorkgroupCount(u8),
    /// What `vkCmdDispatchBase` adds to the workgroup id along this axis.
    WorkgroupBase(u8),
    /// A buffer with `shared_bytes`, rounded up to 16, for each slot that the hardware may give a workgroup.
    SharedAddress,
    SpillAddress,
    /// This many bytes into the program's constant data.
    ConstantDataAddress(u32),
}
