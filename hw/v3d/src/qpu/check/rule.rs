//! The names and statements of the hardware rules.

use std::fmt;
use strum::{EnumIter, EnumMessage, EnumString, IntoStaticStr};

/// A rule that QPU programs must keep. Each variant's documentation is also its message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, EnumMessage, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    /// every field must hold a defined value
    Encoding,
    /// every path must reach the thrsw that ends the program
    ProgramEnd,
    /// only rf0 to rf31 exist at four threads
    RegisterRange,
    /// an instruction may not write one register twice
    DoubleWrite,
    /// an instruction takes one uniform at most, and none beside ldunifa
    OneUniform,
    /// an instruction makes one peripheral access, or one of the allowed pairs
    OnePeripheral,
    /// an SFU op cannot write an accumulator
    SfuDestination,
    /// after a legacy SFU write, r4 and the SFU are busy
    SfuLatency,
    /// r5 or rf0 belongs to ldvary in the instruction after it
    VaryingLatency,
    /// three instructions must lie between a unifa write and ldunifa or a branch
    UnifaLatency,
    /// one instruction must lie between a rotate and a write of its source or r5
    RotateLatency,
    /// a branch's delay slots hold no branch, thrsw, uniform consumer or unifa write
    BranchSlots,
    /// a branch cannot test live lanes directly after setmsf
    SetmsfLatency,
    /// a switch's delay slots hold no branch, further switch, SFU access, late ldvary or unifa write
    SwitchSlots,
    /// rtop does not survive a switch between multop and umul24
    RtopAcrossSwitch,
    /// rf0 is lost when two signals wrote at once and a switch's last slot has a signal that writes a register
    Rf0AcrossSwitch,
    /// the last three instructions keep off the registers that the next thread's setup writes
    EndRegisters,
    /// the last three instructions hold no ldvary, and no late uniform consumer, tmuwt or vpmwt
    EndSlots,
    /// one TMU lookup makes at most 16 / threads register writes
    TmuInputFifo,
    /// at most 16 / threads TMU result words may be unread
    TmuOutputFifo,
    /// ldtmu needs a result to read, and every result must be read
    TmuResults,
    /// a TMU lookup's writes and configuration must fit together, with no switch among them
    TmuSequence,
    /// a store or atomic must be followed by tmuwt or a read of its result before the program ends
    TmuWait,
    /// no TMU work may be pending at a barrier, and all threads of the supergroup must fit on the QPUs
    Barrier,
    /// memory accesses must be aligned to their size
    Alignment,
    /// every access, prefetch included, must fall in a buffer that the job lists
    Address,
    /// the unit must exist in this kind of shader
    Stage,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", <&str>::from(self), self.get_documentation().unwrap_or_default())
    }
}
