//! A thread's state, and what the threads of one worker share.

use super::step::Register;
use super::{Exit, Lanes, POISON, Program, execute};
use crate::tmu::{Textures, Tmu};
use crate::{Job, wild};
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use triskel_emu::{Counters, Fault, Span};
use triskel_v3d::qpu::{Launch, SmallImmediate, Switches};

/// Set in some lanes and clear in others, so that neither guess about a flag's first value holds.
const POISON_FLAGS: Lanes = triskel_emu::Lanes([0, !0, !0, 0, !0, 0, 0, !0, !0, 0, 0, !0, 0, !0, !0, 0]);

pub struct Registers([Lanes; Register::COUNT]);

impl Index<Register> for Registers {
    type Output = Lanes;

    #[inline(always)]
    fn index(&self, register: Register) -> &Lanes {
        &self.0[usize::from(register.0) % Register::COUNT]
    }
}

impl IndexMut<Register> for Registers {
    #[inline(always)]
    fn index_mut(&mut self, register: Register) -> &mut Lanes {
        &mut self.0[usize::from(register.0) % Register::COUNT]
    }
}

pub struct Thread {
    pub(super) registers: Registers,
    pub(super) tmu: Tmu,
    /// The value of `tidx`.
    pub id: u32,
    pub(super) next_step: u32,
    /// The instruction from which the thread has run in a straight line, not yet counted.
    pub(super) counted_to: u32,
    pub(super) uniforms: u32,
    pub(super) unifa: u32,
    /// The code and uniform addresses that a linking branch saved.
    pub(super) link: [u32; 2],
    /// The branch whose delay slots are running, if it is taken, and its target's address.
    pub(super) taken: Option<(u32, u32)>,
    pub(super) switches: Switches,
    /// Whether the next switch waits at a barrier.
    pub(super) syncing: bool,
}

impl Default for Thread {
    fn default() -> Thread {
        let mut registers = Registers([POISON; Register::COUNT]);
        for immediate in SmallImmediate::all() {
            registers[Register::immediate(immediate)] = Lanes::splat(immediate.bits());
        }
        let (tmu, id, next_step, counted_to, uniforms, unifa, link, taken, syncing) = Default::default();
        Thread {
            registers,
            tmu,
            id,
            next_step,
            counted_to,
            uniforms,
            unifa,
            link,
            taken,
            switches: Switches::new(false),
            syncing,
        }
    }
}

impl Thread {
    /// Readies the thread to run `program` for the lanes in the mask `live`.
    #[inline(always)]
    pub fn start(&mut self, program: &Program, uniforms: u32, live: Lanes) {
        for &register in &program.inputs {
            self.registers[register] = POISON;
        }
        (self.registers[Register::FLAG_A], self.registers[Register::FLAG_B]) = (POISON_FLAGS, POISON_FLAGS);
        self.registers[Register::COVERAGE] = live.map(|live| live & 15);
        self.registers[Register::RTOP] = Lanes::default();
        self.tmu.reset();
        (self.uniforms, self.unifa, self.taken, self.syncing) = (uniforms, 0, None, false);
        self.switches = Switches::new(program.launch.in_final_section);
        self.enter(program);
    }

    #[inline(always)]
    pub fn set_register(&mut self, index: u8, value: Lanes) {
        self.registers[Register(index)] = value;
    }

    /// Runs until the thread ends or must wait, or until it branches after `slice` instructions.
    pub fn run(&mut self, program: &Program, context: &mut Context, slice: u64) -> Result<Exit, Fault> {
        let until = context.counters.instructions + slice;
        execute::run(self, program, context, until).map_err(|fault| fault.within(program.place(self)))
    }

    /// Follows a computed branch, and gives the program to run from here on.
    pub fn jump(&mut self, context: &Context, address: u32) -> Result<Arc<Program>, Fault> {
        let launch = Launch { in_final_section: self.switches.in_final_section(), ..context.launch };
        let program = context.job.programs.get(context.job, address, launch)?;
        self.enter(&program);
        Ok(program)
    }

    fn enter(&mut self, program: &Program) {
        (self.counted_to, self.next_step) = (program.entry, program.starts[program.entry as usize]);
    }
}

pub struct Context<'a> {
    pub job: Job<'a>,
    pub launch: Launch,
    pub counters: Counters,
    pub textures: Textures<'a>,
    /// The buffers that the uniform stream, `unifa` and the TMU read last.
    uniform_span: Span<'a>,
    unifa_span: Span<'a>,
    pub tmu_span: Span<'a>,
}

impl<'a> Context<'a> {
    pub fn new(job: Job<'a>, launch: Launch) -> Context<'a> {
        let (counters, textures, empty) = (Counters::default(), Textures::default(), Span::EMPTY);
        Context { job, launch, counters, textures, uniform_span: empty, unifa_span: empty, tmu_span: empty }
    }

    /// Takes the next word of a uniform stream.
    #[inline(always)]
    pub(super) fn next_uniform(&mut self, pointer: &mut u32) -> Result<u32, Fault> {
        let address = u64::from(std::mem::replace(pointer, pointer.wrapping_add(4)));
        self.uniform_span.seek(self.job.memory, address, 4).and_then(|span| span.read(address)).map_err(wild)
    }

    /// As [`Self::next_uniform`], but the word after it is prefetched.
    #[inline(always)]
    pub(super) fn next_unifa(&mut self, pointer: &mut u32) -> Result<u32, Fault> {
        let address = u64::from(std::mem::replace(pointer, pointer.wrapping_add(4)));
        self.unifa_span.seek(self.job.memory, address, 8).and_then(|span| span.read(address)).map_err(wild)
    }
}
