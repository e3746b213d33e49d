//! The operations that lowering brings into the IR, and how they are masked.

use triskel_backend::flow::{Flow, Masking};
use triskel_ir::{Builder, Effect, Native, Op, Shader, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u16)]
pub enum Code {
    /// The workgroup's x and y.
    Payload0,
    /// The workgroup's z and shared-memory slot, and the local index.
    Payload1,
    /// The same register, for reading the parts that all lanes share.
    Group1,
    Tidx,
    Eidx,
    Msf,
    /// `(x)`: sin(pi x).
    Sin,
    /// `(x)`: the nearest integer.
    Ftoin,
    /// `(predicate, operands...)`: the TMU lookup that the detail numbers.
    Lookup,
    /// `(boolean)`: a branch on whether it holds in some lane.
    Any,
    /// `(mask, boolean)`: a branch on what the lanes in the mask agree on.
    Agreed,
}

impl Code {
    pub fn of(op: Op) -> Option<(Code, u16)> {
        let Op::Native(native) = op else { return None };
        Some((Code::from_repr(native.code)?, native.detail))
    }

    /// For all but `Lookup`.
    pub fn emit(self, b: &mut Builder, args: &[Value]) -> Value {
        let divergent = matches!(self, Code::Payload1 | Code::Eidx | Code::Msf);
        let ty = if matches!(self, Code::Any | Code::Agreed) { Type::Bool } else { Type::Word };
        b.emit(Op::Native(Native { code: self as u16, detail: 0, effect: Effect::Pure, divergent }), ty, args)
    }
}

/// Lookups take the mask into their predicate, and subgroup operations as a last operand.
pub struct Masks;

/// A branch takes four instructions every time, and saves these operations only when no lane needs them.
const BRANCH_COST: usize = 20;

impl Masking for Masks {
    fn emit(&self, b: &mut Builder, op: Op, ty: Type, args: &[Value], mask: Value) -> Value {
        let mut args: smallvec::SmallVec<[Value; 12]> = args.into();
        match op {
            Op::Native(_) if b.shader().ty(args[0]) == Type::Bool => args[0] = b.band(mask, args[0]),
            Op::Subgroup(_) if b.shader().constant(mask).is_none() => args.push(mask),
            _ => {}
        }
        b.emit(op, ty, &args)
    }

    fn any(&self, b: &mut Builder, condition: Value) -> Value {
        if b.shader().constant(condition).is_some() { condition } else { Code::Any.emit(b, &[condition]) }
    }

    fn agreed(&self, b: &mut Builder, condition: Value, mask: Value) -> Value {
        Code::Agreed.emit(b, &[mask, condition])
    }

    fn runs_empty(&self, shader: &Shader, flow: &Flow, body: &[Value]) -> bool {
        let cost = |&value: &Value| match shader.op(value) {
            Op::Extract(_) => Some(0),
            // A uniform load may go through `unifa`, which no mask stops.
            Op::Native(Native { effect: Effect::ReadsConstant, .. }) if !flow.is_divergent(value) => None,
            Op::Native(native) if native.effect != Effect::Pure => Some(shader.args(value).len()),
            op => (op.effect() == Effect::Pure).then_some(1),
        };
        body.iter().map(cost).sum::<Option<usize>>().is_some_and(|total| total <= BRANCH_COST)
    }
}
