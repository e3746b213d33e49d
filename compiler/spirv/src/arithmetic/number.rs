//! Numbers of one word or two, and the integer arithmetic that is the same for both.

use crate::control::counted_loop;
use cranelift_entity::packed_option::PackedOption;
use triskel_ir::{Alu, Builder, LoopHint, Type, Value};

/// Only a 64-bit integer has a high word. Where one operand has it and the other does not, it counts as zero.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    pub low: Value,
    high: PackedOption<Value>,
}

impl From<Value> for Number {
    #[inline]
    fn from(low: Value) -> Number {
        Number { low, high: None.into() }
    }
}

impl Number {
    pub fn wide(low: Value, high: Value) -> Number {
        Number { low, high: high.into() }
    }

    pub fn is_wide(self) -> bool {
        self.high.is_some()
    }

    pub fn high(self, b: &mut Builder) -> Value {
        self.high.expand().unwrap_or_else(|| b.constant(0))
    }

    pub fn words(self) -> impl Iterator<Item = Value> {
        std::iter::once(self.low).chain(self.high.expand())
    }

    pub fn map(self, mut f: impl FnMut(Value) -> Value) -> Number {
        Number { low: f(self.low), high: self.high.map(f).into() }
    }

    pub fn widened(self, b: &mut Builder, signed: bool) -> Number {
        Number::wide(self.low, if signed && !self.is_wide() { b.sshr(self.low, 31u32) } else { self.high(b) })
    }

    /// A constant as wide as this number.
    pub fn constant_like(self, b: &mut Builder, bits: u64) -> Number {
        Number { low: b.constant(bits as u32), high: self.high.map(|_| b.constant((bits >> 32) as u32)).into() }
    }

    pub fn select(b: &mut Builder, condition: Value, x: Number, y: Number) -> Number {
        x.zip(b, y, |b, x, y| b.select(condition, x, y))
    }

    /// Applies a binary operation on words. This number's width is the result's.
    #[inline]
    pub fn apply(self, b: &mut Builder, op: Alu, other: Number) -> Number {
        if self.is_wide() { self.apply_wide(b, op, other) } else { b.alu(op, &[self.low, other.low]).into() }
    }

    pub fn apply_constant(self, b: &mut Builder, op: Alu, bits: u64) -> Number {
        let constant = self.constant_like(b, bits);
        self.apply(b, op, constant)
    }

    #[inline]
    pub fn compare(self, b: &mut Builder, op: Alu, other: Number) -> Value {
        let Some(high) = self.high.expand() else { return b.alu(op, &[self.low, other.low]) };
        let other_high = other.high(b);
        let (low_op, high_op) = match op {
            Alu::ULt | Alu::SLt => (Alu::ULt, op),
            Alu::UGe | Alu::SGe => (Alu::UGe, op),
            _ => (op, op),
        };
        let (by_low, by_high) = (b.alu(low_op, &[self.low, other.low]), b.alu(high_op, &[high, other_high]));
        match op {
            Alu::IEq => b.band(by_low, by_high),
            Alu::INe => b.bor(by_low, by_high),
            _ => {
                let tie = b.ieq(high, other_high);
                b.select(tie, by_low, by_high)
            }
        }
    }

    pub fn is_negative(self, b: &mut Builder) -> Value {
        b.slt(self.high.expand().unwrap_or(self.low), 0u32)
    }

    pub fn negated(self, b: &mut Builder) -> Number {
        self.constant_like(b, 0).apply(b, Alu::ISub, self)
    }

    pub fn negated_if(self, b: &mut Builder, condition: Value) -> Number {
        let negated = self.negated(b);
        Number::select(b, condition, negated, self)
    }

    pub fn magnitude(self, b: &mut Builder) -> Number {
        let negated = self.negated(b);
        self.apply(b, Alu::SMax, negated)
    }

    fn zip(self, b: &mut Builder, other: Number, f: impl Fn(&mut Builder, Value, Value) -> Value) -> Number {
        let low = f(b, self.low, other.low);
        let high = self.high.map(|high| {
            let other = other.high(b);
            f(b, high, other)
        });
        Number { low, high: high.into() }
    }

    fn apply_wide(self, b: &mut Builder, op: Alu, other: Number) -> Number {
        let choose = |b: &mut Builder, comparison| {
            let first = self.compare(b, comparison, other);
            Number::select(b, first, self, other)
        };
        match op {
            Alu::IAdd | Alu::ISub => {
                let words = self.zip(b, other, |b, x, y| b.alu(op, &[x, y]));
                let carries = if op == Alu::IAdd { b.ult(words.low, other.low) } else { b.ult(self.low, other.low) };
                let (high, carry) = (words.high(b), b.select(carries, 1u32, 0u32));
                Number::wide(words.low, b.alu(op, &[high, carry]))
            }
            Alu::IMul => {
                let (high, other_high) = (self.high(b), other.high(b));
                let parts = [b.umulhigh(self.low, other.low), b.imul(self.low, other_high), b.imul(high, other.low)];
                Number::wide(b.imul(self.low, other.low), super::combine(b, Alu::IAdd, &parts))
            }
            Alu::UMulHigh | Alu::SMulHigh => self.multiply_high(b, other, op == Alu::SMulHigh),
            Alu::UDiv => self.divide(b, other).0,
            Alu::URem => self.divide(b, other).1,
            Alu::SDiv | Alu::SRem => {
                let divisor = other.magnitude(b);
                let (quotient, remainder) = self.magnitude(b).divide(b, divisor);
                let sign = if op == Alu::SDiv { self.apply(b, Alu::Xor, other) } else { self };
                let negative = sign.is_negative(b);
                if op == Alu::SDiv { quotient } else { remainder }.negated_if(b, negative)
            }
            Alu::UMin => choose(b, Alu::ULt),
            Alu::UMax => choose(b, Alu::UGe),
            Alu::SMin => choose(b, Alu::SLt),
            Alu::SMax => choose(b, Alu::SGe),
            Alu::Shl | Alu::UShr | Alu::SShr => self.shift(b, op, other.low),
            _ => self.zip(b, other, |b, x, y| b.alu(op, &[x, y])),
        }
    }

    fn shift(self, b: &mut Builder, op: Alu, count: Value) -> Number {
        // Bits leave the leading word, and the trailing word feeds it.
        let (left, high) = (op == Alu::Shl, self.high(b));
        let (leading, trailing, forward, back) =
            if left { (high, self.low, Alu::Shl, Alu::UShr) } else { (self.low, high, Alu::UShr, Alu::Shl) };
        let (one, inverse) = (b.constant(1), b.not(count));
        // Two shifts, because one cannot go by 32.
        let fed = b.alu(back, &[trailing, one]);
        let fed = b.alu(back, &[fed, inverse]);
        let kept = b.alu(forward, &[leading, count]);
        let (near, moved) = (b.or(kept, fed), b.alu(op, &[trailing, count]));
        let fill = if op == Alu::SShr { b.sshr(high, 31u32) } else { b.constant(0) };
        let whole_word = b.and(count, 32u32);
        let far = b.ine(whole_word, 0u32);
        let (leading, trailing) = (b.select(far, moved, near), b.select(far, fill, moved));
        if left { Number::wide(trailing, leading) } else { Number::wide(leading, trailing) }
    }

    /// The high 64 bits of the product.
    fn multiply_high(self, b: &mut Builder, other: Number, signed: bool) -> Number {
        let (high, other_high) = (self.high(b), other.high(b));
        let multiply_add = |b: &mut Builder, x: Value, y: Value, addend: Value| {
            Number::wide(b.imul(x, y), b.umulhigh(x, y)).apply(b, Alu::IAdd, addend.into())
        };
        let lowest = b.umulhigh(self.low, other.low);
        let first = multiply_add(b, high, other.low, lowest);
        let second = multiply_add(b, self.low, other_high, first.low);
        let (first_carry, second_carry) = (first.high(b), second.high(b));
        let mut product = multiply_add(b, high, other_high, first_carry).apply(b, Alu::IAdd, second_carry.into());
        for (factor, cofactor) in [(self, other), (other, self)].into_iter().filter(|_| signed) {
            let (negative, corrected) = (factor.is_negative(b), product.apply(b, Alu::ISub, cofactor));
            product = Number::select(b, negative, corrected, product);
        }
        product
    }

    /// The unsigned quotient and remainder: a bit per round of a loop, unless the operands allow better.
    fn divide(self, b: &mut Builder, divisor: Number) -> (Number, Number) {
        let highs = [self.high(b), divisor.high(b)];
        if highs.iter().all(|&high| b.shader().constant(high) == Some(0)) {
            let (quotient, remainder) = (b.udiv(self.low, divisor.low), b.urem(self.low, divisor.low));
            return (Number::wide(quotient, highs[0]), Number::wide(remainder, highs[0]));
        }
        match (self.as_constant(b), divisor.as_constant(b)) {
            (Some(x), Some(y @ 1..)) => return (self.constant_like(b, x / y), self.constant_like(b, x % y)),
            (_, Some(y)) if y.is_power_of_two() => {
                return (self.apply_constant(b, Alu::UShr, y.ilog2().into()), self.apply_constant(b, Alu::And, y - 1));
            }
            _ => {}
        }
        let zero = self.constant_like(b, 0);
        let [quotient, remainder] = fold_loop(b, 64, [self, zero], |b, [quotient, remainder], _| {
            let next_bit = quotient.apply_constant(b, Alu::UShr, 63);
            let remainder = remainder.apply_constant(b, Alu::Shl, 1).apply(b, Alu::Or, next_bit);
            let (fits, reduced) = (remainder.compare(b, Alu::UGe, divisor), remainder.apply(b, Alu::ISub, divisor));
            let bit = b.select(fits, 1u32, 0u32);
            let quotient = quotient.apply_constant(b, Alu::Shl, 1).apply(b, Alu::Or, bit.into());
            [quotient, Number::select(b, fits, reduced, remainder)]
        });
        (quotient, remainder)
    }

    fn as_constant(self, b: &mut Builder) -> Option<u64> {
        let high = self.high(b);
        Some(u64::from(b.shader().constant(high)?) << 32 | u64::from(b.shader().constant(self.low)?))
    }
}

/// Emits a loop of so many rounds that passes 64-bit numbers from each to the next. `round` also gets the counter.
pub(crate) fn fold_loop<const N: usize>(
    b: &mut Builder,
    rounds: u32,
    initial: [Number; N],
    round: impl FnOnce(&mut Builder, [Number; N], Value) -> [Number; N],
) -> [Number; N] {
    let variables = initial.map(|_| [b.variable(Type::Word), b.variable(Type::Word)]);
    let get = |b: &mut Builder| variables.map(|[low, high]| Number::wide(b.get(low), b.get(high)));
    let set = |b: &mut Builder, numbers: [Number; N]| {
        for ([low, high], number) in variables.into_iter().zip(numbers) {
            let high_word = number.high(b);
            b.set(low, number.low);
            b.set(high, high_word);
        }
    };
    set(b, initial);
    counted_loop(b, rounds, 1, LoopHint::DontUnroll, |b, counter| {
        let before = get(b);
        let after = round(b, before, counter);
        set(b, after);
    });
    get(b)
}
