//! Bounds for every word of a finished shader. Unlike a builder, this sees how loop counters step and where they stop.

use crate::survey::Survey;
use cranelift_entity::SecondaryMap;
use triskel_ir::{Alu, Block, Bounds, Exit, Op, Shader, Value};

pub struct Ranges<'a> {
    shader: &'a Shader,
    bounds: SecondaryMap<Value, Bounds>,
}

impl<'a> Ranges<'a> {
    pub fn of(shader: &'a Shader, survey: &Survey) -> Ranges<'a> {
        let mut ranges = Ranges { shader, bounds: SecondaryMap::with_default(Bounds::ANY) };
        ranges.bounds.resize(shader.insts.len());
        for block in shader.blocks.keys() {
            for phi in survey.phis(shader, block) {
                let operands = shader.args(phi).iter().map(|&arg| ranges.get(arg));
                ranges.bounds[phi] = match shader.latch(block) {
                    Some(latch) => ranges.counter(phi, [latch, block], block),
                    None => operands.reduce(Bounds::union).unwrap_or(Bounds::ANY),
                };
            }
            for value in survey.body(shader, block) {
                let args = shader.args(value);
                let operand = |index: usize| (ranges.get(args[index]), shader.constant(args[index]));
                ranges.bounds[value] = Bounds::of(shader.op(value), &shader.interface, operand);
            }
        }
        ranges
    }

    #[inline]
    pub fn get(&self, value: Value) -> Bounds {
        self.shader.constant(value).map_or(self.bounds[value], |bits| Bounds::new(bits, bits))
    }

    /// The bounds of the phis in loop headers.
    pub fn counters(&self) -> SecondaryMap<Value, Option<Bounds>> {
        let mut counters = SecondaryMap::new();
        let headers = self.shader.blocks.iter().filter(|&(block, _)| self.shader.latch(block).is_some());
        headers.flat_map(|(_, data)| &data.phis).for_each(|&phi| counters[phi] = Some(self.bounds[phi]));
        counters
    }

    /// `tests` are the blocks that each iteration passes, the latch first.
    fn counter(&self, phi: Value, tests: [Block; 2], header: Block) -> Bounds {
        let (first, next) = (self.get(self.shader.args(phi)[0]), self.shader.args(phi)[1]);
        let step = match (self.shader.op(next), self.shader.args(next)) {
            (Op::Alu(Alu::UShr), &[x, _]) if x == phi => return Bounds::at_most(first.max),
            (Op::Alu(Alu::IAdd), &[x, step] | &[step, x]) if x == phi => self.get(step),
            _ => return Bounds::ANY,
        };
        let limit = |block| {
            let (signed, [tested, limit]) = self.condition_to_stay(block, header, tests[0])?;
            let ceiling = u64::from(if signed { i32::MAX as u32 } else { u32::MAX });
            let passing = u64::from(self.get(limit).max).min(ceiling).saturating_sub(1);
            let max = match tested {
                _ if tested == next => passing.max(first.max.into()),
                _ if tested == phi => (passing + u64::from(step.max)).max(first.max.into()),
                _ => return None,
            };
            // A signed test would pass again if the counter overflowed.
            let reached = if signed && tested == next { max + u64::from(step.max) } else { max };
            (reached <= ceiling).then_some(max)
        };
        let max = tests.into_iter().filter_map(limit).min().unwrap_or(u64::MAX);
        Bounds::multiple(max, first.union(step).trailing_zeros())
    }

    /// If `block` stays in its loop only while one word is less than another: whether they are signed, and the two.
    fn condition_to_stay(&self, block: Block, header: Block, latch: Block) -> Option<(bool, [Value; 2])> {
        let Exit::Branch(condition, targets) = self.shader.blocks[block].exit else { return None };
        let Op::Alu(compare) = self.shader.op(condition) else { return None };
        let staying = match targets.map(|target| (header..=latch).contains(&target)) {
            [true, false] => compare,
            [false, true] => compare.inverse()?,
            _ => return None,
        };
        let operands = self.shader.matches(condition, compare)?;
        matches!(staying, Alu::ULt | Alu::SLt).then_some((staying == Alu::SLt, operands))
    }
}
