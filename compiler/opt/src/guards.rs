//! Removes the guards against endless loops that WebGPU's compilers add.
//!
//! Each is a 64-bit counter in two words that starts at its maximum and ends the loop at zero. Its high word loses one
//! only when the low word wraps, so reaching zero would take centuries.

use crate::Lowered;
use crate::rebuild::{Plan, Rebuild};
use crate::survey::Survey;
use triskel_ir::{Alu, Op, Shader, Value};

pub fn run(shader: &Shader, survey: &Survey) -> Option<Shader> {
    let is_guard = |phi| is_high_word(shader, survey, phi).is_some();
    let headers = shader.blocks.keys().filter(|&block| shader.latch(block).is_some());
    headers.flat_map(|header| survey.phis(shader, header)).find(|&phi| is_guard(phi))?;
    Some(Rebuild::new(shader, survey, &Plan::default()).with_locals().run(&mut |rebuild, old, _| {
        match shader.matches(old, Alu::IEq) {
            Some([x, y]) if shader.constant(y) == Some(0) && is_guard(x) => Lowered::Value(rebuild.b.boolean(false)),
            _ => Lowered::Keep,
        }
    }))
}

/// Whether this is `high = phi(-1, high - select(low == constant, 1, 0))`, where `low` counts down in the same loop.
fn is_high_word(shader: &Shader, survey: &Survey, high: Value) -> Option<()> {
    let [first, next] = loop_operands(shader, survey, high)?;
    let [before, borrow] = shader.matches(next, Alu::ISub)?;
    let [wraps, one, zero] = shader.matches(borrow, Alu::Select)?;
    let [tested, limit] = shader.matches(wraps, Alu::IEq)?;
    let low = shader.matches(tested, Alu::IAdd).map_or(tested, |[low, _]| low);
    let [_, next_low] = loop_operands(shader, survey, low).filter(|_| survey.home(low) == survey.home(high))?;
    let [low_before, step] = shader.matches(next_low, Alu::IAdd)?;
    let constants =
        [first, one, zero, step].map(|value| shader.constant(value)) == [u32::MAX, 1, 0, u32::MAX].map(Some);
    let is_counter = before == high && low_before == low && (tested == low || tested == next_low);
    (constants && is_counter && shader.constant(limit).is_some()).then_some(())
}

fn loop_operands(shader: &Shader, survey: &Survey, phi: Value) -> Option<[Value; 2]> {
    shader.latch(survey.home(phi)).filter(|_| shader.op(phi) == Op::Phi)?;
    shader.args(phi).try_into().ok()
}
