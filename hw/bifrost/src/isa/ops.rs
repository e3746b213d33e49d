//! The table of ops. Sources are called a, b, c and d, and a 16 or 8 in a name means two or four packed elements.
//!
//! It leaves out the ops whose meaning no public source gives, 64-bit atomics, and those that only the G71 needs.

use super::{Message, fields::*};
use strum::{Display, EnumIter, EnumString};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter)]
pub enum Unit {
    Fma,
    Add,
}

/// What kind of op it is, which decides where it may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Alu,
    /// It has no result.
    Effect,
    /// It looks its result up, and cannot read this tuple's FMA result.
    Table,
    /// Its last source is the target.
    Branch,
    /// It takes the clause's one place for a message. [`Operation::message`](super::Operation::message) knows the
    /// exceptions to the type.
    Message(Message),
}

pub(super) struct Row {
    /// The bit at which each source's selector stands.
    pub sources: &'static [u32],
    pub class: Class,
    pub forms: &'static [Form],
}

/// One encoding of an op.
pub(super) struct Form {
    pub unit: Unit,
    /// The word with every field and selector zero.
    pub base: u32,
    pub fields: &'static [Field],
    /// The bits of the word that belong to fields, and the modifiers that they can express.
    pub word_mask: u32,
    pub modifier_mask: u128,
}

impl Form {
    const fn new(unit: Unit, base: u32, fields: &'static [Field]) -> Form {
        let mut form = Form { unit, base, fields, word_mask: 0, modifier_mask: 0 };
        let mut index = 0;
        while index < fields.len() {
            form.word_mask |= fields[index].word_mask;
            form.modifier_mask |= fields[index].modifier_mask;
            index += 1;
        }
        form
    }
}

macro_rules! ops {
    ($(
        $(#[$doc:meta])* $name:ident [$($source:literal)*] $class:ident $(($message:ident))? {
            $($unit:ident $base:literal [$($field:ident $(($of:literal))? @ $shift:literal)*])*
        }
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
        #[strum(serialize_all = "snake_case")]
        pub enum Op {
            $($(#[$doc])* $name,)*
        }

        static ROWS: &[Row] = &[$(Row {
            sources: &[$($source),*],
            class: Class::$class $((Message::$message))?,
            forms: &[$(Form::new(Unit::$unit, $base, &[$(Field::new($field, 0 $(+ $of)?, $shift)),*])),*],
        },)*];
    };
}

// A row is: op, the bits of its selectors, class, encodings. An encoding is: unit, base word, fields. `ABS(1)@6` is the
// field `ABS`, about source 1, at bit 6.
ops! {
    Nop [] Effect { Fma 0x701963 [] Add 0x3d964 [] }
    Mov [0] Alu { Fma 0x701968 [] Add 0x3d968 [] }

    // Floats. There is no move with modifiers and no multiply: add -0, or give `fma` an addend of -0.
    Fma [0 3 6] Alu {
        Fma 0x000000 [WIDEN_FMA@9 ABS@12 ROUND@13 CLAMP@15 NEG_PRODUCT@17 NEG(2)@18 ABS(1)@19 ABS(2)@20]
    }
    Fma16 [0 3 6] Alu {
        Fma 0x400000 [HALVES@9 HALVES(1)@11 ROUND@13 CLAMP@15 NEG_PRODUCT@17 NEG(2)@18 HALVES(2)@19]
    }
    /// (a * b + c) * 2^d, with d an integer.
    FmaRescale [0 3 6 9] Alu { Fma 0x280000 [RESCALE@12 ABS@15 NEG_PRODUCT@16 NEG(2)@17] }
    Fadd [0 3] Alu {
        Fma 0x2c0000 [ABS(1)@6 NEG@7 NEG(1)@8 WIDEN_FMA@9 ABS@12 ROUND@13 CLAMP@15]
        Add 0x20000 [ABS(1)@6 NEG@7 NEG(1)@8 WIDEN_ADD@9 CLAMP@11 ROUND@13 ABS@15]
    }
    Fadd16 [0 3] Alu {
        Fma 0x6c0000 [ABS_BY_ORDER@6 NEG@7 NEG(1)@8 HALVES@9 HALVES(1)@11 ROUND@13 CLAMP@15]
        Add 0xa0000 [ABS(1)@6 NEG@7 NEG(1)@8 HALVES@9 HALVES(1)@11 ROUND@13 ABS@15]
    }
    Fmin [0 3] Alu { Add 0x10000 [ABS(1)@6 NEG@7 NEG(1)@8 CLAMP@11 PROPAGATE_NAN@13 ABS@15] }
    Fmax [0 3] Alu { Add 0x00000 [ABS(1)@6 NEG@7 NEG(1)@8 CLAMP@11 PROPAGATE_NAN@13 ABS@15] }
    Fmin16 [0 3] Alu { Add 0x90000 [ABS_BY_ORDER@6 NEG@7 NEG(1)@8 HALVES@9 HALVES(1)@11 PROPAGATE_NAN@13] }
    Fmax16 [0 3] Alu { Add 0x80000 [ABS_BY_ORDER@6 NEG@7 NEG(1)@8 HALVES@9 HALVES(1)@11 PROPAGATE_NAN@13] }
    Fround [0] Alu {
        Fma 0x70c020 [HALF_OR_ALL@3 ABS@7 NEG@8 ROUND@9]
        Fma 0x707620 [HALF_OR_ALL@3 ABS@7 NEG@8 AWAY@0]
        Add 0x3e820 [HALF_OR_ALL@3 ABS@7 NEG@8 ROUND@9]
    }
    Fround16 [0] Alu { Fma 0x70c000 [HALVES@3 ABS@7 NEG@8 ROUND@9] Add 0x3e800 [HALVES@3 ABS@7 NEG@8 ROUND@9] }
    /// The exponent, as C's `frexp` gives it. `neg` negates the result.
    Exponent [0] Alu { Fma 0x701c20 [HALF_OR_ALL@3 EXPONENT@6] Add 0x3dc20 [HALF_OR_ALL@3 EXPONENT@6] }
    Exponent16 [0] Alu { Fma 0x701c00 [HALVES@3 EXPONENT@6] Add 0x3dc00 [HALVES@3 EXPONENT@6] }
    Mantissa [0] Alu { Fma 0x701a20 [HALF_OR_ALL@3 ABS@6 MANTISSA@7] Add 0x3da20 [HALF_OR_ALL@3 ABS@6 MANTISSA@7] }
    Mantissa16 [0] Alu { Fma 0x701a00 [HALVES@3 ABS@6 MANTISSA@7] Add 0x3da00 [HALVES@3 ABS@6 MANTISSA@7] }
    Ldexp [0 3] Alu { Add 0x74c00 [ROUND_OR_AWAY@6] }
    Ldexp16 [0 3] Alu { Add 0x74e00 [ROUND_OR_AWAY@6] }

    Frcp [0] Table { Add 0x66000 [NEG@3 ABS@4] }
    Frsq [0] Table { Add 0x66100 [NEG@3 ABS@4] }
    /// Of one half, to the low half.
    FrcpHalf [0] Table { Add 0x67080 [NEG@3 ABS@4 HALF@8] }
    FrsqHalf [0] Table { Add 0x67280 [NEG@3 ABS@4 HALF@8] }
    /// 2^a, with a in signed 8.24 fixed point. b is a as a float, before it was rounded and saturated.
    Fexp [0 3] Table { Add 0x66ac0 [] }
    /// log2(m) / (m - 1), where m is `mantissa.log` of a.
    Flogd [0] Table { Add 0x66340 [] }
    /// a + `mantissa.log` of b.
    FaddLogScale [0 3] Alu { Fma 0x70f400 [ABS@6 NEG@7 ABS(1)@8 NEG(1)@9] }
    /// The sine of a's low six bits times pi / 32.
    SinTable [0] Table { Add 0x67a80 [] }
    CosTable [0] Table { Add 0x67a88 [] }

    // Conversions. Those to integers saturate, and give 0 for NaN.
    HalfToFloat [0] Alu { Fma 0x700d10 [HALF@3] Add 0x3cd10 [HALF@3] }
    PackHalves [0 3] Alu {
        Fma 0x6e8000 [ABS_BOTH@6 NEG_BOTH@7 CLAMP@8 ROUND_OR_AWAY@10]
        Add 0x76000 [ABS_BOTH@6 NEG_BOTH@7 CLAMP@8 ROUND_OR_AWAY@10]
    }
    FloatToInt [0] Alu { Add 0x3c980 [UNSIGNED@3 ROUND@4] Add 0x3c500 [UNSIGNED@3 ROUND@4 HALF@7] }
    FloatToInt16 [0] Alu { Add 0x3c200 [UNSIGNED@3 ROUND@4 HALVES@6] }
    IntToFloat [0] Alu {
        Add 0x3cbc0 [UNSIGNED@3 ROUND@4] Add 0x3cce0 [UNSIGNED@3 HALF@4] Add 0x3cb80 [UNSIGNED@3 BYTE@4]
    }
    IntToFloat16 [0] Alu { Add 0x3c600 [UNSIGNED@3 ROUND@4 HALVES@6] Add 0x3c800 [UNSIGNED@3 BYTE_PAIR@4] }
    Widen [0] Alu {
        Fma 0x700cc0 [UNSIGNED@3 HALF@4] Fma 0x700b40 [UNSIGNED@3 BYTE@4]
        Add 0x3ccc0 [UNSIGNED@3 HALF@4] Add 0x3cb40 [UNSIGNED@3 BYTE@4]
    }
    Widen16 [0] Alu { Add 0x3c700 [UNSIGNED@3 BYTE_PAIR@4] }
    Swizzle [0] Alu { Add 0x3d948 [HALVES_MOVED@4] Add 0x3df40 [BYTES_MOVED@3] }
    Join16 [0 3] Alu { Fma 0x70f000 [HALF@6 HALF(1)@7] Add 0x75300 [HALF@6 HALF(1)@7] }
    Join8 [0 3 6 9] Alu { Fma 0x710000 [EVEN_BYTE@12 EVEN_BYTE(1)@13 EVEN_BYTE(2)@14 EVEN_BYTE(3)@15] }

    // Integers.
    Iadd [0 3] Alu { Add 0xbc600 [SATURATE@7] Add 0xbe000 [SATURATE_WIDENED@7 BYTE_OR_HALF(1)@9] }
    Isub [0 3] Alu { Add 0xbd600 [SATURATE@7] Add 0xbf000 [SATURATE_WIDENED@7 BYTE_OR_HALF(1)@9] }
    Iadd16 [0 3] Alu {
        Add 0xbc800 [SATURATE@7 HALVES_SWAPPED(1)@9 HALVES_SWAPPED@10]
        Add 0xbec40 [SATURATE@7 HALF(1)@9]
        Add 0xbe800 [SATURATE_WIDENED@7 NEIGHBOUR_BYTES(1)@9]
    }
    Isub16 [0 3] Alu {
        Add 0xbd800 [SATURATE@7 HALVES_SWAPPED(1)@9 HALVES_SWAPPED@10]
        Add 0xbfc40 [SATURATE@7 HALF(1)@9]
        Add 0xbf800 [SATURATE_WIDENED@7 NEIGHBOUR_BYTES(1)@9]
    }
    Iadd8 [0 3] Alu { Add 0xbc400 [SATURATE@7] Add 0xbe040 [SATURATE@7 BYTE(1)@9] }
    Isub8 [0 3] Alu { Add 0xbd400 [SATURATE@7] Add 0xbf040 [SATURATE@7 BYTE(1)@9] }
    /// a + b + c's low bit.
    IaddCarry [0 3 6] Alu { Fma 0x27fc00 [] }
    /// a - b - c's low bit. Mesa does not emit it, so only its name vouches for that.
    IsubBorrow [0 3 6] Alu { Fma 0x27fe00 [] }
    /// The low word of a 64-bit a + (b << scale). With an `Extend`, b has 32 bits. Mesa describes it but emits none.
    WideAddLow [0 3] Alu { Fma 0x70e000 [SCALE@6 ADDEND@9] }
    /// The high word, from the high words of a and b, beside `wide_add_low`.
    WideAddHigh [0 3] Alu { Add 0x3f8c0 [] }
    Average [0 3] Alu { Add 0xbc640 [UNSIGNED@7 ROUND_AVERAGE@12] }
    Average16 [0 3] Alu { Add 0xbc840 [UNSIGNED@7 HALVES_SWAPPED(1)@9 HALVES_SWAPPED@10 ROUND_AVERAGE@12] }
    Average8 [0 3] Alu { Add 0xbc440 [UNSIGNED@7 ROUND_AVERAGE@12] }
    Iabs [0] Alu { Add 0x3dea0 [] }
    Iabs16 [0] Alu { Add 0x3de88 [HALVES@4] }
    Iabs8 [0] Alu { Add 0x3deb0 [] }
    Imul [0 3] Alu { Fma 0x73c0c0 [] Fma 0x73c8c0 [HALF(1)@9 SIGNED@10] Fma 0x73b0c0 [BYTE(1)@9 SIGNED@11] }
    Imul16 [0 3] Alu { Fma 0x7240c0 [HALVES@9 HALVES(1)@11] }
    Imul8 [0 3] Alu { Fma 0x73e0c0 [] Fma 0x7380c0 [BYTE(1)@9] }
    /// (a shifted by a byte of c, modulo the width) `Logic` b. All bitwise logic is done with it.
    Shift [0 3 6] Alu { Fma 0x301000 [BYTE(2)@9 SHIFT_LOGIC@13] }
    Shift16 [0 3 6] Alu { Fma 0x300000 [COUNTS_16(2)@9 SHIFT_LOGIC@13] }
    Shift8 [0 3 6] Alu { Fma 0x300000 [COUNTS_8(2)@9 SHIFT_LOGIC@13] }
    /// a shifted right by a byte of b, with its sign.
    Asr [0 6] Alu { Fma 0x335018 [BYTE(1)@9] }
    Asr16 [0 6] Alu { Fma 0x334018 [COUNTS_16(1)@9] }
    Asr8 [0 6] Alu { Fma 0x334018 [COUNTS_8(1)@9] }
    Clz [0] Alu { Fma 0x701fd0 [WRAP@3] }
    Clz16 [0] Alu { Fma 0x701ec0 [WRAP@3 HALVES@4] }
    Clz8 [0] Alu { Fma 0x701f90 [WRAP@3] }
    Popcount [0] Alu { Fma 0x73c6d8 [] }
    BitReverse [0] Alu { Fma 0x701fc0 [] }

    // Comparisons and choices.
    Fcmp [0 3] Alu {
        Fma 0x240000 [ABS(1)@6 NEG@7 NEG(1)@8 WIDEN_FMA@9 ABS@12 FLOAT_TEST@13 FLOAT_TRUTH@16]
        Add 0x30000 [FLOAT_TEST@6 WIDEN_ADD@9 ABS@11 ABS(1)@12 NEG@13 FLOAT_TRUTH@14]
    }
    Fcmp16 [0 3] Alu {
        Fma 0x640000 [ABS_BY_ORDER@6 NEG@7 NEG(1)@8 HALVES@9 HALVES(1)@11 FLOAT_TEST@13 FLOAT_TRUTH@16]
        Add 0xb0000 [FLOAT_TEST@6 HALVES@9 HALVES(1)@11 NEG@13 FLOAT_TRUTH@14]
    }
    Icmp [0 3] Alu { Add 0x7b200 [INT_TEST@6 INT_TRUTH@10] }
    Icmp16 [0 3] Alu { Add 0x78000 [HALVES@6 HALVES(1)@8 INT_TRUTH@10 INT_TEST_16@11] }
    Icmp8 [0 3] Alu { Add 0x7b000 [INT_TEST@6 INT_TRUTH@10] }
    /// c if a compares with b as the condition says, else d.
    Fselect [0 3 6 9] Alu { Fma 0x2e0000 [SELECT_FLOAT@12] }
    Fselect16 [0 3 6 9] Alu { Fma 0x6e0000 [SELECT_FLOAT@12] }
    Iselect [0 3 6 9] Alu { Fma 0x2e0000 [SELECT_INT@12] }
    Iselect16 [0 3 6 9] Alu { Fma 0x6e0000 [SELECT_INT@12] }
    /// a if c passes the `Test`, else b.
    Mux [0 3 6] Alu { Add 0x74000 [MUX@9] }
    Mux16 [0 3 6] Alu { Add 0x70000 [MUX@9 HALVES_SWAPPED(2)@11 HALVES_SWAPPED(1)@12 HALVES_SWAPPED@13] }
    Mux8 [0 3 6] Alu { Add 0x74800 [MUX_8@9] }

    // Across lanes.
    /// a, which must be a register, from the lane that b's low byte names.
    Permute [0 3] Alu { Add 0x7c000 [BUTTERFLY@6 GROUP@8 INACTIVE@10] }
    /// A bit for each active lane where a is not zero.
    Ballot [0] Alu { Add 0x3d700 [GROUP@4] }

    // Branches. A target of zero ends the thread.
    Jump [6] Branch { Add 0x6fe34 [] }
    /// Compares a with zero.
    IbranchZero [0 6] Branch { Add 0x6f000 [BRANCH_ZERO_INT@0 WIDEN_BRANCH@4] }
    FbranchZero [0 6] Branch { Add 0x6f000 [BRANCH_ZERO_FLOAT@0 WIDEN_BRANCH@4] }
    /// Compares a with b, which must have different selectors. Mesa lists the encoding but emits none.
    Ibranch [0 3 6] Branch { Add 0x68000 [BRANCH_INT@9] }
    Fbranch [0 3 6] Branch { Add 0x68000 [BRANCH_FLOAT@9] }

    // Memory. Addresses are a low and a high word, and data is in the staging registers.
    /// A load of less than a register, with no `Extend`, keeps the register's other bytes.
    Load [0 3] Message(Load) { Add 0x60000 [LOAD_SEGMENT@6 LOAD_SIZE@9] }
    Store [0 3] Message(Store) { Add 0x60000 [STORE_SEGMENT@6 STORE_SIZE@9] }
    /// On both units at once, it turns a segment's offset, low word on FMA and high word on ADD, into a global address.
    SegmentAdd [0] Alu { Fma 0x701500 [LOCAL_SEGMENT@3] Add 0x3d500 [LOCAL_SEGMENT@3] }
    Exchange [0 3] Message(Atomic) { Add 0x640c0 [EXCHANGE_SEGMENT@9] }
    /// It reads the new value, then the expected one.
    CompareExchange [0 3] Message(Atomic) { Add 0x644c0 [EXCHANGE_SEGMENT@9] }
    /// Names the operation for the `atomic_send` beside it. Both take the address, and as c the operand, which is also
    /// the staging register.
    Atomic [0 3 6] Effect { Fma 0x2f4000 [ATOMIC@9 RETURN@13] }
    /// The same with an operand of 1. `atomic_send` then ignores its c and reads no staging register.
    AtomicOne [0 3] Effect { Fma 0x2f5e00 [ATOMIC_ONE@6 RETURN@13] }
    /// With `Return`, it writes two registers, from which `atomic_finish` makes the old value.
    AtomicSend [0 3 6] Message(Atomic) { Add 0xd7400 [] }
    AtomicFinish [0 3] Alu { Fma 0x6ee400 [ATOMIC@6] }
    Barrier [] Message(Barrier) { Add 0xd7874 [] }

    // Attributes and storage images.
    /// From vertex a of instance b of attribute c.
    LoadAttribute [0 3 6] Message(Attribute) { Add 0x40400 [COMPONENTS@11 ATTRIBUTE_FORMAT@13] }
    LoadAttributeImmediate [0 3] Message(Attribute) { Add 0x40000 [INDEX_16@6 COMPONENTS@11 ATTRIBUTE_FORMAT@13] }
    /// From image c, at x and y in a's halves, and z or the layer in b.
    LoadImage [0 3 6] Message(Attribute) { Add 0x40600 [COMPONENTS@11 ATTRIBUTE_FORMAT@13] }
    /// Gives an address and a conversion word. It looks among the varyings unless `select_table` is beside it.
    AttributeAddress [0 3 6] Message(Attribute) { Add 0xc0400 [ADDRESS_FORMAT@11] }
    AttributeAddressImmediate [0 3] Message(Attribute) { Add 0xc0000 [INDEX_16@6 ADDRESS_FORMAT@11] }
    ImageAddress [0 3 6] Message(Attribute) { Add 0xc0600 [ADDRESS_FORMAT@11] }
    /// Gives a, and sets the table for the message beside it.
    SelectTable [0] Alu { Fma 0x70f3e0 [TABLE@3] }
    /// c is a conversion word.
    LoadConvert [0 3 6] Message(Load) { Add 0xc9000 [COMPONENTS@9] }
    StoreConvert [0 3 6] Message(Store) { Add 0xc9800 [COMPONENTS@9] }

    // Textures.
    /// At a and b, as the [`TextureOperation`](super::TextureOperation) in c says.
    Texture [0 3 6] Message(Texture) { Add 0xd7000 [SKIP@9] }
    Texture2d [0 3] Message(Texture) { Add 0x58000 [TEXTURE_8@6 SKIP@9 SAMPLER_8@10 ZERO_LOD@13 TEXEL_FORMAT@19] }
    /// At a and b of face c.
    TextureCube [0 3 6] Message(Texture) { Add 0x5c000 [SKIP@9 SAMPLER_4@10 TEXTURE_4@12 TEXEL_FORMAT@19] }
    /// The largest magnitude of x, y and z.
    CubeMajor [0 3 6] Alu { Fma 0x706800 [NEG_ALL@9] }
    /// The face, in bits 29 to 31, that the `cube_major` beside it found. a is that op's result.
    CubeFace [0] Alu { Add 0x3de58 [] }
    /// The signed s of (z, x, face), and the signed t of (y, z, face).
    CubeS [0 3 6] Alu { Add 0x3e000 [NEG_BOTH@9] }
    CubeT [0 3 6] Alu { Add 0x3e400 [NEG_BOTH@9] }

    // Fragments.
    /// Varying b, at the sample or offset in a.
    LoadVarying [0 3] Message(Varying) { Add 0x400c0 [COMPONENTS@8 POSITION@10 VARYING_FORMAT@0] }
    LoadVaryingImmediate [0] Message(Varying) { Add 0x40000 [INDEX_20@3 COMPONENTS@8 POSITION@10 VARYING_FORMAT@0] }
    LoadVaryingSpecial [0] Message(Varying) { Add 0x400a0 [SPECIAL_VARYING@3 POSITION@10 VARYING_FORMAT@0] }
    LoadFlat [3] Message(Varying) { Add 0x438c3 [COMPONENTS@8 FLAT_FORMAT@0] }
    LoadFlatImmediate [] Message(Varying) { Add 0x43803 [INDEX_20@3 COMPONENTS@8 FLAT_FORMAT@0] }
    TextureAtVarying [] Message(VaryingTexture) {
        Add 0xca000 [INDEX_8@0 TEXTURE_4@3 RETRIEVE@5 SKIP@7 TEXEL_FORMAT@8 ZERO_LOD@9]
    }
    Discard [0 3] Message(None) { Add 0xc8800 [DISCARD@6 WIDEN_DISCARD@8] }
    /// Of coverage a and alpha b. It takes its tuple's FAU for the ATEST datum.
    Atest [0 3] Message(Atest) { Add 0xc8f00 [HALF_OR_ALL(1)@6] }
    /// Of depth a, stencil b and coverage c.
    EmitDepthStencil [0 3 6] Message(DepthStencil) { Add 0xd7800 [DEPTH_STENCIL@9] }
    /// With coverage a and the descriptor in b and c.
    Blend [0 3 6] Message(Blend) { Add 0xca800 [] }
    /// At pixel a, with coverage b and conversion word c.
    LoadTile [0 3 6] Message(Tile) { Add 0xcb000 [COMPONENTS@9] }
    StoreTile [0 3 6] Message(Tile) { Add 0xcb800 [COMPONENTS@9] }
}

impl Op {
    pub(super) fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    pub fn source_count(self) -> usize {
        self.row().sources.len()
    }

    pub fn class(self) -> Class {
        self.row().class
    }

    /// Whether it gives a value to a port and the passthroughs, as opposed to none or to the staging registers.
    pub fn has_result(self) -> bool {
        matches!(self.class(), Class::Alu | Class::Table) || matches!(self, Op::Atest | Op::Blend)
    }

    /// Whether it must stand in its clause's last tuple.
    pub fn ends_clause(self) -> bool {
        self.class() == Class::Branch || matches!(self, Op::Blend | Op::Barrier)
    }

    /// Whether only fragment and blend shaders have it.
    pub fn is_fragment_only(self) -> bool {
        use Message::*;
        matches!(self.class(), Class::Message(None | Varying | VaryingTexture | Atest | DepthStencil | Blend | Tile))
    }

    /// Whether the encoder may exchange a and b, mirroring the condition.
    pub fn commutes(self) -> bool {
        use Op::*;
        matches!(self, Fma | Fadd | Fadd16 | Fmin16 | Fmax16 | Fcmp | Fcmp16 | Icmp | Icmp16 | Icmp8)
            || matches!(self, Ibranch | Fbranch | Discard)
            || self.is_select()
    }

    pub(super) fn is_select(self) -> bool {
        matches!(self, Op::Fselect | Op::Fselect16 | Op::Iselect | Op::Iselect16)
    }
}
