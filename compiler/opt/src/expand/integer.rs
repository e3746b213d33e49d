//! Expansions on integers.

use triskel_ir::{Alu, Bounds, Builder, Value};

/// From the products of 16-bit halves.
pub fn multiply_high(b: &mut Builder, x: Value, y: Value) -> Value {
    let halves = |b: &mut Builder, word: Value| (b.and(word, 0xffff), b.ushr(word, 16));
    let ((x0, x1), (y0, y1)) = (halves(b, x), halves(b, y));
    let [low, first, second, high] = [(x0, y0), (x1, y0), (x0, y1), (x1, y1)].map(|(x, y)| b.umul24(x, y));
    let carried = b.ushr(low, 16);
    let first = b.iadd(first, carried);
    let (first_low, first_high) = halves(b, first);
    let second = b.iadd(second, first_low);
    let (second_high, high) = (b.ushr(second, 16), b.iadd(high, first_high));
    b.iadd(high, second_high)
}

pub fn signed_multiply_high(b: &mut Builder, x: Value, y: Value) -> Value {
    [(x, y), (y, x)].into_iter().fold(multiply_high(b, x, y), |high, (signed, other)| {
        let sign = b.sshr(signed, 31);
        let excess = b.and(sign, other);
        b.isub(high, excess)
    })
}

/// Estimates the quotient with floats, then again for what remains, and corrects it by one at most.
///
/// The reciprocal is lowered by 16 units in its last place, which is more than an error of two in `FRcp` and four
/// roundings can raise an estimate. So no estimate is too large, and each is short by under 2⁻¹⁸ of the quotient.
pub fn divide(b: &mut Builder, x: Value, y: Value, wants_remainder: bool) -> Value {
    let was_exact = b.exact();
    b.set_exact(true);
    let divisor = b.utof(y);
    let inverse = b.frcp(divisor);
    let inverse = b.isub(inverse, 16);
    let (mut quotient, mut remainder) = (b.constant(0), x);
    for _ in 0..if b.bounds(x).max <= 1 << 18 { 1 } else { 2 } {
        let dividend = b.utof(remainder);
        let estimate = b.fmul(dividend, inverse);
        let part = b.ftou(estimate);
        let product = b.imul(part, y);
        (quotient, remainder) = (b.iadd(quotient, part), b.isub(remainder, product));
    }
    b.set_exact(was_exact);
    if wants_remainder {
        let less = b.isub(remainder, y);
        return b.umin(remainder, less);
    }
    let (is_short, more) = (b.uge(remainder, y), b.iadd(quotient, 1));
    b.select(is_short, more, quotient)
}

pub fn signed_divide(b: &mut Builder, x: Value, y: Value, wants_remainder: bool) -> Value {
    let (dividend, divisor) = (magnitude(b, x), magnitude(b, y));
    let size = divide(b, dividend, divisor, wants_remainder);
    let signed = if wants_remainder || divisor == y { x } else { b.xor(x, y) };
    with_sign(b, size, signed)
}

pub fn magnitude(b: &mut Builder, x: Value) -> Value {
    if b.bounds(x).is_non_negative() {
        return x;
    }
    let negated = b.isub(0, x);
    let magnitude = b.smax(x, negated);
    b.assume(magnitude, Bounds::at_most(1 << 31));
    magnitude
}

/// Negates `size` if `signed` is negative.
pub fn with_sign(b: &mut Builder, size: Value, signed: Value) -> Value {
    let sign = b.sshr(signed, 31);
    let flipped = b.xor(size, sign);
    b.isub(flipped, sign)
}

/// Moves a field to the top of the word, and then back down with `shift`.
pub fn extract(b: &mut Builder, shift: Alu, x: Value, offset: Value, count: Value) -> Value {
    let (unused, is_empty) = (b.isub(32, count), b.ieq(count, 0));
    let above = b.isub(unused, offset);
    let top = b.shl(x, above);
    let field = b.alu(shift, &[top, unused]);
    b.select(is_empty, 0, field)
}

/// Sums ever wider fields. The multiplication adds up the four bytes.
pub fn count_bits(b: &mut Builder, x: Value) -> Value {
    let odd = b.ushr(x, 1);
    let odd = b.and(odd, 0x5555_5555);
    let pairs = b.isub(x, odd);
    let [low, high] = fields(b, pairs, 2);
    let nibbles = b.iadd(low, high);
    let upper = b.ushr(nibbles, 4);
    let bytes = b.iadd(nibbles, upper);
    let bytes = b.and(bytes, 0x0f0f_0f0f);
    let total = b.imul(bytes, 0x0101_0101);
    b.ushr(total, 24)
}

pub fn reverse_bits(b: &mut Builder, x: Value) -> Value {
    [1, 2, 4, 8, 16].into_iter().fold(x, |x, width| {
        let [low, high] = fields(b, x, width);
        let raised = b.shl(low, width);
        b.or(raised, high)
    })
}

/// Every other field of this width, and those in between moved to the same places.
fn fields(b: &mut Builder, x: Value, width: u32) -> [Value; 2] {
    let (mask, upper) = (u32::MAX / ((1 << width) + 1), b.ushr(x, width));
    [b.and(x, mask), b.and(upper, mask)]
}
