//! The last rebuild, in which the target replaces what it lacks.

mod divide;

use crate::ranges::Ranges;
use crate::rebuild::{Plan, Rebuild};
use crate::survey::Survey;
use crate::{Lowered, Lowering, Settings};
use triskel_ir::{Alu, Bounds, Builder, Op, Shader, Type, Value};

pub fn run(shader: &Shader, survey: &Survey, settings: &Settings, target: &mut dyn Lowering) -> Shader {
    let mut plan = Plan { thread_jumps: true, ..Plan::default() };
    if shader.has_loop() {
        plan.bounds = Ranges::of(shader, survey).counters();
    }
    let mut rebuild = Rebuild::new(shader, survey, &plan);
    rebuild.b.keep_to_basic_operations();
    let mut lowerer = Lowerer { settings, target };
    rebuild.run(&mut |Rebuild { b, .. }, old, args| match shader.op(old) {
        Op::Alu(alu) => Lowered::Value(lowerer.alu(b, alu, args)),
        op => lowerer.lower(b, op, shader.ty(old), args, survey.used(shader, old)),
    })
}

struct Lowerer<'a> {
    settings: &'a Settings,
    target: &'a mut dyn Lowering,
}

impl Lowerer<'_> {
    /// What the target makes of a word keeps that word's bounds.
    fn lower(&mut self, b: &mut Builder, op: Op, ty: Type, args: &[Value], used: u32) -> Lowered {
        match self.target.lower(b, op, ty, args, used) {
            Lowered::Keep => Lowered::Value(b.emit(op, ty, args)),
            Lowered::Value(value) if ty == Type::Word => {
                let operand = |index: usize| (b.bounds(args[index]), b.shader().constant(args[index]));
                b.assume(value, Bounds::of(op, &b.shader().interface, operand));
                Lowered::Value(value)
            }
            lowered => lowered,
        }
    }

    fn alu(&mut self, b: &mut Builder, mut alu: Alu, args: &[Value]) -> Value {
        if args.iter().all(|&arg| b.shader().constant(arg).is_some()) {
            return b.alu(alu, args);
        }
        if let (Alu::UDiv | Alu::URem | Alu::SDiv | Alu::SRem, &[x, y]) = (alu, args)
            && let Some(divisor @ 1..) = b.shader().constant(y)
        {
            return self.divide(b, alu, x, divisor);
        }
        if alu == Alu::IMul && self.settings.prefer_mul24 && fits_mul24(b, args) {
            alu = Alu::UMul24;
        }
        match self.lower(b, Op::Alu(alu), alu.result_type(), args, 0) {
            Lowered::Value(value) => value,
            _ => unreachable!("arithmetic is lowered to a value"),
        }
    }
}

/// A factor that has only now become a constant may make a shift instead.
fn fits_mul24(b: &Builder, factors: &[Value]) -> bool {
    let is_shift = |factor| b.shader().constant(factor).is_some_and(|bits: u32| bits.count_ones() <= 1);
    factors.iter().all(|&factor| b.bounds(factor).max < 1 << 24 && !is_shift(factor))
}
