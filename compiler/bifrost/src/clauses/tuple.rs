//! Whether nodes can share a tuple, and what they would read there.
//!
//! A result of this tuple's FMA or of the tuple before can only be read by passthrough, which needs no port. A result
//! that has no other readers is not written at all, which frees a port too.

use super::node::{Form, Node, Origin, UNITS, Written};
use crate::machine::Word;
use crate::uniforms::{Uniforms, Words};
use triskel_bifrost::isa::Source;

const READ_PORTS: u32 = 3;
/// Reads, together with the writes of the tuple before.
const PORTS: u32 = 4;

/// The node on each unit, by its place in the block.
pub type Seats = [Option<usize>; 2];
/// The results of a tuple's units that something has yet to read.
pub type Results = [Option<Written>; 2];

pub struct Fit {
    pub seats: Seats,
    /// Words are left as [`Source::Any`].
    pub sources: [[Source; 4]; 2],
    pub words: Words,
    /// Those of the tuple before that must be written.
    pub previous: Results,
    pub results: Results,
}

pub fn count(results: &Results) -> u32 {
    results.iter().flatten().count() as u32
}

/// The later of two nodes must not read the earlier one's result, unless that runs on FMA.
pub fn fit(nodes: &[Node], seats: Seats, previous: Results, uniforms: &Uniforms) -> Option<Fit> {
    let mut fit = Fit { seats, sources: [[Source::Any; 4]; 2], words: Words::new(), previous, results: [None; 2] };
    let mut ports = 0;
    for unit in 0..2 {
        let Some(index) = seats[unit] else { continue };
        let form = nodes[index].forms[unit].as_ref()?;
        for &word in &form.words {
            if !fit.words.contains(&word) {
                fit.words.try_push(word).ok()?;
            }
        }
        let beside = fit.results[0].filter(|_| seats[0] < seats[1]);
        ports |= resolve(form, unit, [beside, previous[0], previous[1]], &mut fit.sources[unit])?;
        fit.results[unit] = form.result;
        if unit == 0 || seats[0] != seats[1] {
            let forwarded = beside.map_or(0, |result| 1 << result.register);
            consume(&mut fit.results[0], nodes[index].sources & forwarded);
            fit.previous.iter_mut().for_each(|result| consume(result, nodes[index].sources & !forwarded));
        }
    }
    fit.results = fit.results.map(|result| result.filter(|result| result.readers > 0));
    let sent = seats[1].and_then(|add| nodes[add].sent);
    let stages_fma_result =
        sent.zip(fit.results[0]).is_some_and(|(sent, it)| (sent.inputs | sent.results) >> it.register & 1 != 0);
    let has_ports = ports.count_ones() <= READ_PORTS.min(PORTS - count(&fit.previous));
    (has_ports && !stages_fma_result && uniforms.can_hold(&fit.words)).then_some(fit)
}

/// Fills in the sources that are no words, and returns the mask of those that need ports.
fn resolve(form: &Form, unit: usize, near: [Option<Written>; 3], sources: &mut [Source; 4]) -> Option<u64> {
    let mut ports = 0;
    for (index, source) in sources.iter_mut().enumerate().take(form.operation.op.source_count()) {
        match form.origins[index] {
            Origin::Register(register) => match near.iter().position(|it| it.is_some_and(|it| it.register == register))
            {
                Some(place) => {
                    *source = [Source::Fma, Source::PreviousFma, Source::PreviousAdd][place];
                    form.operation.reads(UNITS[unit], index, *source).then_some(())?;
                }
                None => {
                    *source = Source::Register(register);
                    ports |= 1 << register;
                }
            },
            Origin::OtherHalf => *source = Source::Fma,
            Origin::Word(_) => {}
        }
    }
    Some(ports)
}

/// Takes a reader off a result that is among `read`, and drops one that has no more.
fn consume(result: &mut Option<Written>, read: u64) {
    if let Some(written) = result.as_mut().filter(|written| read >> written.register & 1 != 0) {
        written.readers -= 1;
        result.take_if(|written| written.readers == 0);
    }
}

/// What a word is in a tuple that reads this pair of uniforms, or none.
pub fn word_source(word: Word, form: &Form, pair: Option<usize>, uniforms: &Uniforms) -> Source {
    match (word, pair) {
        (Word::Constant(bits), _) if pair.is_none() || !form.words.contains(&word) => Source::Constant(bits),
        (Word::Literal(bits), _) => Source::Constant(bits),
        (Word::Special(value, high), _) => Source::Special { value, high },
        (_, Some(pair)) => Source::Uniform(uniforms.index(pair, word)),
        _ => Source::Target,
    }
}
