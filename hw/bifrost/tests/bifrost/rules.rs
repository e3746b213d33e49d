//! Each static rule refuses a program that breaks it, and lets its corrected twin pass.

use strum::IntoEnumIterator;
use triskel_bifrost::isa::*;

const COMPUTE: Launch = Launch { stage: Stage::Compute, full_occupancy: false, uniform_pairs: 4, waits: 0 };

fn cases() -> impl Iterator<Item = (Rule, Launch, &'static str)> {
    include_str!("rules.txt").split("\n== ").skip(1).map(|case| {
        let (header, program) = case.split_once('\n').unwrap();
        let words: Vec<_> = header.split(' ').collect();
        let fragment =
            Stage::Fragment { forced_early_depth: words.contains(&"early"), blend_shaders: words.contains(&"shaders") };
        let stage = if words.contains(&"fragment") { fragment } else { Stage::Compute };
        (words[0].parse().unwrap(), Launch { stage, full_occupancy: words.contains(&"half"), ..COMPUTE }, program)
    })
}

/// The text with one side of each `{wrong|right}`.
fn version(text: &str, side: usize) -> String {
    let parts = text.split(['{', '}']).enumerate();
    parts.map(|(index, part)| if index % 2 == 1 { part.split('|').nth(side).unwrap() } else { part }).collect()
}

fn verdict(text: &str, launch: Launch) -> Result<(), Violation> {
    let mut program: Program = text.parse().unwrap();
    if !text.contains("message=") {
        program.name_messages();
    }
    check(&program.encode()?, launch).map(drop)
}

#[test]
fn a_broken_rule_is_named_with_its_clause() {
    for (rule, launch, text) in cases() {
        let clause =
            text.lines().filter(|line| line.starts_with("clause")).position(|line| line.starts_with("clause!"));
        let violation = verdict(&version(text, 0), launch).expect_err(text);
        assert_eq!((violation.rule, violation.clause), (rule, clause.unwrap_or(0)), "{text}");
        assert_eq!(verdict(&version(text, 1), launch), Ok(()), "{text}");
    }
}

/// No text assembles to these, so each flips bits of a good clause: the program, the bits, and the rule.
const DAMAGE: [(&str, &[usize], Rule); 11] = [
    // The tag, a reserved bit of the header, and the position of a pair of constants.
    ("nop ; nop", &[4], Rule::Encoding),
    ("nop ; nop", &[83], Rule::Encoding),
    ("mov #0x100 ; nop", &[128], Rule::Encoding),
    ("nop ; nop", &[8 + 35 + 12, 8 + 35 + 15], Rule::Opcode),
    // Mode 0, unequal register fields in the first tuple, a port that is off, and two ports on one register.
    ("nop ; nop", &[8 + 30], Rule::PortEncoding),
    ("r1 = mov r0 ; nop", &[8 + 14], Rule::PortEncoding),
    ("mov r0 ; nop", &[8 + 35], Rule::PortEncoding),
    ("fadd r0, r1 ; nop", &[8 + 25], Rule::PortEncoding),
    // A constant that is not there, a 60-bit offset, and the free zero for an atomic.
    ("mov #0x100 ; nop", &[8 + 5], Rule::Constants),
    ("mov #0x100 ; nop", &[128 + 64], Rule::ConstantModifier),
    ("atomic_one.add r0, r1 ; atomic_send r0, r1, _", &[8 + 35, 8 + 36], Rule::SourceKind),
];

#[test]
fn damaged_bits_are_named() {
    for (tuple, bits, rule) in DAMAGE {
        let mut program: Program = format!("clause: End\n{tuple}").parse().unwrap();
        program.name_messages();
        let mut code = program.encode().unwrap();
        assert!(check(&code, COMPUTE).is_ok(), "{tuple}");
        bits.iter().for_each(|bit| code[bit / 8] ^= 1 << (bit % 8));
        assert_eq!(check(&code, COMPUTE).map(drop).map_err(|violation| violation.rule), Err(rule), "{tuple} {bits:?}");
    }
}

#[test]
fn the_last_clause_needs_its_padding() {
    let code = "clause: End\nnop ; nop".parse::<Program>().unwrap().encode().unwrap();
    assert_eq!(check(&code[..PREFETCH - QUADWORD], COMPUTE).unwrap_err().rule, Rule::ProgramEnd);
}

#[test]
fn the_first_clause_takes_its_waits_from_the_launch() {
    let stage = Stage::Fragment { forced_early_depth: false, blend_shaders: false };
    let test = "clause: End staging=r60\nnop ; r60 = atest r60, r3";
    let rule = |waits| verdict(test, Launch { stage, waits, ..COMPUTE }).map_err(|violation| violation.rule);
    assert_eq!([rule(0), rule(1 << OLDER_DEPTH_SLOT)], [Err(Rule::FixedWaits), Ok(())]);
}

#[test]
fn every_static_rule_has_a_case() {
    let of_the_emulator = [Rule::UniformIndex, Rule::Alignment, Rule::Address, Rule::Descriptor];
    for rule in Rule::iter().filter(|rule| !of_the_emulator.contains(rule)) {
        assert!(cases().any(|case| case.0 == rule) || DAMAGE.iter().any(|case| case.2 == rule), "{rule}");
    }
}
