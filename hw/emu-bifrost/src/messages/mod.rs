//! The units that answer a clause's message.

mod attributes;
mod memory;
mod order;
mod tables;
mod textures;

pub use order::InFlight;
pub use tables::Tables;

use crate::Job;
use crate::shader::{Batch, Lanes, Program, Rows, Send};
use triskel_bifrost::isa::{Launch, Op};
use triskel_emu::{Counters, Fault, Span};

/// What one worker's batches share.
pub struct Context<'a> {
    pub job: Job<'a>,
    pub tables: &'a Tables,
    pub counters: Counters,
    /// The warps that are running the current clause.
    pub warps: u64,
    launch: Launch,
    /// For each message, the buffer that it reached last.
    spans: Vec<Span<'a>>,
    attributes: attributes::Cache,
    textures: textures::Cache,
}

impl<'a> Context<'a> {
    pub fn new(job: Job<'a>, tables: &'a Tables, program: &Program, launch: Launch) -> Context<'a> {
        let (counters, warps, attributes, textures) = Default::default();
        let spans = vec![Span::EMPTY; program.messages.len()];
        Context { job, tables, counters, warps, launch, spans, attributes, textures }
    }
}

/// A message on its way, with the lanes that sent it.
struct Request<'a, 'job> {
    send: &'a Send,
    /// Its index in the program.
    site: usize,
    active: u64,
    rows: &'a mut Rows,
    in_flight: &'a mut InFlight,
    context: &'a mut Context<'job>,
}

#[inline(never)]
pub fn send(
    program: &Program,
    site: usize,
    batch: &mut Batch,
    active: u64,
    context: &mut Context,
) -> Result<(), Fault> {
    use Op::*;
    context.counters.memory_operations += context.warps;
    let (send, Batch { rows, in_flight, .. }) = (&program.messages[site], batch);
    let request = &mut Request { send, site, active, rows, in_flight, context };
    match send.operation.op {
        Load => memory::load(request),
        Store => memory::store(request),
        Atomic | AtomicOne | Exchange | CompareExchange => memory::atomic(request),
        LoadAttribute | LoadAttributeImmediate | LoadImage => attributes::load(request),
        AttributeAddress | AttributeAddressImmediate | ImageAddress => attributes::address(request),
        LoadConvert | StoreConvert => attributes::convert(request),
        _ => textures::sample(request),
    }
}

impl Request<'_, '_> {
    #[inline(always)]
    fn source(&self, index: usize) -> &Lanes {
        &self.rows[self.send.sources[index]]
    }

    #[inline(always)]
    fn staging(&mut self, index: usize) -> &mut Lanes {
        &mut self.rows[self.send.staging_row(index)]
    }

    /// Writes one lane's four results, or as many as there are registers for, packing them if they have 16 bits.
    fn put(&mut self, lane: usize, values: [u32; 4], components: usize, is_16_bit: bool) {
        let [a, b, c, d] = values;
        let (words, count) = match is_16_bit {
            true => ([a & 0xffff | b << 16, c & 0xffff | d << 16, 0, 0], components.div_ceil(2)),
            false => (values, components),
        };
        (0..count).for_each(|index| self.staging(index).0[lane] = words[index]);
    }
}

/// Splits lanes into the sets that hold one value, and gives each with that value.
#[inline(always)]
fn by_value(values: &Lanes, mut lanes: u64) -> impl Iterator<Item = (u32, u64)> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let value = *values.0.get(lanes.trailing_zeros() as usize)?;
            let same = values.test(|other| other == value).wide_bits() & lanes;
            lanes &= !same;
            Some((value, same))
        },
    )
}
