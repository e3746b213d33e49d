//! Dispatches as PM4 packets on the compute ring. They go to the kernel in batches, so the GPU works while more are
//! encoded.

use crate::Connection;
use crate::table::Filler;
use bytemuck::{bytes_of, cast_slice};
use std::io;
use std::sync::Arc;
use std::time::Duration;
use triskel_amd::compute::{self, Denormals, FloatMode, GroupExtent, Initiator, Resources, ScratchRing};
use triskel_amd::isa::Isa;
use triskel_amd::packets::{self, Caches, DispatchDirect, EVENT_CS_PARTIAL_FLUSH, Opcode, set_registers};
use triskel_amd::uapi::{self, Engine, Submission, SyncPoint};
use triskel_compiler_api::{Abi, Program, amd};
use triskel_drm::Syncobj;
use triskel_family::{BatchMemory, Dispatch, Grid, Stream};

/// Packets are submitted once there are this many words of them.
const BATCH_WORDS: usize = 8 << 10;
const INDIRECT_BUFFER_ALIGNMENT: u64 = 256;
/// The scratch ring holds as many waves as fit in this size, within `RING_WAVES`.
const RING_BYTES: u32 = 64 << 20;
/// From those of the largest workgroup to all that the largest GPU runs.
const RING_WAVES: [u32; 2] = [32, 2560];

pub struct Commands {
    connection: Arc<Connection>,
    context: u32,
    /// Every buffer is always valid, so no submission lists any. They only must stay alive.
    batch: BatchMemory,
    packets: Vec<u32>,
    /// Signals when the last submission has ended.
    last: Syncobj,
    busy: bool,
    /// Dispatches may be running that no barrier has followed.
    unordered: bool,
    /// The bytes of scratch that each wave of those has, or zero.
    wave_bytes: u32,
}

impl Commands {
    pub fn new(connection: Arc<Connection>) -> io::Result<Commands> {
        Ok(Commands {
            batch: BatchMemory::new(connection.clone()),
            packets: Vec::new(),
            last: connection.client.create_syncobj(true)?,
            busy: false,
            unordered: false,
            wave_bytes: 0,
            context: uapi::create_context(&connection.client)?,
            connection,
        })
    }

    /// A submission inherits no state, and its caches may hold what the host has since changed.
    fn start_batch(&mut self) {
        packets::acquire(&mut self.packets, self.connection.generation, Caches::All);
        set_registers(&mut self.packets, compute::RESOURCE_LIMITS, &[0; 4]);
        compute::UNIT_MASKS.into_iter().for_each(|mask| set_registers(&mut self.packets, mask, &[u8::MAX; 4]));
        if self.connection.generation == triskel_amd::Generation::Gfx10 {
            set_registers(&mut self.packets, compute::SHARED_VGPRS, &[0; 4]);
        }
    }

    /// The kernel's fence waits for the dispatches, and writes the caches back.
    fn submit(&mut self) -> io::Result<()> {
        if self.packets.is_empty() {
            return Ok(());
        }
        self.barrier();
        packets::pad(&mut self.packets);
        let address = self.batch.arena.upload(&self.packets, INDIRECT_BUFFER_ALIGNMENT)?;
        let words = self.packets.drain(..).len() as u32;
        let signal = [SyncPoint { handle: self.last.handle(), ..SyncPoint::default() }];
        let submission = Submission {
            context: self.context,
            engine: Engine::Compute,
            address,
            words,
            buffers: &[],
            wait: &[],
            signal: &signal,
        };
        submission.submit(&self.connection.client)?;
        self.busy = true;
        Ok(())
    }

    /// Gives the ring's address.
    fn set_scratch(&mut self, wave_bytes: u32) -> io::Result<u64> {
        if wave_bytes == 0 {
            return Ok(0);
        }
        // Waves with shares of different sizes would overlap.
        if ![0, wave_bytes].contains(&self.wave_bytes) {
            self.barrier();
        }
        self.wave_bytes = wave_bytes;
        let waves = (RING_BYTES / wave_bytes).clamp(RING_WAVES[0], RING_WAVES[1]);
        set_registers(&mut self.packets, compute::SCRATCH_RING, &ScratchRing { waves, wave_bytes }.pack());
        Ok(self.batch.scratch.get(u64::from(waves) * u64::from(wave_bytes))?.address())
    }

    fn set_program(&mut self, isa: Isa, program: &Program, abi: &amd::Abi, code: u64) {
        let denormals_32 = if abi.keeps_denormals { Denormals::All } else { Denormals::None };
        let [float_mode] = FloatMode { denormals_32, denormals_16_64: Denormals::All, ..FloatMode::default() }.pack();
        let resources = Resources {
            float_mode,
            user_data: abi.user_sgprs,
            group_ids: abi.workgroup_ids.iter().rev().fold(0, |bits, &loaded| bits << 1 | u32::from(loaded)),
            local_ids: abi.local_ids,
            ..Resources::new(isa, abi.vgprs, abi.sgprs, program.shared_bytes, abi.scratch_bytes > 0)
        };
        let extents = program.workgroup_size.map(|full| GroupExtent { full, partial: 0 }.pack());
        set_registers(&mut self.packets, compute::PROGRAM, bytes_of(&(code >> 8)));
        set_registers(&mut self.packets, compute::RESOURCES, &resources.pack(isa));
        set_registers(&mut self.packets, compute::GROUP_EXTENT, extents.as_flattened());
    }
}

impl Stream for Commands {
    fn batch(&mut self) -> &mut BatchMemory {
        &mut self.batch
    }

    fn dispatch(&mut self, dispatch: &Dispatch, grid: Grid) -> io::Result<()> {
        let (program, generation) = (&dispatch.shader.program, self.connection.generation);
        let Abi::Amd(abi) = &program.abi else { return Err(io::Error::other("the program is for another GPU")) };
        let (code, wave32) = (dispatch.shader.code(&*self.connection)?, program.subgroup_size == 32);
        if self.packets.is_empty() {
            self.start_batch();
        }
        let scratch = self.set_scratch(abi.scratch_bytes)?;
        self.set_program(Isa::new(generation, wave32), program, abi, code.block.address());
        let filler = Filler {
            generation,
            arena: &mut self.batch.arena,
            dispatch,
            workgroups: grid.count,
            scratch,
            constant_data: code.constant_data,
        };
        set_registers(&mut self.packets, compute::USER_DATA, cast_slice(&filler.upload(abi)?));
        set_registers(&mut self.packets, compute::START, cast_slice(&grid.base));
        let [x, y, z] = [0, 1, 2].map(|axis| grid.base[axis] + grid.count[axis]);
        let initiator = Initiator { enable: true, any_order: true, wave32, ..Initiator::default() };
        packets::emit(&mut self.packets, Opcode::DispatchDirect, &DispatchDirect { x, y, z, initiator }.pack());
        self.unordered = true;
        if self.packets.len() >= BATCH_WORDS { self.submit() } else { Ok(()) }
    }

    fn barrier(&mut self) {
        if std::mem::take(&mut self.unordered) {
            packets::emit(&mut self.packets, Opcode::EventWrite, &EVENT_CS_PARTIAL_FLUSH.pack());
            packets::acquire(&mut self.packets, self.connection.generation, Caches::Shader);
            self.wave_bytes = 0;
        }
    }

    fn wait(&mut self) -> io::Result<()> {
        self.submit()?;
        if std::mem::take(&mut self.busy) {
            self.last.wait(Duration::MAX)?;
            if uapi::was_reset(&self.connection.client, self.context)? {
                return Err(io::Error::other("a job hung or faulted, and the GPU was reset"));
            }
        }
        Ok(())
    }
}

impl Drop for Commands {
    fn drop(&mut self) {
        // Closing the device frees the context too.
        _ = uapi::free_context(&self.connection.client, self.context);
    }
}
