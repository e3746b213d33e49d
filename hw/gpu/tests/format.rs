use rand::{Rng, SeedableRng, rngs::SmallRng};
use triskel_gpu::format::{Format, Numeric::*};

#[test]
fn known_texels_have_known_bits() {
    for (numeric, layout, values, bits) in [
        (Unorm, "B5G6R5", [1.0, 0.0, 1.0, 1.0], 0xf81f),
        (Unorm, "B8G8R8A8", [1.0, 0.2, 0.0, 1.0], 0xffff_3300),
        (Snorm, "R8G8", [-1.0, 1.0, 0.0, 1.0], 0x7f81),
        (Float, "R16G16", [1.0, -2.0, 0.0, 1.0], 0xc000_3c00),
        (Float, "R11G11B10", [1.0, 2.0, 0.5, 1.0], 0x3c0 | 0x400 << 11 | 0x1c0 << 22),
        (SharedExponent, "R9G9B9X5", [1.0, 0.5, 0.0, 1.0], 256 | 128 << 9 | 16 << 27),
        (Sscaled, "R8", [-3.0, 0.0, 0.0, 1.0], 0xfd),
        (Unorm, "X8R24", [1.0, 0.0, 0.0, 1.0], 0xffff_ff00),
    ] {
        let (format, texel) = (Format::new(numeric, layout), values.map(f32::to_bits));
        assert_eq!((format.pack(texel), format.unpack(bits)), (bits, texel), "{layout}");
    }
}

#[test]
fn values_out_of_range_are_clamped() {
    let floats = [-1.0, 1e9, f32::NAN, 0.5].map(f32::to_bits);
    assert_eq!(Format::new(Unorm, "R8G8B8A8").pack(floats), 0x8000_ff00);
    assert_eq!(Format::new(Srgb, "R8A8").pack([0.5f32.to_bits(); 4]), 0x80bc);
    assert_eq!(Format::new(Float, "R11G11X10").pack(floats), 0x7bf << 11);
    assert_eq!(Format::new(Sint, "R8G8").pack([300, -300i32 as u32, 0, 0]), 0x807f);
    assert_eq!(Format::new(Uint, "R10G10B10A2").pack([0, 0, 0, 9]), 3 << 30);
}

#[test]
fn unpacking_loses_nothing() {
    let mut random = SmallRng::seed_from_u64(1);
    for (numeric, layout) in [
        (Unorm, "R10G10B10A2"),
        (Unorm, "R24X8"),
        (Snorm, "R16G16"),
        (Srgb, "R8G8B8A8"),
        (Sint, "R32G32B32A32"),
        (Float, "R11G11B10"),
        (SharedExponent, "R9G9B9X5"),
    ] {
        let format = Format::new(numeric, layout);
        for _ in 0..5000 {
            let texel = format.unpack(random.random());
            if numeric != Float || !texel.iter().any(|&bits| f32::from_bits(bits).is_nan()) {
                assert_eq!(format.unpack(format.pack(texel)), texel, "{layout}");
            }
        }
    }
}

#[test]
fn conversion_keeps_the_bits_of_a_nan() {
    assert_eq!(Format::new(Float, "R16").convert(0x7c01, &Format::new(Float, "A16B16G16R16")), 0x7c01 << 48 | 0x3c00);
}
