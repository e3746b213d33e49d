//! Gives each message a slot to signal, and makes each header wait for what the clauses after it need.
//!
//! One sweep carries what is in flight along the forward edges. A back edge waits for whatever its loop's header does
//! not expect, so nothing has to be revisited.

use super::Effects;
use super::node::Sent;
use crate::machine::Memory;
use rustc_hash::FxHashMap;
use triskel_bifrost::isa::{BARRIER_SLOT, GENERAL_SLOTS, Message, Program};

/// The messages that may be in flight on each general slot.
#[derive(Clone, Copy, Default, PartialEq)]
struct InFlight([Pending; GENERAL_SLOTS as usize]);

#[derive(Clone, Copy, Default, PartialEq)]
struct Pending {
    inputs: u64,
    results: u64,
    memory: Memory,
}

/// What must happen before a clause starts.
#[derive(Clone, Copy, Default)]
struct Needs {
    waits: u8,
    staging_barrier: bool,
}

/// Returns the slots that the first clause needs. It never needs a staging barrier.
pub(super) fn assign(program: &mut Program, effects: &[Effects]) -> u8 {
    let targets = program.clauses.iter().filter_map(|clause| clause.branch_target());
    // For a target that has been passed, what it starts with. For the others, what branches bring so far.
    let mut at_targets: FxHashMap<usize, InFlight> = targets.map(|target| (target, InFlight::default())).collect();
    let mut needs = Vec::with_capacity(effects.len());
    let mut state = InFlight::default();
    let mut newest = 0;
    for (index, (clause, effects)) in program.clauses.iter_mut().zip(effects).enumerate() {
        let at_target = at_targets.get_mut(&index);
        state = at_target.as_ref().map_or(state, |brought| state.join(**brought));
        needs.push(state.meet(effects));
        at_target.into_iter().for_each(|entry| *entry = state);

        let header = &mut clause.header;
        if header.message == Message::Barrier {
            (header.slot, header.waits) = (BARRIER_SLOT, 1 << BARRIER_SLOT);
        } else if let Some(sent) = effects.sent.filter(|_| header.message != Message::None) {
            newest = state.send(sent, newest);
            header.slot = newest;
        }
        if let Some((target, at_target)) = clause.branch_target().and_then(|it| Some((it, at_targets.get_mut(&it)?))) {
            if target > index {
                *at_target = at_target.join(state);
            } else {
                let expected = *at_target;
                clause.header.waits |= state.wait(|slot, pending| expected.0[slot].join(*pending) != expected.0[slot]);
            }
        }
        if !clause.falls_through() {
            state = InFlight::default();
        }
    }
    for index in 0..needs.len() {
        for Needs { waits, staging_barrier } in program.successors(index).map(|next| needs[next]) {
            program.clauses[index].header.waits |= waits;
            program.clauses[index].header.staging_barrier |= staging_barrier;
        }
    }
    needs[0].waits
}

impl InFlight {
    fn join(self, other: InFlight) -> InFlight {
        InFlight(std::array::from_fn(|slot| self.0[slot].join(other.0[slot])))
    }

    /// Finds what a clause needs, and takes that as done.
    fn meet(&mut self, effects: &Effects) -> Needs {
        let memory = effects.sent.map_or(Memory::NONE, |sent| sent.memory);
        let touched = effects.reads | effects.writes;
        let mut waits = self.wait(|_, pending| pending.results & touched != 0 || pending.memory.conflicts(memory));
        if let Some(Sent { operation, .. }) = effects.sent {
            waits |= operation.message().map_or(0, |message| operation.fixed_waits(message));
        }
        let staging_barrier = self.0.iter().any(|pending| pending.inputs & effects.writes != 0);
        if staging_barrier {
            self.0.iter_mut().for_each(|pending| pending.inputs = 0);
        }
        Needs { waits, staging_barrier }
    }

    /// Empties the slots that pass the test, and returns a bit for each.
    fn wait(&mut self, test: impl Fn(usize, &Pending) -> bool) -> u8 {
        let slots = self.0.iter_mut().enumerate().filter(|(slot, pending)| test(*slot, pending));
        slots.fold(0, |waits, (slot, pending)| {
            *pending = Pending::default();
            waits | 1 << slot
        })
    }

    /// Takes an idle slot, or else shares the `newest`, which leaves the older messages to be waited for sooner.
    fn send(&mut self, sent: Sent, newest: u8) -> u8 {
        let idle = || self.0.iter().position(|pending| *pending == Pending::default()).map(|slot| slot as u8);
        let slot = sent.operation.fixed_slot().or_else(idle).unwrap_or(newest);
        let pending = &mut self.0[usize::from(slot)];
        *pending = pending.join(Pending { inputs: sent.inputs, results: sent.results, memory: sent.memory });
        slot
    }
}

impl Pending {
    fn join(self, other: Pending) -> Pending {
        let memory = self.memory.union(other.memory);
        Pending { inputs: self.inputs | other.inputs, results: self.results | other.results, memory }
    }
}
