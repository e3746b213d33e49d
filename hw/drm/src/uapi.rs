//! The ioctls of the DRM core, as a 64-bit process sees them. A driver's own are numbered from 0x40.

/// The code of an ioctl that reads and writes its argument. DRM ignores the direction when it picks the handler.
pub const fn request(kind: u8, number: u8, size: usize) -> u32 {
    3 << 30 | (size as u32) << 16 | (kind as u32) << 8 | number as u32
}

/// The kind, number and argument size in a request code.
pub const fn split_request(request: u32) -> (u8, u8, usize) {
    ((request >> 8) as u8, request as u8, (request >> 16 & 0x3fff) as usize)
}

/// The address of a slice, as an argument's field holds it.
pub fn address_of<T>(items: &[T]) -> u64 {
    items.as_ptr().expose_provenance() as u64
}

pub const CAP_PRIME: u64 = 0x5;
pub const CAP_SYNCOBJ: u64 = 0x13;
pub const CAP_SYNCOBJ_TIMELINE: u64 = 0x14;

pub const SYNCOBJ_CREATE_SIGNALED: u32 = 1;
/// For both directions: the descriptor is a sync file holding one fence, rather than the syncobj itself.
pub const SYNCOBJ_FD_SYNC_FILE: u32 = 1;
pub const SYNCOBJ_FD_TIMELINE: u32 = 2;
pub const SYNCOBJ_WAIT_ALL: u32 = 1;
pub const SYNCOBJ_WAIT_FOR_SUBMIT: u32 = 2;
pub const SYNCOBJ_WAIT_AVAILABLE: u32 = 4;
pub const SYNCOBJ_QUERY_LAST_SUBMITTED: u32 = 1;

crate::ioctls! {
    /// Each length comes back as that of the whole string, of which as much as fits is copied.
    0x00 => pointers struct Version {
        major: i32, minor: i32, patch: i32, pad: u32,
        name_len: u64, name: u64, date_len: u64, date: u64, description_len: u64, description: u64,
    }
    0x05 => plain struct GetClient { index: i32, authenticated: i32, pid: u64, uid: u64, magic: u64, ioctls: u64 }
    0x09 => plain struct GemClose { handle: u32, pad: u32 }
    0x0c => plain struct GetCap { capability: u64, value: u64 }
    0xbf => plain struct SyncobjCreate { handle: u32, flags: u32 }
    0xc0 => plain struct SyncobjDestroy { handle: u32, pad: u32 }
    0xc1 => plain struct SyncobjHandleToFd { handle: u32, flags: u32, fd: i32, pad: u32, point: u64 }
    0xc2 => plain struct SyncobjFdToHandle { handle: u32, flags: u32, fd: i32, pad: u32, point: u64 }
    /// The deadline is in nanoseconds of `CLOCK_MONOTONIC`.
    0xc3 => pointers struct SyncobjWait {
        handles: u64, deadline: i64, count: u32, flags: u32, first_signaled: u32, pad: u32,
    }
    0xc4 => pointers struct SyncobjReset { handles: u64, count: u32, pad: u32 }
    0xc5 => pointers struct SyncobjSignal { handles: u64, count: u32, pad: u32 }
    0xca => pointers struct SyncobjTimelineWait {
        handles: u64, points: u64, deadline: i64, count: u32, flags: u32, first_signaled: u32, pad: u32,
    }
    0xcb => pointers struct SyncobjQuery { handles: u64, points: u64, count: u32, flags: u32 }
    0xcc => plain struct SyncobjTransfer {
        source: u32, dest: u32, source_point: u64, dest_point: u64, flags: u32, pad: u32,
    }
    0xcd => pointers struct SyncobjTimelineSignal { handles: u64, points: u64, count: u32, flags: u32 }
}

crate::uapi_structs! {
    /// The argument of [`SYNC_FILE_MERGE`].
    struct SyncFileMerge { name: [u8; 32], other: i32, merged: i32, flags: u32, pad: u32 }
}

/// An ioctl on a sync file, which makes a new one that signals when it and another both have.
pub const SYNC_FILE_MERGE: u32 = request(b'>', 3, size_of::<SyncFileMerge>());
