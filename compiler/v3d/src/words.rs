//! The words of the uniform stream, before they have their places in it.

use rustc_hash::FxHashMap;
use triskel_compiler_api::v3d::Uniform;
use triskel_v3d::qpu::SmallImmediate;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    Constant(u32),
    /// The number of an `Op::Parameter`, and an index into [`Words`].
    Parameter(u32),
}

impl Word {
    pub fn immediate(self) -> Option<SmallImmediate> {
        if let Word::Constant(bits) = self { SmallImmediate::new(bits) } else { None }
    }
}

/// The parameter that gives each thread's bytes of scratch and spills, which only the allocator can tell.
pub const THREAD_BYTES: u32 = u32::MAX;

/// The words that the driver supplies.
#[derive(Default)]
pub struct Words {
    uniforms: Vec<Uniform>,
    numbers: FxHashMap<Uniform, u32>,
}

impl Words {
    pub fn number(&mut self, uniform: Uniform) -> u32 {
        *self.numbers.entry(uniform).or_insert_with(|| {
            self.uniforms.push(uniform);
            self.uniforms.len() as u32 - 1
        })
    }

    pub fn word(&mut self, uniform: Uniform) -> Word {
        if let Uniform::Constant(bits) = uniform { Word::Constant(bits) } else { Word::Parameter(self.number(uniform)) }
    }

    pub fn uniform(&self, word: Word, thread_bytes: u32) -> Uniform {
        match word {
            Word::Constant(bits) => Uniform::Constant(bits),
            Word::Parameter(THREAD_BYTES) => Uniform::Constant(thread_bytes),
            Word::Parameter(number) => self.uniforms[number as usize],
        }
    }

    /// An address as the start of a buffer or table, and the bytes past it.
    pub fn split_address(&self, word: Word) -> Option<(Uniform, u32)> {
        match self.uniform(word, 0) {
            Uniform::BufferAddress(slot, offset) => Some((Uniform::BufferAddress(slot, 0), offset)),
            Uniform::ConstantDataAddress(offset) => Some((Uniform::ConstantDataAddress(0), offset)),
            _ => None,
        }
    }

    /// The address that is `bytes` past another, if the driver can supply that.
    pub fn offset_address(&mut self, word: Word, bytes: u32) -> Option<Word> {
        let moved = match self.split_address(word)? {
            (Uniform::BufferAddress(slot, _), offset) => Uniform::BufferAddress(slot, offset.wrapping_add(bytes)),
            (_, offset) => Uniform::ConstantDataAddress(offset.wrapping_add(bytes)),
        };
        Some(self.word(moved))
    }
}
