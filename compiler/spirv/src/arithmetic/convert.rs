//! Conversions of values, and of bits.

use super::{Class, Number, repack};
use crate::error::Result;
use crate::module::first;
use crate::translator::{Dest, Translator};
use crate::types::{Kind, Scalar, TypeId};
use arrayvec::ArrayVec;
use spirv::{FPRoundingMode, Op, StorageClass};
use triskel_ir::{Alu, Builder, Value};

const TWO_TO_THE_32: f32 = (1u64 << 32) as f32;

impl Translator<'_> {
    pub(super) fn op_convert(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        use Class::{Float, Signed, Unsigned};
        let (scalar, _) = self.number_type(dest.ty)?;
        let wide = scalar == Scalar::Int(64);
        let rounding = self.module.decorations.of(dest.id).rounding.and_then(FPRoundingMode::from_u32);
        match (op, rounding) {
            (Op::UConvert, _) => self.map(dest, args, [Unsigned], Unsigned, &|_, [x]| x),
            (Op::SConvert, _) => self.map(dest, args, [Signed], Signed, &|_, [x]| x),
            (Op::ConvertFToU, _) => self.map(dest, args, [Float], Unsigned, &|b, [x]| to_unsigned(b, x.low, wide)),
            (Op::ConvertFToS, _) => self.map(dest, args, [Float], Signed, &|b, [x]| to_signed(b, x.low, wide)),
            (Op::ConvertUToF, _) => self.map(dest, args, [Unsigned], Float, &|b, [x]| from_unsigned(b, x).into()),
            (Op::ConvertSToF, _) => self.map(dest, args, [Signed], Float, &|b, [x]| from_signed(b, x).into()),
            (_, Some(mode)) if mode != FPRoundingMode::RTE && scalar == Scalar::Float(16) => {
                self.map_words(dest, args, Float, Class::Raw, |b, [x]| round_to_half(b, x, mode))
            }
            _ => self.map_floats(dest, args, |_, [x]| x),
        }
    }

    pub(super) fn op_bitcast(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        let source = self.object(first::<1>(args)?[0])?;
        let ((from, from_count), (to, to_count)) = (self.bit_layout(source.ty)?, self.bit_layout(dest.ty)?);
        let mut words: ArrayVec<Value, 8> = self.words[self.range(source)].iter().copied().collect();
        if op == Op::Bitcast {
            ensure!(from_count * usize::from(from) == to_count * usize::from(to), "the types differ in size");
            words = repack(&mut self.b, &words, from, to);
        } else {
            // Between an address and a narrower integer, bits are dropped or zeros added.
            ensure!(from_count == 1 && to_count == 1, "the types must be scalars");
            let extended = [words[0], words.get(1).copied().unwrap_or_else(|| self.b.constant(0))];
            words =
                repack(&mut self.b, &extended, 32, to).into_iter().take(self.types[dest.ty].words as usize).collect();
        }
        self.words.extend(words);
        self.define_pushed(dest)
    }

    /// The bits per component and the number of components.
    fn bit_layout(&self, ty: TypeId) -> Result<(u8, usize)> {
        match (self.types[ty].kind, self.types[ty].numbers) {
            (Kind::Pointer { class: StorageClass::PhysicalStorageBuffer, .. }, _) => Ok((64, 1)),
            (_, Some((Scalar::Int(bits) | Scalar::Float(bits), count @ ..=4))) => Ok((bits, count.into())),
            _ => Err(invalid!("a type is neither a number, a vector nor a device address")),
        }
    }
}

fn to_unsigned(b: &mut Builder, x: Value, wide: bool) -> Number {
    if !wide {
        return b.ftou(x).into();
    }
    b.set_exact(true);
    let scaled = b.fmul(x, TWO_TO_THE_32.recip());
    let high = b.ftrunc(scaled);
    let taken = b.fmul(high, TWO_TO_THE_32);
    let low = b.fsub(x, taken);
    Number::wide(b.ftou(low), b.ftou(high))
}

fn to_signed(b: &mut Builder, x: Value, wide: bool) -> Number {
    if !wide {
        return b.ftos(x).into();
    }
    let (magnitude, negative) = (b.fabs(x), b.slt(x, 0u32));
    to_unsigned(b, magnitude, true).negated_if(b, negative)
}

fn from_unsigned(b: &mut Builder, x: Number) -> Value {
    if !x.is_wide() {
        return b.utof(x.low);
    }
    // The top 32 bits round as the whole does, if their lowest tells whether any bit below them is set.
    let high = x.high(b);
    let zeros = b.leadingzeros(high);
    let normal = x.apply(b, Alu::Shl, zeros.into());
    let (top, sticky) = (normal.high(b), b.umin(normal.low, 1u32));
    let top = b.or(top, sticky);
    let (rounded, exponent) = (b.utof(top), b.isub(32u32, zeros));
    b.fldexp(rounded, exponent)
}

fn from_signed(b: &mut Builder, x: Number) -> Value {
    if !x.is_wide() {
        return b.stof(x.low);
    }
    let (magnitude, high) = (x.magnitude(b), x.high(b));
    let magnitude = from_unsigned(b, magnitude);
    super::functions::with_sign_of(b, magnitude, high)
}

/// Rounds to nearest, then steps to the neighbouring half float if that went the wrong way.
fn round_to_half(b: &mut Builder, x: Value, mode: FPRoundingMode) -> Value {
    b.set_exact(true);
    let half = b.packhalves(x, 0.0f32);
    let rounded = b.halflowtof(half);
    let sign = b.sshr(x, 31u32);
    let upward = b.or(sign, 1u32);
    let (wrong, step) = match mode {
        FPRoundingMode::RTP => (b.flt(rounded, x), upward),
        FPRoundingMode::RTN => (b.flt(x, rounded), b.isub(0u32, upward)),
        _ => {
            let (wanted, found) = (b.fabs(x), b.fabs(rounded));
            (b.flt(wanted, found), b.constant(u32::MAX))
        }
    };
    let neighbour = b.iadd(half, step);
    b.select(wrong, neighbour, half)
}
