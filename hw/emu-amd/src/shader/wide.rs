//! The vector ALU's work on 64-bit values, which is rare enough to be done lane by lane.

use super::float::{self, Mode};
use super::step::{RowIndex, Source};
use super::{Wave, lanes_of};
use std::cmp::Ordering;
use triskel_amd::isa::Op;

pub type Function = fn([u64; 3], &Mode) -> u64;

#[inline(never)]
pub fn run(wave: &mut Wave, function: Function, dst: RowIndex, src: &[[Source; 2]; 3]) {
    for lane in lanes_of(wave.exec()) {
        let values = src.map(|[low, high]| u64::from(wave.lane(low, lane)) | u64::from(wave.lane(high, lane)) << 32);
        let result = function(values, &wave.mode);
        wave.rows[usize::from(dst)].0[lane] = result as u32;
        wave.rows[usize::from(dst) + 1].0[lane] = (result >> 32) as u32;
    }
}

macro_rules! doubles {
    (|$($input:ident),*| $value:expr) => {
        |[$($input,)* ..], mode| {
            $(let $input = mode.input_64($input);)*
            mode.output_64($value)
        }
    };
}

pub const SCALE: Function = doubles!(|a, b| a * b + 0.0);
pub const CLAMP: Function = doubles!(|a| if a > 0.0 { a.min(1.0) } else { 0.0 });

/// What an op computes. A compare gives the bit of its outcome, as in a [`Condition`](triskel_amd::isa::Condition).
pub fn function(op: Op) -> Option<Function> {
    use Op::*;
    Some(match op {
        v_lshlrev_b64 => |[count, value, _], _| value << (count % 64),
        v_lshrrev_b64 => |[count, value, _], _| value >> (count % 64),
        v_ashrrev_i64 => |[count, value, _], _| (value as i64 >> (count % 64)) as u64,
        v_mad_u64_u32 => |[a, b, c], _| (a * b).wrapping_add(c),
        v_mad_i64_i32 => |[a, b, c], _| (signed_product(a, b) as u64).wrapping_add(c),
        v_cmp_u64 | v_cmpx_u64 => |[a, b, _], _| outcome(a.partial_cmp(&b)),
        v_cmp_i64 | v_cmpx_i64 => |[a, b, _], _| outcome((a as i64).partial_cmp(&(b as i64))),
        v_cmp_f64 | v_cmpx_f64 => |[a, b, _], mode| outcome(mode.input_64(a).partial_cmp(&mode.input_64(b))),
        v_add_f64 => doubles!(|a, b| a + b),
        v_mul_f64 => doubles!(|a, b| a * b),
        v_fma_f64 => doubles!(|a, b, c| a.mul_add(b, c)),
        v_min_f64 => doubles!(|a, b| min(a, b)),
        v_max_f64 => doubles!(|a, b| -min(-a, -b)),
        v_fract_f64 => doubles!(|a| if a - a.floor() >= 1.0 { 1f64.next_down() } else { a - a.floor() }),
        v_trunc_f64 => doubles!(|a| a.trunc()),
        v_ceil_f64 => doubles!(|a| a.ceil()),
        v_floor_f64 => doubles!(|a| a.floor()),
        v_rndne_f64 => doubles!(|a| a.round_ties_even()),
        v_rcp_f64 => doubles!(|a| 1.0 / a),
        v_rsq_f64 => doubles!(|a| 1.0 / a.sqrt()),
        v_sqrt_f64 => doubles!(|a| a.sqrt()),
        v_frexp_mant_f64 => doubles!(|a| float::split(a).0),
        v_frexp_exp_i32_f64 => |[a, ..], mode| float::split(mode.input_64(a)).1 as u64,
        v_ldexp_f64 => |[a, b, _], mode| mode.output_64(float::scale(mode.input_64(a), b as i32)),
        v_cvt_i32_f64 => |[a, ..], _| f64::from_bits(a) as i32 as u64,
        v_cvt_u32_f64 => |[a, ..], _| (f64::from_bits(a) as u32).into(),
        v_cvt_f64_i32 => |[a, ..], _| f64::from(a as i32).to_bits(),
        v_cvt_f64_u32 => |[a, ..], _| f64::from(a as u32).to_bits(),
        v_cvt_f32_f64 => |[a, ..], mode| mode.output(float::narrow(mode.input_64(a), mode.rounding_32)).into(),
        v_cvt_f64_f32 => |[a, ..], mode| f64::from(mode.input(a as u32)).to_bits(),
        _ => return None,
    })
}

/// Bit 64 of the result of `v_mad_u64_u32` or `v_mad_i64_i32`.
pub fn carry(op: Op) -> Function {
    match op {
        Op::v_mad_u64_u32 => |[a, b, c], _| (a * b).checked_add(c).is_none().into(),
        _ => |[a, b, c], _| (i128::from(signed_product(a, b)) + i128::from(c as i64) < 0).into(),
    }
}

/// The dot product of two pairs of 16-bit integers plus a word, saturated.
pub fn saturated_dot(signed: bool) -> Function {
    match signed {
        true => |[a, b, c], _| {
            let term = |shift: u32| i64::from((a >> shift) as i16) * i64::from((b >> shift) as i16);
            (term(0) + term(16) + i64::from(c as i32)).clamp(i32::MIN.into(), i32::MAX.into()) as u64
        },
        false => |[a, b, c], _| ((a & 0xffff) * (b & 0xffff) + (a >> 16) * (b >> 16) + c).min(u32::MAX.into()),
    }
}

fn signed_product(a: u64, b: u64) -> i64 {
    i64::from(a as i32) * i64::from(b as i32)
}

fn outcome(ordering: Option<Ordering>) -> u64 {
    ordering.map_or(8, |ordering| 1 << (ordering as i32 + 1))
}

fn min(a: f64, b: f64) -> f64 {
    if a == b { f64::from_bits(a.to_bits() | b.to_bits()) } else { a.min(b) }
}
