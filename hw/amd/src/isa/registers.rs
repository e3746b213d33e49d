//! The registers that an instruction reads and writes, implicit ones included. SCC is in the op's traits.

use super::*;
use std::ops::{BitOr, BitOrAssign};

/// A set of registers, by operand code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Registers {
    pub scalar: u128,
    pub vector: [u128; 2],
}

impl Registers {
    /// `count` registers from `first` on, or none if that is not a register.
    #[inline]
    pub fn run(first: Operand, count: u32) -> Registers {
        let (ones, index) = ((1u128 << count) - 1, first.index() as u32);
        match first.0 {
            _ if first == Operand::NULL => Registers::default(),
            0..128 => Registers { scalar: ones << index, vector: [0; 2] },
            256..384 => Registers { scalar: 0, vector: [ones << index, ones.unbounded_shr(128 - index)] },
            384..512 => Registers { scalar: 0, vector: [0, ones << (index - 128)] },
            _ => Registers::default(),
        }
    }

    #[inline]
    pub fn intersects(&self, other: &Registers) -> bool {
        self.scalar & other.scalar | self.vector[0] & other.vector[0] | self.vector[1] & other.vector[1] != 0
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.intersects(self)
    }

    /// One more than the highest VGPR.
    pub fn vgpr_count(&self) -> u32 {
        let [low, high] = self.vector;
        if high == 0 { 128 - low.leading_zeros() } else { 256 - high.leading_zeros() }
    }

    /// One more than the highest numbered SGPR.
    pub fn sgpr_count(&self, isa: Isa) -> u32 {
        128 - (self.scalar & ((1 << isa.sgprs()) - 1)).leading_zeros()
    }
}

impl BitOr for Registers {
    type Output = Registers;

    #[inline]
    fn bitor(self, other: Registers) -> Registers {
        let vector = [self.vector[0] | other.vector[0], self.vector[1] | other.vector[1]];
        Registers { scalar: self.scalar | other.scalar, vector }
    }
}

impl BitOrAssign for Registers {
    #[inline]
    fn bitor_assign(&mut self, other: Registers) {
        *self = *self | other;
    }
}

impl Instruction {
    /// The registers of one source.
    #[inline]
    pub fn source_registers(&self, isa: Isa, index: usize) -> Registers {
        if self.src[index].is_some() {
            Registers::run(self.src[index], self.src_size(isa, index))
        } else {
            Registers::default()
        }
    }

    /// The registers that are read. EXEC is among them only if it is used as data.
    #[inline]
    pub fn reads(&self, isa: Isa) -> Registers {
        let mut registers = match self.op {
            Op::s_cbranch_vccz | Op::s_cbranch_vccnz => Registers::run(Operand::VCC, isa.mask_size()),
            Op::s_cbranch_execz | Op::s_cbranch_execnz => Registers::run(Operand::EXEC, isa.mask_size()),
            Op::ds_read_addtid_b32 | Op::ds_write_addtid_b32 => Registers::run(Operand::M0, 1),
            op if op.is_salu() && op.has(Traits::WRITES_EXEC) => Registers::run(Operand::EXEC, self.dst_size(isa, 0)),
            op if op.format() == Format::Vmem && self.segment() == Segment::Scratch && isa == Isa::Gfx9 => {
                Registers::run(Operand::FLAT_SCRATCH, 2)
            }
            _ => Registers::default(),
        };
        for index in 0..self.src.len() {
            registers |= self.source_registers(isa, index);
        }
        for &address in self.image().map_or(&[][..], Image::scattered) {
            registers |= Registers::run(Operand::vgpr(address.into()), 1);
        }
        registers
    }

    /// The registers that are written, wholly or in part.
    #[inline]
    pub fn writes(&self, isa: Isa) -> Registers {
        let mut registers = Registers::default();
        for index in (0..self.dst.len()).filter(|&index| self.dst[index].is_some()) {
            registers |= Registers::run(self.dst[index], self.dst_size(isa, index));
        }
        if self.op.has(Traits::WRITES_EXEC) {
            registers |= Registers::run(Operand::EXEC, self.dst_size(isa, 0));
        }
        registers
    }
}
