//! The entries of the tables that a [`Draw`](crate::jobs::Draw) points to.

use crate::{formats::PixelFormat, isa::Dimension, tiling::Tiling};
use triskel_gpu::{field_enums, format::Compare, layout, layout::bits};

/// The first field of a [`Sampler`] and of a [`Texture`].
pub const SAMPLER_TAG: u8 = 1;
pub const TEXTURE_TAG: u8 = 2;
/// A uniform buffer is a whole number of these, and starts at a multiple.
pub const UNIFORM_ENTRY_BYTES: u32 = 16;
/// A level of detail has eight fractional bits.
pub const LOD_ONE: f32 = 256.0;

field_enums! {
    enum BufferKind {
        /// Elements at a stride.
        Linear = 1,
        /// Storage images. An [`ImageExtent`] takes the next entry of the table.
        LinearImage = 5,
        TiledImage,
        Continuation = 32,
    }

    enum Wrap {
        Repeat = 8,
        Edge,
        Border = 11,
        Mirror,
        MirrorOnce,
    }

    enum Mipmaps {
        Nearest,
        /// Only the first level is used.
        Off,
        Linear = 3,
    }

    enum Channel { R, G, B, A, Zero, One }
}

layout! {
    struct UniformBuffer[8] {
        /// 1 to 4096.
        entries: u32 = bits(0, 12).minus_one(),
        address: u64 = bits(12, 52).aligned(4),
    }

    /// A vertex attribute, a texel buffer or a storage image.
    struct Attribute[8] {
        buffer: u32 = bits(0, 9),
        /// Adds the draw's `offset_start` to the element.
        from_start: bool = bits(9, 1),
        format: PixelFormat = bits(10, 22),
        /// In bytes. It makes up for the alignment of the buffer's address.
        offset: i32 = bits(32, 32),
    }

    /// An element that does not end within `size` reads as zero, and its address is one where stores vanish.
    struct AttributeBuffer[16] {
        kind: BufferKind = bits(0, 6),
        address: u64 = bits(6, 50).aligned(6),
        /// For an image, the bytes of a texel.
        stride: u32 = bits(64, 32),
        size: u32 = bits(96, 32),
    }

    struct ImageExtent[16] {
        /// Must be `Continuation`.
        kind: BufferKind = bits(0, 6),
        width: u32 = bits(16, 16).minus_one(),
        height: u32 = bits(32, 16).minus_one(),
        /// Slices or layers.
        depth: u32 = bits(48, 16).minus_one(),
        row_stride: u32 = bits(64, 32),
        slice_stride: u32 = bits(96, 32),
    }

    struct Texture[32] {
        tag: u8 = bits(0, 4),
        dimension: Dimension = bits(4, 2),
        format: PixelFormat = bits(10, 22),
        width: u32 = bits(32, 16).minus_one(),
        height: u32 = bits(48, 16).minus_one(),
        red: Channel = bits(64, 3),
        green: Channel = bits(67, 3),
        blue: Channel = bits(70, 3),
        alpha: Channel = bits(73, 3),
        tiling: Tiling = bits(76, 4),
        levels: u32 = bits(80, 5).minus_one(),
        min_lod: u32 = bits(96, 13),
        samples_log2: u32 = bits(109, 3),
        /// It must be set, as a rule to the last level.
        max_lod: u32 = bits(112, 13),
        /// The address of a [`Surface`] for each level, of each sample, of each layer. A cube is six layers.
        surfaces: u64 = bits(128, 64),
        /// Layers, or whole cubes.
        layers: u32 = bits(192, 16).minus_one(),
        depth: u32 = bits(224, 16).minus_one(),
    }

    struct Surface[16] {
        address: u64 = bits(0, 64),
        row_stride: i32 = bits(64, 32),
        slice_stride: i32 = bits(96, 32),
    }

    struct Sampler[32] {
        tag: u8 = bits(0, 4),
        wrap_r: Wrap = bits(8, 4),
        wrap_t: Wrap = bits(12, 4),
        wrap_s: Wrap = bits(16, 4),
        /// Vulkan needs it set.
        seamless_cubes: bool = bits(23, 1),
        normalized: bool = bits(25, 1),
        /// Whether a fetch clamps its layer.
        clamp_fetched_layer: bool = bits(26, 1),
        minify_nearest: bool = bits(27, 1),
        magnify_nearest: bool = bits(28, 1),
        mipmaps: Mipmaps = bits(30, 2),
        min_lod: u32 = bits(32, 13),
        /// It compares the texel with the reference, the other way round from Vulkan. See [`mirrored`].
        compare: Compare = bits(45, 3),
        max_lod: u32 = bits(48, 13),
        bias: i32 = bits(64, 16),
        max_anisotropy: u32 = bits(80, 5).minus_one(),
        /// Both bits, for anisotropic filtering.
        anisotropic: u8 = bits(88, 2),
        border_red: u32 = bits(128, 32),
        border_green: u32 = bits(160, 32),
        border_blue: u32 = bits(192, 32),
        border_alpha: u32 = bits(224, 32),
    }
}

/// The same comparison with its operands exchanged.
pub fn mirrored(compare: Compare) -> Compare {
    match compare {
        Compare::Less => Compare::Greater,
        Compare::Greater => Compare::Less,
        Compare::LessOrEqual => Compare::GreaterOrEqual,
        Compare::GreaterOrEqual => Compare::LessOrEqual,
        symmetric => symmetric,
    }
}
