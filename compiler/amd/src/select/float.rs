//! Float arithmetic and conversions, with their modifiers and contractions.

use super::Selector;
use super::operands::{Input, Source, Valu};
use crate::machine::Draft;
use triskel_amd::isa::{self, Extra, Isa, Op::*, Select, Unused};
use triskel_backend::machine::{Class, Rules};
use triskel_ir::{Alu, Op, Value};

const SIGN: u32 = 1 << 31;

impl Selector<'_> {
    /// None if the operation neither reads nor gives a float.
    pub fn float(&mut self, value: Value, alu: Alu) -> Option<Source> {
        let args = self.shader.args(value);
        let valu = match alu {
            Alu::FNeg | Alu::FAbs => {
                let sources = [self.source(args[0]), Source::Constant(if alu == Alu::FNeg { SIGN } else { !SIGN })];
                let (scalar, vector) = if alu == Alu::FNeg { (s_xor_b32, v_xor_b32) } else { (s_and_b32, v_and_b32) };
                if !self.plan[value].vector {
                    return Some(self.salu(scalar, &sources));
                }
                Valu::new(vector, sources)
            }
            Alu::PackHalves => return Some(self.pack_halves(args[0], args[1])),
            Alu::FToU => Valu::new(v_cvt_u32_f32, [self.float_input(args[0])]),
            Alu::FToS => match self.inner(args[0], Alu::FFloor) {
                Some([floored]) => Valu::new(v_cvt_flr_i32_f32, [self.float_input(floored)]),
                None => Valu::new(v_cvt_i32_f32, [self.float_input(args[0])]),
            },
            Alu::FSaturate => {
                let producer = self.is_private(args[0]).then(|| self.scaled(args[0])).flatten();
                let producer = producer.unwrap_or_else(|| Valu::new(v_max_f32, [self.float_input(args[0]); 2]));
                Valu { clamp: true, ..producer }
            }
            _ => self.scaled(value)?,
        };
        Some(self.valu(valu))
    }

    pub fn native(&mut self, value: Value, op: isa::Op) -> Source {
        let args = self.shader.args(value);
        if op == v_ffbh_u32 {
            let source = [self.source(args[0])];
            return if self.plan[value].vector {
                self.valu(Valu::new(op, source))
            } else {
                self.salu(s_flbit_i32_b32, &source)
            };
        }
        let valu = self.on_floats(op, args);
        self.valu(valu)
    }

    pub fn float_input(&mut self, value: Value) -> Input {
        let (value, negate, absolute) = self.without_signs(value);
        Input { source: self.source(value), negate, absolute, part: Select::Dword }
    }

    /// Also returns whether the value is the negation, and the magnitude, of what is left.
    fn without_signs(&self, mut value: Value) -> (Value, bool, bool) {
        let mut strip = |alu: Alu| {
            let operand = self.shader.matches(value, alu).filter(|_| self.is_visible(value));
            operand.inspect(|&[operand]| value = operand).is_some()
        };
        let (negate, absolute) = (strip(Alu::FNeg), strip(Alu::FAbs));
        (value, negate, absolute)
    }

    fn on_floats(&mut self, op: isa::Op, args: &[Value]) -> Valu {
        Valu::new(op, args.iter().map(|&arg| self.float_input(arg)))
    }

    /// Doubling, quadrupling or halving a result is free.
    fn scaled(&mut self, value: Value) -> Option<Valu> {
        if let Some([operand, factor]) = self.shader.matches(value, Alu::FMul)
            && let Some(index) =
                [2f32, 4.0, 0.5].iter().position(|it| self.shader.constant(factor) == Some(it.to_bits()))
            && !(self.shader.insts[value].exact || self.shader.interface.keeps_denormals)
            && self.is_private(operand)
            && let Some(producer) = self.unscaled(operand).filter(|producer| producer.op != v_fma_mix_f32)
        {
            return Some(Valu { omod: index as u8 + 1, ..producer });
        }
        self.unscaled(value)
    }

    /// For an operation that gives a float.
    fn unscaled(&mut self, value: Value) -> Option<Valu> {
        let (Op::Alu(alu), args) = (self.shader.op(value), self.shader.args(value)) else { return None };
        let op = match alu {
            Alu::FAdd | Alu::FSub => return Some(self.sum(value, alu == Alu::FSub)),
            Alu::FMulAdd => return Some(self.multiply_add([args[0], args[1]], false, args[2], false)),
            Alu::FMul => return Some(self.product([args[0], args[1]])),
            Alu::FMin | Alu::FMax => return Some(self.extreme(value, alu)),
            Alu::FLdexp => {
                return Some(Valu::new(v_ldexp_f32, [self.float_input(args[0]), self.source(args[1]).into()]));
            }
            Alu::UToF => return Some(self.on_parts(v_cvt_f32_u32, args)),
            Alu::SToF => return Some(self.on_parts(v_cvt_f32_i32, args)),
            Alu::HalfLowToF | Alu::HalfHighToF => {
                let part = if alu == Alu::HalfLowToF { Select::Dword } else { Select::Word1 };
                return Some(Valu::new(v_cvt_f32_f16, [Input { part, ..self.source(args[0]).into() }]));
            }
            Alu::FFloor => v_floor_f32,
            Alu::FCeil => v_ceil_f32,
            Alu::FTrunc => v_trunc_f32,
            Alu::FRound => v_rndne_f32,
            Alu::FFract => v_fract_f32,
            Alu::FRcp => v_rcp_f32,
            Alu::FSqrt => v_sqrt_f32,
            Alu::FRsqrt => v_rsq_f32,
            Alu::FExp2 => v_exp_f32,
            Alu::FLog2 => v_log_f32,
            _ => return None,
        };
        Some(self.on_floats(op, args))
    }

    fn sum(&mut self, value: Value, subtract: bool) -> Valu {
        let args = self.shader.args(value);
        let products = [0, 1].map(|side| self.fusible(args[side]).filter(|_| !self.shader.insts[value].exact));
        // A product with other users may have to be computed anyway.
        let side = match products {
            [Some(_), Some(_)] => usize::from(self.plan[args[1]].uses <= self.plan[args[0]].uses),
            [first, _] => usize::from(first.is_none()),
        };
        match products[side] {
            Some((factors, negate)) => {
                self.multiply_add(factors, negate != (subtract && side == 1), args[1 - side], subtract && side == 0)
            }
            None if args.iter().any(|&arg| self.is_private_half(arg)) => {
                let [x, y] = [0, 1].map(|side| self.mixed_input(args[side]));
                Valu::new(v_fma_mix_f32, [x, Source::Constant(1f32.to_bits()).into(), y.negated_if(subtract)])
            }
            None => self.on_floats(if subtract { v_sub_f32 } else { v_add_f32 }, args),
        }
    }

    fn product(&mut self, factors: [Value; 2]) -> Valu {
        if factors.iter().any(|&factor| self.is_private_half(factor)) {
            let [x, y] = factors.map(|factor| self.mixed_input(factor));
            // Adding a negative zero changes nothing, not even a zero's sign.
            return Valu::new(v_fma_mix_f32, [x, y, Input { negate: true, ..Source::Constant(0).into() }]);
        }
        self.on_floats(v_mul_f32, &factors)
    }

    /// The factors of a product that nothing needs rounded, and whether `value` is its negation.
    fn fusible(&self, value: Value) -> Option<([Value; 2], bool)> {
        let (product, negate) = self.inner(value, Alu::FNeg).map_or((value, false), |[product]| (product, true));
        let (factors, facts) = (self.shader.matches(product, Alu::FMul)?, self.plan[product]);
        let only_summed = facts.uses == 1 || facts.sums == facts.uses;
        (only_summed && self.is_local(product) && !self.shader.insts[product].exact).then_some((factors, negate))
    }

    fn multiply_add(&mut self, [x, y]: [Value; 2], negate_product: bool, addend: Value, negate_addend: bool) -> Valu {
        let [x, y, addend] = [x, y, addend].map(|value| self.mixed_input(value));
        let inputs = [x, y.negated_if(negate_product), addend.negated_if(negate_addend)];
        let mixed = inputs.iter().any(|input| input.part != Select::Dword);
        // GCN has short forms only for the one that flushes denormals.
        let flushes = self.isa == Isa::Gfx9 && !self.shader.interface.keeps_denormals;
        Valu::new(
            if mixed {
                v_fma_mix_f32
            } else if flushes {
                v_mad_f32
            } else {
                v_fma_f32
            },
            inputs,
        )
    }

    /// The word and the half of it that `value` widens, if `v_fma_mix_f32` can do that.
    fn half(&self, value: Value) -> Option<(Value, Select)> {
        let part = match self.shader.op(value) {
            _ if self.isa == Isa::Gfx9 => return None,
            Op::Alu(Alu::HalfLowToF) => Select::Word0,
            Op::Alu(Alu::HalfHighToF) => Select::Word1,
            _ => return None,
        };
        self.is_local(value).then(|| (self.shader.args(value)[0], part))
    }

    fn is_private_half(&self, value: Value) -> bool {
        self.half(value).is_some() && self.is_private(value)
    }

    fn mixed_input(&mut self, value: Value) -> Input {
        let (value, negate, absolute) = self.without_signs(value);
        let (word, part) = self.half(value).unwrap_or((value, Select::Dword));
        Input { source: self.source(word), negate, absolute, part }
    }

    fn extreme(&mut self, value: Value, alu: Alu) -> Valu {
        let args = self.shader.args(value);
        let (two, three) = if alu == Alu::FMin { (v_min_f32, v_min3_f32) } else { (v_max_f32, v_max3_f32) };
        let clamped =
            self.clamped(value, [Alu::FMin, Alu::FMax], |low, high| f32::from_bits(low) <= f32::from_bits(high));
        let clamped = clamped.filter(|_| !self.shader.insts[value].exact).map(|operands| (v_med3_f32, operands));
        if let Some((op, operands)) = clamped.or_else(|| Some((three, self.chained(value, alu)?))) {
            let valu = self.on_floats(op, &operands);
            if self.fit_long_form(&[0, 1, 2].map(|index| valu.inputs[index].source)) {
                return valu;
            }
        }
        self.on_floats(two, args)
    }

    /// The first conversion clears the upper half, and the second fills it in.
    fn pack_halves(&mut self, low: Value, high: Value) -> Source {
        let mut convert =
            |value: Value, part: Select| Valu { part, ..Valu::new(v_cvt_f16_f32, [self.float_input(value)]) };
        let (first, second) = (convert(low, Select::Word0), convert(high, Select::Word1));
        match (self.shader.constant(low), self.shader.constant(high)) {
            (_, Some(0)) => return self.valu(first),
            (Some(0), _) => return self.valu(second),
            _ => {}
        }
        let (mut draft, result) = (Draft::default(), self.program.value(Class::Vector));
        let dst = draft.write(result);
        draft.defs[0].rules = Rules::EARLY;
        self.add_valu(&mut draft, first, dst, None);
        self.add_valu(&mut draft, second, dst, None);
        if let Extra::Sdwa(sdwa) = &mut draft.code[1].extra {
            sdwa.unused = Unused::Preserve;
        }
        self.finish(draft);
        Source::Vector(result)
    }
}
