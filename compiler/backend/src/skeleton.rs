//! The blocks of a machine program that follows a shader's control flow edge for edge.

use crate::machine::{Block as MachineBlock, Class, Operation, Program};
use cranelift_entity::EntityRef;
use triskel_ir::{Block, Exit, Shader};

/// Says which machine block stands for each block and edge of the shader.
pub struct Skeleton {
    first: Vec<usize>,
    /// For each block's targets, the machine block that the edge ends in.
    edge_ends: Vec<[usize; 2]>,
}

impl Skeleton {
    /// Gives `program` empty blocks, connected for the vector class. A critical edge gets a block of its own after its
    /// source; the edge to the next block comes last, so that it falls through.
    pub fn new<O: Operation>(shader: &Shader, program: &mut Program<O>) -> Skeleton {
        let mut skeleton = Skeleton { first: Vec::new(), edge_ends: Vec::new() };
        let mut count = 0;
        for (block, data) in &shader.blocks {
            let mut ends = [count; 2];
            skeleton.first.push(count);
            count += 1;
            if let Exit::Branch(_, targets) = data.exit {
                let order = if targets[0].index() == block.index() + 1 { [1, 0] } else { [0, 1] };
                for edge in order {
                    let target = &shader.blocks[targets[edge]];
                    if target.predecessors.len() > 1 || !target.phis.is_empty() {
                        ends[edge] = count;
                        count += 1;
                    }
                }
            }
            skeleton.edge_ends.push(ends);
        }
        program.blocks.resize_with(count, MachineBlock::default);
        for (block, data) in &shader.blocks {
            for (&target, end) in data.exit.targets().iter().zip(skeleton.edge_ends[block.index()]) {
                if end != skeleton.block(block) {
                    program.connect(Class::Vector, skeleton.block(block), end);
                }
                program.connect(Class::Vector, end, skeleton.block(target));
            }
        }
        skeleton
    }

    pub fn block(&self, block: Block) -> usize {
        self.first[block.index()]
    }

    /// The machine block that runs last on the way from `block` to the target with this index.
    pub fn edge_end(&self, block: Block, edge: usize) -> usize {
        self.edge_ends[block.index()][edge]
    }
}
