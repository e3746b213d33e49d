//! Division by a constant, as a multiplication by its reciprocal in fixed point.

use super::Lowerer;
use crate::expand::{magnitude, with_sign};
use triskel_ir::{Alu, Bounds, Builder, Value};

impl Lowerer<'_> {
    /// For any of the four divisions, by anything but zero.
    pub(super) fn divide(&mut self, b: &mut Builder, op: Alu, x: Value, divisor: u32) -> Value {
        let quotient = match op {
            Alu::UDiv | Alu::URem => self.unsigned_quotient(b, x, divisor),
            _ => self.signed_quotient(b, x, divisor as i32),
        };
        if matches!(op, Alu::UDiv | Alu::SDiv) {
            return quotient;
        }
        let product = self.apply(b, Alu::IMul, quotient, divisor);
        b.isub(x, product)
    }

    fn apply(&mut self, b: &mut Builder, op: Alu, x: Value, constant: u32) -> Value {
        let constant = b.constant(constant);
        self.alu(b, op, &[x, constant])
    }

    fn signed_quotient(&mut self, b: &mut Builder, x: Value, divisor: i32) -> Value {
        let size = divisor.unsigned_abs();
        let quotient = if b.bounds(x).is_non_negative() || size == 1 {
            self.unsigned_quotient(b, x, size)
        } else if size.is_power_of_two() {
            let sign = b.sshr(x, size.ilog2() - 1);
            let bias = b.ushr(sign, 32 - size.ilog2());
            let biased = b.iadd(x, bias);
            b.sshr(biased, size.ilog2())
        } else {
            let absolute = magnitude(b, x);
            let quotient = self.unsigned_quotient(b, absolute, size);
            with_sign(b, quotient, x)
        };
        if divisor < 0 { b.isub(0, quotient) } else { quotient }
    }

    fn unsigned_quotient(&mut self, b: &mut Builder, x: Value, divisor: u32) -> Value {
        if divisor.is_power_of_two() {
            return b.ushr(x, divisor.ilog2());
        }
        let largest = b.bounds(x).max;
        let quotient = match reciprocal(divisor, largest) {
            (factor, shift @ ..32) if factor * u64::from(largest) <= u32::MAX.into() => {
                let product = self.apply(b, Alu::IMul, x, factor as u32);
                b.ushr(product, shift)
            }
            (factor, shift) if factor <= u32::MAX.into() => {
                let high = self.apply(b, Alu::UMulHigh, x, (factor << 32u32.saturating_sub(shift)) as u32);
                b.ushr(high, shift.saturating_sub(32))
            }
            _ if divisor.is_multiple_of(2) => {
                let shifted = b.ushr(x, divisor.trailing_zeros());
                self.unsigned_quotient(b, shifted, divisor >> divisor.trailing_zeros())
            }
            // The factor's 33rd bit adds `x` to the product. Halving the difference keeps the sum within a word.
            (factor, shift) => {
                let high = self.apply(b, Alu::UMulHigh, x, factor as u32);
                let difference = b.isub(x, high);
                let half = b.ushr(difference, 1);
                let sum = b.iadd(half, high);
                b.ushr(sum, shift - 33)
            }
        };
        b.assume(quotient, Bounds::at_most(largest / divisor));
        quotient
    }
}

/// The smallest factor and shift for which `x * factor >> shift` is `x / divisor` up to `largest`.
fn reciprocal(divisor: u32, largest: u32) -> (u64, u32) {
    let with_shift = |shift: u32| {
        let factor = (1u128 << shift).div_ceil(divisor.into());
        let error = factor * u128::from(divisor) - (1 << shift);
        (error * u128::from(largest) < 1 << shift).then_some((factor as u64, shift))
    };
    (divisor.ilog2() + 1..=64).find_map(with_shift).expect("a shift of 64 is exact for all words")
}
