//! Loops over lanes. They take 16 at a time and pass over those sixteens in which none is active.

use super::step::{Loop, Operands, Source};
use super::{Wave, float::Mode, lanes_of};
use triskel_amd::compute::Rounding;
use triskel_emu::{LaneLoop, Lanes};

const WIDTH: usize = 16;
type Chunk = Lanes<WIDTH>;

/// Runs a block for each chunk in which a lane is written, with its number and those lanes.
macro_rules! for_chunks {
    (($chunk:ident, $active:ident) in $lanes:expr => $body:block) => {
        let (mut next, mut rest) = (0, $lanes);
        while rest != 0 {
            let ($chunk, $active) = (next % 4, rest & 0xffff);
            if $active != 0 $body
            (next, rest) = (next + 1, rest >> WIDTH);
        }
    };
}

#[inline(always)]
fn read(wave: &Wave, source: Source, chunk: usize) -> Chunk {
    match source.row_index() {
        Some(row) => Lanes(wave.rows[row].0.as_chunks().0[chunk]),
        None => Lanes::splat(wave.scalar(source.scalar) | source.constant),
    }
}

#[inline(always)]
fn write(wave: &mut Wave, operands: &Operands, chunk: usize, active: u64, values: Chunk) {
    let target = &mut wave.rows[usize::from(operands.dst)].0.as_chunks_mut().0[chunk];
    *target = Chunk::from_bits(active).select(values, Lanes(*target)).0;
}

/// The lane mask in the third source.
#[inline(always)]
fn mask_source(wave: &Wave, operands: &Operands, chunk: usize) -> Chunk {
    Chunk::from_bits(wave.pair(operands.src[2].scalar) >> (WIDTH * chunk))
}

pub type LaneFunction = fn(u32, u32, u32, &Mode) -> u32;

/// A function of one lane's three sources.
pub trait PerLane {
    /// What takes its place when floats are not rounded to the nearest.
    const DIRECTED: Option<LaneFunction> = None;

    fn value(a: u32, b: u32, c: u32, mode: &Mode) -> u32;
}

pub struct Map<F>(F);

impl<F: PerLane> LaneLoop<Wave, Operands> for Map<F> {
    #[inline(always)]
    fn run(wave: &mut Wave, operands: &Operands) {
        let (mode, [a, b, c]) = (wave.mode, operands.src);
        if let Some(directed) = F::DIRECTED.filter(|_| mode.rounding_32 != Rounding::NearestEven) {
            return lane_by_lane(wave, operands, directed);
        }
        for_chunks!((chunk, active) in wave.mask(operands.lanes) => {
            let (a, b, c) = (read(wave, a, chunk), read(wave, b, chunk), read(wave, c, chunk));
            let mut values = Chunk::default();
            for (lane, value) in values.0.iter_mut().enumerate() {
                *value = F::value(a.0[lane], b.0[lane], c.0[lane], &mode);
            }
            write(wave, operands, chunk, active, values);
        });
    }
}

/// For functions that are rare, or that would not vectorise.
#[inline(never)]
pub fn lane_by_lane(wave: &mut Wave, operands: &Operands, value: LaneFunction) {
    for lane in lanes_of(wave.mask(operands.lanes)) {
        let [a, b, c] = operands.src.map(|source| wave.lane(source, lane));
        wave.rows[usize::from(operands.dst)].0[lane] = value(a, b, c, &wave.mode);
    }
}

/// Takes the second source where the mask is set.
pub struct Select;

impl LaneLoop<Wave, Operands> for Select {
    #[inline(always)]
    fn run(wave: &mut Wave, operands: &Operands) {
        for_chunks!((chunk, active) in wave.mask(operands.lanes) => {
            let (clear, set) = (read(wave, operands.src[0], chunk), read(wave, operands.src[1], chunk));
            write(wave, operands, chunk, active, mask_source(wave, operands, chunk).select(set, clear));
        });
    }
}

#[derive(Clone, Copy)]
pub enum Order {
    Float,
    Signed,
    Unsigned,
}

impl Order {
    /// The third source is the condition.
    pub fn compare(self) -> Loop {
        match self {
            Order::Float => Compare::<true, 0>::widest(),
            Order::Signed => Compare::<false, { 1 << 31 }>::widest(),
            Order::Unsigned => Compare::<false, 0>::widest(),
        }
    }
}

struct Compare<const FLOAT: bool, const BIAS: u32>;

impl<const FLOAT: bool, const BIAS: u32> LaneLoop<Wave, Operands> for Compare<FLOAT, BIAS> {
    #[inline(always)]
    fn run(wave: &mut Wave, operands: &Operands) {
        let (mode, condition, mut result) = (wave.mode, operands.src[2].constant, 0);
        let outcome = |less: bool, equal: bool, greater: bool| {
            u32::from(less)
                | u32::from(equal) << 1
                | u32::from(greater) << 2
                | u32::from(!(less | equal | greater)) << 3
        };
        for_chunks!((chunk, active) in wave.mask(operands.lanes) => {
            let holds = read(wave, operands.src[0], chunk).zip(read(wave, operands.src[1], chunk), |a, b| {
                let (x, y, a, b) = (mode.input(a), mode.input(b), a ^ BIAS, b ^ BIAS);
                condition & if FLOAT { outcome(x < y, x == y, x > y) } else { outcome(a < b, a == b, a > b) }
            });
            result |= (u64::from(holds.bits()) & active) << (WIDTH * chunk);
        });
        wave.set_mask(operands.mask_dst, result);
    }
}

/// With all ones, subtracts: it adds the complement, and inverts the carries too.
pub struct Carry<const INVERT: u32>;

impl<const INVERT: u32> LaneLoop<Wave, Operands> for Carry<INVERT> {
    #[inline(always)]
    fn run(wave: &mut Wave, operands: &Operands) {
        let mut result = 0;
        for_chunks!((chunk, active) in wave.mask(operands.lanes) => {
            let (a, b) = (read(wave, operands.src[0], chunk), read(wave, operands.src[1], chunk));
            let partial = a.zip(b, |a, b| a.wrapping_add(b ^ INVERT));
            let sum = partial.zip(mask_source(wave, operands, chunk), |partial, carry| partial.wrapping_sub(carry ^ INVERT));
            let overflows = Chunk::from_fn(|lane| ((partial.0[lane] < a.0[lane]) | (sum.0[lane] < partial.0[lane])).into());
            write(wave, operands, chunk, active, sum);
            result |= (u64::from(overflows.bits() ^ INVERT) & active) << (WIDTH * chunk);
        });
        wave.set_mask(operands.mask_dst, result);
    }
}
