//! The names and statements of the hardware rules.

use std::fmt;
use strum::{EnumIter, EnumMessage, EnumString, IntoStaticStr};
use triskel_gpu::layout::Reserved;

/// A rule that Bifrost programs must keep. Each variant's documentation is also its message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, EnumMessage, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    /// a clause has one to eight tuples, its tags follow their sequence, and every field holds a defined value
    Encoding,
    /// every word must be an op whose meaning is known
    Opcode,
    /// the unit must have the op, with those modifiers on those selectors
    Unit,
    /// every path must stay on the starts of clauses, with 128 bytes readable from each, until one ends the thread
    ProgramEnd,
    /// a clause has at most 6 constants, 13 together with its tuples, and reads only those that it has
    Constants,
    /// constants are literal, but for the high word of one, which may be relative to the clause
    ConstantModifier,
    /// a clause has at most one message or discard
    OneMessage,
    /// the header must name the type of the clause's message, and that of a clause that can follow
    MessageType,
    /// branches, blends and barriers stand in the last tuple
    LastTuple,
    /// a tuple reads at most three registers, and at most two if the tuple before wrote two
    Ports,
    /// the last tuple writes at most one register
    LastTupleWrites,
    /// a register block has a defined mode, enables the ports that are read, and reads no register twice
    PortEncoding,
    /// a tuple may not write one register twice
    DoubleWrite,
    /// only an op with a result may write a register through a port
    NoResult,
    /// the next tuple sees a result only as a passthrough
    StaleRegister,
    /// a passthrough must name a result of this clause
    Passthrough,
    /// a tuple reads one uniform pair, one special value or two constants, and that of atest is its datum
    OneFau,
    /// the op must be able to take that source from a passthrough or the FAU, with those lanes
    SourceKind,
    /// an op that is half of a pair shares its tuple with the other half
    Pair,
    /// only r0 to r15 and r48 to r63 exist at full occupancy, and staging registers stay inside the file
    RegisterRange,
    /// a shader reads only the uniforms that are pushed
    UniformRange,
    /// the rest of a message's clause, from the FMA op beside it on, keeps off its results and writes none of its inputs
    StagingInClause,
    /// a message's slot must be waited for before its results are read or overwritten
    ScoreboardWait,
    /// a staging barrier or a wait must come before a message's inputs are overwritten
    StagingBarrier,
    /// barriers signal slot 7, other messages 0 to 5, and atest, depth emission and clauses with no message slot 0
    Slot,
    /// atest and depth loads follow a wait for slot 6, colour tile access one for slot 7, and blends both
    FixedWaits,
    /// a barrier follows a wait for every message in flight and waits for its own slot, and its workgroup fits a core
    Barrier,
    /// an access must wait for any in flight from its thread to the same bytes if either writes, and a varying for any other
    MemoryOrder,
    /// a conditional branch, and any clause that leads to one with several predecessors, must reconverge
    Reconverge,
    /// a clause that branches is not back-to-back, and one that jumps does not prefetch
    Flow,
    /// atest must come before depth emission and blending
    AtestFirst,
    /// atest reads coverage from r60, and it and depth emission write it there
    Coverage,
    /// a blend that may run a shader takes its colour in r0 and writes the return address to r48
    BlendRegisters,
    /// the op or value must exist in this kind of shader
    Stage,
    /// the index of an attribute, varying or image must be the same in all active lanes of a warp
    UniformIndex,
    /// a load or store must be aligned to its size, or to a word if it is larger
    Alignment,
    /// every access must fall in a buffer, and one to workgroup or thread storage in its own part
    Address,
    /// a descriptor must be in its table, hold defined values, and suit the op
    Descriptor,
}

impl From<Reserved> for Rule {
    fn from(_: Reserved) -> Rule {
        Rule::Encoding
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", <&str>::from(self), self.get_documentation().unwrap_or_default())
    }
}
