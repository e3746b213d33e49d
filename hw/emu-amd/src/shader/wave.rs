//! A wave's registers.

use super::step::{Source, Uniform, rows, scalars};
use super::{Allocation, GARBAGE, Launch, Program, float::Mode, pending::Pending};
use std::sync::Arc;
use triskel_amd::isa::{Isa, Operand};
use triskel_emu::Lanes;

/// One register of every lane. A wave of 32 uses the first half.
pub type Row = Lanes<64>;

pub struct Wave {
    pub(super) isa: Isa,
    /// The mask of the lanes that exist.
    pub(super) all: u64,
    /// One more than a byte can index, so that any pair can be read.
    pub(super) scalars: [u32; 257],
    pub(super) rows: Vec<Row>,
    pub(super) mode: Mode,
    pub(super) pending: Pending,
    pub(super) next_step: u32,
    /// The program that `s_setpc_b64` has led to.
    pub(super) elsewhere: Option<Arc<Program>>,
}

impl Wave {
    pub fn new(allocation: Allocation) -> Wave {
        let Allocation { isa, vgprs, shared_vgprs, .. } = allocation;
        let count = vgprs.next_multiple_of(isa.vgpr_granule()).max(vgprs + shared_vgprs);
        let mut rows = vec![Row::default(); usize::from(rows::FIRST_VGPR) + count as usize];
        for (row, shift) in rows::BELOW.into_iter().zip([0, 32]) {
            rows[usize::from(row)].0 = std::array::from_fn(|lane| (((1u64 << lane) - 1) >> shift) as u32);
        }
        let all = u64::MAX >> (64 - isa.lanes());
        let pending = Pending::new(isa.generation());
        Wave { isa, all, scalars: [0; _], rows, mode: Mode::new(0, false), pending, next_step: 0, elsewhere: None }
    }

    /// Makes ready to run from the program's entry, with these values in the first registers of so many lanes.
    pub fn start<'a>(
        &mut self,
        program: &Program,
        launch: &Launch,
        sgprs: impl Iterator<Item = u32>,
        vgprs: impl Iterator<Item = &'a [u32]>,
        lanes: usize,
    ) {
        self.scalars[..usize::from(scalars::ZERO)].fill(GARBAGE);
        self.scalars.iter_mut().zip(sgprs).for_each(|(register, value)| *register = value);
        self.set_pair(scalars::EXEC, u64::MAX >> (64 - lanes));
        self.set_pair(scalars::FLAT_SCRATCH, 0);
        self.set_pair(scalars::SCC, 0);
        let own = &mut self.rows[rows::FIRST_VGPR.into()..];
        own.fill(Row::POISON);
        own.iter_mut().zip(vgprs).for_each(|(row, values)| row.0[..values.len()].copy_from_slice(values));
        self.mode = Mode::new(launch.float_mode, launch.dx10_clamp);
        self.pending.clear();
        (self.next_step, self.elsewhere) = (program.entry_step, None);
    }

    #[inline(always)]
    pub(super) fn scalar(&self, index: u8) -> u32 {
        self.scalars[usize::from(index)]
    }

    #[inline(always)]
    pub(super) fn set_scalar(&mut self, index: u8, value: u32) {
        self.scalars[usize::from(index)] = value;
    }

    #[inline(always)]
    pub(super) fn pair(&self, index: u8) -> u64 {
        u64::from(self.scalar(index)) | u64::from(self.scalars[usize::from(index) + 1]) << 32
    }

    #[inline(always)]
    pub(super) fn set_pair(&mut self, index: u8, value: u64) {
        self.set_scalar(index, value as u32);
        self.scalars[usize::from(index) + 1] = (value >> 32) as u32;
    }

    #[inline(always)]
    pub(super) fn mask(&self, index: u8) -> u64 {
        self.pair(index) & self.all
    }

    #[inline(always)]
    pub(super) fn set_mask(&mut self, index: u8, mask: u64) {
        if self.isa == Isa::Gfx10Wave32 { self.set_scalar(index, mask as u32) } else { self.set_pair(index, mask) }
    }

    #[inline(always)]
    pub(super) fn exec(&self) -> u64 {
        self.mask(scalars::EXEC)
    }

    #[inline(always)]
    pub(super) fn uniform(&self, source: Uniform) -> u64 {
        source.constant | if source.is_pair { self.pair(source.scalar) } else { self.scalar(source.scalar).into() }
    }

    #[inline(always)]
    pub(super) fn lane(&self, source: Source, lane: usize) -> u32 {
        source.row_index().map_or(self.scalar(source.scalar) | source.constant, |row| self.rows[row].0[lane])
    }

    #[inline(always)]
    pub(super) fn vgpr(&self, vgpr: Operand) -> &[u32; 64] {
        &self.rows[rows::of(vgpr)].0
    }

    #[inline(always)]
    pub(super) fn vgpr_mut(&mut self, vgpr: Operand) -> &mut [u32; 64] {
        &mut self.rows[rows::of(vgpr)].0
    }

    /// A scalar operand of a memory instruction: a register, an inline constant, or zero for none.
    #[inline(always)]
    pub(super) fn offset(&self, operand: Operand) -> u32 {
        match operand {
            Operand::NULL => 0,
            _ if operand.is_scalar() => self.scalars[operand.index()],
            _ => operand.constant(triskel_amd::isa::Type::I32).unwrap_or(0) as u32,
        }
    }

    /// The bytes of a descriptor in SGPRs.
    #[inline(always)]
    pub(super) fn descriptor<const BYTES: usize>(&self, first: Operand) -> [u8; BYTES] {
        let mut bytes = [0; BYTES];
        bytes.copy_from_slice(bytemuck::cast_slice(&self.scalars[first.index()..][..BYTES / 4]));
        bytes
    }
}
