//! What a sequence of `thrsw` signals means, for the checker and the emulator alike.
//!
//! A `thrsw` switches threads after its two delay slots. A second one directly after it adds no switch but starts the
//! final section, in which the next `thrsw` ends the program.

/// What happens after an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    Yield,
    End,
}

/// The state of one thread's switches between two instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Switches {
    /// Bit n is set if a switch follows the instruction n places ahead.
    pending: u8,
    final_section: bool,
    ending: bool,
}

impl Switches {
    pub fn new(final_section: bool) -> Switches {
        Switches { pending: 0, final_section, ending: false }
    }

    pub fn in_final_section(self) -> bool {
        self.final_section
    }

    /// Which delay slot of a switch the next instruction is, 1 or 2.
    pub fn slot(self) -> Option<usize> {
        (self.pending != 0).then(|| super::SWITCH_DELAY_SLOTS - self.pending.trailing_zeros() as usize)
    }

    /// Whether the `thrsw` that ends the program has been passed.
    pub fn is_ending(self) -> bool {
        self.ending
    }

    /// Passes an instruction, with or without `thrsw`.
    #[inline]
    pub fn step(&mut self, thrsw: bool) -> Option<Switch> {
        if thrsw && self.pending & 0b10 != 0 {
            self.final_section = true;
        } else if thrsw {
            self.pending |= 1 << super::SWITCH_DELAY_SLOTS;
            self.ending |= self.final_section;
        }
        let due = self.pending & 1 != 0;
        self.pending >>= 1;
        due.then_some(if self.ending && self.pending == 0 { Switch::End } else { Switch::Yield })
    }
}
