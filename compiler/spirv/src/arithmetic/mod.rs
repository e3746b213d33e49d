//! Operations on numbers.
//!
//! All arithmetic is done on 32 or 64 bits. Narrower operands are widened as they are read, in the way that their
//! [`Class`] says, and results are narrowed as they are pushed.

mod bits;
mod convert;
mod float;
mod functions;
mod glsl;
mod integer;
mod matrix;
mod number;

pub(crate) use bits::{as_word, find_highest_bit, find_lowest_bit, repack, sign_extend};
pub(crate) use functions::divide;
pub(crate) use number::{Number, fold_loop};

use crate::error::Result;
use crate::module::first;
use crate::translator::{Dest, Translator};
use crate::types::{Scalar, TypeId};
use arrayvec::ArrayVec;
use spirv::Op;
use triskel_ir::{Alu, Builder, Value};

/// How an operation takes a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Bool,
    Float,
    Signed,
    /// Also for the operations to which the sign makes no difference.
    Unsigned,
    /// Any scalar, just as it is held.
    Raw,
}

/// A scalar, vector or matrix operand.
#[derive(Clone, Copy)]
pub(crate) struct Numbers {
    pub scalar: Scalar,
    pub count: usize,
    class: Class,
    start: usize,
}

/// The components of a scalar, a vector or a matrix, column by column.
pub(crate) type Components<T = Value> = ArrayVec<T, 16>;

impl Class {
    #[inline]
    fn admits(self, scalar: Scalar) -> bool {
        matches!(
            (self, scalar),
            (Class::Raw, _)
                | (Class::Bool, Scalar::Bool)
                | (Class::Float, Scalar::Float(_))
                | (Class::Signed | Class::Unsigned, Scalar::Int(_))
        )
    }

    fn describe(self) -> &'static str {
        match self {
            Class::Bool => "booleans",
            Class::Float => "floats",
            Class::Signed | Class::Unsigned => "integers",
            Class::Raw => "numbers",
        }
    }
}

impl Translator<'_> {
    pub fn op_arithmetic(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        use Op::*;
        match op {
            FAdd | FSub | FMul | FDiv | FNegate | FRem | FMod | VectorTimesScalar | MatrixTimesScalar
            | QuantizeToF16 => self.op_float(op, dest, args),
            IsNan
            | IsInf
            | FOrdEqual
            | FUnordEqual
            | FOrdNotEqual
            | FUnordNotEqual
            | FOrdLessThan
            | FUnordLessThan
            | FOrdGreaterThan
            | FUnordGreaterThan
            | FOrdLessThanEqual
            | FUnordLessThanEqual
            | FOrdGreaterThanEqual
            | FUnordGreaterThanEqual => self.op_compare_floats(op, dest, args),
            Dot | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix | OuterProduct => {
                self.op_matrix_product(op, dest, args)
            }
            Transpose => self.op_transpose(dest, args),
            ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert | FConvert => {
                self.op_convert(op, dest, args)
            }
            Bitcast | ConvertPtrToU | ConvertUToPtr => self.op_bitcast(op, dest, args),
            LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd | LogicalNot | Any | All => {
                self.op_logical(op, dest, args)
            }
            _ => self.op_integer(op, dest, args),
        }
    }

    fn op_logical(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        let mut binary = |f: fn(&mut Builder, Value, Value) -> Value| {
            self.map_words(dest, args, Class::Bool, Class::Bool, |b, [x, y]| f(b, x, y))
        };
        match op {
            Op::LogicalOr => binary(|b, x, y| b.bor(x, y)),
            Op::LogicalAnd => binary(|b, x, y| b.band(x, y)),
            Op::LogicalNotEqual => binary(|b, x, y| b.bxor(x, y)),
            Op::LogicalEqual => binary(|b, x, y| {
                let differ = b.bxor(x, y);
                b.bnot(differ)
            }),
            Op::LogicalNot => self.map_words(dest, args, Class::Bool, Class::Bool, |b, [x]| b.bnot(x)),
            _ => {
                let components = self.read_words(first::<1>(args)?[0], Class::Bool)?;
                let result = combine(&mut self.b, if op == Op::Any { Alu::BOr } else { Alu::BAnd }, &components);
                self.define_words(dest, Class::Bool, &[result])
            }
        }
    }

    #[inline(always)]
    pub fn numbers(&mut self, id: u32, class: Class) -> Result<Numbers> {
        let object = self.object(id)?;
        match self.types[object.ty].numbers {
            Some((scalar, count)) if class.admits(scalar) => {
                Ok(Numbers { scalar, count: count.into(), class, start: object.start as usize })
            }
            _ => Err(invalid!("%{id} is not made of {}", class.describe())),
        }
    }

    /// A scalar stands for each component.
    #[inline(always)]
    pub fn component(&mut self, numbers: Numbers, index: usize) -> Number {
        let index = if numbers.count == 1 { 0 } else { index };
        if numbers.scalar.bits() == 32 { self.words[numbers.start + index].into() } else { self.widen(numbers, index) }
    }

    #[cold]
    fn widen(&mut self, numbers: Numbers, index: usize) -> Number {
        let at = numbers.start + index * numbers.scalar.words();
        let word = self.words[at];
        match (numbers.scalar, numbers.class) {
            (Scalar::Int(64), _) => Number::wide(word, self.words[at + 1]),
            (Scalar::Int(bits @ ..32), Class::Signed) => sign_extend(&mut self.b, word, bits).into(),
            (Scalar::Float(16), Class::Float) => self.b.halflowtof(word).into(),
            _ => word.into(),
        }
    }

    pub fn read(&mut self, id: u32, class: Class) -> Result<Components<Number>> {
        let numbers = self.numbers(id, class)?;
        Ok((0..numbers.count).map(|index| self.component(numbers, index)).collect())
    }

    /// Of a 64-bit integer, this gives the low word.
    pub fn read_words(&mut self, id: u32, class: Class) -> Result<Components> {
        let numbers = self.numbers(id, class)?;
        Ok((0..numbers.count).map(|index| self.component(numbers, index).low).collect())
    }

    /// Reads a vector of exactly this length.
    pub fn read_array<const N: usize>(&mut self, id: u32, class: Class) -> Result<[Value; N]> {
        self.read_words(id, class)?[..].try_into().map_err(|_| invalid!("%{id} does not have {N} components"))
    }

    pub fn define_numbers(&mut self, dest: Dest, class: Class, numbers: &[Number]) -> Result {
        self.push_numbers(dest.ty, class, numbers)?;
        self.define_pushed(dest)
    }

    pub fn define_words(&mut self, dest: Dest, class: Class, words: &[Value]) -> Result {
        self.define_numbers(dest, class, &words.iter().map(|&word| word.into()).collect::<Components<_>>())
    }

    /// Defines a structure of two members.
    fn define_pair(&mut self, dest: Dest, members: [(Class, &[Number]); 2]) -> Result {
        ensure!(self.types.members(dest.ty).len() == 2, "the result is not a structure of two members");
        for ((class, numbers), index) in members.into_iter().zip(0..) {
            self.push_numbers(self.types.part(dest.ty, index)?.ty, class, numbers)?;
        }
        self.define_pushed(dest)
    }

    fn push_numbers(&mut self, ty: TypeId, class: Class, numbers: &[Number]) -> Result {
        let (scalar, count) = self.result_type(ty, class)?;
        ensure!(count == numbers.len(), "the result must have {} components", numbers.len());
        numbers.iter().for_each(|&number| self.push_number(scalar, class, number));
        Ok(())
    }

    #[inline]
    fn result_type(&self, ty: TypeId, class: Class) -> Result<(Scalar, usize)> {
        let (scalar, count) = self.number_type(ty)?;
        ensure!(class.admits(scalar), "the result must be made of {}", class.describe());
        Ok((scalar, count))
    }

    #[inline(always)]
    fn push_number(&mut self, scalar: Scalar, class: Class, number: Number) {
        if scalar.bits() == 32 { self.words.push(number.low) } else { self.push_resized(scalar, class, number) }
    }

    #[cold]
    fn push_resized(&mut self, scalar: Scalar, class: Class, number: Number) {
        let word = match scalar {
            Scalar::Int(64) => {
                let wide = number.widened(&mut self.b, class == Class::Signed);
                return self.words.extend([wide.low, wide.high(&mut self.b)]);
            }
            Scalar::Int(bits @ ..32) if class != Class::Raw => self.b.and(number.low, (1u32 << bits) - 1),
            Scalar::Float(16) if class != Class::Raw => self.b.packhalves(number.low, 0.0f32),
            _ => number.low,
        };
        self.words.push(word);
    }

    /// Defines each component of the result from that component of the operands.
    pub fn map<const N: usize>(
        &mut self,
        dest: Dest,
        args: &[u32],
        inputs: [Class; N],
        output: Class,
        f: &dyn Fn(&mut Builder, [Number; N]) -> Number,
    ) -> Result {
        let (scalar, count) = self.result_type(dest.ty, output)?;
        let mut operands = [Numbers { scalar, count, class: output, start: 0 }; N];
        for ((operand, id), class) in operands.iter_mut().zip(first::<N>(args)?).zip(inputs) {
            *operand = self.numbers(id, class)?;
            ensure!(operand.count == count || operand.count == 1, "%{id} does not have {count} components");
        }
        for index in 0..count {
            let components = std::array::from_fn(|operand| self.component(operands[operand], index));
            let result = f(&mut self.b, components);
            self.push_number(scalar, output, result);
        }
        self.define_pushed(dest)
    }

    #[inline]
    fn map_words<const N: usize>(
        &mut self,
        dest: Dest,
        args: &[u32],
        input: Class,
        output: Class,
        f: impl Fn(&mut Builder, [Value; N]) -> Value,
    ) -> Result {
        self.map(dest, args, [input; N], output, &|b, numbers| f(b, numbers.map(|number| number.low)).into())
    }

    #[inline]
    fn map_floats<const N: usize>(
        &mut self,
        dest: Dest,
        args: &[u32],
        f: impl Fn(&mut Builder, [Value; N]) -> Value,
    ) -> Result {
        self.map_words(dest, args, Class::Float, Class::Float, f)
    }
}

/// Joins one or more values with an operation, from left to right.
pub(crate) fn combine(b: &mut Builder, op: Alu, values: &[Value]) -> Value {
    values[1..].iter().fold(values[0], |sum, &value| b.alu(op, &[sum, value]))
}
