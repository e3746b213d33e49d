//! Opens the emulator of any device. This is the one place that knows every family's emulator.

use std::{io, sync::Arc};
use triskel_amd::Generation;
use triskel_drm::Client;
use triskel_emu::Driver;
use triskel_emu_amd::Amdgpu;
use triskel_emu_bifrost::Panfrost;
use triskel_emu_v3d::V3d;
use triskel_gpu::Device;
use triskel_v3d::Version;

pub use triskel_emu::{File, Identity, Options};

/// A client of a new emulated GPU, under the rules that `TRISKEL_RULES` names. No thread starts before the first job.
pub fn open(device: Device) -> io::Result<Client> {
    Ok(Client::new(Arc::new(open_file(device, Options::from_env().map_err(io::Error::other)?))))
}

/// The kernel's side of a new emulated GPU, for those who want its counters or the message of its loss.
pub fn open_file(device: Device, options: Options) -> File {
    File::new(device, driver(device), options)
}

pub fn identity(device: Device) -> Identity {
    driver(device).identity()
}

fn driver(device: Device) -> Box<dyn Driver> {
    match device {
        Device::Rpi4 => Box::new(V3d::new(Version::V42)),
        Device::Rpi5 => Box::new(V3d::new(Version::V71)),
        Device::MaliG52 => Box::new(Panfrost::default()),
        Device::Vega10 => Box::new(Amdgpu::new(Generation::Gfx9)),
        Device::SteamDeck => Box::new(Amdgpu::new(Generation::Gfx10)),
    }
}
