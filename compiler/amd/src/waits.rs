//! Adds `s_waitcnt`, `s_clause` and `s_nop`.
//!
//! A wait comes as late as it can and for the highest count that will do. Loads are drained before a loop goes
//! around, so one forward sweep knows all that is outstanding.

use crate::link::Block;
use triskel_amd::Generation;
use triskel_amd::isa::{Counter, Event, Format, Hazards, Instruction, Isa, MAX_CLAUSE, Op, Registers, Wait};

/// A wait also covers what this many arithmetic instructions after it need from the same counter: results that were
/// asked for together come together, and each wait takes a turn to issue.
const LOOKAHEAD: usize = 8;

/// The accesses that may not have ended.
#[derive(Clone, Default)]
struct Outstanding {
    loads: Vec<Load>,
    /// The destinations of all of `loads`.
    registers: Registers,
    /// For each counter, whether a barrier has anything to wait for.
    busy: [bool; 4],
}

#[derive(Clone, Copy)]
struct Load {
    registers: Registers,
    event: Event,
    /// How many accesses that end after it have been issued since.
    followers: u8,
}

pub fn insert_waits(isa: Isa, blocks: &mut [Block]) {
    let generation = isa.generation();
    let mut entries: Vec<Outstanding> = vec![Outstanding::default(); blocks.len()];
    for (index, block) in blocks.iter().enumerate() {
        for &header in block.exit.targets().iter().filter(|&&target| target <= index) {
            entries[header].busy = [true; 4];
        }
    }
    for (index, block) in blocks.iter_mut().enumerate() {
        let mut outstanding = std::mem::take(&mut entries[index]);
        let mut code = Vec::with_capacity(block.code.len() + block.code.len() / 4 + 1);
        for (position, instruction) in block.code.iter().enumerate() {
            outstanding.issue(isa, instruction, &block.code[position + 1..], &mut code);
        }
        if block.exit.targets().iter().any(|&target| target <= index) {
            let wait = outstanding.wait_for(generation, |_| true);
            outstanding.wait(generation, wait, &mut code);
        }
        block
            .exit
            .targets()
            .iter()
            .filter(|&&target| target > index)
            .for_each(|&target| entries[target].merge(&outstanding));
        block.code = code;
    }
}

impl Outstanding {
    #[inline]
    fn issue(&mut self, isa: Isa, instruction: &Instruction, rest: &[Instruction], code: &mut Vec<Instruction>) {
        let generation = isa.generation();
        if matches!(instruction.op, Op::s_waitcnt | Op::s_waitcnt_vscnt) {
            let asked = instruction.wait(generation).0;
            let wait = Wait(std::array::from_fn(|counter| if self.busy[counter] { asked[counter] } else { u8::MAX }));
            return self.wait(generation, wait, code);
        }
        if let Some(mut wait) = self.needs(isa, instruction) {
            // Looking along a run of loads too keeps waits from splitting its clause.
            let is_like = |next: &&Instruction| next.op.format() == instruction.op.format() || next.op.is_valu();
            for later in rest.iter().take(LOOKAHEAD).take_while(is_like).filter_map(|next| self.needs(isa, next)) {
                (0..4).for_each(|counter| {
                    wait.0[counter] =
                        if wait.0[counter] == u8::MAX { u8::MAX } else { wait.0[counter].min(later.0[counter]) }
                });
            }
            self.wait(generation, wait, code);
        }
        code.push(*instruction);
        if let Some(event) = instruction.event() {
            self.start(generation, event, instruction.writes(isa));
        }
    }

    #[inline]
    fn needs(&self, isa: Isa, instruction: &Instruction) -> Option<Wait> {
        if self.loads.is_empty() {
            return None;
        }
        let (read, written) = (instruction.reads(isa), instruction.writes(isa));
        if !self.registers.intersects(&(read | written)) {
            return None;
        }
        let overtakes = |load: &Load| instruction.event().is_none_or(|event| !load.event.writes_before(event));
        let wait = self.wait_for(isa.generation(), |load| {
            load.registers.intersects(&read) || load.registers.intersects(&written) && overtakes(load)
        });
        (wait != Wait::NOTHING).then_some(wait)
    }

    fn wait_for(&self, generation: Generation, needed: impl Fn(&Load) -> bool) -> Wait {
        let mut wait = Wait::NOTHING;
        for load in self.loads.iter().filter(|load| needed(load)) {
            wait.require(load.event.counter(generation), load.followers);
        }
        wait
    }

    fn wait(&mut self, generation: Generation, mut wait: Wait, code: &mut Vec<Instruction>) {
        if let Some(last) = code.pop_if(|last| last.op == Op::s_waitcnt) {
            Counter::ALL
                .into_iter()
                .for_each(|counter| wait.require(counter, last.wait(generation).0[counter as usize]));
        }
        code.extend(wait.instructions(generation));
        let count = |event: Event| wait.count(generation, event.counter(generation));
        self.loads.retain(|load| count(load.event).is_none_or(|count| load.followers < count));
        self.registers = self.loads.iter().fold(Registers::default(), |all, load| all | load.registers);
        (0..4).for_each(|counter| self.busy[counter] &= wait.0[counter] > 0);
    }

    fn start(&mut self, generation: Generation, event: Event, registers: Registers) {
        let counter = event.counter(generation);
        for load in self.loads.iter_mut().filter(|load| load.event.in_order_with(event, generation)) {
            load.followers = (load.followers + 1).min(counter.max(generation) - 1);
        }
        self.busy[counter as usize] |= event != Event::ScalarLoad;
        if !registers.is_empty() {
            self.add(Load { registers, event, followers: 0 });
        }
    }

    /// Loads that one wait would cover are kept as one.
    fn add(&mut self, load: Load) {
        self.registers |= load.registers;
        match self.loads.iter_mut().find(|known| known.event == load.event && known.followers == load.followers) {
            Some(known) => known.registers |= load.registers,
            None => self.loads.push(load),
        }
    }

    fn merge(&mut self, other: &Outstanding) {
        other.loads.iter().for_each(|&load| self.add(load));
        (0..4).for_each(|counter| self.busy[counter] |= other.busy[counter]);
    }
}

/// Keeps other waves' accesses from coming between vector loads in a row, which likely share cache lines.
pub fn insert_clauses(code: &mut Vec<Instruction>) {
    let kind = |it: &Instruction| {
        it.event()
            .filter(|event| matches!(event, Event::Load | Event::Sample))
            .map(|event| (event, it.op.format() == Format::Mimg, it.variant))
    };
    let together = |a: &Instruction, b: &Instruction| kind(a).is_some() && kind(a) == kind(b);
    if !code.array_windows().any(|[a, b]| together(a, b)) {
        return;
    }
    let mut clauses = Vec::with_capacity(code.len() + 8);
    for clause in code.chunk_by(together).flat_map(|run| run.chunks(MAX_CLAUSE as usize)) {
        clauses.extend((clause.len() > 1).then(|| Instruction::control(Op::s_clause, clause.len() as i32 - 1)));
        clauses.extend_from_slice(clause);
    }
    *code = clauses;
}

/// Branches count as no wait states here, as linking may drop them.
pub fn insert_nops(isa: Isa, blocks: &mut [Block]) {
    let mut entries = vec![Hazards::default(); blocks.len()];
    let mut stale = vec![true; blocks.len()];
    let mut next = 0;
    while let Some(index) = (next..blocks.len()).find(|&index| stale[index]) {
        (stale[index], next) = (false, index + 1);
        let (block, mut hazards) = (&mut blocks[index], entries[index]);
        // The code before the last NOP so far, with the NOPs.
        let (mut padded, mut copied) = (Vec::new(), 0);
        for (position, instruction) in block.code.iter().enumerate() {
            if let Some(hazard) = hazards.before(isa, instruction) {
                hazards.advance(isa, &hazard.nop());
                padded.extend(block.code[copied..position].iter().copied().chain([hazard.nop()]));
                copied = position;
            }
            hazards.advance(isa, instruction);
        }
        block.code.splice(..copied, padded);
        for &target in block.exit.targets() {
            if entries[target].merge(&hazards) {
                (stale[target], next) = (true, next.min(target));
            }
        }
    }
}
