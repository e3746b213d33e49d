//! The quick way for a load or store: all lanes are aligned, and within one run of words that is checked once.

use super::transfer::merge;
use crate::shader::{Wave, lanes_of, step::rows, wave::Row};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use triskel_amd::isa::{Access, Half, Instruction, Operand, Piece};
use triskel_emu::Span;

/// Memory from some address on.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub words: &'a [AtomicU32],
    /// How many bytes may be reached.
    pub len: u32,
}

impl<'a> Window<'a> {
    /// At most `len` bytes from an aligned address.
    #[inline]
    pub fn at(span: Span<'a>, address: u64, len: u32) -> Option<Window<'a>> {
        let (start, words) = span.words();
        let words = words.get((address.checked_sub(start)? / 4) as usize..).filter(|_| address.is_multiple_of(4))?;
        Some(Window { words, len: (4 * words.len() as u64).min(len.into()) as u32 })
    }
}

/// A load into `register`, or a store from it.
#[derive(Clone, Copy)]
pub struct Move {
    pub is_load: bool,
    pub register: Operand,
    pub piece: Piece,
    pub half: Half,
    pub words: u32,
}

impl Move {
    /// For a load or store that has its data in `src[1]`.
    #[inline]
    pub fn of(wave: &Wave, instruction: &Instruction) -> Option<Move> {
        let (is_load, piece, half, register, words) = match instruction.op.access() {
            Access::Load(piece, half) => (true, piece, half, instruction.dst[0], instruction.dst_size(wave.isa, 0)),
            Access::Store(piece, half) => (false, piece, half, instruction.src[1], instruction.src_size(wave.isa, 1)),
            _ => return None,
        };
        Some(Move { is_load, register, piece, half, words })
    }
}

triskel_emu::vectorised! {
    /// Each lane is at its offset plus `more`. Gives false, having done nothing, unless all can go this way.
    pub fn try_move(wave: &mut Wave, window: Window, offsets: &Row, more: u32, what: Move) -> bool {
        let (bytes, is_signed) = match what.piece {
            Piece::Words => (4 * what.words, false),
            Piece::U8 | Piece::I8 if what.is_load => (1, what.piece == Piece::I8),
            Piece::U16 | Piece::I16 if what.is_load => (2, what.piece == Piece::I16),
            _ => return false,
        };
        let (lanes, active) = (wave.exec(), Row::from_bits(wave.exec()));
        let offsets = offsets.zip(active, |offset, active| offset.wrapping_add(more) & active);
        let (mut highest, mut bits) = (0, 0);
        for offset in offsets.0 {
            (highest, bits) = (highest.max(offset), bits | offset);
        }
        if bits & (bytes.min(4) - 1) != 0 || window.len.checked_sub(bytes).is_none_or(|last| highest > last) {
            return false;
        }
        let (indices, count) = (offsets.map(|offset| offset / 4), 64 - lanes.leading_zeros() as usize);
        for word in 0..what.words as usize {
            let (row, words) = (&mut wave.rows[rows::of(what.register) + word], &window.words[word..]);
            if !what.is_load {
                lanes_of(lanes).for_each(|lane| words[indices.0[lane] as usize].store(row.0[lane], Relaxed));
                continue;
            }
            let mut loaded = Row::default();
            for (value, &index) in loaded.0.iter_mut().zip(&indices.0).take(count) {
                *value = words[index as usize].load(Relaxed);
            }
            if bytes < 4 {
                let unused = 32 - 8 * bytes;
                let extend = |top: u32| if is_signed { (top as i32 >> unused) as u32 } else { top >> unused };
                let parts = loaded.zip(offsets, |word, offset| extend(word >> (offset % 4 * 8) << unused));
                loaded = row.zip(parts, |old, part| merge(old, what.half, part));
            }
            *row = active.select(loaded, *row);
        }
        true
    }
}
