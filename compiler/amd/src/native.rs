//! The operations that lowering brings into the IR.

use triskel_amd::isa::{self, Dim};
use triskel_compiler_api::amd::{Input, Part};
use triskel_ir::{Builder, Effect, Native, Op, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u16)]
pub enum Code {
    /// The vector ALU instruction whose [`isa::Op`] is the detail.
    Alu,
    /// `(descriptor)`: the one of [`QUERIES`] that the detail numbers.
    Query,
    /// `(image, sampler if it has one, addresses..., data...)`: the [`Lookup`] that the detail numbers.
    Lookup,
}

pub const QUERIES: [Part; 6] = [Part::Size(0), Part::Size(1), Part::Size(2), Part::Layers, Part::Levels, Part::Samples];

/// An access to an image or a texel buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lookup {
    pub op: isa::Op,
    pub variant: u8,
    /// None for a texel buffer.
    pub dim: Option<Dim>,
    pub dmask: u8,
    pub data: u8,
    pub results: u8,
    pub volatile: bool,
}

impl Code {
    pub fn of(op: Op) -> Option<(Code, usize)> {
        let Op::Native(native) = op else { return None };
        Some((Code::from_repr(native.code)?, native.detail.into()))
    }

    pub fn op(self, detail: usize, effect: Effect, divergent: bool) -> Op {
        Op::Native(Native { code: self as u16, detail: detail as u16, effect, divergent })
    }
}

pub fn alu(b: &mut Builder, op: isa::Op, args: &[Value]) -> Value {
    b.emit(Code::Alu.op(op as usize, Effect::Pure, false), Type::Word, args)
}

pub fn query(b: &mut Builder, part: Part, descriptor: Value) -> Value {
    let detail = QUERIES.iter().position(|&known| known == part).expect("the part is one word");
    b.emit(Code::Query.op(detail, Effect::Pure, false), Type::Word, &[descriptor])
}

/// Parameters are the workgroup counts, and then the words of the push constants.
pub const FIRST_PUSH_PARAMETER: u32 = 3;

pub fn parameter_input(number: u32) -> Input {
    number.checked_sub(FIRST_PUSH_PARAMETER).map_or(Input::WorkgroupCount(number as u8), Input::PushConstant)
}
