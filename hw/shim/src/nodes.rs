//! Opening the made-up files, and the table of open devices.
//!
//! The emulator's own calls of `fstat` and `close` come back through the hooks, so none is made under the table's lock.

use crate::CHOICE;
use crate::tree::{Entry, Found};
use parking_lot::RwLock;
use std::io::{self, Seek, Write};
use std::os::fd::{FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::{ffi::c_int, fs, sync::Arc};
use triskel_emu::{File, Inode, Token};

pub struct Node {
    pub file: File,
    pub number: libc::dev_t,
    token: Token,
    /// The process that has the file's threads. A forked child has only their memory.
    owner: u32,
}

static OPEN: RwLock<Vec<Arc<Node>>> = RwLock::new(Vec::new());

pub fn open(found: Found, flags: c_int) -> io::Result<RawFd> {
    let fd = match found.followed().entry {
        Entry::Device(number) => open_device(*number)?,
        Entry::Text(text) if flags & libc::O_ACCMODE == libc::O_RDONLY => open_text(text)?,
        _ => return Err(io::Error::from_raw_os_error(libc::EACCES)),
    };
    let fd = fd.into_raw_fd();
    // SAFETY: this only sets a flag on a descriptor made above.
    unsafe { libc::fcntl(fd, libc::F_SETFD, if flags & libc::O_CLOEXEC != 0 { libc::FD_CLOEXEC } else { 0 }) };
    Ok(fd)
}

fn open_device(number: libc::dev_t) -> io::Result<OwnedFd> {
    let (device, options) = CHOICE.ok_or_else(|| io::Error::from_raw_os_error(libc::ENODEV))?;
    let (token, fd) = Token::new()?;
    let node = Node { file: triskel_emulator::open_file(device, options), number, token, owner: std::process::id() };
    OPEN.write().push(Arc::new(node));
    Ok(fd)
}

fn open_text(text: &str) -> io::Result<OwnedFd> {
    // SAFETY: the name is a C string.
    let mut file = match unsafe { libc::memfd_create(c"triskel".as_ptr(), libc::MFD_CLOEXEC) } {
        ..0 => return Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, and nothing else owns it.
        fd => unsafe { fs::File::from_raw_fd(fd) },
    };
    file.write_all(text.as_bytes())?;
    file.rewind()?;
    Ok(file.into())
}

pub fn by_inode(inode: Inode) -> Option<Arc<Node>> {
    OPEN.read().iter().find(|node| node.token.inode == inode).cloned()
}

pub fn by_fd(fd: RawFd) -> Option<Arc<Node>> {
    let any_open = !OPEN.read().is_empty();
    any_open.then(|| by_inode(Inode::of(fd)?))?
}

/// Frees the devices whose last descriptor has been closed.
pub fn sweep() {
    let process = std::process::id();
    let closed = Vec::from_iter(OPEN.write().extract_if(.., |node| node.owner == process && !node.token.is_open()));
    drop(closed);
}
