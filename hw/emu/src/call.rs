//! One ioctl in progress, and its access to the caller's memory.

use bytemuck::Pod;
use std::{ffi::c_void, io, ptr};
use triskel_drm::uapi::split_request;

/// Why an ioctl failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub i32);

impl Errno {
    pub const INVALID: Errno = Errno(libc::EINVAL);
    pub const NOT_FOUND: Errno = Errno(libc::ENOENT);
    pub const NO_MEMORY: Errno = Errno(libc::ENOMEM);
    pub const TIMED_OUT: Errno = Errno(libc::ETIME);
    /// The device is lost.
    pub const CANCELED: Errno = Errno(libc::ECANCELED);

    /// Fails as invalid unless `condition` holds.
    pub fn require(condition: bool) -> Result<(), Errno> {
        if condition { Ok(()) } else { Err(Errno::INVALID) }
    }
}

impl From<Errno> for io::Error {
    fn from(errno: Errno) -> io::Error {
        io::Error::from_raw_os_error(errno.0)
    }
}

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Errno {
        Errno(error.raw_os_error().unwrap_or(libc::EIO))
    }
}

/// An ioctl. The addresses given to [`Call::read`] and [`Call::write`] must be ones that its argument holds, because
/// those are what the caller vouched for.
pub struct Call {
    request: u32,
    argument: u64,
}

/// No array in any ioctl has a use for more.
const MAX_ARRAY_BYTES: usize = 1 << 26;

impl Call {
    /// # Safety
    /// As for [`Kernel::ioctl`](triskel_drm::Kernel::ioctl), for as long as the call lives.
    pub(crate) unsafe fn new(request: u32, argument: *mut c_void) -> Call {
        Call { request, argument: argument.expose_provenance() as u64 }
    }

    pub fn number(&self) -> u8 {
        split_request(self.request).1
    }

    /// Lets `handler` read and change the argument. As in the kernel, the part that an older caller lacks reads as
    /// zero, and the argument is copied back even on failure.
    pub fn with<T: Pod>(&self, handler: impl FnOnce(&mut T) -> Result<(), Errno>) -> Result<(), Errno> {
        const COPIES_BACK: u32 = 1 << 31;
        let len = split_request(self.request).2.min(size_of::<T>());
        let mut argument = T::zeroed();
        self.read_into(self.argument, &mut bytemuck::bytes_of_mut(&mut argument)[..len])?;
        let result = handler(&mut argument);
        if self.request & COPIES_BACK != 0 {
            self.write(self.argument, &bytemuck::bytes_of(&argument)[..len])?;
        }
        result
    }

    pub fn read<T: Pod>(&self, address: u64, count: u32) -> Result<Vec<T>, Errno> {
        if count as usize > MAX_ARRAY_BYTES / size_of::<T>() {
            return Err(Errno::NO_MEMORY);
        }
        let mut items = vec![T::zeroed(); count as usize];
        self.read_into(address, bytemuck::cast_slice_mut(&mut items))?;
        Ok(items)
    }

    pub fn read_one<T: Pod>(&self, address: u64) -> Result<T, Errno> {
        let mut item = T::zeroed();
        self.read_into(address, bytemuck::bytes_of_mut(&mut item))?;
        Ok(item)
    }

    pub fn write<T: Pod>(&self, address: u64, items: &[T]) -> Result<(), Errno> {
        let len = size_of_val(items);
        // SAFETY: the caller of the ioctl vouched for the addresses in its argument.
        unsafe { pointer(address, len)?.copy_from_nonoverlapping(items.as_ptr().cast(), len) };
        Ok(())
    }

    fn read_into(&self, address: u64, bytes: &mut [u8]) -> Result<(), Errno> {
        // SAFETY: as in `write`.
        unsafe { pointer(address, bytes.len())?.copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }
}

fn pointer(address: u64, len: usize) -> Result<*mut u8, Errno> {
    match (address, len) {
        (_, 0) => Ok(ptr::dangling_mut()),
        (0, _) => Err(Errno(libc::EFAULT)),
        _ => Ok(ptr::with_exposed_provenance_mut(address as usize)),
    }
}
