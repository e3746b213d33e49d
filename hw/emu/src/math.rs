//! The special functions of GPUs, within one unit in the last place. Unlike libm's they have no branches or calls, so a
//! loop over lanes vectorises, and they give the same bits on every host.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, PI};

/// Adding this rounds a small `f64` to an integer, which then sits in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    coefficients.into_iter().rev().reduce(|sum, coefficient| sum * x + coefficient).unwrap_or(0.0)
}

/// 1/n!, for n from `first` in steps of `step`.
const fn inverse_factorials<const N: usize>(first: usize, step: usize) -> [f64; N] {
    let (mut terms, mut factorial, mut n) = ([0.0; N], 1.0, 0);
    while n < first + N * step {
        if n >= first && (n - first).is_multiple_of(step) {
            terms[(n - first) / step] = 1.0 / factorial;
        }
        n += 1;
        factorial *= n as f64;
    }
    terms
}

#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    let x = f64::from(x.clamp(-200.0, 200.0));
    let rounded = x + ROUNDER;
    let scale = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    (polynomial((x - (rounded - ROUNDER)) * LN_2, const { inverse_factorials::<9>(0, 1) }) * scale) as f32
}

#[inline(always)]
pub fn log2(x: f32) -> f32 {
    // Splits x into a power of two and a factor near 1, whose logarithm is twice an area hyperbolic tangent.
    let bits = f64::from(x).to_bits();
    let exponent = (bits.wrapping_sub(FRAC_1_SQRT_2.to_bits()) >> 32) as i32 >> 20;
    let factor = f64::from_bits(bits.wrapping_sub((exponent as u64) << 52));
    let ratio = (factor - 1.0) / (factor + 1.0);
    let series = ratio * polynomial(ratio * ratio, [1.0, 1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0, 1.0 / 9.0]);
    let finite = (f64::from(exponent) + 2.0 * LOG2_E * series) as f32;
    let special = if x == 0.0 { f32::NEG_INFINITY } else { x.sqrt() };
    if x > 0.0 && x < f32::INFINITY { finite } else { special }
}

/// sin(pi x), for x from -0.5 to 0.5.
#[inline(always)]
pub fn sin_pi(x: f32) -> f32 {
    let angle = f64::from(x) * PI;
    (angle * polynomial(-angle * angle, const { inverse_factorials::<7>(1, 2) })) as f32
}
