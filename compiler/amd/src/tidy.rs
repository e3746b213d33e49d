//! Improvements that must wait for registers: shorter forms, merged moves and loads, and tests that SCC has answered.

use crate::expand::TABLE_LOADS;
use crate::link::{Block, Exit};
use crate::machine::{ALL_ONES, MaskOp};
use triskel_amd::isa::{Flags, Format, Instruction, Isa, Op, Op::*, Operand, Registers, Traits};

/// The code of one block, as it is written.
pub struct Tidy {
    isa: Isa,
    code: Vec<Instruction>,
    /// The instruction that set SCC, and the registers whose change makes that stale.
    scc: Option<(Instruction, Registers)>,
    /// An SGPR that is known to hold a constant.
    constant: Option<(Operand, u32)>,
}

impl Tidy {
    pub fn new(isa: Isa, capacity: usize) -> Tidy {
        Tidy { isa, code: Vec::with_capacity(capacity), scc: None, constant: None }
    }

    pub fn finish(self) -> Vec<Instruction> {
        self.code
    }

    pub fn set_constant(&mut self, register: Operand, bits: u32) {
        if self.constant != Some((register, bits)) {
            self.push(Instruction { literal: bits, ..Instruction::new(s_mov_b32, &[register], &[Operand::LITERAL]) });
            self.constant = Some((register, bits));
        }
    }

    #[inline]
    pub fn push(&mut self, mut instruction: Instruction) {
        if instruction.op.format() == Format::Valu && instruction.dst[0].is_vgpr() {
            accumulate_in_place(self.isa, &mut instruction);
            self.code.push(instruction);
        } else {
            self.push_scalar(instruction);
        }
    }

    fn push_scalar(&mut self, mut instruction: Instruction) {
        if instruction.op.format() == Format::Sopc && self.is_answered(&instruction) {
            return;
        }
        let written = instruction.writes(self.isa);
        self.constant.take_if(|&mut (register, _)| written.intersects(&Registers::run(register, 1)));
        self.scc.take_if(|(_, basis)| written.intersects(basis));
        if instruction.op.has(Traits::WRITES_SCC) {
            let compares = instruction.op.format() == Format::Sopc;
            let basis = if compares { instruction.reads(self.isa) } else { written };
            // A write of EXEC may yet be removed.
            self.scc = (instruction.dst[0] != Operand::EXEC).then_some((instruction, basis));
        }
        while let Some(merged) = self.code.last().and_then(|last| merge(self.isa, last, &instruction)) {
            self.code.pop();
            instruction = merged;
        }
        self.code.push(with_short_constant(instruction));
    }

    fn is_answered(&self, test: &Instruction) -> bool {
        let Some((setter, _)) = &self.scc else { return false };
        let nonzero = match setter.op {
            s_and_b32 | s_or_b32 | s_xor_b32 | s_andn2_b32 | s_orn2_b32 | s_lshl_b32 | s_lshr_b32 | s_bfe_u32 => {
                s_cmp_lg_u32
            }
            s_and_b64 | s_or_b64 | s_xor_b64 | s_andn2_b64 | s_orn2_b64 => s_cmp_lg_u64,
            _ => return setter == test,
        };
        *test == Instruction::new(nonzero, &[], &[setter.dst[0], Operand::ZERO])
    }
}

/// A multiply-add whose result replaces its addend has a short form.
#[inline]
fn accumulate_in_place(isa: Isa, instruction: &mut Instruction) {
    let short = match instruction.op {
        v_mad_f32 => v_mac_f32,
        v_fma_f32 if isa != Isa::Gfx9 => v_fmac_f32,
        _ => return,
    };
    let plain = instruction.modifiers == Default::default() && instruction.flags == Flags::empty();
    if plain && instruction.src[2] == instruction.dst[0] && instruction.src[1].is_vgpr() {
        instruction.op = short;
    }
}

/// One instruction that does what two in a row do.
fn merge(isa: Isa, first: &Instruction, second: &Instruction) -> Option<Instruction> {
    if first.op == MaskOp::Differ.on(isa) && first.src[..2] == [Operand::VCC, Operand::ZERO] {
        let branch = [(s_cbranch_scc0, s_cbranch_vccz), (s_cbranch_scc1, s_cbranch_vccnz)]
            .into_iter()
            .find(|&(op, _)| op == second.op);
        return branch.map(|(_, op)| Instruction::control(op, 0));
    }
    if first.op != second.op || !first.dst[0].is_scalar() {
        return None;
    }
    let (low, high) = if first.dst[0] < second.dst[0] { (first, second) } else { (second, first) };
    let follows = |low: Operand, high: Operand, size: u32| {
        low.plus(size) == high && (low.index() as u32).is_multiple_of((2 * size).min(4))
    };
    if first.op == s_mov_b32 {
        let same_constant = low.src[0] == high.src[0] && [Operand::ZERO, ALL_ONES].contains(&low.src[0]);
        let pair = low.src[0].is_scalar() && follows(low.src[0], high.src[0], 1) && second.src[0] != first.dst[0];
        return (follows(low.dst[0], high.dst[0], 1) && (same_constant || pair))
            .then_some(Instruction { op: s_mov_b64, ..*low });
    }
    let size = TABLE_LOADS[..4].iter().position(|&op| op == first.op)?;
    let adjacent = low.src == high.src && !low.src[1].is_some() && low.immediate + (4 << size) == high.immediate;
    (adjacent && follows(low.dst[0], high.dst[0], 1 << size))
        .then_some(Instruction { op: TABLE_LOADS[size + 1], ..*low })
}

/// Puts a literal of 16 bits inside the instruction.
fn with_short_constant(instruction: Instruction) -> Instruction {
    let Instruction { op, dst, src: [first, second, ..], literal, .. } = instruction;
    let (signed, unsigned) = (i16::try_from(literal as i32).is_ok(), u16::try_from(literal).is_ok());
    let short: Op = match op {
        s_mov_b32 if first == Operand::LITERAL && signed => {
            return Instruction { immediate: literal as i32, ..Instruction::new(s_movk_i32, &dst, &[]) };
        }
        _ if second != Operand::LITERAL || !first.is_scalar() => return instruction,
        s_add_i32 if signed && dst[0] == first => s_addk_i32,
        s_mul_i32 if signed && dst[0] == first => s_mulk_i32,
        s_cmp_lt_i32 if signed => s_cmpk_lt_i32,
        s_cmp_ge_i32 if signed => s_cmpk_ge_i32,
        s_cmp_eq_u32 if unsigned => s_cmpk_eq_u32,
        s_cmp_lg_u32 if unsigned => s_cmpk_lg_u32,
        s_cmp_lt_u32 if unsigned => s_cmpk_lt_u32,
        s_cmp_ge_u32 if unsigned => s_cmpk_ge_u32,
        _ => return instruction,
    };
    Instruction { immediate: literal as i32, ..Instruction::new(short, &dst, &[first]) }
}

/// Removes the writes of EXEC that another replaces before any instruction depends on them.
pub fn remove_dead_masks(isa: Isa, blocks: &mut [Block]) {
    let mut needed_at = vec![true; blocks.len()];
    for (index, block) in blocks.iter_mut().enumerate().rev() {
        let mut needed = match block.exit {
            Exit::End | Exit::Unreachable => false,
            Exit::Jump(next) => needed_at[next],
            Exit::Branch(op, targets) => op == s_cbranch_execz || targets.iter().any(|&target| needed_at[target]),
        };
        for position in (0..block.code.len()).rev() {
            let instruction = &block.code[position];
            let op = instruction.op;
            let replaces =
                op.is_salu() && instruction.dst[0] == Operand::EXEC && instruction.dst_size(isa, 0) == isa.mask_size();
            if replaces && !needed {
                block.code.remove(position);
                continue;
            }
            let scalar = op.is_salu() || matches!(op.format(), Format::Sopp | Format::Smem);
            let reads = !scalar || op.has(Traits::WRITES_EXEC) || instruction.src.contains(&Operand::EXEC);
            needed = reads || needed && !replaces;
        }
        needed_at[index] = needed;
    }
}
