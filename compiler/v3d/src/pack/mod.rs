//! Packs a run of steps into instructions.
//!
//! Each step goes, in turn, into the earliest instruction that its dependences allow and that has room for it. Later
//! steps thus fill the second ALU, the signal field and the delay slots that earlier ones left, with no dependence
//! graph. Two things are decided only here, where they can be made to fit: which instruction loads a word from the
//! stream for an operand (`stream`), and on 4.2 which values bypass the two read ports in an accumulator (`rename`).

mod control;
mod forward;
mod rename;
mod stream;

use crate::steps::{AluStep, Arg, Step};
use crate::words::Word;
use rename::Renamer;
use triskel_v3d::Version;
use triskel_v3d::qpu::{Alu, Class, Dest, FlagWrite, Magic, Op, Operand, Operation, Signals, Source, Unit};
use triskel_v3d::qpu::{BranchCondition, Condition};

/// How many instructions back a step looks for room.
const WINDOW: usize = 24;
/// The instructions between a write of `unifa` and the first load through it.
const UNIFA_DELAY: usize = 3;

#[derive(Clone, Copy)]
pub struct Bundle {
    pub alu: Alu,
    /// What the instruction takes from the uniform stream.
    pub word: Option<Word>,
    /// An operand is the word that the last `ldunif` loaded.
    reads_stream: bool,
    /// A branch, to a block. It is then no ALU instruction.
    pub exit: Option<(BranchCondition, u32)>,
    delay: Delay,
}

/// An instruction's part in a switch or a branch.
#[derive(Clone, Copy, PartialEq)]
enum Delay {
    None,
    Switch,
    FirstSwitchSlot,
    LastSwitchSlot,
    BranchSlot,
}

/// Something whose reads and writes keep their order.
#[derive(Clone, Copy)]
enum Resource {
    Register(Dest),
    Flags,
    Rtop,
    /// The TMU's parameters, and the sync unit, which must not overtake them.
    TmuInput,
    TmuConfig,
    TmuOutput,
    Unifa,
}

/// The first positions at which a resource may be read and written.
#[derive(Clone, Copy, Default)]
struct Timing {
    readable: usize,
    writable: usize,
}

struct Packer {
    version: Version,
    bundles: Vec<Bundle>,
    timings: [Timing; Resource::COUNT],
    /// The first position after the delay slots of the last switch or branch.
    settled: usize,
    renamer: Renamer,
}

/// `live_out` has a bit for each register that the next run reads.
pub fn pack(version: Version, mut steps: Vec<Step>, live_out: u64) -> Vec<Bundle> {
    forward::forward_results(&mut steps, live_out);
    let mut packer = Packer {
        version,
        bundles: Vec::with_capacity(steps.len()),
        timings: [Timing::default(); Resource::COUNT],
        settled: 0,
        renamer: Renamer::new(version, &steps, live_out),
    };
    for (index, step) in steps.iter().enumerate() {
        match *step {
            Step::Switch { last } => packer.switch(last),
            Step::Leave(leave) => packer.leave(leave),
            _ => packer.place(index, step),
        }
    }
    packer.bundles
}

impl Resource {
    const COUNT: usize = 76;

    fn index(self) -> usize {
        match self {
            Resource::Register(Dest::Rf(register)) => usize::from(register),
            Resource::Register(Dest::Accumulator(register)) => 64 + usize::from(register),
            Resource::Register(_) => unreachable!("only registers are tracked by name"),
            Resource::Flags => 70,
            Resource::Rtop => 71,
            Resource::TmuInput => 72,
            Resource::TmuConfig => 73,
            Resource::TmuOutput => 74,
            Resource::Unifa => 75,
        }
    }
}

impl Bundle {
    pub const NOP: Bundle = Bundle { alu: Alu::NOP, word: None, reads_stream: false, exit: None, delay: Delay::None };

    fn is_legal(&self, version: Version) -> bool {
        let alu = &self.alu;
        let uniforms = alu.uniforms_consumed() + usize::from(alu.signals.intersects(Signals::UNIFA_READS));
        let fits_delay = match self.delay {
            Delay::None => self.exit.is_none(),
            _ if alu.writes(Magic::Unifa) => false,
            Delay::Switch => true,
            Delay::FirstSwitchSlot | Delay::LastSwitchSlot => {
                version == Version::V42 || alu.add.op.class() != Class::Sfu
            }
            Delay::BranchSlot => alu.uniforms_consumed() == 0,
        };
        uniforms <= 1 && fits_delay && alu.encode(version).is_ok() && alu.peripherals_combine(version)
    }

    fn with_signal(mut self, version: Version, signal: Signals, dest: Dest, word: Option<Word>) -> Option<Bundle> {
        let signals = self.alu.signals;
        if signals.intersects(signal) || !(signals | signal).is_legal(version, false) {
            return None;
        }
        self.alu.signals |= signal;
        self.word = word.or(self.word);
        if dest != Dest::None {
            self.alu.signal_dest = dest;
        }
        self.is_legal(version).then_some(self)
    }

    /// Tries both ways of sharing the ALUs with the operation that is there.
    fn with_operation(mut self, version: Version, new: Operation) -> Option<Bundle> {
        let old = if self.alu.add.is_nop() { self.alu.mul } else { self.alu.add };
        [(old, new), (new, old)].into_iter().find_map(|(add, mul)| {
            self.alu.add = on_unit(version, add, Unit::Add)?;
            self.alu.mul = on_unit(version, mul, Unit::Mul)?;
            self.is_legal(version).then_some(self)
        })
    }

    fn is_full(&self) -> bool {
        !self.alu.add.is_nop() && !self.alu.mul.is_nop()
    }
}

/// 4.2's add ALU has no `mov`, but an `or` of an operand with itself is one.
fn on_unit(version: Version, operation: Operation, unit: Unit) -> Option<Operation> {
    match operation.op {
        op if op.runs_on(version, unit) => Some(operation),
        Op::Mov => Some(Operation { op: Op::Or, b: operation.a, ..operation }),
        Op::Or if operation.a == operation.b => Some(Operation { op: Op::Mov, ..operation }),
        _ => None,
    }
}

type Resources = arrayvec::ArrayVec<Resource, 6>;

impl Packer {
    fn timing(&self, resource: Resource) -> Timing {
        self.timings[resource.index()]
    }

    /// What a step reads and writes, but for a register that it gives a new value.
    fn resources(&self, step: &Step) -> (Resources, Resources) {
        use Resource::*;
        let (mut reads, mut writes) = (Resources::new(), Resources::new());
        match *step {
            Step::Alu(alu) => {
                for arg in alu.args() {
                    if let Arg::Register(register) = arg {
                        reads.push(Register(self.renamer.current(register)));
                    }
                }
                reads.extend(alu.reads_flags().then_some(Flags));
                writes.extend((alu.flags != FlagWrite::None).then_some(Flags));
                match alu.op {
                    Op::Multop | Op::Umul24 => writes.push(Rtop),
                    Op::Tmuwt => writes.extend([TmuInput, TmuOutput]),
                    _ => {}
                }
            }
            Step::Signal { signal: Signals::LDTMU, .. } => writes.push(TmuOutput),
            Step::Signal { signal: Signals::WRTMUC, .. } => writes.push(TmuConfig),
            Step::Signal { .. } => writes.push(Unifa),
            Step::Switch { .. } | Step::Leave(_) => {}
        }
        match step.magic() {
            Some(Magic::Unifa) => writes.push(Unifa),
            // A launch needs its configuration, and the room in the FIFO that earlier reads have made.
            Some(magic) if magic.launches_tmu() || magic.is_sync() => writes.extend([TmuInput, TmuConfig, TmuOutput]),
            Some(_) => writes.push(TmuInput),
            None => {}
        }
        (reads, writes)
    }

    fn place(&mut self, index: usize, step: &Step) {
        let (reads, mut writes) = self.resources(step);
        let earliest = (reads.iter().map(|&read| self.timing(read).readable))
            .chain(writes.iter().map(|&written| self.timing(written).writable))
            .fold(self.bundles.len().saturating_sub(WINDOW), usize::max);
        let (position, dest) = (earliest..self.bundles.len().max(earliest) + WINDOW)
            .find_map(|position| {
                self.bundles.resize(self.bundles.len().max(position + 1), Bundle::NOP);
                let free_from = |dest: Dest| self.timings[Resource::Register(dest).index()].writable;
                let dest = self.renamer.dest_at(index, step, position, free_from)?;
                self.try_at(position, step, dest).then_some((position, dest))
            })
            .unwrap_or_else(|| unreachable!("{step:?} fits in no instruction"));

        self.renamer.advance(index, step, dest);
        writes.extend(matches!(dest, Dest::Rf(_) | Dest::Accumulator(_)).then_some(Resource::Register(dest)));
        for read in reads {
            let timing = &mut self.timings[read.index()];
            timing.writable = timing.writable.max(position);
        }
        let next = position + 1 + if dest == Magic::Unifa.into() { UNIFA_DELAY } else { 0 };
        writes.iter().for_each(|written| self.timings[written.index()] = Timing { readable: next, writable: next });
    }

    fn try_at(&mut self, position: usize, step: &Step, dest: Dest) -> bool {
        let version = self.version;
        let with_signal = |signal, word| self.bundles[position].with_signal(version, signal, dest, word);
        let bundle = match *step {
            Step::Signal { signal, word, .. } => with_signal(signal, word),
            Step::Alu(alu) => match alu.plain_load().and_then(|word| with_signal(Signals::LDUNIFRF, Some(word))) {
                None => return !self.bundles[position].is_full() && self.try_operation(position, &alu, dest),
                bundle => bundle,
            },
            Step::Switch { .. } | Step::Leave(_) => None,
        };
        bundle.map(|bundle| self.bundles[position] = bundle).is_some()
    }

    /// A word is an immediate if it can be, but that blocks the signal field and a read port, so the stream is next.
    fn try_operation(&mut self, position: usize, step: &AluStep, dest: Dest) -> bool {
        let mut words = step.args().filter_map(|arg| if let Arg::Word(word) = arg { Some(word) } else { None });
        let (first, second) = (words.next(), words.next());
        let (streamed, optional) = match (first, second.filter(|&second| Some(second) != first)) {
            (Some(first), Some(second)) => (Some(if second.immediate().is_some() { first } else { second }), false),
            // On 7.1 each operand that is an immediate takes the signal field.
            (Some(word), None) => {
                (Some(word), word.immediate().is_some() && (second.is_none() || self.version == Version::V42))
            }
            (None, _) => (None, false),
        };
        let is_loaded = |packer: &Packer| streamed.is_some_and(|word| packer.holds(position) == Some(word));
        (optional && !is_loaded(self) && self.try_operands(position, step, dest, None))
            || self.try_operands(position, step, dest, streamed)
    }

    fn try_operands(&mut self, position: usize, step: &AluStep, dest: Dest, streamed: Option<Word>) -> bool {
        let [a, b] = step.args.map(|(arg, unpack)| {
            let source = match arg {
                Arg::Register(register) => self.renamer.source(register),
                Arg::Word(word) => match word.immediate() {
                    Some(immediate) if streamed != Some(word) => Source::Immediate(immediate),
                    _ => self.stream_register(),
                },
            };
            Operand { source, unpack }
        });
        let AluStep { op, pack, condition, flags, .. } = *step;
        let operation = Operation { op, dest, pack, a, b, condition, flags };
        let Some(mut bundle) = self.bundles[position].with_operation(self.version, operation) else { return false };
        if streamed.is_some_and(|word| !self.load_for(position, word)) {
            return false;
        }
        bundle.reads_stream |= streamed.is_some();
        bundle.word = step.config.or(bundle.word);
        self.bundles[position] = bundle;
        true
    }
}

impl AluStep {
    /// The word that this only copies, which a signal can do without an ALU.
    fn plain_load(&self) -> Option<Word> {
        let plain = self.op == Op::Mov && self.condition == Condition::Always && self.flags == FlagWrite::None;
        let Arg::Word(word) = self.args[0].0 else { return None };
        (plain && matches!(self.dest, Dest::Rf(_) | Dest::Magic(Magic::Unifa))).then_some(word)
    }
}
