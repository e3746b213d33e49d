//! Takes an allocated program to its bytes.

use crate::expand::{Expander, Frame, load_inputs, prefer_vcc};
use crate::link::{Block, link};
use crate::machine::{Op, SPARE_VGPRS};
use crate::select::Selection;
use crate::statistics::statistics;
use crate::tidy::{Tidy, remove_dead_masks};
use crate::waits::{insert_clauses, insert_nops, insert_waits};
use crate::{Context, scalar_passage};
use triskel_amd::compute::SCRATCH_UNIT;
use triskel_amd::isa::{self, HWREG_FLAT_SCRATCH, Instruction, Isa, Op::*, Operand};
use triskel_backend::allocate::Allocation;
use triskel_backend::ladder::Fitted;
use triskel_compiler_api::{Abi, Error, Program, amd};

/// For each invocation, with its spills. A wave's share of the ring must be under 8 MiB.
const MAX_SCRATCH_BYTES: u32 = 127 << 10;

pub fn emit(isa: Isa, fitted: Fitted<Op, Context>) -> Result<Program, Error> {
    let Fitted { mut program, context: Context { mut selection, interface, ir }, allocations, record, .. } = fitted;
    let [vectors, scalars] = &allocations;
    let first_spare = end_of(vectors)
        .max(selection.local_ids)
        .max(if vectors.slots > 0 { crate::VECTOR_PASSAGE + 1 } else { 0 }.into());
    let frame = Frame {
        first_spare,
        first_lanes: first_spare + if selection.needs_spares { SPARE_VGPRS } else { 0 },
        spill_offset: interface.scratch_bytes.next_multiple_of(4),
        spill_address: Operand::sgpr(scalar_passage(isa).into()),
    };
    let lane_bytes = frame.spill_offset.saturating_add(4 * vectors.slots);
    if lane_bytes > MAX_SCRATCH_BYTES {
        let limit = format!("an invocation has at most {MAX_SCRATCH_BYTES} bytes of arrays and spills");
        return Err(Error::Unsupported(format!("{limit}, and this one needs {lane_bytes}")));
    }
    let scratch_bytes = (lane_bytes * isa.lanes()).next_multiple_of(SCRATCH_UNIT);

    let prologue = if scratch_bytes > 0 { set_up_scratch(isa, &mut selection) } else { Vec::new() };
    prefer_vcc(isa, &mut program, &selection.templates);
    let blocks = finish_blocks(&Expander { isa, program: &program, templates: &selection.templates, frame }, prologue);
    let code = encode(isa, &blocks);
    let named = if scalars.slots + vectors.slots > 0 { u32::from(scalar_passage(isa)) + 1 } else { end_of(scalars) };
    let Selection { table, workgroup_ids, local_ids, .. } = selection;
    let abi = amd::Abi {
        vgprs: frame.first_lanes + scalars.slots.div_ceil(isa.lanes()),
        sgprs: named.max(wave_offset(table.user_sgprs, workgroup_ids) + 1),
        user_sgprs: table.user_sgprs,
        workgroup_ids,
        local_ids,
        scratch_bytes,
        keeps_denormals: interface.keeps_denormals,
        inputs: table.inputs,
        table_words: table.words,
    };
    Ok(Program {
        statistics: statistics(
            isa,
            blocks.iter().flat_map(|block| &block.code),
            code.len(),
            &program,
            &interface,
            &abi,
            &record,
        ),
        code: code.iter().flat_map(|word| word.to_le_bytes()).collect(),
        workgroup_size: interface.workgroup_size,
        subgroup_size: isa.lanes(),
        shared_bytes: interface.shared_bytes,
        constant_data: interface.constant_data,
        abi: Abi::Amd(abi),
        strategy: record.strategy.into(),
        fallbacks: record.fallbacks,
        ir,
    })
}

fn finish_blocks(expander: &Expander, prologue: Vec<Instruction>) -> Vec<Block> {
    let isa = expander.isa;
    let mut blocks: Vec<Block> = (0..expander.program.blocks.len()).map(|index| expander.block(index)).collect();
    blocks[0].code.splice(..0, prologue);
    remove_dead_masks(isa, &mut blocks);
    insert_waits(isa, &mut blocks);
    if isa != Isa::Gfx9 {
        blocks.iter_mut().for_each(|block| insert_clauses(&mut block.code));
    }
    insert_nops(isa, &mut blocks);
    link(isa, &mut blocks);
    blocks
}

fn encode(isa: Isa, blocks: &[Block]) -> Vec<u32> {
    let mut code = Vec::with_capacity(blocks.iter().map(|block| 2 * block.code.len()).sum());
    for instruction in blocks.iter().flat_map(|block| &block.code) {
        debug_assert_eq!(instruction.validate(isa), Ok(()), "{instruction:?}");
        instruction.encode(isa.generation(), &mut code);
    }
    if cfg!(debug_assertions)
        && let Err(violation) = isa::check(isa, &code)
    {
        panic!("{violation}\n{}", isa::disassemble(isa, &code));
    }
    code
}

/// One more than the highest register that was given out.
fn end_of(allocation: &Allocation) -> u32 {
    allocation.used.iter().last().map_or(0, |last| u32::from(last) + 1)
}

/// The SGPR in which a wave learns the offset of its scratch.
fn wave_offset(user_sgprs: u32, workgroup_ids: [bool; 3]) -> u32 {
    user_sgprs + workgroup_ids.into_iter().map(u32::from).sum::<u32>()
}

/// Adds the wave's offset to the address of the ring.
fn set_up_scratch(isa: Isa, selection: &mut Selection) -> Vec<Instruction> {
    let mut code = Tidy::new(isa, 5);
    load_inputs(Operand::VCC, selection.table.append(amd::Input::ScratchAddress), 2, &mut code);
    let offset = Operand::sgpr(wave_offset(selection.table.user_sgprs, selection.workgroup_ids));
    let sum = isa.generation().pick(Operand::FLAT_SCRATCH, Operand::VCC);
    code.push(Instruction::new(s_add_u32, &[sum], &[Operand::VCC, offset]));
    code.push(Instruction::new(s_addc_u32, &[sum.plus(1)], &[Operand::VCC.plus(1), Operand::ZERO]));
    for (word, immediate) in (0..).zip(HWREG_FLAT_SCRATCH).filter(|_| isa != Isa::Gfx9) {
        code.push(Instruction { immediate, ..Instruction::new(s_setreg_b32, &[], &[sum.plus(word)]) });
    }
    code.finish()
}
