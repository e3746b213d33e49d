//! An assembler for the text that `print` writes, for tests and hand-written programs. `//` starts a comment, and what
//! stands between `clause` and its colon is not read.

use super::*;
use std::str::FromStr;
use strum::IntoEnumIterator;

#[derive(Debug, thiserror::Error)]
#[error("cannot read {0:?} as part of a clause")]
pub struct ParseError(String);

impl FromStr for Program {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Program, ParseError> {
        let mut program = Program::default();
        let lines = text.lines().filter_map(|line| line.split("//").next()).map(str::trim);
        for line in lines.filter(|line| !line.is_empty()) {
            add_line(&mut program, line).ok_or_else(|| ParseError(line.to_owned()))?;
        }
        Ok(program)
    }
}

fn add_line(program: &mut Program, line: &str) -> Option<()> {
    if let Some((_, header)) = line.strip_prefix("clause").and_then(|rest| rest.split_once(':')) {
        program.clauses.push(clause(header)?);
        return Some(());
    }
    let (fma, add) = line.split_once(';')?;
    program.clauses.last_mut()?.tuples.try_push(Tuple { fma: instruction(fma)?, add: instruction(add)? }).ok()
}

fn variant<T: IntoEnumIterator + std::fmt::Debug>(name: &str) -> Option<T> {
    T::iter().find(|variant| format!("{variant:?}") == name)
}

fn clause(text: &str) -> Option<Clause> {
    let mut clause = Clause::default();
    let header = &mut clause.header;
    for word in text.split_whitespace() {
        match word.split_once('=').unwrap_or((word, "")) {
            ("flush", "") => header.denormals = Denormals::Flush,
            ("terminate", "") => header.terminate_discarded = true,
            ("prefetch", "") => header.prefetch = true,
            ("staging_barrier", "") => header.staging_barrier = true,
            ("message", name) => header.message = variant(name)?,
            ("next", name) => header.next_message = variant(name)?,
            ("staging", name) => header.staging = register(name)?,
            ("slot", slot) => header.slot = slot.parse().ok().filter(|&slot| slot < 8)?,
            ("waits", slots) => {
                header.waits = slots.chars().try_fold(0, |all, slot| Some(all | 1 << slot.to_digit(8)?))?
            }
            ("target", index) => clause.target = index.parse().ok()?,
            _ => header.flow = variant(word)?,
        }
    }
    Some(clause)
}

fn register(name: &str) -> Option<u8> {
    name.strip_prefix('r')?.parse().ok().filter(|&register| usize::from(register) < REGISTERS)
}

fn instruction(text: &str) -> Option<Instruction> {
    let (dest, text) = match text.split_once('=') {
        Some((name, rest)) => (Some(dest(name.trim())?), rest),
        None => (None, text),
    };
    let mut words = text.split([' ', ',']).filter(|word| !word.is_empty()).map(|word| word.split('.'));
    let mut names = words.next()?;
    let op: Op = names.next()?.parse().ok()?;
    let mut modifiers = names.try_fold(Modifiers::NONE, |all, name| Some(all | Modifiers::named(name)?))?;
    let mut sources = [Source::Any; 4];
    for (index, slot) in sources.iter_mut().enumerate().take(op.source_count()) {
        let mut names = words.next()?;
        *slot = source(names.next()?)?;
        modifiers = names.try_fold(modifiers, |all, name| Some(all | Modifiers::named_for_source(name, index)?))?;
    }
    words.next().is_none().then_some(Instruction { operation: op.with(modifiers), sources, dest })
}

fn dest(text: &str) -> Option<Dest> {
    let (name, part) = match text.split_once('.') {
        None => (text, Part::Whole),
        Some((name, "h0")) => (name, Part::Low),
        Some((name, "h1")) => (name, Part::High),
        Some(_) => return None,
    };
    Some(Dest { register: register(name)?, part })
}

fn source(name: &str) -> Option<Source> {
    let special = |name: &str, high| Some(Source::Special { value: name.parse().ok()?, high });
    match name {
        "t" => Some(Source::Fma),
        "t0" => Some(Source::PreviousFma),
        "t1" => Some(Source::PreviousAdd),
        "target" => Some(Source::Target),
        "_" => Some(Source::Any),
        _ => (register(name).map(Source::Register))
            .or_else(|| name.strip_prefix('u')?.parse().ok().map(Source::Uniform))
            .or_else(|| u32::from_str_radix(name.strip_prefix("#0x")?, 16).ok().map(Source::Constant))
            .or_else(|| name.strip_prefix('#')?.parse().ok().map(Source::Constant))
            .or_else(|| special(name, false))
            .or_else(|| special(name.strip_suffix("_high")?, true)),
    }
}
