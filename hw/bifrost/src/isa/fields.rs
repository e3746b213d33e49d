//! The fields that encodings are made of. A field lists its codes, each with the modifiers that it stands for.

use super::modifiers::{
    Atomic::*, Clamp::*, Condition::*, Flag::*, Format::*, Inactive::*, Lanes::*, Order::*, Position::*, Update::*, *,
};

#[derive(Clone, Copy)]
pub struct Choice {
    pub code: u32,
    pub modifiers: u128,
}

/// A list of choices, moved to a bit of the word and, if it is about one source, to that source.
pub struct Field {
    pub choices: &'static [Choice],
    pub shift: u32,
    pub source_shift: u32,
    /// The bits of the word, and the modifiers, that some choice sets.
    pub word_mask: u32,
    pub modifier_mask: u128,
}

impl Field {
    pub const fn new(choices: &'static [Choice], source: u32, shift: u32) -> Field {
        let mut field = Field { choices, shift, source_shift: 8 * source, word_mask: 0, modifier_mask: 0 };
        let mut index = 0;
        while index < choices.len() {
            field.word_mask |= choices[index].code << shift;
            field.modifier_mask |= choices[index].modifiers << field.source_shift;
            index += 1;
        }
        field
    }
}

macro_rules! fields {
    ($($(#[$doc:meta])* $name:ident { $($code:literal [$($modifier:expr),*])* })*) => {$(
        $(#[$doc])*
        pub const $name: &[Choice] = &[$(Choice { code: $code, modifiers: 0 $(| $modifier.bits())* }),*];
    )*};
}

// Where several choices have one code, the decoder gives the first.
fields! {
    ABS { 0 [] 1 [abs(0)] }
    NEG { 0 [] 1 [neg(0)] }
    ABS_BOTH { 0 [] 1 [abs(0), abs(1)] }
    NEG_BOTH { 0 [] 1 [neg(0), neg(1)] }
    NEG_ALL { 0 [] 1 [neg(0), neg(1), neg(2)] }
    NEG_PRODUCT { 0 [] 1 [neg(0)] 1 [neg(1)] 0 [neg(0), neg(1)] }
    /// Two flags in one bit and the selectors' order, so both cannot be set on one selector.
    ABS_BY_ORDER {
        0 [Below] 0 [Same] 0 [Above, abs(0)] 1 [Below, abs(0)] 1 [Same, abs(0)] 1 [Above, abs(0), abs(1)]
    }

    HALF { 0 [H0] 1 [H1] }
    HALF_OR_ALL { 1 [] 2 [H0] 3 [H1] }
    HALVES { 0 [H0] 1 [H10] 2 [] 3 [H1] }
    HALVES_MOVED { 0 [H0] 1 [H10] 3 [H1] }
    HALVES_SWAPPED { 0 [] 1 [H10] }
    BYTE { 0 [B0] 1 [B1] 2 [B2] 3 [B3] }
    EVEN_BYTE { 0 [B0] 1 [B2] }
    NEIGHBOUR_BYTES { 0 [B01] 1 [B23] }
    BYTE_OR_HALF { 0 [B0] 1 [B1] 2 [B2] 3 [B3] 6 [H0] 7 [H1] }
    BYTE_PAIR {
        0 [B0] 1 [B10] 2 [B20] 3 [B30] 4 [B01] 5 [B1] 6 [B21] 7 [B31]
        8 [B02] 9 [B12] 10 [B2] 11 [B32] 12 [B03] 13 [B13] 14 [B23] 15 [B3]
    }
    BYTES_MOVED { 0 [B0] 1 [B1] 2 [B2] 3 [B3] 4 [B01] 5 [B23] 6 [B1032] 7 [B3210] }
    COUNTS_16 { 4 [B0] 5 [B1] 6 [B2] 7 [B3] 13 [B01] 14 [B23] 15 [B02] }
    COUNTS_8 { 0 [B0] 1 [B1] 2 [B2] 3 [B3] 12 [] }
    WIDEN_FMA {
        0 [] 1 [H0.of(1)] 2 [H1.of(1)] 3 [H0, H0.of(1)] 4 [H0, H1.of(1)] 5 [H1, H1.of(1)] 6 [H0] 7 [H1]
    }
    WIDEN_ADD { 0 [] 1 [H0.of(1)] 2 [H1.of(1)] 3 [H0, H0.of(1)] }
    WIDEN_DISCARD { 0 [H0, H0.of(1)] 1 [H1, H0.of(1)] 2 [H0, H1.of(1)] 3 [H1, H1.of(1)] 4 [] }
    WIDEN_BRANCH { 0 [] 1 [H1] 2 [H0] }

    ROUND { 0 [] 1 [Round::Up] 2 [Round::Down] 3 [Round::Zero] }
    ROUND_OR_AWAY { 0 [] 1 [Round::Up] 2 [Round::Down] 3 [Round::Zero] 4 [Round::Away] }
    AWAY { 0 [Round::Away] }
    ROUND_AVERAGE { 0 [Round::Down] 1 [Round::Up] }
    CLAMP { 0 [] 1 [Positive] 2 [SignedUnit] 3 [Unit] }
    RESCALE {
        0 [] 1 [Positive] 2 [SignedUnit] 3 [Unit]
        4 [Product::ZeroWins] 5 [Product::ZeroWins, Round::Zero] 7 [Product::LeftWins]
    }
    PROPAGATE_NAN { 0 [] 1 [PropagateNan] }
    EXPONENT { 0 [] 1 [neg(0)] 4 [Sqrt] 5 [Sqrt, neg(0)] 8 [Log] }
    MANTISSA { 2 [] 3 [Sqrt] 0 [Log] 1 [Log, neg(0)] }

    UNSIGNED { 0 [] 1 [Unsigned] }
    SIGNED { 0 [Unsigned] 1 [] }
    SATURATE { 0 [] 2 [Saturate] 3 [Saturate, Unsigned] }
    SATURATE_WIDENED { 0 [] 1 [Unsigned] 2 [Saturate] 3 [Saturate, Unsigned] }
    WRAP { 0 [] 1 [Wrap] }
    ADDEND { 3 [] 2 [Extend::Zext] 6 [Extend::Sext] }
    SHIFT_LOGIC {
        4 [Right, Logic::And] 6 [Right, Logic::And, not(1)]
        0 [Right, Logic::And, Invert] 2 [Right, Logic::And, not(1), Invert]
        3 [Right] 1 [Right, not(1)] 7 [Right, Invert] 5 [Right, not(1), Invert]
        12 [Logic::And] 14 [Logic::And, not(1)] 8 [Logic::And, Invert] 10 [Logic::And, not(1), Invert]
        11 [] 9 [not(1)] 15 [Invert] 13 [not(1), Invert]
        16 [Right, Logic::Xor] 17 [Right, Logic::Xor, Invert] 18 [Logic::Xor] 19 [Logic::Xor, Invert]
    }

    FLOAT_TEST { 0 [Eq] 1 [Gt] 2 [Ge] 3 [Ne] 4 [Lt] 5 [Le] 6 [Differs] }
    FLOAT_TRUTH { 0 [] 1 [Truth::FloatOne] 2 [Truth::Mask] }
    INT_TEST { 0 [Gt] 1 [Ge] 2 [Gt, Unsigned] 3 [Ge, Unsigned] 4 [Eq] 5 [Ne] }
    INT_TEST_16 { 0 [Gt] 1 [Gt, Unsigned] 2 [Ge] 3 [Ge, Unsigned] 4 [Eq] 5 [Ne] }
    INT_TRUTH { 0 [] 1 [Truth::Mask] }
    SELECT_FLOAT { 0 [Eq] 1 [Gt] 2 [Ge] }
    SELECT_INT { 3 [Eq] 4 [Gt] 5 [Ge] 6 [Gt, Unsigned] 7 [Ge, Unsigned] }
    MUX { 0 [Test::IfNegative] 1 [] 2 [Test::IfFloatZero] 3 [Test::Bitwise] }
    MUX_8 { 0 [Test::IfNegative] 1 [] }
    DISCARD { 0 [Eq] 1 [Ne] 2 [Lt] 3 [Le] }
    BRANCH_INT {
        0 [Below, Lt] 1 [Below, Le] 2 [Below, Ge] 3 [Below, Gt] 4 [Below, Eq] 4 [Above, Ne]
        0 [Above, Lt, Unsigned] 1 [Above, Le, Unsigned] 2 [Above, Ge, Unsigned] 3 [Above, Gt, Unsigned]
    }
    BRANCH_FLOAT { 5 [Below, Eq] 6 [Below, Gt] 7 [Below, Lt] 5 [Above, Ne] 6 [Above, Ge] 7 [Above, Le] }
    BRANCH_ZERO_INT {
        0x008 [Lt] 0x208 [Le] 0x408 [Ge] 0x608 [Gt] 0x800 [Ne] 0x808 [Eq]
        0x000 [Lt, Unsigned] 0x200 [Le, Unsigned] 0x400 [Ge, Unsigned] 0x600 [Gt, Unsigned]
    }
    BRANCH_ZERO_FLOAT { 0xa00 [Ne] 0xa08 [Eq] 0xc00 [Ge] 0xc08 [Gt] 0xe00 [Le] 0xe08 [Lt] }

    BUTTERFLY { 0 [] 1 [Butterfly] }
    GROUP { 0 [Group::Pair] 1 [Group::Quad] 2 [] }
    INACTIVE {
        0 [] 1 [ElseOnes] 2 [ElseOne] 4 [ElseSmin] 5 [ElseSmax] 10 [ElseFloatOne] 12 [ElseNegInf] 13 [ElseInf]
    }

    LOAD_SEGMENT { 1 [] 2 [Segment::Workgroup] 3 [Segment::Stream] 4 [Segment::Uniform] 7 [Segment::Thread] }
    STORE_SEGMENT { 1 [] 2 [Segment::Workgroup] 3 [Segment::Stream] 7 [Segment::Thread] }
    LOCAL_SEGMENT { 2 [Segment::Workgroup] 7 [Segment::Thread] }
    EXCHANGE_SEGMENT { 0 [] 1 [Segment::Workgroup] }
    LOAD_SIZE {
        0x00 [Bytes(1)] 0x04 [Bytes(2)] 0x28 [Bytes(3)] 0x06 [Bytes(4)]
        0x29 [Bytes(6)] 0x07 [Bytes(8)] 0x2a [Bytes(12)] 0x08 [Bytes(16)]
        0x1a [Bytes(1), Extend::Sext] 0x1b [Bytes(1), Extend::Zext]
        0x18 [Bytes(2), Extend::Sext] 0x19 [Bytes(2), Extend::Zext]
    }
    STORE_SIZE {
        0x10 [Bytes(1)] 0x14 [Bytes(2)] 0x2c [Bytes(3)] 0x16 [Bytes(4)]
        0x2d [Bytes(6)] 0x17 [Bytes(8)] 0x2e [Bytes(12)] 0x09 [Bytes(16)]
    }
    ATOMIC { 2 [Add] 8 [Smin] 9 [Smax] 10 [Umin] 11 [Umax] 12 [BitAnd] 13 [BitOr] 14 [BitXor] }
    ATOMIC_ONE { 0 [Add] 1 [Decrement] 2 [Umax] 3 [Smax] 4 [BitOr] }
    RETURN { 0 [] 1 [Return] }

    COMPONENTS { 0 [Components(1)] 1 [Components(2)] 2 [Components(3)] 3 [Components(4)] }
    TABLE { 0 [] 1 [Table::Varyings] }
    ATTRIBUTE_FORMAT { 0 [F16] 1 [F32] 2 [S32] 3 [U32] 4 [S16] 5 [U16] 0x42 [] }
    ADDRESS_FORMAT { 0 [F16] 1 [F32] 2 [S32] 3 [U32] 4 [S16] 5 [U16] 0x10 [] }
    TEXEL_FORMAT { 0 [F32] 1 [F16] }
    SKIP { 0 [] 1 [Skip] }
    ZERO_LOD { 0 [] 1 [ZeroLod] }
    VARYING_FORMAT { 0x10000 [F32] 0x90000 [F16] 0x8c000 [] }
    FLAT_FORMAT { 0x10000 [F32] 0x90000 [F16] 0x10400 [U32] 0x90400 [S32] 0x8c000 [] }
    POSITION {
        0 [] 1 [Centroid] 2 [Sample] 3 [Explicit] 4 [Retrieve] 8 [Conditional] 9 [Centroid, Conditional]
        10 [Clobber] 11 [Centroid, Clobber] 12 [Sample, Clobber] 13 [Explicit, Clobber]
    }
    RETRIEVE { 0 [] 1 [Retrieve] }
    SPECIAL_VARYING {
        0 [Varying::PointCoord, Components(2)] 2 [Varying::FragW, Components(1)] 3 [Varying::FragZ, Components(1)]
    }
    DEPTH_STENCIL { 1 [Stencil] 2 [Depth] 3 [Depth, Stencil] }
}

macro_rules! immediates {
    ($($name:ident $number:ident $count:literal)*) => {$(
        pub const $name: &[Choice] = &{
            let mut choices = [Choice { code: 0, modifiers: 0 }; $count];
            let mut value = 0;
            while value < $count {
                choices[value] = Choice { code: value as u32, modifiers: $number(value as u8).bits() };
                value += 1;
            }
            choices
        };
    )*};
}

immediates! {
    SCALE Scale 8
    INDEX_8 Index 8
    INDEX_16 Index 16
    INDEX_20 Index 20
    TEXTURE_4 Texture 4
    TEXTURE_8 Texture 8
    SAMPLER_4 Sampler 4
    SAMPLER_8 Sampler 8
}
