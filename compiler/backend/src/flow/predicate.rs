//! Turns divergent control flow into uniform control flow and masks.
//!
//! In the result, arithmetic runs in all lanes. An instruction that touches memory or other lanes is given the mask of
//! its block, which is an ordinary boolean, and a divergent phi is built up by a select on each incoming edge:
//!
//! ```text
//! b0: branch c, b1, b2               b0: branch any(c), b1, b2
//! b1: y = load; jump b2        =>    b1: y = load if c; m = select c, y, x; jump b2
//! b2: z = phi x, y                   b2: z = phi x, m
//! ```

use super::Flow;
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;
use triskel_ir::{Block, Builder, Effect, Exit, Label, Op, Shader, Type, Value, Variable};

/// What a target's masks look like.
pub trait Masking {
    /// Emits an instruction that is not pure, for the lanes in `mask`.
    fn emit(&self, b: &mut Builder, op: Op, ty: Type, args: &[Value], mask: Value) -> Value;
    /// A branch condition: `condition` holds in some lane.
    fn any(&self, b: &mut Builder, condition: Value) -> Value;
    /// A branch condition that the lanes in `mask` agree on, whatever the others hold.
    fn agreed(&self, b: &mut Builder, condition: Value, mask: Value) -> Value;
    /// Whether running these instructions with no active lane is harmless, and cheaper than a branch around them.
    fn runs_empty(&self, shader: &Shader, flow: &Flow, body: &[Value]) -> bool;
}

pub fn predicate(shader: &Shader, flow: &Flow, masking: &impl Masking) -> Shader {
    let mut b = Builder::new();
    b.keep_to_basic_operations();
    *b.interface_mut() = shader.interface.clone();
    let blocks = shader.blocks.keys().map(|_| Gate { label: b.label(), lanes: b.variable(Type::Bool) });
    let gates = blocks.collect();
    let mut pass = Predicator {
        shader,
        flow,
        masking,
        b,
        gates,
        values: SecondaryMap::with_capacity(shader.insts.len()),
        carried: SecondaryMap::new(),
        incoming: SecondaryMap::new(),
        fresh_at: SecondaryMap::new(),
        heirs: SecondaryMap::new(),
    };
    pass.plan_variables();
    for block in shader.blocks.keys() {
        let mask = pass.enter(block);
        pass.copy_body(block, mask);
        pass.leave(block, mask);
    }
    pass.b.finish()
}

struct Gate {
    label: Label,
    /// The lanes that have come to the block so far.
    lanes: Variable,
}

/// How a value reaches uses that its block no longer dominates.
#[derive(Clone, Copy)]
struct Carried {
    variable: Variable,
    /// The outermost loop that lanes leave with the value while others go on to change it.
    out_of_loop: Option<Block>,
}

struct Predicator<'a, M> {
    shader: &'a Shader,
    flow: &'a Flow,
    masking: &'a M,
    b: Builder,
    gates: Vec<Gate>,
    values: SecondaryMap<Value, PackedOption<Value>>,
    carried: SecondaryMap<Value, Option<Carried>>,
    /// What the edges have handed to each phi.
    incoming: SecondaryMap<Value, Option<Variable>>,
    /// The variables that start afresh in each block, and whether as no lanes or as no value.
    fresh_at: SecondaryMap<Block, Vec<(Variable, Fresh)>>,
    /// The gathering blocks that have the same lanes as each block.
    heirs: SecondaryMap<Block, SmallVec<[Block; 2]>>,
}

#[derive(Clone, Copy)]
enum Fresh {
    NoLanes,
    Undefined(Type),
}

impl<M: Masking> Predicator<'_, M> {
    fn plan_variables(&mut self) {
        let (shader, flow) = (self.shader, self.flow);
        for (block, data) in &shader.blocks {
            let here = flow.blocks[block];
            // Clearing a variable where each iteration starts keeps it from living around the loop.
            let start = flow.structure.loops_around(block).next().unwrap_or(Block::new(0));
            match here.same_lanes_as {
                _ if !here.gathers || !here.masked() => {}
                Some(source) => self.heirs[source].push(block),
                None => self.fresh_at[start].push((self.gates[block.index()].lanes, Fresh::NoLanes)),
            }
            for &phi in &data.phis {
                let variable = self.b.variable(shader.ty(phi));
                self.incoming[phi] = Some(variable);
                if here.gathers {
                    self.fresh_at[start].push((variable, Fresh::Undefined(shader.ty(phi))));
                }
                for (&arg, &from) in shader.args(phi).iter().zip(&data.predecessors) {
                    self.plan_use(arg, from);
                }
            }
            for &arg in shader.body(block).iter().flat_map(|&value| shader.args(value)) {
                self.plan_use(arg, block);
            }
            if let Exit::Branch(condition, _) = data.exit {
                self.plan_use(condition, block);
            }
        }
        for (value, carried) in self.carried.iter() {
            let (Some(carried), Some(home)) = (carried, flow.structure.home(value)) else { continue };
            let before_loop = carried.out_of_loop.map(|header| Block::new(header.index() - 1));
            if let Some(start) = before_loop.or_else(|| flow.structure.loops_around(home).next()) {
                self.fresh_at[start].push((carried.variable, Fresh::Undefined(shader.ty(value))));
            }
        }
    }

    fn plan_use(&mut self, value: Value, block: Block) {
        if self.is_carried_to(value, block) {
            let ty = self.shader.ty(value);
            let carried =
                self.carried[value].get_or_insert_with(|| Carried { variable: self.b.variable(ty), out_of_loop: None });
            carried.out_of_loop = carried.out_of_loop.into_iter().chain(self.flow.escaped_loop(value, block)).min();
        }
    }

    fn is_carried_to(&self, value: Value, block: Block) -> bool {
        self.flow.structure.home(value).is_some_and(|home| !self.flow.always_precedes(home, block))
    }

    /// Starts the block, past a branch around it if it may have no lanes, and returns its mask.
    fn enter(&mut self, block: Block) -> Value {
        let (data, here) = (&self.shader.blocks[block], self.flow.blocks[block]);
        self.b.bind(self.gates[block.index()].label);
        if self.shader.latch(block).is_some() {
            self.gates[block.index()].label = self.b.begin_loop(data.hint);
        }
        let mask = if here.masked() { self.b.get(self.gates[block.index()].lanes) } else { self.b.boolean(true) };
        if let Some(next) = here.next_wait.filter(|_| here.may_be_empty() && !self.may_run_empty(block)) {
            let (any, body) = (self.masking.any(&mut self.b, mask), self.b.label());
            self.b.branch(any, body, self.gates[next.index()].label);
            self.b.bind(body);
        }
        for (variable, fresh) in std::mem::take(&mut self.fresh_at[block]) {
            let value = match fresh {
                Fresh::NoLanes => self.b.boolean(false),
                Fresh::Undefined(ty) => self.b.undef(ty),
            };
            self.b.set(variable, value);
        }
        for heir in &self.heirs[block] {
            self.b.set(self.gates[heir.index()].lanes, mask);
        }
        mask
    }

    /// A block that only parks its lanes leads to the same place with and without any.
    fn may_run_empty(&self, block: Block) -> bool {
        let here = self.flow.blocks[block];
        matches!(self.shader.blocks[block].exit, Exit::Jump(target) if here.next_wait.is_some_and(|wait| wait <= target))
            && self.masking.runs_empty(self.shader, self.flow, self.shader.body(block))
    }

    fn copy_body(&mut self, block: Block, mask: Value) {
        let shader = self.shader;
        for &phi in &shader.blocks[block].phis {
            let value = self.b.get(self.incoming[phi].expect("every phi has a variable"));
            self.define(phi, value, mask);
        }
        let mut args = Vec::new();
        for &old in shader.body(block) {
            let inst = shader.insts[old];
            args.clear();
            args.extend(shader.args(old).iter().map(|&arg| self.value_in(arg, block)));
            self.b.set_exact(inst.exact);
            let new = match inst.op {
                Op::Alu(alu) => self.b.alu(alu, &args),
                Op::Extract(index) => self.b.extract(args[0], index),
                op if op.effect() == Effect::Pure => self.b.emit(op, inst.ty, &args),
                op => self.masking.emit(&mut self.b, op, inst.ty, &args, mask),
            };
            self.define(old, new, mask);
        }
    }

    fn define(&mut self, old: Value, new: Value, mask: Value) {
        self.values[old] = new.into();
        if let Some(carried) = self.carried[old] {
            self.assign(carried.variable, new, carried.out_of_loop.map(|_| mask));
        }
    }

    /// Sets a variable in all lanes, or in only the given ones.
    fn assign(&mut self, variable: Variable, mut value: Value, lanes: Option<Value>) {
        if let Some(lanes) = lanes {
            let others = self.b.get(variable);
            value = self.b.select(lanes, value, others);
        }
        self.b.set(variable, value);
    }

    fn value_in(&mut self, value: Value, block: Block) -> Value {
        match self.carried[value] {
            Some(carried) if self.is_carried_to(value, block) => self.b.get(carried.variable),
            _ => self.values[value].expand().unwrap_or_else(|| {
                let floating = self.b.emit(self.shader.op(value), self.shader.ty(value), &[]);
                self.values[value] = floating.into();
                floating
            }),
        }
    }

    fn leave(&mut self, block: Block, mask: Value) {
        let here = self.flow.blocks[block];
        match self.shader.blocks[block].exit {
            Exit::Return => {}
            Exit::Jump(target) => {
                self.hand_over(block, 0, mask);
                self.b.jump(self.label(here.destination(target)));
                self.close_loop(block);
            }
            Exit::Branch(condition, targets) => {
                let condition = self.value_in(condition, block);
                if here.diverges {
                    self.part(block, condition, targets, mask);
                } else {
                    self.branch_together(block, condition, targets, mask);
                }
            }
        }
    }

    fn close_loop(&mut self, block: Block) {
        if let Some(&header) = self.shader.blocks[block].exit.targets().iter().find(|&&target| target <= block) {
            self.b.end_loop(self.label(header));
        }
    }

    /// A divergent branch parks the lanes of both edges, and the subgroup goes on at the earliest block with any.
    fn part(&mut self, block: Block, condition: Value, targets: [Block; 2], mask: Value) {
        let opposite = self.b.bnot(condition);
        let lanes = [condition, opposite].map(|taken| self.b.band(mask, taken));
        let earlier = usize::from(targets[1] < targets[0]);
        // The later edge goes first: it may read phis that a back edge changes.
        for edge in [1 - earlier, earlier] {
            self.hand_over(block, edge, lanes[edge]);
        }
        let here = self.flow.blocks[block];
        let first = self.label(here.destination(targets[earlier]));
        if targets[earlier] > block {
            self.b.jump(first);
        } else {
            let again = self.masking.any(&mut self.b, lanes[earlier]);
            self.b.branch(again, first, self.label(here.destination(targets[1 - earlier])));
            self.close_loop(block);
        }
    }

    fn branch_together(&mut self, block: Block, mut condition: Value, targets: [Block; 2], mask: Value) {
        let here = self.flow.blocks[block];
        if here.masked() {
            condition = self.masking.agreed(&mut self.b, condition, mask);
        }
        // What an edge hands over harms no other path, unless it adds to what lanes that are parked will find.
        let parks = |edge: usize| here.joins_waiting[edge] || here.destination(targets[edge]) != targets[edge];
        let is_back_edge = |edge: usize| targets[edge] <= block;
        let detours = [0, 1].map(|edge| {
            (!is_back_edge(edge) && (parks(edge) || self.flow.blocks[targets[edge]].gathers)).then(|| self.b.label())
        });
        for edge in (0..2).filter(|&edge| detours[edge].is_none()) {
            self.hand_over(block, edge, mask);
        }
        let [then, otherwise] = [0, 1].map(|edge| detours[edge].unwrap_or(self.label(targets[edge])));
        self.b.branch(condition, then, otherwise);
        self.close_loop(block);
        for edge in 0..2 {
            let Some(detour) = detours[edge] else { continue };
            self.b.bind(detour);
            self.hand_over(block, edge, mask);
            self.b.jump(self.label(here.destination(targets[edge])));
        }
    }

    /// Gives the target of an edge its lanes and their phi operands.
    fn hand_over(&mut self, block: Block, edge: usize, lanes: Value) {
        let target = self.shader.blocks[block].exit.targets()[edge];
        let (data, there) = (&self.shader.blocks[target], self.flow.blocks[target]);
        let from = data.predecessors.binary_search(&block).expect("an edge is listed at both ends");
        let joins = self.flow.blocks[block].joins_waiting[edge];
        for &phi in &data.phis {
            let value = self.value_in(self.shader.args(phi)[from], block);
            self.assign(self.incoming[phi].expect("every phi has a variable"), value, joins.then_some(lanes));
        }
        if there.masked() && !(there.gathers && there.same_lanes_as.is_some()) {
            let variable = self.gates[target.index()].lanes;
            let waiting = if joins { self.b.get(variable) } else { self.b.boolean(false) };
            let all = self.b.bor(waiting, lanes);
            self.b.set(variable, all);
        }
    }

    fn label(&self, block: Block) -> Label {
        self.gates[block.index()].label
    }
}
