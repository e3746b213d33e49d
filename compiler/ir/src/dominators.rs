//! The dominator tree, grown one block at a time.
//!
//! A block's dominators all come before it, and back edges change nothing, so one sweep in block order is enough.

use crate::{Block, Shader};
use cranelift_entity::PrimaryMap;

#[derive(Clone, Debug, Default)]
pub struct Dominators {
    nodes: PrimaryMap<Block, Node>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: Block,
    /// A further ancestor. The distances form skew-binary numbers, so that any ancestor is O(log n) steps away.
    skip: Block,
    depth: u32,
}

impl Dominators {
    pub fn of(shader: &Shader) -> Dominators {
        let mut dominators = Dominators { nodes: PrimaryMap::with_capacity(shader.blocks.len()) };
        for data in shader.blocks.values() {
            dominators.push(&data.predecessors);
        }
        dominators
    }

    /// Adds the next block.
    pub fn push(&mut self, predecessors: &[Block]) {
        let block = self.nodes.next_key();
        let forward = predecessors.iter().copied().filter(|&from| from < block);
        let Some(parent) = forward.reduce(|a, b| self.common(a, b)) else {
            self.nodes.push(Node { parent: block, skip: block, depth: 0 });
            return;
        };
        let near = self.nodes[parent];
        let far = self.nodes[near.skip];
        let skip = if near.depth - far.depth == far.depth - self.nodes[far.skip].depth { far.skip } else { parent };
        self.nodes.push(Node { parent, skip, depth: near.depth + 1 });
    }

    /// The immediate dominator. The entry block is its own.
    #[inline]
    pub fn parent(&self, block: Block) -> Block {
        self.nodes[block].parent
    }

    /// Every block dominates itself.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        above == below || (above < below && self.parent(self.first_after(above, below)) == above)
    }

    /// The last block that dominates both.
    pub fn common(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            (a, b) = (a.min(b), a.max(b));
            b = self.parent(self.first_after(a, b));
        }
        a
    }

    /// The first of the dominators of `block` that come after `limit`, which must be an earlier block.
    pub fn first_after(&self, limit: Block, mut block: Block) -> Block {
        loop {
            let node = self.nodes[block];
            if node.parent <= limit {
                return block;
            }
            block = if node.skip > limit { node.skip } else { node.parent };
        }
    }
}
