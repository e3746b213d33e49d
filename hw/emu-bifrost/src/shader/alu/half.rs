//! Ops on pairs of 16-bit floats. All but the usual sums go a lane at a time.

use super::{Lanes, Outcomes, Sources, each, float, integer::blend, rounding::*};
use half::f16;
use triskel_bifrost::isa::{Flag, Op, Operation, Round};
use triskel_emu::vectorised;

#[inline(always)]
pub fn evaluate(operation: &Operation, sources: Sources, active: &Lanes) -> Lanes {
    let [a, b, c, _] = sources;
    match (operation.op, operation.modifiers.get()) {
        (Op::Fma16, Round::Even) => multiply_add(a, b, c),
        (Op::Fadd16, Round::Even) => multiply_add(a, &const { Lanes::splat(f16::ONE.to_bits() as u32 * 0x1_0001) }, b),
        _ => by_lane(operation, sources, active),
    }
}

vectorised! {
    /// The sum stays rounded to odd on its way through a float, so it is rounded only once.
    fn multiply_add(a: &Lanes, b: &Lanes, c: &Lanes) -> Lanes {
        const DROPPED: u64 = (1 << 29) - 1;
        let mut halves = [Lanes::splat(0); 2];
        for (half, shift) in halves.iter_mut().zip([0, 16]) {
            let (a, b, c) = (a.widen_half(shift), b.widen_half(shift), c.widen_half(shift));
            let sums = each([&a, &b, &c, &c], |[a, b, c, _]| {
                let exact = fused(f32::from_bits(a), f32::from_bits(b), f32::from_bits(c)).to_bits();
                (f64::from_bits(exact & !DROPPED) as f32).to_bits() | u32::from(exact & DROPPED != 0)
            });
            *half = sums.narrow_to_half();
        }
        halves[0].join_halves(halves[1])
    }
}

#[inline(never)]
fn by_lane(operation: &Operation, sources: Sources, active: &Lanes) -> Lanes {
    Lanes::from_fn(|lane| {
        let half = |shift: u32| element(operation, sources.map(|source| (source.0[lane] >> shift) as u16)) & 0xffff;
        if active.0[lane] != 0 { half(0) | half(16) << 16 } else { 0 }
    })
}

fn element(&Operation { op, modifiers }: &Operation, bits: [u16; 4]) -> u32 {
    let [a, b, c, _] = bits.map(|bits| f16::from_bits(bits).to_f32());
    let round = modifiers.get::<Round>();
    let holds = || Outcomes::of(modifiers.get()).test(a, b);
    let exact = match op {
        Op::Exponent16 => return float::exponent(a, modifiers),
        Op::FloatToInt16 => return float::saturate(to_whole(a.into(), round), float::integer_range(16, modifiers)),
        Op::Fcmp16 => return holds() & float::truth(modifiers, f16::ONE.to_bits().into()),
        Op::Fselect16 => return blend(holds(), bits[2].into(), bits[3].into()),
        Op::Fma16 => float::fused_for(a, b, c, round),
        Op::Fadd16 => float::fused_for(a, 1.0, b, round),
        Op::Fmin16 | Op::Fmax16 => float::extreme(a, b, op == Op::Fmax16, modifiers.has(Flag::PropagateNan)).into(),
        Op::Fround16 => to_whole(a.into(), round),
        Op::Mantissa16 => float::split(a, modifiers).0.into(),
        Op::Ldexp16 => f64::from(a) * power_of_two((bits[1] as i16).into()),
        Op::FrcpHalf => 1.0 / f64::from(a),
        Op::FrsqHalf => 1.0 / f64::from(a).sqrt(),
        _ if modifiers.has(Flag::Unsigned) => bits[0].into(),
        _ => (bits[0] as i16).into(),
    };
    to_half(exact, round)
}
