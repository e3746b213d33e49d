//! The set of divergent values, kept closed under data flow.

use super::Structure;
use cranelift_entity::EntityRef;
use triskel_ir::{AccessFlags, Block, Builtin, ImageFlags, Op, Shader, Space, Subgroup, Value};

pub struct Divergence {
    divergent: Vec<bool>,
    /// The users of value `v` are `users[first_user[v]..first_user[v + 1]]`.
    first_user: Vec<u32>,
    users: Vec<Value>,
    stack: Vec<Value>,
}

impl Divergence {
    /// Starts from the values that differ by lane whatever their operands.
    pub fn new(shader: &Shader) -> Divergence {
        Divergence::ignoring(shader, |_| 0)
    }

    /// As `new`, but the first few operands of some operations have no bearing on their results.
    pub fn ignoring(shader: &Shader, ignored: impl Fn(Op) -> usize) -> Divergence {
        let args = |user: Value| &shader.args(user)[ignored(shader.op(user))..];
        let values = || shader.blocks.values().flat_map(|data| &data.phis).chain(&shader.order).copied();
        let mut first_user = vec![0u32; shader.insts.len() + 1];
        values().flat_map(args).for_each(|arg| first_user[arg.index()] += 1);
        let mut total = 0;
        for end in &mut first_user {
            total += *end;
            *end = total;
        }
        let mut users = vec![Value::new(0); total as usize];
        for user in values() {
            for arg in args(user) {
                first_user[arg.index()] -= 1;
                users[first_user[arg.index()] as usize] = user;
            }
        }
        let mut divergence =
            Divergence { divergent: vec![false; shader.insts.len()], first_user, users, stack: vec![] };
        for &value in shader.order.iter().filter(|&&value| differs_by_lane(shader.op(value))) {
            divergence.spread(shader, value);
        }
        divergence
    }

    pub fn contains(&self, value: Value) -> bool {
        self.divergent[value.index()]
    }

    /// Adds `value` and all that depends on it.
    pub fn spread(&mut self, shader: &Shader, value: Value) {
        self.stack.push(value);
        while let Some(value) = self.stack.pop() {
            if !self.contains(value) && !agrees_across_lanes(shader.op(value)) {
                self.divergent[value.index()] = true;
                let users = self.user_range(value);
                self.stack.extend_from_slice(&self.users[users]);
            }
        }
    }

    /// As `spread`, even for an operation on which active lanes agree.
    pub fn force(&mut self, shader: &Shader, value: Value) {
        self.divergent[value.index()] = true;
        self.user_range(value).for_each(|index| self.spread(shader, self.users[index]));
    }

    /// Adds the users, after a loop, of values from inside it: each lane holds those of its own last iteration.
    pub fn spread_past_loop(&mut self, shader: &Shader, structure: &Structure, header: Block) {
        let blocks = (header.index()..).map(Block::new).take_while(|&block| structure.contains(header, block));
        for &value in blocks.flat_map(|block| shader.blocks[block].phis.iter().chain(shader.body(block))) {
            if self.contains(value) {
                continue;
            }
            for index in self.user_range(value) {
                let user = self.users[index];
                if structure.home(user).is_some_and(|home| !structure.contains(header, home)) {
                    self.spread(shader, user);
                }
            }
        }
    }

    fn user_range(&self, value: Value) -> std::ops::Range<usize> {
        self.first_user[value.index()] as usize..self.first_user[value.index() + 1] as usize
    }
}

/// Whether lanes may get different results from the same operands.
fn differs_by_lane(op: Op) -> bool {
    match op {
        Op::Builtin(builtin) => {
            !matches!(builtin, Builtin::WorkgroupId(_) | Builtin::NumWorkgroups(_) | Builtin::SubgroupId)
        }
        // Another workgroup's store may land between two lanes' reads of one volatile word.
        Op::Load(access) => access.space == Space::Scratch || access.flags.contains(AccessFlags::VOLATILE),
        Op::Atomic(..) | Op::LoadLocal(_) => true,
        Op::Image(image) => image.writes() || image.flags.contains(ImageFlags::VOLATILE),
        Op::Subgroup(Subgroup::Shuffle) => false,
        Op::Subgroup(_) => !agrees_across_lanes(op),
        Op::Native(native) => native.divergent,
        _ => false,
    }
}

/// Whether lanes get one result from different operands.
fn agrees_across_lanes(op: Op) -> bool {
    matches!(op, Op::Subgroup(Subgroup::Any | Subgroup::Ballot(_) | Subgroup::First))
}

#[cfg(test)]
mod tests {
    use super::*;
    use triskel_ir::{Access, Builder, Type};

    #[test]
    fn lanes_agree_on_one_word_unless_it_is_volatile() {
        let mut b = Builder::new();
        let address = [b.constant(0), b.parameter(0)];
        let loads = [AccessFlags::empty(), AccessFlags::VOLATILE]
            .map(|flags| b.emit(Op::Load(Access { flags, ..Access::word(Space::Global) }), Type::Word, &address));
        let divergence = Divergence::new(b.shader());
        assert_eq!(loads.map(|load| divergence.contains(load)), [false, true]);
    }
}
