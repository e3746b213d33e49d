//! Builds the two control-flow graphs, and the code that keeps EXEC.
//!
//! Vector values follow the shader's own edges, and scalar values follow the wave, which always goes on to the earliest
//! block at which lanes may wait (see [`Flow`](triskel_backend::flow::Flow)). A divergent branch narrows EXEC to the
//! lanes of its earlier edge. The others are *parked* in a mask, unless their block can tell them some other way:
//!
//! ```text
//! b0: branch c, b1, b2        b0: v_cmpx c; s_cbranch_execz b2
//! b1: ...; jump b2       =>   b1: ...
//! b2:                         b2: exec = the lanes that b0 had
//! ```

use super::boolean::Literal;
use super::operands::Source;
use super::{Place, Selector};
use crate::machine::{Draft, Mask, MaskOp, Op, consecutive, member};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use triskel_amd::isa::{Instruction, Op::*, Operand};
use triskel_backend::machine::{Action, Class, Phi, Traits, Virtual};
use triskel_ir::{self as ir, Block, Effect, Exit, Shader, Space, Type, Value};

/// The most operations that a wave runs with no lane active, because a branch around them would cost as much.
const MAX_EMPTY_RUN: usize = 12;

pub struct Control {
    gates: Vec<Gate>,
    wave: Wave,
    /// The lanes that have an invocation.
    everyone: Mask,
}

/// What is known of the wave's lanes at some place.
#[derive(Clone, Default)]
struct Wave {
    /// A mask other than EXEC that has the active lanes.
    active: Option<Mask>,
    parked: SmallVec<[(Queue, Mask); 4]>,
}

/// Lanes that wait for a block: all of them, or those in which one of its boolean phis is true.
#[derive(Clone, Copy, PartialEq)]
struct Queue {
    target: Block,
    phi: Option<Value>,
}

/// What has been selected on the ways into a block.
#[derive(Default)]
struct Gate {
    arrivals: Vec<Arrival>,
    /// The machine blocks in which the shader's edges end.
    edges: SmallVec<[usize; 2]>,
    /// For the shader's phis, in their order. They belong to `body`.
    phis: Vec<Phi>,
    /// For masks of parked lanes. They belong to `head`, the machine block where the arrivals meet.
    merges: Vec<Phi>,
    head: usize,
    body: usize,
    /// The queues that a loop adds to while it goes on, in the order of its header's merges.
    loop_queues: Vec<Queue>,
    /// A later block has the same lanes as this one, and will take them from `lanes`.
    has_heirs: bool,
    lanes: Option<Mask>,
    /// The block has the lanes of this mask that are inactive when the wave arrives.
    rest_of: Option<Mask>,
}

struct Arrival {
    /// Its only way on for the wave.
    block: usize,
    active: Active,
    wave: Wave,
}

/// Whose the active lanes are as the wave arrives.
#[derive(Clone, Copy, PartialEq)]
enum Active {
    None,
    Own,
    /// They have been parked for a later block.
    Others,
}

impl Control {
    pub fn new(shader: &Shader) -> Control {
        Control {
            gates: shader.blocks.keys().map(|_| Gate::default()).collect(),
            wave: Wave::default(),
            everyone: Mask::Full,
        }
    }
}

impl Wave {
    fn parked(&self, queue: Queue) -> Mask {
        self.parked.iter().find(|&&(known, _)| known == queue).map_or(Mask::Empty, |&(_, mask)| mask)
    }

    fn take(&mut self, queue: Queue) -> Mask {
        let index = self.parked.iter().position(|&(known, _)| known == queue);
        index.map_or(Mask::Empty, |index| self.parked.swap_remove(index).1)
    }
}

impl Selector<'_> {
    /// Starts a block of the shader.
    pub fn enter(&mut self, block: Block) {
        let here = self.flow.blocks[block];
        self.block = block;
        if block == Block::ENTRY {
            self.plan_gates();
        } else if here.gathers {
            self.gather(block);
        } else {
            self.meet(block);
        }
        self.body = self.at;
        self.gate(block).body = self.at;
        for edge in std::mem::take(&mut self.gate(block).edges) {
            self.program.connect(Class::Vector, edge, self.at);
        }
        if !here.masked() {
            self.control.wave.active = Some(self.control.everyone);
        }
        if self.gate(block).has_heirs {
            self.gate(block).lanes = Some(self.active_lanes());
        }
        for &phi in &self.shader.blocks[block].phis {
            let place = match self.queue_of(block, phi) {
                Some(queue) => Place::Mask { mask: self.control.wave.take(queue), clean: true },
                None => self.places[phi.index()],
            };
            self.define(phi, place);
        }
    }

    /// Ends the block.
    pub fn leave(&mut self) {
        self.pairing.close();
        match self.shader.blocks[self.block].exit {
            Exit::Return => {}
            Exit::Jump(target) => self.jump(target),
            Exit::Branch(condition, targets) if self.flow.blocks[self.block].diverges => {
                self.part_lanes(condition, targets)
            }
            Exit::Branch(condition, targets) => self.branch_together(condition, targets),
        }
    }

    pub fn attach_phis(&mut self) {
        for gate in &mut self.control.gates {
            self.program.blocks[gate.body].phis.append(&mut gate.phis);
            self.program.blocks[gate.head].phis.append(&mut gate.merges);
        }
    }

    fn gate(&mut self, block: Block) -> &mut Gate {
        &mut self.control.gates[block.index()]
    }

    fn plan_gates(&mut self) {
        let (shader, flow) = (self.shader, self.flow);
        if !shader.interface.invocations().is_multiple_of(self.isa.lanes()) {
            self.control.everyone = self.hold(Mask::Exec);
        }
        for (block, data) in shader.blocks.iter().filter(|&(block, _)| flow.blocks[block].gathers) {
            if let Some(source) = flow.blocks[block].same_lanes_as.filter(|_| flow.blocks[block].masked()) {
                self.gate(source).has_heirs = true;
            }
            let phis = data.phis.iter().filter_map(|&phi| self.queue_of(block, phi));
            let queues: SmallVec<[Queue; 2]> = self.lane_queue(block).into_iter().chain(phis).collect();
            for &from in data.predecessors.iter().filter(|_| !queues.is_empty()) {
                let left =
                    flow.structure.loops_around(from).take_while(|&header| !flow.structure.contains(header, block));
                for header in left.filter(|&header| flow.blocks[header].divergent_loop) {
                    let known = &mut self.gate(header).loop_queues;
                    if known.last() != queues.last() {
                        known.extend_from_slice(&queues);
                    }
                }
            }
        }
    }

    /// None if the block needs no mask to know its lanes.
    fn lane_queue(&self, target: Block) -> Option<Queue> {
        self.flow.blocks[target].may_be_empty().then_some(Queue { target, phi: None })
    }

    fn queue_of(&self, target: Block, phi: Value) -> Option<Queue> {
        (self.flow.blocks[target].gathers && self.shader.ty(phi) == Type::Bool)
            .then_some(Queue { target, phi: Some(phi) })
    }

    fn active_lanes(&mut self) -> Mask {
        let lanes = self.control.wave.active.unwrap_or_else(|| self.hold(Mask::Exec));
        *self.control.wave.active.insert(lanes)
    }

    fn park(&mut self, queue: Queue, lanes: Mask) {
        let all = match (self.control.wave.take(queue), lanes) {
            (waiting, Mask::Empty) => waiting,
            (Mask::Empty, Mask::Exec) => self.active_lanes(),
            (Mask::Empty, _) => lanes,
            (waiting, _) => self.combine(MaskOp::Or, &[waiting, lanes]),
        };
        self.control.wave.parked.push((queue, all));
    }

    /// Starts the machine block in which the wave's ways to `block` meet.
    fn meet(&mut self, block: Block) {
        let mut arrivals = std::mem::take(&mut self.gate(block).arrivals);
        let mut wave = Wave { active: arrivals[0].wave.active, parked: SmallVec::new() };
        let loop_queues = self.gate(block).loop_queues.clone();
        if self.flow.blocks[block].divergent_loop || arrivals.iter().any(|it| it.wave.active != wave.active) {
            wave.active = None;
        }
        let mut queues = loop_queues.iter().copied();
        while let Some(queue) = queues.next().or_else(|| arrivals.iter().find_map(|it| Some(it.wave.parked.last()?.0)))
        {
            let masks: SmallVec<[Mask; 4]> = arrivals.iter_mut().map(|it| it.wave.take(queue)).collect();
            if masks.iter().all(|&mask| mask == masks[0]) && !loop_queues.contains(&queue) {
                wave.parked.push((queue, masks[0]));
                continue;
            }
            let (first, mut phis) = self.new_phis(Class::Scalar, self.isa.mask_size());
            for (arrival, mask) in arrivals.iter().zip(masks) {
                self.at = arrival.block;
                add_operands(&mut phis, Some(self.mask_registers(mask)));
            }
            self.gate(block).merges.extend(phis);
            wave.parked.push((queue, Mask::Held(first)));
        }
        self.at = self.new_block();
        self.gate(block).head = self.at;
        arrivals.iter().for_each(|arrival| self.program.connect(Class::Scalar, arrival.block, self.at));
        self.control.wave = wave;
    }

    /// Makes the lanes of `block` active, and skips it if there are none.
    fn gather(&mut self, block: Block) {
        let here = self.flow.blocks[block];
        let skip = here.next_wait.filter(|_| here.may_be_empty() && !self.may_run_empty(block));
        if self.ends_in_narrowing(block) {
            let arrival = self.gate(block).arrivals.remove(0);
            (self.at, self.control.wave) = (arrival.block, arrival.wave);
        } else {
            self.activate(block);
            if skip.is_some() {
                let mut draft = Draft::default();
                draft.push(Instruction::control(s_cbranch_execz, 0));
                self.finish_as(draft, Op::Branch);
            }
        }
        let gate = self.at;
        if let Some(next) = skip {
            self.follow(gate, &[Class::Scalar]);
            let mut wave = self.control.wave.clone();
            wave.parked.retain(|(queue, _)| queue.target != block);
            let arrival = Arrival { block: self.at, active: Active::None, wave };
            self.gate(next).arrivals.push(arrival);
        }
        self.follow(gate, &[Class::Scalar]);
    }

    /// Whether the only way to `block` is from the branch that made its lanes active.
    fn ends_in_narrowing(&self, block: Block) -> bool {
        let [arrival] = &self.control.gates[block.index()].arrivals[..] else { return false };
        let last = self.program.blocks[arrival.block].insts.last().map(|inst| inst.action);
        matches!(last, Some(Action::Target(Op::Narrow { .. })))
    }

    fn activate(&mut self, block: Block) {
        let (here, queue) = (self.flow.blocks[block], self.lane_queue(block));
        let mut arrivals = std::mem::take(&mut self.gate(block).arrivals);
        let replaces = arrivals.iter().any(|arrival| arrival.active == Active::Others);
        if let Some(queue) = queue.filter(|_| replaces) {
            for arrival in arrivals.iter_mut().filter(|arrival| arrival.active == Active::Own) {
                self.at = arrival.block;
                std::mem::swap(&mut self.control.wave, &mut arrival.wave);
                self.park(queue, Mask::Exec);
                std::mem::swap(&mut self.control.wave, &mut arrival.wave);
            }
        }
        self.gate(block).arrivals = arrivals;
        self.meet(block);
        let (op, masks) = match (queue.map(|queue| self.control.wave.take(queue)), self.gate(block).rest_of) {
            (_, Some(whole)) => (MaskOp::AndNot, vec![whole, Mask::Exec]),
            (Some(waiting), _) if replaces => (MaskOp::Move, vec![waiting]),
            (Some(Mask::Empty), _) => return,
            (Some(waiting), _) => (MaskOp::Or, vec![waiting, Mask::Exec]),
            (None, _) => {
                let source = here.same_lanes_as.filter(|_| here.masked());
                let lanes = source.map_or(Some(self.control.everyone), |source| self.gate(source).lanes);
                (MaskOp::Move, vec![lanes.expect("a block with heirs keeps its lanes")])
            }
        };
        let mut draft = Draft::default();
        self.add_mask_op(&mut draft, op, Operand::EXEC, &masks);
        self.finish(Draft { traits: Traits::FENCE, ..draft });
        self.control.wave.active = (op == MaskOp::Move).then_some(masks[0]);
    }

    /// A block that only parks its lanes leads to the same place with and without any.
    fn may_run_empty(&self, block: Block) -> bool {
        let (here, body) = (self.flow.blocks[block], self.shader.body(block));
        let harmless = |&value: &Value| match self.shader.op(value) {
            ir::Op::Load(access) => access.space == Space::Shared,
            ir::Op::Store(_) => true,
            ir::Op::Descriptor(_) => self.shader.constant(self.shader.args(value)[0]).is_some(),
            op => op.effect() == Effect::Pure,
        };
        matches!(self.shader.blocks[block].exit, Exit::Jump(target) if here.next_wait.is_some_and(|wait| wait <= target))
            && body.len() <= MAX_EMPTY_RUN
            && body.iter().all(harmless)
    }

    /// Goes on in a new machine block, which follows `from` for these classes.
    fn follow(&mut self, from: usize, classes: &[Class]) {
        self.at = self.new_block();
        classes.iter().for_each(|&class| self.program.connect(class, from, self.at));
    }

    /// All active lanes go to `target`.
    fn jump(&mut self, target: Block) {
        self.hand_over(target, None);
        self.end_edge(target);
        let destination = self.flow.blocks[self.block].destination(target);
        if destination != target {
            self.lane_queue(target).inspect(|&queue| self.park(queue, Mask::Exec));
        }
        self.arrive(destination, if destination == target { Active::Own } else { Active::Others });
    }

    /// Ends one of the shader's edges in the current machine block.
    fn end_edge(&mut self, target: Block) {
        let (at, body) = (self.at, self.gate(target).body);
        if target > self.block {
            self.gate(target).edges.push(at)
        } else {
            self.program.connect(Class::Vector, at, body)
        }
    }

    /// Sends the wave on from the current machine block.
    fn arrive(&mut self, destination: Block, active: Active) {
        if destination > self.block {
            let arrival = Arrival { block: self.at, active, wave: self.control.wave.clone() };
            return self.gate(destination).arrivals.push(arrival);
        }
        let size = self.isa.mask_size() as usize;
        for (index, queue) in self.gate(destination).loop_queues.clone().into_iter().enumerate() {
            let first = self.mask_registers(self.control.wave.parked(queue));
            add_operands(&mut self.gate(destination).merges[index * size..][..size], Some(first));
        }
        let head = self.gate(destination).head;
        self.program.connect(Class::Scalar, self.at, head);
    }

    fn branch_together(&mut self, condition: Value, targets: [Block; 2]) {
        let (here, next) = (self.flow.blocks[self.block], Block::new(self.block.index() + 1));
        let first = usize::from(here.destination(targets[0]) == next);
        let mut draft = Draft::default();
        let set = self.add_test(&mut draft, self.literal(condition, first == 1));
        draft.push(Instruction::control(if set { s_cbranch_scc1 } else { s_cbranch_scc0 }, 0));
        self.finish_as(draft, Op::Branch);
        let wave = self.control.wave.clone();
        for edge in [first, 1 - first] {
            let target = targets[edge];
            let direct = edge != first && target == next && !self.flow.blocks[next].gathers && self.is_lone_edge(next);
            self.control.wave.clone_from(&wave);
            self.at = self.body;
            if !direct {
                self.follow(self.body, &[Class::Vector, Class::Scalar]);
            }
            self.jump(target);
        }
    }

    /// Whether the edge to `target` can need no moves.
    fn is_lone_edge(&self, target: Block) -> bool {
        let data = &self.shader.blocks[target];
        data.predecessors.len() == 1 && data.phis.is_empty()
    }

    fn part_lanes(&mut self, condition: Value, targets: [Block; 2]) {
        let here = self.flow.blocks[self.block];
        let earlier = usize::from(targets[1] < targets[0]);
        let [(first, staying), (later, waiting)] =
            [earlier, 1 - earlier].map(|edge| (targets[edge], self.literal(condition, edge == 1)));
        let destination = here.destination(first);
        let alone =
            destination == first && here.next_wait != Some(first) && self.shader.blocks[first].predecessors.len() == 1;
        self.hand_over(later, Some(waiting));
        self.hand_over(first, Some(staying));
        if let Some(queue) = self.lane_queue(later) {
            if alone && self.is_other_arm(first, later) {
                self.gate(later).rest_of = Some(self.active_lanes());
            } else {
                let lanes = self.lanes_where(waiting);
                self.park(queue, lanes);
            }
        }
        let mut draft = Draft::default();
        self.control.wave.active = self.add_narrowing(&mut draft, staying);
        let [waiting, staying] = [later, first].map(|target| {
            self.at = self.body;
            if !self.is_lone_edge(target) {
                self.follow(self.body, &[Class::Vector]);
            }
            self.end_edge(target);
            (self.at != self.body).then_some(self.at as u32)
        });
        self.at = self.body;
        self.finish_as(draft, |test| Op::Narrow { test, staying, waiting });
        if first <= self.block {
            self.follow(self.body, &[Class::Scalar]);
            self.arrive(here.destination(later), Active::None);
        }
        if !alone {
            self.follow(self.body, &[Class::Scalar]);
        }
        if destination != first {
            self.lane_queue(first).inspect(|&queue| self.park(queue, Mask::Exec));
        }
        self.arrive(destination, if destination == first { Active::Own } else { Active::Others });
    }

    /// Adds the test for the lanes that stay, and returns a mask that already holds just those.
    fn add_narrowing(&mut self, draft: &mut Draft, staying: Literal) -> Option<Mask> {
        self.add_lanes_where(draft, staying, Operand::VCC);
        match self.places[staying.value.index()] {
            Place::Mask { mask, clean: true }
                if !staying.negated && !staying.private && self.is_local(staying.value) =>
            {
                Some(mask)
            }
            _ => None,
        }
    }

    /// Whether the wave comes to `later` only from `first`, straight after the branch, and with its lanes.
    fn is_other_arm(&self, first: Block, later: Block) -> bool {
        let adjacent = [first.index(), later.index()] == [1, 2].map(|step| self.block.index() + step);
        adjacent
            && matches!(self.shader.blocks[first].exit, Exit::Jump(target) if target > later)
            && self.shader.blocks[later].predecessors.len() == 1
            && self.flow.blocks[self.block].next_wait != Some(later)
    }

    /// Gives the phis of `target` their operands for the active lanes, or for those of them in which `guard` holds.
    fn hand_over(&mut self, target: Block, guard: Option<Literal>) {
        let data = &self.shader.blocks[target];
        let from = data.predecessors.binary_search(&self.block).expect("an edge is listed at both ends");
        let mut next = 0;
        for &phi in &data.phis {
            let arg = self.shader.args(phi)[from];
            if let Some(queue) = self.queue_of(target, phi) {
                let lanes = self.lanes_where_both(self.literal(arg, false), guard);
                self.park(queue, lanes);
                continue;
            }
            let boolean = self.shader.ty(phi) == Type::Bool;
            let class = if self.plan[phi].vector && !boolean { Class::Vector } else { Class::Scalar };
            let size = if boolean { self.isa.mask_size() } else { 1 };
            if from == 0 {
                let (first, phis) = self.new_phis(class, size);
                self.gate(target).phis.extend(phis);
                self.places[phi.index()] = match class {
                    _ if boolean => Place::Mask { mask: Mask::Held(first), clean: false },
                    Class::Vector => Source::Vector(first).into(),
                    Class::Scalar => Source::Scalar(first).into(),
                };
            }
            // A boolean must be well formed even where any value would do.
            let operand = (boolean || self.shader.op(arg) != ir::Op::Undef).then(|| self.phi_operand(arg, class));
            add_operands(&mut self.gate(target).phis[next..][..size as usize], operand);
            next += size as usize;
        }
    }

    fn phi_operand(&mut self, arg: Value, class: Class) -> Virtual {
        if self.shader.ty(arg) == Type::Bool {
            let (mask, _) = self.mask(arg);
            return self.mask_registers(mask);
        }
        match (class, self.source(arg)) {
            (Class::Vector, _) => self.own_vgpr(arg),
            (Class::Scalar, Source::Scalar(register)) => register,
            (Class::Scalar, source) => self.copy_to_scalar(source),
        }
    }

    fn mask_registers(&mut self, mask: Mask) -> Virtual {
        let Mask::Held(first) = self.hold(mask) else { unreachable!("the mask is held") };
        first
    }

    fn new_phis(&mut self, class: Class, count: u32) -> (Virtual, SmallVec<[Phi; 2]>) {
        let first = self.values(class, count);
        (first, consecutive(first, count).map(|def| Phi { def, args: SmallVec::new() }).collect())
    }
}

/// Adds an edge's operands to the phis of a tuple.
fn add_operands(phis: &mut [Phi], first: Option<Virtual>) {
    (0..).zip(phis).for_each(|(index, phi)| phi.args.push(first.map(|first| member(first, index))));
}
