//! A register's 16 lanes.

pub type Lanes = triskel_emu::Lanes<{ triskel_v3d::qpu::LANES }>;

pub const LANE_INDEX: Lanes = triskel_emu::Lanes([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);
pub const POISON: Lanes = Lanes::POISON;
