//! Turns checked clauses into steps.
//!
//! The checker has refused every read that could tell when a write lands, so a result goes straight to its register and
//! a passthrough reads it there. A message, too, is done at once.

use super::{Program, step::*};
use rustc_hash::FxHashMap;
use triskel_bifrost::isa::{self, *};

/// The rows that constants and uniforms may keep. Any more are filled anew for each use.
const MAX_ROWS: usize = 512;

pub fn translate(source: &isa::Program) -> Program {
    let program = Program { rows: Row::FIRST_SCALAR.0.into(), ..Program::default() };
    let mut translator = Translator { program, scalars: FxHashMap::default(), flush: false, results: [Row::ZERO; 3] };
    for (index, clause) in source.clauses.iter().enumerate() {
        translator.clause(index as u32, clause);
    }
    translator.program
}

struct Translator {
    program: Program,
    scalars: FxHashMap<(Scalar, Vec<Change>), Row>,
    /// Whether this clause flushes denormals.
    flush: bool,
    /// Where the last tuple's FMA and ADD results are, and this tuple's FMA result.
    results: [Row; 3],
}

impl Translator {
    fn clause(&mut self, index: u32, clause: &Clause) {
        let first = self.program.steps.len();
        self.flush = clause.header.denormals == Denormals::Flush;
        self.program.reads |= clause.registers().0;
        for (position, tuple) in clause.tuples.iter().enumerate() {
            self.tuple(position, tuple, &clause.header);
        }
        let target = clause.branch_target().map_or(ENDED, |target| target as u32);
        let (next, taken) = match clause.branch() {
            _ if clause.header.flow == Flow::End => (ENDED, None),
            Some(branch) if branch.op() == Op::Jump => (target, None),
            Some(_) => (index + 1, Some(target)),
            None if clause.header.message == Message::Barrier => ((index + 1) | AT_BARRIER, None),
            None => (index + 1, None),
        };
        let (steps, tuples) = (first..self.program.steps.len(), clause.tuples.len() as u32);
        self.program.blocks.push(Block { steps, tuples, waits: clause.header.waits, next, taken });
    }

    fn tuple(&mut self, position: usize, tuple: &Tuple, header: &Header) {
        let Tuple { fma, add } = tuple;
        let mut first = self.operands(Unit::Fma, fma);
        let segment = fma.operation.modifiers.get::<Segment>();
        self.program.uses_thread_storage |= add.operation.modifiers.get::<Segment>() == Segment::Thread;
        if fma.op() == Op::SegmentAdd {
            first[1] = if segment == Segment::Thread { Row::THREAD_BASE } else { Row::WORKGROUP_BASE };
        }
        // The ADD op may still need what the register held, itself or as the second half of a pair.
        let is_needed = |row: Row| {
            matches!(add.op(), Op::WideAddHigh | Op::SegmentAdd | Op::CubeFace)
                || add.operands().iter().any(|&source| source != Source::Fma && self.row_of(source) == Some(row))
        };
        let fma_row = register_of(fma).filter(|&row| !is_needed(row)).unwrap_or(Row::result(0, position));
        let fma_operation = if fma.op() == Op::SegmentAdd { Op::Iadd.into() } else { fma.operation };
        self.compute(fma_operation, fma_row, first);
        self.results[2] = fma_row;

        let second = self.operands(Unit::Add, add);
        let add_row = register_of(add).unwrap_or(Row::result(1, position));
        let wide = [first[0], first[1], second[0], second[1]];
        match add.op() {
            Op::WideAddHigh => self.compute(Op::WideAddHigh.with(fma.operation.modifiers), add_row, wide),
            Op::SegmentAdd => self.compute(Op::WideAddHigh.into(), add_row, wide),
            Op::CubeFace => self.compute(add.operation, add_row, first),
            Op::Barrier => self.program.has_barrier = true,
            op if op.class() == Class::Branch => self.condition(add.operation, second),
            op if op.class() != Class::Effect && !op.has_result() => self.send(tuple, header, second),
            _ => self.compute(add.operation, add_row, second),
        }
        self.commit(fma, fma_row);
        self.commit(add, add_row);
        self.results = [fma_row, add_row, Row::ZERO];
    }

    fn compute(&mut self, operation: Operation, dest: Row, sources: [Row; 4]) {
        if !operation.op.has_result() {
            return;
        }
        self.program.steps.push(Step::Alu { operation, dest, sources });
        let clamp = Some(operation.modifiers.get::<Clamp>()).filter(|&clamp| clamp != Clamp::Unclamped);
        let changes = match result_kind(operation.op) {
            Kind::Float => [clamp.map(Change::Clamp), self.flush.then_some(Change::Flush)],
            Kind::Halves => [clamp.map(Change::ClampHalves), self.flush.then_some(Change::FlushHalves)],
            _ => return,
        };
        self.program.steps.extend(changes.into_iter().flatten().map(|change| Step::Change {
            change,
            dest,
            source: dest,
        }));
    }

    fn condition(&mut self, branch: Operation, [a, b, ..]: [Row; 4]) {
        let (op, b) = match branch.op {
            Op::IbranchZero => (Op::Icmp, Row::ZERO),
            Op::FbranchZero => (Op::Fcmp, Row::ZERO),
            Op::Ibranch => (Op::Icmp, b),
            Op::Fbranch => (Op::Fcmp, b),
            _ => return,
        };
        self.compute(op.with(branch.modifiers), Row::TAKEN, [a, b, Row::ZERO, Row::ZERO]);
    }

    fn send(&mut self, tuple: &Tuple, header: &Header, [a, b, c, _]: [Row; 4]) {
        let Tuple { fma, add } = tuple;
        let table = match add.op() {
            _ if fma.op() == Op::SelectTable => fma.operation.modifiers.get(),
            Op::AttributeAddress | Op::AttributeAddressImmediate | Op::ImageAddress => Table::Varyings,
            _ => Table::Attributes,
        };
        self.program.steps.push(Step::Send(self.program.messages.len() as u32));
        self.program.messages.push(Send {
            operation: if add.op() == Op::AtomicSend { fma.operation } else { add.operation },
            sources: [a, b, c],
            first_staging: header.staging,
            staging: tuple.staging(),
            table,
            slot: header.slot,
        });
    }

    fn commit(&mut self, instruction: &Instruction, source: Row) {
        let Some(Dest { register, part }) = instruction.dest else { return };
        let dest = Row::register(register);
        if dest != source {
            let mask = [0xffff, 0xffff_0000, u32::MAX][part as usize];
            self.program.steps.push(Step::Merge { mask, dest, source });
        }
    }

    fn operands(&mut self, unit: Unit, instruction: &Instruction) -> [Row; 4] {
        let mut rows = [Row::ZERO; 4];
        for (index, &source) in instruction.operands().iter().enumerate() {
            let changes = changes(instruction.operation, index, self.flush);
            let temporary = Row::operand(unit as usize, index);
            let scalar = match source {
                Source::Constant(word) => Scalar::Constant(word),
                Source::Uniform(word) => Scalar::Uniform(word),
                _ => {
                    let row = self.row_of(source).unwrap_or(Row::ZERO);
                    rows[index] = apply(&mut self.program.steps, &changes, row, temporary);
                    continue;
                }
            };
            rows[index] = self.scalar(scalar, changes, temporary);
        }
        rows
    }

    fn scalar(&mut self, scalar: Scalar, changes: Vec<Change>, temporary: Row) -> Row {
        let key = (scalar, changes);
        if let Some(&row) = self.scalars.get(&key) {
            return row;
        }
        let program = &mut self.program;
        let (steps, dest) = if program.rows < MAX_ROWS {
            let row = Row(program.rows as u16);
            program.rows += 1;
            self.scalars.insert(key.clone(), row);
            (&mut program.prologue, row)
        } else {
            (&mut program.steps, temporary)
        };
        steps.push(Step::Scalar { scalar, dest });
        apply(steps, &key.1, dest, dest)
    }

    fn row_of(&self, source: Source) -> Option<Row> {
        match source {
            Source::Register(register) => Some(Row::register(register)),
            Source::PreviousFma => Some(self.results[0]),
            Source::PreviousAdd => Some(self.results[1]),
            Source::Fma => Some(self.results[2]),
            Source::Special { value: Special::LaneId, high: false } => Some(Row::LANE_ID),
            Source::Special { value: Special::WarpId, high: false } => Some(Row::WARP_ID),
            Source::Special { value: Special::CoreId, high: false } => Some(Row::CORE_ID),
            _ => None,
        }
    }
}

/// The register that takes the whole result.
fn register_of(instruction: &Instruction) -> Option<Row> {
    instruction.dest.filter(|dest| dest.part == Part::Whole).map(|dest| Row::register(dest.register))
}

/// Gives the row that holds the changed value.
fn apply(steps: &mut Vec<Step>, changes: &[Change], source: Row, dest: Row) -> Row {
    changes.iter().fold(source, |source, &change| {
        steps.push(Step::Change { change, dest, source });
        dest
    })
}

/// How an op reads a source, or what it gives.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Float,
    Halves,
    Int,
    Shorts,
    /// Bytes are moved but not widened.
    Raw,
    /// Only the low byte or half counts.
    Low,
}

fn source_kind(op: Op, source: usize) -> Kind {
    use Op::*;
    match (op, source) {
        (Shift, 2) | (Asr, 1) | (Join16 | Join8, _) => Kind::Low,
        (FmaRescale, 3) | (Ldexp | Ldexp16, 1) | (Fexp, 0) | (Fselect | Fselect16 | CubeS | CubeT, 2 | 3) => Kind::Raw,
        (Fma | FmaRescale | Fadd | Fmin | Fmax | Fround | Exponent | Mantissa | Ldexp | Frcp | Frsq | Fexp, _)
        | (Flogd | FaddLogScale | HalfToFloat | PackHalves | FloatToInt | Fcmp | Fselect | Fbranch | FbranchZero, _)
        | (CubeMajor | CubeS | CubeT, _) => Kind::Float,
        (Fma16 | Fadd16 | Fmin16 | Fmax16 | Fround16 | Exponent16 | Mantissa16 | Ldexp16 | FrcpHalf | FrsqHalf, _)
        | (FloatToInt16 | Fcmp16 | Fselect16, _) => Kind::Halves,
        (IntToFloat | Widen | Iadd | Isub | Imul | IbranchZero, _) => Kind::Int,
        (IntToFloat16 | Widen16 | Iadd16 | Isub16, _) => Kind::Shorts,
        _ => Kind::Raw,
    }
}

fn result_kind(op: Op) -> Kind {
    use Op::*;
    match op {
        Fma | FmaRescale | Fadd | Fmin | Fmax | Ldexp | Frcp | Frsq | Fexp => Kind::Float,
        Fma16 | Fadd16 | Ldexp16 | FrcpHalf | FrsqHalf | PackHalves => Kind::Halves,
        _ => Kind::Raw,
    }
}

/// What happens to a source before the op sees it.
fn changes(Operation { op, modifiers }: Operation, source: usize, flush: bool) -> Vec<Change> {
    let (kind, lanes, signed) = (source_kind(op, source), modifiers.lanes(source), !modifiers.has(Flag::Unsigned));
    let shift = 8 * lanes.bytes()[0];
    let mut changes = Vec::new();
    if flush && (kind == Kind::Halves || kind == Kind::Float && lanes != Lanes::All) {
        changes.push(Change::FlushHalves);
    } else if flush && kind == Kind::Float {
        changes.push(Change::Flush);
    }
    match kind {
        _ if lanes == Lanes::All => {}
        Kind::Low if shift == 0 => {}
        Kind::Float => changes.push(Change::WidenHalf(shift)),
        Kind::Int | Kind::Low => {
            changes.push(Change::Widen { shift, bits: if lanes.selects_bytes() { 8 } else { 16 }, signed });
        }
        Kind::Shorts if lanes.selects_bytes() => {
            changes.extend([Change::Bytes(lanes.bytes()), Change::WidenBytes { signed }]);
        }
        _ => changes.push(Change::Bytes(lanes.bytes())),
    }
    let signs = if kind == Kind::Halves { 0x8000_8000 } else { 0x8000_0000 };
    let when = |modifier: Modifiers, bits: u32| if modifiers.has(modifier) { bits } else { 0 };
    let (keep, flip) = (!when(abs(source), signs), when(neg(source), signs) | when(not(source), u32::MAX));
    if (keep, flip) != (u32::MAX, 0) {
        changes.push(Change::Bits { keep, flip });
    }
    changes
}
