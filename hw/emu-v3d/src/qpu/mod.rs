//! The QPUs. A program is checked and translated once, into steps that each work on all 16 lanes of a register.

mod alu;
mod execute;
mod lanes;
mod program;
mod step;
mod thread;
mod translate;

pub use execute::Exit;
pub use lanes::{LANE_INDEX, Lanes, POISON};
pub use program::{Program, Programs};
pub use thread::{Context, Thread};
