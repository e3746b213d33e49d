//! Integer instructions, at every width.

use super::bits::insert_field;
use super::{Class, Components, Number};
use crate::error::Result;
use crate::module::{first, split};
use crate::translator::{Dest, Translator};
use spirv::Op;
use triskel_ir::{Alu, Builder, Value};

impl Translator<'_> {
    pub(super) fn op_integer(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        use Class::{Signed, Unsigned};
        if let Some((alu, class)) = binary(op) {
            return self.map_integers(dest, args, class, alu);
        }
        if let Some((alu, class, swap)) = comparison(op) {
            let compare = |b: &mut Builder, [x, y]: [Number; 2]| {
                if swap { y.compare(b, alu, x) } else { x.compare(b, alu, y) }.into()
            };
            return self.map(dest, args, [class; 2], Class::Bool, &compare);
        }
        match op {
            Op::SNegate => self.map(dest, args, [Unsigned], Unsigned, &|b, [x]| x.negated(b)),
            Op::Not => self.map(dest, args, [Unsigned], Unsigned, &|b, [x]| x.map(|word| b.not(word))),
            Op::SMod => self.map(dest, args, [Signed; 2], Signed, &signed_modulo),
            Op::BitCount => self.map(dest, args, [Unsigned], Unsigned, &|b, [x]| {
                let counts: Components = x.words().map(|word| b.bitcount(word)).collect();
                super::combine(b, Alu::IAdd, &counts).into()
            }),
            Op::BitReverse => self.map_32_bits(dest, args, |b, [x]| b.bitreverse(x)),
            Op::BitFieldUExtract => self.map_32_bits(dest, args, |b, args: [_; 3]| b.alu(Alu::UBitExtract, &args)),
            Op::BitFieldSExtract => self.map_32_bits(dest, args, |b, args: [_; 3]| b.alu(Alu::SBitExtract, &args)),
            Op::BitFieldInsert => self.map_32_bits(dest, args, insert_field),
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                self.op_extended_result(op, dest, args)
            }
            Op::SDot | Op::SDotAccSat => self.op_integer_dot(dest, args, [Signed; 2], op == Op::SDotAccSat),
            Op::UDot | Op::UDotAccSat => self.op_integer_dot(dest, args, [Unsigned; 2], op == Op::UDotAccSat),
            Op::SUDot | Op::SUDotAccSat => self.op_integer_dot(dest, args, [Signed, Unsigned], op == Op::SUDotAccSat),
            _ => Err(unsupported!("this instruction")),
        }
    }

    pub(super) fn map_integers(&mut self, dest: Dest, args: &[u32], class: Class, op: Alu) -> Result {
        self.map(dest, args, [class; 2], class, &|b, [x, y]| x.apply(b, op, y))
    }

    /// For the instructions that Vulkan allows on 32-bit integers only.
    pub(super) fn map_32_bits<const N: usize>(
        &mut self,
        dest: Dest,
        args: &[u32],
        f: impl Fn(&mut Builder, [Value; N]) -> Value,
    ) -> Result {
        let [base] = first(args)?;
        ensure!(self.numbers(base, Class::Unsigned)?.scalar.bits() == 32, "%{base} must have 32 bits");
        self.map_words(dest, args, Class::Unsigned, Class::Signed, f)
    }

    /// A sum, difference or product, together with the part that does not fit.
    fn op_extended_result(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        let [left, right] = first(args)?;
        let class = if op == Op::SMulExtended { Class::Signed } else { Class::Unsigned };
        let bits = self.numbers(left, class)?.scalar.bits();
        let (mut results, mut overflows) = (Components::new(), Components::new());
        for (x, y) in self.read(left, class)?.into_iter().zip(self.read(right, class)?) {
            let b = &mut self.b;
            let (alu, high) = match op {
                Op::IAddCarry => (Alu::IAdd, None),
                Op::ISubBorrow => (Alu::ISub, None),
                Op::UMulExtended => (Alu::IMul, Some(Alu::UMulHigh)),
                _ => (Alu::IMul, Some(Alu::SMulHigh)),
            };
            let result = x.apply(b, alu, y);
            results.push(result);
            overflows.push(match high {
                _ if bits < 32 && alu != Alu::ISub => result.apply_constant(b, Alu::UShr, bits.into()),
                Some(high) => x.apply(b, high, y),
                None => {
                    let wraps = if alu == Alu::IAdd { result } else { x }.compare(b, Alu::ULt, y);
                    b.select(wraps, 1u32, 0u32).into()
                }
            });
        }
        self.define_pair(dest, [(class, &results), (class, &overflows)])
    }

    fn op_integer_dot(&mut self, dest: Dest, args: &[u32], classes: [Class; 2], accumulate: bool) -> Result {
        let ([left, right], rest) = split(args)?;
        let (class, bits) = (classes[0], self.number_type(dest.ty)?.0.bits());
        let (left, right) = (self.dot_factors(left, classes[0], bits)?, self.dot_factors(right, classes[1], bits)?);
        let b = &mut self.b;
        let mut sum = left[0].constant_like(b, 0);
        for (x, y) in left.into_iter().zip(right) {
            let product = x.apply(b, Alu::IMul, y);
            sum = sum.apply(b, Alu::IAdd, product);
        }
        if accumulate {
            let accumulator = self.read(first::<1>(rest)?[0], class)?[0];
            sum = saturating_add(&mut self.b, sum, accumulator, class == Class::Signed, bits);
        }
        self.define_numbers(dest, class, &[sum])
    }

    /// A vector's components, or the four bytes of a scalar, extended for a result of so many bits.
    fn dot_factors(&mut self, id: u32, class: Class, bits: u8) -> Result<Components<Number>> {
        let (mut factors, signed) = (self.read(id, class)?, class == Class::Signed);
        let b = &mut self.b;
        if let [packed] = factors[..] {
            let extract = if signed { Alu::SBitExtract } else { Alu::UBitExtract };
            let byte = |offset| {
                let (offset, count) = (b.constant(offset), b.constant(8));
                b.alu(extract, &[packed.low, offset, count]).into()
            };
            factors = [0, 8, 16, 24].into_iter().map(byte).collect();
        }
        Ok(factors.into_iter().map(|factor| if bits == 64 { factor.widened(b, signed) } else { factor }).collect())
    }
}

fn binary(op: Op) -> Option<(Alu, Class)> {
    Some(match op {
        Op::IAdd => (Alu::IAdd, Class::Unsigned),
        Op::ISub => (Alu::ISub, Class::Unsigned),
        Op::IMul => (Alu::IMul, Class::Unsigned),
        Op::UDiv => (Alu::UDiv, Class::Unsigned),
        Op::SDiv => (Alu::SDiv, Class::Signed),
        Op::UMod => (Alu::URem, Class::Unsigned),
        Op::SRem => (Alu::SRem, Class::Signed),
        Op::ShiftLeftLogical => (Alu::Shl, Class::Unsigned),
        Op::ShiftRightLogical => (Alu::UShr, Class::Unsigned),
        Op::ShiftRightArithmetic => (Alu::SShr, Class::Signed),
        Op::BitwiseAnd => (Alu::And, Class::Unsigned),
        Op::BitwiseOr => (Alu::Or, Class::Unsigned),
        Op::BitwiseXor => (Alu::Xor, Class::Unsigned),
        _ => return None,
    })
}

/// Also tells whether the operands change places.
fn comparison(op: Op) -> Option<(Alu, Class, bool)> {
    Some(match op {
        Op::IEqual => (Alu::IEq, Class::Unsigned, false),
        Op::INotEqual => (Alu::INe, Class::Unsigned, false),
        Op::ULessThan => (Alu::ULt, Class::Unsigned, false),
        Op::UGreaterThan => (Alu::ULt, Class::Unsigned, true),
        Op::UGreaterThanEqual => (Alu::UGe, Class::Unsigned, false),
        Op::ULessThanEqual => (Alu::UGe, Class::Unsigned, true),
        Op::SLessThan => (Alu::SLt, Class::Signed, false),
        Op::SGreaterThan => (Alu::SLt, Class::Signed, true),
        Op::SGreaterThanEqual => (Alu::SGe, Class::Signed, false),
        Op::SLessThanEqual => (Alu::SGe, Class::Signed, true),
        _ => return None,
    })
}

/// The remainder with the sign of the divisor.
fn signed_modulo(b: &mut Builder, [x, y]: [Number; 2]) -> Number {
    if !y.is_wide() && b.shader().constant(y.low).is_some_and(|y| y.is_power_of_two() && y < 1 << 31) {
        let mask = y.apply_constant(b, Alu::ISub, 1);
        return x.apply(b, Alu::And, mask);
    }
    let (remainder, zero) = (x.apply(b, Alu::SRem, y), x.constant_like(b, 0));
    let (signs_differ, inexact) = (x.apply(b, Alu::Xor, y).is_negative(b), remainder.compare(b, Alu::INe, zero));
    let (wrong_side, moved) = (b.band(signs_differ, inexact), remainder.apply(b, Alu::IAdd, y));
    Number::select(b, wrong_side, moved, remainder)
}

fn saturating_add(b: &mut Builder, x: Number, y: Number, signed: bool, bits: u8) -> Number {
    let sum = x.apply(b, Alu::IAdd, y);
    let most = u64::MAX >> (64 - bits + u8::from(signed));
    match (signed, bits < 32) {
        (false, true) => sum.apply_constant(b, Alu::UMin, most),
        (true, true) => sum.apply_constant(b, Alu::SMin, most).apply_constant(b, Alu::SMax, !most),
        (false, false) => {
            let (wraps, most) = (sum.compare(b, Alu::ULt, y), sum.constant_like(b, most));
            Number::select(b, wraps, most, sum)
        }
        (true, false) => {
            let (fell, falls) = (sum.compare(b, Alu::SLt, x), y.is_negative(b));
            let bound = y.apply_constant(b, Alu::SShr, u64::from(bits) - 1).apply_constant(b, Alu::Xor, most);
            let wraps = b.bxor(fell, falls);
            Number::select(b, wraps, bound, sum)
        }
    }
}
