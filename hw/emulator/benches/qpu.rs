//! How fast the emulated V3D runs a few kinds of program: `cargo bench -p triskel-emulator [NAME]`.

#[path = "../tests/emulator/board.rs"]
mod board;
mod clock;

use board::{Board, LOAD, one_thread};
use clock::processor_time;
use triskel_v3d::tiling::{MipChain, Shape};
use triskel_v3d::tmu::{Config0, Config1, SamplerState, TextureState};
use triskel_v3d::{Version, dispatch::Dispatch, formats::TextureFormat};

/// What each thread starts with: its lane in rf7, and that as a float from 0 to 1 in rf8.
const PROLOGUE: &str = "eidx rf7\nutof rf8, rf7\nshl rf9, rf7, 2\nnop ; fmul rf8, rf8, 0x3d800000";
const THREADS: u32 = 1 << 16;

/// Puts a 256x256 RGBA8 texture and a bilinear sampler in the board's data, and gives a lookup's two words.
fn texture(board: &Board) -> [u32; 2] {
    let (base, shape) =
        (board.data.address, Shape { size: [256, 256, 1], levels: 1, texel_bytes: 4, raster: false, force_uif: false });
    board
        .data
        .mapping
        .write(1024, &TextureState::new(&MipChain::new(shape), TextureFormat::Rgba8, base + 4096).pack(board.version));
    board.data.mapping.write(2048, &SamplerState::default().pack());
    let second = Config1 { output_32: true, sampler_state: base + 2048, ..Config1::OMITTED };
    [Config0 { words: 1, texture_state: base + 1024 }.pack(), second.pack()].map(u32::from_le_bytes)
}

fn main() {
    let board = Board::new(Version::V71);
    let (address, words) = (vec![board.data.address], texture(&board).to_vec());
    let look_up = |t, s| format!("nop ; nop ; wrtmuc\nmov tmut, {t} ; nop ; wrtmuc\nmov {s}\nnop ; nop ; ldtmu.rf5");
    let copy = "nop ; nop ; ldunifrf.rf4\nadd tmua, rf4, rf9\nnop ; nop ; ldtmu.rf5\nmov tmud, rf5\nadd tmua, rf4, rf9\ntmuwt -";
    let programs = [
        ("empty thread", "nop".into(), vec![], 1),
        (
            "add and mul",
            "fadd rf4, rf8, rf8 ; fmul rf5, rf8, rf8\nxor rf6, rf7, rf9 ; sub rf10, rf9, rf7".into(),
            vec![],
            200,
        ),
        ("exp and log", "exp rf4, rf8\nlog rf5, rf8".into(), vec![], 40),
        ("load and switch", LOAD.into(), address.clone(), 40),
        ("load and store", copy.into(), address, 40),
        ("texel fetch", look_up("rf7", "tmusf, rf9"), words.clone(), 10),
        ("bilinear sample", look_up("rf8", "tmuslod, rf8"), words, 4),
    ];
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    for (name, body, uniforms, repeats) in programs.into_iter().filter(|(name, ..)| name.contains(&wanted)) {
        let program = format!("{PROLOGUE}\n{}", vec![body; repeats].join("\n"));
        let dispatch = Dispatch { count: [256, THREADS / 256, 1], batches: THREADS.into(), ..one_thread() };
        let time = |_| {
            let start = processor_time();
            board.run(&program, &uniforms.repeat(repeats), dispatch).unwrap();
            processor_time() - start
        };
        let before = board.file.gpu().counters().instructions;
        let best = (0..5).map(time).min().unwrap_or_default().as_secs_f64();
        let instructions = (board.file.gpu().counters().instructions - before) as f64 / 5.0;
        let each = best * 1e9 / f64::from(THREADS) / repeats as f64;
        println!(
            "{name:16} {each:7.1} ns for 16 lanes {:6.0} million instructions a second",
            instructions / best / 1e6
        );
    }
    assert_eq!(board.words(0, 16), [0; 16], "a load and store must leave the data as it was");
}
