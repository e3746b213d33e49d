//! What is known of a word without running the shader: how large it gets, and which bits it may have.

use crate::{Alu, Builtin, Interface, Op, Subgroup};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// As an unsigned number.
    pub max: u32,
    /// The bits that may be set.
    pub ones: u32,
}

/// The most lanes that any target's subgroup has.
const LARGEST_SUBGROUP: u32 = 64;

impl Bounds {
    pub const ANY: Bounds = Bounds { max: u32::MAX, ones: u32::MAX };

    /// Tightens each of the two by the other.
    #[inline]
    pub fn new(max: u32, ones: u32) -> Bounds {
        let ones = ones & bits_up_to(max);
        Bounds { max: max.min(ones), ones }
    }

    /// For a multiple of `1 << zeros`. A maximum beyond a word means that the result may wrap.
    #[inline]
    pub fn multiple(max: u64, zeros: u32) -> Bounds {
        let ones = u32::MAX.unbounded_shl(zeros);
        Bounds::new(u32::try_from(max).unwrap_or(u32::MAX) & ones, ones)
    }

    #[inline]
    pub fn at_most(max: u32) -> Bounds {
        Bounds::new(max, u32::MAX)
    }

    #[inline]
    pub fn trailing_zeros(self) -> u32 {
        self.ones.trailing_zeros()
    }

    #[inline]
    pub fn is_non_negative(self) -> bool {
        self.max <= i32::MAX as u32
    }

    /// For a word that is within either.
    #[inline]
    pub fn union(self, other: Bounds) -> Bounds {
        Bounds { max: self.max.max(other.max), ones: self.ones | other.ones }
    }

    /// For a word that is within both.
    #[inline]
    pub fn intersection(self, other: Bounds) -> Bounds {
        Bounds::new(self.max.min(other.max), self.ones & other.ones)
    }

    /// The bounds of any instruction but a phi. `operand` gives those of an operand, and its bits if it is a constant.
    #[inline]
    pub fn of(op: Op, interface: &Interface, operand: impl Fn(usize) -> (Bounds, Option<u32>)) -> Bounds {
        match op {
            Op::Const(bits) => Bounds { max: bits, ones: bits },
            Op::Alu(alu) => Bounds::of_alu(alu, operand),
            Op::Load(access) if access.bytes < 4 => Bounds::at_most((1 << (8 * access.bytes)) - 1),
            Op::Builtin(builtin) => Bounds::at_most(count(builtin, interface).wrapping_sub(1)),
            Op::Subgroup(Subgroup::First) => operand(0).0,
            _ => Bounds::ANY,
        }
    }

    #[inline]
    fn of_alu(alu: Alu, operand: impl Fn(usize) -> (Bounds, Option<u32>)) -> Bounds {
        use Alu::*;
        match alu {
            Select => operand(1).0.union(operand(2).0),
            BitCount | LeadingZeros => Bounds::at_most(32),
            UBitExtract => Bounds::at_most(!u32::MAX.unbounded_shl(operand(2).0.max)),
            PackHalves if operand(1).1 == Some(0) => Bounds::at_most(0xffff),
            IAdd | ISub | IMul | UMul24 | UMulHigh | UDiv | URem | UMin | UMax | SMin | SMax | And | Or | Xor | Shl
            | UShr => Bounds::of_binary(alu, operand(0), operand(1)),
            _ => Bounds::ANY,
        }
    }

    fn of_binary(alu: Alu, (x, minuend): (Bounds, Option<u32>), (y, constant): (Bounds, Option<u32>)) -> Bounds {
        use Alu::*;
        let (x_max, y_max) = (u64::from(x.max), u64::from(y.max));
        let common_zeros = (x.ones | y.ones).trailing_zeros();
        match (alu, constant) {
            (IAdd | Or | Xor, _) if alu != IAdd || x.ones & y.ones == 0 => {
                Bounds::new(x.max.saturating_add(y.max), x.ones | y.ones)
            }
            (IAdd, _) => Bounds::multiple(x_max + y_max, common_zeros),
            (ISub, _) => Bounds::multiple(minuend.filter(|&x| x >= y.max).map_or(u64::MAX, u64::from), common_zeros),
            (IMul | UMul24, _) => Bounds::multiple(x_max * y_max, x.trailing_zeros() + y.trailing_zeros()),
            (UMulHigh, _) => Bounds::at_most(((x_max * y_max) >> 32) as u32),
            (UDiv, Some(divisor @ 1..)) => Bounds::at_most(x.max / divisor),
            (URem, Some(divisor @ 1..)) => Bounds::at_most(x.max.min(divisor - 1)),
            (UMin, _) => Bounds::new(x.max.min(y.max), x.ones | y.ones),
            (UMax | SMin | SMax, _) if alu != SMax || !(x.is_non_negative() || y.is_non_negative()) => x.union(y),
            (SMax, _) => x.union(y).intersection(Bounds::at_most(i32::MAX as u32)),
            (And, _) => x.intersection(y),
            (Shl, Some(count)) => {
                Bounds::new(u32::try_from(x_max << (count % 32)).unwrap_or(u32::MAX), x.ones.wrapping_shl(count))
            }
            (Shl, None) => Bounds::multiple(x_max << y.max.min(31), x.trailing_zeros()),
            (UShr, Some(count)) => Bounds::new(x.max.wrapping_shr(count), x.ones.wrapping_shr(count)),
            (UShr, None) => Bounds::at_most(x.max),
            _ => Bounds::ANY,
        }
    }
}

/// Every bit up to the highest one that is set.
#[inline]
pub(crate) fn bits_up_to(word: u32) -> u32 {
    u32::MAX.unbounded_shr(word.leading_zeros())
}

/// How many values a builtin can have, or zero if that is not known.
fn count(builtin: Builtin, interface: &Interface) -> u32 {
    match builtin {
        Builtin::LocalInvocationIndex | Builtin::SubgroupId => interface.invocations(),
        Builtin::LocalInvocationId(axis) => interface.workgroup_size[usize::from(axis)],
        Builtin::SubgroupInvocationId => LARGEST_SUBGROUP,
        Builtin::WorkgroupId(_) => Interface::MAX_WORKGROUP_COUNT,
        Builtin::NumWorkgroups(_) => Interface::MAX_WORKGROUP_COUNT + 1,
        Builtin::GlobalInvocationId(axis) => {
            interface.workgroup_size[usize::from(axis)].checked_mul(Interface::MAX_WORKGROUP_COUNT).unwrap_or(0)
        }
    }
}
