//! A file's table of objects by handle.

use crate::Errno;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Handles count up from 1 and are not reused until they wrap, so that a stale one is refused.
pub struct Handles<T>(Mutex<Table<T>>);

struct Table<T> {
    objects: FxHashMap<u32, Arc<T>>,
    last: u32,
}

impl<T> Default for Handles<T> {
    fn default() -> Handles<T> {
        Handles(Mutex::new(Table { objects: FxHashMap::default(), last: 0 }))
    }
}

impl<T> Handles<T> {
    pub const MAX: u32 = (1 << 26) - 1;

    pub fn insert(&self, object: Arc<T>) -> u32 {
        let table = &mut *self.0.lock();
        loop {
            table.last = table.last % Self::MAX + 1;
            if !table.objects.contains_key(&table.last) {
                table.objects.insert(table.last, object);
                return table.last;
            }
        }
    }

    pub fn get(&self, handle: u32) -> Result<Arc<T>, Errno> {
        self.0.lock().objects.get(&handle).cloned().ok_or(Errno::NOT_FOUND)
    }

    pub fn remove(&self, handle: u32) -> Result<Arc<T>, Errno> {
        self.0.lock().objects.remove(&handle).ok_or(Errno::INVALID)
    }

    pub fn all(&self) -> Vec<Arc<T>> {
        self.0.lock().objects.values().cloned().collect()
    }
}
