//! The rules between clauses. What may be in flight is carried along every path until nothing changes.

use super::*;
use std::collections::BTreeSet;

pub fn check(program: &Program, launch: Launch) -> Result<(), (Rule, usize)> {
    let count = program.clauses.len();
    let mut states: Vec<Option<InFlight>> = vec![None; count];
    states[0] = Some(InFlight { unwaited: !launch.waits, untested: true, ..InFlight::default() });
    let mut work = BTreeSet::from([0]);
    while let Some(index) = work.pop_first() {
        let after = states[index].unwrap_or_default().after(&program.clauses[index], launch);
        let after = after.map_err(|rule| (rule, index))?;
        for next in program.successors(index) {
            let joined = Some(states[next].map_or(after, |state| state.join(after)));
            if std::mem::replace(&mut states[next], joined) != joined {
                work.insert(next);
            }
        }
    }

    let mut reachable = (0..count).filter(|&index| states[index].is_some());
    reachable.try_for_each(|index| check_next_message(program, index).map_err(|rule| (rule, index)))
}

/// Fails with the first clause that leads to a join without reconverging.
pub fn check_joins(program: &Program) -> Result<(), usize> {
    let mut predecessors = vec![0; program.clauses.len()];
    let mut work = vec![0];
    while let Some(index) = work.pop() {
        predecessors[index] += 1;
        if predecessors[index] == 1 {
            work.extend(program.successors(index));
        }
    }
    let omits_it = |&index: &usize| {
        let meets_others = predecessors[index] != 0 && program.successors(index).any(|next| predecessors[next] > 1);
        meets_others && !program.clauses[index].header.flow.reconverges()
    };
    (0..program.clauses.len()).find(omits_it).map_or(Ok(()), Err)
}

fn check_next_message(program: &Program, index: usize) -> Result<(), Rule> {
    let clause = &program.clauses[index];
    let may_end = clause.header.flow == Flow::End || clause.branch().is_some() && clause.branch_target().is_none();
    let next_messages = program.successors(index).map(|next| program.clauses[next].header.message);
    let mut possible = next_messages.chain(may_end.then_some(Message::None));
    require(possible.any(|message| message == clause.header.next_message), Rule::MessageType)
}

/// What holds on some path to a clause. Masks of registers are kept by slot.
#[derive(Clone, Copy, Default, PartialEq)]
struct InFlight {
    inputs: [u64; 8],
    results: [u64; 8],
    /// The slots with a message, with a varying load, and that were never waited for.
    busy: u8,
    varyings: u8,
    unwaited: u8,
    /// No `atest` has run.
    untested: bool,
}

impl InFlight {
    fn join(self, other: InFlight) -> InFlight {
        InFlight {
            inputs: std::array::from_fn(|slot| self.inputs[slot] | other.inputs[slot]),
            results: std::array::from_fn(|slot| self.results[slot] | other.results[slot]),
            busy: self.busy | other.busy,
            varyings: self.varyings | other.varyings,
            unwaited: self.unwaited | other.unwaited,
            untested: self.untested | other.untested,
        }
    }

    fn after(mut self, clause: &Clause, launch: Launch) -> Result<InFlight, Rule> {
        let header = &clause.header;
        let (reads, writes) = clause.registers();
        require(self.results.iter().all(|results| results & (reads | writes) == 0), Rule::ScoreboardWait)?;
        require(self.inputs.iter().all(|inputs| inputs & writes == 0), Rule::StagingBarrier)?;
        if let Some(tuple) = clause.message().filter(|_| header.message != Message::None) {
            self.send(tuple.add.operation, header, launch)?;
            let (inputs, results) = clause.staging_registers();
            self.inputs[usize::from(header.slot)] |= inputs;
            self.results[usize::from(header.slot)] |= results;
        }
        for slot in (0..8).filter(|slot| header.waits >> slot & 1 != 0) {
            (self.inputs[slot], self.results[slot]) = (0, 0);
        }
        if header.staging_barrier {
            self.inputs = [0; 8];
        }
        self.busy &= !header.waits;
        self.varyings &= !header.waits;
        self.unwaited &= !header.waits;
        Ok(self)
    }

    fn send(&mut self, operation: Operation, header: &Header, launch: Launch) -> Result<(), Rule> {
        if let Stage::Fragment { forced_early_depth, .. } = launch.stage {
            require(operation.fixed_waits(header.message) & self.unwaited == 0, Rule::FixedWaits)?;
            let needs_test = operation.op == Op::EmitDepthStencil || operation.op == Op::Blend && !forced_early_depth;
            require(!(needs_test && self.untested), Rule::AtestFirst)?;
        }
        require(operation.op != Op::Barrier || self.busy == 0, Rule::Barrier)?;
        if operation.op.class() == Class::Message(Message::Varying) {
            require(self.varyings == 0, Rule::MemoryOrder)?;
            self.varyings |= 1 << header.slot;
        }
        self.busy |= 1 << header.slot;
        self.untested &= operation.op != Op::Atest;
        Ok(())
    }
}
