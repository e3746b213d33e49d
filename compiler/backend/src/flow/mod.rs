//! Where lanes part and meet again, and which values differ between them.
//!
//! A subgroup runs the earliest block at which lanes wait (see [`Shader`]). Sweeping the blocks in order therefore
//! tells where lanes may be waiting at each of them. A branch on a uniform value that passes no waiting lane is a plain
//! jump; any other edge *parks* its lanes, and the block that they wait for *gathers* them.
//!
//! ```text
//! b0: branch divergent b1, b3    parks lanes at b3
//! b1: branch uniform b1, b2      a plain loop, although b1 is masked
//! b2: jump b3
//! b3:                            gathers all of b0's lanes again, so it needs no mask
//! ```

mod divergence;
mod predicate;
mod structure;

pub use divergence::Divergence;
pub use predicate::{Masking, predicate};
pub use structure::Structure;

use cranelift_entity::{EntityRef, SecondaryMap};
use triskel_ir::{Block, Exit, Shader, Value};

pub struct Flow {
    pub structure: Structure,
    pub blocks: SecondaryMap<Block, BlockFlow>,
    divergence: Divergence,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BlockFlow {
    /// Lanes may be parked for this block, so its phis are divergent.
    pub gathers: bool,
    /// A block that gathers has exactly the lanes that this earlier block had.
    pub same_lanes_as: Option<Block>,
    /// The earliest block at which other lanes may wait while this one runs. Without one, all lanes are active.
    pub next_wait: Option<Block>,
    /// The block ends in a branch that lanes may take differently.
    pub diverges: bool,
    /// For each target: other lanes may be waiting there already.
    pub joins_waiting: [bool; 2],
    /// The block heads a loop that lanes may leave in different iterations.
    pub divergent_loop: bool,
}

impl BlockFlow {
    pub fn masked(&self) -> bool {
        self.next_wait.is_some()
    }

    /// Whether the subgroup may come to the block while all of its lanes wait elsewhere.
    pub fn may_be_empty(&self) -> bool {
        self.gathers && self.masked() && self.same_lanes_as.is_none()
    }

    /// Where the subgroup goes once its active lanes have left for `target`.
    pub fn destination(&self, target: Block) -> Block {
        self.next_wait.map_or(target, |wait| wait.min(target))
    }
}

/// Lanes that may be waiting at `target`, the last of them parked by `source`.
#[derive(Clone, Copy)]
struct Wait {
    target: Block,
    source: Block,
}

impl Flow {
    pub fn new(shader: &Shader, all_branches_diverge: bool) -> Flow {
        let structure = Structure::new(shader);
        let mut flow = Flow { structure, blocks: SecondaryMap::new(), divergence: Divergence::new(shader) };
        let mut parked_exits = SecondaryMap::new();
        // A sweep settles all that flows forward. Another follows only if it changed something that it had passed.
        while flow.sweep(shader, all_branches_diverge, &mut parked_exits) {}
        flow
    }

    /// Whether active lanes may hold different values in the block that defines `value`.
    pub fn is_divergent(&self, value: Value) -> bool {
        self.divergence.contains(value)
    }

    /// Whether active lanes may hold different values in `block`, which may come after the value's loop.
    pub fn is_divergent_in(&self, value: Value, block: Block) -> bool {
        self.is_divergent(value) || self.escaped_loop(value, block).is_some()
    }

    /// The outermost loop with a divergent exit that defines `value` and does not hold `block`.
    pub fn escaped_loop(&self, value: Value, block: Block) -> Option<Block> {
        self.loop_left(self.structure.home(value)?, block)
    }

    /// Whether the subgroup has always run `home` when it comes to `block`, last with all the lanes that it has now.
    pub fn always_precedes(&self, home: Block, block: Block) -> bool {
        home == block || self.structure.dominates_up_to(home, block) && self.loop_left(home, block).is_none()
    }

    fn loop_left(&self, home: Block, block: Block) -> Option<Block> {
        let left = self.structure.loops_around(home).take_while(|&header| !self.structure.contains(header, block));
        left.filter(|&header| self.blocks[header].divergent_loop).last()
    }

    pub fn has_masks(&self) -> bool {
        self.blocks.values().any(|block| block.gathers)
    }

    /// Returns whether the result may be out of date.
    fn sweep(
        &mut self,
        shader: &Shader,
        all_diverge: bool,
        parked_exits: &mut SecondaryMap<Block, Vec<Block>>,
    ) -> bool {
        // Sorted so that the earliest target is last.
        let mut waits: Vec<Wait> = Vec::new();
        let mut stale = false;
        for (block, data) in &shader.blocks {
            if waits.last().is_some_and(|wait| wait.target == block) {
                waits.pop();
            }
            // Lanes that left in earlier iterations were parked before this one began.
            for &target in &parked_exits[block] {
                park(&mut waits, Wait { target, source: Block::new(block.index() - 1) });
            }
            if self.blocks[block].gathers {
                self.blocks[block].same_lanes_as = self.lane_source(block, &waits);
                data.phis.iter().for_each(|&phi| self.divergence.spread(shader, phi));
            }
            let diverges = matches!(data.exit, Exit::Branch(on, _) if all_diverge || self.is_divergent_in(on, block));
            let targets = data.exit.targets();
            let waiting_at = |index: usize| waits.iter().any(|wait| Some(&wait.target) == targets.get(index));
            let next_wait = waits.last().map(|wait| wait.target);
            let here = BlockFlow { next_wait, diverges, joins_waiting: [0, 1].map(waiting_at), ..self.blocks[block] };
            self.blocks[block] = here;

            for &target in targets.iter().filter(|&&target| target > block) {
                let first = if diverges { targets[0].min(targets[1]) } else { target };
                let destination = here.destination(first);
                self.blocks[target].gathers |= diverges || destination != target;
                if destination != target {
                    park(&mut waits, Wait { target, source: block });
                    stale |= self.leave_loops(shader, block, target, destination, parked_exits);
                }
            }
        }
        stale
            || shader.blocks.iter().any(|(block, data)| {
                matches!(data.exit, Exit::Branch(on, _) if !self.blocks[block].diverges && self.is_divergent_in(on, block))
            })
    }

    /// Marks the loops that go on at `destination` while lanes from `block` wait outside, at `target`.
    fn leave_loops(
        &mut self,
        shader: &Shader,
        block: Block,
        target: Block,
        destination: Block,
        parked_exits: &mut SecondaryMap<Block, Vec<Block>>,
    ) -> bool {
        let structure = &self.structure;
        let mut changed = false;
        for header in structure.loops_around(block).take_while(|&header| !structure.contains(header, target)) {
            // Lanes that leave only to wait for a block outside the loop still leave together.
            if !structure.contains(header, destination) || parked_exits[header].contains(&target) {
                continue;
            }
            parked_exits[header].push(target);
            changed = true;
            if !std::mem::replace(&mut self.blocks[header].divergent_loop, true) {
                self.divergence.spread_past_loop(shader, structure, header);
            }
        }
        changed
    }

    /// A block all of whose lanes, and no others, must have come to `block`.
    fn lane_source(&self, block: Block, waits: &[Wait]) -> Option<Block> {
        let mut source = self.structure.dominator(block);
        let loops = self.structure.loops_around(source);
        if let Some(header) = loops.take_while(|&header| !self.structure.contains(header, block)).last() {
            source = Block::new(header.index() - 1);
        }
        let nothing_enters = self.blocks[source].next_wait.is_none_or(|wait| wait > block);
        let nothing_leaves = waits.iter().all(|wait| wait.source < source);
        (nothing_enters && nothing_leaves).then_some(source)
    }
}

fn park(waits: &mut Vec<Wait>, new: Wait) {
    match waits.binary_search_by(|wait| new.target.cmp(&wait.target)) {
        Ok(index) => waits[index] = new,
        Err(index) => waits.insert(index, new),
    }
}
