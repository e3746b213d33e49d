//! Instructions to steps.
//!
//! An instruction reads everything before it writes anything. So both ALUs first compute, into a scratch register
//! unless the destination is safe to write at once; then the signals act, the results are written and the flags change.
//! Latencies need no modelling, because the checker has refused every program that could see them.

use super::program::{BranchSite, Program};
use super::step::{Action, Register, Step};
use triskel_v3d::Version;
use triskel_v3d::qpu::*;

const ZERO: Register = Register::constant(0);
const ALL: Register = Register::constant(-1);

pub fn translate(version: Version, launch: Launch, base: u32, words: Vec<u64>, entry: u32) -> Program {
    // A word that does not decode lies between reachable parts, or the checker would have refused it.
    let code = Vec::from_iter(words.iter().map(|&word| Instruction::decode(version, word).unwrap_or(Instruction::NOP)));
    let alus = || code.iter().filter_map(|it| if let Instruction::Alu(alu) = it { Some(alu) } else { None });
    let open_ended =
        code.iter().any(|it| matches!(it, Instruction::Branch(branch) if branch.target != Target::Relative));
    let keeps_flag_b = open_ended || alus().flat_map(Alu::operations).any(reads_flag_b);

    let mut translator = Translator { version, keeps_flag_b, steps: Vec::new(), branches: Vec::new() };
    let mut starts = Vec::with_capacity(code.len());
    for index in 0..code.len() {
        starts.push(translator.steps.len() as u32);
        translator.instruction(&code[..=index]);
    }
    let Translator { steps, mut branches, .. } = translator;
    for site in &mut branches {
        let target = site.branch.target_index(site.after as usize - 1 - BRANCH_DELAY_SLOTS);
        site.target = target.and_then(|target| Some((target as u32, *starts.get(usize::try_from(target).ok()?)?)));
    }

    let mut inputs = Vec::from_iter(
        alus().flat_map(|alu| alu.sources()).filter(|it| !matches!(it, Source::Immediate(_))).map(source),
    );
    inputs.sort_unstable_by_key(|register| register.0);
    inputs.dedup();
    let has_barrier = alus().any(|alu| alu.writes(Magic::Syncb));
    let reads_thread_id = open_ended || alus().any(|alu| alu.add.op == Op::Tidx);
    Program { version, launch, base, words, entry, steps, starts, branches, inputs, has_barrier, reads_thread_id }
}

fn reads_flag_b(operation: &Operation) -> bool {
    matches!(operation.condition, Condition::IfB | Condition::IfNb)
        || matches!(operation.op, Op::Vflb | Op::Vflnb | Op::Flbpush)
}

fn source(source: Source) -> Register {
    match source {
        Source::Rf(index) => Register(index),
        Source::Accumulator(index) => Register::accumulator(index),
        Source::Immediate(immediate) => Register::immediate(immediate),
    }
}

/// The flag that a condition tests, and whether it wants it set.
fn flag_of(condition: Condition) -> Option<(Register, bool)> {
    match condition {
        Condition::Always => None,
        Condition::IfA => Some((Register::FLAG_A, true)),
        Condition::IfNa => Some((Register::FLAG_A, false)),
        Condition::IfB => Some((Register::FLAG_B, true)),
        Condition::IfNb => Some((Register::FLAG_B, false)),
    }
}

fn gives_float(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Fmov | Fadd
            | Faddnf
            | Fsub
            | Fmin
            | Fmax
            | Fcmp
            | Fmul
            | Fround
            | Ftrunc
            | Ffloor
            | Fceil
            | Fdx
            | Fdy
            | Itof
            | Utof
    )
}

struct Translator {
    version: Version,
    /// Whether a push must move flag A to B. Few programs ever read B.
    keeps_flag_b: bool,
    steps: Vec<Step>,
    branches: Vec<BranchSite>,
}

impl Translator {
    fn emit(&mut self, action: Action, dest: Register, [a, b, c]: [Register; 3]) -> Register {
        self.steps.push(Step { action, dest, a, b, c });
        dest
    }

    fn act(&mut self, action: Action) {
        self.emit(action, Register::SIGNAL, [ZERO; 3]);
    }

    fn op(&mut self, op: Op, dest: Register, a: Register, b: Register) -> Register {
        self.emit(op.into(), dest, [a, b, ALL])
    }

    fn copy(&mut self, dest: Register, value: Register) {
        if dest != value {
            self.op(Op::Mov, dest, value, value);
        }
    }

    /// Translates the last instruction of `code`, and what the ones before it have delayed until now.
    fn instruction(&mut self, code: &[Instruction]) {
        let index = code.len() - 1;
        match code[index] {
            Instruction::Alu(alu) => self.alu(&alu),
            Instruction::Branch(branch) => {
                self.steps
                    .push(Step::for_branch(Action::Branch(branch.condition, branch.lanes), self.branches.len() as u32));
                self.branches.push(BranchSite { branch, after: (index + 1 + BRANCH_DELAY_SLOTS) as u32, target: None });
            }
        }
        let switches = |it: &Instruction| matches!(it, Instruction::Alu(alu) if alu.signals.contains(Signals::THRSW));
        if code.iter().rev().take(1 + SWITCH_DELAY_SLOTS).any(switches) {
            self.act(Action::Switch { thrsw: switches(&code[index]) });
        }
        if let Ok(due) = self.branches.binary_search_by_key(&(index as u32 + 1), |site| site.after) {
            self.steps.push(Step::for_branch(Action::Jump, due as u32));
        }
    }

    fn alu(&mut self, alu: &Alu) {
        let results = [Unit::Add, Unit::Mul].map(|unit| self.compute(alu, unit));
        self.signals(alu);
        for (operation, result) in alu.operations().into_iter().zip(results) {
            if let Some(value) = result {
                self.commit(operation, value);
            }
        }
        self.change_flags(alu);
    }

    /// The register that a write to `dest` changes.
    fn register_of(&self, dest: Dest) -> Option<Register> {
        match dest {
            Dest::Rf(index) => Some(Register(index)),
            Dest::Accumulator(index) => Some(Register::accumulator(index)),
            Dest::Magic(Magic::Quad | Magic::Rep) => Some(self.implicit_register()),
            Dest::Magic(magic) if magic.is_sfu() => Some(Register::accumulator(4)),
            _ => None,
        }
    }

    /// As [`Self::register_of`], if the value goes there unchanged.
    fn plain_register(&self, dest: Dest) -> Option<Register> {
        self.register_of(dest).filter(|_| matches!(dest, Dest::Rf(_) | Dest::Accumulator(0..5)))
    }

    fn implicit_register(&self) -> Register {
        self.version.pick(Register::accumulator(5), Register(0))
    }

    fn overwrites(&self, alu: &Alu, register: Register) -> bool {
        alu.dests().into_iter().any(|dest| self.register_of(dest) == Some(register))
            || (register == self.implicit_register() && alu.signals.intersects(Signals::LDUNIF | Signals::LDUNIFA))
    }

    /// Runs one ALU and its flag test, and gives the register that holds the result if that is yet to be written.
    fn compute(&mut self, alu: &Alu, unit: Unit) -> Option<Register> {
        let operation = alu.operations()[unit as usize];
        if operation.is_nop() {
            return None;
        }
        let rotates = unit == Unit::Mul && alu.signals.contains(Signals::ROTATE);
        let [a, b] = [(operation.a, 0), (operation.b, 1)].map(|(operand, index)| match operand.unpack {
            Unpack::None => source(operand.source),
            unpack => self.emit(Action::Unpack(unpack), Register::OPERANDS[index], [source(operand.source); 3]),
        });
        let tested = self.test_operands(operation, a, b);
        if tested && operation.dest == Dest::None {
            return None;
        }

        let read_later = |dest| unit == Unit::Add && (alu.mul.sources().any(|it| source(it) == dest));
        let whole = operation.condition == Condition::Always && operation.pack == Pack::None && !rotates;
        let direct = self.plain_register(operation.dest).filter(|&dest| whole && !read_later(dest));
        let scratch = Register::RESULTS[unit as usize];
        let copies = matches!(operation.op, Op::Mov | Op::Fmov) || (operation.op == Op::Or && a == b);
        let lasts = operation.a.unpack == Unpack::None && !self.overwrites(alu, a);
        let mut result = match direct {
            None if copies && lasts => a,
            _ => self.operate(operation, direct.unwrap_or(scratch), a, b),
        };
        if rotates {
            result = self.rotate(alu, scratch, result);
        }
        if !tested {
            self.test_result(operation, result);
        }
        direct.is_none().then_some(result)
    }

    fn operate(&mut self, operation: &Operation, dest: Register, a: Register, b: Register) -> Register {
        let (flag_a, flag_b) = (Register::FLAG_A, Register::FLAG_B);
        let (op, operands) = match operation.op {
            Op::Msf => (Op::Mov, [Register::COVERAGE; 3]),
            Op::Setmsf => (Op::And, [a, Register::constant(15), ALL]),
            op @ (Op::Vfla | Op::Vflna | Op::Flapush | Op::Flafirst | Op::Flnafirst) => (op, [a, flag_a, ALL]),
            op @ (Op::Vflb | Op::Vflnb | Op::Flbpush) => (op, [a, flag_b, ALL]),
            op @ (Op::Ballot | Op::Bcastf | Op::Alleq | Op::Allfeq) => {
                (op, [a, Register::COVERAGE, self.mask(operation.condition)])
            }
            op => (op, [a, b, ALL]),
        };
        self.emit(op.into(), dest, operands)
    }

    /// 4.2 rotates the other way from 7.1's ops, and across quads only from accumulators.
    fn rotate(&mut self, alu: &Alu, dest: Register, value: Register) -> Register {
        let amount = match alu.rotate {
            0 => self.op(Op::Neg, Register::OPERANDS[0], Register::accumulator(5), ZERO),
            lanes => Register::constant(-i32::from(lanes)),
        };
        let across_quads = alu.mul.sources().all(|source| matches!(source, Source::Accumulator(_)));
        self.op(if across_quads { Op::Rot } else { Op::Rotq }, dest, value, amount)
    }

    /// The mask of the lanes that pass a condition.
    fn mask(&mut self, condition: Condition) -> Register {
        match flag_of(condition) {
            None => ALL,
            Some((flag, true)) => flag,
            Some((flag, false)) => self.op(Op::Not, Register::OPERANDS[1], flag, flag),
        }
    }

    /// Makes the flag test if it is one of the operands rather than of the result, and says whether it was.
    fn test_operands(&mut self, operation: &Operation, a: Register, b: Register) -> bool {
        use FlagTest::*;
        let (test, a, b) = match (operation.op, operation.flags.test()) {
            (Op::Fcmp, Some(Zero)) => (Action::FloatEqual, a, b),
            (Op::Fcmp, Some(Negative)) => (Action::FloatLess, a, b),
            (Op::Fcmp, Some(Carry)) => (Action::FloatAtMost, a, b),
            (Op::Xor | Op::Sub, Some(Zero)) => (Action::Equal, a, b),
            (Op::Add, Some(Carry)) => (Action::Carry, a, b),
            (Op::Sub, Some(Carry)) => (Action::Below, a, b),
            (Op::Min | Op::Max, Some(Carry)) => (Action::Less, b, a),
            (Op::Umin | Op::Umax, Some(Carry)) => (Action::Below, b, a),
            (Op::Fmin | Op::Fmax, Some(Carry)) => (Action::FloatLess, b, a),
            _ => return false,
        };
        self.emit(test, Register::TEST, [a, b, ALL]);
        true
    }

    fn test_result(&mut self, operation: &Operation, result: Register) {
        let (test, a, b) = match (operation.flags.test(), gives_float(operation.op)) {
            (None, _) => return,
            (Some(FlagTest::Zero), false) => (Action::Equal, result, ZERO),
            (Some(FlagTest::Zero), true) => (Action::FloatEqual, result, ZERO),
            (Some(FlagTest::Negative), false) => (Action::Less, result, ZERO),
            (Some(FlagTest::Negative), true) => (Action::FloatLess, result, ZERO),
            (Some(FlagTest::Carry), true) => (Action::FloatLess, ZERO, result),
            (Some(FlagTest::Carry), false) => (Action::Below, ZERO, ZERO),
        };
        self.emit(test, Register::TEST, [a, b, ALL]);
    }

    fn change_flags(&mut self, alu: &Alu) {
        use FlagWrite::*;
        let (flag, test) = (Register::FLAG_A, Register::TEST);
        match if alu.add.flags == None { alu.mul.flags } else { alu.add.flags } {
            None => {}
            // If nothing has read the flags since the test, that can write them itself.
            PushZ | PushN | PushC => match self.steps.last_mut() {
                Some(last) if last.dest == test && !self.keeps_flag_b => last.dest = flag,
                _ => {
                    if self.keeps_flag_b {
                        self.copy(Register::FLAG_B, flag);
                    }
                    self.copy(flag, test);
                }
            },
            AndZ | AndN | AndC => _ = self.op(Op::And, flag, flag, test),
            AndNz | AndNn | AndNc => _ = self.emit(Action::AndNot, flag, [flag, test, ALL]),
            NorNz | NorNn | NorNc => _ = self.emit(Action::AndNot, flag, [test, flag, ALL]),
            NorZ | NorN | NorC => _ = self.emit(Action::Nor, flag, [flag, test, ALL]),
        }
    }

    fn signals(&mut self, alu: &Alu) {
        let launches = alu.dests().into_iter().filter_map(Dest::magic).any(Magic::launches_tmu);
        for signal in alu.signals {
            let action = match signal {
                Signals::THRSW | Signals::ROTATE => continue,
                Signals::LDUNIF | Signals::LDUNIFRF => Action::LoadUniform,
                Signals::LDUNIFA | Signals::LDUNIFARF => Action::LoadUnifa,
                Signals::LDTMU => Action::TmuRead { beside_launch: launches },
                Signals::WRTMUC => Action::TmuConfig,
                _ => Action::Unavailable,
            };
            let direct = match signal {
                Signals::LDUNIF | Signals::LDUNIFA => Some(self.implicit_register()),
                _ if Signals::WITH_DEST.contains(signal) => self.plain_register(alu.signal_dest),
                _ => Some(Register::SIGNAL),
            };
            let value = self.emit(action, direct.unwrap_or(Register::SIGNAL), [ZERO; 3]);
            if direct.is_none() {
                self.commit(&Operation { dest: alu.signal_dest, ..Operation::NOP }, value);
            }
        }
    }

    /// Writes a result to its destination, with its pack and its condition.
    fn commit(&mut self, operation: &Operation, mut value: Register) {
        let scratch = Register::OPERANDS[0];
        let register =
            if operation.op == Op::Setmsf { Some(Register::COVERAGE) } else { self.register_of(operation.dest) };
        if operation.pack != Pack::None {
            value = self.emit(Action::Pack(operation.pack), scratch, [value, register.unwrap_or(ZERO), ALL]);
        }
        let sfu = |op| Some(Action::Alu(op));
        let on_the_way = match operation.dest {
            Dest::Accumulator(5) | Dest::Magic(Magic::Quad) => Some(Action::SpreadQuads),
            Dest::Magic(Magic::Rep) => Some(Action::Spread),
            Dest::Magic(Magic::Recip) => sfu(Op::Recip),
            Dest::Magic(Magic::Rsqrt | Magic::Rsqrt2) => sfu(Op::Rsqrt),
            Dest::Magic(Magic::Exp) => sfu(Op::Exp),
            Dest::Magic(Magic::Log) => sfu(Op::Log),
            Dest::Magic(Magic::Sin) => sfu(Op::Sin),
            Dest::Magic(magic) => return self.write_unit(magic, value, operation.condition),
            _ => None,
        };
        if let Some(action) = on_the_way {
            value = self.emit(action, scratch, [value, value, ALL]);
        }
        match (register, flag_of(operation.condition)) {
            (None, _) => {}
            (Some(dest), None) => self.copy(dest, value),
            (Some(dest), Some((flag, true))) => _ = self.emit(Action::Select, dest, [value, dest, flag]),
            (Some(dest), Some((flag, false))) => _ = self.emit(Action::Select, dest, [dest, value, flag]),
        }
    }

    fn write_unit(&mut self, magic: Magic, value: Register, condition: Condition) {
        let action = match magic {
            Magic::Unifa => Action::SetUnifa,
            Magic::Syncb => Action::Sync,
            _ if magic.launches_tmu() => Action::TmuLaunch(magic),
            _ if magic.is_tmu() => Action::TmuWrite(magic),
            _ => Action::Unavailable,
        };
        let mask = self.mask(condition);
        self.emit(action, Register::SIGNAL, [value, value, mask]);
    }
}
