//! Moving bits within and between words.

use arrayvec::ArrayVec;
use triskel_ir::{Alu, Builder, Type, Value};

#[inline]
pub(crate) fn sign_extend(b: &mut Builder, word: Value, bits: u8) -> Value {
    if bits >= 32 { word } else { b.sbitextract(word, 0u32, u32::from(bits)) }
}

/// A boolean as 0 or 1; a word as it is.
#[inline]
pub(crate) fn as_word(b: &mut Builder, value: Value) -> Value {
    if b.shader().ty(value) == Type::Bool { b.select(value, 1u32, 0u32) } else { value }
}

/// Regroups pieces of `from` bits, lowest first, into pieces of `to` bits. Each piece is extended with zeros, and
/// one of 64 bits is already two words.
#[inline]
pub(crate) fn repack(b: &mut Builder, pieces: &[Value], from: u8, to: u8) -> ArrayVec<Value, 8> {
    let (from, to) = (u32::from(from.min(32)), u32::from(to.min(32)));
    let mut result = ArrayVec::new();
    if from == to {
        result.extend(pieces.iter().copied());
    } else if from < to {
        result.extend(pieces.chunks((to / from) as usize).map(|group| join(b, group, from)));
    } else {
        for &piece in pieces {
            result.extend((0..from).step_by(to as usize).map(|offset| {
                let shifted = b.ushr(piece, offset);
                if offset + to == from { shifted } else { b.and(shifted, (1u32 << to) - 1) }
            }));
        }
    }
    result
}

fn join(b: &mut Builder, pieces: &[Value], bits: u32) -> Value {
    let shader = b.shader();
    let rounded = |half| shader.matches(half, Alu::PackHalves).filter(|&[_, rest]| shader.constant(rest) == Some(0));
    if let (&[low, high], 16) = (pieces, bits)
        && let (Some([low, _]), Some([high, _])) = (rounded(low), rounded(high))
    {
        return b.packhalves(low, high);
    }
    pieces[1..].iter().zip(1..).fold(pieces[0], |word, (&piece, index)| {
        let shifted = b.shl(piece, index * bits);
        b.or(word, shifted)
    })
}

pub(super) fn insert_field(b: &mut Builder, [base, field, offset, count]: [Value; 4]) -> Value {
    let ones = b.ubitextract(u32::MAX, 0u32, count);
    let (mask, field) = (b.shl(ones, offset), b.shl(field, offset));
    let outside = b.not(mask);
    let (kept, inserted) = (b.and(base, outside), b.and(field, mask));
    b.or(kept, inserted)
}

/// Gives -1 for zero, as does [`find_lowest_bit`].
pub(crate) fn find_highest_bit(b: &mut Builder, word: Value) -> Value {
    let zeros = b.leadingzeros(word);
    b.isub(31u32, zeros)
}

pub(crate) fn find_lowest_bit(b: &mut Builder, word: Value) -> Value {
    let negated = b.isub(0u32, word);
    let lowest = b.and(word, negated);
    find_highest_bit(b, lowest)
}
