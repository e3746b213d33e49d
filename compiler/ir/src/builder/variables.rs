//! SSA from variables, on demand.
//!
//! Each variable keeps its assignments in block order. A read looks at the last one before it: if that dominates the
//! read, it is the answer. If not, the read skips up the dominator tree to the first block after that assignment and
//! asks its predecessors. So the work goes with the number of phis that are read, not with the number of blocks.

use super::Builder;
use crate::{Block, Bounds, Op, Type, Value};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(u32);
entity_impl!(Variable, "variable");

#[derive(Default)]
pub(super) struct Variables {
    data: PrimaryMap<Variable, VariableData>,
    /// What a variable holds where a block starts, for the blocks at which a search had to stop.
    at_start: FxHashMap<(Variable, Block), Value>,
    /// For each loop that has not ended, its header and the phis there.
    open_loops: Vec<(Block, Vec<(Variable, Value)>)>,
    /// Phis in the headers of ended loops whose operands are still to be found.
    incomplete: Vec<(Variable, Value)>,
    /// Whether some phi turned out to equal another value.
    pub(super) aliased: bool,
}

struct VariableData {
    ty: Type,
    /// The last assignment in each block that has one.
    assignments: SmallVec<[(Block, Value); 2]>,
}

impl Variables {
    pub(super) fn open_loop(&mut self, header: Block) {
        self.open_loops.push((header, Vec::new()));
    }
}

impl Builder {
    pub fn variable(&mut self, ty: Type) -> Variable {
        self.variables.data.push(VariableData { ty, assignments: SmallVec::new() })
    }

    #[inline]
    pub fn set(&mut self, variable: Variable, value: Value) {
        if !self.reachable() {
            return;
        }
        let block = self.current_block();
        let assignments = &mut self.variables.data[variable].assignments;
        match assignments.last_mut() {
            Some(last) if last.0 == block => last.1 = value,
            _ => assignments.push((block, value)),
        }
    }

    /// Gives an undefined value if the variable was never set.
    pub fn get(&mut self, variable: Variable) -> Value {
        if !self.reachable() {
            return self.undef(self.variables.data[variable].ty);
        }
        let value = self.at_end(variable, self.current_block());
        self.complete_phis();
        self.resolve(value)
    }

    /// Like `get`, for a variable that each iteration of the open loops sets before it comes here.
    pub fn get_fresh(&mut self, variable: Variable) -> Value {
        match self.variables.data[variable].assignments.last() {
            Some(&(block, value)) if self.dominators.dominates(block, self.current_block()) => self.resolve(value),
            _ => self.get(variable),
        }
    }

    pub(super) fn complete_loop_phis(&mut self) {
        let (_, phis) = self.variables.open_loops.pop().expect("a loop is open");
        self.variables.incomplete.extend(phis.into_iter().rev());
        self.complete_phis();
    }

    fn complete_phis(&mut self) {
        while let Some((variable, phi)) = self.variables.incomplete.pop() {
            let header = self.notes[phi].block;
            let entry = self.shader.blocks[header].predecessors[0];
            for (index, from) in [entry, self.shader.latch(header).unwrap_or(entry)].into_iter().enumerate() {
                self.shader.args_mut(phi)[index] = self.at_end(variable, from);
            }
            self.alias_if_trivial(phi);
        }
    }

    pub(super) fn alias_if_trivial(&mut self, phi: Value) {
        if let Some(only) = self.only_value(self.shader.args(phi), Some(phi), self.notes[phi].block) {
            self.notes[phi].alias = only;
            self.variables.aliased = true;
        }
    }

    /// The value that a phi of `operands` in `block` is no different from.
    fn only_value(&self, operands: &[Value], phi: Option<Value>, block: Block) -> Option<Value> {
        let (mut only, mut undefined) = (None, None);
        for operand in operands.iter().map(|&operand| self.resolve(operand)) {
            if self.shader.op(operand) == Op::Undef {
                undefined = Some(operand);
            } else if Some(operand) != phi && *only.get_or_insert(operand) != operand {
                return None;
            }
        }
        match (only, undefined) {
            (Some(only), Some(_)) => self.dominates(only, self.dominators.parent(block)).then_some(only),
            _ => only.or(undefined),
        }
    }

    fn at_end(&mut self, variable: Variable, block: Block) -> Value {
        loop {
            match self.search(variable, block) {
                Ok(value) => return value,
                Err(join) => self.find_at_start(variable, join),
            }
        }
    }

    /// The variable's value at the end of `block`, or else the block at whose start it must first be found.
    fn search(&mut self, variable: Variable, block: Block) -> Result<Value, Block> {
        let data = &self.variables.data[variable];
        let last = match data.assignments.last() {
            Some(&last) if last.0 <= block => Some(last),
            _ => data.assignments[..data.assignments.partition_point(|&(at, _)| at <= block)].last().copied(),
        };
        let since = last.map_or(Block::ENTRY, |(at, _)| at);
        let header = self.control.headers[block];
        let join = match last {
            _ if header > since => header,
            None => return Ok(self.undef(data.ty)),
            Some((_, value)) if self.dominators.dominates(since, block) => return Ok(value),
            Some(_) => self.dominators.first_after(since, block),
        };
        self.variables.at_start.get(&(variable, join)).copied().ok_or(join)
    }

    fn find_at_start(&mut self, variable: Variable, block: Block) {
        let mut wanted = SmallVec::<[Block; 16]>::from_slice(&[block]);
        let mut operands = SmallVec::<[Value; 8]>::new();
        while let Some(&block) = wanted.last() {
            if self.variables.at_start.contains_key(&(variable, block)) {
                wanted.pop();
                continue;
            }
            let value = if let Some(phi) = self.loop_phi(variable, block) {
                phi
            } else {
                let waiting = wanted.len();
                let forward = self.shader.blocks[block].predecessors.partition_point(|&from| from < block);
                operands.clear();
                for index in 0..forward {
                    match self.search(variable, self.shader.blocks[block].predecessors[index]) {
                        Ok(value) => operands.push(value),
                        Err(join) => wanted.push(join),
                    }
                }
                if wanted.len() > waiting {
                    continue;
                }
                self.only_value(&operands, None, block).unwrap_or_else(|| self.join_phi(variable, block, &operands))
            };
            self.variables.at_start.insert((variable, block), value);
            wanted.pop();
        }
    }

    /// A phi whose operands are found later, if `block` heads a loop that may assign the variable.
    fn loop_phi(&mut self, variable: Variable, block: Block) -> Option<Value> {
        if self.control.headers[block] != block {
            return None;
        }
        let open = self.variables.open_loops.binary_search_by_key(&block, |&(header, _)| header).ok();
        if open.is_none() {
            let latch = self.shader.latch(block)?;
            let assignments = &self.variables.data[variable].assignments;
            assignments.get(assignments.partition_point(|&(at, _)| at < block)).filter(|&&(at, _)| at <= latch)?;
        }
        let itself = self.shader.insts.next_key();
        let phi = self.phi(variable, block, &[itself; 2]);
        match open {
            Some(depth) => self.variables.open_loops[depth].1.push((variable, phi)),
            None => self.variables.incomplete.push((variable, phi)),
        }
        Some(phi)
    }

    fn join_phi(&mut self, variable: Variable, block: Block, operands: &[Value]) -> Value {
        let phi = self.phi(variable, block, operands);
        let bounds = operands.iter().map(|&operand| self.bounds(operand)).reduce(Bounds::union);
        self.notes[phi].bounds = bounds.unwrap_or(Bounds::ANY);
        phi
    }

    fn phi(&mut self, variable: Variable, block: Block, operands: &[Value]) -> Value {
        let phi = self.create(Op::Phi, self.variables.data[variable].ty, operands, block);
        self.shader.blocks[block].phis.push(phi);
        phi
    }
}
