//! A minimal driver.

use std::{cell::Cell, sync::Arc, time::Duration};
use triskel_amd::isa::{Isa, llvm};
use triskel_amd::{Generation, compute::*, packets, packets::*, uapi, uapi::Engine};
use triskel_drm::{Client, Mapping, Syncobj};
use triskel_emu::{File, Options};
use triskel_emu_amd::Amdgpu;

pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Board {
    pub isa: Isa,
    pub file: Arc<File>,
    pub drm: Client,
    pub context: u32,
    next_address: Cell<u64>,
}

pub struct Memory {
    pub handle: u32,
    pub address: u64,
    mapping: Mapping,
}

impl Memory {
    pub fn words(&self, count: usize) -> Vec<u32> {
        let mut words = vec![0; count];
        self.mapping.read(0, &mut words);
        words
    }

    pub fn set(&self, first: usize, words: &[u32]) {
        self.mapping.write(4 * first, words);
    }

    pub fn pointer(&self) -> [u32; 2] {
        bytemuck::cast(self.address)
    }
}

/// One dispatch along x.
#[derive(Clone)]
pub struct Work {
    pub groups: u32,
    pub invocations: u32,
    /// The workgroup's id follows them, and then the scratch offset.
    pub user_data: Vec<u32>,
    pub resources: Resources,
    pub scratch: ScratchRing,
    pub shared_vgprs: u32,
}

impl Board {
    pub fn new(isa: Isa) -> Board {
        Board::with(isa, Options::default())
    }

    pub fn with(isa: Isa, options: Options) -> Board {
        let generation = isa.generation();
        let file = Arc::new(File::new(generation.device(), Box::new(Amdgpu::new(generation)), options));
        let drm = Client::new(file.clone());
        let context = uapi::create_context(&drm).unwrap();
        Board { isa, file, drm, context, next_address: Cell::new(0xffff_8000_0010_0000) }
    }

    pub fn generation(&self) -> Generation {
        self.isa.generation()
    }

    pub fn allocate(&self, size: u64, flags: u64) -> Memory {
        let (size, address) = (size.next_multiple_of(4096), self.next_address.get());
        self.next_address.set((address + size + 1).next_multiple_of(1 << 16));
        let handle = uapi::create_buffer(&self.drm, size, 4096, uapi::DOMAIN_GTT, flags).unwrap();
        uapi::bind(&self.drm, uapi::VA_MAP, handle, address, size).unwrap();
        Memory { handle, address, mapping: uapi::map_buffer(&self.drm, handle, size as usize).unwrap() }
    }

    /// With at least a page of zeros after the words.
    pub fn upload(&self, words: &[u32]) -> Memory {
        let memory = self.allocate(4 * words.len() as u64 + 4096, uapi::CREATE_ALWAYS_VALID);
        memory.set(0, words);
        memory
    }

    /// One wave, with ample registers.
    pub fn work(&self, user_data: &[u32]) -> Work {
        let resources = Resources::new(self.isa, 64, 64, 0, false);
        let (invocations, user_data) = (self.isa.lanes(), user_data.to_vec());
        Work { groups: 1, invocations, user_data, resources, scratch: ScratchRing::default(), shared_vgprs: 0 }
    }

    /// `VCC`, `EXEC` and `_MASK` stand for what the wave size calls for.
    pub fn assemble(&self, source: &str) -> Vec<u32> {
        let [vcc, exec, mask] =
            if self.isa.lanes() == 32 { ["vcc_lo", "exec_lo", "_b32"] } else { ["vcc", "exec", "_b64"] };
        let source = source.replace("VCC", vcc).replace("EXEC", exec).replace("_MASK", mask).replace(';', "\n");
        llvm::assemble(self.isa, &source).unwrap_or_else(|error| panic!("{:?}: {error}", self.isa))
    }

    /// Sets the registers for a dispatch, and gives its initiator.
    pub fn prepare(&self, stream: &mut Vec<u32>, code: u64, work: &Work) -> Initiator {
        let resources = Resources { user_data: work.user_data.len() as u32, group_ids: 1, ..work.resources };
        set_registers(stream, PROGRAM, &(code >> 8).to_le_bytes());
        set_registers(stream, RESOURCES, &resources.pack(self.isa));
        set_registers(stream, GROUP_EXTENT, bytemuck::cast_slice(&[work.invocations, 1, 1]));
        set_registers(stream, USER_DATA, bytemuck::cast_slice(&work.user_data));
        set_registers(stream, SCRATCH_RING, &work.scratch.pack());
        set_registers(stream, SHARED_VGPRS, &(work.shared_vgprs / 8).to_le_bytes());
        Initiator { enable: true, start_at_zero: true, wave32: self.isa.lanes() == 32, ..Initiator::default() }
    }

    /// Runs a shader, to which `s_endpgm` is added.
    pub fn run(&self, source: &str, work: &Work) -> Result<(), String> {
        self.run_at(self.upload(&self.assemble(&format!("{source}; s_endpgm"))).address, work)
    }

    pub fn run_at(&self, code: u64, work: &Work) -> Result<(), String> {
        let mut stream = Vec::new();
        let initiator = self.prepare(&mut stream, code, work);
        emit(&mut stream, Opcode::DispatchDirect, &DispatchDirect { x: work.groups, y: 1, z: 1, initiator }.pack());
        self.execute(Engine::Compute, stream)
    }

    pub fn submit(
        &self,
        engine: Engine,
        mut stream: Vec<u32>,
        buffers: &[u32],
        wait: &[uapi::SyncPoint],
    ) -> std::io::Result<Syncobj> {
        packets::pad(&mut stream);
        let (address, words, done) =
            (self.upload(&stream).address, stream.len() as u32, self.drm.create_syncobj(false)?);
        let signal = &[uapi::SyncPoint { handle: done.handle(), ..Default::default() }];
        uapi::Submission { context: self.context, engine, address, words, buffers, wait, signal }
            .submit(&self.drm)
            .map(|_| done)
    }

    /// Gives the message of the loss, if the device is lost.
    pub fn finish(&self, done: Syncobj) -> Result<(), String> {
        assert!(done.wait(PATIENCE).unwrap());
        self.file.gpu().loss().map_or(Ok(()), |fault| Err(fault.to_string()))
    }

    pub fn execute(&self, engine: Engine, stream: Vec<u32>) -> Result<(), String> {
        self.finish(self.submit(engine, stream, &[], &[]).unwrap())
    }

    /// What a shader leaves in v1 of each lane. It starts with the lane's number in v0, and `user_data` from s4 on.
    pub fn lanes(&self, source: &str, user_data: &[u32]) -> Vec<u32> {
        self.lanes_with(source, user_data, |_| {})
    }

    pub fn lanes_with(&self, source: &str, user_data: &[u32], adjust: impl FnOnce(&mut Work)) -> Vec<u32> {
        let output = self.upload(&[]);
        let mut work = self.work(&[&output.pointer(), &[0, 0], user_data].concat());
        adjust(&mut work);
        let save = "s_waitcnt 0; s_mov_MASK EXEC, -1; v_lshlrev_b32 v0, 2, v0; global_store_dword v0, v1, s[0:1]";
        self.run(&format!("{source}; {save}"), &work).unwrap_or_else(|fault| panic!("{:?}: {fault}", self.isa));
        output.words(work.invocations as usize)
    }
}

pub fn words<const BYTES: usize>(record: [u8; BYTES]) -> Vec<u32> {
    record.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect()
}
