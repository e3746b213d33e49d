//! Rules for integers. Constant addends move outwards, so that an address ends up as a base plus a constant.

use crate::Alu::{self, *};
use crate::bounds::bits_up_to;
use crate::{Builder, Value};

impl Builder {
    pub(super) fn simplify_add(&mut self, x: Value, y: Value) -> Option<Value> {
        if let Some(addend) = self.bits(y) {
            if let Some([minuend, a]) = self.binary(x, ISub)
                && let Some(minuend) = self.bits(minuend)
            {
                return Some(self.isub(minuend.wrapping_add(addend), a));
            }
            return if addend == 0 { Some(x) } else { self.join_constants(IAdd, x, y) };
        }
        for (x, y) in [(x, y), (y, x)] {
            if let Some((a, addend)) = self.with_constant(x, IAdd) {
                let sum = self.iadd(a, y);
                return Some(self.iadd(sum, addend));
            }
            match self.binary(x, ISub) {
                Some([a, b]) if b == y => return Some(a),
                Some([a, b]) if self.bits(a) == Some(0) => return Some(self.isub(y, b)),
                _ => {}
            }
        }
        None
    }

    pub(super) fn simplify_subtract(&mut self, x: Value, y: Value) -> Option<Value> {
        if x == y {
            return Some(self.constant(0));
        }
        if let Some(subtrahend) = self.bits(y) {
            return Some(self.iadd(x, subtrahend.wrapping_neg()));
        }
        if let Some(rest) = self.partner(x, IAdd, y) {
            return Some(rest);
        }
        if let Some((a, addend)) = self.with_constant(x, IAdd) {
            let difference = self.isub(a, y);
            return Some(self.iadd(difference, addend));
        }
        if let Some((b, addend)) = self.with_constant(y, IAdd) {
            let difference = self.isub(x, b);
            return Some(self.isub(difference, addend));
        }
        if let Some(divisor) = self.rounding_divisor(x, y).filter(|_| !self.basic_only) {
            return Some(self.urem(x, divisor));
        }
        match self.binary(y, ISub)? {
            [a, b] if a == x => Some(b),
            [a, b] if self.bits(a) == Some(0) => Some(self.iadd(x, b)),
            _ => None,
        }
    }

    /// The divisor, if `rounded` is `x / divisor * divisor`.
    fn rounding_divisor(&self, x: Value, rounded: Value) -> Option<Value> {
        let [quotient, divisor] = self.binary(rounded, IMul)?;
        (self.bits(divisor).is_some() && self.binary(quotient, UDiv)? == [x, divisor]).then_some(divisor)
    }

    pub(super) fn simplify_multiply(&mut self, x: Value, y: Value) -> Option<Value> {
        let factor = self.bits(y)?;
        if factor == 0 {
            Some(y)
        } else if factor.is_power_of_two() {
            Some(self.shl(x, factor.ilog2()))
        } else if factor == u32::MAX {
            Some(self.isub(0, x))
        } else if let Some((a, addend)) = self.with_constant(x, IAdd) {
            let product = self.imul(a, y);
            Some(self.iadd(product, addend.wrapping_mul(factor)))
        } else if let Some((a, count)) = self.with_constant(x, Shl) {
            Some(self.imul(a, factor.wrapping_shl(count)))
        } else {
            self.join_constants(IMul, x, y)
        }
    }

    pub(super) fn simplify_short_multiply(&mut self, x: Value, y: Value) -> Option<Value> {
        match self.bits(y)? {
            0 => Some(y),
            1 => (self.bounds(x).max < 1 << 24).then_some(x),
            _ => None,
        }
    }

    pub(super) fn simplify_divide(&mut self, op: Alu, x: Value, y: Value) -> Option<Value> {
        let is_remainder = matches!(op, URem | SRem);
        if self.bits(y) == Some(1) || self.bits(x) == Some(0) {
            return Some(if is_remainder { self.constant(0) } else { x });
        }
        if matches!(op, SDiv | SRem) {
            let unsigned = if is_remainder { URem } else { UDiv };
            return (self.both_non_negative(x, y) && !self.basic_only).then(|| self.alu(unsigned, &[x, y]));
        }
        match self.bits(y)? {
            divisor if self.bounds(x).max < divisor => Some(if is_remainder { x } else { self.constant(0) }),
            divisor if !divisor.is_power_of_two() => None,
            divisor if is_remainder => Some(self.and(x, divisor - 1)),
            divisor => Some(self.ushr(x, divisor.ilog2())),
        }
    }

    pub(super) fn both_non_negative(&self, x: Value, y: Value) -> bool {
        self.bounds(x).union(self.bounds(y)).is_non_negative()
    }

    pub(super) fn simplify_extreme(&mut self, op: Alu, x: Value, y: Value) -> Option<Value> {
        match (op, self.bits(y)) {
            _ if x == y || self.partner(x, op, y).is_some() => Some(x),
            (SMin, _) if self.both_non_negative(x, y) => Some(self.umin(x, y)),
            (SMax, _) if self.both_non_negative(x, y) => Some(self.umax(x, y)),
            (UMin, Some(limit)) if self.bounds(x).max <= limit => Some(x),
            (UMax, Some(limit)) if self.bounds(x).max <= limit => Some(y),
            (UMax, Some(0)) => Some(x),
            _ => self.join_constants(op, x, y),
        }
    }

    pub(super) fn simplify_and(&mut self, x: Value, y: Value) -> Option<Value> {
        let Some(mask) = self.bits(y) else {
            return (x == y).then_some(x);
        };
        if self.bounds(x).ones & !mask == 0 {
            return Some(x);
        }
        // Carries only move upwards, so a sum's operand does not matter if it lies above the whole mask.
        for (op, relevant) in [(IAdd, bits_up_to(mask)), (Or, mask), (Xor, mask)] {
            match self.binary(x, op) {
                Some([a, b]) if self.bounds(b).ones & relevant == 0 => return Some(self.and(a, y)),
                Some([a, b]) if self.bounds(a).ones & relevant == 0 => return Some(self.and(b, y)),
                _ => {}
            }
        }
        if let Some((a, addend)) = self.with_constant(x, IAdd) {
            let keeps_carries = !mask < 1 << addend.trailing_zeros().min(31);
            if keeps_carries || self.bounds(a).ones & addend & bits_up_to(mask) == 0 {
                let masked = self.and(a, y);
                return Some(self.iadd(masked, addend & mask));
            }
        }
        self.join_constants(And, x, y)
    }

    pub(super) fn simplify_or(&mut self, op: Alu, x: Value, y: Value) -> Option<Value> {
        match (op, self.bits(y)) {
            (Or, _) if x == y => Some(x),
            (Xor, _) if x == y => Some(self.constant(0)),
            (_, Some(bits)) if self.bounds(x).ones & bits == 0 => Some(self.iadd(x, y)),
            (Or, Some(bits)) if self.bounds(x).ones & !bits == 0 => Some(y),
            (Xor, Some(u32::MAX)) => Some(self.not(x)),
            (_, Some(_)) => self.join_constants(op, x, y),
            (Xor, None) => self.partner(x, Xor, y).or(self.partner(y, Xor, x)),
            _ => self.join_halves(x, y).or_else(|| self.join_halves(y, x)),
        }
    }

    pub(super) fn simplify_shift(&mut self, op: Alu, x: Value, y: Value) -> Option<Value> {
        if op == SShr && self.bounds(x).is_non_negative() {
            return Some(self.ushr(x, y));
        }
        let Some(count) = self.bits(y) else {
            let (count, _) = self.with_constant(y, And).filter(|(_, mask)| mask & 31 == 31)?;
            return Some(self.alu(op, &[x, count]));
        };
        let total = match self.with_constant(x, op) {
            _ if count == 0 => return Some(x),
            _ if count >= 32 => (x, count % 32),
            Some((a, first)) if first % 32 + count < 32 => (a, first % 32 + count),
            Some((a, _)) if op == SShr => (a, 31),
            _ if op == Shl => return self.simplify_left_shift(x, count),
            _ if op == UShr => return self.simplify_right_shift(x, count),
            _ => return None,
        };
        let count = self.constant(total.1);
        Some(self.alu(op, &[total.0, count]))
    }

    fn simplify_left_shift(&mut self, x: Value, count: u32) -> Option<Value> {
        if let Some((a, addend)) = self.with_constant(x, IAdd) {
            let shifted = self.shl(a, count);
            return Some(self.iadd(shifted, addend << count));
        }
        if let Some((a, factor)) = self.with_constant(x, IMul) {
            return Some(self.imul(a, factor << count));
        }
        if let Some((a, mask)) = self.with_constant(x, And)
            && mask << count == u32::MAX << count
        {
            return Some(self.shl(a, count));
        }
        let (a, right) = self.with_constant(x, UShr).filter(|&(_, right)| right <= count)?;
        if right == count {
            return Some(self.and(a, u32::MAX << count));
        }
        if self.bounds(a).trailing_zeros() >= right {
            return Some(self.shl(a, count - right));
        }
        // If the sum wrapped, the bit that it lost is shifted out again.
        let (base, addend) = self.with_constant(a, IAdd).filter(|(_, addend)| addend.trailing_zeros() >= right)?;
        let index = self.ushr(base, right);
        let scaled = self.shl(index, count);
        Some(self.iadd(scaled, addend << (count - right)))
    }

    fn simplify_right_shift(&mut self, x: Value, count: u32) -> Option<Value> {
        if let Some((a, addend)) = self.with_constant(x, IAdd) {
            let (bounds, dropped) = (self.bounds(a), (1 << count) - 1);
            let carries = (bounds.ones & dropped) + (addend & dropped) > dropped;
            if carries || bounds.max.checked_add(addend & !dropped).is_none() {
                return None;
            }
            let shifted = self.ushr(a, count);
            return Some(self.iadd(shifted, addend >> count));
        }
        let (a, left) = self.with_constant(x, Shl).filter(|&(_, left)| left < 32)?;
        if left == count {
            Some(self.and(a, u32::MAX >> count))
        } else if self.bounds(a).max.leading_zeros() < left {
            None
        } else if left > count {
            Some(self.shl(a, left - count))
        } else {
            Some(self.ushr(a, count - left))
        }
    }

    pub(super) fn simplify_extract(&mut self, op: Alu, x: Value, offset: Value, count: Value) -> Option<Value> {
        match (self.bits(offset)?, self.bits(count)?) {
            (_, 0) => Some(count),
            (start @ 0..32, count) if count == 32 - start => {
                Some(if op == UBitExtract { self.ushr(x, offset) } else { self.sshr(x, offset) })
            }
            (0, count @ ..32) if op == UBitExtract => Some(self.and(x, (1u32 << count) - 1)),
            _ => None,
        }
    }
}
