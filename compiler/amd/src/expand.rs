//! Fills the registers into the templates, and gives the allocator's own instructions their code.

use crate::link::{Block, Exit};
use crate::machine::{Blank, MaskOp, Op, Span, small};
use crate::tidy::Tidy;
use cranelift_entity::EntityRef;
use triskel_amd::isa::{self, Extra, Instruction, Isa, Op::*, Operand, Segment};
use triskel_backend::machine::{self, Action, Class, Inst, Program, Register, Rules, Slot};

/// For how many instructions a mask may wait in VCC for its last use.
const VCC_REACH: usize = 12;

/// What the code uses besides the registers that were allocated.
#[derive(Clone, Copy)]
pub struct Frame {
    pub first_spare: u32,
    /// Of the VGPRs whose lanes are the scalar slots.
    pub first_lanes: u32,
    /// The offset in each lane's scratch of the vector slots.
    pub spill_offset: u32,
    /// An SGPR for that offset's upper bits.
    pub spill_address: Operand,
}

pub struct Expander<'a> {
    pub isa: Isa,
    pub program: &'a Program<Op>,
    pub templates: &'a [Instruction],
    pub frame: Frame,
}

impl Expander<'_> {
    /// A block that only the vector class has stays empty, as its code is part of the branch before it.
    pub fn block(&self, index: usize) -> Block {
        let block = &self.program.blocks[index];
        if index > 0 && block.predecessors(Class::Scalar).is_empty() {
            return Block { code: Vec::new(), exit: Exit::Unreachable };
        }
        let mut code = Tidy::new(self.isa, block.insts.len() + block.insts.len() / 4 + 2);
        block.insts.iter().for_each(|inst| self.instruction(inst, &mut code));
        let mut code = code.finish();
        let exit = match *block.successors(Class::Scalar) {
            [taken, otherwise] => {
                let branch = code.pop_if(|last| last.op.has(isa::Traits::BRANCHES));
                Exit::Branch(branch.map_or(s_cbranch_execz, |branch| branch.op), [taken, otherwise])
            }
            [next] => Exit::Jump(next),
            _ => Exit::End,
        };
        Block { code, exit }
    }

    fn instruction(&self, inst: &Inst<Op>, code: &mut Tidy) {
        let (defs, uses) = (self.program.defs(inst), self.program.uses(inst));
        match inst.action {
            Action::Target(Op::Entry) => {}
            Action::Target(Op::Inputs(first)) => load_inputs(self.register(defs[0]), first, defs.len() as u32, code),
            Action::Target(Op::Code(span, _) | Op::Branch(span)) => {
                span.of(self.templates).iter().for_each(|template| code.push(self.fill(template, defs, uses)));
            }
            Action::Target(Op::Narrow { test, staying, waiting }) => {
                self.narrow(test, uses, waiting, code);
                self.edge(staying).iter().for_each(|inst| self.instruction(inst, code));
            }
            Action::Copy => {
                let (to, from) = (self.register(defs[0]), self.register(uses[0]));
                code.push(Instruction::new(if to.is_vgpr() { v_mov_b32 } else { s_mov_b32 }, &[to], &[from]));
            }
            Action::Swap => match [self.register(uses[0]), self.register(uses[1])] {
                [a, b] if a.is_vgpr() => code.push(Instruction::new(v_swap_b32, &[a, b], &[b, a])),
                [a, b] => [a, b, a].into_iter().for_each(|dst| code.push(Instruction::new(s_xor_b32, &[dst], &[a, b]))),
            },
            Action::Spill(slot) => self.access_slot(slot, self.register(uses[0]), true, code),
            Action::Fill(slot) => self.access_slot(slot, self.register(defs[0]), false, code),
        }
    }

    #[inline]
    fn register(&self, operand: machine::Operand) -> Operand {
        match self.program.class(operand.value) {
            Class::Vector => Operand::vgpr(operand.register.into()),
            Class::Scalar => Operand::sgpr(operand.register.into()),
        }
    }

    #[inline]
    fn fill(&self, template: &Instruction, defs: &[machine::Operand], uses: &[machine::Operand]) -> Instruction {
        let mut instruction = *template;
        for operand in instruction.dst.iter_mut().chain(&mut instruction.src) {
            *operand = match Blank::of(*operand) {
                Some(Blank::Def(index)) => self.register(defs[usize::from(index)]),
                Some(Blank::Use(index)) => self.register(uses[usize::from(index)]),
                Some(Blank::Spare(index)) => Operand::vgpr(self.frame.first_spare + u32::from(index)),
                None => continue,
            };
        }
        if let (Extra::Image(image), Some(Blank::Use(first))) = (&mut instruction.extra, Blank::of(template.src[0]))
            && let run @ [head, ..] = &uses[first.into()..]
            && head.rules.contains(Rules::WISHED)
        {
            let registers: smallvec::SmallVec<[u8; 16]> =
                run[..head.run.into()].iter().map(|it| it.register as u8).collect();
            *image = image.with_addresses(&registers);
        }
        instruction
    }

    fn edge(&self, block: Option<u32>) -> &[Inst<Op>] {
        block.map_or(&[], |block| &self.program.blocks[block as usize].insts)
    }

    fn narrow(&self, test: Span, uses: &[machine::Operand], waiting: Option<u32>, code: &mut Tidy) {
        let (isa, moves) = (self.isa, self.edge(waiting));
        let (last, before) = test.of(self.templates).split_last().expect("a branch has a test");
        before.iter().for_each(|template| code.push(self.fill(template, &[], uses)));
        let mut last = self.fill(last, &[], uses);
        if moves.is_empty() {
            (last.op, last.dst[0]) = match last.op {
                v_cmp_f32 => (v_cmpx_f32, isa.generation().pick(Operand::VCC, Operand::NONE)),
                v_cmp_i32 => (v_cmpx_i32, isa.generation().pick(Operand::VCC, Operand::NONE)),
                v_cmp_u32 => (v_cmpx_u32, isa.generation().pick(Operand::VCC, Operand::NONE)),
                op => (op, Operand::EXEC),
            };
            return code.push(last);
        }
        let invert = Instruction::new(MaskOp::AndNot.on(isa), &[Operand::EXEC], &[Operand::VCC, Operand::EXEC]);
        code.push(last);
        code.push(Instruction::new(MaskOp::SaveAnd.on(isa), &[Operand::VCC], &[Operand::VCC]));
        code.push(invert);
        moves.iter().for_each(|inst| self.instruction(inst, code));
        code.push(invert);
    }

    fn access_slot(&self, slot: Slot, register: Operand, store: bool, code: &mut Tidy) {
        if register.is_scalar() {
            let (lanes, lane) =
                (Operand::vgpr(self.frame.first_lanes + slot / self.isa.lanes()), small(slot % self.isa.lanes()));
            return code.push(match store {
                true => Instruction::new(v_writelane_b32, &[lanes], &[register, lane, lanes]),
                false => Instruction::new(v_readlane_b32, &[register], &[lanes, lane]),
            });
        }
        let (offset, limit) = (self.frame.spill_offset + 4 * slot, *self.isa.offsets(Segment::Scratch).end() as u32);
        let mut address = Operand::NONE;
        if offset > limit || self.isa == Isa::Gfx9 {
            address = self.frame.spill_address;
            code.set_constant(address, offset & !limit);
        }
        let instruction = match store {
            true => Instruction::new(store_dword, &[], &[Operand::NONE, register, address]),
            false => Instruction::new(load_dword, &[register], &[Operand::NONE, Operand::NONE, address]),
        };
        code.push(Instruction { variant: Segment::Scratch as u8, immediate: (offset & limit) as i32, ..instruction });
    }
}

/// The scalar loads of 1, 2, 4, 8 and 16 words.
pub const TABLE_LOADS: [isa::Op; 5] = [s_load_dword, s_load_dwordx2, s_load_dwordx4, s_load_dwordx8, s_load_dwordx16];

pub fn load_inputs(first_register: Operand, first_word: u32, words: u32, code: &mut Tidy) {
    let mut done = 0;
    while done < words {
        let size = (words - done).ilog2().min(4);
        let load = Instruction::new(TABLE_LOADS[size as usize], &[first_register.plus(done)], &[Operand::sgpr(0)]);
        code.push(Instruction { immediate: 4 * (first_word + done) as i32, ..load });
        done += 1 << size;
    }
}

/// Moves a comparison's mask to VCC if all its uses follow soon, which gives it and them the short encoding.
pub fn prefer_vcc(isa: Isa, program: &mut Program<Op>, templates: &[Instruction]) {
    let Program { blocks, operands, values } = program;
    let mut reads = vec![0u32; values.len()];
    for block in blocks.iter() {
        block.phis.iter().flat_map(|phi| phi.args.iter().flatten()).for_each(|arg| reads[arg.index()] += 1);
        block.insts.iter().flat_map(|inst| &operands[inst.uses()]).for_each(|used| reads[used.value.index()] += 1);
    }
    let code = |inst: &Inst<Op>| match inst.action {
        Action::Target(Op::Code(span, _) | Op::Branch(span) | Op::Narrow { test: span, .. }) => span.of(templates),
        _ => &[],
    };
    for block in blocks.iter() {
        let mut free_from = 0;
        for (position, inst) in block.insts.iter().enumerate() {
            if position < free_from
                || inst.defs().is_empty()
                || !matches!(code(inst), [only] if only.op.has(isa::Traits::COMPARES))
            {
                continue;
            }
            let first = operands[inst.defs().start].value.index();
            let word = |operand: &machine::Operand| {
                Some(operand.value.index().wrapping_sub(first)).filter(|&word| word < isa.mask_size() as usize)
            };
            let mut left: u32 = reads[first..][..isa.mask_size() as usize].iter().sum();
            let followers = block.insts[position + 1..].iter().take(VCC_REACH);
            let mut followers = followers.take_while(|it| {
                matches!(it.action, Action::Target(_)) || operands[it.uses()].iter().all(|used| word(used).is_none())
            });
            let last = followers.position(|it| {
                left -= operands[it.uses()].iter().filter_map(word).count() as u32;
                let clobbers = |code: &[Instruction]| code.iter().any(|instruction| instruction.dst[0] == Operand::VCC);
                // A branch's test reads its operands before it writes VCC.
                let blocked = clobbers(code(it)) && !(left == 0 && code(it).len() == 1);
                left = if blocked { u32::MAX } else { left };
                left == 0
            });
            let Some(last) = last else { continue };
            free_from = position + 1 + last;
            for index in block.insts[position..=free_from].iter().flat_map(|it| it.defs().start..it.uses().end) {
                if let Some(word) = word(&operands[index]) {
                    operands[index].register = Operand::VCC.0 + word as Register;
                }
            }
        }
    }
}
