//! The counters behind `s_waitcnt`.
//!
//! A memory instruction raises a counter when it is issued and lowers it when it is done. Its result may be neither
//! read nor overwritten before a wait has covered it. An access is covered by a wait for at most `n` if `n` later ones
//! of its [stream](Event::in_order_with) have been issued; a scalar load only by a wait for zero.

use super::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    /// Vector memory; on GFX10, only what returns data.
    Vm,
    /// LDS and scalar memory.
    Lgkm,
    /// Exports.
    Exp,
    /// GFX10: vector memory that returns nothing. It has its own instruction, `s_waitcnt_vscnt`.
    Vs,
}

impl Counter {
    pub const ALL: [Counter; 4] = [Counter::Vm, Counter::Lgkm, Counter::Exp, Counter::Vs];

    /// The highest count. The hardware stalls rather than go beyond it, so waiting for this waits for nothing.
    #[inline]
    pub fn max(self, generation: Generation) -> u8 {
        match self {
            Counter::Vm | Counter::Vs => 63,
            Counter::Lgkm => generation.pick(15, 63),
            Counter::Exp => 7,
        }
    }
}

/// A kind of access that a counter counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    ScalarLoad,
    Lds,
    /// A vector memory access that returns data without a sampler.
    Load,
    Sample,
    /// A vector memory access that returns nothing.
    Store,
}

impl Event {
    #[inline]
    pub fn counter(self, generation: Generation) -> Counter {
        match self {
            Event::ScalarLoad | Event::Lds => Counter::Lgkm,
            Event::Load | Event::Sample => Counter::Vm,
            Event::Store => generation.pick(Counter::Vm, Counter::Vs),
        }
    }

    /// Whether the two lower their counter in the order of issue.
    #[inline]
    pub fn in_order_with(self, other: Event, generation: Generation) -> bool {
        self != Event::ScalarLoad && other != Event::ScalarLoad && self.counter(generation) == other.counter(generation)
    }

    /// Whether `later` may load into a VGPR that this has yet to write.
    #[inline]
    pub fn writes_before(self, later: Event) -> bool {
        self == later && self != Event::ScalarLoad
    }
}

/// For each [`Counter`], the count that it must have fallen to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait(pub [u8; 4]);

impl Wait {
    pub const NOTHING: Wait = Wait([u8::MAX; 4]);

    /// Also waits until `counter` is at most `count`.
    #[inline]
    pub fn require(&mut self, counter: Counter, count: u8) {
        self.0[counter as usize] = self.0[counter as usize].min(count);
    }

    /// The count, unless nothing is waited for.
    #[inline]
    pub fn count(self, generation: Generation, counter: Counter) -> Option<u8> {
        Some(self.0[counter as usize]).filter(|&count| count < counter.max(generation))
    }

    /// The instructions that wait for this: none, one or two.
    #[inline]
    pub fn instructions(self, generation: Generation) -> impl Iterator<Item = Instruction> {
        let [vm, lgkm, exp, vs] = Counter::ALL.map(|counter| self.count(generation, counter).map(i32::from));
        let main = vm.or(lgkm).or(exp).map(|_| {
            let (vm, lgkm) = (vm.unwrap_or(63), lgkm.unwrap_or(Counter::Lgkm.max(generation).into()));
            Instruction::control(Op::s_waitcnt, vm & 15 | exp.unwrap_or(7) << 4 | lgkm << 8 | vm >> 4 << 14)
        });
        let stores = Instruction::new(Op::s_waitcnt_vscnt, &[], &[Operand::NULL]);
        main.into_iter().chain(vs.map(|immediate| Instruction { immediate, ..stores }))
    }
}

impl Instruction {
    /// What this instruction waits for.
    #[inline]
    pub fn wait(&self, generation: Generation) -> Wait {
        let field = |shift: u32, mask: u8| (self.immediate >> shift) as u8 & mask;
        match self.op {
            Op::s_waitcnt => {
                Wait([field(0, 15) | field(14, 3) << 4, field(8, Counter::Lgkm.max(generation)), field(4, 7), u8::MAX])
            }
            Op::s_waitcnt_vscnt => Wait([u8::MAX, u8::MAX, u8::MAX, field(0, 63)]),
            _ => Wait::NOTHING,
        }
    }

    /// The access that this instruction starts. Cache invalidations are left out, which only makes counts safer.
    #[inline]
    pub fn event(&self) -> Option<Event> {
        let returns = self.dst[0].is_some();
        match self.op.format() {
            Format::Smem => returns.then_some(Event::ScalarLoad),
            Format::Ds => Some(Event::Lds),
            Format::Mimg if self.op.has(Traits::SAMPLES) => Some(Event::Sample),
            Format::Vmem | Format::Mimg if returns => Some(Event::Load),
            Format::Vmem | Format::Mimg if self.src[1].is_some() => Some(Event::Store),
            _ => None,
        }
    }
}
