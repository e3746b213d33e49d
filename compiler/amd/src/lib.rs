//! The back end for GCN 5 and RDNA 2.
//!
//! ```text
//! lower    the optimiser's last rebuild leaves only what the hardware has
//! select   templates on virtual registers, in two control-flow graphs
//! climb    scheduling and allocation, down the ladder                      (shared)
//! expand   registers, copies and spill code; `tidy` shortens what it writes
//! waits    counters, clauses and wait states
//! link     branches
//! ```

#![forbid(unsafe_code)]

mod emit;
mod expand;
mod inputs;
mod link;
mod lower;
mod machine;
mod native;
mod occupancy;
mod select;
mod statistics;
mod tidy;
mod waits;

use inputs::Inputs;
use lower::Lowerer;
use machine::{FIRST_INPUT, Op, SPARE_VGPRS};
use select::Selection;
use triskel_amd::Generation;
use triskel_amd::compute::{MAX_INVOCATIONS, MAX_LDS_BYTES};
use triskel_amd::isa::Isa;
use triskel_backend::allocate::Budget;
use triskel_backend::flow::Flow;
use triskel_backend::ladder::{self, Selected, Strategy, Switches, Target};
use triskel_backend::machine::{PerClass, Register};
use triskel_backend::schedule::Pipelining;
use triskel_backend::timed;
use triskel_compiler_api::{Error, Options, Program};
use triskel_ir::{Interface, Shader, Type};
use triskel_opt::Settings;

/// The subgroup size, unless a pipeline asks for another.
pub const LANES: u32 = 64;
/// The most elements of a dynamically indexed array that stay in registers. A search among them costs two
/// instructions each, and a word of scratch costs a trip to memory.
const INDEXING_THRESHOLD: u32 = 32;
/// Vector slots pass through this register, the first after the local ids.
const VECTOR_PASSAGE: Register = 3;
/// The fewest SGPRs that a register limit leaves, which hold all that the hardware passes and any one lookup's.
const MIN_SGPRS: u32 = 24;

const FRUGAL: Switches = Switches::FALLBACK_SCHEDULER;

/// Threads are waves per SIMD. A large workgroup needs more of them than a strategy may accept.
///
/// None gives up unrolling: a loop that stays rolled sends whole arrays to scratch, which costs more than spills do.
pub const STRATEGIES: [Strategy; 5] = [
    Strategy::new("default", 4, 16, Switches::OPTIMISER),
    Strategy::new("fallback scheduler", 2, 16, Switches::OPTIMISER.union(FRUGAL)),
    Strategy::new("disable code motion", 2, 16, Switches::UNROLL.union(FRUGAL)),
    Strategy::new("one wave", 1, 1, Switches::OPTIMISER.union(FRUGAL)),
    Strategy::new("spill", 1, 1, Switches::UNROLL.union(FRUGAL).union(Switches::SPILL)),
];

/// The size that a shader is translated for. A workgroup that fills only half of it may still run as a wave of 32.
pub fn subgroup_size(generation: Generation, options: &Options) -> Result<u32, Error> {
    match options.required_subgroup_size.unwrap_or(LANES) {
        LANES => Ok(LANES),
        32 if generation == Generation::Gfx10 => Ok(32),
        size => Err(Error::Unsupported(format!("the device has no subgroups of {size} invocations"))),
    }
}

pub fn compile(generation: Generation, shader: &Shader, options: &Options) -> Result<Program, Error> {
    let Interface { shared_bytes, workgroup_size, .. } = shader.interface;
    if shader.interface.invocations() > MAX_INVOCATIONS || shared_bytes > MAX_LDS_BYTES {
        let limits = format!("{MAX_INVOCATIONS} invocations and {MAX_LDS_BYTES} bytes of shared memory");
        let needs = format!("the size {workgroup_size:?} and {shared_bytes} bytes");
        return Err(Error::Unsupported(format!("a workgroup has at most {limits}, and this one has {needs}")));
    }
    let small = options.required_subgroup_size.is_none() && shader.interface.invocations() <= 32;
    let isa = Isa::new(generation, small || subgroup_size(generation, options)? == 32);
    let waves = occupancy::wave_counts(isa, &shader.interface);
    let climb = |scalar_unit| {
        ladder::climb(&Amd { isa, shader, options, waves: &waves, scalar_unit }, "compute", &options.tuning)
    };
    // Spilled scalars take the lanes of VGPRs, which are few, and spilled vectors take memory.
    let fitted = match climb(true) {
        Err(Error::OutOfRegisters { .. }) => climb(false),
        other => other,
    }?;
    timed("emit", || emit::emit(isa, fitted))
}

struct Amd<'a> {
    isa: Isa,
    shader: &'a Shader,
    options: &'a Options,
    waves: &'a [u32],
    /// Uniform words are computed on the scalar unit.
    scalar_unit: bool,
}

struct Context {
    selection: Selection,
    interface: Interface,
    ir: Option<String>,
}

/// Scalar slots pass through the last SGPR, which also holds the address of vector slots.
fn scalar_passage(isa: Isa) -> Register {
    isa.sgprs() as Register - 1
}

impl Amd<'_> {
    fn sgprs(&self, waves: u32) -> u32 {
        let limit = self.options.tuning.register_limit.map_or(u32::MAX, |limit| limit.max(MIN_SGPRS));
        occupancy::sgprs_for(self.isa, waves).min(scalar_passage(self.isa).into()).min(limit)
    }
}

impl Target for Amd<'_> {
    type Op = Op;
    type Context = Context;

    fn strategies(&self) -> &'static [Strategy] {
        &STRATEGIES
    }

    fn thread_counts(&self) -> &[u32] {
        self.waves
    }

    fn select(&self, switches: Switches) -> Result<Selected<Op, Context>, Error> {
        let tuning = &self.options.tuning;
        let settings = Settings {
            indexing_threshold: INDEXING_THRESHOLD,
            max_unroll: 32,
            unrolled_size: 832,
            speculation: 12,
            registers: 48,
            prefer_mul24: false,
            ..Settings::default()
        };
        let optimize = |divergent_descriptors: bool| {
            let mut lowerer = Lowerer::new(self.isa, divergent_descriptors);
            let (shader, applied) = ladder::optimize(self.shader, &settings, switches, tuning, &mut lowerer);
            let flow = Flow::new(&shader, tuning.no_uniform_control_flow);
            (shader, applied, flow, lowerer.lookups)
        };
        let (shader, applied, flow, lookups) = match optimize(false) {
            (shader, _, flow, _) if has_divergent_descriptors(&shader, &flow) => optimize(true),
            plain => plain,
        };
        let inputs = Inputs::new(&shader, self.options, self.sgprs(self.waves[0]) * 2 / 3)?;
        let (program, selection) =
            timed("select", || select::select(self.isa, &shader, &flow, &lookups, inputs, self.scalar_unit));
        let ir = self.options.capture_ir.then(|| shader.to_string());
        Ok(Selected {
            program,
            context: Context { selection, interface: shader.interface, ir },
            applied,
            thread_limit: None,
        })
    }

    fn budgets(&self, context: &Context, waves: u32, spill: bool) -> PerClass<Budget> {
        let spares = if context.selection.needs_spares { SPARE_VGPRS } else { 0 };
        let vgprs = 0..(self.isa.vgprs_for(waves) - spares) as Register;
        let spill_through = spill.then_some(VECTOR_PASSAGE);
        let vector = Budget {
            registers: vgprs.filter(|&register| Some(register) != spill_through).collect(),
            spill_through,
            grant_wishes: !self.options.tuning.no_address_affinity,
            ..Budget::default()
        };
        // Fewer waves are better than scalar spills, for as long as they have more SGPRs.
        let has_all = occupancy::sgprs_for(self.isa, waves) == self.isa.sgprs();
        let scalar = Budget {
            registers: (FIRST_INPUT as Register..self.sgprs(waves) as Register).collect(),
            spill_through: has_all.then_some(scalar_passage(self.isa)),
            slots_in_lanes: Some(self.isa.lanes()),
            ..Budget::default()
        };
        [vector, scalar]
    }

    fn pipelining(&self, _: u32) -> Pipelining {
        Pipelining { in_flight: 32, window: 96, support: 10, lead: 64 }
    }
}

fn has_divergent_descriptors(shader: &Shader, flow: &Flow) -> bool {
    let is_dynamic =
        |descriptor| shader.ty(descriptor) == Type::Descriptor && shader.constant(shader.args(descriptor)[0]).is_none();
    shader.order.iter().any(|&value| is_dynamic(value))
        && shader.blocks.keys().any(|block| {
            let mut args = shader.body(block).iter().flat_map(|&value| shader.args(value));
            args.any(|&arg| is_dynamic(arg) && flow.is_divergent_in(arg, block))
        })
}
