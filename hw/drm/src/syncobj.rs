//! Sync objects. A binary one holds at most one fence; a timeline holds one per point, and point 0 means binary use.

use crate::{Client, uapi};
use std::{io, time::Duration};
use uapi::address_of;

/// A sync object, destroyed on drop.
pub struct Syncobj {
    client: Client,
    handle: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    All,
    Any,
}

/// The time on `CLOCK_MONOTONIC`, which the kernel's deadlines and timestamps are on.
pub fn monotonic_now() -> Duration {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

fn deadline(timeout: Duration) -> i64 {
    monotonic_now().saturating_add(timeout).as_nanos().try_into().unwrap_or(i64::MAX)
}

fn wait_flags(wait: Wait) -> u32 {
    uapi::SYNCOBJ_WAIT_FOR_SUBMIT | if wait == Wait::All { uapi::SYNCOBJ_WAIT_ALL } else { 0 }
}

fn in_time<T>(result: io::Result<T>) -> io::Result<bool> {
    match result {
        Err(error) if error.raw_os_error() == Some(libc::ETIME) => Ok(false),
        other => other.map(|_| true),
    }
}

impl Client {
    pub fn create_syncobj(&self, signaled: bool) -> io::Result<Syncobj> {
        let flags = if signaled { uapi::SYNCOBJ_CREATE_SIGNALED } else { 0 };
        Ok(Syncobj { client: self.clone(), handle: self.call(uapi::SyncobjCreate { handle: 0, flags })?.handle })
    }

    /// Waits for binary syncobjs, even those that have no fence yet. Gives false if the time ran out.
    pub fn wait(&self, handles: &[u32], wait: Wait, timeout: Duration) -> io::Result<bool> {
        let argument = uapi::SyncobjWait {
            handles: address_of(handles),
            deadline: deadline(timeout),
            count: handles.len() as u32,
            flags: wait_flags(wait),
            ..Default::default()
        };
        // SAFETY: the count is that of the slice, which is only read.
        in_time(unsafe { self.call_with_pointers(argument) })
    }

    /// As [`Client::wait`], for pairs of a handle and a timeline point.
    pub fn wait_points(&self, points: &[(u32, u64)], wait: Wait, timeout: Duration) -> io::Result<bool> {
        let (handles, points): (Vec<u32>, Vec<u64>) = points.iter().copied().unzip();
        let argument = uapi::SyncobjTimelineWait {
            handles: address_of(&handles),
            points: address_of(&points),
            deadline: deadline(timeout),
            count: handles.len() as u32,
            flags: wait_flags(wait),
            ..Default::default()
        };
        // SAFETY: the count is that of both vectors, which are only read.
        in_time(unsafe { self.call_with_pointers(argument) })
    }
}

impl Syncobj {
    pub fn handle(&self) -> u32 {
        self.handle
    }

    /// Gives false if the time ran out.
    pub fn wait(&self, timeout: Duration) -> io::Result<bool> {
        self.client.wait(&[self.handle], Wait::All, timeout)
    }

    /// Removes the fence.
    pub fn reset(&self) -> io::Result<()> {
        let argument = uapi::SyncobjReset { handles: self.as_array(), count: 1, pad: 0 };
        // SAFETY: one handle is read.
        unsafe { self.client.call_with_pointers(argument) }.map(drop)
    }

    /// Puts in a signalled fence.
    pub fn signal(&self) -> io::Result<()> {
        let argument = uapi::SyncobjSignal { handles: self.as_array(), count: 1, pad: 0 };
        // SAFETY: one handle is read.
        unsafe { self.client.call_with_pointers(argument) }.map(drop)
    }

    pub fn signal_point(&self, point: u64) -> io::Result<()> {
        let points = [point];
        let argument =
            uapi::SyncobjTimelineSignal { handles: self.as_array(), points: address_of(&points), count: 1, flags: 0 };
        // SAFETY: one handle and one point are read.
        unsafe { self.client.call_with_pointers(argument) }.map(drop)
    }

    /// The last point of the timeline that has signalled.
    pub fn point(&self) -> io::Result<u64> {
        let mut point = 0u64;
        let points = (&raw mut point).expose_provenance() as u64;
        // SAFETY: one handle is read and one point written.
        unsafe {
            self.client.call_with_pointers(uapi::SyncobjQuery { handles: self.as_array(), points, count: 1, flags: 0 })
        }?;
        Ok(point)
    }

    /// Copies the fence at a point of `source` to a point of this.
    pub fn transfer_from(&self, dest_point: u64, source: &Syncobj, source_point: u64) -> io::Result<()> {
        let (source, dest) = (source.handle, self.handle);
        self.client.call(uapi::SyncobjTransfer { source, dest, source_point, dest_point, flags: 0, pad: 0 }).map(drop)
    }

    fn as_array(&self) -> u64 {
        address_of(std::slice::from_ref(&self.handle))
    }
}

impl Drop for Syncobj {
    fn drop(&mut self) {
        let _ = self.client.call(uapi::SyncobjDestroy { handle: self.handle, pad: 0 });
    }
}
