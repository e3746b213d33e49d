//! Lays the blocks out in order, with the branches that this leaves.

use triskel_amd::isa::{Instruction, Isa, Op, Op::*, Operand};

pub struct Block {
    pub code: Vec<Instruction>,
    pub exit: Exit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Jump(usize),
    /// To the first block if this branch is taken.
    Branch(Op, [usize; 2]),
    End,
    Unreachable,
}

impl Exit {
    pub fn targets(&self) -> &[usize] {
        match self {
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch(_, targets) => targets,
            Exit::End | Exit::Unreachable => &[],
        }
    }
}

#[derive(Clone, Copy)]
struct Branch {
    op: Op,
    target: usize,
    /// The target is beyond the reach of 16 bits.
    far: bool,
}

/// Of the code that adds a literal to the program counter.
const FAR_JUMP_WORDS: usize = 5;

/// Appends its branches to each block's code.
pub fn link(isa: Isa, blocks: &mut [Block]) {
    bypass_empty_blocks(blocks);
    let mut branches = choose_branches(blocks);
    let sizes: Vec<usize> =
        blocks.iter().map(|block| block.code.iter().map(|it| it.words(isa.generation())).sum()).collect();
    let mut starts = vec![0; blocks.len() + 1];
    loop {
        for index in 0..blocks.len() {
            starts[index + 1] = starts[index] + sizes[index] + branches[index].iter().map(Branch::words).sum::<usize>();
        }
        let mut grew = false;
        for (index, branch) in
            branches.iter_mut().enumerate().flat_map(|(index, all)| all.iter_mut().map(move |it| (index, it)))
        {
            let far = starts[branch.target].abs_diff(starts[index + 1]) + 2 * FAR_JUMP_WORDS > i16::MAX as usize;
            grew |= far && !branch.far;
            branch.far |= far;
        }
        if !grew {
            break;
        }
    }
    for (index, block) in blocks.iter_mut().enumerate() {
        let mut position = starts[index] + sizes[index];
        for branch in &branches[index] {
            position += branch.words();
            branch.add(starts[branch.target] as i32 - position as i32, &mut block.code);
        }
        block.code.extend((block.exit == Exit::End).then(|| Instruction::control(s_endpgm, 0)));
    }
}

/// Sends each edge past the blocks that only jump on, and leaves those that nothing reaches without an exit.
fn bypass_empty_blocks(blocks: &mut [Block]) {
    let mut leads_to: Vec<usize> = (0..blocks.len()).collect();
    for index in (0..blocks.len()).rev() {
        let block = &mut blocks[index];
        block.exit = match block.exit {
            Exit::Jump(target) => Exit::Jump(leads_to[target]),
            Exit::Branch(op, targets) => match targets.map(|target| leads_to[target]) {
                [taken, otherwise] if taken == otherwise => Exit::Jump(taken),
                targets => Exit::Branch(op, targets),
            },
            exit => exit,
        };
        if let (Exit::Jump(target), true) = (block.exit, block.code.is_empty()) {
            leads_to[index] = target;
        }
    }
    let mut reached = vec![false; blocks.len()];
    reached[0] = true;
    for index in 0..blocks.len() {
        // A loop's header was not yet known to be empty when its back edge was.
        let past = |target: usize| if target <= index { leads_to[target].max(target) } else { target };
        blocks[index].exit = match blocks[index].exit {
            _ if !reached[index] => Exit::Unreachable,
            Exit::Jump(target) => Exit::Jump(past(target)),
            Exit::Branch(op, targets) => Exit::Branch(op, targets.map(past)),
            exit => exit,
        };
        blocks[index].exit.targets().iter().for_each(|&target| reached[target] = true);
    }
}

fn choose_branches(blocks: &[Block]) -> Vec<arrayvec::ArrayVec<Branch, 2>> {
    let mut all = vec![arrayvec::ArrayVec::new(); blocks.len()];
    let mut next = None;
    for (index, block) in blocks.iter().enumerate().rev().filter(|(_, block)| block.exit != Exit::Unreachable) {
        let wanted = match block.exit {
            Exit::Jump(target) => [None, Some((s_branch, target))],
            Exit::Branch(op, [taken, otherwise]) if next == Some(taken) || otherwise <= index => {
                [Some((opposite(op), otherwise)), Some((s_branch, taken))]
            }
            Exit::Branch(op, [taken, otherwise]) => [Some((op, taken)), Some((s_branch, otherwise))],
            Exit::End | Exit::Unreachable => [None; 2],
        };
        let needed = wanted.into_iter().flatten().filter(|&(op, target)| op != s_branch || next != Some(target));
        all[index].extend(needed.map(|(op, target)| Branch { op, target, far: false }));
        next = Some(index);
    }
    all
}

fn opposite(branch: Op) -> Op {
    let pairs =
        [[s_cbranch_scc0, s_cbranch_scc1], [s_cbranch_vccz, s_cbranch_vccnz], [s_cbranch_execz, s_cbranch_execnz]];
    let pair = pairs.into_iter().find(|pair| pair.contains(&branch)).expect("the branch has a condition");
    pair[usize::from(pair[0] == branch)]
}

impl Branch {
    fn words(&self) -> usize {
        if self.far { FAR_JUMP_WORDS + usize::from(self.op != s_branch) } else { 1 }
    }

    /// The distance is in words, from the end of the branch's code. Neither SCC nor VCC lives between blocks.
    fn add(self, distance: i32, code: &mut Vec<Instruction>) {
        if !self.far {
            return code.push(Instruction::control(self.op, distance));
        }
        if self.op != s_branch {
            code.push(Instruction::control(opposite(self.op), FAR_JUMP_WORDS as i32));
        }
        let (low, high) = (Operand::VCC, Operand::VCC.plus(1));
        let bytes = 4 * (distance + FAR_JUMP_WORDS as i32 - 1);
        let sign = Operand::integer(bytes >> 31).expect("a sign is inline");
        code.extend([
            Instruction::new(s_getpc_b64, &[low], &[]),
            Instruction { literal: bytes as u32, ..Instruction::new(s_add_u32, &[low], &[low, Operand::LITERAL]) },
            Instruction::new(s_addc_u32, &[high], &[high, sign]),
            Instruction::new(s_setpc_b64, &[], &[low]),
        ]);
    }
}
