//! The shader core. A program is checked and translated once into steps, each of which works on whole rows of lanes.

mod alu;
mod batch;
mod program;
mod step;
mod translate;

pub use alu::atomic;
pub use batch::{Batch, State};
pub use program::{Program, Programs};
pub use step::{Row, Rows, Send};

/// The lanes that run together: eight warps. Each warp still runs exactly the clauses that it would alone, because the
/// lowest PC of all the lanes is also the lowest of every warp that has a lane there.
pub const WIDTH: usize = 64;

pub type Lanes = triskel_emu::Lanes<WIDTH>;

/// The lanes whose bits are set.
#[inline(always)]
pub fn lanes_in(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % WIDTH);
        bits &= bits.wrapping_sub(1);
        lane
    })
}
