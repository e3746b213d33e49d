//! What Broadcom's V3D is, for the compiler, the driver and the emulator alike.

pub mod dispatch;
pub mod formats;
pub mod packets;
pub mod qpu;
pub mod tfu;
pub mod tiling;
pub mod tmu;
pub mod uapi;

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
        self.pick(Device::Rpi4, Device::Rpi5)
    }

    /// The first argument on 4.2, and the second on 7.1.
    pub fn pick<T>(self, v42: T, v71: T) -> T {
        match self {
            Version::V42 => v42,
            Version::V71 => v71,
        }
    }

    /// How many bytes past its last packet a control list is read.
    pub fn control_list_prefetch(self) -> u32 {
        self.pick(256, 1024)
    }

    /// The number of QPUs. `tidx` stays below four times this.
    pub fn qpu_count(self) -> u32 {
        self.pick(8, 12)
    }
}
