//! Proves an allocation right by running each block on the names of values.
//!
//! A block starts from what the allocator says is where. Every use must then find its value, and every edge must
//! deliver what its target starts from. By induction no path reads a wrong value.

use super::edges::{Expectations, Place};
use super::walk::Walked;
use super::{Backing, Budget};
use crate::liveness::Liveness;
use crate::machine::{Action, Class, Inst, Operand, Operation, Program, Register, Rules, Slot, Virtual};
use std::collections::HashMap;

#[derive(Default)]
struct State {
    registers: HashMap<Register, Virtual>,
    slots: HashMap<Slot, Virtual>,
}

/// Panics with the instruction that is wrong.
pub fn check<O: Operation>(
    program: &Program<O>,
    class: Class,
    liveness: &Liveness,
    budget: &Budget,
    walked: &Walked<O>,
) {
    let slot = |value: Virtual| match walked.backings[value] {
        Backing::Memory(slot) if program.class(value) == class => Some((slot, value)),
        _ => None,
    };
    let mut expectations = Expectations::new();
    for (index, block) in program.blocks.iter().enumerate() {
        let entry = &walked.boundaries[index].entry;
        let in_memory =
            block.phis.iter().map(|phi| phi.def).filter(|&phi| entry.iter().all(|&(value, _)| value != phi));
        let stored = liveness.live_in(index).iter().map(|it| it.value).chain(in_memory);
        let mut state = State {
            registers: entry.iter().map(|&(value, register)| (register, value)).collect(),
            slots: stored.filter_map(slot).collect(),
        };
        for inst in &block.insts {
            if let Err(fault) = state.run(program, class, budget, inst) {
                let (defs, uses) = (program.defs(inst), program.uses(inst));
                panic!("register allocation, block {index}: {fault} in {:?} {defs:?} <- {uses:?}", inst.action);
            }
        }
        for &target in block.successors(class) {
            let moved = expectations.of_edge(program, class, walked, (index, target));
            let kept = liveness.live_in(target).iter().filter_map(|it| slot(it.value));
            let expected =
                moved.iter().map(|it| (it.to, it.value)).chain(kept.map(|(slot, value)| (Place::Slot(slot), value)));
            for (place, value) in expected {
                let found = match place {
                    Place::Register(register) => state.registers.get(&register),
                    Place::Slot(slot) => state.slots.get(&slot),
                };
                assert_eq!(found, Some(&value), "register allocation: {place:?} on the edge {index} -> {target}");
            }
        }
    }
}

impl State {
    fn run<O: Operation>(
        &mut self,
        program: &Program<O>,
        class: Class,
        budget: &Budget,
        inst: &Inst<O>,
    ) -> Result<(), String> {
        let own = |operands: &[Operand]| -> Vec<Operand> {
            operands.iter().copied().filter(|operand| program.class(operand.value) == class).collect()
        };
        let (defs, uses) = (own(program.defs(inst)), own(program.uses(inst)));
        check_constraints(&defs, &uses, budget)?;
        if let Some(wrong) = uses.iter().find(|used| self.registers.get(&used.register) != Some(&used.value)) {
            return Err(format!("register {} holds {:?}", wrong.register, self.registers.get(&wrong.register)));
        }
        match (inst.action, &defs[..], &uses[..]) {
            (Action::Swap, _, [a, b]) => self.registers.extend([(a.register, b.value), (b.register, a.value)]),
            (Action::Spill(slot), _, [stored]) => _ = self.slots.insert(slot, stored.value),
            (Action::Fill(slot), [def], _) if self.slots.get(&slot) != Some(&def.value) => {
                return Err(format!("slot {slot} holds {:?}", self.slots.get(&slot)));
            }
            _ => {}
        }
        if let Some(tied) = uses.iter().find(|used| used.rules.contains(Rules::TIED)) {
            (tied.register..).take(usize::from(tied.run)).for_each(|register| _ = self.registers.remove(&register));
        }
        self.registers.extend(defs.iter().map(|def| (def.register, def.value)));
        Ok(())
    }
}

fn check_constraints(defs: &[Operand], uses: &[Operand], budget: &Budget) -> Result<(), String> {
    let require = |holds: bool, fault: &str| if holds { Ok(()) } else { Err(fault.to_owned()) };
    for operands in [defs, uses] {
        for (index, operand) in operands.iter().enumerate() {
            let allowed = budget.registers.contains(operand.register) || budget.spill_through == Some(operand.register);
            require(allowed, "a register is outside the budget")?;
            if operand.starts_needed_run() {
                let members = operands[index..][..usize::from(operand.run)].iter().map(|member| member.register);
                require(members.eq((operand.register..).take(usize::from(operand.run))), "a run is broken")?;
                require(operand.register % operand.alignment() == 0, "a run is misaligned")?;
            }
        }
    }
    for (index, def) in defs.iter().enumerate() {
        let overlaps = |others: &[Operand]| others.iter().any(|other| other.register == def.register);
        require(!overlaps(&defs[..index]), "two defs share a register")?;
        require(!def.rules.contains(Rules::EARLY) || !overlaps(uses), "an early def overwrites a use")?;
    }
    let tied = uses.iter().find(|used| used.rules.contains(Rules::TIED)).zip(defs.first());
    require(tied.is_none_or(|(used, def)| used.register == def.register), "a tied def has moved")
}
