//! Fills in a program's uniform stream for one dispatch, and uploads what the stream points to.

use rustc_hash::FxHashMap;
use std::io;
use triskel_compiler_api::v3d::{Slot, Uniform};
use triskel_family::{Arena, BUFFER_ALIGNMENT, Dispatch, Grid};
use triskel_v3d::tmu::Config1;

/// Enough for a texture state and for a sampler state.
const STATE_ALIGNMENT: u64 = 32;

/// Where the program's own memory is.
#[derive(Clone, Copy)]
pub struct Addresses {
    pub shared: u64,
    pub spills: u64,
    pub constant_data: u64,
}

/// Gives the stream's address, and that of each buffer and image that it names.
pub fn upload(
    arena: &mut Arena,
    uniforms: &[Uniform],
    dispatch: &Dispatch,
    grid: Grid,
    addresses: Addresses,
) -> io::Result<(u64, Vec<u64>)> {
    let mut filler = Filler { arena, dispatch, grid, addresses, uploaded: FxHashMap::default(), named: Vec::new() };
    let words = uniforms.iter().map(|&uniform| filler.word(uniform)).collect::<io::Result<Vec<_>>>()?;
    Ok((filler.arena.upload(&words, 4)?, filler.named))
}

struct Filler<'a> {
    arena: &'a mut Arena,
    dispatch: &'a Dispatch<'a>,
    grid: Grid,
    addresses: Addresses,
    /// A stream names a thing once for each use.
    uploaded: FxHashMap<Thing, u32>,
    named: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Thing {
    PushConstants,
    Buffer(Slot),
    Texture(Slot),
    Sampler(Slot),
}

impl Filler<'_> {
    fn word(&mut self, uniform: Uniform) -> io::Result<u32> {
        let bindings = self.dispatch.bindings;
        Ok(match uniform {
            Uniform::Constant(word) => word,
            Uniform::PushConstant(index) => self.dispatch.push_constants.get(index as usize).copied().unwrap_or(0),
            Uniform::PushConstantAddress => self.address(Thing::PushConstants)?,
            Uniform::BufferAddress(slot, offset) => self.address(Thing::Buffer(slot))?.wrapping_add(offset),
            Uniform::BufferSize(slot) => bindings.descriptor(slot).buffer_size() as u32,
            Uniform::TextureState(slot, bits) => self.address(Thing::Texture(slot))? | bits,
            Uniform::SamplerState(slot, _, bits) => self.address(Thing::Sampler(slot))? | bits,
            Uniform::ImageSize(slot, axis) => bindings.descriptor(slot).image_size()[usize::from(axis)],
            Uniform::ImageLayers(slot) => bindings.descriptor(slot).image_layers(),
            Uniform::ImageLevels(slot) => bindings.descriptor(slot).image_levels(),
            Uniform::ImageSamples(_) => 1,
            Uniform::ImageFormat(slot) => {
                let format = bindings.descriptor(slot).texture().and_then(|texture| texture.view.format.storage);
                format.map_or(0, |format| format as u32)
            }
            Uniform::WorkgroupCount(axis) => self.grid.count[usize::from(axis)],
            Uniform::WorkgroupBase(axis) => self.grid.base[usize::from(axis)],
            Uniform::SharedAddress => self.addresses.shared as u32,
            Uniform::SpillAddress => self.addresses.spills as u32,
            Uniform::ConstantDataAddress(offset) => (self.addresses.constant_data as u32).wrapping_add(offset),
        })
    }

    /// A sampler's comes with the bit for unnormalised coordinates. A missing descriptor's is that of an empty state.
    fn address(&mut self, thing: Thing) -> io::Result<u32> {
        if let Some(&address) = self.uploaded.get(&thing) {
            return Ok(address);
        }
        let mut descriptor = |slot| {
            let descriptor = self.dispatch.bindings.descriptor(slot);
            self.named.extend(descriptor.memory_address());
            descriptor
        };
        let mut state = |words: Option<&[u32]>| self.arena.upload(words.unwrap_or(&[0; 6]), STATE_ALIGNMENT);
        let address = match thing {
            Thing::Texture(slot) => state(descriptor(slot).texture().map(|texture| &*texture.state))? as u32,
            Thing::Sampler(slot) => {
                let descriptor = descriptor(slot);
                let sampler_state = state(descriptor.sampler().map(|sampler| &*sampler.state))? as u32;
                let unnormalized = descriptor.sampler().is_some_and(|sampler| sampler.unnormalized);
                u32::from_le_bytes(Config1 { sampler_state, unnormalized, ..Config1::default() }.pack())
            }
            Thing::Buffer(slot) => descriptor(slot).buffer_address(self.arena)? as u32,
            Thing::PushConstants => self.arena.upload(self.dispatch.push_constants, BUFFER_ALIGNMENT)? as u32,
        };
        self.uploaded.insert(thing, address);
        Ok(address)
    }
}
