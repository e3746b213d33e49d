//! Loops over lanes. They take 16 at a time and pass over those sixteens in which none is active.

use super::Wave;
use super::step::{Order, RowIndex, Source};
use std::array::from_fn;
use triskel_emu::Lanes;

const WIDTH: usize = 16;
type Chunk = [u32; WIDTH];

/// Calls `body` with the number and the lane mask of each chunk that has any of `lanes`.
#[inline(always)]
fn for_chunks(lanes: u64, mut body: impl FnMut(usize, u32)) {
    let (mut chunk, mut rest) = (0, lanes);
    while rest != 0 {
        if rest & 0xffff != 0 {
            body(chunk % 4, rest as u32 & 0xffff);
        }
        (chunk, rest) = (chunk + 1, rest >> WIDTH);
    }
}

#[inline(always)]
fn read(wave: &Wave, source: Source, chunk: usize) -> Chunk {
    match source.row_index() {
        Some(row) => wave.rows[row].0.as_chunks().0[chunk],
        None => [wave.scalar(source.scalar) | source.constant; WIDTH],
    }
}

#[inline(always)]
fn write(wave: &mut Wave, row: RowIndex, chunk: usize, lanes: u32, values: Chunk) {
    let target = &mut wave.rows[usize::from(row)].0.as_chunks_mut().0[chunk];
    *target = blend(lanes, *target, values);
}

#[inline(always)]
fn blend(mask: u32, clear: Chunk, set: Chunk) -> Chunk {
    each(|lane| if mask & 1 << lane != 0 { set[lane] } else { clear[lane] })
}

#[inline(always)]
fn each(value: impl FnMut(usize) -> u32) -> Chunk {
    Lanes::from_fn(value).0
}

#[inline(always)]
fn mask_where(holds: impl Fn(usize) -> bool) -> u32 {
    Lanes::<WIDTH>::from_fn(#[inline(always)] |lane| holds(lane).into()).bits()
}

#[inline(always)]
pub fn map(wave: &mut Wave, lanes: u8, dst: RowIndex, src: &[Source; 3], function: impl Fn(u32, u32, u32) -> u32) {
    for_chunks(
        wave.mask(lanes),
        #[inline(always)]
        |chunk, active| {
            let (a, b, c) = (read(wave, src[0], chunk), read(wave, src[1], chunk), read(wave, src[2], chunk));
            write(
                wave,
                dst,
                chunk,
                active,
                each(
                    #[inline(always)]
                    |lane| function(a[lane], b[lane], c[lane]),
                ),
            );
        },
    );
}

#[inline(always)]
pub fn select(wave: &mut Wave, lanes: u8, dst: RowIndex, src: &[Source; 2], mask: u8) {
    let mask = wave.mask(mask);
    for_chunks(
        wave.mask(lanes),
        #[inline(always)]
        |chunk, active| {
            let chosen = blend((mask >> (WIDTH * chunk)) as u32, read(wave, src[0], chunk), read(wave, src[1], chunk));
            write(wave, dst, chunk, active, chosen);
        },
    );
}

#[inline(always)]
pub fn compare(wave: &mut Wave, order: Order, condition: u8, lanes: u8, dst: u8, src: &[Source; 2]) {
    let mode = wave.mode;
    let wanted: [bool; 4] = from_fn(|outcome| condition >> outcome & 1 != 0);
    let holds = |less: bool, equal: bool, greater: bool| {
        less & wanted[0] | equal & wanted[1] | greater & wanted[2] | !(less | equal | greater) & wanted[3]
    };
    let mut result = 0;
    for_chunks(
        wave.mask(lanes),
        #[inline(always)]
        |chunk, active| {
            let (a, b) = (read(wave, src[0], chunk), read(wave, src[1], chunk));
            let mask = match order {
                Order::Float => mask_where(
                    #[inline(always)]
                    |lane| {
                        let (a, b) = (mode.input(a[lane]), mode.input(b[lane]));
                        holds(a < b, a == b, a > b)
                    },
                ),
                Order::Signed | Order::Unsigned => {
                    let bias = if matches!(order, Order::Signed) { 1 << 31 } else { 0 };
                    mask_where(
                        #[inline(always)]
                        |lane| {
                            let (a, b) = (a[lane] ^ bias, b[lane] ^ bias);
                            holds(a < b, a == b, a > b)
                        },
                    )
                }
            };
            result |= u64::from(mask & active) << (WIDTH * chunk);
        },
    );
    wave.set_mask(dst, result);
}

#[inline(always)]
pub fn carry(
    wave: &mut Wave,
    subtract: bool,
    lanes: u8,
    (dst, carry_out): (RowIndex, u8),
    src: &[Source; 2],
    carry_in: u8,
) {
    // Subtraction adds the complement, with the carries inverted too.
    let invert = if subtract { u32::MAX } else { 0 };
    let (carries, mut result) = (wave.mask(carry_in), 0);
    for_chunks(
        wave.mask(lanes),
        #[inline(always)]
        |chunk, active| {
            let (a, b) = (read(wave, src[0], chunk), read(wave, src[1], chunk));
            let carry = blend((carries >> (WIDTH * chunk)) as u32 ^ invert, [0; WIDTH], [1; WIDTH]);
            let partial = each(
                #[inline(always)]
                |lane| a[lane].wrapping_add(b[lane] ^ invert),
            );
            let sum = each(
                #[inline(always)]
                |lane| partial[lane].wrapping_add(carry[lane]),
            );
            let overflows = mask_where(
                #[inline(always)]
                |lane| (partial[lane] < a[lane]) | (sum[lane] < partial[lane]),
            );
            write(wave, dst, chunk, active, sum);
            result |= u64::from((overflows ^ invert) & active) << (WIDTH * chunk);
        },
    );
    wave.set_mask(carry_out, result);
}
