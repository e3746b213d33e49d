//! The compute dispatcher. Each worker runs one workgroup at a time, its waves in turn from barrier to barrier.

use crate::shader::{Allocation, Launch, Program, Stop, Unit, Wave};
use crate::{Job, commands::Registers};
use std::sync::Arc;
use triskel_amd::{compute::*, isa::Isa};
use triskel_emu::{Counters, Fault};

/// `numbers` are those of the packet.
pub fn run(job: Job, registers: &Registers, numbers: [u32; 3], initiator: Initiator) -> Result<(), Fault> {
    let axes = [0, 1, 2].map(|axis| Axis::new(registers, axis, numbers[axis as usize], initiator));
    let axes = [axes[0].clone()?, axes[1].clone()?, axes[2].clone()?];
    let groups =
        axes.iter().fold(u64::from(initiator.enable), |groups, axis| groups.saturating_mul(axis.groups.into()));
    if groups == 0 {
        return Ok(());
    }
    let dispatch = Dispatch::new(job, registers, axes, Isa::new(job.generation, initiator.wave32))?;
    job.gpu.in_parallel(groups, dispatch.most_groups_at_once(), |worker, items| {
        let mut unit = Unit::new(job, dispatch.launch);
        let mut waves: Vec<Wave> = (0..dispatch.waves).map(|_| Wave::new(dispatch.launch.allocation)).collect();
        let mut local_ids = LocalIds::default();
        let outcome = items.into_iter().try_for_each(|group| {
            let started = dispatch.start(group, worker as u32, &mut local_ids, &mut waves);
            unit.start_group();
            run_group(job, &dispatch.program, &mut unit, &mut waves[..started])
        });
        job.gpu.count(unit.counters);
        outcome
    });
    job.gpu.keep_running()
}

#[derive(Clone, Copy)]
struct Axis {
    first: u32,
    groups: u32,
    /// The invocations in a workgroup, and in the last one.
    extent: u32,
    last_extent: u32,
}

impl Axis {
    fn new(registers: &Registers, axis: u32, number: u32, initiator: Initiator) -> Result<Axis, Fault> {
        let GroupExtent { full, partial } = GroupExtent::unpack(&registers.record(GROUP_EXTENT + 4 * axis))?;
        let first = if initiator.start_at_zero { 0 } else { registers.word(START + 4 * axis) };
        let (end, rest) = match initiator.counts_invocations {
            true => (number.div_ceil(full.max(1)), number % full.max(1)),
            false => (number, if initiator.partial_groups { partial.min(full) } else { 0 }),
        };
        Ok(Axis {
            first,
            groups: end.saturating_sub(first),
            extent: full,
            last_extent: if rest == 0 { full } else { rest },
        })
    }
}

struct Dispatch {
    axes: [Axis; 3],
    resources: Resources,
    ring: ScratchRing,
    user_data: Vec<u32>,
    launch: Launch,
    /// In a full workgroup.
    waves: u32,
    program: Arc<Program>,
}

/// The x, y and z of every invocation in a workgroup of some extent.
#[derive(Default)]
struct LocalIds {
    extent: [u32; 3],
    ids: [Vec<u32>; 3],
}

impl LocalIds {
    fn new(extent @ [width, height, depth]: [u32; 3]) -> LocalIds {
        let along = |stride: u32, size: u32| (0..width * height * depth).map(|index| index / stride % size).collect();
        LocalIds { extent, ids: [along(1, width), along(width, height), along(width * height, depth)] }
    }
}

impl Dispatch {
    fn new(job: Job, registers: &Registers, axes: [Axis; 3], isa: Isa) -> Result<Dispatch, Fault> {
        let require = |holds: bool, message: &str| if holds { Ok(()) } else { Err(Fault::new(message)) };
        let resources = Resources::unpack(isa, &registers.record(RESOURCES))?;
        let ring = if resources.scratch {
            ScratchRing::unpack(&registers.record(SCRATCH_RING))?
        } else {
            ScratchRing::default()
        };
        let invocations: u64 = axes.iter().map(|axis| u64::from(axis.extent)).product();
        require((1..=MAX_INVOCATIONS.into()).contains(&invocations), "a workgroup must have 1 to 1024 invocations")?;
        let waves = (invocations as u32).div_ceil(isa.lanes());

        let vgprs = resources.vgpr_units * isa.vgpr_unit();
        let shared_vgprs = if isa == Isa::Gfx10Wave64 { 8 * (registers.word(SHARED_VGPRS) & 15) } else { 0 };
        let sgprs = isa.generation().pick((8 * resources.sgpr_units).next_multiple_of(16), isa.sgprs());
        let simds = if isa == Isa::Gfx9 || resources.wgp_mode { 4 } else { 2 };
        require(vgprs + shared_vgprs <= 256, "a wave cannot have more than 256 VGPRs")?;
        require(
            vgprs <= isa.vgprs_for(waves.div_ceil(simds)),
            "the VGPRs of a workgroup's waves do not fit on a compute unit",
        )?;
        require(resources.lds_bytes <= MAX_LDS_BYTES, "a workgroup cannot have more than 64 KiB of LDS")?;
        require(resources.user_data <= MAX_USER_DATA && resources.local_ids <= 3, "a wave cannot have so many inputs")?;
        require(!resources.scratch || waves <= ring.waves, "the scratch ring has fewer waves than a workgroup")?;
        require(isa == Isa::Gfx9 || resources.memory_ordered, "loads out of order (no MEM_ORDERED) are not emulated")?;

        let allocation = Allocation { isa, vgprs, shared_vgprs, sgprs };
        let launch = Launch {
            allocation,
            float_mode: resources.float_mode,
            dx10_clamp: resources.dx10_clamp,
            lds_bytes: resources.lds_bytes.next_multiple_of(isa.generation().pick(512, 1024)),
            scratch_bytes: ring.wave_bytes / isa.lanes(),
            border_colours: registers.address(BORDER_COLOURS),
        };
        let code = registers.address(PROGRAM);
        let user_data = (0..resources.user_data).map(|index| registers.word(USER_DATA + 4 * index)).collect();
        Ok(Dispatch {
            axes,
            resources,
            ring,
            user_data,
            launch,
            waves,
            program: job.programs.get(job, allocation, code, code)?,
        })
    }

    fn most_groups_at_once(&self) -> usize {
        if self.resources.scratch { (self.ring.waves / self.waves) as usize } else { usize::MAX }
    }

    /// Gives waves the inputs of a workgroup, and tells how many it has.
    fn start(&self, mut group: u64, worker: u32, local_ids: &mut LocalIds, waves: &mut [Wave]) -> usize {
        let (mut ids, mut extent) = ([0; 3], [0; 3]);
        for (index, axis) in self.axes.iter().enumerate() {
            let place = (group % u64::from(axis.groups)) as u32;
            group /= u64::from(axis.groups);
            ids[index] = axis.first + place;
            extent[index] = if place + 1 == axis.groups { axis.last_extent } else { axis.extent };
        }
        if local_ids.extent != extent {
            *local_ids = LocalIds::new(extent);
        }
        let (invocations, lanes) = (local_ids.ids[0].len(), self.launch.allocation.isa.lanes() as usize);
        let count = invocations.div_ceil(lanes);
        let resources = &self.resources;
        for (index, wave) in (0..).zip(&mut waves[..count]) {
            let size = SizeWord { waves: count as u32, ordered_wave: index, wave: index, first: index == 0 };
            let group_ids = (0..3).filter(|axis| resources.group_ids >> axis & 1 != 0).map(|axis| ids[axis]);
            let size_word = resources.size_word.then(|| u32::from_le_bytes(size.pack()));
            let scratch_offset =
                resources.scratch.then(|| (worker * self.waves + index).wrapping_mul(self.ring.wave_bytes));
            let sgprs = self.user_data.iter().copied().chain(group_ids).chain(size_word).chain(scratch_offset);
            let own = index as usize * lanes..invocations.min((index as usize + 1) * lanes);
            let vgprs = local_ids.ids[..resources.local_ids as usize].iter().map(|ids| &ids[own.clone()]);
            wave.start(&self.program, &self.launch, sgprs, vgprs, own.len());
        }
        count
    }
}

fn run_group(job: Job, program: &Program, unit: &mut Unit, waves: &mut [Wave]) -> Result<(), Fault> {
    let Counters { instructions: before, .. } = unit.counters;
    let everyone = u64::MAX >> (64 - waves.len());
    let (mut ended, mut waiting) = (0, 0);
    while ended != everyone {
        for (index, wave) in waves.iter_mut().enumerate() {
            if (ended | waiting) >> index & 1 != 0 {
                continue;
            }
            match wave.run(program, unit)? {
                Stop::End => ended |= 1 << index,
                Stop::Barrier => waiting |= 1 << index,
                Stop::Yield => {}
            }
            if unit.counters.instructions - before > job.gpu.options.watchdog {
                let hung = format_args!("the workgroup has not ended after {} instructions", job.gpu.options.watchdog);
                return Err(Fault::new(hung).within(wave.place(program)));
            }
        }
        job.gpu.keep_running()?;
        if ended | waiting == everyone {
            waiting = 0;
        }
    }
    Ok(())
}
