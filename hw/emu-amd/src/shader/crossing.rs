//! Instructions that move values between lanes, or between a lane and an SGPR.

use super::step::{RowIndex, Source, scalars};
use super::{Wave, lanes_of, scalar};
use triskel_amd::isa::{Dpp, Extra, Instruction, Op, Pattern};

/// Fetches `src` for each of `lanes` from the lane that `from` names, or zero. Gives the lanes that had a source.
fn gather(
    wave: &mut Wave,
    dst: usize,
    src: usize,
    lanes: u64,
    readable: u64,
    from: impl Fn(u32) -> Option<u32>,
) -> u64 {
    let values = wave.rows[src].0;
    let mut found = 0;
    for lane in lanes_of(lanes) {
        let source = from(lane as u32).filter(|source| readable >> source & 1 != 0);
        wave.rows[dst].0[lane] = source.map_or(0, |source| values[source as usize % 64]);
        found |= u64::from(source.is_some()) << lane;
    }
    found
}

#[inline(never)]
pub fn shuffle(wave: &mut Wave, extra: Extra, dst: RowIndex, src: RowIndex) {
    let (exec, dst, src) = (wave.exec(), dst.into(), src.into());
    let readable = |fetch_inactive: bool| if fetch_inactive { u64::MAX } else { exec };
    let written = match extra {
        Extra::Dpp(Dpp { pattern, row_mask, bank_mask, bound_control, fetch_inactive }) => {
            let spread = |mask: u8, width: usize| {
                lanes_of(mask.into()).fold(0u64, |all, part| all | ((1 << width) - 1) << (part * width))
            };
            let enabled = exec & spread(row_mask, 16) & (spread(bank_mask, 4) * 0x1_0001_0001_0001);
            let found =
                gather(wave, dst, src, enabled, readable(fetch_inactive), |lane| Pattern::source(pattern, lane));
            if bound_control { enabled } else { found }
        }
        Extra::Dpp8 { lanes, fetch_inactive } => {
            gather(wave, dst, src, exec, readable(fetch_inactive), |lane| {
                Some(lane & !7 | lanes >> (lane % 8 * 3) & 7)
            });
            exec
        }
        _ => exec,
    };
    wave.set_pair(scalars::WRITTEN, written);
}

#[inline(never)]
pub fn mirror(wave: &mut Wave, lanes: u8, row: RowIndex) {
    let lanes = wave.mask(lanes);
    let values = &mut wave.rows[usize::from(row)].0;
    // The upper half runs second, so it wins.
    lanes_of(lanes & !(lanes >> 32)).for_each(|lane| values[lane ^ 32] = values[lane]);
}

#[inline(never)]
pub fn run(wave: &mut Wave, instruction: &Instruction, src: [Source; 3]) {
    let (dst, exec) = (instruction.dst[0], wave.exec());
    let selected = (wave.lane(src[1], 0) % wave.isa.lanes()) as usize;
    match instruction.op {
        Op::v_readfirstlane_b32 => {
            wave.set_scalar(scalar::destination(dst), wave.lane(src[0], exec.trailing_zeros() as usize % 64))
        }
        Op::v_readlane_b32 => wave.set_scalar(scalar::destination(dst), wave.lane(src[0], selected)),
        Op::v_writelane_b32 => wave.vgpr_mut(dst)[selected] = wave.lane(src[0], 0),
        op => {
            let picks = u64::from(wave.lane(src[1], 0)) | u64::from(wave.lane(src[2], 0)) << 32;
            let other_row = if op == Op::v_permlanex16_b32 { 16 } else { 0 };
            let [fetch_inactive, bound_control] = [1, 2].map(|bit| instruction.modifiers.op_sel & bit != 0);
            let values = *wave.vgpr(instruction.src[0]);
            for lane in lanes_of(exec) {
                let from = (lane & !15 ^ other_row) | (picks >> (lane % 16 * 4)) as usize & 15;
                let readable = fetch_inactive || exec >> from & 1 != 0;
                if readable || bound_control {
                    wave.vgpr_mut(dst)[lane] = if readable { values[from] } else { 0 };
                }
            }
        }
    }
}

/// `ds_swizzle_b32`, `ds_permute_b32` and `ds_bpermute_b32`, which use the LDS's crossbar but none of its memory.
pub fn through_lds(wave: &mut Wave, instruction: &Instruction) {
    use super::step::rows;
    let Instruction { op, dst, src, immediate, .. } = *instruction;
    let (exec, pattern, addresses) = (wave.exec(), immediate as u32, *wave.vgpr(src[0]));
    let reach = wave.isa.generation().pick(63, 31);
    let addressed = |lane: u32| lane & !reach | (addresses[lane as usize].wrapping_add(pattern) / 4) & reach;
    match op {
        Op::ds_swizzle_b32 => {
            gather(wave, rows::of(dst[0]), rows::of(src[0]), exec, exec, |lane| Some(swizzled(lane, pattern)))
        }
        Op::ds_bpermute_b32 => {
            gather(wave, rows::of(dst[0]), rows::of(src[1]), exec, exec, |lane| Some(addressed(lane)))
        }
        _ => {
            let mut senders = [None; 64];
            lanes_of(exec).for_each(|lane| senders[addressed(lane as u32) as usize] = Some(lane as u32));
            gather(wave, rows::of(dst[0]), rows::of(src[1]), exec, exec, |lane| senders[lane as usize])
        }
    };
}

fn swizzled(lane: u32, pattern: u32) -> u32 {
    let (first, second, third) = (pattern & 31, pattern >> 5 & 31, pattern >> 10 & 31);
    let within = match pattern >> 13 {
        0..4 => (lane & first | second) ^ third,
        4 | 5 => lane & !3 | pattern >> (lane % 4 * 2) & 3,
        // A rotation, in which the bits of the mask stay.
        6 => lane & first | if third & 1 == 0 { lane + second } else { lane + 32 - second } & !first,
        // The order of a Fourier transform.
        _ => lane & first | (lane.reverse_bits() >> 27) >> first.count_ones(),
    };
    lane & 32 | within & 31
}
