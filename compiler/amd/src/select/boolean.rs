//! Comparisons, masks and choices.
//!
//! A stored boolean is a mask, whether uniform or not. A comparison that a branch or a choice can make for itself, in
//! SCC or VCC, is not stored.

use super::operands::{Source, Valu, add};
use super::{Place, Selector};
use crate::machine::{Draft, Mask, MaskOp};
use cranelift_entity::EntityRef;
use triskel_amd::isa::{Condition, Op::*, Operand};
use triskel_backend::machine::Class;
use triskel_ir::{Alu, Op, Value};

/// A boolean or its opposite.
#[derive(Clone, Copy)]
pub struct Literal {
    pub value: Value,
    pub negated: bool,
    /// Nothing but the instruction that is being selected needs the value.
    pub private: bool,
}

impl Selector<'_> {
    pub fn boolean(&mut self, value: Value) -> Place {
        let literal = Literal { value, negated: false, private: true };
        let mut clean = false;
        let mask = self.new_mask(|selector, draft, dst| clean = selector.add_boolean(draft, literal, dst));
        Place::Mask { mask, clean }
    }

    /// Looks through a negation.
    pub fn literal(&self, value: Value, negated: bool) -> Literal {
        match self.shader.matches(value, Alu::BNot).filter(|_| self.is_visible(value)) {
            Some([inner]) => {
                Literal { value: inner, negated: !negated, private: self.is_private(value) && self.is_private(inner) }
            }
            None => Literal { value, negated, private: self.is_private(value) },
        }
    }

    /// Also returns whether the mask has only lanes that are active now.
    pub fn mask(&mut self, value: Value) -> (Mask, bool) {
        if let Some(copy) = self.carried_copy(value) {
            let compare = Valu {
                condition: Some(Condition::NE),
                ..Valu::new(v_cmp_u32, [Source::Constant(0), Source::Vector(copy)])
            };
            return (self.new_mask(|selector, draft, dst| selector.add_valu(draft, compare, dst, None)), true);
        }
        match self.places[value.index()] {
            Place::Mask { mask, clean } => (mask, clean && self.is_local(value)),
            _ if self.shader.constant(value) == Some(1) => (Mask::Full, false),
            _ => (Mask::Empty, true),
        }
    }

    /// The mask that `compute` adds the instructions for.
    pub fn new_mask(&mut self, compute: impl FnOnce(&mut Self, &mut Draft, Operand)) -> Mask {
        let (mut draft, first) = (Draft::default(), self.values(Class::Scalar, self.isa.mask_size()));
        let dst = draft.write_scalars(first, self.isa.mask_size());
        compute(self, &mut draft, dst);
        self.finish(draft);
        Mask::Held(first)
    }

    pub fn add_mask_op(&self, draft: &mut Draft, op: MaskOp, dst: Operand, masks: &[Mask]) {
        let sources: arrayvec::ArrayVec<Operand, 2> =
            masks.iter().map(|&mask| draft.read_mask(self.isa, mask)).collect();
        draft.add(op.on(self.isa), &[dst], &sources);
    }

    pub fn combine(&mut self, op: MaskOp, masks: &[Mask]) -> Mask {
        self.new_mask(|selector, draft, dst| selector.add_mask_op(draft, op, dst, masks))
    }

    /// The active lanes in which a literal holds.
    pub fn lanes_where(&mut self, literal: Literal) -> Mask {
        match self.mask(literal.value) {
            (Mask::Empty, _) => {
                if literal.negated {
                    Mask::Exec
                } else {
                    Mask::Empty
                }
            }
            (Mask::Full, _) => {
                if literal.negated {
                    Mask::Empty
                } else {
                    Mask::Exec
                }
            }
            (mask, true) if !literal.negated => mask,
            _ => self.new_mask(|selector, draft, dst| selector.add_lanes_where(draft, literal, dst)),
        }
    }

    pub fn lanes_where_both(&mut self, literal: Literal, guard: Option<Literal>) -> Mask {
        let Some(guard) = guard else { return self.lanes_where(literal) };
        if guard.value == literal.value {
            return if guard.negated == literal.negated { self.lanes_where(guard) } else { Mask::Empty };
        }
        match self.lanes_where(literal) {
            Mask::Empty => Mask::Empty,
            Mask::Exec => self.lanes_where(guard),
            lanes => {
                let (mask, _) = self.mask(guard.value);
                self.combine(if guard.negated { MaskOp::AndNot } else { MaskOp::And }, &[lanes, mask])
            }
        }
    }

    /// Adds one instruction that gives the active lanes in which a literal holds.
    pub fn add_lanes_where(&mut self, draft: &mut Draft, literal: Literal, dst: Operand) {
        let clean = matches!(self.places[literal.value.index()], Place::Mask { clean: true, .. });
        if let Some(compare) = self.vector_compare(literal) {
            self.add_valu(draft, compare, dst, None);
        } else if literal.private && clean && !literal.negated && matches!(self.shader.op(literal.value), Op::Alu(_)) {
            self.add_boolean(draft, literal, dst);
        } else {
            let (mask, _) = self.mask(literal.value);
            self.add_mask_op(
                draft,
                if literal.negated { MaskOp::AndNot } else { MaskOp::And },
                dst,
                &[Mask::Exec, mask],
            );
        }
    }

    /// Adds the test of a uniform literal, and returns whether SCC is then set if the literal holds.
    pub fn add_test(&mut self, draft: &mut Draft, literal: Literal) -> bool {
        if self.is_scalar_compare(literal.value) {
            self.add_scalar_compare(draft, literal.value);
        } else {
            let (mask, _) = self.mask(literal.value);
            self.add_mask_op(draft, MaskOp::Differ, Operand::NONE, &[mask, Mask::Empty]);
        }
        !literal.negated
    }

    pub fn choice(&mut self, value: Value) -> Source {
        let args = self.shader.args(value);
        let literal = self.literal(args[0], false);
        let mut draft = Draft::default();
        let mut arms = [args[2], args[1]];
        if !self.plan[value].vector {
            if self.add_test(&mut draft, literal) {
                arms.reverse();
            }
            let arms = arms.map(|arm| self.source(arm));
            return self.salu_after(draft, s_cselect_b32, &arms);
        }
        let mut arms = arms.map(|arm| self.float_input(arm));
        // The short encoding needs a VGPR for the lanes of the mask.
        let inverts = !arms[1].source.is_vector() && arms[0].source.is_vector();
        let mask = match self.vector_compare(Literal { negated: literal.negated != inverts, ..literal }) {
            Some(compare) => {
                arms.rotate_left(usize::from(inverts));
                self.add_valu(&mut draft, compare, Operand::VCC, None);
                Operand::VCC
            }
            None => {
                arms.rotate_left(usize::from(literal.negated));
                let mask = self.mask(literal.value).0;
                let mask = self.hold(mask);
                draft.read_mask(self.isa, mask)
            }
        };
        let result = self.program.value(Class::Vector);
        let dst = draft.write(result);
        self.add_valu(&mut draft, Valu::new(v_cndmask_b32, arms), dst, Some(mask));
        self.finish(draft);
        Source::Vector(result)
    }

    /// The same lanes in SGPRs of their own.
    pub fn hold(&mut self, mask: Mask) -> Mask {
        if let Mask::Held(_) = mask {
            return mask;
        }
        self.new_mask(|selector, draft, dst| {
            selector.add_mask_op(draft, MaskOp::Move, dst, &[mask]);
            draft.traits.repeatable = mask != Mask::Exec;
        })
    }

    /// Adds what computes a boolean, and returns whether the result has only active lanes.
    fn add_boolean(&mut self, draft: &mut Draft, literal: Literal, dst: Operand) -> bool {
        let (value, args) = (literal.value, self.shader.args(literal.value));
        match self.shader.op(value) {
            Op::Alu(Alu::BNot) => self.add_lanes_where(
                draft,
                Literal { value: args[0], negated: true, private: self.is_private(args[0]) },
                dst,
            ),
            Op::Alu(alu @ (Alu::BAnd | Alu::BOr)) => return self.add_connective(draft, value, alu == Alu::BOr, dst),
            Op::Alu(Alu::BXor) => {
                let masks = [0, 1].map(|side| self.lanes_where(self.literal(args[side], false)));
                self.add_mask_op(draft, MaskOp::Xor, dst, &masks);
            }
            _ if self.is_scalar_compare(value) => {
                self.add_scalar_compare(draft, value);
                self.add_mask_op(draft, MaskOp::Select, dst, &[Mask::Full, Mask::Empty]);
                return false;
            }
            _ => {
                let compare = self.vector_compare(literal).expect("all else is a comparison");
                self.add_valu(draft, compare, dst, None);
            }
        }
        true
    }

    fn add_connective(&mut self, draft: &mut Draft, value: Value, either: bool, dst: Operand) -> bool {
        let mut args: [Value; 2] = self.shader.args(value).try_into().expect("a connective has two operands");
        let rank = |arg: Value| {
            let literal = self.literal(arg, false);
            (literal.private && self.is_scalar_compare(literal.value), literal.negated)
        };
        if rank(args[0]) > rank(args[1]) {
            args.reverse();
        }
        let (tested, negated) = rank(args[1]);
        let (second, (first, clean)) = (self.literal(args[1], false), self.mask(args[0]));
        if tested {
            let mut arms = if either { [Mask::Full, first] } else { [first, Mask::Empty] };
            arms.rotate_left(usize::from(!self.add_test(draft, second)));
            self.add_mask_op(draft, MaskOp::Select, dst, &arms);
            return clean && !either;
        }
        // Inverting the inactive lanes too would leave bits in a uniform boolean that is false.
        if negated && (self.flow.is_divergent(value) || clean && !either) {
            let (mask, _) = self.mask(second.value);
            self.add_mask_op(draft, if either { MaskOp::OrNot } else { MaskOp::AndNot }, dst, &[first, mask]);
            return clean && !either;
        }
        let (mask, also_clean) = self.mask(args[1]);
        self.add_mask_op(draft, if either { MaskOp::Or } else { MaskOp::And }, dst, &[first, mask]);
        if either { clean && also_clean } else { clean || also_clean }
    }

    fn is_scalar_compare(&self, value: Value) -> bool {
        let compares =
            matches!(self.shader.op(value), Op::Alu(Alu::IEq | Alu::INe | Alu::ULt | Alu::UGe | Alu::SLt | Alu::SGe));
        compares && !self.plan[value].vector && self.is_visible(value)
    }

    fn add_scalar_compare(&mut self, draft: &mut Draft, value: Value) {
        let (op, args) = (self.shader.op(value), self.shader.args(value));
        if let Op::Alu(alu @ (Alu::IEq | Alu::INe)) = op
            && self.shader.constant(args[1]) == Some(0)
            && let Some([word, mask]) = self.inner(args[0], Alu::And)
            && let Some(bit) = self.shader.constant(mask).filter(|mask| mask.is_power_of_two())
        {
            let sources = [self.scalar(word), Source::Constant(bit.ilog2())];
            add(draft, if alu == Alu::IEq { s_bitcmp0_b32 } else { s_bitcmp1_b32 }, &[], &sources);
            return;
        }
        let op = match op {
            Op::Alu(Alu::IEq) => s_cmp_eq_u32,
            Op::Alu(Alu::INe) => s_cmp_lg_u32,
            Op::Alu(Alu::ULt) => s_cmp_lt_u32,
            Op::Alu(Alu::UGe) => s_cmp_ge_u32,
            Op::Alu(Alu::SLt) => s_cmp_lt_i32,
            _ => s_cmp_ge_i32,
        };
        let sources = [self.scalar(args[0]), self.scalar(args[1])];
        add(draft, op, &[], &sources);
    }

    /// The instruction for a private literal that the vector unit compares.
    fn vector_compare(&mut self, Literal { value, negated, private }: Literal) -> Option<Valu> {
        let Op::Alu(alu) = self.shader.op(value) else { return None };
        let (op, condition) = match alu {
            _ if !private || !self.plan[value].vector => return None,
            Alu::IEq => (v_cmp_u32, Condition::EQ),
            Alu::INe => (v_cmp_u32, Condition::NE),
            Alu::ULt => (v_cmp_u32, Condition::LT),
            Alu::UGe => (v_cmp_u32, Condition::GE),
            Alu::SLt => (v_cmp_i32, Condition::LT),
            Alu::SGe => (v_cmp_i32, Condition::GE),
            Alu::FEq => (v_cmp_f32, Condition::EQ),
            Alu::FNe => (v_cmp_f32, Condition::NE.or_unordered()),
            Alu::FLt => (v_cmp_f32, Condition::LT),
            Alu::FGe => (v_cmp_f32, Condition::GE),
            _ => return None,
        };
        let (float, args) = (op == v_cmp_f32, self.shader.args(value));
        let inputs = [args[0], args[1]].map(|arg| if float { self.float_input(arg) } else { self.source(arg).into() });
        Some(Valu {
            condition: Some(if negated { condition.inverted(float) } else { condition }),
            ..Valu::new(op, inputs)
        })
    }
}
