//! Runs eight warps, each lane with a PC of its own.

use super::step::{AT_BARRIER, Block, ENDED, Row, Rows, Scalar, Step};
use super::{Lanes, Program, WIDTH, alu, lanes_in};
use crate::messages::{self, Context, InFlight};
use triskel_bifrost::isa::LANES;
use triskel_emu::{Fault, vectorised};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Running,
    /// Every lane that has not ended is at a barrier.
    AtBarrier,
    Ended,
}

pub struct Batch {
    pub rows: Rows,
    pub in_flight: InFlight,
    /// The clause that ran last.
    pub clause: usize,
    pcs: Lanes,
    /// The warps that used up the last time slice, and so sit the next one out if others can run.
    resting: u64,
}

/// The lanes at the lowest PC.
struct Active {
    pc: u32,
    /// The lowest PC of the others.
    next_waiting: u32,
    mask: Lanes,
    bits: u64,
    /// No other lane will read its registers again.
    alone: bool,
}

impl Batch {
    pub fn new(program: &Program, context: &mut Context) -> Result<Batch, Fault> {
        let rows = Rows(vec![Lanes::POISON; program.rows]);
        let mut batch = Batch { rows, in_flight: InFlight::default(), clause: 0, pcs: Lanes::splat(0), resting: 0 };
        batch.rows[Row::ZERO] = Lanes::splat(0);
        batch.rows[Row::LANE_ID] = Lanes::from_fn(|lane| (lane % LANES) as u32);
        prepare(&mut batch, program, context)?;
        Ok(batch)
    }

    /// Puts these lanes at the first clause, with nothing in their registers.
    #[inline(always)]
    pub fn start(&mut self, program: &Program, live: &Lanes) {
        (self.pcs, self.resting) = (live.map(|live| !live), 0);
        self.in_flight.clear();
        for register in lanes_in(program.reads) {
            self.rows[Row::register(register as u8)] = Lanes::POISON;
        }
    }

    pub fn pass_barrier(&mut self) {
        self.pcs = self.pcs.map(|pc| if pc == ENDED { pc } else { pc & !AT_BARRIER });
    }

    /// Runs until no lane can, or for about `slice` tuples.
    pub fn run(&mut self, program: &Program, context: &mut Context, slice: u64) -> Result<State, Fault> {
        run(self, program, context, slice).map_err(|fault| program.blame(self.clause, fault))
    }

    /// `resting` is a mask of the lanes to pass over.
    #[inline(always)]
    fn converge(&self, resting: &Lanes) -> Active {
        let lowest = |pcs: &Lanes| pcs.0.iter().fold(ENDED, |lowest, &pc| lowest.min(pc));
        let pcs = self.pcs.zip(*resting, |pc, resting| pc | resting & AT_BARRIER);
        let pc = lowest(&pcs);
        let mask = pcs.test(|own| own == pc);
        let next_waiting = lowest(&pcs.zip(mask, |pc, active| pc | active));
        Active { pc, next_waiting, mask, bits: mask.wide_bits(), alone: next_waiting == ENDED }
    }

    #[inline(always)]
    fn execute(
        &mut self,
        steps: &[Step],
        program: &Program,
        active: &Active,
        context: &mut Context,
    ) -> Result<(), Fault> {
        for step in steps {
            let rows = &self.rows;
            let (dest, value) = match *step {
                Step::Alu { ref operation, dest, sources } => {
                    (dest, alu::evaluate(operation, rows, sources, &active.mask))
                }
                Step::Change { change, dest, source } => (dest, alu::change(change, &rows[source])),
                Step::Scalar { scalar: Scalar::Constant(word), dest } => (dest, Lanes::splat(word)),
                Step::Scalar { scalar: Scalar::Uniform(word), dest } => {
                    (dest, Lanes::splat(context.tables.uniforms[usize::from(word)]))
                }
                Step::Merge { mask, dest, source } => (dest, Lanes::splat(mask).select(rows[source], rows[dest])),
                Step::Send(index) => {
                    messages::send(program, index as usize, self, active.bits, context)?;
                    continue;
                }
            };
            let row = &mut self.rows[dest];
            *row = if active.alone { value } else { active.mask.select(value, *row) };
        }
        Ok(())
    }

    /// Where the active lanes go after a block, unless they part, in which case their PCs are set.
    #[inline(always)]
    fn advance(&mut self, block: &Block, active: &Active) -> Option<u32> {
        let Some(target) = block.taken else { return Some(block.next) };
        let taken = self.rows[Row::TAKEN].test(|taken| taken != 0);
        match taken.wide_bits() & active.bits {
            0 => Some(block.next),
            all if all == active.bits => Some(target),
            _ => {
                self.pcs = active.mask.select(taken.select(Lanes::splat(target), Lanes::splat(block.next)), self.pcs);
                None
            }
        }
    }
}

/// The lowest bit of each warp that has a lane set.
#[inline(always)]
fn warps(bits: u64) -> u64 {
    const { assert!(LANES == 8 && WIDTH == 64) };
    let nibbles = bits | bits >> 4;
    let pairs = nibbles | nibbles >> 2;
    (pairs | pairs >> 1) & 0x0101_0101_0101_0101
}

fn prepare(batch: &mut Batch, program: &Program, context: &mut Context) -> Result<(), Fault> {
    let all = batch.converge(&Lanes::splat(0));
    batch.execute(&program.prologue, program, &all, context)
}

vectorised! {
    fn run(batch: &mut Batch, program: &Program, context: &mut Context, slice: u64) -> Result<State, Fault> {
        let preempt_at = context.counters.instructions + slice;
        let rested = std::mem::take(&mut batch.resting);
        let resting = Lanes::from_bits(rested);
        loop {
            let active = batch.converge(&resting);
            match active.pc {
                ENDED => return Ok(State::Ended),
                AT_BARRIER.. => return Ok(if rested == 0 { State::AtBarrier } else { State::Running }),
                _ if context.counters.instructions >= preempt_at => {
                    batch.resting = warps(active.bits) * 0xff;
                    return Ok(State::Running);
                }
                _ => {}
            }
            let warp_count = u64::from(warps(active.bits).count_ones());
            let (mut pc, limit) = (Some(active.pc), active.next_waiting.min(AT_BARRIER));
            // The set of active lanes stands for as long as they stay together and below all the others.
            while let Some(clause) = pc {
                if clause >= limit || context.counters.instructions >= preempt_at {
                    batch.pcs = active.mask.select(Lanes::splat(clause), batch.pcs);
                    break;
                }
                batch.clause = clause as usize;
                let block = &program.blocks[batch.clause];
                context.warps = warp_count;
                batch.execute(&program.steps[block.steps.clone()], program, &active, context)?;
                context.counters.instructions += warp_count * u64::from(block.tuples);
                batch.in_flight.wait(block.waits, active.bits);
                pc = batch.advance(block, &active);
            }
        }
    }
}
