//! Compiles SPIR-V to machine code and statistics.
//!
//! ```no_run
//! use triskel_compiler::{Device, Options, Source, compile, disassemble};
//!
//! # let spirv: Vec<u32> = Vec::new();
//! let source = Source { spirv: &spirv, entry: "main", specialization: &[] };
//! let program = compile(Device::Rpi5, &source, &Options::default())?;
//! println!("{} threads\n{}", program.statistic("Thread Count").unwrap(), disassemble(Device::Rpi5, &program));
//! # Ok::<(), triskel_compiler::Error>(())
//! ```

#![forbid(unsafe_code)]

pub use triskel_compiler_api::*;
pub use triskel_gpu::Device;
pub use triskel_ir as ir;
pub use triskel_spirv::{EntryPoint, reflect as entry_points};

use triskel_amd::Generation;
use triskel_amd::isa::Isa;
use triskel_backend::timed;
use triskel_v3d::Version;

/// The back end for a device.
enum Target {
    V3d(Version),
    Bifrost,
    Amd(Generation),
}

impl Target {
    fn of(device: Device) -> Target {
        match device {
            Device::Rpi4 => Target::V3d(Version::V42),
            Device::Rpi5 => Target::V3d(Version::V71),
            Device::Vega10 => Target::Amd(Generation::Gfx9),
            Device::SteamDeck => Target::Amd(Generation::Gfx10),
            Device::MaliG52 => Target::Bifrost,
        }
    }
}

pub fn compile(device: Device, source: &Source, options: &Options) -> Result<Program, Error> {
    let (subgroup_size, checks_bounds) = match Target::of(device) {
        Target::V3d(_) => (triskel_compiler_v3d::LANES, false),
        Target::Bifrost => (triskel_compiler_bifrost::LANES, false),
        Target::Amd(generation) => (triskel_compiler_amd::subgroup_size(generation, options)?, true),
    };
    let config =
        triskel_spirv::Config { subgroup_size, robust_buffer_access: options.robust_buffer_access && !checks_bounds };
    let shader = timed("translate", || triskel_spirv::translate(source, &config))?;
    compile_ir(device, &shader, options)
}

/// Compiles a shader that was made with [`ir::Builder`].
pub fn compile_ir(device: Device, shader: &ir::Shader, options: &Options) -> Result<Program, Error> {
    match Target::of(device) {
        Target::V3d(version) => triskel_compiler_v3d::compile(version, shader, options),
        Target::Bifrost => triskel_compiler_bifrost::compile(shader, options),
        Target::Amd(generation) => triskel_compiler_amd::compile(generation, shader, options),
    }
}

/// The program's code as text, an instruction to a line.
pub fn disassemble(device: Device, program: &Program) -> String {
    match Target::of(device) {
        Target::V3d(version) => {
            let words: Vec<u64> = program.code.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
            triskel_v3d::qpu::disassemble(version, &words)
        }
        Target::Bifrost => match triskel_bifrost::isa::Program::decode(&program.code) {
            Ok((clauses, _)) => clauses.to_string(),
            Err(violation) => violation.to_string(),
        },
        Target::Amd(generation) => {
            let words: Vec<u32> = program.code.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
            triskel_amd::isa::disassemble(Isa::new(generation, program.subgroup_size == 32), &words)
        }
    }
}
