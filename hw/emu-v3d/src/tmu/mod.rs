//! The texture and memory unit, as one thread sees it. A lookup is done when it is launched, and its results wait in
//! a FIFO. The bounds of the hardware's FIFOs are checked, since overflowing them hangs a real GPU.

mod general;
mod texture;

pub use texture::Textures;

use crate::broken;
use crate::qpu::{Context, Lanes, POISON};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use triskel_emu::Fault;
use triskel_v3d::qpu::{Magic, Rule};
use triskel_v3d::tmu::TmuOp;

/// The entries in the input FIFO and in the output FIFO, each shared by a QPU's threads.
const FIFO_ENTRIES: usize = 16;
const MAX_WORDS: usize = 4;

/// The writes that a lookup has made so far.
#[derive(Default)]
struct Lookup {
    data: [Lanes; MAX_WORDS],
    data_count: usize,
    /// `tmut` to `tmuoff`, and a bit for each that was written.
    parameters: [Lanes; 6],
    written: u8,
    config: [u32; 3],
    config_count: usize,
}

impl Lookup {
    fn parameter(&self, magic: Magic) -> Option<&Lanes> {
        let index = magic as usize - Magic::Tmut as usize;
        (self.written >> index & 1 == 1).then(|| &self.parameters[index])
    }

    fn writes(&self) -> usize {
        self.data_count + self.written.count_ones() as usize
    }

    fn is_started(&self) -> bool {
        self.writes() + self.config_count != 0
    }

    fn clear(&mut self) {
        (self.data_count, self.written, self.config_count) = (0, 0, 0);
    }
}

/// A ring of result words, counted without wrapping.
#[derive(Default)]
struct Results {
    words: [Lanes; FIFO_ENTRIES],
    /// Whether each word is the first of its lookup.
    leads: [bool; FIFO_ENTRIES],
    read: usize,
    written: usize,
}

impl Results {
    fn unread(&self) -> usize {
        self.written - self.read
    }

    /// Adds a word for the caller to fill. Lanes that take no part keep poison.
    #[inline(always)]
    fn push(&mut self, leads: bool) -> &mut Lanes {
        let slot = self.written % FIFO_ENTRIES;
        (self.words[slot], self.leads[slot]) = (POISON, leads);
        self.written += 1;
        &mut self.words[slot]
    }
}

#[derive(Default)]
pub struct Tmu {
    lookup: Lookup,
    results: Results,
    general_config: u32,
    /// Whether a store has been launched since the last `tmuwt`.
    storing: bool,
    /// Whether no result has been read since the last switch, which waits for one.
    just_switched: bool,
    /// Whether this instruction's `ldtmu` might stall, so that its word still takes room when the lookup launches.
    read_may_stall: bool,
}

impl Tmu {
    pub fn reset(&mut self) {
        self.lookup.clear();
        self.results.read = self.results.written;
        (self.general_config, self.storing, self.just_switched, self.read_may_stall) = (!0, false, false, false);
    }

    pub fn set_general_config(&mut self, word: u32) {
        self.general_config = word;
    }

    /// Takes the next `wrtmuc` word.
    #[inline]
    pub fn configure(&mut self, word: u32) -> Result<(), Fault> {
        let lookup = &mut self.lookup;
        let place = lookup.config.get_mut(lookup.config_count);
        *place.ok_or_else(|| broken(Rule::TmuSequence, "a fourth configuration word"))? = word;
        lookup.config_count += 1;
        Ok(())
    }

    /// A write that does not launch.
    #[inline(always)]
    pub fn write(&mut self, magic: Magic, value: &Lanes) -> Result<(), Fault> {
        let lookup = &mut self.lookup;
        match magic {
            Magic::Tmuc => self.general_config = value.0[0],
            Magic::Tmud => {
                let place = lookup.data.get_mut(lookup.data_count);
                *place.ok_or_else(|| broken(Rule::TmuSequence, "a fifth data word"))? = *value;
                lookup.data_count += 1;
            }
            _ => {
                let index = magic as usize - Magic::Tmut as usize;
                lookup.parameters[index] = *value;
                lookup.written |= 1 << index;
            }
        }
        Ok(())
    }

    /// The last write of a lookup, for the lanes in `lanes`, of which those in `live` hold an invocation.
    #[inline(always)]
    pub fn launch(
        &mut self,
        context: &mut Context,
        magic: Magic,
        value: &Lanes,
        lanes: u32,
        live: u32,
    ) -> Result<(), Fault> {
        let room = if context.launch.threads == 4 { FIFO_ENTRIES / 4 } else { FIFO_ENTRIES / 2 };
        let writes = self.lookup.writes() + 1;
        if writes > room {
            return Err(broken(Rule::TmuInputFifo, format_args!("{writes} writes, with room for {room}")));
        }
        let launch = Launch { lookup: &self.lookup, value, lanes, live };
        let before = self.results.written;
        let stored = if matches!(magic, Magic::Tmua | Magic::Tmuau) {
            let config = self.general_config as u8;
            self.general_config = self.general_config >> 8 | 0xff << 24;
            general::access(context, &launch, config, &mut self.results)?
        } else {
            texture::look_up(context, &launch, magic, &mut self.results)?
        };
        self.storing |= stored;
        self.lookup.clear();
        context.counters.memory_operations += 1;

        let unread = self.results.unread() + usize::from(std::mem::take(&mut self.read_may_stall));
        if unread > room && self.results.written != before {
            return Err(broken(Rule::TmuOutputFifo, format_args!("{unread} words, with room for {room}")));
        }
        Ok(())
    }

    #[inline(always)]
    pub fn read(&mut self, beside_launch: bool) -> Result<&Lanes, Fault> {
        if self.results.unread() == 0 {
            return Err(broken(Rule::TmuResults, "no result is waiting"));
        }
        let slot = self.results.read % FIFO_ENTRIES;
        self.results.read += 1;
        self.read_may_stall = beside_launch && self.results.leads[slot] && !self.just_switched;
        self.just_switched = false;
        Ok(&self.results.words[slot])
    }

    pub fn wait(&mut self) {
        self.storing = false;
    }

    #[inline]
    pub fn switch(&mut self, at_barrier: bool, lax: bool) -> Result<(), Fault> {
        self.just_switched = true;
        if !lax && self.lookup.is_started() {
            Err(broken(Rule::TmuSequence, "a switch in the middle of a lookup"))
        } else if at_barrier && (self.results.unread() != 0 || (self.storing && !lax)) {
            Err(broken(Rule::Barrier, "a lookup is pending"))
        } else {
            Ok(())
        }
    }

    pub fn end(&self, lax: bool) -> Result<(), Fault> {
        if self.lookup.is_started() {
            Err(broken(Rule::TmuSequence, "the program ends in the middle of a lookup"))
        } else if self.results.unread() != 0 {
            Err(broken(Rule::TmuResults, format_args!("the program ends with {} words unread", self.results.unread())))
        } else if self.storing && !lax {
            Err(broken(Rule::TmuWait, "the program ends with a store pending"))
        } else {
            Ok(())
        }
    }
}

/// A lookup as it is launched.
struct Launch<'a> {
    lookup: &'a Lookup,
    /// The addresses, or the S coordinates.
    value: &'a Lanes,
    lanes: u32,
    live: u32,
}

impl Launch<'_> {
    /// A bit for each lane that takes part.
    #[inline(always)]
    fn active(&self, per_pixel: bool) -> u32 {
        self.lanes & if per_pixel { self.live } else { whole_quads(self.live) }
    }
}

/// The lanes of every quad that has one in `lanes`.
#[inline(always)]
pub fn whole_quads(lanes: u32) -> u32 {
    ((lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & 0x1111) * 15
}

#[inline(always)]
fn each_lane(mut lanes: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then(|| lanes.trailing_zeros() as usize % 16);
        lanes &= lanes.wrapping_sub(1);
        lane
    })
}

/// Whether a lookup with this op and this many data words reads, changes and returns a word.
fn is_atomic(op: TmuOp, data_count: usize) -> Result<bool, Fault> {
    match (op, data_count) {
        (TmuOp::Regular, _) => Ok(false),
        (TmuOp::And | TmuOp::Or | TmuOp::Xor, 0) | (TmuOp::CompareExchange, 2) => Ok(true),
        (_, 1) if op != TmuOp::CompareExchange => Ok(true),
        (_, 0) => Err(Fault::new("the TMU's cache controls are not emulated")),
        _ => Err(broken(Rule::TmuSequence, format_args!("{data_count} data words for {op:?}"))),
    }
}

/// Does one lane's part of an atomic, and gives the old value.
fn atomic(word: &AtomicU32, op: TmuOp, data: &[Lanes], lane: usize) -> u32 {
    let Some(value) = data.last().map(|data| data.0[lane]) else {
        return match op {
            TmuOp::And => word.fetch_add(1, SeqCst),
            TmuOp::Or => word.fetch_sub(1, SeqCst),
            _ => word.fetch_xor(!0, SeqCst),
        };
    };
    let update = |change: &dyn Fn(u32) -> u32| word.update(SeqCst, SeqCst, change);
    match op {
        TmuOp::Add => word.fetch_add(value, SeqCst),
        TmuOp::Sub => word.fetch_sub(value, SeqCst),
        TmuOp::Exchange | TmuOp::Regular => word.swap(value, SeqCst),
        TmuOp::CompareExchange => update(&|old| if old == data[0].0[lane] { value } else { old }),
        TmuOp::Umin => word.fetch_min(value, SeqCst),
        TmuOp::Umax => word.fetch_max(value, SeqCst),
        TmuOp::Smin => update(&|old| (old as i32).min(value as i32) as u32),
        TmuOp::Smax => update(&|old| (old as i32).max(value as i32) as u32),
        TmuOp::And => word.fetch_and(value, SeqCst),
        TmuOp::Or => word.fetch_or(value, SeqCst),
        TmuOp::Xor => word.fetch_xor(value, SeqCst),
    }
}
