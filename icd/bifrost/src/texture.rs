//! Images, views and samplers as the hardware describes them.
//!
//! An image is its layers in order, a layer its levels, and a level its slices.

use ash::vk::{self, ComponentSwizzle, ImageViewType};
use bytemuck::{Pod, Zeroable};
use triskel_bifrost::descriptors::*;
use triskel_bifrost::formats::PixelFormat;
use triskel_bifrost::isa::Dimension;
use triskel_bifrost::tiling::{SURFACE_ALIGNMENT, Tiling};
use triskel_family::{ImageLayout, ImageShape, View};
use triskel_gpu::format::Compare;

pub const ALIGNMENT: u64 = SURFACE_ALIGNMENT as u64;

/// A view's descriptors for both of its uses. What points to other entries is filled in for each dispatch.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Encoded {
    pub texture: [u8; Texture::SIZE],
    pub attribute: [u8; Attribute::SIZE],
    pub buffers: [[u8; AttributeBuffer::SIZE]; 2],
}

/// One level of the first layer.
struct Level {
    offset: u64,
    bytes: u64,
    row_stride: u32,
    slice_stride: u32,
}

fn tiling(image: &ImageShape) -> Tiling {
    if image.ty == vk::ImageType::TYPE_1D { Tiling::Linear } else { Tiling::Interleaved }
}

fn levels(image: &ImageShape) -> impl Iterator<Item = Level> {
    (0..image.levels).scan(0, |end, level| {
        let [width, height, depth] = image.level_size(level);
        let (row_stride, slice_stride) = tiling(image).strides([width, height], image.format.bytes());
        let (offset, bytes) = (*end, slice_stride * u64::from(depth));
        *end += bytes;
        Some(Level { offset, bytes, row_stride, slice_stride: slice_stride as u32 })
    })
}

fn layer_bytes(image: &ImageShape) -> u64 {
    levels(image).map(|level| level.bytes).sum()
}

pub fn layout(image: &ImageShape) -> ImageLayout {
    ImageLayout { size: layer_bytes(image) * u64::from(image.layers), alignment: ALIGNMENT }
}

/// What a texture descriptor points to.
pub fn surfaces(view: &View) -> impl Iterator<Item = Surface> {
    let layer_bytes = layer_bytes(&view.image);
    view.layers.clone().flat_map(move |layer| {
        levels(&view.image).skip(view.levels.start as usize).take(view.levels.len()).map(move |level| Surface {
            address: view.address + u64::from(layer) * layer_bytes + level.offset,
            row_stride: level.row_stride as i32,
            slice_stride: level.slice_stride as i32,
        })
    })
}

impl Encoded {
    pub fn new(view: &View) -> Encoded {
        let format = PixelFormat::of(view.format.texel).expect("a view has a format that is offered");
        let attribute = Attribute { format, ..Attribute::default() }.pack();
        let stride = view.format.bytes();
        match view.ty {
            Some(ty) => Encoded { texture: texture(view, ty, format).pack(), attribute, buffers: storage_image(view) },
            None => {
                let size = view.image.size[0] * stride;
                let buffer = AttributeBuffer { kind: BufferKind::Linear, address: view.address, stride, size };
                Encoded { attribute, buffers: [buffer.pack(), Default::default()], ..Encoded::zeroed() }
            }
        }
    }
}

fn storage_image(view: &View) -> [[u8; AttributeBuffer::SIZE]; 2] {
    let first = surfaces(view).next().expect("a view has a level and a layer");
    let [width, height, slices] = view.image.level_size(view.levels.start);
    let (depth, slice_stride) = match view.image.ty {
        vk::ImageType::TYPE_3D => (slices, first.slice_stride as u32),
        _ => (view.layers.len() as u32, layer_bytes(&view.image) as u32),
    };
    let kind = if tiling(&view.image) == Tiling::Linear { BufferKind::LinearImage } else { BufferKind::TiledImage };
    let size = (depth - 1) * slice_stride + first.slice_stride as u32;
    let row_stride = first.row_stride as u32;
    [
        AttributeBuffer { kind, address: first.address, stride: view.format.bytes(), size }.pack(),
        ImageExtent { kind: BufferKind::Continuation, width, height, depth, row_stride, slice_stride }.pack(),
    ]
}

fn texture(view: &View, ty: ImageViewType, format: PixelFormat) -> Texture {
    let (dimension, faces) = match ty {
        ImageViewType::TYPE_1D | ImageViewType::TYPE_1D_ARRAY => (Dimension::D1, 1),
        ImageViewType::CUBE | ImageViewType::CUBE_ARRAY => (Dimension::Cube, 6),
        ImageViewType::TYPE_3D => (Dimension::D3, 1),
        _ => (Dimension::D2, 1),
    };
    let [red, green, blue, alpha] = view.swizzle.map(|wanted| match wanted {
        ComponentSwizzle::R => Channel::R,
        ComponentSwizzle::G => Channel::G,
        ComponentSwizzle::B => Channel::B,
        ComponentSwizzle::A => Channel::A,
        ComponentSwizzle::ONE => Channel::One,
        _ => Channel::Zero,
    });
    let [width, height, depth] = view.image.level_size(view.levels.start);
    let (levels, layers) = (view.levels.len() as u32, view.layers.len() as u32 / faces);
    Texture {
        tag: TEXTURE_TAG,
        dimension,
        format,
        tiling: tiling(&view.image),
        width,
        height,
        depth,
        layers,
        levels,
        max_lod: (levels - 1) * LOD_ONE as u32,
        red,
        green,
        blue,
        alpha,
        ..Texture::default()
    }
}

pub fn sampler(info: &vk::SamplerCreateInfo) -> Sampler {
    let fixed = |lod: f32, least: f32| (lod.clamp(least, 31.0) * LOD_ONE).round() as i32;
    let wrap = |mode| match mode {
        vk::SamplerAddressMode::REPEAT => Wrap::Repeat,
        vk::SamplerAddressMode::MIRRORED_REPEAT => Wrap::Mirror,
        vk::SamplerAddressMode::CLAMP_TO_EDGE => Wrap::Edge,
        vk::SamplerAddressMode::CLAMP_TO_BORDER => Wrap::Border,
        _ => Wrap::MirrorOnce,
    };
    let (color, alpha) = match info.border_color {
        vk::BorderColor::FLOAT_OPAQUE_BLACK => (0, 1f32.to_bits()),
        vk::BorderColor::FLOAT_OPAQUE_WHITE => (1f32.to_bits(), 1f32.to_bits()),
        vk::BorderColor::INT_OPAQUE_BLACK => (0, 1),
        vk::BorderColor::INT_OPAQUE_WHITE => (1, 1),
        _ => (0, 0),
    };
    let compare = if info.compare_enable == vk::FALSE { vk::CompareOp::NEVER } else { info.compare_op };
    Sampler {
        tag: SAMPLER_TAG,
        wrap_s: wrap(info.address_mode_u),
        wrap_t: wrap(info.address_mode_v),
        wrap_r: wrap(info.address_mode_w),
        seamless_cubes: true,
        normalized: info.unnormalized_coordinates == vk::FALSE,
        minify_nearest: info.min_filter == vk::Filter::NEAREST,
        magnify_nearest: info.mag_filter == vk::Filter::NEAREST,
        mipmaps: if info.mipmap_mode == vk::SamplerMipmapMode::NEAREST { Mipmaps::Nearest } else { Mipmaps::Linear },
        min_lod: fixed(info.min_lod, 0.0) as u32,
        max_lod: fixed(info.max_lod, 0.0) as u32,
        bias: fixed(info.mip_lod_bias, -31.0),
        compare: mirrored(Compare::from_repr(compare.as_raw() as _).unwrap_or_default()),
        max_anisotropy: 1,
        border_red: color,
        border_green: color,
        border_blue: color,
        border_alpha: alpha,
        ..Sampler::default()
    }
}

/// The sampler that a texel fetch names.
pub fn fetch_sampler() -> Sampler {
    sampler(&vk::SamplerCreateInfo::default().max_lod(vk::LOD_CLAMP_NONE))
}
