//! File descriptors for fences and syncobjs, good within this process.

use super::{Fence, Syncobj};
use crate::{Call, Errno, Inode, Token};
use parking_lot::Mutex;
use std::os::fd::{IntoRawFd, RawFd};
use std::{ffi::c_void, io, sync::Arc};
use triskel_drm::uapi::{SYNC_FILE_MERGE, SyncFileMerge};

#[derive(Clone)]
pub enum Shared {
    Fence(Fence),
    Syncobj(Arc<Syncobj>),
}

struct Entry {
    token: Token,
    shared: Shared,
    readable: bool,
}

static ENTRIES: Mutex<Vec<Entry>> = Mutex::new(Vec::new());

pub fn share(shared: Shared) -> Result<RawFd, Errno> {
    ENTRIES.lock().retain(|entry| entry.token.is_open());
    let (token, given) = Token::new()?;
    ENTRIES.lock().push(Entry { token, shared, readable: false });
    wake_pollers();
    Ok(given.into_raw_fd())
}

pub fn find(fd: RawFd) -> Option<Shared> {
    let inode = Inode::of(fd)?;
    ENTRIES.lock().iter().rfind(|entry| entry.token.inode == inode).map(|entry| entry.shared.clone())
}

pub fn wake_pollers() {
    for entry in ENTRIES.lock().iter_mut().filter(|entry| !entry.readable) {
        if matches!(&entry.shared, Shared::Fence(fence) if fence.is_signaled()) {
            entry.readable = entry.token.make_readable().is_ok();
        }
    }
}

/// Handles an ioctl on one of the emulator's sync files, or gives `None` if this is not one.
///
/// # Safety
/// As for [`Kernel::ioctl`](triskel_drm::Kernel::ioctl).
pub unsafe fn sync_file_ioctl(fd: RawFd, request: u32, argument: *mut c_void) -> Option<io::Result<()>> {
    let Shared::Fence(mut fence) = (request == SYNC_FILE_MERGE).then(|| find(fd))?? else { return None };
    // SAFETY: the contract is this function's own.
    let result = unsafe { Call::new(request, argument) }.with(|merge: &mut SyncFileMerge| {
        let Some(Shared::Fence(other)) = find(merge.other) else { return Err(Errno::NOT_FOUND) };
        fence.include(&other);
        merge.merged = share(Shared::Fence(fence))?;
        Ok(())
    });
    Some(result.map_err(io::Error::from))
}
