//! What image instructions have besides their operands, and the sizes that follow.
//!
//! The addresses come in this order, each only if the op has it: packed offsets, bias, depth reference, the gradients
//! along x, those along y, the coordinates, and the level or its clamp.

use super::*;
use strum::{EnumIter, FromRepr};

/// The most addresses that GFX10 can take from scattered registers.
const MAX_SCATTERED: usize = 13;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub dim: Dim,
    /// The components that are loaded or stored. A gather's names one, and an atomic's has a bit per word of data.
    pub dmask: u8,
    scattered: [u8; MAX_SCATTERED - 1],
    scattered_count: u8,
}

impl Image {
    /// With addresses in consecutive registers.
    pub fn new(dim: Dim, dmask: u8) -> Image {
        Image { dim, dmask, scattered: [0; _], scattered_count: 0 }
    }

    /// With the addresses in these VGPRs, the first of which is also `src[0]`. Unless they are consecutive, this takes
    /// GFX10's longer encoding (NSA), and there are at most 13.
    pub fn with_addresses(self, registers: &[u8]) -> Image {
        let consecutive = registers.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
        self.with_scattered(if consecutive { &[] } else { &registers[1..] })
    }

    pub(super) fn with_scattered(self, registers: &[u8]) -> Image {
        let mut image = Image { scattered_count: registers.len() as u8, ..Image::new(self.dim, self.dmask) };
        image.scattered[..registers.len()].copy_from_slice(registers);
        image
    }

    /// The VGPRs of the addresses after the first, or none if they follow it.
    #[inline]
    pub fn scattered(&self) -> &[u8] {
        &self.scattered[..self.scattered_count.into()]
    }
}

/// The shape of an image. GFX9 takes it from the descriptor and encodes only whether there are layers, so there the
/// decoder gives `D1` or `D1Array`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, FromRepr)]
pub enum Dim {
    D1,
    D2,
    D3,
    /// The coordinates are from 1 to 2 within a face, then the face plus eight times the layer.
    Cube,
    D1Array,
    D2Array,
    D2Msaa,
    D2MsaaArray,
}

impl Dim {
    /// The number of coordinates, layer and sample included.
    pub fn coordinates(self) -> u32 {
        [1, 2, 3, 3, 2, 3, 3, 4][self as usize]
    }

    /// The number of components in a gradient.
    pub fn axes(self) -> u32 {
        [1, 2, 3, 2, 1, 2, 2, 2][self as usize]
    }

    pub fn has_layers(self) -> bool {
        matches!(self, Dim::Cube | Dim::D1Array | Dim::D2Array | Dim::D2MsaaArray)
    }
}

/// Where a sample's level of detail comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr)]
pub enum Lod {
    Implicit,
    ImplicitClamped,
    Gradients,
    GradientsClamped,
    Explicit,
    Bias,
    BiasClamped,
    Zero,
}

impl Lod {
    pub fn has_gradients(self) -> bool {
        matches!(self, Lod::Gradients | Lod::GradientsClamped)
    }

    pub fn has_bias(self) -> bool {
        matches!(self, Lod::Bias | Lod::BiasClamped)
    }

    pub fn has_clamp(self) -> bool {
        matches!(self, Lod::ImplicitClamped | Lod::GradientsClamped | Lod::BiasClamped)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SampleMode {
    pub lod: Lod,
    pub compare: bool,
    /// Texel offsets: six signed bits in each of the low three bytes of a word.
    pub offset: bool,
}

impl SampleMode {
    pub fn variant(self) -> u8 {
        self.lod as u8 | u8::from(self.compare) << 3 | u8::from(self.offset) << 4
    }

    pub fn from_variant(variant: u8) -> SampleMode {
        let lod = Lod::from_repr(usize::from(variant & 7)).unwrap_or(Lod::Zero);
        SampleMode { lod, compare: variant & 8 != 0, offset: variant & 16 != 0 }
    }
}

impl Instruction {
    /// Whether each gradient has its components in halves of registers.
    pub fn has_half_gradients(&self, generation: Generation) -> bool {
        generation.pick(self.flags.contains(Flags::A16), self.op == Op::image_sample_g16)
    }

    /// The number of address registers.
    pub fn image_address_size(&self, generation: Generation) -> u32 {
        let packed = |count: u32, halves: bool| if halves { count.div_ceil(2) } else { count };
        let a16 = self.flags.contains(Flags::A16);
        let dim = self.image().map_or(Dim::D1, |image| image.dim);
        let Some(SampleMode { lod, compare, offset }) = self.sample_mode() else {
            let level = matches!(self.op, Op::image_load_mip | Op::image_store_mip);
            return if self.op == Op::image_get_resinfo {
                1
            } else {
                packed(dim.coordinates() + u32::from(level), a16)
            };
        };
        let gradients = 2 * packed(dim.axes(), self.has_half_gradients(generation)) * u32::from(lod.has_gradients());
        let body = dim.coordinates() + u32::from(lod == Lod::Explicit || lod.has_clamp());
        u32::from(offset) + u32::from(lod.has_bias()) + u32::from(compare) + gradients + packed(body, a16)
    }

    pub(super) fn image_data_size(&self) -> u32 {
        let selected = self.image().map_or(0, |image| image.dmask.count_ones());
        let components = if self.op == Op::image_gather4 { 4 } else { selected };
        if self.flags.contains(Flags::D16) { components.div_ceil(2) } else { components }
    }
}
