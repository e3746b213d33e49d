//! Makes random programs that mix uniform and divergent values and control flow.

use super::program::*;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

struct Generator {
    random: SmallRng,
    variables: usize,
    /// The statements that may still be made.
    budget: u32,
}

/// Where a statement stands.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: usize,
    loops: usize,
    may_break: bool,
}

pub fn generate(seed: u64) -> Program {
    let mut random = SmallRng::seed_from_u64(seed);
    let variables = *[3, 6, 10, 24, 44, 80].choose(&mut random).unwrap();
    let workgroup_size = *[16, 21, 64].choose(&mut random).unwrap();
    let mut generator = Generator { budget: random.random_range(8..70), random, variables };
    let mut body = Vec::new();
    while generator.budget > 0 {
        body.push(generator.statement(Place::default()));
    }
    Program { workgroup_size, variables, body }
}

impl Generator {
    fn below(&mut self, end: usize) -> usize {
        self.random.random_range(0..end)
    }

    fn block(&mut self, place: Place) -> Vec<Statement> {
        (0..self.below(4)).map(|_| self.statement(Place { depth: place.depth + 1, ..place })).collect()
    }

    /// A block that may end in a jump.
    fn arm(&mut self, place: Place) -> Vec<Statement> {
        let mut block = self.block(place);
        block.extend(match self.below(12) {
            0..3 if place.may_break => Some(Statement::Break),
            3..5 if place.loops > 0 => Some(Statement::Continue),
            5 => Some(Statement::Return),
            _ => None,
        });
        block
    }

    fn statement(&mut self, place: Place) -> Statement {
        self.budget = self.budget.saturating_sub(1);
        let nests = self.budget > 0 && place.depth < 5;
        // Odd variables are only given uniform values, so they stay uniform unless control flow diverges.
        let uniform = self.below(2) == 0;
        let value = |it: &mut Generator| it.expression(place, uniform, 2);
        match self.below(if nests { 16 } else { 9 }) {
            0..5 => {
                let index = self.variable(uniform);
                Statement::Assign(index, self.expression(place, index % 2 == 1, 2))
            }
            5 => Statement::SetFlag(self.condition(place, uniform, 2)),
            6 => Statement::SetElement(self.below(2), self.expression(place, uniform, 0), value(self)),
            7..9 => Statement::SetCell(self.expression(place, uniform, 0), value(self)),
            9..13 => {
                let (condition, then) = (self.condition(place, uniform, 2), self.arm(place));
                Statement::If(condition, then, if self.below(2) == 0 { self.arm(place) } else { Vec::new() })
            }
            13..15 if place.loops < 3 => {
                let count = match self.below(3) {
                    0 => Expression::Constant(self.below(5) as u32),
                    _ => Expression::Binary(&ARITHMETIC[5], Box::new([value(self), Expression::Constant(3)])),
                };
                let inside = Place { loops: place.loops + 1, may_break: true, ..place };
                let body = [self.block(inside), self.block(inside)].into_iter().flatten().collect();
                Statement::Loop { depth: place.loops, count, body }
            }
            _ => {
                let selector = value(self);
                Statement::Switch(
                    selector,
                    (0..2 + self.below(3)).map(|_| self.arm(Place { may_break: true, ..place })).collect(),
                )
            }
        }
    }

    fn variable(&mut self, uniform: bool) -> usize {
        if uniform { self.below(self.variables / 2) * 2 + 1 } else { self.below(self.variables) }
    }

    fn expression(&mut self, place: Place, uniform: bool, depth: u32) -> Expression {
        let inner = |it: &mut Generator| it.expression(place, uniform, depth - 1);
        match self.below(if depth == 0 { 8 } else { 22 }) {
            0 => Expression::Constant(self.below(20) as u32),
            1 => Expression::Constant(self.random.random::<u32>() >> self.below(32)),
            2 => Expression::Push(self.below(PUSH_WORDS)),
            3 if place.loops > 0 => Expression::Counter(self.below(place.loops)),
            4 if !uniform => Expression::Invocation,
            3..8 => Expression::Variable(self.variable(uniform)),
            8 if !uniform => Expression::Element(self.below(2), Box::new(inner(self))),
            9 if !uniform => Expression::Cell(Box::new(inner(self))),
            10..12 => Expression::Input(Box::new(inner(self))),
            12..14 => {
                Expression::Choice(Box::new((self.condition(place, uniform, depth - 1), inner(self), inner(self))))
            }
            _ => Expression::Binary(ARITHMETIC.choose(&mut self.random).unwrap(), Box::new([inner(self), inner(self)])),
        }
    }

    fn condition(&mut self, place: Place, uniform: bool, depth: u32) -> Condition {
        let inner = |it: &mut Generator| it.condition(place, uniform, depth - 1);
        match self.below(if depth == 0 { 5 } else { 9 }) {
            0 if !uniform => Condition::Flag,
            0..6 => {
                let operands = [0, 1].map(|_| self.expression(place, uniform, depth / 2));
                Condition::Compare(COMPARISONS.choose(&mut self.random).unwrap(), operands)
            }
            6 => Condition::Not(Box::new(inner(self))),
            7 => Condition::And(Box::new([inner(self), inner(self)])),
            _ => Condition::Or(Box::new([inner(self), inner(self)])),
        }
    }
}
