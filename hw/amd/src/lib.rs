//! What AMD's GCN 5 and RDNA 2 are, for the compiler, the driver and the emulator alike.

pub mod compute;
pub mod descriptors;
pub mod formats;
pub mod isa;
pub mod packets;
pub mod tiling;
pub mod uapi;

use triskel_gpu::Device;

/// A generation of AMD GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Generation {
    /// GCN 5, as in Vega 10.
    Gfx9,
    /// RDNA 2 (GFX10.3), as in the Steam Deck's Van Gogh.
    Gfx10,
}

impl Generation {
    pub const ALL: [Generation; 2] = [Generation::Gfx9, Generation::Gfx10];

    /// The generation in `device`, if that is an AMD GPU.
    pub fn of(device: Device) -> Option<Generation> {
        Generation::ALL.into_iter().find(|generation| generation.device() == device)
    }

    pub fn device(self) -> Device {
        self.pick(Device::Vega10, Device::SteamDeck)
    }

    /// The value for this generation.
    #[inline(always)]
    pub const fn pick<T: Copy>(self, gfx9: T, gfx10: T) -> T {
        match self {
            Generation::Gfx9 => gfx9,
            Generation::Gfx10 => gfx10,
        }
    }
}

/// The GPU ignores the top 16 bits of an address, which the kernel interface fills with copies of bit 47.
pub const ADDRESS_MASK: u64 = (1 << 48) - 1;
