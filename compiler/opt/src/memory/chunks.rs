//! Puts neighbouring words together into accesses.

use super::{Changes, Chunk, Word};
use crate::Lowering;
use triskel_ir::{Access, Op, Shader};

/// The most words that any target accesses at once.
const WIDEST: i64 = 16;
const LAST_BYTE: u8 = 1 << 3;

impl Changes {
    /// Empties a list of loads, or of stores, that may all be made at the time of any of them.
    pub(super) fn combine(&mut self, words: &mut Vec<Word>, shader: &Shader, target: &dyn Lowering) {
        // A buffer may end within a word, so one is loaded only if its last byte is.
        words.retain(|&word| {
            let data = &mut self.words[word];
            data.dropped |= data.stored.is_none() && data.bytes_read & LAST_BYTE == 0;
            !data.dropped
        });
        words.sort_unstable_by_key(|&word| (self.words[word].place, self.words[word].offset));
        let mut rest = &words[..];
        while !rest.is_empty() {
            let (access, length) = self.widest(rest, target);
            self.add_chunk(access, &rest[..length], shader);
            rest = &rest[length..];
        }
        words.clear();
    }

    /// The widest access that starts at the first word, and how many of the words it covers. A load may skip one.
    fn widest(&self, words: &[Word], target: &dyn Lowering) -> (Access, usize) {
        let first = &self.words[words[0]];
        let is_store = first.stored.is_some();
        let mut best = (first.access, 1);
        for (index, next) in words.iter().map(|&word| &self.words[word]).enumerate().skip(1) {
            let distance = i64::from(next.offset) - i64::from(first.offset);
            let skipped = distance / 4 - index as i64;
            let fits = distance % 4 == 0 && distance / 4 < WIDEST && (0..=i64::from(!is_store)).contains(&skipped);
            if next.place != first.place || !fits {
                break;
            }
            let access = Access { count: (distance / 4 + 1) as u8, ..first.access };
            if target.can_merge(access, is_store) {
                best = (access, index + 1);
            }
        }
        best
    }

    /// Loads are made where the first of them is, and stores where the last is.
    fn add_chunk(&mut self, access: Access, words: &[Word], shader: &Shader) {
        let first = &self.words[words[0]];
        let members = words.iter().map(|&word| &self.words[word]);
        let order = |time: u32| if first.stored.is_some() { !time } else { time };
        let at = members.clone().min_by_key(|data| order(data.time)).map_or(first.at, |data| data.at);
        let (Op::Load(original) | Op::Store(original)) = shader.op(at) else { unreachable!("a word has an access") };
        if original.bytes < 4 && words.len() == 1 && first.readers == 1 {
            self.words[words[0]].dropped = true;
            return;
        }
        let is_original = (access.bytes, access.count) == (original.bytes, original.count);
        let changes = !is_original || members.clone().any(|data| data.at != at);
        let components = members.map(|data| (data.offset.wrapping_sub(first.offset) / 4) as u8);
        let chunk = Chunk { access, offset: first.offset, words: words.iter().copied().zip(components).collect() };
        self.any |= changes || access.count > 1 && access.align != original.align;
        self.replacement(at).chunks.push(chunk);
    }
}
