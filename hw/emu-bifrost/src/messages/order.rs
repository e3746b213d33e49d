//! Finds two accesses of one thread to the same bytes with no wait between them. The emulator would do them in order,
//! but the hardware need not.

use crate::{broken, shader::Lanes};
use triskel_bifrost::isa::Rule;
use triskel_emu::Fault;

/// Only so many of the latest accesses are remembered.
const REMEMBERED: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Read,
    Write,
    Atomic,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub lanes: u64,
    pub bytes: u32,
    pub effect: Effect,
    pub slot: u8,
}

pub struct InFlight {
    accesses: [Access; REMEMBERED],
    addresses: [Lanes; REMEMBERED],
    next: usize,
    /// The slots that may have a remembered access.
    slots: u8,
}

impl Default for InFlight {
    fn default() -> InFlight {
        let none = Access { lanes: 0, bytes: 0, effect: Effect::Read, slot: 0 };
        InFlight { accesses: [none; REMEMBERED], addresses: [Lanes::splat(0); REMEMBERED], next: 0, slots: 0 }
    }
}

impl InFlight {
    pub fn clear(&mut self) {
        self.wait(u8::MAX, u64::MAX);
    }

    #[inline(always)]
    pub fn wait(&mut self, slots: u8, lanes: u64) {
        if slots & self.slots == 0 {
            return;
        }
        self.slots = 0;
        for access in &mut self.accesses {
            access.lanes &= if slots >> access.slot & 1 != 0 { !lanes } else { u64::MAX };
            self.slots |= u8::from(access.lanes != 0) << access.slot;
        }
    }

    #[inline(always)]
    pub fn add(&mut self, access: Access, addresses: &Lanes) -> Result<(), Fault> {
        for (earlier, starts) in self.accesses.iter().zip(&self.addresses) {
            let shared = earlier.lanes & access.lanes;
            if shared == 0 || earlier.effect == access.effect && access.effect != Effect::Write {
                continue;
            }
            let (before, reach) = (access.bytes - 1, access.bytes - 1 + earlier.bytes);
            let overlaps =
                addresses.compare(*starts, |own, start| own.wrapping_add(before).wrapping_sub(start) < reach);
            if let Some(address) = addresses.0.get((overlaps.wide_bits() & shared).trailing_zeros() as usize) {
                let detail = format_args!("a message on slot {} may not have reached {address:#x}", earlier.slot);
                return Err(broken(Rule::MemoryOrder, detail));
            }
        }
        (self.accesses[self.next], self.addresses[self.next]) = (access, *addresses);
        self.next = (self.next + 1) % REMEMBERED;
        self.slots |= 1 << access.slot;
        Ok(())
    }
}
