//! A buffer whose GPU address the kernel picks.

use crate::{Client, Mapping};
use std::io;

/// Zeroed, mapped, and freed on drop. `A` is as wide as the GPU's addresses.
pub struct Buffer<A> {
    client: Client,
    pub handle: u32,
    pub address: A,
    pub mapping: Mapping,
}

impl<A> Buffer<A> {
    /// Takes over a new handle, and maps it at the offset that the driver gave. On failure the handle is closed.
    pub fn adopt(client: &Client, handle: u32, address: A, size: u32, offset: io::Result<u64>) -> io::Result<Self> {
        let mapping = offset.and_then(|offset| client.map(offset, size as usize));
        let mapping = mapping.inspect_err(|_| drop(client.close_buffer(handle)))?;
        Ok(Buffer { client: client.clone(), handle, address, mapping })
    }
}

impl<A> Drop for Buffer<A> {
    fn drop(&mut self) {
        _ = self.client.close_buffer(self.handle);
    }
}
