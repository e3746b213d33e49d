//! Images as shaders see them.

use ash::Device;
use ash::vk::{self, DescriptorType as Type, ImageLayout, ImageUsageFlags as Usage};
use triskel_tests::{PipelineInfo, Resource, Scope, WHOLE_IMAGE, glsl, gpus, robust_gpus};

pub fn image_info(image_type: vk::ImageType, format: vk::Format, size: [u32; 3]) -> vk::ImageCreateInfo<'static> {
    let extent = vk::Extent3D { width: size[0], height: size[1], depth: size[2] };
    let (samples, usage) = (vk::SampleCountFlags::TYPE_1, Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
    vk::ImageCreateInfo {
        image_type,
        format,
        extent,
        mip_levels: 1,
        array_layers: 1,
        samples,
        usage,
        ..Default::default()
    }
}

pub fn layers(mip_level: u32, base_array_layer: u32, layer_count: u32) -> vk::ImageSubresourceLayers {
    vk::ImageSubresourceLayers { aspect_mask: vk::ImageAspectFlags::COLOR, mip_level, base_array_layer, layer_count }
}

fn view(scope: &Scope, info: vk::ImageViewCreateInfo) -> vk::DescriptorImageInfo {
    let image_view = scope.create(Device::create_image_view, Device::destroy_image_view, &info);
    vk::DescriptorImageInfo { image_view, image_layout: ImageLayout::GENERAL, ..Default::default() }
}

#[test]
fn what_one_shader_stores_another_samples() {
    let store = glsl(
        "layout(binding = 0, rgba8) uniform image2D image;
        void main() { imageStore(image, ivec2(gl_GlobalInvocationID), vec4(vec2(gl_GlobalInvocationID) * 20 / 255, 0, 1)); }",
    );
    let sample = glsl(
        "layout(binding = 1) uniform sampler2DArray image;
        layout(binding = 2) buffer B { ivec4 between; ivec4 outside; ivec3 size; int levels; };
        void main() {
            between = ivec4(round(255 * textureLod(image, vec3(3.0 / 8, 2.5 / 4, 1), 1)));
            outside = ivec4(round(255 * textureLod(image, vec3(2, 0.5, 1), 1)));
            size = textureSize(image, 1);
            levels = textureQueryLevels(image);
        }",
    );
    for gpu in gpus() {
        let scope = gpu.scope();
        let format = vk::Format::R8G8B8A8_UNORM;
        let info = image_info(vk::ImageType::TYPE_2D, format, [32, 16, 1]).mip_levels(4).array_layers(3);
        let whole = vk::ImageViewCreateInfo::default().image(scope.image(&info.usage(Usage::STORAGE | Usage::SAMPLED)));
        let whole = whole.format(format).view_type(vk::ImageViewType::TYPE_2D);
        let stored =
            view(&scope, whole.subresource_range(WHOLE_IMAGE.base_mip_level(2).level_count(1).base_array_layer(2)));
        let swapped = vk::ComponentMapping::default().r(vk::ComponentSwizzle::G).g(vk::ComponentSwizzle::R);
        let sampled = whole.view_type(vk::ImageViewType::TYPE_2D_ARRAY).components(swapped);
        let sampled = view(&scope, sampled.subresource_range(WHOLE_IMAGE.base_mip_level(1).base_array_layer(1)));
        let sampler = vk::SamplerCreateInfo::default().min_filter(vk::Filter::LINEAR).max_lod(vk::LOD_CLAMP_NONE);
        let sampler = sampler
            .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_BORDER)
            .border_color(vk::BorderColor::FLOAT_OPAQUE_WHITE);
        let sampler = scope.create(Device::create_sampler, Device::destroy_sampler, &sampler);
        let result = scope.buffer(&[0i32; 12]);
        let bindings = scope.bindings(&[
            Resource::Image(Type::STORAGE_IMAGE, stored),
            Resource::Image(Type::COMBINED_IMAGE_SAMPLER, sampled.sampler(sampler)),
            result.storage(),
        ]);
        let pipelines =
            [&store, &sample].map(|spirv| scope.pipeline(bindings, PipelineInfo { spirv, ..Default::default() }));
        scope.run(|commands| unsafe {
            for (pipeline, [x, y]) in pipelines.iter().zip([[8, 4], [1, 1]]) {
                scope.bind(commands, pipeline.as_ref().unwrap(), bindings, &[]);
                gpu.cmd_dispatch(commands, x, y, 1);
                scope.barrier(commands);
            }
        });
        assert_eq!(scope.read::<i32>(result), [40, 50, 0, 255, 255, 255, 255, 255, 8, 4, 2, 3], "{gpu}");
    }
}

#[test]
fn robust_access_outside_an_image_reads_zero_and_writes_nothing() {
    let spirv = glsl(
        "#extension GL_EXT_samplerless_texture_functions : require
        layout(binding = 0, rgba32ui) uniform uimage2DArray stored;
        layout(binding = 1) uniform utexture2DArray sampled;
        layout(binding = 2) readonly buffer Places { ivec4 places[]; };
        layout(binding = 3) buffer Results { uvec2 results[]; };
        void main() {
            ivec4 at = places[gl_GlobalInvocationID.x];
            uint loaded = at.w == 0 ? imageLoad(stored, at.xyz).x : 0;
            results[gl_GlobalInvocationID.x] = uvec2(loaded, texelFetch(sampled, at.xyz, at.w).x);
            if (gl_GlobalInvocationID.x > 0 && at.w == 0) imageStore(stored, at.xyz, uvec4(9));
        }",
    );
    let outside = [[5, 0, 0, 0], [-1, 0, 0, 0], [0, 3, 0, 0], [0, 0, 2, 0], [0, 0, -1, 0], [1 << 20, 1 << 20, 0, 0]];
    let places = [&[[4, 2, 1, 0]], &outside[..], &[[2, 0, 0, 1]]].concat();
    for gpu in robust_gpus() {
        let scope = gpu.scope();
        let format = vk::Format::R32G32B32A32_UINT;
        let info = image_info(vk::ImageType::TYPE_2D, format, [5, 3, 1]).mip_levels(2).array_layers(2);
        let image = scope.image(&info.usage(info.usage | Usage::STORAGE | Usage::SAMPLED));
        let whole =
            vk::ImageViewCreateInfo::default().image(image).format(format).view_type(vk::ImageViewType::TYPE_2D_ARRAY);
        let (results, texels) = (scope.buffer(&vec![[1u32; 2]; places.len()]), scope.buffer(&[0u32; 120]));
        let bindings = scope.bindings(&[
            Resource::Image(Type::STORAGE_IMAGE, view(&scope, whole.subresource_range(WHOLE_IMAGE.level_count(1)))),
            Resource::Image(Type::SAMPLED_IMAGE, view(&scope, whole.subresource_range(WHOLE_IMAGE))),
            scope.buffer::<[i32; 4]>(&places).storage(),
            results.storage(),
        ]);
        let pipeline = scope.pipeline(bindings, PipelineInfo { spirv: &spirv, ..Default::default() }).unwrap();
        let first_level = vk::BufferImageCopy::default().image_subresource(layers(0, 0, 2)).image_extent(info.extent);
        scope.run(|commands| unsafe {
            gpu.cmd_clear_color_image(
                commands,
                image,
                ImageLayout::GENERAL,
                &vk::ClearColorValue { uint32: [7; 4] },
                &[WHOLE_IMAGE],
            );
            scope.barrier(commands);
            scope.bind(commands, &pipeline, bindings, &[]);
            gpu.cmd_dispatch(commands, places.len() as u32, 1, 1);
            scope.barrier(commands);
            gpu.cmd_copy_image_to_buffer(commands, image, ImageLayout::GENERAL, texels.handle, &[first_level]);
        });
        assert_eq!(scope.read::<[u32; 2]>(results), [&[[7; 2]], &[[0; 2]; 7][..]].concat(), "{gpu}");
        assert_eq!(scope.read::<u32>(texels), [7; 120], "{gpu}");
    }
}

#[test]
fn each_kind_of_lookup_finds_its_texel() {
    let spirv = glsl(
        "layout(binding = 0) uniform sampler2DArray layers;
        layout(binding = 1) uniform samplerCube cube;
        layout(binding = 2) uniform sampler2DArrayShadow shadow;
        layout(binding = 3) buffer B { vec4 gathered, faces, others; float one, lit, dark; };
        void main() {
            gathered = 2048 * textureGather(layers, vec3(0.5, 0.5, one));
            faces.x = 2048 * textureLod(cube, one * vec3(1, 0.3, -0.8), 0).x;
            faces.y = 2048 * textureLod(cube, one * vec3(0.3, -1, 0.8), 0).x;
            faces.z = 2048 * textureLod(cube, one * vec3(0.6, -0.6, -2), 0).x;
            faces.w = 2048 * textureLod(cube, vec3(0.6, -0.6, -2), one).x;
            others.x = 2048 * textureLodOffset(layers, vec3(0.125, 0.125, 1.75), 0, ivec2(2, 1)).x;
            others.y = 2048 * textureGrad(layers, vec3(0.75, 0.25, 0), vec2(one / 2, 0), vec2(0, 0.5)).x;
            others.z = 2048 * texelFetchOffset(layers, ivec3(1, 1, 4), int(one), ivec2(-1, 0)).x;
            others.w = 2048 * textureLod(layers, vec3(0.75, 0.25, 0), -one).x;
            lit = textureGrad(shadow, vec4(0.125, 0.375, 0, 5.0 / 2048), vec2(0), vec2(0));
            dark = textureGrad(shadow, vec4(0.125, 0.375, 0, 15.0 / 2048), vec2(0), vec2(0));
        }",
    );
    // A texel's digits are its level, layer, y and x.
    let level = |level: u32| {
        let side = 4 >> level;
        (0..6 * side * side).map(move |at| 1000 * level + at / side / side * 100 + at / side % side * 10 + at % side)
    };
    let texels: Vec<f32> = level(0).chain(level(1)).map(|digits| digits as f32 / 2048.0).collect();
    for gpu in gpus() {
        let (scope, format, depth) = (gpu.scope(), vk::Format::D32_SFLOAT, vk::ImageAspectFlags::DEPTH);
        let info = image_info(vk::ImageType::TYPE_2D, format, [4, 4, 1]).mip_levels(2).array_layers(6);
        let image = scope.image(&info.flags(vk::ImageCreateFlags::CUBE_COMPATIBLE).usage(info.usage | Usage::SAMPLED));
        let sampled = |ty: vk::ImageViewType, compares: bool| {
            let sampler =
                vk::SamplerCreateInfo::default().max_lod(1.0).compare_enable(compares).compare_op(vk::CompareOp::LESS);
            let sampler = scope.create(Device::create_sampler, Device::destroy_sampler, &sampler);
            let info = vk::ImageViewCreateInfo::default().image(image).format(format).view_type(ty);
            let view = view(&scope, info.subresource_range(WHOLE_IMAGE.aspect_mask(depth)));
            Resource::Image(Type::COMBINED_IMAGE_SAMPLER, view.sampler(sampler))
        };
        let (source, result) = (scope.buffer(&texels), scope.buffer(&[1f32; 15]));
        let (array, cube) = (vk::ImageViewType::TYPE_2D_ARRAY, vk::ImageViewType::CUBE);
        let bindings =
            scope.bindings(&[sampled(array, false), sampled(cube, false), sampled(array, true), result.storage()]);
        let pipeline = scope.pipeline(bindings, PipelineInfo { spirv: &spirv, ..Default::default() }).unwrap();
        let regions = [0, 1].map(|level| vk::BufferImageCopy {
            buffer_offset: u64::from(level) * 6 * 16 * 4,
            image_subresource: layers(level, 0, 6).aspect_mask(depth),
            image_extent: vk::Extent3D { width: 4 >> level, height: 4 >> level, depth: 1 },
            ..Default::default()
        });
        scope.run(|commands| unsafe {
            gpu.cmd_copy_buffer_to_image(commands, source.whole().buffer, image, ImageLayout::GENERAL, &regions);
            scope.barrier(commands);
            scope.bind(commands, &pipeline, bindings, &[]);
            gpu.cmd_dispatch(commands, 1, 1, 1);
        });
        let expected = [121u16, 122, 112, 111, 13, 302, 521, 1510, 212, 1001, 1410, 13, 1, 1, 0];
        assert_eq!(scope.read::<f32>(result), expected.map(f32::from), "{gpu}");
    }
}
