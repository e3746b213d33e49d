//! The table of instructions.
//!
//! A row is `name [results] [sources] GFX9 GFX10 TRAITS => access, "name on GFX10";`, where `_` stands for the opcode
//! of an instruction that a generation lacks. The vector ALU's opcodes are those of VOP3. A row with variants gives
//! the opcode of variant 0.

use super::ops::{
    Access::{self, Atomic, Load, Store},
    Atomic::*,
    Format,
    Half::*,
    Piece::{I8, I16, Pair, Texel, U8, U16, Words},
    Row, Traits, Type,
};

macro_rules! ops {
    (@opcode _) => { None };
    (@opcode $opcode:literal) => { Some($opcode) };
    (@first $first:expr $(, $fallback:expr)?) => { $first };
    ($($format:ident {$(
        $(#[$doc:meta])*
        $name:ident [$($result:ident)*] [$($source:ident)*] $gfx9:tt $gfx10:tt $($traits:ident)*
        $(=> $access:expr)? $(, $renamed:literal)?;
    )*})*) => {
        /// An operation, spelt as in the manual of GFX9 if it exists there.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u16)]
        pub enum Op {
            $($($(#[$doc])* $name,)*)*
        }

        impl Op {
            /// Every op, at the index that is its value.
            pub const ALL: &[Op] = &[$($(Op::$name,)*)*];
        }

        pub(super) static ROWS: [Row; Op::ALL.len()] = [$($(Row {
            names: [stringify!($name), ops!(@first $($renamed,)? stringify!($name))],
            format: Format::$format,
            results: &[$(Type::$result),*],
            sources: &[$(Type::$source),*],
            opcodes: [ops!(@opcode $gfx9), ops!(@opcode $gfx10)],
            traits: Traits::empty()$(.union(Traits::$traits))*,
            access: ops!(@first $($access,)? Access::None),
        },)*)*];
    };
}

ops! {
    Sop2 {
        /// SCC is the carry.
        s_add_u32          [I32] [I32 I32] 0x00 0x00 COMMUTES WRITES_SCC;
        s_sub_u32          [I32] [I32 I32] 0x01 0x01 WRITES_SCC;
        /// SCC is signed overflow.
        s_add_i32          [I32] [I32 I32] 0x02 0x02 COMMUTES WRITES_SCC;
        s_sub_i32          [I32] [I32 I32] 0x03 0x03 WRITES_SCC;
        s_addc_u32         [I32] [I32 I32] 0x04 0x04 COMMUTES WRITES_SCC READS_SCC;
        s_subb_u32         [I32] [I32 I32] 0x05 0x05 WRITES_SCC READS_SCC;
        /// SCC says that the first source won.
        s_min_i32          [I32] [I32 I32] 0x06 0x06 WRITES_SCC;
        s_min_u32          [I32] [I32 I32] 0x07 0x07 WRITES_SCC;
        s_max_i32          [I32] [I32 I32] 0x08 0x08 WRITES_SCC;
        s_max_u32          [I32] [I32 I32] 0x09 0x09 WRITES_SCC;
        /// The first source if SCC is set.
        s_cselect_b32      [I32] [I32 I32] 0x0a 0x0a READS_SCC;
        s_cselect_b64      [I64] [I64 I64] 0x0b 0x0b READS_SCC;
        /// From here on, SCC says that the result is not zero.
        s_and_b32          [I32] [I32 I32] 0x0c 0x0e COMMUTES WRITES_SCC;
        s_and_b64          [I64] [I64 I64] 0x0d 0x0f COMMUTES WRITES_SCC;
        s_or_b32           [I32] [I32 I32] 0x0e 0x10 COMMUTES WRITES_SCC;
        s_or_b64           [I64] [I64 I64] 0x0f 0x11 COMMUTES WRITES_SCC;
        s_xor_b32          [I32] [I32 I32] 0x10 0x12 COMMUTES WRITES_SCC;
        s_xor_b64          [I64] [I64 I64] 0x11 0x13 COMMUTES WRITES_SCC;
        s_andn2_b32        [I32] [I32 I32] 0x12 0x14 WRITES_SCC;
        s_andn2_b64        [I64] [I64 I64] 0x13 0x15 WRITES_SCC;
        s_orn2_b32         [I32] [I32 I32] 0x14 0x16 WRITES_SCC;
        s_orn2_b64         [I64] [I64 I64] 0x15 0x17 WRITES_SCC;
        s_nand_b32         [I32] [I32 I32] 0x16 0x18 COMMUTES WRITES_SCC;
        s_nand_b64         [I64] [I64 I64] 0x17 0x19 COMMUTES WRITES_SCC;
        s_nor_b32          [I32] [I32 I32] 0x18 0x1a COMMUTES WRITES_SCC;
        s_nor_b64          [I64] [I64 I64] 0x19 0x1b COMMUTES WRITES_SCC;
        s_xnor_b32         [I32] [I32 I32] 0x1a 0x1c COMMUTES WRITES_SCC;
        s_xnor_b64         [I64] [I64 I64] 0x1b 0x1d COMMUTES WRITES_SCC;
        s_lshl_b32         [I32] [I32 I32] 0x1c 0x1e WRITES_SCC;
        s_lshl_b64         [I64] [I64 I32] 0x1d 0x1f WRITES_SCC;
        s_lshr_b32         [I32] [I32 I32] 0x1e 0x20 WRITES_SCC;
        s_lshr_b64         [I64] [I64 I32] 0x1f 0x21 WRITES_SCC;
        s_ashr_i32         [I32] [I32 I32] 0x20 0x22 WRITES_SCC;
        s_ashr_i64         [I64] [I64 I32] 0x21 0x23 WRITES_SCC;
        /// A mask from a width and an offset.
        s_bfm_b32          [I32] [I32 I32] 0x22 0x24;
        s_bfm_b64          [I64] [I32 I32] 0x23 0x25;
        s_mul_i32          [I32] [I32 I32] 0x24 0x26 COMMUTES;
        /// The second source is `width << 16 | offset`.
        s_bfe_u32          [I32] [I32 I32] 0x25 0x27 WRITES_SCC;
        s_bfe_i32          [I32] [I32 I32] 0x26 0x28 WRITES_SCC;
        s_bfe_u64          [I64] [I64 I32] 0x27 0x29 WRITES_SCC;
        s_bfe_i64          [I64] [I64 I32] 0x28 0x2a WRITES_SCC;
        s_absdiff_i32      [I32] [I32 I32] 0x2a 0x2c COMMUTES WRITES_SCC;
        s_mul_hi_u32       [I32] [I32 I32] 0x2c 0x35 COMMUTES;
        s_mul_hi_i32       [I32] [I32 I32] 0x2d 0x36 COMMUTES;
        /// SCC is the carry.
        s_lshl1_add_u32    [I32] [I32 I32] 0x2e 0x2e WRITES_SCC;
        s_lshl2_add_u32    [I32] [I32 I32] 0x2f 0x2f WRITES_SCC;
        s_lshl3_add_u32    [I32] [I32 I32] 0x30 0x30 WRITES_SCC;
        s_lshl4_add_u32    [I32] [I32 I32] 0x31 0x31 WRITES_SCC;
        s_pack_ll_b32_b16  [I32] [I32 I32] 0x32 0x32;
        s_pack_lh_b32_b16  [I32] [I32 I32] 0x33 0x33;
        s_pack_hh_b32_b16  [I32] [I32 I32] 0x34 0x34;
    }
    Sopk {
        s_movk_i32          [I32] []    0x00 0x00;
        s_cmovk_i32         [I32] [I32] 0x01 0x02 TIED READS_SCC;
        s_cmpk_eq_i32       [] [I32]    0x02 0x03 WRITES_SCC;
        s_cmpk_lg_i32       [] [I32]    0x03 0x04 WRITES_SCC;
        s_cmpk_gt_i32       [] [I32]    0x04 0x05 WRITES_SCC;
        s_cmpk_ge_i32       [] [I32]    0x05 0x06 WRITES_SCC;
        s_cmpk_lt_i32       [] [I32]    0x06 0x07 WRITES_SCC;
        s_cmpk_le_i32       [] [I32]    0x07 0x08 WRITES_SCC;
        s_cmpk_eq_u32       [] [I32]    0x08 0x09 WRITES_SCC;
        s_cmpk_lg_u32       [] [I32]    0x09 0x0a WRITES_SCC;
        s_cmpk_gt_u32       [] [I32]    0x0a 0x0b WRITES_SCC;
        s_cmpk_ge_u32       [] [I32]    0x0b 0x0c WRITES_SCC;
        s_cmpk_lt_u32       [] [I32]    0x0c 0x0d WRITES_SCC;
        s_cmpk_le_u32       [] [I32]    0x0d 0x0e WRITES_SCC;
        s_addk_i32          [I32] [I32] 0x0e 0x0f TIED WRITES_SCC;
        s_mulk_i32          [I32] [I32] 0x0f 0x10 TIED;
        s_getreg_b32        [I32] []    0x11 0x12;
        s_setreg_b32        [] [I32]    0x12 0x13;
        /// The source is the literal.
        s_setreg_imm32_b32  [] [I32]    0x14 0x15;
        /// The source is `null`.
        s_waitcnt_vscnt     [] [I32]    _    0x17;
    }
    Sop1 {
        s_mov_b32               [I32] [I32] 0x00 0x03;
        s_mov_b64               [I64] [I64] 0x01 0x04;
        s_not_b32               [I32] [I32] 0x04 0x07 WRITES_SCC;
        s_not_b64               [I64] [I64] 0x05 0x08 WRITES_SCC;
        s_wqm_b32               [I32] [I32] 0x06 0x09 WRITES_SCC;
        s_wqm_b64               [I64] [I64] 0x07 0x0a WRITES_SCC;
        s_brev_b32              [I32] [I32] 0x08 0x0b;
        s_brev_b64              [I64] [I64] 0x09 0x0c;
        s_bcnt1_i32_b32         [I32] [I32] 0x0c 0x0f WRITES_SCC;
        s_bcnt1_i32_b64         [I32] [I64] 0x0d 0x10 WRITES_SCC;
        s_ff0_i32_b32           [I32] [I32] 0x0e 0x11;
        s_ff0_i32_b64           [I32] [I64] 0x0f 0x12;
        s_ff1_i32_b32           [I32] [I32] 0x10 0x13;
        s_ff1_i32_b64           [I32] [I64] 0x11 0x14;
        /// Counts leading zeros. Like the other searches, it gives -1 if it finds nothing.
        s_flbit_i32_b32         [I32] [I32] 0x12 0x15;
        s_flbit_i32_b64         [I32] [I64] 0x13 0x16;
        s_flbit_i32             [I32] [I32] 0x14 0x17;
        s_flbit_i32_i64         [I32] [I64] 0x15 0x18;
        s_sext_i32_i8           [I32] [I32] 0x16 0x19;
        s_sext_i32_i16          [I32] [I32] 0x17 0x1a;
        s_bitset0_b32           [I32] [I32 I32] 0x18 0x1b TIED;
        s_bitset0_b64           [I64] [I32 I64] 0x19 0x1c TIED;
        s_bitset1_b32           [I32] [I32 I32] 0x1a 0x1d TIED;
        s_bitset1_b64           [I64] [I32 I64] 0x1b 0x1e TIED;
        /// The address of the next instruction.
        s_getpc_b64             [I64] []    0x1c 0x1f;
        s_setpc_b64             [] [I64]    0x1d 0x20;
        s_abs_i32               [I32] [I32] 0x30 0x34 WRITES_SCC;
        s_bitreplicate_b64_b32  [I64] [I32] 0x37 0x3b;
        /// The result is the old EXEC, and the new one is `source op EXEC`.
        s_and_saveexec_b32      [I32] [I32] _    0x3c WRITES_SCC WRITES_EXEC;
        s_and_saveexec_b64      [I64] [I64] 0x20 0x24 WRITES_SCC WRITES_EXEC;
        s_or_saveexec_b32       [I32] [I32] _    0x3d WRITES_SCC WRITES_EXEC;
        s_or_saveexec_b64       [I64] [I64] 0x21 0x25 WRITES_SCC WRITES_EXEC;
        s_xor_saveexec_b32      [I32] [I32] _    0x3e WRITES_SCC WRITES_EXEC;
        s_xor_saveexec_b64      [I64] [I64] 0x22 0x26 WRITES_SCC WRITES_EXEC;
        s_andn2_saveexec_b32    [I32] [I32] _    0x3f WRITES_SCC WRITES_EXEC;
        s_andn2_saveexec_b64    [I64] [I64] 0x23 0x27 WRITES_SCC WRITES_EXEC;
        s_orn2_saveexec_b32     [I32] [I32] _    0x40 WRITES_SCC WRITES_EXEC;
        s_orn2_saveexec_b64     [I64] [I64] 0x24 0x28 WRITES_SCC WRITES_EXEC;
        s_andn1_saveexec_b32    [I32] [I32] _    0x44 WRITES_SCC WRITES_EXEC;
        s_andn1_saveexec_b64    [I64] [I64] 0x33 0x37 WRITES_SCC WRITES_EXEC;
        /// The result is the new EXEC.
        s_andn2_wrexec_b32      [I32] [I32] _    0x47 WRITES_SCC WRITES_EXEC;
        s_andn2_wrexec_b64      [I64] [I64] 0x36 0x3a WRITES_SCC WRITES_EXEC;
    }
    Sopc {
        s_cmp_eq_i32   [] [I32 I32] 0x00 0x00 COMMUTES WRITES_SCC;
        s_cmp_lg_i32   [] [I32 I32] 0x01 0x01 COMMUTES WRITES_SCC;
        s_cmp_gt_i32   [] [I32 I32] 0x02 0x02 WRITES_SCC;
        s_cmp_ge_i32   [] [I32 I32] 0x03 0x03 WRITES_SCC;
        s_cmp_lt_i32   [] [I32 I32] 0x04 0x04 WRITES_SCC;
        s_cmp_le_i32   [] [I32 I32] 0x05 0x05 WRITES_SCC;
        s_cmp_eq_u32   [] [I32 I32] 0x06 0x06 COMMUTES WRITES_SCC;
        s_cmp_lg_u32   [] [I32 I32] 0x07 0x07 COMMUTES WRITES_SCC;
        s_cmp_gt_u32   [] [I32 I32] 0x08 0x08 WRITES_SCC;
        s_cmp_ge_u32   [] [I32 I32] 0x09 0x09 WRITES_SCC;
        s_cmp_lt_u32   [] [I32 I32] 0x0a 0x0a WRITES_SCC;
        s_cmp_le_u32   [] [I32 I32] 0x0b 0x0b WRITES_SCC;
        s_bitcmp0_b32  [] [I32 I32] 0x0c 0x0c WRITES_SCC;
        s_bitcmp1_b32  [] [I32 I32] 0x0d 0x0d WRITES_SCC;
        s_bitcmp0_b64  [] [I64 I32] 0x0e 0x0e WRITES_SCC;
        s_bitcmp1_b64  [] [I64 I32] 0x0f 0x0f WRITES_SCC;
        s_cmp_eq_u64   [] [I64 I64] 0x12 0x12 COMMUTES WRITES_SCC;
        s_cmp_lg_u64   [] [I64 I64] 0x13 0x13 COMMUTES WRITES_SCC;
    }
    Sopp {
        s_nop             [] [] 0x00 0x00;
        s_endpgm          [] [] 0x01 0x01;
        s_branch          [] [] 0x02 0x02 BRANCHES;
        s_cbranch_scc0    [] [] 0x04 0x04 BRANCHES READS_SCC;
        s_cbranch_scc1    [] [] 0x05 0x05 BRANCHES READS_SCC;
        s_cbranch_vccz    [] [] 0x06 0x06 BRANCHES;
        s_cbranch_vccnz   [] [] 0x07 0x07 BRANCHES;
        s_cbranch_execz   [] [] 0x08 0x08 BRANCHES;
        s_cbranch_execnz  [] [] 0x09 0x09 BRANCHES;
        s_barrier         [] [] 0x0a 0x0a;
        s_waitcnt         [] [] 0x0c 0x0c;
        s_sleep           [] [] 0x0e 0x0e;
        s_setprio         [] [] 0x0f 0x0f;
        /// Padding after a program.
        s_code_end        [] [] _    0x1f;
        s_inst_prefetch   [] [] _    0x20;
        s_clause          [] [] _    0x21;
        s_waitcnt_depctr  [] [] _    0x23;
        s_round_mode      [] [] _    0x24;
        s_denorm_mode     [] [] _    0x25;
    }
    Smem {
        s_load_dword            [I32] [I64 I32] 0x00 0x00 => Load(Words, Whole);
        s_load_dwordx2          [I64] [I64 I32] 0x01 0x01 => Load(Words, Whole);
        s_load_dwordx4          [X4] [I64 I32]  0x02 0x02 => Load(Words, Whole);
        s_load_dwordx8          [X8] [I64 I32]  0x03 0x03 => Load(Words, Whole);
        s_load_dwordx16         [X16] [I64 I32] 0x04 0x04 => Load(Words, Whole);
        s_buffer_load_dword     [I32] [X4 I32]  0x08 0x08 => Load(Words, Whole);
        s_buffer_load_dwordx2   [I64] [X4 I32]  0x09 0x09 => Load(Words, Whole);
        s_buffer_load_dwordx4   [X4] [X4 I32]   0x0a 0x0a => Load(Words, Whole);
        s_buffer_load_dwordx8   [X8] [X4 I32]   0x0b 0x0b => Load(Words, Whole);
        s_buffer_load_dwordx16  [X16] [X4 I32]  0x0c 0x0c => Load(Words, Whole);
        s_gl1_inv               [] []           _    0x1f;
        s_dcache_inv            [] []           0x20 0x20;
        s_memtime               [I64] []        0x24 0x24;
        s_memrealtime           [I64] []        0x25 0x25;
    }
    Valu {
        v_cmp_f16               [Mask] [F16 F16]          0x020 0x0c8 COMPARES;
        /// On GFX10 this writes only EXEC, and has no `dst`.
        v_cmpx_f16              [Mask] [F16 F16]          0x030 0x0d8 COMPARES WRITES_EXEC;
        v_cmp_f32               [Mask] [F32 F32]          0x040 0x000 COMPARES;
        v_cmpx_f32              [Mask] [F32 F32]          0x050 0x010 COMPARES WRITES_EXEC;
        v_cmp_f64               [Mask] [F64 F64]          0x060 0x020 COMPARES;
        v_cmpx_f64              [Mask] [F64 F64]          0x070 0x030 COMPARES WRITES_EXEC;
        v_cmp_i16               [Mask] [I16 I16]          0x0a0 0x088 COMPARES;
        v_cmpx_i16              [Mask] [I16 I16]          0x0b0 0x098 COMPARES WRITES_EXEC;
        v_cmp_u16               [Mask] [I16 I16]          0x0a8 0x0a8 COMPARES;
        v_cmpx_u16              [Mask] [I16 I16]          0x0b8 0x0b8 COMPARES WRITES_EXEC;
        v_cmp_i32               [Mask] [I32 I32]          0x0c0 0x080 COMPARES;
        v_cmpx_i32              [Mask] [I32 I32]          0x0d0 0x090 COMPARES WRITES_EXEC;
        v_cmp_u32               [Mask] [I32 I32]          0x0c8 0x0c0 COMPARES;
        v_cmpx_u32              [Mask] [I32 I32]          0x0d8 0x0d0 COMPARES WRITES_EXEC;
        v_cmp_i64               [Mask] [I64 I64]          0x0e0 0x0a0 COMPARES;
        v_cmpx_i64              [Mask] [I64 I64]          0x0f0 0x0b0 COMPARES WRITES_EXEC;
        v_cmp_u64               [Mask] [I64 I64]          0x0e8 0x0e0 COMPARES;
        v_cmpx_u64              [Mask] [I64 I64]          0x0f8 0x0f0 COMPARES WRITES_EXEC;
        v_cmp_class_f16         [Mask] [F16 I16]          0x014 0x08f;
        v_cmpx_class_f16        [Mask] [F16 I16]          0x015 0x09f WRITES_EXEC;
        v_cmp_class_f32         [Mask] [F32 I32]          0x010 0x088;
        v_cmpx_class_f32        [Mask] [F32 I32]          0x011 0x098 WRITES_EXEC;
        v_cmp_class_f64         [Mask] [F64 I32]          0x012 0x0a8;
        v_cmpx_class_f64        [Mask] [F64 I32]          0x013 0x0b8 WRITES_EXEC;
        v_nop                   [] []                     0x140 0x180 SHORT_ONLY;
        v_mov_b32               [I32] [I32]               0x141 0x181;
        /// The second source where the mask is set.
        v_cndmask_b32           [I32] [F32 F32 Mask]      0x100 0x101;
        /// `dst` names the same two registers as `src`, the other way round.
        v_swap_b32              [I32 V32] [V32 V32]       0x191 0x1e5 SHORT_ONLY;
        v_readfirstlane_b32     [S32] [V32]               0x142 0x182 SHORT_ONLY;
        v_readlane_b32          [S32] [V32 S32]           0x289 0x360 ANY_LANE;
        v_writelane_b32         [I32] [S32 S32 V32]       0x28a 0x361 ANY_LANE TIED;
        /// `op_sel` bit 0 reads inactive lanes, and bit 1 writes zero in their place.
        v_permlane16_b32        [I32] [V32 S32 S32]       _     0x377;
        v_permlanex16_b32       [I32] [V32 S32 S32]       _     0x378;
        v_mbcnt_lo_u32_b32      [I32] [I32 I32]           0x28c 0x365;
        v_mbcnt_hi_u32_b32      [I32] [I32 I32]           0x28d 0x366;
        v_add_f32               [F32] [F32 F32]           0x101 0x103 COMMUTES;
        v_sub_f32               [F32] [F32 F32]           0x102 0x104;
        v_subrev_f32            [F32] [F32 F32]           0x103 0x105;
        v_mul_f32               [F32] [F32 F32]           0x105 0x108 COMMUTES;
        /// Zero times anything is zero.
        v_mul_legacy_f32        [F32] [F32 F32]           0x104 0x107 COMMUTES;
        v_min_f32               [F32] [F32 F32]           0x10a 0x10f COMMUTES;
        v_max_f32               [F32] [F32 F32]           0x10b 0x110 COMMUTES;
        /// Rounds twice, and flushes denormals whatever the mode.
        v_mad_f32               [F32] [F32 F32 F32]       0x1c1 _     COMMUTES;
        v_mad_legacy_f32        [F32] [F32 F32 F32]       0x1c0 _     COMMUTES;
        v_mac_f32               [F32] [F32 F32 F32]       0x116 _     COMMUTES TIED;
        /// The second source is the literal.
        v_madmk_f32             [F32] [F32 F32 F32]       0x117 _     SHORT_ONLY;
        /// The third source is the literal.
        v_madak_f32             [F32] [F32 F32 F32]       0x118 _     COMMUTES SHORT_ONLY;
        v_fma_f32               [F32] [F32 F32 F32]       0x1cb 0x14b COMMUTES;
        v_fma_legacy_f32        [F32] [F32 F32 F32]       _     0x140 COMMUTES;
        v_fmac_f32              [F32] [F32 F32 F32]       _     0x12b COMMUTES TIED;
        v_fmac_legacy_f32       [F32] [F32 F32 F32]       _     0x106 COMMUTES TIED;
        v_fmamk_f32             [F32] [F32 F32 F32]       _     0x12c SHORT_ONLY;
        v_fmaak_f32             [F32] [F32 F32 F32]       _     0x12d COMMUTES SHORT_ONLY;
        v_min3_f32              [F32] [F32 F32 F32]       0x1d0 0x151 COMMUTES;
        v_max3_f32              [F32] [F32 F32 F32]       0x1d3 0x154 COMMUTES;
        v_med3_f32              [F32] [F32 F32 F32]       0x1d6 0x157 COMMUTES;
        v_cubeid_f32            [F32] [F32 F32 F32]       0x1c4 0x144;
        v_cubesc_f32            [F32] [F32 F32 F32]       0x1c5 0x145;
        v_cubetc_f32            [F32] [F32 F32 F32]       0x1c6 0x146;
        /// Twice the major axis.
        v_cubema_f32            [F32] [F32 F32 F32]       0x1c7 0x147;
        v_ldexp_f32             [F32] [F32 I32]           0x288 0x362;
        v_fract_f32             [F32] [F32]               0x15b 0x1a0;
        v_trunc_f32             [F32] [F32]               0x15c 0x1a1;
        v_ceil_f32              [F32] [F32]               0x15d 0x1a2;
        v_rndne_f32             [F32] [F32]               0x15e 0x1a3;
        v_floor_f32             [F32] [F32]               0x15f 0x1a4;
        v_frexp_mant_f32        [F32] [F32]               0x174 0x1c0;
        v_frexp_exp_i32_f32     [I32] [F32]               0x173 0x1bf;
        /// These flush denormals whatever the mode. The base is 2.
        v_exp_f32               [F32] [F32]               0x160 0x1a5 SLOW;
        v_log_f32               [F32] [F32]               0x161 0x1a7 SLOW;
        v_rcp_f32               [F32] [F32]               0x162 0x1aa SLOW;
        v_rcp_iflag_f32         [F32] [F32]               0x163 0x1ab SLOW;
        v_rsq_f32               [F32] [F32]               0x164 0x1ae SLOW;
        v_sqrt_f32              [F32] [F32]               0x167 0x1b3 SLOW;
        /// The angle is in turns, and on GFX9 at most 256 of them.
        v_sin_f32               [F32] [F32]               0x169 0x1b5 SLOW;
        v_cos_f32               [F32] [F32]               0x16a 0x1b6 SLOW;
        v_add_u32               [I32] [I32 I32]           0x134 0x125 COMMUTES SATURATES, "v_add_nc_u32";
        v_sub_u32               [I32] [I32 I32]           0x135 0x126 SATURATES, "v_sub_nc_u32";
        v_subrev_u32            [I32] [I32 I32]           0x136 0x127 SATURATES, "v_subrev_nc_u32";
        v_add_i32               [I32] [I32 I32]           0x29c 0x37f COMMUTES SATURATES, "v_add_nc_i32";
        v_sub_i32               [I32] [I32 I32]           0x29d 0x376 SATURATES, "v_sub_nc_i32";
        v_add_co_u32            [I32 Mask] [I32 I32]      0x119 0x30f COMMUTES SATURATES;
        v_sub_co_u32            [I32 Mask] [I32 I32]      0x11a 0x310 SATURATES;
        v_subrev_co_u32         [I32 Mask] [I32 I32]      0x11b 0x319 SATURATES;
        v_addc_co_u32           [I32 Mask] [I32 I32 Mask] 0x11c 0x128 COMMUTES, "v_add_co_ci_u32";
        v_subb_co_u32           [I32 Mask] [I32 I32 Mask] 0x11d 0x129, "v_sub_co_ci_u32";
        v_subbrev_co_u32        [I32 Mask] [I32 I32 Mask] 0x11e 0x12a, "v_subrev_co_ci_u32";
        v_mul_i32_i24           [I32] [I32 I32]           0x106 0x109 COMMUTES;
        v_mul_hi_i32_i24        [I32] [I32 I32]           0x107 0x10a COMMUTES;
        v_mul_u32_u24           [I32] [I32 I32]           0x108 0x10b COMMUTES;
        v_mul_hi_u32_u24        [I32] [I32 I32]           0x109 0x10c COMMUTES;
        v_mul_lo_u32            [I32] [I32 I32]           0x285 0x169 COMMUTES SLOW;
        v_mul_hi_u32            [I32] [I32 I32]           0x286 0x16a COMMUTES SLOW;
        v_mul_hi_i32            [I32] [I32 I32]           0x287 0x16c COMMUTES SLOW;
        v_mad_i32_i24           [I32] [I32 I32 I32]       0x1c2 0x142 COMMUTES;
        v_mad_u32_u24           [I32] [I32 I32 I32]       0x1c3 0x143 COMMUTES;
        v_mad_u32_u16           [I32] [I16 I16 I32]       0x1f1 0x373 COMMUTES;
        v_mad_i32_i16           [I32] [I16 I16 I32]       0x1f2 0x375 COMMUTES;
        v_mad_u64_u32           [I64 Mask] [I32 I32 I64]  0x1e8 0x176 COMMUTES SLOW;
        v_mad_i64_i32           [I64 Mask] [I32 I32 I64]  0x1e9 0x177 COMMUTES SLOW;
        v_min_i32               [I32] [I32 I32]           0x10c 0x111 COMMUTES;
        v_max_i32               [I32] [I32 I32]           0x10d 0x112 COMMUTES;
        v_min_u32               [I32] [I32 I32]           0x10e 0x113 COMMUTES;
        v_max_u32               [I32] [I32 I32]           0x10f 0x114 COMMUTES;
        v_min3_i32              [I32] [I32 I32 I32]       0x1d1 0x152 COMMUTES;
        v_min3_u32              [I32] [I32 I32 I32]       0x1d2 0x153 COMMUTES;
        v_max3_i32              [I32] [I32 I32 I32]       0x1d4 0x155 COMMUTES;
        v_max3_u32              [I32] [I32 I32 I32]       0x1d5 0x156 COMMUTES;
        v_med3_i32              [I32] [I32 I32 I32]       0x1d7 0x158 COMMUTES;
        v_med3_u32              [I32] [I32 I32 I32]       0x1d8 0x159 COMMUTES;
        /// The count comes first.
        v_lshlrev_b32           [I32] [I32 I32]           0x112 0x11a;
        v_lshrrev_b32           [I32] [I32 I32]           0x110 0x116;
        v_ashrrev_i32           [I32] [I32 I32]           0x111 0x118;
        v_lshlrev_b64           [I64] [I32 I64]           0x28f 0x2ff SLOW;
        v_lshrrev_b64           [I64] [I32 I64]           0x290 0x300 SLOW;
        v_ashrrev_i64           [I64] [I32 I64]           0x291 0x301 SLOW;
        v_and_b32               [I32] [I32 I32]           0x113 0x11b COMMUTES;
        v_or_b32                [I32] [I32 I32]           0x114 0x11c COMMUTES;
        v_xor_b32               [I32] [I32 I32]           0x115 0x11d COMMUTES;
        v_xnor_b32              [I32] [I32 I32]           _     0x11e COMMUTES;
        v_not_b32               [I32] [I32]               0x16b 0x1b7;
        v_bfrev_b32             [I32] [I32]               0x16c 0x1b8;
        v_ffbh_u32              [I32] [I32]               0x16d 0x1b9;
        v_ffbl_b32              [I32] [I32]               0x16e 0x1ba;
        v_ffbh_i32              [I32] [I32]               0x16f 0x1bb;
        /// Adds the second source to the count.
        v_bcnt_u32_b32          [I32] [I32 I32]           0x28b 0x364;
        v_bfm_b32               [I32] [I32 I32]           0x293 0x363;
        /// Value, offset, width.
        v_bfe_u32               [I32] [I32 I32 I32]       0x1c8 0x148;
        v_bfe_i32               [I32] [I32 I32 I32]       0x1c9 0x149;
        /// Mask, bits where it is set, bits where it is clear.
        v_bfi_b32               [I32] [I32 I32 I32]       0x1ca 0x14a;
        /// High word, low word, selector.
        v_alignbit_b32          [I32] [I32 I32 I32]       0x1ce 0x14e;
        v_alignbyte_b32         [I32] [I32 I32 I32]       0x1cf 0x14f;
        v_perm_b32              [I32] [I32 I32 I32]       0x1ed 0x344;
        v_add3_u32              [I32] [I32 I32 I32]       0x1ff 0x36d COMMUTES;
        v_or3_b32               [I32] [I32 I32 I32]       0x202 0x372 COMMUTES;
        v_xor3_b32              [I32] [I32 I32 I32]       _     0x178 COMMUTES;
        v_and_or_b32            [I32] [I32 I32 I32]       0x201 0x371 COMMUTES;
        v_xad_u32               [I32] [I32 I32 I32]       0x1f3 0x345 COMMUTES;
        v_add_lshl_u32          [I32] [I32 I32 I32]       0x1fe 0x347 COMMUTES;
        /// Value, count, addend.
        v_lshl_add_u32          [I32] [I32 I32 I32]       0x1fd 0x346;
        v_lshl_or_b32           [I32] [I32 I32 I32]       0x200 0x36f;
        v_sad_u8                [I32] [I32 I32 I32]       0x1d9 0x15a COMMUTES;
        v_sad_u32               [I32] [I32 I32 I32]       0x1dc 0x15d COMMUTES;
        v_msad_u8               [I32] [I32 I32 I32]       0x1e4 0x171;
        v_cvt_f32_i32           [F32] [I32]               0x145 0x185;
        v_cvt_f32_u32           [F32] [I32]               0x146 0x186;
        v_cvt_f32_ubyte0        [F32] [I32]               0x151 0x191;
        v_cvt_f32_ubyte1        [F32] [I32]               0x152 0x192;
        v_cvt_f32_ubyte2        [F32] [I32]               0x153 0x193;
        v_cvt_f32_ubyte3        [F32] [I32]               0x154 0x194;
        v_cvt_i32_f32           [I32] [F32]               0x148 0x188;
        v_cvt_u32_f32           [I32] [F32]               0x147 0x187;
        v_cvt_flr_i32_f32       [I32] [F32]               0x14d 0x18d;
        v_cvt_f16_f32           [F16] [F32]               0x14a 0x18a;
        v_cvt_f32_f16           [F32] [F16]               0x14b 0x18b;
        v_cvt_f16_u16           [F16] [I16]               0x179 0x1d0;
        v_cvt_f16_i16           [F16] [I16]               0x17a 0x1d1;
        v_cvt_u16_f16           [I16] [F16]               0x17b 0x1d2;
        v_cvt_i16_f16           [I16] [F16]               0x17c 0x1d3;
        v_cvt_pkrtz_f16_f32     [I32] [F32 F32]           0x296 0x12f;
        v_cvt_pknorm_i16_f32    [I32] [F32 F32]           0x294 0x368;
        v_cvt_pknorm_u16_f32    [I32] [F32 F32]           0x295 0x369;
        v_cvt_pknorm_i16_f16    [I32] [F16 F16]           0x299 0x312;
        v_cvt_pknorm_u16_f16    [I32] [F16 F16]           0x29a 0x313;
        v_pack_b32_f16          [I32] [F16 F16]           0x2a0 0x311;
        v_cvt_pk_u16_u32        [I32] [I32 I32]           0x297 0x36a;
        v_cvt_pk_i16_i32        [I32] [I32 I32]           0x298 0x36b;
        /// Value, byte number, the other bytes.
        v_cvt_pk_u8_f32         [I32] [F32 I32 I32]       0x1dd 0x15e;
        v_add_f16               [F16] [F16 F16]           0x11f 0x132 COMMUTES;
        v_sub_f16               [F16] [F16 F16]           0x120 0x133;
        v_subrev_f16            [F16] [F16 F16]           0x121 0x134;
        v_mul_f16               [F16] [F16 F16]           0x122 0x135 COMMUTES;
        v_min_f16               [F16] [F16 F16]           0x12e 0x13a COMMUTES;
        v_max_f16               [F16] [F16 F16]           0x12d 0x139 COMMUTES;
        v_ldexp_f16             [F16] [F16 I16]           0x133 0x13b;
        v_mad_f16               [F16] [F16 F16 F16]       0x203 _     COMMUTES;
        v_mac_f16               [F16] [F16 F16 F16]       0x123 _     COMMUTES TIED;
        v_madmk_f16             [F16] [F16 F16 F16]       0x124 _     SHORT_ONLY;
        v_madak_f16             [F16] [F16 F16 F16]       0x125 _     COMMUTES SHORT_ONLY;
        v_fma_f16               [F16] [F16 F16 F16]       0x206 0x34b COMMUTES;
        v_fmac_f16              [F16] [F16 F16 F16]       _     0x136 COMMUTES TIED;
        v_fmamk_f16             [F16] [F16 F16 F16]       _     0x137 SHORT_ONLY;
        v_fmaak_f16             [F16] [F16 F16 F16]       _     0x138 COMMUTES SHORT_ONLY;
        v_min3_f16              [F16] [F16 F16 F16]       0x1f4 0x351 COMMUTES;
        v_max3_f16              [F16] [F16 F16 F16]       0x1f7 0x354 COMMUTES;
        v_med3_f16              [F16] [F16 F16 F16]       0x1fa 0x357 COMMUTES;
        v_fract_f16             [F16] [F16]               0x188 0x1df;
        v_trunc_f16             [F16] [F16]               0x186 0x1dd;
        v_ceil_f16              [F16] [F16]               0x185 0x1dc;
        v_rndne_f16             [F16] [F16]               0x187 0x1de;
        v_floor_f16             [F16] [F16]               0x184 0x1db;
        v_frexp_mant_f16        [F16] [F16]               0x182 0x1d9;
        v_frexp_exp_i16_f16     [I16] [F16]               0x183 0x1da;
        v_exp_f16               [F16] [F16]               0x181 0x1d8 SLOW;
        v_log_f16               [F16] [F16]               0x180 0x1d7 SLOW;
        v_rcp_f16               [F16] [F16]               0x17d 0x1d4 SLOW;
        v_rsq_f16               [F16] [F16]               0x17f 0x1d6 SLOW;
        v_sqrt_f16              [F16] [F16]               0x17e 0x1d5 SLOW;
        v_sin_f16               [F16] [F16]               0x189 0x1e0 SLOW;
        v_cos_f16               [F16] [F16]               0x18a 0x1e1 SLOW;
        v_add_u16               [I16] [I16 I16]           0x126 0x303 COMMUTES SATURATES, "v_add_nc_u16";
        v_sub_u16               [I16] [I16 I16]           0x127 0x304 SATURATES, "v_sub_nc_u16";
        v_subrev_u16            [I16] [I16 I16]           0x128 _     SATURATES;
        v_add_i16               [I16] [I16 I16]           0x29e 0x30d COMMUTES SATURATES, "v_add_nc_i16";
        v_sub_i16               [I16] [I16 I16]           0x29f 0x30e SATURATES, "v_sub_nc_i16";
        v_mul_lo_u16            [I16] [I16 I16]           0x129 0x305 COMMUTES;
        v_min_u16               [I16] [I16 I16]           0x131 0x30b COMMUTES;
        v_max_u16               [I16] [I16 I16]           0x12f 0x309 COMMUTES;
        v_min_i16               [I16] [I16 I16]           0x132 0x30c COMMUTES;
        v_max_i16               [I16] [I16 I16]           0x130 0x30a COMMUTES;
        v_lshlrev_b16           [I16] [I16 I16]           0x12a 0x314;
        v_lshrrev_b16           [I16] [I16 I16]           0x12b 0x307;
        v_ashrrev_i16           [I16] [I16 I16]           0x12c 0x308;
        v_mad_u16               [I16] [I16 I16 I16]       0x204 0x340 COMMUTES;
        v_mad_i16               [I16] [I16 I16 I16]       0x205 0x35e COMMUTES;
        v_min3_i16              [I16] [I16 I16 I16]       0x1f5 0x352 COMMUTES;
        v_min3_u16              [I16] [I16 I16 I16]       0x1f6 0x353 COMMUTES;
        v_max3_i16              [I16] [I16 I16 I16]       0x1f8 0x355 COMMUTES;
        v_max3_u16              [I16] [I16 I16 I16]       0x1f9 0x356 COMMUTES;
        v_med3_i16              [I16] [I16 I16 I16]       0x1fb 0x358 COMMUTES;
        v_med3_u16              [I16] [I16 I16 I16]       0x1fc 0x359 COMMUTES;
        v_add_f64               [F64] [F64 F64]           0x280 0x164 COMMUTES SLOW;
        v_mul_f64               [F64] [F64 F64]           0x281 0x165 COMMUTES SLOW;
        v_min_f64               [F64] [F64 F64]           0x282 0x166 COMMUTES SLOW;
        v_max_f64               [F64] [F64 F64]           0x283 0x167 COMMUTES SLOW;
        v_fma_f64               [F64] [F64 F64 F64]       0x1cc 0x14c COMMUTES SLOW;
        v_ldexp_f64             [F64] [F64 I32]           0x284 0x168 SLOW;
        v_fract_f64             [F64] [F64]               0x172 0x1be SLOW;
        v_trunc_f64             [F64] [F64]               0x157 0x197 SLOW;
        v_ceil_f64              [F64] [F64]               0x158 0x198 SLOW;
        v_rndne_f64             [F64] [F64]               0x159 0x199 SLOW;
        v_floor_f64             [F64] [F64]               0x15a 0x19a SLOW;
        v_frexp_mant_f64        [F64] [F64]               0x171 0x1bd SLOW;
        v_rcp_f64               [F64] [F64]               0x165 0x1af SLOW;
        v_rsq_f64               [F64] [F64]               0x166 0x1b1 SLOW;
        v_sqrt_f64              [F64] [F64]               0x168 0x1b4 SLOW;
        v_frexp_exp_i32_f64     [I32] [F64]               0x170 0x1bc SLOW;
        v_cvt_i32_f64           [I32] [F64]               0x143 0x183 SLOW;
        v_cvt_u32_f64           [I32] [F64]               0x155 0x195 SLOW;
        v_cvt_f64_i32           [F64] [I32]               0x144 0x184 SLOW;
        v_cvt_f64_u32           [F64] [I32]               0x156 0x196 SLOW;
        v_cvt_f32_f64           [F32] [F64]               0x14f 0x18f SLOW;
        v_cvt_f64_f32           [F64] [F32]               0x150 0x190 SLOW;
        v_pk_fmac_f16           [Pf16] [Pf16 Pf16 Pf16]   _     0x13c COMMUTES TIED SHORT_ONLY;
        v_dot2c_f32_f16         [F32] [Pf16 Pf16 F32]     _     0x102 COMMUTES TIED SHORT_ONLY;
        v_dot4c_i32_i8          [I32] [I32 I32 I32]       _     0x10d COMMUTES TIED SHORT_ONLY;
    }
    Packed {
        v_pk_add_i16      [Pi16] [Pi16 Pi16]      0x02 0x02 COMMUTES SATURATES;
        v_pk_add_u16      [Pi16] [Pi16 Pi16]      0x0a 0x0a COMMUTES SATURATES;
        v_pk_sub_i16      [Pi16] [Pi16 Pi16]      0x03 0x03 SATURATES;
        v_pk_sub_u16      [Pi16] [Pi16 Pi16]      0x0b 0x0b SATURATES;
        v_pk_mul_lo_u16   [Pi16] [Pi16 Pi16]      0x01 0x01 COMMUTES;
        v_pk_min_i16      [Pi16] [Pi16 Pi16]      0x08 0x08 COMMUTES;
        v_pk_max_i16      [Pi16] [Pi16 Pi16]      0x07 0x07 COMMUTES;
        v_pk_min_u16      [Pi16] [Pi16 Pi16]      0x0d 0x0d COMMUTES;
        v_pk_max_u16      [Pi16] [Pi16 Pi16]      0x0c 0x0c COMMUTES;
        v_pk_lshlrev_b16  [Pi16] [Pi16 Pi16]      0x04 0x04;
        v_pk_lshrrev_b16  [Pi16] [Pi16 Pi16]      0x05 0x05;
        v_pk_ashrrev_i16  [Pi16] [Pi16 Pi16]      0x06 0x06;
        v_pk_mad_i16      [Pi16] [Pi16 Pi16 Pi16] 0x00 0x00 COMMUTES;
        v_pk_mad_u16      [Pi16] [Pi16 Pi16 Pi16] 0x09 0x09 COMMUTES;
        v_pk_add_f16      [Pf16] [Pf16 Pf16]      0x0f 0x0f COMMUTES;
        v_pk_mul_f16      [Pf16] [Pf16 Pf16]      0x10 0x10 COMMUTES;
        v_pk_min_f16      [Pf16] [Pf16 Pf16]      0x11 0x11 COMMUTES;
        v_pk_max_f16      [Pf16] [Pf16 Pf16]      0x12 0x12 COMMUTES;
        v_pk_fma_f16      [Pf16] [Pf16 Pf16 Pf16] 0x0e 0x0e COMMUTES;
        /// `op_sel_hi` marks the sources that are half floats, and `op_sel` picks their half.
        v_fma_mix_f32     [F32] [F32 F32 F32]     _    0x20 COMMUTES;
        v_fma_mixlo_f16   [F16] [F32 F32 F32]     _    0x21 COMMUTES;
        v_fma_mixhi_f16   [F16] [F32 F32 F32]     _    0x22 COMMUTES;
        v_dot2_f32_f16    [F32] [Pf16 Pf16 F32]   _    0x13 COMMUTES;
        v_dot2_i32_i16    [I32] [Pi16 Pi16 I32]   _    0x14 COMMUTES SATURATES;
        v_dot2_u32_u16    [I32] [Pi16 Pi16 I32]   _    0x15 COMMUTES SATURATES;
        v_dot4_i32_i8     [I32] [I32 I32 I32]     _    0x16 COMMUTES SATURATES;
        v_dot4_u32_u8     [I32] [I32 I32 I32]     _    0x17 COMMUTES SATURATES;
    }
    Ds {
        ds_read_u8              [I32] [I32]         0x3a 0x3a => Load(U8, Whole);
        ds_read_i8              [I32] [I32]         0x39 0x39 => Load(I8, Whole);
        ds_read_u16             [I32] [I32]         0x3c 0x3c => Load(U16, Whole);
        ds_read_i16             [I32] [I32]         0x3b 0x3b => Load(I16, Whole);
        ds_read_u8_d16          [I32] [I32]         0x56 0xa2 => Load(U8, Low);
        ds_read_u8_d16_hi       [I32] [I32]         0x57 0xa3 => Load(U8, High);
        ds_read_i8_d16          [I32] [I32]         0x58 0xa4 => Load(I8, Low);
        ds_read_i8_d16_hi       [I32] [I32]         0x59 0xa5 => Load(I8, High);
        ds_read_u16_d16         [I32] [I32]         0x5a 0xa6 => Load(U16, Low);
        ds_read_u16_d16_hi      [I32] [I32]         0x5b 0xa7 => Load(U16, High);
        ds_read_b32             [I32] [I32]         0x36 0x36 => Load(Words, Whole);
        ds_read_b64             [I64] [I32]         0x76 0x76 => Load(Words, Whole);
        ds_read_b96             [X3] [I32]          0xfe 0xfe => Load(Words, Whole);
        ds_read_b128            [X4] [I32]          0xff 0xff => Load(Words, Whole);
        ds_read2_b32            [I64] [I32]         0x37 0x37 => Load(Pair(1), Whole);
        ds_read2_b64            [X4] [I32]          0x77 0x77 => Load(Pair(1), Whole);
        ds_read2st64_b32        [I64] [I32]         0x38 0x38 => Load(Pair(64), Whole);
        ds_read2st64_b64        [X4] [I32]          0x78 0x78 => Load(Pair(64), Whole);
        ds_write_b8             [] [I32 I32]        0x1e 0x1e => Store(U8, Whole);
        ds_write_b8_d16_hi      [] [I32 I32]        0x54 0xa0 => Store(U8, High);
        ds_write_b16            [] [I32 I32]        0x1f 0x1f => Store(U16, Whole);
        ds_write_b16_d16_hi     [] [I32 I32]        0x55 0xa1 => Store(U16, High);
        ds_write_b32            [] [I32 I32]        0x0d 0x0d => Store(Words, Whole);
        ds_write_b64            [] [I32 I64]        0x4d 0x4d => Store(Words, Whole);
        ds_write_b96            [] [I32 X3]         0xde 0xde => Store(Words, Whole);
        ds_write_b128           [] [I32 X4]         0xdf 0xdf => Store(Words, Whole);
        ds_write2_b32           [] [I32 I32 I32]    0x0e 0x0e => Store(Pair(1), Whole);
        ds_write2_b64           [] [I32 I64 I64]    0x4e 0x4e => Store(Pair(1), Whole);
        ds_write2st64_b32       [] [I32 I32 I32]    0x0f 0x0f => Store(Pair(64), Whole);
        ds_write2st64_b64       [] [I32 I64 I64]    0x4f 0x4f => Store(Pair(64), Whole);
        ds_add_u32              [] [I32 I32]        0x00 0x00 => Atomic(Add);
        ds_add_rtn_u32          [I32] [I32 I32]     0x20 0x20 => Atomic(Add);
        ds_sub_u32              [] [I32 I32]        0x01 0x01 => Atomic(Sub);
        ds_sub_rtn_u32          [I32] [I32 I32]     0x21 0x21 => Atomic(Sub);
        ds_inc_u32              [] [I32 I32]        0x03 0x03 => Atomic(Inc);
        ds_inc_rtn_u32          [I32] [I32 I32]     0x23 0x23 => Atomic(Inc);
        ds_dec_u32              [] [I32 I32]        0x04 0x04 => Atomic(Dec);
        ds_dec_rtn_u32          [I32] [I32 I32]     0x24 0x24 => Atomic(Dec);
        ds_min_i32              [] [I32 I32]        0x05 0x05 => Atomic(Smin);
        ds_min_rtn_i32          [I32] [I32 I32]     0x25 0x25 => Atomic(Smin);
        ds_max_i32              [] [I32 I32]        0x06 0x06 => Atomic(Smax);
        ds_max_rtn_i32          [I32] [I32 I32]     0x26 0x26 => Atomic(Smax);
        ds_min_u32              [] [I32 I32]        0x07 0x07 => Atomic(Umin);
        ds_min_rtn_u32          [I32] [I32 I32]     0x27 0x27 => Atomic(Umin);
        ds_max_u32              [] [I32 I32]        0x08 0x08 => Atomic(Umax);
        ds_max_rtn_u32          [I32] [I32 I32]     0x28 0x28 => Atomic(Umax);
        ds_and_b32              [] [I32 I32]        0x09 0x09 => Atomic(And);
        ds_and_rtn_b32          [I32] [I32 I32]     0x29 0x29 => Atomic(And);
        ds_or_b32               [] [I32 I32]        0x0a 0x0a => Atomic(Or);
        ds_or_rtn_b32           [I32] [I32 I32]     0x2a 0x2a => Atomic(Or);
        ds_xor_b32              [] [I32 I32]        0x0b 0x0b => Atomic(Xor);
        ds_xor_rtn_b32          [I32] [I32 I32]     0x2b 0x2b => Atomic(Xor);
        ds_cmpst_b32            [] [I32 I32 I32]    0x10 0x10 => Atomic(CompareSwap);
        ds_cmpst_rtn_b32        [I32] [I32 I32 I32] 0x30 0x30 => Atomic(CompareSwap);
        ds_min_f32              [] [I32 I32]        0x12 0x12 => Atomic(Fmin);
        ds_min_rtn_f32          [I32] [I32 I32]     0x32 0x32 => Atomic(Fmin);
        ds_max_f32              [] [I32 I32]        0x13 0x13 => Atomic(Fmax);
        ds_max_rtn_f32          [I32] [I32 I32]     0x33 0x33 => Atomic(Fmax);
        ds_add_f32              [] [I32 I32]        0x15 0x15 => Atomic(Fadd);
        ds_add_rtn_f32          [I32] [I32 I32]     0x35 0x55 => Atomic(Fadd);
        ds_wrxchg_rtn_b32       [I32] [I32 I32]     0x2d 0x2d => Atomic(Swap);
        ds_add_u64              [] [I32 I64]        0x40 0x40 => Atomic(Add);
        ds_add_rtn_u64          [I64] [I32 I64]     0x60 0x60 => Atomic(Add);
        ds_sub_u64              [] [I32 I64]        0x41 0x41 => Atomic(Sub);
        ds_sub_rtn_u64          [I64] [I32 I64]     0x61 0x61 => Atomic(Sub);
        ds_inc_u64              [] [I32 I64]        0x43 0x43 => Atomic(Inc);
        ds_inc_rtn_u64          [I64] [I32 I64]     0x63 0x63 => Atomic(Inc);
        ds_dec_u64              [] [I32 I64]        0x44 0x44 => Atomic(Dec);
        ds_dec_rtn_u64          [I64] [I32 I64]     0x64 0x64 => Atomic(Dec);
        ds_min_i64              [] [I32 I64]        0x45 0x45 => Atomic(Smin);
        ds_min_rtn_i64          [I64] [I32 I64]     0x65 0x65 => Atomic(Smin);
        ds_max_i64              [] [I32 I64]        0x46 0x46 => Atomic(Smax);
        ds_max_rtn_i64          [I64] [I32 I64]     0x66 0x66 => Atomic(Smax);
        ds_min_u64              [] [I32 I64]        0x47 0x47 => Atomic(Umin);
        ds_min_rtn_u64          [I64] [I32 I64]     0x67 0x67 => Atomic(Umin);
        ds_max_u64              [] [I32 I64]        0x48 0x48 => Atomic(Umax);
        ds_max_rtn_u64          [I64] [I32 I64]     0x68 0x68 => Atomic(Umax);
        ds_and_b64              [] [I32 I64]        0x49 0x49 => Atomic(And);
        ds_and_rtn_b64          [I64] [I32 I64]     0x69 0x69 => Atomic(And);
        ds_or_b64               [] [I32 I64]        0x4a 0x4a => Atomic(Or);
        ds_or_rtn_b64           [I64] [I32 I64]     0x6a 0x6a => Atomic(Or);
        ds_xor_b64              [] [I32 I64]        0x4b 0x4b => Atomic(Xor);
        ds_xor_rtn_b64          [I64] [I32 I64]     0x6b 0x6b => Atomic(Xor);
        ds_cmpst_b64            [] [I32 I64 I64]    0x50 0x50 => Atomic(CompareSwap);
        ds_cmpst_rtn_b64        [I64] [I32 I64 I64] 0x70 0x70 => Atomic(CompareSwap);
        ds_min_f64              [] [I32 I64]        0x52 0x52 => Atomic(Fmin);
        ds_min_rtn_f64          [I64] [I32 I64]     0x72 0x72 => Atomic(Fmin);
        ds_max_f64              [] [I32 I64]        0x53 0x53 => Atomic(Fmax);
        ds_max_rtn_f64          [I64] [I32 I64]     0x73 0x73 => Atomic(Fmax);
        ds_wrxchg_rtn_b64       [I64] [I32 I64]     0x6d 0x6d => Atomic(Swap);
        /// The address is the low half of M0, plus four times the lane.
        ds_read_addtid_b32      [I32] []            0xb6 0xb1 => Load(Words, Whole);
        ds_write_addtid_b32     [] [I32]            0x1d 0xb0 => Store(Words, Whole);
        /// Adds the number of active lanes to the word at the offset, and gives its old value.
        ds_append               [I32] []            0xbe 0x3e;
        ds_consume              [I32] []            0xbd 0x3d;
        /// `immediate` is the pattern.
        ds_swizzle_b32          [I32] [I32]         0x3d 0x35;
        /// The address is four times a lane; on GFX10, one of the same 32.
        ds_permute_b32          [I32] [I32 I32]     0x3e 0xb2;
        ds_bpermute_b32         [I32] [I32 I32]     0x3f 0xb3;
    }
    Vmem {
        load_ubyte                 [I32] []    0x10 0x08 => Load(U8, Whole);
        load_sbyte                 [I32] []    0x11 0x09 => Load(I8, Whole);
        load_ushort                [I32] []    0x12 0x0a => Load(U16, Whole);
        load_sshort                [I32] []    0x13 0x0b => Load(I16, Whole);
        load_ubyte_d16             [I32] []    0x20 0x20 => Load(U8, Low);
        load_ubyte_d16_hi          [I32] []    0x21 0x21 => Load(U8, High);
        load_sbyte_d16             [I32] []    0x22 0x22 => Load(I8, Low);
        load_sbyte_d16_hi          [I32] []    0x23 0x23 => Load(I8, High);
        load_short_d16             [I32] []    0x24 0x24 => Load(U16, Low);
        load_short_d16_hi          [I32] []    0x25 0x25 => Load(U16, High);
        load_dword                 [I32] []    0x14 0x0c => Load(Words, Whole);
        load_dwordx2               [I64] []    0x15 0x0d => Load(Words, Whole);
        load_dwordx3               [X3] []     0x16 0x0f => Load(Words, Whole);
        load_dwordx4               [X4] []     0x17 0x0e => Load(Words, Whole);
        store_byte                 [] [I32]    0x18 0x18 => Store(U8, Whole);
        store_byte_d16_hi          [] [I32]    0x19 0x19 => Store(U8, High);
        store_short                [] [I32]    0x1a 0x1a => Store(U16, Whole);
        store_short_d16_hi         [] [I32]    0x1b 0x1b => Store(U16, High);
        store_dword                [] [I32]    0x1c 0x1c => Store(Words, Whole);
        store_dwordx2              [] [I64]    0x1d 0x1d => Store(Words, Whole);
        store_dwordx3              [] [X3]     0x1e 0x1f => Store(Words, Whole);
        store_dwordx4              [] [X4]     0x1f 0x1e => Store(Words, Whole);
        atomic_swap                [I32] [I32] 0x40 0x30 => Atomic(Swap);
        atomic_cmpswap             [I32] [I64] 0x41 0x31 => Atomic(CompareSwap);
        atomic_add                 [I32] [I32] 0x42 0x32 => Atomic(Add);
        atomic_sub                 [I32] [I32] 0x43 0x33 => Atomic(Sub);
        atomic_smin                [I32] [I32] 0x44 0x35 => Atomic(Smin);
        atomic_umin                [I32] [I32] 0x45 0x36 => Atomic(Umin);
        atomic_smax                [I32] [I32] 0x46 0x37 => Atomic(Smax);
        atomic_umax                [I32] [I32] 0x47 0x38 => Atomic(Umax);
        atomic_and                 [I32] [I32] 0x48 0x39 => Atomic(And);
        atomic_or                  [I32] [I32] 0x49 0x3a => Atomic(Or);
        atomic_xor                 [I32] [I32] 0x4a 0x3b => Atomic(Xor);
        atomic_inc                 [I32] [I32] 0x4b 0x3c => Atomic(Inc);
        atomic_dec                 [I32] [I32] 0x4c 0x3d => Atomic(Dec);
        atomic_fmin                [I32] [I32] _    0x3f => Atomic(Fmin);
        atomic_fmax                [I32] [I32] _    0x40 => Atomic(Fmax);
        atomic_swap_x2             [I64] [I64] 0x60 0x50 => Atomic(Swap);
        atomic_cmpswap_x2          [I64] [X4]  0x61 0x51 => Atomic(CompareSwap);
        atomic_add_x2              [I64] [I64] 0x62 0x52 => Atomic(Add);
        atomic_sub_x2              [I64] [I64] 0x63 0x53 => Atomic(Sub);
        atomic_smin_x2             [I64] [I64] 0x64 0x55 => Atomic(Smin);
        atomic_umin_x2             [I64] [I64] 0x65 0x56 => Atomic(Umin);
        atomic_smax_x2             [I64] [I64] 0x66 0x57 => Atomic(Smax);
        atomic_umax_x2             [I64] [I64] 0x67 0x58 => Atomic(Umax);
        atomic_and_x2              [I64] [I64] 0x68 0x59 => Atomic(And);
        atomic_or_x2               [I64] [I64] 0x69 0x5a => Atomic(Or);
        atomic_xor_x2              [I64] [I64] 0x6a 0x5b => Atomic(Xor);
        atomic_inc_x2              [I64] [I64] 0x6b 0x5c => Atomic(Inc);
        atomic_dec_x2              [I64] [I64] 0x6c 0x5d => Atomic(Dec);
        atomic_fmin_x2             [I64] [I64] _    0x5f => Atomic(Fmin);
        atomic_fmax_x2             [I64] [I64] _    0x60 => Atomic(Fmax);
        load_format_x              [I32] []    0x00 0x00 BUFFER_ONLY => Load(Texel(1), Whole);
        load_format_xy             [I64] []    0x01 0x01 BUFFER_ONLY => Load(Texel(2), Whole);
        load_format_xyz            [X3] []     0x02 0x02 BUFFER_ONLY => Load(Texel(3), Whole);
        load_format_xyzw           [X4] []     0x03 0x03 BUFFER_ONLY => Load(Texel(4), Whole);
        store_format_x             [] [I32]    0x04 0x04 BUFFER_ONLY => Store(Texel(1), Whole);
        store_format_xy            [] [I64]    0x05 0x05 BUFFER_ONLY => Store(Texel(2), Whole);
        store_format_xyz           [] [X3]     0x06 0x06 BUFFER_ONLY => Store(Texel(3), Whole);
        store_format_xyzw          [] [X4]     0x07 0x07 BUFFER_ONLY => Store(Texel(4), Whole);
        load_format_d16_x          [I32] []    0x08 0x80 BUFFER_ONLY => Load(Texel(1), Low);
        load_format_d16_xy         [I32] []    0x09 0x81 BUFFER_ONLY => Load(Texel(2), Low);
        load_format_d16_xyz        [I64] []    0x0a 0x82 BUFFER_ONLY => Load(Texel(3), Low);
        load_format_d16_xyzw       [I64] []    0x0b 0x83 BUFFER_ONLY => Load(Texel(4), Low);
        store_format_d16_x         [] [I32]    0x0c 0x84 BUFFER_ONLY => Store(Texel(1), Low);
        store_format_d16_xy        [] [I32]    0x0d 0x85 BUFFER_ONLY => Store(Texel(2), Low);
        store_format_d16_xyz       [] [I64]    0x0e 0x86 BUFFER_ONLY => Store(Texel(3), Low);
        store_format_d16_xyzw      [] [I64]    0x0f 0x87 BUFFER_ONLY => Store(Texel(4), Low);
        wbinvl1                    [] []       0x3e _    BUFFER_ONLY;
        wbinvl1_vol                [] []       0x3f _    BUFFER_ONLY;
        gl0_inv                    [] []       _    0x71 BUFFER_ONLY;
        gl1_inv                    [] []       _    0x72 BUFFER_ONLY;
    }
    Mimg {
        /// Sizes follow from the instruction's [`Image`](super::Image).
        image_load            [] [] 0x00 0x00 => Load(Texel(4), Whole);
        image_load_mip        [] [] 0x01 0x01 => Load(Texel(4), Whole);
        image_store           [] [] 0x08 0x08 => Store(Texel(4), Whole);
        image_store_mip       [] [] 0x09 0x09 => Store(Texel(4), Whole);
        image_get_resinfo     [] [] 0x0e 0x0e;
        image_atomic_swap     [] [] 0x10 0x0f => Atomic(Swap);
        image_atomic_cmpswap  [] [] 0x11 0x10 => Atomic(CompareSwap);
        image_atomic_add      [] [] 0x12 0x11 => Atomic(Add);
        image_atomic_sub      [] [] 0x13 0x12 => Atomic(Sub);
        image_atomic_smin     [] [] 0x14 0x14 => Atomic(Smin);
        image_atomic_umin     [] [] 0x15 0x15 => Atomic(Umin);
        image_atomic_smax     [] [] 0x16 0x16 => Atomic(Smax);
        image_atomic_umax     [] [] 0x17 0x17 => Atomic(Umax);
        image_atomic_and      [] [] 0x18 0x18 => Atomic(And);
        image_atomic_or       [] [] 0x19 0x19 => Atomic(Or);
        image_atomic_xor      [] [] 0x1a 0x1a => Atomic(Xor);
        image_atomic_inc      [] [] 0x1b 0x1b => Atomic(Inc);
        image_atomic_dec      [] [] 0x1c 0x1c => Atomic(Dec);
        image_atomic_fmin     [] [] _    0x1e => Atomic(Fmin);
        image_atomic_fmax     [] [] _    0x1f => Atomic(Fmax);
        image_sample          [] [] 0x20 0x20 SAMPLES => Load(Texel(4), Whole);
        image_gather4         [] [] 0x40 0x40 SAMPLES => Load(Texel(4), Whole);
        /// With 16-bit gradients.
        image_sample_g16      [] [] _    0xa0 SAMPLES => Load(Texel(4), Whole);
    }
}
