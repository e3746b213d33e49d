//! Labels, branches and loops.

use super::Builder;
use crate::{Alu, Block, BlockData, Exit, LoopHint, Op, Value};
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl, packed_option::ReservedValue};
use smallvec::SmallVec;

/// A place to jump to: one further on, or the header of a loop that has not ended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);
entity_impl!(Label, "label");

/// The block that an edge leaves, and which of its targets the edge is.
type Edge = (Block, u8);

#[derive(Default)]
pub(super) struct Control {
    /// Whether the last block still takes instructions.
    open: bool,
    /// The edges that wait for each label to be bound.
    edges: PrimaryMap<Label, SmallVec<[Edge; 2]>>,
    /// The headers of the loops that have not ended, outermost first; none for a loop that nothing reaches.
    loops: Vec<Option<Block>>,
    /// The header of the innermost loop around each block, or else the entry block.
    pub(super) headers: PrimaryMap<Block, Block>,
}

impl Builder {
    pub fn label(&mut self) -> Label {
        self.control.edges.push(SmallVec::new())
    }

    /// Whether the code that is emitted now can run. If not, it is dropped and its results are undefined.
    #[inline]
    pub fn reachable(&self) -> bool {
        self.control.open
    }

    /// Whether an edge waits for this label.
    pub fn is_targeted(&self, label: Label) -> bool {
        !self.control.edges[label].is_empty()
    }

    /// The block that is being built. It changes only where paths part or meet; `finish` may renumber it.
    #[inline]
    pub fn current_block(&self) -> Block {
        Block::new(self.shader.blocks.len() - 1)
    }

    /// Whether every path to the current block has passed through this one.
    #[inline]
    pub fn has_run(&self, block: Block) -> bool {
        block == Block::ENTRY || self.dominators.dominates(block, self.current_block())
    }

    pub fn jump(&mut self, target: Label) {
        self.end_block(Exit::Jump(Block::reserved_value()), &[target]);
    }

    pub fn branch(&mut self, condition: Value, then: Label, otherwise: Label) {
        let (mut condition, mut targets) = (self.resolve(condition), [then, otherwise]);
        if let Some([inverse]) = self.shader.matches(condition, Alu::BNot) {
            (condition, targets) = (inverse, [otherwise, then]);
        }
        match self.shader.op(condition) {
            Op::Const(0) | Op::Undef => self.jump(targets[1]),
            Op::Const(_) => self.jump(targets[0]),
            _ if then == otherwise => self.jump(then),
            _ => self.end_block(Exit::Branch(condition, [Block::reserved_value(); 2]), &targets),
        }
    }

    /// Starts the next block, into which an open one falls. Tells whether anything reaches it.
    pub fn bind(&mut self, label: Label) -> bool {
        self.jump(label);
        let edges = std::mem::take(&mut self.control.edges[label]);
        let last = self.current_block();
        match edges[..] {
            [] => {}
            [(from, _)] if from == last && matches!(self.shader.blocks[last].exit, Exit::Jump(_)) => {
                self.control.open = true;
            }
            _ => self.start_block(edges),
        }
        self.reachable()
    }

    /// Starts a loop's header. Edges to the label that this gives are the loop's back edges.
    pub fn begin_loop(&mut self, hint: LoopHint) -> Label {
        let label = self.label();
        let header = self.reachable().then(|| self.shader.blocks.next_key());
        self.control.loops.push(header);
        if let Some(header) = header {
            self.jump(label);
            let entry = std::mem::take(&mut self.control.edges[label]);
            self.start_block(entry);
            self.shader.blocks[header].hint = hint;
            self.variables.open_loop(header);
        }
        label
    }

    /// Ends the innermost loop, before any label outside it is bound. An open block leaves the loop.
    pub fn end_loop(&mut self, label: Label) {
        let after = self.label();
        self.jump(after);
        if let Some(header) = *self.control.loops.last().expect("a loop has begun") {
            self.close_loop(header, label);
            self.complete_loop_phis();
        }
        self.control.loops.pop();
        self.bind(after);
    }

    fn close_loop(&mut self, header: Block, label: Label) {
        let last = self.current_block();
        match self.control.edges[label][..] {
            [] => return self.shader.blocks[header].hint = LoopHint::None,
            [(from, _)] if from == last && self.control.headers[last] == header => {}
            _ => {
                let edges = std::mem::take(&mut self.control.edges[label]);
                self.start_block(edges);
                self.jump(label);
            }
        }
        let (latch, slot) = self.control.edges[label].remove(0);
        self.shader.blocks[latch].exit.targets_mut()[usize::from(slot)] = header;
        self.shader.blocks[header].predecessors.push(latch);
    }

    /// Ends the last block with a return, which all edges to labels that were never bound also reach.
    pub(super) fn end_program(&mut self) {
        assert!(self.control.loops.is_empty(), "every loop has ended");
        let end = self.label();
        let mut edges: SmallVec<_> = self.control.edges.values_mut().flat_map(std::mem::take).collect();
        edges.sort_unstable();
        edges.dedup_by(|(block, _), (previous, slot)| {
            if block == previous {
                self.shader.blocks[*block].exit = Exit::Jump(Block::reserved_value());
                *slot = 0;
            }
            block == previous
        });
        self.control.edges[end] = edges;
        self.bind(end);
        self.end_block(Exit::Return, &[]);
    }

    pub(super) fn start_block(&mut self, edges: SmallVec<[Edge; 2]>) {
        let block = self.shader.blocks.next_key();
        for &(from, slot) in &edges {
            self.shader.blocks[from].exit.targets_mut()[usize::from(slot)] = block;
        }
        let predecessors: SmallVec<_> = edges.iter().map(|&(from, _)| from).collect();
        self.dominators.push(&predecessors);
        self.control.headers.push(self.control.loops.last().copied().flatten().unwrap_or(Block::ENTRY));
        let start = self.shader.order.len() as u32;
        self.shader.blocks.push(BlockData { body: start..start, predecessors, ..BlockData::default() });
        self.control.open = true;
    }

    fn end_block(&mut self, exit: Exit, targets: &[Label]) {
        if !std::mem::take(&mut self.control.open) {
            return;
        }
        let block = self.current_block();
        let data = &mut self.shader.blocks[block];
        data.exit = exit;
        data.body.end = self.shader.order.len() as u32;
        for (slot, &target) in targets.iter().enumerate() {
            self.control.edges[target].push((block, slot as u8));
        }
    }
}
