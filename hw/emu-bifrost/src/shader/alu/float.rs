//! Ops on 32-bit floats. Table ops are as exact as a float allows, which the hardware's are not.

use super::{Lanes, Outcomes, Sources, each, integer::blend, rounding::*};
use std::{f32::consts::LOG2_E, f64::consts, sync::LazyLock};
use triskel_bifrost::isa::{Clamp, Flag, Modifiers, Op, Operation, Product, Round, Truth, neg};
use triskel_emu::sampler::cube;

#[inline(always)]
fn floats(sources: Sources, operation: impl Fn(f32, f32, f32, u32) -> f32) -> Lanes {
    each(
        sources,
        #[inline(always)]
        |[a, b, c, d]| operation(f32::from_bits(a), f32::from_bits(b), f32::from_bits(c), d).to_bits(),
    )
}

#[inline(always)]
pub fn evaluate(operation: &Operation, sources: Sources) -> Lanes {
    let (Operation { op, modifiers }, [first, second, ..]) = (*operation, sources);
    let round = modifiers.get::<Round>();
    match op {
        Op::Fround => whole(first, round),
        Op::FloatToInt => {
            let range = integer_range(32, modifiers);
            whole(first, round).map(|bits| saturate(f32::from_bits(bits).into(), range))
        }
        _ if round != Round::Even => directed(operation, sources),
        Op::Fma => floats(sources, |a, b, c, _| a.mul_add(b, c)),
        Op::Fadd => floats(sources, |a, b, _, _| a + b),
        Op::FmaRescale if modifiers.get::<Product>() == Product::Ieee => {
            floats(sources, |a, b, c, d| (fused(a, b, c) * power_of_two(d as i32)) as f32)
        }
        Op::Fmin | Op::Fmax => {
            let (is_max, propagates) = (op == Op::Fmax, modifiers.has(Flag::PropagateNan));
            floats(sources, |a, b, _, _| extreme(a, b, is_max, propagates))
        }
        Op::Exponent => first.map(|bits| exponent(f32::from_bits(bits), modifiers)),
        Op::Mantissa => first.map_float(|value| split(value, modifiers).0),
        Op::Ldexp => floats(sources, |a, b, _, _| (f64::from(a) * power_of_two(b.to_bits() as i32)) as f32),
        Op::Frcp => first.map_float(|value| 1.0 / value),
        Op::Frsq => first.map_float(|value| (1.0 / f64::from(value).sqrt()) as f32),
        Op::Fexp => floats(sources, |fixed, float, _, _| exp2(fixed.to_bits() as i32, float)),
        Op::Flogd => first.map_float(log2_slope),
        Op::FaddLogScale => floats(sources, |a, b, _, _| a + split(b, Flag::Log.into()).0),
        Op::SinTable | Op::CosTable => {
            let (sines, phase) = (&*SINES, if op == Op::CosTable { 16 } else { 0 });
            first.map(|bits| sines[(bits as usize + phase) % 64].to_bits())
        }
        Op::PackHalves => first.narrow_to_half().join_halves(second.narrow_to_half()),
        Op::IntToFloat if modifiers.has(Flag::Unsigned) => first.map(|value| (value as f32).to_bits()),
        Op::IntToFloat => first.map(|value| (value as i32 as f32).to_bits()),
        Op::Fcmp => {
            let (outcomes, truth) = (Outcomes::of(modifiers.get()), truth(modifiers, 1f32.to_bits()));
            each(sources, |[a, b, ..]| outcomes.test(f32::from_bits(a), f32::from_bits(b)) & truth)
        }
        Op::Fselect => {
            let outcomes = Outcomes::of(modifiers.get());
            each(sources, |[a, b, c, d]| blend(outcomes.test(f32::from_bits(a), f32::from_bits(b)), c, d))
        }
        Op::CubeMajor | Op::CubeFace | Op::CubeS | Op::CubeT => cube_op(op, sources),
        _ => directed(operation, sources),
    }
}

/// The forms that are too rare to vectorise.
#[inline(never)]
fn directed(&Operation { op, modifiers }: &Operation, sources: Sources) -> Lanes {
    let round = modifiers.get::<Round>();
    if op == Op::PackHalves {
        let half = |bits| to_half(f32::from_bits(bits).into(), round);
        return each(sources, |[a, b, ..]| half(a) | half(b) << 16);
    }
    floats(sources, |a, b, c, d| {
        let exact = match op {
            Op::Fma => fused_for(a, b, c, round),
            Op::Fadd => fused_for(a, 1.0, b, round),
            Op::Ldexp => f64::from(a) * power_of_two(b.to_bits() as i32),
            Op::IntToFloat if modifiers.has(Flag::Unsigned) => a.to_bits().into(),
            Op::IntToFloat => (a.to_bits() as i32).into(),
            _ => {
                let (a, b) = match modifiers.get::<Product>() {
                    Product::ZeroWins if a == 0.0 || b == 0.0 => (0f32.copysign(a), 1f32.copysign(b)),
                    Product::LeftWins if a == 0.0 || b == 0.0 => (a, 1.0),
                    _ => (a, b),
                };
                fused(a, b, c) * power_of_two(d as i32)
            }
        };
        to_float(exact, round)
    })
}

/// When rounding down, terms that cancel give -0.
pub fn fused_for(a: f32, b: f32, c: f32, round: Round) -> f64 {
    if round == Round::Down { -fused(-a, b, -c) } else { fused(a, b, c) }
}

#[inline(always)]
fn whole(values: &Lanes, round: Round) -> Lanes {
    match round {
        Round::Even => values.map_float(f32::round_ties_even),
        Round::Up => values.map_float(f32::ceil),
        Round::Down => values.map_float(f32::floor),
        Round::Zero => values.map_float(f32::trunc),
        Round::Away => values.map_float(f32::round),
    }
}

#[inline(always)]
pub fn integer_range(bits: u32, modifiers: Modifiers) -> [f64; 2] {
    let least = if modifiers.has(Flag::Unsigned) { 0.0 } else { -((1u64 << (bits - 1)) as f64) };
    [least, least + ((1u64 << bits) - 1) as f64]
}

/// A whole number's low bits, or 0 for NaN. Adding 1.5 * 2^52 puts them at the bottom of the mantissa.
#[inline(always)]
pub fn saturate(whole: f64, [least, greatest]: [f64; 2]) -> u32 {
    let number = if whole.is_nan() { 0.0 } else { whole };
    let above = if number < least { least } else { number };
    ((if above > greatest { greatest } else { above }) + (3u64 << 51) as f64).to_bits() as u32
}

#[inline(always)]
pub fn truth(modifiers: Modifiers, float_one: u32) -> u32 {
    match modifiers.get::<Truth>() {
        Truth::One => 1,
        Truth::FloatOne => float_one,
        Truth::Mask => u32::MAX,
    }
}

/// -0 is below +0.
#[inline(always)]
pub fn extreme(a: f32, b: f32, is_max: bool, propagates_nan: bool) -> f32 {
    let key = |value: f32| value.to_bits() as i32 ^ (value.to_bits() as i32 >> 31 & i32::MAX);
    let takes_a = if a.is_nan() | b.is_nan() { a.is_nan() == propagates_nan } else { (key(a) > key(b)) == is_max };
    if takes_a { a } else { b }
}

#[inline(always)]
pub fn clamper(clamp: Clamp) -> impl Fn(f32) -> f32 {
    let least = if clamp == Clamp::SignedUnit { -1.0 } else { 0.0 };
    let greatest = if clamp == Clamp::Positive { f32::INFINITY } else { 1.0 };
    move |value| {
        let above = if value > least { value } else { least };
        if above < greatest { above } else { greatest }
    }
}

/// The mantissa and the exponent. Zero, infinity and NaN are their own mantissa, with exponent 0.
#[inline(always)]
pub fn split(value: f32, modifiers: Modifiers) -> (f32, i32) {
    let is_tiny = value.abs() < f32::MIN_POSITIVE;
    let bits = if is_tiny { value * (1 << 24) as f32 } else { value }.to_bits();
    let exponent = (bits >> 23 & 0xff) as i32 - if is_tiny { 150 } else { 126 };
    let is_sqrt = modifiers.has(Flag::Sqrt);
    let moved = i32::from(modifiers.has(Flag::Log) & (bits & 1 << 22 == 0)) - (i32::from(is_sqrt) & exponent);
    let mantissa = f32::from_bits(bits & 0x807f_ffff | ((126 + moved) as u32) << 23);
    if value.is_finite() & (value != 0.0) { (mantissa, (exponent - moved) >> i32::from(is_sqrt)) } else { (value, 0) }
}

#[inline(always)]
pub fn exponent(value: f32, modifiers: Modifiers) -> u32 {
    let exponent = split(value, modifiers).1;
    (if modifiers.has(neg(0)) { -exponent } else { exponent }) as u32
}

#[inline(always)]
fn exp2(fixed: i32, float: f32) -> f32 {
    const SATURATED: f32 = (1u32 << 31) as f32;
    let x = f64::from(fixed & 0xff_ffff) * (consts::LN_2 / f64::from(1 << 24));
    let mut series = 1.0;
    for term in [10.0, 9.0, 8.0, 7.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.0] {
        series = 1.0 + series * (x * (1.0 / term));
    }
    let result = (series * power_of_two(fixed >> 24)) as f32;
    let beyond = if float < 0.0 { 0.0 } else { float + f32::INFINITY };
    if float.abs() < SATURATED { result } else { beyond }
}

/// log2(m) / (m - 1), from the series of atanh((m - 1) / (m + 1)).
#[inline(always)]
fn log2_slope(value: f32) -> f32 {
    let mantissa = split(value, Flag::Log.into()).0;
    let inverse = 1.0 / (mantissa + 1.0);
    let ratio = (mantissa - 1.0) * inverse;
    let mut series = 0.0;
    for term in [11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = 1.0 / term + series * (ratio * ratio);
    }
    let slope = if (value == 0.0) | (value == f32::INFINITY) { f32::INFINITY } else { 2.0 * LOG2_E * inverse * series };
    if value < 0.0 { f32::NAN } else { slope }
}

/// Exact at the multiples of a right angle.
static SINES: LazyLock<[f32; 64]> = LazyLock::new(|| {
    std::array::from_fn(|step| {
        let magnitude = ((step % 32) as f64 * consts::PI / 32.0).sin() as f32;
        if step > 32 { -magnitude } else { magnitude }
    })
});

#[inline(never)]
fn cube_op(op: Op, sources: Sources) -> Lanes {
    const FACE_SHIFT: u32 = 29;
    let face = |word: f32| (word.to_bits() >> FACE_SHIFT).min(5);
    floats(sources, |a, b, c, _| match op {
        Op::CubeMajor => a.abs().max(b.abs()).max(c.abs()),
        Op::CubeFace => f32::from_bits(cube::face_of([a, b, c]) << FACE_SHIFT),
        Op::CubeS => cube::in_face(face(c), [b, 0.0, a])[0],
        _ => cube::in_face(face(c), [0.0, a, b])[1],
    })
}
