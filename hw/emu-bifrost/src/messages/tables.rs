//! A job's state, and its tables of descriptors.

use crate::{broken, wild};
use triskel_bifrost::isa::{Rule, UNIFORM_WORDS};
use triskel_bifrost::jobs::{ALIGNMENT, Draw, LocalStorage, RendererState};
use triskel_emu::{Fault, Memory};
use triskel_gpu::layout::Reserved;

pub struct Tables {
    pub draw: Draw,
    pub state: RendererState,
    pub storage: LocalStorage,
    pub uniforms: [u32; UNIFORM_WORDS],
}

impl Tables {
    pub fn read(memory: &Memory, draw: Draw) -> Result<Tables, Fault> {
        if !(draw.wide_pointers && draw.four_components && (draw.state | draw.local_storage).is_multiple_of(ALIGNMENT))
        {
            return Err(broken(Rule::Descriptor, "the draw lacks a fixed bit, or points to state that is not aligned"));
        }
        let state = record(memory, draw.state, 0, RendererState::unpack)?;
        let storage = record(memory, draw.local_storage, 0, LocalStorage::unpack)?;
        let mut uniforms = [0; UNIFORM_WORDS];
        if state.uniform_pairs != 0 {
            let pushed = bytemuck::cast_slice_mut(&mut uniforms[..2 * usize::from(state.uniform_pairs)]);
            memory.span_at(draw.push_uniforms).read_bytes(draw.push_uniforms, pushed).map_err(wild)?;
        }
        Ok(Tables { draw, state, storage, uniforms })
    }
}

/// The record at `index` of an array.
pub fn record<T, const SIZE: usize>(
    memory: &Memory,
    array: u64,
    index: u64,
    unpack: impl FnOnce(&[u8; SIZE]) -> Result<T, Reserved>,
) -> Result<T, Fault> {
    let (address, mut bytes) = (array.wrapping_add(index * SIZE as u64), [0; SIZE]);
    memory.span_at(address).read_bytes(address, &mut bytes).map_err(wild)?;
    unpack(&bytes).map_err(|reserved| broken(Rule::Descriptor, Fault::from(reserved)))
}

/// The index, if a table of so many holds it.
pub fn within(what: &str, index: u32, count: u32) -> Result<u64, Fault> {
    match index < count {
        true => Ok(index.into()),
        false => Err(broken(Rule::Descriptor, format_args!("there is no {what} {index}: the state counts {count}"))),
    }
}
