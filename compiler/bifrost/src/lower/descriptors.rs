//! Words from the driver, and places in its tables.

use super::Lowerer;
use crate::uniforms::MAX_PARAMETERS;
use triskel_backend::resources::Candidates;
use triskel_compiler_api::bifrost::{Abi, Uniform};
use triskel_compiler_api::v3d::Slot;
use triskel_ir::{Access, Builder, Space, Value};

impl Lowerer<'_> {
    pub fn candidates(&mut self, b: &Builder, descriptor: Value) -> Candidates {
        Candidates::of(b.shader(), descriptor, self.options, &mut self.error)
    }

    /// The descriptor's index in one of the ABI's tables, to which it is added if need be.
    pub fn table_index<T: From<Slot> + PartialEq>(
        &mut self,
        b: &mut Builder,
        descriptor: Value,
        table: fn(&mut Abi) -> &mut Vec<T>,
    ) -> Value {
        let candidates = self.candidates(b, descriptor);
        let (table, run) = (table(&mut self.abi), candidates.slots().map(T::from).collect::<Vec<T>>());
        let start = table.windows(run.len()).position(|known| known == run).unwrap_or_else(|| {
            table.extend(run);
            table.len() - candidates.slots().len()
        });
        let index = index_among(b, &candidates);
        b.iadd(index, start as u32)
    }

    /// What the driver says about a descriptor.
    pub fn descriptor_word(&mut self, b: &mut Builder, descriptor: Value, uniform: impl Fn(Slot) -> Uniform) -> Value {
        let candidates = self.candidates(b, descriptor);
        if let Some(slot) = candidates.only() {
            return self.uniform(b, uniform(slot));
        }
        let index = index_among(b, &candidates);
        self.load_overflow(b, &candidates.slots().map(uniform).collect::<Vec<_>>(), index)
    }

    pub fn uniform(&mut self, b: &mut Builder, uniform: Uniform) -> Value {
        self.pushed(b, uniform, MAX_PARAMETERS).unwrap_or_else(|| {
            let first = b.constant(0);
            self.load_overflow(b, &[uniform], first)
        })
    }

    /// The word as a push uniform, unless it is none yet and there are `limit` already.
    pub fn pushed(&mut self, b: &mut Builder, uniform: Uniform, limit: usize) -> Option<Value> {
        Some(b.parameter(self.parameters.number_within(uniform, limit)?))
    }

    fn load_overflow(&mut self, b: &mut Builder, run: &[Uniform], index: Value) -> Value {
        let overflow = &mut self.abi.overflow;
        let start = *self.overflow_runs.entry((run[0], run.len() as u32)).or_insert_with(|| {
            overflow.extend(run);
            (overflow.len() - run.len()) as u32
        });
        let (table, offset) = (self.uniform(b, Uniform::OverflowAddress), b.shl(index, 2u32));
        let near = b.iadd(offset, table);
        let address = [b.iadd(near, 4 * start), b.constant(0)];
        self.load_from(b, Access::word(Space::Constant), address)
    }
}

/// An index past the array's end gives its last element.
fn index_among(b: &mut Builder, candidates: &Candidates) -> Value {
    match candidates.index {
        Some(index) => b.umin(index, candidates.slots().len() as u32 - 1),
        None => b.constant(0),
    }
}
