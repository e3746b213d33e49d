//! The statistics of a finished program: PanVK's, under its names and with its meanings, and then ours.

use crate::machine::Op;
use triskel_backend::ladder::Record;
use triskel_backend::machine::{Action, Program as Machine};
use triskel_bifrost::isa::{self, Clause, Message, Program, Segment, Source, Tuple};
use triskel_compiler_api::Statistic;

/// What a core does in a cycle, by the estimate that PanVK uses.
const TUPLES_PER_CYCLE: u32 = 24;
const TEXTURES_PER_CYCLE: u32 = 2;
const COST_OF_THREAD_STORAGE: u64 = 10;

pub fn statistics(code: &Program, size: usize, machine: &Machine<Op>, threads: u32, record: &Record) -> Vec<Statistic> {
    let tuples = || code.clauses.iter().flat_map(|clause| &clause.tuples);
    let instructions = || tuples().flat_map(|tuple| [&tuple.fma, &tuple.add]).filter(|it| it.op() != isa::Op::Nop);
    let messages =
        |kinds: &[Message]| code.clauses.iter().filter(|it| kinds.contains(&it.header.message)).count() as u64;
    let actions = |test: fn(&Action<Op>) -> bool| {
        machine.blocks.iter().flat_map(|block| &block.insts).filter(|inst| test(&inst.action)).count() as u64
    };
    let only_sends = |tuple: &&Tuple| tuple.fma.op() == isa::Op::Nop && tuple.add.operation.message().is_some();
    let arithmetic = tuples().filter(|tuple| !only_sends(tuple)).count() as u64;
    let textures = messages(&[Message::Texture, Message::VaryingTexture]);
    let memory = messages(&[Message::Attribute, Message::Load, Message::Store, Message::Atomic]);
    let ticks = u64::from(TUPLES_PER_CYCLE);
    let cycles = arithmetic.max(textures * ticks / u64::from(TEXTURES_PER_CYCLE)).max(memory * ticks);
    let registers = tuples().fold(0, |mask, tuple| mask | tuple.reads() | tuple.writes());
    let uniform_pairs = instructions().flat_map(|it| it.sources).filter_map(|source| match source {
        Source::Uniform(word) => Some(u64::from(word / 2) + 1),
        _ => None,
    });
    let mut all = vec![
        Statistic::new("Instructions", "FMA and ADD slots that are filled", instructions().count() as u64),
        Statistic::new("Tuples", "Pairs of an FMA and an ADD slot", tuples().count() as u64),
        Statistic::new("Clauses", "Groups of up to eight tuples", code.clauses.len() as u64),
        Statistic::new("Cycles", "The largest of the next four", cycles).per(TUPLES_PER_CYCLE),
        Statistic::new("Arithmetic", "Cycles for the tuples that compute", arithmetic).per(TUPLES_PER_CYCLE),
        Statistic::new("Texture", "Cycles for the texture messages", textures).per(TEXTURES_PER_CYCLE),
        Statistic::new("Load/store", "Cycles for the attribute and memory messages", memory).per(1),
        Statistic::new("Varying", "Cycles for varyings, of which a compute shader has none", 0).per(1),
        Statistic::new("Preloads", "The cost of preloaded messages, of which a compute shader has none", 0),
        Statistic::new("Threads", "2 with 32 registers, and 1 with 64", threads.into()),
        Statistic::new("Code size", "Bytes, with the padding for prefetch", size as u64),
        Statistic::new("Loops", "Loops that are left after unrolling", loops(&code.clauses).count() as u64),
        Statistic::new("Spills", "Stores of spilled values", actions(|it| matches!(it, Action::Spill(_)))),
        Statistic::new("Fills", "Loads of spilled values", actions(|it| matches!(it, Action::Fill(_)))),
        Statistic::new(
            "Spill cost",
            "10 for each access to thread storage, and for each loop around it",
            spill_cost(code),
        ),
        Statistic::new("Registers used", "Registers that ports name", registers.count_ones().into()),
        Statistic::new("Uniforms used", "Words up to the last pair that is read", 2 * uniform_pairs.max().unwrap_or(0)),
    ];
    all.extend(record.statistics());
    all
}

/// The first and the last clause of each loop.
fn loops(clauses: &[Clause]) -> impl Iterator<Item = (usize, usize)> {
    let back_edge =
        |(index, clause): (usize, &Clause)| Some((clause.branch_target().filter(|&it| it <= index)?, index));
    clauses.iter().enumerate().filter_map(back_edge)
}

fn spill_cost(code: &Program) -> u64 {
    let accesses = |clause: &Clause| {
        clause.message().is_some_and(|tuple| tuple.add.operation.modifiers.get::<Segment>() == Segment::Thread)
    };
    let mut before = vec![0];
    before.extend(code.clauses.iter().scan(0, |count, clause| {
        *count += u64::from(accesses(clause));
        Some(*count)
    }));
    let in_loops: u64 = loops(&code.clauses).map(|(first, last)| before[last + 1] - before[first]).sum();
    COST_OF_THREAD_STORAGE * (before[code.clauses.len()] + in_loops)
}
