//! Bad and oversized modules.

use crate::{assemble, cases, glsl, translate, translate_with};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use triskel_spirv::Config;

/// A module whose entry point starts with `body`.
fn module(declarations: &str, body: &str) -> Vec<u32> {
    assemble(&format!(
        "{declarations}\n%main = OpFunction %void None %procedure\n%entry = OpLabel\n{body}\nOpFunctionEnd"
    ))
}

#[track_caller]
fn refused(spirv: &[u32], parts: &[&str]) {
    let message = translate(spirv).map(drop).expect_err("the module is refused").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn a_bad_header_is_named() {
    let good = module("", "OpReturn");
    refused(&[], &["shorter than its header"]);
    refused(&good.iter().map(|word| word.swap_bytes()).collect::<Vec<_>>(), &["byte order"]);
    refused(&good[..good.len() - 1], &["ends inside a function"]);
    refused(&[&good[..3], &[u32::MAX], &good[4..]].concat(), &["more than 4194304 ids"]);
}

#[test]
fn errors_name_the_instruction_and_the_cause() {
    refused(&module("", "%sum = OpIAdd %uint %c1 %true\nOpReturn"), &["OpIAdd at word", "is not made of integers"]);
    refused(&module("%double = OpTypeFloat 64", "OpReturn"), &["unsupported", "OpTypeFloat"]);
    refused(&module("", "%again = OpFunctionCall %void %main\nOpReturn"), &["OpFunctionCall", "calls itself"]);
    refused(&module("", "OpBranch %spin\n%spin = OpLabel\nOpBranch %spin"), &["OpBranch", "leads back"]);
    let escapes = "%pointer = OpAccessChain %word_pointer %in %c0 %c0
        %word = OpLoad %uint %pointer
        %zero = OpIEqual %bool %word %c0
        OpSelectionMerge %after None
        OpBranchConditional %zero %then %after
        %then = OpLabel
        %inner = OpLoad %uint %pointer
        OpBranch %after
        %after = OpLabel
        OpStore %pointer %inner
        OpReturn";
    refused(&module("", escapes), &["OpStore", "does not dominate"]);
}

/// Functions `%f0` to `%f{depth}`, each of which calls the next so many times.
fn call_tree(depth: usize, calls: usize) -> Vec<u32> {
    let function = |level: usize| {
        let call = |call| format!("%r{level}_{call} = OpFunctionCall %void %f{}\n", level + 1);
        let calls: String = (0..if level < depth { calls } else { 0 }).map(call).collect();
        format!("%f{level} = OpFunction %void None %procedure\n%l{level} = OpLabel\n{calls}OpReturn\nOpFunctionEnd\n")
    };
    module(&(0..=depth).map(function).collect::<String>(), "%root = OpFunctionCall %void %f0\nOpReturn")
}

fn nested_loops(depth: usize) -> Vec<u32> {
    let open =
        |i| format!("OpBranch %h{i}\n%h{i} = OpLabel\nOpLoopMerge %m{i} %k{i} None\nOpBranch %b{i}\n%b{i} = OpLabel\n");
    let close =
        |i| format!("OpBranch %k{i}\n%k{i} = OpLabel\nOpBranchConditional %more %h{i} %m{i}\n%m{i} = OpLabel\n");
    let nest: String = (0..depth).map(open).chain((0..depth).rev().map(close)).collect();
    module("", &format!("%length = OpArrayLength %uint %in 0\n%more = OpIEqual %bool %length %c1\n{nest}OpReturn"))
}

fn nested_types(depth: usize) -> Vec<u32> {
    let types: String = (0..depth).map(|i| format!("%t{} = OpTypeStruct %t{i}\n", i + 1)).collect();
    let pointers = format!("%shared = OpTypePointer Workgroup %t{depth}\n%private = OpTypePointer Function %t{depth}");
    let declarations = format!("%t0 = OpTypeInt 64 0\n{types}{pointers}\n%from = OpVariable %shared Workgroup");
    module(&declarations, "%to = OpVariable %private Function\nOpCopyMemory %to %from\nOpReturn")
}

#[test]
fn deep_nesting_fits_a_small_stack() {
    let modules = [call_tree(1000, 1), nested_loops(1000), nested_types(255)];
    let translate_all = move || modules.iter().map(|spirv| translate(spirv).unwrap().blocks.len()).collect::<Vec<_>>();
    let blocks = std::thread::Builder::new().stack_size(256 << 10).spawn(translate_all).unwrap().join().unwrap();
    assert!(blocks[0] == 1 && blocks[1] > 1000 && blocks[2] == 1, "{blocks:?}");
}

#[test]
fn sizes_past_the_limits_are_refused() {
    refused(&call_tree(1100, 1), &["nested calls"]);
    refused(&call_tree(60, 2), &["after inlining"]);
    refused(&nested_loops(1100), &["nested loops"]);
    refused(&nested_types(300), &["levels in a type"]);
    let huge = "%many = OpConstant %uint 0x7fffffff\n%array = OpTypeArray %uint %many";
    refused(&module(&format!("{huge}\n%zeros = OpConstantNull %array"), "OpReturn"), &["words in a value"]);
    refused(&glsl("shared uint words[1 << 28]; void main() { words[0] = 1; }"), &["bytes of workgroup memory"]);
}

/// Changes an opcode or an operand, mostly to something that a neighbour has, or swaps two instructions.
fn mutate(spirv: &mut Vec<u32>, random: &mut SmallRng) {
    let next = |&start: &usize| Some(start + (spirv[start] as usize >> 16).max(1)).filter(|&end| end < spirv.len());
    let starts: Vec<usize> = std::iter::successors(Some(5), next).collect();
    let (index, other) = (random.random_range(1..starts.len()), starts[random.random_range(0..starts.len())]);
    let (start, end) = (starts[index - 1], starts[index]);
    let word = random.random_range(start..end).max(start + 1);
    match random.random_range(0..8) {
        0 => spirv[start] = spirv[start] & !0xffff | spirv[other] & 0xffff,
        1 => spirv[start] = spirv[start] & !0xffff | random.random_range(0..404),
        2 => spirv[word] = random.random::<u32>() >> random.random_range(0..32),
        3 => spirv[word] = spirv[word].wrapping_add_signed(random.random_range(-3..=3)),
        4 => _ = spirv.drain(start..end),
        5 => spirv[other.min(start)..end].rotate_right(end - start),
        _ => spirv[word] = random.random_range(0..spirv[3]),
    }
}

#[test]
fn a_mutated_module_gives_an_error_or_valid_ir() {
    let mut modules: Vec<_> = cases::all().into_iter().map(|case| case.spirv).collect();
    modules.push(glsl(include_str!("images.comp")));
    let (mut random, mut accepted, rounds) = (SmallRng::seed_from_u64(3), 0, 30_000);
    for round in 0..rounds {
        let mut spirv = modules[round % modules.len()].clone();
        (0..random.random_range(1..3)).for_each(|_| mutate(&mut spirv, &mut random));
        let config = Config { subgroup_size: 8 << random.random_range(0..4), robust_buffer_access: random.random() };
        accepted += usize::from(translate_with(&spirv, &config).is_ok());
    }
    assert!((rounds / 20..rounds / 2).contains(&accepted), "{accepted} were accepted");
}
