//! Compute jobs. Each worker takes a workgroup at a time, or several small ones, and runs their batches in turn from one
//! barrier to the next.

use crate::messages::{Context, Tables};
use crate::shader::{Batch, Lanes, Program, Row, State, WIDTH};
use crate::{CORES, Job, broken, wild};
use triskel_bifrost::THREADS_PER_CORE;
use triskel_bifrost::isa::{LANES, Launch, Rule, Stage};
use triskel_bifrost::jobs::{Compute, Draw, RegisterCount, preload};
use triskel_emu::{Fault, Unmapped, vectorised};

/// The tuples after which a batch lets the others run, in case it is spinning on one of them.
const TIME_SLICE: u64 = 1 << 16;
const THREAD_SLOTS: u32 = THREADS_PER_CORE * CORES;

pub fn run(job: Job, payload: u64) -> Result<(), Fault> {
    let compute = Compute::unpack(&job.memory.read(payload)?)?;
    let draw = Draw::unpack(&job.memory.read(payload + Compute::SIZE as u64)?)?;
    let tables = Tables::read(job.memory, draw)?;
    let state = &tables.state;
    let launch = Launch {
        stage: Stage::Compute,
        full_occupancy: state.registers == RegisterCount::Half,
        uniform_pairs: state.uniform_pairs,
        waits: 0,
    };
    let program = job.programs.get(job, state.shader, launch)?;
    let plan = Plan::new(job, &compute, &tables, &program).map_err(|fault| fault.within(program.name()))?;

    job.gpu.in_parallel(plan.workgroups.div_ceil(plan.together.into()), plan.workers, |number, mut items| {
        let mut context = Context::new(job, &tables, &program, launch);
        let mut members = Vec::new();
        for index in 0..plan.batches {
            members.push(plan.member(number as u32, index, Batch::new(&program, &mut context)?, &tables));
        }
        let outcome = items.try_for_each(|item| {
            start(&plan, &program, &mut members, item * u64::from(plan.together));
            schedule(&program, &mut members, &mut context)
        });
        job.gpu.count(context.counters);
        outcome
    });
    job.gpu.keep_running()
}

/// How a job's threads are laid on batches and workers.
struct Plan {
    size: [u32; 3],
    count: [u64; 3],
    workgroups: u64,
    /// A workgroup's lanes, in whole warps.
    padded: u32,
    /// The workgroups that share a batch, and the batches that a workgroup takes. At least one of these is 1.
    together: u32,
    batches: u32,
    workers: usize,
    preloads: u64,
}

/// A batch, and where its lanes stand in a worker's workgroups.
struct Member {
    batch: Batch,
    state: State,
    local: [Lanes; 3],
    /// Which of the workgroups a lane is in, or all ones for a lane that pads a warp.
    workgroup: Lanes,
}

impl Plan {
    fn new(job: Job, compute: &Compute, tables: &Tables, program: &Program) -> Result<Plan, Fault> {
        let descriptor = |detail| broken(Rule::Descriptor, detail);
        let [size, count] = compute.dimensions().ok_or_else(|| descriptor("the job's shifts are out of order"))?;
        let (threads, state, storage) = (size.iter().product::<u64>(), &tables.state, &tables.storage);
        if threads > THREAD_SLOTS.into() {
            return Err(descriptor("a workgroup has more threads than the GPU"));
        }
        let capacity = THREADS_PER_CORE / if state.registers == RegisterCount::Half { 1 } else { 2 };
        if program.has_barrier && threads > capacity.into() {
            return Err(broken(Rule::Barrier, format_args!("{threads} threads meet, and a core holds {capacity}")));
        }
        if program.has_barrier && !(state.has_barrier && compute.thread_group_split == compute.count_x_shift) {
            return Err(broken(Rule::Barrier, "the job and its state must say that workgroups stay whole"));
        }

        let mapped = |address, len| match job.memory.span_at(address).contains(address, len) {
            true => Ok(()),
            false => Err(wild(Unmapped { address, len })),
        };
        let padded = (threads as u32).next_multiple_of(LANES as u32);
        let (mut together, batches) = ((WIDTH as u32 / padded).max(1), padded.div_ceil(WIDTH as u32));
        let mut workers = u64::MAX;
        if storage.instances() != 0 {
            mapped(storage.workgroup_base, storage.workgroup_total(CORES))?;
            let instances = storage.instances() * u64::from(CORES);
            together = instances.min(together.into()) as u32;
            workers = instances / u64::from(together);
        }
        if program.uses_thread_storage {
            mapped(storage.thread_base, storage.thread_total(CORES))?;
            workers = workers.min((THREAD_SLOTS / (batches * WIDTH as u32)).into());
        }
        Ok(Plan {
            size: size.map(|size| size as u32),
            count,
            workgroups: count.iter().product(),
            padded,
            together,
            batches,
            workers: workers.try_into().unwrap_or(usize::MAX),
            preloads: u64::from(state.preloads) << preload::FIRST,
        })
    }

    /// The batch at `index` of a worker's. Each lane keeps its local id and its storage for the whole job.
    fn member(&self, worker: u32, index: u32, mut batch: Batch, tables: &Tables) -> Member {
        let ([width, height, depth], storage) = (self.size, &tables.storage);
        let position = Lanes::from_fn(|lane| index * WIDTH as u32 + lane as u32);
        let thread = position.map(|position| position % self.padded);
        let workgroup = position.zip(thread, |position, thread| {
            let workgroup = position / self.padded;
            if thread < width * height * depth && workgroup < self.together { workgroup } else { u32::MAX }
        });
        let place = |base: u64, bytes: u64, slot: u32| base.wrapping_add(bytes.wrapping_mul(slot.into())) as u32;
        let slot = position.map(|position| worker * self.batches * WIDTH as u32 + position);
        let instance = workgroup.map(|workgroup| (worker * self.together).wrapping_add(workgroup));
        let rows = &mut batch.rows;
        rows[Row::THREAD_BASE] = slot.map(|slot| place(storage.thread_base, storage.thread_bytes(), slot));
        rows[Row::WORKGROUP_BASE] = instance.map(|slot| place(storage.workgroup_base, storage.workgroup_bytes(), slot));
        rows[Row::WARP_ID] = slot.map(|slot| slot % THREADS_PER_CORE / LANES as u32);
        rows[Row::CORE_ID] = slot.map(|slot| slot / THREADS_PER_CORE % CORES);
        let local =
            [thread.map(|it| it % width), thread.map(|it| it / width % height), thread.map(|it| it / width / height)];
        Member { batch, state: State::Ended, local, workgroup }
    }
}

vectorised! {
    /// Starts the workgroups from number `first` on.
    fn start(plan: &Plan, program: &Program, members: &mut [Member], first: u64) -> () {
        let present = (plan.workgroups - first).min(plan.together.into()) as u32;
        let mut ids = [Lanes::splat(0); 3];
        for index in 0..present {
            let number = first + u64::from(index);
            let row = number / plan.count[0];
            let own = members[0].workgroup.test(|workgroup| workgroup == index || present == 1);
            for (ids, id) in ids.iter_mut().zip([number % plan.count[0], row % plan.count[1], row / plan.count[1]]) {
                *ids = own.select(Lanes::splat(id as u32), *ids);
            }
        }
        for Member { batch, state, local, workgroup } in members {
            *state = State::Running;
            batch.start(program, &workgroup.test(|workgroup| workgroup < present));
            for register in (preload::LOCAL_XY..preload::GLOBAL + 3).filter(|register| plan.preloads >> register & 1 != 0) {
                batch.rows[Row::register(register)] = match register {
                    preload::LOCAL_XY => local[0].join_halves(local[1]),
                    preload::LOCAL_Z => local[2],
                    ..preload::GLOBAL => ids[usize::from(register - preload::WORKGROUP)],
                    _ => {
                        let axis = usize::from(register - preload::GLOBAL);
                        ids[axis].zip(local[axis], |id, local| id.wrapping_mul(plan.size[axis]).wrapping_add(local))
                    }
                };
            }
        }
    }
}

/// Threads that have ended hold no barrier up.
fn schedule(program: &Program, members: &mut [Member], context: &mut Context) -> Result<(), Fault> {
    let gpu = context.job.gpu;
    let hung_at = context.counters.instructions.saturating_add(gpu.options.watchdog);
    loop {
        gpu.keep_running()?;
        for member in members.iter_mut().filter(|member| member.state == State::Running) {
            if context.counters.instructions > hung_at {
                let hang = format_args!("hangs: the workgroup has run over {} tuples", gpu.options.watchdog);
                return Err(program.blame(member.batch.clause, Fault::new(hang)));
            }
            member.state = member.batch.run(program, context, TIME_SLICE)?;
        }
        if members.iter().all(|member| member.state == State::Ended) {
            return Ok(());
        }
        if members.iter().all(|member| member.state != State::Running) {
            for member in members.iter_mut().filter(|member| member.state == State::AtBarrier) {
                member.batch.pass_barrier();
                member.state = State::Running;
            }
        }
    }
}
