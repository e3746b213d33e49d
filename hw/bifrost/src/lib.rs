//! What Arm's Mali Bifrost v7 is, for the compiler, the driver and the emulator alike.

pub mod isa;
