//! All that one dispatch needs.

use crate::{Arena, BUFFER_ALIGNMENT, Block, Kernel, SamplerState, Texture, Usage};
use once_cell::sync::OnceCell;
use std::io;
use std::sync::Arc;
use triskel_compiler_api::Program;

pub use triskel_compiler_api::v3d::Slot;

pub struct Dispatch<'a> {
    pub shader: &'a Shader,
    pub bindings: &'a dyn Bindings,
    pub push_constants: &'a [u32],
    /// An address in each block that the shader may reach without a descriptor.
    pub addressed: &'a [u64],
}

/// In workgroups.
#[derive(Clone, Copy, Debug, Default)]
pub struct Grid {
    pub base: [u32; 3],
    pub count: [u32; 3],
}

impl Grid {
    pub fn is_empty(&self) -> bool {
        self.count.contains(&0)
    }

    /// Grids of at most `most` workgroups that together cover this one, which is not empty.
    pub fn split(self, most: u64) -> impl Iterator<Item = Grid> {
        let mut room = most;
        let step = self.count.map(|count| {
            let step = room.clamp(1, count.into());
            room /= step;
            step as u32
        });
        let starts = move |axis: usize| (0..self.count[axis]).step_by(step[axis] as usize);
        let corners = starts(2).flat_map(move |z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z])));
        corners.map(move |corner| Grid {
            base: std::array::from_fn(|axis| self.base[axis] + corner[axis]),
            count: std::array::from_fn(|axis| step[axis].min(self.count[axis] - corner[axis])),
        })
    }
}

pub trait Bindings {
    /// With any dynamic offset applied.
    fn descriptor(&self, slot: Slot) -> Descriptor;
}

/// One descriptor per binding, whatever the set.
impl<const N: usize> Bindings for [Descriptor; N] {
    fn descriptor(&self, slot: Slot) -> Descriptor {
        self[slot.binding as usize].clone()
    }
}

#[derive(Clone, Default)]
pub enum Descriptor {
    /// Never written. Code may name such a descriptor on a path that it does not take.
    #[default]
    Empty,
    Buffer(BufferRange),
    /// An inline uniform block's bytes.
    Inline(Box<[u8]>),
    /// An image, a texel buffer, a sampler, or an image with its sampler.
    Image {
        texture: Option<Arc<Texture>>,
        sampler: Option<Arc<SamplerState>>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct BufferRange {
    pub address: u64,
    pub size: u64,
}

impl Descriptor {
    /// Uploads an inline block. What is no buffer is empty, at an address that can be read.
    pub fn buffer_address(&self, arena: &mut Arena) -> io::Result<u64> {
        match self {
            Descriptor::Buffer(range) => Ok(range.address),
            Descriptor::Inline(bytes) => arena.upload(bytes, BUFFER_ALIGNMENT),
            _ => arena.upload::<u8>(&[], BUFFER_ALIGNMENT),
        }
    }

    /// An address in the application's memory that holds the buffer or the image.
    pub fn memory_address(&self) -> Option<u64> {
        match self {
            Descriptor::Buffer(range) => Some(range.address),
            _ => self.texture().map(|texture| texture.view.address),
        }
    }

    pub fn buffer_size(&self) -> u64 {
        match self {
            Descriptor::Buffer(range) => range.size,
            Descriptor::Inline(bytes) => bytes.len() as u64,
            _ => 0,
        }
    }

    pub fn texture(&self) -> Option<&Texture> {
        if let Descriptor::Image { texture, .. } = self { texture.as_deref() } else { None }
    }

    /// At the view's first level. It is zero for what is no image, as are the next two.
    pub fn image_size(&self) -> [u32; 3] {
        self.texture().map_or([0; 3], |Texture { view, .. }| view.image.level_size(view.levels.start))
    }

    pub fn image_layers(&self) -> u32 {
        self.texture().map_or(0, |texture| texture.view.layers.len() as u32)
    }

    pub fn image_levels(&self) -> u32 {
        self.texture().map_or(0, |texture| texture.view.levels.len() as u32)
    }

    pub fn sampler(&self) -> Option<&SamplerState> {
        if let Descriptor::Image { sampler, .. } = self { sampler.as_deref() } else { None }
    }
}

/// A program that goes to GPU memory when it first runs, so that creating a pipeline needs no system call.
pub struct Shader {
    pub program: Arc<Program>,
    code: OnceCell<Code>,
}

/// The machine code at the start of a block, with the constant data after it.
pub struct Code {
    pub block: Arc<dyn Block>,
    pub constant_data: u64,
}

impl Shader {
    pub fn new(program: Arc<Program>) -> Shader {
        Shader { program, code: OnceCell::new() }
    }

    pub fn code(&self, kernel: &dyn Kernel) -> io::Result<&Code> {
        self.code.get_or_try_init(|| {
            let data = &self.program.constant_data[..];
            let offset = self.program.code.len().next_multiple_of(BUFFER_ALIGNMENT as usize);
            let block = kernel.allocate((offset + size_of_val(data)) as u64 + crate::READ_AHEAD, Usage::Code)?;
            block.mapping().write(0, &self.program.code);
            block.mapping().write(offset, data);
            Ok(Code { constant_data: block.address() + offset as u64, block })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Grid;

    fn workgroups(Grid { base: [x, y, z], count }: Grid) -> impl Iterator<Item = [u32; 3]> {
        let [width, height, depth] = count;
        (0..width * height * depth).map(move |id| [x + id % width, y + id / width % height, z + id / width / height])
    }

    #[test]
    fn a_split_covers_each_workgroup_once() {
        let grid = Grid { base: [1, 20, 300], count: [5, 4, 3] };
        for (most, parts) in [(1, 60), (3, 24), (12, 6), (40, 2), (60, 1)] {
            assert_eq!(grid.split(most).count(), parts);
            assert!(grid.split(most).all(|part| workgroups(part).count() as u64 <= most));
            assert!(grid.split(most).flat_map(workgroups).eq(workgroups(grid)));
        }
    }
}
