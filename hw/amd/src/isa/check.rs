//! The static rule checker. It follows every path from the entry, so a hazard across a branch is found and data behind
//! the code are not read. Rules that depend on lanes and addresses are the emulator's.

use super::*;
use std::{collections::HashMap, fmt};
use strum::{EnumIter, EnumMessage, EnumString, IntoStaticStr};

/// A rule that shaders must keep. Each variant's documentation is also its message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, EnumMessage, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    /// the instruction must exist, with operands that its encoding and the constant bus allow
    Encoding,
    /// every path must reach s_endpgm
    ProgramEnd,
    /// only the registers that the dispatch allocates exist
    RegisterRange,
    /// two wait states must lie between s_setreg and the next s_setreg or s_getreg
    SetRegister,
    /// five wait states must lie between a vector write of VCC or EXEC and a vector read of VCCZ or EXECZ
    ZeroFlag,
    /// four wait states must lie between a vector write of an SGPR and its use to select a lane
    LaneSelect,
    /// five wait states must lie between a vector write of an SGPR and its use by vector memory
    ScalarToMemory,
    /// two wait states must lie between a vector write of a VGPR and a DPP read of it
    DppSource,
    /// five wait states must lie between a vector write of EXEC and DPP
    DppExec,
    /// a wait state must lie between a store of more than 64 bits and a vector write of its data
    StoreData,
    /// a wait state must lie between a scalar write of M0 and its use as an LDS address
    M0,
    /// three wait states must lie between a float atomic and s_denorm_mode
    DenormAfterAtomic,
    /// a wait state must lie between a scalar write of EXEC and an image instruction with over five scattered addresses
    ExecBeforeImage,
    /// a clause holds at most 63 memory instructions of one kind, and nothing else
    Clause,
    /// a load's destination may be neither read nor written before an s_waitcnt covers the load
    Wait,
    /// every access, prefetch included, must fall in a mapped buffer that the submission can reach
    Address,
    /// atomics must be aligned to their size
    Alignment,
    /// an LDS write must stay within what the dispatch allocates
    LdsRange,
    /// a scratch write must stay within the wave's share of the ring
    ScratchRange,
    /// a descriptor must hold defined values and suit the instruction
    Descriptor,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", <&str>::from(self), self.get_documentation().unwrap_or_default())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("instruction at {offset:#x} `{instruction}` breaks rule {rule}")]
pub struct Violation {
    pub rule: Rule,
    /// The distance from the start of the code, in bytes.
    pub offset: usize,
    pub instruction: String,
}

/// Checks what can run from `code[0]` without passing `s_setpc_b64`, and gives those instructions in order, each with
/// the index of its first word.
pub fn check(isa: Isa, code: &[u32]) -> Result<Vec<(usize, Instruction)>, Violation> {
    check_from(isa, code, 0)
}

/// Checks what can run from `code[entry]`, where `s_setpc_b64` has led.
pub fn check_from(isa: Isa, code: &[u32], entry: usize) -> Result<Vec<(usize, Instruction)>, Violation> {
    let mut walk =
        Walk { isa, code, paths: vec![(entry, Hazards::default())], targets: HashMap::new(), found: Vec::new() };
    while let Some((index, hazards)) = walk.paths.pop() {
        walk.follow(index, hazards)?;
    }
    walk.found.sort_by_key(|&(index, _)| index);
    walk.found.dedup_by_key(|&mut (index, _)| index);
    Ok(walk.found)
}

struct Walk<'a> {
    isa: Isa,
    code: &'a [u32],
    paths: Vec<(usize, Hazards)>,
    /// For each place that a branch leads to or past, all that the paths so far have brought there.
    targets: HashMap<usize, Hazards>,
    found: Vec<(usize, Instruction)>,
}

impl Walk<'_> {
    /// Goes on to the next branch or the end.
    fn follow(&mut self, mut index: usize, mut hazards: Hazards) -> Result<(), Violation> {
        let isa = self.isa;
        loop {
            let instruction = self.decode(index)?;
            let broken =
                |rule| Violation { rule, offset: 4 * index, instruction: instruction.display(isa).to_string() };
            if let Some(hazard) = hazards.before(isa, &instruction) {
                return Err(broken(hazard.rule));
            }
            if instruction.op == Op::s_clause && !self.is_clause(index + 1, instruction.immediate as u32 + 1) {
                return Err(broken(Rule::Clause));
            }
            hazards.advance(isa, &instruction);
            self.found.push((index, instruction));
            let target = instruction.branch_target(index).map(usize::try_from);
            let target = target.transpose().map_err(|_| broken(Rule::ProgramEnd))?;
            index += instruction.words(isa.generation());
            if target.is_some() || !instruction.falls_through() {
                let next = instruction.falls_through().then_some(index);
                target.into_iter().chain(next).for_each(|place| self.arrive(place, &hazards));
                return Ok(());
            }
        }
    }

    fn arrive(&mut self, index: usize, hazards: &Hazards) {
        let is_new = !self.targets.contains_key(&index);
        let known = self.targets.entry(index).or_default();
        if known.merge(hazards) || is_new {
            self.paths.push((index, *known));
        }
    }

    fn decode(&self, index: usize) -> Result<Instruction, Violation> {
        let broken = |rule, instruction| Violation { rule, offset: 4 * index, instruction };
        let words = self.code.get(index..).unwrap_or_default();
        match Instruction::decode(self.isa.generation(), words) {
            Err(DecodeError::Truncated) => Err(broken(Rule::ProgramEnd, "(none)".to_owned())),
            Err(error) => Err(broken(Rule::Encoding, format!("{:08x?}: {error}", &words[..words.len().min(2)]))),
            Ok(padding) if padding.op == Op::s_code_end => Err(broken(Rule::ProgramEnd, "s_code_end".to_owned())),
            Ok(instruction) => match instruction.validate(self.isa) {
                Ok(()) => Ok(instruction),
                Err(error) => Err(broken(Rule::Encoding, format!("{}: {error}", instruction.display(self.isa)))),
            },
        }
    }

    fn is_clause(&self, start: usize, length: u32) -> bool {
        let members = instructions(self.isa.generation(), &self.code[start..]).take(length as usize);
        let mut kinds = members.map(|(_, member)| member.ok().and_then(|member| member.clause_kind()));
        let first = kinds.next().flatten();
        length <= MAX_CLAUSE && first.is_some() && kinds.all(|kind| kind == first)
    }
}

impl Instruction {
    /// Instructions can share an `s_clause` if this is the same for all.
    #[inline]
    pub fn clause_kind(&self) -> Option<Counter> {
        match self.op.format() {
            Format::Smem => Some(Counter::Lgkm),
            Format::Vmem | Format::Mimg => Some(Counter::Vm),
            _ => None,
        }
    }
}
