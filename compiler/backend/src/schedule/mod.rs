//! Orders the instructions of each block before allocation.
//!
//! The source's order is usually a good one, so neither scheduler builds a dependence graph: each walks that order and
//! departs from it for one purpose. `pressure` shortens live ranges, and `latency` starts slow instructions together.

mod latency;
mod pressure;

pub use latency::{Pipelining, pipeline};
pub use pressure::lower_pressure;

use crate::machine::{Inst, Operation, Program, Virtual};
use cranelift_entity::EntityRef;

/// Finds the instruction of the current block that defines a value.
struct Definitions {
    /// Counted through the whole program, so that earlier blocks need no clearing.
    positions: Vec<u32>,
    start: u32,
    end: u32,
}

impl Definitions {
    fn new(values: usize) -> Definitions {
        Definitions { positions: vec![0; values], start: 1, end: 1 }
    }

    fn enter<O: Operation>(&mut self, program: &Program<O>, insts: &[Inst<O>]) {
        self.start = self.end;
        for inst in insts {
            program.defs(inst).iter().for_each(|def| self.positions[def.value.index()] = self.end);
            self.end += 1;
        }
    }

    #[inline]
    fn of(&self, value: Virtual) -> Option<usize> {
        self.positions[value.index()].checked_sub(self.start).map(|index| index as usize)
    }
}
