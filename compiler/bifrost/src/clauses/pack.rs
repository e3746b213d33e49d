//! Packs one block into tuples and clauses.
//!
//! The earliest node that is left leads the next tuple, and the first later one that can move up beside it joins it.
//! Masks of the registers that the nodes in between read and write stand in for a dependence graph. A clause ends when
//! the leader cannot be in it.
//!
//! ```text
//! r1 = r0 << 2; r2 = r1 + u0; r3 = load r2; r4 = r5 * r6    =>    shift r0, 2      ; iadd t, u0
//!                                                                 r4 = fma r5, r6  ; load t1
//! ```

use super::node::{Node, Origin, Sent};
use super::tuple::{self, Fit, Results, Seats, count};
use super::{Code, Effects};
use crate::machine::Word;
use crate::uniforms::{Uniforms, Words};
use arrayvec::ArrayVec;
use triskel_bifrost::isa::{Clause, Dest, Instruction, MAX_TUPLES, Message, Tuple};

/// How many nodes ahead of the leader are looked at.
const WINDOW: usize = 32;
/// The words of constants that a clause of any length has room for.
const CONSTANT_WORDS: usize = 10;

pub(super) fn pack(nodes: &[Node], uniforms: &mut Uniforms, one_instruction_per_clause: bool, code: &mut Code) {
    let window = if one_instruction_per_clause { 0 } else { WINDOW };
    let mut packer =
        Packer { nodes, placed: vec![false; nodes.len()], window, uniforms, open: Open::default(), in_flight: 0, code };
    for leader in 0..nodes.len() {
        while !packer.placed[leader] {
            packer.step(leader);
            if one_instruction_per_clause {
                packer.close();
            }
        }
    }
    packer.close();
}

struct Packer<'a> {
    nodes: &'a [Node],
    placed: Vec<bool>,
    window: usize,
    uniforms: &'a mut Uniforms,
    open: Open,
    /// The results of this block's messages that nothing has waited for yet. No node moves up that would.
    in_flight: u64,
    code: &'a mut Code,
}

/// The clause that is being filled.
#[derive(Default)]
struct Open {
    clause: Clause,
    effects: Effects,
    /// Of the last tuple, whose writes are not settled yet.
    results: Results,
    /// The constants of each tuple that brought new ones, and the words that those take.
    constants: ArrayVec<Words, MAX_TUPLES>,
    constant_words: usize,
}

/// What the nodes that stay behind do.
#[derive(Clone, Copy, Default)]
struct Passed {
    any: bool,
    reads: u64,
    writes: u64,
    /// Messages keep their order.
    message: bool,
}

impl Passed {
    fn add(&mut self, node: &Node) {
        self.any = true;
        self.reads |= node.reads;
        self.writes |= node.writes;
        self.message |= node.sent.is_some();
    }

    fn lets_by(&self, node: &Node) -> bool {
        let independent = node.reads & self.writes == 0 && node.writes & (self.reads | self.writes) == 0;
        independent && !(node.sent.is_some() && self.message) && !(node.ends_clause && self.any)
    }
}

impl Packer<'_> {
    /// Adds a tuple or ends the clause.
    fn step(&mut self, leader: usize) {
        let may_close = count(&self.open.results) < 2;
        match self.tuple_for(leader, Passed::default(), 2) {
            Some(fit) if may_close && self.is_better_closed(leader, &fit) => self.close(),
            Some(fit) => self.add(fit),
            None if may_close => {
                assert!(!self.open.clause.tuples.is_empty(), "selection leaves nothing that a clause cannot hold");
                self.close();
            }
            None => match self.filler(leader) {
                Some(fit) => self.add(fit),
                None => self.close(),
            },
        }
    }

    /// Whether the next node must wait for a new clause, where it might sit beside a leader that would sit alone here.
    fn is_better_closed(&self, leader: usize, fit: &Fit) -> bool {
        let alone = fit.seats.contains(&None);
        let mut later = self.following(leader).take(if alone { 4 } else { 2 });
        (alone || count(&fit.results) == 2) && later.any(|index| !self.open.admits(&self.nodes[index]))
    }

    /// A tuple from later nodes that lets the clause end, as the last may write only one register.
    fn filler(&self, leader: usize) -> Option<Fit> {
        let mut passed = Passed::default();
        passed.add(&self.nodes[leader]);
        self.following(leader).find_map(|index| {
            let fit = passed.lets_by(&self.nodes[index]).then(|| self.tuple_for(index, passed, 1)).flatten();
            passed.add(&self.nodes[index]);
            fit
        })
    }

    fn following(&self, index: usize) -> impl Iterator<Item = usize> {
        (index + 1..self.nodes.len()).take(self.window).filter(|&later| !self.placed[later])
    }

    /// The node with the first partner that fits, or else alone.
    fn tuple_for(&self, first: usize, mut passed: Passed, most_writes: u32) -> Option<Fit> {
        let lead = &self.nodes[first];
        let most_writes = if self.open.clause.tuples.len() + 1 == MAX_TUPLES { 1 } else { most_writes };
        let fit = |seats: Seats| {
            let fit = tuple::fit(self.nodes, seats, self.open.results, self.uniforms)?;
            (count(&fit.results) <= most_writes && self.open.has_room(&fit.words)).then_some(fit)
        };
        if !self.open.admits(lead) {
            return None;
        }
        if lead.paired {
            return fit([Some(first); 2]);
        }
        let runs_on = |node: &Node, unit: usize| node.forms[unit].is_some();
        let avoided = if lead.touches(self.in_flight) { 0 } else { self.in_flight };
        for second in self.following(first) {
            let node = &self.nodes[second];
            if passed.lets_by(node) && !(passed.any && node.touches(avoided)) && !node.paired && self.open.admits(node)
            {
                let may_lead_on_add = node.reads & lead.writes == 0 && lead.sent.is_none_or(|sent| sent.admits(node));
                let mut ways = [
                    (runs_on(lead, 0) && runs_on(node, 1)).then_some([Some(first), Some(second)]),
                    (runs_on(lead, 1) && runs_on(node, 0) && may_lead_on_add).then_some([Some(second), Some(first)]),
                ]
                .into_iter()
                .flatten();
                if let Some(fit) = ways.find_map(fit) {
                    return Some(fit);
                }
            }
            passed.add(node);
        }
        fit([Some(first), None]).or_else(|| fit([None, Some(first)]))
    }

    fn add(&mut self, fit: Fit) {
        let pair = self.uniforms.hold(&fit.words);
        let [fma, add] = [0, 1].map(|unit| {
            let Some(form) = fit.seats[unit].and_then(|index| self.nodes[index].forms[unit].as_ref()) else {
                return Instruction::NOP;
            };
            let mut sources = fit.sources[unit];
            for (source, origin) in sources.iter_mut().zip(form.origins).take(form.operation.op.source_count()) {
                if let Origin::Word(word) = origin {
                    *source = tuple::word_source(word, form, pair, self.uniforms);
                }
            }
            Instruction { operation: form.operation, sources, dest: None }
        });
        self.open.write(fit.previous);
        self.open.clause.tuples.push(Tuple { fma, add });
        self.open.results = fit.results;
        self.open.take_room(&fit.words);
        for index in fit.seats.into_iter().flatten() {
            let (node, effects) = (&self.nodes[index], &mut self.open.effects);
            self.placed[index] = true;
            // Results come back about in order, so one wait is taken to cover the earlier ones.
            self.in_flight = if node.touches(self.in_flight) { 0 } else { self.in_flight };
            self.in_flight |= node.sent.map_or(0, |sent| sent.results);
            effects.reads |= node.reads;
            effects.writes |= node.sent.map_or(0, |sent| sent.results);
            effects.sent = effects.sent.or(node.sent);
        }
        if add.op().ends_clause() || self.open.clause.tuples.is_full() {
            self.close();
        }
    }

    fn close(&mut self) {
        if self.open.clause.tuples.is_empty() {
            return;
        }
        self.open.write(self.open.results);
        let Open { mut clause, effects, results, .. } = std::mem::take(&mut self.open);
        if count(&results) == 2 {
            clause.tuples.push(Tuple::NOP);
        }
        if let Some(sent) = effects.sent {
            clause.header.message = sent.operation.message().unwrap_or(Message::None);
            clause.header.staging = ((sent.inputs | sent.results).trailing_zeros() % u64::BITS) as u8;
        }
        self.code.clauses.push(clause);
        self.code.effects.push(effects);
    }
}

impl Sent {
    /// Whether a node may follow it in its clause.
    fn admits(self, node: &Node) -> bool {
        node.sent.is_none() && node.reads & self.results == 0 && node.writes & (self.inputs | self.results) == 0
    }
}

impl Open {
    fn admits(&self, node: &Node) -> bool {
        self.effects.sent.is_none_or(|sent| sent.admits(node))
    }

    /// Gives the last tuple its writes.
    fn write(&mut self, results: Results) {
        if let Some(last) = self.clause.tuples.last_mut() {
            [last.fma.dest, last.add.dest] = results.map(|result| result.map(|it| Dest::whole(it.register)));
            self.effects.writes |= last.writes();
        }
    }

    fn has_room(&self, words: &[Word]) -> bool {
        self.constant_words + self.room_for(words) <= CONSTANT_WORDS
    }

    fn take_room(&mut self, words: &Words) {
        let room = self.room_for(words);
        self.constant_words += room;
        self.constants.extend((room > 0).then(|| words.clone()));
    }

    /// A target can only be a high word, so it counts as a whole constant.
    fn room_for(&self, words: &[Word]) -> usize {
        let embedded = words != [Word::ZERO] && words.iter().all(|word| word.can_be_embedded());
        if !embedded || self.constants.iter().any(|known| words.iter().all(|word| known.contains(word))) {
            return 0;
        }
        if words.contains(&Word::Target) { 2 } else { words.len() }
    }
}
