//! Arithmetic: pure operations whose result depends on nothing but their operands.

use crate::{Builder, Operand, Type, Value};
use strum::{EnumIter, EnumString, IntoStaticStr};

macro_rules! alu_table {
    ($($(#[$doc:meta])* $name:ident $method:ident($($operand:ident: $arg:ident),+) -> $result:ident;)+) => {
        /// No operation traps: division by zero gives some word, and shifts take their count modulo 32.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, EnumIter, EnumString, IntoStaticStr)]
        #[strum(serialize_all = "lowercase")]
        pub enum Alu {
            $($(#[$doc])* $name,)+
        }

        impl Alu {
            #[inline]
            pub fn operand_types(self) -> &'static [Type] {
                match self {
                    $(Alu::$name => &[$(Type::$arg),+],)+
                }
            }

            #[inline]
            pub fn result_type(self) -> Type {
                match self {
                    $(Alu::$name => Type::$result,)+
                }
            }
        }

        impl Builder {
            $(#[inline]
            pub fn $method(&mut self, $($operand: impl Operand),+) -> Value {
                let args = [$($operand.value(self)),+];
                self.alu(Alu::$name, &args)
            })+
        }
    };
}

alu_table! {
    #[default]
    IAdd iadd(x: Word, y: Word) -> Word;
    ISub isub(x: Word, y: Word) -> Word;
    IMul imul(x: Word, y: Word) -> Word;
    /// The low word of the product of the operands' low 24 bits.
    UMul24 umul24(x: Word, y: Word) -> Word;
    UMulHigh umulhigh(x: Word, y: Word) -> Word;
    SMulHigh smulhigh(x: Word, y: Word) -> Word;
    UDiv udiv(x: Word, y: Word) -> Word;
    SDiv sdiv(x: Word, y: Word) -> Word;
    URem urem(x: Word, y: Word) -> Word;
    /// Takes the sign of the dividend.
    SRem srem(x: Word, y: Word) -> Word;
    UMin umin(x: Word, y: Word) -> Word;
    UMax umax(x: Word, y: Word) -> Word;
    SMin smin(x: Word, y: Word) -> Word;
    SMax smax(x: Word, y: Word) -> Word;
    And and(x: Word, y: Word) -> Word;
    Or or(x: Word, y: Word) -> Word;
    Xor xor(x: Word, y: Word) -> Word;
    Not not(x: Word) -> Word;
    Shl shl(x: Word, y: Word) -> Word;
    UShr ushr(x: Word, y: Word) -> Word;
    SShr sshr(x: Word, y: Word) -> Word;
    /// The count is from 0 to 32.
    UBitExtract ubitextract(x: Word, offset: Word, count: Word) -> Word;
    SBitExtract sbitextract(x: Word, offset: Word, count: Word) -> Word;
    BitCount bitcount(x: Word) -> Word;
    BitReverse bitreverse(x: Word) -> Word;
    /// 32 for zero.
    LeadingZeros leadingzeros(x: Word) -> Word;

    FAdd fadd(x: Word, y: Word) -> Word;
    FSub fsub(x: Word, y: Word) -> Word;
    FMul fmul(x: Word, y: Word) -> Word;
    /// `x * y + z`, rounded once or twice as the target prefers.
    FMulAdd fmuladd(x: Word, y: Word, z: Word) -> Word;
    /// Gives the other operand if one is NaN, as does `FMax`.
    FMin fmin(x: Word, y: Word) -> Word;
    FMax fmax(x: Word, y: Word) -> Word;
    FNeg fneg(x: Word) -> Word;
    FAbs fabs(x: Word) -> Word;
    /// Clamps to 0..=1.
    FSaturate fsaturate(x: Word) -> Word;
    FFloor ffloor(x: Word) -> Word;
    FCeil fceil(x: Word) -> Word;
    FTrunc ftrunc(x: Word) -> Word;
    /// To the nearest integer, ties to even.
    FRound fround(x: Word) -> Word;
    FFract ffract(x: Word) -> Word;
    FRcp frcp(x: Word) -> Word;
    FSqrt fsqrt(x: Word) -> Word;
    FRsqrt frsqrt(x: Word) -> Word;
    FExp2 fexp2(x: Word) -> Word;
    FLog2 flog2(x: Word) -> Word;
    /// In radians, as is `FCos`.
    FSin fsin(x: Word) -> Word;
    FCos fcos(x: Word) -> Word;
    /// A float times two to the power of an integer.
    FLdexp fldexp(x: Word, y: Word) -> Word;

    /// Toward zero, as is `FToS`.
    FToU ftou(x: Word) -> Word;
    FToS ftos(x: Word) -> Word;
    UToF utof(x: Word) -> Word;
    SToF stof(x: Word) -> Word;
    /// Widens the half float in bits 0 to 15, whatever the other bits hold.
    HalfLowToF halflowtof(x: Word) -> Word;
    HalfHighToF halfhightof(x: Word) -> Word;
    /// Rounds two floats to half floats, to nearest even; the first goes in the low bits.
    PackHalves packhalves(x: Word, y: Word) -> Word;

    IEq ieq(x: Word, y: Word) -> Bool;
    INe ine(x: Word, y: Word) -> Bool;
    ULt ult(x: Word, y: Word) -> Bool;
    UGe uge(x: Word, y: Word) -> Bool;
    SLt slt(x: Word, y: Word) -> Bool;
    SGe sge(x: Word, y: Word) -> Bool;
    /// False if an operand is NaN, as are `FLt` and `FGe`.
    FEq feq(x: Word, y: Word) -> Bool;
    /// True if an operand is NaN.
    FNe fne(x: Word, y: Word) -> Bool;
    FLt flt(x: Word, y: Word) -> Bool;
    FGe fge(x: Word, y: Word) -> Bool;

    BAnd band(x: Bool, y: Bool) -> Bool;
    BOr bor(x: Bool, y: Bool) -> Bool;
    BXor bxor(x: Bool, y: Bool) -> Bool;
    BNot bnot(x: Bool) -> Bool;
    Select select(condition: Bool, if_true: Word, if_false: Word) -> Word;
}

impl Alu {
    /// Whether the first two operands may change places.
    #[inline]
    pub fn commutes(self) -> bool {
        use Alu::*;
        matches!(self, IAdd | IMul | UMul24 | UMulHigh | SMulHigh | UMin | UMax | SMin | SMax | And | Or | Xor)
            || matches!(self, FAdd | FMul | FMulAdd | FMin | FMax | IEq | INe | FEq | FNe | BAnd | BOr | BXor)
    }

    /// Whether the operands are floats, so that [`Inst::exact`](crate::Inst) matters.
    #[inline]
    pub fn reads_floats(self) -> bool {
        use Alu::*;
        matches!(self, FAdd | FSub | FMul | FMulAdd | FMin | FMax | FNeg | FAbs | FSaturate | FEq | FNe | FLt | FGe)
            || matches!(self, FFloor | FCeil | FTrunc | FRound | FFract | FLdexp | FToU | FToS | PackHalves)
            || matches!(self, FRcp | FSqrt | FRsqrt | FExp2 | FLog2 | FSin | FCos)
    }

    /// The comparison that holds where this one does not. `FLt` and `FGe` have none, because of NaN.
    pub fn inverse(self) -> Option<Alu> {
        use Alu::*;
        let pairs = [(IEq, INe), (ULt, UGe), (SLt, SGe), (FEq, FNe)];
        pairs.into_iter().find_map(|(a, b)| if self == a { Some(b) } else { (self == b).then_some(a) })
    }

    /// The operand that leaves the other one unchanged, for the operations that reductions use.
    pub fn identity(self) -> Option<u32> {
        use Alu::*;
        Some(match self {
            IAdd | FAdd | UMax | Or | Xor | BOr | BXor => 0,
            IMul | BAnd => 1,
            UMin | And => u32::MAX,
            SMin => i32::MAX as u32,
            SMax => i32::MIN as u32,
            FMul => 1.0f32.to_bits(),
            FMin => f32::INFINITY.to_bits(),
            FMax => f32::NEG_INFINITY.to_bits(),
            _ => return None,
        })
    }
}
