//! What programs compute: ops, payloads, barriers, atomics and textures.

use crate::board::*;
use triskel_v3d::dispatch::{Dispatch, payload_registers};
use triskel_v3d::tiling::{MipChain, Shape};
use triskel_v3d::tmu::*;
use triskel_v3d::{Version, formats::TextureFormat};

/// Stores rf6 at the next uniform's address plus four times rf7.
const STORE: &str = "shl rf7, rf7, 2\nnop ; nop ; ldunifrf.rf8\nnop ; mov tmud, rf6\nadd tmua, rf8, rf7\ntmuwt -";

/// What `text` leaves in rf6, given `a` in rf4 and `b` in rf5.
fn evaluate(version: Version, text: &str, a: u32, b: u32) -> Vec<u32> {
    let board = Board::new(version);
    let program = format!("eidx rf7 ; nop ; ldunifrf.rf4\nnop ; mov rf6, rf7 ; ldunifrf.rf5\n{text}\n{STORE}");
    board.run(&program, &[a, b, board.data.address], one_thread()).unwrap();
    board.words(0, 16)
}

#[test]
fn ops_give_their_values() {
    let float = f32::to_bits;
    for (text, a, b, expected) in [
        (
            "nop ; multop -, rf4, rf5\nnop ; umul24 rf6, rf4, rf5",
            0x1234_5678,
            0x9abc_def1,
            0x1234_5678u32.wrapping_mul(0x9abc_def1),
        ),
        ("nop ; smul24 rf6, rf4, rf5", 0x00ff_ffff, 3, -3i32 as u32),
        ("asr rf6, rf4, rf5", 1 << 31, 33, 3 << 30),
        ("fmin rf6, rf4, rf5", float(f32::NAN), float(2.0), float(2.0)),
        ("fmax rf6, rf4, rf5", float(-0.0), 0, 0),
        ("fsub rf6, rf4.abs, rf5.h", float(-3.0), 0x3c00_0000, float(2.0)),
        ("nop ; fmul rf6.h, rf4, rf5", float(2.0), float(0.5), 0x3c00_0000),
        ("ftoin rf6, rf4", float(2.5), 0, 2),
        ("ftoiz rf6, rf4", float(-1e20), 0, 1 << 31),
        ("ftouz rf6, rf4", float(3e9), 0, 3_000_000_000),
        ("exp rf6, rf4", float(-3.0), 0, float(0.125)),
        ("log rf6, rf4", 0, 0, float(f32::NEG_INFINITY)),
        ("sin rf6, rf4", float(7.0), 0, float(1.0)),
        ("sub.pushc -, rf4, rf5\nnop ; mov.ifa rf6, 9", 1, !0, 9),
        ("min.pushc -, rf4, rf5\nxor.pushz -, rf4, rf5\nnop ; mov.ifb rf6, 9", 1, !0, 9),
        ("fcmp.pushc -, rf4, rf5\nnop ; mov.ifna rf6, 9", float(f32::NAN), 0, 9),
        // Both ALUs read before either writes.
        ("or rf4, rf5, rf5 ; mov rf5, rf4\nsub rf6, rf4, rf5", 1, 10, 9),
    ] {
        for version in Version::ALL {
            assert_eq!(evaluate(version, text, a, b)[0], expected, "{text}");
        }
    }
}

#[test]
fn special_functions_are_within_vulkans_precision() {
    type Exact = fn(f64) -> f64;
    let functions: [(&str, Exact, f32, f32); 5] = [
        ("recip", f64::recip, 0.001, 900.0),
        ("rsqrt", |x| x.sqrt().recip(), 0.001, 900.0),
        ("exp", f64::exp2, -140.0, 127.9),
        ("log", f64::log2, 1e-40, 3.0),
        ("sin", |x| (x * std::f64::consts::PI).sin(), -0.5, 0.5),
    ];
    for (name, exact, low, high) in functions {
        let (board, count) = (Board::new(Version::V71), 1 << 14);
        let inputs = Vec::from_iter((0..count).map(|index| low + (high - low) * index as f32 / count as f32));
        board.data.mapping.write(0, &inputs);
        let program = format!(
            "eidx rf7 ; nop ; ldunifrf.rf4\nshl rf5, rf3, 4\nadd rf7, rf7, rf5\nshl rf5, rf7, 2\nadd tmua, rf4, rf5\n\
            nop ; nop ; ldtmu.rf5\n{name} rf6, rf5\n{STORE}"
        );
        board.run(&program, &[board.data.address; 2], Dispatch::new([count / 16, 1, 1], 16)).unwrap();
        for (input, bits) in inputs.into_iter().zip(board.words(0, count as usize)) {
            let (got, wanted) = (f64::from(f32::from_bits(bits)), exact(input.into()));
            let ulp = f64::from((wanted as f32).abs().next_up() - (wanted as f32).abs());
            assert!((got - wanted).abs() <= 2.0 * ulp, "{name}({input}) is {wanted}, not {got}");
        }
    }
}

#[test]
fn the_two_versions_rotate_opposite_ways() {
    let rotated = |lanes: u32| Vec::from_iter((0..16).map(|lane| (lane + lanes) % 16));
    assert_eq!(evaluate(Version::V71, "rot rf6, rf7, rf4", 3, 0), rotated(3));
    assert_eq!(evaluate(Version::V42, "eidx r0\nnop\nnop ; mov rf6, r0 ; rotate.3", 0, 0), rotated(13));
    assert_eq!(evaluate(Version::V71, "and.pushz -, rf7, 1\nballot.ifna rf6, rf7", 0, 0)[1], 0xaaaa);
}

#[test]
fn packed_workgroups_each_run_once() {
    for version in Version::ALL {
        let (board, [ids, _]) = (Board::new(version), payload_registers(version));
        // Each invocation adds 1 to the word of its workgroup's X and Y, and its local index.
        let program = format!(
            "ror rf4, rf{ids}, 8\nror rf4, rf4, 5\nshl rf5, rf{ids}, 8\nor rf4, rf4, rf5\nshl rf4, rf4, -16\nshr rf4, rf4, -16\n\
            shr rf5, rf2, -6\nadd rf4, rf4, rf5\nshl rf4, rf4, 2\nnop ; nop ; ldunifrf.rf5\nnop ; mov tmud, 1\n\
            add tmuau, rf4, rf5\nnop ; nop ; ldtmu.rf9"
        );
        let add = GeneralConfig { access: AccessType::Word, op: TmuOp::Add, per_pixel: true }.pack()[0];
        let packed = Dispatch {
            workgroups_per_supergroup: 4,
            batches_per_supergroup: 2,
            batches: 5,
            ..Dispatch::new([5, 2, 1], 6)
        };
        board.run(&program, &[board.data.address, add.into()], packed).unwrap();
        let expected = (0..2048).map(|word| u32::from(word / 256 < 5 && word % 256 / 8 < 2 && word % 8 < 6));
        assert_eq!(board.words(0, 2048), Vec::from_iter(expected));
    }
}

#[test]
fn a_barrier_orders_shared_memory_on_every_core() {
    let (board, workgroups) = (Board::new(Version::V71), 200);
    // Invocation i of workgroup x shares x + i, and after the barrier stores what invocation 63 - i shared.
    let program = format!(
        "shr rf4, rf2, -6\nshl rf5, rf2, 6\nshr rf5, rf5, -10\nshl rf5, rf5, 8\nnop ; nop ; ldunifrf.rf9\nadd rf5, rf5, rf9\n\
        shl rf9, rf4, 2\nadd tmud, rf3, rf4\nadd tmua, rf5, rf9\ntmuwt - ; nop ; ldunifrf.rf10\n\
        barrierid syncb ; nop ; thrsw\nnop\nxor rf9, rf9, rf10\nadd tmua, rf5, rf9\nnop ; nop ; ldtmu.rf6\n\
        shl rf7, rf3, 6\nadd rf7, rf7, rf4\n{STORE}"
    );
    let uniforms = [board.data.address + (1 << 19), 63 * 4, board.data.address];
    board.run(&program, &uniforms, Dispatch::new([workgroups, 1, 1], 64)).unwrap();
    let expected = (0..workgroups * 64).map(|index| index / 64 + 63 - index % 64);
    assert_eq!(board.words(0, workgroups as usize * 64), Vec::from_iter(expected));
    assert_eq!(board.file.gpu().counters().memory_operations, u64::from(workgroups) * 4 * 3);
}

#[test]
fn only_4_2_wraps_a_vector_in_its_16_bytes() {
    for (version, second) in [(Version::V42, 10), (Version::V71, 14)] {
        let board = Board::new(version);
        board.data.mapping.write(0, &[10u32, 11, 12, 13, 14]);
        let program = format!("eidx rf7\nnop ; mov tmuc, -6\n{LOAD}\nnop ; nop ; ldtmu.rf6\n{STORE}");
        board.run(&program, &[board.data.address + 12, board.data.address], one_thread()).unwrap();
        assert_eq!(board.words(0, 1), [second]);
    }
}

#[test]
fn the_tmu_finds_each_level_where_the_driver_puts_it() {
    const TEXTURE: u32 = 8192;
    for (version, level) in Version::ALL.into_iter().flat_map(|version| (0..5).map(move |level| (version, level))) {
        let board = Board::new(version);
        let chain =
            MipChain::new(Shape { size: [70, 270, 1], levels: 5, texel_bytes: 4, raster: false, force_uif: false });
        let (width, y) = (70 >> level, (270 >> level) - 1);
        for x in 0..width {
            let offset = chain.level(level).offset as u32 + chain.level(level).surface.offset(x, y);
            board.data.mapping.write((TEXTURE + offset) as usize, &[100.0 + x as f32]);
        }
        let base = board.data.address;
        let texture = TextureState::new(&chain, TextureFormat::R32F, base + TEXTURE + chain.level(0).offset as u32);
        board.data.mapping.write(1024, &texture.pack(version));
        board
            .data
            .mapping
            .write(2048, &SamplerState { max_lod: 0xfff, wrap_t: Wrap::Clamp, ..Default::default() }.pack());
        let first = u32::from_le_bytes(Config0 { words: 1, texture_state: base + 1024 }.pack());
        let second =
            u32::from_le_bytes(Config1 { output_32: true, sampler_state: base + 2048, ..Config1::OMITTED }.pack());
        let look_up = |launch: &str, [t, lod, s]: [u32; 3]| {
            let program = format!(
                "eidx rf7 ; nop ; wrtmuc\nnop ; nop ; wrtmuc\nnop ; nop ; ldunifrf.tmut\nnop ; nop ; ldunifrf.tmub\n\
                nop ; nop ; ldunifrf.rf4\n{launch}\nnop ; nop ; ldtmu.rf6\n{STORE}"
            );
            board.run(&program, &[first, second, t, lod, s, base], one_thread()).unwrap();
            Vec::from_iter(board.words(0, 3).into_iter().map(f32::from_bits))
        };
        let last = 99.0 + width as f32;
        assert_eq!(look_up("add tmusf, rf4, rf7", [y, level, width - 2]), [last - 1.0, last, 0.0]);
        // At the edge, a repeating linear filter mixes the last texel with the first.
        assert_eq!(
            look_up("nop ; mov tmuslod, rf4", [2.0, level as f32, 0.0].map(f32::to_bits))[0],
            (last + 100.0) / 2.0
        );
    }
}
