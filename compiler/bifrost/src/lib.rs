//! The back end for Mali Bifrost v7.
//!
//! ```text
//! lower      the optimiser's last rebuild leaves only what Bifrost has
//! select     instructions on virtual registers
//! climb      scheduling and allocation, down the ladder         (shared)
//! clauses    tuples, clauses, flow control and the scoreboard
//! ```
//!
//! Each lane has its own PC and a warp runs the lowest, which is the IR's own rule, so nothing is predicated.

#![forbid(unsafe_code)]

mod clauses;
mod emit;
mod lower;
mod machine;
mod select;
mod statistics;
mod uniforms;

use lower::Lowerer;
use machine::Op;
use std::cell::Cell;
use triskel_backend::allocate::Budget;
use triskel_backend::ladder::{self, Selected, Strategy, Switches, Target};
use triskel_backend::machine::{PerClass, Register};
use triskel_backend::schedule::Pipelining;
use triskel_backend::timed;
use triskel_bifrost::isa;
use triskel_compiler_api::bifrost::Abi;
use triskel_compiler_api::{Error, Options, Program};
use triskel_ir::{Interface, Shader};
use triskel_opt::Settings;
use uniforms::Uniforms;

/// The subgroup size.
pub const LANES: u32 = isa::LANES as u32;
/// The "threads" of the 32-register mode. The 64-register mode has one.
const FULL_OCCUPANCY: u32 = 2;
/// The most elements of a dynamically indexed array that stay in registers. A search among them costs about a tuple
/// each, and a word of scratch costs a clause and a wait.
const INDEXING_THRESHOLD: u32 = 4;
/// About what a branch and the two clauses that it ends cost, in instructions.
const SPECULATION: u32 = 16;
/// Only a program that spills gives it up.
const SPILL_PASSAGE: Register = 63;

pub const STRATEGIES: [Strategy; 10] = [
    Strategy::new("default", FULL_OCCUPANCY, FULL_OCCUPANCY, Switches::OPTIMISER.union(Switches::PIPELINE)),
    Strategy::new("limit load pipelining", FULL_OCCUPANCY, FULL_OCCUPANCY, Switches::OPTIMISER),
    Strategy::new("disable code motion", FULL_OCCUPANCY, FULL_OCCUPANCY, Switches::UNROLL),
    Strategy::new("disable loop unrolling", FULL_OCCUPANCY, FULL_OCCUPANCY, Switches::empty()),
    Strategy::new("fallback scheduler", FULL_OCCUPANCY, FULL_OCCUPANCY, Switches::FALLBACK_SCHEDULER),
    Strategy::new("64 registers", 1, 1, Switches::OPTIMISER),
    Strategy::new("disable code motion (64 registers)", 1, 1, Switches::UNROLL),
    Strategy::new("disable loop unrolling (64 registers)", 1, 1, Switches::empty()),
    Strategy::new("fallback scheduler (64 registers)", 1, 1, Switches::FALLBACK_SCHEDULER),
    Strategy::new("spill", 1, 1, Switches::FALLBACK_SCHEDULER.union(Switches::SPILL)),
];

pub fn compile(shader: &Shader, options: &Options) -> Result<Program, Error> {
    let fitted =
        ladder::climb(&Bifrost { shader, options, least_scratch: Cell::new(u32::MAX) }, "compute", &options.tuning)?;
    timed("emit", || emit::emit(fitted, &options.tuning))
}

struct Bifrost<'a> {
    shader: &'a Shader,
    options: &'a Options,
    /// Of the strategies so far.
    least_scratch: Cell<u32>,
}

struct Context {
    uniforms: Uniforms,
    /// So far only its tables.
    abi: Abi,
    interface: Interface,
    ir: Option<String>,
}

impl Target for Bifrost<'_> {
    type Op = Op;
    type Context = Context;

    fn strategies(&self) -> &'static [Strategy] {
        &STRATEGIES
    }

    fn thread_counts(&self) -> &'static [u32] {
        &[FULL_OCCUPANCY, 1]
    }

    fn select(&self, switches: Switches) -> Result<Selected<Op, Context>, Error> {
        let settings = Settings {
            indexing_threshold: INDEXING_THRESHOLD,
            speculation: SPECULATION,
            prefer_mul24: false,
            ..Settings::default()
        };
        let mut lowerer = Lowerer::new(self.options);
        let (shader, applied) = ladder::optimize(self.shader, &settings, switches, &self.options.tuning, &mut lowerer);
        let Lowerer { natives, parameters, abi, error, .. } = lowerer;
        error.map_or(Ok(()), Err)?;
        let mut uniforms = Uniforms::new(parameters.into_list());
        let program = timed("select", || select::select(&shader, &natives.into_list(), &mut uniforms));
        // An array that is in memory only because its loop stays rolled is as good as spilled, so 64 registers come first.
        let scratch = shader.interface.scratch_bytes;
        self.least_scratch.update(|least| least.min(scratch));
        let thread_limit = (scratch > self.least_scratch.get()).then_some((1, "moving arrays to memory"));
        let ir = self.options.capture_ir.then(|| shader.to_string());
        let context = Context { uniforms, abi, interface: shader.interface, ir };
        Ok(Selected { program, context, applied, thread_limit })
    }

    fn budgets(&self, _: &Context, threads: u32, spill: bool) -> PerClass<Budget> {
        let file = if threads == FULL_OCCUPANCY { isa::HALF_REGISTER_FILE } else { u64::MAX };
        let spill_through = spill.then_some(SPILL_PASSAGE);
        let usable = |&register: &Register| file >> register & 1 != 0 && Some(register) != spill_through;
        let registers = (0..isa::REGISTERS as Register).filter(usable).collect();
        [Budget { registers, spill_through, rotate: true, ..Budget::default() }, Budget::default()]
    }

    fn pipelining(&self, threads: u32) -> Pipelining {
        Pipelining { in_flight: 16 / threads as usize, window: 64, support: 8, lead: 0 }
    }
}
