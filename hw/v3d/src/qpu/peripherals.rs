//! Which accesses to the shared units one instruction may combine.

use super::{Alu, Class, Magic, Signals};
use crate::Version;

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Access: u16 {
        const TMU_WRITE = 1 << 0;
        const TMU_CONFIG = 1 << 1;
        const TMU_READ = 1 << 2;
        const TMU_WAIT = 1 << 3;
        const SFU = 1 << 4;
        const VPM_READ = 1 << 5;
        const VPM_WRITE = 1 << 6;
        const VPM_WAIT = 1 << 7;
        const TLB_READ = 1 << 8;
        const TLB_WRITE = 1 << 9;
        const SYNC = 1 << 10;
    }
}

fn by_dest(magic: Magic) -> Access {
    match magic {
        Magic::Tlb | Magic::Tlbu => Access::TLB_WRITE,
        Magic::Vpm | Magic::Vpmu => Access::VPM_WRITE,
        _ if magic.is_tmu() => Access::TMU_WRITE,
        _ if magic.is_sfu() => Access::SFU,
        _ if magic.is_sync() => Access::SYNC,
        _ => Access::empty(),
    }
}

fn by_class(class: Class) -> Access {
    match class {
        Class::Alu => Access::empty(),
        Class::Sfu => Access::SFU,
        Class::TmuWait => Access::TMU_WAIT,
        Class::VpmRead => Access::VPM_READ,
        Class::VpmWrite => Access::VPM_WRITE,
        Class::VpmWait => Access::VPM_WAIT,
    }
}

impl Alu {
    /// Whether this instruction's accesses to the TMU, SFU, VPM, TLB and sync unit may happen together.
    pub fn peripherals_combine(&self, version: Version) -> bool {
        let mut all = by_class(self.add.op.class());
        all.set(Access::TMU_READ, self.signals.contains(Signals::LDTMU));
        all.set(Access::TLB_READ, self.signals.intersects(Signals::TLB_READS));
        for access in self.dests().map(|dest| dest.magic().map_or(Access::empty(), by_dest)) {
            if all.intersects(access) {
                return false;
            }
            all |= access;
        }
        // A configuration word rides along with a write of any other TMU register.
        let rides_along = all.contains(Access::TMU_WRITE) && !self.writes(Magic::Tmuc);
        all.set(Access::TMU_CONFIG, self.signals.contains(Signals::WRTMUC) && !rides_along);

        let at_most_one = |group: Access| (all & group).bits().count_ones() <= 1;
        match version {
            Version::V42 => {
                at_most_one(Access::all())
                    || all == Access::TMU_READ | Access::VPM_READ
                    || all == Access::TMU_READ | Access::VPM_WRITE
            }
            Version::V71 => {
                at_most_one(!(Access::TMU_READ | Access::TMU_WAIT | Access::VPM_WAIT | Access::TLB_WRITE))
                    && at_most_one(Access::TLB_WRITE | Access::TLB_READ | Access::TMU_WRITE | Access::SYNC)
            }
        }
    }
}
