//! Loads, stores and atomics.

mod buffers;
mod images;
mod lds;
mod sampling;
mod texels;
mod transfer;
mod window;

pub use images::Textures;

use super::{Broken, Unit, Wave, program::Site, scalar};
use crate::clock;
use std::sync::atomic::{Ordering, fence};
use triskel_amd::{ADDRESS_MASK, descriptors::Buffer, isa::*};

/// The part of its destination that a load writes.
pub fn half(instruction: &Instruction) -> Half {
    match instruction.op.access() {
        Access::Load(Piece::Texel(2..), _) => Half::Whole,
        Access::Load(_, half) => half,
        _ => Half::Whole,
    }
}

#[inline(never)]
pub fn access(wave: &mut Wave, unit: &mut Unit, site: &Site) -> Result<(), Broken> {
    let instruction = &site.instruction;
    let Some(event) = instruction.event() else {
        // There are no caches to invalidate, but the host's cores must not reorder accesses around this.
        fence(Ordering::SeqCst);
        return Ok(());
    };
    let lanes = wave.exec();
    match instruction.op.format() {
        Format::Smem => load_scalars(wave, unit, instruction)?,
        _ if lanes == 0 => {}
        Format::Ds => lds::access(wave, unit, instruction)?,
        Format::Vmem => buffers::access(wave, unit, instruction)?,
        _ => images::access(wave, unit, instruction)?,
    }
    wave.pending.issue(event, half(instruction), lanes, site.writes);
    unit.counters.memory_operations += 1;
    Ok(())
}

fn load_scalars(wave: &mut Wave, unit: &mut Unit, instruction: &Instruction) -> Result<(), Broken> {
    let Instruction { op, dst, src, immediate, .. } = *instruction;
    let dst = scalar::destination(dst[0]);
    if op.access() == Access::None {
        wave.set_pair(dst, clock(unit.job.generation));
        return Ok(());
    }
    let offset = (i64::from(wave.offset(src[1])) + i64::from(immediate)) as u64 & !3;
    let size = match op.sources()[0] {
        Type::X4 => Buffer::unpack(unit.job.generation, &wave.descriptor(src[0]))
            .map(|it| u64::from(it.records) * u64::from(it.stride.max(1)))?,
        _ => u64::MAX,
    };
    let address = wave.pair(src[0].0 as u8).wrapping_add(offset) & ADDRESS_MASK & !3;
    let count = if dst == scalar::destination(Operand::NULL) { 0 } else { instruction.dst_size(wave.isa, 0) };
    for word in 0..u64::from(count) {
        let (at, inside) = (address + 4 * word, size == u64::MAX || offset + 4 * word + 4 <= size);
        let value = if inside { unit.scalar_span.seek(unit.job.memory, at, 4)?.read(at)? } else { 0 };
        wave.set_scalar(dst + word as u8, value);
    }
    Ok(())
}
