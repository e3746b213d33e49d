//! Texel buffers, storage images and textures.

use crate::board::*;
use triskel_bifrost::descriptors::*;
use triskel_bifrost::isa::{Dimension, TextureKind, TextureOperation};
use triskel_bifrost::{formats::PixelFormat, tiling::Tiling};
use triskel_gpu::format::{Compare, Format, Numeric};

fn format(numeric: Numeric, layout: &str) -> PixelFormat {
    PixelFormat::of(Format::new(numeric, layout)).unwrap()
}

/// Attribute 0 is a texel buffer of three 16-bit unsigned integers at byte 1026 of the data, and attribute 1 is a tiled
/// 20x20 RGBA8 image at byte 4096.
pub fn with_attributes(board: &Board, threads: Dispatch) -> Dispatch {
    let address = board.data.address;
    let attributes = [
        Attribute { format: format(Numeric::Uint, "R16"), offset: 2, ..Attribute::default() }.pack(),
        Attribute { format: format(Numeric::Unorm, "R8G8B8A8"), buffer: 1, ..Attribute::default() }.pack(),
    ];
    let (kind, row_stride) = (BufferKind::Continuation, 2048);
    let buffers = [
        AttributeBuffer { kind: BufferKind::Linear, address: address + 1024, stride: 2, size: 8 }.pack(),
        AttributeBuffer { kind: BufferKind::TiledImage, address: address + 4096, stride: 4, size: 4096 }.pack(),
        ImageExtent { kind, width: 20, height: 20, depth: 1, row_stride, slice_stride: 0 }.pack(),
    ];
    let mut dispatch = threads;
    dispatch.draw.attributes = board.upload(attributes.as_flattened());
    dispatch.draw.attribute_buffers = board.upload(buffers.as_flattened());
    dispatch.state.attribute_count = 2;
    dispatch
}

#[test]
fn a_texel_buffer_reads_zero_past_its_end() {
    let board = Board::new();
    board.data.mapping.write(1024, &[1u16, 2, 3, 4, 5]);
    let dispatch = with_attributes(&board, threads(4));
    let convert = "clause: Continue waits=0\nnop ; load_convert.v1 r0, r1, r2";
    for tuples in [
        "nop ; load_attribute.v1 r60, #0, #0".into(),
        "nop ; load_attribute_immediate.v1.u32 r60, #0".into(),
        format!("select_table r60 ; attribute_address t, #0, #0\n{convert}"),
        format!("select_table r60 ; attribute_address_immediate t, #0\n{convert}"),
    ] {
        assert_eq!(board.values(&format!("clause: Continue waits=0\n{tuples}"), &dispatch), [2, 3, 4, 0], "{tuples}");
    }
}

#[test]
fn stores_to_an_image_are_converted_and_vanish_outside_it() {
    let board = Board::new();
    let dispatch = with_attributes(&board, threads(3));
    let text = "clause: Continue staging=r4 waits=0
        r1 = iadd_carry r60, #0x110012, #0 ; nop
        select_table t0 ; image_address t, #0, #1
        clause: Continue staging=r8 waits=0
        r8 = mov #0x3f800000 ; r9 = mov #0x3e4ccccd
        nop ; nop
        nop ; store_convert.v2 r4, r5, r6
        clause: Continue waits=0
        nop ; load_image.v2.f16 r1, #0, #1";
    assert_eq!(board.values(text, &dispatch), [0x3266_3c00, 0x3266_3c00, 0]);
    let stored = board.words(4096, 1024).into_iter().enumerate().filter(|&(_, texel)| texel != 0);
    assert_eq!(Vec::from_iter(stored), [(768 + 6, 0xff00_33ff), (768 + 7, 0xff00_33ff)]);
}

/// A linear float texture with two levels of six 2x2 layers. A texel is 100 * layer + 10 * level + its index.
fn with_texture(board: &Board, dimension: Dimension, uniforms: [f32; 4]) -> Dispatch {
    let surfaces = (0..12).flat_map(|index| {
        let texels = [0, 1, 2, 3].map(|texel| (100 * (index / 2) + 10 * (index % 2) + texel) as f32);
        Surface { address: board.upload(bytemuck::cast_slice(&texels)), row_stride: 8, slice_stride: 16 }.pack()
    });
    let texture = Texture {
        tag: TEXTURE_TAG,
        dimension,
        format: format(Numeric::Float, "R32"),
        tiling: Tiling::Linear,
        surfaces: board.upload(&Vec::from_iter(surfaces)),
        layers: if dimension == Dimension::Cube { 1 } else { 6 },
        width: 2,
        height: 2,
        depth: 1,
        levels: 2,
        max_lod: 256,
        alpha: Channel::One,
        ..Texture::default()
    };
    let sampler = Sampler {
        tag: SAMPLER_TAG,
        wrap_s: Wrap::Edge,
        wrap_t: Wrap::Edge,
        normalized: true,
        mipmaps: Mipmaps::Linear,
        max_lod: 1024,
        max_anisotropy: 1,
        compare: mirrored(Compare::Less),
        ..Sampler::default()
    };
    let mut dispatch = Dispatch { uniforms: uniforms.map(f32::to_bits).into(), ..threads(4) };
    (dispatch.draw.textures, dispatch.draw.samplers) = (board.upload(&texture.pack()), board.upload(&sampler.pack()));
    (dispatch.state.texture_count, dispatch.state.sampler_count) = (1, 1);
    dispatch
}

/// The first result of a message whose sources are in r4 and r5, with two staging inputs.
fn sample(dimension: Dimension, message: &str, operands: [f32; 4]) -> f32 {
    let text = format!(
        "clause: Continue waits=0\nr4 = mov u2 ; r5 = mov u3\nr0 = mov u4 ; r1 = mov u5\nnop ; nop\nnop ; {message}"
    );
    let board = Board::new();
    f32::from_bits(board.values(&text, &with_texture(&board, dimension, operands))[0])
}

#[test]
fn a_texture_operation_takes_its_staged_inputs() {
    let plain =
        TextureOperation { dimension: Dimension::D2, channels: 1, ..Default::default() }.with_indices(Some(0), Some(0));
    let of = |kind, mode| TextureOperation { kind, mode, ..plain };
    let (filter, fetch) =
        (of(TextureKind::Filter, TextureOperation::ZERO_LOD), of(TextureKind::Fetch, TextureOperation::TEXEL));
    let bits = f32::from_bits;
    for (operation, operands, expected) in [
        (filter, [0.5, 0.25, 0.0, 0.0], 0.5),
        (TextureOperation { channels: 8, ..filter }, [0.5, 0.25, 0.0, 0.0], 1.0),
        (of(TextureKind::Filter, TextureOperation::EXPLICIT_LOD), [0.25, 0.25, bits(0x80), 0.0], 5.0),
        (TextureOperation { array: true, offsets: true, ..filter }, [0.25, 0.25, bits(3), bits(0x100)], 302.0),
        (TextureOperation { shadow: true, ..filter }, [0.5, 0.5, 2.5, 0.0], 0.25),
        (TextureOperation { array: true, ..fetch }, [0.0, 0.0, bits(0x100), bits(2)], 210.0),
        (fetch, [bits(2), bits(1), 0.0, 0.0], 0.0),
        (
            TextureOperation { channels: 4, ..of(TextureKind::Fetch, TextureOperation::GATHER) },
            [0.5, 0.5, 0.0, 0.0],
            2.0,
        ),
        (TextureOperation { shadow: true, ..of(TextureKind::LodOfGradients, 0) }, [1.0, 0.0, 0.0, 4.0], bits(0x300)),
    ] {
        let message = format!("texture r4, r5, #{}", operation.word());
        assert_eq!(sample(Dimension::D2, &message, operands), expected, "{operation:?}");
    }
}

#[test]
fn the_short_forms_sample_too() {
    assert_eq!(sample(Dimension::D2, "texture2d.f32.zero_lod r4, r5", [0.75, 0.75, 0.0, 0.0]), 3.0);
    assert_eq!(sample(Dimension::Cube, "texture_cube.f32 r4, r5, #0x80000000", [0.75, 0.25, 0.0, 0.0]), 401.0);
}
