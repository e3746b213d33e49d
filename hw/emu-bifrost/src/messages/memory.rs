//! Loads, stores and atomics. The kernel gives out no address above 4 GiB, so a lane's address is one word.

use super::order::{Access, Effect};
use super::{Request, by_value, tables};
use crate::shader::{self, Lanes, Row, WIDTH, lanes_in};
use crate::{broken, wild};
use std::sync::atomic::Ordering::SeqCst;
use triskel_bifrost::descriptors::{UNIFORM_ENTRY_BYTES, UniformBuffer};
use triskel_bifrost::isa::{Atomic, Bytes, Extend, Op, Rule, Segment};
use triskel_emu::{Fault, Span, Unmapped, vectorised};

/// The high word of the addresses where loads give zero and stores vanish.
pub const NOWHERE: u32 = 1 << 31;

/// Global addresses, and the lanes that have one.
pub struct Places {
    pub addresses: Lanes,
    pub lanes: u64,
}

impl<'job> Request<'_, 'job> {
    /// The places that the first two sources name, for these lanes.
    #[inline(always)]
    pub(super) fn global(&self, lanes: u64, bytes: u32) -> Result<Places, Fault> {
        let (low, high) = (self.source(0), self.source(1));
        let beyond = high.wide_bits() & lanes;
        match lanes_in(beyond).find(|&lane| high.0[lane] != NOWHERE) {
            None => Ok(Places { addresses: *low, lanes: lanes & !beyond }),
            Some(lane) => Err(wild(Unmapped {
                address: u64::from(high.0[lane]) << 32 | u64::from(low.0[lane]),
                len: bytes.into(),
            })),
        }
    }

    #[inline(always)]
    fn local(&self, name: &str, base: Row, size: u64, bytes: u32) -> Result<Places, Fault> {
        let (offsets, end) = (self.source(0), (size + 1).saturating_sub(bytes.into()).min(u32::MAX.into()) as u32);
        if let Some(lane) = lanes_in(offsets.test(|offset| offset >= end).wide_bits() & self.active).next() {
            let detail =
                format_args!("{bytes} bytes at {:#x} are outside the {size} of {name} storage", offsets.0[lane]);
            return Err(broken(Rule::Address, detail));
        }
        Ok(Places { addresses: offsets.zip(self.rows[base], u32::wrapping_add), lanes: self.active })
    }

    /// Offsets past a uniform buffer's end have no place.
    #[inline(always)]
    fn uniform(&self) -> Result<Places, Fault> {
        let (offsets, tables) = (self.source(0), self.context.tables);
        let mut places = Places { addresses: *offsets, lanes: 0 };
        for (index, lanes) in by_value(self.source(1), self.active) {
            let index = tables::within("uniform buffer", index, tables.state.uniform_buffer_count)?;
            let buffer =
                tables::record(self.context.job.memory, tables.draw.uniform_buffers, index, UniformBuffer::unpack)?;
            let (address, size) = (buffer.address, buffer.entries * UNIFORM_ENTRY_BYTES);
            let base = u32::try_from(address).map_err(|_| wild(Unmapped { address, len: size.into() }))?;
            places.addresses =
                Lanes::from_bits(lanes).select(offsets.map(|it| it.wrapping_add(base)), places.addresses);
            places.lanes |= offsets.test(|offset| offset < size).wide_bits() & lanes;
        }
        Ok(places)
    }

    #[inline(always)]
    fn places(&mut self, bytes: u32, effect: Effect) -> Result<Places, Fault> {
        let (segment, storage) = (self.send.operation.modifiers.get(), &self.context.tables.storage);
        let places = match segment {
            Segment::Global | Segment::Stream => self.global(self.active, bytes)?,
            Segment::Workgroup => {
                let size = if storage.instances() == 0 { 0 } else { storage.workgroup_bytes() };
                self.local("workgroup", Row::WORKGROUP_BASE, size, bytes)?
            }
            Segment::Thread => self.local("thread", Row::THREAD_BASE, storage.thread_bytes(), bytes)?,
            Segment::Uniform => self.uniform()?,
        };
        // Mesa aligns its spills and its wide loads of push constants only to words.
        let alignment = bytes.next_power_of_two().min(4);
        let misaligned = places.addresses.map(|address| address & (alignment - 1)).wide_bits() & places.lanes;
        if let Some(lane) = lanes_in(misaligned).next() {
            return Err(broken(Rule::Alignment, format_args!("{bytes} bytes at {:#x}", places.addresses.0[lane])));
        }
        if segment != Segment::Uniform {
            self.in_order(&places, bytes, effect)?;
        }
        Ok(places)
    }

    #[inline(always)]
    pub(super) fn in_order(&mut self, places: &Places, bytes: u32, effect: Effect) -> Result<(), Fault> {
        self.in_flight.add(Access { lanes: places.lanes, bytes, effect, slot: self.send.slot }, &places.addresses)
    }

    /// Takes out of `places` the lanes that are in the same buffer as its first.
    #[inline(always)]
    pub(super) fn next_buffer(&mut self, places: &mut Places, bytes: u32) -> Result<Option<(Span<'job>, u64)>, Fault> {
        let Some(first) = lanes_in(places.lanes).next() else { return Ok(None) };
        let (memory, address) = (self.context.job.memory, places.addresses.0[first].into());
        let span = *self.context.spans[self.site].seek(memory, address, bytes.into()).map_err(wild)?;
        let range = span.addresses();
        let (start, last) = (range.start as u32, (range.end - range.start) as u32 - bytes);
        let lanes = places.addresses.test(|address| address.wrapping_sub(start) <= last).wide_bits() & places.lanes;
        places.lanes &= !lanes;
        Ok(Some((span, lanes)))
    }
}

/// The first address, if each lane's is a word after its neighbour's.
#[inline(always)]
fn consecutive(addresses: &Lanes) -> Option<u64> {
    let first = addresses.0[0];
    let strays = Lanes::from_fn(|lane| addresses.0[lane] ^ first.wrapping_add(4 * lane as u32));
    (strays.wide_bits() == 0).then_some(first.into())
}

vectorised! {
    pub fn load(request: &mut Request) -> Result<(), Fault> {
        let modifiers = request.send.operation.modifiers;
        let bytes = u32::from(modifiers.get::<Bytes>().0);
        let mut places = request.places(bytes, Effect::Read)?;
        if places.lanes != request.active || !bytes.is_multiple_of(4) {
            clear(request, bytes, modifiers.get());
        }
        while let Some((span, lanes)) = request.next_buffer(&mut places, bytes)? {
            if bytes.is_multiple_of(4) {
                load_words(request, span, &places.addresses, lanes)?;
            } else {
                load_bytes(request, span, &places.addresses, lanes, bytes, modifiers.get())?;
            }
        }
        Ok(())
    }
}

/// Zeroes what a load writes.
#[inline(always)]
fn clear(request: &mut Request, bytes: u32, extend: Extend) {
    let written = if extend == Extend::Unextended { u128::MAX >> (128 - 8 * bytes) } else { u128::MAX };
    let active = Lanes::from_bits(request.active);
    for word in 0..request.send.staging.writes.into() {
        let row = request.staging(word);
        *row = row.zip(active, |old, active| old & !(active & (written >> (32 * word)) as u32));
    }
}

#[inline(always)]
fn load_words(request: &mut Request, span: Span, addresses: &Lanes, lanes: u64) -> Result<(), Fault> {
    let (mask, first) = (Lanes::from_bits(lanes), addresses.0[lanes.trailing_zeros() as usize % WIDTH]);
    // Idle lanes read what the first one does.
    let addresses = mask.select(*addresses, Lanes::splat(first));
    let is_uniform = addresses.map(|address| address ^ first).wide_bits() == 0;
    for word in 0..request.send.staging.writes {
        let (row, offset) = (request.staging(word.into()), 4 * u32::from(word));
        let to_span = offset.wrapping_sub(span.addresses().start as u32);
        if is_uniform {
            *row = mask.select(Lanes::splat(span.read(u64::from(first + offset))?), *row);
        } else if lanes.count_ones() > WIDTH as u32 / 4
            && let Some(values) = span.gather(&addresses.map(|address| address.wrapping_add(to_span)).0)
        {
            *row = mask.select(triskel_emu::Lanes(values), *row);
        } else {
            for lane in lanes_in(lanes) {
                row.0[lane] = span.read(u64::from(addresses.0[lane] + offset))?;
            }
        }
    }
    Ok(())
}

/// Adds the bytes to registers that [`clear`] has made room in.
#[inline(always)]
fn load_bytes(
    request: &mut Request,
    span: Span,
    addresses: &Lanes,
    lanes: u64,
    bytes: u32,
    extend: Extend,
) -> Result<(), Fault> {
    let sign = if extend == Extend::Sext { 1 << (8 * bytes - 1) } else { 0 };
    for word in 0..bytes.div_ceil(4) {
        let (row, len) = (request.staging(word as usize), (bytes - 4 * word).min(4) as u8);
        for lane in lanes_in(lanes) {
            let value = span.read_texel(u64::from(addresses.0[lane] + 4 * word), len)? as u32;
            row.0[lane] |= (value ^ sign).wrapping_sub(sign);
        }
    }
    Ok(())
}

vectorised! {
    pub fn store(request: &mut Request) -> Result<(), Fault> {
        let bytes = u32::from(request.send.operation.modifiers.get::<Bytes>().0);
        let mut places = request.places(bytes, Effect::Write)?;
        while let Some((span, lanes)) = request.next_buffer(&mut places, bytes)? {
            if bytes == 4 && lanes == u64::MAX && let Some(address) = consecutive(&places.addresses) {
                return Ok(span.write(address, request.staging(0).0)?);
            }
            for word in 0..bytes.div_ceil(4) {
                let row = request.staging(word as usize);
                let address = |lane: usize| u64::from(places.addresses.0[lane] + 4 * word);
                match bytes - 4 * word {
                    1 => lanes_in(lanes).try_for_each(|lane| span.write(address(lane), row.0[lane] as u8)),
                    2 => lanes_in(lanes).try_for_each(|lane| span.write(address(lane), row.0[lane] as u16)),
                    3 => lanes_in(lanes).try_for_each(|lane| span.write_texel(address(lane), 3, row.0[lane].into())),
                    _ => lanes_in(lanes).try_for_each(|lane| span.write(address(lane), row.0[lane])),
                }?;
            }
        }
        Ok(())
    }
}

vectorised! {
    /// Where the hardware gives two values for `atomic_finish` to combine, these are the old value and one that leaves
    /// it as it is.
    pub fn atomic(request: &mut Request) -> Result<(), Fault> {
        let (op, kind) = (request.send.operation.op, request.send.operation.modifiers.get::<Atomic>());
        let mut places = request.places(4, Effect::Atomic)?;
        let operands = if op == Op::AtomicOne { Lanes::splat(1) } else { *request.staging(0) };
        let expected = (op == Op::CompareExchange).then(|| *request.staging(1));
        let mut old = Lanes::splat(0);
        while let Some((span, lanes)) = request.next_buffer(&mut places, 4)? {
            for lane in lanes_in(lanes) {
                let update = |old| {
                    let matches = expected.as_ref().is_none_or(|expected| expected.0[lane] == old);
                    matches.then(|| shader::atomic(kind, old, operands.0[lane]))
                };
                let word = span.atomic(places.addresses.0[lane].into())?;
                old.0[lane] = word.fetch_update(SeqCst, SeqCst, update).unwrap_or_else(|unchanged| unchanged);
            }
        }
        let identity = Lanes::splat(match kind {
            Atomic::Smin => i32::MAX as u32,
            Atomic::Smax => i32::MIN as u32,
            Atomic::Umin | Atomic::BitAnd => u32::MAX,
            _ => 0,
        });
        let active = Lanes::from_bits(request.active);
        for (index, values) in [old, identity].into_iter().enumerate().take(request.send.staging.writes.into()) {
            let row = request.staging(index);
            *row = active.select(values, *row);
        }
        Ok(())
    }
}
