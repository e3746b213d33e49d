//! The word that tells [`Op::Texture`](super::Op::Texture) what to do, and the staging registers that it then reads.

use crate::formats::PixelFormat;
use arrayvec::ArrayVec;
use triskel_gpu::{field_enums, layout, layout::bits};

field_enums! {
    enum TextureKind {
        Filter = 7,
        /// A texel or a gather, as `TextureOperation::mode` says.
        Fetch = 6,
        /// Gives the 8.8 LOD for d/dx in the two sources and the other derivatives in staging registers.
        LodOfGradients = 4,
        /// Gives the 8.8 LOD that the quad's coordinates imply.
        LodOfQuad = 5,
    }

    enum Dimension {
        Cube,
        D1,
        D2,
        D3,
    }

    /// The result's type. Floats may be clamped to [0, infinity], [-1, 1] or [0, 1].
    enum TexelType {
        F32 = 4,
        F32Positive,
        F32SignedUnit,
        F32Unit,
        F16 = 0,
        F16Positive,
        F16SignedUnit,
        F16Unit,
        U16 = 12,
        S16,
        U32,
        S32,
    }
}

layout! {
    /// Set `sampler`, `texture` and `immediate` through [`TextureOperation::with_indices`].
    struct TextureOperation[4] {
        sampler: u8 = bits(0, 4),
        texture: u8 = bits(4, 7),
        immediate: bool = bits(11, 1),
        kind: TextureKind = bits(12, 3),
        /// When asking for a LOD, it turns the sampler's bias off instead.
        offsets: bool = bits(15, 1),
        /// When asking for a LOD, it turns the sampler's clamps off instead.
        shadow: bool = bits(16, 1),
        array: bool = bits(17, 1),
        dimension: Dimension = bits(18, 2),
        /// One of the associated constants.
        mode: u8 = bits(20, 3),
        texel_type: TexelType = bits(24, 4),
        /// The channels to write, which are packed.
        channels: u8 = bits(28, 4),
    }
}

/// What a staging register holds on the way in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureInput {
    Z,
    /// A LOD, bias or level, as signed 8.8 in the low half.
    Lod,
    Reference,
    Layer,
    /// A byte each for the offsets in x, y and z and for the sample.
    Offsets,
    /// The derivative of coordinate `.1` along screen axis `.0`.
    Gradient(u8, u8),
    Sampler,
    Texture,
}

/// Without `immediate`, the `sampler` field is this plus a bit for each index that is in a register.
const SINGLE: u8 = 12;
const TEXTURE_IN_REGISTER: u8 = 1;
const SAMPLER_IN_REGISTER: u8 = 2;

impl TextureOperation {
    pub const EXPLICIT_LOD: u8 = 4;
    pub const BIASED_LOD: u8 = 5;
    pub const ZERO_LOD: u8 = 6;
    pub const COMPUTED_LOD: u8 = 7;
    pub const TEXEL: u8 = 1;
    /// Plus the channel.
    pub const GATHER: u8 = 4;

    /// None for a reserved value, and for the word that pairs two samples.
    pub fn from_word(word: u32) -> Option<TextureOperation> {
        let operation = TextureOperation::unpack(&word.to_le_bytes()).ok()?;
        (operation.word() == word && (operation.immediate || operation.sampler >= SINGLE)).then_some(operation)
    }

    pub fn word(self) -> u32 {
        u32::from_le_bytes(self.pack())
    }

    /// Keeps in the word those of the known indices that fit. The others are among the [`inputs`](Self::inputs).
    pub fn with_indices(self, texture: Option<u32>, sampler: Option<u32>) -> TextureOperation {
        let fitting = |index: Option<u32>| index.filter(|&index| index < 128).map(|index| index as u8);
        let (immediate, sampler, texture) = match (fitting(texture), fitting(sampler)) {
            (Some(texture), Some(sampler @ ..16)) => (true, sampler, texture),
            (Some(texture), Some(sampler)) if texture == sampler => (false, SINGLE, texture),
            (_, Some(sampler)) => (false, SINGLE | TEXTURE_IN_REGISTER, sampler),
            (Some(texture), None) => (false, SINGLE | SAMPLER_IN_REGISTER, texture),
            (None, None) => (false, SINGLE | TEXTURE_IN_REGISTER | SAMPLER_IN_REGISTER, 0),
        };
        TextureOperation { immediate, sampler, texture, ..self }
    }

    /// The texture's and the sampler's index, where the word holds them.
    pub fn indices(self) -> (Option<u32>, Option<u32>) {
        if self.immediate {
            return (Some(self.texture.into()), Some(self.sampler.into()));
        }
        let unless = |in_register: u8| (self.sampler & in_register == 0).then_some(self.texture.into());
        (unless(TEXTURE_IN_REGISTER), unless(SAMPLER_IN_REGISTER))
    }

    /// The staging registers that it reads, in order.
    pub fn inputs(self) -> ArrayVec<TextureInput, 7> {
        use TextureInput::*;
        let is_3d = self.dimension == Dimension::D3;
        let has_lod = self.kind == TextureKind::Fetch || matches!(self.mode, Self::EXPLICIT_LOD | Self::BIASED_LOD);
        let operands: &[(TextureInput, bool)] = match self.kind {
            TextureKind::Filter | TextureKind::Fetch => {
                &[(Z, is_3d), (Lod, has_lod), (Reference, self.shadow), (Layer, self.array), (Offsets, self.offsets)]
            }
            TextureKind::LodOfGradients => &[
                (Gradient(0, 2), is_3d),
                (Gradient(1, 0), true),
                (Gradient(1, 1), self.dimension != Dimension::D1),
                (Gradient(1, 2), is_3d),
            ],
            TextureKind::LodOfQuad => &[(Z, is_3d)],
        };
        let (texture, sampler) = self.indices();
        let indices = [(Sampler, sampler.is_none()), (Texture, texture.is_none())];
        operands.iter().chain(&indices).filter(|(_, present)| *present).map(|&(input, _)| input).collect()
    }

    /// The number of staging registers that it writes.
    pub fn results(self) -> u8 {
        let channels = self.channels.count_ones() as u8;
        if self.texel_type.is_16_bit() { channels.div_ceil(2) } else { channels }
    }
}

impl TexelType {
    pub fn is_16_bit(self) -> bool {
        (self as u8) < TexelType::F32 as u8 || matches!(self, TexelType::U16 | TexelType::S16)
    }
}

layout! {
    /// How `load_convert` and `store_convert` treat memory and registers.
    struct Conversion[4] {

        memory: PixelFormat = bits(0, 22),
        registers: RegisterType = bits(24, 3),
    }
}

field_enums! {
    enum RegisterType {
        F16,
        F32,
        I32,
        U32,
        I16,
        U16,
    }
}

impl RegisterType {
    pub fn is_16_bit(self) -> bool {
        matches!(self, RegisterType::F16 | RegisterType::I16 | RegisterType::U16)
    }
}
