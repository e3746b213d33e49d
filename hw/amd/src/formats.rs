//! The uncompressed formats of texel buffers and images.
//!
//! GFX9 has one field for how the bits are divided and one for how they are read. GFX10 numbers the pairs that exist.

use crate::{Generation, descriptors::Select};
use triskel_gpu::format::{Format, Numeric};

/// A format whose channels are X, Y, Z and W from the lowest bit up. Descriptors reorder them with [`Select`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelFormat {
    pub texel: Format,
    data_code: u32,
    gfx10_code: u32,
}

const FIXED: &[Numeric] =
    &[Numeric::Unorm, Numeric::Snorm, Numeric::Uscaled, Numeric::Sscaled, Numeric::Uint, Numeric::Sint];
const ANY: &[Numeric] =
    &[Numeric::Unorm, Numeric::Snorm, Numeric::Uscaled, Numeric::Sscaled, Numeric::Uint, Numeric::Sint, Numeric::Float];
const WIDE: &[Numeric] = &[Numeric::Uint, Numeric::Sint, Numeric::Float];

/// The channels, the ways to read them, GFX9's data format, and GFX10's code for the first way.
const ROWS: &[(&str, &[Numeric], u32, u32)] = &[
    ("R8", FIXED, 1, 1),
    ("R16", ANY, 2, 7),
    ("R8G8", FIXED, 3, 14),
    ("R32", WIDE, 4, 20),
    ("R16G16", ANY, 5, 23),
    ("R11G11B10", &[Numeric::Float], 6, 36),
    ("R2G10B10A10", FIXED, 8, 44),
    ("R10G10B10A2", FIXED, 9, 50),
    ("R8G8B8A8", FIXED, 10, 56),
    ("R32G32", WIDE, 11, 62),
    ("R16G16B16A16", ANY, 12, 65),
    ("R32G32B32", WIDE, 13, 72),
    ("R32G32B32A32", WIDE, 14, 75),
    ("R8", &[Numeric::Srgb], 1, 128),
    ("R8G8", &[Numeric::Srgb], 3, 129),
    ("R8G8B8A8", &[Numeric::Srgb], 10, 130),
    ("R9G9B9X5", &[Numeric::SharedExponent], 34, 132),
    ("R5G6B5", &[Numeric::Unorm], 16, 133),
    ("R5G5B5A1", &[Numeric::Unorm], 17, 134),
    ("R1G5B5A5", &[Numeric::Unorm], 18, 135),
    ("R4G4B4A4", &[Numeric::Unorm], 19, 136),
    ("R4G4", &[Numeric::Unorm], 57, 137),
];

static ALL: std::sync::LazyLock<Vec<TexelFormat>> = std::sync::LazyLock::new(|| {
    let formats = ROWS.iter().flat_map(|&(channels, numerics, data_code, first)| {
        let format =
            move |(&numeric, gfx10_code)| TexelFormat { texel: Format::new(numeric, channels), data_code, gfx10_code };
        numerics.iter().zip(first..).map(format)
    });
    formats.collect()
});

impl TexelFormat {
    pub fn all() -> &'static [TexelFormat] {
        &ALL
    }

    /// The format with the same bits as `wanted`, and what selects its red, green, blue and alpha.
    pub fn find(wanted: Format) -> Option<(TexelFormat, [Select; 4])> {
        let count = |format: &Format| format.channels.iter().filter(|channel| channel.bits != 0).count();
        let alike = |own: &&TexelFormat| own.texel.numeric == wanted.numeric && own.texel.bytes == wanted.bytes;
        ALL.iter().filter(alike).filter(|own| count(&own.texel) == count(&wanted)).find_map(|&own| {
            let mut selects = [Select::Zero, Select::Zero, Select::Zero, Select::One];
            for (select, channel) in selects.iter_mut().zip(wanted.channels).filter(|(_, channel)| channel.bits != 0) {
                *select = Select::IDENTITY[own.texel.channels.iter().position(|&own| own == channel)?];
            }
            Some((own, selects))
        })
    }

    /// The value of an image descriptor's format field.
    pub fn image_code(self, generation: Generation) -> u32 {
        generation.pick(self.data_code | self.number_code() << 6, self.gfx10_code)
    }

    /// The value of a buffer descriptor's format field, if buffers can have this format.
    pub fn buffer_code(self, generation: Generation) -> Option<u32> {
        (self.gfx10_code < 128).then(|| generation.pick(self.number_code() | self.data_code << 3, self.gfx10_code))
    }

    pub fn from_image_code(generation: Generation, code: u32) -> Option<TexelFormat> {
        ALL.iter().copied().find(|format| format.image_code(generation) == code)
    }

    pub fn from_buffer_code(generation: Generation, code: u32) -> Option<TexelFormat> {
        ALL.iter().copied().find(|format| format.buffer_code(generation) == Some(code))
    }

    fn number_code(self) -> u32 {
        match self.texel.numeric {
            Numeric::Unorm => 0,
            Numeric::Snorm => 1,
            Numeric::Uscaled => 2,
            Numeric::Sscaled => 3,
            Numeric::Uint => 4,
            Numeric::Sint => 5,
            Numeric::Float | Numeric::SharedExponent => 7,
            Numeric::Srgb => 9,
        }
    }
}
