//! The signal field: which signals one instruction can carry together.

use crate::Version;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Signals: u16 {
        const THRSW = 1 << 0;
        /// The next uniform, into r5 (4.2) or rf0 (7.1).
        const LDUNIF = 1 << 1;
        const LDUNIFRF = 1 << 2;
        /// The next word at the `unifa` pointer, into r5 (4.2) or rf0 (7.1).
        const LDUNIFA = 1 << 3;
        const LDUNIFARF = 1 << 4;
        const LDTMU = 1 << 5;
        const LDVARY = 1 << 6;
        const LDTLB = 1 << 7;
        const LDTLBU = 1 << 8;
        const WRTMUC = 1 << 9;
        const UCB = 1 << 10;
        const ROTATE = 1 << 11;
    }
}

/// Where an instruction's small immediate is: nowhere, or in read address A, B, C or D.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ImmediateIn {
    None,
    A,
    B,
    C,
    D,
}

impl Signals {
    /// The signals that keep a destination in the condition field, so that neither ALU can use flags beside them.
    pub const WITH_DEST: Signals =
        Self::LDUNIFRF.union(Self::LDUNIFARF).union(Self::LDTMU).union(Self::LDVARY).union(Self::TLB_READS);
    pub const UNIFORM_CONSUMERS: Signals = Self::LDUNIF.union(Self::LDUNIFRF).union(Self::WRTMUC).union(Self::LDTLBU);
    pub const UNIFA_READS: Signals = Self::LDUNIFA.union(Self::LDUNIFARF);
    pub const TLB_READS: Signals = Self::LDTLB.union(Self::LDTLBU);

    /// Whether one instruction can carry exactly these signals, with or without a small immediate.
    pub fn is_legal(self, version: Version, with_immediate: bool) -> bool {
        self.code(version, if with_immediate { ImmediateIn::B } else { ImmediateIn::None }).is_some()
    }

    pub(super) fn code(self, version: Version, immediate: ImmediateIn) -> Option<u8> {
        CODES[version as usize][immediate as usize].get(usize::from(self.bits()))?.checked_sub(1)
    }

    pub(super) const fn from_code(version: Version, code: u8) -> Option<(Signals, ImmediateIn)> {
        use Version::{V42, V71};
        let pairs_with_switch = matches!((code, version), (0..=13 | 18..=21, _) | (26..=27, V71));
        let (base, switch) = match pairs_with_switch && code & 1 == 1 {
            true => (code - 1, Self::THRSW),
            false => (code, Self::empty()),
        };
        let signals = match (base, version) {
            (0, _) => Self::empty(),
            (2, _) => Self::LDUNIF,
            (4, _) => Self::LDTMU,
            (6, _) => Self::LDTMU.union(Self::LDUNIF),
            (8, _) => Self::LDVARY,
            (10, _) => Self::LDVARY.union(Self::LDUNIF),
            (12, _) => Self::LDUNIFRF,
            (14, V42) => return Some((Self::LDVARY, ImmediateIn::B)),
            (14, V71) => return Some((Self::empty(), ImmediateIn::A)),
            (15, _) => return Some((Self::empty(), ImmediateIn::B)),
            (16, _) => Self::LDTLB,
            (17, _) => Self::LDTLBU,
            (18, _) => Self::WRTMUC,
            (20, _) => Self::LDVARY.union(Self::WRTMUC),
            (22, _) => Self::UCB,
            (23, V42) => Self::ROTATE,
            (24, _) => Self::LDUNIFA,
            (25, _) => Self::LDUNIFARF,
            (26, V71) => Self::LDTMU.union(Self::WRTMUC),
            (30, V71) => return Some((Self::empty(), ImmediateIn::C)),
            (31, V42) => return Some((Self::LDTMU, ImmediateIn::B)),
            (31, V71) => return Some((Self::empty(), ImmediateIn::D)),
            _ => return None,
        };
        Some((signals.union(switch), ImmediateIn::None))
    }
}

type Codes = [[u8; Signals::all().bits() as usize + 1]; ImmediateIn::D as usize + 1];

/// One more than each combination's code, or zero: the inverse of [`Signals::from_code`].
static CODES: [Codes; 2] = [invert(Version::V42), invert(Version::V71)];

const fn invert(version: Version) -> Codes {
    let mut codes: Codes = [[0; _]; _];
    let mut code = 0;
    while code < 32 {
        if let Some((signals, immediate)) = Signals::from_code(version, code) {
            codes[immediate as usize][signals.bits() as usize] = code + 1;
        }
        code += 1;
    }
    codes
}
