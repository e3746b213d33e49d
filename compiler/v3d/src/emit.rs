//! Takes an allocated program to its bytes.

use crate::expand::{ExpandedBlock, SpillArea, expand};
use crate::link::{self, Exit};
use crate::machine::Op;
use crate::pack::pack;
use crate::statistics::statistics;
use crate::steps::Step;
use crate::{Context, LANES, SPILL_BASE, SPILL_PASSAGE};
use triskel_backend::ladder::Fitted;
use triskel_backend::machine::Class;
use triskel_compiler_api::{Abi, Program, v3d};
use triskel_v3d::Version;
use triskel_v3d::qpu::{self, Launch};

pub fn emit(version: Version, fitted: Fitted<Op, Context>) -> Program {
    let Fitted {
        program,
        context: Context { mut tables, interface, ir },
        allocations: [allocation, _],
        threads,
        record,
    } = fitted;
    let scratch_words = interface.scratch_bytes.div_ceil(4);
    let area = SpillArea { base: SPILL_BASE as u8, spare: SPILL_PASSAGE as u8, first_word: scratch_words };
    let spills = (allocation.slots > 0).then_some(area);
    let (mut blocks, storing) = expand(&program, &mut tables, threads, spills);
    let ends = program.blocks.last().is_some_and(|last| last.successors(Class::Vector).is_empty());
    let switches = start_final_section(&mut blocks, ends);

    let reserved = spills.map_or(0, |area| 1 << area.base);
    let blocks =
        blocks.into_iter().zip(&program.blocks).zip(&allocation.live_out).map(|((expanded, block), live_out)| {
            let live_out = live_out.iter().fold(reserved, |all, register| all | 1 << register);
            let exit = match (block.successors(Class::Vector), expanded.branch) {
                (&[first, second], Some(condition)) => Exit::Branch(condition, [first, second]),
                (&[target], _) => Exit::Jump(target),
                _ => Exit::End,
            };
            link::Block { steps: expanded.steps, exit, live_out }
        });
    let runs = link::runs(blocks.collect()).into_iter();
    let packed: Vec<_> = runs.map(|run| (run.first, pack(version, run.steps, run.live_out))).collect();
    let linked = link::link(&packed, storing);

    let encode =
        |instruction: &qpu::Instruction| instruction.encode(version).expect("the packer has encoded it before");
    let code: Vec<u64> = linked.instructions.iter().map(encode).collect();
    if cfg!(debug_assertions)
        && let Err(violation) = qpu::check(version, &code, Launch { threads, in_final_section: !switches, lax: false })
    {
        panic!("{violation}\n{}", qpu::disassemble(version, &code));
    }
    let spill_bytes = (scratch_words + allocation.slots) * 4 * LANES;
    let uniforms = linked.stream.iter().map(|&word| tables.words.uniform(word, spill_bytes)).collect();
    let abi = v3d::Abi { threads: threads as u8, starts_in_final_section: !switches, spill_bytes, uniforms };
    Program {
        code: code.iter().flat_map(|word| word.to_le_bytes()).collect(),
        constant_data: interface.constant_data,
        workgroup_size: interface.workgroup_size,
        subgroup_size: LANES,
        shared_bytes: interface.shared_bytes,
        statistics: statistics(&linked.instructions, &program, &abi, &record),
        abi: Abi::V3d(abi),
        strategy: record.strategy.into(),
        fallbacks: record.fallbacks,
        ir,
    }
}

/// A program that switches threads must mark its last switch, on a path that every thread takes once.
/// One that never `ends` has no last. Returns whether it switches.
fn start_final_section(blocks: &mut [ExpandedBlock], ends: bool) -> bool {
    let is_switch = |step: &Step| matches!(step, Step::Switch { .. });
    let switches = blocks.iter().flat_map(|block| &block.steps).any(is_switch);
    if switches
        && ends
        && let Some(ExpandedBlock { steps, .. }) = blocks.last_mut()
    {
        let last = Step::Switch { last: true };
        match steps.iter_mut().rfind(|step| is_switch(step)) {
            Some(step) => *step = last,
            None => steps.push(last),
        }
    }
    switches
}
