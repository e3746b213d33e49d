//! Fences, syncobjs and sync files. Fences pass between files, so one condition variable serves the whole process:
//! whoever changes anything that can be waited for calls [`announce`].

mod descriptors;
mod ioctls;
mod syncobj;

pub use descriptors::sync_file_ioctl;
pub use syncobj::{Syncobj, Syncobjs};

use parking_lot::{Condvar, Mutex};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

static WAITERS: Mutex<()> = Mutex::new(());
static CHANGE: Condvar = Condvar::new();

pub(crate) fn announce() {
    drop(WAITERS.lock());
    CHANGE.notify_all();
}

/// Gives false if the time ran out first.
pub(crate) fn wait_until(timeout: Option<Duration>, mut ready: impl FnMut() -> bool) -> bool {
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let mut guard = WAITERS.lock();
    while !ready() {
        match deadline {
            Some(deadline) if Instant::now() >= deadline => return false,
            Some(deadline) => drop(CHANGE.wait_until(&mut guard, deadline)),
            None => CHANGE.wait(&mut guard),
        }
    }
    true
}

/// How many of one queue's jobs have ended.
pub(crate) type Progress = Arc<AtomicU64>;

/// The end of a set of jobs, as the last of them on each queue. The default is the empty set, which has signalled.
#[derive(Clone, Default)]
pub struct Fence(Vec<(Progress, u64)>);

/// Signals one job's fence when dropped.
pub(crate) struct Signal(Progress, u64);

impl Fence {
    /// The fence of a queue's job with this number, counting from 1.
    pub(crate) fn pending(progress: &Progress, number: u64) -> (Fence, Signal) {
        (Fence(vec![(progress.clone(), number)]), Signal(progress.clone(), number))
    }

    pub fn is_signaled(&self) -> bool {
        self.0.iter().all(|(progress, number)| progress.load(Ordering::Acquire) >= *number)
    }

    /// Makes this wait for the jobs of `other` too.
    pub fn include(&mut self, other: &Fence) {
        for (progress, number) in &other.0 {
            match self.0.iter_mut().find(|(own, _)| Arc::ptr_eq(own, progress)) {
                Some((_, last)) => *last = (*last).max(*number),
                None => self.0.push((progress.clone(), *number)),
            }
        }
    }

    /// Gives false if the time ran out.
    pub fn wait(&self, timeout: Duration) -> bool {
        wait_until(Some(timeout), || self.is_signaled())
    }
}

impl Drop for Signal {
    fn drop(&mut self) {
        self.0.fetch_max(self.1, Ordering::Release);
        descriptors::wake_pollers();
        announce();
    }
}
