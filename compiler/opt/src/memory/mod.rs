//! Reuses, forwards, trims, merges and splits loads and stores.
//!
//! [`scan`] takes every access apart into words, and finds which of those must really be loaded or stored. [`chunks`]
//! puts those together again into the accesses that the target likes.

mod chunks;
mod scan;

use crate::ranges::Ranges;
use crate::rebuild::{Plan, Rebuild};
use crate::survey::Survey;
use crate::{Lowered, Lowering};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;
use triskel_ir::{Access, Alu, Op, Shader, Type, Value};

/// A word that is loaded or stored.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Word(u32);
entity_impl!(Word);

struct WordData {
    /// Numbers the address without its constant part, which is `offset`.
    place: u32,
    offset: i32,
    /// An access of just this word.
    access: Access,
    /// The instruction that needs it first, and how many accesses come before that.
    at: Value,
    time: u32,
    /// What is stored; nothing for a load.
    stored: Option<Value>,
    /// How many loads read it, and a bit for each byte that they read.
    readers: u32,
    bytes_read: u8,
    /// The word is not accessed after all: it is stored again first, or its parts are better loaded by themselves.
    dropped: bool,
}

/// An access that is made.
struct Chunk {
    access: Access,
    offset: i32,
    /// Each with its component.
    words: SmallVec<[(Word, u8); 4]>,
}

/// What becomes of a load or a store.
#[derive(Default)]
struct Replacement {
    chunks: SmallVec<[Chunk; 1]>,
    /// For a load, the word that each component comes from, if it is read.
    sources: SmallVec<[Option<Word>; 4]>,
    /// For a load of less than a word, where in the word it starts.
    first_byte: u8,
}

#[derive(Default)]
struct Changes {
    words: PrimaryMap<Word, WordData>,
    replacements: Vec<Replacement>,
    /// Indices into `replacements`.
    replaced: SecondaryMap<Value, Option<u32>>,
    /// Whether anything differs from what the shader does now.
    any: bool,
}

pub fn run(shader: &Shader, survey: &Survey, target: &dyn Lowering) -> Option<Shader> {
    let ranges = Ranges::of(shader, survey);
    let changes = Some(scan::scan(shader, survey, &ranges, target)).filter(|changes| changes.any)?;
    let plan = Plan { bounds: ranges.counters(), ..Plan::default() };
    let mut loaded = SecondaryMap::new();
    Some(Rebuild::new(shader, survey, &plan).run(&mut |rebuild, old, args| {
        let Some(index) = changes.replaced[old] else { return Lowered::Keep };
        let replacement = &changes.replacements[index as usize];
        for chunk in &replacement.chunks {
            let distance = chunk.offset.wrapping_sub(split_offset(shader, shader.args(old)[1]).1);
            let address = [args[0], rebuild.b.iadd(args[1], distance)];
            changes.emit(rebuild, chunk, address, &mut loaded);
        }
        match shader.op(old) {
            Op::Load(access) => changes.gather(rebuild, access, replacement, &loaded),
            _ => Lowered::Gone,
        }
    }))
}

impl Changes {
    fn replacement(&mut self, access: Value) -> &mut Replacement {
        let index = *self.replaced[access].get_or_insert_with(|| {
            self.replacements.push(Replacement::default());
            self.replacements.len() as u32 - 1
        });
        &mut self.replacements[index as usize]
    }

    fn emit(&self, rebuild: &mut Rebuild, chunk: &Chunk, address: [Value; 2], loaded: &mut Loaded) {
        let mut args = SmallVec::<[Value; 6]>::from_slice(&address);
        args.extend(chunk.words.iter().filter_map(|&(word, _)| self.words[word].stored).map(|old| rebuild.value(old)));
        let b = &mut rebuild.b;
        if args.len() > address.len() {
            b.emit(Op::Store(chunk.access), Type::Void, &args);
            return;
        }
        let load = b.emit(Op::Load(chunk.access), chunk.access.result_type(), &args);
        for &(word, component) in &chunk.words {
            loaded[word] = Some(if chunk.access.count == 1 { load } else { b.extract(load, component) });
        }
    }

    fn gather(&self, rebuild: &mut Rebuild, load: Access, replacement: &Replacement, loaded: &Loaded) -> Lowered {
        let mut fetch = |source: Option<Word>| match source.and_then(|word| self.words[word].stored) {
            Some(stored) => rebuild.value(stored),
            None => source.and_then(|word| loaded[word]).unwrap_or_else(|| rebuild.b.undef(Type::Word)),
        };
        match replacement.sources[..] {
            [Some(word)] if self.words[word].dropped && self.words[word].stored.is_none() => Lowered::Keep,
            [source] if load.bytes == 4 => Lowered::Value(fetch(source)),
            [source] => {
                let word = fetch(source);
                let shifted = rebuild.b.ushr(word, 8 * u32::from(replacement.first_byte));
                Lowered::Value(rebuild.b.and(shifted, (1u32 << (8 * load.bytes)) - 1))
            }
            _ => Lowered::Tuple(replacement.sources.iter().map(|&source| fetch(source)).collect()),
        }
    }
}

/// The new value of each word that has been loaded.
type Loaded = SecondaryMap<Word, Option<Value>>;

/// The variable and the constant part of an offset.
fn split_offset(shader: &Shader, offset: Value) -> (Option<Value>, i32) {
    let (variable, addend) = shader.matches(offset, Alu::IAdd).map_or((None, offset), |[x, y]| (Some(x), y));
    shader.constant(addend).map_or((Some(offset), 0), |constant| (variable, constant as i32))
}
