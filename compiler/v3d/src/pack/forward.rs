//! Sends a result straight to the unit that it is only copied to.
//!
//! ```text
//! fadd rf4, rf1, rf2; mov tmud, rf4    =>    fadd tmud, rf1, rf2
//! ```

use crate::steps::{AluStep, Arg, Step};
use triskel_v3d::qpu::{Class, Condition, Dest, FlagWrite, Op, Pack};

/// How many steps back to look for the operation.
const REACH: usize = 12;

pub fn forward_results(steps: &mut Vec<Step>, live_out: u64) {
    let mut live = live_out;
    let mut gone = vec![false; steps.len()];
    for index in (0..steps.len()).rev() {
        if gone[index] {
            continue;
        }
        if let Step::Alu(copy @ AluStep { op: Op::Mov, dest: Dest::Magic(_), .. }) = steps[index]
            && let Arg::Register(register) = copy.args[0].0
            && live & 1 << register == 0
            && let Some((source, alu)) = movable_source(&steps[..index], &gone, register)
        {
            steps[index] = Step::Alu(AluStep { op: alu.op, args: alu.args, ..copy });
            gone[source] = true;
        }
        live = live & !steps[index].writes() | steps[index].reads();
    }
    let mut gone = gone.into_iter();
    steps.retain(|_| gone.next() == Some(false));
}

/// The operation that wrote `register`, if nothing else reads that and it would give the same after `earlier`.
fn movable_source(earlier: &[Step], gone: &[bool], register: u8) -> Option<(usize, AluStep)> {
    let mut overwritten = 0;
    for (index, step) in earlier.iter().enumerate().rev().take(REACH).filter(|&(index, _)| !gone[index]) {
        if step.writes() == 1 << register {
            let Step::Alu(alu) = *step else { return None };
            let plain = alu.op.class() == Class::Alu && alu.op != Op::Umul24 && alu.pack == Pack::None;
            let alone = alu.condition == Condition::Always && alu.flags == FlagWrite::None && !alu.reads_flags();
            return (plain && alone && step.reads() & overwritten == 0).then_some((index, alu));
        }
        if step.reads() & 1 << register != 0 {
            return None;
        }
        overwritten |= step.writes();
    }
    None
}
