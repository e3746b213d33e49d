//! The columns of the instruction table, and what follows from them.

use super::{Isa, Op, table::ROWS};
use crate::Generation;
use bitflags::bitflags;

/// A family of encodings. The comments give the meaning of an instruction's `dst` and `src`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Sop2,
    /// The constant is `immediate`. The one register is `dst[0]` if it is written, and `src[0]` if it is read.
    Sopk,
    Sop1,
    Sopc,
    /// The operand is `immediate`. A branch's counts words from the next instruction.
    Sopp,
    /// `src` is the address or buffer descriptor, then an optional SGPR offset. `immediate` is added.
    Smem,
    /// VOP1, VOP2, VOPC and VOP3, told apart by the range of their VOP3 opcode. `dst[1]` is a carry out.
    Valu,
    /// VOP3P.
    Packed,
    /// `src` is the address and up to two data. `immediate` is the offset, or two of a byte each.
    Ds,
    /// MUBUF, global or scratch, by the instruction's [`Segment`](super::Segment). `src` is the VGPR address, the data,
    /// the descriptor or SGPR address, and a buffer's scalar offset. An atomic returns a value if it has a `dst`,
    /// which for a buffer is the data's register.
    Vmem,
    /// `src` is the first address, the data, the image descriptor and the sampler. Atomics are as for buffers.
    Mimg,
}

/// What an operand holds, which decides its size, its modifiers and the value of an inline constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    I16,
    F16,
    I32,
    F32,
    I64,
    F64,
    /// Two 16-bit integers.
    Pi16,
    /// Two half floats.
    Pf16,
    /// A bit per lane, in scalar registers.
    Mask,
    /// A word that must be scalar although the instruction is a vector one.
    S32,
    /// A word that must be in a VGPR.
    V32,
    X3,
    X4,
    X8,
    X16,
}

impl Type {
    /// The number of registers.
    #[inline]
    pub fn size(self, isa: Isa) -> u32 {
        match self {
            Type::I64 | Type::F64 => 2,
            Type::Mask => isa.mask_size(),
            Type::X3 => 3,
            Type::X4 => 4,
            Type::X8 => 8,
            Type::X16 => 16,
            _ => 1,
        }
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::F64 | Type::Pf16)
    }

    #[inline]
    pub fn is_16_bit(self) -> bool {
        matches!(self, Type::I16 | Type::F16)
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// The first two sources may change places.
        const COMMUTES = 1;
        const WRITES_SCC = 1 << 1;
        const READS_SCC = 1 << 2;
        const WRITES_EXEC = 1 << 3;
        /// The last source is the destination's register.
        const TIED = 1 << 4;
        /// There is no VOP3, SDWA or DPP form.
        const SHORT_ONLY = 1 << 5;
        /// The instruction's variant is a [`Condition`](super::Condition).
        const COMPARES = 1 << 6;
        const BRANCHES = 1 << 7;
        /// A vector instruction that ignores EXEC.
        const ANY_LANE = 1 << 8;
        /// A quarter-rate instruction, or slower.
        const SLOW = 1 << 9;
        /// An integer instruction that saturates under the clamp flag.
        const SATURATES = 1 << 10;
        /// A vector memory instruction that only buffers have.
        const BUFFER_ONLY = 1 << 11;
        /// The instruction's variant is a [`SampleMode`](super::SampleMode).
        const SAMPLES = 1 << 12;
    }
}

/// What a memory instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    None,
    Load(Piece, Half),
    Store(Piece, Half),
    Atomic(Atomic),
}

/// What is moved for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    U8,
    I8,
    U16,
    I16,
    /// As many words as the operand has.
    Words,
    /// Two values, at offsets that count this many values.
    Pair(u8),
    /// This many components of a texel.
    Texel(u8),
}

/// The part of a register that is loaded or stored. A load of a half keeps the other one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    Whole,
    /// A texel's components go in consecutive halves.
    Low,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Swap,
    /// In LDS the value to compare with comes first, elsewhere second.
    CompareSwap,
    Add,
    Sub,
    Smin,
    Umin,
    Smax,
    Umax,
    And,
    Or,
    Xor,
    /// Counts up to the operand, then starts at zero.
    Inc,
    /// Counts down to zero, then starts at the operand.
    Dec,
    Fadd,
    Fmin,
    Fmax,
}

pub(super) struct Row {
    pub names: [&'static str; 2],
    pub format: Format,
    pub results: &'static [Type],
    pub sources: &'static [Type],
    pub opcodes: [Option<u16>; 2],
    pub traits: Traits,
    pub access: Access,
}

/// The one-word encoding of a vector instruction, with its opcode there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Short {
    Vopc(u32),
    Vop2(u32),
    Vop1(u32),
}

impl Short {
    pub const VOP2_BASE: u32 = 0x100;

    pub fn vop1_base(generation: Generation) -> u32 {
        generation.pick(0x140, 0x180)
    }

    #[inline]
    pub fn of(generation: Generation, long_opcode: u32) -> Option<Short> {
        match long_opcode {
            0..0x100 => Some(Short::Vopc(long_opcode)),
            0x100..0x140 => Some(Short::Vop2(long_opcode - Short::VOP2_BASE)),
            _ => long_opcode.checked_sub(Short::vop1_base(generation)).filter(|&code| code < 0x80).map(Short::Vop1),
        }
    }
}

impl Op {
    #[inline]
    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// The name, without what the variant and the encoding add.
    pub fn name(self, generation: Generation) -> &'static str {
        self.row().names[generation as usize]
    }

    #[inline]
    pub fn format(self) -> Format {
        self.row().format
    }

    #[inline]
    pub fn results(self) -> &'static [Type] {
        self.row().results
    }

    #[inline]
    pub fn sources(self) -> &'static [Type] {
        self.row().sources
    }

    #[inline]
    pub fn has(self, traits: Traits) -> bool {
        self.row().traits.intersects(traits)
    }

    #[inline]
    pub fn access(self) -> Access {
        self.row().access
    }

    #[inline]
    pub fn runs_on(self, generation: Generation) -> bool {
        self.row().opcodes[generation as usize].is_some()
    }

    #[inline]
    pub fn is_salu(self) -> bool {
        matches!(self.format(), Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc)
    }

    #[inline]
    pub fn is_valu(self) -> bool {
        matches!(self.format(), Format::Valu | Format::Packed)
    }

    #[inline]
    pub fn is_vector_memory(self) -> bool {
        matches!(self.format(), Format::Vmem | Format::Mimg)
    }

    /// Whether this is VOP1, VOP2 or VOPC.
    #[inline]
    pub fn has_short_form(self, generation: Generation) -> bool {
        self.format() == Format::Valu && Short::of(generation, self.opcode(generation, 0)).is_some()
    }

    /// Whether the op has SDWA and DPP forms.
    pub fn has_extended_forms(self, generation: Generation) -> bool {
        let wide = self.results().iter().chain(self.sources()).any(|ty| matches!(ty, Type::I64 | Type::F64));
        self.has_short_form(generation) && !self.has(Traits::SHORT_ONLY) && !wide && self != Op::v_fmac_legacy_f32
    }

    /// Whether `op_sel` can pick halves of the op's 16-bit operands. GFX10 also obeys it on the multiplies, shifts and
    /// limits that were VOP2 on GFX9, but LLVM 19 does not know that, so they are left out.
    pub fn takes_op_sel(self, generation: Generation) -> bool {
        let was_short = self.runs_on(Generation::Gfx9) && self.has_short_form(Generation::Gfx9);
        !self.has_short_form(generation) && (!was_short || matches!(self, Op::v_add_u16 | Op::v_sub_u16))
    }

    /// Whether a 16-bit result leaves the other half of its register alone, rather than clearing it.
    pub fn keeps_other_half(self, generation: Generation) -> bool {
        generation == Generation::Gfx10 || !self.has_short_form(generation) || self.has(Traits::TIED)
    }

    /// Whether this is a compare that sets EXEC and has no `dst`.
    #[inline]
    pub fn writes_only_exec(self, generation: Generation) -> bool {
        generation == Generation::Gfx10 && self.is_valu() && self.has(Traits::WRITES_EXEC)
    }

    #[inline]
    pub fn is_mix(self) -> bool {
        matches!(self, Op::v_fma_mix_f32 | Op::v_fma_mixlo_f16 | Op::v_fma_mixhi_f16)
    }

    /// The source that is always the literal.
    pub fn literal_source(self) -> Option<usize> {
        match self {
            Op::s_setreg_imm32_b32 => Some(0),
            Op::v_madmk_f32 | Op::v_fmamk_f32 | Op::v_madmk_f16 | Op::v_fmamk_f16 => Some(1),
            Op::v_madak_f32 | Op::v_fmaak_f32 | Op::v_madak_f16 | Op::v_fmaak_f16 => Some(2),
            _ => None,
        }
    }

    /// Whether the 16-bit immediate of a SOPK or SOPP instruction is extended with its sign.
    pub fn has_signed_immediate(self) -> bool {
        self.has(Traits::BRANCHES) || self.row().names[0].ends_with("_i32")
    }

    /// How many different SGPRs and literals a vector instruction may read.
    #[inline]
    pub fn constant_bus_limit(self, generation: Generation) -> usize {
        let wide_shift = matches!(self, Op::v_lshlrev_b64 | Op::v_lshrrev_b64 | Op::v_ashrrev_i64);
        if wide_shift { 1 } else { generation.pick(1, 2) }
    }

    /// The op that gives the same result with its first two sources exchanged. For compares, see
    /// [`Condition::swapped`](super::Condition::swapped).
    pub fn swapped(self) -> Option<Op> {
        const TWINS: [[Op; 2]; 6] = [
            [Op::v_sub_f32, Op::v_subrev_f32],
            [Op::v_sub_u32, Op::v_subrev_u32],
            [Op::v_sub_co_u32, Op::v_subrev_co_u32],
            [Op::v_subb_co_u32, Op::v_subbrev_co_u32],
            [Op::v_sub_f16, Op::v_subrev_f16],
            [Op::v_sub_u16, Op::v_subrev_u16],
        ];
        if self.has(Traits::COMMUTES) {
            return Some(self);
        }
        TWINS.iter().find(|twins| twins.contains(&self)).map(|twins| twins[usize::from(twins[0] == self)])
    }

    /// The values that [`Instruction::variant`](super::Instruction::variant) can have.
    pub fn variants(self) -> impl Iterator<Item = u8> {
        (0..32).filter(move |&variant| self.has_variant(variant))
    }

    pub(super) fn has_variant(self, variant: u8) -> bool {
        let gradients = variant & 6 == 2;
        match self {
            Op::image_sample => variant < 32,
            Op::image_sample_g16 => variant < 32 && gradients,
            Op::image_gather4 => variant < 32 && !gradients,
            _ if self.has(Traits::COMPARES) => {
                (1..if self.sources()[0].is_float() { 15 } else { 7 }).contains(&variant)
            }
            _ if self.format() != Format::Vmem || self.has(Traits::BUFFER_ONLY) => variant == 0,
            _ => variant < if matches!(self.access(), Access::Atomic(_)) { 2 } else { 3 },
        }
    }

    /// The opcode of a variant. For the vector ALU, it is the one in VOP3.
    #[inline]
    pub(super) fn opcode(self, generation: Generation, variant: u8) -> u32 {
        let base = u32::from(self.row().opcodes[generation as usize].unwrap_or(u16::MAX));
        match self {
            // GFX10 has the unordered half-float compares in another block.
            Op::v_cmp_f16 | Op::v_cmpx_f16 if generation == Generation::Gfx10 && variant >= 8 => {
                base + 0x18 + u32::from(variant)
            }
            _ if self.format() == Format::Vmem => base,
            _ => base + u32::from(variant),
        }
    }
}
