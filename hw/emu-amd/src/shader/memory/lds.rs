//! The local data share. Past the allocation, the hardware reads zero and drops writes. Compilers rely on the first
//! when they load ahead of a branch, but the second can only lose data, so it breaks a rule.

use super::transfer::{AtomicOperands, Space, Transfer};
use crate::shader::{Broken, Unit, Wave, broken, crossing, lanes_of, step::scalars};
use bytemuck::Pod;
use triskel_amd::isa::*;

struct Lds<'a> {
    bytes: &'a mut [u8],
    lax: bool,
}

impl Space for Lds<'_> {
    #[inline(always)]
    fn read<T: Pod>(&mut self, address: u64) -> Result<T, Broken> {
        let start = address as u32 as usize;
        Ok(match self.bytes.get(start..start + size_of::<T>()) {
            Some(bytes) => bytemuck::pod_read_unaligned(bytes),
            None => {
                let (mut value, rest) = (T::zeroed(), self.bytes.get(start..).unwrap_or_default());
                bytemuck::bytes_of_mut(&mut value)[..rest.len()].copy_from_slice(rest);
                value
            }
        })
    }

    #[inline(always)]
    fn write<T: Pod>(&mut self, address: u64, value: T) -> Result<(), Broken> {
        let (start, size) = (address as u32 as usize, self.bytes.len());
        match self.bytes.get_mut(start..start + size_of::<T>()) {
            Some(bytes) => bytes.copy_from_slice(bytemuck::bytes_of(&value)),
            None if self.lax => {}
            None => return Err(broken(Rule::LdsRange, format_args!("offset {start} of {size} bytes"))),
        }
        Ok(())
    }
}

pub fn access(wave: &mut Wave, unit: &mut Unit, instruction: &Instruction) -> Result<(), Broken> {
    let Instruction { op, dst: [dst, _], src, immediate, .. } = *instruction;
    let lds = &mut Lds { bytes: bytemuck::cast_slice_mut(&mut unit.lds), lax: unit.job.gpu.options.lax };
    let (isa, m0) = (wave.isa, u64::from(wave.scalar(scalars::M0) & 0xffff));
    let (addresses, data) = match op {
        Op::ds_append | Op::ds_consume => return count_lanes(wave, lds, instruction),
        Op::ds_read_addtid_b32 | Op::ds_write_addtid_b32 => (std::array::from_fn(|lane| m0 + 4 * lane as u64), 0),
        _ => (wave.vgpr(src[0]).map(u64::from), 1),
    };
    let transfer = Transfer { addresses: &addresses, offset: immediate as u64, lanes: wave.exec() };
    let one_of_pair = |index: u32, stride: u8, words: u32| Transfer {
        offset: u64::from((immediate as u32 >> (8 * index) & 0xff) * u32::from(stride) * 4 * words),
        ..transfer
    };
    match op.access() {
        Access::None => {
            crossing::through_lds(wave, instruction);
            Ok(())
        }
        Access::Load(Piece::Pair(stride), half) => {
            let words = instruction.dst_size(isa, 0) / 2;
            (0..2).try_for_each(|index| {
                one_of_pair(index, stride, words).load(wave, lds, dst.plus(index * words), Piece::Words, half, words)
            })
        }
        Access::Store(Piece::Pair(stride), half) => {
            let words = instruction.src_size(isa, 1);
            // With equal offsets, only the first value is written.
            (0..2).rev().try_for_each(|index| {
                one_of_pair(index, stride, words).store(wave, lds, src[1 + index as usize], Piece::Words, half, words)
            })
        }
        Access::Load(piece, half) => transfer.load(wave, lds, dst, piece, half, instruction.dst_size(isa, 0)),
        Access::Store(piece, half) => {
            transfer.store(wave, lds, src[data], piece, half, instruction.src_size(isa, data))
        }
        Access::Atomic(kind) => {
            let data = if kind == Atomic::CompareSwap { src[2] } else { src[1] };
            transfer.atomic(
                wave,
                lds,
                AtomicOperands { kind, is_wide: instruction.src_size(isa, 1) == 2, dst, data, expected: src[1] },
            )
        }
    }
}

fn count_lanes(wave: &mut Wave, lds: &mut Lds, instruction: &Instruction) -> Result<(), Broken> {
    let (exec, count) = (wave.exec(), u64::from(wave.exec().count_ones()));
    let change = if instruction.op == Op::ds_append { count } else { count.wrapping_neg() };
    let old = lds.update(instruction.immediate as u64, false, |old| old.wrapping_add(change))?;
    lanes_of(exec).for_each(|lane| wave.vgpr_mut(instruction.dst[0])[lane] = old as u32);
    Ok(())
}
