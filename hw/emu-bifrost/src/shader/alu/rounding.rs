//! Exact arithmetic in doubles, and its rounding in any mode.

use half::f16;
use triskel_bifrost::isa::Round;

/// a * b + c, rounded to odd, so that rounding it again to a float is as good as rounding once.
#[inline(always)]
pub fn fused(a: f32, b: f32, c: f32) -> f64 {
    let (product, c) = (f64::from(a) * f64::from(b), f64::from(c));
    let sum = product + c;
    let from_c = sum - product;
    let error = (product - (sum - from_c)) + (c - from_c);
    let inexact = error.abs() > 0.0;
    let too_large = inexact & ((error < 0.0) != (sum < 0.0));
    f64::from_bits((sum.to_bits() - u64::from(too_large)) | u64::from(inexact))
}

/// 2^exponent, as far as it can matter to a float.
#[inline(always)]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent.clamp(-600, 600) + 1023) as u64) << 52)
}

#[inline(always)]
pub fn to_whole(value: f64, round: Round) -> f64 {
    match round {
        Round::Even => value.round_ties_even(),
        Round::Up => value.ceil(),
        Round::Down => value.floor(),
        Round::Zero => value.trunc(),
        Round::Away => value.round(),
    }
}

pub fn to_float(value: f64, round: Round) -> f32 {
    narrow(value, round, 23, -126, f32::MAX.into()) as f32
}

pub fn to_half(value: f64, round: Round) -> u32 {
    f16::from_f64(narrow(value, round, 10, -14, f16::MAX.into())).to_bits().into()
}

fn narrow(value: f64, round: Round, fraction_bits: i32, least_exponent: i32, greatest: f64) -> f64 {
    let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(least_exponent);
    let step = power_of_two(exponent - fraction_bits);
    let rounded = to_whole(value / step, round) * step;
    let stays_finite = match round {
        Round::Up => value < 0.0,
        Round::Down => value > 0.0,
        _ => round == Round::Zero,
    };
    if value.is_finite() && stays_finite { rounded.clamp(-greatest, greatest) } else { rounded }
}
