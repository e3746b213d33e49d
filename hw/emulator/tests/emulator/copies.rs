//! The TFU, and control lists that load, clear and store tiles.

use crate::board::*;
use triskel_v3d::formats::{TextureFormat, TileFormat};
use triskel_v3d::packets::*;
use triskel_v3d::tiling::{Surface, Tiling};
use triskel_v3d::uapi::{Submission, SubmitCl};
use triskel_v3d::{Version, tfu::Transfer};

const WIDTH: u32 = 100;
const HEIGHT: u32 = 70;
const TILED: u32 = 1 << 17;
const OUTPUT: u32 = 1 << 18;
const RASTER: Surface = Surface { tiling: Tiling::Raster, texel_bytes: 4, stride: WIDTH * 4 };
const UIF: Surface = Surface { tiling: Tiling::Uif, texel_bytes: 4, stride: 11 };

fn transfer(board: &Board, input: u32) -> Result<(), String> {
    let (base, done) = (board.data.address, board.client.create_syncobj(false).unwrap());
    let (input, output, format) = (base + input, base + TILED, TextureFormat::R32F);
    let copy =
        Transfer { format, width: WIDTH, height: HEIGHT, input, input_surface: RASTER, output, output_surface: UIF };
    let submission = Submission { buffers: &[board.data.handle], waits: &[], signals: &[done.handle()] };
    submission.transfer(&board.client, copy.pack(board.version)).unwrap();
    board.finish(&done)
}

fn encode(version: Version, packets: &[Packet]) -> Vec<u8> {
    let mut list = Vec::new();
    packets.iter().for_each(|packet| packet.encode(version, &mut list));
    list
}

fn run_list(board: &Board, offset: u32, packets: &[Packet]) -> Result<(), String> {
    let (list, done) = (encode(board.version, packets), board.client.create_syncobj(false).unwrap());
    board.code.mapping.write(offset as usize, &list);
    let rcl_start = board.code.address + offset;
    let lists = SubmitCl { rcl_start, rcl_end: rcl_start + list.len() as u32, ..Default::default() };
    let submission =
        Submission { buffers: &[board.code.handle, board.data.handle], waits: &[], signals: &[done.handle()] };
    submission.control_lists(&board.client, lists).unwrap();
    board.finish(&done)
}

/// Runs `per_tile` for the four tiles of a frame whose clear colour is 0x11223344.
fn render(board: &Board, per_tile: &[Packet]) -> Result<(), String> {
    let (version, start, clear) = (board.version, board.code.address, 0x1122_3344);
    let generic =
        encode(version, &[&[Packet::ImplicitTileCoordinates], per_tile, &[Packet::ReturnFromSubList]].concat());
    board.code.mapping.write(0, &generic);
    let mode =
        RenderingMode { targets: 1, width: WIDTH, height: HEIGHT, tile_width: 3, tile_height: 3, ..Default::default() };
    let target = TargetConfig { stride: 1, type_code: TargetType::Unorm8.code(), clear, ..Default::default() };
    let (width_in_tiles, height_in_tiles, frame_width_in_tiles, frame_height_in_tiles) = (2, 2, 2, 2);
    let supertiles = SupertileConfig {
        width_in_tiles,
        height_in_tiles,
        frame_width_in_tiles,
        frame_height_in_tiles,
        ..Default::default()
    };
    let packets = [
        Packet::RenderingMode(mode),
        version.pick(Packet::ClearLow(ClearLow { target: 0, bits: clear.into() }), Packet::TargetConfig(target)),
        Packet::SupertileConfig(supertiles),
        version.pick(Packet::ClearTileBuffers(Clear { colour: true, depth_stencil: true }), Packet::ClearRenderTargets),
        Packet::GenericTileList(ListRange { start, end: start + generic.len() as u32 }),
        Packet::SupertileCoordinates(Supertile::default()),
        Packet::EndOfRendering,
    ];
    run_list(board, 1024, &packets)
}

fn tile_transfer(board: &Board, offset: u32, surface: Surface) -> TileTransfer {
    let Surface { tiling, stride, .. } = surface;
    TileTransfer {
        address: board.data.address + offset,
        format: TileFormat::Rgba8,
        tiling,
        stride,
        ..Default::default()
    }
}

#[test]
fn an_image_goes_in_by_the_tfu_and_out_by_the_tile_buffer() {
    for version in Version::ALL {
        let (board, texels) =
            (Board::new(version), Vec::from_iter((0..WIDTH * HEIGHT).map(|n| n.wrapping_mul(0x9e37_79b9))));
        board.data.mapping.write(0, &texels);
        transfer(&board, 0).unwrap();
        assert_eq!(board.words((TILED + UIF.offset(99, 69)) as usize, 1), [texels[texels.len() - 1]]);

        let store = TileTransfer { reverse: true, ..tile_transfer(&board, OUTPUT, RASTER) };
        render(&board, &[Packet::Load(tile_transfer(&board, TILED, UIF)), Packet::Store(store)]).unwrap();
        let expected = texels.iter().map(|texel| texel.swap_bytes()).chain([0]);
        assert_eq!(board.words(OUTPUT as usize, texels.len() + 1), Vec::from_iter(expected));
    }
}

#[test]
fn one_clear_serves_every_tile() {
    for version in Version::ALL {
        let board = Board::new(version);
        let store = TileTransfer { swap_red_blue: true, ..tile_transfer(&board, OUTPUT, RASTER) };
        render(&board, &[Packet::Store(store)]).unwrap();
        assert_eq!(board.words(OUTPUT as usize, 7000), [0x1144_3322; 7000]);
    }
}

#[test]
fn copies_keep_within_their_buffers_and_margins() {
    for version in Version::ALL {
        let board = Board::new(version);
        let store = Packet::Store(tile_transfer(&board, Board::DATA_BYTES - 4096, RASTER));
        assert!(render(&board, &[store]).unwrap_err().contains("breaks rule address"));
        let flush_with_end = transfer(&Board::new(version), Board::DATA_BYTES - WIDTH * HEIGHT * 4);
        assert!(flush_with_end.unwrap_err().starts_with("TFU job: prefetch"));

        let last = 4095 - version.control_list_prefetch();
        assert_eq!(run_list(&Board::new(version), last, &[Packet::Nop]), Ok(()));
        assert!(run_list(&Board::new(version), last + 1, &[Packet::Nop]).unwrap_err().contains("prefetch"));
    }
}

#[test]
fn a_list_that_loops_is_a_hang() {
    let board = Board::with(Version::V42, triskel_emulator::Options { watchdog: 1 << 16, lax: false });
    let message = run_list(&board, 0, &[Packet::Branch(Address { address: board.code.address })]).unwrap_err();
    assert!(message.contains("hangs"), "{message}");
}
