//! Compiled programs by key: in the application's `VkPipelineCache`, then in the driver's memory, then on disk.

mod application;
mod disk;
mod entry;

pub use application::PipelineCache;

use crate::Result;
use crate::settings::CacheSettings;
use disk::Disk;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use triskel_compiler::{Options, Program, Source};

pub type Key = [u8; blake3::OUT_LEN];

/// Each of the two generations in memory holds about this much.
const GENERATION_BYTES: usize = 8 << 20;

/// The cache UUID stands for the device and the build, and `spirv` for the source's words.
pub fn key(uuid: &[u8], spirv: &blake3::Hash, source: &Source, options: &Options) -> Key {
    let Source { spirv: _, entry, specialization } = source;
    let all = (uuid, spirv.as_bytes(), entry, specialization, options);
    blake3::hash(&postcard::to_stdvec(&all).expect("plain data serialises")).into()
}

/// Finds or compiles a program and leaves it in every cache. Also tells whether the application's cache had it.
pub fn fetch(
    application: Option<&PipelineCache>,
    implicit: Option<&ImplicitCache>,
    key: impl FnOnce() -> Key,
    compile: impl FnOnce() -> Result<Arc<Program>>,
) -> Result<(Arc<Program>, bool)> {
    if application.is_none() && implicit.is_none() {
        return Ok((compile()?, false));
    }
    let key = key();
    if let Some(program) = application.and_then(|cache| cache.get(&key)) {
        tracing::debug!("hit in the application's cache");
        return Ok((program, true));
    }
    let program = match implicit {
        Some(cache) => cache.fetch(&key, compile)?,
        None => compile()?,
    };
    if let Some(cache) = application {
        cache.insert(key, program.clone());
    }
    Ok((program, false))
}

/// The cache that works without the application's help.
pub struct ImplicitCache {
    memory: Mutex<Recent>,
    disk: Option<Disk>,
}

impl ImplicitCache {
    pub fn new(settings: CacheSettings) -> ImplicitCache {
        let disk = settings.folder.map(|folder| Disk::new(folder, settings.max_bytes));
        ImplicitCache { memory: Mutex::default(), disk }
    }

    fn fetch(&self, key: &Key, compile: impl FnOnce() -> Result<Arc<Program>>) -> Result<Arc<Program>> {
        if let Some(program) = self.memory.lock().get(key) {
            tracing::debug!("hit in memory");
            return Ok(program);
        }
        let program = if let Some(program) = self.disk.as_ref().and_then(|disk| disk.load(key)) {
            tracing::debug!("hit on disk");
            Arc::new(program)
        } else {
            tracing::debug!("miss");
            let program = compile()?;
            if let Some(Err(error)) = self.disk.as_ref().map(|disk| disk.store(key, &program)) {
                tracing::warn!("cannot write to the cache folder: {error}");
            }
            program
        };
        self.memory.lock().insert(*key, program.clone());
        Ok(program)
    }
}

/// Programs in two generations: when the young one is full, the old one goes. A hit makes a program young again.
#[derive(Default)]
struct Recent {
    young: FxHashMap<Key, Arc<Program>>,
    young_bytes: usize,
    old: FxHashMap<Key, Arc<Program>>,
}

impl Recent {
    fn get(&mut self, key: &Key) -> Option<Arc<Program>> {
        if let Some(program) = self.old.remove(key) {
            self.insert(*key, program);
        }
        self.young.get(key).cloned()
    }

    fn insert(&mut self, key: Key, program: Arc<Program>) {
        if self.young_bytes >= GENERATION_BYTES {
            self.old = std::mem::take(&mut self.young);
            self.young_bytes = 0;
        }
        self.young_bytes += postcard::experimental::serialized_size(&*program).unwrap_or(GENERATION_BYTES);
        self.young.insert(key, program);
    }
}
