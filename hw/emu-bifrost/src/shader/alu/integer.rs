//! Integer ops.

use super::{Lanes, Outcomes, Sources, each, mask};
use triskel_bifrost::isa::{Atomic, Extend, Flag, Logic, Op, Operation, Round, Scale, Test, Truth};

/// Each element is moved to the top of a word, with zeros below, where the 32-bit op gives the right top bits.
#[inline(always)]
fn elements<const BITS: u32>(sources: Sources, operation: impl Fn([u32; 4]) -> u32) -> Lanes {
    let top = u32::MAX << (32 - BITS);
    each(
        sources,
        #[inline(always)]
        |[a, b, c, d]| {
            let mut word = 0;
            for element in 0..32 / BITS {
                let up = element * BITS;
                word |= (operation([a << up & top, b << up & top, c << up & top, d << up & top]) & top) >> up;
            }
            word
        },
    )
}

/// The ops that come in every width.
#[inline(always)]
pub fn packed<const BITS: u32>(&Operation { op, modifiers }: &Operation, sources: Sources) -> Lanes {
    use Op::*;
    let pad = 32 - BITS;
    let unsigned = modifiers.has(Flag::Unsigned);
    // Adding this turns an unsigned order into a signed one.
    let bias = u32::from(unsigned) << 31;
    let signed = move |value: u32| (value ^ bias) as i32;
    let count = move |value: u32| value >> pad & (BITS - 1);
    match op {
        Iadd | Iadd16 | Iadd8 => match (modifiers.has(Flag::Saturate), unsigned) {
            (false, _) => elements::<BITS>(sources, |[a, b, ..]| a.wrapping_add(b)),
            (true, true) => elements::<BITS>(sources, |[a, b, ..]| a.saturating_add(b)),
            (true, false) => elements::<BITS>(sources, |[a, b, ..]| (a as i32).saturating_add(b as i32) as u32),
        },
        Isub | Isub16 | Isub8 => match (modifiers.has(Flag::Saturate), unsigned) {
            (false, _) => elements::<BITS>(sources, |[a, b, ..]| a.wrapping_sub(b)),
            (true, true) => elements::<BITS>(sources, |[a, b, ..]| a.saturating_sub(b)),
            (true, false) => elements::<BITS>(sources, |[a, b, ..]| (a as i32).saturating_sub(b as i32) as u32),
        },
        Average | Average16 | Average8 => {
            let up = i64::from(modifiers.get::<Round>() == Round::Up) << pad;
            elements::<BITS>(sources, |[a, b, ..]| {
                ((i64::from(signed(a)) + i64::from(signed(b)) + up) >> 1) as u32 ^ bias
            })
        }
        Iabs | Iabs16 | Iabs8 => elements::<BITS>(sources, |[a, ..]| (a as i32).unsigned_abs()),
        Imul | Imul16 | Imul8 => elements::<BITS>(sources, |[a, b, ..]| a.wrapping_mul(b >> pad)),
        Shift | Shift16 | Shift8 => {
            let logic = modifiers.get::<Logic>();
            let (if_one, if_both) = (mask(logic != Logic::And), mask(logic != Logic::Xor));
            let invert = mask(modifiers.has(Flag::Invert));
            let combine = move |a: u32, b: u32| ((a ^ b) & if_one | a & b & if_both) ^ invert;
            match modifiers.has(Flag::Right) {
                true => elements::<BITS>(sources, |[a, b, c, _]| combine(a >> count(c), b)),
                false => elements::<BITS>(sources, |[a, b, c, _]| combine(a << count(c), b)),
            }
        }
        Asr | Asr16 | Asr8 => elements::<BITS>(sources, |[a, b, ..]| (a as i32 >> count(b)) as u32),
        Clz | Clz16 | Clz8 => {
            let kept = if modifiers.has(Flag::Wrap) { BITS - 1 } else { u32::MAX };
            elements::<BITS>(sources, |[a, ..]| (a.leading_zeros().min(BITS) & kept) << pad)
        }
        Icmp | Icmp16 | Icmp8 => {
            let outcomes = Outcomes::of(modifiers.get());
            let truth = if modifiers.get::<Truth>() == Truth::Mask { u32::MAX } else { 1 << pad };
            elements::<BITS>(sources, |[a, b, ..]| outcomes.test(signed(a), signed(b)) & truth)
        }
        Iselect | Iselect16 => {
            let outcomes = Outcomes::of(modifiers.get());
            elements::<BITS>(sources, |[a, b, c, d]| blend(outcomes.test(signed(a), signed(b)), c, d))
        }
        _ => match modifiers.get::<Test>() {
            Test::IfZero => elements::<BITS>(sources, |[a, b, c, _]| if c == 0 { a } else { b }),
            Test::IfNegative => elements::<BITS>(sources, |[a, b, c, _]| if (c as i32) < 0 { a } else { b }),
            Test::IfFloatZero => elements::<BITS>(sources, |[a, b, c, _]| if c << 1 == 0 { a } else { b }),
            Test::Bitwise => each(sources, |[a, b, c, _]| blend(c, a, b)),
        },
    }
}

#[inline(always)]
pub fn blend(mask: u32, set: u32, clear: u32) -> u32 {
    set & mask | clear & !mask
}

/// The ops that work only on whole words. `WideAddHigh` has both low words, then both high ones.
#[inline(always)]
pub fn words(&Operation { op, modifiers }: &Operation, sources: Sources) -> Lanes {
    let Scale(scale) = modifiers.get();
    match op {
        Op::IaddCarry => each(sources, |[a, b, c, _]| a.wrapping_add(b).wrapping_add(c & 1)),
        Op::IsubBorrow => each(sources, |[a, b, c, _]| a.wrapping_sub(b).wrapping_sub(c & 1)),
        Op::WideAddLow => each(sources, |[a, b, ..]| a.wrapping_add(b << scale)),
        Op::WideAddHigh => {
            let extend = modifiers.get::<Extend>();
            let (given, sign) = (mask(extend == Extend::Unextended), mask(extend == Extend::Sext));
            each(sources, |[a, b, a_high, b_high]| {
                let b_high = b_high & given | (b as i32 >> 31) as u32 & sign;
                let carry = u32::from(a.wrapping_add(b << scale) < a);
                a_high.wrapping_add(b_high << scale | b >> 1 >> (31 - scale)).wrapping_add(carry)
            })
        }
        Op::Popcount => sources[0].map(u32::count_ones),
        Op::BitReverse => sources[0].map(u32::reverse_bits),
        _ => each(sources, |[a, b, ..]| atomic(modifiers.get(), a, b)),
    }
}

/// What an atomic makes of the old value.
#[inline(always)]
pub fn atomic(operation: Atomic, old: u32, operand: u32) -> u32 {
    match operation {
        Atomic::NotAtomic => operand,
        Atomic::Add => old.wrapping_add(operand),
        Atomic::Decrement => old.wrapping_sub(operand),
        Atomic::Smin => (old as i32).min(operand as i32) as u32,
        Atomic::Smax => (old as i32).max(operand as i32) as u32,
        Atomic::Umin => old.min(operand),
        Atomic::Umax => old.max(operand),
        Atomic::BitAnd => old & operand,
        Atomic::BitOr => old | operand,
        Atomic::BitXor => old ^ operand,
    }
}
