//! What the texture and memory unit (TMU) reads: configuration words, texture state and sampler state.

use crate::{Version, formats::TextureFormat};
use triskel_gpu::format::{Compare, Format, Numeric, Texel};
use triskel_gpu::layout::{ABSENT, bits};

triskel_gpu::field_enums! {
    /// What a lookup does to memory, when it has data. Without data, `Add` to `Umin` control the cache, `And`
    /// increments, `Or` decrements, `Xor` inverts and `Regular` loads. All but a regular store give the old value.
    enum TmuOp {
        Regular = 15, Add = 0, Sub, Exchange,
        /// The data is the value to compare with, then the value to store.
        CompareExchange,
        Umin, Umax, Smin, Smax, And, Or, Xor,
    }

    /// What each lane of a general access moves. On 4.2 a vector wraps inside its aligned 16 bytes.
    enum AccessType { Word = 7, Signed8 = 0, Signed16, Vec2, Vec3, Vec4, Unsigned8, Unsigned16 }

    enum Swizzle { Zero, One, Red, Green, Blue, Alpha }

    enum Wrap { Repeat, Clamp, Mirror, Border, MirrorOnce }

    enum Border { TransparentBlack, OpaqueBlack, OpaqueWhite, Custom = 7 }
}

impl AccessType {
    pub fn words(self) -> usize {
        match self {
            AccessType::Vec2 => 2,
            AccessType::Vec3 => 3,
            AccessType::Vec4 => 4,
            _ => 1,
        }
    }
}

triskel_gpu::layout! {
    /// One byte of the word that `tmuau` or `tmuc` loads. Each general access uses up the lowest, and 0xff shifts in.
    struct GeneralConfig[1] {
        access: AccessType = bits(0, 3),
        op: TmuOp = bits(3, 4),
        /// Whether only live lanes take part, rather than whole live quads.
        per_pixel: bool = bits(7, 1),
    }

    /// The first `wrtmuc` word of a texture lookup.
    struct Config0[4] {
        /// A bit for each result word to return.
        words: u32 = bits(0, 4),
        texture_state: u32 = bits(4, 28).aligned(4),
    }

    /// The second, [`Config1::OMITTED`] if left out.
    struct Config1[4] {
        /// Four 32-bit results, rather than two pairs of 16 bits.
        output_32: bool = bits(0, 1),
        unnormalized: bool = bits(1, 1),
        per_pixel: bool = bits(2, 1),
        /// Zero for fetches and storage images.
        sampler_state: u32 = bits(3, 29).aligned(3),
    }

    /// The third, the default if left out.
    struct Config2[4] {
        wide_offsets: bool = bits(0, 1),
        /// Takes `tmub` as the level rather than as a bias.
        explicit_lod: bool = bits(1, 1),
        sample: u32 = bits(2, 2),
        coefficients: bool = bits(4, 1),
        gather_component: u32 = bits(5, 2),
        gather: bool = bits(7, 1),
        offset_s: i32 = bits(8, 4),
        offset_t: i32 = bits(12, 4),
        offset_r: i32 = bits(16, 4),
        op: TmuOp = bits(20, 4),
        lod_query: bool = bits(24, 1),
        /// 7.1 only, as is the next.
        size_query: bool = bits(25, 1),
        write_conversion: bool = bits(26, 1),
    }

    /// Its address must be a multiple of 8.
    struct SamplerState[24] {
        mag_nearest: bool = bits(0, 1),
        min_nearest: bool = bits(1, 1),
        mip_nearest: bool = bits(2, 1),
        anisotropic: bool = bits(3, 1),
        /// Applies to lookups that write `tmudref`.
        compare: Compare = bits(4, 3),
        srgb_disable: bool = bits(7, 1),
        /// This and the next two count 256ths of a level.
        min_lod: u32 = bits(8, 12),
        max_lod: u32 = bits(20, 12),
        bias: i32 = bits(32, 16),
        wrap_s: Wrap = bits(48, 3),
        wrap_t: Wrap = bits(51, 3),
        wrap_r: Wrap = bits(54, 3),
        /// Whether a layer out of range gives the border, rather than being clamped.
        layer_border: bool = bits(57, 1),
        border: Border = bits(58, 3),
        /// Up to `2 << max_anisotropy` samples.
        max_anisotropy: u32 = bits(61, 2),
        /// A custom border, from [`pack_border`].
        border_red: u32 = bits(64, 32),
        border_green: u32 = bits(96, 32),
        border_blue: u32 = bits(128, 32),
        border_alpha: u32 = bits(160, 32),
    }
}

impl Config1 {
    pub const OMITTED: Config1 = Config1 { output_32: false, unnormalized: false, per_pixel: true, sampler_state: 0 };
}

triskel_gpu::layout! {
    for (version: Version)

    /// Its address must be a multiple of 16. It describes level 0, from which the TMU derives the others as
    /// [`MipChain`](crate::tiling::MipChain) does. How many coordinates a lookup writes decides the dimension.
    struct TextureState[24] {
        srgb: bool = version.pick(bits(3, 1), bits(2, 1)),
        /// 7.1 reverses the channels; 4.2 only those of a standard border.
        reverse: bool = bits(5, 1),
        /// Level 0 of the first layer.
        address: u32 = bits(6, 26).aligned(6),
        /// Applies after `reverse`.
        swap_red_blue: bool = version.pick(ABSENT, bits(32, 1)),
        /// Bytes between layers, or between level 0's slices in a 3D texture.
        layer_stride: u32 = version.pick(bits(32, 26), bits(33, 24)).aligned(6),
        width: u32 = bits(58, 14),
        /// For 1D textures and buffers, the width's bits from 14 up.
        height: u32 = bits(72, 14),
        /// Slices, layers or, when cubes are sampled, cubes.
        depth: u32 = bits(86, 14),
        format: TextureFormat = bits(100, 7),
        /// Whether the fields from `level0_pad` on count.
        extended: bool = bits(107, 1),
        swizzle_red: Swizzle = bits(108, 3),
        swizzle_green: Swizzle = bits(111, 3),
        swizzle_blue: Swizzle = bits(114, 3),
        swizzle_alpha: Swizzle = bits(117, 3),
        max_level: u32 = bits(120, 4),
        base_level: u32 = bits(124, 4),
        level0_pad: u32 = bits(128, 4),
        level0_xor: bool = bits(132, 1),
        level0_uif: bool = bits(134, 1),
        /// 7.1 wants both bits set, and `address` in both chroma planes, even for textures without chroma.
        chroma_offsets: u32 = version.pick(ABSENT, bits(136, 2)),
        cb_address: u32 = version.pick(ABSENT, bits(138, 26).aligned(6)),
        cr_address: u32 = version.pick(ABSENT, bits(164, 26).aligned(6)),
    }
}

impl TextureState {
    /// The state for all of a texture, with no swizzle. For a view, then narrow the levels and the depth.
    pub fn new(chain: &crate::tiling::MipChain, format: TextureFormat, address: u32) -> TextureState {
        let (shape, level0) = (&chain.shape, chain.level(0));
        let uif = level0.surface.tiling.is_uif();
        let [width, height, depth] = shape.size;
        TextureState {
            address,
            layer_stride: if depth > 1 { level0.slice_bytes } else { chain.layer_bytes() } as u32,
            width: width & 0x3fff,
            height: if shape.raster { width >> 14 } else { height },
            depth,
            format,
            extended: uif,
            swizzle_red: Swizzle::Red,
            swizzle_green: Swizzle::Green,
            swizzle_blue: Swizzle::Blue,
            swizzle_alpha: Swizzle::Alpha,
            max_level: shape.levels - 1,
            level0_pad: level0.pad,
            level0_xor: level0.surface.tiling == crate::tiling::Tiling::UifXor,
            level0_uif: uif,
            chroma_offsets: 3,
            cb_address: address,
            cr_address: address,
            ..TextureState::default()
        }
    }
}

/// The form in which 4.2's filter holds each channel of a texture, and so wants a custom border.
fn border_form(version: Version, format: TextureFormat, srgb: bool) -> Option<Format> {
    let texel = format.texel();
    let depth = matches!(format, TextureFormat::Depth16 | TextureFormat::Depth24 | TextureFormat::Depth24X8);
    let form = |numeric, layout| Some(Format::new(numeric, layout));
    match (texel.numeric, texel.channels[0].bits) {
        _ if version == Version::V71 || depth || texel.is_integer() => None,
        (_, 32) => None,
        (Numeric::Unorm, 8 | 16) if !srgb => form(Numeric::Unorm, "R16"),
        (Numeric::Snorm, 8) => form(Numeric::Snorm, "R15"),
        (Numeric::Snorm, 16) => form(Numeric::Snorm, "R16"),
        _ => form(Numeric::Float, "R16"),
    }
}

/// The words of a custom border, given in the order of the texture's own channels, before any swizzle.
pub fn pack_border(version: Version, format: TextureFormat, srgb: bool, colour: Texel) -> [u32; 4] {
    let Some(form) = border_form(version, format, srgb) else { return colour };
    let spare = 32 - form.channels[0].bits;
    colour.map(|value| form.pack([value, 0, 0, 0]) as u32).map(|word| match form.numeric {
        Numeric::Snorm => ((word << spare) as i32 >> spare) as u32,
        _ => word,
    })
}

pub fn unpack_border(version: Version, format: TextureFormat, srgb: bool, words: [u32; 4]) -> Texel {
    border_form(version, format, srgb).map_or(words, |form| words.map(|word| form.unpack(word.into())[0]))
}
