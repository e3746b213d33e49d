//! Fences, semaphores and events. They are host objects, which the queue's thread changes as the GPU finishes work.

use crate::Result;
use ash::vk;
use parking_lot::{Condvar, Mutex};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

/// Wakes whoever waits for any object of one device.
#[derive(Default)]
pub struct Signals {
    lost: Mutex<bool>,
    changed: Condvar,
}

impl Signals {
    /// Makes a change that someone may be waiting for.
    pub fn change(&self, change: impl FnOnce()) {
        let _lost = self.lost.lock();
        change();
        self.changed.notify_all();
    }

    /// Ends every wait, now and from now on.
    pub(crate) fn lose(&self) {
        *self.lost.lock() = true;
        self.changed.notify_all();
    }

    pub fn check(&self) -> Result<()> {
        self.wait(|| true)
    }

    pub fn wait(&self, ready: impl Fn() -> bool) -> Result<()> {
        self.wait_until(None, ready)
    }

    pub fn wait_for(&self, nanoseconds: u64, ready: impl Fn() -> bool) -> Result<()> {
        self.wait_until(Instant::now().checked_add(Duration::from_nanos(nanoseconds)), ready)
    }

    fn wait_until(&self, deadline: Option<Instant>, ready: impl Fn() -> bool) -> Result<()> {
        let mut lost = self.lost.lock();
        while !*lost {
            match deadline {
                _ if ready() => return Ok(()),
                Some(deadline) if Instant::now() >= deadline => return Err(vk::Result::TIMEOUT),
                Some(deadline) => _ = self.changed.wait_until(&mut lost, deadline),
                None => self.changed.wait(&mut lost),
            }
        }
        Err(vk::Result::ERROR_DEVICE_LOST)
    }
}

pub struct Fence(AtomicBool);

impl Fence {
    pub fn new(signalled: bool) -> Fence {
        Fence(signalled.into())
    }

    pub fn is_signalled(&self) -> bool {
        self.0.load(Acquire)
    }

    pub(crate) fn signal(&self) {
        self.0.store(true, Release);
    }

    pub fn reset(&self) {
        self.0.store(false, Release);
    }
}

#[derive(Default)]
pub struct Event(AtomicBool);

impl Event {
    pub fn is_set(&self) -> bool {
        self.0.load(Acquire)
    }

    pub fn set(&self, set: bool) {
        self.0.store(set, Release);
    }
}

/// A binary semaphore counts to one, and a wait takes it back to zero.
pub struct Semaphore {
    value: AtomicU64,
    binary: bool,
}

impl Semaphore {
    pub fn binary() -> Semaphore {
        Semaphore { value: 0.into(), binary: true }
    }

    pub fn timeline(initial: u64) -> Semaphore {
        Semaphore { value: initial.into(), binary: false }
    }

    pub fn value(&self) -> u64 {
        self.value.load(Acquire)
    }
}

/// A value of a semaphore, to wait for or to signal.
pub struct Point {
    semaphore: Arc<Semaphore>,
    value: u64,
}

impl Point {
    pub fn new(semaphore: &Arc<Semaphore>, value: u64) -> Point {
        Point { semaphore: semaphore.clone(), value: if semaphore.binary { 1 } else { value } }
    }

    pub fn is_reached(&self) -> bool {
        self.semaphore.value() >= self.value
    }

    pub fn signal(&self) {
        self.semaphore.value.fetch_max(self.value, Release);
    }

    /// Ends a queue's wait.
    pub(crate) fn consume(&self) {
        if self.semaphore.binary {
            self.semaphore.value.store(0, Release);
        }
    }
}
