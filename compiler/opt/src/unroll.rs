//! Unrolls the loops whose iterations can be counted, innermost first.
//!
//! The count comes from running the loop on the constants that are known, so any counter and any test will do. The
//! same run tells how much code is left once they are folded.

use crate::rebuild::{Plan, Rebuild, Shape};
use crate::survey::{Survey, blocks};
use crate::{Lowered, Settings};
use cranelift_entity::SecondaryMap;
use triskel_ir::{Block, Exit, LoopHint, Op, Shader, Value};

/// The most iterations of a loop with a hint.
const HINTED_ITERATIONS: u32 = 256;
/// How many of the largest loops that may be unrolled one shader has room for.
const LARGEST_LOOPS: u32 = 8;
const BRANCH_SIZE: u32 = 4;

pub fn run(shader: &Shader, survey: &Survey, settings: &Settings) -> Option<Shader> {
    if !shader.has_loop() {
        return None;
    }
    let mut planner = Planner {
        shader,
        survey,
        settings,
        indices: find_indices(shader, survey),
        fixed: SecondaryMap::with_capacity(shader.insts.len()),
        current: SecondaryMap::with_capacity(shader.insts.len()),
        taken: SecondaryMap::with_capacity(shader.blocks.len()),
        sizes: SecondaryMap::new(),
        holds_loop: SecondaryMap::new(),
        room: LARGEST_LOOPS * settings.eager_unrolled_size,
        plan: Plan::default(),
    };
    shader.blocks.keys().for_each(|block| planner.visit(block));
    let plan = planner.plan;
    (!plan.shapes.is_empty())
        .then(|| Rebuild::new(shader, survey, &plan).with_locals().run(&mut |_, _, _| Lowered::Keep))
}

/// Marks the values that indices into local arrays are computed from.
fn find_indices(shader: &Shader, survey: &Survey) -> SecondaryMap<Value, bool> {
    let mut indices = SecondaryMap::new();
    for &value in shader.order.iter().rev().filter(|&&value| !shader.locals.is_empty() && survey.is_live(value)) {
        let count = match shader.op(value) {
            Op::LoadLocal(path) | Op::StoreLocal(path) => shader.paths[path].steps.len(),
            Op::Alu(_) if indices[value] => shader.args(value).len(),
            _ => 0,
        };
        shader.args(value)[..count].iter().for_each(|&arg| indices[arg] = true);
    }
    indices
}

struct Planner<'a> {
    shader: &'a Shader,
    survey: &'a Survey,
    settings: &'a Settings,
    indices: SecondaryMap<Value, bool>,
    /// The values that are always the same.
    fixed: SecondaryMap<Value, Option<u32>>,
    /// The known values of the loop that is being run, in this iteration.
    current: SecondaryMap<Value, Option<u32>>,
    /// Which of each block's targets it may go to in this iteration.
    taken: SecondaryMap<Block, [bool; 2]>,
    /// By header, the size of each loop so far, with its inner loops unrolled as planned.
    sizes: SecondaryMap<Block, u32>,
    /// By header, whether a loop has an inner one that stays.
    holds_loop: SecondaryMap<Block, bool>,
    room: u32,
    plan: Plan,
}

impl Planner<'_> {
    fn visit(&mut self, block: Block) {
        let (shader, header) = (self.shader, self.survey.header(block));
        let mut size = BRANCH_SIZE;
        for value in self.survey.body(shader, block) {
            self.fixed[value] = self.evaluate(value, |arg| shader.constant(arg).or(self.fixed[arg]));
            size += 1;
        }
        self.sizes[header] += size;
        if shader.latch(header) != Some(block) {
            return;
        }
        let unrolled = self.count(header, block);
        if let Some((copies, size)) = unrolled {
            self.plan.shapes[header] = Shape::Peel(copies);
            self.room -= size.saturating_sub(self.sizes[header]);
            self.sizes[header] = size;
        }
        let outer = self.survey.outer(header);
        self.sizes[outer] += self.sizes[header];
        self.holds_loop[outer] |= self.holds_loop[header] || unrolled.is_none();
    }

    fn evaluate(&self, value: Value, known: impl Fn(Value) -> Option<u32>) -> Option<u32> {
        let Op::Alu(alu) = self.shader.op(value) else { return None };
        let mut operands = [0; 3];
        for (operand, &arg) in operands.iter_mut().zip(self.shader.args(value)) {
            *operand = known(arg)?;
        }
        Some(alu.evaluate(operands))
    }

    fn known(&self, header: Block, value: Value) -> Option<u32> {
        match self.survey.header(self.survey.home(value)) == header {
            true => self.current[value],
            false => self.shader.constant(value).or(self.fixed[value]),
        }
    }

    /// How often the header runs and the size of all that runs, if the loop is worth unrolling.
    fn count(&mut self, header: Block, latch: Block) -> Option<(u32, u32)> {
        let (shader, survey) = (self.shader, self.survey);
        let mut counters = Vec::new();
        let mut size = 0;
        for copies in 1.. {
            counters.clear();
            let edge = usize::from(copies > 1);
            counters.extend(survey.phis(shader, header).map(|phi| (phi, self.known(header, shader.args(phi)[edge]))));
            counters.iter().for_each(|&(phi, bits)| self.current[phi] = bits);
            counters.iter().find_map(|&(_, bits)| bits)?;
            let indexes = counters.iter().any(|&(phi, bits)| bits.is_some() && self.indices[phi]);
            let (iterations, largest) = self.limits(header, indexes, copies)?;
            size += self.iterate(header, latch, largest.checked_sub(size)?)?;
            if !self.is_taken(latch, header) {
                return Some((copies, size));
            }
            if copies > iterations {
                break;
            }
        }
        None
    }

    /// The most iterations, and the largest size.
    fn limits(&self, header: Block, indexes_array: bool, copies: u32) -> Option<(u32, u32)> {
        let &Settings { max_unroll, unrolled_size, eager_unrolled_size, .. } = self.settings;
        let (iterations, size) = match self.shader.blocks[header].hint {
            _ if copies == 1 => (1, eager_unrolled_size),
            LoopHint::DontUnroll => (1, self.sizes[header]),
            _ if self.holds_loop[header] && !indexes_array => (1, self.sizes[header]),
            _ if self.holds_loop[header] => (max_unroll, unrolled_size.max(self.sizes[header])),
            LoopHint::Unroll if indexes_array => (HINTED_ITERATIONS, eager_unrolled_size),
            LoopHint::Unroll => (HINTED_ITERATIONS, 2 * unrolled_size),
            LoopHint::None if indexes_array => (max_unroll, eager_unrolled_size),
            LoopHint::None => (max_unroll, unrolled_size),
        };
        (self.room > 0).then_some((iterations, size.max(self.sizes[header]).min(self.room)))
    }

    fn is_taken(&self, from: Block, to: Block) -> bool {
        self.shader.blocks[from]
            .exit
            .targets()
            .iter()
            .zip(self.taken[from])
            .any(|(&target, taken)| taken && target == to)
    }

    /// Runs one iteration and gives its size. Fails if that is over `largest`, or if the constants decide no branch.
    fn iterate(&mut self, header: Block, latch: Block, largest: u32) -> Option<u32> {
        let (shader, survey) = (self.shader, self.survey);
        let (mut size, mut decided) = (0, false);
        for block in blocks(header, latch) {
            let data = &shader.blocks[block];
            let reached =
                block == header || data.predecessors.iter().any(|&from| from < block && self.is_taken(from, block));
            self.taken[block] = [reached; 2];
            if !reached {
                continue;
            }
            if survey.header(block) == header {
                size += self.run_block(header, block);
                if let Exit::Branch(condition, _) = data.exit {
                    match self.known(header, condition) {
                        Some(holds) => (self.taken[block], decided) = ([holds != 0, holds == 0], true),
                        None => size += BRANCH_SIZE,
                    }
                }
            } else if shader.latch(block).is_some() && survey.outer(block) == header {
                size += self.sizes[block];
            }
            if size > largest {
                return None;
            }
        }
        decided.then_some(size)
    }

    /// Gives the number of instructions that stay.
    fn run_block(&mut self, header: Block, block: Block) -> u32 {
        let (shader, survey) = (self.shader, self.survey);
        for phi in survey.phis(shader, block).filter(|_| block != header) {
            let edges = shader.args(phi).iter().zip(&shader.blocks[block].predecessors);
            let taken = edges.filter(|&(_, &from)| self.is_taken(from, block)).map(|(&arg, _)| self.known(header, arg));
            self.current[phi] = taken.reduce(|a, b| a.filter(|_| a == b)).flatten();
        }
        let mut size = 0;
        for value in survey.body(shader, block) {
            self.current[value] = self.evaluate(value, |arg| self.known(header, arg));
            let is_free = matches!(shader.op(value), Op::Descriptor(_) | Op::LoadLocal(_) | Op::StoreLocal(_));
            size += u32::from(self.current[value].is_none() && !is_free);
        }
        size
    }
}
