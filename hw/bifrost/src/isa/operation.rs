//! An op with its modifiers: its word, and what a scheduler must know of it.

use super::{ops::Form, *};
use std::cmp::Ordering;
use strum::{FromRepr, IntoEnumIterator};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub op: Op,
    pub modifiers: Modifiers,
}

/// Where the hardware finds a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, FromRepr)]
#[repr(u8)]
pub enum Selector {
    Port0,
    Port1,
    Port2,
    /// Zero on FMA, and this tuple's FMA result on ADD.
    Stage,
    FauLow,
    FauHigh,
    PreviousFma,
    PreviousAdd,
}

impl From<Op> for Operation {
    fn from(op: Op) -> Operation {
        Operation { op, modifiers: Modifiers::NONE }
    }
}

impl Op {
    pub fn with(self, modifiers: impl Into<Modifiers>) -> Operation {
        Operation { op: self, modifiers: modifiers.into() }
    }
}

impl Operation {
    /// Whether the unit can encode it when its first two sources differ.
    pub fn runs_on(self, unit: Unit) -> bool {
        self.encode(unit, [Selector::Port0, Selector::Port1, Selector::Port0, Selector::Port0]).is_some()
    }

    /// Whether a source can be of that kind on that unit.
    pub fn reads(self, unit: Unit, index: usize, source: Source) -> bool {
        match (self.op, index, source) {
            (_, _, Source::Register(_)) => true,
            (Op::Permute | Op::Atest, 0, _) => false,
            (_, _, Source::Fma) => unit == Unit::Add && self.reads_fma_result(index),
            _ => true,
        }
    }

    /// Whether it has a zero that leaves the FAU free.
    pub fn has_free_zero(self, unit: Unit) -> bool {
        unit == Unit::Fma && !matches!(self.op, Op::Atomic | Op::AtomicOne)
    }

    fn reads_fma_result(self, index: usize) -> bool {
        use Op::*;
        let lanes = self.modifiers.lanes(index);
        match self.op {
            _ if self.op.class() == Class::Table => false,
            _ if self.op.class() == Class::Branch => index + 1 < self.op.source_count(),
            Atest => false,
            Texture | LoadConvert | StoreConvert | LoadTile | StoreTile => index != 2,
            Blend => index == 0,
            HalfToFloat | FloatToInt | IntToFloat | Widen | Join16 => {
                matches!(lanes, Lanes::All | Lanes::H0 | Lanes::B0)
            }
            IntToFloat16 | Widen16 => !lanes.selects_bytes() || lanes == Lanes::B02,
            Fadd | Fcmp | Fround | Exponent | Mantissa | Iadd | Isub | Iadd8 | Isub8 => lanes == Lanes::All,
            Iadd16 | Isub16 => lanes != Lanes::H1 && !lanes.selects_bytes(),
            _ => true,
        }
    }

    /// The type that its clause's header names, if it takes the place for a message. A `load_tile` of depth or stencil
    /// names [`Message::DepthStencil`] instead, which only its pixel operand tells.
    pub fn message(self) -> Option<Message> {
        match self.op.class() {
            Class::Message(Message::Load) if self.modifiers.get::<Segment>() == Segment::Uniform => {
                Some(Message::Attribute)
            }
            Class::Message(_) if self.modifiers.get::<Varying>() == Varying::FragZ => Some(Message::DepthStencil),
            Class::Message(message) => Some(message),
            _ => None,
        }
    }

    /// The slots that must have been waited for before its clause starts, outside of blend shaders.
    pub fn fixed_waits(self, message: Message) -> u8 {
        match (self.op, message) {
            (Op::Atest, _) | (Op::LoadTile, Message::DepthStencil) => 1 << OLDER_DEPTH_SLOT,
            (Op::LoadTile | Op::StoreTile, _) => 1 << OLDER_COLOUR_SLOT,
            (Op::Blend, _) => 1 << OLDER_DEPTH_SLOT | 1 << OLDER_COLOUR_SLOT,
            _ => 0,
        }
    }

    /// The slot that it must signal, if it is not free to take any of the general ones.
    pub fn fixed_slot(self) -> Option<u8> {
        match self.op {
            Op::Barrier => Some(BARRIER_SLOT),
            Op::Atest | Op::EmitDepthStencil | Op::Discard => Some(0),
            _ => None,
        }
    }

    /// Its word. Sources change places where only that can be encoded.
    pub fn encode(mut self, unit: Unit, mut selectors: [Selector; 4]) -> Option<u32> {
        if self.op.is_select() && self.modifiers.get::<Condition>() == Condition::Ne {
            self.modifiers = self.modifiers.with(Condition::Eq);
            selectors.swap(2, 3);
        }
        let word = self.encode_in_order(unit, selectors);
        if word.is_some() || !self.op.commutes() {
            return word;
        }
        selectors.swap(0, 1);
        self.commuted().encode_in_order(unit, selectors)
    }

    /// What does the same once the first two sources have changed places, for an op that [commutes](Op::commutes).
    pub fn commuted(self) -> Operation {
        self.op.with(self.modifiers.swap_sources(0, 1).with(self.modifiers.get::<Condition>().mirrored()))
    }

    fn encode_in_order(self, unit: Unit, selectors: [Selector; 4]) -> Option<u32> {
        let row = self.op.row();
        let forms = row.forms.iter().filter(|form| form.unit == unit);
        let word = forms.into_iter().find_map(|form| form.encode(self.modifiers.bits(), order(selectors)))?;
        Some(row.sources.iter().zip(selectors).fold(word, |word, (shift, selector)| word | (selector as u32) << shift))
    }

    /// What a word holds. Selectors past the op's sources are `Port0`.
    pub fn decode(unit: Unit, word: u32) -> Option<(Operation, [Selector; 4])> {
        Op::iter().find_map(|op| {
            let row = op.row();
            let opcode = row.sources.iter().fold(word, |word, shift| word & !(7 << shift));
            let forms = row.forms.iter().filter(|form| form.unit == unit && opcode & !form.word_mask == form.base);
            forms.into_iter().find_map(|form| {
                let mut selectors = [Selector::Port0; 4];
                for (selector, &shift) in selectors.iter_mut().zip(row.sources) {
                    *selector = Selector::from_repr((word >> shift) as u8 & 7)?;
                    // FMA's first two fields use port 2's code for further opcodes.
                    if unit == Unit::Fma && shift < 6 && *selector == Selector::Port2 {
                        return None;
                    }
                }
                Some((op.with(form.decode(opcode, order(selectors))?), selectors))
            })
        })
    }
}

fn order(selectors: [Selector; 4]) -> u128 {
    match selectors[0].cmp(&selectors[1]) {
        Ordering::Less => Order::Below.bits(),
        Ordering::Equal => Order::Same.bits(),
        Ordering::Greater => Order::Above.bits(),
    }
}

impl Form {
    fn encode(&self, modifiers: u128, order: u128) -> Option<u32> {
        if modifiers & !self.modifier_mask != 0 {
            return None;
        }
        self.fields.iter().try_fold(self.base, |word, field| {
            let wanted = ((modifiers | order) & field.modifier_mask) >> field.source_shift;
            let choice = field.choices.iter().find(|choice| choice.modifiers == wanted)?;
            Some(word | choice.code << field.shift)
        })
    }

    fn decode(&self, word: u32, order: u128) -> Option<Modifiers> {
        self.fields.iter().try_fold(Modifiers::NONE, |modifiers, field| {
            let wanted = ((word & field.word_mask) >> field.shift, order & field.modifier_mask);
            let choice = field.choices.iter().find(|choice| (choice.code, choice.modifiers & Order::MASK) == wanted)?;
            Some(modifiers | Modifiers((choice.modifiers & !Order::MASK) << field.source_shift))
        })
    }
}
