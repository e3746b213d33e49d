//! A register's lanes. These loops are written so that the compiler makes each a few vector instructions.

use half::{f16, slice::HalfFloatSliceExt};

/// As a mask, each lane is all ones or zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(64))]
pub struct Lanes<const N: usize>(pub [u32; N]);

impl<const N: usize> Default for Lanes<N> {
    fn default() -> Self {
        Self::splat(0)
    }
}

impl<const N: usize> Lanes<N> {
    /// What a program finds where the hardware promises nothing: a huge float, a wild address and no small integer.
    pub const POISON: Self = Self::splat(0xfead_beef);

    #[inline(always)]
    pub const fn splat(value: u32) -> Self {
        Lanes([value; N])
    }

    #[inline(always)]
    pub fn from_fn(mut lane: impl FnMut(usize) -> u32) -> Self {
        let mut lanes = [0; N];
        for (index, value) in lanes.iter_mut().enumerate() {
            *value = lane(index);
        }
        Lanes(lanes)
    }

    #[inline(always)]
    pub fn map(&self, operation: impl Fn(u32) -> u32) -> Self {
        Self::from_fn(|lane| operation(self.0[lane]))
    }

    #[inline(always)]
    pub fn zip(&self, other: Self, operation: impl Fn(u32, u32) -> u32) -> Self {
        Self::from_fn(|lane| operation(self.0[lane], other.0[lane]))
    }

    #[inline(always)]
    pub fn map_float(&self, operation: impl Fn(f32) -> f32) -> Self {
        self.map(|bits| operation(f32::from_bits(bits)).to_bits())
    }

    #[inline(always)]
    pub fn zip_float(&self, other: Self, operation: impl Fn(f32, f32) -> f32) -> Self {
        self.zip(other, |a, b| operation(f32::from_bits(a), f32::from_bits(b)).to_bits())
    }

    /// The mask of the lanes that pass.
    #[inline(always)]
    pub fn test(&self, passes: impl Fn(u32) -> bool) -> Self {
        self.map(|value| mask(passes(value)))
    }

    #[inline(always)]
    pub fn compare(&self, other: Self, passes: impl Fn(u32, u32) -> bool) -> Self {
        self.zip(other, |a, b| mask(passes(a, b)))
    }

    /// `set` where this mask is, and `clear` elsewhere.
    #[inline(always)]
    pub fn select(&self, set: Self, clear: Self) -> Self {
        Self::from_fn(|lane| set.0[lane] & self.0[lane] | clear.0[lane] & !self.0[lane])
    }

    /// The mask of the lanes whose bits are set.
    #[inline(always)]
    pub fn from_bits(bits: u64) -> Self {
        Self::from_fn(|lane| mask((bits >> (lane / 32 * 32)) as u32 & 1 << (lane % 32) != 0))
    }

    /// A bit for each of up to 64 lanes that is not zero.
    #[inline(always)]
    pub fn wide_bits(&self) -> u64 {
        let (whole, rest) = self.0.as_chunks();
        let rest = rest.iter().rev().fold(0, |bits, &lane| bits << 1 | u64::from(lane != 0));
        whole.iter().rev().fold(rest, |bits, lanes| bits << 16 | u64::from(sixteen_bits(lanes)))
    }

    /// A bit for each of up to 32 lanes that is not zero.
    #[inline(always)]
    pub fn bits(&self) -> u32 {
        self.wide_bits() as u32
    }

    /// Each lane takes the lane that `source` names, modulo their number.
    #[inline(always)]
    pub fn permute(&self, source: impl Fn(usize) -> usize) -> Self {
        Self::from_fn(|lane| self.0[source(lane) % N])
    }

    /// The f16 at bit `shift` of each lane, as a float.
    #[inline(always)]
    pub fn widen_half(&self, shift: u32) -> Self {
        let mut floats = [0.0; N];
        self.0.map(|bits| f16::from_bits((bits >> shift) as u16)).convert_to_f32_slice(&mut floats);
        Self::from_fn(|lane| floats[lane].to_bits())
    }

    /// Each float as an f16, in the low half.
    #[inline(always)]
    pub fn narrow_to_half(&self) -> Self {
        let mut halves = [f16::ZERO; N];
        halves.convert_from_f32_slice(&self.0.map(f32::from_bits));
        Self::from_fn(|lane| halves[lane].to_bits().into())
    }

    /// The low halves of this and of `high`, side by side.
    #[inline(always)]
    pub fn join_halves(&self, high: Self) -> Self {
        self.zip(high, |low, high| low & 0xffff | high << 16)
    }
}

#[inline(always)]
fn mask(set: bool) -> u32 {
    u32::from(set).wrapping_neg()
}

#[inline(always)]
fn sixteen_bits(lanes: &[u32; 16]) -> u32 {
    // The compiler does not find the instruction that does this.
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2.
    unsafe {
        use std::arch::x86_64::*;
        let [a, b, c, d]: [__m128i; 4] = bytemuck::cast(*lanes);
        let bytes = _mm_packs_epi16(_mm_packs_epi32(a, b), _mm_packs_epi32(c, d));
        _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128())) as u32 ^ 0xffff
    }
    #[cfg(not(target_arch = "x86_64"))]
    lanes.iter().zip(0..).map(|(&value, lane)| mask(value != 0) & 1 << lane).sum()
}
