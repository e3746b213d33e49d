//! SPIR-V's features, by the IR that they become and by their results on every device.

mod cases;
mod memory;
mod numbers;
mod refusals;

use triskel_compiler::ir::Shader;
use triskel_compiler::{Error, Source};
use triskel_spirv::Config;
use triskel_tests::{Gpu, Job, glsl};

/// Whatever this gives has passed the validator.
fn translate_with(spirv: &[u32], config: &Config) -> Result<Shader, Error> {
    let shader = triskel_spirv::translate(&Source { spirv, entry: "main", specialization: &[] }, config)?;
    shader.validate().unwrap_or_else(|error| panic!("{error}"));
    Ok(shader)
}

fn translate(spirv: &[u32]) -> Result<Shader, Error> {
    translate_with(spirv, &Config::default())
}

/// Assembles `body` together with the preamble, which declares common types and the two buffers.
fn assemble(body: &str) -> Vec<u32> {
    let (head, declarations) = include_str!("preamble.spvasm").split_once("%void =").unwrap();
    let (decorations, rest): (Vec<_>, Vec<_>) = body.lines().partition(|line| line.trim().starts_with("OpDecorate"));
    triskel_tests::assemble(&format!("{head}{}\n%void ={declarations}{}", decorations.join("\n"), rest.join("\n")))
}

/// Runs one workgroup with `input` at binding 0, and gives the words at binding 1, which start as zeros.
fn run(gpu: &Gpu, job: Job, input: &[u32], output_words: usize) -> Vec<u32> {
    job.storage(if input.is_empty() { &[0] } else { input }).storage(&vec![0u32; output_words]).run(gpu).buffer(1)
}
