//! Bifrost's instructions between selection and the clause scheduler.

use triskel_backend::machine::{self as shared, Traits};
use triskel_bifrost::isa::{self, Class, Operation, Special};

#[derive(Clone, Copy, Debug)]
pub enum Op {
    /// Defines the preloaded registers.
    Entry,
    Instruction(Instruction),
}

/// An operation on no unit in particular. One that is the FMA half of a pair stands for the whole pair, as does an
/// address lookup, which needs its table selected.
///
/// A message's staging registers are its first uses, and its defs. A branch goes to its block's first successor.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub operation: Operation,
    pub inputs: [Input; 4],
    pub memory: Memory,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    /// The instruction's use with this index.
    Use(u8),
    Word(Word),
}

/// An operand that comes from the FAU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word {
    Constant(u32),
    /// A constant that says what its instruction does, so it stays in the code and never joins the push uniforms.
    Literal(u32),
    /// One of the shader's [`Uniforms`](crate::uniforms::Uniforms).
    Parameter(u8),
    Special(Special, bool),
    /// Where the branch goes.
    Target,
}

/// The kinds of memory that an instruction reads and writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Memory {
    pub reads: u8,
    pub writes: u8,
}

impl Memory {
    /// Buffers and images, which may overlap.
    pub const DEVICE: u8 = 1;
    pub const SHARED: u8 = 2;
    pub const SCRATCH: u8 = 4;
    pub const SPILLS: u8 = 8;
    /// The interpolator's state. Every varying load counts as changing it, so each waits for the last.
    pub const VARYINGS: u8 = 16;
    /// Every message counts as reading this, so that a fence waits for it.
    pub const ANY: u8 = 32;

    pub const NONE: Memory = Memory { reads: 0, writes: 0 };
    pub const FENCE: Memory = Memory { reads: u8::MAX, writes: u8::MAX };

    pub fn reading(kinds: u8) -> Memory {
        Memory { reads: kinds, writes: 0 }
    }

    pub fn writing(kinds: u8) -> Memory {
        Memory { reads: 0, writes: kinds }
    }

    pub fn union(self, other: Memory) -> Memory {
        Memory { reads: self.reads | other.reads, writes: self.writes | other.writes }
    }

    pub fn conflicts(self, other: Memory) -> bool {
        Traits::from(self).conflicts(other.into())
    }
}

impl From<Memory> for Traits {
    fn from(Memory { reads, writes }: Memory) -> Traits {
        Traits { reads, writes, ..Traits::default() }
    }
}

impl Word {
    pub const ZERO: Word = Word::Constant(0);
    /// How a register holds a true boolean.
    pub const TRUE: Word = Word::Constant(u32::MAX);

    /// Whether a clause can hold it among its constants.
    pub fn can_be_embedded(self) -> bool {
        matches!(self, Word::Constant(_) | Word::Literal(_) | Word::Target)
    }
}

impl Instruction {
    pub fn new(operation: impl Into<Operation>, inputs: &[Input]) -> Instruction {
        let mut all = [Input::Word(Word::ZERO); 4];
        all[..inputs.len()].copy_from_slice(inputs);
        Instruction { operation: operation.into(), inputs: all, memory: Memory::NONE }
    }
}

impl shared::Operation for Op {
    #[inline]
    fn traits(&self) -> Traits {
        let Op::Instruction(Instruction { operation, memory, .. }) = *self else { return Traits::FENCE };
        match operation.op.class() {
            Class::Branch => Traits::FENCE,
            Class::Alu | Class::Table => Traits { repeatable: operation.op != isa::Op::Ballot, ..Traits::default() },
            Class::Message(_) => Traits { slow: memory.writes == 0, ..memory.into() },
            Class::Effect => memory.into(),
        }
    }
}
