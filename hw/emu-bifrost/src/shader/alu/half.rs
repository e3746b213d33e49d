//! Ops on pairs of 16-bit floats, a lane at a time.

use super::{Lanes, Outcomes, Sources, float, integer::blend, rounding::*};
use half::f16;
use triskel_bifrost::isa::{Flag, Op, Operation, Round};

#[inline(never)]
pub fn evaluate(operation: &Operation, sources: Sources, active: &Lanes) -> Lanes {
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
