//! What Broadcom's V3D is, for the compiler, the driver and the emulator alike.

pub mod qpu;

use triskel_gpu::Device;

/// A generation of V3D.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Version {
    /// V3D 4.2.14, in the Raspberry Pi 4.
    V42,
    /// V3D 7.1.7, in the Raspberry Pi 5.
    V71,
}

impl Version {
    pub const ALL: [Version; 2] = [Version::V42, Version::V71];

    /// The generation in `device`, if that is a V3D.
    pub fn of(device: Device) -> Option<Version> {
        Version::ALL.into_iter().find(|version| version.device() == device)
    }

    pub fn device(self) -> Device {
        match self {
            Version::V42 => Device::Rpi4,
            Version::V71 => Device::Rpi5,
        }
    }

    /// The number of QPUs. `tidx` stays below four times this.
    pub fn qpu_count(self) -> u32 {
        match self {
            Version::V42 => 8,
            Version::V71 => 12,
        }
    }
}
