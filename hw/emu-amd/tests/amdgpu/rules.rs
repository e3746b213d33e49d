//! Each rule loses the device with its name, and the least that keeps it does not.

use crate::board::{Board, Work};
use strum::IntoEnumIterator;
use triskel_amd::compute::{Resources, ScratchRing};
use triskel_amd::isa::{Isa, Isa::*, Rule};
use triskel_emu::Options;

/// s[0:1] points to zeros, and s[8:15] is the null descriptor. The wave has 512 B of LDS, and 16 B of scratch per lane.
fn run(board: &Board, source: &str) -> Result<(), String> {
    let memory = board.upload(&[]);
    let work = Work {
        resources: Resources::new(board.isa, 32, 26, 512, true),
        scratch: ScratchRing { waves: 1, wave_bytes: 1024 },
        ..board.work(&[&memory.pointer()[..], &[0; 14]].concat())
    };
    board.run(source, &work)
}

/// The shader has a choice in braces: first what breaks the rule, then what keeps it.
const CASES: &[(Rule, Isa, &str)] = &[
    (Rule::Encoding, Gfx9, "{.long 0xffffffff|s_nop 0}"),
    // v_fma_f32 v1, s2, s3, v0 has two reads of the constant bus.
    (Rule::Encoding, Gfx9, ".long 0xd1cb0001, {0x04000602|0x04000402}"),
    (Rule::ProgramEnd, Gfx10Wave32, "s_cbranch_scc1 {-9|0}"),
    (Rule::ProgramEnd, Gfx10Wave32, "{|s_endpgm}; s_code_end"),
    (Rule::RegisterRange, Gfx9, "v_mov_b32 {v32|v31}, 0"),
    (Rule::RegisterRange, Gfx9, "s_mov_b64 vcc, 0; s_mov_b32 {s30|s29}, 0"),
    (Rule::SetRegister, Gfx9, "s_setreg_b32 hwreg(HW_REG_MODE), s2; s_nop {0|1}; s_getreg_b32 s3, hwreg(HW_REG_MODE)"),
    (Rule::ZeroFlag, Gfx9, "v_cmp_eq_u32 vcc, 0, v0; s_nop {3|4}; v_mov_b32 v1, src_vccz"),
    (Rule::LaneSelect, Gfx9, "v_readfirstlane_b32 s2, v0; s_nop {2|3}; v_readlane_b32 s3, v0, s2"),
    (Rule::ScalarToMemory, Gfx9, "v_readfirstlane_b32 s8, v0; s_nop {3|4}; buffer_load_dword v1, off, s[8:11], 0"),
    (Rule::DppSource, Gfx9, "v_mov_b32 v1, 0; s_nop {0|1}; v_mov_b32_dpp v2, v1 row_mirror"),
    (
        Rule::DppSource,
        Gfx9,
        "s_nop 0; top: v_mov_b32_dpp v2, v1 row_mirror; v_mov_b32 v1, 0; {|s_nop 0}; s_cbranch_scc1 top",
    ),
    (Rule::DppExec, Gfx9, "v_cmpx_eq_u32 vcc, 0, v0; s_nop {3|4}; v_mov_b32_dpp v2, v0 row_mirror"),
    (Rule::StoreData, Gfx9, "buffer_store_dwordx3 v[1:3], off, s[8:11], 0; {|s_nop 0}; v_mov_b32 v3, 0"),
    (Rule::M0, Gfx9, "s_mov_b32 m0, 0; {|s_nop 0}; ds_read_addtid_b32 v1"),
    (Rule::DenormAfterAtomic, Gfx10Wave32, "buffer_atomic_fmin v1, off, s[8:11], 0; s_nop {1|2}; s_denorm_mode 0"),
    (
        Rule::ExecBeforeImage,
        Gfx10Wave64,
        "s_mov_b64 exec, -1; {|s_nop 0}; image_sample_d v1, [v1, v3, v5, v7, v9, v11], s[8:15], s[8:11] dmask:1 dim:SQ_RSRC_IMG_2D",
    ),
    (Rule::Clause, Gfx10Wave32, "s_clause {2|1}; s_load_dword s2, s[0:1]; s_load_dword s3, s[0:1]; s_nop 0"),
    (Rule::Wait, Gfx9, "global_load_dword v1, v0, s[0:1]; s_waitcnt {lgkmcnt|vmcnt}(0); v_mov_b32 v2, v1"),
    (
        Rule::Wait,
        Gfx9,
        "global_load_dword v1, v0, s[0:1]; global_store_byte v0, v0, s[0:1]; s_waitcnt vmcnt({2|1}); v_mov_b32 v1, 0",
    ),
    (
        Rule::Wait,
        Gfx10Wave32,
        "global_load_dword v1, v0, s[0:1]; global_store_byte v0, v0, s[0:1]; s_waitcnt vmcnt({1|0}); v_mov_b32 v1, 0",
    ),
    (
        Rule::Wait,
        Gfx10Wave64,
        "s_load_dword s2, s[0:1]; s_load_dword s3, s[0:1]; s_waitcnt lgkmcnt({1|0}); s_mov_b32 s4, s2",
    ),
    (
        Rule::Wait,
        Gfx9,
        "ds_read_b32 v1, v0; {s_load_dword s3, s[0:1]|ds_read_b32 v2, v0}; s_waitcnt lgkmcnt(1); v_mov_b32 v3, v1",
    ),
    (Rule::Wait, Gfx9, "global_load_dword v1, v0, s[0:1]; {ds_read_b32 v1, v0|global_load_dword v1, v0, s[0:1]}"),
    (Rule::Wait, Gfx9, "s_mov_b64 exec, 3; global_load_dword v1, v0, s[0:1]; s_mov_b64 exec, {6|4}; v_mov_b32 v1, 0"),
    (Rule::Address, Gfx9, "global_store_byte v0, v0, s[0:1] offset:{-1|0}"),
    (Rule::Address, Gfx10Wave32, "s_load_dwordx2 s[2:3], s[0:1], {4092|4088}"),
    (Rule::Alignment, Gfx10Wave32, "v_mov_b32 v1, {2|4}; global_atomic_add v1, v0, s[0:1]"),
    (Rule::LdsRange, Gfx9, "ds_write_b8 v0, v0 offset:{449|448}"),
    (Rule::ScratchRange, Gfx9, "s_mov_b64 flat_scratch, s[0:1]; scratch_store_dword off, v0, s2 offset:{16|12}"),
    (Rule::Descriptor, Gfx9, "s_mov_b32 s11, {2|4}; buffer_load_dword v1, off, s[8:11], 0"),
];

#[test]
fn each_rule_is_reported_by_name() {
    assert!(Rule::iter().all(|rule| CASES.iter().any(|case| case.0 == rule)));
    for &(rule, isa, source) in CASES {
        let [before, bad, good, after] = source.split(['{', '|', '}']).collect::<Vec<_>>()[..] else {
            panic!("{source}")
        };
        let board = Board::new(isa);
        assert_eq!(run(&board, &[before, good, after].concat()), Ok(()), "{source}");
        let message = run(&board, &[before, bad, after].concat()).expect_err(source);
        assert!(
            message.contains(&format!("breaks rule {rule}")) && message.contains("compute shader at 0x8000"),
            "{message}"
        );
    }
}

#[test]
fn a_message_names_the_instruction_and_the_register() {
    let message = run(&Board::new(Gfx9), "global_load_dwordx2 v[1:2], v0, s[0:1]; v_not_b32 v3, v2").unwrap_err();
    assert!(
        message.contains("instruction at 0x8 `v_not_b32_e32 v3, v2`") && message.ends_with("v2 is waiting on vmcnt"),
        "{message}"
    );
}

#[test]
fn lax_rules_drop_writes_past_the_lds() {
    let board = Board::with(Gfx9, Options { lax: true, ..Options::default() });
    assert_eq!(run(&board, "ds_write_b32 v0, v0 offset:4000"), Ok(()));
}

#[test]
fn gfx10_prefetches_past_the_code() {
    let board = Board::new(Gfx10Wave32);
    let page = board.upload(&[]);
    page.set(960, &board.assemble(&("s_nop 0;".repeat(20) + "s_endpgm")));
    assert!(board.run_at(page.address + 3840, &board.work(&[0])).unwrap_err().contains("prefetched"));
}

#[test]
fn an_endless_shader_is_ended() {
    let board = Board::with(Gfx9, Options { watchdog: 200_000, ..Options::default() });
    let message = run(&board, "forever: s_branch forever").unwrap_err();
    assert!(message.contains("`s_branch 65535`") && message.contains("has not ended"), "{message}");
}

#[test]
fn random_code_never_meets_a_bug() {
    use rand::{Rng, SeedableRng, rngs::SmallRng};
    use triskel_amd::isa::{Instruction, Op, samples::samples};
    let mut random = SmallRng::seed_from_u64(3);
    for isa in Isa::ALL.into_iter().cycle().take(150) {
        let board = Board::with(isa, Options { watchdog: 1000, lax: true });
        let mut code = Vec::new();
        while code.len() < 40 {
            let op = Op::ALL[random.random_range(0..Op::ALL.len())];
            let mut words = Vec::new();
            let forms = if op.runs_on(isa.generation()) { samples(isa, op) } else { continue };
            forms[random.random_range(0..forms.len())].encode(isa.generation(), &mut words);
            let word = random.random_range(0..words.len());
            words[word] ^= 1 << random.random_range(0..32);
            if Instruction::decode(isa.generation(), &words).is_ok_and(|it| it.validate(isa).is_ok()) {
                code.extend(words);
                [(Op::s_waitcnt, 0), (Op::s_nop, 7)]
                    .iter()
                    .for_each(|&(op, count)| Instruction::control(op, count).encode(isa.generation(), &mut code));
            }
        }
        Instruction::control(Op::s_endpgm, 0).encode(isa.generation(), &mut code);
        let user_data: [u32; 16] = std::array::from_fn(|_| random.random::<u32>() & random.random::<u32>());
        let work = Work { resources: Resources::new(isa, 256, 96, 512, false), ..board.work(&user_data) };
        let outcome = board.run_at(board.upload(&code).address, &work);
        assert!(!outcome.is_err_and(|message| message.contains("bug")), "{isa:?}: {code:08x?}");
    }
}
