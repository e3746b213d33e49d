//! Algebraic rules, applied as each operation is built.
//!
//! A rule gives a value that stands for the operation. It adds no more instructions than it makes unnecessary, and
//! it may rely on the operands being simplified already, with a commutative operation's constant second.

mod boolean;
mod float;
mod integer;

use super::Builder;
use crate::{Alu, Value};

/// Rules build their results through further rules, but only this deep.
const DEEPEST: u8 = 6;

impl Builder {
    /// Operands beyond those of the operation are ignored.
    pub(super) fn simplify(&mut self, op: Alu, args: [Value; 3]) -> Option<Value> {
        if self.rule_depth == DEEPEST {
            return None;
        }
        self.rule_depth += 1;
        let simpler = self.apply_rules(op, args);
        self.rule_depth -= 1;
        simpler
    }

    fn apply_rules(&mut self, op: Alu, [x, y, z]: [Value; 3]) -> Option<Value> {
        use Alu::*;
        match op {
            IAdd => self.simplify_add(x, y),
            ISub => self.simplify_subtract(x, y),
            IMul => self.simplify_multiply(x, y).or_else(|| self.combine_flags(BAnd, x, y)),
            UMul24 => self.simplify_short_multiply(x, y),
            UDiv | URem | SDiv | SRem => self.simplify_divide(op, x, y),
            UMin | UMax | SMin | SMax => self.simplify_extreme(op, x, y),
            And => self.simplify_and(x, y).or_else(|| self.combine_flags(BAnd, x, y)),
            Or => self.simplify_or(op, x, y).or_else(|| self.combine_flags(BOr, x, y)),
            Xor => self.simplify_or(op, x, y).or_else(|| self.combine_flags(BXor, x, y)),
            Not => self.unary(x, Not),
            Shl | UShr | SShr => self.simplify_shift(op, x, y),
            UBitExtract | SBitExtract => self.simplify_extract(op, x, y, z),
            UMulHigh | SMulHigh | BitCount | BitReverse | LeadingZeros | FLdexp | FLog2 | FSin | FCos => None,

            FAdd | FSub => self.simplify_float_add(op, x, y),
            FMul => self.simplify_float_multiply(x, y),
            FMulAdd => self.simplify_multiply_add(x, y, z),
            FMin | FMax => self.simplify_float_extreme(op, x, y),
            FNeg => self.simplify_negate(x),
            FAbs | FSaturate | FFloor | FCeil | FTrunc | FRound | FFract => self.simplify_projection(op, x),
            FRcp | FSqrt | FRsqrt | FExp2 => self.simplify_power(op, x),
            FToU | FToS | UToF | SToF => self.simplify_conversion(op, x),
            HalfLowToF | HalfHighToF => self.simplify_unpack(op, x),
            PackHalves => self.simplify_pack(x, y),

            IEq | INe | ULt | UGe | SLt | SGe => self.simplify_compare(op, x, y),
            FEq | FNe | FLt | FGe => self.simplify_float_compare(op, x, y),
            BAnd | BOr => self.simplify_connective(op, x, y),
            BXor => self.simplify_differ(x, y),
            BNot => self.simplify_not(x),
            Select => self.simplify_select(x, y, z),
        }
    }

    #[inline]
    fn bits(&self, value: Value) -> Option<u32> {
        self.shader.constant(value)
    }

    #[inline]
    fn unary(&self, value: Value, op: Alu) -> Option<Value> {
        self.shader.matches(value, op).map(|[operand]| operand)
    }

    #[inline]
    fn binary(&self, value: Value, op: Alu) -> Option<[Value; 2]> {
        self.shader.matches(value, op)
    }

    /// The operands of `value`, if it is `op` of something and a constant.
    #[inline]
    fn with_constant(&self, value: Value, op: Alu) -> Option<(Value, u32)> {
        let [x, y] = self.binary(value, op)?;
        Some((x, self.bits(y)?))
    }

    /// The other operand of `value`, if it is the commutative `op` of `operand` and something.
    #[inline]
    fn partner(&self, value: Value, op: Alu, operand: Value) -> Option<Value> {
        let [x, y] = self.binary(value, op)?;
        if x == operand { Some(y) } else { (y == operand).then_some(x) }
    }

    /// `op(op(a, c1), c2)` is `op(a, op(c1, c2))`.
    fn join_constants(&mut self, op: Alu, x: Value, y: Value) -> Option<Value> {
        let outer = self.bits(y)?;
        let (a, inner) = self.with_constant(x, op)?;
        let joined = self.constant(op.evaluate([inner, outer, 0]));
        Some(self.alu(op, &[a, joined]))
    }

    /// Applies `apply` to both sides of `value`, if it chooses between two constants.
    fn through_choice(&mut self, value: Value, apply: impl Fn(&mut Builder, Value) -> Value) -> Option<Value> {
        let [condition, if_true, if_false] = self.shader.matches(value, Alu::Select)?;
        self.bits(if_true).and(self.bits(if_false))?;
        let (if_true, if_false) = (apply(self, if_true), apply(self, if_false));
        Some(self.select(condition, if_true, if_false))
    }
}
