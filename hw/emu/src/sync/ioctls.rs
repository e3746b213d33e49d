//! The syncobj ioctls.

use super::descriptors::{self, Shared};
use super::{Fence, Syncobj, Syncobjs, wait_until};
use crate::{Call, Errno, Gpu};
use std::{sync::Arc, time::Duration};
use triskel_drm::{Ioctl, monotonic_now, uapi::*};

/// How long a transfer waits for its source to be submitted.
const SUBMIT_TIMEOUT: Duration = Duration::from_secs(5);

type Point = (Arc<Syncobj>, u64);

impl Syncobjs {
    /// The fence that a job is to wait for, which must have been submitted.
    pub fn fence(&self, handle: u32, point: u64) -> Result<Fence, Errno> {
        self.get(handle)?.fence(point).ok_or(Errno::INVALID)
    }

    pub(crate) fn ioctl(&self, gpu: &Gpu, call: &Call) -> Result<(), Errno> {
        let each = |handles, points, count, action: fn(&Syncobj, u64)| {
            self.points(call, handles, points, count)?.iter().for_each(|(syncobj, point)| action(syncobj, *point));
            Ok(())
        };
        let signal = |syncobj: &Syncobj, point| syncobj.set(point, Fence::default());
        match call.number() {
            SyncobjCreate::NUMBER => call.with(|create| self.create(create)),
            SyncobjDestroy::NUMBER => call.with(|it: &mut SyncobjDestroy| self.remove(it.handle).map(drop)),
            SyncobjHandleToFd::NUMBER => call.with(|export| self.export(export)),
            SyncobjFdToHandle::NUMBER => call.with(|import| self.import(import)),
            SyncobjTransfer::NUMBER => call.with(|transfer| self.transfer(transfer)),
            SyncobjReset::NUMBER => {
                call.with(|it: &mut SyncobjReset| each(it.handles, 0, it.count, |it, _| it.reset()))
            }
            SyncobjSignal::NUMBER => call.with(|it: &mut SyncobjSignal| each(it.handles, 0, it.count, signal)),
            SyncobjTimelineSignal::NUMBER => {
                call.with(|it: &mut SyncobjTimelineSignal| each(it.handles, it.points, it.count, signal))
            }
            SyncobjWait::NUMBER => call.with(|it: &mut SyncobjWait| {
                it.first_signaled = wait(gpu, &self.points(call, it.handles, 0, it.count)?, it.flags, it.deadline)?;
                Ok(())
            }),
            SyncobjTimelineWait::NUMBER => call.with(|it: &mut SyncobjTimelineWait| {
                it.first_signaled =
                    wait(gpu, &self.points(call, it.handles, it.points, it.count)?, it.flags, it.deadline)?;
                Ok(())
            }),
            SyncobjQuery::NUMBER => call.with(|it: &mut SyncobjQuery| {
                let submitted = it.flags & SYNCOBJ_QUERY_LAST_SUBMITTED != 0;
                let syncobjs = self.points(call, it.handles, 0, it.count)?;
                call.write(it.points, &Vec::from_iter(syncobjs.iter().map(|(it, _)| it.last_point(submitted))))
            }),
            _ => Err(Errno::INVALID),
        }
    }

    /// Reads arrays of handles and of points, which are all zero if there is no array.
    fn points(&self, call: &Call, handles: u64, points: u64, count: u32) -> Result<Vec<Point>, Errno> {
        Errno::require(count != 0)?;
        let handles = call.read(handles, count)?;
        let points = if points == 0 { vec![0; handles.len()] } else { call.read(points, count)? };
        handles.into_iter().zip(points).map(|(handle, point)| Ok((self.get(handle)?, point))).collect()
    }

    fn create(&self, create: &mut SyncobjCreate) -> Result<(), Errno> {
        Errno::require(create.flags & !SYNCOBJ_CREATE_SIGNALED == 0)?;
        let syncobj = Arc::<Syncobj>::default();
        if create.flags != 0 {
            syncobj.set(0, Fence::default());
        }
        create.handle = self.insert(syncobj);
        Ok(())
    }

    fn export(&self, export: &mut SyncobjHandleToFd) -> Result<(), Errno> {
        let point = if export.flags & SYNCOBJ_FD_TIMELINE != 0 { export.point } else { 0 };
        export.fd = descriptors::share(match export.flags & SYNCOBJ_FD_SYNC_FILE {
            0 => Shared::Syncobj(self.get(export.handle)?),
            _ => Shared::Fence(self.fence(export.handle, point)?),
        })?;
        Ok(())
    }

    fn import(&self, import: &mut SyncobjFdToHandle) -> Result<(), Errno> {
        let point = if import.flags & SYNCOBJ_FD_TIMELINE != 0 { import.point } else { 0 };
        match (descriptors::find(import.fd), import.flags & SYNCOBJ_FD_SYNC_FILE != 0) {
            (Some(Shared::Syncobj(syncobj)), false) => import.handle = self.insert(syncobj),
            (Some(Shared::Fence(fence)), true) => self.get(import.handle)?.set(point, fence),
            _ => return Err(Errno::INVALID),
        }
        Ok(())
    }

    fn transfer(&self, transfer: &mut SyncobjTransfer) -> Result<(), Errno> {
        let (source, dest) = (self.get(transfer.source)?, self.get(transfer.dest)?);
        let submitted = || source.fence(transfer.source_point).is_some();
        if transfer.flags & SYNCOBJ_WAIT_FOR_SUBMIT != 0 && !wait_until(Some(SUBMIT_TIMEOUT), submitted) {
            return Err(Errno::TIMED_OUT);
        }
        dest.set(transfer.dest_point, source.fence(transfer.source_point).ok_or(Errno::INVALID)?);
        Ok(())
    }
}

/// Gives the index of the first point that is ready. A wait keeps the first fence that it finds in each syncobj.
fn wait(gpu: &Gpu, points: &[Point], flags: u32, deadline: i64) -> Result<u32, Errno> {
    let has = |flag| flags & flag != 0;
    let mut fences: Vec<_> = points.iter().map(|(syncobj, point)| syncobj.fence(*point)).collect();
    Errno::require(has(SYNCOBJ_WAIT_FOR_SUBMIT | SYNCOBJ_WAIT_AVAILABLE) || fences.iter().all(Option::is_some))?;
    let is_ready =
        |fence: &Option<Fence>| fence.as_ref().is_some_and(|it| has(SYNCOBJ_WAIT_AVAILABLE) || it.is_signaled());
    let timeout = Duration::from_nanos(deadline.max(0) as u64).saturating_sub(monotonic_now());
    let is_over =
        |fences: &[_]| if has(SYNCOBJ_WAIT_ALL) { fences.iter().all(is_ready) } else { fences.iter().any(is_ready) };
    // A lost device refuses jobs, so a wait for one to be submitted would never end.
    let is_futile = |fences: &[Option<Fence>]| gpu.loss().is_some() && fences.iter().any(Option::is_none);
    wait_until(Some(timeout), || {
        for (fence, (syncobj, point)) in fences.iter_mut().zip(points).filter(|(fence, _)| fence.is_none()) {
            *fence = syncobj.fence(*point);
        }
        is_over(&fences) || is_futile(&fences)
    });
    let failure = if is_futile(&fences) { Errno::CANCELED } else { Errno::TIMED_OUT };
    fences.iter().position(is_ready).filter(|_| is_over(&fences)).map(|index| index as u32).ok_or(failure)
}
