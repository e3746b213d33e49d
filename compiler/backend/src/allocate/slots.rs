//! Gives slots to the values that were evicted, and stores each where it is defined.
//!
//! A value needs its slot from its definition to the last place in the code at which it is live. The members of a web
//! share a slot where those spans do not overlap, so a phi that stays in memory needs no copies.

use super::Backing;
use super::walk::Walked;
use crate::liveness::{LiveSet, Liveness};
use crate::machine::{Action, Class, Inst, Operand, Operation, Program, Slot, Virtual};
use cranelift_entity::EntityRef;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
}

/// Returns the number of slots.
pub fn assign<O: Operation>(
    program: &mut Program<O>,
    class: Class,
    liveness: &Liveness,
    walked: &mut Walked<O>,
) -> u32 {
    if !walked.spills {
        return 0;
    }
    let spans = spans(program, liveness);
    let in_memory = walked.backings.iter().filter(|(_, backing)| matches!(backing, Backing::Memory(_)));
    let mut values: Vec<Virtual> = in_memory.map(|(value, _)| value).collect();
    values.sort_by_key(|&value| (walked.affinity.web(value), spans[value.index()].start));
    let mut chains: Vec<&[Virtual]> = values
        .chunk_by(|&a, &b| {
            walked.affinity.web(a) == walked.affinity.web(b) && spans[a.index()].end < spans[b.index()].start
        })
        .collect();
    chains.sort_by_key(|chain| spans[chain[0].index()].start);

    let mut count = 0;
    let mut busy: BinaryHeap<Reverse<(u32, Slot)>> = BinaryHeap::new();
    for chain in chains {
        let (start, end) = (spans[chain[0].index()].start, spans[chain[chain.len() - 1].index()].end);
        let slot = match busy.peek() {
            Some(&Reverse((free_after, slot))) if free_after < start => {
                busy.pop();
                slot
            }
            _ => std::mem::replace(&mut count, busy.len() as u32 + 1),
        };
        busy.push(Reverse((end, slot)));
        chain.iter().for_each(|&value| walked.backings[value] = Backing::Memory(slot));
    }
    add_stores(program, class, walked);
    count
}

fn spans<O: Operation>(program: &Program<O>, liveness: &Liveness) -> Vec<Span> {
    let mut spans = vec![Span { start: u32::MAX, end: 0 }; program.values.len()];
    let mut touch = |value: Virtual, position: u32| {
        let span = &mut spans[value.index()];
        *span = Span { start: span.start.min(position), end: span.end.max(position) };
    };
    let mut live = LiveSet::new(program.values.len());
    let mut position = 0;
    for (index, block) in program.blocks.iter().enumerate() {
        position += 1;
        block.phis.iter().for_each(|phi| touch(phi.def, position));
        for inst in &block.insts {
            position += 2;
            program.uses(inst).iter().for_each(|used| touch(used.value, position - 1));
            program.defs(inst).iter().for_each(|def| touch(def.value, position));
        }
        liveness.live_out(program, index, &mut live);
        live.members().iter().for_each(|it| touch(it.value, position));
    }
    spans
}

/// Also gives the fills their slots.
fn add_stores<O: Operation>(program: &mut Program<O>, class: Class, walked: &Walked<O>) {
    let slot = |program: &Program<O>, value: Virtual| match walked.backings[value] {
        Backing::Memory(slot) if program.class(value) == class => Some(slot),
        _ => None,
    };
    for (block, boundary) in walked.boundaries.iter().enumerate() {
        let insts = std::mem::take(&mut program.blocks[block].insts);
        let mut code = Vec::with_capacity(insts.len());
        // A phi that starts in memory is stored by the edges.
        let is_phi = |value: Virtual| program.blocks[block].phis.iter().any(|phi| phi.def == value);
        let phis = boundary.entry.iter().filter(|&&(value, _)| slot(program, value).is_some() && is_phi(value));
        let mut unstored: Vec<Operand> = phis.map(|&(value, register)| Operand::at(value, register)).collect();
        for mut inst in insts.into_iter().map(Some).chain([None]) {
            for stored in unstored.drain(..) {
                let Some(slot) = slot(program, stored.value) else { continue };
                code.push(Inst::new(&mut program.operands, Action::Spill(slot), &[], &[stored]));
            }
            let Some(inst) = &mut inst else { break };
            match inst.action {
                Action::Target(_) => {
                    unstored.extend(program.defs(inst).iter().map(|def| Operand::at(def.value, def.register)))
                }
                Action::Fill(_) => {
                    inst.action = slot(program, program.defs(inst)[0].value).map_or(inst.action, Action::Fill)
                }
                _ => {}
            }
            code.push(*inst);
        }
        program.blocks[block].insts = code;
    }
}
