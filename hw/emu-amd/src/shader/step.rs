//! The form in which instructions are run.

use super::{Wave, wide::Function};
use triskel_amd::isa::{Op, Operand};

/// A row of the vector file, which has the spare rows and then the VGPRs.
pub type RowIndex = u16;

pub mod rows {
    use super::*;
    /// For each lane, the low and the high word of the mask of the lanes below it.
    pub const BELOW: [RowIndex; 2] = [0, 1];
    pub const FIRST_SPARE: RowIndex = 2;
    pub const FIRST_VGPR: RowIndex = 32;

    #[inline(always)]
    pub fn of(vgpr: Operand) -> usize {
        usize::from(FIRST_VGPR) + vgpr.index()
    }
}

/// The places in the scalar file: below 128 the operand codes, and above them pairs of our own.
pub mod scalars {
    use super::Operand;
    pub const VCC: u8 = Operand::VCC.0 as u8;
    pub const M0: u8 = Operand::M0.0 as u8;
    pub const EXEC: u8 = Operand::EXEC.0 as u8;
    pub const ZERO: u8 = 128;
    pub const SCC: u8 = 130;
    /// Takes the writes that go nowhere.
    pub const SINK: u8 = 132;
    /// The lanes that the instruction in progress writes, if EXEC does not say.
    pub const WRITTEN: u8 = 134;
    /// GFX10 keeps it in a hardware register.
    pub const FLAT_SCRATCH: u8 = 136;
    /// One for each source.
    pub const SPARE: [u8; 3] = [138, 140, 142];
}

/// A value for every lane: a row, or else a scalar register ORed with a constant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Source {
    pub row: Option<std::num::NonZero<u16>>,
    pub scalar: u8,
    pub constant: u32,
}

impl Source {
    pub const ZERO: Source = Source::constant(0);

    pub const fn constant(constant: u32) -> Source {
        Source { row: None, scalar: scalars::ZERO, constant }
    }

    pub const fn row(row: RowIndex) -> Source {
        Source { row: std::num::NonZero::new(row + 1), ..Source::ZERO }
    }

    #[inline(always)]
    pub fn row_index(self) -> Option<usize> {
        self.row.map(|row| usize::from(row.get()) - 1)
    }
}

/// A scalar register, or a pair, ORed with a constant.
#[derive(Clone, Copy)]
pub struct Uniform {
    pub scalar: u8,
    /// Reading a pair where one word has just been written would stall the processor.
    pub is_pair: bool,
    pub constant: u64,
}

impl Uniform {
    pub const fn register(scalar: u8, is_pair: bool) -> Uniform {
        Uniform { scalar, is_pair, constant: 0 }
    }
}

/// Works on the lanes of a wave.
pub type Loop = fn(&mut Wave, &Operands);

/// What a [`Loop`] works on. Masks are pairs in the scalar file.
#[derive(Clone, Copy)]
pub struct Operands {
    pub src: [Source; 3],
    pub dst: RowIndex,
    /// The mask of the lanes that are written.
    pub lanes: u8,
    /// The mask that a compare or a carry writes. The mask that is read is the third source.
    pub mask_dst: u8,
}

pub struct Step {
    pub action: Action,
    /// The index of the instruction that this is a part of.
    pub site: u32,
    pub is_first: bool,
}

pub enum Action {
    Lanes(Loop, Operands),
    /// A function of 64-bit values, lane by lane, into two rows.
    Wide {
        function: Function,
        dst: RowIndex,
        src: Box<[[Source; 2]; 3]>,
    },
    /// Moves a row across lanes as the instruction's DPP says, and sets [`scalars::WRITTEN`].
    Shuffle {
        dst: RowIndex,
        src: RowIndex,
    },
    /// Copies the written lanes of a shared VGPR to its other half.
    Mirror {
        lanes: u8,
        row: RowIndex,
    },
    /// `v_readlane`, `v_writelane` and their kin.
    Cross {
        src: [Source; 3],
    },
    Scalar {
        op: Op,
        dst: u8,
        is_wide: bool,
        src: [Uniform; 2],
    },
    /// Jumps to a step if a lane mask, or SCC, is or is not zero.
    Branch {
        on: u8,
        if_zero: bool,
        target: u32,
    },
    Wait(triskel_amd::isa::Wait),
    /// The rest of the instruction is in its site.
    Memory,
    Control,
    Nothing,
}
