//! What the ALUs compute, within a lane and across lanes.

use crate::board::Board;
use triskel_amd::isa::Isa;

fn number(text: &str) -> u32 {
    if text.contains('.') { text.parse::<f32>().unwrap().to_bits() } else { u32::from_str_radix(text, 16).unwrap() }
}

#[test]
fn instructions_give_the_listed_results() {
    let cases = include_str!("arithmetic.txt").lines().filter(|line| line.starts_with(['9', '1']));
    for isa in Isa::ALL {
        let own = |line: &&str| line[..4].split(' ').any(|generation| generation == isa.generation().pick("9", "10"));
        let (lines, mut source, mut expected): (Vec<&str>, _, _) =
            (cases.clone().filter(own).collect(), String::new(), Vec::new());
        for (index, line) in lines.iter().enumerate() {
            let [result, inputs, instructions] = line[6..].rsplitn(3, '|').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            for (register, input) in (4..).zip(inputs.split_whitespace().map(number)) {
                source += &format!("s_mov_b32 s{register}, {input:#x}; v_mov_b32 v{register}, {input:#x};");
            }
            source += "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 8), 0xc0; v_mov_b32 v1, 0xaaaabbbb; s_nop 1;";
            source += &instructions
                .replace("=scc", "s_cselect_b32 s10, 1, 0; =s10")
                .replace("=s10", "v_mov_b32 v1, s10")
                .replace("=vcc", "v_cndmask_b32 v1, 0, 1, VCC");
            source += &format!("; v_mov_b32 v9, {}; global_store_dword v9, v1, s[0:1];", 4 * index);
            expected.push(number(result.trim()));
        }
        let board = Board::new(isa);
        let output = board.upload(&[]);
        board.run(&source, &board.work(&output.pointer())).unwrap();
        let results = lines.iter().zip(expected).zip(output.words(lines.len()));
        let wrong: Vec<_> = results
            .filter(|((_, expected), got)| expected != got)
            .map(|((line, _), got)| format!("{line}: {got:x}"))
            .collect();
        assert!(wrong.is_empty(), "{isa:?}:\n{}", wrong.join("\n"));
    }
}

/// v1 starts as 99.
#[track_caller]
fn check_lanes(isas: &[Isa], source: &str, expected: impl Fn(u32) -> u32) {
    for &isa in isas {
        let got = Board::new(isa).lanes(&format!("v_mov_b32 v1, 99; s_nop 4; {source}"), &[]);
        assert_eq!(got, Vec::from_iter((0..isa.lanes()).map(&expected)), "{isa:?}: {source}");
    }
}

const GFX10: [Isa; 2] = [Isa::Gfx10Wave32, Isa::Gfx10Wave64];

#[test]
fn exec_masks_lanes() {
    let branches = "v_cmp_gt_u32 VCC, 20, v0; s_and_saveexec_MASK VCC, VCC; v_mov_b32 v1, 1; s_andn2_MASK EXEC, VCC, EXEC; v_not_b32 v1, v0";
    check_lanes(&Isa::ALL, branches, |lane| if lane < 20 { 1 } else { !lane });
    check_lanes(&GFX10, "v_cmpx_le_u32 17, v0; v_readfirstlane_b32 s8, v0; v_mov_b32 v1, s8", |lane| {
        if lane < 17 { 99 } else { 17 }
    });
    check_lanes(&Isa::ALL, "v_mbcnt_lo_u32_b32 v1, -1, 0; v_mbcnt_hi_u32_b32 v1, 1, v1", |lane| lane.min(33));
    check_lanes(
        &Isa::ALL,
        "v_readlane_b32 s8, v0, 30; v_writelane_b32 v1, s8, 2",
        |lane| if lane == 2 { 30 } else { 99 },
    );
}

#[test]
fn dpp_moves_lanes() {
    check_lanes(&Isa::ALL, "v_mov_b32_dpp v1, v0 quad_perm:[3,2,1,0]", |lane| lane ^ 3);
    check_lanes(&Isa::ALL, "v_mov_b32_dpp v1, v0 row_shr:2", |lane| if lane % 16 < 2 { 99 } else { lane - 2 });
    let masked = "v_mov_b32_dpp v1, v0 row_shl:1 row_mask:0x2 bank_mask:0x8 bound_ctrl:1";
    check_lanes(&Isa::ALL, masked, |lane| [29, 30, 31, 0].get(lane.wrapping_sub(28) as usize).copied().unwrap_or(99));
    check_lanes(&[Isa::Gfx9], "v_mov_b32_dpp v1, v0 row_bcast:15 row_mask:0xa", |lane| {
        [99, 15, 99, 47][lane as usize / 16]
    });
    check_lanes(&GFX10, "v_mov_b32_dpp v1, v0 dpp8:[1,1,1,1,7,7,7,7]", |lane| {
        lane & !7 | if lane & 4 == 0 { 1 } else { 7 }
    });
    check_lanes(&GFX10, "v_permlanex16_b32 v1, v0, -1, 0", |lane| lane & !15 ^ 16 | if lane & 8 == 0 { 15 } else { 0 });
}

#[test]
fn the_lds_crossbar_moves_lanes() {
    check_lanes(&Isa::ALL, "ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,4)", |lane| lane ^ 4);
    let next = "v_lshlrev_b32 v2, 2, v0; ds_bpermute_b32 v1, v2, v0 offset:4";
    check_lanes(&[Isa::Gfx9], next, |lane| (lane + 1) % 64);
    check_lanes(&GFX10, next, |lane| lane & 32 | (lane + 1) & 31);
    check_lanes(&[Isa::Gfx9], &next.replace("bpermute", "permute"), |lane| (lane + 63) % 64);
}

#[test]
fn both_halves_of_a_wave_see_a_shared_vgpr() {
    let source = "v_mov_b32_dpp v64, v0 quad_perm:[0,1,2,3] row_mask:0xc; v_mov_b32 v1, v64";
    let got = Board::new(Isa::Gfx10Wave64).lanes_with(source, &[], |work| work.shared_vgprs = 8);
    assert_eq!(got, Vec::from_iter((0..64).map(|lane| lane | 32)));
}

#[test]
fn a_computed_jump_goes_back_into_the_shader() {
    let source = "again: v_lshlrev_b32 v1, 1, v1; v_cmp_lt_u32 VCC, 500, v1; s_cbranch_vccnz out;
        s_getpc_b64 s[8:9]; here: s_add_u32 s8, s8, again-here; s_addc_u32 s9, s9, -1; s_setpc_b64 s[8:9]; out: s_nop 0";
    check_lanes(&Isa::ALL, source, |_| 99 * 8);
}
