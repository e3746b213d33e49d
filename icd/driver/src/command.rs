//! Recording. A command keeps alive all that it uses, so a recording is sound whatever is destroyed after it.

use crate::{BoundSet, DescriptorSet, Event, Pipeline, QueryCopy, QueryPool, Transfer};
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;
use triskel_family::Grid;

pub enum Command {
    BindPipeline(Arc<Pipeline>),
    BindSet(u32, BoundSet),
    PushConstants {
        offset: usize,
        bytes: Box<[u8]>,
    },
    Dispatch(Grid),
    DispatchIndirect {
        address: u64,
    },
    Transfer(Box<Transfer>),
    Update {
        address: u64,
        bytes: Box<[u8]>,
    },
    /// Orders all earlier work before all later work. Images have one layout, so there is nothing else to do.
    Barrier,
    SetEvent(Arc<Event>, bool),
    WaitEvent(Arc<Event>),
    ResetQueries(Arc<QueryPool>, Range<u32>),
    WriteTimestamp(Arc<QueryPool>, u32),
    CopyQueries {
        pool: Arc<QueryPool>,
        copy: QueryCopy,
        address: u64,
    },
    Execute(Recording),
}

pub type Recording = Arc<Vec<Command>>;

#[derive(Default)]
pub struct CommandBuffer {
    open: Mutex<Vec<Command>>,
    ended: Mutex<Recording>,
}

impl CommandBuffer {
    pub fn record(&self, command: Command) {
        self.open.lock().push(command);
    }

    pub fn bind_sets<'a>(
        &self,
        first: u32,
        sets: impl Iterator<Item = Option<&'a Arc<DescriptorSet>>>,
        mut offsets: &[u32],
    ) {
        let bind = |(index, set): (u32, Option<_>)| Some(Command::BindSet(index, BoundSet::new(set?, &mut offsets)));
        self.open.lock().extend((first..).zip(sets).filter_map(bind));
    }

    pub fn end(&self) {
        *self.ended.lock() = Arc::new(std::mem::take(&mut self.open.lock()));
    }

    pub fn reset(&self) {
        self.open.lock().clear();
        self.end();
    }

    pub fn recording(&self) -> Recording {
        self.ended.lock().clone()
    }
}
