//! What the ops compute. Choices among an op's modifiers are made outside the loops over lanes, or turned into masks,
//! so that those loops become vector instructions.

mod float;
mod half;
mod integer;
mod rounding;

pub use integer::atomic;

use super::step::{Change, Row, Rows};
use super::{Lanes, WIDTH};
use triskel_bifrost::isa::{Condition, Flag, Group, Inactive, Op, Operation};

/// An op's sources.
type Sources<'a> = [&'a Lanes; 4];

#[inline(always)]
fn each([a, b, c, d]: Sources, operation: impl Fn([u32; 4]) -> u32) -> Lanes {
    Lanes::from_fn(
        #[inline(always)]
        |lane| operation([a.0[lane], b.0[lane], c.0[lane], d.0[lane]]),
    )
}

#[inline(always)]
fn mask(set: bool) -> u32 {
    u32::from(set).wrapping_neg()
}

/// Whether a condition holds for less, for equal, for greater and for unordered.
#[derive(Clone, Copy)]
struct Outcomes([bool; 4]);

impl Outcomes {
    #[inline(always)]
    fn of(condition: Condition) -> Outcomes {
        use Condition::*;
        Outcomes([
            matches!(condition, Ne | Lt | Le | Differs),
            matches!(condition, Eq | Le | Ge),
            matches!(condition, Ne | Gt | Ge | Differs),
            condition == Ne,
        ])
    }

    #[inline(always)]
    fn test<T: PartialOrd>(self, a: T, b: T) -> u32 {
        let [if_less, if_equal, if_greater, otherwise] = [0, 1, 2, 3].map(|outcome| mask(self.0[outcome]));
        let ordered = if a < b { if_less } else { otherwise };
        let ordered = if a > b { if_greater } else { ordered };
        if a == b { if_equal } else { ordered }
    }
}

#[inline(always)]
pub fn evaluate(operation: &Operation, rows: &Rows, [a, b, c, d]: [Row; 4], active: &Lanes) -> Lanes {
    use Op::*;
    let sources = [&rows[a], &rows[b], &rows[c], &rows[d]];
    match operation.op {
        Mov | SelectTable | HalfToFloat | Widen | Widen16 | Swizzle => *sources[0],
        Join16 => sources[0].join_halves(*sources[1]),
        Join8 => each(sources, |[a, b, c, d]| a & 0xff | (b & 0xff) << 8 | (c & 0xff) << 16 | d << 24),
        Permute => permute(operation, sources, active),
        Ballot => ballot(operation, sources[0], active),
        Iadd | Isub | Average | Iabs | Imul | Shift | Asr | Clz | Icmp | Iselect | Mux => {
            integer::packed::<32>(operation, sources)
        }
        Iadd16 | Isub16 | Average16 | Iabs16 | Imul16 | Shift16 | Asr16 | Clz16 | Icmp16 | Iselect16 | Mux16 => {
            integer::packed::<16>(operation, sources)
        }
        Iadd8 | Isub8 | Average8 | Iabs8 | Imul8 | Shift8 | Asr8 | Clz8 | Icmp8 | Mux8 => {
            integer::packed::<8>(operation, sources)
        }
        IaddCarry | IsubBorrow | WideAddLow | WideAddHigh | Popcount | BitReverse | AtomicFinish => {
            integer::words(operation, sources)
        }
        Fma16 | Fadd16 | Fmin16 | Fmax16 | Fround16 | Exponent16 | Mantissa16 | Ldexp16 | FrcpHalf | FrsqHalf
        | FloatToInt16 | IntToFloat16 | Fcmp16 | Fselect16 => half::evaluate(operation, sources, active),
        _ => float::evaluate(operation, sources),
    }
}

#[inline(always)]
pub fn change(change: Change, value: &Lanes) -> Lanes {
    match change {
        Change::Bytes(bytes) => {
            let byte = |word: u32, index: usize| (word >> (8 * bytes[index]) & 0xff) << (8 * index);
            value.map(|word| byte(word, 0) | byte(word, 1) | byte(word, 2) | byte(word, 3))
        }
        Change::WidenHalf(shift) => value.widen_half(shift.into()),
        Change::Widen { shift, bits, signed } => {
            let sign = u32::from(signed) << (bits - 1);
            value.map(|word| (word >> shift & ((1 << bits) - 1) ^ sign).wrapping_sub(sign))
        }
        Change::WidenBytes { signed } => {
            value.map(|word| word & 0x00ff_00ff | ((word & 0x0080_0080 & mask(signed)) * 0x1fe))
        }
        Change::Bits { keep, flip } => value.map(|word| word & keep ^ flip),
        Change::Clamp(clamp) => value.map_float(float::clamper(clamp)),
        Change::ClampHalves(clamp) => {
            let half = |shift| value.widen_half(shift).map_float(float::clamper(clamp)).narrow_to_half();
            half(0).join_halves(half(16))
        }
        Change::Flush => value.map(|word| flush(word, 0x7f80_0000, 0x007f_ffff)),
        Change::FlushHalves => value.map(|word| flush(flush(word, 0x7c00, 0x3ff), 0x7c00 << 16, 0x3ff << 16)),
    }
}

#[inline(always)]
fn flush(word: u32, exponent: u32, mantissa: u32) -> u32 {
    word & !(mantissa & mask(word & exponent == 0))
}

fn permute(operation: &Operation, [values, selectors, ..]: Sources, active: &Lanes) -> Lanes {
    let modifiers = operation.modifiers;
    let (within, inactive) = (modifiers.get::<Group>().lanes() - 1, modifiers.get::<Inactive>().value());
    let kept = if modifiers.has(Flag::Butterfly) { usize::MAX } else { !within };
    Lanes::from_fn(|lane| {
        let source = (lane & kept ^ selectors.0[lane] as usize & within) % WIDTH;
        if active.0[source] != 0 { values.0[source] } else { inactive }
    })
}

fn ballot(operation: &Operation, values: &Lanes, active: &Lanes) -> Lanes {
    let group = operation.modifiers.get::<Group>().lanes();
    let bits = values.zip(*active, |value, active| value & active).wide_bits();
    Lanes::from_fn(|lane| (bits >> (lane & !(group - 1))) as u32 & ((1 << group) - 1))
}
