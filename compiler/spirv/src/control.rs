//! Blocks, branches, phis and calls. A call pushes a frame and moves the cursor, so nothing here recurses.

use crate::arithmetic::{Class, Number};
use crate::error::Result;
use crate::limits;
use crate::module::{Function, Module, first, split};
use crate::plan::Plan;
use crate::translator::{Dest, Translator};
use crate::types::TypeId;
use crate::values::Meaning;
use smallvec::SmallVec;
use std::ops::Range;
use std::rc::Rc;
use triskel_ir::{Alu, Builder, Label, LoopHint, Type, Value};

/// What a block counts for against [`limits::STEPS`], even if nothing reaches it.
const STEPS_PER_BLOCK: usize = 16;

pub(crate) struct Calls {
    /// The word at which the next instruction starts, until the entry point has returned.
    pub cursor: Option<usize>,
    frames: Vec<Frame>,
    /// Per function, once it has been called.
    plans: Vec<Option<Rc<Plan>>>,
    /// The loops that have begun and not ended, in all frames.
    loops: Vec<OpenLoop>,
    /// The tests of switches, each waiting in front of its case.
    tests: Vec<CaseTest>,
    /// The positions and the literals of the cases that `tests` refer to.
    cases: Vec<(usize, u64)>,
}

/// One inlined call.
struct Frame {
    function: usize,
    plan: Rc<Plan>,
    /// The position of the block that is being translated.
    position: usize,
    targets: Vec<Target>,
    /// The variables that carry each phi's operands.
    phis: Vec<Option<Carrier>>,
    next_phi: usize,
    exit: Label,
    result: Returned,
    /// What the call defines and where the caller goes on, unless this is the entry point.
    caller: Option<(Dest, usize)>,
}

#[derive(Clone, Copy)]
struct Target {
    /// While the block heads an open loop, this is the label of its back edges.
    label: Label,
    open: bool,
    /// An index into [`Calls::tests`].
    test: Option<u32>,
}

struct OpenLoop {
    depth: usize,
    header: usize,
    merge: usize,
}

#[derive(Clone)]
struct CaseTest {
    label: Label,
    selector: Number,
    cases: Range<usize>,
    otherwise: Label,
}

/// Slots that carry a value across edges.
#[derive(Clone, Copy)]
struct Carrier {
    ty: TypeId,
    first_slot: u32,
}

#[derive(Clone, Copy)]
enum Returned {
    Nothing,
    /// By the only block that leaves the function.
    Directly(Meaning),
    Through(Carrier),
}

impl Calls {
    pub fn new(module: &Module) -> Calls {
        let plans = vec![None; module.functions.len()];
        Calls { cursor: None, frames: Vec::new(), plans, loops: Vec::new(), tests: Vec::new(), cases: Vec::new() }
    }

    pub fn in_loop(&self) -> bool {
        !self.loops.is_empty()
    }

    #[inline]
    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a function is being translated")
    }
}

impl<'a> Translator<'a> {
    pub fn call_main(&mut self) -> Result {
        self.call(self.main, &[], None)
    }

    pub fn op_call(&mut self, dest: Dest, args: &[u32]) -> Result {
        let ([function], arguments) = split(args)?;
        self.call(function, arguments, self.calls.cursor.map(|cursor| (dest, cursor)))
    }

    pub fn op_phi(&mut self, dest: Dest) -> Result {
        let frame = self.calls.frame();
        let carrier = frame.phis[frame.next_phi].ok_or_else(|| invalid!("no operand for the block's predecessors"))?;
        frame.next_phi += 1;
        self.receive(dest, carrier)
    }

    pub fn op_branch(&mut self, operands: &[u32]) -> Result {
        let [target] = first(operands)?;
        self.set_phis()?;
        let target = self.label_of(target)?;
        self.b.jump(target);
        self.next_block()
    }

    pub fn op_branch_conditional(&mut self, operands: &[u32]) -> Result {
        let [condition, then, otherwise] = first(operands)?;
        let condition = self.condition(condition)?;
        self.set_phis()?;
        let (then, otherwise) = (self.label_of(then)?, self.label_of(otherwise)?);
        self.b.branch(condition, then, otherwise);
        self.next_block()
    }

    /// A switch becomes an if-else chain: each case is tested right in front of its blocks, and the default comes
    /// last. Only cases that leave the construct, or that the default falls into, are tested here and now.
    pub fn op_switch(&mut self, operands: &[u32]) -> Result {
        let ([selector_id, default], literals) = split(operands)?;
        let selector = self.numbers(selector_id, Class::Unsigned)?;
        let mask = u64::MAX >> (64 - selector.scalar.bits());
        let (selector, default) = (self.component(selector, 0), self.position_of(default)?);
        self.set_phis()?;
        let first_case = self.calls.cases.len();
        for (literal, label) in self.module.cases(selector_id, literals) {
            let position = self.position_of(label)?;
            self.calls.cases.extend((position != default).then_some((position, literal & mask)));
        }
        self.calls.cases[first_case..].sort_unstable();

        let frame = self.calls.frame();
        let inside = frame.position + 1..frame.plan.blocks[frame.position].merge.unwrap_or(0).min(default);
        let (mut next, mut end) = (self.label_at(default)?, self.calls.cases.len());
        while end > first_case {
            let position = self.calls.cases[end - 1].0;
            let start = first_case + self.calls.cases[first_case..end].partition_point(|case| case.0 < position);
            let (target, label) = (self.label_at(position)?, self.b.label());
            if inside.contains(&position) && self.calls.frame().targets[position].test.is_none() {
                self.calls.frame().targets[position].test = Some(self.calls.tests.len() as u32);
                self.calls.tests.push(CaseTest { label, selector, cases: start..end, otherwise: next });
                next = label;
            } else {
                self.test_cases(selector, start..end, target, label);
                self.b.bind(label);
            }
            end = start;
        }
        self.b.jump(next);
        self.next_block()
    }

    pub fn op_return(&mut self) -> Result {
        self.b.jump(self.calls.frame().exit);
        self.next_block()
    }

    pub fn op_return_value(&mut self, operands: &[u32]) -> Result {
        let [value] = first(operands)?;
        let result_type = self.function().result_type;
        let ty = self.ty(result_type)?;
        self.calls.frame().result = if self.calls.frame().plan.exits == 1 {
            Returned::Directly(self.operand_like(value, ty)?)
        } else {
            let known = if let Returned::Through(carrier) = self.calls.frame().result { Some(carrier) } else { None };
            Returned::Through(self.send(value, ty, known)?)
        };
        self.op_return()
    }

    fn function(&mut self) -> &'a Function {
        &self.module.functions[self.calls.frame().function]
    }

    fn call(&mut self, id: u32, arguments: &[u32], caller: Option<(Dest, usize)>) -> Result {
        let index = self.module.function(id)?;
        let function = &self.module.functions[index];
        let plan = match &mut self.calls.plans[index] {
            Some(plan) => plan,
            empty => empty.insert(Rc::new(Plan::new(self.module, function)?)),
        };
        // Only frames share a plan.
        ensure!(Rc::strong_count(plan) == 1, "%{id} calls itself");
        let plan = Rc::clone(plan);
        limits::CALL_DEPTH.check(self.calls.frames.len())?;
        self.spend(STEPS_PER_BLOCK * plan.blocks.len() + function.phis.len())?;

        ensure!(arguments.len() == function.parameters.len(), "%{id} takes another number of arguments");
        if let Some((dest, _)) = caller {
            self.types.expect_alike(self.ty(function.result_type)?, dest.ty)?;
        }
        for (&argument, &[ty, parameter]) in arguments.iter().zip(&function.parameters) {
            let meaning = self.operand_like(argument, self.ty(ty)?)?;
            self.define(parameter, meaning)?;
        }
        let targets = plan.blocks.iter().map(|_| Target { label: self.b.label(), open: false, test: None }).collect();
        let (phis, exit, result) = (vec![None; function.phis.len()], self.b.label(), Returned::Nothing);
        let frame = Frame { function: index, plan, position: 0, targets, phis, next_phi: 0, exit, result, caller };
        self.calls.frames.push(frame);
        self.enter_block().map(drop)
    }

    /// Moves the cursor to the next code that can run: a later block, or the rest of a caller's.
    fn next_block(&mut self) -> Result {
        self.calls.cursor = None;
        while let Some(frame) = self.calls.frames.last_mut() {
            frame.position += 1;
            let finished = frame.position == frame.plan.blocks.len();
            self.end_loops()?;
            let goes_on = if finished { self.leave_function()? } else { self.enter_block()? };
            if goes_on {
                break;
            }
        }
        Ok(())
    }

    fn end_loops(&mut self) -> Result {
        let (depth, position) = (self.calls.frames.len(), self.calls.frame().position);
        while let Some(ended) = self.calls.loops.pop_if(|open| open.depth == depth && open.merge <= position) {
            let header = &mut self.calls.frame().targets[ended.header];
            header.open = false;
            self.b.end_loop(header.label);
            self.spend(1)?;
        }
        Ok(())
    }

    /// Tells whether anything reaches the block.
    fn enter_block(&mut self) -> Result<bool> {
        let position = self.calls.frame().position;
        let target = self.calls.frame().targets[position];
        if let Some(test) = target.test.map(|index| self.calls.tests[index as usize].clone())
            && self.b.bind(test.label)
        {
            self.test_cases(test.selector, test.cases, target.label, test.otherwise);
        }
        if !self.b.bind(target.label) {
            return Ok(false);
        }
        let frame = self.calls.frame();
        let block = &frame.plan.blocks[position];
        let start = block.start;
        frame.next_phi = block.first_phi;
        if let (Some(hint), Some(merge)) = (block.hint, block.merge) {
            frame.targets[position] = Target { label: self.b.begin_loop(hint), open: true, test: None };
            self.calls.loops.push(OpenLoop { depth: self.calls.frames.len(), header: position, merge });
            limits::LOOP_DEPTH.check(self.calls.loops.len())?;
        }
        self.calls.cursor = Some(start);
        Ok(true)
    }

    /// Tells whether a caller goes on.
    fn leave_function(&mut self) -> Result<bool> {
        let frame = self.calls.frames.pop().expect("a function is being translated");
        let (true, Some((dest, cursor))) = (self.b.bind(frame.exit), frame.caller) else { return Ok(false) };
        match frame.result {
            Returned::Nothing => self.op_undef(dest)?,
            Returned::Directly(meaning) => self.define(dest.id, meaning)?,
            Returned::Through(carrier) => self.receive(dest, carrier)?,
        }
        self.calls.cursor = Some(cursor);
        Ok(true)
    }

    fn position_of(&mut self, label: u32) -> Result<usize> {
        let function = self.function();
        self.calls.frame().plan.position(self.module, function, label)
    }

    fn label_of(&mut self, label: u32) -> Result<Label> {
        self.position_of(label).and_then(|position| self.label_at(position))
    }

    /// The label for an edge from the current block, if structured control flow allows that edge.
    fn label_at(&mut self, position: usize) -> Result<Label> {
        let frame = self.calls.frame();
        if position <= frame.position {
            ensure!(frame.targets[position].open, "the branch leads back, but not to the header of a loop around it");
        } else {
            ensure!(frame.plan.blocks[position].loop_header <= frame.position, "the branch leads into a loop");
        }
        Ok(frame.targets[position].label)
    }

    fn test_cases(&mut self, selector: Number, cases: Range<usize>, then: Label, otherwise: Label) {
        let b = &mut self.b;
        let equals = |&(_, literal): &(usize, u64)| {
            let literal = selector.constant_like(b, literal);
            selector.compare(b, Alu::IEq, literal)
        };
        let tests: SmallVec<[_; 4]> = self.calls.cases[cases].iter().map(equals).collect();
        let any = tests.into_iter().reduce(|x, y| b.bor(x, y)).expect("a case has a literal");
        b.branch(any, then, otherwise);
    }

    fn set_phis(&mut self) -> Result {
        let frame = self.calls.frame();
        let (plan, position) = (Rc::clone(&frame.plan), frame.position);
        for input in plan.inputs(position) {
            let known = self.calls.frame().phis[input.phi as usize];
            let carrier = self.send(input.value, self.ty(input.ty)?, known)?;
            self.calls.frame().phis[input.phi as usize] = Some(carrier);
        }
        Ok(())
    }

    /// Puts a value in its carrier, which is made on first use.
    fn send(&mut self, value: u32, ty: TypeId, known: Option<Carrier>) -> Result<Carrier> {
        let carrier = match known {
            Some(carrier) => carrier,
            None => Carrier { ty, first_slot: self.word_slots(ty)? },
        };
        let object = self.object_like(value, carrier.ty)?;
        for (slot, word) in (carrier.first_slot..).zip(self.range(object)) {
            self.set_slot(slot, self.words[word])?;
        }
        self.spend(self.types[carrier.ty].words as usize)?;
        Ok(carrier)
    }

    fn receive(&mut self, dest: Dest, carrier: Carrier) -> Result {
        self.types.expect_alike(carrier.ty, dest.ty)?;
        for slot in (carrier.first_slot..).take(self.types[dest.ty].words as usize) {
            let word = self.get_slot(slot)?;
            self.words.push(word);
            self.spend(0)?;
        }
        self.define_pushed(dest)
    }
}

/// Emits `body` for a counter that goes from zero to below `end`, which is at least one step.
pub(crate) fn counted_loop(
    b: &mut Builder,
    end: u32,
    step: u32,
    hint: LoopHint,
    body: impl FnOnce(&mut Builder, Value),
) {
    let (counter, zero, after) = (b.variable(Type::Word), b.constant(0), b.label());
    b.set(counter, zero);
    let header = b.begin_loop(hint);
    let count = b.get(counter);
    body(b, count);
    let next = b.iadd(count, step);
    b.set(counter, next);
    let more = b.ult(next, end);
    b.branch(more, header, after);
    b.end_loop(header);
    b.bind(after);
}
