//! The fallback scheduler: it cares for nothing but the number of live values.
//!
//! An instruction that would only add a live value is put off until something needs it, and one that ends more values
//! than it starts runs as soon as it can. No rule of thumb wins everywhere, so a block keeps the best of a few orders.

use super::Definitions;
use crate::liveness::{LiveSet, Liveness, Pressure};
use crate::machine::{Inst, Operation, PerClass, Program, Traits, Virtual};
use cranelift_entity::EntityRef;

/// Reorders the blocks that need more than `limits`, and updates their `pressures`.
pub fn lower_pressure<O: Operation>(
    program: &mut Program<O>,
    liveness: &Liveness,
    pressures: &mut [Pressure],
    limits: PerClass<u32>,
) {
    let excess = |pressure: Pressure| [0, 1].map(|class| pressure.essential[class].saturating_sub(limits[class]));
    let mut definitions = Definitions::new(program.values.len());
    let mut live = LiveSet::new(program.values.len());
    let mut users = vec![Users::default(); program.values.len()];
    for (block, best) in pressures.iter_mut().enumerate() {
        for patience in [Patience::UntilNeutral, Patience::UntilNeeded] {
            if excess(*best) == [0, 0] {
                break;
            }
            let insts = &program.blocks[block].insts;
            definitions.enter(program, insts);
            liveness.live_out(program, block, &mut live);
            let order = Procrastinator::new(program, insts, &definitions, &live, &mut users).run(patience);
            let pressure = liveness.pressure(program, block, &order, &mut live, |_| {});
            if excess(pressure) < excess(*best) {
                (*best, program.blocks[block].insts) = (pressure, order);
            }
        }
    }
}

/// How long an instruction without side effects is put off.
#[derive(Clone, Copy, PartialEq)]
enum Patience {
    /// It keeps its place if it ends a value.
    UntilNeutral,
    UntilNeeded,
}

/// The uses of a value that are still to come in the block.
#[derive(Clone, Copy, Default)]
struct Users {
    count: u32,
    /// Of their instructions' indices, which is the index of the last one once only it is left.
    xor: u32,
}

struct Procrastinator<'a, O> {
    program: &'a Program<O>,
    insts: &'a [Inst<O>],
    definitions: &'a Definitions,
    live_out: &'a LiveSet,
    users: &'a mut [Users],
    issued: Vec<bool>,
    /// The first write that has not been issued: nothing that reads state may be pulled from beyond it.
    next_write: usize,
    order: Vec<Inst<O>>,
}

impl<'a, O: Operation> Procrastinator<'a, O> {
    fn new(
        program: &'a Program<O>,
        insts: &'a [Inst<O>],
        definitions: &'a Definitions,
        live_out: &'a LiveSet,
        users: &'a mut [Users],
    ) -> Self {
        let (issued, order) = (vec![false; insts.len()], Vec::with_capacity(insts.len()));
        let mut pass = Procrastinator { program, insts, definitions, live_out, users, issued, next_write: 0, order };
        (0..insts.len()).for_each(|index| pass.count_uses(index, 1));
        pass
    }

    fn run(mut self, patience: Patience) -> Vec<Inst<O>> {
        let mut readers: Vec<(usize, Traits)> = Vec::new();
        for (index, inst) in self.insts.iter().enumerate() {
            let traits = inst.traits();
            self.next_write = index;
            if traits.writes != 0 {
                for (reader, _) in readers.extract_if(.., |(_, reads)| reads.conflicts(traits)) {
                    self.demand(reader);
                }
                // The instruction that ends the block must stay last.
                if index + 1 == self.insts.len() {
                    (0..index).for_each(|earlier| self.demand(earlier));
                }
                self.demand(index);
            } else if patience == Patience::UntilNeutral && self.values_ended(index) > 0 {
                self.demand(index);
            } else if traits.reads != 0 {
                readers.push((index, traits));
            }
        }
        (0..self.insts.len()).for_each(|index| self.demand(index));
        self.order
    }

    /// Issues an instruction after what it needs, depth first.
    fn demand(&mut self, index: usize) {
        let mut stack = vec![index];
        while let Some(&top) = stack.last() {
            match self.missing_operand(top) {
                Some(source) => stack.push(source),
                None => {
                    stack.pop();
                    self.issue_with_gains(top);
                }
            }
        }
    }

    /// The earliest instruction that `index` still waits for.
    fn missing_operand(&self, index: usize) -> Option<usize> {
        let sources = self.program.uses(&self.insts[index]).iter().filter_map(|used| self.definitions.of(used.value));
        sources.filter(|&source| !self.issued[source]).min()
    }

    /// Issues an instruction, and then each that this has made the last user of enough values to pay for itself.
    fn issue_with_gains(&mut self, index: usize) {
        let mut candidates: smallvec::SmallVec<[usize; 8]> = smallvec::smallvec![index];
        while let Some(candidate) = candidates.pop() {
            let inst = self.insts[candidate];
            if self.issued[candidate] || (candidate != index && !self.pays(candidate)) {
                continue;
            }
            self.issued[candidate] = true;
            self.order.push(inst);
            self.count_uses(candidate, -1);
            for operand in &self.program.operands[inst.defs().start..inst.uses().end] {
                let users = self.users[operand.value.index()];
                candidates.extend((users.count == 1).then_some(users.xor as usize));
            }
        }
    }

    fn pays(&self, index: usize) -> bool {
        let traits = self.insts[index].traits();
        let movable = traits.writes == 0 && (traits.reads == 0 || index < self.next_write);
        movable && self.missing_operand(index).is_none() && self.values_ended(index) >= self.insts[index].defs().len()
    }

    /// How many values that are live now would die at this instruction.
    fn values_ended(&self, index: usize) -> usize {
        let ends = |value: Virtual| {
            self.users[value.index()].count == 1
                && !self.live_out.contains(value)
                && !self.program.values[value].repeatable
                && self.definitions.of(value).is_none_or(|source| self.issued[source])
        };
        self.distinct_uses(index).filter(|&value| ends(value)).count()
    }

    fn count_uses(&mut self, index: usize, change: i32) {
        for value in self.distinct_uses(index) {
            let users = &mut self.users[value.index()];
            *users = Users { count: users.count.wrapping_add_signed(change), xor: users.xor ^ index as u32 };
        }
    }

    fn distinct_uses(&self, index: usize) -> impl Iterator<Item = Virtual> + use<'a, O> {
        let uses = self.program.uses(&self.insts[index]);
        let first = |position: &usize| uses[..*position].iter().all(|earlier| earlier.value != uses[*position].value);
        (0..uses.len()).filter(first).map(|position| uses[position].value)
    }
}
