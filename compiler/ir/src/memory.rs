//! Loads, stores, atomics and barriers.

use crate::Type;
use strum::{EnumString, IntoStaticStr};

/// Every access names its place with two operands, `(base, byte offset)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Space {
    /// A uniform buffer or inline uniform block. The base is an [`Op::Descriptor`](crate::Op).
    Uniform,
    /// A storage buffer. The base is an [`Op::Descriptor`](crate::Op).
    Storage,
    /// A device address: the base is its high word and the offset its low word.
    Global,
    /// Push constants. The base is zero here and in the spaces below.
    Push,
    /// The workgroup's memory.
    Shared,
    /// The invocation's own memory.
    Scratch,
    /// [`Shader::constant_data`](crate::Shader).
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// Bytes per component: 1, 2 or 4. Loads extend with zeros, and stores drop the high bits.
    pub bytes: u8,
    /// Components. Only words come more than one at a time.
    pub count: u8,
    /// The address is `misalignment` past a multiple of `align`, a power of two of at most 16.
    pub align: u8,
    pub misalignment: u8,
    pub flags: AccessFlags,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct AccessFlags: u8 {
        /// Nothing writes this memory while the shader runs, so a load may move past stores and barriers.
        const READ_ONLY = 1;
        /// Other invocations may change the memory: the access is never merged, reused or removed.
        const VOLATILE = 2;
    }

    /// The memory that a barrier orders.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Memories: u8 {
        const BUFFER = 1;
        const SHARED = 2;
        const IMAGE = 4;
    }
}

impl Access {
    /// One aligned word.
    pub fn word(space: Space) -> Access {
        let read_only = matches!(space, Space::Uniform | Space::Push | Space::Constant);
        let flags = if read_only { AccessFlags::READ_ONLY } else { AccessFlags::empty() };
        Access { space, bytes: 4, count: 1, align: 4, misalignment: 0, flags }
    }

    /// What a load gives.
    pub fn result_type(self) -> Type {
        if self.count == 1 { Type::Word } else { Type::Tuple }
    }
}

/// Each gives the value that the memory held before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Atomic {
    #[default]
    Add,
    UMin,
    UMax,
    SMin,
    SMax,
    And,
    Or,
    Xor,
    Exchange,
    /// Has two data operands: the value to compare with, then the one to store.
    CompareExchange,
}

impl Atomic {
    pub fn data_operands(self) -> usize {
        1 + usize::from(self == Atomic::CompareExchange)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Scope {
    Invocation,
    Subgroup,
    Workgroup,
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Barrier {
    /// Who waits for each other; `Invocation` in a barrier that only orders memory.
    pub execution: Scope,
    /// Who sees the accesses in order.
    pub visibility: Scope,
    pub memories: Memories,
}
