//! Clauses as a compiler fills them and an emulator reads them.

use super::*;
use arrayvec::ArrayVec;
use strum::{Display, EnumString, FromRepr};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clause {
    pub header: Header,
    pub tuples: ArrayVec<Tuple, MAX_TUPLES>,
    /// The index in its [`Program`] of the clause that [`Source::Target`] stands for, or zero if nothing reads that.
    pub target: usize,
}

/// FMA runs first. Both read registers as they were before the tuple, and the next tuple sees their results only as
/// passthroughs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuple {
    pub fma: Instruction,
    pub add: Instruction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub operation: Operation,
    /// Those past the op's count are [`Source::Any`].
    pub sources: [Source; 4],
    /// The write through a port. A message's results go to the header's staging registers instead.
    pub dest: Option<Dest>,
}

/// A tuple has one 64-bit FAU value: a pair of uniforms, a special value, or two constants, of which the target is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Register(u8),
    /// This tuple's FMA result.
    Fma,
    PreviousFma,
    PreviousAdd,
    Constant(u32),
    /// A word of the push uniforms. Words 2n and 2n + 1 are a pair.
    Uniform(u8),
    Special {
        value: Special,
        high: bool,
    },
    /// The address of the clause's target.
    Target,
    /// A source that the op ignores.
    Any,
}

/// A value that the hardware supplies. The discriminant is its FAU index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromRepr, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum Special {
    LaneId = 1,
    WarpId,
    CoreId,
    FramebufferSize,
    AtestDatum,
    SamplePositions,
    Blend0 = 8,
    Blend1,
    Blend2,
    Blend3,
    Blend4,
    Blend5,
    Blend6,
    Blend7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dest {
    pub register: u8,
    pub part: Part,
}

/// The part of a result that is written, to the same part of the register. Mesa writes no halves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Low,
    High,
    Whole,
}

/// How many registers a message reads and writes, both from its header's `staging` up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Staging {
    pub reads: u8,
    pub writes: u8,
}

impl Dest {
    pub const fn whole(register: u8) -> Dest {
        Dest { register, part: Part::Whole }
    }
}

impl Instruction {
    pub const NOP: Instruction = Instruction {
        operation: Operation { op: Op::Nop, modifiers: Modifiers::NONE },
        sources: [Source::Any; 4],
        dest: None,
    };

    /// An instruction that writes no register. It takes at most four sources.
    pub fn new(operation: impl Into<Operation>, sources: &[Source]) -> Instruction {
        let mut instruction = Instruction { operation: operation.into(), ..Instruction::NOP };
        instruction.sources[..sources.len()].copy_from_slice(sources);
        instruction
    }

    pub fn writing(self, register: u8) -> Instruction {
        Instruction { dest: Some(Dest::whole(register)), ..self }
    }

    pub fn op(&self) -> Op {
        self.operation.op
    }

    fn commuted(mut self) -> Instruction {
        self.sources.swap(0, 1);
        Instruction { operation: self.operation.commuted(), ..self }
    }

    fn covers(self, other: Instruction) -> bool {
        let mut sources = self.sources.into_iter().zip(other.sources);
        (self.operation, self.dest) == (other.operation, other.dest) && sources.all(|(a, b)| a == b || a == Source::Any)
    }

    /// The sources that its op has.
    pub fn operands(&self) -> &[Source] {
        &self.sources[..self.op().source_count()]
    }
}

impl Tuple {
    pub const NOP: Tuple = Tuple { fma: Instruction::NOP, add: Instruction::NOP };

    pub fn instructions(&self) -> [(Unit, &Instruction); 2] {
        [(Unit::Fma, &self.fma), (Unit::Add, &self.add)]
    }

    /// The registers read through ports, as a mask.
    pub fn reads(&self) -> u64 {
        let sources = self.fma.operands().iter().chain(self.add.operands());
        sources.fold(0, |mask, source| match source {
            Source::Register(register) => mask | register_mask(*register, 1),
            _ => mask,
        })
    }

    /// The registers written through ports, as a mask.
    pub fn writes(&self) -> u64 {
        [self.fma.dest, self.add.dest]
            .into_iter()
            .flatten()
            .fold(0, |mask, dest| mask | register_mask(dest.register, 1))
    }

    /// Where the descriptor that decides this is not a constant, a conversion or blend is taken to be of 32-bit
    /// components, and a texture op to write one register.
    pub fn staging(&self) -> Staging {
        use Op::*;
        let modifiers = self.add.operation.modifiers;
        let (format, Components(components)) = (modifiers.get::<Format>(), modifiers.get());
        let descriptor = match self.add.sources[2] {
            Source::Constant(word) => Some(word),
            _ => None,
        };
        let converted = || match descriptor.and_then(|word| Conversion::unpack(&word.to_le_bytes()).ok()) {
            Some(conversion) if conversion.registers.is_16_bit() => components.div_ceil(2),
            _ => components,
        };
        let (reads, writes) = match self.add.op() {
            Load => (0, modifiers.get::<Bytes>().0.div_ceil(4)),
            Store => (modifiers.get::<Bytes>().0.div_ceil(4), 0),
            Exchange => (1, 1),
            CompareExchange => (2, 1),
            AtomicSend => {
                (u8::from(self.fma.op() == Atomic), 2 * u8::from(self.fma.operation.modifiers.has(Flag::Return)))
            }
            LoadAttribute | LoadAttributeImmediate | LoadImage => (0, format.registers(components)),
            LoadVarying | LoadVaryingImmediate | LoadVaryingSpecial | LoadFlat | LoadFlatImmediate => {
                (0, format.registers(components))
            }
            AttributeAddress | AttributeAddressImmediate | ImageAddress => (0, 3),
            LoadConvert | LoadTile => (0, converted()),
            StoreConvert | StoreTile => (converted(), 0),
            Texture => match descriptor.and_then(TextureOperation::from_word) {
                Some(operation) => (operation.inputs().len() as u8, operation.results()),
                None => (0, 1),
            },
            Texture2d | TextureCube | TextureAtVarying => (0, format.registers(4)),
            Atest | EmitDepthStencil => (0, 1),
            Blend => (4, 0),
            _ => (0, 0),
        };
        Staging { reads, writes }
    }
}

/// The mask of `count` registers from `first` up, without those past the register file.
pub fn register_mask(first: u8, count: u8) -> u64 {
    ((1u64 << count) - 1).unbounded_shl(first.into())
}

impl Clause {
    /// The first tuple that takes the place for a message.
    pub fn message(&self) -> Option<&Tuple> {
        self.tuples.iter().find(|tuple| matches!(tuple.add.op().class(), Class::Message(_)))
    }

    pub fn branch(&self) -> Option<&Instruction> {
        self.tuples.last().map(|tuple| &tuple.add).filter(|add| add.op().class() == Class::Branch)
    }

    /// The clause that its branch can reach, unless that ends the thread or goes to a computed address.
    pub fn branch_target(&self) -> Option<usize> {
        let branch = self.branch().filter(|_| self.header.flow != Flow::End)?;
        (branch.operands().last() == Some(&Source::Target)).then_some(self.target)
    }

    /// Whether they differ only as the encoder may make them: in the order of sources that commute, and in what ignored
    /// sources hold.
    pub fn same_meaning(&self, decoded: &Clause) -> bool {
        let mut instructions =
            self.tuples.iter().zip(&decoded.tuples).flat_map(|(a, b)| [(a.fma, b.fma), (a.add, b.add)]);
        (self.header, self.target, self.tuples.len()) == (decoded.header, decoded.target, decoded.tuples.len())
            && instructions.all(|(a, b)| a.covers(b) || a.op().commutes() && a.commuted().covers(b))
    }

    /// Whether the next clause in memory can run after it.
    pub fn falls_through(&self) -> bool {
        self.header.flow != Flow::End && self.branch().is_none_or(|branch| branch.op() != Op::Jump)
    }
}
