//! The encoder, decoder, printer and parser. The rules are tested on the emulator, which runs the checker.

use rand::{Rng, SeedableRng, rngs::SmallRng};
use triskel_v3d::{Version, qpu::*};

#[test]
fn known_words_have_known_text() {
    for line in include_str!("encodings.txt").lines().filter(|line| !line.starts_with('#')) {
        let [version, word, text] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("bad line {line:?}") };
        let version = if version == "4.2" { Version::V42 } else { Version::V71 };
        let word = u64::from_str_radix(word, 16).unwrap();
        assert_eq!(Instruction::decode(version, word).unwrap().to_string(), text);
        assert_eq!(assemble(version, text).unwrap(), [word], "{text}");
    }
}

/// The encoder is free to swap the operands of the ops that their order tells apart.
fn unordered(mut instruction: Instruction) -> Instruction {
    if let Instruction::Alu(Alu { add, .. }) = &mut instruction
        && matches!(add.op, Op::Fadd | Op::Faddnf | Op::Fmin | Op::Fmax)
    {
        if format!("{:?}", add.a) > format!("{:?}", add.b) {
            std::mem::swap(&mut add.a, &mut add.b);
        }
        if add.a == add.b {
            add.op = if matches!(add.op, Op::Fadd | Op::Faddnf) { Op::Fadd } else { Op::Fmin };
        }
    }
    instruction
}

#[test]
fn whatever_decodes_survives_encoding_and_printing() {
    let mut random = SmallRng::seed_from_u64(1);
    for version in Version::ALL {
        let mut decoded = 0;
        for round in 0..100_000 {
            let word = if round % 16 == 0 { random.random::<u64>() >> 8 | 2 << 56 } else { random.random() };
            let Ok(instruction) = Instruction::decode(version, word) else { continue };
            decoded += 1;
            assert_eq!(instruction.to_string().parse::<Instruction>().unwrap(), instruction);
            let again = instruction.encode(version).unwrap_or_else(|error| panic!("{instruction}: {error}"));
            assert_eq!(unordered(Instruction::decode(version, again).unwrap()), unordered(instruction));
        }
        assert!(decoded > 10_000);
    }
}

#[test]
fn what_the_hardware_lacks_is_refused() {
    use {EncodeError::*, Version::*};
    for (version, text, error) in [
        (V42, "add rf0, rf1, rf2 ; fmul rf3, rf1, rf4", Ports),
        (V42, "add rf0, rf1, rf2 ; mov rf3, 1", Ports),
        (V42, "add rf0, 1, 2", Ports),
        (V71, "add rf0, rf1, 1 ; mov rf3, 1", Ports),
        (V42, "mov rf0, rf1", NoSuchOp(Op::Mov)),
        (V71, "add rf0, r1, rf1", NoSuchRegister),
        (V71, "mov recip, rf1", NoSuchRegister),
        (V42, "add rf0, rf1, 1 ; nop ; thrsw", Signals),
        (V42, "nop ; nop ; ldtmu.rf1 ; wrtmuc", Signals),
        (V71, "add.ifa rf0, rf1, rf1 ; nop ; ldtmu.rf1", Conditions),
        (V71, "add.pushz rf0, rf1, rf1 ; sub.pushn rf2, rf1, rf1", Conditions),
        (V71, "add.ifa.pushz rf0, rf1, rf1", Conditions),
        (V71, "ffloor rf0, rf1.abs", Modifiers(Op::Ffloor)),
        (V42, "add rf0.l, rf1, rf1", Modifiers(Op::Add)),
        (V42, "b +4", BranchOffset),
    ] {
        assert_eq!(text.parse::<Instruction>().unwrap().encode(version), Err(error), "{text}");
    }
}

#[test]
fn small_immediates_are_found_by_their_bits() {
    let expected = (0..16).chain(-16..0).map(|n| n as u32).chain((-8..8).map(|n| 2f32.powi(n).to_bits()));
    assert!(SmallImmediate::all().map(SmallImmediate::bits).eq(expected));
    assert!(SmallImmediate::all().all(|immediate| SmallImmediate::new(immediate.bits()) == Some(immediate)));
    for bits in [16, -17i32 as u32, 256f32.to_bits(), 3f32.to_bits(), (-1f32).to_bits(), (1.0 / 512f32).to_bits()] {
        assert_eq!(SmallImmediate::new(bits), None);
    }
}

#[test]
fn the_checker_follows_branches() {
    let check = |target: &str| {
        let end = "nop ; nop ; thrsw\nnop\nnop";
        let text = format!("b.anya {target}\nnop\nnop\nnop ; mov recip, r0\nnop\nnop\nnop ; mov r0, r4\n{end}");
        let launch = Launch { threads: 4, in_final_section: true, lax: false };
        check(Version::V42, &assemble(Version::V42, &text).unwrap(), launch).map_err(|it| (it.rule, it.index))
    };
    assert_eq!(check("+0"), Ok(()));
    assert_eq!(check("+16"), Err((Rule::SfuLatency, 6)));
    assert_eq!(check("-800"), Err((Rule::ProgramEnd, 0)));
}

#[test]
fn rf0_is_at_risk_only_until_the_next_switch() {
    let check = |first_slot: &str| {
        let switch = |last_slot| format!("nop ; nop ; thrsw\nnop\n{last_slot}");
        let (first, second) = (switch(first_slot), switch("nop ; nop ; ldunifrf.rf5"));
        let end = "nop ; nop ; thrsw\nnop ; nop ; thrsw\nnop\nnop ; nop ; thrsw\nnop\nnop";
        let text = format!("nop ; nop ; ldunif ; ldtmu.rf4\n{first}\n{second}\nmov rf6, rf0\n{end}");
        let launch = Launch { threads: 4, in_final_section: false, lax: false };
        check(Version::V71, &assemble(Version::V71, &text).unwrap(), launch).map_err(|it| it.rule)
    };
    assert_eq!(check("nop"), Ok(()));
    assert_eq!(check("nop ; nop ; ldunifrf.rf5"), Err(Rule::Rf0AcrossSwitch));
}
