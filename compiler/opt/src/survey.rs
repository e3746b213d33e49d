//! What every pass asks about a shader: which values are needed, where they are defined, and how loops nest.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, packed_option::PackedOption};
use std::iter::successors;
use triskel_ir::{Block, Effect, Exit, Op, Shader, Value};

pub struct Survey {
    values: PrimaryMap<Value, About>,
    /// The header of the innermost loop around each block, or else the entry block.
    headers: PrimaryMap<Block, Block>,
    /// By header, the loops that compute something that is needed, or that may end in more than one place.
    live_loops: SecondaryMap<Block, bool>,
    /// By header, a block at which the loop ends.
    ends: SecondaryMap<Block, PackedOption<Block>>,
}

#[derive(Clone, Copy)]
struct About {
    home: Block,
    /// Links a tuple to its live `Extract`s, one after another.
    next_extract: PackedOption<Value>,
    live: bool,
}

impl Survey {
    pub fn of(shader: &Shader) -> Survey {
        let unseen = About { home: Block::ENTRY, next_extract: None.into(), live: false };
        let mut survey = Survey {
            values: vec![unseen; shader.insts.len()].into(),
            headers: PrimaryMap::with_capacity(shader.blocks.len()),
            live_loops: SecondaryMap::new(),
            ends: SecondaryMap::new(),
        };
        let mut header = Block::ENTRY;
        let mut needed = Vec::with_capacity(shader.order.len());
        for (block, data) in &shader.blocks {
            header = shader.latch(block).map_or(header, |_| block);
            survey.headers.push(header);
            data.phis.iter().for_each(|&phi| survey.values[phi].home = block);
            for &value in shader.body(block) {
                let op = shader.op(value);
                let is_extract = matches!(op, Op::Extract(_));
                survey.values[value].home = if is_extract { survey.home(shader.args(value)[0]) } else { block };
                if op.effect() == Effect::Writes {
                    survey.need(value, &mut needed);
                }
            }
            if shader.latch(header) == Some(block) {
                header = survey.outer(header);
            }
        }
        survey.keep_loop(shader, Block::ENTRY, &mut needed);
        survey.find_loop_ends(shader, &mut needed);
        survey.propagate(shader, needed);
        survey
    }

    /// Keeps even the loops that do nothing, for a pass that cannot remove blocks.
    pub fn keep_all_loops(&mut self, shader: &Shader) {
        let mut needed = Vec::new();
        shader.blocks.keys().for_each(|block| self.keep_loop(shader, self.header(block), &mut needed));
        self.propagate(shader, needed);
    }

    #[inline]
    pub fn is_live(&self, value: Value) -> bool {
        self.values[value].live
    }

    /// The block that defines a value. An `Extract` counts as part of its tuple, and floating values as the entry's.
    #[inline]
    pub fn home(&self, value: Value) -> Block {
        self.values[value].home
    }

    /// The header of the innermost loop around a block, or else the entry block.
    #[inline]
    pub fn header(&self, block: Block) -> Block {
        self.headers[block]
    }

    /// The same for the loop around the one that `header` heads.
    #[inline]
    pub fn outer(&self, header: Block) -> Block {
        self.headers[preheader(header)]
    }

    /// Where to go instead, if `header` heads a loop that does nothing.
    pub fn bypass(&self, header: Block) -> Option<Block> {
        self.ends[header].expand().filter(|_| !self.live_loops[header])
    }

    #[inline]
    pub fn phis<'a>(&'a self, shader: &'a Shader, block: Block) -> impl Iterator<Item = Value> {
        shader.blocks[block].phis.iter().copied().filter(|&phi| self.is_live(phi))
    }

    /// The live instructions of a block, without `Extract`s.
    #[inline]
    pub fn body<'a>(&'a self, shader: &'a Shader, block: Block) -> impl DoubleEndedIterator<Item = Value> {
        let listed = |&value: &Value| self.is_live(value) && !matches!(shader.op(value), Op::Extract(_));
        shader.body(block).iter().copied().filter(listed)
    }

    /// The live `Extract`s of a tuple, each with its component.
    #[inline]
    pub fn extracts<'a>(&'a self, shader: &'a Shader, tuple: Value) -> impl Iterator<Item = (Value, u8)> {
        let next = |value: &Value| self.values[*value].next_extract.expand();
        successors(next(&tuple), next).filter_map(|value| match shader.op(value) {
            Op::Extract(index) => Some((value, index)),
            _ => None,
        })
    }

    /// A bit for each component of a tuple that is read.
    #[inline]
    pub fn used(&self, shader: &Shader, tuple: Value) -> u32 {
        self.extracts(shader, tuple).fold(0, |used, (_, index)| used | 1 << index)
    }

    /// Visits each live use with the block that it is in. A phi uses its operands in the blocks that they come from.
    pub fn for_each_use(&self, shader: &Shader, mut visit: impl FnMut(Value, Block)) {
        for (block, data) in &shader.blocks {
            for phi in self.phis(shader, block) {
                shader.args(phi).iter().zip(&data.predecessors).for_each(|(&arg, &from)| visit(arg, from));
            }
            for value in self.body(shader, block) {
                shader.args(value).iter().for_each(|&arg| visit(arg, block));
            }
            if let Exit::Branch(condition, _) = data.exit {
                visit(condition, block);
            }
        }
    }

    fn find_loop_ends(&mut self, shader: &Shader, needed: &mut Vec<Value>) {
        for (block, data) in &shader.blocks {
            let header = self.header(block);
            let Some(latch) = shader.latch(header) else { continue };
            for &end in data.exit.targets().iter().filter(|&&target| target > latch) {
                let earlier = std::mem::replace(&mut self.ends[header], end.into()).expand();
                if earlier.is_some_and(|earlier| earlier != end) || self.header(end) != self.outer(header) {
                    self.keep_loop(shader, header, needed);
                }
            }
            if block == latch && self.ends[header].is_none() {
                self.keep_loop(shader, header, needed);
            }
        }
    }

    #[inline]
    fn need(&mut self, value: Value, needed: &mut Vec<Value>) {
        if !std::mem::replace(&mut self.values[value].live, true) {
            needed.push(value);
        }
    }

    /// Marks all that the needed values are computed from.
    fn propagate(&mut self, shader: &Shader, mut needed: Vec<Value>) {
        while let Some(value) = needed.pop() {
            let (home, args) = (self.home(value), shader.args(value));
            args.iter().for_each(|&arg| self.need(arg, &mut needed));
            self.keep_loop(shader, self.header(home), &mut needed);
            match shader.op(value) {
                Op::Extract(_) => {
                    let rest = std::mem::replace(&mut self.values[args[0]].next_extract, value.into());
                    self.values[value].next_extract = rest;
                }
                Op::Phi => {
                    for &from in &shader.blocks[home].predecessors {
                        self.keep_loop(shader, self.header(from), &mut needed);
                    }
                }
                _ => {}
            }
        }
    }

    /// Keeps a loop and those around it, which makes their branches needed.
    #[inline]
    fn keep_loop(&mut self, shader: &Shader, header: Block, needed: &mut Vec<Value>) {
        if !self.live_loops[header] {
            self.revive_loop(shader, header, needed);
        }
    }

    fn revive_loop(&mut self, shader: &Shader, mut header: Block, needed: &mut Vec<Value>) {
        while !std::mem::replace(&mut self.live_loops[header], true) {
            let last = shader.latch(header).map_or(shader.blocks.len() - 1, Block::index);
            let mut block = header;
            while block.index() <= last {
                match (shader.latch(block), shader.blocks[block].exit) {
                    (Some(inner_latch), _) if block != header => block = inner_latch,
                    (_, Exit::Branch(condition, _)) => self.need(condition, needed),
                    _ => {}
                }
                block = after(block);
            }
            if header != Block::ENTRY {
                header = self.outer(header);
            }
        }
    }
}

#[inline]
pub fn after(block: Block) -> Block {
    Block::new(block.index() + 1)
}

/// The block that a loop is entered from, in a shader that a builder made.
#[inline]
pub fn preheader(header: Block) -> Block {
    Block::new(header.index() - 1)
}

pub fn blocks(first: Block, last: Block) -> impl DoubleEndedIterator<Item = Block> + Clone {
    (first.index()..last.index() + 1).map(Block::new)
}

/// What a phi is when its block is entered from `from`.
#[inline]
pub fn incoming(shader: &Shader, phi: Value, block: Block, from: Block) -> Value {
    shader.args(phi)[shader.blocks[block].predecessors.partition_point(|&other| other < from)]
}
