//! Follows one class through the blocks in order, and gives each operand its register.

use super::affinity::Affinity;
use super::file::File;
use super::{Backing, Backings, Boundary, Budget, Exhausted, RegisterSet};
use crate::liveness::{LOOP_EXIT, LiveSet, Liveness, Pressure};
use crate::machine::{Action, Class, Inst, Operand, Operation, Program, Register, Rules, Virtual};
use cranelift_entity::EntityRef;
use std::ops::Range;

/// The next use of a value that has none.
pub const DEAD: u32 = u32::MAX;

/// What a walk leaves for the steps after it. Slots have no numbers yet.
pub struct Walked<O: Operation> {
    pub boundaries: Vec<Boundary>,
    pub backings: Backings<O>,
    pub affinity: Affinity,
    pub used: RegisterSet,
    pub spills: bool,
}

pub struct Walker<'a, O: Operation> {
    pub program: &'a mut Program<O>,
    pub file: File,
    pub affinity: Affinity,
    /// The registers that the current instruction reads or writes.
    pub pinned: RegisterSet,
    /// Those that it writes.
    defined: RegisterSet,
    /// Each live value's next use, as a position in the current block.
    pub next_use: Vec<u32>,
    class: Class,
    may_spill: bool,
    spills: bool,
    backings: Backings<O>,
    /// For each operand of the current block, the use of its value that comes next.
    later_use: Vec<u32>,
    /// Of the current instruction in its block.
    position: u32,
    code: Vec<Inst<O>>,
}

pub fn walk<O: Operation>(
    program: &mut Program<O>,
    class: Class,
    liveness: &Liveness,
    pressures: &[Pressure],
    budget: &Budget,
) -> Result<Walked<O>, Exhausted> {
    let values = program.values.len();
    let mut boundaries = vec![Boundary::default(); program.blocks.len()];
    let mut live = LiveSet::new(values);
    let mut walker = Walker {
        file: File::new(budget.registers, values),
        affinity: Affinity::new(program, class, budget),
        pinned: RegisterSet::default(),
        defined: RegisterSet::default(),
        next_use: vec![DEAD; values],
        class,
        may_spill: budget.spill_through.is_some(),
        spills: false,
        backings: Backings::with_default(Backing::None),
        later_use: vec![DEAD; program.operands.len()],
        position: 0,
        code: Vec::new(),
        program,
    };
    for block in 0..boundaries.len() {
        if block > 0 && walker.program.blocks[block].predecessors(class).is_empty() {
            continue;
        }
        let insts = std::mem::take(&mut walker.program.blocks[block].insts);
        liveness.live_out(walker.program, block, &mut live);
        walker.find_next_uses(&insts, &live);
        walker.position = 0;
        walker.enter(block, liveness, pressures, &boundaries)?;
        boundaries[block].entry = walker.file.residents().collect();
        // An unused phi needs its register only on the edges.
        boundaries[block].entry.iter().for_each(|&(_, register)| _ = walker.release_if_dead(register));
        walker.code = Vec::with_capacity(insts.len());
        insts.iter().try_for_each(|&inst| walker.instruction(inst))?;
        boundaries[block].exit = walker.file.residents().collect();
        walker.program.blocks[block].insts = std::mem::take(&mut walker.code);
        live.members().iter().for_each(|it| walker.next_use[it.value.index()] = DEAD);
        walker.file.clear();
    }
    let Walker { file, affinity, backings, spills, .. } = walker;
    Ok(Walked { boundaries, backings, affinity, used: file.used, spills })
}

impl<O: Operation> Walker<'_, O> {
    /// The operands in `range` that belong to this walk's class.
    pub fn own(&self, range: Range<usize>) -> smallvec::SmallVec<[usize; 8]> {
        range.filter(|&index| self.program.class(self.program.operands[index].value) == self.class).collect()
    }

    fn find_next_uses(&mut self, insts: &[Inst<O>], live_out: &LiveSet) {
        for it in live_out.members() {
            self.next_use[it.value.index()] = it.distance.min(DEAD / 2) + insts.len() as u32;
        }
        for (position, inst) in insts.iter().enumerate().rev() {
            // The other class's walk has added instructions that move its own values.
            for index in self.own(inst.defs()) {
                let value = self.program.operands[index].value;
                self.later_use[index] = std::mem::replace(&mut self.next_use[value.index()], DEAD);
            }
            let uses = self.own(inst.uses());
            uses.iter()
                .for_each(|&index| self.later_use[index] = self.next_use[self.program.operands[index].value.index()]);
            uses.iter().for_each(|&index| self.next_use[self.program.operands[index].value.index()] = position as u32);
        }
    }

    /// Starts from where the first predecessor left its values, and finds room for the phis.
    fn enter(
        &mut self,
        block: usize,
        liveness: &Liveness,
        pressures: &[Pressure],
        done: &[Boundary],
    ) -> Result<(), Exhausted> {
        let predecessors = self.program.blocks[block].predecessors(self.class);
        let Some(&first) = predecessors.first() else { return Ok(()) };
        done[first].exit.iter().for_each(|&(value, register)| self.file.place(value, register));
        let mut phis: Vec<(Virtual, Option<Register>)> = (self.program.edge_phis(self.class, first, block))
            .map(|(phi, arg)| (phi, arg.and_then(|arg| self.file.register(arg))))
            .collect();
        for &(value, register) in &done[first].exit {
            if self.next_use[value.index()] == DEAD {
                self.file.release(register);
            }
        }
        if let Some(latch) = self.program.latch(self.class, block) {
            let needed = Pressure::peak(&pressures[block..=latch]).all[self.class as usize];
            self.make_room_for_loop(liveness, block, needed);
        }
        phis.retain(|&(phi, register)| match register.filter(|&register| self.file.free.contains(register)) {
            Some(register)
                if self.affinity.preferred(phi).is_none_or(|web| web == register || !self.file.free.contains(web)) =>
            {
                self.file.place(phi, register);
                self.affinity.define_phi(phi, Some(register));
                false
            }
            _ => true,
        });
        phis.sort_by_key(|&(phi, _)| (self.affinity.preferred(phi).is_none(), self.next_use[phi.index()]));
        self.pinned = RegisterSet::default();
        for (phi, _) in phis {
            let crowded = self.file.free.count() == 0;
            let sooner = |victim: Register| self.eviction_rank(victim) <= self.next_use[phi.index()];
            if crowded && self.may_spill && self.victim().is_none_or(sooner) {
                self.send_to_memory(phi);
                self.affinity.define_phi(phi, None);
            } else {
                let register = self.find_register(phi)?;
                self.file.place(phi, register);
                self.affinity.define_phi(phi, Some(register));
            }
        }
        Ok(())
    }

    /// Evicts values that only pass through a crowded loop, which would otherwise come back on every iteration.
    fn make_room_for_loop(&mut self, liveness: &Liveness, header: usize, needed: u32) {
        let passing = liveness.live_in(header).iter().filter(|it| self.program.class(it.value) == self.class);
        let mut passing: Vec<Virtual> = passing.filter(|it| it.distance >= LOOP_EXIT).map(|it| it.value).collect();
        let absent = passing.iter().filter(|&&value| self.file.register(value).is_none()).count();
        let excess = (needed.saturating_sub(self.file.usable.count()) as usize).saturating_sub(absent);
        passing.retain(|&value| self.file.register(value).is_some() && self.can_evict(value));
        passing.sort_by_key(|&value| {
            self.file.register(value).map(|register| std::cmp::Reverse(self.eviction_rank(register)))
        });
        for value in passing.into_iter().take(excess) {
            self.file.register(value).inspect(|&register| self.evict(register));
        }
    }

    fn instruction(&mut self, inst: Inst<O>) -> Result<(), Exhausted> {
        let (defs, uses) = (self.own(inst.defs()), self.own(inst.uses()));
        let value = |walker: &Self, index: usize| walker.program.operands[index].value;
        self.defined = RegisterSet::default();
        self.pinned = uses.iter().filter_map(|&index| self.file.register(value(self, index))).collect();
        // The members of a run come back straight into their places, once those are known.
        let mut run_end = 0;
        for &index in &uses {
            let operand = self.program.operands[index];
            if operand.starts_needed_run() {
                run_end = index + usize::from(operand.run);
            }
            if index >= run_end {
                self.program.operands[index].register = self.bring_back(operand.value)?;
            }
        }
        for &index in &uses {
            let used = value(self, index);
            self.next_use[used.index()] = self.later_use[index];
        }
        if run_end > 0 || defs.iter().any(|&index| self.program.operands[index].run > 0) {
            self.place_runs(inst, &uses, &defs)?;
        } else {
            self.place_defs(&uses, &defs)?;
        }
        self.code.push(inst);
        self.position += 1;
        for &index in &defs {
            let Operand { value, register, .. } = self.program.operands[index];
            self.affinity.define(value, register);
            self.next_use[value.index()] = self.later_use[index];
            if let (true, Action::Target(op)) = (self.program.values[value].repeatable, inst.action) {
                self.backings[value] = Backing::Repeat(Action::Target(op.repeat(index - inst.defs().start)));
            }
            if self.later_use[index] == DEAD {
                self.file.release(register);
            }
        }
        Ok(())
    }

    /// Frees the registers of the uses that die, and gives the defs theirs.
    pub fn place_defs(&mut self, uses: &[usize], defs: &[usize]) -> Result<(), Exhausted> {
        let is_early = |walker: &Self, index: usize| walker.program.operands[index].rules.contains(Rules::EARLY);
        for &index in defs {
            if is_early(self, index) {
                self.place_def(index, None)?;
            }
        }
        let mut reused = None;
        for &index in uses {
            let Operand { register, rules, .. } = self.program.operands[index];
            if self.release_if_dead(register) && rules.intersects(Rules::REUSED | Rules::HINTED) {
                reused = reused.or(Some(self.program.operands[index]));
            }
        }
        // An instruction reads before it writes, so a def may also take the register of a use that is evicted.
        self.pinned = self.defined;
        for &index in defs {
            if !is_early(self, index) {
                self.place_def(index, reused.take())?;
            }
        }
        Ok(())
    }

    /// Returns whether the register is free afterwards.
    pub fn release_if_dead(&mut self, register: Register) -> bool {
        let dead = self.file.holder(register).is_none_or(|value| self.next_use[value.index()] == DEAD);
        if dead {
            self.file.release(register);
        }
        dead
    }

    fn place_def(&mut self, index: usize, reused: Option<Operand>) -> Result<(), Exhausted> {
        let def = self.program.operands[index];
        let register = match reused {
            _ if def.rules.contains(Rules::FIXED) => def.register,
            Some(used) if used.rules.contains(Rules::REUSED) => used.register,
            Some(used) => {
                let better = self.affinity.suggest(def.value, self.file.free, &self.file, &self.program.operands);
                better.unwrap_or(used.register)
            }
            None => self.find_register(def.value)?,
        };
        self.occupy(index, register);
        Ok(())
    }

    /// Puts the def at `index` in a free register.
    pub fn occupy(&mut self, index: usize, register: Register) {
        self.file.place(self.program.operands[index].value, register);
        self.pinned.insert(register);
        self.defined.insert(register);
        self.program.operands[index].register = register;
    }

    #[inline]
    fn bring_back(&mut self, value: Virtual) -> Result<Register, Exhausted> {
        if let Some(register) = self.file.register(value) {
            return Ok(register);
        }
        let register = self.find_register(value)?;
        self.file.place(value, register);
        self.pinned.insert(register);
        self.restore(value, register);
        Ok(register)
    }

    /// Fills or repeats a value that was evicted.
    pub fn restore(&mut self, value: Virtual, register: Register) {
        self.emit(self.backings[value].action(), &[Operand::at(value, register)], &[]);
    }

    fn find_register(&mut self, value: Virtual) -> Result<Register, Exhausted> {
        match self.affinity.choose(value, self.file.free, &self.file, &self.program.operands) {
            Some(register) => Ok(register),
            None => self.victim().inspect(|&victim| self.evict(victim)).ok_or(Exhausted),
        }
    }

    pub fn victim(&self) -> Option<Register> {
        let candidates =
            self.file.residents().filter(|&(value, at)| !self.pinned.contains(at) && self.can_evict(value));
        candidates.map(|(_, register)| register).max_by_key(|&register| self.eviction_rank(register))
    }

    pub fn can_evict(&self, value: Virtual) -> bool {
        self.may_spill || self.program.values[value].repeatable
    }

    /// Higher for a value that is needed later, or that is cheaper to get back.
    fn eviction_rank(&self, register: Register) -> u32 {
        let Some(value) = self.file.holder(register) else { return 0 };
        let distance = self.next_use[value.index()].saturating_sub(self.position);
        match self.backings[value] {
            Backing::Repeat(_) => distance.saturating_mul(4),
            Backing::Memory(_) => distance.saturating_add(distance / 2),
            Backing::None => distance,
        }
    }

    pub fn evict(&mut self, register: Register) {
        if let Some(value) = self.file.holder(register).filter(|&value| !self.program.values[value].repeatable) {
            self.send_to_memory(value);
        }
        self.file.release(register);
    }

    fn send_to_memory(&mut self, value: Virtual) {
        self.backings[value] = Backing::Memory(0);
        self.spills = true;
    }

    pub fn emit(&mut self, action: Action<O>, defs: &[Operand], uses: &[Operand]) {
        self.code.push(Inst::new(&mut self.program.operands, action, defs, uses));
    }
}
