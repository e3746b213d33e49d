//! The local data share. Past the allocation, the hardware reads zero and drops writes. Compilers rely on the first
//! when they load ahead of a branch, but the second can only lose data, so it breaks a rule.

use super::transfer::{AtomicOperands, Space, Transfer};
use super::window::{Move, Window, try_move};
use crate::shader::{Broken, Unit, Wave, broken, crossing, lanes_of, step::scalars};
use crate::shader::{step::rows, wave::Row};
use bytemuck::Pod;
use std::sync::atomic::Ordering::Relaxed;
use triskel_amd::isa::*;

struct Lds<'a> {
    window: Window<'a>,
    lax: bool,
}

impl Space for Lds<'_> {
    fn read<T: Pod>(&mut self, address: u64) -> Result<T, Broken> {
        let mut value = T::zeroed();
        for (byte, at) in bytemuck::bytes_of_mut(&mut value).iter_mut().zip(address as u32 as usize..) {
            *byte = self.window.words.get(at / 4).map_or(0, |word| word.load(Relaxed).to_le_bytes()[at % 4]);
        }
        Ok(value)
    }

    fn write<T: Pod>(&mut self, address: u64, value: T) -> Result<(), Broken> {
        for (&byte, at) in bytemuck::bytes_of(&value).iter().zip(address as u32 as usize..) {
            match self.window.words.get(at / 4) {
                Some(word) => {
                    let shift = at % 4 * 8;
                    word.store(word.load(Relaxed) & !(0xff << shift) | u32::from(byte) << shift, Relaxed)
                }
                None if self.lax => {}
                None => return Err(broken(Rule::LdsRange, format_args!("offset {at} of {} bytes", self.window.len))),
            }
        }
        Ok(())
    }
}

impl Lds<'_> {
    fn transfer(&mut self, wave: &mut Wave, addresses: &Row, offset: u32, what: Move) -> Result<(), Broken> {
        if try_move(wave, self.window, addresses, offset, what) {
            return Ok(());
        }
        Transfer { addresses: &addresses.0.map(u64::from), offset: offset.into(), lanes: wave.exec() }
            .carry_out(wave, self, what)
    }
}

pub fn access(wave: &mut Wave, unit: &mut Unit, instruction: &Instruction) -> Result<(), Broken> {
    let Instruction { op, dst: [dst, _], src, immediate, .. } = *instruction;
    let lds =
        &mut Lds { window: Window { words: &unit.lds, len: unit.launch.lds_bytes }, lax: unit.job.gpu.options.lax };
    let (offset, m0) = (immediate as u32, wave.scalar(scalars::M0) & 0xffff);
    let addresses = match op {
        Op::ds_append | Op::ds_consume => return count_lanes(wave, lds, instruction),
        Op::ds_read_addtid_b32 | Op::ds_write_addtid_b32 => Row::from_fn(|lane| m0 + 4 * lane as u32),
        _ => wave.rows[rows::of(src[0])],
    };
    match (Move::of(wave, instruction), op.access()) {
        (Some(what), _) if op == Op::ds_write_addtid_b32 => {
            lds.transfer(wave, &addresses, offset, Move { register: src[0], words: 1, ..what })
        }
        (Some(what @ Move { piece: Piece::Pair(stride), is_load, .. }), _) => {
            let words = if is_load { what.words / 2 } else { what.words };
            // Of two stores to one place, the first wins.
            [1, 0].into_iter().try_for_each(|index: u32| {
                let register = if is_load { dst.plus(index * words) } else { src[1 + index as usize] };
                let offset = (offset >> (8 * index) & 0xff) * u32::from(stride) * 4 * words;
                lds.transfer(wave, &addresses, offset, Move { register, piece: Piece::Words, words, ..what })
            })
        }
        (Some(what), _) => lds.transfer(wave, &addresses, offset, what),
        (None, Access::Atomic(kind)) => {
            let data = if kind == Atomic::CompareSwap { src[2] } else { src[1] };
            let operands =
                AtomicOperands { kind, is_wide: instruction.src_size(wave.isa, 1) == 2, dst, data, expected: src[1] };
            Transfer { addresses: &addresses.0.map(u64::from), offset: offset.into(), lanes: wave.exec() }
                .atomic(wave, lds, operands)
        }
        _ => {
            crossing::through_lds(wave, instruction);
            Ok(())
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
