//! The core instructions on floats.

use super::Class;
use super::functions::{SIGN, divide};
use crate::error::Result;
use crate::translator::{Dest, Translator};
use spirv::Op;
use triskel_ir::{Alu, Builder, Value};

const LEAST_NORMAL_HALF: f32 = 1.0 / 16384.0;

type Comparison = fn(&mut Builder, [Value; 2]) -> Value;

impl Translator<'_> {
    pub(super) fn op_float(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        match op {
            Op::FAdd => self.map_floats(dest, args, |b, [x, y]| b.fadd(x, y)),
            Op::FSub => self.map_floats(dest, args, |b, [x, y]| b.fsub(x, y)),
            Op::FDiv => self.map_floats(dest, args, |b, [x, y]| divide(b, x, y)),
            Op::FNegate => self.map_floats(dest, args, |b, [x]| b.fneg(x)),
            Op::FRem => self.map_floats(dest, args, |b, [x, y]| remainder(b, x, y, Alu::FTrunc)),
            Op::FMod => self.map_floats(dest, args, |b, [x, y]| remainder(b, x, y, Alu::FFloor)),
            Op::QuantizeToF16 => self.map_floats(dest, args, |b, [x]| quantize(b, x)),
            _ => self.map_floats(dest, args, |b, [x, y]| b.fmul(x, y)),
        }
    }

    pub(super) fn op_compare_floats(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        let (test, negate): (Comparison, bool) = match op {
            Op::IsNan | Op::IsInf => {
                self.b.set_exact(true);
                let test =
                    |b: &mut Builder, [x]: [Value; 1]| if op == Op::IsNan { b.fne(x, x) } else { is_infinite(b, x) };
                return self.map_words(dest, args, Class::Float, Class::Bool, test);
            }
            Op::FOrdEqual => (|b, [x, y]| b.feq(x, y), false),
            Op::FUnordNotEqual => (|b, [x, y]| b.fne(x, y), false),
            Op::FOrdNotEqual | Op::FUnordEqual => (is_less_or_greater, op == Op::FUnordEqual),
            Op::FOrdLessThan | Op::FUnordGreaterThanEqual => (|b, [x, y]| b.flt(x, y), op != Op::FOrdLessThan),
            Op::FOrdGreaterThan | Op::FUnordLessThanEqual => (|b, [x, y]| b.flt(y, x), op != Op::FOrdGreaterThan),
            Op::FOrdGreaterThanEqual | Op::FUnordLessThan => (|b, [x, y]| b.fge(x, y), op == Op::FUnordLessThan),
            _ => (|b, [x, y]| b.fge(y, x), op == Op::FUnordGreaterThan),
        };
        // Whoever writes an unordered comparison cares about NaN.
        self.b.set_exact(self.b.exact() || negate);
        self.map_words(dest, args, Class::Float, Class::Bool, |b, operands| {
            let holds = test(b, operands);
            if negate { b.bnot(holds) } else { holds }
        })
    }
}

fn is_less_or_greater(b: &mut Builder, [x, y]: [Value; 2]) -> Value {
    if b.shader().constant(y) == Some(0) {
        let magnitude = b.fabs(x);
        return b.flt(y, magnitude);
    }
    let (less, greater) = (b.flt(x, y), b.flt(y, x));
    b.bor(less, greater)
}

fn is_infinite(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.fabs(x);
    b.feq(magnitude, f32::INFINITY)
}

fn remainder(b: &mut Builder, x: Value, y: Value, round: Alu) -> Value {
    let quotient = divide(b, x, y);
    let whole = b.alu(round, &[quotient]);
    let multiple = b.fmul(y, whole);
    b.fsub(x, multiple)
}

fn quantize(b: &mut Builder, x: Value) -> Value {
    b.set_exact(true);
    let (half, magnitude, zero) = (b.packhalves(x, 0.0f32), b.fabs(x), b.and(x, SIGN));
    let (rounded, tiny) = (b.halflowtof(half), b.flt(magnitude, LEAST_NORMAL_HALF));
    b.select(tiny, zero, rounded)
}
