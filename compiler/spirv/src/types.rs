//! Types, each with its three layouts: as a value, as a private variable, and in memory.
//!
//! A value is a flat list of words. A private variable is a list of slots, one per word outside of arrays and one
//! per outermost array. In memory a type lies as its decorations say, or else as std430 would have it. A matrix's
//! decorations belong to the member that holds it, so that member gets a copy of the type which carries them.

use crate::decorations::{Decorations, Marks};
use crate::error::Result;
use crate::limits;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spirv::StorageClass;
use triskel_ir::{AccessFlags, Dim, ImageFlags, ImageFormat, TexelType};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct TypeId(u32);
entity_impl!(TypeId);

/// Integers and floats come with their number of bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scalar {
    Bool,
    Int(u8),
    Float(u8),
}

#[derive(Clone, Copy)]
pub(crate) struct Type {
    pub kind: Kind,
    /// For a scalar, vector or matrix: what its components are, and how many.
    pub numbers: Option<(Scalar, u8)>,
    pub words: u32,
    pub slots: u32,
    pub bytes: u32,
    pub align: u32,
    pub has_bool: bool,
    /// Whether it holds no image, sampler or runtime array, so that variables and phis can hold it.
    pub storable: bool,
    /// Equal for types that differ only in decorations and signedness.
    shape: u32,
    depth: u16,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    /// Also stands for function types, of which nothing is needed.
    Void,
    Scalar {
        scalar: Scalar,
        signed: bool,
    },
    Vector(Sequence),
    Matrix(Sequence),
    /// Of length zero if it is a runtime array.
    Array(Sequence),
    Struct {
        first: u32,
        count: u32,
        marks: Marks,
    },
    /// The pointee is an id, because it may be declared later.
    Pointer {
        class: StorageClass,
        pointee: u32,
        stride: Option<u32>,
    },
    Image(ImageType),
    Sampler,
    SampledImage(ImageType),
}

#[derive(Clone, Copy)]
pub(crate) struct Sequence {
    pub element: TypeId,
    pub length: u32,
    /// In bytes.
    pub stride: u32,
}

/// A part of a composite, and where it starts in each layout.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub ty: TypeId,
    pub word: u32,
    pub slot: u32,
    pub byte: u32,
    pub flags: AccessFlags,
}

#[derive(Clone, Copy)]
pub(crate) struct ImageType {
    /// None for an input attachment.
    pub dim: Option<Dim>,
    pub texel: TexelType,
    pub format: ImageFormat,
    pub flags: ImageFlags,
    pub storage: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Shape {
    Void,
    Scalar(Scalar),
    Sequence { array: bool, element: u32, length: u32 },
    Struct(SmallVec<[u32; 6]>),
    Pointer(StorageClass),
    Handle { image: bool, sampler: bool },
}

#[derive(Default)]
pub(crate) struct Types {
    all: PrimaryMap<TypeId, Type>,
    members: Vec<Member>,
    shapes: FxHashMap<Shape, u32>,
    /// The results of `undecorated`.
    undecorated: FxHashMap<TypeId, TypeId>,
}

impl Scalar {
    pub fn bits(self) -> u8 {
        match self {
            Scalar::Bool => 32,
            Scalar::Int(bits) | Scalar::Float(bits) => bits,
        }
    }

    pub fn bytes(self) -> u32 {
        u32::from(self.bits() / 8)
    }

    #[inline]
    pub fn words(self) -> usize {
        if self == Scalar::Int(64) { 2 } else { 1 }
    }
}

impl Kind {
    #[inline]
    pub fn sequence(self) -> Option<Sequence> {
        if let Kind::Vector(sequence) | Kind::Matrix(sequence) | Kind::Array(sequence) = self {
            Some(sequence)
        } else {
            None
        }
    }
}

impl Types {
    /// Adds a type that has no parts.
    pub fn leaf(&mut self, kind: Kind) -> Result<TypeId> {
        let (shape, words, bytes) = match kind {
            Kind::Scalar { scalar, .. } => (Shape::Scalar(scalar), scalar.words() as u32, scalar.bytes()),
            Kind::Pointer { class: class @ StorageClass::PhysicalStorageBuffer, .. } => (Shape::Pointer(class), 2, 8),
            Kind::Pointer { class, .. } => (Shape::Pointer(class), 3, 0),
            Kind::Image(_) => (Shape::Handle { image: true, sampler: false }, 1, 0),
            Kind::Sampler => (Shape::Handle { image: false, sampler: true }, 1, 0),
            Kind::SampledImage(_) => (Shape::Handle { image: true, sampler: true }, 2, 0),
            _ => (Shape::Void, 0, 0),
        };
        let ty = Type {
            kind,
            numbers: if let Shape::Scalar(scalar) = shape { Some((scalar, 1)) } else { None },
            words,
            slots: words,
            bytes,
            align: bytes.max(1),
            has_bool: shape == Shape::Scalar(Scalar::Bool),
            storable: !matches!(shape, Shape::Handle { .. }),
            shape: self.intern(shape),
            depth: 0,
        };
        self.add(ty)
    }

    /// Gives a pointer that was declared forward its pointee.
    pub fn complete_pointer(&mut self, forward: TypeId, kind: Kind) -> Result<TypeId> {
        let complete = self.leaf(kind)?;
        ensure!(self[forward].shape == self[complete].shape, "the id is already another type");
        self.all[forward].kind = kind;
        Ok(forward)
    }

    pub fn vector(&mut self, element: TypeId, length: u32) -> Result<TypeId> {
        ensure!(matches!(self[element].kind, Kind::Scalar { .. }), "the components must be scalars");
        ensure!((2..=4).contains(&length), "a vector has two to four components");
        self.sequence(Kind::Vector(Sequence { element, length, stride: self[element].bytes }))
    }

    pub fn matrix(&mut self, column: TypeId, length: u32) -> Result<TypeId> {
        let floats = matches!(self[column].numbers, Some((Scalar::Float(_), _)));
        ensure!(floats && matches!(self[column].kind, Kind::Vector(_)), "the columns must be vectors of floats");
        ensure!((2..=4).contains(&length), "a matrix has two to four columns");
        self.sequence(Kind::Matrix(Sequence { element: column, length, stride: self.natural_stride(column) }))
    }

    pub fn array(&mut self, element: TypeId, length: u32, stride: Option<u32>) -> Result<TypeId> {
        let stride = stride.unwrap_or_else(|| self.natural_stride(element));
        self.sequence(Kind::Array(Sequence { element, length, stride }))
    }

    pub fn structure(&mut self, members: &[(TypeId, &Decorations)], marks: Marks) -> Result<TypeId> {
        let kind = Kind::Struct { first: self.members.len() as u32, count: members.len() as u32, marks };
        let (numbers, has_bool, storable) = (None, false, true);
        let mut whole =
            Type { kind, numbers, words: 0, slots: 0, bytes: 0, align: 1, has_bool, storable, shape: 0, depth: 0 };
        let mut shapes = smallvec![];
        for &(declared, decorations) in members {
            let ty = match decorations.matrix_stride {
                Some(stride) => self.with_matrix_layout(declared, stride, decorations.marks)?,
                None => declared,
            };
            let part = self[ty];
            let byte = decorations.offset.unwrap_or_else(|| round_up(whole.bytes, part.align));
            let flags = decorations.access_flags();
            self.members.push(Member { ty, word: whole.words, slot: whole.slots, byte, flags });
            whole.words = whole.words.saturating_add(part.words);
            whole.slots = whole.slots.saturating_add(part.slots);
            whole.bytes = whole.bytes.max(byte.saturating_add(part.bytes));
            whole.align = whole.align.max(part.align);
            whole.has_bool |= part.has_bool;
            whole.storable &= part.storable;
            whole.depth = whole.depth.max(part.depth + 1);
            shapes.push(part.shape);
        }
        whole.shape = self.intern(Shape::Struct(shapes));
        self.add(whole)
    }

    /// The type as it would be without any decorations.
    pub fn undecorated(&mut self, ty: TypeId) -> Result<TypeId> {
        if let Some(&known) = self.undecorated.get(&ty) {
            return Ok(known);
        }
        let plain = match self[ty].kind {
            Kind::Vector(vector) => self.vector(vector.element, vector.length)?,
            Kind::Matrix(matrix) => {
                self.undecorated(matrix.element).and_then(|part| self.matrix(part, matrix.length))?
            }
            Kind::Array(array) => {
                self.undecorated(array.element).and_then(|part| self.array(part, array.length, None))?
            }
            Kind::Struct { count, .. } => {
                let (none, mut members) = (Decorations::default(), Vec::new());
                for index in 0..count {
                    members.push((self.undecorated(self.part(ty, index)?.ty)?, &none));
                }
                self.structure(&members, Marks::empty())?
            }
            _ => return Ok(ty),
        };
        self.undecorated.insert(ty, plain);
        Ok(plain)
    }

    /// Whether this is a Block structure, or an array of them.
    pub fn is_block(&self, ty: TypeId) -> bool {
        matches!(self[self.without_arrays(ty).0].kind, Kind::Struct { marks, .. } if marks.contains(Marks::BLOCK))
    }

    pub fn natural_stride(&self, ty: TypeId) -> u32 {
        round_up(self[ty].bytes, self[ty].align)
    }

    /// A structure's members; none for any other type.
    pub fn members(&self, ty: TypeId) -> &[Member] {
        match self[ty].kind {
            Kind::Struct { first, count, .. } => &self.members[first as usize..][..count as usize],
            _ => &[],
        }
    }

    /// The number of parts that a composite has.
    pub fn length(&self, ty: TypeId) -> u32 {
        self[ty].kind.sequence().map_or(self.members(ty).len() as u32, |sequence| sequence.length)
    }

    #[inline]
    pub fn part(&self, ty: TypeId, index: u32) -> Result<Member> {
        let part = match self[ty].kind.sequence() {
            Some(Sequence { element, length, stride }) => (index < length).then(|| Member {
                ty: element,
                word: index.wrapping_mul(self[element].words),
                slot: index.wrapping_mul(self[element].slots),
                byte: index.wrapping_mul(stride),
                flags: AccessFlags::empty(),
            }),
            None => self.members(ty).get(index as usize).copied(),
        };
        part.ok_or_else(|| invalid!("the type has no part {index}"))
    }

    #[inline]
    pub fn expect_alike(&self, found: TypeId, wanted: TypeId) -> Result {
        ensure!(self[found].shape == self[wanted].shape, "an operand has the wrong type");
        Ok(())
    }

    /// The IR's type for one word of a value.
    #[inline]
    pub fn word_type(&self, mut ty: TypeId, mut word: u32) -> triskel_ir::Type {
        while self[ty].has_bool {
            if self[ty].numbers.is_some() {
                return triskel_ir::Type::Bool;
            }
            (ty, word) = match self[ty].kind.sequence() {
                Some(Sequence { element, .. }) => (element, word % self[element].words.max(1)),
                None => {
                    let members = self.members(ty);
                    let member = members[members.partition_point(|member| member.word <= word) - 1];
                    (member.ty, word - member.word)
                }
            };
        }
        triskel_ir::Type::Word
    }

    /// What is left of a type without the arrays around it, and how many of those it holds: zero if unknown.
    pub fn without_arrays(&self, mut ty: TypeId) -> (TypeId, u32) {
        let mut count = 1u32;
        while let Kind::Array(array) = self[ty].kind {
            (ty, count) = (array.element, count.saturating_mul(array.length));
        }
        (ty, count)
    }

    fn with_matrix_layout(&mut self, ty: TypeId, stride: u32, marks: Marks) -> Result<TypeId> {
        match self[ty].kind {
            Kind::Array(array) => {
                let element = self.with_matrix_layout(array.element, stride, marks)?;
                self.sequence(Kind::Array(Sequence { element, ..array }))
            }
            Kind::Matrix(matrix) if marks.contains(Marks::ROW_MAJOR) => {
                let column = self[matrix.element].kind.sequence().expect("columns are vectors");
                let element = self.sequence(Kind::Vector(Sequence { stride, ..column }))?;
                self.sequence(Kind::Matrix(Sequence { element, stride: column.stride, ..matrix }))
            }
            Kind::Matrix(matrix) => self.sequence(Kind::Matrix(Sequence { stride, ..matrix })),
            _ => Ok(ty),
        }
    }

    fn sequence(&mut self, kind: Kind) -> Result<TypeId> {
        let Sequence { element, length, stride } = kind.sequence().expect("the kind is a sequence");
        let (element, array) = (self[element], matches!(kind, Kind::Array(_)));
        let words = element.words.saturating_mul(length);
        let ty = Type {
            kind,
            numbers: element.numbers.filter(|_| !array).map(|(scalar, count)| (scalar, count * length as u8)),
            words,
            slots: if array { 1 } else { words },
            bytes: match length {
                0 => 0,
                _ => stride.saturating_mul(length - 1).saturating_add(element.bytes),
            },
            align: match kind {
                Kind::Vector(_) => (element.align * length.next_power_of_two()).min(16),
                _ => element.align,
            },
            has_bool: element.has_bool,
            storable: element.storable && length > 0,
            shape: self.intern(Shape::Sequence { array, element: element.shape, length }),
            depth: element.depth + 1,
        };
        self.add(ty)
    }

    fn add(&mut self, ty: Type) -> Result<TypeId> {
        limits::TYPE_DEPTH.check(ty.depth.into())?;
        limits::TYPES.check(self.all.len())?;
        Ok(self.all.push(ty))
    }

    fn intern(&mut self, shape: Shape) -> u32 {
        let next = self.shapes.len() as u32;
        *self.shapes.entry(shape).or_insert(next)
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, ty: TypeId) -> &Type {
        &self.all[ty]
    }
}

fn round_up(bytes: u32, align: u32) -> u32 {
    bytes.checked_next_multiple_of(align).unwrap_or(u32::MAX)
}
