//! From instructions to steps.

mod operands;
mod vector;

use super::program::Site;
use super::step::{Action, RowIndex, Step, Uniform, rows, scalars};
use super::{Allocation, scalar};
use triskel_amd::isa::*;

/// The steps, and the first one of the instruction at word `entry`.
pub fn translate(allocation: Allocation, base: u64, sites: &[Site], entry: usize) -> (Vec<Step>, u32) {
    let mut steps = Vec::with_capacity(sites.len() * 3 / 2);
    let mut starts = Vec::with_capacity(sites.len());
    let site_at = |word: usize| sites.partition_point(|site| site.word < word);
    let mut actions = Vec::new();
    for (index, site) in sites.iter().enumerate() {
        let (instruction, isa) = (&site.instruction, allocation.isa);
        let end = site.word + instruction.words(isa.generation());
        let mut translator =
            Translator { isa, instruction, actions: &mut actions, spare: rows::FIRST_SPARE, lanes: scalars::EXEC };
        match instruction.branch_target(site.word) {
            Some(target) => translator.branch(site_at(target as usize)),
            None => translator.instruction(base + 4 * end as u64),
        }
        translator.mirror_shared(allocation);
        // A branch can lead into the middle of an instruction, and then the next site is not what follows this one.
        if instruction.falls_through() && site_at(end) != index + 1 {
            actions.push(Action::Branch { on: scalars::ZERO, if_zero: true, target: site_at(end) as u32 });
        }
        starts.push(steps.len() as u32);
        steps.extend(actions.drain(..).enumerate().map(|(part, action)| Step {
            action,
            site: index as u32,
            is_first: part == 0,
        }));
    }
    for step in &mut steps {
        if let Action::Branch { target, .. } = &mut step.action {
            *target = starts[*target as usize];
        }
    }
    (steps, starts[site_at(entry)])
}

/// Makes the actions of one instruction.
struct Translator<'a> {
    isa: Isa,
    instruction: &'a Instruction,
    actions: &'a mut Vec<Action>,
    /// The next spare row.
    spare: RowIndex,
    /// The mask of the lanes that are written.
    lanes: u8,
}

impl Translator<'_> {
    /// The target is a site, until all have their steps.
    fn branch(&mut self, target: usize) {
        let (on, if_zero) = match self.instruction.op {
            Op::s_cbranch_scc0 => (scalars::SCC, true),
            Op::s_cbranch_scc1 => (scalars::SCC, false),
            Op::s_cbranch_vccz => (scalars::VCC, true),
            Op::s_cbranch_vccnz => (scalars::VCC, false),
            Op::s_cbranch_execz => (scalars::EXEC, true),
            Op::s_cbranch_execnz => (scalars::EXEC, false),
            _ => (scalars::ZERO, true),
        };
        self.actions.push(Action::Branch { on, if_zero, target: target as u32 });
    }

    fn instruction(&mut self, next_address: u64) {
        use Op::*;
        let op = self.instruction.op;
        let action = match op {
            s_waitcnt | s_waitcnt_vscnt => Action::Wait(self.instruction.wait(self.isa.generation())),
            s_nop | v_nop | s_setprio | s_inst_prefetch | s_clause | s_waitcnt_depctr => Action::Nothing,
            s_getreg_b32 | s_setreg_b32 | s_setreg_imm32_b32 | s_setpc_b64 => Action::Control,
            s_getpc_b64 => self.scalar(s_mov_b64, [constant(next_address), constant(0)]),
            _ if op.is_valu() => return self.vector(),
            _ if op.format() == Format::Sopk => self.scalar_with_constant(),
            _ if op.format() == Format::Sopp => Action::Control,
            _ if op.is_salu() => {
                let exec = op.has(Traits::WRITES_EXEC).then_some(Uniform::register(scalars::EXEC, true));
                let sources = [self.uniform(0), exec.unwrap_or_else(|| self.uniform(1))];
                self.scalar(op, sources)
            }
            _ => Action::Memory,
        };
        self.actions.push(action);
    }

    fn scalar(&self, op: Op, src: [Uniform; 2]) -> Action {
        let is_wide = self.instruction.dst_size(self.isa, 0) == 2;
        Action::Scalar { op, dst: scalar::destination(self.instruction.dst[0]), is_wide, src }
    }

    /// SOPK, as the op that takes two sources.
    fn scalar_with_constant(&mut self) -> Action {
        let (register, immediate) = (self.uniform(0), constant(self.instruction.immediate as u64));
        match self.instruction.op {
            Op::s_movk_i32 => self.scalar(Op::s_mov_b32, [immediate, register]),
            Op::s_cmovk_i32 => self.scalar(Op::s_cselect_b32, [immediate, register]),
            Op::s_addk_i32 => self.scalar(Op::s_add_i32, [register, immediate]),
            Op::s_mulk_i32 => self.scalar(Op::s_mul_i32, [register, immediate]),
            // The table has both kinds of compare in the same order.
            compare => {
                let plain = Op::ALL[compare as usize - Op::s_cmpk_eq_i32 as usize + Op::s_cmp_eq_i32 as usize];
                self.scalar(plain, [register, immediate])
            }
        }
    }

    /// A source that is not a VGPR.
    fn uniform(&mut self, index: usize) -> Uniform {
        let Instruction { op, src, literal, modifiers, .. } = *self.instruction;
        let half_in_mix = op.is_mix() && modifiers.op_sel_hi >> index & 1 != 0;
        let ty = if half_in_mix { Type::F16 } else { op.sources().get(index).copied().unwrap_or(Type::I32) };
        let is_pair = ty.size(self.isa) == 2;
        let register = |scalar: u8| Uniform::register(scalar, is_pair);
        match src[index] {
            Operand::NULL | Operand::NONE => constant(0),
            Operand::SCC => register(scalars::SCC),
            Operand::LITERAL if ty == Type::F64 => constant(u64::from(literal) << 32),
            Operand::LITERAL if op.name(self.isa.generation()).ends_with("_i64") => constant(literal as i32 as u64),
            Operand::LITERAL => constant(literal.into()),
            flag @ (Operand::VCCZ | Operand::EXECZ) => {
                self.zero_flag(if flag == Operand::VCCZ { scalars::VCC } else { scalars::EXEC }, scalars::SPARE[index]);
                register(scalars::SPARE[index])
            }
            operand => operand.constant(ty).map_or(register(operand.0 as u8), constant),
        }
    }

    /// Sets a pair to whether a mask is zero, without touching SCC: only then is the first set bit -1.
    fn zero_flag(&mut self, mask: u8, dst: u8) {
        let mut push = |op, is_wide, scalar, second| {
            self.actions.push(Action::Scalar {
                op,
                dst,
                is_wide,
                src: [Uniform::register(scalar, true), constant(second)],
            })
        };
        push(if self.isa.mask_size() == 2 { Op::s_ff1_i32_b64 } else { Op::s_ff1_i32_b32 }, false, mask, 0);
        push(Op::s_mul_hi_u32, true, dst, 2);
    }

    fn mirror_shared(&mut self, allocation: Allocation) {
        let dst = self.instruction.dst[0];
        let written =
            if dst.is_vgpr() && allocation.shared_vgprs != 0 { self.instruction.dst_size(self.isa, 0) } else { 0 };
        for register in
            (0..written).map(|part| dst.plus(part)).filter(|register| register.index() as u32 >= allocation.vgprs)
        {
            self.actions.push(Action::Mirror { lanes: self.lanes, row: rows::of(register) as RowIndex });
        }
    }
}

fn constant(constant: u64) -> Uniform {
    Uniform { constant, ..Uniform::register(scalars::ZERO, false) }
}
