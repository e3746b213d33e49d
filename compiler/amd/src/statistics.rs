//! The statistics of a finished program: RADV's, under its names and with its meanings, and then ours.

use crate::machine::Op;
use crate::occupancy::{allocated_lds, allocated_sgprs, waves};
use triskel_amd::isa::{self, Format, Instruction, Isa, Traits};
use triskel_backend::ladder::Record;
use triskel_backend::machine::{Action, Class, PerClass, Program};
use triskel_compiler_api::{Statistic, amd::Abi};
use triskel_ir::Interface;

#[derive(Default)]
struct Counts {
    instructions: u32,
    copies: u32,
    branches: u32,
    valu: u32,
    salu: u32,
    vmem: u32,
    smem: u32,
    vmem_clauses: u32,
    smem_clauses: u32,
    waits: u32,
    nops: u32,
    scattered: u32,
}

pub fn statistics<'a>(
    isa: Isa,
    code: impl Iterator<Item = &'a Instruction>,
    words: usize,
    program: &Program<Op>,
    interface: &Interface,
    abi: &Abi,
    record: &Record,
) -> Vec<Statistic> {
    let counts = count(code);
    let mut spills: PerClass<u32> = [0; 2];
    for inst in
        program.blocks.iter().flat_map(|block| &block.insts).filter(|inst| matches!(inst.action, Action::Spill(_)))
    {
        spills[program.class(program.uses(inst)[0].value) as usize] += 1;
    }
    let subgroups = waves(isa, interface, abi) * if isa == Isa::Gfx10Wave64 { 2 } else { 1 };
    let pressure = record.pressure.all;
    let rows = [
        ("SGPRs", "SGPRs allocated to each subgroup", allocated_sgprs(isa, abi)),
        ("VGPRs", "VGPRs allocated to each subgroup", abi.vgprs.next_multiple_of(isa.vgpr_granule())),
        ("Spilled SGPRs", "Scalar values stored to the lanes of VGPRs", spills[Class::Scalar as usize]),
        ("Spilled VGPRs", "Vector values stored to scratch", spills[Class::Vector as usize]),
        ("Code size", "Bytes of code", 4 * words as u32),
        ("LDS size", "Bytes of shared memory allocated to each workgroup", allocated_lds(isa, interface)),
        ("Scratch size", "Bytes of scratch for each subgroup", abi.scratch_bytes),
        (
            "Subgroups per SIMD",
            "The most subgroups on a SIMD at once; on RDNA, one of 64 lanes counts twice",
            subgroups,
        ),
        ("Instructions", "Instructions, with waits, NOPs and clause marks", counts.instructions),
        ("Copies", "Moves of registers and constants", counts.copies),
        ("Branches", "Branch instructions", counts.branches),
        ("VMEM Clause", "Runs of vector memory instructions", counts.vmem_clauses),
        ("SMEM Clause", "Runs of scalar memory instructions", counts.smem_clauses),
        ("VALU", "Vector ALU instructions", counts.valu),
        ("SALU", "Scalar ALU instructions", counts.salu),
        ("VMEM", "Vector memory instructions", counts.vmem),
        ("SMEM", "Scalar memory instructions", counts.smem),
        ("Compile Strategy", "The index of the strategy that was used", record.index as u32),
        ("Scalar Pressure", "The most scalar values that are live at once", pressure[Class::Scalar as usize]),
        ("Waits", "Instructions that wait for a counter", counts.waits),
        ("NOPs", "Instructions that only leave wait states", counts.nops),
        ("Scattered Addresses", "Image instructions that need the longer NSA encoding", counts.scattered),
    ];
    let rows = rows.into_iter().map(|(name, description, value)| Statistic::new(name, description, value.into()));
    rows.chain(record.statistics()).collect()
}

fn count<'a>(code: impl Iterator<Item = &'a Instruction>) -> Counts {
    use isa::Op::*;
    let mut counts = Counts::default();
    let mut previous = None;
    for instruction in code {
        let (op, format) = (instruction.op, instruction.op.format());
        let starts_run = u32::from(previous.replace(format) != Some(format));
        counts.instructions += 1;
        match format {
            _ if matches!(op, s_waitcnt | s_waitcnt_vscnt) => counts.waits += 1,
            Format::Valu | Format::Packed => counts.valu += 1,
            Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc => counts.salu += 1,
            Format::Smem => (counts.smem, counts.smem_clauses) = (counts.smem + 1, counts.smem_clauses + starts_run),
            Format::Vmem | Format::Mimg => {
                (counts.vmem, counts.vmem_clauses) = (counts.vmem + 1, counts.vmem_clauses + starts_run);
                counts.scattered += u32::from(instruction.image().is_some_and(|image| !image.scattered().is_empty()));
            }
            Format::Sopp => {
                (counts.branches, counts.nops) =
                    (counts.branches + u32::from(op.has(Traits::BRANCHES)), counts.nops + u32::from(op == s_nop))
            }
            Format::Ds => {}
        }
        counts.copies += u32::from(matches!(op, v_mov_b32 | v_swap_b32 | s_mov_b32 | s_mov_b64 | s_movk_i32));
    }
    counts
}
