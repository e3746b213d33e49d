//! The compute dispatcher. Each worker takes a supergroup at a time, and runs its threads in turn from one barrier to
//! the next.

use crate::qpu::{Context, Exit, LANE_INDEX, Lanes, Program, Thread};
use crate::{Job, broken};
use parking_lot::Mutex;
use std::{collections::VecDeque, ops::Range, sync::Arc};
use triskel_emu::Fault;
use triskel_v3d::dispatch::{Dispatch, local_index_bits, payload_registers};
use triskel_v3d::qpu::{LANES, Launch, Rule};

/// The instructions after which a thread lets the others run, in case it is spinning on one of them.
const TIME_SLICE: u64 = 1 << 16;

/// Runs a dispatch whose workgroups may be given any shared-memory slot below `shared_slots`.
pub fn run(job: Job, dispatch: &Dispatch, shared_slots: u32) -> Result<(), Fault> {
    if dispatch.batches == 0 {
        return Ok(());
    }
    let launch =
        Launch { threads: dispatch.threads, in_final_section: dispatch.in_final_section, lax: job.gpu.options.lax };
    let program = job.programs.get(job, dispatch.code, launch)?;
    let capacity = job.version.qpu_count() * dispatch.threads;
    let batches = dispatch.batches.min(dispatch.batches_per_supergroup.into()) as u32;
    if program.has_barrier && batches > capacity {
        let detail = format_args!("a supergroup has {batches} threads, and the QPUs hold {capacity}");
        return Err(broken(Rule::Barrier, detail).within(program.name()));
    }

    // What `tidx` tells apart, such as spill memory, exists only for as many threads as the QPUs hold.
    let resident = batches.min(capacity);
    let by_thread_ids = if program.reads_thread_id { capacity / resident } else { u32::MAX };
    let limit = (shared_slots / dispatch.workgroups_per_supergroup).min(by_thread_ids).max(1);
    // Every QPU gets a thread before any gets a second.
    let qpus = job.version.qpu_count();
    let thread_ids =
        Mutex::new((0..capacity).map(|index| index % qpus * 4 + index / qpus * 4 / dispatch.threads).collect());

    let supergroups = dispatch.batches.div_ceil(batches.into());
    job.gpu.in_parallel(supergroups, limit as usize, |number, mut items| {
        let mut worker = Worker {
            dispatch,
            program: &program,
            first_slot: number as u32 * dispatch.workgroups_per_supergroup,
            thread_ids: &thread_ids,
            context: Context::new(job, launch),
            threads: (0..resident).map(|_| Resident::default()).collect(),
        };
        let outcome = items.try_for_each(|supergroup| {
            let first = supergroup * u64::from(batches);
            let end = dispatch.batches.min(first + u64::from(batches));
            (first..end)
                .step_by(resident as usize)
                .try_for_each(|start| worker.run(start..end.min(start + u64::from(resident))))
        });
        job.gpu.count(worker.context.counters);
        outcome
    });
    Ok(())
}

#[derive(Default)]
struct Resident {
    thread: Thread,
    state: State,
    /// The program that a computed branch has taken the thread to.
    elsewhere: Option<Arc<Program>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    Running,
    AtBarrier,
    #[default]
    Ended,
}

struct Worker<'a> {
    dispatch: &'a Dispatch,
    program: &'a Program,
    first_slot: u32,
    /// The values of `tidx` that no live thread has.
    thread_ids: &'a Mutex<VecDeque<u32>>,
    context: Context<'a>,
    threads: Vec<Resident>,
}

impl Worker<'_> {
    /// Runs these batches side by side, to their end.
    fn run(&mut self, batches: Range<u64>) -> Result<(), Fault> {
        let count = (batches.end - batches.start) as usize;
        for (resident, batch) in self.threads.iter_mut().zip(batches) {
            start(resident, self.program, self.dispatch, batch, self.first_slot);
        }
        if self.program.reads_thread_id {
            let mut free = self.thread_ids.lock();
            self.threads.iter_mut().zip(free.drain(..count)).for_each(|(resident, id)| resident.thread.id = id);
        }
        self.schedule(count)?;
        if self.program.reads_thread_id {
            self.thread_ids.lock().extend(self.threads[..count].iter().map(|resident| resident.thread.id));
        }
        Ok(())
    }

    fn schedule(&mut self, count: usize) -> Result<(), Fault> {
        let (context, threads) = (&mut self.context, &mut self.threads[..count]);
        let gpu = context.job.gpu;
        let hung_at = context.counters.instructions.saturating_add(gpu.options.watchdog);
        loop {
            gpu.keep_running()?;
            for resident in threads.iter_mut().filter(|resident| resident.state == State::Running) {
                let program = resident.elsewhere.as_deref().unwrap_or(self.program);
                if context.counters.instructions > hung_at {
                    let hang =
                        format_args!("the workgroup hangs: it has run over {} instructions", gpu.options.watchdog);
                    return Err(Fault::new(hang).within(program.place(&resident.thread)));
                }
                match resident.thread.run(program, context, TIME_SLICE)? {
                    Exit::Preempted => {}
                    Exit::Barrier => resident.state = State::AtBarrier,
                    Exit::End => resident.state = State::Ended,
                    Exit::Jump(address) => resident.elsewhere = Some(resident.thread.jump(context, address)?),
                }
            }
            let find = |state| threads.iter().find(|resident| resident.state == state);
            match (find(State::Running), find(State::AtBarrier), find(State::Ended)) {
                (Some(_), _, _) => {}
                (None, None, _) => return Ok(()),
                (None, Some(_), None) => threads.iter_mut().for_each(|resident| resident.state = State::Running),
                (None, Some(waiting), Some(_)) => {
                    let place = waiting.elsewhere.as_deref().unwrap_or(self.program).place(&waiting.thread);
                    return Err(broken(Rule::Barrier, "a thread ended while others wait for it").within(place));
                }
            }
        }
    }
}

triskel_emu::vectorised! {
    fn start(resident: &mut Resident, program: &Program, dispatch: &Dispatch, batch: u64, first_slot: u32) {
        let (payload, live) = payload(dispatch, batch, first_slot);
        resident.thread.start(program, dispatch.uniforms, live);
        let [first, second] = payload_registers(program.version);
        resident.thread.set_register(first, payload[0]);
        resident.thread.set_register(second, payload[1]);
        (resident.state, resident.elsewhere) = (State::Running, None);
    }
}

/// A batch's two payload registers, and a mask of the lanes that hold an invocation.
#[inline(always)]
fn payload(dispatch: &Dispatch, batch: u64, first_slot: u32) -> ([Lanes; 2], Lanes) {
    let (size, per_supergroup) = (dispatch.workgroup_size, dispatch.workgroups_per_supergroup);
    let batches = u64::from((size * per_supergroup).div_ceil(LANES as u32));
    let first_workgroup = batch / batches * u64::from(per_supergroup);
    let first_invocation = (batch % batches) as u32 * LANES as u32;
    let first_member = first_invocation / size;
    // The batch in which the workgroups run out is cut short, but the batch count alone ends the dispatch.
    let members = match dispatch.workgroups().checked_sub(first_workgroup) {
        Some(left) if left > first_member.into() => left.min(per_supergroup.into()) as u32,
        _ => per_supergroup,
    };

    let index_shift = 32 - local_index_bits(size);
    let (mut payload, mut live) = ([Lanes::default(); 2], Lanes::default());
    for member in first_member..members.min((first_invocation + LANES as u32).div_ceil(size)) {
        let [x, y, z] = workgroup_id(dispatch, first_workgroup + u64::from(member));
        let index = LANE_INDEX.map(|lane| (first_invocation + lane).wrapping_sub(member * size));
        let belongs = index.test(|index| index < size);
        let second = index.map(|index| index << index_shift | (first_slot + member) << 16 | z);
        // Padding lanes get the ids of the workgroup before them.
        let takes = if member == first_member { Lanes::splat(!0) } else { belongs };
        payload = [takes.select(Lanes::splat(y << 16 | x), payload[0]), takes.select(second, payload[1])];
        live = live.zip(belongs, |live, belongs| live | belongs);
    }
    (payload, live)
}

fn workgroup_id(dispatch: &Dispatch, number: u64) -> [u32; 3] {
    let [width, height, _] = dispatch.count.map(u64::from);
    let (row, base) = (number / width, dispatch.base);
    let id = [number % width, row % height, row / height];
    std::array::from_fn(|axis| (id[axis] as u32).wrapping_add(base[axis]) & 0xffff)
}
