//! How an emulated device presents itself: to the version ioctl, and through the shim in `/sys`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    /// The kernel driver's name.
    pub driver: &'static str,
    pub description: &'static str,
    /// Major, minor and patch.
    pub version: [i32; 3],
    pub bus: Bus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bus {
    Platform {
        /// The name on the bus, such as `fec00000.v3d`.
        name: &'static str,
        /// The path in the device tree.
        node: &'static str,
        compatible: &'static str,
    },
    Pci {
        /// Such as `0000:03:00.0`.
        slot: &'static str,
        vendor: u16,
        device: u16,
        revision: u8,
    },
}
