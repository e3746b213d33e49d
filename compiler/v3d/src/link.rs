//! Lays blocks out as runs of steps to pack, and joins the packed runs into a program with its uniform stream.
//!
//! A run has one entry but may have many exits: a block that only the one before it falls into is packed together with
//! that, so its first operations can fill the delay slots of the branch between them.

use crate::pack::Bundle;
use crate::steps::{Leave, Step};
use crate::words::Word;
use triskel_v3d::qpu::{
    Alu, Branch, BranchCondition, BranchLanes, FlagWrite, Instruction, Op, SWITCH_DELAY_SLOTS, Signals,
};

pub struct Block {
    pub steps: Vec<Step>,
    pub exit: Exit,
    /// The registers that hold a value as the block ends, a bit for each.
    pub live_out: u64,
}

#[derive(Clone, Copy)]
pub enum Exit {
    Jump(usize),
    /// To the first block if the condition holds.
    Branch(BranchCondition, [usize; 2]),
    End,
}

pub struct Run {
    /// The block that it starts with.
    pub first: usize,
    pub steps: Vec<Step>,
    pub live_out: u64,
}

pub struct Linked {
    pub instructions: Vec<Instruction>,
    pub stream: Vec<Word>,
}

pub fn runs(mut blocks: Vec<Block>) -> Vec<Run> {
    let kept = skip_empty_blocks(&mut blocks);
    let needs: Vec<(u64, bool)> = blocks.iter().map(|block| (block.live_in(), block.may_read_flags())).collect();
    let mut entries = vec![0; blocks.len()];
    kept.iter().flat_map(|&index| blocks[index].exit.targets()).for_each(|&target| entries[target] += 1);
    let leave = |condition, target: usize| {
        Step::Leave(Leave { condition, target, live: needs[target].0, keeps_flags: needs[target].1 })
    };

    let mut runs: Vec<Run> = Vec::new();
    let mut continues = false;
    for (position, &index) in kept.iter().enumerate() {
        let (next, block) = (kept.get(position + 1).copied(), &mut blocks[index]);
        if !continues {
            runs.push(Run { first: index, steps: Vec::new(), live_out: 0 });
        }
        let run = runs.last_mut().expect("the first block starts a run");
        run.steps.append(&mut block.steps);
        let onward = match block.exit {
            Exit::Jump(target) => Some(target),
            Exit::Branch(condition, [first, second]) if Some(first) == next => {
                let opposite =
                    if condition == BranchCondition::AnyA { BranchCondition::AllNa } else { BranchCondition::AllA };
                run.steps.push(leave(opposite, second));
                Some(first)
            }
            Exit::Branch(condition, [first, second]) => {
                run.steps.push(leave(condition, first));
                Some(second)
            }
            Exit::End => None,
        };
        run.steps.extend(onward.filter(|_| onward != next).map(|target| leave(BranchCondition::Always, target)));
        run.live_out = onward.map_or(0, |target| needs[target].0);
        continues = onward == next && next.is_some_and(|next| entries[next] == 1);
    }
    runs
}

/// Takes the packed runs with their first blocks. The program ends after the last, once any stores have.
pub fn link(runs: &[(usize, Vec<Bundle>)], storing: bool) -> Linked {
    let mut starts = vec![(0, 0); runs.last().map_or(0, |(first, _)| first + 1)];
    let mut size = (0, 0);
    for (first, bundles) in runs {
        starts[*first] = size;
        size = (
            size.0 + bundles.len(),
            size.1 + bundles.iter().filter(|it| it.word.is_some() || it.exit.is_some()).count(),
        );
    }
    let mut instructions = Vec::with_capacity(size.0 + 1 + SWITCH_DELAY_SLOTS);
    let mut stream = Vec::with_capacity(size.1);
    for bundle in runs.iter().flat_map(|(_, bundles)| bundles) {
        let Some((condition, target)) = bundle.exit else {
            instructions.push(Instruction::Alu(bundle.alu));
            stream.extend(bundle.word);
            continue;
        };
        let (code_start, stream_start) = starts[target as usize];
        // The lanes that pad a thread hold garbage, and have no say.
        let lanes = if condition == BranchCondition::Always { BranchLanes::All } else { BranchLanes::LivePixels };
        instructions
            .push(Instruction::Branch(Branch { lanes, ..Branch::relative(condition, instructions.len(), code_start) }));
        stream.push(Word::Constant((4 * (stream_start as i32 - stream.len() as i32 - 1)) as u32));
    }
    let mut end = Alu { signals: Signals::THRSW, ..Alu::NOP };
    if storing {
        end.add.op = Op::Tmuwt;
    }
    instructions.push(Instruction::Alu(end));
    instructions.extend([Instruction::NOP; SWITCH_DELAY_SLOTS]);
    Linked { instructions, stream }
}

impl Block {
    fn live_in(&self) -> u64 {
        self.steps.iter().rev().fold(self.live_out, |live, step| live & !step.writes() | step.reads())
    }

    /// Whether the block, or one after it, may count on the flags that it is entered with.
    fn may_read_flags(&self) -> bool {
        let verdict = |step: &Step| match step {
            Step::Alu(alu) if alu.reads_flags() => Some(true),
            Step::Alu(alu) if alu.flags != FlagWrite::None => Some(false),
            _ => None,
        };
        self.steps.iter().find_map(verdict).unwrap_or(!matches!(self.exit, Exit::End))
    }
}

impl Exit {
    fn targets(&self) -> &[usize] {
        match self {
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch(_, targets) => targets,
            Exit::End => &[],
        }
    }
}

/// Leads edges past the blocks that only jump on, and returns the others.
fn skip_empty_blocks(blocks: &mut [Block]) -> Vec<usize> {
    let mut ends: Vec<usize> = (0..blocks.len()).collect();
    // Forward jumps first, so that a jump back finds its header settled. An empty endless loop stays.
    for backward in [false, true] {
        for (index, block) in blocks.iter().enumerate().skip(1).rev() {
            match block.exit {
                Exit::Jump(target) if block.steps.is_empty() && backward == (target <= index) => {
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
            Exit::End => Exit::End,
        };
    }
    (0..blocks.len()).filter(|&block| ends[block] == block).collect()
}
