//! The steps that instructions are translated into.
//!
//! Flags, accumulators and small immediates are registers like any other here, so a condition is a select and a flag
//! update is a logic step. Steps run one after another; the translator keeps up the illusion of parallel ALUs.

use triskel_v3d::qpu::{BranchCondition, BranchLanes, Class, Magic, Op, Pack, SmallImmediate, Unpack};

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

/// The commonest ops have actions of their own, so that a single jump finds their code.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Action {
    Copy,
    Add,
    Sub,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Fadd,
    Fsub,
    Fmul,
    /// Any other op that needs only its operands, or the mask `c` of the lanes that take part.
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
    /// This and the next six compare `a` with `b`, and give a mask.
    Equal,
    Less,
    Below,
    /// Whether their sum carries.
    Carry,
    FloatEqual,
    FloatLess,
    FloatAtMost,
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
    /// `a` into a TMU register.
    TmuWrite(Magic),
    /// The same, starting a lookup for the lanes in the mask `c`.
    TmuLaunch(Magic),
    TmuConfig,
    TmuRead {
        /// Whether the same instruction launches a lookup.
        beside_launch: bool,
    },
    TmuWait,
    Sync,

    /// Samples a branch's condition, and moves the uniform stream. [`Step::branch`] says which, as for the next.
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

impl From<Op> for Action {
    fn from(op: Op) -> Action {
        match op {
            Op::Mov | Op::Fmov => Action::Copy,
            Op::Add => Action::Add,
            Op::Sub => Action::Sub,
            Op::And => Action::And,
            Op::Or => Action::Or,
            Op::Xor => Action::Xor,
            Op::Shl => Action::Shl,
            Op::Shr => Action::Shr,
            Op::Fadd | Op::Faddnf => Action::Fadd,
            Op::Fsub | Op::Fcmp => Action::Fsub,
            Op::Fmul => Action::Fmul,
            Op::Multop => Action::Multop,
            Op::Umul24 => Action::Umul24,
            Op::Tidx => Action::ThreadId,
            Op::Lr => Action::LinkAddress,
            Op::Tmuwt => Action::TmuWait,
            Op::Ftoc | Op::Setrevf | Op::Fxcd | Op::Xcd | Op::Fycd | Op::Ycd | Op::Revf | Op::Iid | Op::Sampid => {
                Action::Unavailable
            }
            _ if matches!(op.class(), Class::Alu | Class::Sfu) => Action::Alu(op),
            _ => Action::Unavailable,
        }
    }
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
