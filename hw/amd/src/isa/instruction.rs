//! One instruction, with every operand named.

use super::*;
use bitflags::bitflags;
use strum::FromRepr;

/// [`Format`] says what `dst`, `src` and `immediate` mean for each kind of op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub op: Op,
    /// A [`Condition`] for a vector compare, a [`Segment`] for vector memory, a [`SampleMode`] for a sample or gather.
    pub variant: u8,
    pub flags: Flags,
    pub modifiers: Modifiers,
    pub dst: [Operand; 2],
    pub src: [Operand; 4],
    /// The value of each source that is [`Operand::LITERAL`].
    pub literal: u32,
    pub immediate: i32,
    pub extra: Extra,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u16 {
        /// Uses VOP3 although the short form would do.
        const LONG = 1;
        const CLAMP = 1 << 1;
        /// Misses the first cache. An atomic never has this flag: the encoder sets its bit if there is a `dst`.
        const GLC = 1 << 2;
        const SLC = 1 << 3;
        const DLC = 1 << 4;
        /// A buffer's address has a byte offset.
        const OFFEN = 1 << 5;
        /// A buffer's address has an index, before any offset.
        const IDXEN = 1 << 6;
        /// An image's coordinates count texels.
        const UNORM = 1 << 7;
        /// An image's addresses have 16 bits.
        const A16 = 1 << 8;
        /// An image's data have 16 bits.
        const D16 = 1 << 9;
    }
}

/// The modifiers of a vector ALU instruction. Bit n of a mask is for source n.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers {
    /// In a packed op, negates the low halves.
    pub neg: u8,
    /// In a packed op, negates the high halves instead; `v_fma_mix` does take absolute values.
    pub abs: u8,
    /// Takes the high half of a 16-bit source, or with bit 3 of the result. In a packed op, for the low result.
    pub op_sel: u8,
    /// In a packed op, takes a source's high half for the high result.
    pub op_sel_hi: u8,
    /// Multiplies a float result by 1, 2, 4 or 0.5.
    pub omod: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extra {
    #[default]
    None,
    Sdwa(Sdwa),
    Dpp(Dpp),
    /// GFX10: the first source comes from the lane that three bits name for each lane of eight.
    Dpp8 {
        lanes: u32,
        fetch_inactive: bool,
    },
    Image(Image),
}

/// Sub-dword addressing: the operands are parts of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sdwa {
    pub src: [Select; 2],
    pub sign_extend: [bool; 2],
    pub dst: Select,
    pub unused: Unused,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromRepr)]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

impl Select {
    /// The lowest bit and the width.
    pub fn bits(self) -> (u32, u32) {
        match self {
            Select::Dword => (0, 32),
            Select::Word0 => (0, 16),
            Select::Word1 => (16, 16),
            byte => (byte as u32 * 8, 8),
        }
    }
}

/// What becomes of the rest of an SDWA destination.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromRepr)]
pub enum Unused {
    #[default]
    Pad,
    SignExtend,
    Preserve,
}

/// The first source comes from another lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dpp {
    pub pattern: Pattern,
    /// The rows of 16 lanes that are written.
    pub row_mask: u8,
    /// The banks of four lanes in each row that are written.
    pub bank_mask: u8,
    /// A lane without a source reads zero, instead of being left alone.
    pub bound_control: bool,
    /// GFX10: inactive lanes can be read.
    pub fetch_inactive: bool,
}

impl Dpp {
    pub fn new(pattern: Pattern) -> Dpp {
        Dpp { pattern, row_mask: 0xf, bank_mask: 0xf, bound_control: false, fetch_inactive: false }
    }
}

/// Where each lane of a DPP instruction reads. "Right" moves data to higher lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Two bits for each lane of four.
    Quad(u8),
    RowLeft(u8),
    RowRight(u8),
    RowRotateRight(u8),
    RowMirror,
    RowHalfMirror,
    /// GFX9, as are the next five.
    WaveLeft,
    WaveRotateLeft,
    WaveRight,
    WaveRotateRight,
    /// Each row reads the last lane of the one before.
    Broadcast15,
    /// The upper two rows read lane 31.
    Broadcast31,
    /// GFX10, as is the next.
    RowShare(u8),
    RowXor(u8),
}

impl Pattern {
    pub fn code(self) -> u32 {
        match self {
            Pattern::Quad(lanes) => lanes.into(),
            Pattern::RowLeft(count) => 0x100 + u32::from(count),
            Pattern::RowRight(count) => 0x110 + u32::from(count),
            Pattern::RowRotateRight(count) => 0x120 + u32::from(count),
            Pattern::WaveLeft => 0x130,
            Pattern::WaveRotateLeft => 0x134,
            Pattern::WaveRight => 0x138,
            Pattern::WaveRotateRight => 0x13c,
            Pattern::RowMirror => 0x140,
            Pattern::RowHalfMirror => 0x141,
            Pattern::Broadcast15 => 0x142,
            Pattern::Broadcast31 => 0x143,
            Pattern::RowShare(lane) => 0x150 + u32::from(lane),
            Pattern::RowXor(mask) => 0x160 + u32::from(mask),
        }
    }

    pub fn from_code(generation: Generation, code: u32) -> Option<Pattern> {
        use Pattern::*;
        let low = code as u8 & 0xf;
        let common = [Quad(code as u8), RowMirror, RowHalfMirror];
        let shifts = [RowLeft(low.max(1)), RowRight(low.max(1)), RowRotateRight(low.max(1))];
        let own: &[Pattern] = match generation {
            Generation::Gfx9 => &[WaveLeft, WaveRotateLeft, WaveRight, WaveRotateRight, Broadcast15, Broadcast31],
            Generation::Gfx10 => &[RowShare(low), RowXor(low)],
        };
        common.iter().chain(&shifts).chain(own).copied().find(|pattern| pattern.code() == code)
    }

    /// The lane that `lane` reads, if any.
    pub fn source(self, lane: u32) -> Option<u32> {
        let (row, place) = (lane & !15, lane & 15);
        match self {
            Pattern::Quad(lanes) => Some(lane & !3 | u32::from(lanes) >> (lane % 4 * 2) & 3),
            Pattern::RowLeft(count) => Some(place + u32::from(count)).filter(|&from| from < 16).map(|from| row + from),
            Pattern::RowRight(count) => place.checked_sub(count.into()).map(|from| row + from),
            Pattern::RowRotateRight(count) => Some(row + (place + 16 - u32::from(count)) % 16),
            Pattern::RowMirror => Some(lane ^ 15),
            Pattern::RowHalfMirror => Some(lane ^ 7),
            Pattern::WaveLeft => Some(lane + 1).filter(|&from| from < 64),
            Pattern::WaveRotateLeft => Some((lane + 1) % 64),
            Pattern::WaveRight => lane.checked_sub(1),
            Pattern::WaveRotateRight => Some((lane + 63) % 64),
            Pattern::Broadcast15 => row.checked_sub(1),
            Pattern::Broadcast31 => (lane >= 32).then_some(31),
            Pattern::RowShare(from) => Some(row + u32::from(from)),
            Pattern::RowXor(mask) => Some(lane ^ u32::from(mask)),
        }
    }
}

/// The outcomes for which a vector compare is true, a bit each. At least one must be in, and one out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition(pub u8);

impl Condition {
    pub const LT: Condition = Condition(1);
    pub const EQ: Condition = Condition(2);
    pub const LE: Condition = Condition(3);
    pub const GT: Condition = Condition(4);
    /// For floats, false if either is NaN.
    pub const NE: Condition = Condition(5);
    pub const GE: Condition = Condition(6);
    pub const ORDERED: Condition = Condition(7);
    pub const UNORDERED: Condition = Condition(8);

    pub fn or_unordered(self) -> Condition {
        Condition(self.0 | Condition::UNORDERED.0)
    }

    pub fn inverted(self, float: bool) -> Condition {
        Condition(self.0 ^ if float { 15 } else { 7 })
    }

    /// The condition for the same sources in the other order.
    pub fn swapped(self) -> Condition {
        Condition(self.0 & 0b1010 | (self.0 & 1) << 2 | self.0 >> 2 & 1)
    }
}

/// How a vector memory instruction finds its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment {
    /// Through a buffer descriptor, with bounds checks.
    Buffer,
    /// A VGPR pair, or an SGPR pair plus an unsigned VGPR.
    Global,
    /// The lane's private memory, at a VGPR or an SGPR. GFX10 can do without both.
    Scratch,
}

impl Instruction {
    /// An instruction without modifiers. Missing operands are [`Operand::NONE`].
    #[inline]
    pub fn new(op: Op, dst: &[Operand], src: &[Operand]) -> Instruction {
        fn padded<const N: usize>(operands: &[Operand]) -> [Operand; N] {
            std::array::from_fn(|index| operands.get(index).copied().unwrap_or(Operand::NONE))
        }
        let packed = op.format() == Format::Packed && !op.is_mix();
        Instruction {
            op,
            variant: 0,
            flags: Flags::empty(),
            modifiers: Modifiers { op_sel_hi: if packed { 7 } else { 0 }, ..Modifiers::default() },
            dst: padded(dst),
            src: padded(src),
            literal: 0,
            immediate: 0,
            extra: Extra::None,
        }
    }

    /// A program control instruction, such as a branch or `s_nop`.
    #[inline]
    pub fn control(op: Op, immediate: i32) -> Instruction {
        Instruction { immediate, ..Instruction::new(op, &[], &[]) }
    }

    #[inline]
    pub fn segment(&self) -> Segment {
        match self.variant {
            0 => Segment::Buffer,
            1 => Segment::Global,
            _ => Segment::Scratch,
        }
    }

    #[inline]
    pub fn sample_mode(&self) -> Option<SampleMode> {
        self.op.has(Traits::SAMPLES).then(|| SampleMode::from_variant(self.variant))
    }

    #[inline]
    pub fn image(&self) -> Option<&Image> {
        if let Extra::Image(image) = &self.extra { Some(image) } else { None }
    }

    #[inline]
    pub fn has_literal(&self) -> bool {
        self.src.contains(&Operand::LITERAL)
    }

    /// The word that a branch at word `index` goes to.
    pub fn branch_target(&self, index: usize) -> Option<isize> {
        self.op.has(Traits::BRANCHES).then(|| index as isize + 1 + self.immediate as isize)
    }

    /// Whether the next instruction can run after this one.
    pub fn falls_through(&self) -> bool {
        !matches!(self.op, Op::s_endpgm | Op::s_branch | Op::s_setpc_b64)
    }

    /// The number of registers in `dst[index]`.
    #[inline]
    pub fn dst_size(&self, isa: Isa, index: usize) -> u32 {
        match self.op.format() {
            Format::Mimg => self.image_data_size(),
            _ => self.op.results().get(index).map_or(0, |ty| ty.size(isa)),
        }
    }

    /// The number of registers in `src[index]`. Of scattered image addresses, only the first is there.
    #[inline]
    pub fn src_size(&self, isa: Isa, index: usize) -> u32 {
        let buffer = self.segment() == Segment::Buffer;
        let global = self.segment() == Segment::Global;
        match (self.op.format(), index) {
            (Format::Mimg, 0) if self.image().is_some_and(|image| !image.scattered().is_empty()) => 1,
            (Format::Mimg, 0) => self.image_address_size(isa.generation()),
            (Format::Mimg, 1) => self.image_data_size(),
            (Format::Mimg, 2) => 8,
            (Format::Mimg, _) => 4,
            (Format::Vmem, 0) if buffer => (self.flags & (Flags::OFFEN | Flags::IDXEN)).bits().count_ones(),
            (Format::Vmem, 0) => 1 + u32::from(global && !self.src[2].is_some()),
            (Format::Vmem, 1) => self.op.sources().first().map_or(0, |ty| ty.size(isa)),
            (Format::Vmem, 2) if buffer => 4,
            (Format::Vmem, 2) => 1 + u32::from(global),
            (Format::Vmem, _) => 1,
            _ => self.op.sources().get(index).map_or(0, |ty| ty.size(isa)),
        }
    }
}
