//! How a clause's header, tuples and constants are cut up among its quadwords.

use super::{
    constants::{Constant, are_literal, free_constant, pair_modifier},
    ports::Ports,
    *,
};
use arrayvec::ArrayVec;

/// The things to be stored are numbered: the tuples, then these.
const HEADER: usize = MAX_TUPLES;
/// The constant that some tuple counts have room for, without its low four bits, and how it is read.
const FREE: usize = HEADER + 1;
const FREE_MODIFIER: usize = FREE + 1;
type Items = [u128; FREE_MODIFIER + 1];

/// Bits of an item, from `.1` up, `.2` of them, which stand at bit `.3` of a quadword.
#[derive(Clone, Copy)]
struct Piece(usize, u32, u32, u32);

/// A quadword's tag, and the pieces in it. Its other bits are zero.
struct Format(u8, &'static [Piece]);

/// The bit of a tag that ends the clause. Only the last quadword of tuples and those of constants have it.
const END: u128 = 0x40;
const RELATIVE: u64 = 4;

const fn body(tuple: usize) -> Piece {
    Piece(tuple, 0, 75, 8)
}
const fn top(tuple: usize, at: u32) -> Piece {
    Piece(tuple, 75, 3, at)
}
const fn head(tuple: usize) -> Piece {
    Piece(tuple, 0, 45, 83)
}
const fn tail(tuple: usize) -> Piece {
    Piece(tuple, 45, 30, 83)
}

const START: &[Piece] = &[body(0), top(0, 0), Piece(HEADER, 0, 45, 83)];
const FIRST: Format = Format(0x28, START);
const SECOND: Format = Format(0x20, &[body(1), top(1, 0), head(2)]);
const FOURTH: &[Piece] = &[body(3), tail(2), top(3, 122), top(2, 125)];
const THIRD: Format = Format(0x01, FOURTH);
const FIFTH: Format = Format(0x60, &[body(4), top(4, 0), head(5)]);
const FREE_WHOLE: Piece = Piece(FREE, 0, 60, 8);
const MODIFIER: Piece = Piece(FREE_MODIFIER, 0, 4, 68);
const FREE_LOW: Piece = Piece(FREE, 0, 15, 113);
const FREE_HIGH: Piece = Piece(FREE, 15, 45, 83);

/// For each number of tuples: their quadwords, and the tags of the constant pairs that may follow.
const SHAPES: [(&[Format], &[u8]); MAX_TUPLES] = [
    (&[Format(0x08, START)], &[0x30]),
    (&[FIRST, Format(0x03, &[body(1), top(1, 125)])], &[0x31]),
    (&[FIRST, SECOND, Format(0x04, &[FREE_WHOLE, MODIFIER, tail(2), top(2, 125)])], &[0x33]),
    (&[FIRST, SECOND, Format(0x05, FOURTH)], &[0x32, 0x35]),
    (
        &[
            FIRST,
            SECOND,
            Format(0x80, &[body(3), top(3, 3), tail(2), top(2, 0), FREE_LOW]),
            Format(0x10, &[body(4), top(4, 0), FREE_HIGH]),
        ],
        &[0x34, 0x38],
    ),
    (&[FIRST, SECOND, THIRD, FIFTH, Format(0x06, &[FREE_WHOLE, MODIFIER, tail(5), top(5, 125)])], &[0x37, 0x3b, 0x3e]),
    (&[FIRST, SECOND, THIRD, FIFTH, Format(0x07, &[body(6), tail(5), top(6, 122), top(5, 125)])], &[0x36, 0x3a, 0x3d]),
    (
        &[
            FIRST,
            SECOND,
            THIRD,
            FIFTH,
            Format(0xc0, &[body(6), top(6, 3), tail(5), top(5, 0), FREE_LOW]),
            Format(0x18, &[body(7), top(7, 0), FREE_HIGH]),
        ],
        &[0x39, 0x3c],
    ),
];

const fn mask(width: u32) -> u128 {
    (1 << width) - 1
}

impl Format {
    fn pack(&self, items: &Items) -> u128 {
        let piece = |&Piece(item, from, width, to): &Piece| (items[item] >> from & mask(width)) << to;
        self.1.iter().map(piece).fold(self.0.into(), |quadword, bits| quadword | bits)
    }

    /// Whether the quadword has this format.
    fn unpack(&self, mut quadword: u128, items: &mut Items) -> bool {
        for &Piece(item, from, width, to) in self.1 {
            items[item] |= (quadword >> to & mask(width)) << from;
            quadword &= !(mask(width) << to);
        }
        quadword == self.0.into()
    }
}

impl Placed {
    /// Its size in bytes.
    pub fn size(&self) -> usize {
        (SHAPES[self.tuples.len() - 1].0.len() + self.pairs().len()) * QUADWORD
    }

    fn pairs(&self) -> &[[Constant; 2]] {
        self.constants[usize::from(free_constant(self.tuples.len()).is_some())..].as_chunks().0
    }

    /// Appends its quadwords.
    pub fn encode(&self, code: &mut Vec<u8>) -> Result<(), Rule> {
        let mut items = Items::default();
        for (index, tuple) in self.tuples.iter().enumerate() {
            let ports = u128::from(tuple.ports.encode(index == 0)?);
            items[index] = ports | u128::from(tuple.fma) << 35 | u128::from(tuple.add) << 58;
        }
        items[HEADER] = self.header.pack().iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte));
        if let Some(first) = self.constants.first() {
            items[FREE] = (first.bits >> 4).into();
            items[FREE_MODIFIER] = if first.relative { RELATIVE.into() } else { 0 };
        }
        let (formats, tags) = SHAPES[self.tuples.len() - 1];
        let pairs = self.pairs().iter().zip(tags).map(|([first, second], &tag)| {
            let marker = if first.relative { (second.bits >> 60 << 60).wrapping_add(RELATIVE << 60) } else { 0 };
            u128::from(tag) | u128::from((first.bits | marker) >> 4) << 8 | u128::from(second.bits >> 4) << 68
        });
        let start = code.len();
        code.extend(formats.iter().map(|format| format.pack(&items)).chain(pairs).flat_map(u128::to_le_bytes));
        code[start + self.size() - QUADWORD] |= END as u8;
        Ok(())
    }

    /// The clause that `code` starts with.
    pub fn decode(code: &[u8]) -> Result<Placed, Rule> {
        let quadwords = code.as_chunks::<QUADWORD>().0.iter().map(|bytes| u128::from_le_bytes(*bytes));
        let quadwords: ArrayVec<u128, { PREFETCH / QUADWORD }> = quadwords.take(PREFETCH / QUADWORD).collect();
        let (count, items) =
            (1..=MAX_TUPLES).find_map(|count| Some((count, unpack(count, &quadwords)?))).ok_or(Rule::Encoding)?;

        let header = items[HEADER].to_le_bytes();
        let header = header.first_chunk().ok_or(Rule::Encoding)?;
        let mut placed =
            Placed { header: Header::unpack(header)?, tuples: ArrayVec::new(), constants: ArrayVec::new() };
        if placed.header.pack() != *header {
            return Err(Rule::Encoding);
        }
        for (index, &bits) in items[..count].iter().enumerate() {
            let ports = Ports::decode((bits & mask(35)) as u64, index == 0)?;
            placed.tuples.push(PlacedTuple { ports, fma: (bits >> 35 & mask(23)) as u32, add: (bits >> 58) as u32 });
        }
        if free_constant(count).is_some() {
            let modifier = items[FREE_MODIFIER] as u64;
            placed.constants.push(constant((items[FREE] as u64) << 4, are_literal(modifier << 60, 0), modifier)?);
        }
        let (formats, tags) = SHAPES[count - 1];
        let mut tags = tags.iter();
        let mut position = formats.len();
        while quadwords[position - 1] & END == 0 {
            let tagged = |quadword: &&u128| tags.next().is_some_and(|&tag| **quadword & 0xff & !END == tag.into());
            let quadword = quadwords.get(position).filter(tagged).ok_or(Rule::Encoding)?;
            let (first, second) = (((quadword >> 8) as u64) << 4, ((quadword >> 68) as u64) << 4);
            let first = constant(first, are_literal(first, second), pair_modifier(first, second))?;
            placed.constants.extend([first, Constant { bits: second, relative: false }]);
            position += 1;
        }
        if placed.constants.iter().filter(|constant| constant.relative).count() > 1 {
            return Err(Rule::ConstantModifier);
        }
        Ok(placed)
    }
}

/// The items, if the quadwords start with those of `count` tuples.
fn unpack(count: usize, quadwords: &[u128]) -> Option<Items> {
    let formats = SHAPES[count - 1].0;
    let mut items = Items::default();
    let mut pairs = formats.iter().zip(quadwords.get(..formats.len())?);
    let (last, &quadword) = pairs.next_back()?;
    let matches = pairs.all(|(format, &quadword)| format.unpack(quadword, &mut items));
    (matches && last.unpack(quadword & !END, &mut items)).then_some(items)
}

fn constant(bits: u64, literal: bool, modifier: u64) -> Result<Constant, Rule> {
    match modifier {
        _ if literal => Ok(Constant { bits, relative: false }),
        RELATIVE => Ok(Constant { bits: bits << 4 >> 4, relative: true }),
        _ => Err(Rule::ConstantModifier),
    }
}
