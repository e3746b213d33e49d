//! What a program is translated to.

use super::Lanes;
use std::ops::{Index, IndexMut, Range};
use triskel_bifrost::isa::{Clamp, Operation, REGISTERS, Staging, Table};

/// A value for each lane: a register, a temporary, or a constant or uniform in all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Row(pub u16);

impl Row {
    const fn after_registers(index: u16) -> Row {
        Row(REGISTERS as u16 + index)
    }

    pub const ZERO: Row = Row::after_registers(0);
    pub const LANE_ID: Row = Row::after_registers(1);
    pub const WARP_ID: Row = Row::after_registers(2);
    pub const CORE_ID: Row = Row::after_registers(3);
    /// The addresses of each lane's workgroup storage and thread storage.
    pub const WORKGROUP_BASE: Row = Row::after_registers(4);
    pub const THREAD_BASE: Row = Row::after_registers(5);
    /// Not zero in the lanes that take the clause's branch.
    pub const TAKEN: Row = Row::after_registers(6);
    /// The rows from here on hold constants and uniforms.
    pub const FIRST_SCALAR: Row = Row::after_registers(19);

    pub fn register(register: u8) -> Row {
        Row(register.into())
    }

    /// For a result that is not written straight to a register. Neighbouring tuples use different ones.
    pub fn result(unit: usize, tuple: usize) -> Row {
        Row::after_registers((7 + 2 * unit + tuple % 2) as u16)
    }

    /// For a source once its modifiers are applied.
    pub fn operand(unit: usize, source: usize) -> Row {
        Row::after_registers((11 + 4 * unit + source) as u16)
    }
}

pub struct Rows(pub Vec<Lanes>);

impl Index<Row> for Rows {
    type Output = Lanes;

    #[inline(always)]
    fn index(&self, row: Row) -> &Lanes {
        &self.0[usize::from(row.0)]
    }
}

impl IndexMut<Row> for Rows {
    #[inline(always)]
    fn index_mut(&mut self, row: Row) -> &mut Lanes {
        &mut self.0[usize::from(row.0)]
    }
}

/// A step writes only the active lanes.
#[derive(Clone, Copy)]
pub enum Step {
    /// Its sources' modifiers, and its clamp, are steps of their own.
    Alu {
        operation: Operation,
        dest: Row,
        sources: [Row; 4],
    },
    Change {
        change: Change,
        dest: Row,
        source: Row,
    },
    Scalar {
        scalar: Scalar,
        dest: Row,
    },
    /// Writes the bits of the mask.
    Merge {
        mask: u32,
        dest: Row,
        source: Row,
    },
    /// An index into the program's messages.
    Send(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scalar {
    Constant(u32),
    Uniform(u8),
}

/// What a modifier does to a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Change {
    /// Each byte is the byte that this names.
    Bytes([u8; 4]),
    /// The f16 at this bit, as a float.
    WidenHalf(u8),
    /// The integer of `bits` bits at `shift`.
    Widen {
        shift: u8,
        bits: u8,
        signed: bool,
    },
    /// The low byte of each half.
    WidenBytes {
        signed: bool,
    },
    Bits {
        keep: u32,
        flip: u32,
    },
    Clamp(Clamp),
    ClampHalves(Clamp),
    Flush,
    FlushHalves,
}

/// A message.
#[derive(Clone, Copy)]
pub struct Send {
    /// For an atomic, what its FMA half names.
    pub operation: Operation,
    pub sources: [Row; 3],
    pub first_staging: u8,
    pub staging: Staging,
    pub table: Table,
    pub slot: u8,
}

impl Send {
    pub fn staging_row(&self, index: usize) -> Row {
        Row(u16::from(self.first_staging) + index as u16)
    }
}

/// A clause's steps, and what follows them.
#[derive(Clone)]
pub struct Block {
    pub steps: Range<usize>,
    pub tuples: u32,
    pub waits: u8,
    /// The clause that runs next, or [`ENDED`], or either with [`AT_BARRIER`] set.
    pub next: u32,
    /// Where the lanes of [`Row::TAKEN`] go instead.
    pub taken: Option<u32>,
}

/// A PC is a clause's index. Those that cannot run are the highest.
pub const ENDED: u32 = u32::MAX;
pub const AT_BARRIER: u32 = 1 << 31;
