//! Decides which blocks need code, and how each gets to its successors.
//!
//! Edges pass over empty blocks, but for a latch at which lanes may have to meet: going straight back to the header
//! would put them an iteration ahead of the others. A branch to the empty end of the program ends the thread.

use super::node::Node;
use crate::machine::{Input, Instruction, Op, Word};
use triskel_backend::machine::{Action, Block, Class, Inst, Program};
use triskel_bifrost::isa::{self, Condition};

/// A block with the branch that ends it, or a jump that a block needs after its own branch.
pub struct Piece {
    pub block: Option<usize>,
    pub exit: Option<Node>,
    pub target: Option<usize>,
}

/// A block that has code, or `None` for the end of the thread.
type Destination = Option<usize>;

pub fn pieces(program: &Program<Op>) -> Vec<Piece> {
    let destinations = destinations(program);
    let mut pieces = Vec::with_capacity(program.blocks.len());
    let mut next: Destination = None;
    for (index, block) in program.blocks.iter().enumerate().rev() {
        if index > 0 && destinations[index] != Some(index) {
            continue;
        }
        let destination = |successor: usize| if successor <= index { Some(successor) } else { destinations[successor] };
        let jump = |block: Option<usize>, target: Destination| {
            let jump = Instruction::new(isa::Op::Jump, &[target_word(target)]);
            Piece {
                block,
                exit: (target != next).then(|| Node::new(jump, &[], &[])),
                target: target.filter(|_| target != next),
            }
        };
        match *block.successors(Class::Vector) {
            [taken, other] => {
                let inverted = destination(taken) == next;
                let [taken, other] = if inverted { [other, taken] } else { [taken, other] }.map(destination);
                pieces.push(jump(None, other));
                pieces.push(Piece {
                    block: Some(index),
                    exit: Some(branch(program, block, inverted, taken)),
                    target: taken,
                });
            }
            ref successors => pieces.push(jump(Some(index), successors.first().and_then(|&only| destination(only)))),
        }
        next = Some(index);
    }
    pieces.reverse();
    pieces
}

/// A block's instructions without its branch.
pub fn body(block: &Block<Op>) -> &[Inst<Op>] {
    &block.insts[..block.insts.len() - usize::from(block.successors(Class::Vector).len() == 2)]
}

/// Where lanes that come to each block first find code.
fn destinations(program: &Program<Op>) -> Vec<Destination> {
    let blocks = &program.blocks;
    let is_header = |block: usize| program.latch(Class::Vector, block).is_some();
    let mut destinations = vec![None; blocks.len()];
    for (index, block) in blocks.iter().enumerate().rev() {
        let follows_directly = |source: usize| index - source <= 2 && blocks[source + 1].insts.is_empty();
        destinations[index] = match (block.predecessors(Class::Vector), block.successors(Class::Vector)) {
            _ if !block.insts.is_empty() || is_header(index) => Some(index),
            (_, []) => None,
            (_, &[successor]) if successor > index => destinations[successor],
            (&[source], &[header])
                if blocks[source].successors(Class::Vector).len() == 2 && follows_directly(source) =>
            {
                Some(header)
            }
            _ => Some(index),
        };
    }
    destinations
}

fn branch(program: &Program<Op>, block: &Block<Op>, inverted: bool, target: Destination) -> Node {
    let inst = &block.insts[block.insts.len() - 1];
    let Action::Target(Op::Instruction(mut branch)) = inst.action else { unreachable!("the block ends in a branch") };
    if inverted {
        let holds_if_zero = branch.operation.modifiers.get::<Condition>() == Condition::Eq;
        branch.operation = branch.operation.op.with(if holds_if_zero { Condition::Ne } else { Condition::Eq });
    }
    branch.inputs[1] = target_word(target);
    Node::new(branch, &[], program.uses(inst))
}

fn target_word(target: Destination) -> Input {
    Input::Word(target.map_or(Word::Literal(0), |_| Word::Target))
}
