//! What each arithmetic operation computes. Constant folding and the interpreter share this one definition.

use crate::Alu;
use half::f16;

impl Alu {
    /// The result for these operands, with booleans as 0 and 1. Operands that the operation lacks are ignored.
    pub fn evaluate(self, [x, y, z]: [u32; 3]) -> u32 {
        use Alu::*;
        let (sx, sy) = (x as i32, y as i32);
        let [fx, fy, fz] = [x, y, z].map(f32::from_bits);
        match self {
            IAdd => x.wrapping_add(y),
            ISub => x.wrapping_sub(y),
            IMul => x.wrapping_mul(y),
            UMul24 => (x & 0xff_ffff).wrapping_mul(y & 0xff_ffff),
            UMulHigh => ((u64::from(x) * u64::from(y)) >> 32) as u32,
            SMulHigh => ((i64::from(sx) * i64::from(sy)) >> 32) as u32,
            UDiv | SDiv | URem | SRem if y == 0 => 0,
            UDiv => x / y,
            SDiv => sx.wrapping_div(sy) as u32,
            URem => x % y,
            SRem => sx.wrapping_rem(sy) as u32,
            UMin => x.min(y),
            UMax => x.max(y),
            SMin => sx.min(sy) as u32,
            SMax => sx.max(sy) as u32,
            And | BAnd => x & y,
            Or | BOr => x | y,
            Xor | BXor => x ^ y,
            Not => !x,
            BNot => x ^ 1,
            Shl => x.wrapping_shl(y),
            UShr => x.wrapping_shr(y),
            SShr => sx.wrapping_shr(y) as u32,
            UBitExtract | SBitExtract if z == 0 => 0,
            UBitExtract => field_at_top(x, y, z).wrapping_shr(z.wrapping_neg()),
            SBitExtract => (field_at_top(x, y, z) as i32).wrapping_shr(z.wrapping_neg()) as u32,
            BitCount => x.count_ones(),
            BitReverse => x.reverse_bits(),
            LeadingZeros => x.leading_zeros(),

            FAdd => bits(fx + fy),
            FSub => bits(fx - fy),
            FMul => bits(fx * fy),
            FMulAdd => bits(fx * fy + fz),
            // Equal operands may be zeros of either sign.
            FMin if fx == fy => x | y,
            FMax if fx == fy => x & y,
            FMin => bits(fx.min(fy)),
            FMax => bits(fx.max(fy)),
            FNeg => x ^ 0x8000_0000,
            FAbs => x & 0x7fff_ffff,
            FSaturate => bits(if fx > 0.0 { fx.min(1.0) } else { 0.0 }),
            FFloor => bits(fx.floor()),
            FCeil => bits(fx.ceil()),
            FTrunc => bits(fx.trunc()),
            FRound => bits(fx.round_ties_even()),
            FFract => bits(fx - fx.floor()),
            FRcp => bits(fx.recip()),
            FSqrt => bits(fx.sqrt()),
            FRsqrt => bits(f64::from(fx).sqrt().recip() as f32),
            FExp2 => bits(fx.exp2()),
            FLog2 => bits(fx.log2()),
            FSin => bits(fx.sin()),
            FCos => bits(fx.cos()),
            FLdexp => bits((f64::from(fx) * 2f64.powi(sy.clamp(-400, 400))) as f32),

            FToU => fx as u32,
            FToS => fx as i32 as u32,
            UToF => bits(x as f32),
            SToF => bits(sx as f32),
            HalfLowToF => bits(f16::from_bits(x as u16).to_f32()),
            HalfHighToF => bits(f16::from_bits((x >> 16) as u16).to_f32()),
            PackHalves => u32::from(f16::from_f32(fx).to_bits()) | u32::from(f16::from_f32(fy).to_bits()) << 16,

            IEq => u32::from(x == y),
            INe => u32::from(x != y),
            ULt => u32::from(x < y),
            UGe => u32::from(x >= y),
            SLt => u32::from(sx < sy),
            SGe => u32::from(sx >= sy),
            FEq => u32::from(fx == fy),
            FNe => u32::from(fx != fy),
            FLt => u32::from(fx < fy),
            FGe => u32::from(fx >= fy),
            Select if x != 0 => y,
            Select => z,
        }
    }
}

/// Every NaN gets the same bits, so that compiled code does not depend on the host's processor.
fn bits(float: f32) -> u32 {
    if float.is_nan() { 0x7fc0_0000 } else { float.to_bits() }
}

fn field_at_top(word: u32, offset: u32, count: u32) -> u32 {
    word.wrapping_shl(offset.wrapping_add(count).wrapping_neg())
}
