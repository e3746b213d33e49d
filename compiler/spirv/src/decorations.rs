//! The decorations that change what a shader does, gathered per id and per member.

use crate::error::Result;
use crate::module::{Instruction, first, split};
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};
use triskel_ir::AccessFlags;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub(crate) struct Marks: u8 {
        const BLOCK = 1;
        const BUFFER_BLOCK = 2;
        const ROW_MAJOR = 4;
        const NON_WRITABLE = 8;
        const VOLATILE = 16;
        const ALIASED = 32;
        const EXACT = 64;
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Decorations {
    pub marks: Marks,
    pub set: Option<u32>,
    pub binding: Option<u32>,
    pub offset: Option<u32>,
    pub array_stride: Option<u32>,
    pub matrix_stride: Option<u32>,
    pub builtin: Option<u32>,
    pub spec_id: Option<u32>,
    pub rounding: Option<u32>,
}

pub(crate) struct DecorationTable {
    /// Per id, an index into `all`, whose first element stays empty.
    indices: Vec<u32>,
    all: Vec<Decorations>,
    members: FxHashMap<(u32, u32), Decorations>,
    /// The marks that occur anywhere.
    pub marks: Marks,
}

impl DecorationTable {
    pub fn new(bound: u32) -> DecorationTable {
        let (indices, all) = (vec![0; bound as usize], vec![Decorations::default()]);
        DecorationTable { indices, all, members: FxHashMap::default(), marks: Marks::empty() }
    }

    #[inline]
    pub fn of(&self, id: u32) -> &Decorations {
        &self.all[self.indices.get(id as usize).map_or(0, |&index| index as usize)]
    }

    pub fn of_member(&self, id: u32, member: u32) -> &Decorations {
        self.members.get(&(id, member)).unwrap_or(&self.all[0])
    }

    pub fn add(&mut self, inst: Instruction) -> Result {
        let ([target], rest) = split(inst.operands)?;
        match inst.op {
            Op::Decorate => {
                if let Some(decorations) = Decorations::parse(rest)? {
                    self.decorate(target, decorations)?;
                }
            }
            Op::MemberDecorate => {
                let ([member], rest) = split(rest)?;
                if let Some(decorations) = Decorations::parse(rest)? {
                    self.decorate_member(target, member, decorations);
                }
            }
            Op::GroupDecorate => rest.iter().try_for_each(|&id| self.decorate(id, *self.of(target)))?,
            Op::GroupMemberDecorate => {
                rest.chunks_exact(2).for_each(|pair| self.decorate_member(pair[0], pair[1], *self.of(target)));
            }
            _ => {}
        }
        Ok(())
    }

    fn decorate(&mut self, id: u32, decorations: Decorations) -> Result {
        let index = self.indices.get_mut(id as usize).ok_or_else(|| invalid!("%{id} is past the id bound"))?;
        if *index == 0 {
            *index = self.all.len() as u32;
            self.all.push(Decorations::default());
        }
        self.all[*index as usize].merge(decorations);
        self.marks |= decorations.marks;
        Ok(())
    }

    fn decorate_member(&mut self, id: u32, member: u32, decorations: Decorations) {
        self.members.entry((id, member)).or_default().merge(decorations);
        self.marks |= decorations.marks;
    }
}

impl Decorations {
    /// Gives nothing for a decoration that is only a hint.
    fn parse(operands: &[u32]) -> Result<Option<Decorations>> {
        let ([kind], rest) = split(operands)?;
        let number = || first(rest).map(|[number]| Some(number));
        let mut parsed = Decorations::default();
        match Decoration::from_u32(kind) {
            Some(Decoration::Block) => parsed.marks = Marks::BLOCK,
            Some(Decoration::BufferBlock) => parsed.marks = Marks::BUFFER_BLOCK,
            Some(Decoration::RowMajor) => parsed.marks = Marks::ROW_MAJOR,
            Some(Decoration::NonWritable) => parsed.marks = Marks::NON_WRITABLE,
            Some(Decoration::Volatile | Decoration::Coherent) => parsed.marks = Marks::VOLATILE,
            Some(Decoration::Aliased) => parsed.marks = Marks::ALIASED,
            Some(Decoration::NoContraction | Decoration::FPFastMathMode) => parsed.marks = Marks::EXACT,
            Some(Decoration::DescriptorSet) => parsed.set = number()?,
            Some(Decoration::Binding) => parsed.binding = number()?,
            Some(Decoration::Offset) => parsed.offset = number()?,
            Some(Decoration::ArrayStride) => parsed.array_stride = number()?,
            Some(Decoration::MatrixStride) => parsed.matrix_stride = number()?,
            Some(Decoration::BuiltIn) => parsed.builtin = number()?,
            Some(Decoration::SpecId) => parsed.spec_id = number()?,
            Some(Decoration::FPRoundingMode) => parsed.rounding = number()?,
            _ => return Ok(None),
        }
        Ok(Some(parsed))
    }

    fn merge(&mut self, other: Decorations) {
        *self = Decorations {
            marks: self.marks | other.marks,
            set: other.set.or(self.set),
            binding: other.binding.or(self.binding),
            offset: other.offset.or(self.offset),
            array_stride: other.array_stride.or(self.array_stride),
            matrix_stride: other.matrix_stride.or(self.matrix_stride),
            builtin: other.builtin.or(self.builtin),
            spec_id: other.spec_id.or(self.spec_id),
            rounding: other.rounding.or(self.rounding),
        };
    }

    pub fn access_flags(&self) -> AccessFlags {
        let mut flags = AccessFlags::empty();
        flags.set(AccessFlags::READ_ONLY, self.marks.contains(Marks::NON_WRITABLE));
        flags.set(AccessFlags::VOLATILE, self.marks.contains(Marks::VOLATILE));
        flags
    }
}
