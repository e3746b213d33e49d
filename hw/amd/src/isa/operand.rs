//! Operands, by the hardware's nine-bit source code.

use super::Type;

/// A register, the first of a tuple, an inline constant, or the mark that stands for the instruction's literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Operand(pub u16);

const FIRST_FLOAT: u16 = 240;
/// The inline floats, as bits: 0.5, 1, 2 and 4 with both signs, and 1 / 2π.
const HALVES: [u64; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const SINGLES: [u64; 9] =
    [0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000, 0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983];
const DOUBLES: [u64; 9] = [
    0x3fe0 << 48,
    0xbfe0 << 48,
    0x3ff0 << 48,
    0xbff0 << 48,
    0x4000 << 48,
    0xc000 << 48,
    0x4010 << 48,
    0xc010 << 48,
    0x3fc45f306dc9c882,
];

impl Operand {
    /// An operand that the instruction does not have.
    pub const NONE: Operand = Operand(u16::MAX);
    /// GFX9 only.
    pub const FLAT_SCRATCH: Operand = Operand(102);
    pub const VCC: Operand = Operand(106);
    pub const M0: Operand = Operand(124);
    /// GFX10 only: reads as zero and discards writes.
    pub const NULL: Operand = Operand(125);
    pub const EXEC: Operand = Operand(126);
    pub const ZERO: Operand = Operand(128);
    pub const VCCZ: Operand = Operand(251);
    pub const EXECZ: Operand = Operand(252);
    pub const SCC: Operand = Operand(253);
    pub const LITERAL: Operand = Operand(255);

    #[inline]
    pub const fn sgpr(index: u32) -> Operand {
        Operand(index as u16)
    }

    #[inline]
    pub const fn vgpr(index: u32) -> Operand {
        Operand(256 + index as u16)
    }

    /// The inline constant for an integer from -16 to 64.
    #[inline]
    pub const fn integer(value: i32) -> Option<Operand> {
        match value {
            0..=64 => Some(Operand(128 + value as u16)),
            -16..=-1 => Some(Operand((192 - value) as u16)),
            _ => None,
        }
    }

    /// The inline constant that gives these bits to an operand of type `ty`. For a packed type, that is the low half.
    #[inline]
    pub fn inline(bits: u64, ty: Type) -> Option<Operand> {
        let signed = match ty {
            Type::I16 | Type::F16 | Type::Pi16 | Type::Pf16 => i64::from(bits as i16),
            Type::I64 | Type::F64 | Type::Mask => bits as i64,
            _ => i64::from(bits as i32),
        };
        if let Some(integer) = i32::try_from(signed).ok().and_then(Operand::integer) {
            return Some(integer);
        }
        let floats = (!matches!(ty, Type::I16 | Type::Pi16 | Type::Mask)).then(|| inline_floats(ty))?;
        floats.iter().position(|&float| float == bits).map(|index| Operand(FIRST_FLOAT + index as u16))
    }

    /// The bits that an inline constant gives to an operand of type `ty`. Integers are extended to 64 bits.
    #[inline]
    pub fn constant(self, ty: Type) -> Option<u64> {
        match self.0 {
            128..=192 => Some(u64::from(self.0 - 128)),
            193..=208 => Some((192 - i64::from(self.0)) as u64),
            FIRST_FLOAT..=248 => Some(inline_floats(ty)[usize::from(self.0 - FIRST_FLOAT)]),
            _ => None,
        }
    }

    #[inline]
    pub fn is_some(self) -> bool {
        self != Operand::NONE
    }

    #[inline]
    pub fn is_vgpr(self) -> bool {
        self.0 >> 8 == 1
    }

    /// Whether this is an SGPR or a named scalar register such as VCC, M0 or EXEC.
    #[inline]
    pub fn is_scalar(self) -> bool {
        self.0 < 128
    }

    #[inline]
    pub fn is_inline(self) -> bool {
        matches!(self.0, 128..=208 | FIRST_FLOAT..=248)
    }

    /// A register's number within its file.
    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0 & 0xff)
    }

    /// The register `count` further on.
    #[inline]
    pub fn plus(self, count: u32) -> Operand {
        Operand(self.0 + count as u16)
    }
}

fn inline_floats(ty: Type) -> &'static [u64; 9] {
    match ty {
        Type::F16 | Type::Pf16 => &HALVES,
        Type::I64 | Type::F64 | Type::Mask => &DOUBLES,
        _ => &SINGLES,
    }
}
