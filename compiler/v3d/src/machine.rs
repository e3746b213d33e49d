//! V3D's instructions between selection and expansion.
//!
//! Flags, `rtop`, the `unifa` pointer and the TMU's FIFOs are not visible here. An instruction carries the tests that
//! set the flags for it, and a whole TMU lookup is one instruction, so the allocator may put spill code anywhere.

use crate::words::{Word, Words};
use std::ops::Range;
use triskel_backend::machine::{Operation, Traits};
use triskel_ir::Value;
use triskel_v3d::qpu::{self, Magic, Pack, Unpack};

/// What `vfla` gives, and so how a register holds a true boolean.
pub const TRUE: u32 = 0x0001_0001;

#[derive(Clone, Copy, Debug)]
pub enum Op {
    /// Defines the payload registers.
    Entry,
    /// With a guard, lanes in which that does not hold get `otherwise`, or anything if there is none.
    Compute {
        alu: Compute,
        pack: Pack,
        guard: Option<Guard>,
        otherwise: Option<Source>,
    },
    /// Sets the flags from a guard, and then reads them by the first op if A means that it holds, else by the second.
    ReadFlags {
        guard: Guard,
        ops: [qpu::Op; 2],
    },
    /// Loads its defs, the same in all lanes, through `unifa`.
    LoadUniform {
        address: Source,
    },
    Lookup {
        lookup: Span,
        traits: Traits,
        guard: Option<Guard>,
    },
    /// Waits for earlier stores, and perhaps for the other threads of the workgroup.
    Barrier {
        workgroup: bool,
    },
    /// Goes to the first successor if the guard holds in any lane.
    Branch(Guard),
}

/// One ALU operation. At most one of its operands comes from the uniform stream.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Compute {
    /// `Multop` stands for a whole 32-bit multiply.
    pub op: qpu::Op,
    pub inputs: [Input; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Input {
    pub source: Source,
    pub unpack: Unpack,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// The instruction's use with this index.
    Use(u8),
    Word(Word),
}

/// A part of one of the [`Tables`].
#[derive(Clone, Copy, Debug)]
pub struct Span {
    start: u32,
    len: u8,
}

/// A boolean, as a chain of [`Test`]s that leaves it in flag A.
#[derive(Clone, Copy, Debug)]
pub struct Guard(pub Span);

#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub alu: Compute,
    pub flag: Flag,
    /// The test holds where the flag is clear.
    pub negated: bool,
    /// Whether this test is or-ed to those before it, and not and-ed.
    pub either: bool,
    /// The boolean that the chain equals up to here, so that flags which hold it already can be reused.
    pub meaning: Literal,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flag {
    Zero,
    Negative,
    Carry,
}

/// A boolean of the IR, or its opposite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Literal {
    pub value: Value,
    pub negated: bool,
}

/// One part of a TMU lookup. The last write launches it.
#[derive(Clone, Copy, Debug)]
pub enum Feed {
    Configure(Word),
    /// `tmuau` takes its configuration from the word.
    Write(Magic, Compute, Option<Word>),
}

/// What instructions refer to.
#[derive(Default)]
pub struct Tables {
    pub tests: Vec<Test>,
    pub feeds: Vec<Feed>,
    pub words: Words,
}

/// The bits of [`Traits::reads`] and [`Traits::writes`].
pub mod memory {
    /// Buffers and images, which may overlap.
    pub const DEVICE: u8 = 1;
    pub const SHARED: u8 = 2;
    pub const SCRATCH: u8 = 4;
}

impl Operation for Op {
    #[inline]
    fn traits(&self) -> Traits {
        match *self {
            Op::Entry | Op::Barrier { .. } | Op::Branch(_) => Traits::FENCE,
            Op::Compute { .. } | Op::LoadUniform { .. } => Traits { repeatable: true, ..Traits::default() },
            Op::ReadFlags { .. } => Traits::default(),
            Op::Lookup { traits, .. } => traits,
        }
    }
}

impl Compute {
    pub fn new(op: qpu::Op, a: impl Into<Input>, b: impl Into<Input>) -> Compute {
        Compute { op, inputs: [a.into(), b.into()] }
    }

    /// An op with one operand, or none.
    pub fn unary(op: qpu::Op, a: impl Into<Input>) -> Compute {
        let a = a.into();
        Compute::new(op, a, a.source)
    }

    pub fn mov(source: Source) -> Compute {
        Compute::unary(qpu::Op::Mov, source)
    }
}

impl Source {
    pub const ZERO: Source = Source::Word(Word::Constant(0));
}

impl From<Source> for Input {
    fn from(source: Source) -> Input {
        Input { source, unpack: Unpack::None }
    }
}

impl Span {
    pub fn new(range: Range<usize>) -> Span {
        Span { start: range.start as u32, len: range.len() as u8 }
    }

    pub fn of<T>(self, table: &[T]) -> &[T] {
        &table[self.start as usize..][..usize::from(self.len)]
    }
}

impl Literal {
    pub fn new(value: Value) -> Literal {
        Literal { value, negated: false }
    }

    pub fn negated_if(self, negate: bool) -> Literal {
        Literal { negated: self.negated != negate, ..self }
    }
}

impl Tables {
    /// The entries of the TMU's input FIFO that a lookup takes.
    pub fn writes(&self, lookup: Span) -> u32 {
        lookup.of(&self.feeds).iter().filter(|feed| matches!(feed, Feed::Write(..))).count() as u32
    }
}
