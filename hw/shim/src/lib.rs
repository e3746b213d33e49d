//! `libtriskel_drm_shim.so`: preloaded into a process, it offers the device that `TRISKEL_DEVICE` names in place of
//! whatever is under `/dev/dri`, with as much of `/sys` as libdrm reads.
//!
//! `tree` holds those files, `nodes` the open devices and `listings` the open directories. `hooks` replaces the C
//! library's functions, and passes on every call that concerns none of these.

mod hooks;
mod listings;
mod nodes;
mod tree;

use std::{io::Write, sync::LazyLock};
use triskel_emulator::Options;
use triskel_gpu::Device;

/// What the environment asks for. If that makes no sense, the user is told once and there is no device.
static CHOICE: LazyLock<Option<(Device, Options)>> = LazyLock::new(|| {
    let choose = || -> Result<_, Box<dyn std::error::Error>> {
        Ok((Device::from_env()?.unwrap_or(Device::Rpi4), Options::from_env()?))
    };
    choose().inspect_err(|error| drop(writeln!(std::io::stderr(), "triskel: {error}"))).ok()
});
