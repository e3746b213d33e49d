//! Assembly text. A tuple is a line: the FMA instruction, a semicolon, the ADD instruction.
//!
//! ```text
//! clause 0: Continue prefetch message=Load staging=r4 slot=1 waits=1
//!     shift r60, #0x0, #0x2.b0 ; r2 = iadd t, u0
//!     nop ; load.bytes16 t1, u1
//! ```

use super::*;
use std::fmt::{self, Display, Formatter};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.clauses.iter().enumerate().try_for_each(|(index, clause)| writeln!(f, "clause {index}: {clause}"))
    }
}

impl Display for Clause {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let header = &self.header;
        write!(f, "{:?}", header.flow)?;
        let flags = [
            ("flush", header.denormals == Denormals::Flush),
            ("terminate", header.terminate_discarded),
            ("prefetch", header.prefetch),
            ("staging_barrier", header.staging_barrier),
        ];
        flags.iter().filter(|(_, set)| *set).try_for_each(|(name, _)| write!(f, " {name}"))?;
        if (header.message, header.staging, header.slot) != (Message::None, 0, 0) {
            write!(f, " message={:?} staging=r{} slot={}", header.message, header.staging, header.slot)?;
        }
        if header.waits != 0 {
            write!(f, " waits=")?;
            (0..8).filter(|slot| header.waits >> slot & 1 != 0).try_for_each(|slot| write!(f, "{slot}"))?;
        }
        if header.next_message != Message::None {
            write!(f, " next={:?}", header.next_message)?;
        }
        if let Some(target) = self.branch_target() {
            write!(f, " target={target}")?;
        }
        self.tuples.iter().try_for_each(|tuple| write!(f, "\n    {tuple}"))
    }
}

impl Display for Tuple {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{:<44} ; {}", self.fma.to_string(), self.add)
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if let Some(Dest { register, part }) = self.dest {
            write!(f, "r{register}{} = ", [".h0", ".h1", ""][part as usize])?;
        }
        let modifiers = self.operation.modifiers;
        write!(f, "{}", self.op())?;
        modifiers.names().try_for_each(|name| write!(f, ".{name}"))?;
        for (index, source) in self.operands().iter().enumerate() {
            write!(f, "{} {source}", if index == 0 { "" } else { "," })?;
            modifiers.source_names(index).try_for_each(|name| write!(f, ".{name}"))?;
        }
        Ok(())
    }
}

impl Display for Source {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Source::Register(register) => write!(f, "r{register}"),
            Source::Fma => write!(f, "t"),
            Source::PreviousFma => write!(f, "t0"),
            Source::PreviousAdd => write!(f, "t1"),
            Source::Constant(word) => write!(f, "#{word:#x}"),
            Source::Uniform(word) => write!(f, "u{word}"),
            Source::Special { value, high } => write!(f, "{value}{}", if *high { "_high" } else { "" }),
            Source::Target => write!(f, "target"),
            Source::Any => write!(f, "_"),
        }
    }
}
