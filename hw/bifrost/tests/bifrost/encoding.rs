//! Words, clauses and text each come back as they went in.

use rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};
use std::collections::HashSet;
use strum::IntoEnumIterator;
use triskel_bifrost::isa::Selector::{FauHigh, FauLow, Port0, Port1};
use triskel_bifrost::isa::*;

#[test]
fn a_word_that_decodes_encodes_to_itself() {
    let mut random = SmallRng::seed_from_u64(1);
    let mut seen = HashSet::new();
    // Above the first selector, every word is tried, except in the large ranges that are all `fma`.
    let words = |range: std::ops::Range<u32>| range.step_by(8);
    let fma =
        [0x27_f000..0x34_0000, 0x6e_0000..0x74_0000].into_iter().flat_map(words).chain((0..1 << 23).step_by(8 * 61));
    let fma = fma.map(|word| (Unit::Fma, word)).chain([(Unit::Fma, 0x70_1963)]);
    let add = words(0..1 << 20).chain([0x3d964, 0xd7874, 0x6fe34, 0x538c3, 0x53803]).map(|word| (Unit::Add, word));
    for (unit, word) in fma.chain(add) {
        for word in [word, word | random.random_range(1..8)] {
            if let Some((operation, selectors)) = Operation::decode(unit, word) {
                assert_eq!(operation.encode(unit, selectors), Some(word), "{operation:?} from {word:#x}");
                seen.insert(operation.op);
            }
        }
    }
    assert_eq!(Vec::from_iter(Op::iter().filter(|op| !seen.contains(op))), []);
}

#[test]
fn sources_change_places_where_only_that_can_be_encoded() {
    let through = |unit, operation: Operation, selectors| Operation::decode(unit, operation.encode(unit, selectors)?);
    let (forward, backward) = ([Port0, Port1, Port0, Port0], [Port1, Port0, Port0, Port0]);
    assert_eq!(
        through(Unit::Add, Op::Icmp.with(Condition::Lt), forward),
        Some((Op::Icmp.with(Condition::Gt), backward))
    );
    assert_eq!(
        through(Unit::Add, Op::Ibranch.with(Condition::Le | Flag::Unsigned), forward),
        Some((Op::Ibranch.with(Condition::Ge | Flag::Unsigned), backward))
    );
    assert_eq!(
        through(Unit::Fma, Op::Iselect.with(Condition::Ne), [Port0, Port1, FauLow, FauHigh]),
        Some((Op::Iselect.with(Condition::Eq), [Port0, Port1, FauHigh, FauLow]))
    );
    let both = Op::Fadd16.with(abs(0) | abs(1));
    assert_eq!(through(Unit::Fma, both, forward), Some((both, backward)));
    assert_eq!(through(Unit::Fma, both, [Port0; 4]), None);
    assert_eq!(through(Unit::Add, both, [Port0; 4]), Some((both, [Port0; 4])));
}

/// The bits are worked out by hand from the layouts of the register block, the header and the first quadword.
#[test]
fn a_clause_has_the_documented_bits() {
    let program: Program = "clause: End\n r5 = mov r33 ; nop".parse().unwrap();
    // Port 0 reads r33 and port 1 is off; mode 17 writes FMA's result to r5.
    let block = 5 << 8 | 5 << 14 | 1 << 20 | (9 << 2 | 1) << 25;
    let tuple: u128 = block | 0x70_1968 << 35 | 0x3_d964 << 58;
    let quadword = 0x48 | tuple >> 75 | (tuple & ((1 << 75) - 1)) << 8;
    let code = program.encode().unwrap();
    assert_eq!((code.len(), &code[..QUADWORD]), (PREFETCH, &quadword.to_le_bytes()[..]));
}

#[test]
fn constants_that_differ_in_their_low_bits_share_a_slot() {
    let size = |constants: &[u32]| {
        let tuples: String = constants.iter().map(|constant| format!("nop ; mov #{constant}\n")).collect();
        format!("clause: End\n{tuples}").parse::<Program>().unwrap().clauses[0].place().unwrap().size() / QUADWORD
    };
    assert_eq!(size(&[1, 2, 3, 15, 0x1234, 0x1234, 0, 7]), 6);
    assert_eq!(size(&[1, 2, 3, 16, 0x1234, 0x1234, 0, 7]), 7);
}

fn random_instruction(random: &mut SmallRng, unit: Unit) -> Instruction {
    let operation = loop {
        let word = random.random_range(0..if unit == Unit::Fma { 1 << 23 } else { 1 << 20 });
        match Operation::decode(unit, word) {
            Some((operation, _)) if operation.op.class() == Class::Alu => break operation,
            _ => {}
        }
    };
    let mut instruction = Instruction::new(operation, &[]);
    for source in &mut instruction.sources[..operation.op.source_count()] {
        let choices = [
            Source::Register(random.random_range(0..64)),
            Source::Constant(random.random()),
            Source::Constant(random.random_range(0..20)),
            Source::Uniform(random.random()),
            Source::Special { value: Special::LaneId, high: random.random() },
            Source::PreviousFma,
            Source::PreviousAdd,
            Source::Fma,
        ];
        *source = *choices.choose(random).unwrap();
    }
    let part = *[Part::Whole, Part::Whole, Part::Low, Part::High].choose(random).unwrap();
    Instruction {
        dest: random.random_bool(0.6).then(|| Dest { register: random.random_range(0..64), part }),
        ..instruction
    }
}

/// A clause that can be encoded, and that may branch to any of `clauses`.
fn random_clause(random: &mut SmallRng, clauses: usize) -> Clause {
    let header =
        Header { flow: Flow::Reconverge, waits: random.random(), prefetch: random.random(), ..Header::default() };
    let mut clause = Clause { header, ..Clause::default() };
    let encodes = |clause: &Clause| clause.place().and_then(|placed| placed.encode(&mut Vec::new())).is_ok();
    let length = random.random_range(1..=MAX_TUPLES);
    // Seven tuples with six constants have no room for an eighth, so the tries are counted.
    for _ in 0..500 {
        let [fma, add] = [Unit::Fma, Unit::Add].map(|unit| random_instruction(random, unit));
        clause.tuples.push(Tuple { fma, add });
        if !encodes(&clause) {
            clause.tuples.pop();
        } else if clause.tuples.len() == length {
            break;
        }
    }
    let mut branching = Clause { target: random.random_range(0..clauses), ..clause.clone() };
    let branch = Instruction::new(Op::IbranchZero.with(Condition::Eq), &[Source::PreviousAdd, Source::Target]);
    branching.tuples.last_mut().unwrap().add = branch;
    if encodes(&branching) && random.random() { branching } else { clause }
}

#[test]
fn random_programs_survive_encoding_and_printing() {
    let mut random = SmallRng::seed_from_u64(2);
    for _ in 0..100 {
        let mut program = Program { clauses: (0..12).map(|_| random_clause(&mut random, 13)).collect() };
        program.clauses.push(Clause { tuples: [Tuple::NOP].into_iter().collect(), ..Clause::default() });
        let code = program.encode().unwrap();
        let (decoded, size) = Program::decode(&code).unwrap();
        assert_eq!((decoded.clauses.len(), size + PREFETCH - QUADWORD), (13, code.len()));
        for (clause, decoded) in program.clauses.iter().zip(&decoded.clauses) {
            assert!(clause.same_meaning(decoded), "{clause}\nbecame\n{decoded}");
        }
        assert_eq!(program.to_string().parse::<Program>().unwrap(), program);
    }
}

#[test]
fn damaged_code_is_refused_or_read_without_a_panic() {
    let mut random = SmallRng::seed_from_u64(3);
    let launch = Launch { stage: Stage::Compute, full_occupancy: false, uniform_pairs: 127, waits: 0 };
    let mut refused = 0;
    for _ in 0..300 {
        let mut clause = random_clause(&mut random, 1);
        clause.header.flow = Flow::End;
        let size = clause.place().unwrap().size();
        let code = Program { clauses: vec![clause] }.encode().unwrap();
        for _ in 0..30 {
            let mut damaged = code.clone();
            damaged[random.random_range(0..size)] ^= 1 << random.random_range(0..8);
            refused += usize::from(Program::decode(&damaged).is_err());
            assert!(check(&damaged, launch).err().is_none_or(|violation| violation.to_string().starts_with("clause")));
        }
    }
    assert!(refused > 1000, "{refused}");
}
