//! The functions of the C library that the shim stands in for. Each has its namesake's contract.
//!
//! `open` and `ioctl` are variadic, but on 64-bit Linux their last argument is passed as a fixed one would be. Each
//! `*64` function and structure is the same there as its plain form.

use crate::tree::{self, Entry, Found};
use crate::{listings, nodes};
use libc::{DIR, FILE, dirent64, mode_t, off_t, size_t, ssize_t};
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_ulong, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{io, ptr};
use triskel_drm::Kernel;
use triskel_emu::Inode;

/// Defines each of the names with one body, in which `$real` calls the function that the name would otherwise mean.
macro_rules! hooks {
    ($([$($name:ident)+] $arguments:tt -> $result:ty = |$real:pat_param| $body:expr;)*) => {
        $($(hooks!(@one $name $arguments -> $result = |$real| $body);)+)*
    };
    (@one $name:ident ($($argument:ident: $type:ty),*) -> $result:ty = |$real:pat_param| $body:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            static NEXT: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
            // SAFETY: the caller keeps the contract of the C function, which is all that its namesake and the body need.
            unsafe {
                let $real = |$($argument: $type),*| {
                    let next = next_definition(&NEXT, concat!(stringify!($name), "\0"));
                    std::mem::transmute::<*mut c_void, unsafe extern "C" fn($($type),*) -> $result>(next)($($argument),*)
                };
                $body
            }
        }
    };
}

type Text = *const c_char;

hooks! {
    [open open64] (path: Text, flags: c_int, mode: mode_t) -> c_int =
        |real| open_path(path, flags).unwrap_or_else(|| real(path, flags, mode));
    [__open_2 __open64_2] (path: Text, flags: c_int) -> c_int =
        |real| open_path(path, flags).unwrap_or_else(|| real(path, flags));
    [openat openat64] (at: c_int, path: Text, flags: c_int, mode: mode_t) -> c_int =
        |real| open_path(path, flags).unwrap_or_else(|| real(at, path, flags, mode));
    [__openat_2 __openat64_2] (at: c_int, path: Text, flags: c_int) -> c_int =
        |real| open_path(path, flags).unwrap_or_else(|| real(at, path, flags));
    [fopen fopen64] (path: Text, mode: Text) -> *mut FILE = |real| match open_path(path, libc::O_CLOEXEC) {
        None => real(path, mode),
        Some(..0) => ptr::null_mut(),
        Some(fd) => libc::fdopen(fd, mode),
    };
    [close] (fd: c_int) -> c_int = |real| {
        let was_device = nodes::by_fd(fd).is_some();
        let result = real(fd);
        if was_device {
            nodes::sweep();
        }
        result
    };

    [stat stat64] (path: Text, out: *mut libc::stat) -> c_int = |real| stat_path(path, 0, out).unwrap_or_else(|| real(path, out));
    [lstat lstat64] (path: Text, out: *mut libc::stat) -> c_int =
        |real| stat_path(path, libc::AT_SYMLINK_NOFOLLOW, out).unwrap_or_else(|| real(path, out));
    [fstat fstat64] (fd: c_int, out: *mut libc::stat) -> c_int = |real| disguise(real(fd, out), out);
    [fstatat fstatat64] (at: c_int, path: Text, out: *mut libc::stat, flags: c_int) -> c_int =
        |real| stat_path(path, flags, out).unwrap_or_else(|| disguise(real(at, path, out, flags), out));
    // Programs built before glibc 2.33 call these two.
    [__xstat __xstat64] (version: c_int, path: Text, out: *mut libc::stat) -> c_int =
        |real| stat_path(path, 0, out).unwrap_or_else(|| real(version, path, out));
    [__fxstat __fxstat64] (version: c_int, fd: c_int, out: *mut libc::stat) -> c_int = |real| disguise(real(version, fd, out), out);
    [statx] (at: c_int, path: Text, flags: c_int, mask: c_uint, out: *mut libc::statx) -> c_int = |real| {
        let is_device = !path.is_null() && *path == 0 && nodes::by_fd(at).is_some();
        if is_device || find(path).is_some() { statx_by_stat(at, path, flags, out) } else { real(at, path, flags, mask, out) }
    };
    [access euidaccess] (path: Text, mode: c_int) -> c_int =
        |real| on_path(path, -1, |_| Ok(0)).unwrap_or_else(|| real(path, mode));
    [faccessat] (at: c_int, path: Text, mode: c_int, flags: c_int) -> c_int =
        |real| on_path(path, -1, |_| Ok(0)).unwrap_or_else(|| real(at, path, mode, flags));

    [readlink] (path: Text, out: *mut c_char, room: size_t) -> ssize_t =
        |real| read_link(path, out, room).unwrap_or_else(|| real(path, out, room));
    [__readlink_chk] (path: Text, out: *mut c_char, room: size_t, size: size_t) -> ssize_t =
        |real| read_link(path, out, room.min(size)).unwrap_or_else(|| real(path, out, room, size));
    [realpath] (path: Text, out: *mut c_char) -> *mut c_char = |real| resolve(path, out).unwrap_or_else(|| real(path, out));
    [__realpath_chk] (path: Text, out: *mut c_char, size: size_t) -> *mut c_char =
        |real| resolve(path, out).unwrap_or_else(|| real(path, out, size));

    [opendir] (path: Text) -> *mut DIR =
        |real| on_path(path, ptr::null_mut(), |found| list(found, || real(c"/".as_ptr()))).unwrap_or_else(|| real(path));
    [readdir readdir64] (stream: *mut DIR) -> *mut dirent64 = |real| listings::read(stream).unwrap_or_else(|| real(stream));
    [rewinddir] (stream: *mut DIR) -> () = |real| {
        listings::rewind(stream);
        real(stream)
    };
    [closedir] (stream: *mut DIR) -> c_int = |real| {
        listings::remove(stream);
        real(stream)
    };

    [ioctl] (fd: c_int, request: c_ulong, argument: *mut c_void) -> c_int =
        |real| device_ioctl(fd, request as u32, argument).unwrap_or_else(|| real(fd, request, argument));
    [mmap mmap64] (at: *mut c_void, len: size_t, access: c_int, flags: c_int, fd: c_int, offset: off_t) -> *mut c_void =
        |real| match (flags & libc::MAP_ANONYMOUS == 0).then(|| nodes::by_fd(fd)).flatten() {
            Some(node) => or_errno(map(&node.file, at, len, access, flags, offset), libc::MAP_FAILED),
            None => real(at, len, access, flags, fd, offset),
        };
}

fn next_definition(known: &AtomicPtr<c_void>, name: &'static str) -> *mut c_void {
    if known.load(Ordering::Relaxed).is_null() {
        // SAFETY: the name ends in a zero byte.
        known.store(unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr().cast()) }, Ordering::Relaxed);
    }
    known.load(Ordering::Relaxed)
}

fn or_errno<T>(result: io::Result<T>, failure: T) -> T {
    result.unwrap_or_else(|error| {
        // SAFETY: the location is this thread's own.
        unsafe { *libc::__errno_location() = error.raw_os_error().unwrap_or(libc::EIO) };
        failure
    })
}

/// # Safety
/// `path` must be null or a C string. So it must in all the functions below, whose `out` must be writable too.
unsafe fn find(path: Text) -> Option<io::Result<Found>> {
    // SAFETY: by the contract.
    (!path.is_null()).then(|| tree::find(unsafe { CStr::from_ptr(path) }.to_bytes()))?
}

unsafe fn on_path<T>(path: Text, failure: T, action: impl FnOnce(Found) -> io::Result<T>) -> Option<T> {
    // SAFETY: by the contract.
    unsafe { find(path) }.map(|found| or_errno(found.and_then(action), failure))
}

unsafe fn open_path(path: Text, flags: c_int) -> Option<c_int> {
    // SAFETY: by the contract.
    unsafe { on_path(path, -1, |found| nodes::open(found, flags)) }
}

unsafe fn stat_path(path: Text, flags: c_int, out: *mut libc::stat) -> Option<c_int> {
    let status = |found: Found| if flags & libc::AT_SYMLINK_NOFOLLOW != 0 { found } else { found.followed() }.status();
    // SAFETY: by the contract.
    unsafe {
        on_path(path, -1, |found| {
            out.write(status(found));
            Ok(0)
        })
    }
}

/// Makes the socket that stands for an open device look like the device.
unsafe fn disguise(result: c_int, out: *mut libc::stat) -> c_int {
    // SAFETY: a call that succeeded has filled `out`.
    if let Some(status) = (result == 0).then(|| unsafe { &mut *out })
        && status.st_mode & libc::S_IFMT == libc::S_IFSOCK
        && let Some(node) = nodes::by_inode(Inode(status.st_dev, status.st_ino))
    {
        (status.st_mode, status.st_rdev) = (libc::S_IFCHR | 0o666, node.number);
    }
    result
}

unsafe fn statx_by_stat(at: c_int, path: Text, flags: c_int, out: *mut libc::statx) -> c_int {
    // SAFETY: by the contract, and both structures hold only integers.
    unsafe {
        let mut status: libc::stat = std::mem::zeroed();
        let result = fstatat(at, path, &mut status, flags & (libc::AT_SYMLINK_NOFOLLOW | libc::AT_EMPTY_PATH));
        out.write_bytes(0, 1);
        let out = &mut *out;
        (out.stx_mask, out.stx_mode, out.stx_nlink) = (libc::STATX_BASIC_STATS, status.st_mode as u16, 1);
        (out.stx_ino, out.stx_size) = (status.st_ino, status.st_size as u64);
        (out.stx_rdev_major, out.stx_rdev_minor) = (libc::major(status.st_rdev), libc::minor(status.st_rdev));
        result
    }
}

unsafe fn read_link(path: Text, out: *mut c_char, room: size_t) -> Option<ssize_t> {
    let copy = |found: Found| {
        let Entry::Link(text, _) = found.entry else { return Err(io::Error::from_raw_os_error(libc::EINVAL)) };
        let len = text.len().min(room);
        // SAFETY: `out` has that much room.
        unsafe { out.copy_from_nonoverlapping(text.as_ptr().cast(), len) };
        Ok(len as ssize_t)
    };
    // SAFETY: by the contract.
    unsafe { on_path(path, -1, copy) }
}

unsafe fn resolve(path: Text, out: *mut c_char) -> Option<*mut c_char> {
    let copy = |found: Found| {
        let resolved = CString::new(found.followed().path)?;
        // SAFETY: an `out` that is not null has room for `PATH_MAX` bytes.
        Ok(unsafe {
            if out.is_null() { libc::strdup(resolved.as_ptr()) } else { libc::strcpy(out, resolved.as_ptr()) }
        })
    };
    // SAFETY: by the contract.
    unsafe { on_path(path, ptr::null_mut(), copy) }
}

fn list(found: Found, open_stream: impl FnOnce() -> *mut DIR) -> io::Result<*mut DIR> {
    let directory = found.followed();
    if !matches!(directory.entry, Entry::Directory) {
        return Err(io::Error::from_raw_os_error(libc::ENOTDIR));
    }
    let stream = ptr::NonNull::new(open_stream()).ok_or_else(io::Error::last_os_error)?.as_ptr();
    listings::add(stream, directory);
    Ok(stream)
}

/// # Safety
/// As for [`Kernel::ioctl`].
unsafe fn device_ioctl(fd: c_int, request: u32, argument: *mut c_void) -> Option<c_int> {
    // SAFETY: by the contract.
    let handle = || unsafe {
        match triskel_drm::uapi::split_request(request).0 {
            b'd' => Some(nodes::by_fd(fd)?.file.ioctl(request, argument)),
            _ => triskel_emu::sync_file_ioctl(fd, request, argument),
        }
    };
    let result = catch_unwind(AssertUnwindSafe(handle)).unwrap_or_else(|_| Some(Err(io::ErrorKind::Other.into())))?;
    Some(or_errno(result.map(|()| 0), -1))
}

/// # Safety
/// As for `mmap`: with `MAP_FIXED`, whatever is at `at` is replaced.
unsafe fn map(
    file: &dyn Kernel,
    at: *mut c_void,
    len: usize,
    access: c_int,
    flags: c_int,
    offset: off_t,
) -> io::Result<*mut c_void> {
    let mapped: *mut c_void = file.mmap(offset as u64, len)?.as_ptr().cast();
    // SAFETY: the mapping is new, and the caller has given up the place that it moves to.
    unsafe {
        libc::mprotect(mapped, len, access);
        if flags & libc::MAP_FIXED == 0
            || libc::mremap(mapped, len, len, libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED, at) == at
        {
            return Ok(if flags & libc::MAP_FIXED == 0 { mapped } else { at });
        }
        libc::munmap(mapped, len);
    }
    Err(io::Error::from_raw_os_error(libc::EINVAL))
}
