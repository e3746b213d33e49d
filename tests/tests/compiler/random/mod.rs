//! Random programs give what an independent evaluation gives, also when the compiler is forced down its rare paths.
//!
//! `TRISKEL_TEST_SEEDS=1000..2000` runs other programs.

mod evaluate;
mod generate;
mod program;

use program::{CELLS, INPUTS, PUSH_WORDS};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::ops::Range;
use triskel_tests::{Job, child_tests, gpus, output_of};

const GROUPS: u32 = 2;

/// The GLSL of one program.
pub fn source(seed: u64) -> String {
    generate::generate(seed).to_string()
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("TRISKEL_TEST_SEEDS") else { return 0..80 };
    let (start, end) = range.split_once("..").expect("a range of seeds");
    start.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn programs_match_their_evaluation() {
    let gpus = gpus();
    for seed in seeds() {
        let program = generate::generate(seed);
        let invocations = (GROUPS * program.workgroup_size) as usize;
        let mut random = SmallRng::seed_from_u64(seed);
        let mut words = |count: usize| -> Vec<u32> { (0..count).map(|_| random.random()).collect() };
        let (inputs, push, mut cells) = (words(INPUTS), words(PUSH_WORDS), words(invocations * CELLS));
        let job = Job::glsl(&program.to_string()).storage(&inputs).storage(&cells).storage(&words(invocations));
        let job = job.push(&push).groups([GROUPS, 1, 1]);
        let each = (0..).zip(cells.chunks_mut(CELLS));
        let results: Vec<u32> =
            each.map(|(id, cells)| evaluate::evaluate(&program, id, &inputs, &push, cells)).collect();
        for gpu in &gpus {
            let sizes = gpu.subgroup_sizes();
            let job = job.clone().subgroup_size(sizes[seed as usize % sizes.len()]);
            let run = job.try_run(gpu).unwrap_or_else(|error| panic!("seed {seed} on {gpu}: {error:?}\n{program}"));
            let right = run.buffer::<u32>(1) == cells && run.buffer::<u32>(2) == results;
            assert!(
                right,
                "seed {seed} on {gpu} is wrong\n{program}\n{}\n{}",
                run.executable.ir, run.executable.assembly
            );
        }
    }
}

fn run_with(tuning: &str, seeds: &str) {
    let mut child = child_tests("programs_match_their_evaluation");
    let (report, _) = output_of(child.env("TRISKEL_TUNING", tuning).env("TRISKEL_TEST_SEEDS", seeds));
    assert!(report.contains("1 passed"), "{report}");
}

#[test]
fn nearly_everything_spilled() {
    run_with("register_limit=16", "100..130");
}

#[test]
fn every_branch_divergent() {
    run_with("no_uniform_control_flow,indexing_threshold=16", "200..230");
}

#[test]
fn one_instruction_per_clause() {
    run_with("one_instruction_per_clause", "300..310");
}
