//! Loops and dominators, read off the order of the blocks.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use triskel_ir::{Block, Dominators, Shader, Value};

pub struct Structure {
    dominators: Dominators,
    blocks: Vec<Place>,
    homes: SecondaryMap<Value, PackedOption<Block>>,
}

#[derive(Clone, Copy)]
struct Place {
    /// This block dominates every block from itself up to this one.
    last_dominated: Block,
    /// The header of the innermost loop around the block. For a header, that is not its own loop.
    enclosing: Option<Block>,
    latch: Option<Block>,
}

impl Structure {
    pub fn new(shader: &Shader) -> Structure {
        let last = Block::new(shader.blocks.len() - 1);
        let mut structure = Structure {
            dominators: Dominators::of(shader),
            blocks: Vec::with_capacity(shader.blocks.len()),
            homes: SecondaryMap::new(),
        };
        structure.homes.resize(shader.insts.len());
        let mut dominating: Vec<Block> = Vec::new();
        for (block, data) in &shader.blocks {
            let dominator = structure.dominator(block);
            let previous = block.index().checked_sub(1).map(Block::new);
            while let Some(closed) = dominating.pop_if(|open| *open > dominator) {
                structure.blocks[closed.index()].last_dominated = previous.unwrap_or(block);
            }
            dominating.push(block);
            let enclosing = previous.and_then(|previous| {
                structure.loops_around(previous).find(|&header| structure.contains(header, block))
            });
            structure.blocks.push(Place { last_dominated: last, enclosing, latch: shader.latch(block) });
            for &value in data.phis.iter().chain(shader.body(block)) {
                structure.homes[value] = block.into();
            }
        }
        structure
    }

    /// The block that defines a value, unless it floats.
    pub fn home(&self, value: Value) -> Option<Block> {
        self.homes[value].expand()
    }

    /// The immediate dominator. The first block is its own.
    pub fn dominator(&self, block: Block) -> Block {
        self.dominators.parent(block)
    }

    /// Whether `first` dominates every block from itself up to `last`.
    pub fn dominates_up_to(&self, first: Block, last: Block) -> bool {
        last <= self.blocks[first.index()].last_dominated
    }

    /// The headers of the loops that hold `block`, innermost first.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = Block> {
        let place = self.blocks[block.index()];
        let innermost = if place.latch.is_some() { Some(block) } else { place.enclosing };
        std::iter::successors(innermost, |header| self.blocks[header.index()].enclosing)
    }

    /// Whether the loop that `header` heads holds `block`.
    pub fn contains(&self, header: Block, block: Block) -> bool {
        header <= block && Some(block) <= self.blocks[header.index()].latch
    }
}
