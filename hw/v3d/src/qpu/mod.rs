//! The QPU instruction set.
//!
//! The table in `ops` says how each [`Op`] is encoded on each ALU of each version. The encoder reads it directly and
//! the decoder inverts it. An [`Instruction`] names registers and immediates; read ports, the order that tells `fadd`
//! from `faddnf`, and the immediate's signal are the encoder's business.

mod check;
mod decode;
mod encode;
mod instruction;
mod ops;
mod parse;
mod peripherals;
mod print;
mod signals;
mod switches;

pub use check::{Launch, Rule, Violation, check, check_reachable};
pub use decode::DecodeError;
pub use encode::EncodeError;
pub use instruction::*;
pub use ops::{Class, Op, Unit};
pub use parse::{ParseError, assemble};
pub use print::disassemble;
pub use signals::Signals;
pub use switches::{Switch, Switches};

/// The lanes of one thread.
pub const LANES: usize = 16;
/// The instructions after a branch that run whether or not it is taken.
pub const BRANCH_DELAY_SLOTS: usize = 3;
/// The instructions after a `thrsw` that run before the switch.
pub const SWITCH_DELAY_SLOTS: usize = 2;

/// A field of an instruction word.
#[derive(Clone, Copy)]
struct Field {
    shift: u32,
    width: u32,
}

impl Field {
    const MUL_OPCODE: Field = Field::bits(63, 58);
    const SIGNAL: Field = Field::bits(57, 53);
    /// Conditions and flag writes, or the destination of a signal.
    const CONDITION: Field = Field::bits(52, 46);
    const MUL_MAGIC: Field = Field::bits(45, 45);
    const ADD_MAGIC: Field = Field::bits(44, 44);
    const MUL_DEST: Field = Field::bits(43, 38);
    const ADD_DEST: Field = Field::bits(37, 32);
    const ADD_OPCODE: Field = Field::bits(31, 24);
    /// On 4.2, the mul ALU's two multiplexers.
    const RADDR_C: Field = Field::bits(23, 18);
    /// On 4.2, the add ALU's two multiplexers.
    const RADDR_D: Field = Field::bits(17, 12);
    const RADDR_A: Field = Field::bits(11, 6);
    const RADDR_B: Field = Field::bits(5, 0);

    const BRANCH_FORM: Field = Field::bits(63, 56);
    const BRANCH_OFFSET_LOW: Field = Field::bits(55, 35);
    const BRANCH_CONDITION: Field = Field::bits(34, 32);
    const BRANCH_OFFSET_HIGH: Field = Field::bits(31, 24);
    const BRANCH_LINK: Field = Field::bits(23, 23);
    const BRANCH_LANES: Field = Field::bits(22, 21);
    const BRANCH_UNIFORM_TARGET: Field = Field::bits(17, 15);
    const BRANCH_MOVES_UNIFORMS: Field = Field::bits(14, 14);
    const BRANCH_TARGET: Field = Field::bits(13, 12);

    const fn bits(high: u32, low: u32) -> Field {
        Field { shift: low, width: high - low + 1 }
    }

    fn get(self, word: u64) -> u32 {
        (word >> self.shift) as u32 & ((1 << self.width) - 1)
    }

    fn put(self, value: impl Into<u64>) -> u64 {
        (value.into() & ((1 << self.width) - 1)) << self.shift
    }
}

/// The value of [`Field::BRANCH_FORM`] in a branch.
const BRANCH_FORM: u32 = 2;
/// The magic address that discards a write.
const NO_DEST: u8 = 6;
/// On 4.2, the multiplexer values after the six accumulators.
const PORT_A: u8 = 6;
const PORT_B: u8 = 7;
