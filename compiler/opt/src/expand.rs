//! Expansions for targets that lack an operation. What they emit needs no further expansion.

use triskel_ir::{Alu, Builder, Dim, Subgroup, Value};

pub fn alu(b: &mut Builder, op: Alu, args: &[Value]) -> Value {
    let (x, y) = (args[0], args[args.len().min(2) - 1]);
    match op {
        Alu::FMulAdd => {
            let product = b.fmul(x, y);
            b.fadd(product, args[2])
        }
        Alu::FSqrt => {
            let inverse = b.frsqrt(x);
            b.frcp(inverse)
        }
        Alu::FFract => {
            let whole = b.ffloor(x);
            b.fsub(x, whole)
        }
        Alu::FSaturate => {
            let positive = b.fmax(x, 0f32);
            b.fmin(positive, 1f32)
        }
        Alu::FLdexp => {
            let above = b.smax(y, -252);
            let exponent = b.smin(above, 254);
            let half = b.sshr(exponent, 1u32);
            [half, b.isub(exponent, half)].into_iter().fold(x, |x, part| {
                let biased = b.iadd(part, 127u32);
                let factor = b.shl(biased, 23u32);
                b.fmul(x, factor)
            })
        }
        Alu::UMulHigh => mul_high(b, x, y),
        Alu::SMulHigh => [(x, y), (y, x)].into_iter().fold(mul_high(b, x, y), |high, (signed, other)| {
            let sign = b.sshr(signed, 31u32);
            let excess = b.and(sign, other);
            b.isub(high, excess)
        }),
        Alu::UDiv | Alu::URem => divide(b, x, y)[usize::from(op == Alu::URem)],
        Alu::SDiv | Alu::SRem => {
            let sizes = [x, y].map(|value| {
                let negated = b.isub(0u32, value);
                b.smax(value, negated)
            });
            let size = divide(b, sizes[0], sizes[1])[usize::from(op == Alu::SRem)];
            let signed = if op == Alu::SRem { x } else { b.xor(x, y) };
            let sign = b.sshr(signed, 31u32);
            let flipped = b.xor(size, sign);
            b.isub(flipped, sign)
        }
        Alu::UBitExtract | Alu::SBitExtract => {
            let (unused, empty) = (b.isub(32u32, args[2]), b.ieq(args[2], 0u32));
            let above = b.isub(unused, y);
            let top = b.shl(x, above);
            let field = b.alu(if op == Alu::SBitExtract { Alu::SShr } else { Alu::UShr }, &[top, unused]);
            b.select(empty, 0u32, field)
        }
        Alu::BitCount | Alu::BitReverse => (0..5).fold(x, |x, level| {
            let (width, mask) = (1u32 << level, u32::MAX / ((1 << (1 << level)) + 1));
            let upper = b.ushr(x, width);
            let (high, low) = (b.and(upper, mask), b.and(x, mask));
            let low = if op == Alu::BitReverse { b.shl(low, width) } else { low };
            b.iadd(high, low)
        }),
        _ => b.alu(op, args),
    }
}

fn mul_high(b: &mut Builder, x: Value, y: Value) -> Value {
    let halves = |b: &mut Builder, word: Value| (b.and(word, 0xffffu32), b.ushr(word, 16u32));
    let ((x0, x1), (y0, y1)) = (halves(b, x), halves(b, y));
    let [low, first, second, high] = [(x0, y0), (x1, y0), (x0, y1), (x1, y1)].map(|(x, y)| b.umul24(x, y));
    let carried = b.ushr(low, 16u32);
    let first = b.iadd(first, carried);
    let (first_low, first_high) = halves(b, first);
    let second = b.iadd(second, first_low);
    let (second_high, high) = (b.ushr(second, 16u32), b.iadd(high, first_high));
    b.iadd(high, second_high)
}

/// The quotient and the remainder.
fn divide(b: &mut Builder, x: Value, y: Value) -> [Value; 2] {
    let float = b.utof(y);
    let inverse = b.frcp(float);
    let scaled = b.fmul(inverse, 4294966784f32);
    let (rough, negated) = (b.ftou(scaled), b.isub(0u32, y));
    let error = b.imul(negated, rough);
    let correction = mul_high(b, rough, error);
    let inverse = b.iadd(rough, correction);
    let quotient = mul_high(b, x, inverse);
    let product = b.imul(quotient, y);
    (0..2).fold([quotient, b.isub(x, product)], |[quotient, remainder], _| {
        let (short, more, less) = (b.uge(remainder, y), b.iadd(quotient, 1u32), b.isub(remainder, y));
        [b.select(short, more, quotient), b.select(short, less, remainder)]
    })
}

pub fn local_id(b: &mut Builder, index: Value, axis: u8) -> Value {
    let size = b.shader().interface.workgroup_size;
    // Exact for indices and divisors of up to 1,024.
    let mut over = |axes: u8| match size[..usize::from(axes)].iter().product::<u32>() {
        divisor if divisor >= size.iter().product() => b.constant(0),
        divisor if divisor.is_power_of_two() => b.ushr(index, divisor.ilog2()),
        divisor => {
            let scaled = b.umul24(index, (1u32 << 20).div_ceil(divisor));
            b.ushr(scaled, 20u32)
        }
    };
    let (steps, wraps) = (over(axis), over(axis + 1));
    let wrapped = b.umul24(wraps, size[usize::from(axis)]);
    b.isub(steps, wrapped)
}

pub fn gradient_lod(b: &mut Builder, dim: Dim, _: &[Value], gradients: &[Value], size: &[Value]) -> Value {
    let [along_x, along_y] = [0, 1].map(|half| {
        let parts = gradients[half * dim.coordinates()..].iter().zip(size);
        parts.fold(b.float(0.0), |sum, (&gradient, &length)| {
            let length = b.utof(length);
            let texels = b.fmul(gradient, length);
            let square = b.fmul(texels, texels);
            b.fadd(sum, square)
        })
    });
    let longest = b.fmax(along_x, along_y);
    let twice = b.flog2(longest);
    b.fmul(twice, 0.5f32)
}

/// Each lane follows a chain of the active lanes before it, whose links double in length at each step.
pub fn scan(
    b: &mut Builder,
    op: Subgroup,
    mut word: Value,
    lane: Value,
    mut active: Value,
    mut lanes: u32,
    mut shuffle: impl FnMut(&mut Builder, Value, Value) -> Value,
) -> Value {
    let (Subgroup::Reduce(alu, _) | Subgroup::InclusiveScan(alu) | Subgroup::ExclusiveScan(alu)) = op else {
        return word;
    };
    if let Subgroup::Reduce(_, cluster) = op
        && u32::from(cluster) < lanes
    {
        lanes = cluster.into();
        let first = b.and(lane, !(lanes - 1));
        let members = b.shl((1u32 << lanes) - 1, first);
        active = b.and(active, members);
    }
    let highest = |b: &mut Builder, mask: Value| {
        let zeros = b.leadingzeros(mask);
        b.isub(31u32, zeros)
    };
    let bit = b.shl(1u32, lane);
    let below = b.isub(bit, 1u32);
    let earlier = b.and(active, below);
    let previous = highest(b, earlier);
    let mut link = previous;
    for _ in 0..lanes.ilog2() {
        let (linked, other, further) = (b.sge(link, 0u32), shuffle(b, word, link), shuffle(b, link, link));
        let combined = b.alu(alu, &[other, word]);
        (word, link) = (b.select(linked, combined, word), b.select(linked, further, link));
    }
    match op {
        Subgroup::Reduce(..) => {
            let last = highest(b, active);
            shuffle(b, word, last)
        }
        Subgroup::ExclusiveScan(_) => {
            let identity = match alu {
                Alu::IMul => 1,
                Alu::FMul => 1f32.to_bits(),
                Alu::UMin | Alu::And => u32::MAX,
                Alu::SMin => i32::MAX as u32,
                Alu::SMax => i32::MIN as u32,
                Alu::FMin => f32::INFINITY.to_bits(),
                Alu::FMax => f32::NEG_INFINITY.to_bits(),
                _ => 0,
            };
            let (linked, before) = (b.sge(previous, 0u32), shuffle(b, word, previous));
            b.select(linked, before, identity)
        }
        _ => word,
    }
}
