//! Puts each instruction in its final block, and leaves out the dead ones.
//!
//! What does not change in a loop is hoisted out of it while registers last, and what only one side of a branch needs
//! sinks into that side.

use crate::Settings;
use crate::survey::{Survey, after, preheader};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use triskel_ir::{Alu, Block, Dominators, Effect, Exit, Op, Shader, Type, Value};

/// The most loops that one instruction is hoisted out of, or that it stays outside of as it sinks.
const LEVELS: usize = 4;

/// Tells whether anything was hoisted.
pub fn run(shader: &mut Shader, survey: &Survey, settings: &Settings) -> bool {
    let mut placer = Placer { shader, survey, dominators: Dominators::of(shader), moved: SecondaryMap::new() };
    if shader.blocks.len() > 1 {
        placer.sink();
    }
    let hoisted = settings.hoist && shader.has_loop() && placer.hoist(settings.registers);
    let mut listed = Vec::with_capacity(shader.order.len());
    placer.instructions().for_each(|value| listed.push((placer.block(value), value)));
    listed.sort_by_key(|&(block, _)| block);
    let mut listed = listed.into_iter().peekable();
    shader.order.clear();
    for block in shader.blocks.keys() {
        let start = shader.order.len() as u32;
        while let Some((_, value)) = listed.next_if(|&(home, _)| home == block) {
            shader.order.push(value);
            if shader.ty(value) == Type::Tuple {
                let mut extracts: SmallVec<[_; 4]> = survey.extracts(shader, value).collect();
                extracts.sort_unstable_by_key(|&(_, component)| component);
                shader.order.extend(extracts.iter().map(|&(extract, _)| extract));
            }
        }
        shader.blocks[block].body = start..shader.order.len() as u32;
        shader.blocks[block].phis.retain(|&phi| survey.is_live(phi));
    }
    hoisted
}

struct Placer<'a> {
    shader: &'a Shader,
    survey: &'a Survey,
    dominators: Dominators,
    moved: SecondaryMap<Value, Option<Block>>,
}

impl<'a> Placer<'a> {
    /// In the order from before any move, which stays a valid one within each block.
    fn instructions(&self) -> impl DoubleEndedIterator<Item = Value> + use<'a> {
        let (shader, survey) = (self.shader, self.survey);
        shader.blocks.keys().flat_map(|block| survey.body(shader, block))
    }

    /// The instruction that a value moves with.
    #[inline]
    fn carrier(&self, value: Value) -> Value {
        if let Op::Extract(_) = self.shader.op(value) { self.shader.args(value)[0] } else { value }
    }

    #[inline]
    fn block(&self, value: Value) -> Block {
        self.moved[self.carrier(value)].unwrap_or(self.survey.home(value))
    }

    fn sink(&mut self) {
        let (shader, survey) = (self.shader, self.survey);
        // The last block that dominates all of a value's uses.
        let mut latest = SecondaryMap::<Value, Option<Block>>::with_capacity(shader.insts.len());
        let note_use = |this: &Self, latest: &mut SecondaryMap<Value, Option<Block>>, value: Value, block: Block| {
            if !shader.op(value).floats() {
                let latest = &mut latest[this.carrier(value)];
                *latest = Some(latest.map_or(block, |other| this.dominators.common(other, block)));
            }
        };
        for (block, data) in &shader.blocks {
            let edges = survey.phis(shader, block).flat_map(|phi| shader.args(phi).iter().zip(&data.predecessors));
            edges.for_each(|(&arg, &from)| note_use(self, &mut latest, arg, from));
            if let Exit::Branch(condition, _) = data.exit {
                note_use(self, &mut latest, condition, block);
            }
        }
        for value in self.instructions().rev() {
            if let Some(block) = latest[value].and_then(|latest| self.sinking_target(value, latest)) {
                self.moved[value] = Some(block);
            }
            shader.args(value).iter().for_each(|&arg| note_use(self, &mut latest, arg, self.block(value)));
        }
    }

    fn sinking_target(&self, value: Value, mut target: Block) -> Option<Block> {
        let (home, effect) = (self.survey.home(value), self.shader.op(value).effect());
        if target == home || effect > Effect::ReadsConstant {
            return None;
        }
        for _ in 0..LEVELS {
            let header = self.survey.header(target);
            target = if header > home { preheader(header) } else { target };
        }
        if target == home || self.survey.header(target) != self.survey.header(home) {
            return None;
        }
        // Sinking keeps the operands alive instead of the result.
        let operands = self.shader.args(value).iter().filter(|&&arg| !self.shader.op(arg).floats()).count();
        let side = self.dominators.first_after(home, target);
        match self.shader.blocks[side].predecessors[..] {
            _ if operands <= 1 && effect == Effect::Pure => Some(target),
            [_] if self.survey.header(side) == self.survey.header(home) => {
                Some(if operands <= 1 { target } else { side })
            }
            _ => None,
        }
    }

    fn hoist(&mut self, registers: u32) -> bool {
        let mut earliest = SecondaryMap::<Value, Block>::with_default(Block::ENTRY);
        for block in self.shader.blocks.keys() {
            self.survey.phis(self.shader, block).for_each(|phi| earliest[phi] = block);
        }
        let mut crowds = self.count_long_lived();
        let mut hoisted = false;
        let mut wanted = Vec::new();
        for value in self.instructions() {
            let (block, args) = (self.block(value), self.shader.args(value));
            let header = self.survey.header(block);
            let operands = args.iter().map(|&arg| earliest[self.carrier(arg)]).max().unwrap_or(Block::ENTRY);
            earliest[value] = match self.shader.op(value).effect() {
                _ if header == Block::ENTRY => block,
                Effect::Pure => operands,
                // The header runs whenever the loop is entered, so the address is a good one.
                Effect::ReadsConstant if block == header => operands.max(preheader(header)),
                _ => block,
            };
            if earliest[value] < header {
                continue;
            }
            // Only the results that the changing part of the loop uses take a register.
            wanted.extend_from_slice(args);
            while let Some(arg) = wanted.pop().map(|arg| self.carrier(arg)) {
                if earliest[arg] >= header || self.block(arg) < header {
                    continue;
                }
                if self.is_free_at_use(arg) {
                    wanted.extend_from_slice(self.shader.args(arg));
                } else if let Some(target) = self.hoisting_target(arg, earliest[arg], &mut crowds, registers) {
                    self.raise(arg, target);
                    hoisted = true;
                }
            }
        }
        hoisted
    }

    /// Whether a target most likely folds a value into its user: a comparison into flags, an addend into an address.
    fn is_free_at_use(&self, value: Value) -> bool {
        let is_word = |&arg: &Value| self.shader.ty(arg) == Type::Word;
        self.shader.ty(value) == Type::Bool && self.shader.args(value).iter().all(is_word)
            || self.shader.matches(value, Alu::IAdd).is_some_and(|[_, addend]| self.shader.op(addend).floats())
    }

    /// By block, roughly how many values are alive where it starts.
    fn count_long_lived(&self) -> SecondaryMap<Block, i32> {
        let mut last_uses = SecondaryMap::<Value, Block>::with_default(Block::ENTRY);
        self.survey.for_each_use(self.shader, |value, block| last_uses[value] = last_uses[value].max(block));
        let mut crowds = SecondaryMap::new();
        for (value, &last) in last_uses.iter().filter(|&(value, _)| !self.shader.op(value).floats()) {
            if last > self.block(value) {
                crowds[after(self.block(value))] += 1;
                crowds[after(last)] -= 1;
            }
        }
        let mut alive = 0;
        for block in self.shader.blocks.keys() {
            alive += crowds[block];
            crowds[block] = alive + self.survey.phis(self.shader, block).count() as i32;
        }
        crowds
    }

    /// The preheader of the outermost loop that always runs the value, never changes it, and has room for it.
    fn hoisting_target(
        &self,
        value: Value,
        earliest: Block,
        crowds: &mut SecondaryMap<Block, i32>,
        registers: u32,
    ) -> Option<Block> {
        let words = self.survey.used(self.shader, value).count_ones().max(1) as i32;
        let mut target = None;
        for _ in 0..LEVELS {
            let block = target.unwrap_or(self.block(value));
            let header = self.survey.header(block);
            let always_runs = self.shader.latch(header).is_some_and(|latch| self.dominators.dominates(block, latch));
            if !always_runs || header <= earliest || crowds[header] + words > registers as i32 {
                break;
            }
            crowds[header] += words;
            target = Some(preheader(header));
        }
        target
    }

    /// Moves a value and all that it is computed from up to `target`.
    fn raise(&mut self, value: Value, target: Block) {
        let mut stack = SmallVec::<[Value; 16]>::from_slice(&[value]);
        while let Some(value) = stack.pop().map(|value| self.carrier(value)) {
            if self.block(value) > target {
                self.moved[value] = Some(target);
                stack.extend_from_slice(self.shader.args(value));
            }
        }
    }
}
