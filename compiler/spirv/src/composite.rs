//! Making composites and taking them apart. Only a dynamic index or a selection emits any code.

use crate::arithmetic::Class;
use crate::error::Result;
use crate::module::{first, split};
use crate::translator::{Dest, Translator};
use crate::types::{Kind, Scalar, Sequence, TypeId};
use crate::values::{Meaning, Object};
use smallvec::SmallVec;
use triskel_ir::{Builder, Type, Value};

/// The component of a shuffle that may be anything.
const ANY_COMPONENT: u32 = u32::MAX;

impl Translator<'_> {
    pub fn op_undef(&mut self, dest: Dest) -> Result {
        self.fill(dest, Builder::undef)
    }

    pub fn op_null(&mut self, dest: Dest) -> Result {
        self.fill(dest, |b, ty| if ty == Type::Bool { b.boolean(false) } else { b.constant(0) })
    }

    pub fn op_copy(&mut self, dest: Dest, args: &[u32]) -> Result {
        let [source] = first(args)?;
        let meaning = self.operand_like(source, dest.ty)?;
        self.define(dest.id, meaning)
    }

    pub fn op_construct(&mut self, dest: Dest, args: &[u32]) -> Result {
        let size = self.size(dest.ty)?;
        let parts: SmallVec<[Object; 4]> = args.iter().map(|&id| self.object(id)).collect::<Result<_>>()?;
        let start = self.words.len();
        for (part, index) in parts.into_iter().zip(0..) {
            match (self.types[dest.ty].kind, self.types[part.ty].kind) {
                (Kind::Vector(whole), Kind::Vector(piece)) => self.types.expect_alike(piece.element, whole.element)?,
                _ => self.types.expect_alike(part.ty, self.types.part(dest.ty, index)?.ty)?,
            }
            self.words.extend_from_within(self.range(part));
        }
        ensure!(self.words.len() - start == size as usize, "the constituents do not add up to the type");
        self.define_pushed(dest)
    }

    pub fn op_extract(&mut self, dest: Dest, args: &[u32]) -> Result {
        let ([composite], indices) = split(args)?;
        let composite = self.object(composite)?;
        let part = self.descend(composite, indices)?;
        self.types.expect_alike(part.ty, dest.ty)?;
        self.define(dest.id, Meaning::Value(Object { ty: dest.ty, ..part }))
    }

    pub fn op_insert(&mut self, dest: Dest, args: &[u32]) -> Result {
        let ([part, composite], indices) = split(args)?;
        let (part, composite) = (self.object(part)?, self.object_like(composite, dest.ty)?);
        self.words.extend_from_within(self.range(composite));
        let place = self.descend(self.pushed(dest.ty), indices)?;
        self.types.expect_alike(part.ty, place.ty)?;
        let source = self.range(part);
        self.words.copy_within(source, place.start as usize);
        self.define_pushed(dest)
    }

    pub fn op_shuffle(&mut self, dest: Dest, args: &[u32]) -> Result {
        let ([left, right], selectors) = split(args)?;
        let (left, right, result) = (self.object(left)?, self.object(right)?, self.vector_type(dest.ty)?);
        let left_length = self.vector_type(left.ty)?.length;
        ensure!(selectors.len() == result.length as usize, "the components do not add up to the type");
        for &selector in selectors {
            let component = match selector.checked_sub(left_length) {
                _ if selector == ANY_COMPONENT => self.descend(left, &[0])?,
                Some(index) => self.descend(right, &[index])?,
                None => self.descend(left, &[selector])?,
            };
            self.types.expect_alike(component.ty, result.element)?;
            self.words.extend_from_within(self.range(component));
        }
        self.define_pushed(dest)
    }

    pub fn op_extract_dynamic(&mut self, dest: Dest, args: &[u32]) -> Result {
        let [vector, index] = first(args)?;
        let (vector, index) = (self.object(vector)?, self.index(index)?);
        self.types.expect_alike(self.vector_type(vector.ty)?.element, dest.ty)?;
        let width = self.types[dest.ty].words as usize;
        for word in 0..width {
            let choices = self.words[self.range(vector)].iter().copied().skip(word).step_by(width);
            let chosen = choose(&mut self.b, index, choices);
            self.words.push(chosen);
        }
        self.define_pushed(dest)
    }

    pub fn op_insert_dynamic(&mut self, dest: Dest, args: &[u32]) -> Result {
        let [vector, component, index] = first(args)?;
        let Sequence { element, length, .. } = self.vector_type(dest.ty)?;
        let (vector, component) = (self.object_like(vector, dest.ty)?, self.object_like(component, element)?);
        let index = self.index(index)?;
        for place in 0..length {
            let here = self.b.ieq(index, place);
            self.push_selection(here, component, self.descend(vector, &[place])?);
        }
        self.define_pushed(dest)
    }

    pub fn op_select(&mut self, dest: Dest, args: &[u32]) -> Result {
        let [condition, if_true, if_false] = first(args)?;
        let conditions = self.numbers(condition, Class::Bool)?;
        let (if_true, if_false) = (self.object_like(if_true, dest.ty)?, self.object_like(if_false, dest.ty)?);
        self.storable_size(dest.ty)?;
        if conditions.count == 1 {
            let condition = self.component(conditions, 0).low;
            self.push_selection(condition, if_true, if_false);
        } else {
            ensure!(self.vector_type(dest.ty)?.length as usize == conditions.count, "the vectors differ in length");
            for index in 0..conditions.count {
                let (condition, path) = (self.component(conditions, index).low, [index as u32]);
                self.push_selection(condition, self.descend(if_true, &path)?, self.descend(if_false, &path)?);
            }
        }
        self.define_pushed(dest)
    }

    /// The scalar and the number of components of a scalar, vector or matrix type.
    #[inline]
    pub fn number_type(&self, ty: TypeId) -> Result<(Scalar, usize)> {
        let numbers = self.types[ty].numbers.ok_or_else(|| invalid!("a type is not a scalar, vector or matrix"))?;
        Ok((numbers.0, numbers.1.into()))
    }

    fn vector_type(&self, ty: TypeId) -> Result<Sequence> {
        if let Kind::Vector(vector) = self.types[ty].kind {
            Ok(vector)
        } else {
            Err(invalid!("a type is not a vector"))
        }
    }

    #[inline]
    fn descend(&self, composite: Object, indices: &[u32]) -> Result<Object> {
        indices.iter().try_fold(composite, |whole, &index| {
            let part = self.types.part(whole.ty, index)?;
            Ok(Object { ty: part.ty, start: whole.start + part.word })
        })
    }

    fn push_selection(&mut self, condition: Value, if_true: Object, if_false: Object) {
        for (x, y) in self.range(if_true).zip(self.range(if_false)) {
            self.words.push(self.b.select(condition, self.words[x], self.words[y]));
        }
    }

    fn fill(&mut self, dest: Dest, make: fn(&mut Builder, Type) -> Value) -> Result {
        let size = self.size(dest.ty)?;
        if self.types[dest.ty].has_bool {
            self.words.extend((0..size).map(|word| make(&mut self.b, self.types.word_type(dest.ty, word))));
        } else if size > 0 {
            self.words.resize(self.words.len() + size as usize, make(&mut self.b, Type::Word));
        }
        self.define_pushed(dest)
    }
}

/// The choice that `index` names, or the first if it names none.
pub(crate) fn choose(b: &mut Builder, index: Value, choices: impl IntoIterator<Item = Value>) -> Value {
    let mut choices = choices.into_iter();
    let first = choices.next().expect("there is a choice");
    choices.zip(1u32..).fold(first, |others, (choice, place)| {
        let here = b.ieq(index, place);
        b.select(here, choice, others)
    })
}
