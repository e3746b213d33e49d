//! The descriptors of buffers, images and samplers, which shaders hold in SGPRs. One of all zeros reads as zero.

use crate::{
    Generation,
    formats::TexelFormat,
    tiling::{Surface, Tiling},
};
use triskel_gpu::{
    format::{Compare, Texel},
    layout::{ABSENT, Field, bits},
};

triskel_gpu::field_enums! {
    /// Where a component of a result comes from. Stores go the other way.
    enum Select { Zero = 0, One = 1, X = 4, Y = 5, Z = 6, W = 7 }

    /// What GFX10 compares with a buffer's `records`. GFX9 takes the index if the instruction has one and the stride
    /// is not zero, and else the byte offset.
    enum Bounds {
        /// The index; and the offset must be below the stride.
        IndexAndOffset,
        Index,
        /// Nothing, unless `records` is zero.
        Unchecked,
        Bytes,
    }

    enum ImageType { Null = 0, D1 = 8, D2, D3, Cube, D1Array, D2Array, D2Msaa, D2MsaaArray }

    /// The components of a border colour that stand for X, Y, Z and W.
    enum BorderOrder { Xyzw, Xwyz, Wzyx, Wxyz, Zyxw, Yxwz }

    enum Wrap { Repeat = 0, Mirror = 1, Edge = 2, MirrorOnce = 3, Border = 6 }
    enum Filter { Nearest, Linear, AnisotropicNearest, AnisotropicLinear }
    enum MipFilter { None, Nearest, Linear }
    enum Reduction { Average, Min, Max }
    enum Border { TransparentBlack, OpaqueBlack, OpaqueWhite, Table }
}

impl Select {
    pub const IDENTITY: [Select; 4] = [Select::X, Select::Y, Select::Z, Select::W];

    /// The channel that this takes, unless it is a constant.
    #[inline]
    pub fn channel(self) -> Option<usize> {
        (self as usize).checked_sub(Select::X as usize)
    }
}

/// The selects of a result's four components.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Swizzle(pub [Select; 4]);

impl Swizzle {
    /// What a load gives for a texel, where `one` is 1 in the format's kind of number.
    #[inline]
    pub fn apply(self, texel: Texel, one: u32) -> Texel {
        self.0.map(|select| {
            select.channel().map_or(if select == Select::One { one } else { 0 }, |channel| texel[channel])
        })
    }

    /// The texel that a store writes.
    #[inline]
    pub fn undo(self, components: Texel) -> Texel {
        Select::IDENTITY
            .map(|channel| self.0.iter().position(|&select| select == channel).map_or(0, |from| components[from]))
    }
}

impl Field for Swizzle {
    fn to_bits(self) -> u64 {
        self.0.iter().rev().fold(0, |packed, &select| packed << 3 | select as u64)
    }

    #[inline]
    fn from_bits(bits: u64, _: usize) -> Option<Swizzle> {
        let select = |index: u32| Select::from_repr((bits >> (3 * index) & 7) as u8);
        Some(Swizzle([select(0)?, select(1)?, select(2)?, select(3)?]))
    }
}

impl BorderOrder {
    /// A border colour as a texel.
    pub fn apply(self, colour: Texel) -> Texel {
        [[0, 1, 2, 3], [0, 3, 1, 2], [3, 2, 1, 0], [3, 0, 1, 2], [2, 1, 0, 3], [1, 0, 3, 2]][self as usize]
            .map(|from| colour[from])
    }
}

/// Levels of detail have this many steps to a level.
pub const LOD_STEPS: f32 = 256.0;

triskel_gpu::layout! {
    for (generation: Generation)

    struct Buffer[16] {
        address: u64 = bits(0, 48),
        stride: u32 = bits(48, 14),
        /// Interleaves the records of neighbouring indices word by word.
        interleaved: bool = bits(63, 1),
        /// The size, in the unit that `bounds` says.
        records: u32 = bits(64, 32),
        swizzle: Swizzle = bits(96, 12),
        /// A [`TexelFormat::buffer_code`]. Even plain loads and stores find nothing if it is zero.
        format: u32 = bits(108, 7),
        /// The indices that are interleaved are `8 << this`.
        interleave_log2: u32 = bits(117, 2),
        /// The lane's number is added to the index.
        add_lane: bool = bits(119, 1),
        /// Must be set on GFX10.
        resource_level: bool = generation.pick(ABSENT, bits(120, 1)),
        bounds: Bounds = generation.pick(ABSENT, bits(124, 2)),
    }

    struct Image[32] {
        address: u64 = bits(0, 40).aligned(8),
        /// In [`LOD_STEPS`], from level 0.
        min_lod: u32 = bits(40, 12),
        /// A [`TexelFormat::image_code`].
        format: u32 = generation.pick(bits(52, 10), bits(52, 9)),
        /// At level 0, as is the height.
        width: u32 = generation.pick(bits(64, 14), bits(62, 14)).minus_one(),
        height: u32 = bits(78, 14).minus_one(),
        /// Must be set on GFX10.
        resource_level: bool = generation.pick(ABSENT, bits(95, 1)),
        swizzle: Swizzle = bits(96, 12),
        base_level: u32 = bits(108, 4),
        /// With several samples, this and `max_level` are the logarithm of their number.
        last_level: u32 = bits(112, 4),
        tiling: Tiling = bits(116, 5),
        ty: ImageType = bits(124, 4),
        /// The last layer, face or slice. For a linear `D1` or `D2` on GFX10, it may be the pitch less one instead.
        last_layer: u32 = generation.pick(bits(128, 13), bits(128, 14)),
        /// [`Layout::pitch_field`](crate::tiling::Layout::pitch_field).
        pitch: u32 = generation.pick(bits(141, 16), ABSENT),
        border_order: BorderOrder = generation.pick(bits(157, 3), bits(121, 3)),
        base_layer: u32 = generation.pick(bits(160, 13), bits(144, 13)),
        /// GFX10: the layers of a `D3` are slices of its base level.
        sliced: bool = generation.pick(ABSENT, bits(160, 1)),
        /// The last level that the image has in memory.
        max_level: u32 = generation.pick(bits(188, 4), bits(164, 4)),
        /// How freely the sampler may trade quality for speed. Drivers use 4.
        performance: u32 = generation.pick(bits(92, 3), bits(180, 3)),
        compressed: bool = bits(213, 1),
    }

    struct Sampler[16] {
        wrap_x: Wrap = bits(0, 3),
        wrap_y: Wrap = bits(3, 3),
        wrap_z: Wrap = bits(6, 3),
        anisotropy_log2: u32 = bits(9, 3),
        compare: Compare = bits(12, 3),
        unnormalized: bool = bits(15, 1),
        /// A nearest filter takes the floor of the coordinate, rather than first rounding it to 1/256 of a texel.
        truncate: bool = bits(27, 1),
        /// A cube's faces are filtered each on its own.
        cube_seams: bool = bits(28, 1),
        reduction: Reduction = bits(29, 2),
        /// Drivers set this on GFX9.
        compatible: bool = generation.pick(bits(31, 1), ABSENT),
        /// In [`LOD_STEPS`], as are the next two.
        min_lod: u32 = bits(32, 12),
        max_lod: u32 = bits(44, 12),
        bias: i32 = bits(64, 14),
        magnify: Filter = bits(84, 2),
        minify: Filter = bits(86, 2),
        between_levels: MipFilter = bits(90, 2),
        /// Drivers set this on GFX9.
        precise_filter: bool = generation.pick(bits(94, 1), ABSENT),
        /// Counts four-word colours from [`BORDER_COLOURS`](crate::compute::BORDER_COLOURS).
        border_index: u32 = bits(96, 12),
        border: Border = bits(126, 2),
    }
}

impl Buffer {
    /// A uniform or storage buffer, checked by the byte.
    pub fn bytes(generation: Generation, address: u64, size: u32) -> Buffer {
        // Any format will do: this is one 32-bit float.
        let format = generation.pick(0x27, 22);
        let swizzle = Swizzle(Select::IDENTITY);
        Buffer {
            address,
            records: size,
            swizzle,
            format,
            resource_level: true,
            bounds: Bounds::Bytes,
            ..Buffer::default()
        }
    }

    /// A texel buffer, checked by the index, if buffers can have the format.
    pub fn texels(
        generation: Generation,
        address: u64,
        count: u32,
        format: TexelFormat,
        swizzle: Swizzle,
    ) -> Option<Buffer> {
        let (stride, format) = (format.texel.bytes.into(), format.buffer_code(generation)?);
        Some(Buffer {
            stride,
            format,
            swizzle,
            bounds: Bounds::IndexAndOffset,
            ..Buffer::bytes(generation, address, count)
        })
    }
}

impl Image {
    /// A view of all of a surface's levels and its first layer, with the channels as they are.
    pub fn of(generation: Generation, address: u64, surface: &Surface, ty: ImageType, format: TexelFormat) -> Image {
        let last_level = if surface.samples > 1 { surface.samples.ilog2() } else { surface.levels - 1 };
        Image {
            address,
            format: format.image_code(generation),
            width: surface.size[0],
            height: surface.size[1],
            resource_level: true,
            swizzle: Swizzle(Select::IDENTITY),
            last_level,
            tiling: surface.tiling,
            ty,
            last_layer: surface.size[2] - 1,
            pitch: surface.layout(generation).pitch_field(),
            max_level: last_level,
            performance: 4,
            ..Image::default()
        }
    }

    /// The memory behind the view, given the size of its texels.
    pub fn surface(&self, generation: Generation, element_bytes: u32) -> Surface {
        let multisampled = matches!(self.ty, ImageType::D2Msaa | ImageType::D2MsaaArray);
        let volume = self.ty == ImageType::D3;
        let one_layer = matches!(self.ty, ImageType::D1 | ImageType::D2) && self.base_layer == 0;
        let pitch = match generation {
            _ if !multisampled && self.max_level > 0 => 0,
            Generation::Gfx9 => self.pitch + 1,
            Generation::Gfx10 if one_layer && self.tiling == Tiling::Linear => self.last_layer + 1,
            Generation::Gfx10 => 0,
        };
        Surface {
            tiling: self.tiling,
            volume,
            size: [self.width, self.height, if volume { self.last_layer + 1 } else { 1 }],
            levels: if multisampled { 1 } else { self.max_level + 1 },
            samples: if multisampled { 1 << self.last_level.min(4) } else { 1 },
            element_bytes,
            pitch,
        }
    }
}
