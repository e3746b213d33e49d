//! Function and Private variables. Their words are the builder's variables, but each array in them is a local.
//!
//! A dynamic index into a vector or matrix outside of an array selects among its at most four parts.

use super::{Place, Pointer};
use crate::arithmetic::as_word;
use crate::composite::choose;
use crate::error::Result;
use crate::module::split;
use crate::translator::{Dest, Translator};
use crate::types::{Kind, TypeId};
use crate::values::{Meaning, Object};
use arrayvec::ArrayVec;
use smallvec::SmallVec;
use spirv::BuiltIn;
use std::ops::Range;
use triskel_ir::{AccessFlags, Local, Op, Path, PathData, Step, Type, Value, Variable};

#[derive(Default)]
pub(crate) struct Privates {
    slots: Vec<Slot>,
    indices: Vec<(Step, Value)>,
}

#[derive(Clone, Copy)]
enum Slot {
    Word(Variable, Type),
    Array(Local, TypeId),
    /// One component of an input.
    Builtin(BuiltIn, u8),
}

/// The dynamic indices on the way to an object: a part of [`Privates::indices`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Indices {
    start: u32,
    end: u32,
}

impl Indices {
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    fn split_first(self) -> Option<(usize, Indices)> {
        (self.start < self.end).then(|| (self.start as usize, Indices { start: self.start + 1, ..self }))
    }
}

impl Translator<'_> {
    pub fn op_private_variable(&mut self, dest: Dest, args: &[u32]) -> Result {
        let ([_class], initializer) = split(args)?;
        let first_slot = self.privates.slots.len();
        let meaning = self.private_variable(dest.ty, initializer.first().copied())?;
        if initializer.is_empty() && self.calls.in_loop() {
            self.forget(first_slot);
        }
        self.define(dest.id, meaning)
    }

    pub(super) fn private_variable(&mut self, pointer_type: TypeId, initializer: Option<u32>) -> Result<Meaning> {
        let (_, ty) = self.pointer_type(pointer_type)?;
        self.storable_size(ty)?;
        let pointer = self.pointer_to_next_slot(ty);
        self.add_slots(ty)?;
        if let Some(initializer) = initializer {
            let object = self.object(initializer)?;
            self.store(pointer, object)?;
        }
        Ok(self.pointer_meaning(pointer_type, pointer))
    }

    pub(super) fn builtin_variable(&mut self, ty: TypeId, builtin: BuiltIn) -> Result<Pointer> {
        ensure!(self.types[ty].numbers.is_some() && !self.types[ty].has_bool, "{builtin:?} has the wrong type");
        let pointer = self.pointer_to_next_slot(ty);
        self.privates.slots.extend((0..self.types[ty].words).map(|word| Slot::Builtin(builtin, word as u8)));
        Ok(pointer)
    }

    /// Makes a slot for each word of a value, arrays included, and gives the first.
    pub fn word_slots(&mut self, ty: TypeId) -> Result<u32> {
        let first = self.privates.slots.len() as u32;
        for word in 0..self.storable_size(ty)? {
            let ty = self.types.word_type(ty, word);
            self.privates.slots.push(Slot::Word(self.b.variable(ty), ty));
        }
        Ok(first)
    }

    #[inline]
    pub fn get_slot(&mut self, slot: u32) -> Result<Value> {
        match self.privates.slots[slot as usize] {
            Slot::Word(variable, _) => Ok(self.b.get(variable)),
            Slot::Builtin(builtin, component) => self.builtin(builtin, component),
            Slot::Array(..) => unreachable!("an array is not one word"),
        }
    }

    #[inline]
    pub fn set_slot(&mut self, slot: u32, word: Value) -> Result {
        let Slot::Word(variable, _) = self.privates.slots[slot as usize] else {
            return Err(invalid!("an input cannot be written"));
        };
        self.b.set(variable, word);
        Ok(())
    }

    pub(super) fn local_in(&self, slot: u32) -> Local {
        let Slot::Array(local, _) = self.privates.slots[slot as usize] else { unreachable!("arrays are locals") };
        local
    }

    pub(super) fn add_index(&mut self, before: Indices, step: Step, index: Value) -> Result<Indices> {
        let start = self.privates.indices.len();
        self.privates.indices.extend_from_within(before.range());
        self.privates.indices.push((step, index));
        self.spend(before.range().len())?;
        Ok(Indices { start: start as u32, end: self.privates.indices.len() as u32 })
    }

    #[inline]
    pub(super) fn load_slots(&mut self, ty: TypeId, first: u32, indices: Indices) -> Result {
        for slot in first..first + self.types[ty].slots {
            let word = match self.privates.slots[slot as usize] {
                Slot::Word(variable, _) if indices.range().is_empty() => self.b.get(variable),
                Slot::Array(local, ty) => {
                    self.load_array(ty, local, 0, indices)?;
                    continue;
                }
                _ => self.get_indexed(slot, indices)?,
            };
            self.words.push(word);
            self.spend(0)?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn store_slots(&mut self, object: Object, first: u32, indices: Indices) -> Result {
        let (mut start, slots) = (object.start, self.types[object.ty].slots);
        for slot in first..first + slots {
            match self.privates.slots[slot as usize] {
                Slot::Word(variable, _) if indices.range().is_empty() => {
                    self.b.set(variable, self.words[start as usize])
                }
                Slot::Array(local, ty) => {
                    self.store_array(Object { ty, start }, local, 0, indices)?;
                    start += self.types[ty].words;
                    continue;
                }
                _ => {
                    let always = self.b.boolean(true);
                    self.set_indexed(slot, indices, always, self.words[start as usize])?;
                }
            }
            start += 1;
        }
        self.spend(slots as usize)
    }

    pub(super) fn load_array(&mut self, ty: TypeId, local: Local, offset: u32, indices: Indices) -> Result {
        let args = self.index_values(indices);
        for word in 0..self.types[ty].words {
            let path = self.path(local, offset + word, indices)?;
            let loaded = self.b.emit(Op::LoadLocal(path), Type::Word, &args);
            self.words.push(if self.types.word_type(ty, word) == Type::Bool {
                self.b.ine(loaded, 0u32)
            } else {
                loaded
            });
        }
        Ok(())
    }

    pub(super) fn store_array(&mut self, object: Object, local: Local, offset: u32, indices: Indices) -> Result {
        let mut args = self.index_values(indices);
        for (word, offset) in self.range(object).zip(offset..) {
            let path = self.path(local, offset, indices)?;
            args.push(as_word(&mut self.b, self.words[word]));
            self.b.emit(Op::StoreLocal(path), Type::Void, &args);
            args.pop();
        }
        Ok(())
    }

    /// Makes the newest slots undefined here, so that no value from a loop's last round reaches them.
    fn forget(&mut self, first_slot: usize) {
        for &slot in &self.privates.slots[first_slot..] {
            if let Slot::Word(variable, ty) = slot {
                let undefined = self.b.undef(ty);
                self.b.set(variable, undefined);
            }
        }
    }

    fn pointer_to_next_slot(&self, ty: TypeId) -> Pointer {
        let offset = self.privates.slots.len() as u32;
        Pointer { ty, place: Place::Slots(Indices::default()), offset, flags: AccessFlags::empty() }
    }

    fn add_slots(&mut self, ty: TypeId) -> Result {
        let words = self.types[ty].words;
        match self.types[ty].kind {
            Kind::Array(_) => self.privates.slots.push(Slot::Array(self.b.local(words.max(1)), ty)),
            Kind::Struct { count, .. } => {
                (0..count).try_for_each(|index| self.add_slots(self.types.part(ty, index)?.ty))?;
            }
            _ => _ = self.word_slots(ty)?,
        }
        self.spend(4)
    }

    fn get_indexed(&mut self, slot: u32, indices: Indices) -> Result<Value> {
        let Some((first, rest)) = indices.split_first() else { return self.get_slot(slot) };
        let (step, index) = self.privates.indices[first];
        let choices = (0..step.length).map(|place| self.get_indexed(slot + place * step.stride, rest));
        let choices: ArrayVec<Value, 4> = choices.collect::<Result<_>>()?;
        Ok(choose(&mut self.b, index, choices))
    }

    fn set_indexed(&mut self, slot: u32, indices: Indices, condition: Value, word: Value) -> Result {
        let Some((first, rest)) = indices.split_first() else {
            let old = self.get_slot(slot)?;
            let new = self.b.select(condition, word, old);
            return self.set_slot(slot, new);
        };
        let (step, index) = self.privates.indices[first];
        (0..step.length).try_for_each(|place| {
            let here = self.b.ieq(index, place);
            let condition = self.b.band(condition, here);
            self.set_indexed(slot + place * step.stride, rest, condition, word)
        })
    }

    fn index_values(&self, indices: Indices) -> SmallVec<[Value; 4]> {
        self.privates.indices[indices.range()].iter().map(|&(_, index)| index).collect()
    }

    fn path(&mut self, local: Local, offset: u32, indices: Indices) -> Result<Path> {
        self.spend(0)?;
        let steps = self.privates.indices[indices.range()].iter().map(|&(step, _)| step).collect();
        Ok(self.b.path(PathData { local, offset, steps }))
    }
}
