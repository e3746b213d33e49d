//! Rules for floats. Those that can change a result, if only a zero's sign, ask first whether the code is exact.

use crate::Alu::{self, *};
use crate::{Builder, Op, Value};

const NEGATIVE_ZERO: u32 = 0x8000_0000;

impl Builder {
    fn float_constant(&self, value: Value) -> Option<f32> {
        self.bits(value).map(f32::from_bits)
    }

    /// Whether a rule may round differently in both `value` and the operation that is being built.
    fn is_loose(&self, value: Value) -> bool {
        !self.exact && !self.shader.insts[value].exact
    }

    /// `op(op(a, c1), c2)` is nearly `op(a, op(c1, c2))`, unless the constants overflow or cancel.
    fn join_float_constants(&mut self, op: Alu, x: Value, y: Value) -> Option<Value> {
        let (_, inner) = self.with_constant(x, op).filter(|_| self.is_loose(x))?;
        let joined = f32::from_bits(op.evaluate([inner, self.bits(y)?, 0]));
        // Adding a large number and taking it away again is a way of rounding.
        let rounds = op == FAdd && f32::from_bits(inner).abs() >= 65536.0;
        if rounds || !(joined.is_normal() || op == FAdd && joined == 0.0) {
            return None;
        }
        self.join_constants(op, x, y)
    }

    pub(super) fn simplify_float_add(&mut self, op: Alu, x: Value, y: Value) -> Option<Value> {
        let (opposite, neutral) = if op == FAdd { (FSub, NEGATIVE_ZERO) } else { (FAdd, 0) };
        if self.bits(y) == Some(neutral) || !self.exact && self.float_constant(y) == Some(0.0) {
            return Some(x);
        }
        if let Some(b) = self.without_sign(y) {
            return Some(self.alu(opposite, &[x, b]));
        }
        if op == FSub {
            let negates = self.float_constant(x) == Some(0.0) && !self.exact && !self.basic_only;
            return negates.then(|| self.fneg(y));
        }
        match self.without_sign(x) {
            Some(a) => Some(self.fsub(y, a)),
            None => self.join_float_constants(FAdd, x, y),
        }
    }

    /// The negation of `value`, if that is the simpler one: a product with a positive constant is more often shared.
    fn without_sign(&mut self, value: Value) -> Option<Value> {
        match self.with_constant(value, FMul) {
            Some((a, factor)) if f32::from_bits(factor) < 0.0 && self.is_loose(value) => {
                Some(self.fmul(a, -f32::from_bits(factor)))
            }
            _ => self.unary(value, FNeg),
        }
    }

    pub(super) fn simplify_float_multiply(&mut self, x: Value, y: Value) -> Option<Value> {
        match (self.unary(x, FNeg), self.float_constant(y)) {
            (_, Some(1.0)) if !self.exact => Some(x),
            (_, Some(0.0)) if !self.exact => Some(self.float(0.0)),
            (_, Some(-1.0)) if !self.exact && !self.basic_only => Some(self.fneg(x)),
            (Some(a), Some(factor)) => Some(self.fmul(a, -factor)),
            (Some(a), None) => self.unary(y, FNeg).map(|b| self.fmul(a, b)),
            (None, _) => self.join_float_constants(FMul, x, y),
        }
    }

    pub(super) fn simplify_multiply_add(&mut self, x: Value, y: Value, z: Value) -> Option<Value> {
        let trivial_product = self.bits(x).is_some() || matches!(self.float_constant(y), Some(0.0 | 1.0 | -1.0));
        if self.exact || !(trivial_product || self.float_constant(z) == Some(0.0)) {
            return None;
        }
        let product = self.fmul(x, y);
        Some(self.fadd(product, z))
    }

    pub(super) fn simplify_float_extreme(&mut self, op: Alu, x: Value, y: Value) -> Option<Value> {
        if x == y || self.partner(x, op, y).is_some() {
            return Some(x);
        }
        let limit = self.float_constant(y).filter(|_| !self.exact)?;
        if op == FMax && limit <= 0.0 && self.is_never_negative(x) {
            return Some(x);
        }
        if op == FMin && limit >= 1.0 && self.unary(x, FSaturate).is_some() {
            return Some(x);
        }
        match self.with_constant(x, FMax) {
            Some((a, 0)) if op == FMin && limit == 1.0 && !self.basic_only => Some(self.fsaturate(a)),
            _ => self.join_constants(op, x, y),
        }
    }

    fn is_never_negative(&self, value: Value) -> bool {
        matches!(self.shader.op(value), Op::Alu(FAbs | FSaturate | FExp2 | UToF))
            || self.binary(value, FMul).is_some_and(|[a, b]| a == b)
    }

    pub(super) fn simplify_negate(&mut self, x: Value) -> Option<Value> {
        if let Some(a) = self.unary(x, FNeg) {
            return Some(a);
        }
        if !self.is_loose(x) {
            return None;
        }
        if let Some([a, b]) = self.binary(x, FSub) {
            return Some(self.fsub(b, a));
        }
        self.with_constant(x, FMul).map(|(a, factor)| self.fmul(a, -f32::from_bits(factor)))
    }

    /// For the operations that change nothing when applied again.
    pub(super) fn simplify_projection(&mut self, op: Alu, x: Value) -> Option<Value> {
        let Op::Alu(inner) = self.shader.op(x) else { return None };
        match (op, inner) {
            (FAbs, FNeg) => self.unary(x, FNeg).map(|a| self.fabs(a)),
            (FAbs, _) => (inner == FAbs || !self.exact && self.is_never_negative(x)).then_some(x),
            (FFloor | FCeil | FTrunc | FRound, FFloor | FCeil | FTrunc | FRound | UToF | SToF) => Some(x),
            (FSaturate, FSaturate) => Some(x),
            _ => None,
        }
    }

    pub(super) fn simplify_power(&mut self, op: Alu, x: Value) -> Option<Value> {
        let Op::Alu(inner) = self.shader.op(x) else { return None };
        let a = self.shader.args(x)[0];
        match (op, inner) {
            _ if !self.is_loose(x) => None,
            (FRcp, FRcp) | (FExp2, FLog2) => Some(a),
            (FRcp, FSqrt) if !self.basic_only => Some(self.frsqrt(a)),
            (FExp2, FMul) => {
                let (_, exponent) = self.with_constant(x, FMul)?;
                self.small_power(self.unary(a, FLog2)?, f32::from_bits(exponent))
            }
            _ => None,
        }
    }

    fn small_power(&mut self, base: Value, exponent: f32) -> Option<Value> {
        match exponent {
            0.5 if !self.basic_only => Some(self.fsqrt(base)),
            2.0 | 3.0 | 4.0 => {
                let square = self.fmul(base, base);
                Some(if exponent == 2.0 {
                    square
                } else {
                    self.fmul(square, if exponent == 3.0 { base } else { square })
                })
            }
            _ => None,
        }
    }

    pub(super) fn simplify_conversion(&mut self, op: Alu, x: Value) -> Option<Value> {
        if matches!(op, FToU | FToS) {
            if let Some(a) = self.unary(x, FTrunc) {
                return Some(self.alu(op, &[a]));
            }
            if let Some(a) = self.unary(x, UToF).or(self.unary(x, SToF)) {
                return (self.bounds(a).max <= 1 << 24).then_some(a);
            }
        }
        self.through_choice(x, |b, side| b.alu(op, &[side]))
    }

    pub(super) fn simplify_unpack(&mut self, op: Alu, x: Value) -> Option<Value> {
        let half = if op == HalfLowToF { 0xffff } else { 0xffff_0000 };
        if let Some((a, _)) = self.with_constant(x, And).filter(|(_, mask)| mask & half == half) {
            return Some(self.alu(op, &[a]));
        }
        if let Some(pair) = self.binary(x, PackHalves) {
            let source = pair[usize::from(op == HalfHighToF)];
            return matches!(self.shader.op(source), Op::Alu(HalfLowToF | HalfHighToF)).then_some(source);
        }
        if let Some([a, b]) = self.binary(x, Or) {
            let (kept, _) = [(a, b), (b, a)].into_iter().find(|&(_, other)| self.bounds(other).ones & half == 0)?;
            return Some(self.alu(op, &[kept]));
        }
        let (shift, other) = if op == HalfLowToF { (UShr, HalfHighToF) } else { (Shl, HalfLowToF) };
        let (a, _) = self.with_constant(x, shift).filter(|&(_, count)| count == 16 && !self.basic_only)?;
        Some(self.alu(other, &[a]))
    }

    /// Widening a half float and rounding it again changes only a NaN's bits.
    pub(super) fn simplify_pack(&mut self, x: Value, y: Value) -> Option<Value> {
        match (self.unary(x, HalfLowToF), self.unary(x, HalfHighToF), self.bits(y)) {
            _ if self.exact => None,
            (Some(a), _, Some(0)) => Some(self.and(a, 0xffff)),
            (_, Some(a), Some(0)) => Some(self.ushr(a, 16)),
            (Some(a), ..) => (self.unary(y, HalfHighToF) == Some(a)).then_some(a),
            _ => None,
        }
    }

    /// `low | high`, where each packs one float.
    pub(super) fn join_halves(&mut self, low: Value, high: Value) -> Option<Value> {
        let (high, _) = self.with_constant(high, Shl).filter(|&(_, count)| count == 16)?;
        let ((a, _), [b, _]) =
            (self.with_constant(low, PackHalves).filter(|&(_, upper)| upper == 0)?, self.binary(high, PackHalves)?);
        Some(self.packhalves(a, b))
    }

    pub(super) fn simplify_float_compare(&mut self, op: Alu, x: Value, y: Value) -> Option<Value> {
        let negated = |value| self.unary(value, FNeg).is_some();
        let negatable = |value| negated(value) || self.bits(value).is_some();
        if negatable(x) && negatable(y) {
            let pair = [self.fneg(y), self.fneg(x)];
            return Some(self.alu(op, &pair));
        }
        self.compare_choice(op, x, y)
    }
}
