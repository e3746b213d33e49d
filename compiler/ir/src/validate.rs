//! Checks all that [`Shader`] promises: the order of blocks, dominance, and each operation's operands.

use crate::*;
use cranelift_entity::{EntityRef, SecondaryMap};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct InvalidShader {
    /// A block, or an instruction with the values' own numbers.
    pub place: String,
    pub problem: &'static str,
}

type Check = Result<(), &'static str>;

fn require(holds: bool, problem: &'static str) -> Check {
    holds.then_some(()).ok_or(problem)
}

impl Shader {
    pub fn validate(&self) -> Result<(), InvalidShader> {
        let mut open_loops = Vec::new();
        for block in self.blocks.keys() {
            let checked = self.check_edges(block).and_then(|()| self.check_nesting(block, &mut open_loops));
            checked.map_err(|problem| InvalidShader { place: block.to_string(), problem })?;
        }
        let mut definitions =
            Definitions { shader: self, dominators: Dominators::of(self), homes: SecondaryMap::new() };
        let at = |value| move |problem| InvalidShader { place: self.show(value).to_string(), problem };
        for (block, data) in &self.blocks {
            for &value in data.phis.iter().chain(self.body(block)) {
                definitions.define(value, block).map_err(at(value))?;
            }
            if let Exit::Branch(condition, _) = data.exit {
                definitions.reaches(condition, block).map_err(at(condition))?;
                require(self.ty(condition) == Type::Bool, "a branch needs a boolean").map_err(at(condition))?;
            }
        }
        for data in self.blocks.values() {
            data.phis.iter().try_for_each(|&phi| definitions.check_phi(phi, &data.predecessors).map_err(at(phi)))?;
        }
        Ok(())
    }

    fn check_edges(&self, block: Block) -> Check {
        let data = &self.blocks[block];
        let start = block.index().checked_sub(1).map_or(0, |before| self.blocks[Block::new(before)].body.end);
        require(data.body.start == start && start <= data.body.end, "its body does not follow the one before")?;
        require(data.predecessors.is_sorted_by(|a, b| a < b), "its predecessors repeat or are out of order")?;
        let entered = data.predecessors.first().is_some_and(|&from| from < block);
        require(if block == Block::ENTRY { data.predecessors.is_empty() } else { entered }, "it has no way in")?;
        let leads_here = |from: &Block| self.blocks[*from].exit.targets().contains(&block);
        require(data.predecessors.iter().all(leads_here), "a predecessor does not lead to it")?;
        let is_listed = |to: &Block| self.blocks[*to].predecessors.binary_search(&block).is_ok();
        require(data.exit.targets().iter().all(is_listed), "a target does not list it")?;
        match data.exit {
            Exit::Return => require(block.index() + 1 == self.blocks.len(), "only the last block may return"),
            Exit::Branch(_, [then, otherwise]) => require(then != otherwise, "both its targets are the same"),
            Exit::Jump(_) => Ok(()),
        }
    }

    fn check_nesting(&self, block: Block, open_loops: &mut Vec<(Block, Block)>) -> Check {
        let predecessors = &self.blocks[block].predecessors;
        if let Some(&(header, _)) = open_loops.last() {
            require(predecessors[0] >= header, "an edge enters its loop past the header")?;
        }
        if let Some(latch) = self.latch(block) {
            require(predecessors.len() == 2, "a header needs two predecessors")?;
            require(self.blocks[predecessors[0]].exit == Exit::Jump(block), "a header must be entered by a jump")?;
            require(open_loops.last().is_none_or(|&(_, outer)| latch < outer), "its loop does not nest")?;
            open_loops.push((block, latch));
        }
        open_loops.pop_if(|&mut (_, latch)| latch == block);
        Ok(())
    }

    fn check_operands(&self, value: Value) -> Check {
        let (op, ty, args) = (self.op(value), self.ty(value), self.args(value));
        let signature = |leading: &[Type], words: usize, result: Type| {
            let expected = leading.iter().copied().chain(std::iter::repeat_n(Type::Word, words));
            require(args.iter().map(|&arg| self.ty(arg)).eq(expected), "it has the wrong operands")?;
            require(ty == result, "it has the wrong type")
        };
        let base =
            |space| [if matches!(space, Space::Uniform | Space::Storage) { Type::Descriptor } else { Type::Word }];
        match op {
            Op::Const(_) | Op::Undef | Op::Parameter(_) => Err("a block lists a floating value"),
            Op::Phi | Op::Native(_) => Ok(()),
            Op::Alu(alu) => signature(alu.operand_types(), 0, alu.result_type()),
            Op::Extract(index) => {
                signature(&[Type::Tuple], 0, Type::Word)?;
                require(!matches!(self.op(args[0]), Op::Load(load) if index >= load.count), "there is no such word")
            }
            Op::Builtin(_) => signature(&[], 0, Type::Word),
            Op::Descriptor(resource) => {
                require(self.interface.resources.is_valid(resource), "there is no such resource")?;
                signature(&[], 1, Type::Descriptor)
            }
            Op::BufferSize => signature(&[Type::Descriptor], 0, Type::Word),
            Op::Load(access) => check_access(access).and(signature(&base(access.space), 1, access.result_type())),
            Op::Store(access) => {
                check_access(access).and(signature(&base(access.space), 1 + usize::from(access.count), Type::Void))
            }
            Op::Atomic(atomic, space) => signature(&base(space), 1 + atomic.data_operands(), Type::Word),
            Op::LoadLocal(path) => signature(&[], self.check_path(path)?, Type::Word),
            Op::StoreLocal(path) => signature(&[], self.check_path(path)? + 1, Type::Void),
            Op::Image(image) => {
                let descriptors = &[Type::Descriptor; 2][..1 + usize::from(image.has_sampler())];
                signature(descriptors, args.len().saturating_sub(descriptors.len()), image.result_type())
            }
            Op::Subgroup(Subgroup::Elect) => signature(&[], 0, Type::Bool),
            Op::Subgroup(Subgroup::Any) => signature(&[Type::Bool], 0, Type::Bool),
            Op::Subgroup(Subgroup::Ballot(_)) => signature(&[Type::Bool], 0, Type::Word),
            Op::Subgroup(subgroup) => signature(&[], 1 + usize::from(subgroup == Subgroup::Shuffle), Type::Word),
            Op::Barrier(_) => signature(&[], 0, Type::Void),
        }
    }

    /// Gives the number of steps.
    fn check_path(&self, path: Path) -> Result<usize, &'static str> {
        let path = self.paths.get(path).ok_or("there is no such path")?;
        let words = *self.locals.get(path.local).ok_or("there is no such local")?;
        let reach = |step: &Step| u128::from(step.stride) * u128::from(step.length.wrapping_sub(1));
        let last = u128::from(path.offset) + path.steps.iter().map(reach).sum::<u128>();
        require(last < words.into(), "its path leaves the local").map(|()| path.steps.len())
    }
}

fn check_access(access: Access) -> Check {
    let Access { bytes, count, align, misalignment, .. } = access;
    require(matches!((bytes, count), (1 | 2, 1) | (4, 1..=32)), "it has no such size")?;
    require(align.is_power_of_two() && align <= 16 && misalignment < align, "it has no such alignment")
}

struct Definitions<'a> {
    shader: &'a Shader,
    dominators: Dominators,
    /// The block of each value that has been passed.
    homes: SecondaryMap<Value, Option<Block>>,
}

impl Definitions<'_> {
    fn define(&mut self, value: Value, block: Block) -> Check {
        if self.shader.op(value) != Op::Phi {
            self.shader.args(value).iter().try_for_each(|&arg| self.reaches(arg, block))?;
        }
        require(self.homes[value].replace(block).is_none(), "it is listed twice")?;
        self.shader.check_operands(value)
    }

    fn reaches(&self, value: Value, block: Block) -> Check {
        let dominates = self.homes[value].is_some_and(|home| self.dominators.dominates(home, block));
        require(dominates || self.shader.op(value).floats(), "a definition does not dominate its use")
    }

    fn check_phi(&self, phi: Value, predecessors: &[Block]) -> Check {
        let (ty, args) = (self.shader.ty(phi), self.shader.args(phi));
        require(self.shader.op(phi) == Op::Phi, "it is listed as a phi")?;
        require(matches!(ty, Type::Word | Type::Bool), "only words and booleans pass through phis")?;
        require(args.len() == predecessors.len(), "it needs an operand for each predecessor")?;
        require(args.iter().all(|&arg| self.shader.ty(arg) == ty), "it has the wrong operands")?;
        args.iter().zip(predecessors).try_for_each(|(&arg, &from)| self.reaches(arg, from))
    }
}
