//! Patterns for floats: source modifiers, contraction and clamps.

use super::matcher::{Arg, Match, Matcher};
use triskel_bifrost::isa::{Clamp, Condition, Flag, Lanes, Modifiers, Op, Round, Truth, abs, neg};
use triskel_ir::{self as ir, Alu, Value};

impl Matcher<'_> {
    pub fn float(&self, value: Value, alu: Alu) -> Option<Match> {
        let args = self.shader.args(value);
        let arg = |index: usize| args.get(index).map_or(Arg::ZERO, |&it| self.arg(it));
        let (x, y) = (arg(0), arg(1));
        let round = |round: Round| Match::new(Op::Fround.with(round), [x]);
        let compare = |condition: Condition| Match::new(Op::Fcmp.with(condition | Truth::Mask), [x, y]);
        let found = match alu {
            Alu::FAdd | Alu::FSub => self.sum(value, alu == Alu::FSub),
            // Adding -0 changes nothing, not even the sign of a zero. There is no plain multiply or float move.
            Alu::FMul => Match::new(Op::Fma.with(neg(2)), [x, y, Arg::ZERO]),
            Alu::FNeg => Match::new(Op::Fadd.with(neg(0) | neg(1)), [x, Arg::ZERO]),
            Alu::FAbs => Match::new(Op::Fadd.with(abs(0) | neg(1)), [x, Arg::ZERO]),
            Alu::FMulAdd => Match::new(Op::Fma, [x, y, arg(2)]),
            Alu::FSaturate => return Some(self.clamped(args[0], Clamp::Unit)),
            Alu::FMax if y == Arg::ZERO => return Some(self.clamped(args[0], Clamp::Positive)),
            Alu::FMin => Match::new(Op::Fmin, [x, y]),
            Alu::FMax => Match::new(Op::Fmax, [x, y]),
            Alu::FFloor => round(Round::Down),
            Alu::FCeil => round(Round::Up),
            Alu::FTrunc => round(Round::Zero),
            Alu::FRound => round(Round::Even),
            Alu::FRcp => Match::new(Op::Frcp, [x]),
            Alu::FRsqrt => Match::new(Op::Frsq, [x]),
            Alu::FLdexp => Match::new(Op::Ldexp, [x, y]),
            Alu::FToS => Match::new(Op::FloatToInt.with(Round::Zero), [x]),
            Alu::FToU => Match::new(Op::FloatToInt.with(Round::Zero | Flag::Unsigned), [x]),
            Alu::HalfLowToF | Alu::HalfHighToF => {
                let (word, lanes) = self.half(value)?;
                return Some(Match::new(Op::HalfToFloat.with(lanes.of(0)), [self.arg(word)]));
            }
            Alu::PackHalves => Match::new(Op::PackHalves, [x, y]),
            Alu::FEq => compare(Condition::Eq),
            Alu::FNe => compare(Condition::Ne),
            Alu::FLt => compare(Condition::Lt),
            Alu::FGe => compare(Condition::Ge),
            _ => return None,
        };
        Some(self.fold_modifiers(found))
    }

    fn sum(&self, value: Value, subtracts: bool) -> Match {
        let terms = self.shader.args(value);
        let sign = |term: usize, source: usize| if subtracts && term == 1 { neg(source) } else { Modifiers::NONE };
        let contracted = [1, 0].into_iter().filter(|_| !self.shader.insts[value].exact).find_map(|term| {
            let (product, negated) =
                self.private(terms[term], Alu::FNeg).map_or((terms[term], false), |[it]| (it, true));
            let [x, y] = self.private(product, Alu::FMul).filter(|_| !self.shader.insts[product].exact)?;
            let signs = sign(term, 0) | sign(1 - term, 2) | if negated { neg(1) } else { Modifiers::NONE };
            Some(Match::new(Op::Fma.with(signs), [x, y, terms[1 - term]].map(|it| self.arg(it))))
        });
        contracted.unwrap_or_else(|| Match::new(Op::Fadd.with(sign(1, 1)), [self.arg(terms[0]), self.arg(terms[1])]))
    }

    fn clamped(&self, value: Value, clamp: Clamp) -> Match {
        let producer = match self.shader.op(value) {
            ir::Op::Alu(alu @ (Alu::FAdd | Alu::FSub | Alu::FMul | Alu::FMulAdd | Alu::FMin))
                if self.is_private(value) =>
            {
                self.float(value, alu)
            }
            _ => None,
        };
        let fused = producer.and_then(|found| found.with(found.operation.modifiers | clamp));
        fused.unwrap_or_else(|| {
            self.fold_modifiers(Match::new(Op::Fadd.with(clamp | neg(1)), [self.arg(value), Arg::ZERO]))
        })
    }

    /// Takes in the negations, magnitudes and widenings of its sources that can be encoded.
    pub fn fold_modifiers(&self, mut found: Match) -> Match {
        for index in 0..found.args().len() {
            while let Some(better) = self.fold_modifier(found, index) {
                found = better;
            }
        }
        found
    }

    fn fold_modifier(&self, mut found: Match, index: usize) -> Option<Match> {
        let (Arg::Value(value), modifiers) = (found.args[index], found.operation.modifiers) else { return None };
        let ir::Op::Alu(alu @ (Alu::FNeg | Alu::FAbs | Alu::HalfLowToF | Alu::HalfHighToF)) = self.shader.op(value)
        else {
            return None;
        };
        if modifiers.lanes(index) != Lanes::All {
            return None;
        }
        let (inner, modifiers) = match alu {
            Alu::FNeg if modifiers.has(abs(index)) => (self.shader.args(value)[0], modifiers),
            Alu::FNeg if modifiers.has(neg(index)) => (self.shader.args(value)[0], modifiers.without(neg(index))),
            Alu::FNeg => (self.shader.args(value)[0], modifiers | neg(index)),
            Alu::FAbs => (self.shader.args(value)[0], modifiers | abs(index)),
            _ => self.half(value).map(|(word, lanes)| (word, modifiers | lanes.of(index)))?,
        };
        found.args[index] = self.arg(inner);
        found.with(modifiers)
    }

    /// The word and the half of it that a value widens.
    fn half(&self, value: Value) -> Option<(Value, Lanes)> {
        let high = self.shader.matches(value, Alu::HalfHighToF).map(|[word]| (word, Lanes::H1));
        high.or_else(|| self.shader.matches(value, Alu::HalfLowToF).map(|[word]| (word, Lanes::H0)))
    }
}
