//! Buffer, global and scratch instructions.

use super::texels::Data;
use super::transfer::{Addresses, AtomicOperands, Global, Space, Transfer, merge};
use super::window::{Move, Window, try_move};
use crate::shader::{Broken, Unit, Wave, broken, lanes_of, not_emulated, step::scalars};
use crate::shader::{step::rows, wave::Row};
use bytemuck::Pod;
use std::array::from_fn;
use triskel_amd::descriptors::{Bounds, Buffer};
use triskel_amd::{ADDRESS_MASK, Generation, formats::TexelFormat, isa::*};

pub fn access(wave: &mut Wave, unit: &mut Unit, instruction: &Instruction) -> Result<(), Broken> {
    let mut global = Global { memory: unit.job.memory, span: unit.vector_span };
    let Instruction { src: [address, _, base, _], immediate, .. } = *instruction;
    let is_done = through_window(wave, &mut global, instruction).is_some();
    let everywhere = |addresses| Transfer { addresses, offset: 0, lanes: wave.exec() };
    match instruction.segment() {
        _ if is_done => {}
        Segment::Buffer => described(wave, &mut global, instruction)?,
        Segment::Global => {
            let (start, high) = match base {
                Operand::NONE => (0, wave.vgpr(address.plus(1))),
                _ => (wave.pair(base.0 as u8), &[0; 64]),
            };
            let (start, low) = (start.wrapping_add(immediate as u64), wave.vgpr(address));
            let addresses =
                from_fn(|lane| start.wrapping_add(u64::from(high[lane]) << 32 | u64::from(low[lane])) & ADDRESS_MASK);
            plain(everywhere(&addresses), wave, &mut global, instruction)?
        }
        Segment::Scratch => {
            let start = wave.offset(base).wrapping_add(immediate as u32);
            let offsets = if address.is_some() { wave.vgpr(address) } else { &[0; 64] };
            let addresses = from_fn(|lane| (lane as u64) << 32 | u64::from(start.wrapping_add(offsets[lane])));
            let base = wave.pair(wave.isa.generation().pick(Operand::FLAT_SCRATCH.0 as u8, scalars::FLAT_SCRATCH))
                & ADDRESS_MASK;
            let (size, lax) = (unit.launch.scratch_bytes.into(), unit.job.gpu.options.lax);
            let mut scratch = Scratch { global: &mut global, base, lanes: wave.isa.lanes().into(), size, lax };
            plain(everywhere(&addresses), wave, &mut scratch, instruction)?
        }
    }
    unit.vector_span = global.span;
    Ok(())
}

/// An access without a format.
fn plain(transfer: Transfer, wave: &mut Wave, space: &mut impl Space, instruction: &Instruction) -> Result<(), Broken> {
    let (dst, data, words) = (instruction.dst[0], instruction.src[1], instruction.src_size(wave.isa, 1));
    match (Move::of(wave, instruction), instruction.op.access()) {
        (Some(what), _) => transfer.carry_out(wave, space, what),
        (None, Access::Atomic(kind)) => transfer.atomic(wave, space, AtomicOperands::adjacent(kind, dst, data, words)),
        _ => Ok(()),
    }
}

/// Tries the quick way, which needs an address in SGPRs or a buffer that is checked by the byte.
fn through_window(wave: &mut Wave, global: &mut Global, instruction: &Instruction) -> Option<()> {
    let Instruction { flags, src: [address, _, resource, scalar], immediate, .. } = *instruction;
    let what = Move::of(wave, instruction)?;
    let (start, len, more) = match instruction.segment() {
        Segment::Global if resource.is_some() => {
            (wave.pair(resource.0 as u8).wrapping_add(immediate as u64), u32::MAX, 0)
        }
        Segment::Buffer if !flags.contains(Flags::IDXEN) => {
            let (generation, scalar) = (wave.isa.generation(), wave.offset(scalar));
            let buffer = Buffer::unpack(generation, &wave.descriptor(resource)).ok()?;
            let is_plain =
                bounds(generation, &buffer, false) == Some(Bounds::Bytes) && !buffer.add_lane && !buffer.interleaved;
            is_plain.then(|| {
                (buffer.address + u64::from(scalar), buffer.records.saturating_sub(scalar), immediate as u32)
            })?
        }
        _ => return None,
    };
    let start = start & ADDRESS_MASK;
    let window = Window::at(*global.span.seek(global.memory, start, 1).ok()?, start, len)?;
    let offsets = if address.is_some() { wave.rows[rows::of(address)] } else { Row::default() };
    try_move(wave, window, &offsets, more, what).then_some(())
}

/// How a buffer is checked, unless it has no format and so nothing is within it.
fn bounds(generation: Generation, buffer: &Buffer, indexed: bool) -> Option<Bounds> {
    match generation {
        Generation::Gfx9 if buffer.format >> 3 == 0 => None,
        Generation::Gfx9 => Some(if indexed && buffer.stride != 0 { Bounds::Index } else { Bounds::Bytes }),
        Generation::Gfx10 => (buffer.format != 0).then_some(buffer.bounds),
    }
}

/// Where each lane of a buffer instruction is.
struct Located {
    addresses: Addresses,
    /// The bytes from there on that are within bounds.
    room: [u32; 64],
    active: u64,
}

impl Located {
    fn new(wave: &Wave, instruction: &Instruction, buffer: &Buffer) -> Located {
        let Instruction { flags, src: [address, _, _, scalar], immediate, .. } = *instruction;
        let indexed = flags.contains(Flags::IDXEN);
        let indices = if indexed { wave.vgpr(address) } else { &[0; 64] };
        let offsets = if flags.contains(Flags::OFFEN) { wave.vgpr(address.plus(indexed.into())) } else { &[0; 64] };
        let index = |lane: usize| indices[lane].wrapping_add(if buffer.add_lane { lane as u32 } else { 0 });
        let offset = |lane: usize| offsets[lane].wrapping_add(immediate as u32);
        let (scalar, Buffer { records, stride, .. }) = (wave.offset(scalar), *buffer);
        let all_if = |inside: bool| if inside { u32::MAX } else { 0 };
        let room = match bounds(wave.isa.generation(), buffer, indexed) {
            None => [0; 64],
            Some(Bounds::Bytes) => from_fn(|lane| records.saturating_sub(scalar).saturating_sub(offset(lane))),
            Some(Bounds::Index) => from_fn(|lane| all_if(index(lane) < records)),
            Some(Bounds::IndexAndOffset) => from_fn(|lane| all_if(index(lane) < records && offset(lane) < stride)),
            Some(Bounds::Unchecked) => [all_if(records != 0); 64],
        };
        let start = buffer.address + u64::from(scalar);
        let addresses = from_fn(|lane| {
            (start + u64::from(index(lane)) * u64::from(stride) + u64::from(offset(lane))) & ADDRESS_MASK
        });
        Located { addresses, room, active: wave.exec() }
    }

    /// The active lanes for which `bytes` at `offset` are within bounds.
    fn within(&self, offset: u32, bytes: u32) -> Transfer<'_> {
        let inside = self
            .room
            .iter()
            .enumerate()
            .fold(0, |mask, (lane, &room)| mask | u64::from(room >= offset + bytes) << lane);
        Transfer { addresses: &self.addresses, offset: offset.into(), lanes: inside & self.active }
    }
}

fn described(wave: &mut Wave, global: &mut Global, instruction: &Instruction) -> Result<(), Broken> {
    let isa = wave.isa;
    let buffer = Buffer::unpack(isa.generation(), &wave.descriptor(instruction.src[2]))?;
    if buffer.interleaved {
        return Err(not_emulated("an interleaved buffer"));
    }
    let located = Located::new(wave, instruction, &buffer);
    let Some(what @ Move { piece, half, words, .. }) = Move::of(wave, instruction) else {
        return plain(located.within(0, 4 * instruction.dst_size(isa, 0)), wave, global, instruction);
    };
    let bytes = match piece {
        Piece::Texel(count) => {
            return formatted(wave, global, instruction, &buffer, &located, Data::first(count, half != Half::Whole));
        }
        Piece::U8 | Piece::I8 => 1,
        Piece::U16 | Piece::I16 => 2,
        _ => 4 * words,
    };
    let whole = located.within(0, bytes);
    if whole.lanes == located.active {
        return plain(whole, wave, global, instruction);
    }
    // Each word is checked on its own. Out of bounds, a load gives zero and a store is dropped.
    for word in 0..words {
        let transfer = located.within(4 * word, bytes.min(4));
        let register = what.register.plus(word);
        if what.is_load {
            let row = wave.vgpr_mut(register);
            lanes_of(located.active & !transfer.lanes).for_each(|lane| row[lane] = merge(row[lane], half, 0));
        }
        transfer.carry_out(wave, global, Move { register, words: 1, ..what })?;
    }
    Ok(())
}

fn formatted(
    wave: &mut Wave,
    global: &mut Global,
    instruction: &Instruction,
    buffer: &Buffer,
    located: &Located,
    data: Data,
) -> Result<(), Broken> {
    let format = TexelFormat::from_buffer_code(wave.isa.generation(), buffer.format);
    if format.is_none() && located.within(0, 1).lanes != 0 {
        return Err(broken(
            Rule::Descriptor,
            format_args!("buffer format {} is reserved, or not emulated", buffer.format),
        ));
    }
    let format = format.unwrap_or(TexelFormat::all()[0]).texel;
    let (inside, size) = (located.within(0, format.bytes.into()).lanes, format.bytes);
    for lane in lanes_of(located.active) {
        let address = Some(located.addresses[lane]).filter(|_| inside >> lane & 1 != 0);
        if instruction.dst[0].is_some() {
            let texel = match address {
                Some(address) => format.unpack(global.at(address, size.into())?.read_texel(address, size)?),
                None => [0; 4],
            };
            data.put(wave, instruction.dst[0], lane, buffer.swizzle.apply(texel, format.one()), format.numeric);
        } else if let Some(address) = address {
            let bits = format.pack(buffer.swizzle.undo(data.take(wave, instruction.src[1], lane, format.numeric)));
            global.at(address, size.into())?.write_texel(address, size, bits)?;
        }
    }
    Ok(())
}

/// The lanes' private memory, which is interleaved word by word. An address is the lane, then 32 bits of offset.
/// As in LDS, a load out of range gives zero.
struct Scratch<'a, 'b> {
    global: &'a mut Global<'b>,
    base: u64,
    lanes: u64,
    size: u64,
    lax: bool,
}

impl Scratch<'_, '_> {
    /// Where the byte at `more` past an address is, if that is in range.
    #[inline(always)]
    fn locate(&self, address: u64, more: usize) -> Option<u64> {
        let offset = (address & 0xffff_ffff) + more as u64;
        (offset < self.size).then(|| self.base + (offset / 4 * self.lanes + (address >> 32)) * 4 + offset % 4)
    }

    #[inline(always)]
    fn read_parts<P: Pod>(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), Broken> {
        for (index, part) in bytes.chunks_exact_mut(size_of::<P>()).enumerate() {
            if let Some(place) = self.locate(address, index * size_of::<P>()) {
                part.copy_from_slice(bytemuck::bytes_of(&self.global.read::<P>(place)?));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn write_parts<P: Pod>(&mut self, address: u64, bytes: &[u8]) -> Result<(), Broken> {
        for (index, part) in bytes.chunks_exact(size_of::<P>()).enumerate() {
            match self.locate(address, index * size_of::<P>()) {
                Some(place) => self.global.write::<P>(place, bytemuck::pod_read_unaligned(part))?,
                None if self.lax => {}
                None => {
                    return Err(broken(
                        Rule::ScratchRange,
                        format_args!("offset {} of {} bytes", address as u32, self.size),
                    ));
                }
            }
        }
        Ok(())
    }
}

impl Space for Scratch<'_, '_> {
    #[inline(always)]
    fn read<T: Pod>(&mut self, address: u64) -> Result<T, Broken> {
        let mut value = T::zeroed();
        let bytes = bytemuck::bytes_of_mut(&mut value);
        let in_words = (address | bytes.len() as u64).is_multiple_of(4);
        if in_words { self.read_parts::<u32>(address, bytes) } else { self.read_parts::<u8>(address, bytes) }
            .map(|()| value)
    }

    #[inline(always)]
    fn write<T: Pod>(&mut self, address: u64, value: T) -> Result<(), Broken> {
        let bytes = bytemuck::bytes_of(&value);
        let in_words = (address | bytes.len() as u64).is_multiple_of(4);
        if in_words { self.write_parts::<u32>(address, bytes) } else { self.write_parts::<u8>(address, bytes) }
    }
}
