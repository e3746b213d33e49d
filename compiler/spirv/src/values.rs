//! What ids stand for. Every use of an id is checked here, so the rest of the crate may trust what it gets.

use crate::error::Result;
use crate::limits;
use crate::memory::Pointer;
use crate::translator::{Dest, Translator};
use crate::types::{Scalar, TypeId};
use std::ops::Range;
use triskel_ir::{Block, Value};

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub meaning: Meaning,
    /// The block that must have run before a use.
    block: Block,
}

#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    Nothing,
    Type(TypeId),
    Value(Object),
    /// A pointer of this type, and its index in [`Translator::pointers`].
    Pointer(TypeId, u32),
    /// A variable of this pointer type, outside of the functions, that nothing has used yet.
    Unused(TypeId),
    GlslInstructions,
    NonSemanticInstructions,
}

/// A value: as many of [`Translator::words`] as its type has.
///
/// An integer of 8 or 16 bits, or a half float, is extended with zeros. A 64-bit integer has its low word first.
#[derive(Clone, Copy)]
pub(crate) struct Object {
    pub ty: TypeId,
    pub start: u32,
}

impl Entry {
    pub const NOTHING: Entry = Entry { meaning: Meaning::Nothing, block: Block::ENTRY };
}

impl Translator<'_> {
    #[inline(always)]
    pub fn meaning(&self, id: u32) -> Result<Meaning> {
        let Entry { meaning, block } = self.entries.get(id as usize).copied().unwrap_or(Entry::NOTHING);
        ensure!(self.b.has_run(block), "the definition of %{id} does not dominate this use");
        Ok(meaning)
    }

    #[inline]
    pub fn define(&mut self, id: u32, meaning: Meaning) -> Result {
        self.define_in(self.b.current_block(), id, meaning)
    }

    /// Defines an id that is usable everywhere.
    pub fn define_global(&mut self, id: u32, meaning: Meaning) -> Result {
        self.define_in(Block::ENTRY, id, meaning)
    }

    #[inline]
    fn define_in(&mut self, block: Block, id: u32, meaning: Meaning) -> Result {
        if id as usize >= self.entries.len() {
            ensure!(id < self.module.bound, "%{id} is past the id bound");
            self.entries.resize(id as usize + 1, Entry::NOTHING);
        }
        self.entries[id as usize] = Entry { meaning, block };
        Ok(())
    }

    /// Makes the result of the words that were pushed last.
    #[inline]
    pub fn define_pushed(&mut self, dest: Dest) -> Result {
        self.define(dest.id, Meaning::Value(self.pushed(dest.ty)))
    }

    /// The words that were pushed last, as a value of this type.
    #[inline]
    pub fn pushed(&self, ty: TypeId) -> Object {
        Object { ty, start: self.words.len() as u32 - self.types[ty].words }
    }

    #[inline]
    pub fn pointer_meaning(&mut self, ty: TypeId, pointer: Pointer) -> Meaning {
        self.pointers.push(pointer);
        Meaning::Pointer(ty, self.pointers.len() as u32 - 1)
    }

    #[inline]
    pub fn ty(&self, id: u32) -> Result<TypeId> {
        match self.entries.get(id as usize) {
            Some(&Entry { meaning: Meaning::Type(ty), .. }) => Ok(ty),
            _ => Err(invalid!("%{id} is not a type")),
        }
    }

    /// The meaning of an id that names a value or a pointer.
    #[inline]
    pub fn operand(&mut self, id: u32) -> Result<(TypeId, Meaning)> {
        match self.meaning(id)? {
            meaning @ (Meaning::Value(Object { ty, .. }) | Meaning::Pointer(ty, _)) => Ok((ty, meaning)),
            Meaning::Unused(ty) => Ok((ty, self.use_global(id, ty)?)),
            _ => Err(invalid!("%{id} is not a value here")),
        }
    }

    pub fn operand_like(&mut self, id: u32, ty: TypeId) -> Result<Meaning> {
        let (found, meaning) = self.operand(id)?;
        self.types.expect_alike(found, ty)?;
        Ok(meaning)
    }

    /// A pointer becomes words here, so this may push some.
    #[inline(always)]
    pub fn object(&mut self, id: u32) -> Result<Object> {
        if let Meaning::Value(object) = self.meaning(id)? { Ok(object) } else { self.make_object(id) }
    }

    #[cold]
    fn make_object(&mut self, id: u32) -> Result<Object> {
        match self.operand(id)? {
            (_, Meaning::Value(object)) => Ok(object),
            (ty, _) => self.pointer(id).and_then(|pointer| self.pointer_to_words(ty, pointer)),
        }
    }

    #[inline]
    pub fn object_like(&mut self, id: u32, ty: TypeId) -> Result<Object> {
        let object = self.object(id)?;
        self.types.expect_alike(object.ty, ty)?;
        Ok(object)
    }

    #[inline(always)]
    pub fn pointer(&mut self, id: u32) -> Result<Pointer> {
        let index = if let Meaning::Pointer(_, index) = self.meaning(id)? { index } else { self.make_pointer(id)? };
        Ok(self.pointers[index as usize])
    }

    /// Gives its index.
    #[cold]
    fn make_pointer(&mut self, id: u32) -> Result<u32> {
        if let (_, Meaning::Pointer(_, index)) = self.operand(id)? {
            return Ok(index);
        }
        let pointer = self.object(id).and_then(|object| self.pointer_from_words(object))?;
        self.pointers.push(pointer);
        Ok(self.pointers.len() as u32 - 1)
    }

    #[inline]
    pub fn range(&self, object: Object) -> Range<usize> {
        object.start as usize..(object.start + self.types[object.ty].words) as usize
    }

    /// The number of words in a value of this type, if there may be such a value.
    #[inline]
    pub fn size(&self, ty: TypeId) -> Result<u32> {
        limits::COMPOSITE_WORDS.check(self.types[ty].words as usize)?;
        Ok(self.types[ty].words)
    }

    /// Like `size`, for a value that a variable or a phi is to hold.
    #[inline]
    pub fn storable_size(&self, ty: TypeId) -> Result<u32> {
        ensure!(self.types[ty].storable, "not allowed for images, samplers and runtime arrays");
        self.size(ty)
    }

    /// A scalar integer: extended with its sign, or cut to its low word.
    #[inline]
    pub fn index(&mut self, id: u32) -> Result<Value> {
        let object = self.object(id)?;
        match self.types[object.ty].numbers {
            Some((Scalar::Int(bits), 1)) => {
                Ok(crate::arithmetic::sign_extend(&mut self.b, self.words[object.start as usize], bits))
            }
            _ => Err(invalid!("%{id} is not an integer")),
        }
    }

    pub fn condition(&mut self, id: u32) -> Result<Value> {
        let object = self.object(id)?;
        ensure!(self.types[object.ty].numbers == Some((Scalar::Bool, 1)), "%{id} is not a boolean");
        Ok(self.words[object.start as usize])
    }

    /// The value of an unsigned integer constant.
    pub fn constant(&mut self, id: u32) -> Result<u32> {
        let object = self.object(id)?;
        ensure!(matches!(self.types[object.ty].numbers, Some((Scalar::Int(_), 1))), "%{id} is not an integer");
        let mut words = self.words[self.range(object)].iter().map(|&word| self.b.shader().constant(word));
        match (words.next().flatten(), words.next()) {
            (Some(low), None | Some(Some(0))) => Ok(low),
            _ => Err(invalid!("%{id} is not a constant of at most 32 bits")),
        }
    }
}
