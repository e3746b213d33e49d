//! Instructions with their registers, in the forms that each unit can run.

use crate::machine::{Input, Instruction, Memory, Op, Word};
use crate::uniforms::Words;
use triskel_backend::machine::{Action, Inst, Operand, Program};
use triskel_bifrost::isa::{
    self, Bytes, Class, Condition, Lanes, Message, Modifiers, Operation, Segment, Selector, Special, Test, Truth, Unit,
};

/// Indexes everything that comes as one for each unit.
pub const UNITS: [Unit; 2] = [Unit::Fma, Unit::Add];

/// Counts as this many readers what needs a value in its register: a message, or a later block.
const ALWAYS_WRITTEN: u32 = u32::MAX / 2;

#[derive(Clone)]
pub struct Node {
    /// What it would be on each unit.
    pub forms: [Option<Form>; 2],
    /// It needs both of its forms, in one tuple.
    pub paired: bool,
    pub ends_clause: bool,
    /// Masks of registers. Only the first leaves out the staging registers.
    pub sources: u64,
    pub reads: u64,
    pub writes: u64,
    pub sent: Option<Sent>,
}

#[derive(Clone)]
pub struct Form {
    pub operation: Operation,
    pub origins: [Origin; 4],
    /// What it needs of the FAU.
    pub words: Words,
    pub result: Option<Written>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Register(u8),
    Word(Word),
    /// The result of the pair's FMA half.
    OtherHalf,
}

/// A result that need not be written to its register if all its readers take it by passthrough.
#[derive(Clone, Copy)]
pub struct Written {
    pub register: u8,
    /// The nodes that are yet to read it.
    pub readers: u32,
}

/// What takes a clause's one place for a message. A fence does, although it sends nothing.
#[derive(Clone, Copy)]
pub struct Sent {
    pub operation: Operation,
    /// Masks of staging registers.
    pub inputs: u64,
    pub results: u64,
    pub memory: Memory,
}

impl Node {
    pub fn of(program: &Program<Op>, inst: &Inst<Op>, spill_offset: u32) -> Option<Node> {
        let (defs, uses) = (program.defs(inst), program.uses(inst));
        let spill = |op: isa::Op, slot: u32, memory: Memory| {
            let address = [Input::Word(Word::Constant(spill_offset + 4 * slot)), Input::Word(Word::ZERO)];
            Instruction { memory, ..Instruction::new(op.with(Bytes(4) | Segment::Thread), &address) }
        };
        Some(match inst.action {
            Action::Target(Op::Entry) => return None,
            Action::Target(Op::Instruction(instruction)) => Node::new(instruction, defs, uses),
            Action::Copy => Node::new(Instruction::new(isa::Op::Mov, &[Input::Use(0)]), defs, uses),
            Action::Swap => Node::swap(uses[0].register as u8, uses[1].register as u8),
            Action::Spill(slot) => {
                let staged = [Operand { run: 1, ..uses[0] }];
                Node::new(spill(isa::Op::Store, slot, Memory::writing(Memory::SPILLS)), &[], &staged)
            }
            Action::Fill(slot) => Node::new(spill(isa::Op::Load, slot, Memory::reading(Memory::SPILLS)), defs, &[]),
        })
    }

    pub fn new(instruction: Instruction, defs: &[Operand], uses: &[Operand]) -> Node {
        let Instruction { operation, inputs, memory } = instruction;
        let origins = inputs.map(|input| match input {
            Input::Use(index) => Origin::Register(uses[usize::from(index)].register as u8),
            Input::Word(word) => Origin::Word(word),
        });
        let dest = |index: usize| defs.get(index).map(|def| def.register as u8);
        let pair = pair(operation, origins);
        let forms = match pair {
            Some(halves) => [0, 1].map(|unit| {
                let (operation, origins) = halves[unit];
                let gives = operation.op.has_result() && operation.op != isa::Op::SelectTable;
                Form::new(UNITS[unit], operation, origins, dest(unit).filter(|_| gives))
            }),
            None => UNITS.map(|unit| {
                let possible = unit == Unit::Add || memory != Memory::FENCE;
                let (operation, origins) = on_unit(unit, operation, origins).filter(|_| possible)?;
                Form::new(unit, operation, origins, dest(0).filter(|_| operation.op.has_result()))
            }),
        };
        let staged = uses.first().map_or(0, |head| usize::from(head.run));
        let sent = forms[1].as_ref().and_then(|add| Sent::of(add.operation, memory, mask(&uses[..staged]), mask(defs)));
        Node {
            forms,
            paired: pair.is_some(),
            ends_clause: operation.op.ends_clause(),
            sources: mask(&uses[staged..]),
            reads: mask(uses),
            writes: mask(defs),
            sent,
        }
    }

    pub fn touches(&self, registers: u64) -> bool {
        (self.reads | self.writes) & registers != 0
    }

    /// Both units read before either writes.
    fn swap(a: u8, b: u8) -> Node {
        let mov = |unit, to, from| Form::new(unit, isa::Op::Mov.into(), [Origin::Register(from); 4], Some(to));
        let (forms, both) = ([mov(Unit::Fma, a, b), mov(Unit::Add, b, a)], 1 << a | 1 << b);
        Node { forms, paired: true, ends_clause: false, sources: both, reads: both, writes: both, sent: None }
    }
}

impl Form {
    /// `None` if it has more words than a FAU value.
    fn new(unit: Unit, operation: Operation, origins: [Origin; 4], dest: Option<u8>) -> Option<Form> {
        let mut words = Words::new();
        words.extend((operation.op == isa::Op::Atest).then_some(Word::Special(Special::AtestDatum, false)));
        for &origin in &origins[..operation.op.source_count()] {
            match origin {
                Origin::Word(Word::ZERO) if operation.has_free_zero(unit) => {}
                Origin::Word(word) if !words.contains(&word) => words.try_push(word).ok()?,
                _ => {}
            }
        }
        Some(Form { operation, origins, words, result: dest.map(|register| Written { register, readers: 0 }) })
    }
}

impl Sent {
    fn of(operation: Operation, memory: Memory, inputs: u64, defs: u64) -> Option<Sent> {
        let implied = match operation.op.class() {
            Class::Message(Message::Barrier) => Memory::FENCE,
            Class::Message(Message::Varying | Message::VaryingTexture) => Memory::writing(Memory::VARYINGS),
            Class::Message(_) => Memory::reading(Memory::ANY),
            _ if memory == Memory::FENCE => memory,
            _ => return None,
        };
        // A blend's one result goes through a port.
        let results = if operation.op == isa::Op::Blend { 0 } else { defs };
        Some(Sent { operation, inputs, results, memory: memory.union(implied) })
    }
}

/// Both halves, if the operation takes a whole tuple.
fn pair(operation: Operation, origins: [Origin; 4]) -> Option<[(Operation, [Origin; 4]); 2]> {
    use isa::Op::*;
    let forwarded = [Origin::OtherHalf, origins[1], origins[2], origins[3]];
    Some(match operation.op {
        Atomic => [(operation, origins), (AtomicSend.into(), origins)],
        CubeMajor => [(operation, origins), (CubeFace.into(), forwarded)],
        SegmentAdd => [(operation, origins), (operation, [Origin::Word(Word::ZERO); 4])],
        AttributeAddress | ImageAddress => [(SelectTable.into(), origins), (operation, forwarded)],
        _ => return None,
    })
}

/// The operation, or another with the same result, if the unit can encode one.
fn on_unit(unit: Unit, operation: Operation, origins: [Origin; 4]) -> Option<(Operation, [Origin; 4])> {
    // Some modifiers are encoded in the order of two selectors, which must then differ.
    let second = if origins[0] == origins[1] { Selector::Port0 } else { Selector::Port1 };
    match operation.encode(unit, [Selector::Port0, second, Selector::Port0, Selector::Port0]) {
        Some(_) => Some((operation, origins)),
        None => stand_in(unit, operation, origins),
    }
}

fn stand_in(unit: Unit, operation: Operation, [a, b, c, d]: [Origin; 4]) -> Option<(Operation, [Origin; 4])> {
    use isa::Op::*;
    const ZERO: Origin = Origin::Word(Word::ZERO);
    let modifiers = operation.modifiers;
    let is = |wanted: Modifiers| modifiers == wanted;
    let unshifted = |logic: isa::Logic| c == ZERO && is(logic | Lanes::B0.of(2));
    Some(match (unit, operation.op) {
        (Unit::Fma, Iadd) if is(Modifiers::NONE) => (IaddCarry.into(), [a, b, ZERO, ZERO]),
        (Unit::Fma, Mux) if is(Modifiers::NONE) => (Iselect.with(Condition::Eq), [c, ZERO, a, b]),
        (Unit::Fma, Icmp) if modifiers.get::<Truth>() == Truth::Mask => {
            (Iselect.with(modifiers.with(Truth::One)), [a, b, Origin::Word(Word::TRUE), ZERO])
        }
        (Unit::Add, Iselect) if b == ZERO && is(Condition::Eq.into()) => (Mux.into(), [c, d, a, ZERO]),
        (Unit::Add, Iselect) if b == ZERO && is(Condition::Ne.into()) => (Mux.into(), [d, c, a, ZERO]),
        (Unit::Add, Shift) if unshifted(isa::Logic::And) => (Mux.with(Test::Bitwise), [b, a, a, ZERO]),
        (Unit::Add, Shift) if unshifted(isa::Logic::Or) => (Mux.with(Test::Bitwise), [a, b, a, ZERO]),
        _ => return None,
    })
}

fn mask(operands: &[Operand]) -> u64 {
    operands.iter().fold(0, |mask, operand| mask | 1 << operand.register)
}

fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(bit)
    })
}

/// Fills in [`Written::readers`] for the nodes of one block.
pub fn count_readers(nodes: &mut [Node], live_out: u64) {
    let mut readers = [0; isa::REGISTERS];
    bits(live_out).for_each(|register| readers[register] = ALWAYS_WRITTEN);
    for node in nodes.iter_mut().rev() {
        for result in node.forms.iter_mut().flatten().filter_map(|form| form.result.as_mut()) {
            result.readers = if node.sent.is_some() { ALWAYS_WRITTEN } else { readers[usize::from(result.register)] };
        }
        bits(node.writes).for_each(|register| readers[register] = 0);
        bits(node.sources).for_each(|register| readers[register] += 1);
        bits(node.sent.map_or(0, |sent| sent.inputs)).for_each(|register| readers[register] = ALWAYS_WRITTEN);
    }
}
