//! Instruction to word, by direct lookup. A scheduler may call this to ask whether two operations pair.

use super::ops::{Form, float_unpack};
use super::signals::ImmediateIn;
use super::*;
use crate::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EncodeError {
    #[error("this ALU has no {0}")]
    NoSuchOp(Op),
    #[error("{0} has no such pack or unpack")]
    Modifiers(Op),
    #[error("a source or destination does not exist on this version, or for this op")]
    NoSuchRegister,
    #[error("too many registers and immediates are read")]
    Ports,
    #[error("the signals and the immediate do not combine")]
    Signals,
    #[error("the conditions, flag writes and signal destination do not combine")]
    Conditions,
    #[error("the branch offset is not a multiple of 8")]
    BranchOffset,
}

impl Instruction {
    pub fn encode(&self, version: Version) -> Result<u64, EncodeError> {
        match self {
            Instruction::Alu(alu) => alu.encode(version),
            Instruction::Branch(branch) => branch.encode(),
        }
    }
}

impl Alu {
    pub fn encode(&self, version: Version) -> Result<u64, EncodeError> {
        let mut ports = Ports::new(self, version)?;
        let add = encode_operation(&self.add, version, Unit::Add, &mut ports)?;
        let mul = encode_operation(&self.mul, version, Unit::Mul, &mut ports)?;
        let signal = self.signals.code(version, ports.immediate).ok_or(EncodeError::Signals)?;
        let reads = match version {
            Version::V42 => {
                let address = |port: Option<Source>| port.map_or(0, read_address);
                [address(ports.a), address(ports.b), mul.second | mul.first, add.second | add.first]
            }
            Version::V71 => [add.first, add.second, mul.first, mul.second],
        };
        Ok(Field::MUL_OPCODE.put(mul.opcode)
            | Field::SIGNAL.put(signal)
            | Field::CONDITION.put(self.condition_field(version)?)
            | Field::MUL_MAGIC.put(mul.dest >> 6)
            | Field::ADD_MAGIC.put(add.dest >> 6)
            | Field::MUL_DEST.put(mul.dest)
            | Field::ADD_DEST.put(add.dest)
            | Field::ADD_OPCODE.put(add.opcode)
            | Field::RADDR_A.put(reads[0])
            | Field::RADDR_B.put(reads[1])
            | Field::RADDR_C.put(reads[2])
            | Field::RADDR_D.put(reads[3]))
    }

    fn condition_field(&self, version: Version) -> Result<u8, EncodeError> {
        use {Condition::Always, FlagWrite::None};
        let (add, mul) = (&self.add, &self.mul);
        let field = match (add.condition, add.flags, mul.condition, mul.flags) {
            (Always, flags, Always, None) => flags as u8,
            (Always, None, Always, flags) => 0x10 | flags as u8,
            (condition, None, Always, flags) if flags == None || flags.is_push() => {
                0x20 | (condition as u8) << 2 | flags as u8
            }
            (Always, flags, condition, None) if flags == None || flags.is_push() => {
                0x30 | (condition as u8) << 2 | flags as u8
            }
            (Always, flags, condition, None) => 0x40 | (condition as u8) << 4 | flags as u8,
            (first, None, second, None) if second != Always => 0x40 | (second as u8) << 4 | first as u8,
            _ => return Err(EncodeError::Conditions),
        };
        match self.signals.intersects(Signals::WITH_DEST) {
            false => Ok(field),
            true if field == 0 => write_address(self.signal_dest, version),
            true => Err(EncodeError::Conditions),
        }
    }
}

const MAGIC: u8 = 0x40;

/// A destination's six address bits, under its magic bit.
fn write_address(dest: Dest, version: Version) -> Result<u8, EncodeError> {
    match dest {
        Dest::None => Ok(MAGIC | NO_DEST),
        Dest::Rf(index @ 0..64) => Ok(index),
        Dest::Accumulator(index @ 0..6) if version == Version::V42 => Ok(MAGIC | index),
        Dest::Magic(magic) if magic.exists(version) => Ok(MAGIC | magic as u8),
        _ => Err(EncodeError::NoSuchRegister),
    }
}

fn read_address(source: Source) -> u8 {
    match source {
        Source::Rf(index) | Source::Accumulator(index) | Source::Immediate(SmallImmediate(index)) => index,
    }
}

/// What an instruction's operands have claimed so far: 4.2's two read ports, and the one immediate.
struct Ports {
    a: Option<Source>,
    b: Option<Source>,
    immediate: ImmediateIn,
}

impl Ports {
    fn new(alu: &Alu, version: Version) -> Result<Ports, EncodeError> {
        let mut ports = Ports { a: None, b: None, immediate: ImmediateIn::None };
        if version == Version::V42 && alu.signals.contains(Signals::ROTATE) {
            if alu.rotate >= 16 {
                return Err(EncodeError::Signals);
            }
            // No operand equals this, so the amount has port B to itself.
            ports.b = Some(Source::Accumulator(alu.rotate));
        }
        Ok(ports)
    }

    /// The multiplexer value (4.2) or read address (7.1) of an operand.
    fn claim(&mut self, source: Source, version: Version) -> Result<u8, EncodeError> {
        match (source, version) {
            (Source::Rf(64..), _) | (Source::Accumulator(6..), _) | (Source::Accumulator(_), Version::V71) => {
                Err(EncodeError::NoSuchRegister)
            }
            (_, Version::V71) | (Source::Accumulator(_), _) => Ok(read_address(source)),
            (Source::Rf(_), _) if *self.a.get_or_insert(source) == source => Ok(PORT_A),
            _ if *self.b.get_or_insert(source) == source => Ok(PORT_B),
            _ => Err(EncodeError::Ports),
        }
    }

    fn note_immediate(&mut self, source: Source, version: Version, place: ImmediateIn) -> Result<(), EncodeError> {
        match (source, version) {
            (Source::Immediate(_), Version::V42) => self.immediate = ImmediateIn::B,
            (Source::Immediate(_), _) if self.immediate == ImmediateIn::None => self.immediate = place,
            (Source::Immediate(_), _) => return Err(EncodeError::Ports),
            _ => {}
        }
        Ok(())
    }
}

/// One ALU's fields. On 4.2, `first` and `second` are already shifted to their places in the multiplexer pair.
struct Fields {
    opcode: u8,
    dest: u8,
    first: u8,
    second: u8,
}

/// What sorts the operands of an [`Form::Ordered`] op, given the operand's multiplexer value or read address.
pub(super) fn order_key(operand: Operand, field: u8, version: Version) -> (bool, Option<u8>, u8) {
    let immediate = version == Version::V71 && matches!(operand.source, Source::Immediate(_));
    (immediate, float_unpack(operand.unpack), field)
}

#[inline]
fn encode_operation(
    operation: &Operation,
    version: Version,
    unit: Unit,
    ports: &mut Ports,
) -> Result<Fields, EncodeError> {
    let op = operation.op;
    let encoding = op.encoding(version, unit).ok_or(EncodeError::NoSuchOp(op))?;
    let count = op.operand_count();
    let mut claim = |operand: Operand, used: bool| match used {
        true => Ok((operand, ports.claim(operand.source, version)?)),
        false => Ok((Operand::UNUSED, 0)),
    };
    let (mut a, mut b) = (claim(operation.a, count > 0)?, claim(operation.b, count > 1)?);
    // Equal operands always encode the first op of a pair, which then gives the same result as the second.
    if encoding.form == Form::Ordered
        && (order_key(a.0, a.1, version) > order_key(b.0, b.1, version)) != (encoding.sub == 1)
    {
        std::mem::swap(&mut a, &mut b);
    }
    let places = match unit {
        Unit::Add => [ImmediateIn::A, ImmediateIn::B],
        Unit::Mul => [ImmediateIn::C, ImmediateIn::D],
    };
    ports.note_immediate(a.0.source, version, places[0])?;
    ports.note_immediate(b.0.source, version, places[1])?;

    let (opcode, sub) =
        encoding.with_modifiers(version, operation.pack, a.0.unpack, b.0.unpack).ok_or(EncodeError::Modifiers(op))?;
    let dest = match (encoding.form, operation.dest) {
        (Form::Store, _) => encoding.sub,
        (Form::Output, Dest::Rf(_)) => MAGIC | write_address(operation.dest, version)?,
        (_, Dest::Rf(_)) => write_address(operation.dest, version)?,
        _ if op.class() == Class::VpmRead => return Err(EncodeError::NoSuchRegister),
        _ => write_address(operation.dest, version)?,
    };
    let second = if version == Version::V42 { b.1 << 3 } else { b.1 };
    Ok(Fields { opcode, dest, first: a.1, second: second | sub })
}

impl Branch {
    pub fn encode(&self) -> Result<u64, EncodeError> {
        if self.offset % 8 != 0 {
            return Err(EncodeError::BranchOffset);
        }
        if self.register >= 64 {
            return Err(EncodeError::NoSuchRegister);
        }
        Ok(Field::BRANCH_FORM.put(BRANCH_FORM)
            | Field::BRANCH_OFFSET_LOW.put(self.offset as u32 >> 3)
            | Field::BRANCH_OFFSET_HIGH.put(self.offset as u32 >> 24)
            | Field::BRANCH_CONDITION.put(self.condition as u8)
            | Field::BRANCH_LINK.put(self.link)
            | Field::BRANCH_LANES.put(self.lanes as u8)
            | Field::BRANCH_UNIFORM_TARGET.put(self.uniforms.map_or(0, |target| target as u8))
            | Field::BRANCH_MOVES_UNIFORMS.put(self.uniforms.is_some())
            | Field::BRANCH_TARGET.put(self.target as u8)
            | Field::RADDR_A.put(self.register))
    }
}
