//! Sampling, and every other use of an image or a texel buffer.

use crate::{Atomic, Type, Value};
use strum::{EnumString, IntoStaticStr};

/// The operands are those of [`ImageOperands`], in the order of its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageAccess {
    pub action: ImageAction,
    pub dim: Dim,
    pub lod: Lod,
    pub texel: TexelType,
    pub format: ImageFormat,
    pub flags: ImageFlags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ImageAction {
    /// Gives four components, or one with a depth reference.
    Sample,
    /// Gives this component of four texels.
    Gather(u8),
    /// Reads four components of a sampled image, at integer coordinates.
    Fetch,
    /// Reads four components of a storage image. A cube's third coordinate is `face + 6 * layer`.
    Load,
    /// Has four data operands, not yet packed to the format.
    Store,
    Atomic(Atomic),
    /// Gives a component per axis (two for a cube), then the layers (or cubes) of an array.
    Size,
    Levels,
    Samples,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Dim {
    D1,
    D2,
    D3,
    Cube,
    Buffer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Lod {
    /// The view's first level.
    Base,
    /// A float for `Sample`, else an integer.
    Explicit,
    /// The coordinates' derivatives along x, then along y.
    Gradients,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum TexelType {
    Float,
    Signed,
    Unsigned,
}

/// The format that a shader declares for a storage image, in SPIR-V's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, strum::FromRepr)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum ImageFormat {
    Unknown,
    Rgba32f, Rgba16f, R32f, Rgba8, Rgba8Snorm, Rg32f, Rg16f, R11fG11fB10f, R16f,
    Rgba16, Rgb10A2, Rg16, Rg8, R16, R8, Rgba16Snorm, Rg16Snorm, Rg8Snorm, R16Snorm, R8Snorm,
    Rgba32i, Rgba16i, Rgba8i, R32i, Rg32i, Rg16i, Rg8i, R16i, R8i,
    Rgba32ui, Rgba16ui, Rgba8ui, R32ui, Rgb10a2ui, Rg32ui, Rg16ui, Rg8ui, R16ui, R8ui,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ImageFlags: u8 {
        const ARRAYED = 1;
        const MULTISAMPLED = 2;
        const COMPARE = 4;
        const OFFSET = 8;
        /// Nothing writes the image while the shader runs. Always set for sampled images.
        const READ_ONLY = 16;
        const VOLATILE = 32;
    }
}

/// An image instruction's operands by meaning.
#[derive(Clone, Copy, Debug)]
pub struct ImageOperands<'a> {
    pub image: Value,
    pub sampler: Option<Value>,
    pub coordinates: &'a [Value],
    pub layer: Option<Value>,
    pub sample: Option<Value>,
    pub lod: &'a [Value],
    pub reference: Option<Value>,
    pub offset: &'a [Value],
    pub data: &'a [Value],
}

impl ImageFormat {
    /// The components that a store must give: 1, 2 or 4.
    pub fn channels(self) -> u32 {
        use ImageFormat::*;
        match self {
            R32f | R16f | R16 | R8 | R16Snorm | R8Snorm | R32i | R16i | R8i | R32ui | R16ui | R8ui => 1,
            Rg32f | Rg16f | Rg16 | Rg8 | Rg16Snorm | Rg8Snorm | Rg32i | Rg16i | Rg8i | Rg32ui | Rg16ui | Rg8ui => 2,
            _ => 4,
        }
    }
}

impl Dim {
    pub fn coordinates(self) -> usize {
        match self {
            Dim::D1 | Dim::Buffer => 1,
            Dim::D2 => 2,
            Dim::D3 | Dim::Cube => 3,
        }
    }
}

impl ImageAccess {
    pub fn has_sampler(self) -> bool {
        matches!(self.action, ImageAction::Sample | ImageAction::Gather(_))
    }

    pub fn is_query(self) -> bool {
        matches!(self.action, ImageAction::Size | ImageAction::Levels | ImageAction::Samples)
    }

    pub fn writes(self) -> bool {
        matches!(self.action, ImageAction::Store | ImageAction::Atomic(_))
    }

    pub fn result_type(self) -> Type {
        match self.action {
            ImageAction::Store => Type::Void,
            ImageAction::Atomic(_) | ImageAction::Levels | ImageAction::Samples => Type::Word,
            _ => Type::Tuple,
        }
    }

    pub fn operands(self, mut args: &[Value]) -> ImageOperands<'_> {
        let mut take = |count: usize| args.split_off(..count).expect("an image instruction has all its operands");
        let addressed = !self.is_query();
        let has = |flag: ImageFlags| usize::from(addressed && self.flags.contains(flag));
        let axes = if addressed { self.dim.coordinates() } else { 0 };
        let layer_in_face = self.dim == Dim::Cube && !self.has_sampler();
        ImageOperands {
            image: take(1)[0],
            sampler: take(usize::from(self.has_sampler())).first().copied(),
            coordinates: take(axes),
            layer: take(if layer_in_face { 0 } else { has(ImageFlags::ARRAYED) }).first().copied(),
            sample: take(has(ImageFlags::MULTISAMPLED)).first().copied(),
            lod: take(match self.lod {
                Lod::Base => 0,
                Lod::Explicit => 1,
                Lod::Gradients => 2 * axes,
            }),
            reference: take(has(ImageFlags::COMPARE)).first().copied(),
            offset: take(axes * has(ImageFlags::OFFSET)),
            data: args,
        }
    }
}
