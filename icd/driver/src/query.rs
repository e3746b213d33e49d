//! Timestamp queries. A timestamp is the host's time when the GPU had finished all work before it.

use crate::{Result, Signals};
use ash::vk::QueryResultFlags as Flags;
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use std::ops::Range;
use std::time::Instant;

/// Each query's result, once it is available.
pub struct QueryPool(Mutex<Vec<Option<u64>>>);

/// Which results go to memory, and in what form.
pub struct QueryCopy {
    pub queries: Range<u32>,
    pub stride: u64,
    pub flags: Flags,
}

impl QueryPool {
    pub fn new(count: u32) -> QueryPool {
        QueryPool(vec![None; count as usize].into())
    }

    pub fn reset(&self, queries: Range<u32>) {
        self.0.lock()[queries.start as usize..queries.end as usize].fill(None);
    }

    pub(crate) fn write_timestamp(&self, query: u32) {
        static START: Lazy<Instant> = Lazy::new(Instant::now);
        self.0.lock()[query as usize] = Some(START.elapsed().as_nanos() as u64);
    }

    /// Gives `write` each result with its byte offset, and tells whether all were available.
    pub fn copy(&self, signals: &Signals, copy: &QueryCopy, mut write: impl FnMut(u64, &[u8])) -> Result<bool> {
        let queries = copy.queries.start as usize..copy.queries.end as usize;
        let available = || self.0.lock()[queries.clone()].iter().all(Option::is_some);
        signals.wait(|| !copy.flags.contains(Flags::WAIT) || available())?;
        let width = if copy.flags.contains(Flags::TYPE_64) { 8 } else { 4 };
        let results = &self.0.lock()[queries];
        for (result, index) in results.iter().zip(0..) {
            let offset = index * copy.stride;
            if let Some(value) = result {
                write(offset, &value.to_le_bytes()[..width]);
            }
            if copy.flags.contains(Flags::WITH_AVAILABILITY) {
                write(offset + width as u64, &u64::from(result.is_some()).to_le_bytes()[..width]);
            }
        }
        Ok(results.iter().all(Option::is_some))
    }
}
