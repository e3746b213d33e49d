//! The uncompressed formats of the TMU and of the tile buffer's loads and stores.

use strum::IntoEnumIterator;
use triskel_gpu::format::{Format, Numeric};

macro_rules! formats {
    ($(#[$doc:meta])* $enum:ident; $($name:ident = $code:literal: $numeric:ident $layout:literal,)*) => {
        triskel_gpu::field_enums! {
            $(#[$doc])*
            enum $enum { $($name = $code,)* }
        }

        impl $enum {
            pub fn texel(self) -> Format {
                match self {
                    $($enum::$name => const { Format::new(Numeric::$numeric, $layout) },)*
                }
            }
        }
    };
}

formats! {
    /// The format in a texture state, which has a separate bit for sRGB.
    TextureFormat;
    R8 = 0: Unorm "R8",
    R8Snorm = 1: Snorm "R8",
    Rg8 = 2: Unorm "R8G8",
    Rg8Snorm = 3: Snorm "R8G8",
    Rgba8 = 4: Unorm "R8G8B8A8",
    Rgba8Snorm = 5: Snorm "R8G8B8A8",
    Rgb565 = 6: Unorm "B5G6R5",
    Rgba4 = 7: Unorm "A4B4G4R4",
    Rgb5A1 = 8: Unorm "A1B5G5R5",
    Rgb10A2 = 9: Unorm "R10G10B10A2",
    R16 = 10: Unorm "R16",
    R16Snorm = 11: Snorm "R16",
    Rg16 = 12: Unorm "R16G16",
    Rg16Snorm = 13: Snorm "R16G16",
    Rgba16 = 14: Unorm "R16G16B16A16",
    Rgba16Snorm = 15: Snorm "R16G16B16A16",
    R16F = 16: Float "R16",
    Rg16F = 17: Float "R16G16",
    Rgba16F = 18: Float "R16G16B16A16",
    R11G11B10F = 19: Float "R11G11B10",
    Rgb9E5 = 20: SharedExponent "R9G9B9X5",
    Depth16 = 21: Unorm "R16",
    Depth24 = 22: Unorm "R24X8",
    Depth32F = 23: Float "R32",
    Depth24X8 = 24: Unorm "X8R24",
    R32F = 29: Float "R32",
    Rg32F = 30: Float "R32G32",
    Rgba32F = 31: Float "R32G32B32A32",
    R8I = 96: Sint "R8",
    R8Ui = 97: Uint "R8",
    Rg8I = 98: Sint "R8G8",
    Rg8Ui = 99: Uint "R8G8",
    Rgba8I = 100: Sint "R8G8B8A8",
    Rgba8Ui = 101: Uint "R8G8B8A8",
    R16I = 102: Sint "R16",
    R16Ui = 103: Uint "R16",
    Rg16I = 104: Sint "R16G16",
    Rg16Ui = 105: Uint "R16G16",
    Rgba16I = 106: Sint "R16G16B16A16",
    Rgba16Ui = 107: Uint "R16G16B16A16",
    R32I = 108: Sint "R32",
    R32Ui = 109: Uint "R32",
    Rg32I = 110: Sint "R32G32",
    Rg32Ui = 111: Uint "R32G32",
    Rgba32I = 112: Sint "R32G32B32A32",
    Rgba32Ui = 113: Uint "R32G32B32A32",
    Rgb10A2Ui = 114: Uint "R10G10B10A2",
    A1Rgb5 = 115: Unorm "R5G5B5A1",
}

formats! {
    /// The format in memory of a tile load or store.
    TileFormat;
    Srgb8Alpha8 = 0: Srgb "R8G8B8A8",
    Rgb10A2Ui = 2: Uint "R10G10B10A2",
    Rgb10A2 = 3: Unorm "R10G10B10A2",
    Abgr1555 = 4: Unorm "A1B5G5R5",
    Abgr4444 = 6: Unorm "A4B4G4R4",
    Bgr565 = 7: Unorm "B5G6R5",
    R11G11B10F = 8: Float "R11G11B10",
    Rgba32F = 9: Float "R32G32B32A32",
    Rg32F = 10: Float "R32G32",
    R32F = 11: Float "R32",
    Rgba32I = 12: Sint "R32G32B32A32",
    Rg32I = 13: Sint "R32G32",
    R32I = 14: Sint "R32",
    Rgba32Ui = 15: Uint "R32G32B32A32",
    Rg32Ui = 16: Uint "R32G32",
    R32Ui = 17: Uint "R32",
    Rgba16F = 18: Float "R16G16B16A16",
    Rg16F = 19: Float "R16G16",
    R16F = 20: Float "R16",
    Rgba16I = 21: Sint "R16G16B16A16",
    Rg16I = 22: Sint "R16G16",
    R16I = 23: Sint "R16",
    Rgba16Ui = 24: Uint "R16G16B16A16",
    Rg16Ui = 25: Uint "R16G16",
    R16Ui = 26: Uint "R16",
    Rgba8 = 27: Unorm "R8G8B8A8",
    Rgb8 = 28: Unorm "R8G8B8",
    Rg8 = 29: Unorm "R8G8",
    R8 = 30: Unorm "R8",
    Rgba8I = 31: Sint "R8G8B8A8",
    Rg8I = 32: Sint "R8G8",
    R8I = 33: Sint "R8",
    Rgba8Ui = 34: Uint "R8G8B8A8",
    Rg8Ui = 35: Uint "R8G8",
    R8Ui = 36: Uint "R8",
    Depth32F = 40: Float "R32",
    Depth24 = 41: Unorm "R24X8",
    Depth16 = 42: Unorm "R16",
    Depth24Stencil8 = 43: Unorm "X8R24",
    Stencil8 = 44: Uint "R8",
    Rgba5551 = 45: Unorm "R5G5B5A1",
}

impl TextureFormat {
    /// The hardware format with the bits of `texel`, and for each of its red, green, blue and alpha, the hardware's
    /// channel that holds it. An sRGB format gives the one to use with the state's sRGB bit.
    pub fn for_texel(texel: Format) -> Option<(TextureFormat, [Option<usize>; 4])> {
        let numeric = if texel.numeric == Numeric::Srgb { Numeric::Unorm } else { texel.numeric };
        let present = |format: Format| format.channels.iter().filter(|channel| channel.bits != 0).count();
        // Where a colour format and a depth format hold the same bits, the colour format serves for both.
        TextureFormat::iter().filter(|&format| format != TextureFormat::Depth32F).find_map(|format| {
            let own = format.texel();
            let order = texel.channels.map(|wanted| own.channels.iter().position(|&c| c == wanted && c.bits != 0));
            let same = (own.numeric, own.bytes, present(own)) == (numeric, texel.bytes, present(texel));
            (same && order.iter().flatten().count() == present(texel)).then_some((format, order))
        })
    }
}
