//! The back end for V3D 4.2 and 7.1.
//!
//! ```text
//! lower      the optimiser's last rebuild leaves only what V3D has
//! predicate  divergent control flow becomes masks               (shared)
//! select     instructions on virtual registers
//! climb      scheduling and allocation, down the ladder         (shared)
//! expand     flags, unifa, thread switches and spill code
//! pack       two operations and a signal to an instruction
//! link       branches, delay slots and the uniform stream
//! ```

#![forbid(unsafe_code)]

mod emit;
mod expand;
mod link;
mod lower;
mod machine;
mod native;
mod pack;
mod select;
mod statistics;
mod steps;
mod words;

use lower::Lowerer;
use machine::{Op, Tables};
use triskel_backend::allocate::Budget;
use triskel_backend::flow::{Flow, predicate};
use triskel_backend::ladder::{self, Selected, Strategy, Switches, Target};
use triskel_backend::machine::{PerClass, Register};
use triskel_backend::schedule::Pipelining;
use triskel_backend::timed;
use triskel_compiler_api::{Error, Options, Program};
use triskel_ir::{Interface, Shader};
use triskel_opt::Settings;
use triskel_v3d::{Version, qpu};

/// The subgroup size.
pub const LANES: u32 = qpu::LANES as u32;
/// The entries of each of the TMU's FIFOs, which the threads of a QPU divide among them.
const TMU_FIFO_WORDS: u32 = 16;
/// The most elements of a dynamically indexed array that stay in registers. A search among them costs two
/// instructions each, and a word of scratch costs about six and a thread switch.
const INDEXING_THRESHOLD: u32 = 4;

/// The hardware runs no fewer than two threads, whatever a strategy would accept.
pub const STRATEGIES: [Strategy; 10] = [
    Strategy::new("default", 4, 4, Switches::OPTIMISER.union(Switches::PIPELINE)),
    Strategy::new("limit TMU pipelining", 4, 4, Switches::OPTIMISER),
    Strategy::new("disable code motion", 4, 4, Switches::UNROLL),
    Strategy::new("disable loop unrolling", 4, 4, Switches::empty()),
    Strategy::new("fallback scheduler", 4, 4, Switches::FALLBACK_SCHEDULER),
    Strategy::new("lower thread count", 1, 2, Switches::OPTIMISER),
    Strategy::new("disable code motion (2 threads)", 1, 2, Switches::UNROLL),
    Strategy::new("disable loop unrolling (2 threads)", 1, 2, Switches::empty()),
    Strategy::new("fallback scheduler (2 threads)", 1, 2, Switches::FALLBACK_SCHEDULER),
    Strategy::new("spill", 1, 2, Switches::FALLBACK_SCHEDULER.union(Switches::SPILL)),
];

pub fn compile(version: Version, shader: &Shader, options: &Options) -> Result<Program, Error> {
    let fitted = ladder::climb(&V3d { version, shader, options }, "compute", &options.tuning)?;
    Ok(timed("emit", || emit::emit(version, fitted)))
}

struct V3d<'a> {
    version: Version,
    shader: &'a Shader,
    options: &'a Options,
}

struct Context {
    tables: Tables,
    interface: Interface,
    ir: Option<String>,
}

/// The two highest registers of two threads. Only a program that spills gives them up.
const SPILL_BASE: Register = 63;
const SPILL_PASSAGE: Register = 62;

impl Target for V3d<'_> {
    type Op = Op;
    type Context = Context;

    fn strategies(&self) -> &'static [Strategy] {
        &STRATEGIES
    }

    fn thread_counts(&self) -> &'static [u32] {
        &[4, 2]
    }

    fn select(&self, switches: Switches) -> Result<Selected<Op, Context>, Error> {
        let tuning = &self.options.tuning;
        let settings = Settings { indexing_threshold: INDEXING_THRESHOLD, ..Settings::default() };
        let mut lowerer = Lowerer::new(self.version, self.options);
        let (mut shader, applied) = ladder::optimize(self.shader, &settings, switches, tuning, &mut lowerer);
        let Lowerer { words, lookups, error, .. } = lowerer;
        error.map_or(Ok(()), Err)?;
        if shader.blocks.len() > 1 {
            let flow = Flow::new(&shader, tuning.no_uniform_control_flow);
            if flow.has_masks() {
                shader = timed("predicate", || predicate(&shader, &flow, &native::Masks));
            }
        }
        let (program, tables) = timed("select", || select::select(self.version, &shader, &lookups, words));
        let too_long = |op: &Op| matches!(op, Op::Lookup { lookup, .. } if tables.writes(*lookup) > TMU_FIFO_WORDS / 4);
        let thread_limit = program.operations().any(too_long).then_some((2, "a TMU lookup with over four writes"));
        let ir = self.options.capture_ir.then(|| shader.to_string());
        Ok(Selected { program, context: Context { tables, interface: shader.interface, ir }, applied, thread_limit })
    }

    fn budgets(&self, _: &Context, threads: u32, spill: bool) -> PerClass<Budget> {
        // On 7.1, rf0 belongs to the uniform stream.
        let first = Register::from(self.version == Version::V71);
        let end = if spill { SPILL_PASSAGE } else { (128 / threads) as Register };
        let registers = (first..end).collect();
        [
            Budget {
                registers,
                spill_through: spill.then_some(SPILL_PASSAGE),
                rotate: true,
                grant_wishes: false,
                slots_in_lanes: None,
            },
            Budget::default(),
        ]
    }

    fn pipelining(&self, threads: u32) -> Pipelining {
        Pipelining { in_flight: (TMU_FIFO_WORDS / threads) as usize, window: 96, support: 10, lead: 0 }
    }
}
