//! Shared memory. One instruction can access two places near one base, so neighbouring accesses pair up.

use super::memory::{atomic_ops, size_index, traits};
use super::operands::Source;
use super::{Place, Selector};
use crate::machine::{Draft, Op, Span, consecutive, member};
use arrayvec::ArrayVec;
use triskel_amd::isa::{self, Op::*};
use triskel_backend::machine::{Action, Class, Inst, Rules, Traits, Virtual};
use triskel_ir::{self as ir, Access, AccessFlags, Atomic, Effect, Space, Value};

/// The largest immediate offset.
const MAX_OFFSET: u32 = 0xffff;
/// The most instructions between the two of a pair.
const PAIR_REACH: usize = 48;

/// The accesses of the current block that a later one may still pair with.
#[derive(Default)]
pub struct Pairing {
    loads: Vec<Single>,
    store: Option<Single>,
}

/// An access to one or two words, aligned to their size.
#[derive(Clone)]
struct Single {
    base: Virtual,
    offset: u32,
    words: ArrayVec<Virtual, 2>,
    /// In the machine block.
    position: usize,
}

impl Pairing {
    pub fn close(&mut self) {
        self.loads.clear();
        self.store = None;
    }
}

impl Single {
    fn is_pairable(access: Access) -> bool {
        access.bytes == 4 && access.count <= 2 && is_aligned(access) && !access.flags.contains(AccessFlags::VOLATILE)
    }

    /// Which of the four instructions for pairs can hold the two offsets, and its immediate.
    fn pair(&self, later: &Single) -> Option<(usize, i32)> {
        let near = later.position - self.position <= PAIR_REACH;
        if !near || self.base != later.base || self.words.len() != later.words.len() || self.offset == later.offset {
            return None;
        }
        let size = 4 * self.words.len() as u32;
        let fits =
            |unit: u32| [self.offset, later.offset].iter().all(|offset| offset % unit == 0 && offset / unit < 256);
        let strided = [size, 64 * size].into_iter().position(fits)?;
        let unit = size << (6 * strided);
        Some((2 * strided + self.words.len() - 1, ((self.offset / unit) | ((later.offset / unit) << 8)) as i32))
    }
}

const PAIRED_LOADS: [isa::Op; 4] = [ds_read2_b32, ds_read2_b64, ds_read2st64_b32, ds_read2st64_b64];
const PAIRED_STORES: [isa::Op; 4] = [ds_write2_b32, ds_write2_b64, ds_write2st64_b32, ds_write2st64_b64];

impl Selector<'_> {
    pub fn load_shared(&mut self, access: Access, address: Value) -> Source {
        let count = u32::from(access.count);
        let (first, traits) =
            (self.values(Class::Vector, count), traits(Space::Shared, ir::Op::Load(access).effect(), true));
        let (base, immediate) = self.shared_address(access, address);
        self.pairing.store = None;
        if traits.writes != 0 {
            self.pairing.close();
        }
        if Single::is_pairable(access) {
            let position = self.program.blocks[self.at].insts.len();
            let single =
                Single { base, offset: immediate as u32, words: consecutive(first, count).collect(), position };
            if self.pair_load(&single, traits) {
                return Source::Vector(first);
            }
            self.pairing.loads.retain(|earlier| position - earlier.position <= PAIR_REACH);
            self.pairing.loads.push(single);
        }
        let ops = [ds_read_u8, ds_read_u16, ds_read_b32, ds_read_b64, ds_read_b96, ds_read_b128];
        let op = if is_aligned(access) { ops[size_index(access)] } else { PAIRED_LOADS[count as usize / 4] };
        let words = (0..count).map(|index| member(first, index));
        self.finish(load(op, base, immediate, words, traits));
        Source::Vector(first)
    }

    pub fn store_shared(&mut self, access: Access, address: Value, data: &[Value]) {
        let (base, immediate) = self.shared_address(access, address);
        let whole = is_aligned(access);
        let piece = if whole { data.len() } else { data.len() / 2 };
        let words: ArrayVec<Virtual, 4> =
            data.iter().map(|&word| if piece == 1 { self.vgpr(word) } else { self.own_vgpr(word) }).collect();
        let earlier = self.pairing.store.take();
        self.pairing.close();
        if Single::is_pairable(access) {
            let position = self.program.blocks[self.at].insts.len();
            let single = Single { base, offset: immediate as u32, words: words.iter().copied().collect(), position };
            if let Some(earlier) = earlier
                && let Some((form, immediate)) = earlier.pair(&single)
            {
                // The earlier one becomes an instruction without an effect, which is pruned.
                self.program.blocks[self.at].insts[earlier.position].action =
                    Action::Target(Op::Code(Span::default(), Traits::default()));
                return self.finish(store(
                    PAIRED_STORES[form],
                    base,
                    immediate,
                    [&earlier.words[..], &words].into_iter(),
                ));
            }
            self.pairing.store = Some(single);
        }
        let ops = [ds_write_b8, ds_write_b16, ds_write_b32, ds_write_b64, ds_write_b96, ds_write_b128];
        let op = if whole { ops[size_index(access)] } else { PAIRED_STORES[piece - 1] };
        self.finish(store(op, base, immediate, words.chunks(piece)));
    }

    pub fn atomic_shared(&mut self, value: Value, atomic: Atomic) -> Place {
        self.pairing.close();
        let args = self.shader.args(value);
        let (base, immediate) = self.shared_address(Access::word(Space::Shared), args[1]);
        let data: ArrayVec<Virtual, 2> = args[2..].iter().map(|&word| self.vgpr(word)).collect();
        let result = (self.plan[value].uses > 0).then(|| self.program.value(Class::Vector));
        let mut draft =
            store(atomic_ops(atomic)[if result.is_some() { 2 } else { 3 }], base, immediate, data.chunks(1));
        if let Some(result) = result {
            draft.code[0].dst[0] = draft.write(result);
        }
        self.finish(draft);
        result.map_or(Place::Nowhere, |result| Source::Vector(result).into())
    }

    /// The base and the immediate. An access that is not aligned to its size is a pair of halves.
    fn shared_address(&mut self, access: Access, address: Value) -> (Virtual, i32) {
        let (base, offset) = self.split_address(address);
        let base = base.map_or(Source::Constant(0), |base| self.source(base));
        if is_aligned(access) {
            return (self.vector_base(base, offset & !MAX_OFFSET), (offset & MAX_OFFSET) as i32);
        }
        let half = 2 * u32::from(access.count);
        let index = if offset / half < 255 { offset / half } else { offset / half % 128 };
        (self.vector_base(base, offset - index * half), (index | (index + 1) << 8) as i32)
    }

    /// Makes an earlier load bring these words too.
    fn pair_load(&mut self, later: &Single, traits: Traits) -> bool {
        let loads = &mut self.pairing.loads;
        let Some((index, (form, immediate))) =
            loads.iter().enumerate().rev().find_map(|(index, it)| Some((index, it.pair(later)?)))
        else {
            return false;
        };
        let earlier = loads.remove(index);
        let draft =
            load(PAIRED_LOADS[form], later.base, immediate, earlier.words.iter().chain(&later.words).copied(), traits);
        let action = Action::Target(Op::Code(Span::append(&mut self.templates, &draft.code), traits));
        self.program.blocks[self.at].insts[earlier.position] =
            Inst::new(&mut self.program.operands, action, &draft.defs, &draft.uses);
        true
    }
}

fn is_aligned(access: Access) -> bool {
    let size = (access.bytes * access.count).next_power_of_two();
    access.count == 1 || access.align >= size && access.misalignment.is_multiple_of(size)
}

fn load(op: isa::Op, base: Virtual, immediate: i32, words: impl Iterator<Item = Virtual>, traits: Traits) -> Draft {
    let mut draft = Draft { traits, ..Draft::default() };
    let (dst, base) = (draft.write_run(words, Rules::empty()), draft.read(base));
    draft.add(op, &[dst], &[base]).immediate = immediate;
    draft
}

fn store<'a>(op: isa::Op, base: Virtual, immediate: i32, data: impl Iterator<Item = &'a [Virtual]>) -> Draft {
    let mut draft = Draft { traits: traits(Space::Shared, Effect::Writes, false), ..Draft::default() };
    let mut sources: ArrayVec<isa::Operand, 3> = [draft.read(base)].into_iter().collect();
    sources.extend(data.map(|words| draft.read_run(words.iter().copied(), Rules::empty())));
    draft.add(op, &[], &sources).immediate = immediate;
    draft
}
