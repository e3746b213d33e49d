//! Sets of registers.

use crate::machine::Register;
use std::ops::{BitAnd, BitOr, Sub};

pub const MAX_REGISTERS: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet([u64; MAX_REGISTERS / 64]);

impl RegisterSet {
    #[inline]
    pub fn contains(&self, register: Register) -> bool {
        self.0.get(usize::from(register / 64)).is_some_and(|word| word >> (register % 64) & 1 != 0)
    }

    #[inline]
    pub fn insert(&mut self, register: Register) {
        self.0[usize::from(register / 64)] |= 1 << (register % 64);
    }

    #[inline]
    pub fn remove(&mut self, register: Register) {
        self.0[usize::from(register / 64)] &= !(1 << (register % 64));
    }

    pub fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// The multiples of `alignment`, a power of two, from which `length` registers are all members.
    #[inline]
    pub fn run_starts(self, length: u8, alignment: Register) -> RegisterSet {
        let (mut starts, mut covered) = (self, 1);
        while covered < u32::from(length) {
            let step = covered.min(u32::from(length) - covered).min(32);
            let above = |index: usize| starts.0.get(index + 1).map_or(0, |word| word << (64 - step));
            starts = starts & RegisterSet(std::array::from_fn(|index| starts.0[index] >> step | above(index)));
            covered += step;
        }
        starts & RegisterSet([u64::MAX / ((1 << alignment) - 1); _])
    }

    /// The lowest member that is not below `start`.
    #[inline]
    pub fn first_from(&self, start: Register) -> Option<Register> {
        let mut mask = u64::MAX << (start % 64);
        for (index, word) in self.0.iter().enumerate().skip(usize::from(start / 64)) {
            if word & mask != 0 {
                return Some(index as Register * 64 + (word & mask).trailing_zeros() as Register);
            }
            mask = u64::MAX;
        }
        None
    }

    pub fn iter(self) -> impl Iterator<Item = Register> {
        std::iter::successors(self.first_from(0), move |&register| self.first_from(register + 1))
    }

    #[inline]
    fn combine(self, other: RegisterSet, how: impl Fn(u64, u64) -> u64) -> RegisterSet {
        RegisterSet(std::array::from_fn(|index| how(self.0[index], other.0[index])))
    }
}

impl FromIterator<Register> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = Register>>(registers: I) -> RegisterSet {
        let mut set = RegisterSet::default();
        registers.into_iter().for_each(|register| set.insert(register));
        set
    }
}

impl BitAnd for RegisterSet {
    type Output = RegisterSet;

    #[inline]
    fn bitand(self, other: RegisterSet) -> RegisterSet {
        self.combine(other, |a, b| a & b)
    }
}

impl BitOr for RegisterSet {
    type Output = RegisterSet;

    #[inline]
    fn bitor(self, other: RegisterSet) -> RegisterSet {
        self.combine(other, |a, b| a | b)
    }
}

impl Sub for RegisterSet {
    type Output = RegisterSet;

    #[inline]
    fn sub(self, other: RegisterSet) -> RegisterSet {
        self.combine(other, |a, b| a & !b)
    }
}
