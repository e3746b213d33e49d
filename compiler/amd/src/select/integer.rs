//! Integer arithmetic on both units, with the instructions that do two operations at once.

use super::Selector;
use super::operands::{Input, Source, Valu};
use arrayvec::ArrayVec;
use triskel_amd::isa::{self, Isa, Op::*, Select};
use triskel_ir::{Alu, Op, Value};

impl Selector<'_> {
    pub fn integer(&mut self, value: Value, alu: Alu) -> Source {
        if !self.plan[value].vector {
            return self.scalar_integer(value, alu);
        }
        let valu = self.fused(value, alu).unwrap_or_else(|| self.vector_integer(value, alu));
        self.valu(valu)
    }

    fn scalar_integer(&mut self, value: Value, alu: Alu) -> Source {
        let args = self.shader.args(value);
        if let Some((op, sources)) = self.scalar_fused(value, alu) {
            return self.salu(op, &sources);
        }
        let op = match alu {
            Alu::IAdd => s_add_i32,
            Alu::ISub => s_sub_i32,
            Alu::IMul | Alu::UMul24 => s_mul_i32,
            Alu::UMulHigh => s_mul_hi_u32,
            Alu::SMulHigh => s_mul_hi_i32,
            Alu::UMin => s_min_u32,
            Alu::UMax => s_max_u32,
            Alu::SMin => s_min_i32,
            Alu::SMax => s_max_i32,
            Alu::And => s_and_b32,
            Alu::Or => s_or_b32,
            Alu::Xor => s_xor_b32,
            Alu::Not => s_not_b32,
            Alu::Shl => s_lshl_b32,
            Alu::UShr => s_lshr_b32,
            Alu::SShr => s_ashr_i32,
            Alu::BitCount => s_bcnt1_i32_b32,
            Alu::BitReverse => s_brev_b32,
            _ => unreachable!("{alu:?} is lowered, or runs on the vector unit"),
        };
        let sources: ArrayVec<Source, 2> = args.iter().map(|&arg| self.source(arg)).collect();
        self.salu(op, &sources)
    }

    fn scalar_fused(&mut self, value: Value, alu: Alu) -> Option<(isa::Op, [Source; 2])> {
        if let Some((word, offset, count)) = self.field(value) {
            let op = if alu == Alu::SBitExtract { s_bfe_i32 } else { s_bfe_u32 };
            return Some((op, [self.source(word), Source::Constant(count << 16 | offset)]));
        }
        let (op, operands) = match alu {
            Alu::IAdd => self.either(value, |shifted, addend| {
                let [word, count] = self.inner(shifted, Alu::Shl)?;
                let ops = [s_lshl1_add_u32, s_lshl2_add_u32, s_lshl3_add_u32, s_lshl4_add_u32];
                Some((*ops.get(self.shader.constant(count)?.wrapping_sub(1) as usize)?, [word, addend]))
            }),
            Alu::And | Alu::Or => self.either(value, |inverted, other| {
                let [word] = self.inner(inverted, Alu::Not)?;
                Some((if alu == Alu::And { s_andn2_b32 } else { s_orn2_b32 }, [other, word]))
            }),
            _ => None,
        }?;
        Some((op, operands.map(|operand| self.source(operand))))
    }

    fn vector_integer(&mut self, value: Value, alu: Alu) -> Valu {
        let args = self.shader.args(value);
        let op = match alu {
            Alu::ISub => v_sub_u32,
            Alu::IMul | Alu::UMul24 if self.narrow_factors(value).is_some() => v_mul_u32_u24,
            Alu::UMulHigh if args.iter().all(|&arg| self.is_narrow(arg)) => v_mul_hi_u32_u24,
            Alu::UMulHigh => v_mul_hi_u32,
            Alu::SMulHigh => v_mul_hi_i32,
            Alu::Not => v_not_b32,
            Alu::Shl => return self.on_parts(v_lshlrev_b32, &[args[1], args[0]]),
            Alu::UShr => return self.on_parts(v_lshrrev_b32, &[args[1], args[0]]),
            Alu::SShr => return self.on_parts(v_ashrrev_i32, &[args[1], args[0]]),
            Alu::UBitExtract => v_bfe_u32,
            Alu::SBitExtract => v_bfe_i32,
            Alu::BitCount => return Valu::new(v_bcnt_u32_b32, [self.source(args[0]), Source::Constant(0)]),
            Alu::BitReverse => v_bfrev_b32,
            _ => associative_op(alu),
        };
        self.on_parts(op, args)
    }

    /// Reads a byte or a half of a register in place of an operand that extracts it, where the op can.
    pub fn on_parts(&mut self, op: isa::Op, args: &[Value]) -> Valu {
        let mut valu = Valu::new(op, args.iter().map(|&arg| self.source(arg)));
        for (index, &arg) in args.iter().enumerate() {
            if let Some((word, part)) = self.part(arg)
                && op.has_extended_forms(self.isa.generation())
                && !valu.inputs.iter().any(|input| input.source.is_literal())
            {
                valu.inputs[index] = Input { part, ..self.source(word).into() };
            }
        }
        valu
    }

    fn part(&self, value: Value) -> Option<(Value, Select)> {
        let (Op::Alu(alu), args) = (self.shader.op(value), self.shader.args(value)) else { return None };
        let (word, offset, count) = match (alu, args.get(1).and_then(|&arg| self.shader.constant(arg))?) {
            _ if !self.is_private(value) || !self.plan[value].vector => return None,
            (Alu::UShr, offset @ (16 | 24)) => (args[0], offset, 32 - offset),
            (Alu::And, mask @ (0xff | 0xffff)) => self.field(value).unwrap_or((args[0], 0, mask.count_ones())),
            (Alu::UBitExtract, _) => self.field(value)?,
            _ => return None,
        };
        let parts = [Select::Byte0, Select::Byte1, Select::Byte2, Select::Byte3, Select::Word0, Select::Word1];
        parts.into_iter().find(|part| part.bits() == (offset, count)).map(|part| (word, part))
    }

    /// The word, offset and width of the bits that `value` extracts, if the last two are constant.
    fn field(&self, value: Value) -> Option<(Value, u32, u32)> {
        let (args, constant) = (self.shader.args(value), |value| self.shader.constant(value));
        match self.shader.op(value) {
            Op::Alu(Alu::UBitExtract | Alu::SBitExtract) => {
                Some((args[0], constant(args[1])? % 32, constant(args[2])? % 32))
            }
            Op::Alu(Alu::And) => {
                let mask = constant(args[1]).filter(|mask| mask.wrapping_add(1).is_power_of_two())?;
                let [word, offset] = self.inner(args[0], Alu::UShr)?;
                Some((word, constant(offset)? % 32, mask.count_ones()))
            }
            _ => None,
        }
    }

    fn fused(&mut self, value: Value, alu: Alu) -> Option<Valu> {
        if let Some((word, offset, count)) = self.field(value).filter(|_| alu == Alu::And) {
            return Some(Valu::new(v_bfe_u32, [self.source(word), Source::Constant(offset), Source::Constant(count)]));
        }
        let args = self.shader.args(value);
        let with = |op: isa::Op, inner: Alu| {
            self.either(value, |first, last| self.inner(first, inner).map(|[x, y]| (op, [x, y, last])))
        };
        let chain = |op: isa::Op| self.chained(value, alu).map(|operands| (op, operands));
        let unsigned = || Some((v_med3_u32, self.clamped(value, [Alu::UMin, Alu::UMax], |low, high| low <= high)?));
        let signed =
            || Some((v_med3_i32, self.clamped(value, [Alu::SMin, Alu::SMax], |low, high| low as i32 <= high as i32)?));
        let (op, operands) = match alu {
            Alu::IAdd => (with(v_lshl_add_u32, Alu::Shl))
                .or_else(|| {
                    self.either(value, |product, addend| {
                        let [x, y] = self.narrow_factors(product).filter(|_| self.is_private(product))?;
                        Some((v_mad_u32_u24, [x, y, addend]))
                    })
                })
                .or_else(|| chain(v_add3_u32))
                .or_else(|| with(v_xad_u32, Alu::Xor)),
            Alu::Shl => self.inner(args[0], Alu::IAdd).map(|[x, y]| (v_add_lshl_u32, [x, y, args[1]])),
            Alu::Or => {
                with(v_lshl_or_b32, Alu::Shl).or_else(|| with(v_and_or_b32, Alu::And)).or_else(|| chain(v_or3_b32))
            }
            Alu::Xor if self.isa != Isa::Gfx9 => chain(v_xor3_b32),
            Alu::UMin => unsigned().or_else(|| chain(v_min3_u32)),
            Alu::UMax => unsigned().or_else(|| chain(v_max3_u32)),
            Alu::SMin => signed().or_else(|| chain(v_min3_i32)),
            Alu::SMax => signed().or_else(|| chain(v_max3_i32)),
            _ => None,
        }?;
        let sources = operands.map(|operand| self.source(operand));
        self.fit_long_form(&sources).then(|| Valu::new(op, sources))
    }

    /// Tries a pattern on the two operands of `value`, in both orders.
    fn either<T>(&self, value: Value, pattern: impl Fn(Value, Value) -> Option<T>) -> Option<T> {
        let args = self.shader.args(value);
        pattern(args[0], args[1]).or_else(|| pattern(args[1], args[0]))
    }

    /// The three operands of `alu(alu(x, y), z)`.
    pub fn chained(&self, value: Value, alu: Alu) -> Option<[Value; 3]> {
        self.either(value, |first, z| self.inner(first, alu).map(|[x, y]| [x, y, z]))
    }

    /// The operand and the bounds of a minimum and a maximum with constants that are `ordered`.
    pub fn clamped(&self, value: Value, [min, max]: [Alu; 2], ordered: fn(u32, u32) -> bool) -> Option<[Value; 3]> {
        let (args, outer_is_min) = (self.shader.args(value), self.shader.op(value) == Op::Alu(min));
        let [operand, inner_bound] = self.inner(args[0], if outer_is_min { max } else { min })?;
        let [low, high] = if outer_is_min { [inner_bound, args[1]] } else { [args[1], inner_bound] };
        ordered(self.shader.constant(low)?, self.shader.constant(high)?).then_some([operand, low, high])
    }

    /// The factors of a product that the 24-bit multiplier, which is four times as fast, gets right.
    fn narrow_factors(&self, value: Value) -> Option<[Value; 2]> {
        let narrow = |factors: &[Value; 2]| factors.iter().all(|&factor| self.is_narrow(factor));
        self.shader.matches(value, Alu::IMul).filter(narrow).or_else(|| self.shader.matches(value, Alu::UMul24))
    }

    fn is_narrow(&self, value: Value) -> bool {
        self.plan[value].bounds.max < 1 << 24
    }
}

/// The vector instruction for an operation that reductions may use.
pub fn associative_op(alu: Alu) -> isa::Op {
    match alu {
        Alu::IAdd => v_add_u32,
        Alu::IMul => v_mul_lo_u32,
        Alu::UMin => v_min_u32,
        Alu::UMax => v_max_u32,
        Alu::SMin => v_min_i32,
        Alu::SMax => v_max_i32,
        Alu::And => v_and_b32,
        Alu::Or => v_or_b32,
        Alu::Xor => v_xor_b32,
        Alu::FAdd => v_add_f32,
        Alu::FMul => v_mul_f32,
        Alu::FMin => v_min_f32,
        Alu::FMax => v_max_f32,
        _ => unreachable!("{alu:?} is lowered, or selected elsewhere"),
    }
}
