//! The pool that spreads one job over the cores. It is private to a file, so it never competes with an application's
//! own use of rayon, and its threads are gone before the library can be unloaded.

use crate::{Fault, Gpu};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{num::NonZero, ops::Range, thread};

#[derive(Default)]
pub(crate) struct Workers(OnceLock<Pool>);

/// One thread fewer than there are cores, since the queue's own thread works too.
struct Pool {
    pool: Option<rayon::ThreadPool>,
    threads: Vec<thread::JoinHandle<()>>,
}

impl Pool {
    fn start() -> Pool {
        let helpers = thread::available_parallelism().map_or(1, NonZero::get) - 1;
        let mut threads = Vec::new();
        let builder = rayon::ThreadPoolBuilder::new().num_threads(helpers).spawn_handler(|worker| {
            threads.push(spawn("triskel-worker", || worker.run())?);
            Ok(())
        });
        let pool = if helpers > 0 { builder.build().ok() } else { None };
        Pool { pool, threads }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.pool = None;
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

/// Starts a thread in the default floating-point mode, whatever mode the application's thread is in.
pub(crate) fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> std::io::Result<thread::JoinHandle<()>> {
    unsafe extern "C" {
        fn fesetenv(environment: *const libc::c_void) -> libc::c_int;
    }
    thread::Builder::new().name(name.into()).spawn(|| {
        // SAFETY: glibc and musl define `FE_DFL_ENV` as -1, and that mode is the one Rust assumes.
        unsafe { fesetenv(std::ptr::without_provenance(usize::MAX)) };
        body();
    })
}

/// One worker's share of a job's items, taken in shrinking runs from what the others have left.
pub struct Items<'a> {
    next: &'a AtomicU64,
    count: u64,
    workers: u64,
    run: Range<u64>,
}

impl Iterator for Items<'_> {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        if self.run.is_empty() {
            let left = self.count.saturating_sub(self.next.load(Ordering::Relaxed));
            let len = (left / (self.workers * 8)).clamp(1, 64);
            let start = self.next.fetch_add(len, Ordering::Relaxed);
            self.run = start..self.count.min(start + len);
        }
        self.run.next()
    }
}

impl Gpu {
    /// Shares the items `0..count` among at most `limit` calls of `work` at once, each of which gets a number of its
    /// own below `limit`. A fault in one loses the device at once, so that the others stop.
    pub fn in_parallel(&self, count: u64, limit: usize, work: impl Fn(usize, Items) -> Result<(), Fault> + Sync) {
        let wanted = count.min(limit as u64) as usize;
        let pool = if wanted > 1 { self.workers.0.get_or_init(Pool::start).pool.as_ref() } else { None };
        let workers = pool.map_or(1, |pool| wanted.min(pool.current_num_threads() + 1));
        let next = AtomicU64::new(0);
        let run = &|worker| {
            let items = Items { next: &next, count, workers: workers as u64, run: 0..0 };
            work(worker, items).unwrap_or_else(|fault| self.lose(fault));
        };
        match pool {
            None => run(0),
            Some(pool) => pool.in_place_scope(|scope| {
                (1..workers).for_each(|worker| scope.spawn(move |_| run(worker)));
                run(0);
            }),
        }
    }
}
