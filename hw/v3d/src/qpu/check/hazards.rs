//! The rules that one instruction can break, given the path that led to it.

use super::{Launch, Path, Rule};
use crate::Version::{self, V42, V71};
use crate::qpu::*;

/// What a path remembers for longer than its recent instructions.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Carried {
    rtop: Held,
    rf0: Held,
}

/// A value in a place that a thread switch can destroy.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Held {
    #[default]
    Safe,
    AtRisk,
    Lost,
}

pub struct Site<'a> {
    pub version: Version,
    pub launch: Launch,
    pub path: &'a Path,
}

fn first_broken<const N: usize>(rules: [(Rule, bool); N]) -> Option<Rule> {
    rules.into_iter().find_map(|(rule, broken)| broken.then_some(rule))
}

fn writes_magic(alu: &Alu, kind: fn(Magic) -> bool) -> bool {
    alu.dests().into_iter().filter_map(Dest::magic).any(kind)
}

fn reads(alu: &Alu, source: Source) -> bool {
    alu.sources().any(|read| read == source)
}

fn signal_writes_register(alu: &Alu) -> bool {
    matches!(alu.signal_dest, Dest::Rf(_))
}

fn loads_implicitly(alu: &Alu) -> bool {
    alu.signals.intersects(Signals::LDUNIF | Signals::LDUNIFA)
}

impl Site<'_> {
    pub fn broken_rule(&self, instruction: &Instruction) -> Option<Rule> {
        match instruction {
            Instruction::Alu(alu) => self.within(alu).or_else(|| self.after_recent(alu)),
            Instruction::Branch(branch) => self.branch(branch),
        }
    }

    /// What the path carries past this instruction, and past the switch that follows it if `switches`.
    pub fn carry(&self, instruction: &Instruction, switches: bool) -> Carried {
        let mut carried = self.path.carried;
        let Instruction::Alu(alu) = instruction else { return carried };
        match alu.mul.op {
            Op::Multop => carried.rtop = Held::AtRisk,
            Op::Umul24 => carried.rtop = Held::Safe,
            _ => {}
        }
        if switches && carried.rtop == Held::AtRisk {
            carried.rtop = Held::Lost;
        }
        if self.version == V71 {
            if loads_implicitly(alu) || self.follows_ldvary() {
                carried.rf0 = if signal_writes_register(alu) { Held::AtRisk } else { Held::Safe };
            } else if self.writes_implicit_register(alu) {
                carried.rf0 = Held::Safe;
            }
            // Only the first switch after the write can lose it.
            if switches && carried.rf0 == Held::AtRisk {
                carried.rf0 = if signal_writes_register(alu) { Held::Lost } else { Held::Safe };
            }
        }
        carried
    }

    /// Whether one of the last `count` instructions passes `test`.
    fn recently(&self, count: usize, test: impl Fn(&Alu) -> bool) -> bool {
        self.path.recent[..count].iter().any(|instruction| matches!(instruction, Instruction::Alu(alu) if test(alu)))
    }

    fn follows_ldvary(&self) -> bool {
        self.recently(1, |alu| alu.signals.contains(Signals::LDVARY))
    }

    fn follows_unifa(&self) -> bool {
        self.recently(3, |alu| alu.writes(Magic::Unifa))
    }

    fn in_branch_slot(&self) -> bool {
        self.path.recent.iter().any(|instruction| matches!(instruction, Instruction::Branch(_)))
    }

    /// The register that `ldunif`, `ldunifa` and `ldvary` write without naming it.
    fn implicit_register(&self) -> Dest {
        if self.version == V42 { Dest::Accumulator(5) } else { Dest::Rf(0) }
    }

    fn writes_implicit_register(&self, alu: &Alu) -> bool {
        alu.writes(self.implicit_register()) || alu.writes(Magic::Rep) || alu.writes(Magic::Quad)
    }

    fn register_exists(&self, index: u8) -> bool {
        self.launch.threads < 4 || index < 32
    }

    fn branch(&self, branch: &Branch) -> Option<Rule> {
        let tests_live_lanes = branch.lanes != BranchLanes::All
            && !matches!(branch.condition, BranchCondition::Always | BranchCondition::A0 | BranchCondition::Na0);
        let follows_setmsf = self.version == V42 && self.recently(1, |alu| alu.add.op == Op::Setmsf);
        first_broken([
            (Rule::RegisterRange, !self.register_exists(branch.register)),
            (Rule::BranchSlots, self.in_branch_slot()),
            (Rule::SwitchSlots, self.path.switches.slot().is_some()),
            (Rule::UnifaLatency, self.follows_unifa() && !self.launch.lax),
            (Rule::SetmsfLatency, tests_live_lanes && follows_setmsf),
        ])
    }

    /// The rules that need no history.
    fn within(&self, alu: &Alu) -> Option<Rule> {
        let out_of_range = alu.sources().any(|source| matches!(source, Source::Rf(n) if !self.register_exists(n)))
            || alu.dests().into_iter().any(|dest| matches!(dest, Dest::Rf(n) if !self.register_exists(n)));
        let uniform_reads = alu.uniforms_consumed() + usize::from(alu.signals.intersects(Signals::UNIFA_READS));
        first_broken([
            (Rule::RegisterRange, out_of_range),
            (Rule::DoubleWrite, self.writes_twice(alu)),
            (Rule::OneUniform, uniform_reads > 1),
            (Rule::OnePeripheral, !alu.peripherals_combine(self.version)),
            (Rule::SfuDestination, alu.add.op.class() == Class::Sfu && matches!(alu.add.dest, Dest::Accumulator(_))),
        ])
    }

    fn writes_twice(&self, alu: &Alu) -> bool {
        use Condition::*;
        let same = |a: Dest, b: Dest| a == b && matches!(a, Dest::Rf(_) | Dest::Accumulator(_));
        let (add, mul) = (&alu.add, &alu.mul);
        let disjoint = matches!((add.condition, mul.condition), (IfA, IfNa) | (IfNa, IfA) | (IfB, IfNb) | (IfNb, IfB));
        (same(add.dest, mul.dest) && !disjoint)
            || same(add.dest, alu.signal_dest)
            || same(mul.dest, alu.signal_dest)
            || (loads_implicitly(alu) && self.writes_implicit_register(alu))
    }

    fn after_recent(&self, alu: &Alu) -> Option<Rule> {
        let carried = self.path.carried;
        let end_slot = self.end_slot(alu);
        first_broken([
            (Rule::SfuLatency, self.disturbs_legacy_sfu(alu)),
            (Rule::VaryingLatency, self.disturbs_ldvary(alu)),
            (Rule::UnifaLatency, alu.signals.intersects(Signals::UNIFA_READS) && self.follows_unifa()),
            (Rule::RotateLatency, self.rotates_too_soon(alu)),
            (Rule::BranchSlots, self.in_branch_slot() && !self.fits_branch_slot(alu)),
            (Rule::SwitchSlots, !self.fits_switch(alu)),
            (Rule::RtopAcrossSwitch, alu.mul.op == Op::Umul24 && carried.rtop == Held::Lost),
            (Rule::Rf0AcrossSwitch, carried.rf0 == Held::Lost && reads(alu, Source::Rf(0))),
            (Rule::EndRegisters, end_slot.is_some_and(|slot| self.disturbs_next_thread(alu, slot))),
            (Rule::EndSlots, end_slot.is_some_and(|slot| !self.fits_end(alu, slot))),
        ])
    }

    fn disturbs_legacy_sfu(&self, alu: &Alu) -> bool {
        let starts = |alu: &Alu| writes_magic(alu, Magic::is_sfu);
        let read_latency = if self.launch.lax { 1 } else { 2 };
        (self.recently(read_latency, starts) && reads(alu, Source::Accumulator(4)))
            || (self.recently(1, starts) && (starts(alu) || alu.writes(Dest::Accumulator(4))))
    }

    fn disturbs_ldvary(&self, alu: &Alu) -> bool {
        let names_it = alu.signals.contains(Signals::LDVARY) && alu.signal_dest == self.implicit_register();
        names_it || (self.follows_ldvary() && (loads_implicitly(alu) || self.writes_implicit_register(alu)))
    }

    fn rotates_too_soon(&self, alu: &Alu) -> bool {
        let just_written = |index| {
            self.recently(1, |before| {
                before.writes(Dest::Accumulator(index))
                    || (index == 5 && (before.writes(Magic::Rep) || loads_implicitly(before)))
            })
        };
        alu.signals.contains(Signals::ROTATE)
            && (alu.mul.sources().any(|source| matches!(source, Source::Accumulator(index) if just_written(index)))
                || (alu.rotate == 0 && just_written(5)))
    }

    fn fits_branch_slot(&self, alu: &Alu) -> bool {
        !alu.signals.contains(Signals::THRSW)
            && alu.uniforms_consumed() == 0
            && (self.launch.lax || !alu.writes(Magic::Unifa))
    }

    fn fits_switch(&self, alu: &Alu) -> bool {
        let switches = self.path.switches;
        let thrsw = alu.signals.contains(Signals::THRSW);
        let Some(slot) = switches.slot() else { return !(thrsw && alu.writes(Magic::Unifa)) };
        let switches_again = thrsw && if slot == 1 { switches.in_final_section() } else { !self.launch.lax };
        let uses_sfu = writes_magic(alu, Magic::is_sfu) || (self.version == V71 && alu.add.op.class() == Class::Sfu);
        let late_ldvary = alu.signals.contains(Signals::LDVARY) && (self.version == V42 || slot == 2);
        !(switches_again || uses_sfu || late_ldvary || alu.writes(Magic::Unifa))
    }

    /// 0 for the `thrsw` that ends the program, 1 and 2 for its delay slots.
    fn end_slot(&self, alu: &Alu) -> Option<usize> {
        let switches = self.path.switches;
        if switches.is_ending() {
            switches.slot()
        } else {
            (switches.in_final_section() && alu.signals.contains(Signals::THRSW)).then_some(0)
        }
    }

    fn disturbs_next_thread(&self, alu: &Alu, slot: usize) -> bool {
        let is_register = |dest| matches!(dest, Dest::Rf(_));
        match self.version {
            V42 => alu.dests().into_iter().any(is_register) || (0..3).any(|index| reads(alu, Source::Rf(index))),
            V71 => {
                (slot == 0 && (is_register(alu.add.dest) || is_register(alu.mul.dest)))
                    || (2..4).any(|index| alu.writes(Dest::Rf(index)) || reads(alu, Source::Rf(index)))
            }
        }
    }

    fn fits_end(&self, alu: &Alu, slot: usize) -> bool {
        let late_wait = self.version == V42 && (alu.add.op == Op::Vpmwt || (alu.add.op == Op::Tmuwt && slot == 2));
        !(late_wait || alu.signals.contains(Signals::LDVARY) || (slot > 0 && alu.uniforms_consumed() > 0))
    }
}
