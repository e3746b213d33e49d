//! An emulated GPU with a few buffers, on which hand-written programs run.

use std::{io, sync::Arc, time::Duration};
use triskel_drm::{Client, Syncobj};
use triskel_emulator::{File, Options};
use triskel_v3d::uapi::{Buffer, Submission, create_buffer};
use triskel_v3d::{Version, dispatch::Dispatch, qpu};

pub const FOREVER: Duration = Duration::MAX;

/// The start of the final section, and the end of the program.
pub const END: &str = "nop ; nop ; thrsw\nnop ; nop ; thrsw\nnop\nnop ; nop ; thrsw\nnop\nnop";

/// Loads the word at the next uniform's address into rf5.
pub const LOAD: &str = "nop ; nop ; ldunifrf.rf4\nnop ; mov tmua, rf4 ; thrsw\nnop\nnop\nnop ; nop ; ldtmu.rf5";

pub struct Board {
    pub version: Version,
    pub file: Arc<File>,
    pub client: Client,
    pub code: Buffer,
    uniforms: Buffer,
    pub data: Buffer,
}

impl Board {
    pub const DATA_BYTES: u32 = 1 << 20;

    pub fn new(version: Version) -> Board {
        Board::with(version, Options::default())
    }

    pub fn with(version: Version, options: Options) -> Board {
        let file = Arc::new(triskel_emulator::open_file(version.device(), options));
        let client = Client::new(file.clone());
        let [code, uniforms, data] = [4096, 4096, Board::DATA_BYTES].map(|size| create_buffer(&client, size).unwrap());
        Board { version, file, client, code, uniforms, data }
    }

    /// Queues the program that is in `code`, and gives the syncobj of its end.
    pub fn launch(&self, uniforms: &[u32], dispatch: Dispatch, waits: &[u32]) -> io::Result<Syncobj> {
        self.uniforms.mapping.write(0, uniforms);
        let dispatch = Dispatch { code: self.code.address, uniforms: self.uniforms.address, ..dispatch };
        let (done, buffers) =
            (self.client.create_syncobj(false)?, [&self.code, &self.uniforms, &self.data].map(|it| it.handle));
        Submission { buffers: &buffers, waits, signals: &[done.handle()] }
            .dispatch(&self.client, dispatch.pack(self.version))?;
        Ok(done)
    }

    pub fn assemble(&self, text: &str) {
        self.code.mapping.write(0, &qpu::assemble(self.version, &format!("{text}\n{END}")).unwrap());
    }

    /// Runs a program with [`END`] appended, and gives the message if it loses the device.
    pub fn run(&self, text: &str, uniforms: &[u32], dispatch: Dispatch) -> Result<(), String> {
        self.assemble(text);
        self.finish(&self.launch(uniforms, dispatch, &[]).unwrap())
    }

    pub fn finish(&self, done: &Syncobj) -> Result<(), String> {
        assert!(done.wait(FOREVER).unwrap());
        self.file.gpu().loss().map_or(Ok(()), |fault| Err(fault.to_string()))
    }

    pub fn words(&self, offset: usize, count: usize) -> Vec<u32> {
        let mut words = vec![0; count];
        self.data.mapping.read(offset, &mut words);
        words
    }
}

pub fn one_thread() -> Dispatch {
    Dispatch::new([1; 3], 16)
}
