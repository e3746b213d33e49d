//! Expansions for targets that lack an operation. They use no operation that [`alu`] itself expands.

mod float;
mod integer;
mod subgroup;

pub use float::{gradient_lod, squared_footprint};
pub(crate) use integer::{magnitude, with_sign};
pub use subgroup::scan;

use triskel_ir::{Alu, Builder, Value};

/// Builds an operation from simpler ones, or as it is if there is no expansion for it.
pub fn alu(b: &mut Builder, op: Alu, args: &[Value]) -> Value {
    match (op, args) {
        (Alu::FMulAdd, &[x, y, z]) => {
            let product = b.fmul(x, y);
            b.fadd(product, z)
        }
        (Alu::FSqrt, &[x]) => {
            let inverse = b.frsqrt(x);
            b.frcp(inverse)
        }
        (Alu::FFract, &[x]) => {
            let whole = b.ffloor(x);
            b.fsub(x, whole)
        }
        (Alu::FSaturate, &[x]) => {
            let positive = b.fmax(x, 0f32);
            b.fmin(positive, 1f32)
        }
        (Alu::FLdexp, &[x, exponent]) => float::ldexp(b, x, exponent),
        (Alu::UMulHigh, &[x, y]) => integer::multiply_high(b, x, y),
        (Alu::SMulHigh, &[x, y]) => integer::signed_multiply_high(b, x, y),
        (Alu::UDiv | Alu::URem, &[x, y]) => integer::divide(b, x, y, op == Alu::URem),
        (Alu::SDiv | Alu::SRem, &[x, y]) => integer::signed_divide(b, x, y, op == Alu::SRem),
        (Alu::UBitExtract, &[x, offset, count]) => integer::extract(b, Alu::UShr, x, offset, count),
        (Alu::SBitExtract, &[x, offset, count]) => integer::extract(b, Alu::SShr, x, offset, count),
        (Alu::BitCount, &[x]) => integer::count_bits(b, x),
        (Alu::BitReverse, &[x]) => integer::reverse_bits(b, x),
        _ => b.alu(op, args),
    }
}

/// One axis of the local invocation's id, from its index.
pub fn local_id(b: &mut Builder, index: Value, axis: u8) -> Value {
    let size = b.shader().interface.workgroup_size;
    let length = size[usize::from(axis)];
    // Exact for indices and divisors of up to 1,024.
    let over = |b: &mut Builder, axes: u8| match size[..usize::from(axes)].iter().product::<u32>() {
        divisor if divisor >= size.iter().product() => b.constant(0),
        divisor if divisor.is_power_of_two() => b.ushr(index, divisor.ilog2()),
        divisor => {
            let scaled = b.umul24(index, (1u32 << 20).div_ceil(divisor));
            b.ushr(scaled, 20)
        }
    };
    let steps = over(b, axis);
    if length.is_power_of_two() {
        return b.and(steps, length - 1);
    }
    let wraps = over(b, axis + 1);
    let wrapped = b.umul24(wraps, length);
    b.isub(steps, wrapped)
}
