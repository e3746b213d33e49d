//! Finds translated shaders by address, and checks that the memory still holds them.

use crate::{Fault, Memory};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::{hash::Hash, sync::Arc};

/// How many bytes of machine code the cache may stand for before it starts afresh.
const CAPACITY: usize = 1 << 24;

/// A shader in the form that an emulator runs.
pub trait Translated {
    /// The address and the bytes that it was made from.
    fn code(&self) -> (u64, &[u8]);
}

/// The key is the entry's address, with whatever else the translation depends on.
pub struct CodeCache<K, P>(Mutex<(FxHashMap<K, Arc<P>>, usize)>);

impl<K, P> Default for CodeCache<K, P> {
    fn default() -> Self {
        CodeCache(Mutex::default())
    }
}

impl<K: Hash + Eq, P: Translated> CodeCache<K, P> {
    pub fn get(&self, memory: &Memory, key: K, translate: impl FnOnce() -> Result<P, Fault>) -> Result<Arc<P>, Fault> {
        let cached = self.0.lock().0.get(&key).cloned();
        if let Some(program) = cached.filter(|program| is_current(memory, program.code())) {
            return Ok(program);
        }
        let program = Arc::new(translate()?);
        let (programs, size) = &mut *self.0.lock();
        if *size > CAPACITY {
            (*programs, *size) = Default::default();
        }
        *size += program.code().1.len();
        programs.insert(key, program.clone());
        Ok(program)
    }
}

fn is_current(memory: &Memory, (address, code): (u64, &[u8])) -> bool {
    let mut now = vec![0; code.len()];
    memory.span_at(address).read_bytes(address, &mut now).is_ok() && now == code
}
