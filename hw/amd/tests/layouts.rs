//! Descriptors, formats, packets and image layouts.

use std::collections::HashSet;
use triskel_amd::{Generation, compute::*, descriptors::*, formats::TexelFormat, isa::Isa, packets, tiling::*, uapi};
use triskel_gpu::format::{Format, Numeric};

fn words<const BYTES: usize>(record: [u8; BYTES]) -> Vec<u32> {
    record.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect()
}

fn surface(tiling: Tiling, size: [u32; 3], levels: u32, element_bytes: u32) -> Surface {
    Surface { tiling, volume: size[2] > 1, size, levels, samples: 1, element_bytes, pitch: 0 }
}

#[test]
fn byte_buffers_have_the_words_that_drivers_use() {
    for (generation, last) in [(Generation::Gfx9, 0x0002_7fac), (Generation::Gfx10, 0x3101_6fac)] {
        let buffer = Buffer::bytes(generation, 0xffff_8001_0000_0100, 64);
        assert_eq!(words(buffer.pack(generation)), [0x100, 0x8001, 64, last]);
    }
}

#[test]
fn an_image_descriptor_gives_back_its_surface() {
    let (format, _) = TexelFormat::find(Format::new(Numeric::Float, "R16G16")).unwrap();
    for generation in Generation::ALL {
        let volume = surface(Tiling::K4S, [300, 70, 9], 5, 4);
        let image = Image::of(generation, 0x1234_5000, &volume, ImageType::D3, format);
        let unpacked = Image::unpack(generation, &image.pack(generation)).unwrap();
        assert_eq!((unpacked.address, unpacked.surface(generation, 4)), (0x1234_5000, volume));
        assert_eq!(TexelFormat::from_image_code(generation, unpacked.format), Some(format));
    }
}

#[test]
fn formats_are_found_in_any_channel_order() {
    use Select::*;
    let find = |numeric, layout| TexelFormat::find(Format::new(numeric, layout));
    let codes = |(format, selects): (TexelFormat, _)| {
        (Generation::ALL.map(|generation| format.image_code(generation)), selects)
    };
    assert_eq!(find(Numeric::Srgb, "B8G8R8A8").map(codes), Some(([10 | 9 << 6, 130], [Z, Y, X, W])));
    assert_eq!(find(Numeric::Unorm, "B5G6R5").map(codes), Some(([16, 133], [Z, Y, X, One])));
    assert_eq!(find(Numeric::Sint, "R32").map(codes), Some(([4 | 5 << 6, 21], [X, Zero, Zero, One])));
    assert_eq!(find(Numeric::Unorm, "R8G8B8"), None);
    assert_eq!(Swizzle([Y, Z, W, X]).undo(Swizzle([Y, Z, W, X]).apply([1, 2, 3, 4], 1)), [1, 2, 3, 4]);
}

#[test]
fn no_two_texels_share_a_place_or_lie_outside() {
    let shapes =
        [([1, 1, 1], 1), ([130, 67, 1], 8), ([33, 300, 1], 9), ([520, 3, 1], 10), ([20, 9, 70], 7), ([40, 40, 5], 3)];
    for generation in Generation::ALL {
        for tiling in [Tiling::Linear, Tiling::K4S, Tiling::K4DX, Tiling::K64ZX, Tiling::K64SX, Tiling::K64RX] {
            for (element_bytes, (size, levels)) in
                [1, 4, 16].into_iter().flat_map(|bytes| shapes.map(|shape| (bytes, shape)))
            {
                let surface = surface(tiling, size, levels, element_bytes);
                let layout = surface.layout(generation);
                let layers = size[2].max(2);
                let mut taken = HashSet::new();
                for level in 0..levels {
                    let [width, height, depth] = size.map(|extent| (extent >> level).max(1));
                    for index in 0..width * height * if surface.volume { depth } else { layers } {
                        let offset =
                            layout.offset(level, [index % width, index / width % height, index / width / height]);
                        let fits = offset + u64::from(element_bytes) <= layout.size(layers);
                        assert!(fits && taken.insert(offset), "{generation:?} {surface:?} level {level}");
                    }
                }
            }
        }
    }
}

#[test]
fn linear_levels_lie_in_opposite_orders() {
    let offsets = |generation| {
        [0, 1, 2].map(|level| surface(Tiling::Linear, [100, 5, 1], 3, 4).layout(generation).offset(level, [0; 3]))
    };
    assert_eq!(offsets(Generation::Gfx9), [0, 5 * 512, 8 * 512]);
    assert_eq!(offsets(Generation::Gfx10), [5 * 256, 2 * 256, 0]);
}

/// RADV reports the same.
#[test]
fn tiled_images_have_the_hardwares_sizes() {
    let size = |generation, surface: Surface| surface.layout(generation).size(surface.size[2]);
    assert_eq!(size(Generation::Gfx9, surface(Tiling::K4DX, [111, 5, 1], 1, 1)), 8192);
    assert_eq!(size(Generation::Gfx10, surface(Tiling::K4SX, [1, 8, 89], 7, 2)), 73728);
    assert_eq!(size(Generation::Gfx10, surface(Tiling::K4SX, [19, 2, 179], 8, 2)), 344064);
}

#[test]
fn registers_limit_waves() {
    assert_eq!([10, 9, 5, 3, 1].map(|waves| Isa::Gfx9.vgprs_for(waves)), [24, 28, 48, 84, 256]);
    assert_eq!([16, 12, 9, 3].map(|waves| Isa::Gfx10Wave64.vgprs_for(waves)), [32, 40, 56, 168]);
    assert_eq!([16, 12, 7, 2].map(|waves| Isa::Gfx10Wave32.vgprs_for(waves)), [64, 80, 144, 256]);
    assert_eq!([10, 8, 7].map(|waves| Isa::Gfx9.sgprs_for(waves)), [80, 96, 112]);
    assert_eq!(words(Resources::new(Isa::Gfx9, 9, 15, 1000, false).pack(Isa::Gfx9)), [0x2c_0082, 2 << 15]);
}

#[test]
fn packets_have_their_headers() {
    let mut stream = Vec::new();
    packets::set_registers(&mut stream, USER_DATA + 4, &7u32.to_le_bytes());
    packets::emit(&mut stream, packets::Opcode::EventWrite, &packets::EVENT_CS_PARTIAL_FLUSH.pack());
    packets::pad(&mut stream);
    assert_eq!(stream, [0xc001_7600, 0x241, 7, 0xc000_4600, 0x407, 0xffff_1000, 0xffff_1000, 0xffff_1000]);
}

#[test]
fn device_information_has_the_kernels_offsets() {
    assert_eq!(std::mem::offset_of!(uapi::DeviceInfo, wave_size), 240);
    assert_eq!(std::mem::offset_of!(uapi::DeviceInfo, high_address_start), 336);
}
