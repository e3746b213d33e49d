//! `triskel run`: becomes the application, with the environment that leads the Vulkan loader to an emulated GPU.

use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};
use std::{env, fs};
use triskel_compiler::Device;

const DRIVER: &str = "libvulkan_triskel.so";
const SHIM: &str = "libtriskel_drm_shim.so";
const MANIFEST: &str = "triskel_icd.json";

#[derive(clap::Args)]
pub struct Arguments {
    /// Offer only this device [default: TRISKEL_DEVICE]
    #[arg(short, long)]
    device: Option<String>,
    /// Use this driver's manifest instead of Triskel's, with the emulator in the kernel's place
    #[arg(long, value_name = "FILE")]
    icd: Option<PathBuf>,
    /// The application and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "APP")]
    command: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut command = process::Command::new(&arguments.command[0]);
    command.args(&arguments.command[1..]);
    if let Some(device) = arguments.device.map_or_else(Device::from_env, |name| name.parse().map(Some))? {
        command.env("TRISKEL_DEVICE", device.name());
        if device == Device::MaliG52 && arguments.icd.is_some() {
            command.envs(unset(PANVK_SWITCHES));
        }
    }
    let manifest = match &arguments.icd {
        Some(manifest) => {
            use_shim(&mut command)?;
            manifest.canonicalize().with_context(|| format!("cannot find {}", manifest.display()))?
        }
        None => own_manifest()?,
    };
    let manifest = list_item(&manifest, &[':'])?;
    // Newer loaders read the second name first. Mesa's layer for choosing a device would probe the real GPUs.
    command.env("VK_ICD_FILENAMES", &manifest).env("VK_DRIVER_FILES", &manifest).env("NODEVICE_SELECT", "1");
    let error = command.exec();
    eprintln!("triskel: cannot run {}: {error}", arguments.command[0].display());
    // As a shell would.
    Ok(ExitCode::from(if error.kind() == std::io::ErrorKind::NotFound { 127 } else { 126 }))
}

/// What a Mesa driver needs in order to run on the emulator, unless the user has set it.
const MESA_SWITCHES: [(&str, &str); 1] = [
    // No display server can import the emulator's buffers, so pictures are copied to it.
    ("MESA_VK_WSI_DEBUG", "sw"),
];

/// PanVK offers Bifrost only on request, and otherwise as Vulkan 1.0, which few applications take.
const PANVK_SWITCHES: [(&str, &str); 2] =
    [("PAN_I_WANT_A_BROKEN_VULKAN_DRIVER", "1"), ("MESA_VK_VERSION_OVERRIDE", "1.3")];

fn unset(
    switches: impl IntoIterator<Item = (&'static str, &'static str)>,
) -> impl Iterator<Item = (&'static str, &'static str)> {
    switches.into_iter().filter(|(name, _)| env::var_os(name).is_none())
}

fn use_shim(command: &mut process::Command) -> Result<()> {
    let mut preload = list_item(&library(SHIM)?, &[':', ' '])?;
    if let Some(others) = env::var_os("LD_PRELOAD") {
        preload.extend([":".as_ref(), others.as_os_str()]);
    }
    // RADV must not compress images, which the emulator cannot read. The user's own switches are kept.
    let mut radv_debug = OsString::from("nodcc,nohiz,nofmask,nofastclears,");
    radv_debug.extend(env::var_os("RADV_DEBUG"));
    command.env("RADV_DEBUG", radv_debug);
    command.env("LD_PRELOAD", preload).envs(unset(MESA_SWITCHES));
    Ok(())
}

/// The libraries lie beside the program where Cargo built it, and in `lib/triskel` once it is installed.
fn library(name: &str) -> Result<PathBuf> {
    let program = env::current_exe().context("cannot find this program's folder")?;
    let places = [program.with_file_name(name), program.with_file_name("../lib/triskel").join(name)];
    let found = places.iter().find_map(|place| place.canonicalize().ok());
    found.with_context(|| format!("cannot find {} or {}", places[0].display(), places[1].display()))
}

/// `make install` leaves a manifest beside the driver. In Cargo's folder, the first run does.
fn own_manifest() -> Result<PathBuf> {
    let manifest = library(DRIVER)?.with_file_name(MANIFEST);
    let text = include_str!("../../icd.json.in").replace("@LIBRARY@", &format!("./{DRIVER}"));
    if fs::read_to_string(&manifest).ok().as_ref() != Some(&text) {
        let draft = manifest.with_extension(process::id().to_string());
        let written = fs::write(&draft, text).and_then(|()| fs::rename(&draft, &manifest));
        written.with_context(|| format!("cannot write {}", manifest.display()))?;
    }
    Ok(manifest)
}

/// A path for a variable that holds a list, which has no way to quote its separators.
fn list_item(path: &Path, separators: &[char]) -> Result<OsString> {
    let usable = !path.to_string_lossy().contains(separators);
    ensure!(usable, "the loader cannot take {}, since it has one of {separators:?} in it", path.display());
    Ok(path.into())
}
