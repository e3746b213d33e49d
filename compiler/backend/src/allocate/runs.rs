//! Splits live ranges at an instruction whose operands must be in consecutive registers.
//!
//! Each run takes the window that needs the fewest moves. Values in its way step aside, and a member moves into its
//! place, or is copied there if the instruction needs it twice or overwrites it while it is still live.

use super::walk::{DEAD, Walker};
use super::{Exhausted, RegisterSet};
use crate::machine::{Action, Inst, Operand, Operation, Register, Rules, Virtual};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use std::ops::Range;

impl<O: Operation> Walker<'_, O> {
    pub fn place_runs(&mut self, inst: Inst<O>, uses: &[usize], defs: &[usize]) -> Result<(), Exhausted> {
        // Registers that hold a member of a finished run, and so must stay as they are.
        let mut settled = RegisterSet::default();
        let mut loose: SmallVec<[usize; 8]> = uses.into();
        let mut tied = None;
        for &head in uses {
            let operand = self.program.operands[head];
            if operand.starts_needed_run() {
                let members = head..head + usize::from(operand.run);
                let base = self.gather(inst, members.clone(), &mut settled)?;
                loose.retain(|index| !members.contains(index));
                tied = tied.or(operand.rules.contains(Rules::TIED).then_some(base));
            }
        }
        let mut windows: SmallVec<[(usize, Register); 2]> = SmallVec::new();
        let mut reserved = RegisterSet::default();
        for &head in defs {
            if tied.is_none() && self.program.operands[head].run > 0 {
                let base = self.clear_window(inst, head, settled, &mut reserved)?;
                windows.push((head, base));
            }
        }
        windows.extend(tied.zip(defs.first()).map(|(base, &head)| (head, base)));
        for &index in &loose {
            let value = self.program.operands[index].value;
            self.program.operands[index].register = self.file.register(value).ok_or(Exhausted)?;
        }

        let mut single: SmallVec<[usize; 8]> = defs.into();
        let mut remaining_uses: SmallVec<[usize; 8]> = uses.into();
        for (head, base) in windows {
            let count = if tied.is_some() { defs.len() } else { usize::from(self.program.operands[head].run) };
            for (index, register) in (head..head + count).zip(base..) {
                self.file.release(register);
                self.occupy(index, register);
                single.retain(|&mut other| other != index);
                remaining_uses.retain(|&mut used| self.program.operands[used].register != register);
            }
        }
        self.pinned = self.pinned | uses.iter().map(|&index| self.program.operands[index].register).collect();
        self.place_defs(&remaining_uses, &single)
    }

    /// Brings a run of uses into one window, and returns where that starts.
    fn gather(
        &mut self,
        inst: Inst<O>,
        members: Range<usize>,
        settled: &mut RegisterSet,
    ) -> Result<Register, Exhausted> {
        let head = self.program.operands[members.start];
        let values: SmallVec<[Virtual; 16]> =
            self.program.operands[members.clone()].iter().map(|it| it.value).collect();
        let overwritten =
            |walker: &Self, value: Virtual| head.rules.contains(Rules::TIED) && walker.next_use[value.index()] != DEAD;
        let in_place = |walker: &Self, value: Virtual, register: Register| {
            walker.file.register(value) == Some(register) && !overwritten(walker, value)
        };
        let tied_defs = if head.rules.contains(Rules::TIED) { inst.defs().len() } else { 0 };
        let length = values.len().max(tied_defs) as Register;
        let cost = |base: Register| {
            let costs = (base..base + length).enumerate().map(|(place, register)| match () {
                _ if !self.file.usable.contains(register) => None,
                _ if values.get(place).map_or(!self.outlives(register), |&value| in_place(self, value, register))
                    && !(head.rules.contains(Rules::TIED) && settled.contains(register)) =>
                {
                    Some(0)
                }
                _ if settled.contains(register) => None,
                _ => Some(if self.file.free.contains(register) { 2 } else { 5 }),
            });
            costs.sum::<Option<u32>>().filter(|_| base.is_multiple_of(head.alignment()))
        };
        let current = self.file.register(values[0]).filter(|&base| cost(base) == Some(0));
        let base = current.map_or_else(|| cheapest(self.file.usable, cost), Ok)?;
        let window: RegisterSet = (base..base + length).collect();
        for (index, register) in members.zip(base..) {
            let value = self.program.operands[index].value;
            if !in_place(self, value, register) {
                let source = self.file.register(value);
                let copies = overwritten(self, value) || source.is_some_and(|source| settled.contains(source));
                let crowded = self.file.holder(register).is_some() && (self.file.free - window).count() == 0;
                if let Some(source) = source.filter(|_| crowded && !copies) {
                    self.swap(source, register);
                } else {
                    self.vacate(inst, register, window | *settled)?;
                    self.transfer(value, register, copies);
                }
            }
            self.program.operands[index].register = register;
            settled.insert(register);
        }
        for register in base + Register::from(head.run)..base + length {
            if self.outlives(register) {
                self.vacate(inst, register, window | *settled)?;
            }
        }
        Ok(base)
    }

    /// Whether the register holds a value that is needed after the current instruction.
    fn outlives(&self, register: Register) -> bool {
        self.file.holder(register).is_some_and(|value| self.next_use[value.index()] != DEAD)
    }

    /// Finds a window for a run of defs, and empties it of all but uses that die in time.
    fn clear_window(
        &mut self,
        inst: Inst<O>,
        head: usize,
        settled: RegisterSet,
        reserved: &mut RegisterSet,
    ) -> Result<Register, Exhausted> {
        let operand = self.program.operands[head];
        let length = Register::from(operand.run);
        let dies = |register: &Register| self.file.holder(*register).is_none_or(|it| self.next_use[it.index()] == DEAD);
        let read = self.program.uses(&inst).iter().filter_map(|used| self.file.register(used.value));
        let dying = read.chain(settled.iter()).filter(dies).collect();
        let open =
            (if operand.rules.contains(Rules::EARLY) { self.file.free } else { self.file.free | dying }) - *reserved;
        let cost = |base: Register| {
            let costs = (base..base + length).map(|register| match () {
                _ if open.contains(register) => Some(0),
                _ if !(self.file.usable - settled - *reserved).contains(register) => None,
                _ => Some(1),
            });
            costs.sum::<Option<u32>>().filter(|_| base.is_multiple_of(operand.alignment()))
        };
        let base = if operand.rules.contains(Rules::FIXED) {
            operand.register
        } else {
            let wanted = self.affinity.suggest(operand.value, open, &self.file, &self.program.operands);
            let free = wanted.filter(|&base| cost(base) == Some(0)).or_else(|| self.affinity.free_run(operand, open));
            free.map_or_else(|| cheapest(self.file.usable, cost), Ok)?
        };
        *reserved = *reserved | (base..base + length).collect();
        for register in (base..base + length).filter(|&register| !open.contains(register)) {
            self.vacate(inst, register, *reserved | settled)?;
        }
        Ok(base)
    }

    /// Moves the value in `register`, if any, to one that is not `forbidden`, or failing that evicts one.
    fn vacate(&mut self, inst: Inst<O>, register: Register, forbidden: RegisterSet) -> Result<(), Exhausted> {
        let Some(value) = self.file.holder(register) else { return Ok(()) };
        let target = match self.affinity.any(self.file.free - forbidden) {
            Some(target) => target,
            None => {
                let operands = self.program.uses(&inst).iter().filter_map(|used| self.file.register(used.value));
                self.pinned = (forbidden | operands.collect()) - RegisterSet::from_iter([register]);
                if self.program.uses(&inst).iter().any(|used| used.value == value) {
                    self.pinned.insert(register);
                }
                let victim = self.victim().ok_or(Exhausted)?;
                self.evict(victim);
                victim
            }
        };
        if target != register {
            self.transfer(value, target, false);
        }
        Ok(())
    }

    /// Copies or restores a value to a free register, and unless it `stays` makes that its new home.
    fn transfer(&mut self, value: Virtual, target: Register, stays: bool) {
        let source = self.file.register(value);
        match source {
            Some(source) => self.emit(Action::Copy, &[Operand::at(value, target)], &[Operand::at(value, source)]),
            None => self.restore(value, target),
        }
        if stays {
            self.file.take(target);
        } else {
            source.inspect(|&source| self.file.release(source));
            self.file.place(value, target);
        }
    }

    fn swap(&mut self, a: Register, b: Register) {
        let [first, second] = [a, b].map(|register| self.file.holder(register).expect("both registers hold values"));
        self.emit(Action::Swap, &[], &[Operand::at(first, a), Operand::at(second, b)]);
        self.file.release(a);
        self.file.release(b);
        self.file.place(first, b);
        self.file.place(second, a);
    }
}

fn cheapest(bases: RegisterSet, cost: impl Fn(Register) -> Option<u32>) -> Result<Register, Exhausted> {
    bases.iter().filter_map(|base| Some((cost(base)?, base))).min().map(|(_, base)| base).ok_or(Exhausted)
}
