//! Between the values that a [`Clause`] names and the ports, FAU indices and selectors that reach them.

use super::{
    constants::{self, Constant, Seat, Wanted, Word},
    ports::Ports,
    *,
};
use arrayvec::ArrayVec;

/// A clause with every choice made, as its quadwords hold it.
#[derive(Clone, Debug, PartialEq)]
pub struct Placed {
    pub header: Header,
    pub tuples: ArrayVec<PlacedTuple, MAX_TUPLES>,
    pub(super) constants: ArrayVec<Constant, { MAX_TUPLES + 2 }>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlacedTuple {
    pub(super) ports: Ports,
    /// The words of [`Operation::encode`].
    pub fma: u32,
    pub add: u32,
}

/// What a tuple needs of its FAU value.
enum Fau {
    Index(u8),
    Constants(Wanted),
}

const FAU_ZERO: u8 = 0;
const FAU_UNIFORMS: u8 = 0x80;
/// The FAU index of each constant, to which its low four bits are added.
const FAU_CONSTANTS: [u8; constants::MAX_CONSTANTS] = [0x40, 0x50, 0x60, 0x70, 0x20, 0x30];
const OFFSET_MASK: u64 = 0x0fff_ffff << 32;

impl Clause {
    /// Fails if it cannot be encoded. [`Clause::check`] knows the rules that an encodable clause may still break. The
    /// target is left at the clause itself, and does not change its size.
    pub fn place(&self) -> Result<Placed, Rule> {
        let last = self.tuples.last().ok_or(Rule::Encoding)?;
        let faus = self.tuples.iter().map(Tuple::fau).collect::<Result<ArrayVec<Fau, MAX_TUPLES>, Rule>>()?;
        let (constants, seats) = arrange(&faus)?;
        let mut placed = Placed { header: self.header, tuples: ArrayVec::new(), constants };
        for (index, (tuple, seat)) in self.tuples.iter().zip(seats).enumerate() {
            let (fau, low) = match &faus[index] {
                Fau::Index(index) => (*index, Some(0)),
                Fau::Constants(_) => (FAU_CONSTANTS[seat.slot] | seat.low.unwrap_or(0) as u8 & 15, seat.low),
            };
            let previous = index.checked_sub(1).map_or(last, |index| &self.tuples[index]);
            let ports = Ports { fau, reads: tuple.ports()?, fma: previous.fma.dest, add: previous.add.dest };
            let [fma, add] = tuple.instructions().map(|(unit, instruction)| instruction.encode(unit, &ports, low));
            placed.tuples.push(PlacedTuple { ports, fma: fma?, add: add? });
        }
        Ok(placed)
    }

    /// Whether its constants fit beside its tuples, which is quicker to learn than all that `place` finds.
    pub fn constants_fit(&self) -> bool {
        let faus = self.tuples.iter().map(Tuple::fau).collect::<Result<ArrayVec<Fau, MAX_TUPLES>, Rule>>();
        faus.is_ok_and(|faus| arrange(&faus).is_ok())
    }
}

fn arrange(faus: &[Fau]) -> Result<(ArrayVec<Constant, { MAX_TUPLES + 2 }>, [Seat; MAX_TUPLES]), Rule> {
    let wanted = faus.iter().map(|fau| match fau {
        Fau::Index(_) => Wanted::new(),
        Fau::Constants(words) => words.clone(),
    });
    constants::arrange(&wanted.collect::<ArrayVec<Wanted, MAX_TUPLES>>())
}

impl Tuple {
    /// Whether one FAU value serves both instructions.
    pub fn fau_fits(&self) -> bool {
        self.fau().is_ok()
    }

    fn fau(&self) -> Result<Fau, Rule> {
        let mut index = (self.add.op() == Op::Atest).then_some(Special::AtestDatum as u8);
        let mut words = Wanted::new();
        for (unit, instruction) in self.instructions() {
            for source in instruction.operands() {
                let (needed, word) = match *source {
                    Source::Constant(0) if instruction.operation.has_free_zero(unit) => continue,
                    Source::Constant(word) => (None, Some(Word::Literal(word))),
                    Source::Target => (None, Some(Word::Target)),
                    Source::Uniform(word) => (Some(FAU_UNIFORMS | (word / 2)), None),
                    Source::Special { value, .. } => (Some(value as u8), None),
                    _ => continue,
                };
                if needed.is_some_and(|needed| *index.get_or_insert(needed) != needed)
                    || word.is_some_and(|word| !words.contains(&word) && words.try_push(word).is_err())
                {
                    return Err(Rule::OneFau);
                }
            }
        }
        match (index, words.as_slice()) {
            (Some(index), []) => Ok(Fau::Index(index)),
            (Some(_), _) => Err(Rule::OneFau),
            (None, [] | [Word::Literal(0)]) => Ok(Fau::Index(FAU_ZERO)),
            (None, _) => Ok(Fau::Constants(words)),
        }
    }

    /// Ports go to registers in the order of their first use, since FMA's first two sources cannot use port 2.
    fn ports(&self) -> Result<[Option<u8>; 3], Rule> {
        let mut ports = [None; 3];
        for source in self.fma.operands().iter().chain(self.add.operands()) {
            if let Source::Register(register) = *source {
                let port = ports.iter_mut().find(|port| port.is_none_or(|held| held == register));
                *port.ok_or(Rule::Ports)? = Some(register);
            }
        }
        let dests = [self.fma.dest, self.add.dest].map(|dest| dest.map(|dest| dest.register));
        if ports.iter().chain(&dests).flatten().any(|&register| usize::from(register) >= REGISTERS) {
            return Err(Rule::RegisterRange);
        }
        if ports[1].is_some() && ports[0] > ports[1] {
            ports.swap(0, 1);
        }
        Ok(ports)
    }
}

impl Instruction {
    /// `low` is the constant in the FAU value's low word. Any other is in the high word.
    fn encode(&self, unit: Unit, ports: &Ports, low: Option<u32>) -> Result<u32, Rule> {
        let half = |high: bool| if high { Selector::FauHigh } else { Selector::FauLow };
        let selectors = self.sources.map(|source| match source {
            Source::Register(register) if ports.reads[0] == Some(register) => Selector::Port0,
            Source::Register(register) if ports.reads[1] == Some(register) => Selector::Port1,
            Source::Register(_) => Selector::Port2,
            Source::Fma => Selector::Stage,
            Source::PreviousFma => Selector::PreviousFma,
            Source::PreviousAdd => Selector::PreviousAdd,
            Source::Constant(0) if self.operation.has_free_zero(unit) => Selector::Stage,
            Source::Constant(word) => half(low != Some(word)),
            Source::Uniform(word) => half(word % 2 == 1),
            Source::Special { high, .. } => half(high),
            Source::Target | Source::Any => Selector::FauHigh,
        });
        if unit == Unit::Fma && self.operands().contains(&Source::Fma) {
            return Err(Rule::SourceKind);
        }
        self.operation.encode(unit, selectors).ok_or(Rule::Unit)
    }
}

impl Placed {
    /// The bytes from the start of this clause to its target, if it has one.
    pub fn target_offset(&self) -> Option<i32> {
        let constant = self.constants.iter().find(|constant| constant.relative)?;
        Some(((constant.bits >> 32) as i32) << 4 >> 4)
    }

    pub fn set_target_offset(&mut self, offset: i32) {
        if let Some(constant) = self.constants.iter_mut().find(|constant| constant.relative) {
            constant.bits = constant.bits & !OFFSET_MASK | (offset as u64) << 32 & OFFSET_MASK;
        }
    }

    /// The clause with its sources named by value, and its `target` zero.
    pub fn resolve(&self) -> Result<Clause, Rule> {
        let mut clause = Clause { header: self.header, ..Clause::default() };
        for (tuple, next) in self.tuples.iter().zip(self.tuples.iter().cycle().skip(1)) {
            let fma = Instruction { dest: next.ports.fma, ..self.instruction(Unit::Fma, tuple.fma, &tuple.ports)? };
            let add = Instruction { dest: next.ports.add, ..self.instruction(Unit::Add, tuple.add, &tuple.ports)? };
            if add.op() == Op::Atest && tuple.ports.fau != Special::AtestDatum as u8 {
                return Err(Rule::OneFau);
            }
            clause.tuples.push(Tuple { fma, add });
        }
        Ok(clause)
    }

    fn instruction(&self, unit: Unit, word: u32, ports: &Ports) -> Result<Instruction, Rule> {
        let (operation, selectors) = Operation::decode(unit, word).ok_or(Rule::Opcode)?;
        let mut instruction = Instruction::new(operation, &[]);
        for (source, selector) in instruction.sources.iter_mut().zip(selectors).take(operation.op.source_count()) {
            *source = match selector {
                Selector::Port0 | Selector::Port1 | Selector::Port2 => {
                    Source::Register(ports.reads[selector as usize].ok_or(Rule::PortEncoding)?)
                }
                Selector::Stage if unit == Unit::Add => Source::Fma,
                Selector::Stage if operation.has_free_zero(unit) => Source::Constant(0),
                Selector::Stage => return Err(Rule::SourceKind),
                Selector::FauLow | Selector::FauHigh => self.fau_source(ports.fau, selector == Selector::FauHigh)?,
                Selector::PreviousFma => Source::PreviousFma,
                Selector::PreviousAdd => Source::PreviousAdd,
            };
        }
        Ok(instruction)
    }

    fn fau_source(&self, index: u8, high: bool) -> Result<Source, Rule> {
        if let Some(slot) = FAU_CONSTANTS.iter().position(|&base| base == index & !15) {
            let constant = self.constants.get(slot).ok_or(Rule::Constants)?;
            return Ok(match (high, constant.relative) {
                (true, true) => Source::Target,
                (true, false) => Source::Constant((constant.bits >> 32) as u32),
                (false, _) => Source::Constant(constant.bits as u32 | u32::from(index & 15)),
            });
        }
        match index {
            FAU_ZERO => Ok(Source::Constant(0)),
            FAU_UNIFORMS.. => Ok(Source::Uniform((index - FAU_UNIFORMS) * 2 + u8::from(high))),
            _ => Ok(Source::Special { value: Special::from_repr(index).ok_or(Rule::Encoding)?, high }),
        }
    }
}
