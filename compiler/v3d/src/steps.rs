//! What single operations and signals a block needs, in an order that works, before they are packed.

use crate::words::Word;
use triskel_v3d::qpu::{BranchCondition, Condition, Dest, FlagWrite, Magic, Op, Pack, Signals, Unpack};

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Alu(AluStep),
    /// A signal that writes `dest`, or takes `word` from the stream, or both.
    Signal {
        signal: Signals,
        dest: Dest,
        word: Option<Word>,
    },
    /// A thread switch, which loses the accumulators. The last one starts the program's final section.
    Switch {
        last: bool,
    },
    Leave(Leave),
}

/// A branch to a block.
#[derive(Clone, Copy, Debug)]
pub struct Leave {
    pub condition: BranchCondition,
    pub target: usize,
    /// The registers that the target reads, a bit for each.
    pub live: u64,
    /// Whether it reads the flags.
    pub keeps_flags: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct AluStep {
    pub op: Op,
    pub dest: Dest,
    pub pack: Pack,
    pub args: [(Arg, Unpack); 2],
    pub condition: Condition,
    pub flags: FlagWrite,
    /// The word that a write to `tmuau` takes from the stream.
    pub config: Option<Word>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arg {
    Register(u8),
    /// The packer makes it a small immediate, or loads it from the stream just in time.
    Word(Word),
}

impl AluStep {
    pub fn new(op: Op, dest: impl Into<Dest>, a: Arg, b: Arg) -> AluStep {
        AluStep {
            op,
            dest: dest.into(),
            pack: Pack::None,
            args: [(a, Unpack::None), (b, Unpack::None)],
            condition: Condition::Always,
            flags: FlagWrite::None,
            config: None,
        }
    }

    pub fn mov(dest: impl Into<Dest>, source: Arg) -> AluStep {
        AluStep::new(Op::Mov, dest, source, source)
    }

    /// An op without operands.
    pub fn nullary(op: Op, dest: impl Into<Dest>) -> AluStep {
        AluStep { op, ..AluStep::mov(dest, Arg::Word(Word::Constant(0))) }
    }

    pub fn when(self, condition: Condition) -> AluStep {
        AluStep { condition, ..self }
    }

    pub fn args(&self) -> impl Iterator<Item = Arg> + use<> {
        self.args.into_iter().take(self.op.operand_count()).map(|(arg, _)| arg)
    }

    pub fn reads_flags(&self) -> bool {
        self.condition != Condition::Always
            || matches!(self.op, Op::Vfla | Op::Vflna | Op::Flafirst | Op::Flnafirst)
            || (self.flags != FlagWrite::None && !self.flags.is_push())
    }
}

impl Step {
    pub fn dest(&self) -> Dest {
        match *self {
            Step::Alu(alu) => alu.dest,
            Step::Signal { dest, .. } => dest,
            Step::Switch { .. } | Step::Leave(_) => Dest::None,
        }
    }

    /// The registers that the step writes, a bit for each.
    pub fn writes(&self) -> u64 {
        if let Dest::Rf(register) = self.dest() { 1 << register } else { 0 }
    }

    /// The registers whose contents matter to it, which include one that it writes in only some lanes.
    pub fn reads(&self) -> u64 {
        let alu = match self {
            Step::Alu(alu) => alu,
            Step::Leave(leave) => return leave.live,
            _ => return 0,
        };
        let kept = if alu.condition == Condition::Always { 0 } else { self.writes() };
        alu.args().fold(kept, |all, arg| if let Arg::Register(register) = arg { all | 1 << register } else { all })
    }

    pub fn magic(&self) -> Option<Magic> {
        self.dest().magic()
    }
}
