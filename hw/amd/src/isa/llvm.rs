//! LLVM's `llvm-mc-19` as an outside check, for tests: an encoder and a decoder fed by one table share its mistakes.

use super::*;
use std::{
    io::Write,
    process::{Command, Stdio},
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run llvm-mc-19, which is in Debian's llvm-19: {0}")]
    Missing(#[from] std::io::Error),
    #[error("llvm-mc-19 complains:\n{0}")]
    Rejected(String),
    #[error("{count} instructions differ:\n{lines}", count = .0.len(), lines = .0.join("\n"))]
    Differences(Vec<String>),
}

/// Checks that LLVM reads `code`, which must hold nothing but instructions, as [`disassemble`] does.
pub fn compare(isa: Isa, code: &[u32]) -> Result<(), Error> {
    let mut input = String::new();
    let mut ours = Vec::new();
    for (index, decoded) in instructions(isa.generation(), code) {
        let instruction = decoded.map_err(|error| Error::Differences(vec![format!("at {:#x}: {error}", 4 * index)]))?;
        let bytes = code[index..index + instruction.words(isa.generation())].iter().flat_map(|word| word.to_le_bytes());
        // The brackets make LLVM take exactly these bytes as one instruction.
        input += &format!("[{}]\n", bytes.map(|byte| format!("{byte:#x} ")).collect::<String>());
        ours.push(instruction.display(isa).to_string());
    }
    let output = run(isa, "--disassemble", &input)?;
    let mut theirs = output.lines().map(|line| line.trim().replace("  ", " ")).filter(|line| !line.starts_with('.'));
    let pairs = ours.iter().map(|ours| (ours, theirs.next().unwrap_or_default()));
    let differing = pairs.filter(|(ours, theirs)| *ours != theirs);
    let differences: Vec<String> =
        differing.map(|(ours, theirs)| format!("ours `{ours}`, LLVM's `{theirs}`")).collect();
    if differences.is_empty() { Ok(()) } else { Err(Error::Differences(differences)) }
}

/// Assembles a program, which may have labels.
pub fn assemble(isa: Isa, source: &str) -> Result<Vec<u32>, Error> {
    let object = run_for_bytes(isa, "--filetype=obj", source)?;
    // In LLVM's ELF files, the third section is `.text`. A section's header has its offset and size at 24 and 32.
    let number = |at: usize| object[at..at + 8].iter().rev().fold(0, |value, &byte| value << 8 | usize::from(byte));
    let header = number(0x28) + 2 * 64;
    let text = &object[number(header + 24)..][..number(header + 32)];
    Ok(text.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect())
}

fn run(isa: Isa, action: &str, input: &str) -> Result<String, Error> {
    Ok(String::from_utf8_lossy(&run_for_bytes(isa, action, input)?).into_owned())
}

fn run_for_bytes(isa: Isa, action: &str, input: &str) -> Result<Vec<u8>, Error> {
    let cpu = isa.generation().pick("-mcpu=gfx900", "-mcpu=gfx1033");
    let mut child = Command::new("llvm-mc-19")
        .args(["-triple=amdgcn", cpu, &format!("-mattr=+wavefrontsize{}", isa.lanes()), action])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    // LLVM reads all of its input before it writes, so neither pipe can fill up against the other.
    child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes())).transpose()?;
    let output = child.wait_with_output()?;
    if output.status.success() && output.stderr.is_empty() {
        Ok(output.stdout)
    } else {
        Err(Error::Rejected(String::from_utf8_lossy(&output.stderr).into_owned()))
    }
}
