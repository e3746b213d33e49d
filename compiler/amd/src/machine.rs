//! Instructions between selection and expansion.
//!
//! Each is a template: a few hardware instructions whose operands name its defs and uses in place of registers. SCC
//! and VCC live only inside one template, so the allocator may put its code between any two.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use triskel_amd::isa::{self, Instruction, Isa};
use triskel_backend::machine::{Operand, Operation, Rules, Traits, Virtual};

#[derive(Clone, Copy, Debug)]
pub enum Op {
    /// Defines what the hardware puts in registers, starting with the table's words from [`FIRST_INPUT`] on.
    Entry,
    /// Loads its defs from the table, from this word on.
    Inputs(u32),
    Code(Span, Traits),
    /// Leaves active only the lanes that the template's last instruction puts in VCC.
    ///
    /// The blocks on the edges of the lanes that stay and of those that wait, if any, belong to the vector class
    /// alone, and their code goes here. If the wave has two ways on, it takes the first when no lane stays.
    Narrow {
        test: Span,
        staying: Option<u32>,
        waiting: Option<u32>,
    },
    /// The template ends in a branch to the first successor.
    Branch(Span),
}

/// The first word of the table after its own address, which stays in `s[0:1]`.
pub const FIRST_INPUT: u32 = 2;

/// The bits of [`Traits::reads`] and [`Traits::writes`].
pub mod state {
    /// Buffers and images, which may overlap.
    pub const DEVICE: u8 = 1;
    pub const SHARED: u8 = 2;
    pub const SCRATCH: u8 = 4;
    /// Read only by instructions that take it as data, or that exchange values between lanes.
    pub const EXEC: u8 = 8;
}

impl Operation for Op {
    #[inline]
    fn traits(&self) -> Traits {
        match *self {
            Op::Entry | Op::Narrow { .. } | Op::Branch(_) => Traits::FENCE,
            Op::Inputs(_) => Traits { slow: true, ..Traits::default() },
            Op::Code(_, traits) => traits,
        }
    }

    fn repeat(&self, def: usize) -> Op {
        match *self {
            Op::Entry => Op::Inputs(FIRST_INPUT + def as u32),
            Op::Inputs(first) => Op::Inputs(first + def as u32),
            other => other,
        }
    }
}

/// A part of the list of all templates' instructions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    start: u32,
    len: u8,
}

impl Span {
    pub fn append(templates: &mut Vec<Instruction>, code: &[Instruction]) -> Span {
        templates.extend_from_slice(code);
        Span { start: (templates.len() - code.len()) as u32, len: code.len() as u8 }
    }

    pub fn of(self, templates: &[Instruction]) -> &[Instruction] {
        &templates[self.start as usize..][..usize::from(self.len)]
    }
}

/// An operand of a template that is not a register yet.
#[derive(Clone, Copy, Debug)]
pub enum Blank {
    Def(u8),
    Use(u8),
    /// One of the [`SPARE_VGPRS`], whose inactive lanes hold nothing.
    Spare(u8),
}

pub const SPARE_VGPRS: u32 = 2;

impl Blank {
    #[inline]
    pub const fn operand(self) -> isa::Operand {
        isa::Operand(match self {
            Blank::Def(index) => 0x400 | index as u16,
            Blank::Use(index) => 0x500 | index as u16,
            Blank::Spare(index) => 0x600 | index as u16,
        })
    }

    #[inline]
    pub fn of(operand: isa::Operand) -> Option<Blank> {
        match operand.0.to_be_bytes() {
            [4, index] => Some(Blank::Def(index)),
            [5, index] => Some(Blank::Use(index)),
            [6, index] => Some(Blank::Spare(index)),
            _ => None,
        }
    }
}

/// A bit for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mask {
    Empty,
    Full,
    Exec,
    /// In this value and, with 64 lanes, the next.
    Held(Virtual),
}

/// An instruction that is being put together.
#[derive(Default)]
pub struct Draft {
    pub code: SmallVec<[Instruction; 2]>,
    pub defs: SmallVec<[Operand; 4]>,
    pub uses: SmallVec<[Operand; 8]>,
    pub traits: Traits,
}

impl Draft {
    #[inline]
    pub fn add(&mut self, op: isa::Op, dst: &[isa::Operand], src: &[isa::Operand]) -> &mut Instruction {
        self.push(Instruction::new(op, dst, src))
    }

    #[inline]
    pub fn push(&mut self, instruction: Instruction) -> &mut Instruction {
        self.code.push(instruction);
        self.code.last_mut().expect("one was just added")
    }

    #[inline]
    pub fn read(&mut self, value: Virtual) -> isa::Operand {
        self.uses.push(Operand::new(value));
        Blank::Use(self.uses.len() as u8 - 1).operand()
    }

    #[inline]
    pub fn write(&mut self, value: Virtual) -> isa::Operand {
        self.defs.push(Operand::new(value));
        Blank::Def(self.defs.len() as u8 - 1).operand()
    }

    pub fn read_run(&mut self, values: impl IntoIterator<Item = Virtual>, rules: Rules) -> isa::Operand {
        Blank::Use(add_run(&mut self.uses, values, rules)).operand()
    }

    pub fn write_run(&mut self, values: impl IntoIterator<Item = Virtual>, rules: Rules) -> isa::Operand {
        Blank::Def(add_run(&mut self.defs, values, rules)).operand()
    }

    /// Reads a tuple of SGPRs.
    pub fn read_scalars(&mut self, first: Virtual, count: u32) -> isa::Operand {
        self.read_run(consecutive(first, count), alignment(count))
    }

    pub fn write_scalars(&mut self, first: Virtual, count: u32) -> isa::Operand {
        self.write_run(consecutive(first, count), alignment(count))
    }

    pub fn read_mask(&mut self, isa: Isa, mask: Mask) -> isa::Operand {
        match mask {
            Mask::Empty => isa::Operand::ZERO,
            Mask::Full => ALL_ONES,
            Mask::Exec => {
                self.traits.reads |= state::EXEC;
                isa::Operand::EXEC
            }
            Mask::Held(first) => self.read_scalars(first, isa.mask_size()),
        }
    }
}

pub const ALL_ONES: isa::Operand = isa::Operand::integer(-1).expect("it is inline");

/// An integer from -16 to 64.
pub fn small(integer: u32) -> isa::Operand {
    isa::Operand::integer(integer as i32).expect("the integer is small")
}

/// The members of a tuple are numbered one after the other.
pub fn consecutive(first: Virtual, count: u32) -> impl Iterator<Item = Virtual> + Clone {
    (first.index()..first.index() + count as usize).map(Virtual::new)
}

pub fn member(first: Virtual, index: u32) -> Virtual {
    Virtual::new(first.index() + index as usize)
}

fn alignment(sgprs: u32) -> Rules {
    match sgprs {
        1 => Rules::empty(),
        2 => Rules::ALIGN_2,
        _ => Rules::ALIGN_4,
    }
}

fn add_run<A>(operands: &mut SmallVec<A>, values: impl IntoIterator<Item = Virtual>, rules: Rules) -> u8
where
    A: smallvec::Array<Item = Operand>,
{
    let start = operands.len();
    operands.extend(values.into_iter().map(Operand::new));
    let run = (operands.len() - start) as u8;
    if run > 1 || rules.contains(Rules::TIED) {
        operands[start] = Operand { run, rules, ..operands[start] };
    }
    start as u8
}

/// The scalar operations on masks, which come in two widths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MaskOp {
    Move,
    And,
    /// The first operand without the second.
    AndNot,
    Or,
    OrNot,
    Xor,
    Select,
    /// Compares for inequality.
    Differ,
    ShiftLeft,
    FirstOne,
    /// Gives EXEC, and then narrows it to the operand.
    SaveAnd,
    SaveOr,
}

impl MaskOp {
    #[inline]
    pub fn on(self, isa: Isa) -> isa::Op {
        use isa::Op::*;
        let ops = match self {
            MaskOp::Move => [s_mov_b32, s_mov_b64],
            MaskOp::And => [s_and_b32, s_and_b64],
            MaskOp::AndNot => [s_andn2_b32, s_andn2_b64],
            MaskOp::Or => [s_or_b32, s_or_b64],
            MaskOp::OrNot => [s_orn2_b32, s_orn2_b64],
            MaskOp::Xor => [s_xor_b32, s_xor_b64],
            MaskOp::Select => [s_cselect_b32, s_cselect_b64],
            MaskOp::Differ => [s_cmp_lg_u32, s_cmp_lg_u64],
            MaskOp::ShiftLeft => [s_lshl_b32, s_lshl_b64],
            MaskOp::FirstOne => [s_ff1_i32_b32, s_ff1_i32_b64],
            MaskOp::SaveAnd => [s_and_saveexec_b32, s_and_saveexec_b64],
            MaskOp::SaveOr => [s_or_saveexec_b32, s_or_saveexec_b64],
        };
        ops[isa.mask_size() as usize - 1]
    }
}
