//! Arithmetic: pure operations whose result depends on nothing but their operands.

use crate::Type;
use strum::{EnumIter, EnumString, IntoStaticStr};

macro_rules! alu_table {
    ($($(#[$doc:meta])* $name:ident($($arg:ident),+) -> $result:ident;)+) => {
        /// No operation traps: division by zero gives some word, and shifts take their count modulo 32.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, EnumString, IntoStaticStr)]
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
    };
}

alu_table! {
    IAdd(Word, Word) -> Word;
    ISub(Word, Word) -> Word;
    IMul(Word, Word) -> Word;
    /// The low word of the product of the operands' low 24 bits.
    UMul24(Word, Word) -> Word;
    UMulHigh(Word, Word) -> Word;
    SMulHigh(Word, Word) -> Word;
    UDiv(Word, Word) -> Word;
    SDiv(Word, Word) -> Word;
    URem(Word, Word) -> Word;
    /// Takes the sign of the dividend.
    SRem(Word, Word) -> Word;
    UMin(Word, Word) -> Word;
    UMax(Word, Word) -> Word;
    SMin(Word, Word) -> Word;
    SMax(Word, Word) -> Word;
    And(Word, Word) -> Word;
    Or(Word, Word) -> Word;
    Xor(Word, Word) -> Word;
    Not(Word) -> Word;
    Shl(Word, Word) -> Word;
    UShr(Word, Word) -> Word;
    SShr(Word, Word) -> Word;
    /// `(value, offset, count)`, with a count from 0 to 32.
    UBitExtract(Word, Word, Word) -> Word;
    SBitExtract(Word, Word, Word) -> Word;
    BitCount(Word) -> Word;
    BitReverse(Word) -> Word;
    /// 32 for zero.
    LeadingZeros(Word) -> Word;

    FAdd(Word, Word) -> Word;
    FSub(Word, Word) -> Word;
    FMul(Word, Word) -> Word;
    /// `a * b + c`, rounded once or twice as the target prefers.
    FMulAdd(Word, Word, Word) -> Word;
    /// Gives the other operand if one is NaN, as does `FMax`.
    FMin(Word, Word) -> Word;
    FMax(Word, Word) -> Word;
    FNeg(Word) -> Word;
    FAbs(Word) -> Word;
    /// Clamps to 0..=1.
    FSaturate(Word) -> Word;
    FFloor(Word) -> Word;
    FCeil(Word) -> Word;
    FTrunc(Word) -> Word;
    /// To the nearest integer, ties to even.
    FRound(Word) -> Word;
    FFract(Word) -> Word;
    FRcp(Word) -> Word;
    FSqrt(Word) -> Word;
    FRsqrt(Word) -> Word;
    FExp2(Word) -> Word;
    FLog2(Word) -> Word;
    /// In radians, as is `FCos`.
    FSin(Word) -> Word;
    FCos(Word) -> Word;
    /// A float times two to the power of an integer.
    FLdexp(Word, Word) -> Word;

    /// Toward zero, as is `FToS`.
    FToU(Word) -> Word;
    FToS(Word) -> Word;
    UToF(Word) -> Word;
    SToF(Word) -> Word;
    /// Widens the half float in bits 0 to 15, whatever the other bits hold.
    HalfLowToF(Word) -> Word;
    HalfHighToF(Word) -> Word;
    /// Rounds two floats to half floats, to nearest even; the first goes in the low bits.
    PackHalves(Word, Word) -> Word;

    IEq(Word, Word) -> Bool;
    INe(Word, Word) -> Bool;
    ULt(Word, Word) -> Bool;
    UGe(Word, Word) -> Bool;
    SLt(Word, Word) -> Bool;
    SGe(Word, Word) -> Bool;
    /// False if an operand is NaN, as are `FLt` and `FGe`.
    FEq(Word, Word) -> Bool;
    /// True if an operand is NaN.
    FNe(Word, Word) -> Bool;
    FLt(Word, Word) -> Bool;
    FGe(Word, Word) -> Bool;

    BAnd(Bool, Bool) -> Bool;
    BOr(Bool, Bool) -> Bool;
    BXor(Bool, Bool) -> Bool;
    BNot(Bool) -> Bool;
    /// `(condition, if true, if false)`.
    Select(Bool, Word, Word) -> Word;
}

impl Alu {
    /// Whether the first two operands may change places.
    #[inline]
    pub fn commutes(self) -> bool {
        use Alu::*;
        matches!(self, IAdd | IMul | UMul24 | UMulHigh | SMulHigh | UMin | UMax | SMin | SMax | And | Or | Xor)
            || matches!(self, FAdd | FMul | FMulAdd | FMin | FMax | IEq | INe | FEq | FNe | BAnd | BOr | BXor)
    }
}
