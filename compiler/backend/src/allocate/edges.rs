//! Makes each edge move its values from where the source leaves them to where the target expects them.

use super::walk::Walked;
use super::{Backing, Boundary, Budget, RegisterSet};
use crate::machine::{
    Action, Block, CLASSES, Class, Inst, Operand, Operation, PerClass, Program, Register, Slot, Virtual,
};
use cranelift_entity::SecondaryMap;
use std::ops::BitOr;

/// The most instructions that a branch's other path runs for nothing.
const MAX_HOISTED: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(Register),
    Slot(Slot),
}

/// One of the moves of an edge, which all read before any writes.
#[derive(Clone, Copy)]
pub struct Move {
    /// The value's name before the edge.
    pub value: Virtual,
    pub to: Place,
    /// None for a value that is repeated.
    from: Option<Place>,
}

/// Finds where the target of an edge expects each value.
pub struct Expectations {
    registers: SecondaryMap<Virtual, Option<Register>>,
}

impl Expectations {
    pub fn new() -> Expectations {
        Expectations { registers: SecondaryMap::new() }
    }

    pub fn of_edge<O: Operation>(
        &mut self,
        program: &Program<O>,
        class: Class,
        walked: &Walked<O>,
        edge: (usize, usize),
    ) -> Vec<Move> {
        let (source, target) = (&walked.boundaries[edge.0].exit, &walked.boundaries[edge.1].entry);
        let slot = |value: Virtual| {
            if let Backing::Memory(slot) = walked.backings[value] { Some(Place::Slot(slot)) } else { None }
        };
        let mut wanted: Vec<(Virtual, Place)> = Vec::new();
        target.iter().for_each(|&(value, register)| self.registers[value] = Some(register));
        for (phi, arg) in program.edge_phis(class, edge.0, edge.1) {
            let place = self.registers[phi].take().map(Place::Register).or_else(|| slot(phi));
            wanted.extend(arg.zip(place));
        }
        wanted.extend(
            target.iter().filter_map(|&(value, _)| Some((value, Place::Register(self.registers[value].take()?)))),
        );

        source.iter().for_each(|&(value, register)| self.registers[value] = Some(register));
        let place = |value: Virtual| self.registers[value].map(Place::Register).or_else(|| slot(value));
        let from = |value: Virtual, to: Place| if slot(value) == Some(to) { Some(to) } else { place(value) };
        let moves = wanted.into_iter().map(|(value, to)| Move { value, to, from: from(value, to) }).collect();
        source.iter().for_each(|&(value, _)| self.registers[value] = None);
        moves
    }
}

/// Returns how many more slots that took.
pub fn resolve<O: Operation>(
    program: &mut Program<O>,
    class: Class,
    budget: &Budget,
    slots: u32,
    walked: &Walked<O>,
) -> u32 {
    let mut expectations = Expectations::new();
    let mut spare_slots = 0;
    for source in 0..program.blocks.len() {
        for edge in 0..program.blocks[source].successors(class).len() {
            let target = program.blocks[source].successors(class)[edge];
            let mut moves = expectations.of_edge(program, class, walked, (source, target));
            moves.retain(|it| it.from != Some(it.to));
            if moves.is_empty() {
                continue;
            }
            debug_assert_eq!(program.blocks[source].successors(class).len(), 1, "an edge with moves is not critical");
            let mut sequencer =
                Sequencer { pool: &mut program.operands, walked, budget, spare_slot: slots, code: Vec::new() };
            spare_slots |= u32::from(sequencer.run(moves));
            let code = sequencer.code;
            program.blocks[source].insts.extend(code);
        }
    }
    spare_slots
}

struct Sequencer<'a, O: Operation> {
    pool: &'a mut Vec<Operand>,
    walked: &'a Walked<O>,
    budget: &'a Budget,
    spare_slot: Slot,
    code: Vec<Inst<O>>,
}

impl<O: Operation> Sequencer<'_, O> {
    /// Returns whether the spare slot was needed.
    fn run(&mut self, mut moves: Vec<Move>) -> bool {
        let mut used_spare = false;
        while !moves.is_empty() {
            let count = moves.len();
            let mut index = 0;
            while let Some(&next) = moves.get(index) {
                if moves.iter().any(|other| other.from == Some(next.to)) {
                    index += 1;
                } else {
                    self.emit(moves.swap_remove(index));
                }
            }
            if moves.len() == count {
                used_spare |= self.break_cycle(&mut moves);
            }
        }
        used_spare
    }

    /// Only cycles are left.
    fn break_cycle(&mut self, moves: &mut Vec<Move>) -> bool {
        let next = moves[0];
        let blocked = moves.iter().position(|other| other.from == Some(next.to)).expect("the move is in a cycle");
        if let (Some(Place::Register(from)), Place::Register(to)) = (next.from, next.to) {
            let uses = [Operand::at(next.value, from), Operand::at(moves[blocked].value, to)];
            self.code.push(Inst::new(self.pool, Action::Swap, &[], &uses));
            moves[blocked].from = next.from;
            moves.swap_remove(0);
            moves.retain(|it| it.from != Some(it.to));
            return false;
        }
        let spare = Place::Slot(self.spare_slot);
        self.emit(Move { to: spare, ..moves[blocked] });
        moves[blocked].from = Some(spare);
        true
    }

    fn emit(&mut self, Move { value, to, from }: Move) {
        let passing = || self.budget.spill_through.expect("only a budget that may spill has slots");
        let register = match (from, to) {
            (_, Place::Register(register)) | (Some(Place::Register(register)), _) => register,
            _ => passing(),
        };
        let at = |register: Register| [Operand::at(value, register)];
        let mut push =
            |action, defs: &[Operand], uses: &[Operand]| self.code.push(Inst::new(self.pool, action, defs, uses));
        match from {
            Some(Place::Register(source)) if source != register => push(Action::Copy, &at(register), &at(source)),
            Some(Place::Register(_)) => {}
            Some(Place::Slot(slot)) => push(Action::Fill(slot), &at(register), &[]),
            None => push(self.walked.backings[value].action(), &at(register), &[]),
        }
        if let Place::Slot(slot) = to {
            push(Action::Spill(slot), &[], &at(register));
        }
    }
}

/// Moves the code of an edge's own block above the branch if the other path cannot tell, which saves a jump.
/// Returns the registers that hold a value as each block ends.
pub fn hoist<O: Operation>(
    program: &mut Program<O>,
    boundaries: &PerClass<Vec<Boundary>>,
) -> PerClass<Vec<RegisterSet>> {
    let expected = |boundary: &Boundary| boundary.entry.iter().map(|&(_, register)| register).collect::<RegisterSet>();
    let mut live_in: PerClass<Vec<RegisterSet>> = boundaries.each_ref().map(|all| all.iter().map(expected).collect());
    for (source, class) in (0..program.blocks.len()).flat_map(|source| CLASSES.map(|class| (source, class))) {
        let &[a, b] = program.blocks[source].successors(class) else { continue };
        for edge in [a, b] {
            if !can_hoist(program, &live_in, source, edge) {
                continue;
            }
            let code = std::mem::take(&mut program.blocks[edge].insts);
            let insts = &mut program.blocks[source].insts;
            insts.splice(insts.len() - 1..insts.len() - 1, code);
            for class in CLASSES.into_iter().filter(|&class| program.blocks[source].successors(class).contains(&edge)) {
                if let &[target] = program.blocks[edge].successors(class) {
                    live_in[class as usize][edge] = expected(&boundaries[class as usize][target]);
                }
            }
        }
    }
    CLASSES.map(|class| {
        let needed = |&next: &usize| live_in[class as usize].get(next).copied().unwrap_or_default();
        let union =
            |block: &Block<O>| block.successors(class).iter().map(needed).fold(RegisterSet::default(), BitOr::bitor);
        program.blocks.iter().map(union).collect()
    })
}

fn can_hoist<O: Operation>(
    program: &Program<O>,
    live_in: &PerClass<Vec<RegisterSet>>,
    source: usize,
    edge: usize,
) -> bool {
    let (from, block) = (&program.blocks[source], &program.blocks[edge]);
    let Some(branch) = from.insts.last() else { return false };
    let harmless = |def: &Operand| {
        let class = program.class(def.value);
        let other = match *from.successors(class) {
            [a, b] if a == edge => b,
            [a, b] if b == edge => a,
            _ => return false,
        };
        let tested = |used: &Operand| used.register == def.register && program.class(used.value) == class;
        !live_in[class as usize][other].contains(def.register) && !program.uses(branch).iter().any(tested)
    };
    let cheap =
        |inst: &Inst<O>| matches!(inst.action, Action::Copy) || inst.traits().repeatable && inst.traits().reads == 0;
    block.insts.len() <= MAX_HOISTED
        && block.edges.iter().all(|edges| edges.successors.len() <= 1)
        && block.insts.iter().all(|inst| cheap(inst) && program.defs(inst).iter().all(harmless))
}
