//! Tiling, descriptors and packets.

use rand::{Rng, SeedableRng, rngs::SmallRng};
use std::collections::HashSet;
use triskel_gpu::format::{Format, Numeric};
use triskel_v3d::{Version, dispatch::Dispatch, formats::TextureFormat, packets::Packet, tiling::*, tmu::*};

fn chain(size: [u32; 3], levels: u32, texel_bytes: u32) -> MipChain {
    MipChain::new(Shape { size, levels, texel_bytes, raster: false, force_uif: false })
}

#[test]
fn every_texel_has_a_place_of_its_own() {
    let mut random = SmallRng::seed_from_u64(2);
    for _ in 0..60 {
        let size = [random.random_range(1..150), random.random_range(1..300), random.random_range(1..3)];
        let chain = chain(size, u32::max(size[0], size[1]).ilog2() + 1, 1 << random.random_range(0..5));
        let mut taken = HashSet::new();
        for index in 0..chain.shape.levels {
            let (level, [width, height, depth]) = (chain.level(index), size.map(|size| (size >> index).max(1)));
            for texel in 0..width * height * depth {
                let in_slice = level.surface.offset(texel % width, texel / width % height);
                let offset = level.offset + u64::from(texel / width / height) * level.slice_bytes + u64::from(in_slice);
                assert!(offset < chain.layer_bytes() && taken.insert(offset), "{chain:?}");
            }
        }
    }
}

#[test]
fn small_levels_use_simpler_tilings() {
    use Tiling::*;
    let chain = chain([256, 256, 1], 9, 4);
    let tilings = (0..7).map(|level| chain.level(level).surface.tiling);
    assert!(tilings.eq([UifXor, Uif, Uif, Uif, BlockLinear2, BlockLinear1, LinearTile]));
    // The second column of blocks starts 32 rows on, and has its halves exchanged.
    assert_eq!(chain.level(0).surface.offset(32, 0), (32 + 16) * 4 * 256);
    assert_eq!(chain.level(0).surface.offset(5, 6), 64 + 128 + (2 * 4 + 1) * 4);
}

#[test]
fn a_dispatch_counts_batches_as_each_version_does() {
    let dispatch = Dispatch { code: 0x1000, uniforms: 0x2000, threads: 4, ..Dispatch::new([3, 2, 1], 256) };
    assert_eq!(dispatch.pack(Version::V42), [3 << 16, 2 << 16, 1 << 16, 0xf100, 95, 0x1005, 0x2000]);
    assert_eq!(dispatch.pack(Version::V71)[4..6], [96, 0x1001]);
    assert!(Version::ALL.into_iter().all(|version| Dispatch::unpack(version, dispatch.pack(version)) == dispatch));
}

#[test]
fn whatever_packet_decodes_survives_encoding() {
    let mut random = SmallRng::seed_from_u64(3);
    for version in Version::ALL {
        for _ in 0..50_000 {
            let Ok((packet, len)) = Packet::decode(version, &random.random()) else { continue };
            let mut list = Vec::new();
            packet.encode(version, &mut list);
            assert_eq!(list.len(), len);
            list.resize(Packet::MAX_LEN, 0);
            let (again, _) = Packet::decode(version, list.first_chunk().unwrap()).unwrap();
            assert_eq!(format!("{again:?}"), format!("{packet:?}"));
        }
    }
}

#[test]
fn a_texel_format_finds_its_hardware_format() {
    let find = |numeric, layout| TextureFormat::for_texel(Format::new(numeric, layout));
    assert_eq!(find(Numeric::Srgb, "B8G8R8A8"), Some((TextureFormat::Rgba8, [Some(2), Some(1), Some(0), Some(3)])));
    assert_eq!(find(Numeric::Float, "R32"), Some((TextureFormat::R32F, [Some(0), None, None, None])));
    assert_eq!(find(Numeric::Unorm, "R8G8B8"), None);
}

#[test]
fn only_4_2_converts_custom_borders() {
    let colour = [1.0, 0.0, -1.0, 1.0].map(f32::to_bits);
    let words = pack_border(Version::V42, TextureFormat::Rgba8Snorm, false, colour);
    assert_eq!(words, [0x3fff, 0, -0x3fffi32 as u32, 0x3fff]);
    assert_eq!(unpack_border(Version::V42, TextureFormat::Rgba8Snorm, false, words), colour);
    assert_eq!(pack_border(Version::V71, TextureFormat::Rgba8Snorm, false, colour), colour);
}
