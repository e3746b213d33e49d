//! The device names that users write in `TRISKEL_DEVICE` and after `-d`.

use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

/// One GPU that Triskel compiles for and emulates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Device {
    Rpi4,
    Rpi5,
    Vega10,
    SteamDeck,
    MaliG52,
}

impl Device {
    pub const ALL: [Device; 5] = [Device::Rpi4, Device::Rpi5, Device::Vega10, Device::SteamDeck, Device::MaliG52];

    pub fn name(self) -> &'static str {
        match self {
            Device::Rpi4 => "rpi4",
            Device::Rpi5 => "rpi5",
            Device::Vega10 => "vega10",
            Device::SteamDeck => "steamdeck",
            Device::MaliG52 => "mali-g52",
        }
    }

    /// The GPU and the product that it is known from.
    pub fn description(self) -> &'static str {
        match self {
            Device::Rpi4 => "V3D 4.2, Raspberry Pi 4",
            Device::Rpi5 => "V3D 7.1, Raspberry Pi 5",
            Device::Vega10 => "GCN 5, Radeon RX Vega",
            Device::SteamDeck => "RDNA 2, Steam Deck",
            Device::MaliG52 => "Mali-G52, Bifrost v7",
        }
    }

    /// The device that `TRISKEL_DEVICE` names, if it is set and not empty.
    pub fn from_env() -> Result<Option<Device>, UnknownDevice> {
        let name = std::env::var_os("TRISKEL_DEVICE").filter(|name| !name.is_empty());
        name.map(|name| name.to_string_lossy().parse()).transpose()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("unknown device {0:?}; the devices are {names}", names = Device::ALL.map(Device::name).join(", "))]
pub struct UnknownDevice(String);

impl FromStr for Device {
    type Err = UnknownDevice;

    fn from_str(name: &str) -> Result<Device, UnknownDevice> {
        let found = Device::ALL.into_iter().find(|device| device.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| UnknownDevice(name.to_owned()))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}
