//! The nodes under `/dev/dri`. All goes through libc, so that a preloaded shim can stand in for the kernel.

use crate::{Kernel, mapping::mapped};
use std::{ffi::c_void, fs, io, os::fd::AsRawFd, path::PathBuf, ptr, ptr::NonNull};

/// The paths of the render nodes, in order.
pub fn render_nodes() -> Vec<PathBuf> {
    let entries = fs::read_dir("/dev/dri").into_iter().flatten().flatten();
    let render = entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"renderD"));
    let mut paths: Vec<_> = render.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub(crate) struct Node(pub fs::File);

impl Kernel for Node {
    unsafe fn ioctl(&self, request: u32, argument: *mut c_void) -> io::Result<()> {
        // SAFETY: the caller vouches for the argument.
        while unsafe { libc::ioctl(self.0.as_raw_fd(), request as _, argument) } < 0 {
            let error = io::Error::last_os_error();
            if !matches!(error.raw_os_error(), Some(libc::EINTR | libc::EAGAIN)) {
                return Err(error);
            }
        }
        Ok(())
    }

    fn mmap(&self, offset: u64, len: usize) -> io::Result<NonNull<u8>> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new mapping at an address of the kernel's choice disturbs nothing.
        mapped(unsafe { libc::mmap(ptr::null_mut(), len, access, libc::MAP_SHARED, self.0.as_raw_fd(), offset as _) })
    }
}
