//! The shader core.
//!
//! A program is checked and translated once. A vector instruction becomes a few [steps](step): its modifiers, SDWA
//! selects and conversions from and to 16 bits are steps of their own through spare rows of the register file, so that
//! each [kernel](kernels) is one plain loop over 32-bit lanes, which the compiler vectorises.
//!
//! Loads take effect at once. What the hardware would still have [pending] is tracked beside them, and touching it
//! breaks a rule.

mod crossing;
mod float;
mod kernels;
mod memory;
mod pending;
mod program;
mod run;
mod scalar;
mod step;
mod translate;
mod vector;
mod wave;
mod wide;

pub use program::{Program, Programs};
pub use run::Stop;
pub use wave::Wave;

use crate::Job;
use std::{fmt::Display, sync::atomic::AtomicU32};
use triskel_amd::isa::{Isa, Rule};
use triskel_emu::{Counters, Fault, Span, Unmapped};
use triskel_gpu::layout::Reserved;

/// What registers and LDS hold before they are written, so that a shader that relies on zeros goes wrong here too.
const GARBAGE: u32 = triskel_emu::Lanes::<1>::POISON.0[0];

/// The registers of each wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Allocation {
    pub isa: Isa,
    pub vgprs: u32,
    /// These follow the others, and lane `n + 32` of each is lane `n`.
    pub shared_vgprs: u32,
    /// Hidden ones included.
    pub sgprs: u32,
}

/// What the waves of a dispatch have in common.
#[derive(Clone, Copy)]
pub struct Launch {
    pub allocation: Allocation,
    pub float_mode: u8,
    pub dx10_clamp: bool,
    pub lds_bytes: u32,
    /// For each lane.
    pub scratch_bytes: u32,
    pub border_colours: u64,
}

/// What a worker runs waves on.
pub struct Unit<'a> {
    job: Job<'a>,
    launch: Launch,
    /// No other thread sees it: the words are atomic so that they can be a window, as GPU memory can.
    lds: Vec<AtomicU32>,
    /// The mappings that scalar and vector accesses reached last.
    scalar_span: Span<'a>,
    vector_span: Span<'a>,
    textures: memory::Textures<'a>,
    pub counters: Counters,
}

impl<'a> Unit<'a> {
    pub fn new(job: Job<'a>, launch: Launch) -> Unit<'a> {
        let lds = (0..launch.lds_bytes / 4).map(AtomicU32::new).collect();
        let (textures, counters) = Default::default();
        Unit { job, launch, lds, scalar_span: Span::EMPTY, vector_span: Span::EMPTY, textures, counters }
    }

    pub fn start_group(&mut self) {
        self.lds.fill_with(|| AtomicU32::new(GARBAGE));
    }
}

/// What an instruction did wrong.
struct Broken(Fault);

#[cold]
fn broken(rule: Rule, detail: impl Display) -> Broken {
    Broken(Fault::new(format_args!("breaks rule {rule}: {detail}")))
}

#[cold]
fn not_emulated(what: impl Display) -> Broken {
    Broken(Fault::new(format_args!("uses {what}, which is not emulated")))
}

impl From<Unmapped> for Broken {
    fn from(unmapped: Unmapped) -> Broken {
        broken(Rule::Address, unmapped)
    }
}

impl From<Reserved> for Broken {
    fn from(reserved: Reserved) -> Broken {
        broken(Rule::Descriptor, Fault::from(reserved))
    }
}

/// The numbers of the set bits.
#[inline(always)]
fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % 64)?;
        mask &= mask - 1;
        Some(lane)
    })
}
