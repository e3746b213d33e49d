//! Images, texel buffers and samplers as descriptors.

use crate::words;
use ash::vk::{self, ComponentSwizzle, ImageViewType};
use triskel_amd::Generation;
use triskel_amd::descriptors::{
    Border, BorderOrder, Buffer, Filter, Image, ImageType, LOD_STEPS, MipFilter, Sampler, Select, Swizzle, Wrap,
};
use triskel_amd::formats::TexelFormat;
use triskel_amd::tiling::{Surface, Tiling};
use triskel_family::{Format, ImageLayout, ImageShape, Sampling, View};
use triskel_gpu::format::Compare;

/// Its blocks are pages, so an image needs no more alignment than any buffer has.
const TILING: Tiling = Tiling::K4S;

pub fn sampling(format: Format) -> Option<Sampling> {
    TexelFormat::find(format.texel)?;
    Some(if format.texel.is_integer() { Sampling::Nearest } else { Sampling::Filtered })
}

/// A 1D image is a 2D one with one row, which tiles would mostly pad.
fn surface(image: &ImageShape) -> Surface {
    Surface {
        tiling: if image.ty == vk::ImageType::TYPE_1D { Tiling::Linear } else { TILING },
        volume: image.ty == vk::ImageType::TYPE_3D,
        size: image.size,
        levels: image.levels,
        samples: 1,
        element_bytes: image.format.bytes(),
        pitch: 0,
    }
}

pub fn layout(generation: Generation, image: &ImageShape) -> ImageLayout {
    let surface = surface(image);
    let size = surface.layout(generation).size(image.layers * image.size[2]);
    ImageLayout { size, alignment: surface.tiling.block_bytes() }
}

pub fn descriptor(generation: Generation, view: &View) -> Vec<u32> {
    let (format, channels) = TexelFormat::find(view.format.texel).expect("a view has a format that is offered");
    let swizzle = Swizzle(view.swizzle.map(|wanted| match wanted {
        ComponentSwizzle::R => channels[0],
        ComponentSwizzle::G => channels[1],
        ComponentSwizzle::B => channels[2],
        ComponentSwizzle::A => channels[3],
        ComponentSwizzle::ONE => Select::One,
        _ => Select::Zero,
    }));
    let ty = match view.ty {
        None => {
            let buffer = Buffer::texels(generation, view.address, view.image.size[0], format, swizzle);
            return words(&buffer.unwrap_or_default().pack(generation));
        }
        Some(ImageViewType::TYPE_3D) => ImageType::D3,
        Some(ImageViewType::CUBE | ImageViewType::CUBE_ARRAY) => ImageType::Cube,
        Some(ImageViewType::TYPE_1D | ImageViewType::TYPE_2D) if view.layers.start == 0 => ImageType::D2,
        Some(_) => ImageType::D2Array,
    };
    let whole = Image::of(generation, view.address, &surface(&view.image), ty, format);
    let image = Image {
        swizzle,
        border_order: border_order(channels),
        base_level: view.levels.start,
        last_level: view.levels.end - 1,
        base_layer: view.layers.start,
        last_layer: if ty == ImageType::D3 { whole.last_layer } else { view.layers.end - 1 },
        ..whole
    };
    words(&image.pack(generation))
}

/// The standard borders have equal red, green and blue, so only the place of alpha matters.
fn border_order(channels: [Select; 4]) -> BorderOrder {
    if channels[3] == Select::X { BorderOrder::Wzyx } else { BorderOrder::Xyzw }
}

pub fn sampler(info: &vk::SamplerCreateInfo) -> Sampler {
    let fixed = |lod: f32, least: f32| (lod.clamp(least, 15.0) * LOD_STEPS).round() as i32;
    let [wrap_x, wrap_y, wrap_z] =
        [info.address_mode_u, info.address_mode_v, info.address_mode_w].map(|mode| match mode {
            vk::SamplerAddressMode::REPEAT => Wrap::Repeat,
            vk::SamplerAddressMode::MIRRORED_REPEAT => Wrap::Mirror,
            vk::SamplerAddressMode::CLAMP_TO_EDGE => Wrap::Edge,
            vk::SamplerAddressMode::CLAMP_TO_BORDER => Wrap::Border,
            _ => Wrap::MirrorOnce,
        });
    let border = match info.border_color {
        vk::BorderColor::FLOAT_OPAQUE_BLACK | vk::BorderColor::INT_OPAQUE_BLACK => Border::OpaqueBlack,
        vk::BorderColor::FLOAT_OPAQUE_WHITE | vk::BorderColor::INT_OPAQUE_WHITE => Border::OpaqueWhite,
        _ => Border::TransparentBlack,
    };
    let [magnify, minify] = [info.mag_filter, info.min_filter]
        .map(|filter| if filter == vk::Filter::NEAREST { Filter::Nearest } else { Filter::Linear });
    let compare = if info.compare_enable == vk::FALSE { vk::CompareOp::NEVER } else { info.compare_op };
    Sampler {
        wrap_x,
        wrap_y,
        wrap_z,
        compare: Compare::from_repr(compare.as_raw() as _).unwrap_or_default(),
        unnormalized: info.unnormalized_coordinates != vk::FALSE,
        truncate: [magnify, minify] == [Filter::Nearest; 2],
        compatible: true,
        min_lod: fixed(info.min_lod, 0.0) as u32,
        max_lod: fixed(info.max_lod, 0.0) as u32,
        bias: fixed(info.mip_lod_bias, -15.0),
        magnify,
        minify,
        between_levels: if info.mipmap_mode == vk::SamplerMipmapMode::NEAREST {
            MipFilter::Nearest
        } else {
            MipFilter::Linear
        },
        precise_filter: true,
        border,
        ..Sampler::default()
    }
}
