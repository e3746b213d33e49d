//! Finds the words that must really be loaded and stored, and those that may move to be accessed together.
//!
//! Two addresses are known to differ only if they have the same place and different constant offsets. So a store
//! spoils what is known about all other places in its kind of memory, and keeps what is known about its own.

use super::{Changes, Word, WordData, split_offset};
use crate::Lowering;
use crate::ranges::Ranges;
use crate::survey::Survey;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use triskel_ir::{Access, AccessFlags, Block, Dominators, Effect, Op, Shader, Space, Value};

/// The kinds of memory, of which no two overlap. The last one never changes.
const BUFFER: usize = 0;
const SHARED: usize = 1;
const SCRATCH: usize = 2;
const READ_ONLY: usize = 3;

#[derive(Default)]
struct Memory {
    /// The time of the last write.
    written: u32,
    /// The place of the last write, and the time of the last write to any other.
    run: Option<(u32, u32)>,
    /// The loads that later ones may still move up to. The first `checked` of them are from the place of `run`.
    loads: Vec<Word>,
    checked: usize,
    /// The stores that may still move down to later ones. All are to the place of `run`.
    stores: Vec<Word>,
}

struct Scanner<'a> {
    shader: &'a Shader,
    survey: &'a Survey,
    ranges: &'a Ranges<'a>,
    target: &'a dyn Lowering,
    dominators: Dominators,
    places: FxHashMap<(Space, AccessFlags, Value, Option<Value>), u32>,
    /// The last word at each place and offset.
    latest: FxHashMap<(u32, i32), Word>,
    memories: [Memory; 4],
    time: u32,
    changes: Changes,
}

pub(super) fn scan(shader: &Shader, survey: &Survey, ranges: &Ranges, target: &dyn Lowering) -> Changes {
    let (places, latest, memories, changes) = Default::default();
    let dominators = Dominators::of(shader);
    let mut scanner =
        Scanner { shader, survey, ranges, target, dominators, places, latest, memories, time: 0, changes };
    let loop_writes = find_loop_writes(shader, survey);
    for block in shader.blocks.keys() {
        kinds(loop_writes[block]).for_each(|kind| scanner.spoil(kind));
        survey.body(shader, block).for_each(|value| scanner.visit(value));
        (0..=READ_ONLY).for_each(|kind| scanner.settle(kind));
    }
    scanner.changes
}

fn kinds(mask: u8) -> impl Iterator<Item = usize> {
    (0..READ_ONLY).filter(move |kind| mask >> kind & 1 != 0)
}

fn kind_of(space: Space) -> usize {
    match space {
        Space::Storage | Space::Global => BUFFER,
        Space::Shared => SHARED,
        Space::Scratch => SCRATCH,
        Space::Uniform | Space::Push | Space::Constant => READ_ONLY,
    }
}

/// A bit for each kind of memory that may look different after an instruction.
fn written_kinds(op: Op) -> u8 {
    match op {
        _ if op.effect() != Effect::Writes => 0,
        Op::Load(Access { space, .. }) | Op::Store(Access { space, .. }) | Op::Atomic(_, space) => 1 << kind_of(space),
        Op::Image(_) => 1 << BUFFER,
        _ => 1 << BUFFER | 1 << SHARED,
    }
}

/// By header, the kinds that each loop writes.
fn find_loop_writes(shader: &Shader, survey: &Survey) -> SecondaryMap<Block, u8> {
    let mut writes = SecondaryMap::new();
    for block in shader.blocks.keys().rev().filter(|&block| survey.header(block) != Block::ENTRY) {
        let header = survey.header(block);
        writes[header] |= survey.body(shader, block).fold(0, |mask, value| mask | written_kinds(shader.op(value)));
        if block == header {
            writes[survey.outer(header)] |= writes[header];
        }
    }
    writes
}

impl Scanner<'_> {
    fn visit(&mut self, value: Value) {
        let op = self.shader.op(value);
        match op {
            Op::Alu(_) => {}
            Op::Load(access) if op.effect() != Effect::Writes => self.load(value, access),
            Op::Store(access) if access.bytes == 4 && access.flags.is_empty() => self.store(value, access),
            // Volatile vectors are only split.
            Op::Load(access) | Op::Store(access) if access.count > 1 => {
                self.spoil(kind_of(access.space));
                if op == Op::Load(access) {
                    self.load(value, access)
                } else {
                    self.store(value, access)
                }
                self.spoil(kind_of(access.space));
            }
            // A texel buffer may be a view of a storage buffer.
            Op::Image(_) if op.effect() == Effect::Reads => self.settle_stores(BUFFER),
            _ => kinds(written_kinds(op)).for_each(|kind| self.spoil(kind)),
        }
    }

    fn spoil(&mut self, kind: usize) {
        self.settle(kind);
        self.time += 1;
        (self.memories[kind].written, self.memories[kind].run) = (self.time, None);
    }

    /// Fixes where the accesses so far are made.
    fn settle(&mut self, kind: usize) {
        let memory = &mut self.memories[kind];
        self.changes.combine(&mut memory.loads, self.shader, self.target);
        memory.checked = 0;
        self.settle_stores(kind);
    }

    fn settle_stores(&mut self, kind: usize) {
        self.changes.combine(&mut self.memories[kind].stores, self.shader, self.target);
    }

    /// Describes the word at the start of an access, with the best alignment that is known.
    fn first_word(&mut self, value: Value, access: Access) -> WordData {
        let args = self.shader.args(value);
        let (variable, offset) = split_offset(self.shader, args[1]);
        let next = self.places.len() as u32;
        let place = *self.places.entry((access.space, access.flags, args[0], variable)).or_insert(next);
        // Every buffer, and every other space, starts at a multiple of 16.
        let align = 1 << variable.map_or(4, |variable| self.ranges.get(variable).trailing_zeros().min(4));
        let mut access = Access { bytes: 4, count: 1, ..access };
        if align > access.align {
            (access.align, access.misalignment) = (align, offset as u8 % align);
        }
        self.time += 1;
        let time = self.time;
        WordData { place, offset, access, at: value, time, stored: None, readers: 0, bytes_read: 0, dropped: false }
    }

    fn load(&mut self, value: Value, access: Access) {
        let kind = if Op::Load(access).effect() == Effect::ReadsConstant { READ_ONLY } else { kind_of(access.space) };
        let first = self.first_word(value, access);
        let first_byte = if access.bytes < 4 { first.access.misalignment % 4 } else { 0 };
        if access.bytes < 4 && (first.access.align < 4 || first_byte + access.bytes > 4) {
            return self.settle_stores(kind);
        }
        if self.memories[kind].run.is_none_or(|(place, _)| place != first.place) {
            self.settle_stores(kind);
        }
        let is_whole = access.count == 1 || access.flags.contains(AccessFlags::VOLATILE);
        let used = if is_whole { u32::MAX } else { self.survey.used(self.shader, value) };
        let mut source = |component: u8| {
            let word = self.find_or_load(kind, first.moved(4 * i32::from(component) - i32::from(first_byte)));
            self.changes.words[word].readers += 1;
            self.changes.words[word].bytes_read |= ((1 << access.bytes) - 1) << first_byte;
            word
        };
        let sources =
            (0..access.count).map(|component| (used >> component & 1 != 0).then(|| source(component))).collect();
        let replacement = self.changes.replacement(value);
        (replacement.sources, replacement.first_byte) = (sources, first_byte);
    }

    fn find_or_load(&mut self, kind: usize, wanted: WordData) -> Word {
        let memory = &mut self.memories[kind];
        let spoiled = memory.run.filter(|&(place, _)| place == wanted.place).map_or(memory.written, |(_, time)| time);
        let latest = self.latest.entry((wanted.place, wanted.offset)).or_insert(self.changes.words.next_key());
        if let Some(known) = self.changes.words.get(*latest)
            && known.time > spoiled
            && !known.dropped
            && self.dominators.dominates(self.survey.home(known.at), self.survey.home(wanted.at))
        {
            self.changes.any = true;
            return *latest;
        }
        *latest = self.changes.words.push(wanted);
        memory.loads.push(*latest);
        *latest
    }

    fn store(&mut self, value: Value, access: Access) {
        let (kind, first) = (kind_of(access.space), self.first_word(value, access));
        if self.memories[kind].run.is_none_or(|(place, _)| place != first.place) {
            self.settle_stores(kind);
            let memory = &mut self.memories[kind];
            (memory.run, memory.checked) = (Some((first.place, memory.written)), 0);
        }
        let (memory, changes) = (&mut self.memories[kind], &mut self.changes);
        let elsewhere = |word: &mut Word| changes.words[*word].place != first.place;
        let mut passed: Vec<Word> = memory.loads.extract_if(memory.checked.., elsewhere).collect();
        changes.combine(&mut passed, self.shader, self.target);
        (memory.checked, memory.written) = (memory.loads.len(), first.time);
        changes.replacement(value);
        for (component, &stored) in self.shader.args(value)[2..].iter().enumerate() {
            let data = WordData { stored: Some(stored), ..first.moved(4 * component as i32) };
            let (key, word) = ((data.place, data.offset), changes.words.push(data));
            if let Some(earlier) = self.latest.insert(key, word)
                && changes.words[earlier].stored.is_some()
                && memory
                    .stores
                    .first()
                    .is_some_and(|&pending| changes.words[pending].time <= changes.words[earlier].time)
            {
                (changes.words[earlier].dropped, changes.any) = (true, true);
            }
            memory.stores.push(word);
        }
    }
}

impl WordData {
    fn moved(&self, bytes: i32) -> WordData {
        let misalignment = self.access.misalignment.wrapping_add(bytes as u8) % self.access.align;
        WordData { offset: self.offset.wrapping_add(bytes), access: Access { misalignment, ..self.access }, ..*self }
    }
}
