//! Images as shaders see them.

use ash::Device;
use ash::vk::{self, DescriptorType as Type, ImageLayout, ImageUsageFlags as Usage};
use triskel_tests::{PipelineInfo, Resource, Scope, WHOLE_IMAGE, glsl, gpus};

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
