//! Mapped memory.

use std::{io, ptr::NonNull};

/// Memory shared with the GPU, unmapped on drop. It may change at any time, so it is never lent out as a slice.
pub struct Mapping {
    pub(crate) start: NonNull<u8>,
    pub(crate) len: usize,
}

// SAFETY: the memory belongs to no thread, and is only reached through raw pointers.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// New zeroed memory that can be mapped a second time.
    pub fn anonymous(len: usize) -> io::Result<Mapping> {
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
        // SAFETY: a new mapping at an address of the kernel's choice disturbs nothing.
        let start = mapped(unsafe { libc::mmap(std::ptr::null_mut(), len, access, flags, -1, 0) })?;
        Ok(Mapping { start, len })
    }

    /// Maps part of this memory again, for the caller to unmap. The pages live until both mappings are gone.
    pub fn map_again(&self, offset: usize, len: usize) -> io::Result<NonNull<u8>> {
        if offset.checked_add(len).is_none_or(|end| end > self.len) {
            return Err(io::Error::from_raw_os_error(libc::EINVAL));
        }
        // SAFETY: with an old size of zero, `mremap` leaves the shared mapping as it is and makes another.
        mapped(unsafe { libc::mremap(self.at(offset, len).cast(), 0, len, libc::MREMAP_MAYMOVE) })
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub fn size(&self) -> usize {
        self.len
    }

    /// Copies `items` in at a byte offset. Panics if they do not fit.
    pub fn write<T: bytemuck::Pod>(&self, offset: usize, items: &[T]) {
        let len = size_of_val(items);
        // SAFETY: `at` checks the range, and no slice of the mapping exists for `items` to overlap.
        unsafe { self.at(offset, len).copy_from_nonoverlapping(items.as_ptr().cast(), len) }
    }

    /// Fills `items` from a byte offset. Panics if that is out of range.
    pub fn read<T: bytemuck::Pod>(&self, offset: usize, items: &mut [T]) {
        let len = size_of_val(items);
        // SAFETY: as in `write`, and any bytes are a valid `T`.
        unsafe { self.at(offset, len).copy_to_nonoverlapping(items.as_mut_ptr().cast(), len) }
    }

    fn at(&self, offset: usize, len: usize) -> *mut u8 {
        assert!(offset <= self.len && len <= self.len - offset, "access past the end of a mapping");
        self.as_ptr().wrapping_add(offset)
    }
}

/// The result of `mmap` or `mremap`.
pub(crate) fn mapped(start: *mut libc::c_void) -> io::Result<NonNull<u8>> {
    NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED).ok_or_else(io::Error::last_os_error)
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that was mapped, and nothing borrows from it.
        unsafe { libc::munmap(self.as_ptr().cast(), self.len) };
    }
}
