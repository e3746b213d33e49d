//! The Bifrost instruction set.
//!
//! A [`Program`] is a list of [`Clause`]s. A clause has up to eight [`Tuple`]s, and a tuple has an [`Instruction`] for
//! each [`Unit`]. These name registers, uniforms and constants by value. [`Clause::place`] chooses ports, constant
//! slots and selectors for them, which gives the [`Placed`] clause that quadwords hold, and [`Placed::resolve`] goes
//! back. The table in `ops` says how each [`Op`] and its [`Modifiers`] are encoded on each unit.

mod check;
mod clause;
mod constants;
mod fields;
mod header;
mod modifiers;
mod operation;
mod ops;
mod parse;
mod place;
mod ports;
mod print;
mod program;
mod quadwords;
mod texture;

pub use check::{Launch, Rule, Stage, Violation, check, check_runnable};
pub use clause::*;
pub use header::*;
pub use modifiers::*;
pub use operation::{Operation, Selector};
pub use ops::{Class, Op, Unit};
pub use parse::ParseError;
pub use place::{Placed, PlacedTuple};
pub use program::Program;
pub use texture::*;

/// The lanes of one warp.
pub const LANES: usize = 8;
pub const REGISTERS: usize = 64;
/// The registers that exist at full occupancy, as a mask: r0 to r15 and r48 to r63.
pub const HALF_REGISTER_FILE: u64 = 0xffff_0000_0000_ffff;
pub const MAX_TUPLES: usize = 8;
/// The bytes of a quadword. Clauses are made of whole ones.
pub const QUADWORD: usize = 16;
/// The bytes from the start of a clause that may be fetched, however short it is.
pub const PREFETCH: usize = 128;
/// The words of push uniforms that a FAU index can reach.
pub const UNIFORM_WORDS: usize = 256;
