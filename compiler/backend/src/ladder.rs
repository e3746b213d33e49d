//! Falls back through a table of strategies until the registers suffice.
//!
//! Pressure is known before any register is given out, so a rung that cannot fit costs no allocation. Rungs share
//! the selected code for as long as their switches allow, and one that would change nothing is passed over.

use crate::allocate::{Allocation, Budget, RegisterSet, allocate};
use crate::liveness::{Liveness, Pressure};
use crate::machine::{CLASSES, Class, Operation, PerClass, Program, Rules};
use crate::schedule::{Pipelining, lower_pressure, pipeline};
use crate::timed;
use triskel_compiler_api::{Error, Fallback, Statistic, Tuning};
use triskel_ir::Shader;
use triskel_opt::{Lowering, Settings};

#[derive(Clone, Copy, Debug)]
pub struct Strategy {
    pub name: &'static str,
    /// Below the larger of this and the hardware's minimum, the next strategy is tried.
    pub min_threads: u32,
    pub max_threads: u32,
    pub switches: Switches,
}

bitflags::bitflags! {
    /// All but the last two cost registers.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Switches: u8 {
        /// Start loads early even where registers are scarce. Without it, they move only into spare registers.
        const PIPELINE = 1;
        const HOIST = 2;
        const UNROLL = 4;
        const FALLBACK_SCHEDULER = 8;
        const SPILL = 16;
    }
}

impl Switches {
    /// Those that act before instruction selection.
    pub const OPTIMISER: Switches = Switches::HOIST.union(Switches::UNROLL);
}

impl Strategy {
    pub const fn new(name: &'static str, min_threads: u32, max_threads: u32, switches: Switches) -> Strategy {
        Strategy { name, min_threads, max_threads, switches }
    }
}

/// Optimises with a target's `settings`, as far as the switches and the tuning leave them. Also gives the switches
/// that made a difference.
pub fn optimize(
    shader: &Shader,
    settings: &Settings,
    switches: Switches,
    tuning: &Tuning,
    lowering: &mut dyn Lowering,
) -> (Shader, Switches) {
    let settings = Settings {
        unroll: switches.contains(Switches::UNROLL),
        hoist: switches.contains(Switches::HOIST),
        indexing_threshold: tuning.indexing_threshold.unwrap_or(settings.indexing_threshold),
        ..settings.clone()
    };
    let (shader, changes) = timed("optimise", || triskel_opt::optimize(shader, &settings, lowering));
    let mut applied = Switches::empty();
    applied.set(Switches::UNROLL, changes.unrolled);
    applied.set(Switches::HOIST, changes.hoisted);
    (shader, applied)
}

pub trait Target {
    type Op: Operation;
    /// What selection knows about its program besides the instructions.
    type Context;

    fn strategies(&self) -> &'static [Strategy];
    /// What the hardware can run, from the most to the fewest.
    fn thread_counts(&self) -> &[u32];
    /// Optimises the shader and selects its instructions.
    fn select(&self, switches: Switches) -> Result<Selected<Self::Op, Self::Context>, Error>;
    fn budgets(&self, context: &Self::Context, threads: u32, spill: bool) -> PerClass<Budget>;
    fn pipelining(&self, threads: u32) -> Pipelining;
}

pub struct Selected<O, C> {
    pub program: Program<O>,
    pub context: C,
    /// The optimiser's switches that made a difference.
    pub applied: Switches,
    /// The most threads that something other than registers allows, and what that is.
    pub thread_limit: Option<(u32, &'static str)>,
}

/// A program that has its registers.
pub struct Fitted<O, C> {
    pub program: Program<O>,
    pub context: C,
    pub allocations: PerClass<Allocation>,
    pub threads: u32,
    pub record: Record,
}

/// How the ladder got there.
pub struct Record {
    pub index: usize,
    pub strategy: &'static str,
    pub fallbacks: Vec<Fallback>,
    pub pressure: Pressure,
}

/// The code that one setting of the optimiser's switches gives.
struct Variant<T: Target> {
    selected: Selected<T::Op, T::Context>,
    switches: Switches,
    liveness: Liveness,
    pressures: Vec<Pressure>,
}

impl<T: Target> Variant<T> {
    fn rules_out(&self, threads: u32) -> bool {
        self.selected.thread_limit.is_some_and(|(limit, _)| threads > limit)
    }
}

enum Failure {
    Threads(&'static str),
    Registers { needed: u32, available: u32 },
}

pub fn climb<T: Target>(target: &T, stage: &'static str, tuning: &Tuning) -> Result<Fitted<T::Op, T::Context>, Error> {
    let mut variants: Vec<Variant<T>> = Vec::new();
    let mut tried: Vec<(usize, Switches, u32)> = Vec::new();
    let mut fallbacks = Vec::new();
    let (mut pressure, mut available) = (0, 0);
    let first = tuning.first_strategy.min(target.strategies().len() - 1);
    let hardware_minimum = target.thread_counts().last().copied().unwrap_or(1);
    for (index, strategy) in target.strategies().iter().enumerate().skip(first) {
        let allowed = strategy.min_threads.max(hardware_minimum)..=strategy.max_threads.max(hardware_minimum);
        // No switch lifts a limit that registers did not set, and that all code so far has had.
        if !variants.is_empty() && variants.iter().all(|known| known.rules_out(*allowed.start())) {
            continue;
        }
        let which = variant(target, &mut variants, strategy.switches, *allowed.start())?;
        let mut failure = None;
        for &threads in target.thread_counts().iter().filter(|threads| allowed.contains(threads)) {
            let key = (which, strategy.switches - Switches::OPTIMISER, threads);
            if tried.contains(&key) {
                continue;
            }
            tried.push(key);
            match attempt(target, &variants[which], strategy.switches, threads, tuning) {
                Ok((program, allocations, pressure)) => {
                    let slots = allocations.iter().map(|allocation| allocation.slots).sum::<u32>();
                    if slots > 0 {
                        tracing::info!(stage, strategy = strategy.name, threads, slots, "spilled");
                    }
                    let context = variants.swap_remove(which).selected.context;
                    let record = Record { index, strategy: strategy.name, fallbacks, pressure };
                    return Ok(Fitted { program, context, allocations, threads, record });
                }
                Err(cause) => failure = Some((threads, cause)),
            }
        }
        let reason = match failure {
            None => continue,
            Some((threads, Failure::Threads(cause))) => format!("{cause} rules out {threads} threads"),
            Some((threads, Failure::Registers { needed, available: had })) => {
                (pressure, available) = (needed, had);
                format!("needs {needed} registers, and {threads} threads leave {had}")
            }
        };
        tracing::info!(stage, strategy = strategy.name, reason, "falling back");
        fallbacks.push(Fallback { strategy: strategy.name.into(), reason });
    }
    Err(Error::OutOfRegisters { stage, pressure, available })
}

/// Finds or makes the code for these switches. Turning off what made no difference gives the same code.
///
/// Giving up an optimisation can backfire, as when a loop that stays rolled keeps a whole array live. So the fallback
/// scheduler starts from whichever code needs the fewest registers.
fn variant<T: Target>(
    target: &T,
    variants: &mut Vec<Variant<T>>,
    switches: Switches,
    threads: u32,
) -> Result<usize, Error> {
    let wanted = switches & Switches::OPTIMISER;
    let serves = |known: &Variant<T>| known.switches.contains(wanted) && wanted.contains(known.selected.applied);
    let mut index = variants.iter().position(serves).unwrap_or(variants.len());
    if index == variants.len() {
        let selected = target.select(wanted)?;
        let liveness = timed("liveness", || Liveness::new(&selected.program));
        let pressures = liveness.pressures(&selected.program);
        variants.push(Variant { selected, switches: wanted, liveness, pressures });
    }
    if switches.contains(Switches::FALLBACK_SCHEDULER) {
        let weight = |it: &Variant<T>| (it.rules_out(threads), Pressure::peak(&it.pressures).essential);
        index = (0..variants.len()).min_by_key(|&it| weight(&variants[it])).unwrap_or(index);
    }
    Ok(index)
}

type Attempt<O> = (Program<O>, PerClass<Allocation>, Pressure);

fn attempt<T: Target>(
    target: &T,
    variant: &Variant<T>,
    switches: Switches,
    threads: u32,
    tuning: &Tuning,
) -> Result<Attempt<T::Op>, Failure> {
    let Variant { selected, liveness, .. } = variant;
    if let Some((_, cause)) = selected.thread_limit.filter(|&(limit, _)| threads > limit) {
        return Err(Failure::Threads(cause));
    }
    let mut budgets = target.budgets(&selected.context, threads, switches.contains(Switches::SPILL));
    if let Some(limit) = tuning.register_limit {
        budgets[0].registers = limited(budgets[0].registers, limit, &selected.program);
    }
    let limits = budgets.map(|budget| budget.registers.count());
    let shortage = |pressures: &[Pressure], class: usize| Failure::Registers {
        needed: Pressure::peak(pressures).essential[class],
        available: limits[class],
    };
    let fit = |pressures: &[Pressure]| {
        let needed = Pressure::peak(pressures).essential;
        let short =
            (0..CLASSES.len()).find(|&class| budgets[class].spill_through.is_none() && needed[class] > limits[class]);
        short.map_or(Ok(()), |class| Err(shortage(pressures, class)))
    };

    let mut pressures = variant.pressures.clone();
    if !switches.contains(Switches::FALLBACK_SCHEDULER) {
        fit(&pressures)?;
    }
    let mut program = selected.program.clone();
    if switches.contains(Switches::FALLBACK_SCHEDULER) {
        timed("lower pressure", || lower_pressure(&mut program, liveness, &mut pressures, limits));
        fit(&pressures)?;
    }
    let bound = (!switches.contains(Switches::PIPELINE)).then_some((liveness, limits));
    timed("pipeline", || pipeline(&mut program, target.pipelining(threads), bound));
    let pressures = liveness.pressures(&program);
    fit(&pressures)?;
    let allocations = timed("allocate", || allocate(&mut program, liveness, &pressures, &budgets));
    let allocations = allocations.map_err(|_| shortage(&pressures, 0))?;
    Ok((program, allocations, Pressure::peak(&pressures)))
}

/// However low a test sets the limit, there is room for what the hardware preloads, and for one instruction.
fn limited<O: Operation>(registers: RegisterSet, limit: u32, program: &Program<O>) -> RegisterSet {
    const FEWEST: u32 = 4;
    let entry = program.blocks[0].insts.first().map_or(&[][..], |inst| program.defs(inst));
    let preloaded =
        entry.iter().filter(|def| def.rules.contains(Rules::FIXED) && program.class(def.value) == Class::Vector);
    let lowest: RegisterSet = registers.iter().take(limit.max(FEWEST) as usize).collect();
    lowest | preloaded.map(|def| def.register).collect()
}

impl Record {
    /// The statistics that every target reports besides Mesa's.
    pub fn statistics(&self) -> [Statistic; 2] {
        [
            Statistic::new(
                "Fallbacks",
                "Strategies that failed before the one that was used",
                self.fallbacks.len() as u64,
            ),
            Statistic::new(
                "Register Pressure",
                "The most per-lane values that are live at once",
                self.pressure.essential[0].into(),
            ),
        ]
    }
}
