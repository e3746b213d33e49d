//! Joins packed blocks into a program: branches and their delay slots, the program's end, and the uniform stream.

use crate::pack::{Bundle, PackedBlock, UNIFA_DELAY};
use crate::words::Word;
use triskel_v3d::qpu::{BRANCH_DELAY_SLOTS, Branch, BranchCondition, BranchLanes, Instruction, Magic, Op, Operation};
use triskel_v3d::qpu::{Dest, FlagWrite, SWITCH_DELAY_SLOTS, Signals};

pub struct Block {
    pub code: PackedBlock,
    pub exit: Exit,
    /// The registers that hold a value as the block starts, a bit for each.
    pub live_in: u64,
}

#[derive(Clone, Copy)]
pub enum Exit {
    Jump(usize),
    /// To the first block if the condition holds.
    Branch(BranchCondition, [usize; 2]),
    /// Waits for stores first, if there may be any.
    End {
        storing: bool,
    },
}

pub struct Linked {
    pub instructions: Vec<Instruction>,
    pub stream: Vec<Word>,
}

/// A branch whose target is not known yet.
struct Jump {
    instruction: usize,
    word: usize,
    condition: BranchCondition,
    target: usize,
}

struct Linker {
    linked: Linked,
    jumps: Vec<Jump>,
}

pub fn link(mut blocks: Vec<Block>) -> Linked {
    let kept = skip_empty_blocks(&mut blocks);
    let size = blocks.iter().map(|block| block.code.bundles.len() + BRANCH_DELAY_SLOTS).sum();
    let mut linker =
        Linker { linked: Linked { instructions: Vec::with_capacity(size), stream: Vec::new() }, jumps: Vec::new() };
    let mut starts = vec![(0, 0); blocks.len()];
    let mut entries = vec![0; blocks.len()];
    kept.iter().flat_map(|&index| blocks[index].exit.targets()).for_each(|&target| entries[target] += 1);
    // How many of the block's first instructions have already run, in the delay slots of the branch before it.
    let mut taken = 0;
    for (position, &index) in kept.iter().enumerate() {
        let next = kept.get(position + 1).copied();
        starts[index] = (linker.linked.instructions.len(), linker.linked.stream.len());
        let code = &blocks[index].code;
        let (bundles, settled) = (&code.bundles[taken..], code.settled.saturating_sub(taken));
        taken = 0;
        match blocks[index].exit {
            Exit::Jump(target) if Some(target) == next => linker.append(bundles),
            Exit::Jump(target) => {
                _ = linker.branch(bundles, after_switches(bundles), BranchCondition::Always, target, &[])
            }
            Exit::Branch(condition, [first, second]) => {
                let (condition, away, stay) =
                    if Some(first) == next { (opposite(condition), second, first) } else { (condition, first, second) };
                let falls_through = Some(stay) == next;
                let spare = if falls_through && entries[stay] == 1 {
                    harmless_start(&blocks[stay], &blocks[away])
                } else {
                    &[]
                };
                taken = linker.branch(bundles, settled, condition, away, spare);
                if !falls_through {
                    linker.branch(&[], 0, BranchCondition::Always, stay, &[]);
                }
            }
            Exit::End { storing } => linker.end(bundles, storing),
        }
    }
    let Linker { mut linked, jumps } = linker;
    for Jump { instruction, word, condition, target } in jumps {
        let (code_start, stream_start) = starts[target];
        // The lanes that pad a thread hold garbage, and have no say.
        let lanes = if condition == BranchCondition::Always { BranchLanes::All } else { BranchLanes::LivePixels };
        linked.instructions[instruction] =
            Instruction::Branch(Branch { lanes, ..Branch::relative(condition, instruction, code_start) });
        linked.stream[word] = Word::Constant((4 * (stream_start as i32 - word as i32 - 1)) as u32);
    }
    linked
}

impl Exit {
    fn targets(&self) -> &[usize] {
        match self {
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch(_, targets) => targets,
            Exit::End { .. } => &[],
        }
    }
}

fn opposite(condition: BranchCondition) -> BranchCondition {
    if condition == BranchCondition::AnyA { BranchCondition::AllNa } else { BranchCondition::AllA }
}

/// Leads edges past the blocks that only jump on, and returns the others.
fn skip_empty_blocks(blocks: &mut [Block]) -> Vec<usize> {
    let mut ends: Vec<usize> = (0..blocks.len()).collect();
    // Forward jumps first, so that a jump back finds its header settled. An empty endless loop stays.
    for backward in [false, true] {
        for (index, block) in blocks.iter().enumerate().skip(1).rev() {
            match block.exit {
                Exit::Jump(target) if block.code.bundles.is_empty() && backward == (target <= index) => {
                    ends[index] = ends[target]
                }
                _ => {}
            }
        }
    }
    let end = |block: usize| ends[ends[block]];
    for block in blocks.iter_mut() {
        block.exit = match block.exit {
            Exit::Jump(target) => Exit::Jump(end(target)),
            Exit::Branch(_, [first, second]) if end(first) == end(second) => Exit::Jump(end(first)),
            Exit::Branch(condition, targets) => Exit::Branch(condition, targets.map(end)),
            Exit::End { .. } => block.exit,
        };
    }
    (0..blocks.len()).filter(|&block| ends[block] == block).collect()
}

fn fits_delay_slot(bundle: &Bundle) -> bool {
    bundle.word.is_none() && !bundle.alu.signals.contains(Signals::THRSW) && !bundle.alu.writes(Magic::Unifa)
}

/// The first position at which no switch is under way or to come.
fn after_switches(bundles: &[Bundle]) -> usize {
    let last = bundles.iter().rposition(|bundle| bundle.alu.signals.contains(Signals::THRSW));
    last.map_or(0, |last| (last + 1 + SWITCH_DELAY_SLOTS).min(bundles.len()))
}

/// The first instructions of `block` that may also run on the way to `other`.
fn harmless_start<'a>(block: &'a Block, other: &Block) -> &'a [Bundle] {
    let harmless = |bundle: &&Bundle| {
        let alu = &bundle.alu;
        let pure = |operation: &Operation| {
            operation.flags == FlagWrite::None && !matches!(operation.op, Op::Multop | Op::Tmuwt)
        };
        let unseen = |dest| match dest {
            Dest::Rf(register) => other.live_in >> register & 1 == 0,
            dest => dest.magic().is_none(),
        };
        alu.signals.is_empty() && alu.operations().into_iter().all(pure) && alu.dests().into_iter().all(unseen)
    };
    let bundles = &block.code.bundles;
    &bundles[..bundles.iter().take(BRANCH_DELAY_SLOTS).take_while(harmless).count()]
}

impl Linker {
    fn append(&mut self, bundles: &[Bundle]) {
        self.linked.instructions.extend(bundles.iter().map(|bundle| Instruction::Alu(bundle.alu)));
        self.linked.stream.extend(bundles.iter().filter_map(|bundle| bundle.word));
    }

    /// Appends `bundles` with a branch as far up among them as can be, but not before `earliest`. Delay slots that
    /// they leave empty are filled from `spare`; returns how many were.
    fn branch(
        &mut self,
        bundles: &[Bundle],
        earliest: usize,
        condition: BranchCondition,
        target: usize,
        spare: &[Bundle],
    ) -> usize {
        let fits = |&position: &usize| {
            let mut before = bundles[position.saturating_sub(UNIFA_DELAY)..position].iter();
            bundles[position..].iter().all(fits_delay_slot) && !before.any(|bundle| bundle.alu.writes(Magic::Unifa))
        };
        let first = earliest.max(bundles.len().saturating_sub(BRANCH_DELAY_SLOTS));
        let (before, slots) = bundles.split_at((first..bundles.len()).find(fits).unwrap_or(bundles.len()));
        self.append(before);
        let Linked { instructions, stream } = &mut self.linked;
        self.jumps.push(Jump { instruction: instructions.len(), word: stream.len(), condition, target });
        instructions.push(Instruction::NOP);
        stream.push(Word::Constant(0));
        let spare = &spare[..spare.len().min(BRANCH_DELAY_SLOTS - slots.len())];
        self.append(slots);
        self.append(spare);
        self.append(&[Bundle::NOP; BRANCH_DELAY_SLOTS][slots.len() + spare.len()..]);
        spare.len()
    }

    fn end(&mut self, bundles: &[Bundle], storing: bool) {
        let mut tail = [Bundle::NOP; 1 + SWITCH_DELAY_SLOTS];
        tail[0].alu.signals = Signals::THRSW;
        if storing {
            tail[0].alu.add.op = Op::Tmuwt;
        }
        self.append(bundles);
        self.append(&tail);
    }
}
