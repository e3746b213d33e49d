//! What the ops compute.

use super::lanes::{LANE_INDEX, Lanes};
use triskel_emu::math;
use triskel_gpu::format::{from_snorm, from_unorm, to_float, to_snorm, to_unorm};
use triskel_v3d::qpu::{Op, Pack, Unpack};

triskel_emu::vectorised! {
    /// The ops without an action of their own. For those that read a flag, `b` is that flag. For the subgroup ops, the
    /// lanes set in both `b` and `c` take part.
    pub fn operate(op: Op, a: &Lanes, b: &Lanes, c: &Lanes) -> Lanes {
        operate_often(op, a, b, c)
    }
}

#[inline(always)]
fn operate_often(op: Op, a: &Lanes, b: &Lanes, c: &Lanes) -> Lanes {
    match op {
        Op::Min => a.zip(*b, |a, b| (a as i32).min(b as i32) as u32),
        Op::Max => a.zip(*b, |a, b| (a as i32).max(b as i32) as u32),
        Op::Umin => a.zip(*b, u32::min),
        Op::Umax => a.zip(*b, u32::max),
        Op::Asr => a.zip(*b, |a, b| (a as i32).wrapping_shr(b) as u32),
        Op::Ror => a.zip(*b, u32::rotate_right),
        Op::Not => a.map(|a| !a),
        Op::Neg => a.map(u32::wrapping_neg),
        Op::Clz => a.map(u32::leading_zeros),
        Op::Smul24 => a.zip(*b, |a, b| ((a as i32) << 8 >> 8).wrapping_mul((b as i32) << 8 >> 8) as u32),
        Op::Eidx => LANE_INDEX,

        Op::Fmin => a.zip_float(*b, minimum),
        Op::Fmax => a.zip_float(*b, maximum),
        Op::Fround => a.map_float(f32::round_ties_even),
        Op::Ftrunc => a.map_float(f32::trunc),
        Op::Ffloor => a.map_float(f32::floor),
        Op::Fceil => a.map_float(f32::ceil),
        Op::Ftoin => a.map(|a| to_signed(f32::from_bits(a).round_ties_even())),
        Op::Ftoiz => a.map(|a| to_signed(f32::from_bits(a))),
        Op::Ftouz => a.map(|a| to_unsigned(f32::from_bits(a))),
        Op::Itof => a.map(|a| (a as i32 as f32).to_bits()),
        Op::Utof => a.map(|a| (a as f32).to_bits()),

        Op::Recip => a.map_float(f32::recip),
        Op::Rsqrt | Op::Rsqrt2 => a.map_float(|a| a.sqrt().recip()),
        Op::Exp => a.map_float(math::exp2),
        Op::Log => a.map_float(math::log2),
        Op::Sin => a.map_float(|a| math::sin_pi(a.clamp(-0.5, 0.5))),

        Op::Rot => a.permute(|lane| lane + b.0[0] as usize),
        Op::Rotq => a.permute(|lane| lane & !3 | (lane + b.0[lane & !3] as usize) & 3),
        Op::Shuffle => a.permute(|lane| b.0[lane] as usize),
        Op::Vfpack => a.narrow_to_half().join_halves(b.narrow_to_half()),
        _ => operate_rarely(op, a, b, c),
    }
}

/// The ops that are not worth a copy for each width of vector.
#[inline(never)]
fn operate_rarely(op: Op, a: &Lanes, b: &Lanes, c: &Lanes) -> Lanes {
    let float = f32::from_bits;
    let on_halves = |operation: fn(f32, f32) -> f32| {
        let [low, high] =
            [0, 16].map(|shift| a.widen_half(shift).zip_float(b.widen_half(shift), operation).narrow_to_half());
        low.join_halves(high)
    };
    let from_halves = |low: fn(f32) -> u32, high: fn(f32) -> u32| {
        a.widen_half(0).map(|a| low(float(a))).join_halves(a.widen_half(16).map(|a| high(float(a))))
    };
    let first_of = |bits: u32| LANE_INDEX.map(|lane| u32::from(lane == bits.trailing_zeros()));
    let active = b.bits() & c.bits();
    let first_active = a.0[active.trailing_zeros() as usize % a.0.len()];
    let all_active = |passes: Lanes| Lanes::splat(u32::from(active & !passes.bits() == 0));
    match op {
        Op::Vadd => a.zip(*b, |a, b| a.wrapping_add(b) & 0xffff | (a & !0xffff).wrapping_add(b & !0xffff)),
        Op::Vsub => a.zip(*b, |a, b| a.wrapping_sub(b) & 0xffff | (a & !0xffff).wrapping_sub(b & !0xffff)),
        Op::Vfmin => on_halves(minimum),
        Op::Vfmax => on_halves(maximum),
        Op::Vfmul => on_halves(|a, b| a * b),
        Op::Fdx => a.permute(|lane| lane | 1).zip_float(a.permute(|lane| lane & !1), |odd, even| odd - even),
        Op::Fdy => a.permute(|lane| lane | 2).zip_float(a.permute(|lane| lane & !2), |lower, upper| lower - upper),

        Op::Vfla | Op::Vflb => b.map(|flag| flag & 0x0001_0001),
        Op::Vflna | Op::Vflnb => b.map(|flag| !flag & 0x0001_0001),
        Op::Flapush | Op::Flbpush => a.zip(*b, |a, flag| a << 2 | flag & 3),
        Op::Flpop => a.map(|a| a >> 2),
        Op::Flafirst => first_of(b.bits()),
        Op::Flnafirst => first_of(!b.bits()),
        Op::Ballot => Lanes::splat(a.bits() & active),
        Op::Bcastf => Lanes::splat(first_active),
        Op::Alleq => all_active(a.test(|a| a == first_active)),
        Op::Allfeq => all_active(a.test(|a| float(a) == float(first_active))),

        Op::Vpack => a.join_halves(*b),
        Op::V8pack => a.zip(*b, |a, b| a & 0xff | a >> 8 & 0xff00 | (b & 0xff) << 16 | (b & 0xff_0000) << 8),
        Op::V10pack => a.zip(*b, |a, b| a & 0x3ff | (a >> 16 & 0x3ff) << 10 | (b & 0x3ff) << 20 | b >> 16 << 30),
        Op::V11fpack => {
            let red_green =
                a.widen_half(0).zip(a.widen_half(16), |r, g| to_float(float(r), 11) | to_float(float(g), 11) << 11);
            red_green.zip(b.widen_half(0), |red_green, blue| red_green | to_float(float(blue), 10) << 22)
        }
        Op::Ftounorm16 => a.map(|a| to_unorm(float(a), 16)),
        Op::Ftosnorm16 => a.map(|a| to_snorm(float(a), 16)),
        Op::Vftounorm8 => from_halves(|a| to_unorm(a, 8), |a| to_unorm(a, 8)),
        Op::Vftosnorm8 => from_halves(|a| to_snorm(a, 8), |a| to_snorm(a, 8)),
        Op::Vftounorm10lo => from_halves(|a| to_unorm(a, 10), |a| to_unorm(a, 10)),
        Op::Vftounorm10hi => from_halves(|a| to_unorm(a, 10), |a| to_unorm(a, 2)),
        Op::Funpackunormlo => a.map(|a| from_unorm(a & 0xffff, 16).to_bits()),
        Op::Funpackunormhi => a.map(|a| from_unorm(a >> 16, 16).to_bits()),
        Op::Funpacksnormlo => a.map(|a| from_snorm(a & 0xffff, 16).to_bits()),
        Op::Funpacksnormhi => a.map(|a| from_snorm(a >> 16, 16).to_bits()),
        // Its value only ever goes to the sync unit.
        Op::Barrierid => Lanes::default(),
        _ => unreachable!("the translator gives {op} an action of its own"),
    }
}

/// A number wins over a NaN, and -0 is below +0, so that the order of the operands does not matter.
#[inline(always)]
fn minimum(a: f32, b: f32) -> f32 {
    let least = if a < b || b.is_nan() { a } else { b };
    if a == b { f32::from_bits(a.to_bits() | b.to_bits()) } else { least }
}

#[inline(always)]
fn maximum(a: f32, b: f32) -> f32 {
    -minimum(-a, -b)
}

/// As `value as i32`, which compiles to a branch per lane.
#[inline(always)]
fn to_signed(value: f32) -> u32 {
    const LIMIT: f32 = 2_147_483_648.0;
    let in_range = if value.abs() < LIMIT { value } else { 0.0 };
    // SAFETY: the value is finite and within the range of `i32`.
    let converted: i32 = unsafe { in_range.to_int_unchecked() };
    let saturated = if value >= LIMIT { i32::MAX } else { converted };
    (if value <= -LIMIT { i32::MIN } else { saturated }) as u32
}

#[inline(always)]
fn to_unsigned(value: f32) -> u32 {
    const LIMIT: f32 = 4_294_967_296.0;
    let in_range = if value > 0.0 && value < LIMIT { value } else { 0.0 };
    // SAFETY: the value is finite and within the range of `u32`.
    let converted: u32 = unsafe { in_range.to_int_unchecked() };
    if value >= LIMIT { u32::MAX } else { converted }
}

#[inline(always)]
pub fn unpack(unpack: Unpack, a: &Lanes) -> Lanes {
    match unpack {
        Unpack::None => *a,
        Unpack::Abs => a.map_float(f32::abs),
        Unpack::Low => a.widen_half(0),
        Unpack::High => a.widen_half(16),
        Unpack::Saturate => a.map_float(|a| minimum(maximum(a, 0.0), 1.0)),
        Unpack::SignedSaturate => a.map_float(|a| minimum(maximum(a, -1.0), 1.0)),
        Unpack::MaxZero => a.map_float(|a| maximum(a, 0.0)),
        Unpack::UnsignedLow => a.map(|a| a & 0xffff),
        Unpack::UnsignedHigh => a.map(|a| a >> 16),
        Unpack::SignedLow => a.map(|a| a as i16 as u32),
        Unpack::SignedHigh => a.map(|a| (a as i32 >> 16) as u32),
        Unpack::ReplicateFloat => a.narrow_to_half().map(|half| half * 0x0001_0001),
        Unpack::ReplicateLow => a.join_halves(*a),
        Unpack::ReplicateHigh => a.map(|a| (a >> 16) * 0x0001_0001),
        Unpack::Swap => a.map(|a| a.rotate_right(16)),
    }
}

#[inline(always)]
pub fn pack(pack: Pack, value: &Lanes, old: &Lanes) -> Lanes {
    match pack {
        Pack::None => *value,
        Pack::Low => value.narrow_to_half().zip(*old, |half, old| old & !0xffff | half),
        Pack::High => old.join_halves(value.narrow_to_half()),
    }
}

#[inline(always)]
pub fn multiply_24(a: &Lanes, b: &Lanes) -> Lanes {
    a.zip(*b, |a, b| (a & 0xff_ffff).wrapping_mul(b & 0xff_ffff))
}
