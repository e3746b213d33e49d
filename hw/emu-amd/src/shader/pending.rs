//! The loads that no `s_waitcnt` has covered yet.

use super::{Broken, broken};
use triskel_amd::{Generation, isa::*};

pub struct Pending {
    generation: Generation,
    loads: Vec<Load>,
    /// The destinations of all of them.
    pub registers: Registers,
    /// For each counter, the accesses so far that complete in order.
    issued: [u32; 4],
}

struct Load {
    event: Event,
    half: Half,
    /// Its number among the accesses that it is in order with.
    number: u32,
    lanes: u64,
    registers: Registers,
}

impl Pending {
    pub fn new(generation: Generation) -> Pending {
        Pending { generation, loads: Vec::new(), registers: Registers::default(), issued: [0; 4] }
    }

    pub fn clear(&mut self) {
        self.loads.clear();
        self.registers = Registers::default();
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.loads.is_empty()
    }

    #[inline]
    pub fn issue(&mut self, event: Event, half: Half, lanes: u64, registers: Registers) {
        let counter = event.counter(self.generation);
        let issued = &mut self.issued[counter as usize];
        *issued = issued.wrapping_add(event.in_order_with(event, self.generation).into());
        if !registers.is_empty() {
            self.loads.push(Load { event, half, number: *issued, lanes, registers });
            self.registers |= registers;
        }
        // A loop can load into the same register for ever, but the counters saturate.
        if self.loads.len() > 512 {
            self.wait(Wait::NOTHING);
        }
    }

    fn is_covered(&self, load: &Load, wait: Wait) -> bool {
        let counter = load.event.counter(self.generation);
        let count = wait.0[counter as usize].min(counter.max(self.generation));
        let later = self.issued[counter as usize].wrapping_sub(load.number);
        if load.event == Event::ScalarLoad { count == 0 } else { later >= count.into() }
    }

    #[inline]
    pub fn wait(&mut self, wait: Wait) {
        let mut loads = std::mem::take(&mut self.loads);
        loads.retain(|load| !self.is_covered(load, wait));
        self.registers = loads.iter().fold(Registers::default(), |all, load| all | load.registers);
        self.loads = loads;
    }

    /// Fails if an instruction that works on `lanes` touches what has yet to arrive. `own` is the access that it starts.
    pub fn check(
        &self,
        reads: &Registers,
        writes: &Registers,
        lanes: u64,
        own: Option<(Event, Half)>,
    ) -> Result<(), Broken> {
        for load in self.loads.iter().filter(|load| !self.is_covered(load, Wait::NOTHING)) {
            let may_overwrite = own.is_some_and(|(event, half)| {
                let opposite = matches!((load.half, half), (Half::Low, Half::High) | (Half::High, Half::Low));
                load.event.writes_before(event) || opposite && load.event.in_order_with(event, self.generation)
            });
            let touched = if may_overwrite { *reads } else { *reads | *writes };
            if touched.intersects(&load.registers) && (load.event == Event::ScalarLoad || load.lanes & lanes != 0) {
                let counter = if load.event.counter(self.generation) == Counter::Vm { "vmcnt" } else { "lgkmcnt" };
                return Err(broken(
                    Rule::Wait,
                    format_args!("{} is waiting on {counter}", name(&touched, &load.registers)),
                ));
            }
        }
        Ok(())
    }
}

/// The lowest register that is in both sets.
fn name(one: &Registers, other: &Registers) -> String {
    match [one.scalar & other.scalar, one.vector[0] & other.vector[0], one.vector[1] & other.vector[1]] {
        [0, 0, high] => format!("v{}", 128 + high.trailing_zeros()),
        [0, low, _] => format!("v{}", low.trailing_zeros()),
        [scalar, ..] => format!("s{}", scalar.trailing_zeros()),
    }
}
