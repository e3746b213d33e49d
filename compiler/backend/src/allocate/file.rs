//! What each register of one file holds at the current instruction.

use super::registers::{MAX_REGISTERS, RegisterSet};
use crate::machine::{Register, Virtual};
use cranelift_entity::EntityRef;

pub struct File {
    /// All that may be given out.
    pub usable: RegisterSet,
    pub free: RegisterSet,
    /// All that have ever been given out.
    pub used: RegisterSet,
    holders: [Option<Virtual>; MAX_REGISTERS],
    places: Vec<Option<Register>>,
}

impl File {
    pub fn new(usable: RegisterSet, values: usize) -> File {
        let used = RegisterSet::default();
        File { usable, free: usable, used, holders: [None; MAX_REGISTERS], places: vec![None; values] }
    }

    #[inline]
    pub fn register(&self, value: Virtual) -> Option<Register> {
        self.places[value.index()]
    }

    /// The value that lives in a register. A register that is taken by a passing copy has none.
    #[inline]
    pub fn holder(&self, register: Register) -> Option<Virtual> {
        self.holders[usize::from(register)]
    }

    #[inline]
    pub fn place(&mut self, value: Virtual, register: Register) {
        self.take(register);
        self.holders[usize::from(register)] = Some(value);
        self.places[value.index()] = Some(register);
    }

    #[inline]
    pub fn take(&mut self, register: Register) {
        debug_assert!(self.free.contains(register), "register {register} is given out twice");
        self.free.remove(register);
        self.used.insert(register);
    }

    #[inline]
    pub fn release(&mut self, register: Register) {
        if let Some(value) = self.holders[usize::from(register)].take() {
            self.places[value.index()] = None;
        }
        self.free.insert(register);
    }

    pub fn residents(&self) -> impl Iterator<Item = (Virtual, Register)> {
        (self.usable - self.free).iter().filter_map(|register| Some((self.holder(register)?, register)))
    }

    pub fn clear(&mut self) {
        (self.usable - self.free).iter().for_each(|register| self.release(register));
    }
}
