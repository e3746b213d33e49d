//! The only way that shaders are made.
//!
//! The builder folds, simplifies and numbers values as they come, so that most redundant code never exists. It turns
//! variables into SSA values, drops code that nothing reaches, and merges straight-line blocks.

mod control;
mod finish;
mod numbering;
mod rules;
mod variables;

pub use control::Label;
pub use variables::Variable;

use crate::{Alu, Block, Bounds, Dominators, Effect, Interface, Local, Op, Path, PathData, Shader, Type, Value};
use control::Control;
use cranelift_entity::{PrimaryMap, packed_option::PackedOption};
use hashbrown::HashTable;
use variables::Variables;

pub struct Builder {
    shader: Shader,
    dominators: Dominators,
    control: Control,
    variables: Variables,
    notes: PrimaryMap<Value, Note>,
    /// The latest instance of each computation that may be reused and is no value's first user, and its hash.
    numbered: HashTable<(Value, u32)>,
    exact: bool,
    basic_only: bool,
    /// How many rules are being applied, one inside another.
    rule_depth: u8,
}

/// What the builder knows about a value.
#[derive(Clone, Copy)]
struct Note {
    block: Block,
    /// The value itself, unless it is a phi that turned out to equal another.
    alias: Value,
    bounds: Bounds,
    /// The first instruction that has this value as its newest operand, or a later one that equals it.
    first_user: PackedOption<Value>,
}

/// A value, or a literal that stands for a constant.
pub trait Operand: Copy {
    fn value(self, builder: &mut Builder) -> Value;
}

impl Builder {
    /// Starts inside the entry block.
    pub fn new() -> Builder {
        Builder::with_capacity(256)
    }

    /// Starts with room for this many values.
    pub fn with_capacity(values: usize) -> Builder {
        let shader = Shader {
            insts: PrimaryMap::with_capacity(values),
            operands: Vec::with_capacity(2 * values),
            order: Vec::with_capacity(values),
            ..Shader::default()
        };
        let mut builder = Builder {
            shader,
            dominators: Dominators::default(),
            control: Control::default(),
            variables: Variables::default(),
            notes: PrimaryMap::with_capacity(values),
            numbered: HashTable::with_capacity(values / 2),
            exact: false,
            basic_only: false,
            rule_depth: 0,
        };
        builder.start_block(Default::default());
        builder
    }

    /// The values so far. The blocks are complete only after [`Builder::finish`].
    #[inline]
    pub fn shader(&self) -> &Shader {
        &self.shader
    }

    pub fn interface_mut(&mut self) -> &mut Interface {
        &mut self.shader.interface
    }

    /// Applies to the instructions that follow.
    #[inline]
    pub fn set_exact(&mut self, exact: bool) {
        self.exact = exact;
    }

    #[inline]
    pub fn exact(&self) -> bool {
        self.exact
    }

    /// From now on, rules bring in only operations that every target has, so that they undo no lowering: integer
    /// addition, subtraction, logic and shifts, all minima and maxima, `FAdd`, `FSub`, `FMul`, comparisons and `Select`.
    pub fn keep_to_basic_operations(&mut self) {
        self.basic_only = true;
    }

    #[inline]
    pub fn bounds(&self, value: Value) -> Bounds {
        self.notes[value].bounds
    }

    /// States what holds for `value` wherever it is used.
    pub fn assume(&mut self, value: Value, bounds: Bounds) {
        self.notes[value].bounds = self.bounds(value).intersection(bounds);
    }

    pub fn constant(&mut self, bits: u32) -> Value {
        self.literal(bits, Type::Word)
    }

    pub fn float(&mut self, float: f32) -> Value {
        self.constant(float.to_bits())
    }

    pub fn boolean(&mut self, holds: bool) -> Value {
        self.literal(holds.into(), Type::Bool)
    }

    fn literal(&mut self, bits: u32, ty: Type) -> Value {
        self.number(Op::Const(bits), ty, &[])
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.emit(Op::Undef, ty, &[])
    }

    pub fn parameter(&mut self, number: u32) -> Value {
        self.emit(Op::Parameter(number), Type::Word, &[])
    }

    /// `Select` also chooses between booleans.
    pub fn alu(&mut self, op: Alu, args: &[Value]) -> Value {
        if let (Alu::Select, &[condition, if_true, if_false]) = (op, args)
            && self.shader.ty(if_true) == Type::Bool
        {
            let otherwise = self.bnot(condition);
            let (first, second) = (self.band(condition, if_true), self.band(otherwise, if_false));
            return self.bor(first, second);
        }
        let mut all = [args[0]; 3];
        let (mut bits, mut constants) = ([0; 3], 0);
        for (index, &arg) in args.iter().enumerate() {
            all[index] = self.resolve(arg);
            if let Some(constant) = self.shader.constant(all[index]) {
                bits[index] = constant;
                constants += 1;
            }
        }
        if constants == args.len() {
            return self.literal(op.evaluate(bits), op.result_type());
        }
        if !self.reachable() {
            return self.undef(op.result_type());
        }
        if op.commutes() && self.out_of_order(all[0], all[1]) {
            all.swap(0, 1);
        }
        let args = &all[..args.len()];
        self.simplify(op, all).unwrap_or_else(|| self.compute(Op::Alu(op), op.result_type(), args))
    }

    /// Adds any instruction but a phi, or finds one that its effect allows to stand for it.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        match op {
            Op::Alu(alu) => self.alu(alu, args),
            Op::Const(bits) => self.literal(bits, ty),
            _ if op.floats() => self.number(op, ty, &[]),
            _ if !self.reachable() => self.undef(ty),
            Op::Extract(_) if self.shader.op(args[0]) == Op::Undef => self.undef(ty),
            _ if matches!(op.effect(), Effect::Reads | Effect::Writes) => self.append(op, ty, args),
            _ => self.compute(op, ty, args),
        }
    }

    pub fn extract(&mut self, tuple: Value, index: u8) -> Value {
        self.emit(Op::Extract(index), Type::Word, &[tuple])
    }

    pub fn local(&mut self, words: u32) -> Local {
        self.shader.locals.push(words)
    }

    pub fn path(&mut self, path: PathData) -> Path {
        self.shader.paths.push(path)
    }

    #[inline]
    fn dominates(&self, value: Value, block: Block) -> bool {
        let home = self.notes[value].block;
        home == Block::ENTRY || self.dominators.dominates(home, block)
    }

    /// Commutative operands come oldest first, except that constants come last.
    fn out_of_order(&self, x: Value, y: Value) -> bool {
        let rank = |value| (self.shader.constant(value).is_some(), value);
        rank(x) > rank(y)
    }

    #[inline]
    fn resolve(&self, mut value: Value) -> Value {
        while self.notes[value].alias != value {
            value = self.notes[value].alias;
        }
        value
    }

    /// Gives zero for an instruction whose bounds allow nothing else.
    #[inline(always)]
    fn compute(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.number(op, ty, args);
        if self.bounds(value).max == 0 { self.constant(0) } else { value }
    }

    #[inline]
    fn is_exact(&self, op: Op) -> bool {
        self.exact && matches!(op, Op::Alu(alu) if alu.reads_floats())
    }

    #[inline]
    fn append(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if op.floats() {
            return self.create(op, ty, args, Block::ENTRY);
        }
        let value = self.create(op, ty, args, self.current_block());
        self.shader.order.push(value);
        value
    }

    #[inline]
    fn create(&mut self, op: Op, ty: Type, args: &[Value], block: Block) -> Value {
        let value = self.shader.create(op, ty, self.is_exact(op), args);
        let operand = |index: usize| (self.bounds(args[index]), self.shader.constant(args[index]));
        let bounds = Bounds::of(op, &self.shader.interface, operand);
        self.notes.push(Note { block, alias: value, bounds, first_user: None.into() })
    }
}

impl Default for Builder {
    fn default() -> Builder {
        Builder::new()
    }
}

impl Operand for Value {
    #[inline]
    fn value(self, _: &mut Builder) -> Value {
        self
    }
}

impl Operand for u32 {
    #[inline]
    fn value(self, builder: &mut Builder) -> Value {
        builder.constant(self)
    }
}

impl Operand for i32 {
    #[inline]
    fn value(self, builder: &mut Builder) -> Value {
        builder.constant(self as u32)
    }
}

impl Operand for f32 {
    #[inline]
    fn value(self, builder: &mut Builder) -> Value {
        builder.float(self)
    }
}

impl Operand for bool {
    #[inline]
    fn value(self, builder: &mut Builder) -> Value {
        builder.boolean(self)
    }
}
