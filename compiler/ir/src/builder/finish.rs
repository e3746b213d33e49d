//! The tidying that has to wait until every loop has ended.

use super::Builder;
use crate::{Block, BlockData, Exit, Op, Shader};
use cranelift_entity::{EntityRef, PrimaryMap};

impl Builder {
    /// Gives the shader. The open block returns.
    pub fn finish(mut self) -> Shader {
        self.end_program();
        if self.variables.aliased {
            self.remove_aliases();
        }
        merge_blocks(&mut self.shader);
        self.shader
    }

    fn remove_aliases(&mut self) {
        for block in self.shader.blocks.keys() {
            let mut phis = std::mem::take(&mut self.shader.blocks[block].phis);
            phis.retain(|&phi| {
                if self.notes[phi].alias == phi {
                    self.alias_if_trivial(phi);
                }
                self.notes[phi].alias = self.resolve(phi);
                self.notes[phi].alias == phi
            });
            self.shader.blocks[block].phis = phis;
        }
        for index in 0..self.shader.operands.len() {
            self.shader.operands[index] = self.resolve(self.shader.operands[index]);
        }
        for block in self.shader.blocks.keys() {
            if let Exit::Branch(condition, targets) = self.shader.blocks[block].exit {
                self.shader.blocks[block].exit = Exit::Branch(self.resolve(condition), targets);
            }
        }
        for value in self.shader.insts.keys() {
            if let (Op::Alu(op), &[x, y, ..]) = (self.shader.op(value), self.shader.args(value))
                && self.out_of_order(x, y)
                && op.commutes()
            {
                self.shader.args_mut(value).swap(0, 1);
            }
        }
    }
}

/// Joins each block to the one before it if that is the only way in, as it is for a loop that never repeats.
fn merge_blocks(shader: &mut Shader) {
    let continues = |block: Block, data: &BlockData| match data.predecessors[..] {
        [from] => from.index() + 1 == block.index() && shader.blocks[from].exit == Exit::Jump(block),
        _ => false,
    };
    if !shader.blocks.iter().any(|(block, data)| continues(block, data)) {
        return;
    }
    let mut count = 0;
    let renumber = |(block, data)| {
        count += usize::from(!continues(block, data));
        Block::new(count - 1)
    };
    let renumbered: PrimaryMap<Block, Block> = shader.blocks.iter().map(renumber).collect();
    for (block, mut data) in std::mem::take(&mut shader.blocks) {
        for other in data.predecessors.iter_mut().chain(data.exit.targets_mut()) {
            *other = renumbered[*other];
        }
        match shader.blocks.get_mut(renumbered[block]) {
            Some(merged) => (merged.body.end, merged.exit) = (data.body.end, data.exit),
            None => _ = shader.blocks.push(data),
        }
    }
}
