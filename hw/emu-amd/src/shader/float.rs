//! Floating point under a wave's MODE register. The conversions have no branches, so that loops over them vectorise.

use triskel_amd::compute::{Denormals, FloatMode, Rounding};

pub const SIGN: u32 = 1 << 31;
const EXPONENT: u32 = 0xff << 23;

#[derive(Clone, Copy)]
pub struct Mode {
    /// The packed [`FloatMode`].
    pub bits: u8,
    pub dx10_clamp: bool,
    pub rounding_32: Rounding,
    pub rounding_16: Rounding,
    /// What is kept of a denormal input and of a denormal result: all, or the sign.
    kept_32: [u32; 2],
    kept_16_64: [u32; 2],
}

impl Mode {
    pub fn new(bits: u8, dx10_clamp: bool) -> Mode {
        let mode = FloatMode::unpack(&[bits]).unwrap_or_default();
        let kept = |denormals: Denormals| [1, 2].map(|side| if denormals as u8 & side != 0 { u32::MAX } else { SIGN });
        let (kept_32, kept_16_64) = (kept(mode.denormals_32), kept(mode.denormals_16_64));
        Mode { bits, dx10_clamp, rounding_32: mode.rounding_32, rounding_16: mode.rounding_16_64, kept_32, kept_16_64 }
    }

    #[inline(always)]
    pub fn input(self, bits: u32) -> f32 {
        f32::from_bits(flush(bits, self.kept_32[0]))
    }

    #[inline(always)]
    pub fn output(self, value: f32) -> u32 {
        flush(value.to_bits(), self.kept_32[1])
    }

    /// The half float in the low 16 bits, as a float's bits.
    #[inline(always)]
    pub fn input_16(self, half: u32) -> u32 {
        from_half(half) & if half & 0x7c00 == 0 { self.kept_16_64[0] } else { u32::MAX }
    }

    #[inline(always)]
    pub fn output_16(self, bits: u32, rounding: Rounding) -> u32 {
        let half = to_half(bits, rounding);
        half & if half & 0x7c00 == 0 { self.kept_16_64[1] >> 16 } else { u32::MAX }
    }

    pub fn input_64(self, bits: u64) -> f64 {
        flush_64(f64::from_bits(bits), self.kept_16_64[0])
    }

    pub fn output_64(self, value: f64) -> u64 {
        flush_64(value, self.kept_16_64[1]).to_bits()
    }
}

#[inline(always)]
fn flush(bits: u32, kept: u32) -> u32 {
    if bits & EXPONENT == 0 { bits & kept } else { bits }
}

fn flush_64(value: f64, kept: u32) -> f64 {
    if value.is_subnormal() && kept == SIGN { 0f64.copysign(value) } else { value }
}

/// For the instructions that know no denormals.
#[inline(always)]
pub fn flushed(value: f32) -> f32 {
    f32::from_bits(flush(value.to_bits(), SIGN))
}

#[inline(always)]
pub fn from_half(half: u32) -> u32 {
    let moved = (half & 0x7fff) << 13;
    let denormal = ((half & 0x3ff) as i32 as f32 * (1.0 / 16_777_216.0)).to_bits();
    let magnitude = if half & 0x7c00 == 0 { denormal } else { moved + (112 << 23) };
    (half & 0x8000) << 16 | if half & 0x7c00 == 0x7c00 { moved | EXPONENT } else { magnitude }
}

#[inline(always)]
pub fn to_half(bits: u32, rounding: Rounding) -> u32 {
    let magnitude = bits & !SIGN;
    // Adding one half leaves a denormal's units in the lowest bits, rounded by the processor.
    let denormal = (f32::from_bits(magnitude) + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let normal = (magnitude.wrapping_sub(112 << 23).wrapping_add(0xfff + (magnitude >> 13 & 1)) >> 13).min(0x7c00);
    let nearest = if magnitude < 113 << 23 { denormal } else { normal };
    let half = redirect(nearest, from_half(nearest), magnitude, bits & SIGN != 0, rounding);
    bits >> 16 & 0x8000 | if magnitude > EXPONENT { 0x7e00 } else { half }
}

/// Corrects the bits of a magnitude that was rounded to the nearest, given its value and the exact one.
#[inline(always)]
fn redirect<T: PartialOrd>(nearest: u32, value: T, exact: T, negative: bool, rounding: Rounding) -> u32 {
    let away = rounding == if negative { Rounding::Down } else { Rounding::Up };
    let toward = !away & (rounding != Rounding::NearestEven);
    nearest.wrapping_add(u32::from(away & (value < exact))).wrapping_sub(u32::from(toward & (value > exact)))
}

pub fn narrow(value: f64, rounding: Rounding) -> f32 {
    let nearest = value.abs() as f32;
    let magnitude = redirect(nearest.to_bits(), nearest.into(), value.abs(), value.is_sign_negative(), rounding);
    f32::from_bits(magnitude | (value.to_bits() >> 32) as u32 & SIGN)
}

/// Defines a sum that is rounded to odd, after which rounding to a narrower type gives what the exact sum would.
macro_rules! sum_to_odd {
    ($name:ident, $float:ident) => {
        #[inline(always)]
        pub fn $name(a: $float, b: $float) -> $float {
            let sum = a + b;
            let error = (a - (sum - (sum - a))) + (b - (sum - a));
            let inexact = error.abs() > 0.0;
            let overshot = inexact & (error.is_sign_negative() != sum.is_sign_negative());
            let truncated = if overshot { sum.to_bits().wrapping_sub(1) } else { sum.to_bits() };
            $float::from_bits(if inexact { truncated | 1 } else { truncated })
        }
    };
}

sum_to_odd!(odd_sum_32, f32);
sum_to_odd!(odd_sum_64, f64);

/// A fused multiply-add in any rounding mode.
#[inline(never)]
pub fn directed_fma(a: f32, b: f32, c: f32, rounding: Rounding) -> f32 {
    narrow(odd_sum_64(f64::from(a) * f64::from(b), c.into()), rounding)
}

/// Rounds toward zero and saturates. NaN gives zero.
#[inline(always)]
pub fn to_unsigned(value: f32) -> u32 {
    let whole = (value.to_bits() << 8 | SIGN) >> (158u32.wrapping_sub(value.to_bits() >> 23) % 32);
    let in_range = if value >= 4_294_967_296.0 { u32::MAX } else { whole };
    if value >= 1.0 { in_range } else { 0 }
}

#[inline(always)]
pub fn to_signed(value: f32) -> u32 {
    let magnitude = to_unsigned(value.abs());
    if value < 0.0 { magnitude.min(SIGN).wrapping_neg() } else { magnitude.min(SIGN - 1) }
}

/// A NaN loses to a number, and -0 is below +0.
#[inline(always)]
pub fn min(a: f32, b: f32) -> f32 {
    let lower = if (a < b) | b.is_nan() { a } else { b };
    if a == b { f32::from_bits(a.to_bits() | b.to_bits()) } else { lower }
}

#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    -min(-a, -b)
}

/// The mantissa from 0.5 to 1 and the exponent. Zero, infinity and NaN give themselves and 0.
pub fn split(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let boost = if value.is_subnormal() { 64 } else { 0 };
    let bits = scale(value, boost).to_bits();
    (f64::from_bits(bits & !(0x7ff << 52) | 1022 << 52), (bits >> 52 & 0x7ff) as i32 - 1022 - boost)
}

/// Multiplies by a power of two, in three parts so that no factor overflows. The remainder goes first, so that only
/// the last product can round.
pub fn scale(value: f64, exponent: i32) -> f64 {
    let power = |exponent: i32| f64::from_bits(((1023 + exponent) as u64) << 52);
    let exponent = exponent.clamp(-2200, 2200);
    value * power(exponent - exponent / 3 * 2) * power(exponent / 3) * power(exponent / 3)
}
