//! The environment variables that the driver reads. `docs/settings.md` describes them.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use triskel_compiler::Tuning;

const DEFAULT_CACHE_MIB: u64 = 256;

pub struct Settings {
    pub device: Option<triskel_gpu::Device>,
    pub backend: Backend,
    pub tuning: Tuning,
    /// `None` turns the implicit cache off.
    pub cache: Option<CacheSettings>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    Emulator,
    Drm,
}

#[derive(Clone)]
pub struct CacheSettings {
    /// `None` if the user has no home, which leaves the cache in memory.
    pub folder: Option<PathBuf>,
    pub max_bytes: u64,
}

impl Settings {
    pub fn from_env() -> Result<Settings, String> {
        let device = triskel_gpu::Device::from_env().map_err(|error| format!("TRISKEL_DEVICE: {error}"))?;
        let backend = match variable("TRISKEL_BACKEND") {
            None => Backend::Emulator,
            Some(name) if name.eq_ignore_ascii_case("emulator") => Backend::Emulator,
            Some(name) if name.eq_ignore_ascii_case("drm") => Backend::Drm,
            Some(name) => return Err(format!("TRISKEL_BACKEND: {name:?} is neither \"emulator\" nor \"drm\"")),
        };
        Ok(Settings { device, backend, tuning: tuning()?, cache: CacheSettings::from_env()? })
    }
}

impl CacheSettings {
    fn from_env() -> Result<Option<CacheSettings>, String> {
        let folder = match variable("TRISKEL_CACHE") {
            Some(name) if name.eq_ignore_ascii_case("off") => return Ok(None),
            Some(folder) => std::path::absolute(folder).ok(),
            None => {
                let xdg = variable("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
                xdg.or_else(|| Some(env::home_dir()?.join(".cache"))).map(|folder| folder.join("triskel"))
            }
        };
        let mib = match variable("TRISKEL_CACHE_SIZE") {
            None => DEFAULT_CACHE_MIB,
            Some(size) => (size.to_string_lossy().parse())
                .map_err(|_| format!("TRISKEL_CACHE_SIZE: {size:?} is not a whole number of MiB"))?,
        };
        Ok(Some(CacheSettings { folder, max_bytes: mib.saturating_mul(1 << 20) }))
    }
}

/// The compiler's test switches.
pub fn tuning() -> Result<Tuning, String> {
    let list = variable("TRISKEL_TUNING").unwrap_or_default();
    list.to_string_lossy().parse().map_err(|error| format!("TRISKEL_TUNING: {error}"))
}

/// Sends the events that `TRISKEL_LOG` selects to standard error. The library has its own copy of `tracing`, so this
/// leaves the application's alone.
pub fn start_logging() {
    let errors = || Targets::new().with_default(Level::ERROR);
    let filter = variable("TRISKEL_LOG").map(|filter| filter.to_string_lossy().parse::<Targets>()).transpose();
    let layer = tracing_subscriber::fmt::layer().without_time().with_writer(std::io::stderr);
    let chosen = filter.as_ref().ok().cloned().flatten().unwrap_or_else(errors);
    let first =
        tracing::subscriber::set_global_default(tracing_subscriber::registry().with(chosen).with(layer)).is_ok();
    if first && let Err(error) = filter {
        tracing::error!("TRISKEL_LOG: {error}");
    }
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}
