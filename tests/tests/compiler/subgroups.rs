//! Subgroup operations at every size that a device offers, with some lanes inactive and the last subgroup not full.

use crate::noise;
use triskel_tests::{Job, gpus};

const INVOCATIONS: usize = 150;

/// The active lanes of one subgroup with their words, and one of those lanes.
struct Lane<'a> {
    active: &'a [(usize, u32)],
    own: usize,
    size: usize,
}

impl Lane<'_> {
    fn fold(&self, among: impl Fn(usize) -> bool, start: u32, combine: fn(u32, u32) -> u32) -> Option<u32> {
        Some(self.active.iter().filter(|&&(lane, _)| among(lane)).map(|&(_, word)| word).fold(start, combine))
    }

    /// None if the lane is inactive, as any result is then right.
    fn of(&self, other: usize) -> Option<u32> {
        self.active.iter().find(|&&(lane, _)| lane == other).map(|&(_, word)| word)
    }
}

type Expectation = fn(&Lane) -> Option<u32>;

#[rustfmt::skip]
const CASES: [(&str, Expectation); 22] = [
    ("gl_SubgroupInvocationID + 100 * gl_SubgroupSize", |it| Some((it.own + 100 * it.size) as u32)),
    ("uint(subgroupElect())", |it| Some(u32::from(it.own == it.active[0].0))),
    ("uint(subgroupAny(x % 61 == 1))", |it| it.fold(|_| true, 0, |any, x| any | u32::from(x % 61 == 1))),
    ("uint(subgroupAll(x % 61 != 1))", |it| it.fold(|_| true, 1, |all, x| all & u32::from(x % 61 != 1))),
    ("subgroupBallotBitCount(subgroupBallot(x > 1u << 31))", |it| it.fold(|_| true, 0, |n, x| n + u32::from(x > 1 << 31))),
    ("subgroupBallotFindMSB(subgroupBallot(true))", |it| Some(it.active[it.active.len() - 1].0 as u32)),
    ("subgroupBroadcastFirst(x)", |it| Some(it.active[0].1)),
    ("subgroupBroadcast(x, 3)", |it| it.of(3)),
    ("subgroupShuffle(x, x % gl_SubgroupSize)", |it| it.of(it.of(it.own)? as usize % it.size)),
    ("subgroupShuffleXor(x, 5)", |it| it.of(it.own ^ 5)),
    ("subgroupShuffleXor(x, gl_SubgroupSize / 2)", |it| it.of(it.own ^ (it.size / 2))),
    ("subgroupShuffleUp(x, 3)", |it| it.of(it.own.checked_sub(3)?)),
    ("subgroupQuadSwapDiagonal(x)", |it| it.of(it.own ^ 3)),
    ("subgroupQuadBroadcast(x, 2)", |it| it.of(it.own & !3 | 2)),
    ("subgroupAdd(x)", |it| it.fold(|_| true, 0, u32::wrapping_add)),
    ("subgroupMul(x | 1)", |it| it.fold(|_| true, 1, |product, x| product.wrapping_mul(x | 1))),
    ("uint(subgroupMax(float(x >> 12)))", |it| it.fold(|_| true, 0, |most, x| most.max(x >> 12))),
    ("subgroupClusteredXor(x, 4)", |it| it.fold(|lane| lane / 4 == it.own / 4, 0, |all, x| all ^ x)),
    ("subgroupInclusiveAdd(x)", |it| it.fold(|lane| lane <= it.own, 0, u32::wrapping_add)),
    ("subgroupExclusiveAdd(x)", |it| it.fold(|lane| lane < it.own, 0, u32::wrapping_add)),
    ("subgroupExclusiveMul(x | 1)", |it| it.fold(|lane| lane < it.own, 1, |product, x| product.wrapping_mul(x | 1))),
    ("subgroupExclusiveMin(int(x))", |it| it.fold(|lane| lane < it.own, i32::MAX as u32, |a, b| (a as i32).min(b as i32) as u32)),
];

/// The inactive lanes hold a value meanwhile, which must survive.
fn source(shared_words: u32) -> String {
    let extensions = ["vote", "ballot", "shuffle", "shuffle_relative", "arithmetic", "clustered", "quad"];
    let extensions = extensions.map(|name| format!("#extension GL_KHR_shader_subgroup_{name} : require\n")).concat();
    let stores: String = CASES.iter().zip(0..).map(|((case, _), row)| format!("y[{row}][id] = {case};\n")).collect();
    format!(
        "{extensions}
        layout(local_size_x = {INVOCATIONS}) in;
        layout(binding = 0) buffer X {{ uint words[]; }};
        layout(binding = 1) buffer Y {{ uint y[][{INVOCATIONS}]; }};
        shared uint ballast[{shared_words}];
        void main() {{
            uint id = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID, x = words[id], kept = x * 7;
            ballast[id] = kept;
            if (x % 5 != 0) {{ {stores} kept = 0; }}
            words[id] = kept + ballast[id];
        }}"
    )
}

#[test]
fn each_operation_sees_just_the_active_lanes() {
    let words = noise(INVOCATIONS);
    for gpu in &gpus() {
        let all_shared_words = gpu.properties.limits.max_compute_shared_memory_size / 4;
        for (size, shared_words) in
            gpu.subgroup_sizes().into_iter().flat_map(|size| [(size, 256), (size, all_shared_words)])
        {
            let job = Job::glsl(&source(shared_words)).storage(&words).storage(&[0u32; CASES.len() * INVOCATIONS]);
            let run = job.subgroup_size(size).run(gpu);
            let kept: Vec<u32> = words.iter().map(|&x| x.wrapping_mul(if x % 5 == 0 { 14 } else { 7 })).collect();
            assert_eq!(run.buffer::<u32>(0), kept, "{gpu}");
            check(&words, &run.buffer::<u32>(1), size as usize, &gpu.name);
        }
    }
}

fn check(words: &[u32], results: &[u32], size: usize, gpu: &str) {
    for (subgroup, words) in words.chunks(size).enumerate() {
        let active: Vec<(usize, u32)> = words.iter().copied().enumerate().filter(|(_, x)| x % 5 != 0).collect();
        for (row, (case, expectation)) in results.chunks(INVOCATIONS).zip(CASES) {
            for &(own, _) in &active {
                let found = row[subgroup * size + own];
                let expected = expectation(&Lane { active: &active, own, size }).unwrap_or(found);
                assert_eq!(found, expected, "{case} in lane {own} of subgroup {subgroup}, of {size} lanes, on {gpu}");
            }
        }
    }
}
