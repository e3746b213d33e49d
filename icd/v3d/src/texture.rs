//! Images and samplers as the TMU wants them.

use ash::vk::{self, ComponentSwizzle, ImageViewType};
use triskel_family::{Format, ImageLayout, ImageShape, Sampling, View};
use triskel_gpu::format::{Compare, Numeric};
use triskel_v3d::formats::TextureFormat;
use triskel_v3d::tiling::{MipChain, Shape};
use triskel_v3d::tmu::{Border, SamplerState, Swizzle, TextureState, Wrap};

pub fn sampling(format: Format) -> Option<Sampling> {
    hardware_format(format)?;
    let exact = format.texel.is_integer() || format.texel.channels[0].bits == 32;
    Some(if exact { Sampling::Nearest } else { Sampling::Filtered })
}

/// The TMU's format, and which of its channels holds each of red, green, blue and alpha.
fn hardware_format(format: Format) -> Option<(TextureFormat, [Option<usize>; 4])> {
    let (color, order) = TextureFormat::for_texel(format.texel)?;
    let chosen = match format.id {
        vk::Format::D16_UNORM => TextureFormat::Depth16,
        vk::Format::D32_SFLOAT => TextureFormat::Depth32F,
        vk::Format::R32_SFLOAT => TextureFormat::R32F,
        _ => color,
    };
    Some((chosen, order))
}

fn chain(image: &ImageShape) -> MipChain {
    let raster = image.ty == vk::ImageType::TYPE_1D;
    MipChain::new(Shape {
        size: image.size,
        levels: image.levels,
        texel_bytes: image.format.bytes(),
        raster,
        force_uif: false,
    })
}

pub fn layout(image: &ImageShape) -> ImageLayout {
    let chain = chain(image);
    ImageLayout { size: chain.layer_bytes() * u64::from(image.layers), alignment: chain.shape.alignment() }
}

pub fn texture_state(view: &View) -> TextureState {
    let chain = chain(&view.image);
    let (format, order) = hardware_format(view.format).expect("a view has a format that is offered");
    let address = view.address + u64::from(view.layers.start) * chain.layer_bytes() + chain.level(0).offset;
    let channel = |index: usize, missing| {
        order[index].map_or(missing, |own| [Swizzle::Red, Swizzle::Green, Swizzle::Blue, Swizzle::Alpha][own])
    };
    let [swizzle_red, swizzle_green, swizzle_blue, swizzle_alpha] = view.swizzle.map(|wanted| match wanted {
        ComponentSwizzle::R => channel(0, Swizzle::Zero),
        ComponentSwizzle::G => channel(1, Swizzle::Zero),
        ComponentSwizzle::B => channel(2, Swizzle::Zero),
        ComponentSwizzle::A => channel(3, Swizzle::One),
        ComponentSwizzle::ONE => Swizzle::One,
        _ => Swizzle::Zero,
    });
    let depth = match view.ty {
        Some(ImageViewType::TYPE_3D) => view.image.size[2],
        Some(ImageViewType::CUBE | ImageViewType::CUBE_ARRAY) => view.layers.len() as u32 / 6,
        _ => view.layers.len() as u32,
    };
    TextureState {
        srgb: view.format.texel.numeric == Numeric::Srgb,
        depth,
        swizzle_red,
        swizzle_green,
        swizzle_blue,
        swizzle_alpha,
        base_level: view.levels.start,
        max_level: view.levels.end - 1,
        ..TextureState::new(&chain, format, address as u32)
    }
}

pub fn sampler_state(info: &vk::SamplerCreateInfo) -> SamplerState {
    let fixed = |lod: f32, least: f32| (lod.clamp(least, 15.0) * 256.0).round() as i32;
    let wrap = |mode| match mode {
        vk::SamplerAddressMode::REPEAT => Wrap::Repeat,
        vk::SamplerAddressMode::MIRRORED_REPEAT => Wrap::Mirror,
        vk::SamplerAddressMode::CLAMP_TO_EDGE => Wrap::Clamp,
        vk::SamplerAddressMode::CLAMP_TO_BORDER => Wrap::Border,
        _ => Wrap::MirrorOnce,
    };
    let border = match info.border_color {
        vk::BorderColor::FLOAT_OPAQUE_BLACK | vk::BorderColor::INT_OPAQUE_BLACK => Border::OpaqueBlack,
        vk::BorderColor::FLOAT_OPAQUE_WHITE | vk::BorderColor::INT_OPAQUE_WHITE => Border::OpaqueWhite,
        _ => Border::TransparentBlack,
    };
    let compare = if info.compare_enable == vk::FALSE { vk::CompareOp::NEVER } else { info.compare_op };
    SamplerState {
        mag_nearest: info.mag_filter == vk::Filter::NEAREST,
        min_nearest: info.min_filter == vk::Filter::NEAREST,
        mip_nearest: info.mipmap_mode == vk::SamplerMipmapMode::NEAREST,
        compare: Compare::from_repr(compare.as_raw() as _).unwrap_or_default(),
        min_lod: fixed(info.min_lod, 0.0) as u32,
        max_lod: fixed(info.max_lod, 0.0) as u32,
        bias: fixed(info.mip_lod_bias, -15.0),
        wrap_s: wrap(info.address_mode_u),
        wrap_t: wrap(info.address_mode_v),
        wrap_r: wrap(info.address_mode_w),
        border,
        ..SamplerState::default()
    }
}
