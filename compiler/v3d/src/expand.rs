//! Expands allocated instructions into steps, keeping track of the state that the allocator does not see.
//!
//! Flags are set only when they do not hold the boolean already, and `unifa` only when it does not point at or just
//! before the word. A TMU lookup's results stay in the FIFO until something needs them or the room, so lookups that
//! the scheduler put together share one thread switch.

use crate::machine::{Compute, Feed, Flag, Guard, Literal, Op, Source, Tables};
use crate::steps::{AluStep, Arg, Step};
use crate::words::{THREAD_BYTES, Word};
use crate::{LANES, TMU_FIFO_WORDS};
use arrayvec::ArrayVec;
use triskel_backend::machine::{Action, Class, Inst, Operand, Program, Slot};
use triskel_compiler_api::v3d::Uniform;
use triskel_v3d::qpu::{self, BranchCondition, Condition, Dest, FlagWrite, Magic, Signals};

/// Reading this many words for nothing is no dearer than setting `unifa` and waiting for it.
const MAX_SKIPPED_WORDS: u32 = 3;

/// How a thread finds its spill slots.
#[derive(Clone, Copy)]
pub struct SpillArea {
    /// Holds the address of the lane's first word.
    pub base: u8,
    /// A register that is free as the program starts.
    pub spare: u8,
    /// The words of scratch that come before the slots.
    pub first_word: u32,
}

pub struct ExpandedBlock {
    pub steps: Vec<Step>,
    /// When to go to the first of two successors.
    pub branch: Option<BranchCondition>,
}

/// What is known where a block starts.
#[derive(Clone, Copy, PartialEq)]
struct Known {
    /// The boolean in flag A.
    flags: Option<Literal>,
    /// The buffer and offset that `unifa` points at.
    unifa: Option<(Uniform, u32)>,
    /// A store may not have finished.
    storing: bool,
}

struct Expander<'a> {
    program: &'a Program<Op>,
    tables: &'a Tables,
    spills: Option<SpillArea>,
    fifo_words: usize,
    known: Known,
    /// The registers that the TMU's results are for, in order.
    in_flight: ArrayVec<u8, { TMU_FIFO_WORDS as usize }>,
    steps: Vec<Step>,
}

/// Also returns whether a store may be unfinished as the last block ends.
pub fn expand(
    program: &Program<Op>,
    tables: &mut Tables,
    threads: u32,
    spills: Option<SpillArea>,
) -> (Vec<ExpandedBlock>, bool) {
    const NOTHING: Known = Known { flags: None, unifa: None, storing: true };
    let spill_address = tables.words.word(Uniform::SpillAddress);
    let fifo_words = (TMU_FIFO_WORDS / threads) as usize;
    let known = Known { storing: false, ..NOTHING };
    let mut expander =
        Expander { program, tables, spills, fifo_words, known, in_flight: ArrayVec::new(), steps: Vec::new() };
    expander.find_spill_area(spill_address);
    let mut exits: Vec<Known> = Vec::with_capacity(program.blocks.len());
    let mut blocks = Vec::with_capacity(program.blocks.len());
    for block in &program.blocks {
        let incoming =
            block.predecessors(Class::Vector).iter().map(|&from| exits.get(from).copied().unwrap_or(NOTHING));
        expander.known = incoming.reduce(Known::meet).unwrap_or(known);
        expander.steps.reserve(2 * block.insts.len());
        let branch = block.insts.iter().filter_map(|inst| expander.instruction(inst)).last();
        expander.collect();
        exits.push(expander.known);
        blocks.push(ExpandedBlock { steps: std::mem::take(&mut expander.steps), branch });
    }
    (blocks, expander.known.storing)
}

impl Known {
    fn meet(self, other: Known) -> Known {
        Known {
            flags: self.flags.filter(|_| self.flags == other.flags),
            unifa: self.unifa.filter(|_| self.unifa == other.unifa),
            storing: self.storing || other.storing,
        }
    }
}

fn arg(source: Source, uses: &[Operand]) -> Arg {
    match source {
        Source::Use(index) => register(&uses[usize::from(index)]),
        Source::Word(word) => Arg::Word(word),
    }
}

fn register(operand: &Operand) -> Arg {
    Arg::Register(operand.register as u8)
}

fn dest(operand: &Operand) -> Dest {
    Dest::Rf(operand.register as u8)
}

fn step(alu: Compute, dest: impl Into<Dest>, uses: &[Operand]) -> AluStep {
    let args = alu.inputs.map(|input| (arg(input.source, uses), input.unpack));
    AluStep { args, ..AluStep::nullary(alu.op, dest) }
}

fn opposite(condition: Condition) -> Condition {
    if condition == Condition::IfA { Condition::IfNa } else { Condition::IfA }
}

impl Expander<'_> {
    fn find_spill_area(&mut self, spill_address: Word) {
        let Some(SpillArea { base, spare, .. }) = self.spills else { return };
        let [(to_base, from_base), (to_spare, from_spare)] = [base, spare].map(|it| (Dest::Rf(it), Arg::Register(it)));
        for alu in [
            AluStep::nullary(qpu::Op::Tidx, to_base),
            AluStep::new(qpu::Op::Umul24, to_base, from_base, Arg::Word(Word::Parameter(THREAD_BYTES))),
            AluStep::nullary(qpu::Op::Eidx, to_spare),
            AluStep::new(qpu::Op::Shl, to_spare, from_spare, Arg::Word(Word::Constant(2))),
            AluStep::new(qpu::Op::Add, to_base, from_base, from_spare),
            AluStep::new(qpu::Op::Add, to_base, from_base, Arg::Word(spill_address)),
        ] {
            self.alu(alu);
        }
    }

    /// Returns the condition if the instruction is a branch.
    fn instruction(&mut self, inst: &Inst<Op>) -> Option<BranchCondition> {
        let (defs, uses) = (self.program.defs(inst), self.program.uses(inst));
        let awaited = |operand: &Operand| self.in_flight.contains(&(operand.register as u8));
        if !self.in_flight.is_empty() && defs.iter().chain(uses).any(awaited) {
            self.collect();
        }
        match inst.action {
            Action::Target(Op::Entry) => {}
            Action::Target(Op::Compute { alu, pack, guard, otherwise }) => {
                let alu = AluStep { pack, ..step(alu, dest(&defs[0]), uses) };
                match guard.map(|guard| self.set_flags(guard, uses)) {
                    Some(condition) => self.choose(alu, condition, otherwise.map(|it| arg(it, uses))),
                    None => self.alu(alu),
                }
            }
            Action::Target(Op::ReadFlags { guard, ops }) => {
                let inverted = self.set_flags(guard, uses) == Condition::IfNa;
                self.alu(AluStep::nullary(ops[usize::from(inverted)], dest(&defs[0])));
            }
            Action::Target(Op::LoadUniform { address }) => self.load_uniform(arg(address, uses), defs),
            Action::Target(Op::Lookup { lookup, guard, .. }) => {
                self.lookup(lookup.of(&self.tables.feeds), guard, defs, uses)
            }
            Action::Target(Op::Barrier { workgroup }) => self.barrier(workgroup),
            Action::Target(Op::Branch(guard)) => {
                self.collect();
                let inverted = self.set_flags(guard, uses) == Condition::IfNa;
                return Some(if inverted { BranchCondition::AnyNa } else { BranchCondition::AnyA });
            }
            Action::Copy => self.alu(AluStep::mov(dest(&defs[0]), register(&uses[0]))),
            Action::Swap => {
                for target in [0, 1, 0] {
                    self.alu(AluStep::new(qpu::Op::Xor, dest(&uses[target]), register(&uses[0]), register(&uses[1])));
                }
            }
            Action::Spill(slot) => {
                self.alu(AluStep::mov(Magic::Tmud, register(&uses[0])));
                self.address_slot(slot);
                self.known.storing = true;
            }
            Action::Fill(slot) => {
                self.await_results(defs);
                self.address_slot(slot);
            }
        }
        None
    }

    fn alu(&mut self, alu: AluStep) {
        match (alu.op, alu.args[0].0) {
            (qpu::Op::Multop, _) => {
                self.steps.push(Step::Alu(AluStep { dest: Dest::None, ..alu }));
                self.steps.push(Step::Alu(AluStep { op: qpu::Op::Umul24, ..alu }));
            }
            (qpu::Op::Mov, Arg::Register(source)) if alu.dest == Dest::Rf(source) => {}
            _ => self.steps.push(Step::Alu(alu)),
        }
    }

    fn signal(&mut self, signal: Signals, dest: Dest, word: Option<Word>) {
        self.steps.push(Step::Signal { signal, dest, word });
    }

    /// Writes the result of `alu` where the condition holds, and `otherwise` elsewhere.
    fn choose(&mut self, alu: AluStep, condition: Condition, otherwise: Option<Arg>) {
        let Some(otherwise) = otherwise else { return self.alu(alu.when(condition)) };
        let is_dest = |arg: Arg| matches!(arg, Arg::Register(register) if alu.dest == Dest::Rf(register));
        // A plain load of a word needs no ALU, so that is the one to write in all lanes.
        let loads_word = alu.op == qpu::Op::Mov && matches!(alu.args[0].0, Arg::Word(_));
        if is_dest(otherwise) || !(alu.args().any(is_dest) || loads_word) {
            self.alu(AluStep::mov(alu.dest, otherwise));
            self.alu(alu.when(condition));
        } else {
            self.alu(alu);
            self.alu(AluStep::mov(alu.dest, otherwise).when(opposite(condition)));
        }
    }

    /// Returns the condition that then means that the guard holds.
    fn set_flags(&mut self, guard: Guard, uses: &[Operand]) -> Condition {
        use FlagWrite::*;
        let tests = guard.0.of(&self.tables.tests);
        let held = self.known.flags.and_then(|flags| {
            let last = tests.iter().rposition(|test| test.meaning.value == flags.value)?;
            Some((last + 1, tests[last].meaning != flags))
        });
        let (done, mut inverted) = held.unwrap_or((0, false));
        for (index, test) in tests.iter().enumerate().skip(done) {
            let [push, and, and_not, nor, nor_not] = match test.flag {
                Flag::Zero => [PushZ, AndZ, AndNz, NorZ, NorNz],
                Flag::Negative => [PushN, AndN, AndNn, NorN, NorNn],
                Flag::Carry => [PushC, AndC, AndNc, NorC, NorNc],
            };
            // By De Morgan's laws, an `and` leaves the chain in A and an `or` leaves its opposite.
            let flags = match (index, test.either == inverted, test.negated != inverted) {
                (0, ..) => push,
                (_, true, false) => and,
                (_, true, true) => and_not,
                (_, false, false) => nor,
                (_, false, true) => nor_not,
            };
            inverted = if index == 0 { test.negated } else { test.either };
            self.alu(AluStep { flags, ..step(test.alu, Dest::None, uses) });
            self.known.flags = Some(test.meaning.negated_if(inverted));
        }
        if inverted { Condition::IfNa } else { Condition::IfA }
    }

    fn load_uniform(&mut self, address: Arg, defs: &[Operand]) {
        let place = if let Arg::Word(word) = address { self.tables.words.split_address(word) } else { None };
        let ahead = self
            .known
            .unifa
            .zip(place)
            .filter(|(now, then)| now.0 == then.0)
            .map(|(now, then)| then.1.wrapping_sub(now.1));
        match ahead.filter(|&bytes| bytes.is_multiple_of(4) && bytes / 4 <= MAX_SKIPPED_WORDS) {
            Some(bytes) => (0..bytes / 4).for_each(|_| self.signal(Signals::LDUNIFARF, Dest::None, None)),
            None => self.alu(AluStep::mov(Magic::Unifa, address)),
        }
        defs.iter().for_each(|def| self.signal(Signals::LDUNIFARF, dest(def), None));
        self.known.unifa = place.map(|(buffer, offset)| (buffer, offset.wrapping_add(4 * defs.len() as u32)));
    }

    fn lookup(&mut self, feeds: &[Feed], guard: Option<Guard>, defs: &[Operand], uses: &[Operand]) {
        self.await_results(defs);
        let condition = guard.map_or(Condition::Always, |guard| self.set_flags(guard, uses));
        for &feed in feeds {
            match feed {
                Feed::Configure(word) => self.signal(Signals::WRTMUC, Dest::None, Some(word)),
                Feed::Write(magic, alu, config) => {
                    let write = AluStep { config, ..step(alu, magic, uses) };
                    self.alu(if magic.launches_tmu() { write.when(condition) } else { write });
                }
            }
        }
        self.known.storing |= defs.is_empty();
    }

    fn address_slot(&mut self, slot: Slot) {
        let area = self.spills.expect("a program with slots has a spill area");
        let offset = Word::Constant((area.first_word + slot) * 4 * LANES);
        self.alu(AluStep::new(qpu::Op::Add, Magic::Tmua, Arg::Register(area.base), Arg::Word(offset)));
    }

    /// Makes room in the FIFO for the results of the lookup that comes next.
    fn await_results(&mut self, defs: &[Operand]) {
        if self.in_flight.len() + defs.len() > self.fifo_words {
            self.collect();
        }
        self.in_flight.extend(defs.iter().map(|def| def.register as u8));
    }

    /// Lets other threads run while the TMU works, and then reads its results.
    fn collect(&mut self) {
        if !self.in_flight.is_empty() {
            self.switch();
            for register in self.in_flight.take() {
                self.signal(Signals::LDTMU, Dest::Rf(register), None);
            }
        }
    }

    fn switch(&mut self) {
        self.steps.push(Step::Switch { last: false });
    }

    fn barrier(&mut self, workgroup: bool) {
        let storing = std::mem::take(&mut self.known.storing);
        if storing && self.in_flight.is_empty() {
            self.switch();
        }
        self.collect();
        if storing {
            self.alu(AluStep::nullary(qpu::Op::Tmuwt, Dest::None));
        }
        if workgroup {
            self.alu(AluStep::nullary(qpu::Op::Barrierid, Magic::Syncb));
            self.switch();
        }
    }
}
