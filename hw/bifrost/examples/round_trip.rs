//! Holds the instruction set against compute shaders from another compiler: each file of machine code must pass the
//! checker, encode back to the same bits, and keep its meaning in no more bytes when we place it ourselves.
//!
//! `cargo run -p triskel-bifrost --example round_trip -- FILE...`

use std::{error::Error, process::ExitCode};
use triskel_bifrost::isa::*;

const LAUNCH: Launch = Launch { stage: Stage::Compute, full_occupancy: false, uniform_pairs: 128, waits: 0 };

fn main() -> ExitCode {
    let (mut shaders, mut clauses, mut failed) = (0, 0, 0);
    for path in std::env::args().skip(1) {
        shaders += 1;
        match round_trip(&path) {
            Ok(count) => clauses += count,
            Err(error) => {
                failed += 1;
                println!("{path}: {error}");
            }
        }
    }
    println!("{shaders} shaders, {failed} failed, {clauses} clauses reproduced");
    ExitCode::from(u8::from(failed > 0 || shaders == 0))
}

fn round_trip(path: &str) -> Result<usize, Box<dyn Error>> {
    let code = std::fs::read(path)?;
    let (program, size) = check(&code, LAUNCH)?;
    let mut again = Vec::new();
    for index in 0..program.clauses.len() {
        let broken = |rule| program.violation(rule, index);
        let mut placed = Placed::decode(&code[again.len()..]).map_err(broken)?;
        for tuple in &mut placed.tuples {
            for (unit, word) in [(Unit::Fma, &mut tuple.fma), (Unit::Add, &mut tuple.add)] {
                let (operation, selectors) = Operation::decode(unit, *word).ok_or_else(|| broken(Rule::Opcode))?;
                *word = operation.encode(unit, selectors).ok_or_else(|| broken(Rule::Unit))?;
            }
        }
        placed.encode(&mut again).map_err(broken)?;
        if !code.starts_with(&again) {
            return Err(format!("clause {index} encodes to other bits: {}", program.clauses[index]).into());
        }
    }
    let (ours, our_size) = check(&program.encode()?, LAUNCH)?;
    if let Some((theirs, ours)) = program.clauses.iter().zip(&ours.clauses).find(|(a, b)| !a.same_meaning(b)) {
        return Err(format!("placing changed\n{theirs}\nto\n{ours}").into());
    }
    if our_size > size {
        return Err(format!("placing grew it from {size} to {our_size} bytes").into());
    }
    Ok(program.clauses.len())
}
