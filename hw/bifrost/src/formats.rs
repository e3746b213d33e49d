//! The uncompressed formats of textures, images and attributes.

use strum::IntoEnumIterator;
use triskel_gpu::{
    field_enums,
    format::{Channel, Format, Numeric},
    layout::Field,
};

field_enums! {
    /// Which channel each part of a texel is, from the lowest up. An X is not read, so alpha is one.
    enum Order {
        Rgba,
        Grba = 2,
        Bgra = 4,
        Argb = 8,
        Agrb = 10,
        Abgr = 12,
        Rgbx = 16,
        Grbx = 18,
        Bgrx = 20,
        Xrgb = 24,
        Xgrb = 26,
        Xbgr = 28,
    }
}

/// A format as descriptors hold it, in 22 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PixelFormat {
    pub order: Order,
    /// The sizes and the type of a texel's parts.
    pub code: u8,
    pub srgb: bool,
}

/// The codes below those that follow the pattern in `regular`.
const IRREGULAR: [(u8, Format); 15] = [
    (64, Format::new(Numeric::Unorm, "R5G6B5")),
    (65, Format::new(Numeric::Unorm, "R5G5B5A1")),
    (66, Format::new(Numeric::Unorm, "A1B5G5R5")),
    (67, Format::new(Numeric::Unorm, "R10G10B10A2")),
    (69, Format::new(Numeric::Snorm, "R10G10B10A2")),
    (71, Format::new(Numeric::Uint, "R10G10B10A2")),
    (73, Format::new(Numeric::Sint, "R10G10B10A2")),
    (89, Format::new(Numeric::Float, "R11G11B10")),
    (91, Format::new(Numeric::SharedExponent, "R9G9B9X5")),
    // Depth and stencil.
    (75, Format::new(Numeric::Unorm, "R16")),
    (76, Format::new(Numeric::Float, "R32")),
    (77, Format::new(Numeric::Unorm, "R24X8")),
    (85, Format::new(Numeric::Uint, "X24R8")),
    (87, Format::new(Numeric::Float, "R32X32")),
    (93, Format::new(Numeric::Uint, "R8")),
];

const MISSING: Channel = Channel { shift: 0, bits: 0 };

/// Three bits of type, two for the number of parts, and three for their size, where 7 means a float.
fn regular(code: u8) -> Option<Format> {
    let (numeric, bits) = match (code >> 5, code & 7) {
        (3, size @ 1..=5) => (Numeric::Snorm, 1 << size),
        (4, size @ 1..=5) => (Numeric::Uint, 1 << size),
        (5, size @ 1..=5) => (Numeric::Unorm, 1 << size),
        (6, size @ 1..=5) => (Numeric::Sint, 1 << size),
        (5, 7) => (Numeric::Float, 32),
        (6, 7) => (Numeric::Float, 16),
        _ => return None,
    };
    let parts = (code >> 3 & 3) + 1;
    let channels = [0, 1, 2, 3].map(|part| if part < parts { Channel { shift: part * bits, bits } } else { MISSING });
    (parts * bits).is_multiple_of(8).then_some(Format { numeric, channels, bytes: parts * bits / 8 })
}

impl PixelFormat {
    /// What it means, unless it is compressed, YUV or reserved.
    pub fn texel(self) -> Option<Format> {
        let irregular = || IRREGULAR.iter().find(|(code, _)| *code == self.code).map(|&(_, format)| format);
        let mut format = regular(self.code).or_else(irregular)?;
        let order = self.order as u8;
        if order & Order::Argb as u8 != 0 {
            format.channels.rotate_left(1);
        }
        format.channels.swap(0, usize::from(order >> 1 & 3));
        if order & Order::Rgbx as u8 != 0 {
            format.channels[3] = MISSING;
        }
        if self.srgb {
            let has_curve = format.numeric == Numeric::Unorm && format.channels[0].bits == 8;
            format.numeric = has_curve.then_some(Numeric::Srgb)?;
        }
        Some(format)
    }

    /// The pixel format that means exactly this.
    pub fn of(format: Format) -> Option<PixelFormat> {
        let srgb = format.numeric == Numeric::Srgb;
        let has_alpha = format.channels[3].bits != 0;
        let orders = Order::iter().filter(|&order| has_alpha == ((order as u8) < Order::Rgbx as u8));
        let codes = (96..224).chain(IRREGULAR.map(|(code, _)| code));
        let mut all = orders.flat_map(|order| codes.clone().map(move |code| PixelFormat { order, code, srgb }));
        all.find(|candidate| candidate.texel() == Some(format))
    }
}

impl Field for PixelFormat {
    fn to_bits(self) -> u64 {
        self.order.to_bits() | u64::from(self.code) << 12 | u64::from(self.srgb) << 20
    }

    fn from_bits(bits: u64, width: usize) -> Option<PixelFormat> {
        let order = Order::from_bits(bits & 0xfff, width)?;
        (bits >> 21 == 0).then_some(PixelFormat { order, code: (bits >> 12) as u8, srgb: bits >> 20 != 0 })
    }
}
