//! Selects the operations that give a word.

use super::Selector;
use super::plan::mask_of;
use crate::machine::{Compute, Input, Literal, Op, Source};
use crate::native::Code;
use crate::words::Word;
use triskel_backend::machine::{Class, Operand, Rules};
use triskel_ir::{self as ir, Alu, Subgroup, Value};
use triskel_v3d::qpu::{self, Pack, Unpack};

const SIGN: u32 = 1 << 31;

/// The one instruction that does an operation. For a comparison it is the one that sets the flags.
#[inline]
pub fn plain_op(op: ir::Op) -> Option<qpu::Op> {
    use qpu::Op::*;
    let ir::Op::Alu(alu) = op else {
        return Some(match Code::of(op)?.0 {
            Code::Tidx => Tidx,
            Code::Eidx => Eidx,
            Code::Msf => Msf,
            Code::Sin => Sin,
            Code::Ftoin => Ftoin,
            _ => return None,
        });
    };
    Some(match alu {
        Alu::IAdd => Add,
        Alu::ISub | Alu::IEq | Alu::INe | Alu::ULt | Alu::UGe => Sub,
        Alu::IMul => Multop,
        Alu::UMul24 => Umul24,
        Alu::UMin => Umin,
        Alu::UMax => Umax,
        Alu::SMin | Alu::SLt | Alu::SGe => Min,
        Alu::SMax => Max,
        Alu::And => And,
        Alu::Or => Or,
        Alu::Xor | Alu::BXor | Alu::FNeg => Xor,
        Alu::Not => Not,
        Alu::Shl => Shl,
        Alu::UShr => Shr,
        Alu::SShr => Asr,
        Alu::LeadingZeros => Clz,
        Alu::FAdd => Fadd,
        Alu::FSub => Fsub,
        Alu::FMul => Fmul,
        Alu::FMin => Fmin,
        Alu::FMax => Fmax,
        Alu::FEq | Alu::FNe | Alu::FLt | Alu::FGe => Fcmp,
        Alu::FAbs | Alu::FSaturate | Alu::HalfLowToF | Alu::HalfHighToF => Fmov,
        Alu::FFloor => Ffloor,
        Alu::FCeil => Fceil,
        Alu::FTrunc => Ftrunc,
        Alu::FRound => Fround,
        Alu::FRcp => Recip,
        Alu::FRsqrt => Rsqrt,
        Alu::FExp2 => Exp,
        Alu::FLog2 => Log,
        Alu::FToU => Ftouz,
        Alu::FToS => Ftoiz,
        Alu::UToF => Utof,
        Alu::SToF => Itof,
        Alu::PackHalves => Vfpack,
        _ => return None,
    })
}

/// The way of reading an operand that does an operation.
#[inline]
pub fn unpack_of(op: ir::Op) -> Option<Unpack> {
    match op {
        ir::Op::Alu(Alu::FAbs) => Some(Unpack::Abs),
        ir::Op::Alu(Alu::FSaturate) => Some(Unpack::Saturate),
        ir::Op::Alu(Alu::HalfLowToF) => Some(Unpack::Low),
        ir::Op::Alu(Alu::HalfHighToF) => Some(Unpack::High),
        _ => None,
    }
}

impl Selector<'_> {
    pub fn arithmetic(&mut self, value: Value) {
        if self.shader.op(value) == ir::Op::Alu(Alu::Select) {
            return self.choice(value);
        }
        let (alu, pack) = match self.plan.packed_op(value) {
            Some(inner) => (self.compute(inner), Pack::Low),
            None => (self.compute(value), Pack::None),
        };
        self.define(value, Op::Compute { alu, pack, guard: None, otherwise: None });
    }

    /// The operation of a value that has a [`plain_op`].
    pub fn compute(&mut self, value: Value) -> Compute {
        let ir_op = self.shader.op(value);
        let op = plain_op(ir_op).unwrap_or_else(|| unreachable!("lowering leaves no {ir_op:?}"));
        let input = |selector: &mut Self, arg: Value| {
            let (arg, unpack) = selector.plan.input(op, arg);
            Input { source: selector.source(arg), unpack: unpack_of(ir_op).unwrap_or(unpack) }
        };
        match *self.shader.args(value) {
            [x] if ir_op == ir::Op::Alu(Alu::FNeg) => {
                let x = input(self, x);
                self.binary(op, x, Source::Word(Word::Constant(SIGN)).into())
            }
            [x] => Compute::unary(op, input(self, x)),
            // Unlike a shift, this needs no immediate and runs on either ALU.
            [x, by] if op == qpu::Op::Shl && self.shader.constant(by) == Some(1) => {
                let x = input(self, x);
                Compute::new(qpu::Op::Add, x, x)
            }
            [x, y] => {
                let (x, y) = (input(self, x), input(self, y));
                self.binary(op, x, y)
            }
            _ => Compute::unary(op, Source::ZERO),
        }
    }

    /// An operation reads one word from the stream at most, so a second goes through a register.
    pub fn binary(&mut self, op: qpu::Op, mut a: Input, b: Input) -> Compute {
        if let (Source::Word(first), Source::Word(second)) = (a.source, b.source)
            && first != second
            && first.immediate().or(second.immediate()).is_none()
        {
            let register = self.load_word(first);
            a.source = self.use_register(register);
        }
        Compute::new(op, a, b)
    }

    fn choice(&mut self, value: Value) {
        let args = self.shader.args(value);
        let fused = self.plan.fused_arm(value);
        let arm = fused.unwrap_or(1);
        let otherwise = self.source(args[3 - arm]);
        let alu = if fused.is_some() { self.compute(args[arm]) } else { Compute::mov(self.source(args[arm])) };
        // The result costs one instruction less in the register of an operand that it passes on.
        for source in [Some(otherwise), fused.is_none().then_some(alu.inputs[0].source)] {
            if let Some(Source::Use(index)) = source {
                self.uses[usize::from(index)].rules |= Rules::REUSED;
            }
        }
        let guard = self.guard(Literal::new(args[0]).negated_if(arm == 2));
        self.define(value, Op::Compute { alu, pack: Pack::None, guard: Some(guard), otherwise: Some(otherwise) });
    }

    /// What lowering leaves of the subgroup operations, on the versions that have them.
    pub fn subgroup(&mut self, value: Value, op: Subgroup) {
        let args = self.shader.args(value);
        let mask = mask_of(op, args);
        let alu = match op {
            Subgroup::Elect => return self.elect(value, mask),
            Subgroup::First => Compute::unary(qpu::Op::Bcastf, self.source(args[0])),
            Subgroup::Shuffle => {
                let (word, lane) = (self.source(args[0]), self.source(args[1]));
                self.binary(qpu::Op::Shuffle, word.into(), lane.into())
            }
            Subgroup::Ballot(_) => {
                let votes = self.program.value(Class::Vector);
                self.materialise(Literal::new(args[0]), votes);
                Compute::unary(qpu::Op::Ballot, self.use_register(votes))
            }
            _ => unreachable!("lowering leaves no {op:?}"),
        };
        let guard = mask.filter(|_| op != Subgroup::Shuffle).map(|mask| self.guard(Literal::new(mask)));
        self.define(value, Op::Compute { alu, pack: Pack::None, guard, otherwise: None });
    }

    /// The lanes that pad a thread come last, so the first active lane is never one of them.
    fn elect(&mut self, value: Value, mask: Option<Value>) {
        let first = self.program.value(Class::Vector);
        let op = match mask {
            Some(mask) => {
                Op::ReadFlags { guard: self.guard(Literal::new(mask)), ops: [qpu::Op::Flafirst, qpu::Op::Flnafirst] }
            }
            None => Op::Compute {
                alu: Compute::unary(qpu::Op::Eidx, Source::ZERO),
                pack: Pack::None,
                guard: None,
                otherwise: None,
            },
        };
        self.push(op, &[Operand::new(first)]);
        let first = self.use_register(first);
        let guard = self.zero_test(first, mask.is_some(), Literal::new(value));
        self.define(value, Op::ReadFlags { guard, ops: [qpu::Op::Vfla, qpu::Op::Vflna] });
    }
}
