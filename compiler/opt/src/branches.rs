//! Removes branches: small ones become selects, edges skip empty blocks, and loops test at their end.
//!
//! ```text
//! b0: branch %c, b1, b2            b0: %x = fadd %a, 1.0
//! b1: %x = fadd %a, 1.0; jump b2       %y = select %c, %x, %a
//! b2: %y = phi %a, %x
//! ```

use crate::rebuild::{Plan, Rebuild, Shape, forwards};
use crate::survey::{Survey, after};
use crate::{Lowered, Settings};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use triskel_ir::{AccessFlags, Alu, Block, Effect, Exit, Op, Shader, Space, Value};

/// The most blocks that are flattened into one.
const LONGEST_RUN: usize = 15;

pub fn run(shader: &Shader, survey: &Survey, settings: &Settings) -> Option<Shader> {
    let mut plan = Plan { thread_jumps: true, ..Plan::default() };
    let (mut block, mut changes) = (Block::ENTRY, false);
    while block.index() + 1 < shader.blocks.len() {
        changes |= shader.latch(block).is_some() || forwards(shader, survey, block);
        if is_worth_rotating(shader, survey, settings, block) {
            plan.shapes[block] = Shape::Rotate;
        } else if let Some(last) = flattened_run(shader, survey, settings, block) {
            plan.shapes[block] = Shape::Flatten(last);
            (block, changes) = (last, true);
        }
        block = after(block);
    }
    changes.then(|| Rebuild::new(shader, survey, &plan).run(&mut |_, _, _| Lowered::Keep))
}

fn is_worth_rotating(shader: &Shader, survey: &Survey, settings: &Settings, header: Block) -> bool {
    let (Some(latch), Exit::Branch(_, targets)) = (shader.latch(header), shader.blocks[header].exit) else {
        return false;
    };
    let size = survey.body(shader, header).map(|value| speculated_size(shader, value).unwrap_or(1)).sum::<u32>();
    shader.blocks[latch].exit == Exit::Jump(header)
        && targets.iter().any(|&target| target > latch)
        && size <= settings.rotated_size
}

/// The last of the blocks after `head` that are best run unconditionally.
fn flattened_run(shader: &Shader, survey: &Survey, settings: &Settings, head: Block) -> Option<Block> {
    let Exit::Branch(_, targets) = shader.blocks[head].exit else { return None };
    let mut targets = SmallVec::<[Block; 8]>::from_slice(&targets);
    let (mut size, mut best) = (0, None);
    for block in shader.blocks.keys().skip(head.index() + 1).take(LONGEST_RUN) {
        let data = &shader.blocks[block];
        let has_ended = targets.iter().any(|&target| target < block);
        if has_ended || data.predecessors[0] < head || shader.latch(block).is_some() || data.exit == Exit::Return {
            break;
        }
        for value in survey.body(shader, block) {
            size += speculated_size(shader, value).unwrap_or(settings.speculation + 1);
            if size > settings.speculation {
                return best;
            }
        }
        targets.retain(|target| *target != block);
        targets.extend_from_slice(data.exit.targets());
        targets.sort_unstable();
        targets.dedup();
        match targets.len() {
            1 => return Some(block),
            // A branch stays, so less is gained.
            2 if size <= settings.speculation / 2 => best = Some(block),
            _ => {}
        }
    }
    best
}

/// What an instruction costs, if it may run where it is not needed.
fn speculated_size(shader: &Shader, value: Value) -> Option<u32> {
    let is_constant = |index: usize| shader.constant(shader.args(value)[index]).is_some();
    match shader.op(value) {
        Op::Alu(Alu::UDiv | Alu::SDiv | Alu::URem | Alu::SRem) => Some(if is_constant(1) { 8 } else { 24 }),
        Op::Descriptor(_) => is_constant(0).then_some(0),
        Op::BufferSize => Some(0),
        Op::Load(access) if access.space == Space::Push && access.flags == AccessFlags::READ_ONLY => {
            is_constant(1).then_some(0)
        }
        op => (op.effect() == Effect::Pure).then_some(1),
    }
}
