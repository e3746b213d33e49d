//! A texel's components in VGPRs.

use super::transfer::merge;
use crate::shader::{Wave, float, lanes_of};
use triskel_amd::{compute::Rounding, isa::*};
use triskel_gpu::format::{Numeric, Texel};

/// The components that an instruction moves. They are in consecutive registers, or halves of them.
#[derive(Clone, Copy)]
pub struct Data {
    pub mask: u8,
    pub in_halves: bool,
}

impl Data {
    pub fn first(count: u8, in_halves: bool) -> Data {
        Data { mask: (1 << count) - 1, in_halves }
    }

    /// Each component, with the register and the part of it that it is in.
    #[inline(always)]
    fn places(self, first: Operand) -> impl Iterator<Item = (usize, Operand, Half)> {
        lanes_of(self.mask.into()).zip(0..).map(move |(component, place)| match self.in_halves {
            true => (component % 4, first.plus(place / 2), if place % 2 == 0 { Half::Low } else { Half::High }),
            false => (component % 4, first.plus(place), Half::Whole),
        })
    }

    #[inline]
    pub fn put(self, wave: &mut Wave, dst: Operand, lane: usize, texel: Texel, numeric: Numeric) {
        for (component, register, half) in self.places(dst) {
            let value = match numeric {
                _ if half == Half::Whole => texel[component],
                Numeric::Uint => texel[component].min(0xffff),
                Numeric::Sint => (texel[component] as i32).clamp(-0x8000, 0x7fff) as u32,
                _ => float::to_half(texel[component], Rounding::NearestEven),
            };
            let slot = &mut wave.vgpr_mut(register)[lane];
            *slot = merge(*slot, half, value);
        }
    }

    /// Components that the instruction lacks are zero.
    #[inline]
    pub fn take(self, wave: &Wave, data: Operand, lane: usize, numeric: Numeric) -> Texel {
        let mut texel = [0; 4];
        for (component, register, half) in self.places(data) {
            let value = wave.vgpr(register)[lane] >> if half == Half::High { 16 } else { 0 };
            texel[component] = match numeric {
                _ if half == Half::Whole => value,
                Numeric::Uint => value & 0xffff,
                Numeric::Sint => value as i16 as u32,
                _ => float::from_half(value),
            };
        }
        texel
    }
}
