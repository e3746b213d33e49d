//! The static rule checker. Rules that depend on values, such as addresses and their order, are the emulator's.

mod flow;
mod rule;
mod within;

pub use rule::Rule;

use super::*;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Compute,
    Vertex,
    Fragment {
        /// Depth is tested early and the coverage stays as it is, so `atest` may be left out.
        forced_early_depth: bool,
        blend_shaders: bool,
    },
    Blend,
}

/// How a program is started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Launch {
    pub stage: Stage,
    /// It has only the [`HALF_REGISTER_FILE`].
    pub full_occupancy: bool,
    /// The pairs of uniforms that are pushed.
    pub uniform_pairs: u8,
    /// A bit for each slot that is waited for before the first clause.
    pub waits: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("clause {clause} breaks rule {rule}\n{text}")]
pub struct Violation {
    pub rule: Rule,
    /// The clause's index in its program.
    pub clause: usize,
    pub text: String,
}

impl Violation {
    pub fn new(rule: Rule, clause: usize, text: impl fmt::Display) -> Violation {
        Violation { rule, clause, text: text.to_string() }
    }
}

/// Decodes and checks the program that `code` starts with, and gives it with its size in bytes.
pub fn check(code: &[u8], launch: Launch) -> Result<(Program, usize), Violation> {
    let (program, size) = check_runnable(code, launch)?;
    flow::check_joins(&program).map_err(|index| program.violation(Rule::Reconverge, index))?;
    Ok((program, size))
}

/// As [`check`], but a clause may lead to one with several predecessors without asking to reconverge. Mesa's code does
/// so wherever an empty block comes before a join.
pub fn check_runnable(code: &[u8], launch: Launch) -> Result<(Program, usize), Violation> {
    let (program, size) = Program::decode(code)?;
    for (index, clause) in program.clauses.iter().enumerate() {
        let checked = clause.check().and_then(|()| launch.admits(clause));
        checked.map_err(|rule| program.violation(rule, index))?;
    }
    flow::check(&program, launch).map_err(|(rule, index)| program.violation(rule, index))?;
    Ok((program, size))
}

fn require(holds: bool, rule: Rule) -> Result<(), Rule> {
    if holds { Ok(()) } else { Err(rule) }
}

/// The register that holds a fragment's coverage.
const COVERAGE: u8 = 60;
const BLEND_RETURN: u8 = 48;

impl Launch {
    /// The registers that the program may touch, as a mask.
    pub fn registers(self) -> u64 {
        if self.full_occupancy { HALF_REGISTER_FILE } else { u64::MAX }
    }

    fn admits(self, clause: &Clause) -> Result<(), Rule> {
        let (reads, writes) = clause.registers();
        require((reads | writes) & !self.registers() == 0, Rule::RegisterRange)?;
        let in_fragment = matches!(self.stage, Stage::Fragment { .. } | Stage::Blend);
        for (_, instruction) in clause.tuples.iter().flat_map(Tuple::instructions) {
            require(in_fragment || !instruction.op().is_fragment_only(), Rule::Stage)?;
            require(self.stage == Stage::Compute || instruction.op() != Op::Barrier, Rule::Stage)?;
            for source in instruction.operands() {
                match *source {
                    Source::Uniform(word) => require(word / 2 < self.uniform_pairs, Rule::UniformRange)?,
                    Source::Special { value, .. } => {
                        require(in_fragment || value as u8 <= Special::CoreId as u8, Rule::Stage)?;
                    }
                    _ => {}
                }
            }
        }
        // Only a blend shader's return goes to a computed address.
        let target = clause.branch().and_then(|branch| branch.operands().last());
        let is_known = matches!(target, None | Some(Source::Target | Source::Constant(0)));
        require(is_known || self.stage == Stage::Blend, Rule::ProgramEnd)?;

        let Some(Tuple { add, .. }) = clause.message() else { return Ok(()) };
        let staging = clause.header.staging;
        match (add.op(), self.stage) {
            (Op::Atest, _) => {
                let registers = (add.sources[0], add.dest, staging);
                require(
                    registers == (Source::Register(COVERAGE), Some(Dest::whole(COVERAGE)), COVERAGE),
                    Rule::Coverage,
                )
            }
            (Op::EmitDepthStencil, _) => require(staging == COVERAGE, Rule::Coverage),
            (Op::Blend, Stage::Fragment { blend_shaders: true, .. }) => {
                require(staging == 0 && add.dest == Some(Dest::whole(BLEND_RETURN)), Rule::BlendRegisters)
            }
            _ => Ok(()),
        }
    }
}
