//! Functions of floats, built from the IR's few within the precision that Vulkan asks for.
//!
//! The polynomials are minimax fits, lowest power first. The inverse trigonometric functions may be off by 4096 ULP,
//! which is a relative error of at least 2.4e-4.

use std::f32::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};
use triskel_ir::{Builder, Operand, Value};

pub(super) const SIGN: u32 = 1 << 31;
const EXPONENT: u32 = 0xff << 23;

/// `atan(x) / x` in powers of x², for x up to 1. Relative error: 3.0e-5.
const ARCTANGENT: [f32; 5] = [0.99997, -0.3317007, 0.18521488, -0.09192504, 0.023862517];
/// `acos(x) / sqrt(1 - x)` for x from 0 to 1. Relative error: 4.5e-5.
const ARCCOSINE: [f32; 4] = [1.5707253, -0.21205129, 0.07409043, -0.018614596];
/// The same from 1/4 to 1, fitted for the arcsine that follows from it. Relative error of that: 1.2e-5.
const ARCSINE_FAR: [f32; 4] = [1.5702677, -0.20938152, 0.06981385, -0.016623722];
/// `asin(x) / x` in powers of x², for x up to 1/4. Relative error: 3.9e-5.
const ARCSINE_NEAR: [f32; 2] = [0.99996144, 0.17153065];

pub(crate) fn divide(b: &mut Builder, x: impl Operand, y: Value) -> Value {
    let reciprocal = b.frcp(y);
    b.fmul(x, reciprocal)
}

/// For a magnitude whose sign bit is clear.
pub(super) fn with_sign_of(b: &mut Builder, magnitude: impl Operand, signed: Value) -> Value {
    let sign = b.and(signed, SIGN);
    b.or(sign, magnitude)
}

pub(super) fn sign(b: &mut Builder, [x]: [Value; 1]) -> Value {
    let (zero, one) = (b.feq(x, 0.0f32), with_sign_of(b, 1.0f32, x));
    b.select(zero, x, one)
}

pub(super) fn clamp(b: &mut Builder, [x, low, high]: [Value; 3]) -> Value {
    if [low, high].map(|bound| b.shader().constant(bound)) == [0.0f32, 1.0].map(|bound| Some(bound.to_bits())) {
        return b.fsaturate(x);
    }
    let raised = b.fmax(x, low);
    b.fmin(raised, high)
}

pub(super) fn mix(b: &mut Builder, [x, y, weight]: [Value; 3]) -> Value {
    if b.exact() {
        let rest = b.fsub(1.0f32, weight);
        let (of_x, of_y) = (b.fmul(x, rest), b.fmul(y, weight));
        return b.fadd(of_x, of_y);
    }
    let distance = b.fsub(y, x);
    let covered = b.fmul(distance, weight);
    b.fadd(x, covered)
}

pub(super) fn step(b: &mut Builder, [edge, x]: [Value; 2]) -> Value {
    let below = b.flt(x, edge);
    b.select(below, 0.0f32, 1.0f32)
}

pub(super) fn smooth_step(b: &mut Builder, [low, high, x]: [Value; 3]) -> Value {
    let (covered, width) = (b.fsub(x, low), b.fsub(high, low));
    let ratio = divide(b, covered, width);
    let t = b.fsaturate(ratio);
    let (square, slope) = (b.fmul(t, t), polynomial(b, t, &[3.0, -2.0]));
    b.fmul(square, slope)
}

pub(super) fn exp(b: &mut Builder, [x]: [Value; 1]) -> Value {
    let scaled = b.fmul(x, LOG2_E);
    b.fexp2(scaled)
}

pub(super) fn log(b: &mut Builder, [x]: [Value; 1]) -> Value {
    let binary = b.flog2(x);
    b.fmul(binary, LN_2)
}

pub(super) fn pow(b: &mut Builder, [x, y]: [Value; 2]) -> Value {
    match b.shader().constant(y).map(f32::from_bits) {
        Some(1.0) => x,
        Some(2.0) => b.fmul(x, x),
        Some(power @ (3.0 | 4.0)) => {
            let square = b.fmul(x, x);
            b.fmul(square, if power == 3.0 { x } else { square })
        }
        Some(0.5) => b.fsqrt(x),
        _ => {
            let logarithm = b.flog2(x);
            let scaled = b.fmul(logarithm, y);
            b.fexp2(scaled)
        }
    }
}

pub(super) fn tan(b: &mut Builder, [x]: [Value; 1]) -> Value {
    let (sine, cosine) = (b.fsin(x), b.fcos(x));
    divide(b, sine, cosine)
}

pub(super) fn asin(b: &mut Builder, [x]: [Value; 1]) -> Value {
    let magnitude = b.fabs(x);
    let complement = arccosine_of_magnitude(b, magnitude, &ARCSINE_FAR);
    let far = b.fsub(FRAC_PI_2, complement);
    let (far, near) = (with_sign_of(b, far, x), odd_polynomial(b, x, &ARCSINE_NEAR));
    let is_near = b.flt(magnitude, 0.25f32);
    b.select(is_near, near, far)
}

pub(super) fn acos(b: &mut Builder, [x]: [Value; 1]) -> Value {
    let (magnitude, negative) = (b.fabs(x), b.flt(x, 0.0f32));
    let angle = arccosine_of_magnitude(b, magnitude, &ARCCOSINE);
    mirror(b, negative, PI, angle)
}

pub(super) fn atan(b: &mut Builder, [x]: [Value; 1]) -> Value {
    let magnitude = b.fabs(x);
    let (steep, reciprocal) = (b.flt(1.0f32, magnitude), b.frcp(magnitude));
    let slope = b.fmin(magnitude, reciprocal);
    let angle = odd_polynomial(b, slope, &ARCTANGENT);
    let angle = mirror(b, steep, FRAC_PI_2, angle);
    with_sign_of(b, angle, x)
}

pub(super) fn atan2(b: &mut Builder, [y, x]: [Value; 2]) -> Value {
    let (rise, run) = (b.fabs(y), b.fabs(x));
    // The floor keeps the reciprocal finite, so that the origin gives an angle and not NaN.
    let (short, long) = (b.fmin(rise, run), b.fmax(rise, run));
    let long = b.fmax(long, f32::MIN_POSITIVE);
    let slope = divide(b, short, long);
    let (angle, steep, backward) = (odd_polynomial(b, slope, &ARCTANGENT), b.flt(run, rise), b.flt(x, 0.0f32));
    let angle = mirror(b, steep, FRAC_PI_2, angle);
    let angle = mirror(b, backward, PI, angle);
    with_sign_of(b, angle, y)
}

pub(super) fn sinh(b: &mut Builder, [x]: [Value; 1]) -> Value {
    let (rising, falling) = exponentials(b, x);
    let difference = b.fsub(rising, falling);
    b.fmul(difference, 0.5f32)
}

pub(super) fn cosh(b: &mut Builder, [x]: [Value; 1]) -> Value {
    let (rising, falling) = exponentials(b, x);
    let sum = b.fadd(rising, falling);
    b.fmul(sum, 0.5f32)
}

/// As `1 - 2 / (exp(2x) + 1)`, which stays right when the exponential overflows.
pub(super) fn tanh(b: &mut Builder, [x]: [Value; 1]) -> Value {
    let scaled = b.fmul(x, 2.0 * LOG2_E);
    let power = b.fexp2(scaled);
    let denominator = b.fadd(power, 1.0f32);
    let gap = divide(b, 2.0f32, denominator);
    b.fsub(1.0f32, gap)
}

pub(super) fn asinh(b: &mut Builder, [x]: [Value; 1]) -> Value {
    let magnitude = b.fabs(x);
    let area = hyperbolic_area(b, magnitude, 1.0);
    with_sign_of(b, area, x)
}

pub(super) fn acosh(b: &mut Builder, [x]: [Value; 1]) -> Value {
    hyperbolic_area(b, x, -1.0)
}

pub(super) fn atanh(b: &mut Builder, [x]: [Value; 1]) -> Value {
    let (above, below) = (b.fadd(x, 1.0f32), b.fsub(1.0f32, x));
    let ratio = divide(b, above, below);
    let logarithm = b.flog2(ratio);
    b.fmul(logarithm, 0.5 * LN_2)
}

/// The fraction and the whole part.
pub(super) fn modf(b: &mut Builder, x: Value) -> [Value; 2] {
    let whole = b.ftrunc(x);
    let fraction = b.fsub(x, whole);
    if !b.exact() {
        return [fraction, whole];
    }
    // A whole number or an infinity leaves a zero of its own sign.
    let (is_whole, zero) = (b.feq(x, whole), b.and(x, SIGN));
    [b.select(is_whole, zero, fraction), whole]
}

/// The significand and the exponent. A denormal counts as zero.
pub(super) fn frexp(b: &mut Builder, x: Value) -> [Value; 2] {
    let (biased, rest, zero) = (b.ubitextract(x, 23u32, 8u32), b.and(x, !EXPONENT), b.and(x, SIGN));
    let (significand, exponent, tiny) = (b.or(rest, 0.5f32), b.isub(biased, 126u32), b.ieq(biased, 0u32));
    [b.select(tiny, zero, significand), b.select(tiny, 0u32, exponent)]
}

fn exponentials(b: &mut Builder, x: Value) -> (Value, Value) {
    let scaled = b.fmul(x, LOG2_E);
    let negated = b.fneg(scaled);
    (b.fexp2(scaled), b.fexp2(negated))
}

/// `log(x + sqrt(x² + addend))`.
fn hyperbolic_area(b: &mut Builder, x: Value, addend: f32) -> Value {
    let square = b.fmul(x, x);
    let radicand = b.fadd(square, addend);
    let root = b.fsqrt(radicand);
    let sum = b.fadd(x, root);
    log(b, [sum])
}

fn arccosine_of_magnitude(b: &mut Builder, magnitude: Value, coefficients: &[f32]) -> Value {
    let gap = b.fsub(1.0f32, magnitude);
    let (root, factor) = (b.fsqrt(gap), polynomial(b, magnitude, coefficients));
    b.fmul(root, factor)
}

/// `whole - angle` if the condition holds, else the angle.
fn mirror(b: &mut Builder, condition: Value, whole: f32, angle: Value) -> Value {
    let rest = b.fsub(whole, angle);
    b.select(condition, rest, angle)
}

fn odd_polynomial(b: &mut Builder, x: Value, coefficients: &[f32]) -> Value {
    let square = b.fmul(x, x);
    let even = polynomial(b, square, coefficients);
    b.fmul(x, even)
}

fn polynomial(b: &mut Builder, x: Value, coefficients: &[f32]) -> Value {
    let (&highest, lower) = coefficients.split_last().expect("a polynomial has a term");
    lower.iter().rfold(b.float(highest), |sum, &coefficient| {
        let product = b.fmul(sum, x);
        b.fadd(product, coefficient)
    })
}
