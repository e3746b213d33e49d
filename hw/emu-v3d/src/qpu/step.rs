//! The steps that instructions are translated into.
//!
//! Flags, accumulators and small immediates are registers like any other here, so a condition is a select and a flag
//! update is a logic step. Steps run one after another; the translator keeps up the illusion of parallel ALUs.

use triskel_v3d::qpu::{BranchCondition, BranchLanes, Magic, Op, Pack, SmallImmediate, Unpack};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u8);

impl Register {
    pub const COUNT: usize = 128;
    const ACCUMULATORS: u8 = 64;
    pub const FLAG_A: Register = Register(70);
    pub const FLAG_B: Register = Register(71);
    /// The multisample flags, which are zero in a lane that holds no invocation.
    pub const COVERAGE: Register = Register(72);
    pub const RTOP: Register = Register(73);
    /// These hold values within one instruction.
    pub const RESULTS: [Register; 2] = [Register(74), Register(75)];
    pub const OPERANDS: [Register; 2] = [Register(76), Register(77)];
    pub const TEST: Register = Register(78);
    pub const SIGNAL: Register = Register(79);
    const IMMEDIATES: u8 = 80;

    pub const fn accumulator(index: u8) -> Register {
        Register(Self::ACCUMULATORS + index)
    }

    pub const fn immediate(immediate: SmallImmediate) -> Register {
        Register(Self::IMMEDIATES + immediate.index())
    }

    /// An integer from -16 to 15.
    pub const fn constant(value: i32) -> Register {
        Register::immediate(SmallImmediate::new(value as u32).expect("a small integer"))
    }
}

/// Most steps write `dest` from `a` and `b`, and a few use `c` too.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(8))]
pub struct Step {
    pub action: Action,
    pub dest: Register,
    pub a: Register,
    pub b: Register,
    pub c: Register,
}

const _: () = assert!(size_of::<Step>() == 8);

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Action {
    /// An op of the instruction set that needs only its operands, or the mask `c` of the lanes that take part.
    Alu(Op),
    Unpack(Unpack),
    /// The float `a` into one half of `b`.
    Pack(Pack),
    /// `a` where the mask `c` is set, else `b`.
    Select,
    /// `a & !b`.
    AndNot,
    /// `!(a | b)`.
    Nor,
    Test(Test),
    /// Lane 0 of `a` in every lane.
    Spread,
    /// Each quad's first lane of `a` in all of the quad.
    SpreadQuads,
    Multop,
    Umul24,
    ThreadId,
    LinkAddress,

    LoadUniform,
    SetUnifa,
    LoadUnifa,
    /// `a` into a TMU register, for the lanes in the mask `c`.
    TmuWrite(Magic),
    TmuConfig,
    TmuRead {
        /// Whether the same instruction launches a lookup.
        beside_launch: bool,
    },
    TmuWait,
    Sync,

    /// Samples a branch's condition, and moves the uniform stream. It and the next are numbered by `Step::branch`.
    Branch(BranchCondition, BranchLanes),
    /// After a branch's delay slots.
    Jump,
    /// After a `thrsw` and after each of its delay slots.
    Switch {
        thrsw: bool,
    },
    /// A unit that compute shaders lack.
    Unavailable,
}

/// A comparison of `a` with `b`, giving a mask.
#[derive(Clone, Copy, Debug)]
pub enum Test {
    Equal,
    Less,
    Below,
    FloatEqual,
    FloatLess,
    FloatAtMost,
    /// Whether their sum carries.
    Carry,
}

impl Step {
    /// A step whose register fields hold an index into the program's branches instead.
    pub fn for_branch(action: Action, index: u32) -> Step {
        let [dest, a, b, c] = index.to_le_bytes().map(Register);
        Step { action, dest, a, b, c }
    }

    #[inline(always)]
    pub fn branch(&self) -> u32 {
        u32::from_le_bytes([self.dest.0, self.a.0, self.b.0, self.c.0])
    }
}
