//! Formats, tiling and jobs.

use triskel_bifrost::formats::{Order, PixelFormat};
use triskel_bifrost::isa::{Dimension, TextureInput, TextureOperation};
use triskel_bifrost::jobs::{Compute, LocalStorage};
use triskel_bifrost::tiling::Tiling;
use triskel_gpu::format::{Format, Numeric};

#[test]
fn formats_have_their_codes_and_orders() {
    for (numeric, layout, code, order) in [
        (Numeric::Unorm, "R8G8B8A8", 187, Order::Rgba),
        (Numeric::Srgb, "B8G8R8A8", 187, Order::Bgra),
        (Numeric::Unorm, "A4R4G4B4", 186, Order::Argb),
        (Numeric::Unorm, "A4B4G4R4", 186, Order::Abgr),
        (Numeric::Unorm, "B5G6R5", 64, Order::Bgrx),
        (Numeric::Float, "R16G16", 207, Order::Rgbx),
        (Numeric::Float, "R32G32B32", 183, Order::Rgbx),
        (Numeric::Sint, "R32", 197, Order::Rgbx),
        (Numeric::Uint, "B10G10R10A2", 71, Order::Bgra),
        (Numeric::Snorm, "R8", 99, Order::Rgbx),
    ] {
        let expected = PixelFormat { order, code, srgb: numeric == Numeric::Srgb };
        assert_eq!(PixelFormat::of(Format::new(numeric, layout)), Some(expected), "{layout}");
    }
    assert_eq!(PixelFormat { code: 1, ..PixelFormat::default() }.texel(), None);
}

#[test]
fn tiles_are_u_interleaved() {
    let (row, slice) = Tiling::Interleaved.strides([20, 17], 4);
    assert_eq!((row, slice), (2048, 4096));
    let index = |x, y| Tiling::Interleaved.offset([x, y], 4, row.into()) / 4;
    assert_eq!([index(0, 0), index(1, 0), index(1, 1), index(0, 1)], [0, 1, 2, 3]);
    assert_eq!([index(2, 0), index(0, 2), index(15, 15), index(16, 0), index(0, 16)], [4, 12, 170, 256, 512]);
    let mut all: Vec<_> = (0..32 * 32).map(|texel| index(texel % 32, texel / 32)).collect();
    all.sort_unstable();
    assert!(all.into_iter().eq(0..1024));
    assert_eq!(Tiling::Linear.strides([20, 3], 4), (128, 384));
}

#[test]
fn a_dispatch_shares_one_word() {
    let compute = Compute::new([8, 3, 1], [100, 1, 5]).unwrap();
    assert_eq!((compute.sizes, compute.thread_group_split), (7 | 2 << 3 | 99 << 5 | 4 << 12, 5));
    assert_eq!(Compute::unpack(&compute.pack()).unwrap().dimensions(), Some([[8, 3, 1], [100, 1, 5]]));
    let full = Compute::new([256, 1, 1], [65536, 256, 1]).unwrap();
    assert_eq!(full.dimensions(), Some([[256, 1, 1], [65536, 256, 1]]));
    assert_eq!([Compute::new([256, 1, 1], [65536, 257, 1]), Compute::new([1; 3], [1, 0, 1])], [None, None]);
}

#[test]
fn local_storage_rounds_to_powers_of_two() {
    let storage = LocalStorage::new(40, 100, 3);
    assert_eq!((storage.thread_total(2), storage.workgroup_total(2)), (64 * 768 * 2, 128 * 4 * 2));
    assert_eq!(LocalStorage::new(0, 0, 8).workgroup_total(2), 0);
}

#[test]
fn indices_that_do_not_fit_the_word_are_staged() {
    use TextureInput::{Sampler, Texture};
    let plain = TextureOperation { dimension: Dimension::D2, mode: TextureOperation::ZERO_LOD, ..Default::default() };
    for (texture, sampler, staged) in [
        (Some(127), Some(15), &[][..]),
        (Some(20), Some(20), &[]),
        (Some(3), Some(20), &[Texture]),
        (Some(3), None, &[Sampler]),
        (Some(128), None, &[Sampler, Texture]),
    ] {
        let operation = TextureOperation::from_word(plain.with_indices(texture, sampler).word()).unwrap();
        assert_eq!(operation.inputs().as_slice(), staged);
        let kept = |index: Option<u32>, input| index.filter(|_| !staged.contains(&input));
        assert_eq!(operation.indices(), (kept(texture, Texture), kept(sampler, Sampler)));
    }
}
