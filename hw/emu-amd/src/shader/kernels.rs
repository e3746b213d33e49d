//! What the vector ALU computes, as functions of three 32-bit values.

use super::float::{self, Mode, SIGN, directed_fma, flushed, max, min, narrow};
use super::step::Loop;
use super::vector::{LaneFunction, Map, PerLane, lane_by_lane};
use triskel_amd::compute::Rounding;
use triskel_emu::LaneLoop;
use triskel_gpu::format::{to_snorm, to_unorm};

/// A row is `Name => value`. After `rare`, a kernel gets no vector code. After `or`, comes its value when floats are not
/// rounded to the nearest.
macro_rules! kernels {
    (@loop $inputs:tt rare $value:expr) => {
        |wave, operands| lane_by_lane(wave, operands, kernels!(@closure $inputs $value))
    };
    (@loop ($a:ident $b:ident $c:ident $mode:ident) $value:expr $(, $directed:expr)?) => {{
        struct Function;
        impl PerLane for Function {
            $(const DIRECTED: Option<LaneFunction> = Some(kernels!(@closure ($a $b $c $mode) $directed));)?

            #[inline(always)]
            fn value($a: u32, $b: u32, $c: u32, $mode: &Mode) -> u32 {
                let _ = ($a, $b, $c, $mode);
                $value
            }
        }
        Map::<Function>::widest()
    }};
    (@closure ($a:ident $b:ident $c:ident $mode:ident) $value:expr) => {
        |$a, $b, $c, $mode| {
            let _ = ($a, $b, $c, $mode);
            $value
        }
    };
    ($inputs:tt $($(#[$doc:meta])* $name:ident $($rare:ident)? => $value:expr $(; or $directed:expr)?,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Kernel {
            $($(#[$doc])* $name,)*
        }

        impl Kernel {
            pub fn function(self) -> Loop {
                match self {
                    $(Kernel::$name => kernels!(@loop $inputs $($rare)? $value $(, $directed)?),)*
                }
            }
        }
    };
}

/// An operation on floats, under the mode's treatment of denormals.
macro_rules! floats {
    ($mode:ident, |$($input:ident),*| $value:expr) => {{
        $(let $input = $mode.input($input);)*
        $mode.output($value)
    }};
}

/// An operation on floats that knows no denormals.
macro_rules! normal {
    (|$($input:ident),*| $value:expr) => {{
        $(let $input = flushed(f32::from_bits($input));)*
        flushed($value).to_bits()
    }};
}

kernels! {
    (a b c mode)
    Mov => a,
    Add => a.wrapping_add(b),
    Sub => a.wrapping_sub(b),
    Add3 => a.wrapping_add(b).wrapping_add(c),
    AddSaturateU rare => a.saturating_add(b),
    SubSaturateU => a.saturating_sub(b),
    AddSaturateI rare => (a as i32).saturating_add(b as i32) as u32,
    SubSaturateI rare => (a as i32).saturating_sub(b as i32) as u32,
    /// Here and below, an addend that the instruction lacks is zero.
    Mad => a.wrapping_mul(b).wrapping_add(c),
    MadU24 => (a & 0xff_ffff).wrapping_mul(b & 0xff_ffff).wrapping_add(c),
    MadI24 => signed_24(a).wrapping_mul(signed_24(b)).wrapping_add(c as i32) as u32,
    MulHighU => ((u64::from(a) * u64::from(b)) >> 32) as u32,
    MulHighI rare => ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32,
    MulHighU24 rare => ((u64::from(a & 0xff_ffff) * u64::from(b & 0xff_ffff)) >> 32) as u32,
    MulHighI24 rare => ((i64::from(signed_24(a)) * i64::from(signed_24(b))) >> 32) as u32,
    MinU => a.min(b),
    MaxU => a.max(b),
    MinI => (a as i32).min(b as i32) as u32,
    MaxI => (a as i32).max(b as i32) as u32,
    MedianU rare => a.min(b).max(a.max(b).min(c)),
    MedianI => (a as i32).min(b as i32).max((a as i32).max(b as i32).min(c as i32)) as u32,
    Sad rare => a.abs_diff(b).wrapping_add(c),
    SadBytes rare => sum_of_parts(a, b, 8, false, |a, b| (a - b).abs()).wrapping_add(c),
    MaskedSadBytes rare => sum_of_parts(a, b, 8, false, |a, b| if b == 0 { 0 } else { (a - b).abs() }).wrapping_add(c),
    Dot4U => sum_of_parts(a, b, 8, false, i32::wrapping_mul),
    Dot4I => sum_of_parts(a, b, 8, true, i32::wrapping_mul),

    And => a & b,
    Or => a | b,
    Xor => a ^ b,
    Xnor => !(a ^ b),
    Or3 => a | b | c,
    Xor3 => a ^ b ^ c,
    AndOr => a & b | c,
    XorAdd => (a ^ b).wrapping_add(c),
    ShlAdd => a.wrapping_shl(b).wrapping_add(c),
    ShlOr => a.wrapping_shl(b) | c,
    AddShl => a.wrapping_add(b).wrapping_shl(c),
    Shr => a.wrapping_shr(b),
    Sar => (a as i32).wrapping_shr(b) as u32,
    Mask rare => (1u32.wrapping_shl(a) - 1).wrapping_shl(b),
    ExtractU => a.wrapping_shr(b) & (1u32.wrapping_shl(c) - 1),
    ExtractI => if c.is_multiple_of(32) { 0 } else { (a as i32).wrapping_shr(b).wrapping_shl(c.wrapping_neg()).wrapping_shr(c.wrapping_neg()) as u32 },
    Insert => a & b | !a & c,
    AlignBit => ((u64::from(a) << 32 | u64::from(b)) >> (c % 32)) as u32,
    AlignByte => ((u64::from(a) << 32 | u64::from(b)) >> (c % 4 * 8)) as u32,
    Permute => pick_byte(a, b, c) | pick_byte(a, b, c >> 8) << 8 | pick_byte(a, b, c >> 16) << 16 | pick_byte(a, b, c >> 24) << 24,
    Reverse rare => a.reverse_bits(),
    Count => a.count_ones().wrapping_add(b),
    FirstHigh rare => if a == 0 { u32::MAX } else { a.leading_zeros() },
    FirstLow rare => if a == 0 { u32::MAX } else { a.trailing_zeros() },
    FirstSigned rare => if a == 0 || a == u32::MAX { u32::MAX } else { (a ^ (a as i32 >> 31) as u32).leading_zeros() },

    Fadd => floats!(mode, |a, b| a + b); or floats!(mode, |a, b| directed_fma(a, 1.0, b, mode.rounding_32)),
    Fsub => floats!(mode, |a, b| a - b); or floats!(mode, |a, b| directed_fma(a, 1.0, -b, mode.rounding_32)),
    Fmul => floats!(mode, |a, b| a * b); or floats!(mode, |a, b| directed_fma(a, b, -0.0, mode.rounding_32)),
    Fma => floats!(mode, |a, b, c| a.mul_add(b, c)); or floats!(mode, |a, b, c| directed_fma(a, b, c, mode.rounding_32)),
    LegacyMul rare => floats!(mode, |a, b| if (a == 0.0) | (b == 0.0) { 0.0 } else { a * b }),
    LegacyFma rare => floats!(mode, |a, b, c| if (a == 0.0) | (b == 0.0) { c + 0.0 } else { a.mul_add(b, c) }),
    Fmad => normal!(|a, b, c| flushed(a * b) + c);
        or normal!(|a, b, c| directed_fma(flushed(directed_fma(a, b, -0.0, mode.rounding_32)), 1.0, c, mode.rounding_32)),
    LegacyFmad rare => normal!(|a, b, c| c + if (a == 0.0) | (b == 0.0) { 0.0 } else { flushed(a * b) }),
    /// For sources that were half floats, and a result that will be one.
    HalfFma => float::odd_sum_32(f32::from_bits(a) * f32::from_bits(b), f32::from_bits(c)).to_bits(),
    Fmin => floats!(mode, |a, b| min(a, b)),
    Fmax => floats!(mode, |a, b| max(a, b)),
    Fmedian => floats!(mode, |a, b, c| if a.is_nan() | b.is_nan() | c.is_nan() { min(min(a, b), c) } else { max(min(a, b), min(max(a, b), c)) }),
    Fract => floats!(mode, |a| if a - a.floor() >= 1.0 { 1f32.next_down() } else { a - a.floor() }),
    Trunc => floats!(mode, |a| a.trunc()),
    Ceil rare => floats!(mode, |a| a.ceil()),
    Floor => floats!(mode, |a| a.floor()),
    Round => floats!(mode, |a| a.round_ties_even()),
    Ldexp rare => floats!(mode, |a| narrow(float::scale(a.into(), (b as i32).clamp(-400, 400)), mode.rounding_32)),
    Mantissa rare => floats!(mode, |a| float::split(a.into()).0 as f32),
    Exponent rare => float::split(mode.input(a).into()).1 as u32,
    Rcp => normal!(|a| 1.0 / a),
    Sqrt => normal!(|a| a.sqrt()),
    Rsq => normal!(|a| (1.0 / f64::from(a).sqrt()) as f32),
    Exp => normal!(|a| exp2(a)),
    Log => normal!(|a| log2(a)),
    /// The second source is a phase, and the third the most turns that the hardware takes.
    Sin => floats!(mode, |a| sine(a, f32::from_bits(b), f32::from_bits(c))),
    CubeFace rare => floats!(mode, |a, b, c| cube(a, b, c)[0]),
    CubeS rare => floats!(mode, |a, b, c| cube(a, b, c)[1]),
    CubeT rare => floats!(mode, |a, b, c| cube(a, b, c)[2]),
    CubeMajor rare => floats!(mode, |a, b, c| 2.0 * cube(a, b, c)[3]),
    /// The output modifier, which flushes denormals and the sign of zero.
    Scale => (flushed(f32::from_bits(a) * f32::from_bits(b)) + 0.0).to_bits(),
    Clamp => if f32::from_bits(a).is_nan() & !mode.dx10_clamp { a } else { min(max(f32::from_bits(a), 0.0), 1.0).to_bits() },
    /// Whether a float with `c` bits of mantissa, and its sign in the top bit, is in one of the classes in `b`.
    Class rare => b >> class(a, c) & 1,

    FromSigned => (a as i32 as f32).to_bits(); or narrow((a as i32).into(), mode.rounding_32).to_bits(),
    FromUnsigned => (a as f32).to_bits(); or narrow(a.into(), mode.rounding_32).to_bits(),
    ToSigned => float::to_signed(f32::from_bits(a)),
    ToUnsigned => float::to_unsigned(f32::from_bits(a)),
    /// The second source is the half's lowest bit.
    FromHalf => mode.input_16(a.wrapping_shr(b)),
    ToHalf => mode.output_16(a, mode.rounding_16),
    PackHalves => mode.output_16(a, Rounding::TowardZero) | mode.output_16(b, Rounding::TowardZero) << 16,
    PackSnorm rare => to_snorm(f32::from_bits(a), 16) | to_snorm(f32::from_bits(b), 16) << 16,
    PackUnorm rare => to_unorm(f32::from_bits(a), 16) | to_unorm(f32::from_bits(b), 16) << 16,
    PackUnsigned rare => a.min(0xffff) | b.min(0xffff) << 16,
    PackSigned rare => (a as i32).clamp(-0x8000, 0x7fff) as u32 & 0xffff | ((b as i32).clamp(-0x8000, 0x7fff) as u32) << 16,
    PackByte rare => c & !(0xff << (b % 4 * 8)) | float::to_unsigned(round(f32::from_bits(a), mode.rounding_32)).min(0xff) << (b % 4 * 8),
}

#[inline(always)]
fn signed_24(value: u32) -> i32 {
    (value as i32) << 8 >> 8
}

#[inline(always)]
fn sum_of_parts(a: u32, b: u32, width: u32, signed: bool, term: impl Fn(i32, i32) -> i32) -> u32 {
    let part = |value: u32, index: u32| {
        let top = value << (index * width);
        if signed { top as i32 >> (32 - width) } else { (top >> (32 - width)) as i32 }
    };
    (0..32 / width).fold(0, |sum: u32, index| sum.wrapping_add(term(part(a, index), part(b, index)) as u32))
}

/// Selectors 0 to 7 are bytes, 8 to 11 the signs of the four halves, 12 is zero and the rest are all ones.
#[inline(always)]
fn pick_byte(high: u32, low: u32, selector: u32) -> u32 {
    let selector = selector & 0xff;
    let byte = (if selector & 4 == 0 { low } else { high }) >> (selector % 4 * 8) & 0xff;
    let sign = ((if selector & 2 == 0 { low } else { high }) >> (selector % 2 * 16 + 15) & 1) * 0xff;
    let constant = if selector == 12 { 0 } else { 0xff };
    if selector < 8 {
        byte
    } else if selector < 12 {
        sign
    } else {
        constant
    }
}

/// Signalling NaN, quiet NaN, then from negative infinity through normal, denormal and zero to positive infinity.
#[inline(always)]
fn class(bits: u32, mantissa_bits: u32) -> u32 {
    let (magnitude, least_normal) = (bits & !SIGN, 1u32.wrapping_shl(mantissa_bits));
    let infinity = SIGN.wrapping_sub(least_normal);
    let size = u32::from(magnitude != 0) + u32::from(magnitude >= least_normal) + u32::from(magnitude == infinity);
    let number = if bits & SIGN == 0 { 6 + size } else { 5 - size };
    if magnitude > infinity { u32::from(magnitude & least_normal >> 1 != 0) } else { number }
}

/// This and the next two sum short series in double precision, which vectorises where a library call would not.
#[inline(always)]
fn exp2(power: f32) -> f32 {
    // Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let power = power.clamp(-200.0, 200.0);
    let rounded = power + ROUNDER;
    let rest = f64::from(power - (rounded - ROUNDER)) * std::f64::consts::LN_2;
    let mut series = 1.0;
    for term in [9.0, 8.0, 7.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.0] {
        series = 1.0 + series * rest * (1.0 / term);
    }
    (series * f64::from_bits(u64::from(rounded.to_bits().wrapping_add(1023) & 0x7ff) << 52)) as f32
}

#[inline(always)]
fn log2(value: f32) -> f32 {
    let exponent = value.to_bits().wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits()) as i32 >> 23;
    let mantissa = f64::from(f32::from_bits(value.to_bits().wrapping_sub((exponent as u32) << 23)));
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let mut series = 0.0;
    for term in [11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = series * ratio * ratio + 1.0 / term;
    }
    let finite = (f64::from(exponent) + series * ratio * (2.0 / std::f64::consts::LN_2)) as f32;
    let special = if value == 0.0 {
        f32::NEG_INFINITY
    } else if value > 0.0 {
        value
    } else {
        f32::NAN
    };
    if (value > 0.0) & (value < f32::INFINITY) { finite } else { special }
}

/// Out of range, the angle counts as zero.
#[inline(always)]
fn sine(turns: f32, phase: f32, limit: f32) -> f32 {
    let turns = if turns.abs() > limit { turns * 0.0 } else { turns };
    let within = f64::from(turns - turns.round_ties_even());
    let shifted = if phase == 0.0 { within } else { f64::from(phase) - within.abs() };
    // Folding into a quarter turn either way makes the zeros exact, and lets a short series converge.
    let folded = if shifted.abs() > 0.25 { 0.5f64.copysign(shifted) - shifted } else { shifted };
    let angle = folded * std::f64::consts::TAU;
    let mut series = 1.0;
    for term in [14.0, 12.0, 10.0, 8.0, 6.0, 4.0, 2.0] {
        series = 1.0 - series * angle * angle * (1.0 / (term * (term + 1.0)));
    }
    (angle * series) as f32
}

/// The face that a direction points at, the coordinates on it, and the component along its axis.
#[inline(always)]
fn cube(x: f32, y: f32, z: f32) -> [f32; 4] {
    let flip = |value: f32, major: f32| if major < 0.0 { -value } else { value };
    let side = |major: f32| f32::from(major < 0.0);
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        [4.0 + side(z), flip(x, z), -y, z]
    } else if y.abs() >= x.abs() {
        [2.0 + side(y), x, flip(z, y), y]
    } else {
        [side(x), flip(-z, x), -y, x]
    }
}

#[inline(always)]
fn round(value: f32, rounding: Rounding) -> f32 {
    match rounding {
        Rounding::NearestEven => value.round_ties_even(),
        Rounding::Up => value.ceil(),
        Rounding::Down | Rounding::TowardZero => value.floor(),
    }
}
