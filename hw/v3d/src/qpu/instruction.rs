//! An instruction as the compiler builds it and the emulator reads it.

use super::{Op, Signals};
use crate::Version;
use strum::{Display, EnumIter, EnumString, FromRepr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    Alu(Alu),
    Branch(Branch),
}

const _: () = assert!(size_of::<Instruction>() <= 32);

impl Instruction {
    pub const NOP: Instruction = Instruction::Alu(Alu::NOP);

    /// How many words this takes from the uniform stream. More than one breaks a rule.
    pub fn uniforms_consumed(&self) -> usize {
        match self {
            Instruction::Alu(alu) => alu.uniforms_consumed(),
            Instruction::Branch(branch) => usize::from(branch.consumes_uniform()),
        }
    }
}

/// An operation on each ALU, and signals. All operands are read before anything is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alu {
    pub add: Operation,
    pub mul: Operation,
    pub signals: Signals,
    /// Where the signal writes, if it is one of [`Signals::WITH_DEST`].
    pub signal_dest: Dest,
    /// With [`Signals::ROTATE`], the number of lanes, or 0 to take it from r5.
    pub rotate: u8,
}

impl Alu {
    pub const NOP: Alu =
        Alu { add: Operation::NOP, mul: Operation::NOP, signals: Signals::empty(), signal_dest: Dest::None, rotate: 0 };

    pub fn operations(&self) -> [&Operation; 2] {
        [&self.add, &self.mul]
    }

    /// What both ALUs read.
    pub fn sources(&self) -> impl Iterator<Item = Source> {
        self.operations().into_iter().flat_map(Operation::sources)
    }

    /// What the add ALU, the mul ALU and the signal write by name.
    pub fn dests(&self) -> [Dest; 3] {
        [self.add.dest, self.mul.dest, self.signal_dest]
    }

    pub fn writes(&self, dest: impl Into<Dest>) -> bool {
        self.dests().contains(&dest.into())
    }

    pub fn uniforms_consumed(&self) -> usize {
        let by_dest = self.dests().into_iter().filter(|dest| dest.magic().is_some_and(Magic::consumes_uniform));
        (self.signals & Signals::UNIFORM_CONSUMERS).bits().count_ones() as usize + by_dest.count()
    }
}

/// What one ALU does. Operands past the op's count are ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    pub op: Op,
    pub dest: Dest,
    pub pack: Pack,
    pub a: Operand,
    pub b: Operand,
    /// The lanes to write, by the flags from before this instruction.
    pub condition: Condition,
    pub flags: FlagWrite,
}

impl Operation {
    pub const NOP: Operation = Operation::new(Op::Nop, Dest::None, Operand::UNUSED, Operand::UNUSED);

    /// An unconditional operation that leaves the flags alone.
    pub const fn new(op: Op, dest: Dest, a: Operand, b: Operand) -> Operation {
        Operation { op, dest, pack: Pack::None, a, b, condition: Condition::Always, flags: FlagWrite::None }
    }

    pub fn is_nop(&self) -> bool {
        self.op == Op::Nop
    }

    pub fn sources(&self) -> impl Iterator<Item = Source> + use<> {
        [self.a.source, self.b.source].into_iter().take(self.op.operand_count())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub source: Source,
    pub unpack: Unpack,
}

impl Operand {
    /// What the decoder puts in an operand that the op does not have.
    pub const UNUSED: Operand = Operand { source: Source::Rf(0), unpack: Unpack::None };
}

impl From<Source> for Operand {
    fn from(source: Source) -> Operand {
        Operand { source, unpack: Unpack::None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Rf(u8),
    /// r0 to r5, on 4.2 only.
    Accumulator(u8),
    Immediate(SmallImmediate),
}

/// One of the 48 constants that fit in an instruction: -16 to 15, and the floats 2^-8 to 2^7.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SmallImmediate(pub(super) u8);

impl SmallImmediate {
    pub(super) const COUNT: u8 = 48;
    const FIRST_FLOAT: u32 = 32;
    const LEAST_EXPONENT: u32 = 127 - 8;

    /// The immediate with exactly these bits, if there is one.
    pub const fn new(bits: u32) -> Option<SmallImmediate> {
        let exponent = (bits >> 23).wrapping_sub(Self::LEAST_EXPONENT);
        if bits.wrapping_add(16) < 32 {
            Some(SmallImmediate(bits as u8 & 31))
        } else if bits << 9 == 0 && exponent < 16 {
            Some(SmallImmediate((Self::FIRST_FLOAT + exponent) as u8))
        } else {
            None
        }
    }

    pub fn all() -> impl Iterator<Item = SmallImmediate> {
        (0..Self::COUNT).map(SmallImmediate)
    }

    /// Its place in [`SmallImmediate::all`].
    pub const fn index(self) -> u8 {
        self.0
    }

    pub const fn bits(self) -> u32 {
        match (self.0 as u32).checked_sub(Self::FIRST_FLOAT) {
            Some(exponent) => (exponent + Self::LEAST_EXPONENT) << 23,
            None => ((self.0 as i32) << 27 >> 27) as u32,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dest {
    None,
    Rf(u8),
    /// r0 to r5, on 4.2 only. A write to r5 spreads each quad's first lane over that quad.
    Accumulator(u8),
    Magic(Magic),
}

impl Dest {
    pub fn magic(self) -> Option<Magic> {
        match self {
            Dest::Magic(magic) => Some(magic),
            _ => None,
        }
    }
}

impl From<Magic> for Dest {
    fn from(magic: Magic) -> Dest {
        Dest::Magic(magic)
    }
}

/// A destination that is a unit's input rather than a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString, FromRepr)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum Magic {
    /// 7.1: spreads each quad's first lane over that quad of rf0.
    Quad = 5,
    Tlb = 7,
    Tlbu,
    Unifa,
    Tmud = 11,
    Tmua,
    Tmuau,
    Vpm,
    Vpmu,
    Sync,
    Syncu,
    Syncb,
    /// This and the next five are 4.2's legacy SFU, which answers in r4.
    Recip,
    Rsqrt,
    Exp,
    Log,
    Sin,
    Rsqrt2,
    Tmuc = 32,
    Tmus,
    Tmut,
    Tmur,
    Tmui,
    Tmub,
    Tmudref,
    Tmuoff,
    Tmuscm,
    Tmusf,
    Tmuslod,
    Tmuhs,
    Tmuhscm,
    Tmuhsf,
    Tmuhslod,
    /// Spreads lane 0 over all of r5 (4.2) or rf0 (7.1).
    Rep = 55,
}

impl Magic {
    pub fn exists(self, version: Version) -> bool {
        match version {
            Version::V42 => self != Magic::Quad,
            Version::V71 => !self.is_sfu(),
        }
    }

    pub fn is_tmu(self) -> bool {
        (Magic::Tmud..=Magic::Tmuau).contains(&self) || (Magic::Tmuc..=Magic::Tmuhslod).contains(&self)
    }

    /// Whether this is the last write of a TMU lookup.
    pub fn launches_tmu(self) -> bool {
        matches!(self, Magic::Tmua | Magic::Tmuau | Magic::Tmus) || (Magic::Tmuscm..=Magic::Tmuhslod).contains(&self)
    }

    pub fn is_sfu(self) -> bool {
        (Magic::Recip..=Magic::Rsqrt2).contains(&self)
    }

    pub fn is_sync(self) -> bool {
        matches!(self, Magic::Sync | Magic::Syncu | Magic::Syncb)
    }

    pub fn consumes_uniform(self) -> bool {
        matches!(self, Magic::Tmuau | Magic::Tlbu | Magic::Vpmu | Magic::Syncu)
    }
}

/// Converts a float result to f16 and writes one half of the destination, keeping the other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, EnumIter)]
pub enum Pack {
    #[default]
    None,
    #[strum(serialize = "l")]
    Low,
    #[strum(serialize = "h")]
    High,
}

/// A conversion of an operand as it is read. [`Op::accepts`] says which an op has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, EnumIter)]
pub enum Unpack {
    #[default]
    None,
    #[strum(serialize = "abs")]
    Abs,
    /// The low half, as f16.
    #[strum(serialize = "l")]
    Low,
    /// The high half, as f16.
    #[strum(serialize = "h")]
    High,
    /// Clamped to [0, 1].
    #[strum(serialize = "sat")]
    Saturate,
    /// Clamped to [-1, 1].
    #[strum(serialize = "nsat")]
    SignedSaturate,
    #[strum(serialize = "max0")]
    MaxZero,
    #[strum(serialize = "ul")]
    UnsignedLow,
    #[strum(serialize = "uh")]
    UnsignedHigh,
    #[strum(serialize = "il")]
    SignedLow,
    #[strum(serialize = "ih")]
    SignedHigh,
    /// An f32, as f16 in both halves.
    #[strum(serialize = "ff")]
    ReplicateFloat,
    #[strum(serialize = "ll")]
    ReplicateLow,
    #[strum(serialize = "hh")]
    ReplicateHigh,
    #[strum(serialize = "swp")]
    Swap,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, FromRepr)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum Condition {
    IfA,
    IfB,
    IfNa,
    IfNb,
    #[default]
    Always,
}

/// How an operation's zero, negative or carry test changes the flags. A push moves A to B and puts the test in A.
/// `And*` is A = A && t and `Nor*` is A = !(A || t), where t is the test, or its negation after an extra `n`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, FromRepr)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum FlagWrite {
    #[default]
    None,
    PushZ,
    PushN,
    PushC,
    AndZ,
    AndNz,
    NorNz,
    NorZ,
    AndN,
    AndNn,
    NorNn,
    NorN,
    AndC,
    AndNc,
    NorNc,
    NorC,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagTest {
    Zero,
    Negative,
    Carry,
}

impl FlagWrite {
    pub fn test(self) -> Option<FlagTest> {
        use FlagWrite::*;
        match self {
            None => Option::None,
            PushZ | AndZ | AndNz | NorNz | NorZ => Some(FlagTest::Zero),
            PushN | AndN | AndNn | NorNn | NorN => Some(FlagTest::Negative),
            PushC | AndC | AndNc | NorNc | NorC => Some(FlagTest::Carry),
        }
    }

    pub fn is_push(self) -> bool {
        matches!(self, FlagWrite::PushZ | FlagWrite::PushN | FlagWrite::PushC)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Branch {
    pub condition: BranchCondition,
    pub lanes: BranchLanes,
    pub target: Target,
    /// Bytes from the instruction after the delay slots, or the address for an absolute target.
    pub offset: i32,
    /// Where a taken branch moves the uniform stream. An absolute or relative target is the stream's next word, which
    /// is consumed taken or not; a relative one counts bytes from after that word.
    pub uniforms: Option<Target>,
    /// The register of either [`Target::Register`].
    pub register: u8,
    /// Whether to save the return address in the link register.
    pub link: bool,
}

impl Branch {
    /// A relative branch from instruction index `from` to `to`, which moves the uniform stream by its uniform.
    pub fn relative(condition: BranchCondition, from: usize, to: usize) -> Branch {
        Branch {
            condition,
            lanes: BranchLanes::All,
            target: Target::Relative,
            offset: (to as i32 - (from + 1 + super::BRANCH_DELAY_SLOTS) as i32) * 8,
            uniforms: Some(Target::Relative),
            register: 0,
            link: false,
        }
    }

    /// The index that a relative branch at index `from` goes to.
    pub fn target_index(&self, from: usize) -> Option<isize> {
        let after_slots = (from + 1 + super::BRANCH_DELAY_SLOTS) as isize;
        (self.target == Target::Relative).then(|| after_slots + self.offset as isize / 8)
    }

    pub fn consumes_uniform(&self) -> bool {
        matches!(self.uniforms, Some(Target::Absolute | Target::Relative))
    }

    pub fn reads_register(&self) -> bool {
        self.target == Target::Register || self.uniforms == Some(Target::Register)
    }
}

/// A test of flag A: in lane 0, in all lanes or in any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, FromRepr)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum BranchCondition {
    Always,
    A0 = 2,
    Na0,
    AllA,
    AnyNa,
    AnyA,
    AllNa,
}

/// The lanes that an all or any condition looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, FromRepr)]
#[repr(u8)]
pub enum BranchLanes {
    All,
    /// Those whose multisample flags are not zero.
    #[strum(serialize = "p")]
    LivePixels,
    /// Those in a quad with such a lane.
    #[strum(serialize = "q")]
    LiveQuads,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr)]
#[repr(u8)]
pub enum Target {
    Absolute,
    Relative,
    Link,
    Register,
}
