//! Lays out the push uniforms.
//!
//! A tuple reads one aligned pair of them, or else constants, and never both. So pairs are made to order: a word may be
//! in several, beside whatever it is read with, even a constant. One half stays free for each word that has none yet.

use crate::machine::Word;
use arrayvec::ArrayVec;
use triskel_compiler_api::bifrost::Uniform;

const MAX_PAIRS: usize = 64;
/// Leaves some pairs for words that are read together.
pub const MAX_PARAMETERS: usize = 104;

/// The distinct words that a tuple reads.
pub type Words = ArrayVec<Word, 2>;

pub struct Uniforms {
    /// What each [`Word::Parameter`] is.
    parameters: Vec<Uniform>,
    /// For each of them, a bit for each pair that holds it.
    homes: Vec<u64>,
    pairs: Vec<Words>,
    /// The free halves, less the parameters that are in no pair.
    spare: usize,
}

impl Uniforms {
    pub fn new(parameters: Vec<Uniform>) -> Uniforms {
        let (homes, spare) = (vec![0; parameters.len()], 2 * MAX_PAIRS - parameters.len());
        Uniforms { parameters, homes, pairs: Vec::new(), spare }
    }

    /// Whether one FAU value can hold all of these.
    pub fn can_hold(&self, words: &[Word]) -> bool {
        match *words {
            [] | [_] => true,
            [first, second] if first.can_be_embedded() && second.can_be_embedded() => true,
            [Word::Special(first, _), Word::Special(second, _)] => first == second,
            [Word::Constant(_) | Word::Parameter(_), Word::Constant(_) | Word::Parameter(_)] => {
                self.find_pair(words).is_some()
            }
            _ => false,
        }
    }

    /// Puts words that it [can hold](Self::can_hold) in a pair, and returns that, if one of them is a parameter.
    pub fn hold(&mut self, words: &[Word]) -> Option<usize> {
        if !words.iter().any(|word| matches!(word, Word::Parameter(_))) {
            return None;
        }
        let pair = self.find_pair(words).expect("a half is kept for every parameter");
        if pair == self.pairs.len() {
            self.pairs.push(Words::new());
        }
        for &word in words {
            if !self.pairs[pair].contains(&word) {
                self.spare -= self.cost(word);
                self.pairs[pair].push(word);
                if let Word::Parameter(number) = word {
                    self.homes[usize::from(number)] |= 1 << pair;
                }
            }
        }
        Some(pair)
    }

    /// The index of a word of this pair among the push uniforms.
    pub fn index(&self, pair: usize, word: Word) -> u8 {
        (2 * pair) as u8 + u8::from(self.pairs[pair][0] != word)
    }

    pub fn into_list(self) -> Vec<Uniform> {
        let uniform = |word: Option<&Word>| match word {
            Some(&Word::Parameter(number)) => self.parameters[usize::from(number)],
            Some(&Word::Constant(bits)) => Uniform::Constant(bits),
            _ => Uniform::Constant(0),
        };
        self.pairs.iter().flat_map(|pair| [pair.first(), pair.get(1)].map(uniform)).collect()
    }

    /// The pair that lacks the fewest of the words and has room for them. It may be the one after the last.
    fn find_pair(&self, words: &[Word]) -> Option<usize> {
        let missing = |pair: usize| {
            let held = self.pairs.get(pair).map_or(&[][..], |held| held);
            let missing = words.iter().filter(|word| !held.contains(word));
            let (count, cost) = missing.fold((0, 0), |(count, cost), &word| (count + 1, cost + self.cost(word)));
            (held.len() + count <= 2 && cost <= self.spare).then_some(count)
        };
        let mut homes = words.iter().fold(0, |all, &word| all | self.homes_of(word));
        let homes = std::iter::from_fn(|| {
            let pair = (homes != 0).then(|| homes.trailing_zeros() as usize)?;
            homes &= homes - 1;
            Some(pair)
        });
        let best = homes.filter_map(|pair| Some((missing(pair)?, pair))).min().map(|(_, pair)| pair);
        let others = if self.pairs.len() < MAX_PAIRS { self.pairs.len()..self.pairs.len() + 1 } else { 0..MAX_PAIRS };
        best.or_else(|| others.into_iter().find(|&pair| missing(pair).is_some()))
    }

    fn homes_of(&self, word: Word) -> u64 {
        if let Word::Parameter(number) = word { self.homes[usize::from(number)] } else { 0 }
    }

    /// A parameter's first place is the half that was kept for it.
    fn cost(&self, word: Word) -> usize {
        usize::from(!matches!(word, Word::Parameter(_)) || self.homes_of(word) != 0)
    }
}
