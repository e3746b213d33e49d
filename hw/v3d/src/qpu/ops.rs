//! The table of ALU ops, and how pack and unpack modes enter their opcodes.

use super::{Pack, Unpack};
use crate::Version;
use strum::{Display, EnumIter, EnumString};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Add,
    Mul,
}

/// The shared unit that an op occupies, which limits what else its instruction may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Alu,
    /// Its result cannot go to an accumulator, and a read by the next instruction stalls.
    Sfu,
    TmuWait,
    VpmRead,
    VpmWrite,
    VpmWait,
}

macro_rules! ops {
    (@encoding []) => { None };
    (@encoding [$form:ident $opcode:literal]) => { ops!(@encoding [$form $opcode 0]) };
    (@encoding [$form:ident $opcode:literal $sub:literal]) => {
        Some(Encoding { form: Form::$form, opcode: $opcode, sub: $sub })
    };
    ($($(#[$doc:meta])* $name:ident $operands:literal $class:ident $add42:tt $mul42:tt $add71:tt $mul71:tt)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
        #[strum(serialize_all = "snake_case")]
        pub enum Op {
            $($(#[$doc])* $name,)*
        }

        static ROWS: &[Row] = &[$(Row {
            operands: $operands,
            class: Class::$class,
            encodings: [
                [ops!(@encoding $add42), ops!(@encoding $mul42)],
                [ops!(@encoding $add71), ops!(@encoding $mul71)],
            ],
        },)*];
    };
}

// An encoding is [form, opcode, sub-opcode]. The sub-opcode fills the operand fields that the op leaves free: on 4.2
// the multiplexers b and a, an octal digit each, and on 7.1 the second read address.
ops! {
    // Op, operands, class    4.2 add              4.2 mul         7.1 add            7.1 mul
    Nop            0 Alu      [Plain 187]          [Plain 15 0o40] [Plain 187]        [Plain 14 63]
    /// On 4.2's add ALU, use `or` with the source twice.
    Mov            1 Alu      []                   [Plain 15 0o70] [Move 249 3]       [Move 14 3]
    Fmov           1 Alu      []                   [FloatMove 14]  [FloatMove 249]    [FloatMove 14]
    /// C is the carry out.
    Add            2 Alu      [Plain 56]           [Plain 1]       [Plain 56]         [Plain 1]
    /// C is the unsigned borrow.
    Sub            2 Alu      [Plain 60]           [Plain 2]       [Plain 60]         [Plain 2]
    /// C is signed a > b.
    Min            2 Alu      [Plain 120]          []              [Plain 120]        []
    Max            2 Alu      [Plain 121]          []              [Plain 121]        []
    Umin           2 Alu      [Plain 122]          []              [Plain 122]        []
    Umax           2 Alu      [Plain 123]          []              [Plain 123]        []
    /// Shifts count modulo 32.
    Shl            2 Alu      [Plain 124]          []              [Plain 124]        []
    Shr            2 Alu      [Plain 125]          []              [Plain 125]        []
    Asr            2 Alu      [Plain 126]          []              [Plain 126]        []
    Ror            2 Alu      [Plain 127]          []              [Plain 127]        []
    And            2 Alu      [Plain 181]          []              [Plain 181]        []
    Or             2 Alu      [Plain 182]          []              [Plain 182]        []
    Xor            2 Alu      [Plain 183]          []              [Plain 183]        []
    Vadd           2 Alu      [Plain 184]          []              [Plain 184]        []
    Vsub           2 Alu      [Plain 185]          []              [Plain 185]        []
    Not            1 Alu      [Plain 186 0o00]     []              [Plain 186]        []
    Neg            1 Alu      [Plain 186 0o10]     []              [Plain 186 1]      []
    Flapush        1 Alu      [Plain 186 0o20]     []              [Plain 186 2]      []
    Flbpush        1 Alu      [Plain 186 0o30]     []              [Plain 186 3]      []
    Flpop          1 Alu      [Plain 186 0o40]     []              [Plain 186 4]      []
    Clz            1 Alu      [Plain 252 0o30]     []              [Plain 186 5]      []
    /// Adds `rtop` and clears it.
    Umul24         2 Alu      []                   [Plain 3]       []                 [Plain 3]
    Smul24         2 Alu      []                   [Plain 9]       []                 [Plain 9]
    /// Sets `rtop`, so that `umul24` of the same operands gives their 32-bit product.
    Multop         2 Alu      []                   [Plain 10]      []                 [Plain 10]
    Fadd           2 Alu      [Ordered 0]          []              [Ordered 0]        []
    Faddnf         2 Alu      [Ordered 0 1]        []              [Ordered 0 1]      []
    Fsub           2 Alu      [Float 64]           []              [Float 64]         []
    Fmin           2 Alu      [Ordered 128]        []              [Ordered 128]      []
    Fmax           2 Alu      [Ordered 128 1]      []              [Ordered 128 1]    []
    /// Z is a == b, N is a < b and C is a <= b.
    Fcmp           2 Alu      [Float 192]          []              [Compare 192]      []
    Fmul           2 Alu      []                   [Float 16]      []                 [Float 16]
    Fround         1 Alu      [Round 241 0o00]     []              [Round 245]        []
    Ftrunc         1 Alu      [Round 241 0o40]     []              [Round 245 16]     []
    Ffloor         1 Alu      [Round 242 0o00]     []              [Round 245 32]     []
    Fceil          1 Alu      [Round 242 0o40]     []              [Round 245 48]     []
    Fdx            1 Alu      [Round 243 0o00]     []              [Round 246]        []
    Fdy            1 Alu      [Round 243 0o40]     []              [Round 246 16]     []
    Ftoin          1 Alu      [ToInteger 241 0o30] []              [ToInteger 245 3]  []
    Ftoiz          1 Alu      [ToInteger 241 0o70] []              [ToInteger 245 19] []
    Ftouz          1 Alu      [ToInteger 242 0o30] []              [ToInteger 245 35] []
    Ftoc           1 Alu      [ToInteger 242 0o70] []              [ToInteger 245 51] []
    Itof           1 Alu      [Plain 252 0o00]     []              [Plain 246 32]     []
    Utof           1 Alu      [Plain 252 0o40]     []              [Plain 246 36]     []
    Vfpack         2 Alu      [ToHalves 48]        []              [ToHalves 48]      []
    Vfmin          2 Alu      [Halves 176]         []              [Halves 176]       []
    Vfmax          2 Alu      [Halves 240]         []              [Halves 240]       []
    Vfmul          2 Alu      []                   [Halves 4]      []                 [Halves 4]
    Vpack          2 Alu      []                   []              [Plain 247]        []
    V8pack         2 Alu      []                   []              [Plain 248]        []
    V10pack        2 Alu      []                   []              [Plain 250]        []
    V11fpack       2 Alu      []                   []              [Plain 251]        []
    Ftounorm16     1 Alu      []                   []              []                 [Plain 14 32]
    Ftosnorm16     1 Alu      []                   []              []                 [Plain 14 33]
    Vftounorm8     1 Alu      []                   []              []                 [Plain 14 34]
    Vftosnorm8     1 Alu      []                   []              []                 [Plain 14 35]
    Funpackunormlo 1 Alu      []                   []              []                 [Plain 14 36]
    Funpackunormhi 1 Alu      []                   []              []                 [Plain 14 37]
    Funpacksnormlo 1 Alu      []                   []              []                 [Plain 14 38]
    Funpacksnormhi 1 Alu      []                   []              []                 [Plain 14 39]
    Vftounorm10lo  1 Alu      []                   []              []                 [Plain 14 48]
    Vftounorm10hi  1 Alu      []                   []              []                 [Plain 14 49]
    Recip          1 Sfu      [Plain 186 0o50]     []              [Plain 188 32]     []
    Rsqrt          1 Sfu      [Plain 188 0o30]     []              [Plain 188 33]     []
    /// Base 2, as is `log`.
    Exp            1 Sfu      [Plain 188 0o40]     []              [Plain 188 34]     []
    Log            1 Sfu      [Plain 188 0o50]     []              [Plain 188 35]     []
    /// sin(pi x), for x in [-0.5, 0.5].
    Sin            1 Sfu      [Plain 188 0o60]     []              [Plain 188 36]     []
    Rsqrt2         1 Sfu      [Plain 188 0o70]     []              [Plain 188 37]     []
    Ballot         1 Sfu      []                   []              [Plain 188 38]     []
    Bcastf         1 Sfu      []                   []              [Plain 188 39]     []
    Alleq          1 Sfu      []                   []              [Plain 188 40]     []
    Allfeq         1 Sfu      []                   []              [Plain 188 41]     []
    Rotq           2 Sfu      []                   []              [Plain 252]        []
    Rot            2 Sfu      []                   []              [Plain 253]        []
    Shuffle        2 Sfu      []                   []              [Plain 254]        []
    Setmsf         1 Alu      [Plain 186 0o60]     []              [Plain 186 6]      []
    Setrevf        1 Alu      [Plain 186 0o70]     []              [Plain 186 7]      []
    Tidx           0 Alu      [Plain 187 0o01]     []              [Plain 187 1]      []
    Eidx           0 Alu      [Plain 187 0o02]     []              [Plain 187 2]      []
    Lr             0 Alu      [Plain 187 0o03]     []              [Plain 187 3]      []
    Vfla           0 Alu      [Plain 187 0o04]     []              [Plain 187 4]      []
    Vflna          0 Alu      [Plain 187 0o05]     []              [Plain 187 5]      []
    Vflb           0 Alu      [Plain 187 0o06]     []              [Plain 187 6]      []
    Vflnb          0 Alu      [Plain 187 0o07]     []              [Plain 187 7]      []
    Fxcd           0 Alu      [Plain 187 0o10]     []              [Plain 187 32]     []
    Xcd            0 Alu      [Plain 187 0o13]     []              [Plain 187 8]      []
    Fycd           0 Alu      [Plain 187 0o14]     []              [Plain 187 36]     []
    Ycd            0 Alu      [Plain 187 0o17]     []              [Plain 187 9]      []
    Msf            0 Alu      [Plain 187 0o20]     []              [Plain 187 10]     []
    Revf           0 Alu      [Plain 187 0o21]     []              [Plain 187 11]     []
    Iid            0 Alu      [Plain 187 0o22]     []              [Plain 187 12]     []
    Sampid         0 Alu      [Plain 187 0o23]     []              [Plain 187 13]     []
    Barrierid      0 Alu      [Plain 187 0o24]     []              [Plain 187 14]     []
    Flafirst       0 Alu      [Plain 187 0o27]     []              [Plain 187 17]     []
    Flnafirst      0 Alu      [Plain 187 0o30]     []              [Plain 187 18]     []
    Tmuwt          0 TmuWait  [Plain 187 0o25]     []              [Plain 187 15]     []
    Vpmwt          0 VpmWait  [Plain 187 0o26]     []              [Plain 187 16]     []
    LdvpmvIn       1 VpmRead  [Plain 188 0o00]     []              [Plain 188]        []
    LdvpmvOut      1 VpmRead  [Output 188 0o00]    []              [Output 188]       []
    LdvpmdIn       1 VpmRead  [Plain 188 0o10]     []              [Plain 188 1]      []
    LdvpmdOut      1 VpmRead  [Output 188 0o10]    []              [Output 188 1]     []
    LdvpmgIn       2 VpmRead  [Plain 189 0o00]     []              [Plain 189]        []
    LdvpmgOut      2 VpmRead  [Output 189 0o00]    []              [Output 189]       []
    Ldvpmp         1 VpmRead  [Plain 188 0o20]     []              [Plain 188 2]      []
    Stvpmv         2 VpmWrite [Store 248]          []              [Store 190]        []
    Stvpmd         2 VpmWrite [Store 248 1]        []              [Store 190 1]      []
    Stvpmp         2 VpmWrite [Store 248 2]        []              [Store 190 2]      []
}

struct Row {
    operands: u8,
    class: Class,
    encodings: [[Option<Encoding>; 2]; 2],
}

impl Op {
    pub fn operand_count(self) -> usize {
        usize::from(ROWS[self as usize].operands)
    }

    pub fn class(self) -> Class {
        ROWS[self as usize].class
    }

    pub fn runs_on(self, version: Version, unit: Unit) -> bool {
        self.encoding(version, unit).is_some()
    }

    /// Whether `unit` has this op with these modifiers on its result and its two operands.
    pub fn accepts(self, version: Version, unit: Unit, pack: Pack, a: Unpack, b: Unpack) -> bool {
        self.encoding(version, unit).is_some_and(|encoding| encoding.with_modifiers(version, pack, a, b).is_some())
    }

    pub(super) fn encoding(self, version: Version, unit: Unit) -> Option<Encoding> {
        ROWS[self as usize].encodings[version as usize][unit as usize]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Encoding {
    pub form: Form,
    pub opcode: u8,
    pub sub: u8,
}

/// The modifiers that an op has, and where they go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Plain,
    /// A VPM load whose magic-destination bit is set to mean the output segment.
    Output,
    /// A VPM store, whose sub-opcode is in the destination field.
    Store,
    /// Two float operands and a packable result.
    Float,
    /// As `Float`, but two ops share the opcode: sub-opcode 1 is meant when operand a sorts after operand b.
    Ordered,
    Compare,
    ToHalves,
    Halves,
    Round,
    ToInteger,
    FloatMove,
    Move,
}

const FLOAT_UNPACKS: u8 = 4;

/// The number of a float operand's mode. Only 7.1's `fmov` has those from [`FLOAT_UNPACKS`] up.
pub(super) fn float_unpack(unpack: Unpack) -> Option<u8> {
    Some(match unpack {
        Unpack::Abs => 0,
        Unpack::None => 1,
        Unpack::Low => 2,
        Unpack::High => 3,
        Unpack::Saturate => 4,
        Unpack::SignedSaturate => 5,
        Unpack::MaxZero => 6,
        _ => return None,
    })
}

fn halves_unpack(unpack: Unpack) -> Option<u8> {
    Some(match unpack {
        Unpack::None => 0,
        Unpack::ReplicateFloat => 1,
        Unpack::ReplicateLow => 2,
        Unpack::ReplicateHigh => 3,
        Unpack::Swap => 4,
        _ => return None,
    })
}

fn integer_unpack(unpack: Unpack) -> Option<u8> {
    Some(match unpack {
        Unpack::None => 0,
        Unpack::UnsignedLow => 1,
        Unpack::UnsignedHigh => 2,
        Unpack::SignedLow => 3,
        Unpack::SignedHigh => 4,
        _ => return None,
    })
}

impl Encoding {
    /// The opcode and sub-opcode with these modifiers, if the form has them.
    pub fn with_modifiers(self, version: Version, pack: Pack, a: Unpack, b: Unpack) -> Option<(u8, u8)> {
        use {Form::*, Version::*};
        let Encoding { form, opcode, sub } = self;
        let packs = matches!(form, Float | Ordered | Round | FloatMove);
        let unpacks_b = matches!(form, Float | Ordered | Compare | ToHalves);
        if (pack != Pack::None && !packs) || (b != Unpack::None && !unpacks_b) {
            return None;
        }
        let pack = pack as u8;
        let float = |unpack| float_unpack(unpack).filter(|&number| number < FLOAT_UNPACKS);
        let without_abs = |unpack| float(unpack).filter(|_| unpack != Unpack::Abs);
        Some(match (form, version) {
            (Plain | Output | Store, _) if a != Unpack::None => return None,
            (Plain | Output, _) => (opcode, sub),
            (Store, _) => (opcode, 0),
            (Float | Ordered | Compare, _) => (opcode + (pack << 4 | float(a)? << 2 | float(b)?), 0),
            (ToHalves, _) => (opcode | without_abs(a)? << 2 | without_abs(b)?, 0),
            (Halves, _) => (opcode + halves_unpack(a)?, 0),
            (Round | ToInteger, V42) => (opcode | without_abs(a)? << 2, sub | pack << 3),
            (Round | ToInteger, V71) => (opcode, sub | without_abs(a)? << 2 | pack),
            (FloatMove, V42) => (opcode | pack >> 1, ((pack & 1) << 2 | float(a)?) << 3),
            (FloatMove, V71) => (opcode, float_unpack(a)? << 2 | pack),
            (Move, _) => (opcode, sub | integer_unpack(a)? << 2),
        })
    }
}
