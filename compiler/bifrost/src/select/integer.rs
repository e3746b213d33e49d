//! Patterns for integers and booleans: shifts with logic, parts of words, and comparisons that choose or branch.

use super::matcher::{Arg, Match, Matcher};
use crate::machine::Word;
use triskel_bifrost::isa::{Condition, Flag, Lanes, Logic, Modifiers, Op, Truth, not};
use triskel_ir::{self as ir, Alu, Exit, Value};

impl Matcher<'_> {
    pub fn integer(&self, value: Value, alu: Alu) -> Option<Match> {
        let args = self.shader.args(value);
        let arg = |index: usize| args.get(index).map_or(Arg::ZERO, |&it| self.arg(it));
        let (x, y) = (arg(0), arg(1));
        if let Some((word, part)) = self.part(value) {
            return Some(Match::new(Op::Widen.with(part), [self.arg(word)]));
        }
        let extreme = |condition: Modifiers| Match::new(Op::Iselect.with(condition), [x, y, x, y]);
        Some(match alu {
            Alu::IAdd => Match::new(Op::Iadd, [x, y]),
            Alu::ISub => Match::new(Op::Isub, [x, y]),
            // The shared expansions give `UMul24` only operands that fit.
            Alu::IMul | Alu::UMul24 => Match::new(Op::Imul, [x, y]),
            Alu::UMin => extreme(Condition::Lt | Flag::Unsigned),
            Alu::UMax => extreme(Condition::Gt | Flag::Unsigned),
            Alu::SMin => extreme(Condition::Lt.into()),
            Alu::SMax => extreme(Condition::Gt.into()),
            Alu::And | Alu::Or | Alu::Xor | Alu::BAnd | Alu::BOr | Alu::BXor => {
                self.conditional_mask(alu, args).or_else(|| self.logic(value))?
            }
            Alu::Not | Alu::BNot => self.inverse(args[0]),
            Alu::Shl if y == Arg::constant(1) => Match::new(Op::Iadd, [x, x]),
            Alu::Shl => shift(Modifiers::NONE, x, y, Arg::ZERO),
            Alu::UShr => shift(Flag::Right.into(), x, y, Arg::ZERO),
            Alu::SShr => Match::new(Op::Asr.with(Lanes::B0.of(1)), [x, y]),
            Alu::BitCount => Match::new(Op::Popcount, [x]),
            Alu::BitReverse => Match::new(Op::BitReverse, [x]),
            Alu::LeadingZeros => Match::new(Op::Clz, [x]),
            Alu::UToF | Alu::SToF => {
                let sign = if alu == Alu::UToF { Flag::Unsigned.into() } else { Modifiers::NONE };
                let part = self.part(args[0]).filter(|(_, part)| alu == Alu::SToF || part.has(Flag::Unsigned));
                let (word, modifiers) = part.unwrap_or((args[0], sign));
                Match::new(Op::IntToFloat.with(modifiers), [self.arg(word)])
            }
            Alu::Select => self.choose(args[0], y, arg(2)),
            _ => self.compare(value, integer_condition(alu)?, x, y),
        })
    }

    /// A branch takes any word but zero as true. A comparison that gives its own constant can therefore share the
    /// branch's tuple, as the target leaves room for only one.
    fn compare(&self, value: Value, condition: Modifiers, x: Arg, y: Arg) -> Match {
        let only_branches =
            self.is_private(value) && matches!(self.shader.blocks[self.block].exit, Exit::Branch(on, _) if on == value);
        match [x, y].into_iter().find(|arg| matches!(arg, Arg::Word(Word::Constant(1..)))) {
            Some(constant) if only_branches => Match::new(Op::Iselect.with(condition), [x, y, constant, Arg::ZERO]),
            _ => Match::new(Op::Icmp.with(condition | Truth::Mask), [x, y]),
        }
    }

    /// The word of which a value is a byte or a half, and the modifiers that widen that.
    fn part(&self, value: Value) -> Option<(Value, Modifiers)> {
        let with_constant = |value: Value, alu: Alu| {
            let [word, number] = self.shader.matches(value, alu)?;
            Some((word, self.shader.constant(number)?))
        };
        let ir::Op::Alu(alu @ (Alu::And | Alu::UShr | Alu::SShr)) = self.shader.op(value) else { return None };
        let (inner, number) = with_constant(value, alu)?;
        let (word, offset, bits) = if alu == Alu::And {
            let (word, offset) = with_constant(inner, Alu::UShr).filter(|(_, at)| at % 8 == 0).unwrap_or((inner, 0));
            (word, offset, [0xff, 0xffff].contains(&number).then(|| number.count_ones())?)
        } else {
            let (word, raised) = with_constant(inner, Alu::Shl).unwrap_or((inner, 0));
            (word, number.checked_sub(raised)?, 32u32.checked_sub(number)?)
        };
        let lanes = match (bits, offset) {
            (8, 0) => Lanes::B0,
            (8, 8) => Lanes::B1,
            (8, 16) => Lanes::B2,
            (8, 24) => Lanes::B3,
            (16, 0) => Lanes::H0,
            (16, 16) => Lanes::H1,
            _ => return None,
        };
        Some((word, if alu == Alu::SShr { lanes.of(0) } else { lanes.of(0) | Flag::Unsigned }))
    }

    /// Bitwise logic can shift its first operand and invert its second.
    fn logic(&self, value: Value) -> Option<Match> {
        let logic = match self.shader.op(value) {
            ir::Op::Alu(Alu::And | Alu::BAnd) => Logic::And,
            ir::Op::Alu(Alu::Or | Alu::BOr) => Logic::Or,
            ir::Op::Alu(Alu::Xor | Alu::BXor) => Logic::Xor,
            _ => return None,
        };
        let [mut x, mut y] = [0, 1].map(|index| self.shader.args(value)[index]);
        if self.shifted(x).is_none() && (self.shifted(y).is_some() || self.inverted(x).is_some()) {
            (x, y) = (y, x);
        }
        let (x, count, direction) = self.shifted(x).unwrap_or((x, Arg::ZERO, Modifiers::NONE));
        let inversion = if logic == Logic::Xor { Flag::Invert.into() } else { not(1) };
        let (y, inversion) = self.inverted(y).map_or((y, Modifiers::NONE), |inner| (inner, inversion));
        Some(shift(logic | direction | inversion, self.arg(x), count, self.arg(y)))
    }

    fn shifted(&self, value: Value) -> Option<(Value, Arg, Modifiers)> {
        let left = self.private(value, Alu::Shl).map(|operands| (operands, Modifiers::NONE));
        let ([word, count], direction) =
            left.or_else(|| Some((self.private(value, Alu::UShr)?, Flag::Right.into())))?;
        Some((word, self.arg(count), direction))
    }

    fn inverted(&self, value: Value) -> Option<Value> {
        self.shader.matches(value, Alu::Not).or_else(|| self.shader.matches(value, Alu::BNot)).map(|[inner]| inner)
    }

    fn inverse(&self, value: Value) -> Match {
        let logic = self.logic(value).filter(|it| self.is_private(value) && !it.operation.modifiers.has(Flag::Invert));
        let mut found = logic.unwrap_or_else(|| shift(Modifiers::NONE, self.arg(value), Arg::ZERO, Arg::ZERO));
        found.operation.modifiers = found.operation.modifiers | Flag::Invert;
        found
    }

    /// A comparison that is and-ed or or-ed to a boolean chooses between that and a constant.
    fn conditional_mask(&self, alu: Alu, args: &[Value]) -> Option<Match> {
        [1, 0].into_iter().find_map(|test| match alu {
            Alu::BAnd => self.compare_and_choose(args[test], self.arg(args[1 - test]), Arg::ZERO),
            Alu::BOr => self.compare_and_choose(args[test], Arg::Word(Word::TRUE), self.arg(args[1 - test])),
            _ => None,
        })
    }

    fn choose(&self, condition: Value, if_true: Arg, if_false: Arg) -> Match {
        self.compare_and_choose(condition, if_true, if_false).unwrap_or_else(|| {
            let (word, holds_if_zero) = self.zero_test(condition);
            Match::new(Op::Mux, if holds_if_zero { [if_true, if_false, word] } else { [if_false, if_true, word] })
        })
    }

    /// One instruction for both, if the condition is a comparison that nothing else needs.
    fn compare_and_choose(&self, condition: Value, if_true: Arg, if_false: Arg) -> Option<Match> {
        let ir::Op::Alu(alu) = self.shader.op(condition) else { return None };
        if !self.is_private(condition) {
            return None;
        }
        if alu == Alu::BNot {
            let inner = self.shader.args(condition)[0];
            return self.inverted(inner).is_none().then(|| self.compare_and_choose(inner, if_false, if_true))?;
        }
        alu.inverse()?;
        let compare = self.float(condition, alu).or_else(|| self.integer(condition, alu))?;
        let op = if compare.operation.op == Op::Fcmp { Op::Fselect } else { Op::Iselect };
        let found = Match::new(op, [compare.args[0], compare.args[1], if_true, if_false]);
        found.with(compare.operation.modifiers.with(Truth::One)).filter(Match::fits_ports)
    }

    /// A word that tells a boolean, and whether that holds where the word is zero.
    fn zero_test(&self, condition: Value) -> (Arg, bool) {
        let (tested, negated) = self.inverted(condition).map_or((condition, false), |inner| (inner, true));
        match (self.shader.op(tested), self.shader.args(tested)) {
            (ir::Op::Alu(alu @ (Alu::IEq | Alu::INe)), &[word, zero]) if self.shader.constant(zero) == Some(0) => {
                (self.arg(word), negated != (alu == Alu::IEq))
            }
            _ => (self.arg(tested), negated),
        }
    }

    pub fn branch(&self, condition: Value) -> Match {
        let (word, holds_if_zero) = self.zero_test(condition);
        let test = if holds_if_zero { Condition::Eq } else { Condition::Ne };
        Match::new(Op::IbranchZero.with(test), [word, Arg::Word(Word::Target)])
    }
}

/// `(word shifted by count) logic other`.
fn shift(modifiers: Modifiers, word: Arg, count: Arg, other: Arg) -> Match {
    Match::new(Op::Shift.with(modifiers | Lanes::B0.of(2)), [word, other, count])
}

fn integer_condition(alu: Alu) -> Option<Modifiers> {
    Some(match alu {
        Alu::IEq => Condition::Eq.into(),
        Alu::INe => Condition::Ne.into(),
        Alu::SLt => Condition::Lt.into(),
        Alu::SGe => Condition::Ge.into(),
        Alu::ULt => Condition::Lt | Flag::Unsigned,
        Alu::UGe => Condition::Ge | Flag::Unsigned,
        _ => return None,
    })
}
