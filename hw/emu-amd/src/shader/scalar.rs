//! The scalar ALU. Sources arrive as 64 bits, of which a 32-bit op uses only the low half.

use super::Wave;
use super::step::{Uniform, scalars};
use triskel_amd::isa::{Op, Operand};

/// Where a write to a scalar operand goes.
pub fn destination(operand: Operand) -> u8 {
    if operand.is_scalar() && operand != Operand::NULL { operand.0 as u8 } else { scalars::SINK }
}

#[inline(always)]
pub fn run(wave: &mut Wave, op: Op, dst: u8, is_wide: bool, src: &[Uniform; 2]) {
    let width = if is_wide { u64::MAX } else { u32::MAX.into() };
    let (first, second) = (wave.uniform(src[0]), wave.uniform(src[1]));
    let (result, scc) = evaluate(op, first, second, wave.scalar(scalars::SCC) != 0, width);
    let set = |wave: &mut Wave, index, value: u64| {
        if is_wide { wave.set_pair(index, value) } else { wave.set_scalar(index, value as u32) }
    };
    // Of the ops that set EXEC, which is their second source, all but the last two give its old value.
    let sets_exec = (Op::s_and_saveexec_b32 as u16..=Op::s_andn2_wrexec_b64 as u16).contains(&(op as u16));
    set(wave, dst, if sets_exec && (op as u16) < Op::s_andn2_wrexec_b32 as u16 { second } else { result });
    if sets_exec {
        set(wave, scalars::EXEC, result);
    }
    wave.set_pair(scalars::SCC, scc.into());
}

/// The result and the new SCC. `width` is the mask of the result's bits.
#[inline(always)]
fn evaluate(op: Op, first: u64, second: u64, scc: bool, width: u64) -> (u64, bool) {
    use Op::*;
    let (a, b, x, y) = (first as u32, second as u32, first as i32, second as i32);
    let last_bit = if width == u64::MAX { 63 } else { 31 };
    let count = b & last_bit;
    let quiet = |result: u64| (result, scc);
    let word = |result: u32| (result.into(), scc);
    let logic = |result: u64| (result, result & width != 0);
    let carrying = |result: u64| (result, result >> 32 != 0);
    let signed = |(result, flag): (i32, bool)| (result as u64, flag);
    let first_if = |wins: bool| (if wins { first } else { second }, wins);
    let test = |holds: bool| (0, holds);
    let found = |place: u32, bits: u32| word(if place < bits { place } else { u32::MAX });
    let extended = || if width == u64::MAX { first as i64 } else { x.into() };
    let shifted_sum = |shift: u32| carrying((u64::from(a) << shift) + u64::from(b));
    match op {
        s_mov_b32 | s_mov_b64 => quiet(first),
        s_cselect_b32 | s_cselect_b64 => first_if(scc),
        s_add_u32 => shifted_sum(0),
        s_lshl1_add_u32 => shifted_sum(1),
        s_lshl2_add_u32 => shifted_sum(2),
        s_lshl3_add_u32 => shifted_sum(3),
        s_lshl4_add_u32 => shifted_sum(4),
        s_addc_u32 => carrying(u64::from(a) + u64::from(b) + u64::from(scc)),
        s_sub_u32 => carrying(u64::from(a).wrapping_sub(b.into())),
        s_subb_u32 => carrying(u64::from(a).wrapping_sub(u64::from(b) + u64::from(scc))),
        s_add_i32 => signed(x.overflowing_add(y)),
        s_sub_i32 => signed(x.overflowing_sub(y)),
        s_mul_i32 => word(a.wrapping_mul(b)),
        s_mul_hi_u32 => quiet((u64::from(a) * u64::from(b)) >> 32),
        s_mul_hi_i32 => quiet(((i64::from(x) * i64::from(y)) >> 32) as u64),
        s_abs_i32 => logic(x.unsigned_abs().into()),
        s_absdiff_i32 => logic(x.wrapping_sub(y).unsigned_abs().into()),
        s_min_i32 => first_if(x < y),
        s_min_u32 => first_if(a < b),
        s_max_i32 => first_if(x > y),
        s_max_u32 => first_if(a > b),

        s_and_b32 | s_and_b64 | s_and_saveexec_b32 | s_and_saveexec_b64 => logic(first & second),
        s_or_b32 | s_or_b64 | s_or_saveexec_b32 | s_or_saveexec_b64 => logic(first | second),
        s_xor_b32 | s_xor_b64 | s_xor_saveexec_b32 | s_xor_saveexec_b64 => logic(first ^ second),
        s_andn2_b32 | s_andn2_b64 | s_andn2_saveexec_b32 | s_andn2_saveexec_b64 => logic(first & !second),
        s_andn2_wrexec_b32 | s_andn2_wrexec_b64 => logic(first & !second),
        s_andn1_saveexec_b32 | s_andn1_saveexec_b64 => logic(!first & second),
        s_orn2_b32 | s_orn2_b64 | s_orn2_saveexec_b32 | s_orn2_saveexec_b64 => logic(first | !second),
        s_nand_b32 | s_nand_b64 => logic(!(first & second)),
        s_nor_b32 | s_nor_b64 => logic(!(first | second)),
        s_xnor_b32 | s_xnor_b64 => logic(!(first ^ second)),
        s_not_b32 | s_not_b64 => logic(!first),
        s_wqm_b32 | s_wqm_b64 => logic(((first | first >> 1 | first >> 2 | first >> 3) & 0x1111_1111_1111_1111) * 15),

        s_lshl_b32 | s_lshl_b64 => logic(first << count),
        s_lshr_b32 | s_lshr_b64 => logic((first & width) >> count),
        s_ashr_i32 | s_ashr_i64 => logic((extended() >> count) as u64),
        s_bfm_b32 | s_bfm_b64 => quiet(((1u64 << (a & last_bit)) - 1) << count),
        s_bfe_u32 | s_bfe_u64 => logic((first & width) >> count & !u64::MAX.unbounded_shl(b >> 16 & 0x7f)),
        s_bfe_i32 | s_bfe_i64 => {
            let unused = 64 - (b >> 16 & 0x7f).min(64);
            logic((extended() >> count).unbounded_shl(unused).unbounded_shr(unused) as u64)
        }
        s_brev_b32 => word(a.reverse_bits()),
        s_brev_b64 => quiet(first.reverse_bits()),
        s_bcnt1_i32_b32 => logic(a.count_ones().into()),
        s_bcnt1_i32_b64 => logic(first.count_ones().into()),
        s_ff0_i32_b32 => found(a.trailing_ones(), 32),
        s_ff0_i32_b64 => found(first.trailing_ones(), 64),
        s_ff1_i32_b32 => found(a.trailing_zeros(), 32),
        s_ff1_i32_b64 => found(first.trailing_zeros(), 64),
        s_flbit_i32_b32 => found(a.leading_zeros(), 32),
        s_flbit_i32_b64 => found(first.leading_zeros(), 64),
        s_flbit_i32 => found((x ^ x >> 31).leading_zeros(), 32),
        s_flbit_i32_i64 => found((first as i64 ^ first as i64 >> 63).leading_zeros(), 64),
        s_sext_i32_i8 => quiet(a as i8 as u64),
        s_sext_i32_i16 => quiet(a as i16 as u64),
        s_bitset0_b32 | s_bitset0_b64 => quiet(second & !(1 << (a & last_bit))),
        s_bitset1_b32 | s_bitset1_b64 => quiet(second | 1 << (a & last_bit)),
        s_bitreplicate_b64_b32 => {
            quiet((0..32).fold(0, |doubled, bit| doubled | ((first >> bit & 1) * 3) << (2 * bit)))
        }
        s_pack_ll_b32_b16 => word(a & 0xffff | b << 16),
        s_pack_lh_b32_b16 => word(a & 0xffff | b & 0xffff_0000),
        s_pack_hh_b32_b16 => word(a >> 16 | b & 0xffff_0000),

        s_cmp_eq_i32 | s_cmp_eq_u32 => test(a == b),
        s_cmp_lg_i32 | s_cmp_lg_u32 => test(a != b),
        s_cmp_gt_i32 => test(x > y),
        s_cmp_ge_i32 => test(x >= y),
        s_cmp_lt_i32 => test(x < y),
        s_cmp_le_i32 => test(x <= y),
        s_cmp_gt_u32 => test(a > b),
        s_cmp_ge_u32 => test(a >= b),
        s_cmp_lt_u32 => test(a < b),
        s_cmp_le_u32 => test(a <= b),
        s_cmp_eq_u64 => test(first == second),
        s_cmp_lg_u64 => test(first != second),
        s_bitcmp0_b32 => test(a >> (b % 32) & 1 == 0),
        s_bitcmp1_b32 => test(a >> (b % 32) & 1 != 0),
        s_bitcmp0_b64 => test(first >> (b % 64) & 1 == 0),
        s_bitcmp1_b64 => test(first >> (b % 64) & 1 != 0),
        _ => unreachable!("{op:?} is translated to another step"),
    }
}
