//! Expansions on floats.

use triskel_ir::{Builder, Dim, Value};

const EXPONENT_BIAS: i32 = 127;

/// Multiplies in two steps, since one float cannot hold every factor. The lowest exponent makes both factors zero.
pub fn ldexp(b: &mut Builder, x: Value, exponent: Value) -> Value {
    let is_small =
        b.shader().constant(exponent).is_some_and(|bits| (bits as i32).unsigned_abs() < EXPONENT_BIAS as u32);
    if is_small {
        return scale(b, x, exponent);
    }
    let above = b.smax(exponent, -2 * EXPONENT_BIAS);
    let exponent = b.smin(above, 2 * EXPONENT_BIAS);
    let half = b.sshr(exponent, 1);
    let (partly, rest) = (scale(b, x, half), b.isub(exponent, half));
    scale(b, partly, rest)
}

fn scale(b: &mut Builder, x: Value, exponent: Value) -> Value {
    let biased = b.iadd(exponent, EXPONENT_BIAS);
    let factor = b.shl(biased, f32::MANTISSA_DIGITS - 1);
    b.fmul(x, factor)
}

/// The level of detail that gradients select in an image whose first level has this size.
pub fn gradient_lod(b: &mut Builder, dim: Dim, coordinates: &[Value], gradients: &[Value], size: &[Value]) -> Value {
    let longest = squared_footprint(b, dim, coordinates, gradients, size);
    let twice = b.flog2(longest);
    b.fmul(twice, 0.5f32)
}

/// The square of the longer gradient's length in texels, for a target that must expand the logarithm too.
pub fn squared_footprint(
    b: &mut Builder,
    dim: Dim,
    coordinates: &[Value],
    gradients: &[Value],
    size: &[Value],
) -> Value {
    let axes = dim.coordinates();
    let [along_x, along_y] = [&gradients[..axes], &gradients[axes..]].map(|gradient| {
        (0..axes).fold(b.float(-0.0), |sum, axis| {
            let (change, length) = match dim {
                Dim::Cube => (change_on_face(b, coordinates, gradient, axis), size[0]),
                _ => (gradient[axis], size[axis]),
            };
            let length = b.utof(length);
            let texels = b.fmul(change, length);
            let square = b.fmul(texels, texels);
            b.fadd(sum, square)
        })
    });
    b.fmax(along_x, along_y)
}

/// The derivative of `direction[axis] / (2 * major)`, a cube face's coordinate. It is zero for the major axis.
fn change_on_face(b: &mut Builder, direction: &[Value], gradient: &[Value], axis: usize) -> Value {
    let (major, major_change) = (1..3).fold((direction[0], gradient[0]), |(major, change), other| {
        let (size, other_size) = (b.fabs(major), b.fabs(direction[other]));
        let larger = b.fge(other_size, size);
        (b.select(larger, direction[other], major), b.select(larger, gradient[other], change))
    });
    let inverse = b.frcp(major);
    let (growth, scale) = (b.fmul(major_change, inverse), b.fmul(inverse, 0.5f32));
    let outwards = b.fmul(direction[axis], growth);
    let sideways = b.fsub(gradient[axis], outwards);
    b.fmul(sideways, scale)
}
