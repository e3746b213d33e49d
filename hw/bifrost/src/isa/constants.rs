//! Fits the constants that a clause's tuples read into few 64-bit slots.
//!
//! A slot keeps 60 bits, and each tuple's FAU index adds the low four. So 1 and 2 share a low word, and two tuples that
//! read one constant each share a slot.

use super::{MAX_TUPLES, Rule};
use arrayvec::ArrayVec;

/// The most slots that a FAU index can name.
pub const MAX_CONSTANTS: usize = 6;

/// An embedded constant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Constant {
    /// The low four bits are zero.
    pub bits: u64,
    /// The high word is the clause's address plus the signed offset in its low 28 bits. The top four bits are zero.
    pub relative: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Literal(u32),
    Target,
}

/// The distinct words that one tuple reads.
pub type Wanted = ArrayVec<Word, 2>;

/// Where a tuple finds its words.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seat {
    pub slot: usize,
    /// What it reads from the low word.
    pub low: Option<u32>,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    /// Without its low four bits.
    low: Option<u32>,
    high: Option<Word>,
}

impl Slot {
    /// The slot with these words in it, if they agree with what it holds, and how many were new.
    fn with(self, low: Option<u32>, high: Option<Word>) -> Option<(Slot, u32)> {
        let low = low.map(|word| word & !15);
        let agrees = low.zip(self.low).is_none_or(|(a, b)| a == b) && high.zip(self.high).is_none_or(|(a, b)| a == b);
        let new = u32::from(low.is_some() && self.low.is_none()) + u32::from(high.is_some() && self.high.is_none());
        agrees.then_some((Slot { low: self.low.or(low), high: self.high.or(high) }, new))
    }
}

/// Whether the quadwords of so many tuples have room for one constant, and whether that can be relative.
pub fn free_constant(tuples: usize) -> Option<bool> {
    match tuples {
        3 | 6 => Some(true),
        5 | 8 => Some(false),
        _ => None,
    }
}

/// The constants in their order in the clause, padded to fill their quadwords, and each tuple's seat.
pub fn arrange(wanted: &[Wanted]) -> Result<(ArrayVec<Constant, { MAX_TUPLES + 2 }>, [Seat; MAX_TUPLES]), Rule> {
    let (slots, mut seats) = share(wanted);
    let mut constants: ArrayVec<Constant, { MAX_TUPLES + 2 }> = slots.into_iter().map(Constant::from).collect();
    let swap = |constants: &mut [Constant], seats: &mut [Seat], a: usize, b: usize| {
        constants.swap(a, b);
        for seat in seats.iter_mut().filter(|seat| seat.slot == a || seat.slot == b) {
            seat.slot = a + b - seat.slot;
        }
    };
    let free = free_constant(wanted.len());
    if free == Some(false) && constants.first().is_some_and(|first| first.relative) {
        if constants.len() == 1 {
            constants.push(Constant::default());
        }
        swap(&mut constants, &mut seats, 0, 1);
    }
    if constants.len() > MAX_CONSTANTS.min(13 - wanted.len()) {
        return Err(Rule::Constants);
    }
    if free.is_some() && constants.is_empty() {
        constants.push(Constant::default());
    }
    for first in (usize::from(free.is_some())..constants.len()).step_by(2) {
        if first + 1 == constants.len() {
            constants.push(Constant { bits: constants[first].bits & 15 << 60, relative: false });
        }
        let (a, b) = (constants[first], constants[first + 1]);
        if b.relative || !a.relative && !are_literal(a.bits, b.bits) {
            swap(&mut constants, &mut seats, first, first + 1);
        }
    }
    Ok((constants, seats))
}

/// The difference of a pair's top four bits, which says how the pair is read.
pub fn pair_modifier(first: u64, second: u64) -> u64 {
    (first >> 60).wrapping_sub(second >> 60) & 15
}

pub fn are_literal(first: u64, second: u64) -> bool {
    !(1..8).contains(&pair_modifier(first, second))
}

/// Seats the tuples that need two words first, each where it adds the fewest.
fn share(wanted: &[Wanted]) -> (ArrayVec<Slot, MAX_TUPLES>, [Seat; MAX_TUPLES]) {
    let mut slots: ArrayVec<Slot, MAX_TUPLES> = ArrayVec::new();
    let mut seats = [Seat::default(); MAX_TUPLES];
    for count in [2, 1] {
        for (words, seat) in wanted.iter().zip(&mut seats).filter(|(words, _)| words.len() == count) {
            let ways = ways(words);
            let shared = slots.iter().enumerate().flat_map(|(index, slot)| {
                ways.iter().filter_map(move |&(low, high)| Some((slot.with(low, high)?, Seat { slot: index, low })))
            });
            if let Some(((slot, _), best)) = shared.min_by_key(|((_, new), _)| *new) {
                slots[best.slot] = slot;
                *seat = best;
            } else {
                let (low, high) = ways[0];
                *seat = Seat { slot: slots.len(), low };
                slots.push(Slot { low: low.map(|word| word & !15), high });
            }
        }
    }
    (slots, seats)
}

/// The ways to put words in a slot's low and high word. The first has the smaller one low, where it has most company.
fn ways(words: &[Word]) -> ArrayVec<(Option<u32>, Option<Word>), 2> {
    use Word::*;
    match *words {
        [Literal(a), Literal(b)] => {
            [(a.min(b), a.max(b)), (a.max(b), a.min(b))].map(|(low, high)| (Some(low), Some(Literal(high)))).into()
        }
        [Literal(low), Target] | [Target, Literal(low)] => [(Some(low), Some(Target))].into_iter().collect(),
        [Literal(word @ ..256)] => [(Some(word), None), (None, Some(Literal(word)))].into(),
        [Literal(word)] => [(None, Some(Literal(word))), (Some(word), None)].into(),
        _ => [(None, Some(Target))].into_iter().collect(),
    }
}

impl From<Slot> for Constant {
    fn from(slot: Slot) -> Constant {
        let high = match slot.high {
            Some(Word::Literal(word)) => word,
            _ => 0,
        };
        let bits = u64::from(high) << 32 | u64::from(slot.low.unwrap_or(0));
        Constant { bits, relative: slot.high == Some(Word::Target) }
    }
}
