//! The static rule checker. It follows every path from the entry, so a hazard across a branch is found and code that
//! cannot run is not read. Rules that depend on uniforms, such as the TMU's FIFO bounds, are the emulator's.

mod hazards;
mod rule;

pub use rule::Rule;

use super::*;
use crate::Version;
use hazards::{Carried, Site};
use std::{collections::HashSet, fmt, ops::Range};

/// How a program is started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Launch {
    /// 2 or 4 threads per QPU.
    pub threads: u32,
    /// Whether the first `thrsw` ends the program.
    pub in_final_section: bool,
    /// Waives the rules that hand-written programs are known to break without harm.
    pub lax: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Violation {
    pub rule: Rule,
    /// The instruction's distance from the entry.
    pub index: isize,
    pub instruction: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "instruction {} `{}` breaks rule {}", self.index, self.instruction, self.rule)
    }
}

/// Checks a program that starts at its first word.
pub fn check(version: Version, code: &[u64], launch: Launch) -> Result<(), Violation> {
    check_reachable(version, code, 0, launch).map(drop)
}

/// Checks what can run from `code[entry]` without passing a branch to a computed address, and gives its extent.
pub fn check_reachable(
    version: Version,
    code: &[u64],
    entry: usize,
    launch: Launch,
) -> Result<Range<usize>, Violation> {
    let start = Path {
        index: entry,
        recent: [Instruction::NOP; RECENT],
        since_jump: 0,
        switches: Switches::new(launch.in_final_section),
        carried: Carried::default(),
    };
    let mut walk =
        Walk { version, code, entry, launch, paths: vec![start], seen: HashSet::new(), extent: entry..entry };
    while let Some(path) = walk.paths.pop() {
        walk.follow(path)?;
    }
    Ok(walk.extent)
}

/// How far back any rule looks.
const RECENT: usize = 3;

/// A way to arrive at an instruction.
#[derive(Clone)]
struct Path {
    index: usize,
    /// The instructions that ran before, latest first.
    recent: [Instruction; RECENT],
    since_jump: usize,
    switches: Switches,
    carried: Carried,
}

struct Walk<'a> {
    version: Version,
    code: &'a [u64],
    entry: usize,
    launch: Launch,
    paths: Vec<Path>,
    /// The states met where `recent` is simply the code above, and so needs no comparing.
    seen: HashSet<(usize, Switches, Carried)>,
    extent: Range<usize>,
}

impl Walk<'_> {
    fn follow(&mut self, mut path: Path) -> Result<(), Violation> {
        while path.since_jump < RECENT || self.seen.insert((path.index, path.switches, path.carried)) {
            let index = path.index;
            let word = *self.code.get(index).ok_or_else(|| self.violation(Rule::ProgramEnd, index, "(none)"))?;
            let instruction = Instruction::decode(self.version, word)
                .map_err(|error| self.violation(Rule::Encoding, index, format_args!("{word:#018x}: {error}")))?;
            self.extent = self.extent.start.min(index)..self.extent.end.max(index + 1);

            let site = Site { version: self.version, launch: self.launch, path: &path };
            if let Some(rule) = site.broken_rule(&instruction) {
                return Err(self.violation(rule, index, instruction));
            }
            let thrsw = matches!(instruction, Instruction::Alu(alu) if alu.signals.contains(Signals::THRSW));
            let mut switches = path.switches;
            let switch = switches.step(thrsw);
            if switch == Some(Switch::End) {
                break;
            }
            let completed = path.recent[BRANCH_DELAY_SLOTS - 1];
            path = Path {
                index: index + 1,
                recent: [instruction, path.recent[0], path.recent[1]],
                since_jump: path.since_jump + 1,
                switches,
                carried: site.carry(&instruction, switch.is_some()),
            };
            if let Instruction::Branch(branch) = completed {
                self.jump(&branch, index - BRANCH_DELAY_SLOTS, &path)?;
                if branch.condition == BranchCondition::Always {
                    break;
                }
            }
        }
        Ok(())
    }

    fn jump(&mut self, branch: &Branch, from: usize, after_slots: &Path) -> Result<(), Violation> {
        if let Some(target) = branch.target_index(from) {
            let index = usize::try_from(target).ok().filter(|&index| index < self.code.len());
            let index = index.ok_or_else(|| self.violation(Rule::ProgramEnd, from, branch))?;
            self.paths.push(Path { index, since_jump: 0, ..after_slots.clone() });
        }
        Ok(())
    }

    fn violation(&self, rule: Rule, index: usize, instruction: impl fmt::Display) -> Violation {
        Violation { rule, index: index as isize - self.entry as isize, instruction: instruction.to_string() }
    }
}
