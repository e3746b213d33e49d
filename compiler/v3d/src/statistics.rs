//! The statistics of a finished program: v3dv's, under its names and with its meanings, and then ours.

use crate::machine::Op;
use triskel_backend::ladder::Record;
use triskel_backend::machine::{Action, Program};
use triskel_compiler_api::{Statistic, v3d::Abi};
use triskel_v3d::qpu::{Class, Dest, Instruction, Signals, Source};

pub fn statistics(code: &[Instruction], program: &Program<Op>, abi: &Abi, record: &Record) -> Vec<Statistic> {
    let count = |test: fn(&Instruction) -> bool| code.iter().filter(|it| test(it)).count() as u64;
    let actions = |test: fn(&Action<Op>) -> bool| {
        program.blocks.iter().flat_map(|block| &block.insts).filter(|inst| test(&inst.action)).count() as u64
    };
    let stalls = code.array_windows().filter(|[first, second]| stalls(first, second)).count() as u64;
    let switches = count(|it| matches!(it, Instruction::Alu(alu) if alu.signals.contains(Signals::THRSW)));
    let mut all = vec![
        Statistic::new("Compile Strategy", "The index of the strategy that was used", record.index as u64),
        Statistic::new("Instruction Count", "QPU instructions, with NOPs and delay slots", code.len() as u64),
        Statistic::new("Thread Count", "Threads on each QPU", abi.threads.into()),
        Statistic::new("Spill Size", "Bytes of spills and scratch for each thread", abi.spill_bytes.into()),
        Statistic::new("TMU Spills", "Stores of spilled values", actions(|it| matches!(it, Action::Spill(_)))),
        Statistic::new("TMU Fills", "Loads of spilled values", actions(|it| matches!(it, Action::Fill(_)))),
        Statistic::new("QPU Read Stalls", "Instructions that wait for the SFU result before them", stalls),
        Statistic::new("NOPs", "Instructions that do nothing", count(|it| *it == Instruction::NOP)),
        Statistic::new("Branches", "Branch instructions", count(|it| matches!(it, Instruction::Branch(_)))),
        Statistic::new("Thread Switches", "Instructions that signal a thread switch", switches),
        Statistic::new("Uniforms", "Words in the uniform stream", abi.uniforms.len() as u64),
    ];
    all.extend(record.statistics());
    all
}

fn stalls(first: &Instruction, second: &Instruction) -> bool {
    let (Instruction::Alu(first), Instruction::Alu(second)) = (first, second) else { return false };
    let Dest::Rf(register) = first.add.dest else { return false };
    first.add.op.class() == Class::Sfu && second.sources().any(|source| source == Source::Rf(register))
}
