//! A register's 16 lanes. These loops are written so that the compiler makes each a few vector instructions.

use half::{f16, slice::HalfFloatSliceExt};
use triskel_v3d::qpu::LANES;

/// As a mask, each lane is all ones or zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(64))]
pub struct Lanes(pub [u32; LANES]);

pub const LANE_INDEX: Lanes = Lanes([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);

/// What a program finds where the hardware promises nothing: a huge float, a wild address and no small integer.
pub const POISON: Lanes = Lanes::splat(0xfead_beef);

impl Lanes {
    #[inline(always)]
    pub const fn splat(value: u32) -> Lanes {
        Lanes([value; LANES])
    }

    #[inline(always)]
    pub fn from_fn(mut lane: impl FnMut(usize) -> u32) -> Lanes {
        let mut lanes = [0; LANES];
        for (index, value) in lanes.iter_mut().enumerate() {
            *value = lane(index);
        }
        Lanes(lanes)
    }

    #[inline(always)]
    pub fn map(&self, operation: impl Fn(u32) -> u32) -> Lanes {
        Lanes::from_fn(|lane| operation(self.0[lane]))
    }

    #[inline(always)]
    pub fn zip(&self, other: Lanes, operation: impl Fn(u32, u32) -> u32) -> Lanes {
        Lanes::from_fn(|lane| operation(self.0[lane], other.0[lane]))
    }

    #[inline(always)]
    pub fn map_float(&self, operation: impl Fn(f32) -> f32) -> Lanes {
        self.map(|bits| operation(f32::from_bits(bits)).to_bits())
    }

    #[inline(always)]
    pub fn zip_float(&self, other: Lanes, operation: impl Fn(f32, f32) -> f32) -> Lanes {
        self.zip(other, |a, b| operation(f32::from_bits(a), f32::from_bits(b)).to_bits())
    }

    /// The mask of the lanes that pass.
    #[inline(always)]
    pub fn test(&self, passes: impl Fn(u32) -> bool) -> Lanes {
        self.map(|value| mask(passes(value)))
    }

    #[inline(always)]
    pub fn compare(&self, other: Lanes, passes: impl Fn(u32, u32) -> bool) -> Lanes {
        self.zip(other, |a, b| mask(passes(a, b)))
    }

    /// `set` where this mask is, and `clear` elsewhere.
    #[inline(always)]
    pub fn select(&self, set: Lanes, clear: Lanes) -> Lanes {
        Lanes::from_fn(|lane| set.0[lane] & self.0[lane] | clear.0[lane] & !self.0[lane])
    }

    /// A bit for each lane that is not zero.
    #[inline(always)]
    pub fn bits(&self) -> u32 {
        Lanes::from_fn(|lane| mask(self.0[lane] != 0) & 1 << lane).0.into_iter().fold(0, |all, bit| all | bit)
    }

    /// Each lane takes the lane that `source` names, modulo 16.
    #[inline(always)]
    pub fn permute(&self, source: impl Fn(usize) -> usize) -> Lanes {
        Lanes::from_fn(|lane| self.0[source(lane) % LANES])
    }

    /// The f16 at bit `shift` of each lane, as a float.
    #[inline(always)]
    pub fn widen_half(&self, shift: u32) -> Lanes {
        let mut floats = [0.0; LANES];
        self.0.map(|bits| f16::from_bits((bits >> shift) as u16)).convert_to_f32_slice(&mut floats);
        Lanes::from_fn(|lane| floats[lane].to_bits())
    }

    /// Each float as an f16, in the low half.
    #[inline(always)]
    pub fn narrow_to_half(&self) -> Lanes {
        let mut halves = [f16::ZERO; LANES];
        halves.convert_from_f32_slice(&self.0.map(f32::from_bits));
        Lanes::from_fn(|lane| halves[lane].to_bits().into())
    }

    /// The low halves of this and of `high`, side by side.
    #[inline(always)]
    pub fn join_halves(&self, high: Lanes) -> Lanes {
        self.zip(high, |low, high| low & 0xffff | high << 16)
    }
}

#[inline(always)]
fn mask(set: bool) -> u32 {
    u32::from(set).wrapping_neg()
}
