//! Subgroup operations, from a ballot and a permutation.

use super::{Lowerer, Template};
use crate::LANES;
use triskel_bifrost::isa::Op;
use triskel_ir::{Builder, Builtin, Effect, Subgroup, Value};
use triskel_opt::expand;

impl Lowerer<'_> {
    pub fn subgroup(&mut self, b: &mut Builder, op: Subgroup, args: &[Value]) -> Value {
        match op {
            Subgroup::Ballot(1..) => b.constant(0),
            Subgroup::Ballot(0) => self.ballot(b, args[0]),
            Subgroup::Any => {
                let votes = self.ballot(b, args[0]);
                b.ine(votes, 0u32)
            }
            Subgroup::Shuffle => self.shuffle(b, args[0], args[1]),
            Subgroup::Elect => {
                let (first, lane) = (self.first_lane(b), self.builtin(b, Builtin::SubgroupInvocationId));
                b.ieq(first, lane)
            }
            Subgroup::First => {
                let first = self.first_lane(b);
                self.shuffle(b, args[0], first)
            }
            Subgroup::Reduce(..) | Subgroup::InclusiveScan(_) | Subgroup::ExclusiveScan(_) => {
                let (active, lane) = (self.active_lanes(b), self.builtin(b, Builtin::SubgroupInvocationId));
                expand::scan(b, op, args[0], lane, active, LANES, |b, word, from| self.shuffle(b, word, from))
            }
        }
    }

    fn ballot(&mut self, b: &mut Builder, vote: Value) -> Value {
        self.emit(b, Template::new(Op::Ballot, 1), Effect::Convergent, &[vote])
    }

    fn active_lanes(&mut self, b: &mut Builder) -> Value {
        let always = b.boolean(true);
        self.ballot(b, always)
    }

    fn first_lane(&mut self, b: &mut Builder) -> Value {
        let active = self.active_lanes(b);
        let reversed = b.bitreverse(active);
        b.leadingzeros(reversed)
    }

    fn shuffle(&mut self, b: &mut Builder, word: Value, from: Value) -> Value {
        if b.shader().op(word).floats() {
            return word;
        }
        self.emit(b, Template::new(Op::Permute, 1), Effect::Convergent, &[word, from])
    }
}
