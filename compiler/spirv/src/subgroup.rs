//! Subgroup operations, in terms of the few that the IR has.

use crate::arithmetic::{Class, Components, Number, as_word, combine, find_highest_bit, find_lowest_bit, fold_loop};
use crate::composite::choose;
use crate::error::Result;
use crate::module::{first, split};
use crate::translator::{Dest, Translator};
use spirv::{BuiltIn, GroupOperation, Op};
use triskel_ir::{Alu, Builder, Builtin, Subgroup, Type, Value};

impl Translator<'_> {
    pub fn op_subgroup(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        use Op::*;
        let ([scope], args) = split(args)?;
        ensure!(self.constant(scope)? == spirv::Scope::Subgroup as u32, "the scope must be Subgroup");
        if let Some((alu, class)) = arithmetic(op) {
            return self.op_scan(alu, class, dest, args);
        }
        match op {
            GroupNonUniformElect | GroupNonUniformAll | GroupNonUniformAny | GroupNonUniformAllEqual => {
                let vote = self.vote(op, args)?;
                self.define_words(dest, Class::Bool, &[vote])
            }
            GroupNonUniformBallot => {
                let condition = self.condition(first::<1>(args)?[0])?;
                let mut ballot = self.ballot(condition);
                ballot.extend(std::iter::repeat_n(self.b.constant(0), 4 - ballot.len()));
                self.define_words(dest, Class::Unsigned, &ballot)
            }
            GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract => {
                let ([ballot], rest) = split(args)?;
                let lane = if op == GroupNonUniformInverseBallot {
                    lane(&mut self.b)
                } else {
                    self.index(first::<1>(rest)?[0])?
                };
                let ballot: [Value; 4] = self.read_array(ballot, Class::Unsigned)?;
                let words = self.config.subgroup_size.div_ceil(32) as usize;
                let is_set = has_lane(&mut self.b, &ballot[..words], lane);
                self.define_words(dest, Class::Bool, &[is_set])
            }
            GroupNonUniformBallotBitCount | GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB => {
                let number = self.inspect_ballot(op, args)?;
                self.define_words(dest, Class::Unsigned, &[number])
            }
            GroupNonUniformBroadcastFirst => self.exchange(dest, args, Subgroup::First, None),
            _ => {
                let source = self.source_lane(op, args)?;
                self.exchange(dest, args, Subgroup::Shuffle, Some(source))
            }
        }
    }

    /// One word of a built-in mask of lanes.
    pub fn lane_mask(&mut self, builtin: BuiltIn, word: u8) -> Result<Value> {
        let (all, b) = (self.all_lanes(word), &mut self.b);
        let own = lane(b);
        let next = b.iadd(own, 1u32);
        let (below, up_to) = (lanes_below(b, own, word, all), lanes_below(b, next, word, all));
        match builtin {
            BuiltIn::SubgroupLtMask => Ok(below),
            BuiltIn::SubgroupLeMask => Ok(up_to),
            BuiltIn::SubgroupEqMask => Ok(b.xor(below, up_to)),
            BuiltIn::SubgroupGeMask => Ok(b.xor(below, all)),
            BuiltIn::SubgroupGtMask => Ok(b.xor(up_to, all)),
            _ => Err(unsupported!("component {word} of the built-in {builtin:?}")),
        }
    }

    /// The lanes that exist, in one word of a mask.
    fn all_lanes(&self, word: u8) -> u32 {
        (((1u128 << self.config.subgroup_size) - 1) >> (32 * word.min(3))) as u32
    }

    /// The words of the mask that can have lanes.
    fn ballot(&mut self, condition: Value) -> Components {
        let words = 0..self.config.subgroup_size.div_ceil(32) as u8;
        words.map(|word| emit(&mut self.b, Subgroup::Ballot(word), &[condition])).collect()
    }

    fn vote(&mut self, op: Op, args: &[u32]) -> Result<Value> {
        if op == Op::GroupNonUniformElect {
            return Ok(emit(&mut self.b, Subgroup::Elect, &[]));
        }
        let [operand] = first(args)?;
        let objection = match op {
            Op::GroupNonUniformAny => return self.condition(operand).map(|x| emit(&mut self.b, Subgroup::Any, &[x])),
            Op::GroupNonUniformAll => self.condition(operand).map(|x| self.b.bnot(x))?,
            _ => {
                let (numbers, differ) = match self.read(operand, Class::Float) {
                    Ok(floats) => (floats, Alu::FNe),
                    Err(_) => (self.read(operand, Class::Raw)?, Alu::INe),
                };
                let b = &mut self.b;
                b.set_exact(true);
                numbers.into_iter().flat_map(Number::words).fold(b.boolean(false), |any, word| {
                    let word = as_word(b, word);
                    let first = emit(b, Subgroup::First, &[word]);
                    let differs = b.alu(differ, &[word, first]);
                    b.bor(any, differs)
                })
            }
        };
        let any = emit(&mut self.b, Subgroup::Any, &[objection]);
        Ok(self.b.bnot(any))
    }

    fn inspect_ballot(&mut self, op: Op, args: &[u32]) -> Result<Value> {
        let counts = op == Op::GroupNonUniformBallotBitCount;
        let [operation, ballot] =
            if counts { first(args)? } else { [GroupOperation::Reduce as u32, first::<1>(args)?[0]] };
        let ballot: [Value; 4] = self.read_array(ballot, Class::Unsigned)?;
        let mut answers = Components::new();
        for word in 0..self.config.subgroup_size.div_ceil(32) as u8 {
            let mask = match GroupOperation::from_u32(operation) {
                Some(GroupOperation::InclusiveScan) => self.lane_mask(BuiltIn::SubgroupLeMask, word)?,
                Some(GroupOperation::ExclusiveScan) => self.lane_mask(BuiltIn::SubgroupLtMask, word)?,
                _ => self.b.constant(self.all_lanes(word)),
            };
            let b = &mut self.b;
            let lanes = b.and(ballot[usize::from(word)], mask);
            let found = match op {
                Op::GroupNonUniformBallotBitCount => b.bitcount(lanes),
                Op::GroupNonUniformBallotFindLSB => find_lowest_bit(b, lanes),
                _ => find_highest_bit(b, lanes),
            };
            // The -1 of an empty word stays as it is, and loses against any lane.
            answers.push(if counts { found } else { b.or(found, 32 * u32::from(word)) });
        }
        let join = match op {
            Op::GroupNonUniformBallotBitCount => Alu::IAdd,
            Op::GroupNonUniformBallotFindLSB => Alu::UMin,
            _ => Alu::SMax,
        };
        Ok(combine(&mut self.b, join, &answers))
    }

    fn source_lane(&mut self, op: Op, args: &[u32]) -> Result<Value> {
        let ([_value, operand], rest) = split(args)?;
        let (operand, own) = (self.index(operand)?, lane(&mut self.b));
        Ok(match op {
            Op::GroupNonUniformShuffleXor => self.b.xor(own, operand),
            Op::GroupNonUniformShuffleUp => self.b.isub(own, operand),
            Op::GroupNonUniformShuffleDown => self.b.iadd(own, operand),
            Op::GroupNonUniformQuadBroadcast => within_cluster(&mut self.b, operand, 4),
            Op::GroupNonUniformQuadSwap => {
                let flipped_bits = self.b.iadd(operand, 1u32);
                self.b.xor(own, flipped_bits)
            }
            Op::GroupNonUniformRotateKHR => {
                let (cluster, ahead) = (self.cluster_size(rest)?, self.b.iadd(own, operand));
                within_cluster(&mut self.b, ahead, cluster)
            }
            _ => operand,
        })
    }

    /// The optional last operand, or else the whole subgroup.
    fn cluster_size(&mut self, args: &[u32]) -> Result<u32> {
        let size = args.first().map_or(Ok(self.config.subgroup_size), |&id| self.constant(id))?;
        ensure!(size.is_power_of_two(), "a cluster size of {size} is not a power of two");
        Ok(size.min(self.config.subgroup_size))
    }

    fn exchange(&mut self, dest: Dest, args: &[u32], op: Subgroup, source: Option<Value>) -> Result {
        let object = self.object_like(first::<1>(args)?[0], dest.ty)?;
        self.number_type(dest.ty)?;
        for index in self.range(object) {
            let word = self.words[index];
            self.words.push(on_word(&mut self.b, word, |b, word| match source {
                Some(source) => emit(b, op, &[word, source]),
                None => emit(b, op, &[word]),
            }));
        }
        self.define_pushed(dest)
    }

    fn op_scan(&mut self, alu: Alu, class: Class, dest: Dest, args: &[u32]) -> Result {
        let ([operation, value], rest) = split(args)?;
        let op = match GroupOperation::from_u32(operation) {
            Some(GroupOperation::Reduce | GroupOperation::ClusteredReduce) => {
                Subgroup::Reduce(alu, self.cluster_size(rest)? as u8)
            }
            Some(GroupOperation::InclusiveScan) => Subgroup::InclusiveScan(alu),
            Some(GroupOperation::ExclusiveScan) => Subgroup::ExclusiveScan(alu),
            _ => return Err(unsupported!("group operation {operation}")),
        };
        let (bits, lanes) = (self.numbers(value, class)?.scalar.bits(), self.config.subgroup_size);
        let active = if bits == 64 { Some(self.b.boolean(true)).map(|always| self.ballot(always)) } else { None };
        // At the top of the word, a narrow integer gets the right identity for a signed minimum or maximum.
        let shift = if class == Class::Signed { 32u32.saturating_sub(bits.into()) } else { 0 };
        self.map(dest, &[value], [class], class, &|b, [x]| match &active {
            _ if op == Subgroup::Reduce(alu, 1) => x,
            Some(active) => scan_wide(b, op, alu, x, active, lanes),
            None if shift > 0 => {
                let raised = b.shl(x.low, shift);
                let scanned = emit(b, op, &[raised]);
                b.sshr(scanned, shift).into()
            }
            None => on_word(b, x.low, |b, word| emit(b, op, &[word])).into(),
        })
    }
}

fn emit(b: &mut Builder, op: Subgroup, args: &[Value]) -> Value {
    let ty = if matches!(op, Subgroup::Elect | Subgroup::Any) { Type::Bool } else { Type::Word };
    b.emit(triskel_ir::Op::Subgroup(op), ty, args)
}

fn lane(b: &mut Builder) -> Value {
    b.emit(triskel_ir::Op::Builtin(Builtin::SubgroupInvocationId), Type::Word, &[])
}

/// Applies an operation on words to a word or a boolean.
fn on_word(b: &mut Builder, value: Value, f: impl FnOnce(&mut Builder, Value) -> Value) -> Value {
    let word = as_word(b, value);
    let result = f(b, word);
    if b.shader().ty(value) == Type::Bool { b.ine(result, 0u32) } else { result }
}

/// One word of the mask of the lanes below `end`.
fn lanes_below(b: &mut Builder, end: Value, word: u8, all: u32) -> Value {
    if all == 0 {
        return b.constant(0);
    }
    let mut count = b.isub(end, 32 * u32::from(word));
    if all == u32::MAX {
        count = b.smax(count, 0u32);
        count = b.smin(count, 32u32);
        return b.ubitextract(all, 0u32, count);
    }
    let bit = b.shl(1u32, count);
    b.isub(bit, 1u32)
}

fn has_lane(b: &mut Builder, ballot: &[Value], lane: Value) -> Value {
    let index = b.ushr(lane, 5u32);
    let word = choose(b, index, ballot.iter().copied());
    let shifted = b.ushr(word, lane);
    let bit = b.and(shifted, 1u32);
    b.ine(bit, 0u32)
}

/// The lane at `place`, modulo the size, in this lane's cluster.
fn within_cluster(b: &mut Builder, place: Value, size: u32) -> Value {
    let own = lane(b);
    let (start, place) = (b.and(own, !(size - 1)), b.and(place, size - 1));
    b.or(start, place)
}

/// A scan or reduction of 64-bit integers: every lane looks at each lane in turn.
fn scan_wide(b: &mut Builder, op: Subgroup, alu: Alu, x: Number, active: &[Value], lanes: u32) -> Number {
    let identity = match alu {
        Alu::IMul => 1,
        Alu::And | Alu::UMin => u64::MAX,
        Alu::SMin => i64::MAX as u64,
        Alu::SMax => i64::MIN as u64,
        _ => 0,
    };
    let (identity, own) = (x.constant_like(b, identity), lane(b));
    let [result] = fold_loop(b, lanes, [identity], |b, [sum], other| {
        let in_reach = match op {
            Subgroup::Reduce(_, cluster) => {
                let difference = b.xor(own, other);
                b.ult(difference, u32::from(cluster))
            }
            Subgroup::InclusiveScan(_) => b.uge(own, other),
            _ => b.ult(other, own),
        };
        let (is_active, theirs) =
            (has_lane(b, active, other), x.map(|word| emit(b, Subgroup::Shuffle, &[word, other])));
        let (counts, larger) = (b.band(in_reach, is_active), sum.apply(b, alu, theirs));
        [Number::select(b, counts, larger, sum)]
    });
    result
}

fn arithmetic(op: Op) -> Option<(Alu, Class)> {
    Some(match op {
        Op::GroupNonUniformIAdd => (Alu::IAdd, Class::Unsigned),
        Op::GroupNonUniformIMul => (Alu::IMul, Class::Unsigned),
        Op::GroupNonUniformUMin => (Alu::UMin, Class::Unsigned),
        Op::GroupNonUniformUMax => (Alu::UMax, Class::Unsigned),
        Op::GroupNonUniformSMin => (Alu::SMin, Class::Signed),
        Op::GroupNonUniformSMax => (Alu::SMax, Class::Signed),
        Op::GroupNonUniformFAdd => (Alu::FAdd, Class::Float),
        Op::GroupNonUniformFMul => (Alu::FMul, Class::Float),
        Op::GroupNonUniformFMin => (Alu::FMin, Class::Float),
        Op::GroupNonUniformFMax => (Alu::FMax, Class::Float),
        Op::GroupNonUniformBitwiseAnd => (Alu::And, Class::Unsigned),
        Op::GroupNonUniformBitwiseOr => (Alu::Or, Class::Unsigned),
        Op::GroupNonUniformBitwiseXor => (Alu::Xor, Class::Unsigned),
        Op::GroupNonUniformLogicalAnd => (Alu::And, Class::Bool),
        Op::GroupNonUniformLogicalOr => (Alu::Or, Class::Bool),
        Op::GroupNonUniformLogicalXor => (Alu::Xor, Class::Bool),
        _ => return None,
    })
}
