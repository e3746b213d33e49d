//! Chooses among the free registers.
//!
//! Values that would like one register, such as a phi and its operands, form a *web*. The first to be defined picks
//! for the rest, and other values keep off that register until the last has been. A value that an instruction needs
//! in a run is steered to its place beside the others, for as long as that run can still form.

use super::Budget;
use super::file::File;
use super::registers::{MAX_REGISTERS, RegisterSet};
use crate::machine::{Class, Operand, Operation, Program, Register, Rules, Virtual};
use cranelift_entity::EntityRef;

pub struct Affinity {
    /// Each value's web, named by one of its members.
    webs: Vec<u32>,
    /// Indexed like `webs`' entries.
    claims: Vec<Claim>,
    /// For each value, its first use in a run.
    runs: Vec<Option<Member>>,
    /// How many webs wait for each register.
    claimants: [u16; MAX_REGISTERS],
    claimed: RegisterSet,
    rotate: bool,
    cursor: Register,
}

#[derive(Clone, Copy)]
struct Member {
    /// Where the run starts among the operands.
    start: u32,
    place: u8,
    /// The registers that the run needs, counting the tied defs past its end.
    room: u8,
}

#[derive(Clone, Copy)]
struct Claim {
    register: Option<Register>,
    /// Members that are yet to be defined.
    undefined: u32,
}

impl Affinity {
    pub fn new<O: Operation>(program: &Program<O>, class: Class, budget: &Budget) -> Affinity {
        let count = program.values.len();
        let mut affinity = Affinity {
            webs: (0..count as u32).collect(),
            claims: vec![Claim { register: None, undefined: 0 }; count],
            runs: vec![None; count],
            claimants: [0; MAX_REGISTERS],
            claimed: RegisterSet::default(),
            rotate: budget.rotate,
            cursor: 0,
        };
        let mut joined = vec![false; count];
        for phi in program.blocks.iter().flat_map(|block| &block.phis).filter(|phi| program.class(phi.def) == class) {
            joined[phi.def.index()] = true;
            // A value that feeds two phis at once cannot be in the register of both.
            for &arg in phi.args.iter().flatten() {
                if !std::mem::replace(&mut joined[arg.index()], true) || affinity.feeds_no_phi(arg) {
                    affinity.join(arg, phi.def);
                }
            }
        }
        for inst in program.blocks.iter().rev().flat_map(|block| block.insts.iter().rev()) {
            for (start, used) in inst.uses().zip(program.uses(inst)) {
                if used.rules.contains(Rules::REUSED) && !joined[used.value.index()] {
                    let def = program.defs(inst)[0].value;
                    if joined[def.index()] {
                        joined[used.value.index()] = true;
                        affinity.join(used.value, def);
                    }
                }
                let room = used.run.max(if used.rules.contains(Rules::TIED) { inst.defs().len() as u8 } else { 0 });
                if room > 1 && (budget.grant_wishes || !used.rules.contains(Rules::WISHED)) {
                    for (place, member) in program.operands[start..][..usize::from(used.run)].iter().enumerate() {
                        affinity.runs[member.value.index()] =
                            Some(Member { start: start as u32, place: place as u8, room });
                    }
                }
            }
        }
        for value in 0..count {
            let web = affinity.find(value as u32);
            affinity.webs[value] = web;
            affinity.claims[web as usize].undefined += 1;
        }
        // A web's other members take the run of one that has it.
        for value in 0..count {
            let web = affinity.webs[value] as usize;
            affinity.runs[web] = affinity.runs[web].or(affinity.runs[value]);
        }
        affinity
    }

    /// Whether the value still names its web, as a phi does until it joins the web of a phi that it feeds.
    fn feeds_no_phi(&self, value: Virtual) -> bool {
        self.webs[value.index()] == value.as_u32()
    }

    fn find(&mut self, mut value: u32) -> u32 {
        while self.webs[value as usize] != value {
            self.webs[value as usize] = self.webs[self.webs[value as usize] as usize];
            value = self.webs[value as usize];
        }
        value
    }

    fn join(&mut self, member: Virtual, web: Virtual) {
        let (member, web) = (self.find(member.as_u32()), self.find(web.as_u32()));
        self.webs[member as usize] = web;
    }

    pub fn web(&self, value: Virtual) -> usize {
        self.webs[value.index()] as usize
    }

    /// The register that the value's web has settled on.
    #[inline]
    pub fn preferred(&self, value: Virtual) -> Option<Register> {
        self.claims[self.web(value)].register
    }

    /// The best of `candidates` for a value.
    #[inline]
    pub fn choose(
        &mut self,
        value: Virtual,
        candidates: RegisterSet,
        file: &File,
        operands: &[Operand],
    ) -> Option<Register> {
        self.suggest(value, candidates, file, operands).or_else(|| self.any(candidates))
    }

    /// The one of `candidates` that would save a copy.
    #[inline]
    pub fn suggest(
        &mut self,
        value: Virtual,
        candidates: RegisterSet,
        file: &File,
        operands: &[Operand],
    ) -> Option<Register> {
        if let Some(Member { start, place, room }) = self.runs[value.index()].or(self.runs[self.web(value)])
            && self.is_web_open(value)
        {
            let run = &operands[start as usize..][..usize::from(operands[start as usize].run)];
            if let Some(register) = self.steer(run, Register::from(place), room, candidates, file) {
                return Some(register);
            }
        }
        self.preferred(value).filter(|&register| candidates.contains(register))
    }

    /// A web that has a defined member is bound to its register, whatever a run would like.
    fn is_web_open(&self, value: Virtual) -> bool {
        let claim = self.claims[self.web(value)];
        claim.register.is_none() || self.web(value) == value.index() && claim.undefined == 1
    }

    /// One of `candidates`, and if possible one that no web waits for.
    #[inline]
    pub fn any(&mut self, candidates: RegisterSet) -> Option<Register> {
        let from = |set: RegisterSet| set.first_from(self.cursor).or_else(|| set.first_from(0));
        let register = from(candidates - self.claimed).or_else(|| from(candidates))?;
        if self.rotate {
            self.cursor = register + 1;
        }
        Some(register)
    }

    /// The start of a run of free registers, and if possible of one that no web waits for.
    pub fn free_run(&self, head: Operand, candidates: RegisterSet) -> Option<Register> {
        let within = |set: RegisterSet| set.run_starts(head.run, head.alignment()).first_from(0);
        within(candidates - self.claimed).or_else(|| within(candidates))
    }

    /// The register for `place` of a run. There is none once the run cannot form: a member sits out of line with
    /// another, the run would start below the first register, or some other value is in the way.
    fn steer(
        &mut self,
        run: &[Operand],
        place: Register,
        room: u8,
        candidates: RegisterSet,
        file: &File,
    ) -> Option<Register> {
        let members = || (0..).zip(run).map(|(place, member): (Register, _)| (place, member.value));
        let placed = members().find_map(|(place, member)| Some((place, file.register(member)?)));
        let planned = || members().find_map(|(place, member)| Some((place, self.preferred(member)?)));
        let base = match placed.or_else(planned) {
            Some((place, register)) => register.checked_sub(place).filter(|base| base % run[0].alignment() == 0)?,
            None => self.free_run(Operand { run: room, ..run[0] }, candidates)?,
        };
        let in_line = |(place, member)| match file.register(member) {
            Some(register) => register == base + place,
            // A needed run is worth its copies even if one member's place is taken for now.
            None => {
                file.free.contains(base + place)
                    || !run[0].rules.contains(Rules::WISHED) && file.usable.contains(base + place)
            }
        };
        if !candidates.contains(base + place) || !members().all(in_line) {
            return None;
        }
        members().for_each(|(place, member)| self.claim(member, base + place));
        Some(base + place)
    }

    /// Records that a value has been defined. Its web keeps the register that it had settled on, if any.
    #[inline]
    pub fn define(&mut self, value: Virtual, register: Register) {
        self.define_phi(value, Some(self.preferred(value).unwrap_or(register)));
    }

    /// Records where a phi is, unless in memory. The rest of its web follows it there.
    #[inline]
    pub fn define_phi(&mut self, value: Virtual, register: Option<Register>) {
        let claim = &mut self.claims[self.webs[value.index()] as usize];
        claim.undefined -= 1;
        if let Some(old) = claim.register.take() {
            self.claimants[usize::from(old)] -= 1;
            if self.claimants[usize::from(old)] == 0 {
                self.claimed.remove(old);
            }
        }
        register.inspect(|&register| self.claim(value, register));
    }

    fn claim(&mut self, value: Virtual, register: Register) {
        let claim = &mut self.claims[self.webs[value.index()] as usize];
        if claim.register.is_none() && claim.undefined > 0 {
            claim.register = Some(register);
            self.claimants[usize::from(register)] += 1;
            self.claimed.insert(register);
        }
    }
}
