//! Turns booleans into chains of tests on flag A.
//!
//! Each test can be and-ed or or-ed into the flag by the instruction that makes it, so `a < b && !(c || d == 0)` costs
//! three instructions and no register.

use super::Selector;
use crate::machine::{Compute, Flag, Guard, Literal, Op, Source, Span, Test};
use crate::native::Code;
use triskel_backend::machine::{Operand, Virtual};
use triskel_ir::{self as ir, Alu, Value};
use triskel_v3d::qpu::{self, Pack};

impl Selector<'_> {
    pub fn guard(&mut self, literal: Literal) -> Guard {
        self.chain(|selector| selector.add_tests(literal, false))
    }

    /// The guard that holds in some lane if and only if a branch on `condition` is taken.
    pub fn branch_guard(&mut self, condition: Value) -> Guard {
        match (Code::of(self.shader.op(condition)), self.plan.args(condition)) {
            (Some((Code::Agreed, _)), &[mask, agreed]) => self
                .chain(|selector| selector.add_pair([mask, agreed].map(Literal::new), false, Literal::new(condition))),
            (Some((Code::Any | Code::Agreed, _)), &[inner]) => self.guard(Literal::new(inner)),
            _ => self.guard(Literal::new(condition)),
        }
    }

    /// A guard on whether a register is zero, or with `nonzero` on whether it is not.
    pub fn zero_test(&mut self, source: Source, nonzero: bool, meaning: Literal) -> Guard {
        let test = Test { alu: Compute::mov(source), flag: Flag::Zero, negated: nonzero, either: false, meaning };
        self.chain(|selector| selector.tables.tests.push(test))
    }

    pub fn store_boolean(&mut self, value: Value) {
        let args = self.shader.args(value);
        let bitwise = match self.shader.op(value) {
            ir::Op::Alu(Alu::BXor) => Some(qpu::Op::Xor),
            ir::Op::Alu(Alu::BOr) if args.iter().all(|&arg| self.plan.is_stored(arg)) => Some(qpu::Op::Or),
            _ => None,
        };
        match bitwise {
            Some(op) => {
                let (a, b) = (self.source(args[0]), self.source(args[1]));
                let alu = self.binary(op, a.into(), b.into());
                self.define(value, Op::Compute { alu, pack: Pack::None, guard: None, otherwise: None });
            }
            None => {
                let guard = self.chain(|selector| selector.add_definition(Literal::new(value), false));
                self.define(value, Op::ReadFlags { guard, ops: [qpu::Op::Vfla, qpu::Op::Vflna] });
            }
        }
    }

    pub fn materialise(&mut self, literal: Literal, register: Virtual) {
        let guard = self.guard(literal);
        self.push(Op::ReadFlags { guard, ops: [qpu::Op::Vfla, qpu::Op::Vflna] }, &[Operand::new(register)]);
    }

    fn chain(&mut self, add: impl FnOnce(&mut Self)) -> Guard {
        let start = self.tables.tests.len();
        add(self);
        Guard(Span::new(start..self.tables.tests.len()))
    }

    /// Adds the tests for a boolean. Only the first of a guard may be a chain itself.
    fn add_tests(&mut self, literal: Literal, either: bool) {
        if self.plan.is_stored(literal.value) || self.shader.op(literal.value).floats() {
            let alu = Compute::mov(self.source(literal.value));
            self.tables.tests.push(Test { alu, flag: Flag::Zero, negated: !literal.negated, either, meaning: literal });
        } else {
            self.add_definition(literal, either);
        }
    }

    fn add_definition(&mut self, literal: Literal, either: bool) {
        let ir::Op::Alu(op) = self.shader.op(literal.value) else { unreachable!("other booleans are stored") };
        let operand = |index: usize| Literal { value: self.shader.args(literal.value)[index], ..literal };
        let (flag, negated, swapped) = match op {
            Alu::BNot => {
                self.add_tests(operand(0).negated_if(true), either);
                if self.plan.is_stored(literal.value) {
                    self.tables.tests.last_mut().expect("a boolean has a test").meaning = literal;
                }
                return;
            }
            Alu::BAnd | Alu::BOr => {
                return self.add_pair([operand(0), operand(1)], (op == Alu::BOr) != literal.negated, literal);
            }
            Alu::IEq | Alu::FEq => (Flag::Zero, false, false),
            Alu::INe | Alu::FNe => (Flag::Zero, true, false),
            Alu::ULt => (Flag::Carry, false, false),
            Alu::UGe => (Flag::Carry, true, false),
            Alu::SLt | Alu::FGe => (Flag::Carry, false, true),
            Alu::SGe => (Flag::Carry, true, true),
            Alu::FLt => (Flag::Negative, false, false),
            _ => unreachable!("{op:?} is stored, or gives no boolean"),
        };
        let mut alu = self.compute(self.plan.tested_bits(literal.value).unwrap_or(literal.value));
        if swapped {
            alu.inputs.swap(0, 1);
        } else if matches!(op, Alu::IEq | Alu::INe) && alu.op == qpu::Op::Sub && alu.inputs[1].source == Source::ZERO {
            alu = Compute::mov(alu.inputs[0].source);
        }
        self.tables.tests.push(Test { alu, flag, negated: negated != literal.negated, either, meaning: literal });
    }

    fn add_pair(&mut self, mut pair: [Literal; 2], either: bool, meaning: Literal) {
        // A chain must come first. Failing that a stored boolean does, as the flags may still hold it.
        let rank = |literal: Literal| (self.plan.is_chain(literal.value), self.plan.is_stored(literal.value));
        if rank(pair[1]) > rank(pair[0]) {
            pair.swap(0, 1);
        }
        self.add_tests(pair[0], false);
        self.add_tests(pair[1], either);
        self.tables.tests.last_mut().expect("a boolean has a test").meaning = meaning;
    }
}
