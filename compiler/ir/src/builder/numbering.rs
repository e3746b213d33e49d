//! Value numbering: finds an equal instruction that has always run by now.
//!
//! Most instructions are the first to use their newest operand. Those are kept beside that operand, which is still
//! in the processor's cache, and only the others go to a hash table.

use super::Builder;
use crate::{Effect, Op, Shader, Type, Value};
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};

impl Builder {
    /// Gives the equal instruction, or else adds this one. Inlined, to be specialised to each kind of operation.
    #[inline(always)]
    pub(super) fn number(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let new = self.shader.insts.next_key();
        let newest = args.iter().copied().max();
        let first_user = newest.and_then(|operand| self.notes[operand].first_user.expand());
        let old = match (newest, first_user) {
            (Some(operand), _) if first_user.is_none_or(|user| is_same(&self.shader, user, op, ty, args)) => {
                let reused = first_user.filter(|&user| self.is_reusable(user, op));
                self.notes[operand].first_user = reused.unwrap_or(new).into();
                reused
            }
            _ => self.look_up(op, ty, args, new),
        };
        let Some(old) = old else { return self.append(op, ty, args) };
        self.shader.insts[old].exact |= self.is_exact(op);
        old
    }

    /// Gives an instruction to reuse, or else enters `new` in the table.
    #[inline(always)]
    fn look_up(&mut self, op: Op, ty: Type, args: &[Value], new: Value) -> Option<Value> {
        let mut hasher = FxHasher::default();
        op.hash(&mut hasher);
        args.iter().for_each(|arg| arg.hash(&mut hasher));
        let hash = hasher.finish() as u32;
        let same = |&(old, old_hash): &(Value, u32)| old_hash == hash && is_same(&self.shader, old, op, ty, args);
        match self.numbered.find(spread(hash), same) {
            Some(&(old, _)) if self.is_reusable(old, op) => return Some(old),
            Some(&stale) => *self.numbered.find_mut(spread(hash), |&entry| entry == stale)? = (new, hash),
            None => _ = self.numbered.insert_unique(spread(hash), (new, hash), |&(_, hash)| spread(hash)),
        }
        None
    }

    #[inline(always)]
    fn is_reusable(&self, value: Value, op: Op) -> bool {
        let (home, block) = (self.notes[value].block, self.current_block());
        home == block || op.effect() != Effect::Convergent && self.dominates(value, block)
    }
}

#[inline(always)]
fn is_same(shader: &Shader, value: Value, op: Op, ty: Type, args: &[Value]) -> bool {
    let same_op = match (op, shader.op(value)) {
        (Op::Alu(new), old) => matches!(old, Op::Alu(old) if old == new),
        (Op::Const(new), old) => matches!(old, Op::Const(old) if old == new),
        (new, old) => new == old,
    };
    same_op && shader.ty(value) == ty && shader.args(value).iter().eq(args)
}

/// The table takes its tag from the top of a hash, and its position from the bottom.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
