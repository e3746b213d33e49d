//! The arithmetic that takes more than one instruction.

use super::Lowerer;
use std::f32::consts::{FRAC_2_PI, FRAC_PI_2};
use triskel_bifrost::isa::{Flag, Op, neg};
use triskel_ir::{Alu, Builder, Value};
use triskel_opt::expand;

/// Floats near this are a sixteenth apart, so adding it leaves a count of sixteenths in the low bits.
const SIXTEENTHS: f32 = 786432.0;

impl Lowerer<'_> {
    pub fn arithmetic(&mut self, b: &mut Builder, alu: Alu, args: &[Value]) -> Option<Value> {
        use Alu::*;
        Some(match alu {
            FSin | FCos => self.sine(b, args[0], alu == FCos),
            FExp2 => self.exp2(b, args[0]),
            FLog2 => self.log2(b, args[0]),
            // The builder would fold its own reciprocal back into a root.
            FSqrt => {
                let inverse = b.frsqrt(args[0]);
                self.pure(b, Op::Frcp, &[inverse])
            }
            UMul24 => {
                let [x, y] = [args[0], args[1]].map(|factor| b.and(factor, 0xff_ffffu32));
                b.imul(x, y)
            }
            FFract | UMulHigh | SMulHigh | UDiv | SDiv | URem | SRem | UBitExtract | SBitExtract => {
                expand::alu(b, alu, args)
            }
            _ => return None,
        })
    }

    /// The table takes 8.24 fixed point. Scaling to that has a multiplication to spare.
    fn exp2(&mut self, b: &mut Builder, power: Value) -> Value {
        let product = b.shader().matches(power, Alu::FMul).filter(|_| !b.shader().insts[power].exact);
        let [x, y] = product.unwrap_or_else(|| [power, b.float(1.0)]);
        let scaled = match b.shader().constant(y).map(|bits| f32::from_bits(bits) * (1 << 24) as f32) {
            Some(factor) if factor.is_finite() => b.fmul(x, factor),
            _ => {
                let sources = [x, y, b.constant(0), b.constant(24)];
                self.pure(b, Op::FmaRescale.with(neg(2)), &sources)
            }
        };
        let fixed = self.pure(b, Op::FloatToInt, &[scaled]);
        self.pure(b, Op::Fexp, &[fixed, scaled])
    }

    /// For x = m * 2^e, the table gives log2(m) / (m - 1).
    pub fn log2(&mut self, b: &mut Builder, x: Value) -> Value {
        let minus_one = b.float(-1.0);
        let exponent = self.pure(b, Op::Exponent.with(Flag::Log), &[x]);
        let whole = b.stof(exponent);
        let distance = self.pure(b, Op::FaddLogScale, &[minus_one, x]);
        let slope = self.pure(b, Op::Flogd, &[x]);
        b.fmuladd(slope, distance, whole)
    }

    /// The tables have 64 steps to a turn. From the nearest, f(x + e) is about f + e (f' - e f / 2).
    fn sine(&mut self, b: &mut Builder, radians: Value, cosine: bool) -> Value {
        let was_exact = b.exact();
        b.set_exact(true);
        let step = b.fmuladd(radians, FRAC_2_PI, SIXTEENTHS);
        let quarters = b.fadd(step, -SIXTEENTHS);
        let rest = b.fmuladd(quarters, -FRAC_PI_2, radians);
        b.set_exact(was_exact);
        let [sin, cos] = [Op::SinTable, Op::CosTable].map(|table| self.pure(b, table, &[step]));
        let (value, slope) = if cosine { (cos, b.fneg(sin)) } else { (sin, cos) };
        let bend = b.fmul(rest, -0.5f32);
        let mean_slope = b.fmuladd(bend, value, slope);
        b.fmuladd(rest, mean_slope, value)
    }
}
