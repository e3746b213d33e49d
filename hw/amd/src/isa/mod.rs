//! The shader instruction set.
//!
//! The table in `table` says what each [`Op`] takes and how each generation numbers it. The encoder reads it directly
//! and the decoder inverts it. An [`Instruction`] names every operand, VCC included; whether it fits the short
//! encoding is the encoder's business.

mod check;
mod decode;
mod encode;
mod fields;
mod hazards;
mod image;
mod instruction;
pub mod llvm;
mod operand;
mod ops;
mod print;
mod registers;
pub mod samples;
mod table;
mod validate;
mod waits;

pub use check::{Rule, Violation, check, check_from};
pub use decode::{DecodeError, instructions};
pub use hazards::{Hazard, Hazards};
pub use image::{Dim, Image, Lod, SampleMode};
pub use instruction::*;
pub use operand::Operand;
pub use ops::{Access, Atomic, Format, Half, Piece, Traits, Type};
pub use print::disassemble;
pub use registers::Registers;
pub use table::Op;
pub use validate::Illegal;
pub use waits::{Counter, Event, Wait};

use crate::Generation;
use std::ops::RangeInclusive;

/// A generation and a wave size: all that the meaning of code depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isa {
    Gfx9,
    Gfx10Wave32,
    Gfx10Wave64,
}

impl Isa {
    pub const ALL: [Isa; 3] = [Isa::Gfx9, Isa::Gfx10Wave32, Isa::Gfx10Wave64];

    /// GFX9 has 64 lanes whatever is asked for.
    pub fn new(generation: Generation, wave32: bool) -> Isa {
        generation.pick(Isa::Gfx9, if wave32 { Isa::Gfx10Wave32 } else { Isa::Gfx10Wave64 })
    }

    #[inline]
    pub fn generation(self) -> Generation {
        if self == Isa::Gfx9 { Generation::Gfx9 } else { Generation::Gfx10 }
    }

    #[inline]
    pub fn lanes(self) -> u32 {
        32 * self.mask_size()
    }

    /// The SGPRs in a lane mask.
    #[inline]
    pub fn mask_size(self) -> u32 {
        if self == Isa::Gfx10Wave32 { 1 } else { 2 }
    }

    /// The SGPRs that have a number, VCC not counted.
    pub fn sgprs(self) -> u32 {
        self.generation().pick(102, 106)
    }

    /// The immediate offsets that a vector memory instruction can hold.
    pub fn offsets(self, segment: Segment) -> RangeInclusive<i32> {
        let limit = self.generation().pick(4096, 2048);
        if segment == Segment::Buffer { 0..=4095 } else { -limit..=limit - 1 }
    }
}

/// The largest immediate offset of a scalar load.
pub const MAX_SCALAR_OFFSET: i32 = 0xf_ffff;
/// The most instructions in an `s_clause`, whose operand is one less than their number.
pub const MAX_CLAUSE: u32 = 63;
/// A program starts at a multiple of this many bytes.
pub const CODE_ALIGNMENT: u64 = 256;
/// GFX10 prefetches this many bytes past the end of a program, and they must be mapped.
pub const PREFETCH_BYTES: u64 = 192;

/// The operands of `s_setreg_b32` that name all of the low and the high word of GFX10's scratch address.
pub const HWREG_FLAT_SCRATCH: [i32; 2] = [31 << 11 | 20, 31 << 11 | 21];
/// The operand of `s_setreg_imm32_b32` that names the rounding and denormal bits of MODE.
pub const HWREG_FLOAT_MODE: i32 = 7 << 11 | 1;
