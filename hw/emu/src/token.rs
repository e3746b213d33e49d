//! File descriptors that stand for objects of the emulator.
//!
//! Each is one end of a socket pair, known by its inode so that duplicates work. A hang-up on the end that is kept
//! here shows that the client has closed every copy.

use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::{io, mem::MaybeUninit, net::Shutdown, os::unix::net::UnixStream};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inode(pub u64, pub u64);

impl Inode {
    pub fn of(fd: RawFd) -> Option<Inode> {
        let mut status = MaybeUninit::uninit();
        // SAFETY: `fstat` fills the status if it succeeds.
        let status = unsafe { (libc::fstat(fd, status.as_mut_ptr()) == 0).then(|| status.assume_init()) }?;
        Some(Inode(status.st_dev, status.st_ino))
    }
}

pub struct Token {
    /// That of the client's descriptor.
    pub inode: Inode,
    kept: UnixStream,
}

impl Token {
    /// The token, and the descriptor to give the client, which is closed on `exec`.
    pub fn new() -> io::Result<(Token, OwnedFd)> {
        let (kept, given) = UnixStream::pair()?;
        let inode = Inode::of(given.as_raw_fd()).ok_or_else(io::Error::last_os_error)?;
        Ok((Token { inode, kept }, given.into()))
    }

    pub fn is_open(&self) -> bool {
        let mut poll = libc::pollfd { fd: self.kept.as_raw_fd(), events: 0, revents: 0 };
        // SAFETY: one valid entry is passed.
        unsafe { libc::poll(&mut poll, 1, 0) };
        poll.revents & libc::POLLHUP == 0
    }

    /// Makes `poll` report the client's descriptor as readable from now on.
    pub fn make_readable(&self) -> io::Result<()> {
        self.kept.shutdown(Shutdown::Write)
    }
}
