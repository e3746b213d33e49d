//! The contract between Bifrost code and its driver.
//!
//! The kernel maps all memory below 4 GiB, so a buffer's address is one word. The driver fills in the push uniforms
//! and the tables below for each dispatch.

use crate::v3d::Slot;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Abi {
    /// The code keeps to r0-r15 and r48-r63.
    pub full_occupancy: bool,
    pub has_barrier: bool,
    /// Bit n asks for register 48 + n to be preloaded.
    pub preloads: u16,
    /// Bytes of scratch and spills for each invocation.
    pub thread_bytes: u32,
    /// The push uniforms, in whole pairs.
    pub uniforms: Vec<Uniform>,
    /// Words that the code loads from memory, because it indexes them or the push uniforms are full.
    pub overflow: Vec<Uniform>,
    /// The texture table: sampled images.
    pub textures: Vec<Slot>,
    /// The sampler table. A texel fetch names `None`, which may be any sampler.
    pub samplers: Vec<Option<Slot>>,
    /// The attribute table: storage images and texel buffers.
    pub images: Vec<Slot>,
}

/// One word that the driver supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Uniform {
    Constant(u32),
    /// The word at this index of the push constants.
    PushConstant(u32),
    /// The address of a copy of the push constants, aligned to 16 bytes.
    PushConstantAddress,
    /// This many bytes past the start of a buffer's bound range, which is aligned to 16 bytes.
    BufferAddress(Slot, u32),
    /// What the buffer holds at this byte offset when the dispatch starts, or zero past its range. Never in `overflow`.
    BufferWord(Slot, u32),
    BufferSize(Slot),
    /// Along this axis, at the view's first level. A texel buffer's width is its texel count.
    ImageSize(Slot, u8),
    /// The view's layers, counting each face of a cube.
    ImageLayers(Slot),
    ImageLevels(Slot),
    ImageSamples(Slot),
    /// Along this axis.
    WorkgroupCount(u8),
    /// What is added to the hardware's workgroup id along this axis.
    WorkgroupBase(u8),
    /// That times the workgroup's size.
    InvocationBase(u8),
    /// This many bytes into the program's constant data.
    ConstantDataAddress(u32),
    /// Of [`Abi::overflow`].
    OverflowAddress,
}
