//! Selected instructions on virtual registers, in SSA form.
//!
//! Every value is one 32-bit register. An instruction that needs consecutive registers says so with a *run* of
//! operands, so there are no vector values to split or collect, and each component dies on its own. State that the
//! allocator does not manage, such as flags, never lives from one instruction to the next: a target folds its use
//! into one instruction, and expands that after allocation.

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;
use std::fmt::Debug;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Virtual(u32);
entity_impl!(Virtual, "v");

pub type Register = u16;

/// A place in memory for one register.
pub type Slot = u32;

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A word for each lane.
    Vector,
    /// A word for the whole subgroup.
    Scalar,
}

pub const CLASSES: [Class; 2] = [Class::Vector, Class::Scalar];

/// One of something for each [`Class`].
pub type PerClass<T> = [T; CLASSES.len()];

#[derive(Clone, Debug)]
pub struct Program<O> {
    /// In the order of the code. Loops are runs of blocks, with one back edge from the last to the first.
    pub blocks: Vec<Block<O>>,
    pub operands: Vec<Operand>,
    pub values: PrimaryMap<Virtual, ValueData>,
}

#[derive(Clone, Copy, Debug)]
pub struct ValueData {
    pub class: Class,
    /// Its instruction can run again anywhere, in place of a spill. See [`Traits::repeatable`].
    pub repeatable: bool,
}

#[derive(Clone, Debug)]
pub struct Block<O> {
    pub phis: Vec<Phi>,
    /// If the block has two successors, the last of these chooses between them.
    pub insts: Vec<Inst<O>>,
    /// The edges that each class's values follow. They differ where vector registers are written under a mask: then a
    /// lane's values follow the lane, and scalar values follow the subgroup. No edge is critical.
    pub edges: PerClass<Edges>,
}

#[derive(Clone, Debug, Default)]
pub struct Edges {
    /// In ascending order.
    pub predecessors: SmallVec<[usize; 2]>,
    pub successors: SmallVec<[usize; 2]>,
}

#[derive(Clone, Debug)]
pub struct Phi {
    pub def: Virtual,
    /// One for each predecessor, unless any value will do.
    pub args: SmallVec<[Option<Virtual>; 2]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Inst<O> {
    pub action: Action<O>,
    first_operand: u32,
    defs: u8,
    uses: u8,
}

/// All but `Target` come from the allocator.
#[derive(Clone, Copy, Debug)]
pub enum Action<O> {
    Target(O),
    /// Copies its use to its def.
    Copy,
    /// Exchanges the registers of its two uses.
    Swap,
    /// Stores its use.
    Spill(Slot),
    /// Loads its def.
    Fill(Slot),
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub value: Virtual,
    /// Known after allocation, or from the start if the operand is `FIXED`.
    pub register: Register,
    /// How many operands, from this one on, need consecutive registers; 0 if no run starts here.
    pub run: u8,
    pub rules: Rules,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Rules: u8 {
        /// The run starts at a multiple of two.
        const ALIGN_2 = 1;
        const ALIGN_4 = 2;
        /// The run of uses only makes a better encoding: it is steered towards, but worth no copy.
        const WISHED = 4;
        /// The instruction overwrites this run of uses with its defs, which may go on past its end.
        const TIED = 8;
        /// The first def would like the register of this use, if the value dies here.
        const REUSED = 16;
        /// The def may be written before all uses have been read.
        const EARLY = 32;
        /// The def is where the hardware puts it. Only the program's first instruction has these.
        const FIXED = 64;
        /// As `REUSED`, but only for a better encoding, so any register that saves a copy comes first.
        const HINTED = 128;
    }
}

/// What a target's instruction does, as far as the shared passes care.
pub trait Operation: Copy + Debug {
    fn traits(&self) -> Traits;

    /// The operation without uses that gives one [repeatable](ValueData::repeatable) def of this one again.
    fn repeat(&self, _def: usize) -> Self {
        *self
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// The kinds of state that it reads and writes, a bit for each as the target numbers them. Instructions keep their
    /// order if one writes what the other touches.
    pub reads: u8,
    pub writes: u8,
    /// Its results take long to come, so it pays to start it together with others like it.
    pub slow: bool,
    /// It has no uses and one def, and would give that value again anywhere later.
    pub repeatable: bool,
}

impl Traits {
    /// Nothing moves past it.
    pub const FENCE: Traits = Traits { reads: u8::MAX, writes: u8::MAX, slow: false, repeatable: false };

    pub fn is_fence(self) -> bool {
        self.writes == u8::MAX
    }

    pub fn conflicts(self, other: Traits) -> bool {
        (self.writes & (other.reads | other.writes)) | (self.reads & other.writes) != 0
    }
}

impl Operand {
    pub fn new(value: Virtual) -> Operand {
        Operand { value, register: 0, run: 0, rules: Rules::empty() }
    }

    pub fn at(value: Virtual, register: Register) -> Operand {
        Operand { register, ..Operand::new(value) }
    }

    pub fn with(self, rules: Rules) -> Operand {
        Operand { rules: self.rules | rules, ..self }
    }

    pub fn starts_needed_run(self) -> bool {
        self.run > 0 && !self.rules.contains(Rules::WISHED)
    }

    pub fn alignment(self) -> Register {
        if self.rules.contains(Rules::ALIGN_4) { 4 } else { 1 + Register::from(self.rules.contains(Rules::ALIGN_2)) }
    }
}

impl<O: Operation> Inst<O> {
    /// Makes an instruction whose operands go into `pool`.
    pub fn new(pool: &mut Vec<Operand>, action: Action<O>, defs: &[Operand], uses: &[Operand]) -> Inst<O> {
        let first_operand = pool.len() as u32;
        pool.extend_from_slice(defs);
        pool.extend_from_slice(uses);
        Inst { action, first_operand, defs: defs.len() as u8, uses: uses.len() as u8 }
    }

    /// A part of [`Program::operands`], as is `uses`.
    pub fn defs(&self) -> Range<usize> {
        self.first_operand as usize..self.first_operand as usize + usize::from(self.defs)
    }

    pub fn uses(&self) -> Range<usize> {
        self.defs().end..self.defs().end + usize::from(self.uses)
    }

    pub fn traits(&self) -> Traits {
        match self.action {
            Action::Target(op) => op.traits(),
            _ => Traits::FENCE,
        }
    }
}

impl<O> Default for Block<O> {
    fn default() -> Self {
        Block { phis: Vec::new(), insts: Vec::new(), edges: Default::default() }
    }
}

impl<O> Block<O> {
    pub fn predecessors(&self, class: Class) -> &[usize] {
        &self.edges[class as usize].predecessors
    }

    pub fn successors(&self, class: Class) -> &[usize] {
        &self.edges[class as usize].successors
    }
}

impl<O> Default for Program<O> {
    fn default() -> Self {
        Program { blocks: Vec::new(), operands: Vec::new(), values: PrimaryMap::new() }
    }
}

impl<O: Operation> Program<O> {
    pub fn value(&mut self, class: Class) -> Virtual {
        self.values.push(ValueData { class, repeatable: false })
    }

    /// Appends an instruction to a block.
    pub fn push(&mut self, block: usize, op: O, defs: &[Operand], uses: &[Operand]) {
        if let ([def], []) = (defs, uses) {
            self.values[def.value].repeatable = op.traits().repeatable;
        }
        self.blocks[block].insts.push(Inst::new(&mut self.operands, Action::Target(op), defs, uses));
    }

    pub fn connect(&mut self, class: Class, from: usize, to: usize) {
        self.blocks[from].edges[class as usize].successors.push(to);
        let predecessors = &mut self.blocks[to].edges[class as usize].predecessors;
        predecessors.insert(predecessors.partition_point(|&earlier| earlier < from), from);
    }

    /// Gives a block's phi with this index its operand on an edge. The phis must first come in their order.
    pub fn set_phi_operand(&mut self, (from, to): (usize, usize), index: usize, def: Virtual, arg: Option<Virtual>) {
        let (class, block) = (self.class(def), &mut self.blocks[to]);
        let predecessors = block.predecessors(class);
        let edge = predecessors.binary_search(&from).expect("an edge is listed at both ends");
        if index == block.phis.len() {
            block.phis.push(Phi { def, args: smallvec::smallvec![None; predecessors.len()] });
        }
        block.phis[index].args[edge] = arg;
    }

    /// The target's instructions.
    pub fn operations(&self) -> impl Iterator<Item = &O> {
        let actions = self.blocks.iter().flat_map(|block| &block.insts).map(|inst| &inst.action);
        actions.filter_map(|action| if let Action::Target(op) = action { Some(op) } else { None })
    }

    pub fn defs(&self, inst: &Inst<O>) -> &[Operand] {
        &self.operands[inst.defs()]
    }

    pub fn uses(&self, inst: &Inst<O>) -> &[Operand] {
        &self.operands[inst.uses()]
    }

    pub fn class(&self, value: Virtual) -> Class {
        self.values[value].class
    }

    /// The last block of the loop that `block` heads, if it heads one.
    pub fn latch(&self, class: Class, block: usize) -> Option<usize> {
        self.blocks[block].predecessors(class).last().copied().filter(|&last| last >= block)
    }

    /// The phis of `to` in this class, each with its operand on the edge from `from`.
    pub fn edge_phis(&self, class: Class, from: usize, to: usize) -> impl Iterator<Item = (Virtual, Option<Virtual>)> {
        let block = &self.blocks[to];
        let edge = block.predecessors(class).binary_search(&from).expect("an edge is listed at both ends");
        block.phis.iter().filter(move |phi| self.class(phi.def) == class).map(move |phi| (phi.def, phi.args[edge]))
    }
}
