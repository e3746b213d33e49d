//! Tests of the builder and the optimiser, against an interpreter of the IR.

mod arithmetic;
mod examples;
mod interpreter;
mod programs;
mod structure;

use triskel_ir::{Access, Builder, Op, Type, Value};
use triskel_opt::{Lowered, Lowering};

/// A target that has every operation, and accesses of up to four words that stay within 16 aligned bytes.
struct Plain;

impl Lowering for Plain {
    fn lower(&mut self, _: &mut Builder, _: Op, _: Type, _: &[Value], _: u32) -> Lowered {
        Lowered::Keep
    }

    fn can_merge(&self, merged: Access, _: bool) -> bool {
        merged.misalignment + 4 * merged.count <= merged.align
    }
}
