//! Copies loops: as they are, peeled or rotated.

use super::{Rebuild, Rewrite, Shape};
use crate::survey::{after, preheader};
use cranelift_entity::SecondaryMap;
use triskel_ir::{Block, Type};

pub(super) struct OpenLoop {
    header: Block,
    latch: Block,
    /// The copies that have been started, if the loop is peeled.
    peeled: u32,
    /// The old block at which the new loop begins, once it has.
    top: Option<Block>,
}

impl Rebuild<'_> {
    /// Gives a variable to each value that is read where more than one of its copies may reach.
    pub(super) fn find_escapes(&mut self) {
        let (old, survey, plan) = (self.old, self.survey, self.plan);
        // For each block: its last block whose reads need no variable, and the latch of the loop that copies it.
        let mut scopes = SecondaryMap::<Block, Option<(Block, Block)>>::new();
        for block in old.blocks.keys() {
            let header = survey.header(block);
            let scope = match (plan.shapes[block], old.latch(block)) {
                (Shape::Peel(_), Some(latch)) => Some((latch, latch)),
                (Shape::Rotate, Some(latch)) => Some((block, latch)),
                (_, Some(_)) => scopes[survey.outer(block)].filter(|(last, _)| *last > block),
                _ => scopes[header].filter(|(last, _)| *last >= block),
            };
            if scope.is_some() {
                scopes[block] = scope;
            }
            if self.is_skippable(block) {
                self.skippable[block] = true;
                survey.phis(old, block).for_each(|phi| self.escapes[phi] = Some((self.variable_of(phi), Block::ENTRY)));
            }
        }
        if scopes.is_empty() {
            return;
        }
        survey.for_each_use(old, |value, block| {
            if let Some((last, latch)) = scopes[survey.home(value)]
                && block > last
                && self.escapes[value].is_none()
            {
                let ty = if old.ty(value) == Type::Bool { Type::Bool } else { Type::Word };
                self.escapes[value] = Some((self.b.variable(ty), after(latch)));
            }
        });
    }

    /// Starts the copy of a block. If there is to be none, gives the last block to skip.
    pub(super) fn enter(&mut self, block: Block) -> Result<(), Block> {
        let latch = self.old.latch(block);
        if !self.b.bind(self.labels[block]) {
            return Err(latch.unwrap_or(block));
        }
        if let Some(latch) = latch {
            if let Some(end) = self.survey.bypass(block) {
                self.b.jump(self.labels[end]);
                return Err(latch);
            }
            self.enter_header(block, latch);
        } else if self.follows_rotated(block) {
            self.begin_loop(block);
            self.reload_header(preheader(block));
        }
        Ok(())
    }

    pub(super) fn follows_rotated(&self, block: Block) -> bool {
        block != Block::ENTRY && self.plan.shapes[preheader(block)] == Shape::Rotate
    }

    fn enter_header(&mut self, header: Block, latch: Block) {
        let peeled = self.loops.pop_if(|open| open.header == header).map_or(0, |open| open.peeled);
        self.loops.push(OpenLoop { header, latch, peeled: peeled + 1, top: None });
        match self.plan.shapes[header] {
            Shape::Peel(copies) if peeled < copies => {}
            Shape::Rotate => {}
            _ => self.begin_loop(header),
        }
    }

    fn begin_loop(&mut self, top: Block) {
        let open = self.loops.last_mut().expect("a header has been entered");
        open.top = Some(top);
        self.labels[top] = self.b.begin_loop(self.old.blocks[open.header].hint);
    }

    /// In a rotated loop, the old header's values come from either of its two copies.
    fn reload_header(&mut self, header: Block) {
        let (shader, survey) = (self.old, self.survey);
        let extracts = |tuple| survey.extracts(shader, tuple).map(|(extract, _)| extract);
        let body = survey.body(shader, header).flat_map(|value| extracts(value).chain([value]));
        for old in survey.phis(shader, header).chain(body) {
            if let Some((variable, _)) = self.escapes[old] {
                let held = self.b.get(variable);
                self.copies[old] = self.release(old, held).into();
            }
        }
    }

    /// Ends the loop whose latch is `last`, if there is one. Gives its header if that is to be copied again.
    pub(super) fn close_loop(&mut self, last: Block, rewrite: Rewrite) -> Option<Block> {
        let &OpenLoop { header, top, .. } = self.loops.last().filter(|open| open.latch == last)?;
        if self.plan.shapes[header] == Shape::Rotate && self.b.bind(self.labels[header]) {
            self.copy_blocks(header, rewrite);
        }
        match top {
            Some(top) => self.b.end_loop(self.labels[top]),
            None if self.b.is_targeted(self.labels[header]) => return Some(header),
            None => {}
        }
        self.loops.pop();
        None
    }
}
