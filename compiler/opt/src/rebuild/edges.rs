//! Copies the edges between blocks: as they are, threaded past empty blocks, or turned into selects.

use super::{Rebuild, Rewrite, Shape};
use crate::survey::{Survey, after, blocks, incoming};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use triskel_ir::{Alu, Block, Exit, Shader, Value};

/// The most blocks that the edges of one exit skip.
const HOPS: usize = 6;

/// Whether a block only passes edges on, at most choosing where to by one of its own phis.
pub fn forwards(shader: &Shader, survey: &Survey, block: Block) -> bool {
    let exit = shader.blocks[block].exit;
    let decided = match exit {
        Exit::Jump(_) => true,
        Exit::Branch(condition, _) => shader.blocks[block].phis.contains(&condition),
        Exit::Return => false,
    };
    decided
        && block != Block::ENTRY
        && exit.targets().iter().chain([&block]).all(|&target| shader.latch(target).is_none())
        && survey.body(shader, block).next().is_none()
}

impl Rebuild<'_> {
    pub(super) fn copy_exit(&mut self, block: Block) {
        let exit = self.old.blocks[block].exit;
        exit.targets().iter().for_each(|&target| self.set_phis(block, target));
        match exit {
            Exit::Jump(target) => self.leave(None, [target; 2]),
            Exit::Branch(condition, targets) => {
                let condition = self.value(condition);
                self.leave(Some(condition), targets);
            }
            Exit::Return => {}
        }
    }

    fn set_phis(&mut self, from: Block, target: Block) {
        for phi in self.survey.phis(self.old, target) {
            let value = self.value(incoming(self.old, phi, target, from));
            self.b.set(self.variable_of(phi), value);
        }
    }

    /// Ends the block, once the phis of its targets are set.
    fn leave(&mut self, condition: Option<Value>, mut targets: [Block; 2]) {
        if self.plan.thread_jumps {
            targets = self.thread(targets);
        }
        let [then, otherwise] = targets.map(|target| self.labels[target]);
        match condition {
            Some(condition) => self.b.branch(condition, then, otherwise),
            None => self.b.jump(then),
        }
    }

    pub(super) fn is_skippable(&self, block: Block) -> bool {
        self.plan.thread_jumps
            && self.plan.shapes[block] == Shape::Same
            && !self.follows_rotated(block)
            && forwards(self.old, self.survey, block)
    }

    /// Moves the earlier target first, so that the two paths never set the same phis.
    fn thread(&mut self, mut targets: [Block; 2]) -> [Block; 2] {
        let mut stuck = [false; 2];
        for _ in 0..HOPS {
            let Some(side) = (0..2).filter(|&side| !stuck[side]).min_by_key(|&side| targets[side]) else { break };
            let (skipped, other) = (targets[side], targets[1 - side]);
            match self.decided_target(skipped) {
                Some(next) if self.may_skip(skipped, next, next == other) => {
                    self.set_phis(skipped, next);
                    targets = targets.map(|target| if target == skipped { next } else { target });
                }
                _ => stuck[side] = true,
            }
        }
        targets
    }

    /// Two edges into one block cannot give its phis different values. And each edge that skips a join has to repeat
    /// the moves that the join would have made once.
    fn may_skip(&self, skipped: Block, next: Block, is_other_target: bool) -> bool {
        let mut phis = self.survey.phis(self.old, next);
        if is_other_target {
            return phis.next().is_none();
        }
        let is_moved = |phi| self.survey.home(incoming(self.old, phi, next, skipped)) != skipped;
        self.old.blocks[skipped].predecessors.len() == 1 || !phis.any(is_moved)
    }

    fn decided_target(&mut self, block: Block) -> Option<Block> {
        match self.old.blocks[block].exit {
            _ if !self.skippable[block] => None,
            Exit::Branch(phi, targets) => {
                let condition = self.value(phi);
                self.b.shader().constant(condition).map(|holds| targets[usize::from(holds == 0)])
            }
            exit => exit.targets().first().copied(),
        }
    }

    /// Copies the blocks after `head` up to `last` into the copy of `head`.
    pub(super) fn flatten(&mut self, head: Block, last: Block, rewrite: Rewrite) {
        for block in blocks(after(head), last) {
            for phi in self.survey.phis(self.old, block) {
                let chosen = self.choose_phi(head, self.at, phi);
                self.b.set(self.variable_of(phi), chosen);
                self.define(phi, chosen);
            }
            self.at = block;
            self.copy_body(block, rewrite);
        }
        let old = self.old;
        let exits = blocks(head, last).flat_map(|block| old.blocks[block].exit.targets());
        let outside = exits.copied().filter(|&target| target <= head || target > last);
        // Source code mostly goes on to the nearer block when its conditions hold, so this needs the fewest negations.
        let first = outside.clone().min().expect("a flattened block leads on");
        let second = outside.max().filter(|&target| target != first);
        for phi in [first].into_iter().chain(second).flat_map(|target| self.survey.phis(old, target)) {
            let chosen = self.choose_phi(head, last, phi);
            self.b.set(self.variable_of(phi), chosen);
        }
        let condition =
            second.map(|_| self.choose(head, last, |this, _, target| Some(this.b.boolean(target == first))));
        self.leave(condition, [first, second.unwrap_or(first)]);
    }

    fn choose_phi(&mut self, head: Block, last: Block, phi: Value) -> Value {
        let home = self.survey.home(phi);
        self.choose(head, last, |this, from, to| (to == home).then(|| this.value(incoming(this.old, phi, to, from))))
    }

    /// Selects, by the conditions of the blocks from `head` to `last`, what `outcome` gives for the edge by which they
    /// are left. It gives nothing for an edge on which the result does not matter.
    fn choose(
        &mut self,
        head: Block,
        last: Block,
        outcome: impl Fn(&mut Self, Block, Block) -> Option<Value>,
    ) -> Value {
        let mut chosen = SmallVec::<[Option<Value>; 16]>::from_elem(None, last.index() - head.index() + 1);
        for block in blocks(head, last).rev() {
            let exit = self.old.blocks[block].exit;
            let mut along = |target: Block| match target > block && target <= last {
                true => chosen[target.index() - head.index()],
                false => outcome(self, block, target),
            };
            chosen[block.index() - head.index()] = match exit {
                Exit::Branch(condition, targets) => match targets.map(along) {
                    [Some(then), Some(otherwise)] => Some(self.select(condition, then, otherwise)),
                    [then, otherwise] => then.or(otherwise),
                },
                exit => exit.targets().first().and_then(|&target| along(target)),
            };
        }
        chosen[0].expect("some edge has an outcome")
    }

    /// A chain of conditions that all lead to the same value makes one select.
    fn select(&mut self, old_condition: Value, then: Value, otherwise: Value) -> Value {
        let condition = self.value(old_condition);
        let b = &mut self.b;
        for (inner, common, holds) in [(then, otherwise, true), (otherwise, then, false)] {
            if let Some([second, x, y]) = b.shader().matches(inner, Alu::Select)
                && (x == common || y == common)
            {
                let first = if holds { condition } else { b.bnot(condition) };
                let (second, rare) = if y == common { (second, x) } else { (b.bnot(second), y) };
                let both = b.band(first, second);
                return b.select(both, rare, common);
            }
        }
        b.select(condition, then, otherwise)
    }
}
