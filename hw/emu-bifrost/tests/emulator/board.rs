//! An emulated GPU with a few buffers, on which hand-written programs run.

use std::{cell::Cell, io, sync::Arc, time::Duration};
use triskel_bifrost::isa::Program;
use triskel_bifrost::jobs::*;
use triskel_bifrost::uapi::{Buffer, Submission, create_buffer};
use triskel_drm::{Client, Syncobj};
use triskel_emu::{File, Options};
use triskel_emu_bifrost::Panfrost;
use triskel_gpu::Device;

pub struct Board {
    pub file: Arc<File>,
    pub client: Client,
    /// Its address is in uniform 0, and uniform 1 is zero.
    pub data: Buffer,
    /// Code, jobs and descriptors, and how much of it is taken.
    pub heap: Buffer,
    used: Cell<usize>,
    storage: Buffer,
}

/// A compute job. Every id is preloaded, each thread has 16 bytes of storage, and each workgroup 1024.
#[derive(Clone)]
pub struct Dispatch {
    pub size: [u32; 3],
    pub count: [u32; 3],
    /// From uniform 2 up.
    pub uniforms: Vec<u32>,
    pub draw: Draw,
    pub state: RendererState,
}

pub fn threads(count: u32) -> Dispatch {
    let state = RendererState { has_barrier: true, preloads: 0x7f80, uniform_pairs: 8, ..Default::default() };
    let draw = Draw { four_components: true, wide_pointers: true, ..Draw::default() };
    Dispatch { size: [count, 1, 1], count: [1; 3], uniforms: Vec::new(), draw, state }
}

pub fn header(kind: JobKind, index: u32, next: u64) -> JobHeader {
    JobHeader { wide_pointers: true, kind, index, next, ..JobHeader::default() }
}

/// Clauses that store r0 at word r60 of the data, and end.
pub const STORE_R0: &str = "
    clause: End
    shift r60, #0, #2.b0 ; nop
    nop ; iadd u0, t0
    nop ; store.bytes4 t1, #0";

impl Board {
    pub const DATA_BYTES: u32 = 1 << 18;

    pub fn new() -> Board {
        Board::with(Options::default())
    }

    pub fn with(options: Options) -> Board {
        let file = Arc::new(File::new(Device::MaliG52, Box::new(Panfrost::default()), options));
        let client = Client::new(file.clone());
        let [data, heap, storage] =
            [Board::DATA_BYTES, 1 << 20, 1 << 17].map(|size| create_buffer(&client, size, 0).unwrap());
        Board { file, client, data, heap, used: Cell::new(0), storage }
    }

    /// Puts bytes in GPU memory, and gives their address.
    pub fn upload(&self, bytes: &[u8]) -> u64 {
        let offset = self.used.replace((self.used.get() + bytes.len()).next_multiple_of(64));
        self.heap.mapping.write(offset, bytes);
        self.heap.address + offset as u64
    }

    pub fn assemble(&self, text: &str) -> u64 {
        let mut program: Program = text.parse().unwrap();
        program.name_messages();
        self.upload(&program.encode().unwrap())
    }

    /// The address of a job that runs the shader.
    pub fn job(&self, header: JobHeader, shader: u64, dispatch: &Dispatch) -> u64 {
        let mut uniforms = [&[self.data.address as u32, 0], &dispatch.uniforms[..]].concat();
        uniforms.resize(16, 0);
        let (thread_base, workgroup_base) = (self.storage.address, self.storage.address + (1 << 16));
        let draw = Draw {
            state: self.upload(&RendererState { shader, ..dispatch.state }.pack()),
            local_storage: self
                .upload(&LocalStorage { thread_base, workgroup_base, ..LocalStorage::new(16, 1024, 4) }.pack()),
            push_uniforms: self.upload(bytemuck::cast_slice(&uniforms)),
            ..dispatch.draw
        };
        let compute = Compute::new(dispatch.size, dispatch.count).unwrap();
        self.upload(&[&header.pack()[..], &compute.pack(), &draw.pack()].concat())
    }

    pub fn submit(&self, first_job: u64, waits: &[u32]) -> io::Result<Syncobj> {
        let done = self.client.create_syncobj(false)?;
        let buffers = &[self.data.handle];
        Submission { first_job, buffers, waits, signal: done.handle(), requirements: 0 }.submit(&self.client)?;
        Ok(done)
    }

    /// Runs a chain, and gives the message if it loses the device.
    pub fn run_chain(&self, first_job: u64) -> Result<(), String> {
        assert!(self.submit(first_job, &[]).unwrap().wait(Duration::MAX).unwrap());
        self.file.gpu().loss().map_or(Ok(()), |fault| Err(fault.to_string()))
    }

    pub fn run(&self, text: &str, dispatch: &Dispatch) -> Result<(), String> {
        self.run_chain(self.job(header(JobKind::Compute, 1, 0), self.assemble(text), dispatch))
    }

    pub fn words(&self, offset: usize, count: usize) -> Vec<u32> {
        let mut words = vec![0; count];
        self.data.mapping.read(offset, &mut words);
        words
    }

    /// Runs clauses that leave a value in r0, and gives each thread's.
    pub fn values(&self, text: &str, dispatch: &Dispatch) -> Vec<u32> {
        self.run(&format!("{text}{STORE_R0}"), dispatch).unwrap_or_else(|message| panic!("{message}"));
        self.words(0, (dispatch.size[0] * dispatch.count[0]) as usize)
    }
}
