//! The order in which a function's blocks are translated, worked out once however often it is called.
//!
//! It is the reverse postorder of a search that visits a header's merge block first and its continue target second.
//! So each construct lies in one piece, with its continue construct last and its merge block right after.

use crate::error::{Result, locate};
use crate::limits;
use crate::module::{Function, Instruction, Module, first, split};
use spirv::{LoopControl, Op};
use triskel_ir::LoopHint;

/// A block's place in the order is its position.
pub(crate) struct Plan {
    pub blocks: Vec<PlannedBlock>,
    /// The position of each of the function's blocks, if a branch or a merge instruction names it.
    positions: Vec<Option<u32>>,
    /// Sorted by the block that they leave.
    inputs: Vec<PhiInput>,
    /// The number of blocks that leave the function.
    pub exits: usize,
}

pub(crate) struct PlannedBlock {
    /// The word at which its instructions start.
    pub start: usize,
    /// Counted from the function's first.
    pub first_phi: usize,
    /// The position of its merge block, if it heads a construct.
    pub merge: Option<usize>,
    /// Present if the construct is a loop.
    pub hint: Option<LoopHint>,
    /// The header of the innermost loop that must have begun before a branch leads here, or zero.
    pub loop_header: usize,
    first_input: usize,
}

/// What a phi takes from one predecessor.
#[derive(Clone, Copy)]
pub(crate) struct PhiInput {
    from: u32,
    pub phi: u32,
    pub ty: u32,
    pub value: u32,
}

enum Visit {
    Enter(usize),
    Leave(usize),
}

impl Plan {
    pub fn new(module: &Module, function: &Function) -> Result<Plan> {
        ensure!(!function.blocks.is_empty(), "the function has no body");
        let (order, exits) = structured_order(module, function)?;
        let mut positions = vec![None; function.blocks.len()];
        for (position, &block) in order.iter().enumerate() {
            positions[block] = Some(position as u32);
        }
        let mut plan = Plan { blocks: Vec::with_capacity(order.len()), positions, inputs: Vec::new(), exits };
        plan.gather_inputs(module, function)?;
        plan.add_blocks(module, function, &order)?;
        Ok(plan)
    }

    /// The position of a block that a planned block names.
    pub fn position(&self, module: &Module, function: &Function, label: u32) -> Result<usize> {
        let position = self.positions[module.block(function, label)?];
        position.map(|position| position as usize).ok_or_else(|| invalid!("nothing leads to %{label}"))
    }

    /// What the phis of its successors take from the block at this position.
    pub fn inputs(&self, position: usize) -> &[PhiInput] {
        let end = self.blocks.get(position + 1).map_or(self.inputs.len(), |next| next.first_input);
        &self.inputs[self.blocks[position].first_input..end]
    }

    fn gather_inputs(&mut self, module: &Module, function: &Function) -> Result {
        for (phi, &start) in module.phis[function.phis.clone()].iter().enumerate() {
            let inst = module.instruction(start as usize)?;
            let located = |error| locate(error, inst.op, inst.start);
            let ([ty, _], pairs) = split(inst.operands).map_err(located)?;
            for pair in pairs.chunks_exact(2) {
                if let Some(from) = self.positions[module.block(function, pair[1]).map_err(located)?] {
                    self.inputs.push(PhiInput { from, phi: phi as u32, ty, value: pair[0] });
                }
            }
        }
        self.inputs.sort_unstable_by_key(|input| (input.from, input.phi));
        Ok(())
    }

    fn add_blocks(&mut self, module: &Module, function: &Function, order: &[usize]) -> Result {
        // The header and the merge block of each loop around the current block.
        let mut loops: Vec<(usize, usize)> = Vec::new();
        let mut first_input = 0;
        for (position, &index) in order.iter().enumerate() {
            let block = &module.blocks[function.blocks.start + index];
            while loops.pop_if(|&mut (_, merge)| merge <= position).is_some() {}
            let (loop_header, loop_end) = loops.last().copied().unwrap_or((0, order.len()));
            let (mut merge, mut hint) = (None, None);
            if let Some(start) = block.merge {
                let inst = module.instruction(start as usize)?;
                let end = self.position(module, function, inst.operands[0])?;
                (merge, hint) = (Some(end), loop_hint(inst));
                if hint.is_some() {
                    if end <= position || end > loop_end {
                        return Err(locate(invalid!("the loop is not structured"), inst.op, inst.start));
                    }
                    loops.push((position, end));
                }
            }
            let (start, first_phi) = (block.start as usize, block.first_phi as usize - function.phis.start);
            self.blocks.push(PlannedBlock { start, first_phi, merge, hint, loop_header, first_input });
            first_input += self.inputs[first_input..].iter().take_while(|input| input.from == position as u32).count();
        }
        Ok(())
    }
}

/// Also counts the blocks that leave the function.
fn structured_order(module: &Module, function: &Function) -> Result<(Vec<usize>, usize)> {
    let blocks = &module.blocks[function.blocks.clone()];
    let (mut order, mut exits) = (Vec::with_capacity(blocks.len()), 0);
    let mut arrivals = vec![0; blocks.len()];
    let mut stack = vec![Visit::Enter(0)];
    while let Some(visit) = stack.pop() {
        let index = match visit {
            Visit::Enter(index) => index,
            Visit::Leave(index) => {
                order.push(index);
                continue;
            }
        };
        arrivals[index] += 1;
        limits::EDGES.check(arrivals[index])?;
        if arrivals[index] > 1 {
            continue;
        }
        stack.push(Visit::Leave(index));
        for start in [Some(blocks[index].terminator), blocks[index].merge].into_iter().flatten() {
            let (inst, before) = (module.instruction(start as usize)?, stack.len());
            let enter = |label| module.block(function, label).map(|target| stack.push(Visit::Enter(target)));
            for_each_label(module, inst, enter).map_err(|error| locate(error, inst.op, inst.start))?;
            exits += usize::from(stack.len() == before);
        }
    }
    limits::EDGES.check(exits)?;
    order.reverse();
    Ok((order, exits))
}

/// Visits the blocks that an instruction names, in the order in which they are best laid out.
fn for_each_label(module: &Module, inst: Instruction, mut visit: impl FnMut(u32) -> Result) -> Result {
    match inst.op {
        Op::Branch | Op::SelectionMerge => first::<1>(inst.operands)?.into_iter().try_for_each(visit),
        Op::BranchConditional => first::<3>(inst.operands)?.into_iter().skip(1).try_for_each(visit),
        Op::LoopMerge => first::<2>(inst.operands)?.into_iter().rev().try_for_each(visit),
        Op::Switch => {
            let ([selector, default], cases) = split(inst.operands)?;
            module.cases(selector, cases).try_for_each(|(_, label)| visit(label))?;
            visit(default)
        }
        _ => Ok(()),
    }
}

fn loop_hint(merge: Instruction) -> Option<LoopHint> {
    let control = LoopControl::from_bits_retain(merge.operands.get(2).copied().unwrap_or(0));
    match merge.op {
        Op::LoopMerge if control.contains(LoopControl::DONT_UNROLL) => Some(LoopHint::DontUnroll),
        Op::LoopMerge if control.contains(LoopControl::UNROLL) => Some(LoopHint::Unroll),
        Op::LoopMerge => Some(LoopHint::None),
        _ => None,
    }
}
