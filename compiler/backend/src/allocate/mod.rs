//! Gives every value a register, in one walk over the blocks for each class.
//!
//! In SSA form a definition always finds a free register while the pressure fits, so there is no interference graph
//! and nothing is tried twice. A value keeps its name when it moves: each block records where its values are as it
//! starts and ends, and the edges get the moves that make the two agree.
//!
//! - `walk` follows the instructions. When no register is free it evicts the value whose next use is furthest away.
//! - `affinity` chooses among free registers, so that phis and runs need no copies.
//! - `runs` makes operands consecutive where that failed.
//! - `slots` gives memory to the values that were evicted.
//! - `edges` adds the moves between blocks.
//! - `check` proves the result right, in debug builds.

mod affinity;
mod check;
mod edges;
mod file;
mod registers;
mod runs;
mod slots;
mod walk;

pub use registers::RegisterSet;

use crate::liveness::{Liveness, Pressure};
use crate::machine::{Action, Class, Operation, PerClass, Program, Register, Slot, Virtual};
use cranelift_entity::SecondaryMap;

/// What the allocator may use of one register file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    pub registers: RegisterSet,
    /// Lets values go to memory. The register is not among `registers`; moves from slot to slot pass through it.
    pub spill_through: Option<Register>,
    /// Take the free registers in turn, which leaves a later scheduler more freedom, and not the lowest one.
    pub rotate: bool,
    /// Steer values towards the runs that are only [wished](crate::machine::Rules::WISHED) for.
    pub grant_wishes: bool,
    /// For scalars: the slots are the lanes of vector registers, this many to each, which the vector budget gives up
    /// from its top.
    pub slots_in_lanes: Option<u32>,
}

/// What the allocator did in one register file.
#[derive(Clone, Debug, Default)]
pub struct Allocation {
    /// The slots in memory that the code needs.
    pub slots: u32,
    /// The registers that hold a value as each block ends.
    pub live_out: Vec<RegisterSet>,
    /// Every register that was given out.
    pub used: RegisterSet,
}

/// The registers ran out. The pressure may still fit, as runs need their room in one piece.
#[derive(Clone, Copy, Debug)]
pub struct Exhausted;

/// Where the values of one class are, as a block starts and as it ends. A live value that is not listed is in its
/// slot, or can be repeated.
#[derive(Clone, Default)]
struct Boundary {
    entry: Vec<(Virtual, Register)>,
    exit: Vec<(Virtual, Register)>,
}

/// How a value that is in no register comes back.
#[derive(Clone, Copy)]
enum Backing<O> {
    None,
    Repeat(Action<O>),
    /// Each such value is stored once, where it is defined.
    Memory(Slot),
}

impl<O: Operation> Backing<O> {
    fn action(self) -> Action<O> {
        match self {
            Backing::Repeat(action) => action,
            Backing::Memory(slot) => Action::Fill(slot),
            Backing::None => unreachable!("a value leaves its register only if it can come back"),
        }
    }
}

type Backings<O> = SecondaryMap<Virtual, Backing<O>>;

/// Fills in the operands' registers, and adds copies, spills and fills. The phis stay, but need no code.
pub fn allocate<O: Operation>(
    program: &mut Program<O>,
    liveness: &Liveness,
    pressures: &[Pressure],
    budgets: &PerClass<Budget>,
) -> Result<PerClass<Allocation>, Exhausted> {
    let mut allocations = <PerClass<Allocation>>::default();
    let mut boundaries = <PerClass<Vec<Boundary>>>::default();
    for class in [Class::Scalar, Class::Vector] {
        let mut budget = budgets[class as usize];
        if budget.registers.count() == 0 {
            continue;
        }
        if let (Class::Vector, Some(lanes)) = (class, budgets[Class::Scalar as usize].slots_in_lanes) {
            let taken = allocations[Class::Scalar as usize].slots.div_ceil(lanes);
            let left = budget.registers.count().checked_sub(taken).filter(|&left| left >= MIN_REGISTERS);
            budget.registers = budget.registers.iter().take(left.ok_or(Exhausted)? as usize).collect();
        }
        let mut walked = walk::walk(program, class, liveness, pressures, &budget)?;
        let slots = slots::assign(program, class, liveness, &mut walked);
        let spare_slots = edges::resolve(program, class, &budget, slots, &walked);
        if cfg!(debug_assertions) {
            check::check(program, class, liveness, &budget, &walked);
        }
        allocations[class as usize] =
            Allocation { slots: slots + spare_slots, live_out: Vec::new(), used: walked.used };
        boundaries[class as usize] = walked.boundaries;
    }
    for (allocation, live_out) in allocations.iter_mut().zip(edges::hoist(program, &boundaries)) {
        allocation.live_out = live_out;
    }
    Ok(allocations)
}

/// Enough for the registers that the hardware fills before a program starts.
const MIN_REGISTERS: u32 = 3;
