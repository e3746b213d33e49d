//! Moves short-lived values from their registers to 4.2's accumulators.
//!
//! An instruction reads two registers at most, but any accumulators, so two operations seldom pair without them. A
//! switch loses the accumulators, and there are only five, so they go to values that die soon after they are made.

use crate::steps::Step;
use triskel_v3d::Version;
use triskel_v3d::qpu::{Class, Condition, Dest, Source};

/// r5 belongs to the uniform stream.
pub const ACCUMULATORS: u8 = 5;
/// The most steps for which a value may hold an accumulator.
const MAX_LIFE: usize = 12;

pub struct Renamer {
    /// For each step that makes a value which may go in an accumulator, the last step that needs it.
    last_needs: Vec<Option<u32>>,
    /// Where the value of each register really is.
    places: [Dest; 64],
    /// The last step that needs each accumulator's value.
    busy_until: [usize; ACCUMULATORS as usize],
}

impl Renamer {
    pub fn new(version: Version, steps: &[Step], live_out: u64) -> Renamer {
        let last_needs = if version == Version::V42 { short_lives(steps, live_out) } else { Vec::new() };
        Renamer { last_needs, places: std::array::from_fn(|register| Dest::Rf(register as u8)), busy_until: [0; _] }
    }

    pub fn current(&self, register: u8) -> Dest {
        self.places[usize::from(register)]
    }

    pub fn source(&self, register: u8) -> Source {
        if let Dest::Accumulator(index) = self.current(register) {
            Source::Accumulator(index)
        } else {
            Source::Rf(register)
        }
    }

    /// What the step with this index would write at `position`, given when each register is `free_from`.
    pub fn dest_at(
        &self,
        index: usize,
        step: &Step,
        position: usize,
        free_from: impl Fn(Dest) -> usize,
    ) -> Option<Dest> {
        let Dest::Rf(register) = step.dest() else { return Some(step.dest()) };
        let available = |dest: &Dest| free_from(*dest) <= position;
        if is_partial(step) {
            return Some(self.current(register)).filter(available);
        }
        let idle = (0..ACCUMULATORS).filter(|&it| self.busy_until[usize::from(it)] <= index).map(Dest::Accumulator);
        // The one that was in use until latest leaves the others to steps that can go earlier.
        let accumulator = || idle.filter(available).max_by_key(|&dest| free_from(dest));
        self.last_needs
            .get(index)
            .copied()
            .flatten()
            .and_then(|_| accumulator())
            .or(Some(step.dest()).filter(available))
    }

    pub fn advance(&mut self, index: usize, step: &Step, dest: Dest) {
        let Dest::Rf(register) = step.dest() else { return };
        self.places[usize::from(register)] = dest;
        if let (Dest::Accumulator(accumulator), Some(&Some(last))) = (dest, self.last_needs.get(index)) {
            self.busy_until[usize::from(accumulator)] = last as usize;
        }
    }
}

/// Whether the step leaves some lanes of its register as they were.
fn is_partial(step: &Step) -> bool {
    matches!(step, Step::Alu(alu) if alu.condition != Condition::Always)
}

fn short_lives(steps: &[Step], live_out: u64) -> Vec<Option<u32>> {
    let mut lives = vec![None; steps.len()];
    // Going backward: the registers whose values are needed, those that must stay, and each one's last need.
    let (mut live, mut staying, mut last_needs) = (live_out, live_out, [0; 64]);
    for (index, step) in steps.iter().enumerate().rev() {
        match step {
            Step::Switch { .. } => staying |= live,
            Step::Leave(leave) => staying |= leave.live,
            _ => {}
        }
        if let (Dest::Rf(register), false) = (step.dest(), is_partial(step)) {
            let last = if live & step.writes() == 0 { index } else { last_needs[usize::from(register)] };
            let from_sfu = matches!(step, Step::Alu(alu) if alu.op.class() == Class::Sfu);
            lives[index] =
                (staying & step.writes() == 0 && !from_sfu && last - index <= MAX_LIFE).then_some(last as u32);
            live &= !step.writes();
            staying &= !step.writes();
        }
        let mut first_seen = step.reads() & !live;
        live |= first_seen;
        while first_seen != 0 {
            last_needs[first_seen.trailing_zeros() as usize] = index;
            first_seen &= first_seen - 1;
        }
    }
    lives
}
