//! Open directories. Each is a real stream on `/`, so that every function of the C library accepts it, beside the
//! entries that `readdir` gives instead.

use crate::tree::Found;
use parking_lot::Mutex;

struct Listing {
    stream: usize,
    entries: Vec<libc::dirent64>,
    next: usize,
}

static OPEN: Mutex<Vec<Listing>> = Mutex::new(Vec::new());

pub fn add(stream: *mut libc::DIR, directory: Found) {
    let entry = |(name, found): (&str, Found)| {
        let mut d_name = [0; 256];
        d_name.iter_mut().zip(name.bytes()).for_each(|(place, byte)| *place = byte as _);
        let (d_ino, d_type) = (found.status().st_ino, (found.mode() >> 12) as u8);
        libc::dirent64 { d_ino, d_off: 0, d_reclen: size_of::<libc::dirent64>() as u16, d_type, d_name }
    };
    let entries = directory.children().map(entry).collect();
    OPEN.lock().push(Listing { stream: stream.addr(), entries, next: 0 });
}

fn with<T>(stream: *mut libc::DIR, action: impl FnOnce(&mut Listing) -> T) -> Option<T> {
    OPEN.lock().iter_mut().find(|listing| listing.stream == stream.addr()).map(action)
}

/// The next entry, which lives until the stream is closed, or null at the end. Gives `None` for a real directory.
pub fn read(stream: *mut libc::DIR) -> Option<*mut libc::dirent64> {
    with(stream, |listing| {
        listing.next += 1;
        listing.entries.get_mut(listing.next - 1).map_or(std::ptr::null_mut(), std::ptr::from_mut)
    })
}

pub fn rewind(stream: *mut libc::DIR) {
    with(stream, |listing| listing.next = 0);
}

pub fn remove(stream: *mut libc::DIR) {
    OPEN.lock().retain(|listing| listing.stream != stream.addr());
}
