//! How fast the emulated Steam Deck runs a few kinds of code: `cargo bench -p triskel-emu-amd`.
//!
//! One wave of 64 lanes runs each in a loop, and the best of several short runs counts.

#[path = "../tests/amdgpu/board.rs"]
pub mod board;

use board::{Board, words};
use std::time::Instant;
use triskel_amd::descriptors::{Buffer, Filter, Image, ImageType, Sampler};
use triskel_amd::tiling::{Surface, Tiling};
use triskel_amd::{formats::TexelFormat, isa::Isa};
use triskel_gpu::format::{Format, Numeric};

const REPEATS: usize = 16;
const PROGRAMS: [(&str, u32, &str); 9] = [
    ("scalar add", 8000, "s_add_u32 s21, s21, s20"),
    ("fused multiply-add", 4000, "v_fma_f32 v4, v2, v3, s20"),
    ("compare and select", 2000, "v_cmp_lt_f32 vcc, v2, v3; v_cndmask_b32 v4, v2, v3, vcc"),
    ("packed half multiply-add", 500, "v_pk_fma_f16 v4, v2, v3, v2"),
    ("exp and log", 500, "v_exp_f32 v4, v2; v_log_f32 v5, v3"),
    ("LDS load", 1000, "ds_read_b32 v4, v1; s_waitcnt lgkmcnt(0)"),
    (
        "buffer load and store",
        500,
        "buffer_load_dword v4, v1, s[0:3], 0 offen; s_waitcnt vmcnt(0); buffer_store_dword v4, v1, s[0:3], 0 offen",
    ),
    ("texel fetch", 50, "image_load v[4:7], v[0:1], s[4:11] dmask:15 dim:SQ_RSRC_IMG_2D; s_waitcnt vmcnt(0)"),
    (
        "bilinear sample",
        10,
        "image_sample_lz v[4:7], v[2:3], s[4:11], s[12:15] dmask:15 dim:SQ_RSRC_IMG_2D; s_waitcnt vmcnt(0)",
    ),
];

fn main() {
    let board = Board::new(Isa::Gfx10Wave64);
    let (generation, memory) = (board.generation(), board.upload(&vec![0; 1 << 16]));
    let format = TexelFormat::find(Format::new(Numeric::Unorm, "R8G8B8A8")).unwrap().0;
    let surface = Surface {
        tiling: Tiling::K64S,
        volume: false,
        size: [256, 256, 1],
        levels: 1,
        samples: 1,
        element_bytes: 4,
        pitch: 0,
    };
    let descriptors = [
        words(Buffer::bytes(generation, memory.address, 4096).pack(generation)),
        words(Image::of(generation, memory.address, &surface, ImageType::D2, format).pack(generation)),
        words(Sampler { magnify: Filter::Linear, ..Sampler::default() }.pack(generation)),
    ];
    let mut work = board.work(&descriptors.concat());
    work.resources.lds_bytes = 1024;
    for (name, rounds, body) in PROGRAMS {
        let source = format!(
            "v_lshlrev_b32 v1, 2, v0; v_cvt_f32_u32 v2, v0; v_mul_f32 v2, 0x3c000000, v2; v_add_f32 v3, 0.5, v2;
            s_mov_b32 s20, {rounds}; top: {} s_sub_u32 s20, s20, 1; s_cbranch_scc0 top; s_endpgm",
            format!("{body};").repeat(REPEATS)
        );
        let code = board.upload(&board.assemble(&source));
        let time = |_| {
            let start = Instant::now();
            board.run_at(code.address, &work).unwrap();
            start.elapsed()
        };
        let best = (0..25).map(time).min().unwrap_or_default();
        println!("{name:26} {:8.1} ns", best.as_secs_f64() * 1e9 / f64::from(rounds + 1) / REPEATS as f64);
    }
}
