//! Where each encoding has its fields, in its first two words taken as one number.

use super::Flags;
use crate::Generation;

#[derive(Clone, Copy)]
pub struct Field {
    shift: u32,
    width: u32,
}

const fn bits(high: u32, low: u32) -> Field {
    Field { shift: low, width: high - low + 1 }
}

const fn bit(index: u32) -> Field {
    bits(index, index)
}

impl Field {
    #[inline(always)]
    pub fn get(self, word: u64) -> u32 {
        (word >> self.shift & ((1 << self.width) - 1)) as u32
    }

    #[inline(always)]
    pub fn get_signed(self, word: u64) -> i32 {
        (self.get(word) as i32) << (32 - self.width) >> (32 - self.width)
    }

    #[inline(always)]
    pub fn is_set(self, word: u64) -> bool {
        self.get(word) != 0
    }

    #[inline(always)]
    pub fn put(self, value: impl Into<u32>) -> u64 {
        (u64::from(value.into()) & ((1 << self.width) - 1)) << self.shift
    }
}

/// The top bits that select an encoding, and where its opcode is.
#[derive(Clone, Copy)]
pub struct Prefix {
    field: Field,
    value: u32,
    pub opcode: Field,
}

const fn prefix(low: u32, value: u32, opcode: Field) -> Prefix {
    Prefix { field: bits(31, low), value, opcode }
}

impl Prefix {
    #[inline(always)]
    pub fn with(self, opcode: u32) -> u64 {
        self.field.put(self.value) | self.opcode.put(opcode)
    }

    /// The opcode, if the word has this encoding.
    pub fn find(self, word: u64) -> Option<u32> {
        (self.field.get(word) == self.value).then(|| self.opcode.get(word))
    }
}

/// The bit of each flag that an encoding has.
pub type FlagBits = &'static [(Flags, u32)];

#[inline(always)]
pub fn put_flags(places: FlagBits, flags: Flags) -> u64 {
    places.iter().fold(0, |word, &(flag, place)| word | u64::from(flags.contains(flag)) << place)
}

pub fn get_flags(places: FlagBits, word: u64) -> Flags {
    places.iter().filter(|&&(_, place)| word >> place & 1 != 0).map(|&(flag, _)| flag).collect()
}

pub mod scalar {
    use super::*;
    pub const SOP2: Prefix = prefix(30, 0b10, bits(29, 23));
    pub const SOPK: Prefix = prefix(28, 0b1011, bits(27, 23));
    pub const SOP1: Prefix = prefix(23, 0b1_0111_1101, bits(15, 8));
    pub const SOPC: Prefix = prefix(23, 0b1_0111_1110, bits(22, 16));
    pub const SOPP: Prefix = prefix(23, 0b1_0111_1111, bits(22, 16));
    pub const DST: Field = bits(22, 16);
    pub const SRC: [Field; 2] = [bits(7, 0), bits(15, 8)];
    pub const IMMEDIATE: Field = bits(15, 0);
}

pub mod smem {
    use super::*;
    pub const BASE_PAIR: Field = bits(5, 0);
    pub const DST: Field = bits(12, 6);
    /// GFX9: the offset field is a number, not an SGPR.
    pub const HAS_IMMEDIATE: Field = bit(17);
    /// GFX9: the SGPR field is in use.
    pub const HAS_SGPR: Field = bit(14);
    pub const OFFSET: Field = bits(52, 32);
    pub const SGPR: Field = bits(63, 57);

    pub const fn form(generation: Generation) -> Prefix {
        prefix(26, generation.pick(0b11_0000, 0b11_1101), bits(25, 18))
    }

    pub const fn flags(generation: Generation) -> FlagBits {
        generation.pick::<FlagBits>(&[(Flags::GLC, 16)], &[(Flags::GLC, 16), (Flags::DLC, 14)])
    }
}

pub mod vop {
    use super::*;
    pub const VOP2: Prefix = prefix(31, 0, bits(30, 25));
    pub const VOP1: Prefix = prefix(25, 0b011_1111, bits(16, 9));
    pub const VOPC: Prefix = prefix(25, 0b011_1110, bits(24, 17));
    pub const SRC0: Field = bits(8, 0);
    pub const SRC1: Field = bits(16, 9);
    pub const DST: Field = bits(24, 17);
    /// Where the first source is, when its own field holds one of the marks below.
    pub const MOVED_SRC0: Field = bits(39, 32);
    pub const SDWA: u32 = 0xf9;
    pub const DPP: u32 = 0xfa;
    pub const DPP8: u32 = 0xe9;
    pub const DPP8_FETCH_INACTIVE: u32 = 0xea;
    pub const DPP8_LANES: Field = bits(63, 40);
}

pub mod sdwa {
    use super::*;
    pub const DST: Field = bits(42, 40);
    pub const UNUSED: Field = bits(44, 43);
    pub const CLAMP: Field = bit(45);
    pub const OMOD: Field = bits(47, 46);
    /// A compare has these two in place of the four above.
    pub const MASK_DST: Field = bits(46, 40);
    pub const HAS_MASK_DST: Field = bit(47);
    pub const SELECT: [Field; 2] = [bits(50, 48), bits(58, 56)];
    pub const SIGN_EXTEND: [Field; 2] = [bit(51), bit(59)];
    pub const NEG: [Field; 2] = [bit(52), bit(60)];
    pub const ABS: [Field; 2] = [bit(53), bit(61)];
    pub const SCALAR: [Field; 2] = [bit(55), bit(63)];
}

pub mod dpp {
    use super::*;
    pub const PATTERN: Field = bits(48, 40);
    pub const FETCH_INACTIVE: Field = bit(50);
    pub const BOUND_CONTROL: Field = bit(51);
    pub const NEG: [Field; 2] = [bit(52), bit(54)];
    pub const ABS: [Field; 2] = [bit(53), bit(55)];
    pub const BANK_MASK: Field = bits(59, 56);
    pub const ROW_MASK: Field = bits(63, 60);
}

pub mod vop3 {
    use super::*;
    pub const DST: Field = bits(7, 0);
    pub const ABS: Field = bits(10, 8);
    pub const OP_SEL: Field = bits(14, 11);
    /// An op with a carry has this in place of the two above.
    pub const CARRY: Field = bits(14, 8);
    pub const CLAMP: Field = bit(15);
    pub const SRC: [Field; 3] = [bits(40, 32), bits(49, 41), bits(58, 50)];
    pub const OMOD: Field = bits(60, 59);
    pub const NEG: Field = bits(63, 61);
    pub const PACKED_OP_SEL: Field = bits(13, 11);
    pub const PACKED_OP_SEL_HI: Field = bits(60, 59);
    pub const PACKED_OP_SEL_HI_2: Field = bit(14);

    pub const fn form(generation: Generation) -> Prefix {
        prefix(26, generation.pick(0b11_0100, 0b11_0101), bits(25, 16))
    }

    pub const fn packed_form(generation: Generation) -> Prefix {
        prefix(23, generation.pick(0b1_1010_0111, 0b1_1001_1000), bits(22, 16))
    }
}

pub mod ds {
    use super::*;
    pub const OFFSET: Field = bits(15, 0);
    pub const ADDRESS: Field = bits(39, 32);
    pub const DATA: [Field; 2] = [bits(47, 40), bits(55, 48)];
    pub const DST: Field = bits(63, 56);

    pub const fn form(generation: Generation) -> Prefix {
        prefix(26, 0b11_0110, generation.pick(bits(24, 17), bits(25, 18)))
    }
}

/// What buffer, global, scratch and image instructions share.
pub mod vmem {
    use super::*;
    pub const ADDRESS: Field = bits(39, 32);
    pub const DATA: Field = bits(47, 40);
    pub const RESOURCE_QUAD: Field = bits(52, 48);
}

pub mod mubuf {
    use super::*;
    pub const FORM: Prefix = prefix(26, 0b11_1000, bits(25, 18));
    pub const OFFSET: Field = bits(11, 0);
    pub const SCALAR_OFFSET: Field = bits(63, 56);

    pub const fn flags(generation: Generation) -> FlagBits {
        generation.pick::<FlagBits>(
            &[(Flags::OFFEN, 12), (Flags::IDXEN, 13), (Flags::GLC, 14), (Flags::SLC, 17)],
            &[(Flags::OFFEN, 12), (Flags::IDXEN, 13), (Flags::GLC, 14), (Flags::DLC, 15), (Flags::SLC, 54)],
        )
    }
}

pub mod flat {
    use super::*;
    pub const FORM: Prefix = prefix(26, 0b11_0111, bits(24, 18));
    pub const SEGMENT: Field = bits(15, 14);
    pub const SCRATCH: u32 = 1;
    pub const GLOBAL: u32 = 2;
    pub const BASE: Field = bits(54, 48);
    pub const DST: Field = bits(63, 56);
    /// In the base's field on GFX10: neither an SGPR nor a VGPR.
    pub const NO_ADDRESS: u32 = 0x7f;

    pub const fn no_base(generation: Generation) -> u32 {
        generation.pick(0x7f, 0x7d)
    }

    pub const fn offset(generation: Generation) -> Field {
        generation.pick(bits(12, 0), bits(11, 0))
    }

    pub const fn flags(generation: Generation) -> FlagBits {
        generation.pick::<FlagBits>(
            &[(Flags::GLC, 16), (Flags::SLC, 17)],
            &[(Flags::GLC, 16), (Flags::SLC, 17), (Flags::DLC, 12)],
        )
    }
}

pub mod mimg {
    use super::*;
    pub const FORM: Prefix = prefix(26, 0b11_1100, bits(24, 18));
    pub const OPCODE_TOP: Field = bit(0);
    pub const EXTRA_WORDS: Field = bits(2, 1);
    pub const DIM: Field = bits(5, 3);
    pub const DMASK: Field = bits(11, 8);
    /// GFX9's stand-in for the dimension.
    pub const LAYERS: Field = bit(14);
    pub const SAMPLER_QUAD: Field = bits(57, 53);

    pub const fn flags(generation: Generation) -> FlagBits {
        use Flags as F;
        generation.pick::<FlagBits>(
            &[(F::UNORM, 12), (F::GLC, 13), (F::SLC, 25), (F::A16, 15), (F::D16, 63)],
            &[(F::UNORM, 12), (F::GLC, 13), (F::SLC, 25), (F::DLC, 7), (F::A16, 62), (F::D16, 63)],
        )
    }
}
