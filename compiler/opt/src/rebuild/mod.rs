//! Copies a shader's live code through a builder, giving a pass its say on each instruction and on control flow.
//!
//! Every phi becomes a variable that is set on each edge, so the builder repairs SSA however the edges change.

mod edges;
mod loops;

pub use edges::forwards;

use crate::Lowered;
use crate::survey::{Survey, after};
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, packed_option::PackedOption};
use loops::OpenLoop;
use smallvec::SmallVec;
use triskel_ir::{Block, Bounds, Builder, Label, Op, Shader, Type, Value, Variable};

/// How control flow changes.
#[derive(Default)]
pub struct Plan {
    pub shapes: SecondaryMap<Block, Shape>,
    /// Whether edges skip the blocks that only pass them on.
    pub thread_jumps: bool,
    /// What is known of loops' phis, which a builder cannot see when it makes them.
    pub bounds: SecondaryMap<Value, Option<Bounds>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Same,
    /// The loop that this block heads starts with this many copies of itself. What is left of it may be unreachable.
    Peel(u32),
    /// This header runs once before its loop, and then at the end of each iteration.
    Rotate,
    /// The blocks after this one, up to that one, run unconditionally. They lead on to at most two others.
    Flatten(Block),
}

/// Is given an old instruction and its new operands.
pub type Rewrite<'r> = &'r mut dyn FnMut(&mut Rebuild, Value, &[Value]) -> Lowered;

pub struct Rebuild<'a> {
    pub b: Builder,
    old: &'a Shader,
    survey: &'a Survey,
    plan: &'a Plan,
    /// The latest copy of each old value.
    copies: PrimaryMap<Value, PackedOption<Value>>,
    phis: SecondaryMap<Value, PackedOption<Variable>>,
    /// For values that may have several copies: a variable that holds the right one, and the first old block that has
    /// to read it.
    escapes: SecondaryMap<Value, Option<(Variable, Block)>>,
    /// The blocks that edges may be threaded past.
    skippable: SecondaryMap<Block, bool>,
    labels: PrimaryMap<Block, Label>,
    loops: Vec<OpenLoop>,
    /// The old block that is being copied.
    at: Block,
}

impl<'a> Rebuild<'a> {
    pub fn new(old: &'a Shader, survey: &'a Survey, plan: &'a Plan) -> Rebuild<'a> {
        let mut b = Builder::with_capacity(old.insts.len() + old.insts.len() / 2);
        *b.interface_mut() = old.interface.clone();
        let labels = old.blocks.keys().map(|_| b.label()).collect();
        let mut phis = SecondaryMap::new();
        for phi in old.blocks.keys().flat_map(|block| survey.phis(old, block)) {
            phis[phi] = b.variable(old.ty(phi)).into();
        }
        let copies = vec![None.into(); old.insts.len()].into();
        let (escapes, skippable, loops) = Default::default();
        Rebuild { b, old, survey, plan, copies, phis, escapes, skippable, labels, loops, at: Block::ENTRY }
    }

    /// Keeps the locals and their paths, for a pass that leaves them in.
    pub fn with_locals(mut self) -> Rebuild<'a> {
        self.old.locals.values().for_each(|&words| _ = self.b.local(words));
        self.old.paths.values().for_each(|path| _ = self.b.path(path.clone()));
        self
    }

    pub fn run(mut self, rewrite: Rewrite) -> Shader {
        self.find_escapes();
        let mut block = Block::ENTRY;
        while block.index() < self.old.blocks.len() {
            let last = match self.enter(block) {
                Ok(()) => self.copy_blocks(block, rewrite),
                Err(last_skipped) => last_skipped,
            };
            block = self.close_loop(last, rewrite).unwrap_or(after(last));
        }
        self.b.finish()
    }

    /// What stands for an old value in the block that is being copied.
    #[inline]
    pub fn value(&mut self, old: Value) -> Value {
        if let Some((variable, from)) = self.escapes[old]
            && self.at >= from
        {
            let held = self.b.get_fresh(variable);
            return self.release(old, held);
        }
        self.copies[old].expand().unwrap_or_else(|| self.copy_floating(old))
    }

    fn copy_floating(&mut self, old: Value) -> Value {
        let (op, ty) = (self.old.op(old), self.old.ty(old));
        // Any other value has no copy only where its definition cannot run.
        let copy = self.b.emit(if op.floats() { op } else { Op::Undef }, ty, &[]);
        self.copies[old] = copy.into();
        copy
    }

    #[inline]
    fn define(&mut self, old: Value, copy: Value) {
        self.copies[old] = copy.into();
        if let Some((variable, _)) = self.escapes[old]
            && self.phis[old] != variable.into()
        {
            let is_descriptor = self.old.ty(old) == Type::Descriptor;
            let held = if is_descriptor { self.value(self.old.args(old)[0]) } else { copy };
            self.b.set(variable, held);
        }
    }

    /// A descriptor may not pass through a phi, so its variable holds its array element instead.
    fn release(&mut self, old: Value, held: Value) -> Value {
        match self.old.op(old) {
            op @ Op::Descriptor(_) => self.b.emit(op, Type::Descriptor, &[held]),
            _ => held,
        }
    }

    /// Copies a block and those that are flattened into it, of which it gives the last.
    fn copy_blocks(&mut self, block: Block, rewrite: Rewrite) -> Block {
        self.at = block;
        for phi in self.survey.phis(self.old, block) {
            let copy = self.b.get(self.variable_of(phi));
            if let Some(bounds) = self.plan.bounds[phi] {
                self.b.assume(copy, bounds);
            }
            self.define(phi, copy);
        }
        self.copy_body(block, rewrite);
        match self.plan.shapes[block] {
            Shape::Flatten(last) => self.flatten(block, last, rewrite),
            _ => self.copy_exit(block),
        }
        self.at
    }

    fn variable_of(&self, phi: Value) -> Variable {
        self.phis[phi].expect("every live phi has a variable")
    }

    fn copy_body(&mut self, block: Block, rewrite: Rewrite) {
        let (shader, survey) = (self.old, self.survey);
        let mut args = SmallVec::<[Value; 16]>::new();
        for old in survey.body(shader, block) {
            args.clear();
            shader.args(old).iter().for_each(|&arg| args.push(self.value(arg)));
            let inst = shader.insts[old];
            self.b.set_exact(inst.exact);
            let copy = match rewrite(self, old, &args) {
                Lowered::Keep => self.b.emit(inst.op, inst.ty, &args),
                Lowered::Value(copy) => copy,
                Lowered::Gone => continue,
                Lowered::Tuple(words) => {
                    survey.extracts(shader, old).for_each(|(old, index)| self.define(old, words[usize::from(index)]));
                    continue;
                }
            };
            self.define(old, copy);
            if inst.ty == Type::Tuple {
                for (old, index) in survey.extracts(shader, old) {
                    let word = self.b.extract(copy, index);
                    self.define(old, word);
                }
            }
        }
    }
}
