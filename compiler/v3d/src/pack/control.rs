//! Places thread switches and branches, which take effect only after their delay slots.

use super::{Bundle, Delay, Packer, Resource, Timing, UNIFA_DELAY, rename};
use crate::steps::Leave;
use triskel_v3d::qpu::{BRANCH_DELAY_SLOTS, BranchCondition, Dest, Magic, SWITCH_DELAY_SLOTS, Signals};

/// The state of the units, which no step may touch early.
const UNITS: [Resource; 4] = [Resource::Rtop, Resource::TmuInput, Resource::TmuConfig, Resource::TmuOutput];

impl Packer {
    /// Puts the signal as early as lets all steps so far run before the switch.
    pub fn switch(&mut self, last: bool) {
        const SPAN: [Delay; 1 + SWITCH_DELAY_SLOTS] = [Delay::Switch, Delay::FirstSwitchSlot, Delay::LastSwitchSlot];
        for start in self.bundles.len().saturating_sub(SPAN.len()).max(self.settled).. {
            self.bundles.resize(self.bundles.len().max(start + SPAN.len()), Bundle::NOP);
            let mut span = [0, 1, 2].map(|slot| Bundle { delay: SPAN[slot], ..self.bundles[start + slot] });
            span[..1 + usize::from(last)].iter_mut().for_each(|bundle| bundle.alu.signals |= Signals::THRSW);
            if span.iter().all(|bundle| bundle.is_legal(self.version)) {
                self.bundles[start..].copy_from_slice(&span);
                break;
            }
        }
        let lost = (0..rename::ACCUMULATORS).map(|register| Resource::Register(Dest::Accumulator(register)));
        self.settle(lost.chain(UNITS));
    }

    /// Puts the branch as far up among the last instructions as they allow. Later steps may go in its slots or above
    /// it, unless they write something that its target reads.
    pub fn leave(&mut self, leave: Leave) {
        let flags_known =
            if leave.condition == BranchCondition::Always { 0 } else { self.timing(Resource::Flags).readable };
        let earliest = self.bundles.len().saturating_sub(BRANCH_DELAY_SLOTS).max(self.settled).max(flags_known);
        let fits = |&position: &usize| {
            let mut before = self.bundles[position.saturating_sub(UNIFA_DELAY)..position].iter();
            let mut slots =
                self.bundles[position..].iter().map(|&bundle| Bundle { delay: Delay::BranchSlot, ..bundle });
            slots.all(|slot| slot.is_legal(self.version)) && !before.any(|bundle| bundle.alu.writes(Magic::Unifa))
        };
        let position = (earliest..self.bundles.len()).find(fits).unwrap_or(self.bundles.len());
        self.bundles.insert(position, Bundle { exit: Some((leave.condition, leave.target as u32)), ..Bundle::NOP });
        self.bundles.resize(position + 1 + BRANCH_DELAY_SLOTS, Bundle::NOP);
        self.bundles[position + 1..].iter_mut().for_each(|slot| slot.delay = Delay::BranchSlot);
        for timing in &mut self.timings {
            timing.readable += usize::from(timing.readable > position);
            timing.writable += usize::from(timing.writable >= position);
        }

        let flags = &mut self.timings[Resource::Flags.index()];
        flags.writable = flags.writable.max(position + 1);
        let live = (0..64).filter(|register| leave.live >> register & 1 != 0).map(Dest::Rf).map(Resource::Register);
        self.settle(live.chain(UNITS).chain([Resource::Unifa]).chain(leave.keeps_flags.then_some(Resource::Flags)));
    }

    /// Keeps later switches, branches and writes of `resources` after the instructions so far.
    fn settle(&mut self, resources: impl Iterator<Item = Resource>) {
        self.settled = self.bundles.len();
        for resource in resources {
            let timing = &mut self.timings[resource.index()];
            *timing = Timing { writable: timing.writable.max(self.settled), ..*timing };
        }
    }
}
