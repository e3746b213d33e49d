//! An assembler for the text that `print` writes, for tests and hand-written programs.

use super::*;
use crate::Version;
use std::str::FromStr;

#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("cannot read {0:?} as an instruction")]
    Syntax(String),
    #[error("cannot encode {0:?}: {1}")]
    Encoding(String, EncodeError),
}

/// Assembles one instruction per line. `#` starts a comment, and the mul op and the signals may be left out.
pub fn assemble(version: Version, text: &str) -> Result<Vec<u64>, ParseError> {
    let lines = text.lines().filter_map(|line| line.split('#').next()).map(str::trim).filter(|line| !line.is_empty());
    lines
        .map(|line| line.parse::<Instruction>()?.encode(version).map_err(|why| ParseError::Encoding(line.into(), why)))
        .collect()
}

impl FromStr for Instruction {
    type Err = ParseError;

    fn from_str(line: &str) -> Result<Instruction, ParseError> {
        let parsed = match line.split([' ', '.']).next() {
            Some("b" | "bl") => branch(line).map(Instruction::Branch),
            _ => alu(line).map(Instruction::Alu),
        };
        parsed.ok_or_else(|| ParseError::Syntax(line.to_owned()))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', ',']).filter(|word| !word.is_empty())
}

/// Splits `name.suffix`, where a missing suffix means the default.
fn with_suffix<T: FromStr + Default>(word: &str) -> Option<(&str, T)> {
    match word.split_once('.') {
        Some((name, suffix)) => Some((name, suffix.parse().ok()?)),
        None => Some((word, T::default())),
    }
}

fn alu(line: &str) -> Option<Alu> {
    let mut parts = line.split(';').map(str::trim);
    let mut alu = Alu { add: operation(parts.next()?)?, mul: operation(parts.next().unwrap_or("nop"))?, ..Alu::NOP };
    for part in parts {
        let (name, argument) = part.split_once('.').unwrap_or((part, ""));
        let signal = Signals::from_name(&name.to_uppercase())?;
        alu.signals |= signal;
        if Signals::WITH_DEST.contains(signal) {
            alu.signal_dest = dest(argument)?;
        } else if signal == Signals::ROTATE {
            alu.rotate = argument.parse().ok()?;
        }
    }
    Some(alu)
}

fn operation(text: &str) -> Option<Operation> {
    let mut words = words(text);
    let mut mnemonic = words.next()?.split('.');
    let mut operation = Operation { op: mnemonic.next()?.parse().ok()?, ..Operation::NOP };
    for suffix in mnemonic {
        match suffix.parse() {
            Ok(condition) => operation.condition = condition,
            Err(_) => operation.flags = suffix.parse().ok()?,
        }
    }
    if !operation.is_nop() {
        let (name, pack) = with_suffix(words.next()?)?;
        (operation.dest, operation.pack) = (dest(name)?, pack);
    }
    for operand in [&mut operation.a, &mut operation.b].into_iter().take(operation.op.operand_count()) {
        let (name, unpack) = with_suffix(words.next()?)?;
        *operand = Operand { source: source(name)?, unpack };
    }
    words.next().is_none().then_some(operation)
}

fn dest(name: &str) -> Option<Dest> {
    let numbered = |prefix| name.strip_prefix(prefix)?.parse().ok();
    let register = numbered("rf").map(Dest::Rf).or(numbered("r").map(Dest::Accumulator));
    register.or(name.parse().ok().map(Dest::Magic)).or((name == "-").then_some(Dest::None))
}

fn source(name: &str) -> Option<Source> {
    match dest(name) {
        Some(Dest::Rf(index)) => Some(Source::Rf(index)),
        Some(Dest::Accumulator(index)) => Some(Source::Accumulator(index)),
        _ => SmallImmediate::new(number(name)? as u32).map(Source::Immediate),
    }
}

fn number(text: &str) -> Option<i32> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok().map(|bits| bits as i32),
        None => text.parse().ok(),
    }
}

fn branch(line: &str) -> Option<Branch> {
    let mut words = words(line);
    let mut mnemonic = words.next()?.split('.');
    let link = mnemonic.next()? == "bl";
    let mut branch = Branch { link, offset: 0, ..Branch::relative(BranchCondition::Always, 0, 0) };
    for suffix in mnemonic {
        match suffix.parse() {
            Ok(condition) => branch.condition = condition,
            Err(_) => branch.lanes = suffix.parse().ok()?,
        }
    }
    branch.target = target(words.next()?, &mut branch)?;
    branch.uniforms = match words.next() {
        Some(word) => Some(target(word, &mut branch)?),
        None => None,
    };
    words.next().is_none().then_some(branch)
}

fn target(word: &str, branch: &mut Branch) -> Option<Target> {
    if let Some(Dest::Rf(index)) = dest(word) {
        branch.register = index;
        return Some(Target::Register);
    }
    if word == "lr" {
        return Some(Target::Link);
    }
    if !word.ends_with("unif") {
        branch.offset = number(word.trim_start_matches('@'))?;
    }
    Some(if word.starts_with('@') { Target::Absolute } else { Target::Relative })
}
