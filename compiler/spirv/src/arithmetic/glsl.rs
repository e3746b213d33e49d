//! The extended instruction set GLSL.std.450.

use super::matrix::dot;
use super::{Class, Components, Number, find_highest_bit, find_lowest_bit, functions, repack};
use crate::error::Result;
use crate::module::{first, split};
use crate::translator::{Dest, Translator};
use crate::values::Meaning;
use spirv::GlslStd450Op as Glsl;
use triskel_ir::{Alu, Builder, Value};

impl Translator<'_> {
    pub fn op_extended(&mut self, dest: Dest, args: &[u32]) -> Result {
        let ([set, number], args) = split(args)?;
        match self.meaning(set)? {
            Meaning::NonSemanticInstructions => Ok(()),
            Meaning::GlslInstructions => {
                let op = Glsl::from_u32(number).ok_or_else(|| invalid!("GLSL.std.450 has no instruction {number}"))?;
                self.glsl(op, dest, args)
            }
            _ => Err(invalid!("%{set} is not an instruction set")),
        }
    }

    fn glsl(&mut self, op: Glsl, dest: Dest, args: &[u32]) -> Result {
        use Glsl::*;
        if let Some(function) = unary(op) {
            return self.map_floats(dest, args, function);
        }
        match op {
            Radians => self.glsl_scale(dest, args, 1.0f32.to_radians()),
            Degrees => self.glsl_scale(dest, args, 1.0f32.to_degrees()),
            Fma => self.map_floats(dest, args, |b, [x, y, z]| b.fmuladd(x, y, z)),
            FMin | NMin => self.map_floats(dest, args, |b, [x, y]| b.fmin(x, y)),
            FMax | NMax => self.map_floats(dest, args, |b, [x, y]| b.fmax(x, y)),
            FClamp | NClamp => self.map_floats(dest, args, functions::clamp),
            FMix => self.map_floats(dest, args, functions::mix),
            Step => self.map_floats(dest, args, functions::step),
            SmoothStep => self.map_floats(dest, args, functions::smooth_step),
            Pow => self.map_floats(dest, args, functions::pow),
            Atan2 => self.map_floats(dest, args, functions::atan2),
            Ldexp => {
                let scale = |b: &mut Builder, [x, exponent]: [Number; 2]| b.fldexp(x.low, exponent.low).into();
                self.map(dest, args, [Class::Float, Class::Signed], Class::Float, &scale)
            }
            Modf | ModfStruct => self.glsl_split(dest, args, op == Modf, Class::Float, functions::modf),
            Frexp | FrexpStruct => self.glsl_split(dest, args, op == Frexp, Class::Signed, functions::frexp),
            Determinant => self.op_determinant(dest, args),
            MatrixInverse => self.op_inverse(dest, args),
            Length | Distance | Cross | Normalize | FaceForward | Reflect | Refract => {
                self.glsl_geometry(op, dest, args)
            }
            PackSnorm4x8 | PackUnorm4x8 => self.glsl_pack::<4>(dest, args, op == PackSnorm4x8),
            PackSnorm2x16 | PackUnorm2x16 => self.glsl_pack::<2>(dest, args, op == PackSnorm2x16),
            UnpackSnorm4x8 | UnpackUnorm4x8 => self.glsl_unpack::<4>(dest, args, op == UnpackSnorm4x8),
            UnpackSnorm2x16 | UnpackUnorm2x16 => self.glsl_unpack::<2>(dest, args, op == UnpackSnorm2x16),
            PackHalf2x16 => {
                let [low, high] = self.read_array(first::<1>(args)?[0], Class::Float)?;
                let packed = self.b.packhalves(low, high);
                self.define_words(dest, Class::Unsigned, &[packed])
            }
            UnpackHalf2x16 => {
                let [packed] = self.read_array(first::<1>(args)?[0], Class::Unsigned)?;
                let halves = [self.b.halflowtof(packed), self.b.halfhightof(packed)];
                self.define_words(dest, Class::Float, &halves)
            }
            _ => self.glsl_integer(op, dest, args),
        }
    }

    /// Vulkan takes the factor as rounded to the result's type.
    fn glsl_scale(&mut self, dest: Dest, args: &[u32], factor: f32) -> Result {
        let mut factor = self.b.float(factor);
        if self.types[dest.ty].numbers.is_some_and(|(scalar, _)| scalar.bits() == 16) {
            let rounded = self.b.packhalves(factor, factor);
            factor = self.b.halflowtof(rounded);
        }
        self.map_floats(dest, args, |b, [x]| b.fmul(x, factor))
    }

    fn glsl_integer(&mut self, op: Glsl, dest: Dest, args: &[u32]) -> Result {
        use Class::{Signed, Unsigned};
        match op {
            Glsl::UMin => self.map_integers(dest, args, Unsigned, Alu::UMin),
            Glsl::UMax => self.map_integers(dest, args, Unsigned, Alu::UMax),
            Glsl::SMin => self.map_integers(dest, args, Signed, Alu::SMin),
            Glsl::SMax => self.map_integers(dest, args, Signed, Alu::SMax),
            Glsl::UClamp => self.map(dest, args, [Unsigned; 3], Unsigned, &|b, [x, low, high]| {
                x.apply(b, Alu::UMax, low).apply(b, Alu::UMin, high)
            }),
            Glsl::SClamp => self.map(dest, args, [Signed; 3], Signed, &|b, [x, low, high]| {
                x.apply(b, Alu::SMax, low).apply(b, Alu::SMin, high)
            }),
            Glsl::SAbs => self.map(dest, args, [Signed], Signed, &|b, [x]| x.magnitude(b)),
            Glsl::SSign => self.map(dest, args, [Signed], Signed, &|b, [x]| {
                x.apply_constant(b, Alu::SMax, u64::MAX).apply_constant(b, Alu::SMin, 1)
            }),
            Glsl::FindILsb => self.map_32_bits(dest, args, |b, [x]| find_lowest_bit(b, x)),
            Glsl::FindUMsb => self.map_32_bits(dest, args, |b, [x]| find_highest_bit(b, x)),
            Glsl::FindSMsb => self.map_32_bits(dest, args, |b, [x]| {
                let sign = b.sshr(x, 31u32);
                let differing = b.xor(x, sign);
                find_highest_bit(b, differing)
            }),
            _ => Err(unsupported!("the instruction {op:?} of GLSL.std.450")),
        }
    }

    /// Splits each float in two. The second parts go through a pointer, or else into a structure with the first.
    fn glsl_split(
        &mut self,
        dest: Dest,
        args: &[u32],
        through_pointer: bool,
        second_class: Class,
        split: fn(&mut Builder, Value) -> [Value; 2],
    ) -> Result {
        let floats = self.read_words(first::<1>(args)?[0], Class::Float)?;
        let parts = floats.into_iter().map(|x| split(&mut self.b, x).map(Number::from).into());
        let (firsts, seconds): (Components<Number>, Components<Number>) = parts.unzip();
        if !through_pointer {
            return self.define_pair(dest, [(Class::Float, &firsts), (second_class, &seconds)]);
        }
        let pointer = self.pointer(first::<2>(args)?[1])?;
        self.push_numbers(pointer.ty, second_class, &seconds)?;
        self.store(pointer, self.pushed(pointer.ty))?;
        self.define_numbers(dest, Class::Float, &firsts)
    }

    fn glsl_geometry(&mut self, op: Glsl, dest: Dest, args: &[u32]) -> Result {
        let vectors = args.iter().take(3).map(|&id| self.read_words(id, Class::Float));
        let vectors: arrayvec::ArrayVec<Components, 3> = vectors.collect::<Result<_>>()?;
        let b = &mut self.b;
        let result = match (op, &vectors[..]) {
            (Glsl::Length, [x]) => Components::from_iter([length(b, x)]),
            (Glsl::Distance, [x, y]) => {
                let difference = zip(b, x, y, |b, x, y| b.fsub(x, y));
                Components::from_iter([length(b, &difference)])
            }
            (Glsl::Normalize, [x]) => {
                let square = dot(b, x, x);
                let scale = b.frsqrt(square);
                x.iter().map(|&x| b.fmul(x, scale)).collect()
            }
            (Glsl::Cross, [x, y]) if x.len() == 3 && y.len() == 3 => cross(b, x, y),
            (Glsl::FaceForward, [normal, incident, reference]) => face_forward(b, normal, incident, reference),
            (Glsl::Reflect, [incident, normal]) => reflect(b, incident, normal),
            (Glsl::Refract, [incident, normal, ratio]) => refract(b, incident, normal, ratio[0]),
            _ => return Err(invalid!("the operands do not suit {op:?}")),
        };
        self.define_words(dest, Class::Float, &result)
    }

    fn glsl_pack<const N: usize>(&mut self, dest: Dest, args: &[u32], signed: bool) -> Result {
        let floats: [Value; N] = self.read_array(first::<1>(args)?[0], Class::Float)?;
        let (b, bits) = (&mut self.b, 32 / N as u32);
        let bounds = [if signed { -1.0 } else { 0.0 }, 1.0].map(|bound| b.float(bound));
        let fields = floats.map(|x| {
            let clamped = functions::clamp(b, [x, bounds[0], bounds[1]]);
            let scaled = b.fmul(clamped, largest_field(bits, signed));
            let rounded = b.fround(scaled);
            let integer = b.ftos(rounded);
            if signed { b.and(integer, (1u32 << bits) - 1) } else { integer }
        });
        let packed = repack(b, &fields, bits as u8, 32);
        self.define_words(dest, Class::Unsigned, &packed)
    }

    fn glsl_unpack<const N: usize>(&mut self, dest: Dest, args: &[u32], signed: bool) -> Result {
        let [packed] = self.read_array(first::<1>(args)?[0], Class::Unsigned)?;
        let (b, bits) = (&mut self.b, 32 / N as u32);
        let floats: [Value; N] = std::array::from_fn(|index| {
            let offset = index as u32 * bits;
            let field = if signed { b.sbitextract(packed, offset, bits) } else { b.ubitextract(packed, offset, bits) };
            let float = b.stof(field);
            let scaled = b.fmul(float, largest_field(bits, signed).recip());
            if signed { b.fmax(scaled, -1.0f32) } else { scaled }
        });
        self.define_words(dest, Class::Float, &floats)
    }
}

fn unary(op: Glsl) -> Option<fn(&mut Builder, [Value; 1]) -> Value> {
    Some(match op {
        Glsl::Round | Glsl::RoundEven => |b, [x]| b.fround(x),
        Glsl::Trunc => |b, [x]| b.ftrunc(x),
        Glsl::Floor => |b, [x]| b.ffloor(x),
        Glsl::Ceil => |b, [x]| b.fceil(x),
        Glsl::Fract => |b, [x]| b.ffract(x),
        Glsl::FAbs => |b, [x]| b.fabs(x),
        Glsl::FSign => functions::sign,
        Glsl::Sin => |b, [x]| b.fsin(x),
        Glsl::Cos => |b, [x]| b.fcos(x),
        Glsl::Tan => functions::tan,
        Glsl::Asin => functions::asin,
        Glsl::Acos => functions::acos,
        Glsl::Atan => functions::atan,
        Glsl::Sinh => functions::sinh,
        Glsl::Cosh => functions::cosh,
        Glsl::Tanh => functions::tanh,
        Glsl::Asinh => functions::asinh,
        Glsl::Acosh => functions::acosh,
        Glsl::Atanh => functions::atanh,
        Glsl::Exp => functions::exp,
        Glsl::Log => functions::log,
        Glsl::Exp2 => |b, [x]| b.fexp2(x),
        Glsl::Log2 => |b, [x]| b.flog2(x),
        Glsl::Sqrt => |b, [x]| b.fsqrt(x),
        Glsl::InverseSqrt => |b, [x]| b.frsqrt(x),
        _ => return None,
    })
}

/// The field that stands for 1.0.
fn largest_field(bits: u32, signed: bool) -> f32 {
    ((1u32 << (bits - u32::from(signed))) - 1) as f32
}

fn zip(b: &mut Builder, x: &[Value], y: &[Value], f: impl Fn(&mut Builder, Value, Value) -> Value) -> Components {
    x.iter().zip(y).map(|(&x, &y)| f(b, x, y)).collect()
}

fn length(b: &mut Builder, vector: &[Value]) -> Value {
    if let &[x] = vector {
        return b.fabs(x);
    }
    let square = dot(b, vector, vector);
    b.fsqrt(square)
}

fn cross(b: &mut Builder, x: &[Value], y: &[Value]) -> Components {
    let component = |(i, j): (usize, usize)| {
        let (forward, backward) = (b.fmul(x[i], y[j]), b.fmul(y[i], x[j]));
        b.fsub(forward, backward)
    };
    [(1, 2), (2, 0), (0, 1)].into_iter().map(component).collect()
}

fn face_forward(b: &mut Builder, normal: &[Value], incident: &[Value], reference: &[Value]) -> Components {
    let alignment = dot(b, reference, incident);
    let faces = b.flt(alignment, 0.0f32);
    let component = |&x: &Value| {
        let flipped = b.fneg(x);
        b.select(faces, x, flipped)
    };
    normal.iter().map(component).collect()
}

fn reflect(b: &mut Builder, incident: &[Value], normal: &[Value]) -> Components {
    let cosine = dot(b, normal, incident);
    let twice = b.fmul(cosine, 2.0f32);
    zip(b, incident, normal, |b, incident, normal| {
        let along = b.fmul(twice, normal);
        b.fsub(incident, along)
    })
}

fn refract(b: &mut Builder, incident: &[Value], normal: &[Value], ratio: Value) -> Components {
    let cosine = dot(b, normal, incident);
    let (cosine_squared, ratio_squared) = (b.fmul(cosine, cosine), b.fmul(ratio, ratio));
    let sine_squared = b.fsub(1.0f32, cosine_squared);
    let bent_sine_squared = b.fmul(ratio_squared, sine_squared);
    let bent_cosine_squared = b.fsub(1.0f32, bent_sine_squared);
    let (scaled, bent_cosine) = (b.fmul(ratio, cosine), b.fsqrt(bent_cosine_squared));
    let (depth, reflected) = (b.fadd(scaled, bent_cosine), b.flt(bent_cosine_squared, 0.0f32));
    zip(b, incident, normal, |b, incident, normal| {
        let (kept, removed) = (b.fmul(ratio, incident), b.fmul(depth, normal));
        let bent = b.fsub(kept, removed);
        b.select(reflected, 0.0f32, bent)
    })
}
