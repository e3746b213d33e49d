//! Word to instruction, through tables made by encoding every op with every modifier.

use super::encode::order_key;
use super::ops::Form;
use super::signals::ImmediateIn;
use super::*;
use crate::Version;
use std::sync::OnceLock;
use strum::IntoEnumIterator;

/// The field that holds a reserved value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("reserved {0}")]
pub struct DecodeError(&'static str);

impl Instruction {
    pub fn decode(version: Version, word: u64) -> Result<Instruction, DecodeError> {
        if Field::BRANCH_FORM.get(word) == BRANCH_FORM {
            decode_branch(word).map(Instruction::Branch)
        } else {
            decode_alu(version, word).map(Instruction::Alu)
        }
    }
}

fn decode_branch(word: u64) -> Result<Branch, DecodeError> {
    let byte = |field: Field| field.get(word) as u8;
    let target = |field| Target::from_repr(byte(field)).ok_or(DecodeError("branch target"));
    let mut branch = Branch {
        condition: BranchCondition::from_repr(byte(Field::BRANCH_CONDITION)).ok_or(DecodeError("branch condition"))?,
        lanes: BranchLanes::from_repr(byte(Field::BRANCH_LANES)).ok_or(DecodeError("branch lane set"))?,
        target: target(Field::BRANCH_TARGET)?,
        offset: 0,
        uniforms: (byte(Field::BRANCH_MOVES_UNIFORMS) == 1)
            .then(|| target(Field::BRANCH_UNIFORM_TARGET))
            .transpose()?,
        register: 0,
        link: byte(Field::BRANCH_LINK) == 1,
    };
    if matches!(branch.target, Target::Absolute | Target::Relative) {
        branch.offset = (Field::BRANCH_OFFSET_HIGH.get(word) << 24 | Field::BRANCH_OFFSET_LOW.get(word) << 3) as i32;
    }
    if branch.reads_register() {
        branch.register = byte(Field::RADDR_A);
    }
    Ok(branch)
}

fn decode_alu(version: Version, word: u64) -> Result<Alu, DecodeError> {
    let (signals, immediate) =
        Signals::from_code(version, Field::SIGNAL.get(word) as u8).ok_or(DecodeError("signal"))?;
    let decoder = Decoder { version, word, signals, immediate };
    let mut alu = Alu { add: decoder.operation(Unit::Add)?, mul: decoder.operation(Unit::Mul)?, signals, ..Alu::NOP };
    let field = Field::CONDITION.get(word) as u8;
    if signals.intersects(Signals::WITH_DEST) {
        alu.signal_dest = dest(version, field >= 0x40, field & 0x3f)?;
    } else {
        decode_conditions(field, &mut alu).ok_or(DecodeError("condition"))?;
    }
    if signals.contains(Signals::ROTATE) {
        alu.rotate = Field::RADDR_B.get(word) as u8 % 16;
    }
    Ok(alu)
}

fn decode_conditions(field: u8, Alu { add, mul, .. }: &mut Alu) -> Option<()> {
    let condition = |shift: u8| Condition::from_repr(field >> shift & 3);
    let (push, flags) = (FlagWrite::from_repr(field & 3)?, FlagWrite::from_repr(field & 15)?);
    match field >> 4 {
        0 => add.flags = flags,
        1 if flags == FlagWrite::None => return None,
        1 => mul.flags = flags,
        2 => (add.condition, mul.flags) = (condition(2)?, push),
        3 => (mul.condition, add.flags) = (condition(2)?, push),
        _ if field & 0xc == 0 => (mul.condition, add.condition) = (condition(4)?, condition(0)?),
        _ => (mul.condition, add.flags) = (condition(4)?, flags),
    }
    Some(())
}

fn dest(version: Version, magic: bool, address: u8) -> Result<Dest, DecodeError> {
    match address {
        _ if !magic => Ok(Dest::Rf(address)),
        NO_DEST => Ok(Dest::None),
        0..6 if version == Version::V42 => Ok(Dest::Accumulator(address)),
        _ => {
            let magic = Magic::from_repr(address).filter(|magic| magic.exists(version));
            magic.map(Dest::Magic).ok_or(DecodeError("destination"))
        }
    }
}

struct Decoder {
    version: Version,
    word: u64,
    signals: Signals,
    immediate: ImmediateIn,
}

impl Decoder {
    fn byte(&self, field: Field) -> u8 {
        field.get(self.word) as u8
    }

    fn operation(&self, unit: Unit) -> Result<Operation, DecodeError> {
        let version = self.version;
        let (opcode, magic, address) = match unit {
            Unit::Add => (Field::ADD_OPCODE, Field::ADD_MAGIC, Field::ADD_DEST),
            Unit::Mul => (Field::MUL_OPCODE, Field::MUL_MAGIC, Field::MUL_DEST),
        };
        let (magic, address) = (self.byte(magic) == 1, self.byte(address));
        let (sub, fields) = match (version, unit) {
            (Version::V42, _) => {
                let pair = self.byte(if unit == Unit::Add { Field::RADDR_D } else { Field::RADDR_C });
                (pair, [pair & 7, pair >> 3])
            }
            (_, Unit::Add) => (self.byte(Field::RADDR_B), [self.byte(Field::RADDR_A), self.byte(Field::RADDR_B)]),
            (_, Unit::Mul) => (self.byte(Field::RADDR_D), [self.byte(Field::RADDR_C), self.byte(Field::RADDR_D)]),
        };
        let entry = table(version, unit)[slot(self.byte(opcode), sub)].ok_or(DecodeError("opcode"))?;

        let mut operands = [Operand::UNUSED; 2];
        for index in 0..entry.op.operand_count() {
            operands[index] = Operand { source: self.source(unit, index, fields[index])?, unpack: entry.unpack[index] };
        }
        let [a, b] = operands;
        let descending = order_key(a, fields[0], version) > order_key(b, fields[1], version);
        let op = variant(entry.op, descending, magic, address).ok_or(DecodeError("VPM store"))?;
        let dest = match op.class() {
            Class::VpmWrite => Dest::None,
            Class::VpmRead => Dest::Rf(address),
            _ if op == Op::Nop => Dest::None,
            _ => dest(version, magic, address)?,
        };
        Ok(Operation { pack: entry.pack, ..Operation::new(op, dest, a, b) })
    }

    fn source(&self, unit: Unit, index: usize, field: u8) -> Result<Source, DecodeError> {
        use ImmediateIn::{A, B, C, D};
        let (address, place) = match (self.version, field) {
            (Version::V71, _) => (field, [[A, B], [C, D]][unit as usize][index]),
            (_, PORT_A) => (self.byte(Field::RADDR_A), A),
            (_, PORT_B) if self.signals.contains(Signals::ROTATE) => return Err(DecodeError("use of port B")),
            (_, PORT_B) => (self.byte(Field::RADDR_B), B),
            _ => return Ok(Source::Accumulator(field)),
        };
        match address {
            _ if place != self.immediate => Ok(Source::Rf(address)),
            0..SmallImmediate::COUNT => Ok(Source::Immediate(SmallImmediate(address))),
            _ => Err(DecodeError("small immediate")),
        }
    }
}

/// Tells apart the ops that share an opcode, given the first of them.
fn variant(first: Op, descending: bool, magic: bool, address: u8) -> Option<Op> {
    Some(match first {
        Op::Fadd if descending => Op::Faddnf,
        Op::Fmin if descending => Op::Fmax,
        Op::LdvpmvIn if magic => Op::LdvpmvOut,
        Op::LdvpmdIn if magic => Op::LdvpmdOut,
        Op::LdvpmgIn if magic => Op::LdvpmgOut,
        Op::Stvpmv => *[Op::Stvpmv, Op::Stvpmd, Op::Stvpmp].get(usize::from(address))?,
        _ => first,
    })
}

#[derive(Clone, Copy)]
struct Entry {
    op: Op,
    pack: Pack,
    unpack: [Unpack; 2],
}

fn slot(opcode: u8, sub: u8) -> usize {
    usize::from(opcode) << 6 | usize::from(sub)
}

fn table(version: Version, unit: Unit) -> &'static [Option<Entry>] {
    static TABLES: [[OnceLock<Vec<Option<Entry>>>; 2]; 2] = [const { [const { OnceLock::new() }; 2] }; 2];
    TABLES[version as usize][unit as usize].get_or_init(|| {
        let mut table = vec![None; slot(u8::MAX, 63) + 1];
        for op in Op::iter() {
            enter(&mut table, op, version, unit);
        }
        table
    })
}

/// Claims every slot that encodes `op` and that no earlier op has.
fn enter(table: &mut [Option<Entry>], op: Op, version: Version, unit: Unit) {
    let Some(encoding) = op.encoding(version, unit) else { return };
    let operand_values = match (op.operand_count(), version) {
        (2, _) => 64,
        (1, Version::V42) => 8,
        _ => 1,
    };
    let unpacks = || Unpack::iter().take(if encoding.form == Form::Plain { 1 } else { usize::MAX });
    for pack in Pack::iter() {
        for (a, b) in unpacks().flat_map(|a| unpacks().map(move |b| (a, b))) {
            let Some((opcode, sub)) = encoding.with_modifiers(version, pack, a, b) else { continue };
            for entry in &mut table[slot(opcode, sub)..][..operand_values] {
                entry.get_or_insert(Entry { op, pack, unpack: [a, b] });
            }
        }
    }
}
