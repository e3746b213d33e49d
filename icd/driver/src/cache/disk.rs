//! The cache folder: a file per [entry](super::entry), named after its key, in the shelf of the key's first byte.
//!
//! A file appears by a rename, so processes share the folder without locks. Each shelf keeps to its share of the
//! size cap, so a write has one small folder to tidy and there is no index to keep right.

use super::{Key, entry};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;
use triskel_compiler::Program;

const SHELVES: u64 = 256;
const EXTENSION: &str = "triskel";

pub struct Disk {
    folder: PathBuf,
    shelf_bytes: u64,
}

impl Disk {
    pub fn new(folder: PathBuf, max_bytes: u64) -> Disk {
        Disk { folder, shelf_bytes: max_bytes / SHELVES }
    }

    pub fn load(&self, key: &Key) -> Option<Program> {
        let file = File::open(self.path(key, "")).ok()?;
        let mut bytes = Vec::with_capacity(file.metadata().ok()?.len().min(self.shelf_bytes) as usize);
        (&file).take(self.shelf_bytes).read_to_end(&mut bytes).ok()?;
        let (_, program) = entry::decode(&bytes).find(|(stored, _)| stored == key)?;
        // The time says how recently the entry was used. A read-only cache works without it.
        _ = file.set_modified(SystemTime::now());
        Some(program)
    }

    pub fn store(&self, key: &Key, program: &Program) -> io::Result<()> {
        static WRITES: AtomicU64 = AtomicU64::new(0);
        let bytes = entry::encode(key, program);
        let Some(room) = self.shelf_bytes.checked_sub(bytes.len() as u64) else { return Ok(()) };
        let shelf = self.shelf(key);
        fs::create_dir_all(&shelf)?;
        trim(&shelf, room)?;
        let draft = self.path(key, &format!("-{}-{}", std::process::id(), WRITES.fetch_add(1, Ordering::Relaxed)));
        let mut file = File::create_new(&draft)?;
        let stored = file.write_all(&bytes).and_then(|()| fs::rename(&draft, self.path(key, "")));
        stored.inspect_err(|_| _ = fs::remove_file(&draft))
    }

    fn shelf(&self, key: &Key) -> PathBuf {
        self.folder.join(format!("{:02x}", key[0]))
    }

    fn path(&self, key: &Key, suffix: &str) -> PathBuf {
        self.shelf(key).join(format!("{}{suffix}.{EXTENSION}", blake3::Hash::from(*key)))
    }
}

/// Removes the least recently used of our files, drafts left by killed processes among them, until the rest fit.
fn trim(shelf: &Path, room: u64) -> io::Result<()> {
    let describe = |file: io::Result<fs::DirEntry>| {
        let file = file.ok().filter(|file| file.path().extension().is_some_and(|extension| extension == EXTENSION))?;
        let metadata = file.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), file.path()))
    };
    let mut files: Vec<_> = fs::read_dir(shelf)?.filter_map(describe).collect();
    files.sort_unstable();
    let mut kept = 0;
    for (_, bytes, path) in files.iter().rev() {
        kept += bytes;
        if kept > room {
            // Another process may have been quicker.
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}
