//! The queue: a thread that takes submissions in order, waits for their semaphores, runs them and signals.

use crate::replay::replay;
use crate::{Device, Fence, Point, Recording, Result};
use ash::vk;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use triskel_family::Stream;

/// One `VkSubmitInfo`.
pub struct Batch {
    pub waits: Vec<Point>,
    pub recordings: Vec<Recording>,
    pub signals: Vec<Point>,
}

struct Submission {
    batches: Vec<Batch>,
    fence: Option<Arc<Fence>>,
}

pub struct Queue {
    device: Arc<Device>,
    /// `None` tells the thread to end.
    submissions: mpsc::Sender<Option<Submission>>,
    thread: Option<JoinHandle<()>>,
}

impl Queue {
    pub fn start(device: Arc<Device>) -> Result<Queue> {
        let (submissions, receiver) = mpsc::channel();
        let served = device.clone();
        let started = device.kernel.clone().stream().and_then(|stream| {
            thread::Builder::new().name("triskel queue".into()).spawn(move || serve(&served, stream, receiver))
        });
        let thread = started.map_err(|error| {
            tracing::error!("cannot start the queue: {error}");
            vk::Result::ERROR_INITIALIZATION_FAILED
        })?;
        Ok(Queue { device, submissions, thread: Some(thread) })
    }

    pub fn submit(&self, batches: Vec<Batch>, fence: Option<Arc<Fence>>) -> Result<()> {
        self.device.signals.check()?;
        self.submissions.send(Some(Submission { batches, fence })).map_err(|_| vk::Result::ERROR_DEVICE_LOST)
    }

    pub fn wait_idle(&self) -> Result<()> {
        let fence = Arc::new(Fence::new(false));
        self.submit(Vec::new(), Some(fence.clone()))?;
        self.device.signals.wait(|| fence.is_signalled())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // Frees the thread from a wait that nothing can end any more.
        self.device.signals.lose();
        _ = self.submissions.send(None);
        _ = self.thread.take().map(JoinHandle::join);
    }
}

fn serve(device: &Device, mut stream: Box<dyn Stream>, submissions: mpsc::Receiver<Option<Submission>>) {
    let mut submissions = submissions.iter().map_while(|submission| submission);
    let serve_all = || submissions.try_for_each(|submission| run(device, &mut *stream, submission));
    let outcome =
        catch_unwind(AssertUnwindSafe(serve_all)).unwrap_or_else(|_| Err(io::Error::other("a fault in the driver")));
    if let Err(error) = outcome
        && device.signals.check().is_ok()
    {
        tracing::error!("device lost: {error}");
        device.signals.lose();
    }
}

fn run(device: &Device, stream: &mut dyn Stream, submission: Submission) -> io::Result<()> {
    for Batch { waits, recordings, signals } in submission.batches {
        device.signals.wait(|| waits.iter().all(Point::is_reached)).map_err(io::Error::other)?;
        waits.iter().for_each(Point::consume);
        if !recordings.is_empty() {
            stream.begin(device.allocations.all());
            let addressable = device.allocations.addressable();
            recordings.iter().try_for_each(|recording| replay(device, stream, &addressable, recording))?;
            stream.end()?;
        }
        // Memory that the application frees once it sees the signal is then really free.
        drop(recordings);
        device.signals.change(|| signals.iter().for_each(Point::signal));
    }
    device.signals.change(|| submission.fence.iter().for_each(|fence| fence.signal()));
    Ok(())
}
