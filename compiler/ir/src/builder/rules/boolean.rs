//! Rules for comparisons of integers, booleans and choices.

use crate::Alu::{self, *};
use crate::{Builder, Op, Value};

impl Builder {
    pub(super) fn simplify_compare(&mut self, op: Alu, x: Value, y: Value) -> Option<Value> {
        if x == y {
            return Some(self.boolean(matches!(op, IEq | UGe | SGe)));
        }
        if let Some(simpler) = self.compare_choice(op, x, y) {
            return Some(simpler);
        }
        match op {
            SLt if self.both_non_negative(x, y) => Some(self.ult(x, y)),
            SGe if self.both_non_negative(x, y) => Some(self.uge(x, y)),
            ULt | UGe => self.simplify_order(op == ULt, x, y),
            IEq | INe => match self.bits(y)? {
                bits if bits & !self.bounds(x).ones != 0 || bits > self.bounds(x).max => Some(self.boolean(op == INe)),
                0 => self.binary(x, ISub).or(self.binary(x, Xor)).map(|pair| self.alu(op, &pair)),
                // A test against zero is the cheapest everywhere.
                bit if bit == self.bounds(x).ones && bit.is_power_of_two() => {
                    Some(if op == IEq { self.ine(x, 0) } else { self.ieq(x, 0) })
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// Compares a constant with a choice between constants.
    pub(super) fn compare_choice(&mut self, op: Alu, x: Value, y: Value) -> Option<Value> {
        if self.bits(y).is_some() {
            self.through_choice(x, |b, side| b.alu(op, &[side, y]))
        } else {
            self.bits(x).and_then(|_| self.through_choice(y, |b, side| b.alu(op, &[x, side])))
        }
    }

    /// Applies the boolean `op` to two words that are each a boolean as 1 or 0, and gives the result in that form.
    pub(super) fn combine_flags(&mut self, op: Alu, x: Value, y: Value) -> Option<Value> {
        let flag = |word| {
            let [condition, one, zero] = self.shader.matches(word, Select)?;
            (self.bits(one)? == 1 && self.bits(zero)? == 0).then_some(condition)
        };
        let conditions = [flag(x)?, flag(y)?];
        let combined = self.alu(op, &conditions);
        Some(self.select(combined, 1, 0))
    }

    fn simplify_order(&mut self, less: bool, x: Value, y: Value) -> Option<Value> {
        let least = |value| match self.with_constant(value, IAdd) {
            Some((a, addend)) if self.bounds(a).max.checked_add(addend).is_some() => addend,
            _ => self.bits(value).unwrap_or(0),
        };
        match (self.bits(x), self.bits(y)) {
            _ if self.bounds(x).max < least(y) => Some(self.boolean(less)),
            _ if least(x) >= self.bounds(y).max => Some(self.boolean(!less)),
            (Some(0), _) => Some(if less { self.ine(y, 0) } else { self.ieq(y, 0) }),
            (_, Some(1)) => Some(if less { self.ieq(x, 0) } else { self.ine(x, 0) }),
            _ => None,
        }
    }

    fn inverse_comparison(&self, value: Value) -> Option<(Alu, [Value; 2])> {
        match self.shader.op(value) {
            Op::Alu(op) => Some((op.inverse()?, self.binary(value, op)?)),
            _ => None,
        }
    }

    fn are_opposite(&self, x: Value, y: Value) -> bool {
        self.unary(x, BNot) == Some(y)
            || self.unary(y, BNot) == Some(x)
            || self.inverse_comparison(x).is_some_and(|(op, pair)| self.binary(y, op) == Some(pair))
    }

    pub(super) fn simplify_not(&mut self, x: Value) -> Option<Value> {
        self.unary(x, BNot).or_else(|| self.inverse_comparison(x).map(|(op, pair)| self.alu(op, &pair)))
    }

    /// For `BAnd` and `BOr`, whose rules mirror each other.
    pub(super) fn simplify_connective(&mut self, op: Alu, x: Value, y: Value) -> Option<Value> {
        let dual = if op == BAnd { BOr } else { BAnd };
        if let Some(bits) = self.bits(y) {
            return Some(if op.identity() == Some(bits) { x } else { y });
        }
        if self.are_opposite(x, y) {
            return Some(self.boolean(op == BOr));
        }
        for (x, y) in [(x, y), (y, x)] {
            if x == y || self.partner(x, op, y).is_some() || self.partner(y, dual, x).is_some() {
                return Some(x);
            }
            let Some([a, b]) = self.binary(y, dual) else { continue };
            for (a, b) in [(a, b), (b, a)] {
                if self.are_opposite(x, a) {
                    return Some(self.alu(op, &[x, b]));
                }
                if self.partner(x, dual, a).is_some_and(|other| self.are_opposite(other, b)) {
                    return Some(a);
                }
            }
        }
        let pair = [self.unary(x, BNot)?, self.unary(y, BNot)?];
        let opposite = self.alu(dual, &pair);
        Some(self.bnot(opposite))
    }

    pub(super) fn simplify_differ(&mut self, x: Value, y: Value) -> Option<Value> {
        match self.bits(y) {
            Some(0) => Some(x),
            Some(_) => Some(self.bnot(x)),
            None => (x == y).then(|| self.boolean(false)),
        }
    }

    pub(super) fn simplify_select(&mut self, condition: Value, x: Value, y: Value) -> Option<Value> {
        if let Some(holds) = self.bits(condition) {
            return Some(if holds != 0 { x } else { y });
        }
        if x == y || self.shader.op(y) == Op::Undef {
            return Some(x);
        }
        if self.shader.op(x) == Op::Undef {
            return Some(y);
        }
        if let Some(inverse) = self.unary(condition, BNot) {
            return Some(self.select(inverse, y, x));
        }
        let narrowed = [self.side_taken(x, condition, true), self.side_taken(y, condition, false)];
        if narrowed != [x, y] {
            return Some(self.select(condition, narrowed[0], narrowed[1]));
        }
        self.select_compared(condition, x, y)
    }

    /// What `value` is where `condition` is known.
    fn side_taken(&self, value: Value, condition: Value, holds: bool) -> Value {
        match self.shader.matches(value, Select) {
            Some([inner, x, y]) if inner == condition || self.are_opposite(inner, condition) => {
                if (inner == condition) == holds { x } else { y }
            }
            _ => value,
        }
    }

    /// A choice between the two words that its condition compares.
    fn select_compared(&mut self, condition: Value, x: Value, y: Value) -> Option<Value> {
        let (Op::Alu(op), &[a, b]) = (self.shader.op(condition), self.shader.args(condition)) else { return None };
        if [a, b] != [x, y] && [a, b] != [y, x] {
            return None;
        }
        let [least, greatest] = match op {
            IEq => return Some(y),
            INe => return Some(x),
            ULt | UGe => [UMin, UMax],
            SLt | SGe => [SMin, SMax],
            FLt | FGe if !self.shader.insts[condition].exact => [FMin, FMax],
            _ => return None,
        };
        Some(self.alu(if matches!(op, ULt | SLt | FLt) == (a == x) { least } else { greatest }, &[x, y]))
    }
}
