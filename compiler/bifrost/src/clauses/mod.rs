//! The clause scheduler. It runs after allocation.
//!
//! - `layout` drops empty blocks and decides which branches are needed.
//! - `node` finds what each instruction would be on each unit.
//! - `pack` puts a block's nodes in tuples, and those in clauses, as far as `tuple` says that they fit.
//! - `flow` links the clauses.
//! - `scoreboard` gives messages their slots, and clauses their waits.

mod flow;
mod layout;
mod node;
mod pack;
mod scoreboard;
#[cfg(test)]
mod tests;
mod tuple;

use crate::machine::Op;
use crate::uniforms::Uniforms;
use node::Sent;
use triskel_backend::machine::Program;
use triskel_bifrost::isa::{self, Clause};

#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// Where the first spill slot is in the thread's storage.
    pub spill_offset: u32,
    pub one_instruction_per_clause: bool,
}

pub struct Scheduled {
    pub program: isa::Program,
    /// The slots that the launch must wait for, in place of a header before the first clause.
    pub first_waits: u8,
}

/// What a clause does that may have to wait for an earlier message, or make a later clause wait.
#[derive(Clone, Copy, Default)]
struct Effects {
    /// Masks of registers, staging registers included.
    reads: u64,
    writes: u64,
    sent: Option<Sent>,
}

/// Clauses in their order in memory.
#[derive(Default)]
struct Code {
    clauses: Vec<Clause>,
    effects: Vec<Effects>,
}

/// `live_out` has a mask of registers for each block.
pub fn schedule(program: &Program<Op>, live_out: &[u64], uniforms: &mut Uniforms, settings: Settings) -> Scheduled {
    let mut code = Code::default();
    let mut nodes = Vec::new();
    let mut starts = vec![0; program.blocks.len()];
    let mut branches = Vec::new();
    for piece in layout::pieces(program) {
        nodes.clear();
        if let Some(block) = piece.block {
            starts[block] = code.clauses.len();
            let insts = layout::body(&program.blocks[block]).iter();
            nodes.extend(insts.filter_map(|inst| node::Node::of(program, inst, settings.spill_offset)));
        }
        nodes.extend(piece.exit);
        node::count_readers(&mut nodes, piece.block.map_or(0, |block| live_out[block]));
        pack::pack(&nodes, uniforms, settings.one_instruction_per_clause, &mut code);
        branches.extend(piece.target.map(|target| (code.clauses.len() - 1, target)));
    }
    branches.into_iter().for_each(|(clause, target)| code.clauses[clause].target = starts[target]);
    let mut program = flow::link(code.clauses);
    code.effects.resize(program.clauses.len(), Effects::default());
    let first_waits = scoreboard::assign(&mut program, &code.effects);
    Scheduled { program, first_waits }
}
