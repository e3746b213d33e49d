//! All that an op can be told besides where its sources are, packed so that the encoder compares whole sets at once.

use std::{fmt, ops::BitOr};
use strum::{EnumIter, FromRepr, VariantNames};

/// A set of modifiers, joined with `|`: `neg(0) | Lanes::H1.of(1) | Round::Zero`. Empty, it has every default.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(C, packed(4))]
pub struct Modifiers(pub(super) u128);

/// Each source has a byte: five bits of [`Lanes`], then these.
const ABS: u128 = 0x20;
const NEG: u128 = 0x40;
const NOT: u128 = 0x80;

/// Takes a float source's magnitude.
#[inline(always)]
pub const fn abs(source: usize) -> Modifiers {
    Modifiers(ABS << (8 * source))
}

/// Negates a float source, after `abs`.
#[inline(always)]
pub const fn neg(source: usize) -> Modifiers {
    Modifiers(NEG << (8 * source))
}

/// Inverts a source's bits.
pub const fn not(source: usize) -> Modifiers {
    Modifiers(NOT << (8 * source))
}

impl Modifiers {
    pub const NONE: Modifiers = Modifiers(0);

    #[inline(always)]
    pub(super) const fn bits(self) -> u128 {
        self.0
    }

    #[inline(always)]
    pub fn get<A: Attribute>(self) -> A {
        A::from_code(A::PLACE.get(self))
    }

    /// Replaces one attribute's value.
    #[inline(always)]
    pub fn with<A: Attribute>(self, value: A) -> Modifiers {
        Modifiers(self.0 & !A::PLACE.mask()) | value
    }

    /// Whether a [`Flag`], or a source's `abs`, `neg` or `not`, is set.
    #[inline(always)]
    pub fn has(self, flag: impl Into<Modifiers>) -> bool {
        self.0 & flag.into().0 != 0
    }

    pub fn without(self, flags: impl Into<Modifiers>) -> Modifiers {
        Modifiers(self.0 & !flags.into().0)
    }

    #[inline(always)]
    pub fn lanes(self, source: usize) -> Lanes {
        Lanes::from_repr((self.0 >> (8 * source)) as u8 & 0x1f).unwrap_or_default()
    }

    /// The modifiers once two sources have changed places.
    pub fn swap_sources(self, a: usize, b: usize) -> Modifiers {
        let mut bytes = self.bits().to_le_bytes();
        bytes.swap(a, b);
        Modifiers(u128::from_le_bytes(bytes))
    }

    /// The words that follow an op's name in assembly.
    pub(super) fn names(self) -> impl Iterator<Item = String> {
        let attributes = ATTRIBUTES.iter().filter_map(move |(place, names)| {
            let code = usize::from(place.get(self));
            (code != 0).then(|| match names {
                Names::Listed(names) => names.get(code).copied().unwrap_or("?").to_owned(),
                Names::Counted(prefix) => format!("{prefix}{code}"),
            })
        });
        let flags = Flag::VARIANTS.iter().enumerate().filter(move |(bit, _)| self.0 >> (FLAGS + *bit as u32) & 1 != 0);
        attributes.chain(flags.map(|(_, &name)| name.to_owned()))
    }

    pub(super) fn named(name: &str) -> Option<Modifiers> {
        let attribute = ATTRIBUTES.iter().find_map(|(place, names)| {
            let code = match names {
                Names::Listed(names) => names.iter().position(|&listed| listed == name)?,
                Names::Counted(prefix) => name.strip_prefix(prefix)?.parse().ok()?,
            };
            (code >> place.width == 0).then_some((code as u128) << place.shift)
        });
        let flag = || Flag::VARIANTS.iter().position(|&flag| flag == name).map(|bit| 1 << (FLAGS + bit as u32));
        attribute.or_else(flag).map(Modifiers)
    }

    pub(super) fn named_for_source(name: &str, source: usize) -> Option<Modifiers> {
        let lanes = Lanes::VARIANTS.iter().position(|&lanes| lanes == name).map(|code| code as u128);
        let flag = || SOURCE_FLAGS.into_iter().find(|&(_, flag)| flag == name).map(|(bit, _)| bit);
        lanes.or_else(flag).map(|bits| Modifiers(bits << (8 * source)))
    }

    /// The words that follow a source in assembly.
    pub(super) fn source_names(self, source: usize) -> impl Iterator<Item = &'static str> {
        let lanes = self.lanes(source);
        let flags = SOURCE_FLAGS.into_iter().filter(move |(bit, _)| self.0 >> (8 * source) & bit != 0);
        (lanes != Lanes::All).then(|| Lanes::VARIANTS[lanes as usize]).into_iter().chain(flags.map(|(_, name)| name))
    }
}

const SOURCE_FLAGS: [(u128, &str); 3] = [(ABS, "abs"), (NEG, "neg"), (NOT, "not")];

impl<T: Into<Modifiers>> BitOr<T> for Modifiers {
    type Output = Modifiers;

    #[inline(always)]
    fn bitor(self, other: T) -> Modifiers {
        Modifiers(self.0 | other.into().0)
    }
}

impl fmt::Debug for Modifiers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let sources = (0..4).flat_map(|source| self.source_names(source).map(move |name| format!("{name}({source})")));
        f.debug_set().entries(self.names().chain(sources)).finish()
    }
}

/// The part of a source that an op reads. `H10` puts half 1 in the low half and half 0 in the high half, and `B21`
/// does so with bytes 2 and 1. `H0` and `B0` repeat one part. An op on wider elements widens what is selected, and an
/// op that always reads a part, such as a shift count, must name one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, EnumIter, FromRepr, VariantNames)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
#[rustfmt::skip]
pub enum Lanes {
    #[default]
    All, H0, H1, H10,
    B0, B10, B20, B30, B01, B1, B21, B31, B02, B12, B2, B32, B03, B13, B23, B3,
    B1032, B3210,
}

impl Lanes {
    pub const fn of(self, source: usize) -> Modifiers {
        Modifiers(self.bits() << (8 * source))
    }

    #[inline(always)]
    pub(super) const fn bits(self) -> u128 {
        self as u128
    }

    pub fn selects_bytes(self) -> bool {
        self as u8 >= Lanes::B0 as u8
    }

    /// Which of the source's bytes lands in each byte, lowest first.
    pub fn bytes(self) -> [u8; 4] {
        match self {
            Lanes::All => [0, 1, 2, 3],
            Lanes::H0 => [0, 1, 0, 1],
            Lanes::H1 => [2, 3, 2, 3],
            Lanes::H10 => [2, 3, 0, 1],
            Lanes::B1032 => [1, 0, 3, 2],
            Lanes::B3210 => [3, 2, 1, 0],
            pair => {
                let index = pair as u8 - Lanes::B0 as u8;
                [index % 4, index % 4, index / 4, index / 4]
            }
        }
    }
}

/// How the first source's selector compares with the second's. Some ops keep a modifier in that, so the encoder adds
/// it to the set that it looks up.
#[derive(Clone, Copy)]
pub(super) enum Order {
    Below = 1,
    Same = 2,
    Above = 4,
}

impl Order {
    pub const MASK: u128 = 7 << 32;

    pub const fn bits(self) -> u128 {
        (self as u128) << 32
    }
}

/// The bits of [`Modifiers`] that hold an attribute.
#[derive(Clone, Copy)]
pub struct Place {
    shift: u32,
    width: u32,
}

impl Place {
    #[inline(always)]
    fn mask(self) -> u128 {
        ((1 << self.width) - 1) << self.shift
    }

    #[inline(always)]
    fn get(self, modifiers: Modifiers) -> u8 {
        ((modifiers.0 & self.mask()) >> self.shift) as u8
    }
}

/// A modifier with several values, of which an instruction has one.
pub trait Attribute: Copy + Into<Modifiers> {
    const PLACE: Place;
    fn from_code(code: u8) -> Self;
}

enum Names {
    Listed(&'static [&'static str]),
    Counted(&'static str),
}

macro_rules! joins {
    ($name:ident) => {
        impl From<$name> for Modifiers {
            #[inline(always)]
            fn from(value: $name) -> Modifiers {
                Modifiers(value.bits())
            }
        }

        impl<T: Into<Modifiers>> BitOr<T> for $name {
            type Output = Modifiers;

            #[inline(always)]
            fn bitor(self, other: T) -> Modifiers {
                Modifiers::from(self) | other
            }
        }
    };
}

macro_rules! attributes {
    (
        $($(#[$doc:meta])* enum $name:ident @ $shift:literal + $width:literal { $($variants:tt)* })*
        ;
        $($(#[$number_doc:meta])* struct $number:ident $prefix:literal @ $number_shift:literal + $number_width:literal)*
    ) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, FromRepr, VariantNames)]
            #[strum(serialize_all = "snake_case")]
            #[repr(u8)]
            pub enum $name { #[default] $($variants)* }

            impl $name {
                #[inline(always)]
                pub(super) const fn bits(self) -> u128 {
                    (self as u128) << $shift
                }
            }

            impl Attribute for $name {
                const PLACE: Place = Place { shift: $shift, width: $width };

                #[inline(always)]
                fn from_code(code: u8) -> $name {
                    $name::from_repr(code).unwrap_or_default()
                }
            }

            joins!($name);
        )*
        $(
            $(#[$number_doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub struct $number(pub u8);

            impl $number {
                #[inline(always)]
                pub(super) const fn bits(self) -> u128 {
                    (self.0 as u128) << $number_shift
                }
            }

            impl Attribute for $number {
                const PLACE: Place = Place { shift: $number_shift, width: $number_width };

                #[inline(always)]
                fn from_code(code: u8) -> $number {
                    $number(code)
                }
            }

            joins!($number);
        )*

        static ATTRIBUTES: &[(Place, Names)] = &[
            $(($name::PLACE, Names::Listed($name::VARIANTS)),)*
            $(($number::PLACE, Names::Counted($prefix)),)*
        ];
    };
}

attributes! {
    /// `Ne` holds for NaN, and `Differs` does not.
    enum Condition @ 35 + 3 { Always, Eq, Ne, Gt, Ge, Lt, Le, Differs }
    enum Round @ 38 + 3 { Even, Up, Down, Zero, Away }
    /// To [0, infinity], [-1, 1] or [0, 1]. NaN gives the lower bound.
    enum Clamp @ 41 + 2 { Unclamped, Positive, SignedUnit, Unit }
    /// What a comparison gives when it holds: 1, 1.0 or all ones.
    enum Truth @ 43 + 2 { One, FloatOne, Mask }
    enum Logic @ 45 + 2 { Or, And, Xor }
    /// When a multiplexer takes its first source. `Bitwise` takes it wherever the third has ones.
    enum Test @ 47 + 2 { IfZero, IfNegative, IfFloatZero, Bitwise }
    /// `ZeroWins` makes zero times anything zero, and `LeftWins` makes such a product its first factor.
    enum Product @ 49 + 2 { Ieee, ZeroWins, LeftWins }
    enum Extend @ 51 + 2 { Unextended, Zext, Sext }
    /// A `Uniform` address is a byte offset and a buffer's index. `Workgroup` and `Thread` take a byte offset and zero.
    enum Segment @ 53 + 3 { Global, Workgroup, Stream, Uniform, Thread }
    /// `Decrement` is for `atomic_one`, where `Add` increments.
    enum Atomic @ 56 + 4 { NotAtomic, Add, Decrement, Smin, Smax, Umin, Umax, BitAnd, BitOr, BitXor }
    /// The type in the registers. `Auto` is 32 bits of the memory format's own kind.
    enum Format @ 60 + 3 { Auto, F16, F32, S32, U32, S16, U16 }
    /// The aligned lanes among which an op looks.
    enum Group @ 63 + 2 { Warp, Pair, Quad }
    /// What a permutation reads from an inactive lane.
    enum Inactive @ 65 + 3 { ElseZero, ElseOnes, ElseOne, ElseSmin, ElseSmax, ElseFloatOne, ElseNegInf, ElseInf }
    enum Table @ 68 + 2 { Attributes, Varyings }
    /// Where a varying is interpolated. `Retrieve` reuses the position that an earlier load stored.
    enum Position @ 70 + 3 { Center, Centroid, Sample, Explicit, Retrieve }
    /// What a varying load does to the stored position.
    enum Update @ 73 + 2 { Store, Conditional, Clobber }
    enum Varying @ 75 + 2 { Generic, PointCoord, FragW, FragZ }
    ;
    /// The size of a load or store: 1, 2, 3, 4, 6, 8, 12 or 16.
    struct Bytes "bytes" @ 77 + 5
    /// 1 to 4.
    struct Components "v" @ 82 + 3
    /// An attribute or a varying.
    struct Index "index" @ 85 + 8
    struct Texture "texture" @ 93 + 8
    struct Sampler "sampler" @ 101 + 8
    /// How far an addend is shifted left, 0 to 7.
    struct Scale "scale" @ 109 + 3
}

const FLAGS: u32 = 112;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Flag {
    /// Allowed only where it changes the result.
    Unsigned,
    Saturate,
    /// Shifts right, not left.
    Right,
    /// Inverts the result's bits.
    Invert,
    /// Splits a float so that its mantissa is in [0.75, 1.5).
    Log,
    /// Splits a float so that its mantissa is in [0.25, 1), and halves the exponent.
    Sqrt,
    /// Counts modulo the element's width.
    Wrap,
    PropagateNan,
    /// The atomic gives its old value.
    Return,
    /// Reads the lane at this one's index xor the second source.
    Butterfly,
    /// Helper lanes may leave the texture op out.
    Skip,
    ZeroLod,
    Depth,
    Stencil,
}

impl Flag {
    #[inline(always)]
    pub(super) const fn bits(self) -> u128 {
        1 << (FLAGS + self as u32)
    }
}

joins!(Flag);

impl Condition {
    /// The same test with its operands exchanged.
    pub fn mirrored(self) -> Condition {
        match self {
            Condition::Gt => Condition::Lt,
            Condition::Ge => Condition::Le,
            Condition::Lt => Condition::Gt,
            Condition::Le => Condition::Ge,
            symmetric => symmetric,
        }
    }
}

impl Group {
    pub fn lanes(self) -> usize {
        match self {
            Group::Pair => 2,
            Group::Quad => 4,
            Group::Warp => super::LANES,
        }
    }
}

impl Inactive {
    pub fn value(self) -> u32 {
        [0, u32::MAX, 1, 0x8000_0000, 0x7fff_ffff, 0x3f80_0000, 0xff80_0000, 0x7f80_0000][self as usize]
    }
}

impl Format {
    /// The registers that hold so many components.
    pub fn registers(self, components: u8) -> u8 {
        if matches!(self, Format::F16 | Format::S16 | Format::U16) { components.div_ceil(2) } else { components }
    }
}
