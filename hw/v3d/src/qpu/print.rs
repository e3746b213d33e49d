//! Assembly text, as `add op ; mul op ; signals`. `parse` reads it back.

use super::*;
use crate::Version;
use std::fmt::{self, Display, Formatter, Write};

/// One line per instruction, each after its index. A word that is no instruction is shown in hexadecimal.
pub fn disassemble(version: Version, code: &[u64]) -> String {
    let mut text = String::new();
    for (index, &word) in code.iter().enumerate() {
        let _ = match Instruction::decode(version, word) {
            Ok(Instruction::Branch(branch)) if let Some(target) = branch.target_index(index) => {
                writeln!(text, "{index:4}: {branch}  # to {target}")
            }
            Ok(instruction) => writeln!(text, "{index:4}: {instruction}"),
            Err(error) => writeln!(text, "{index:4}: {word:#018x}  # {error}"),
        };
    }
    text
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Instruction::Alu(alu) => alu.fmt(f),
            Instruction::Branch(branch) => branch.fmt(f),
        }
    }
}

impl Display for Alu {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} ; {}", self.add, self.mul)?;
        for (name, signal) in self.signals.iter_names() {
            write!(f, " ; {}", name.to_lowercase())?;
            if Signals::WITH_DEST.contains(signal) {
                write!(f, ".{}", self.signal_dest)?;
            } else if signal == Signals::ROTATE {
                write!(f, ".{}", self.rotate)?;
            }
        }
        Ok(())
    }
}

/// Writes `.value` unless it is the default.
fn suffix<T: Display + Default + PartialEq>(f: &mut Formatter, value: T) -> fmt::Result {
    if value == T::default() { Ok(()) } else { write!(f, ".{value}") }
}

impl Display for Operation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", self.op)?;
        suffix(f, self.condition)?;
        suffix(f, self.flags)?;
        if self.is_nop() {
            return Ok(());
        }
        write!(f, " {}", self.dest)?;
        suffix(f, self.pack)?;
        for operand in &[self.a, self.b][..self.op.operand_count()] {
            write!(f, ", {}", operand.source)?;
            suffix(f, operand.unpack)?;
        }
        Ok(())
    }
}

impl Display for Source {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Source::Rf(index) => Dest::Rf(index).fmt(f),
            Source::Accumulator(index) => Dest::Accumulator(index).fmt(f),
            Source::Immediate(immediate) => match immediate.bits() as i32 {
                integer @ -16..16 => write!(f, "{integer}"),
                float => write!(f, "{float:#x}"),
            },
        }
    }
}

impl Display for Dest {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Dest::None => f.write_str("-"),
            Dest::Rf(index) => write!(f, "rf{index}"),
            Dest::Accumulator(index) => write!(f, "r{index}"),
            Dest::Magic(magic) => magic.fmt(f),
        }
    }
}

impl Display for Branch {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(if self.link { "bl" } else { "b" })?;
        if self.condition != BranchCondition::Always {
            write!(f, ".{}", self.condition)?;
        }
        if self.lanes != BranchLanes::All {
            write!(f, ".{}", self.lanes)?;
        }
        match self.target {
            Target::Absolute => write!(f, " @{:#x}", self.offset),
            Target::Relative => write!(f, " {:+}", self.offset),
            Target::Link => f.write_str(" lr"),
            Target::Register => write!(f, " rf{}", self.register),
        }?;
        match self.uniforms {
            None => Ok(()),
            Some(Target::Absolute) => f.write_str(", @unif"),
            Some(Target::Relative) => f.write_str(", +unif"),
            Some(Target::Link) => f.write_str(", lr"),
            Some(Target::Register) => write!(f, ", rf{}", self.register),
        }
    }
}
