//! Fills in a program's push uniforms for one dispatch, and uploads what they point to.

use std::io;
use triskel_compiler_api::bifrost::{Abi, Uniform};
use triskel_family::{Arena, BUFFER_ALIGNMENT, Descriptor, Dispatch, Grid, Slot};

pub struct Uploaded {
    pub address: u64,
    /// The words that are still to be copied from buffers: each one's address, and where it goes.
    pub missing: Vec<[u32; 2]>,
}

pub fn upload(
    arena: &mut Arena,
    abi: &Abi,
    dispatch: &Dispatch,
    grid: Grid,
    constant_data: u64,
) -> io::Result<Uploaded> {
    let mut filler = Filler { arena, dispatch, grid, constant_data, overflow: 0, inline_blocks: Vec::new() };
    filler.overflow = filler.upload(&abi.overflow)?;
    let address = filler.upload(&abi.uniforms)?;
    let source = |uniform: &Uniform| {
        let Uniform::BufferWord(slot, offset) = *uniform else { return None };
        let Descriptor::Buffer(range) = dispatch.bindings.descriptor(slot) else { return None };
        (u64::from(offset) < range.size).then(|| range.address as u32 + offset)
    };
    let places = abi.uniforms.iter().zip((address as u32..).step_by(4));
    Ok(Uploaded { address, missing: places.filter_map(|(uniform, to)| Some([source(uniform)?, to])).collect() })
}

struct Filler<'a> {
    arena: &'a mut Arena,
    dispatch: &'a Dispatch<'a>,
    grid: Grid,
    constant_data: u64,
    overflow: u64,
    /// Those that have been uploaded.
    inline_blocks: Vec<(Slot, u64)>,
}

impl Filler<'_> {
    fn upload(&mut self, uniforms: &[Uniform]) -> io::Result<u64> {
        let words = uniforms.iter().map(|&uniform| self.word(uniform)).collect::<io::Result<Vec<u32>>>()?;
        self.arena.upload(&words, BUFFER_ALIGNMENT)
    }

    fn word(&mut self, uniform: Uniform) -> io::Result<u32> {
        let Dispatch { shader, bindings, push_constants, .. } = *self.dispatch;
        Ok(match uniform {
            Uniform::Constant(word) => word,
            Uniform::PushConstant(index) => push_constants.get(index as usize).copied().unwrap_or(0),
            Uniform::PushConstantAddress => self.arena.upload(push_constants, BUFFER_ALIGNMENT)? as u32,
            Uniform::BufferAddress(slot, offset) => (self.buffer_address(slot)? as u32).wrapping_add(offset),
            Uniform::BufferWord(slot, offset) => match bindings.descriptor(slot) {
                Descriptor::Inline(bytes) => {
                    let rest = bytes.get(offset as usize..).and_then(<[u8]>::first_chunk);
                    rest.map_or(0, |&word| u32::from_le_bytes(word))
                }
                _ => 0,
            },
            Uniform::BufferSize(slot) => bindings.descriptor(slot).buffer_size() as u32,
            Uniform::ImageSize(slot, axis) => bindings.descriptor(slot).image_size()[usize::from(axis)],
            Uniform::ImageLayers(slot) => bindings.descriptor(slot).image_layers(),
            Uniform::ImageLevels(slot) => bindings.descriptor(slot).image_levels(),
            Uniform::ImageSamples(_) => 1,
            Uniform::WorkgroupCount(axis) => self.grid.count[usize::from(axis)],
            Uniform::WorkgroupBase(axis) => self.grid.base[usize::from(axis)],
            Uniform::InvocationBase(axis) => {
                self.grid.base[usize::from(axis)].wrapping_mul(shader.program.workgroup_size[usize::from(axis)])
            }
            Uniform::ConstantDataAddress(offset) => (self.constant_data as u32).wrapping_add(offset),
            Uniform::OverflowAddress => self.overflow as u32,
        })
    }

    fn buffer_address(&mut self, slot: Slot) -> io::Result<u64> {
        if let Some(&(_, address)) = self.inline_blocks.iter().find(|(known, _)| *known == slot) {
            return Ok(address);
        }
        let descriptor = self.dispatch.bindings.descriptor(slot);
        let address = descriptor.buffer_address(self.arena)?;
        self.inline_blocks.extend(matches!(descriptor, Descriptor::Inline(_)).then_some((slot, address)));
        Ok(address)
    }
}
