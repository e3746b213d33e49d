//! Buffers, LDS, scratch and atomics.

use crate::board::{Board, Work, words};
use triskel_amd::compute::{Resources, ScratchRing};
use triskel_amd::descriptors::{Buffer, Swizzle};
use triskel_amd::{formats::TexelFormat, isa::Isa};
use triskel_gpu::format::{Format, Numeric};

#[test]
fn a_buffer_is_checked_word_by_word() {
    for isa in Isa::ALL {
        let board = Board::new(isa);
        let memory = board.upload(&[10, 11, 12, 13, 14, 15]);
        let descriptor = words(Buffer::bytes(isa.generation(), memory.address, 20).pack(isa.generation()));
        let load = "v_lshlrev_b32 v2, 2, v0; buffer_load_dwordx2 v[2:3], v2, s[4:7], 4 offen; s_waitcnt vmcnt(0); v_lshl_or_b32 v1, v3, 8, v2";
        assert_eq!(board.lanes(load, &descriptor)[..6], [0x0c0b, 0x0d0c, 0x0e0d, 0x0e, 0, 0]);
        let scalar = "s_buffer_load_dwordx2 s[8:9], s[4:7], 16; s_waitcnt lgkmcnt(0); s_lshl4_add_u32 s8, s8, s9; v_mov_b32 v1, s8";
        assert_eq!(board.lanes(scalar, &descriptor)[0], 0xe0);
        board.lanes("v_lshlrev_b32 v2, 2, v0; buffer_store_dword v0, v2, s[4:7], 0 offen offset:8", &descriptor);
        assert_eq!(memory.words(6), [10, 11, 0, 1, 2, 15]);
    }
}

#[test]
fn small_loads_extend_and_keep_the_other_half() {
    for isa in Isa::ALL {
        let board = Board::new(isa);
        let memory = board.upload(&[0x8001_ff02]);
        let load = |op: &str| {
            board.lanes(&format!("v_mov_b32 v1, 0x11112222; global_load_{op} v1, v0, s[4:5]"), &memory.pointer())[1]
        };
        assert_eq!(
            ["sbyte", "ushort", "sbyte_d16", "short_d16_hi"].map(load),
            [0xffff_ffff, 0x01ff, 0x1111_ffff, 0x01ff_2222]
        );
    }
}

#[test]
fn a_texel_buffer_converts_and_is_checked_by_index() {
    for isa in Isa::ALL {
        let (board, generation) = (Board::new(isa), isa.generation());
        let memory = board.upload(&[0x0000_00ff, 0x00ff_0000, 0x00ff_0000]);
        let (format, selects) = TexelFormat::find(Format::new(Numeric::Unorm, "B8G8R8A8")).unwrap();
        let descriptor =
            words(Buffer::texels(generation, memory.address, 2, format, Swizzle(selects)).unwrap().pack(generation));
        assert_eq!(
            board.lanes("buffer_load_format_x v1, v0, s[4:7], 0 idxen", &descriptor)[..3],
            [0, 1f32.to_bits(), 0]
        );
        board.lanes(
            "v_mov_b32 v2, 1.0; v_mov_b32 v3, 0.5; buffer_store_format_xy v[2:3], v0, s[4:7], 0 idxen",
            &descriptor,
        );
        assert_eq!(memory.words(3), [0x00ff_8000, 0x00ff_8000, 0x00ff_0000]);
    }
}

#[test]
fn atomics_add_up_across_workers() {
    for isa in Isa::ALL {
        let board = Board::new(isa);
        let memory = board.upload(&[0, 0, u32::MAX, 0, 7]);
        let source = "v_mov_b32 v1, 0; v_mov_b32 v2, 1; v_mov_b32 v3, 0; global_atomic_add v1, v2, s[0:1];
            global_atomic_add_x2 v1, v[2:3], s[0:1] offset:8; v_mov_b32 v3, 7; global_atomic_cmpswap v1, v[2:3], s[0:1] offset:16";
        board.run(source, &Work { groups: 500, invocations: 100, ..board.work(&memory.pointer()) }).unwrap();
        assert_eq!(memory.words(5), [50_000, 0, 49_999, 1, 1]);
        assert_eq!(board.file.gpu().counters().instructions, 500 * 100u64.div_ceil(isa.lanes().into()) * 8);
    }
}

#[test]
fn waves_meet_at_a_barrier_and_share_lds() {
    for isa in Isa::ALL {
        let source = "v_lshlrev_b32 v2, 2, v0; ds_write2st64_b32 v2, v0, v2 offset1:4; s_waitcnt lgkmcnt(0); s_barrier;
            v_xor_b32 v2, 0x3fc, v2; ds_read2st64_b32 v[2:3], v2 offset1:4; s_waitcnt lgkmcnt(0); v_lshl_or_b32 v1, v3, 16, v2";
        let got =
            Board::new(isa).lanes_with(source, &[], |work| (work.invocations, work.resources.lds_bytes) = (256, 2048));
        assert_eq!(got, Vec::from_iter((0..256).rev().map(|other| other << 18 | other)));
    }
}

#[test]
fn scratch_is_private_to_each_lane() {
    for isa in Isa::ALL {
        let board = Board::new(isa);
        let ring = board.upload(&[0; 1024]);
        let set = isa.generation().pick(
            "s_mov_b64 flat_scratch, s[4:5]",
            "s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s4; s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s5",
        );
        let source = format!(
            "s_add_u32 s4, s4, s7; {set}; v_not_b32 v2, v0; v_mov_b32 v3, v0; scratch_store_dwordx2 off, v[2:3], s2 offset:4;
            s_barrier; v_mov_b32 v4, 7; scratch_load_ushort v1, v4, off"
        );
        let got = board.lanes_with(&source, &ring.pointer(), |work| {
            (work.invocations, work.resources) = (128, Resources::new(isa, 8, 16, 0, true));
            work.scratch = ScratchRing { waves: 4, wave_bytes: 1024 };
        });
        assert_eq!(got, Vec::from_iter((0..128).map(|lane| lane << 8 | 0xff)));
    }
}
