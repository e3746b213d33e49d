//! Fills in a program's table for one dispatch, and uploads what the table points to.

use std::io;
use triskel_amd::Generation;
use triskel_amd::descriptors::Buffer;
use triskel_compiler_api::amd::{Abi, Input, Part};
use triskel_family::{Arena, BUFFER_ALIGNMENT, Descriptor, Dispatch, Slot};

/// A line of the scalar cache.
const TABLE_ALIGNMENT: u64 = 64;

pub struct Filler<'a> {
    pub generation: Generation,
    pub arena: &'a mut Arena,
    pub dispatch: &'a Dispatch<'a>,
    pub workgroups: [u32; 3],
    pub scratch: u64,
    pub constant_data: u64,
}

impl Filler<'_> {
    /// Gives the user SGPRs.
    pub fn upload(mut self, abi: &Abi) -> io::Result<Vec<u32>> {
        let mut table = vec![0; abi.table_words as usize];
        for &(offset, input) in &abi.inputs {
            self.fill(input, &mut table[offset as usize..][..input.words() as usize])?;
        }
        let address = self.arena.upload(&table, TABLE_ALIGNMENT)?;
        table[..2].copy_from_slice(&halves(address));
        table.truncate(abi.user_sgprs as usize);
        Ok(table)
    }

    fn fill(&mut self, input: Input, words: &mut [u32]) -> io::Result<()> {
        let Dispatch { shader, bindings, push_constants, .. } = *self.dispatch;
        match input {
            Input::PushConstant(index) => words[0] = push_constants.get(index as usize).copied().unwrap_or(0),
            Input::WorkgroupCount(axis) => words[0] = self.workgroups[usize::from(axis)],
            Input::ScratchAddress => words.copy_from_slice(&halves(self.scratch)),
            Input::PushConstants => {
                let address = self.arena.upload(push_constants, BUFFER_ALIGNMENT)?;
                self.describe(address, size_of_val(push_constants) as u64, words);
            }
            Input::ConstantData => {
                self.describe(self.constant_data, 4 * shader.program.constant_data.len() as u64, words)
            }
            Input::Descriptors { first, part, .. } => {
                for (element, words) in (first.element..).zip(words.chunks_mut(part.words() as usize)) {
                    self.fill_part(&bindings.descriptor(Slot { element, ..first }), part, words)?;
                }
            }
        }
        Ok(())
    }

    /// A part that the descriptor lacks stays all zeros, which the hardware reads as nothing.
    fn fill_part(&mut self, descriptor: &Descriptor, part: Part, words: &mut [u32]) -> io::Result<()> {
        let mut copy = |state: &[u32]| words.iter_mut().zip(state).for_each(|(word, &bits)| *word = bits);
        match (part, descriptor.texture()) {
            (Part::Buffer, _) => {
                let address = descriptor.buffer_address(self.arena)?;
                self.describe(address, descriptor.buffer_size(), words);
            }
            (Part::Sampler, _) => copy(descriptor.sampler().map_or(&[], |sampler| &sampler.state)),
            (_, None) => {}
            (Part::Image | Part::Texels, Some(texture)) => copy(&texture.state),
            (Part::Size(axis), Some(texture)) => {
                copy(&texture.view.image.level_size(texture.view.levels.start)[axis.into()..]);
            }
            (Part::Layers, Some(texture)) => copy(&[texture.view.layers.len() as u32]),
            (Part::Levels, Some(texture)) => copy(&[texture.view.levels.len() as u32]),
            (Part::Samples, Some(_)) => copy(&[1]),
        }
        Ok(())
    }

    fn describe(&self, address: u64, size: u64, words: &mut [u32]) {
        let descriptor = Buffer::bytes(self.generation, address, size as u32).pack(self.generation);
        words.copy_from_slice(&bytemuck::cast::<_, [u32; 4]>(descriptor));
    }
}

fn halves(address: u64) -> [u32; 2] {
    [address as u32, (address >> 32) as u32]
}
