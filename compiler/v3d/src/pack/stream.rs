//! Loads words from the uniform stream just before the operations that read them.
//!
//! `ldunif` always writes r5 (4.2) or rf0 (7.1), which hold nothing else. So a constant or a parameter takes no
//! register from the allocator, and usually no instruction, as the signal rides on an earlier one.

use super::{Delay, Packer, WINDOW};
use crate::words::Word;
use triskel_v3d::Version;
use triskel_v3d::qpu::{Dest, Signals, Source};

impl Packer {
    pub fn stream_register(&self) -> Source {
        if self.version == Version::V42 { Source::Accumulator(5) } else { Source::Rf(0) }
    }

    /// The positions from which a load would still be there at `position`, latest first.
    fn reaching(&self, position: usize) -> impl Iterator<Item = usize> {
        (position.saturating_sub(WINDOW)..position)
            .rev()
            .take_while(|&earlier| self.bundles[earlier].delay != Delay::LastSwitchSlot)
    }

    fn loads(&self, position: usize) -> bool {
        self.bundles[position].alu.signals.contains(Signals::LDUNIF)
    }

    /// The word that an operation at `position` would read.
    pub fn holds(&self, position: usize) -> Option<Word> {
        self.reaching(position).find(|&earlier| self.loads(earlier)).and_then(|load| self.bundles[load].word)
    }

    /// Makes `word` readable at `position`, if that takes no other word from its readers.
    pub fn load_for(&mut self, position: usize, word: Word) -> bool {
        if self.holds(position) == Some(word) {
            return true;
        }
        for later in position..self.bundles.len() {
            if self.bundles[later].reads_stream {
                return false;
            }
            if self.loads(later) {
                break;
            }
        }
        let mut found = None;
        for earlier in self.reaching(position) {
            let bundle = self.bundles[earlier];
            found = bundle.with_signal(self.version, Signals::LDUNIF, Dest::None, Some(word)).map(|it| (earlier, it));
            if found.is_some() || bundle.reads_stream || self.loads(earlier) {
                break;
            }
        }
        found.map(|(earlier, bundle)| self.bundles[earlier] = bundle).is_some()
    }
}
