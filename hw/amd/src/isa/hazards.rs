//! The dependencies that the hardware does not stall for, so that the code must leave wait states.
//!
//! Every instruction is one wait state, and `s_nop n` is `n + 1`. The compiler and the checker both walk the code with
//! a [`Hazards`]: they ask what an instruction still needs, then advance past it, and merge where paths meet.

use super::*;

/// An instruction needs `states` more wait states before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hazard {
    pub rule: Rule,
    pub states: u32,
}

impl Hazard {
    /// The instruction that resolves it.
    pub fn nop(self) -> Instruction {
        Instruction::control(Op::s_nop, self.states as i32 - 1)
    }
}

/// What recent instructions did. Index or bit `n` of a history is for `n` wait states ago.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hazards {
    /// The scalar registers that the vector ALU wrote.
    valu_scalars: [u128; 5],
    valu_vectors: [[u128; 2]; 2],
    /// The data of a store of more than 64 bits.
    wide_store: [u128; 2],
    set_register: u8,
    salu_m0: u8,
    salu_exec: u8,
    float_atomic: u8,
}

const EXEC: u128 = 3 << Operand::EXEC.0;
const VCC: u128 = 3 << Operand::VCC.0;

impl Hazards {
    /// The hazard that needs the most wait states before `next`, if any.
    #[inline]
    pub fn before(&self, isa: Isa, next: &Instruction) -> Option<Hazard> {
        let mut worst: Option<Hazard> = None;
        let mut need = |rule: Rule, states: u32, history: u8| {
            let states = states.saturating_sub(history.trailing_zeros());
            if states > worst.map_or(0, |hazard| hazard.states) {
                worst = Some(Hazard { rule, states });
            }
        };
        if isa == Isa::Gfx9 {
            self.gfx9(next, &mut need);
        } else if next.op == Op::s_denorm_mode {
            need(Rule::DenormAfterAtomic, 3, self.float_atomic);
        } else if next.image().is_some_and(|image| image.scattered().len() > 4) {
            need(Rule::ExecBeforeImage, 1, self.salu_exec);
        }
        worst
    }

    #[inline]
    fn gfx9(&self, next: &Instruction, need: &mut impl FnMut(Rule, u32, u8)) {
        let isa = Isa::Gfx9;
        let scalars = |used: u128| history(self.valu_scalars.map(|written| written & used != 0));
        let vectors = |set: [u128; 2], used: Registers| used.intersects(&Registers { scalar: 0, vector: set });
        match next.op {
            Op::s_getreg_b32 | Op::s_setreg_b32 | Op::s_setreg_imm32_b32 => {
                need(Rule::SetRegister, 2, self.set_register)
            }
            Op::ds_read_addtid_b32 | Op::ds_write_addtid_b32 => need(Rule::M0, 1, self.salu_m0),
            Op::v_readlane_b32 | Op::v_writelane_b32 => {
                need(Rule::LaneSelect, 4, scalars(next.source_registers(isa, 1).scalar))
            }
            op if op.is_vector_memory() => need(Rule::ScalarToMemory, 5, scalars(next.reads(isa).scalar)),
            _ => {}
        }
        if !next.op.is_valu() {
            return;
        }
        if self.wide_store != [0; 2] {
            need(Rule::StoreData, 1, vectors(self.wide_store, next.writes(isa)).into());
        }
        for (flag, mask) in [(Operand::VCCZ, VCC), (Operand::EXECZ, EXEC)] {
            if next.src.contains(&flag) {
                need(Rule::ZeroFlag, 5, scalars(mask));
            }
        }
        if matches!(next.extra, Extra::Dpp(_)) {
            let moved = next.source_registers(isa, 0);
            need(Rule::DppSource, 2, history(self.valu_vectors.map(|written| vectors(written, moved))));
            need(Rule::DppExec, 5, scalars(EXEC));
        }
    }

    /// Moves past an instruction.
    #[inline]
    pub fn advance(&mut self, isa: Isa, done: &Instruction) {
        let op = done.op;
        for _ in 0..=if op == Op::s_nop { done.immediate & 7 } else { 0 } {
            self.pass_one_state(isa);
        }
        if isa != Isa::Gfx9 {
            if op.is_salu() {
                self.salu_exec |= u8::from(done.writes(isa).scalar & EXEC != 0);
            }
            if op.is_valu() || matches!(op, Op::s_waitcnt | Op::s_waitcnt_vscnt | Op::s_waitcnt_depctr) {
                self.float_atomic = 0;
            } else if op.is_vector_memory() {
                self.float_atomic |= u8::from(matches!(op.access(), Access::Atomic(Atomic::Fmin | Atomic::Fmax)));
            }
        } else if op.is_valu() {
            Registers { scalar: self.valu_scalars[0], vector: self.valu_vectors[0] } = done.writes(isa);
        } else if op.is_salu() {
            self.salu_m0 |= u8::from(done.dst[0] == Operand::M0);
            self.set_register |= u8::from(matches!(op, Op::s_setreg_b32 | Op::s_setreg_imm32_b32));
        } else if op.format() == Format::Vmem && done.src_size(isa, 1) > 2 && !done.src[3].is_scalar() {
            self.wide_store = done.source_registers(isa, 1).vector;
        }
    }

    #[inline]
    fn pass_one_state(&mut self, isa: Isa) {
        if isa == Isa::Gfx9 {
            let [first, second, third, fourth, _] = self.valu_scalars;
            self.valu_scalars = [0, first, second, third, fourth];
            self.valu_vectors = [[0; 2], self.valu_vectors[0]];
            self.wide_store = [0; 2];
        }
        (self.salu_m0, self.salu_exec) = (0, 0);
        self.set_register = self.set_register << 1 & 0b11;
        self.float_atomic = self.float_atomic << 1 & 0b111;
    }

    /// Takes in another path to the same place, and tells whether that added anything.
    pub fn merge(&mut self, other: &Hazards) -> bool {
        let before = *self;
        let unite =
            |mine: &mut [u128], theirs: &[u128]| mine.iter_mut().zip(theirs).for_each(|(set, more)| *set |= more);
        unite(&mut self.valu_scalars, &other.valu_scalars);
        unite(self.valu_vectors.as_flattened_mut(), other.valu_vectors.as_flattened());
        unite(&mut self.wide_store, &other.wide_store);
        self.set_register |= other.set_register;
        self.salu_m0 |= other.salu_m0;
        self.salu_exec |= other.salu_exec;
        self.float_atomic |= other.float_atomic;
        *self != before
    }
}

#[inline]
fn history<const N: usize>(happened: [bool; N]) -> u8 {
    happened.iter().rev().fold(0, |bits, &then| bits << 1 | u8::from(then))
}
