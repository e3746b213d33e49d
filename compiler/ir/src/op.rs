//! What an instruction does, and how freely it may move.

use crate::{Access, AccessFlags, Alu, Atomic, Barrier, ImageAccess, ImageAction, ImageFlags, Path, Resource, Space};
use strum::{EnumString, IntoStaticStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Type {
    /// No result.
    Void,
    Bool,
    /// 32 bits; the operation says whether they are a float or an integer.
    Word,
    /// Several words, each read by an [`Op::Extract`].
    Tuple,
    /// The result of [`Op::Descriptor`]. It never passes through a phi.
    Descriptor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A word, or a boolean as 0 or 1. It floats: no block lists it, and it is usable everywhere.
    Const(u32),
    /// Any value. It floats.
    Undef,
    /// A word that the driver supplies, the same for a whole dispatch, numbered by the target. It floats.
    Parameter(u32),
    /// One operand per predecessor of its block, in their order.
    Phi,
    Alu(Alu),
    /// One word of a tuple.
    Extract(u8),
    Builtin(Builtin),
    /// `(array element)`: one descriptor of a binding.
    Descriptor(Resource),
    /// `(descriptor)`: the bytes in a buffer's bound range.
    BufferSize,
    /// `(base, offset)`: a word if the count is one, else a tuple.
    Load(Access),
    /// `(base, offset, components...)`.
    Store(Access),
    /// `(base, offset, data...)`.
    Atomic(Atomic, Space),
    /// `(an index per step of the path...)`: one word of a local array.
    LoadLocal(Path),
    /// `(an index per step of the path..., word)`.
    StoreLocal(Path),
    /// A tuple for the actions that give components, even if only one; a word for the other ones that give anything.
    Image(ImageAccess),
    Subgroup(Subgroup),
    Barrier(Barrier),
    /// An operation that only one target knows, brought in by that target's lowering.
    Native(Native),
}

/// A word that tells an invocation where it is. The number is the axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Builtin {
    LocalInvocationIndex,
    LocalInvocationId(u8),
    GlobalInvocationId(u8),
    WorkgroupId(u8),
    NumWorkgroups(u8),
    SubgroupId,
    SubgroupInvocationId,
}

/// An exchange between the active lanes of a subgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Subgroup {
    /// True in the first active lane.
    Elect,
    /// `(boolean)`: whether it holds in some active lane.
    Any,
    /// `(boolean)`: this word of the mask of active lanes in which it holds.
    Ballot(u8),
    /// `(word)`: its value in the first active lane.
    First,
    /// `(word, lane)`: its value in that lane.
    Shuffle,
    /// `(word)`: combined over each cluster of this many lanes.
    Reduce(Alu, u8),
    /// `(word)`: combined over the lanes up to this one.
    InclusiveScan(Alu),
    /// `(word)`: combined over the lanes before this one.
    ExclusiveScan(Alu),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Native {
    pub code: u16,
    pub detail: u16,
    pub effect: Effect,
    /// Whether lanes may get different results from the same operands.
    pub divergent: bool,
}

/// What ties an instruction to its place, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Effect {
    /// May run anywhere that its operands are known.
    Pure,
    /// Reads memory that never changes. It may be reused or delayed, but its address may be wild where it does not run.
    ReadsConstant,
    /// Reads memory that stores may change.
    Reads,
    /// Depends on which lanes are active, so it stays in its block.
    Convergent,
    /// Changes or orders memory, so it stays even if nothing uses its result.
    Writes,
}

impl Op {
    /// Whether the value belongs to no block.
    #[inline]
    pub fn floats(self) -> bool {
        matches!(self, Op::Const(_) | Op::Undef | Op::Parameter(_))
    }

    #[inline]
    pub fn effect(self) -> Effect {
        match self {
            Op::Const(_) | Op::Undef | Op::Parameter(_) | Op::Phi | Op::Alu(_) | Op::Extract(_) => Effect::Pure,
            Op::Builtin(_) | Op::Descriptor(_) | Op::BufferSize => Effect::Pure,
            Op::Load(access) if access.flags.contains(AccessFlags::VOLATILE) => Effect::Writes,
            Op::Load(access) if access.flags.contains(AccessFlags::READ_ONLY) => Effect::ReadsConstant,
            Op::Load(_) | Op::LoadLocal(_) => Effect::Reads,
            Op::Image(image) => match image.action {
                ImageAction::Size | ImageAction::Levels | ImageAction::Samples => Effect::Pure,
                _ if image.writes() || image.flags.contains(ImageFlags::VOLATILE) => Effect::Writes,
                _ if image.flags.contains(ImageFlags::READ_ONLY) => Effect::ReadsConstant,
                _ => Effect::Reads,
            },
            Op::Subgroup(_) => Effect::Convergent,
            Op::Store(_) | Op::Atomic(..) | Op::StoreLocal(_) | Op::Barrier(_) => Effect::Writes,
            Op::Native(native) => native.effect,
        }
    }
}
