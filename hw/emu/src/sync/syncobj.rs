//! A syncobj: one fence, or a timeline of them.

use super::{Fence, announce};
use crate::handles::Handles;
use parking_lot::Mutex;
use std::collections::VecDeque;

/// Fences by ascending point. A binary syncobj has one, at point 0, or none.
#[derive(Default)]
pub struct Syncobj(Mutex<VecDeque<(u64, Fence)>>);

/// A file's syncobjs.
pub type Syncobjs = Handles<Syncobj>;

impl Syncobj {
    /// The fence of all that leads up to `point`, or of everything for point 0, if that has been submitted.
    pub fn fence(&self, point: u64) -> Option<Fence> {
        let points = self.0.lock();
        let last = match point {
            0 => points.len().checked_sub(1),
            _ => points.iter().position(|&(reached, _)| reached >= point),
        }?;
        let mut fence = Fence::default();
        points.range(..=last).for_each(|(_, part)| fence.include(part));
        Some(fence)
    }

    /// Adds a point to the timeline or, for point 0, replaces the fence.
    pub fn set(&self, point: u64, fence: Fence) {
        let mut points = self.0.lock();
        if point == 0 {
            points.clear();
        }
        // Of the points that have signalled, only the last is needed.
        while points.len() > 1 && points.range(..2).all(|(_, fence)| fence.is_signaled()) {
            points.pop_front();
        }
        let point = points.back().map_or(point, |&(last, _)| point.max(last));
        points.push_back((point, fence));
        drop(points);
        announce();
    }

    pub fn reset(&self) {
        self.0.lock().clear();
    }

    /// The last point that has signalled, or that has been submitted.
    pub(super) fn last_point(&self, submitted: bool) -> u64 {
        let points = self.0.lock();
        points.iter().take_while(|(_, fence)| submitted || fence.is_signaled()).last().map_or(0, |&(point, _)| point)
    }
}
