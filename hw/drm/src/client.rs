//! The client, with the core's calls for the driver's name and for buffers.

use crate::{Ioctl, Kernel, Mapping, PlainIoctl, node::Node, uapi};
use std::{fs, io, path::Path, sync::Arc};

/// An open GPU. Clones share the file, which closes with the last of them.
#[derive(Clone)]
pub struct Client(Arc<dyn Kernel>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DriverVersion {
    pub name: String,
    pub major: i32,
    pub minor: i32,
}

impl Client {
    pub fn new(kernel: Arc<dyn Kernel>) -> Client {
        Client(kernel)
    }

    /// Opens a node such as `/dev/dri/renderD128`.
    pub fn open(path: &Path) -> io::Result<Client> {
        let file = fs::File::options().read(true).write(true).open(path)?;
        Ok(Client(Arc::new(Node(file))))
    }

    /// Makes an ioctl, and gives the argument as the kernel left it.
    pub fn call<T: PlainIoctl>(&self, argument: T) -> io::Result<T> {
        // SAFETY: a plain argument holds no pointers.
        unsafe { self.call_with_pointers(argument) }
    }

    /// # Safety
    /// The addresses in `argument` must be valid for what this ioctl does with them.
    pub unsafe fn call_with_pointers<T: Ioctl>(&self, mut argument: T) -> io::Result<T> {
        // SAFETY: the request holds the size of `T`, and the caller vouches for the rest.
        unsafe { self.0.ioctl(T::REQUEST, (&raw mut argument).cast()) }?;
        Ok(argument)
    }

    pub fn driver_version(&self) -> io::Result<DriverVersion> {
        let mut name = [0u8; 64];
        let room = name.len() as u64;
        let query =
            uapi::Version { name_len: room, name: name.as_mut_ptr().expose_provenance() as u64, ..Default::default() };
        // SAFETY: `name` has the room stated, and the other strings have none.
        let version = unsafe { self.call_with_pointers(query) }?;
        let name = String::from_utf8_lossy(&name[..version.name_len.min(room) as usize]).into_owned();
        Ok(DriverVersion { name, major: version.major, minor: version.minor })
    }

    pub fn capability(&self, capability: u64) -> io::Result<u64> {
        Ok(self.call(uapi::GetCap { capability, value: 0 })?.value)
    }

    /// Gives up a buffer's handle. Jobs and mappings keep the buffer alive.
    pub fn close_buffer(&self, handle: u32) -> io::Result<()> {
        self.call(uapi::GemClose { handle, pad: 0 }).map(drop)
    }

    /// Maps the first `len` bytes of a buffer, by the offset that the driver gave for it.
    pub fn map(&self, offset: u64, len: usize) -> io::Result<Mapping> {
        Ok(Mapping { start: self.0.mmap(offset, len)?, len })
    }
}
