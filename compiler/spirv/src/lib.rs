//! Translates one entry point of a SPIR-V module to the IR.
//!
//! One quick scan finds the functions, blocks and decorations. One walk then builds the shader: it follows calls,
//! splits composites into words, and never reads a block that the builder finds unreachable.
//!
//! Any sequence of words gives either a valid shader or an error, in bounded time and memory.

#![forbid(unsafe_code)]

#[macro_use]
mod error;

mod arithmetic;
mod composite;
mod control;
mod declarations;
mod decorations;
mod image;
mod limits;
mod memory;
mod module;
mod plan;
mod subgroup;
mod translator;
mod types;
mod values;

use module::Module;
use spirv::ExecutionModel;
use triskel_compiler_api::{Error, Source};
use triskel_ir::Shader;

/// What the device and the pipeline decide about a translation.
#[derive(Clone, Debug)]
pub struct Config {
    /// A power of two, at most 64.
    pub subgroup_size: u32,
    /// Keep each access to a uniform or storage buffer within the first 16 bytes or the bound range.
    pub robust_buffer_access: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    pub name: String,
    pub stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Vertex,
    Fragment,
    Compute,
    Other,
}

/// Gives the compute shader that `source` names: specialized, inlined, scalar and in SSA form.
pub fn translate(source: &Source, config: &Config) -> Result<Shader, Error> {
    let module = Module::scan(source.spirv).map_err(|error| *error)?;
    translator::translate(&module, source, config).map_err(|error| *error)
}

/// Lists a module's entry points.
pub fn reflect(spirv: &[u32]) -> Result<Vec<EntryPoint>, Error> {
    let module = Module::scan(spirv).map_err(|error| *error)?;
    let describe = |entry: module::EntryPoint| EntryPoint {
        name: entry.name,
        stage: match entry.model {
            ExecutionModel::Vertex => Stage::Vertex,
            ExecutionModel::Fragment => Stage::Fragment,
            ExecutionModel::GLCompute => Stage::Compute,
            _ => Stage::Other,
        },
    };
    Ok(module.entry_points.into_iter().map(describe).collect())
}

impl Default for Config {
    fn default() -> Config {
        Config { subgroup_size: 16, robust_buffer_access: false }
    }
}
