//! Selects TMU lookups and `unifa` loads.

use super::Selector;
use crate::lower::Lookup;
use crate::machine::{Compute, Feed, Literal, Op, Source, Span};
use smallvec::SmallVec;
use triskel_backend::machine::{Class, Operand, Traits};
use triskel_ir::{self as ir, Type, Value};
use triskel_v3d::qpu::Magic;

impl Selector<'_> {
    /// `rest` starts with the value's extracts.
    pub fn lookup(&mut self, value: Value, lookup: &Lookup, rest: &[Value]) {
        let results = self.results(value, usize::from(lookup.results), rest);
        let args = self.plan.args(value);
        if self.plan.uses_unifa(value) {
            return self.load_uniform(args[0], &results);
        }
        let (predicate, operands) = args.split_at(args.len() - lookup.writes.len());
        let start = self.tables.feeds.len();
        let mut config = lookup.config.iter().copied();
        if !lookup.is_general() {
            self.tables.feeds.extend(config.by_ref().map(Feed::Configure));
        }
        for (&register, &operand) in lookup.writes.iter().zip(operands) {
            let is_address = matches!(register, Magic::Tmua | Magic::Tmuau);
            let alu = if is_address && self.plan.is_free_sum(operand) {
                self.compute(operand)
            } else {
                Compute::mov(self.source(operand))
            };
            self.tables.feeds.push(Feed::Write(register, alu, if is_address { config.next() } else { None }));
        }
        let predicate = predicate.first().filter(|&&predicate| self.shader.constant(predicate) != Some(1));
        let guard = predicate.map(|&predicate| self.guard(Literal::new(predicate)));
        let traits =
            Traits { reads: lookup.reads, writes: lookup.changes, slow: !results.is_empty(), repeatable: false };
        let defs: SmallVec<[Operand; 4]> = results.into_iter().map(|result| self.def(result)).collect();
        self.push(Op::Lookup { lookup: Span::new(start..self.tables.feeds.len()), traits, guard }, &defs);
    }

    /// The value that each result word is, if any is needed.
    fn results(&self, value: Value, count: usize, rest: &[Value]) -> SmallVec<[Option<Value>; 4]> {
        let mut results = smallvec::smallvec![None; count];
        if self.shader.ty(value) == Type::Word {
            results[0] = Some(value);
        }
        for &next in rest {
            match self.shader.op(next) {
                ir::Op::Extract(index) if self.shader.args(next) == [value] => {
                    results[usize::from(index)] = self.plan.is_emitted(next).then_some(next);
                }
                _ => break,
            }
        }
        results
    }

    fn def(&mut self, result: Option<Value>) -> Operand {
        Operand::new(match result {
            Some(value) => self.register(value),
            None => self.program.value(Class::Vector),
        })
    }

    /// Where the driver knows the address, each word gets a load of its own, which can be repeated in place of a spill.
    fn load_uniform(&mut self, address: Value, results: &[Option<Value>]) {
        match self.word(address).filter(|&word| self.tables.words.split_address(word).is_some()) {
            Some(first) => {
                for (offset, result) in (0..).step_by(4).zip(results) {
                    if let (Some(result), Some(word)) = (*result, self.tables.words.offset_address(first, offset)) {
                        self.define(result, Op::LoadUniform { address: Source::Word(word) });
                    }
                }
            }
            None => {
                let defs: SmallVec<[Operand; 4]> = results.iter().map(|&result| self.def(result)).collect();
                let address = self.source(address);
                self.push(Op::LoadUniform { address }, &defs);
            }
        }
    }
}
