//! What the jobs of one file share: the options, the workers, the counters and whether the device is lost.

use crate::{Errno, Unmapped, sync, workers::Workers};
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fmt, io::Write, sync::OnceLock};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Waives the rules that hand-written programs are known to break without harm on silicon.
    pub lax: bool,
    /// The instructions that a workgroup may run before it counts as hung. Like the kernels' own watchdogs, this
    /// limits the time between signs of progress, not the length of a job.
    pub watchdog: u64,
}

impl Default for Options {
    fn default() -> Options {
        Options { lax: false, watchdog: 1 << 31 }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("TRISKEL_RULES is {0:?}, but must be strict or lax")]
pub struct UnknownRules(String);

impl Options {
    /// The defaults, with `TRISKEL_RULES` applied.
    pub fn from_env() -> Result<Options, UnknownRules> {
        let rules = std::env::var_os("TRISKEL_RULES").unwrap_or_default().to_string_lossy().into_owned();
        match rules.to_ascii_lowercase().as_str() {
            "" | "strict" => Ok(Options::default()),
            "lax" => Ok(Options { lax: true, ..Options::default() }),
            _ => Err(UnknownRules(rules)),
        }
    }
}

/// Why a job cannot go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Fault(Box<str>);

impl Fault {
    #[cold]
    pub fn new(message: impl fmt::Display) -> Fault {
        Fault(message.to_string().into())
    }

    /// Says where the fault happened.
    #[cold]
    pub fn within(self, place: impl fmt::Display) -> Fault {
        Fault::new(format_args!("{place}: {self}"))
    }
}

impl From<Unmapped> for Fault {
    fn from(unmapped: Unmapped) -> Fault {
        Fault::new(unmapped)
    }
}

impl From<triskel_gpu::layout::Reserved> for Fault {
    fn from(reserved: triskel_gpu::layout::Reserved) -> Fault {
        Fault::new(format_args!("{reserved}, or one that is not emulated"))
    }
}

/// Work done, counted once for all the lanes of a thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    pub instructions: u64,
    /// Loads, stores, atomics and texture lookups.
    pub memory_operations: u64,
}

pub struct Gpu {
    pub options: Options,
    name: &'static str,
    loss: OnceLock<Fault>,
    stopped: AtomicBool,
    counters: Mutex<Counters>,
    pub(crate) workers: Workers,
}

impl Gpu {
    pub(crate) fn new(name: &'static str, options: Options) -> Gpu {
        let (loss, stopped, counters, workers) = Default::default();
        Gpu { options, name, loss, stopped, counters, workers }
    }

    /// The fault that lost the device.
    pub fn loss(&self) -> Option<&Fault> {
        self.loss.get()
    }

    /// Refuses new work on a lost device.
    pub fn accept_work(&self) -> Result<(), Errno> {
        self.loss().map_or(Ok(()), |_| Err(Errno::CANCELED))
    }

    /// Fails once the device is lost or closed. A job asks this now and then, so that it can be ended.
    pub fn keep_running(&self) -> Result<(), Fault> {
        if self.is_stopped() { Err(Fault::new("the job was cancelled")) } else { Ok(()) }
    }

    pub fn counters(&self) -> Counters {
        *self.counters.lock()
    }

    pub fn count(&self, done: Counters) {
        let mut counters = self.counters.lock();
        counters.instructions += done.instructions;
        counters.memory_operations += done.memory_operations;
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Acquire)
    }

    pub(crate) fn stop(&self) {
        self.stopped.store(true, Ordering::Release);
        sync::announce();
    }

    /// Reports the first fault where a kernel would log it. Those that follow are only its echoes.
    pub(crate) fn lose(&self, fault: Fault) {
        if !self.is_stopped() && self.loss.set(fault.clone()).is_ok() {
            let _ = writeln!(std::io::stderr(), "triskel: {}: device lost: {fault}", self.name);
        }
        self.stop();
    }
}
