//! Pulls slow instructions up to an earlier one, with the arithmetic that they need, so that all wait only once.
//!
//! ```text
//! a = load p; x = a + 1; q = p + 4; b = load q    =>    a = load p; q = p + 4; b = load q; x = a + 1
//! ```

use super::Definitions;
use crate::liveness::{LiveSet, Liveness};
use crate::machine::{Inst, Operation, PerClass, Program, Traits};

#[derive(Clone, Copy, Debug)]
pub struct Pipelining {
    /// The most result registers that may be in flight.
    pub in_flight: usize,
    /// How many instructions ahead to look.
    pub window: usize,
    /// The most instructions that move along with one slow one.
    pub support: usize,
    /// How far a slow instruction moves up on its own, so that arithmetic runs while it does.
    pub lead: usize,
}

/// A slow instruction does not move up on its own by less than this.
const MIN_LEAD: usize = 4;

/// With `limits`, nothing moves that would take the pressure past them.
pub fn pipeline<O: Operation>(
    program: &mut Program<O>,
    settings: Pipelining,
    limits: Option<(&Liveness, PerClass<u32>)>,
) {
    let mut definitions = Definitions::new(program.values.len());
    let mut live = LiveSet::new(if limits.is_some() { program.values.len() } else { 0 });
    for block in 0..program.blocks.len() {
        let insts = &program.blocks[block].insts;
        let traits: Vec<Traits> = insts.iter().map(Inst::traits).collect();
        if traits.iter().filter(|traits| traits.slow).count() < if settings.lead > 0 { 1 } else { 2 } {
            continue;
        }
        definitions.enter(program, insts);
        let mut spare = Vec::new();
        if let Some((liveness, limits)) = limits {
            let left = |used: PerClass<u32>| [0, 1].map(|class| limits[class].saturating_sub(used[class]));
            liveness.pressure(program, block, insts, &mut live, |used| spare.push(left(used)));
            spare.reverse();
        }
        let states = vec![State::Waiting; insts.len()];
        let (order, support) = (Vec::with_capacity(insts.len()), Vec::new());
        let mut pass =
            Puller { program, insts, traits, definitions: &definitions, settings, states, spare, order, support };
        pass.run();
        program.blocks[block].insts = pass.order;
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    /// Issued in the group that this instruction leads.
    Issued(usize),
}

struct Puller<'a, O> {
    program: &'a Program<O>,
    insts: &'a [Inst<O>],
    traits: Vec<Traits>,
    definitions: &'a Definitions,
    settings: Pipelining,
    states: Vec<State>,
    /// The registers left at each instruction; empty if there is no limit.
    spare: Vec<PerClass<u32>>,
    order: Vec<Inst<O>>,
    support: Vec<usize>,
}

impl<O: Operation> Puller<'_, O> {
    fn run(&mut self) {
        // The next slow instruction, and how near it must come before the next try to start it.
        let (mut next, mut reach) = (0, 0);
        for index in 0..self.insts.len() {
            if self.states[index] != State::Waiting {
                continue;
            }
            let traits = self.traits[index];
            if self.settings.lead > 0 && !traits.slow {
                while next < self.insts.len()
                    && (next < index || !self.traits[next].slow || self.states[next] != State::Waiting)
                {
                    (next, reach) = (next + 1, self.settings.lead);
                }
                if next < self.insts.len() && (MIN_LEAD..=reach).contains(&(next - index)) {
                    reach = (next - index) / 2;
                    self.gather(index, 0);
                }
            }
            if self.states[index] == State::Waiting {
                self.issue(index, index);
                if traits.slow {
                    self.gather(index, self.insts[index].defs().len());
                }
            }
        }
    }

    fn issue(&mut self, index: usize, leader: usize) {
        self.states[index] = State::Issued(leader);
        self.order.push(self.insts[index]);
    }

    /// Starts what slow instructions it can at the place of `leader`, which may or may not have been issued.
    fn gather(&mut self, leader: usize, mut in_flight: usize) {
        // What the instructions that stay behind read and write.
        let mut passed = Traits::default();
        for index in (leader..self.insts.len()).take(self.settings.window + 1) {
            let traits = self.traits[index];
            if self.states[index] != State::Waiting {
                continue;
            }
            if in_flight >= self.settings.in_flight || traits.is_fence() {
                break;
            }
            let results = self.insts[index].defs().len();
            if traits.slow
                && in_flight + results <= self.settings.in_flight
                && self.find_support(index, leader, passed)
                && self.take_registers(leader, index)
            {
                in_flight += results;
                self.support.sort_unstable();
                for position in 0..self.support.len() {
                    self.issue(self.support[position], leader);
                }
            } else {
                passed.reads |= traits.reads;
                passed.writes |= traits.writes;
            }
        }
    }

    /// Collects `index` and what it waits for, unless one of them cannot move or needs a result in flight.
    fn find_support(&mut self, index: usize, leader: usize, passed: Traits) -> bool {
        self.support.clear();
        self.support.push(index);
        let mut next = 0;
        while let Some(&member) = self.support.get(next) {
            next += 1;
            if self.traits[member].conflicts(passed) || self.support.len() > self.settings.support {
                return false;
            }
            for used in self.program.uses(&self.insts[member]) {
                let Some(source) = self.definitions.of(used.value) else { continue };
                let waiting = self.states[source] == State::Waiting;
                if self.traits[source].slow && (waiting || self.states[source] == State::Issued(leader)) {
                    return false;
                }
                if waiting && !self.support.contains(&source) {
                    self.support.push(source);
                }
            }
        }
        true
    }

    /// Charges the stretch that the support moves over for the results that now live through it.
    fn take_registers(&mut self, leader: usize, index: usize) -> bool {
        let Some(stretch) = self.spare.get_mut(leader..index) else { return true };
        let mut cost = [0; 2];
        for def in self.program.defs(&self.insts[index]) {
            cost[self.program.class(def.value) as usize] += 1;
        }
        // The support's own results need registers too, though most not for long.
        let mut margin = [0; 2];
        for def in self.support[1..].iter().flat_map(|&member| self.program.defs(&self.insts[member])) {
            margin[self.program.class(def.value) as usize] += 1;
        }
        let fits = |spare: &PerClass<u32>| (0..2).all(|class| spare[class] >= cost[class] + margin[class]);
        if !stretch.iter().all(fits) {
            return false;
        }
        for spare in stretch {
            (0..2).for_each(|class| spare[class] -= cost[class] + margin[class].min(1));
        }
        true
    }
}
