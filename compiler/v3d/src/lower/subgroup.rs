//! Subgroup operations, from a shuffle and a ballot. 7.1 has both; on 4.2 they go through a word of scratch.

use super::Lowerer;
use super::memory::general;
use crate::LANES;
use crate::native::Code;
use triskel_ir::{Access, AccessFlags, Builder, Op, Space, Subgroup, Type, Value};
use triskel_opt::expand;
use triskel_v3d::Version;
use triskel_v3d::tmu::{AccessType, TmuOp};

impl Lowerer<'_> {
    pub fn subgroup(&mut self, b: &mut Builder, op: Subgroup, args: &[Value]) -> Value {
        match op {
            Subgroup::Elect => b.emit(Op::Subgroup(op), Type::Bool, &[]),
            Subgroup::Ballot(1..) => b.constant(0),
            Subgroup::Ballot(0) => self.ballot(b, args[0]),
            Subgroup::Any => {
                let votes = self.ballot(b, args[0]);
                b.ine(votes, 0u32)
            }
            Subgroup::Shuffle => self.shuffle(b, args[0], args[1]),
            Subgroup::First if self.version == Version::V71 => b.emit(Op::Subgroup(op), Type::Word, args),
            Subgroup::First => {
                let first = self.subgroup(b, Subgroup::Elect, &[]);
                let own = b.select(first, args[0], 0u32);
                self.or_across(b, own)
            }
            Subgroup::Reduce(..) | Subgroup::InclusiveScan(_) | Subgroup::ExclusiveScan(_) => {
                let (always, lane) = (b.boolean(true), Code::Eidx.emit(b, &[]));
                let active = self.ballot(b, always);
                expand::scan(b, op, args[0], lane, active, LANES, |b, word, from| self.shuffle(b, word, from))
            }
        }
    }

    fn ballot(&mut self, b: &mut Builder, mut vote: Value) -> Value {
        if self.version == Version::V42 {
            let lane = Code::Eidx.emit(b, &[]);
            let bit = b.shl(1u32, lane);
            let own = b.select(vote, bit, 0u32);
            return self.or_across(b, own);
        }
        if !b.shader().interface.invocations().is_multiple_of(LANES) {
            let coverage = Code::Msf.emit(b, &[]);
            let real = b.ine(coverage, 0u32);
            vote = b.band(vote, real);
        }
        b.emit(Op::Subgroup(Subgroup::Ballot(0)), Type::Word, &[vote])
    }

    fn shuffle(&mut self, b: &mut Builder, word: Value, from: Value) -> Value {
        if self.version == Version::V71 {
            return b.emit(Op::Subgroup(Subgroup::Shuffle), Type::Word, &[word, from]);
        }
        let (lane, from) = (Code::Eidx.emit(b, &[]), b.and(from, LANES - 1));
        let [own, other] = [lane, from].map(|lane| self.exchange_address(b, lane));
        self.write(b, Space::Scratch, general(TmuOp::Regular, AccessType::Word, 1), &[word], own);
        self.read_exchange(b, other)
    }

    /// The bitwise or of a word over the active lanes, by an atomic on one address.
    fn or_across(&mut self, b: &mut Builder, word: Value) -> Value {
        let zero = b.constant(0);
        let address = self.exchange_address(b, zero);
        self.write(b, Space::Scratch, general(TmuOp::Regular, AccessType::Word, 1), &[zero], address);
        let atomic = super::Lookup { results: 1, ..general(TmuOp::Or, AccessType::Word, 1) };
        self.write(b, Space::Scratch, atomic, &[word], address);
        self.read_exchange(b, address)
    }

    fn exchange_address(&mut self, b: &mut Builder, lane: Value) -> Value {
        let offset = *self.exchange.get_or_insert_with(|| {
            let bytes = &mut b.interface_mut().scratch_bytes;
            std::mem::replace(bytes, bytes.next_multiple_of(4) + 4).next_multiple_of(4)
        });
        let zero = b.constant(0);
        self.scratch_address(b, lane, zero, offset)
    }

    fn read_exchange(&mut self, b: &mut Builder, address: Value) -> Value {
        self.load_from(b, Access { flags: AccessFlags::VOLATILE, ..Access::word(Space::Scratch) }, address)
    }
}
