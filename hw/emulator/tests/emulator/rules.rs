//! Each hardware rule is reported by name, with the shader and the instruction.

use crate::board::*;
use rand::{Rng, SeedableRng, rngs::SmallRng};
use strum::IntoEnumIterator;
use triskel_emulator::Options;
use triskel_v3d::qpu::{self, Instruction, Launch, Rule};
use triskel_v3d::{Version, dispatch::Dispatch};

fn cases() -> impl Iterator<Item = (Rule, Vec<&'static str>, &'static str)> {
    include_str!("rules.txt").split("\n== ").skip(1).map(|case| {
        let (header, program) = case.split_once('\n').unwrap();
        let words: Vec<_> = header.split(' ').collect();
        (words[0].parse().unwrap(), words, program)
    })
}

#[test]
fn a_broken_rule_loses_the_device() {
    for (rule, words, program) in cases() {
        let threads = if words.contains(&"four") { 4 } else { 2 };
        let dispatch = Dispatch { threads, in_final_section: words.contains(&"final"), ..one_thread() };
        let index = program.lines().position(|line| line.ends_with("# !")).unwrap();
        for version in Version::ALL.into_iter().filter(|version| words.contains(&version.device().name())) {
            let [strict, lax] = [false, true].map(|lax| Board::with(version, Options { lax, ..Options::default() }));
            let run = |board: &Board| board.run(program, &[board.data.address; 8], dispatch);
            let message = run(&strict).expect_err(program);
            let place = format!("compute shader at {:#x}: instruction {index} `", strict.code.address);
            assert!(message.starts_with(&place) && message.contains(&rule.to_string()), "{program}\n{message}");
            assert_eq!(run(&lax).is_ok(), words.contains(&"waived"), "{program}");
        }
    }
}

#[test]
fn every_rule_has_a_case() {
    // No text assembles to a reserved encoding, so that rule has a test of its own.
    for rule in Rule::iter().filter(|&rule| rule != Rule::Encoding) {
        assert!(cases().any(|(tested, ..)| tested == rule), "{rule}");
    }
}

#[test]
fn zeroed_memory_is_no_program() {
    let board = Board::new(Version::V71);
    let message = board.finish(&board.launch(&[], one_thread(), &[]).unwrap()).unwrap_err();
    assert!(message.contains("instruction 0 `0x0000000000000000: reserved opcode` breaks rule encoding"), "{message}");
}

#[test]
fn accumulators_do_not_survive_a_switch_but_flags_do() {
    let board = Board::new(Version::V42);
    let program = "xor.pushz r0, 1, 1\nnop ; nop ; thrsw\nnop\nnop\nnop ; mov.ifna r0, 7\n\
        nop ; mov tmud, r0\nnop ; nop ; ldunifrf.tmua\ntmuwt -";
    board.run(program, &[board.data.address], one_thread()).unwrap();
    assert_eq!(board.words(0, 1), [0xfead_beef]);
}

#[test]
fn unifa_prefetches_a_word() {
    let program = "nop ; nop ; ldunifrf.unifa\nnop\nnop\nnop\nnop ; nop ; ldunifa";
    for (from_end, fits) in [(8, true), (4, false)] {
        let board = Board::new(Version::V71);
        assert_eq!(
            board.run(program, &[board.data.address + Board::DATA_BYTES - from_end], one_thread()).is_ok(),
            fits
        );
    }
}

#[test]
fn a_buffer_that_the_job_does_not_list_is_out_of_reach() {
    let board = Board::new(Version::V42);
    let unlisted = triskel_v3d::uapi::create_buffer(&board.client, 4096).unwrap();
    let message = board.run(LOAD, &[unlisted.address], one_thread()).unwrap_err();
    assert!(message.ends_with(&format!("4 bytes at {:#x} are not within a buffer of this job", unlisted.address)));
}

#[test]
fn a_barrier_needs_every_thread() {
    let barrier = "barrierid syncb ; nop ; thrsw\nnop\nnop";
    let second_skips = format!("shr.pushz -, rf2, -2\nb.na0 +24\nnop\nnop\nnop\n{barrier}");
    let message = Board::new(Version::V42).run(&second_skips, &[], Dispatch::new([1; 3], 32)).unwrap_err();
    assert!(message.ends_with("a thread ended while others wait for it"), "{message}");

    let crowd = Dispatch { workgroups_per_supergroup: 2, batches_per_supergroup: 32, ..Dispatch::new([2, 1, 1], 256) };
    let message = Board::new(Version::V42).run(barrier, &[], crowd).unwrap_err();
    assert!(message.ends_with("a supergroup has 32 threads, and the QPUs hold 16"), "{message}");
}

#[test]
fn the_watchdog_ends_a_hang_but_not_a_long_job() {
    let options = Options { watchdog: 1 << 18, ..Options::default() };
    let message = Board::with(Version::V71, options).run("b -32\nnop\nnop\nnop", &[], one_thread()).unwrap_err();
    assert!(message.contains("hangs"), "{message}");

    let board = Board::with(Version::V71, options);
    let count_down = "nop ; nop ; ldunifrf.rf4\nsub.pushz rf4, rf4, 1\nb.na0 -40\nnop\nnop\nnop";
    board.run(count_down, &[1 << 15], Dispatch::new([20, 1, 1], 16)).unwrap();
    assert_eq!(board.file.gpu().counters().instructions, 20 * (1 + (5 << 15) + 6));
}

/// Random programs that pass the checker, on random descriptors, either finish or fault with a reason.
#[test]
fn no_program_harms_the_emulator() {
    let mut random = SmallRng::seed_from_u64(4);
    for version in Version::ALL.into_iter().cycle().take(300) {
        let board = Board::with(version, Options { watchdog: 1 << 16, lax: true });
        let launch = Launch { threads: 2, in_final_section: false, lax: true };
        let mut code = qpu::assemble(version, END).unwrap();
        while code.len() < 20 {
            let Ok(instruction) = Instruction::decode(version, random.random()) else { continue };
            let longer = [&[instruction.encode(version).unwrap()], &code[..]].concat();
            if qpu::check(version, &longer, launch).is_ok() {
                code = longer;
            }
        }
        let lookup = "nop ; nop ; wrtmuc\nnop ; mov tmut, rf2 ; wrtmuc\nnop ; mov tmub, 1\n";
        let launches = ["tmusf", "tmuslod", "tmuscm", "tmus"][random.random_range(0..4)];
        let lookup = qpu::assemble(version, &format!("{lookup}eidx {launches}\nnop ; nop ; ldtmu.rf9")).unwrap();
        board.code.mapping.write(0, &[if random.random() { &lookup[..] } else { &[] }, &code].concat());
        // Sparse bits are more often defined values. The first word is the texture's address.
        let noise = (0..16).map(|_| random.random::<u32>() & random.random::<u32>() & random.random::<u32>());
        board.data.mapping.write(0, &Vec::from_iter([board.data.address + (1 << 19)].into_iter().chain(noise)));
        let uniforms = [[board.data.address | 1, (board.data.address + 32) | 5], [board.data.address; 2]].concat();
        let outcome = board.finish(&board.launch(&uniforms, one_thread(), &[]).unwrap());
        assert!(outcome.err().is_none_or(|message| message.starts_with("compute shader at")));
    }
}
