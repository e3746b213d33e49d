//! Removes the instructions whose results nothing reads, because all their users folded them in.

use crate::machine::Op;
use cranelift_entity::EntityRef;
use triskel_backend::machine::{Inst, Program};

pub fn prune(program: &mut Program<Op>) {
    let Program { blocks, operands, values } = program;
    let mut needed = vec![false; values.len()];
    for arg in blocks.iter().flat_map(|block| &block.phis).flat_map(|phi| phi.args.iter().flatten()) {
        needed[arg.index()] = true;
    }
    let mut keep = |inst: &Inst<Op>| {
        let kept = inst.traits().writes != 0 || operands[inst.defs()].iter().any(|def| needed[def.value.index()]);
        if kept {
            operands[inst.uses()].iter().for_each(|used| needed[used.value.index()] = true);
        }
        kept
    };
    for block in blocks.iter_mut().rev() {
        block.insts.reverse();
        block.insts.retain(&mut keep);
        block.insts.reverse();
    }
}
