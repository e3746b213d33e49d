//! A hardware queue: jobs run in order on a thread of its own, so that a running job never blocks an ioctl.

use crate::{Errno, Fault, Fence, Gpu, sync, workers};
use parking_lot::Mutex;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

type Work = Box<dyn FnOnce(&Gpu) -> Result<(), Fault> + Send>;

struct Job {
    after: Fence,
    work: Work,
    /// Signals when the job is dropped, so that no waiter hangs whatever becomes of it.
    _done: sync::Signal,
}

/// The thread starts with the first job.
#[derive(Default)]
pub struct Queue(Mutex<Option<Running>>);

struct Running {
    jobs: mpsc::Sender<Job>,
    thread: JoinHandle<()>,
    submitted: u64,
    progress: sync::Progress,
}

impl Running {
    fn start(gpu: Arc<Gpu>) -> Result<Running, Errno> {
        let (jobs, receiver) = mpsc::channel();
        let thread = workers::spawn("triskel-queue", move || receiver.iter().for_each(|job| run(&gpu, job)))?;
        Ok(Running { jobs, thread, submitted: 0, progress: Arc::default() })
    }
}

impl Queue {
    /// Runs `work` after the earlier jobs and `after`. The fence signals when it ends, well or not.
    pub fn submit(
        &self,
        gpu: &Arc<Gpu>,
        after: Fence,
        work: impl FnOnce(&Gpu) -> Result<(), Fault> + Send + 'static,
    ) -> Result<Fence, Errno> {
        let mut state = self.0.lock();
        let running = match &mut *state {
            Some(running) => running,
            idle => idle.insert(Running::start(gpu.clone())?),
        };
        running.submitted += 1;
        let (fence, _done) = Fence::pending(&running.progress, running.submitted);
        running.jobs.send(Job { after, work: Box::new(work), _done }).map_err(|_| Errno::CANCELED)?;
        Ok(fence)
    }
}

fn run(gpu: &Gpu, Job { after, work, _done }: Job) {
    sync::wait_until(None, || after.is_signaled() || gpu.is_stopped());
    if !gpu.is_stopped() {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(gpu)));
        outcome.unwrap_or_else(|_| Err(Fault::new("a bug in the emulator"))).unwrap_or_else(|fault| gpu.lose(fault));
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if let Some(Running { jobs, thread, .. }) = self.0.get_mut().take() {
            drop(jobs);
            let _ = thread.join();
        }
    }
}
