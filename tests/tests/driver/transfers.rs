//! Copies, fills and clears, against the same work done on the host.

use crate::images::{image_info, layers};
use crate::pattern;
use ash::vk::{self, Format, ImageLayout, ImageTiling, ImageType};
use triskel_tests::{Scope, WHOLE_IMAGE, gpus};

#[test]
fn buffer_copies_take_any_offset_and_size() {
    let source = pattern(1024);
    let mut regions = Vec::new();
    for (from, to) in [(0, 0), (3, 3), (4, 12), (2, 8), (1, 6), (15, 31), (8, 4)] {
        for size in [1, 2, 5, 16, 47, 200] {
            regions.push(vk::BufferCopy { src_offset: from, dst_offset: 256 * regions.len() as u64 + to, size });
        }
    }
    let mut expected = vec![0xEE; 256 * regions.len()];
    for gpu in gpus() {
        let scope = gpu.scope();
        let (from, to) = (scope.buffer(&source), scope.buffer(&vec![0xEEu8; expected.len()]));
        scope.run(|commands| unsafe { gpu.cmd_copy_buffer(commands, from.handle, to.handle, &regions) });
        for region in &regions {
            let bytes = &source[region.src_offset as usize..][..region.size as usize];
            expected[region.dst_offset as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        assert_eq!(scope.read::<u8>(to), expected, "{gpu}");
    }
}

#[test]
fn a_copy_may_need_more_workgroups_than_a_dispatch_has() {
    let source = pattern(65535 * 64 + 100);
    for gpu in gpus() {
        let scope = gpu.scope();
        let (from, to) = (scope.buffer(&source), scope.buffer(&vec![0u8; source.len() - 1]));
        let regions = [vk::BufferCopy2::default().src_offset(1).size(to.size)];
        let info = vk::CopyBufferInfo2::default().src_buffer(from.handle).dst_buffer(to.handle).regions(&regions);
        scope.run(|commands| unsafe { gpu.cmd_copy_buffer2(commands, &info) });
        assert!(scope.read::<u8>(to) == source[1..], "{gpu}");
    }
}

#[test]
fn a_fill_of_the_whole_size_leaves_a_last_partial_word() {
    for gpu in gpus() {
        let scope = gpu.scope();
        let buffer = scope.buffer(&[1u8; 103]);
        scope.run(|commands| unsafe { gpu.cmd_fill_buffer(commands, buffer.handle, 4, vk::WHOLE_SIZE, 0x0504_0302) });
        assert_eq!(scope.read::<u8>(buffer), [&[1; 4][..], &[2, 3, 4, 5].repeat(24), &[1; 3]].concat(), "{gpu}");
    }
}

fn download(scope: &Scope, image: vk::Image, region: vk::BufferImageCopy, bytes: usize) -> Vec<u8> {
    let buffer = scope.buffer(&vec![0u8; bytes]);
    scope.run(|commands| unsafe {
        scope.gpu.cmd_copy_image_to_buffer(commands, image, ImageLayout::GENERAL, buffer.handle, &[region])
    });
    scope.read(buffer)
}

#[test]
fn a_box_survives_a_trip_through_images_of_each_kind() {
    const SIZE: [usize; 3] = [21, 10, 2];
    let formats = [(Format::R8_UNORM, 1), (Format::R5G6B5_UNORM_PACK16, 2), (Format::B8G8R8A8_SRGB, 4)];
    let formats = formats.into_iter().chain([(Format::R16G16B16A16_SFLOAT, 8), (Format::R32G32B32A32_SFLOAT, 16)]);
    let extent = vk::Extent3D { width: SIZE[0] as u32, height: SIZE[1] as u32, depth: 2 };
    let (flat, general) = (extent.depth(1), ImageLayout::GENERAL);
    for gpu in gpus() {
        for (format, texel) in formats.clone() {
            let scope = gpu.scope();
            let source = pattern(24 * 11 * 2 * texel);
            let buffer = scope.buffer(&source);
            let array =
                scope.image(&image_info(ImageType::TYPE_2D, format, [150, 70, 1]).mip_levels(3).array_layers(3));
            let volume = scope.image(&image_info(ImageType::TYPE_3D, format, [60, 33, 9]).mip_levels(2));
            let (in_array, in_volume) = (vk::Offset3D { x: 9, y: 5, z: 0 }, vk::Offset3D { x: 2, y: 6, z: 1 });
            let upload = vk::BufferImageCopy::default().buffer_row_length(24).buffer_image_height(11);
            let upload = upload.image_subresource(layers(2, 1, 2)).image_offset(in_array).image_extent(flat);
            let copy = vk::ImageCopy::default().src_subresource(layers(2, 1, 2)).src_offset(in_array);
            let copy = copy.dst_subresource(layers(1, 0, 1)).dst_offset(in_volume).extent(extent);
            scope.run(|commands| unsafe {
                gpu.cmd_copy_buffer_to_image(commands, buffer.handle, array, general, &[upload]);
                scope.barrier(commands);
                gpu.cmd_copy_image(commands, array, general, volume, general, &[copy]);
            });
            let region = vk::BufferImageCopy::default().image_subresource(layers(1, 0, 1)).image_offset(in_volume);
            let rows = source.chunks(24 * 11 * texel).flat_map(|slice| slice.chunks(24 * texel).take(SIZE[1]));
            let expected: Vec<u8> = rows.flat_map(|row| &row[..SIZE[0] * texel]).copied().collect();
            assert_eq!(
                download(&scope, volume, region.image_extent(extent), expected.len()),
                expected,
                "{format:?} on {gpu}"
            );
        }
    }
}

#[test]
fn a_clear_packs_its_color_into_each_format() {
    let float32 = [1.0, 0.0, 0.5, 0.2];
    let cases: [(Format, vk::ClearColorValue, &[u8]); 4] = [
        (Format::B8G8R8A8_SRGB, vk::ClearColorValue { float32 }, &[188, 0, 255, 51]),
        (Format::R16G16_SFLOAT, vk::ClearColorValue { float32 }, &[0, 0x3C, 0, 0]),
        (Format::R8G8_SINT, vk::ClearColorValue { int32: [-2, 3, 0, 0] }, &[0xFE, 3]),
        (Format::A2B10G10R10_UINT_PACK32, vk::ClearColorValue { uint32: [1, 2, 3, 2] }, &[1, 8, 0x30, 0x80]),
    ];
    let shapes = [(ImageType::TYPE_1D, 1, ImageTiling::OPTIMAL), (ImageType::TYPE_2D, 9, ImageTiling::OPTIMAL)];
    let shapes = shapes.into_iter().chain([(ImageType::TYPE_2D, 9, ImageTiling::LINEAR)]);
    for gpu in gpus() {
        for ((format, color, texel), (ty, height, tiling)) in
            cases.iter().flat_map(|case| shapes.clone().map(move |shape| (case, shape)))
        {
            let scope = gpu.scope();
            let info = image_info(ty, *format, [35, height, 1]).tiling(tiling);
            let image = scope.image(&info);
            scope.run(|commands| unsafe {
                gpu.cmd_clear_color_image(commands, image, ImageLayout::GENERAL, color, &[WHOLE_IMAGE])
            });
            let region = vk::BufferImageCopy::default().image_subresource(layers(0, 0, 1)).image_extent(info.extent);
            let expected = texel.repeat(35 * height as usize);
            assert_eq!(
                download(&scope, image, region, expected.len()),
                expected,
                "{format:?}, {ty:?}, {tiling:?} on {gpu}"
            );
        }
    }
}
