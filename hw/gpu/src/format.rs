//! Uncompressed texel formats, and conversion between their bits and a shader's four 32-bit values.

use half::f16;
use std::sync::LazyLock;

/// Red, green, blue and alpha as a shader holds them: integers for an integer format, else the bits of floats.
pub type Texel = [u32; 4];

/// How a format's channels are read as numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numeric {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    /// Signed at 32 and 16 bits, unsigned at 11 and 10.
    Float,
    /// As `Unorm`, with 8-bit colour channels on the sRGB curve.
    Srgb,
    /// Three 9-bit mantissas under a 5-bit exponent.
    SharedExponent,
}

/// A channel's place in a little-endian texel. It has no bits if the format lacks it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channel {
    pub shift: u8,
    pub bits: u8,
}

/// A colour format, or one aspect of a depth and stencil format, whose value is then in red.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub numeric: Numeric,
    /// Red, green, blue and alpha.
    pub channels: [Channel; 4],
    pub bytes: u8,
}

const ONE: u32 = 1f32.to_bits();

impl Format {
    /// The format whose channels `layout` lists **from the lowest bit up**, with `X` for bits that are not read.
    /// So Vulkan's `B8G8R8A8` is `"B8G8R8A8"`, and its `R5G6B5_PACK16` is `"B5G6R5"`.
    pub const fn new(numeric: Numeric, layout: &str) -> Format {
        let text = layout.as_bytes();
        let mut channels = [Channel { shift: 0, bits: 0 }; 4];
        let (mut at, mut shift) = (0, 0);
        while at < text.len() {
            let name = text[at];
            let mut bits = 0;
            at += 1;
            while at < text.len() && text[at].is_ascii_digit() {
                bits = bits * 10 + (text[at] - b'0');
                at += 1;
            }
            let channel = Channel { shift, bits };
            match name {
                b'R' => channels[0] = channel,
                b'G' => channels[1] = channel,
                b'B' => channels[2] = channel,
                b'A' => channels[3] = channel,
                _ => assert!(name == b'X', "a channel is R, G, B, A or X"),
            }
            shift += bits;
        }
        Format { numeric, channels, bytes: shift / 8 }
    }

    pub const fn is_integer(&self) -> bool {
        matches!(self.numeric, Numeric::Uint | Numeric::Sint)
    }

    /// The value 1, as this format's texels hold it.
    pub const fn one(&self) -> u32 {
        if self.is_integer() { 1 } else { ONE }
    }

    /// The same bits with the channels reversed, and after that with red and blue exchanged.
    pub fn with_order(mut self, reverse: bool, swap_red_blue: bool) -> Format {
        if reverse {
            self.channels.reverse();
        }
        if swap_red_blue {
            self.channels.swap(0, 2);
        }
        self
    }

    /// A mask of the bits that the channels take.
    pub fn used_bits(&self) -> u128 {
        self.channels.iter().fold(0, |used, channel| used | u128::from(mask(channel.bits)) << channel.shift)
    }

    /// The same texel in another format. A channel that both hold alike keeps its bits, even those of a NaN.
    pub fn convert(&self, bits: u128, to: &Format) -> u128 {
        let pairs = || self.channels.iter().zip(&to.channels);
        let alike = pairs().all(|(own, other)| own.bits == other.bits || own.bits == 0 || other.bits == 0);
        if !alike || self.numeric != to.numeric || self.numeric == Numeric::SharedExponent {
            return to.pack(self.unpack(bits));
        }
        let opaque =
            if self.channels[3].bits == 0 && to.channels[3].bits != 0 { to.pack([0, 0, 0, to.one()]) } else { 0 };
        pairs().fold(opaque, |all, (own, other)| {
            all | u128::from((bits >> own.shift) as u32 & mask(own.bits.min(other.bits))) << other.shift
        })
    }

    /// Missing colour channels read as 0, and missing alpha as 1.
    #[inline(always)]
    pub fn unpack(&self, bits: u128) -> Texel {
        match self.numeric {
            Numeric::Uint => self.read(bits, |raw, _| raw),
            Numeric::Sint => self.read(bits, |raw, bits| signed(raw, bits) as u32),
            Numeric::Unorm => self.read(bits, |raw, bits| from_unorm(raw, bits).to_bits()),
            Numeric::Snorm => self.read(bits, |raw, bits| from_snorm(raw, bits).to_bits()),
            Numeric::Uscaled => self.read(bits, |raw, _| (raw as f32).to_bits()),
            Numeric::Sscaled => self.read(bits, |raw, bits| (signed(raw, bits) as f32).to_bits()),
            Numeric::Float => self.read(bits, from_float),
            Numeric::Srgb => {
                let [red, green, blue, _] = self.read(bits, |raw, _| SRGB_TO_LINEAR[raw as usize & 0xff].to_bits());
                [red, green, blue, self.read(bits, |raw, bits| from_unorm(raw, bits).to_bits())[3]]
            }
            Numeric::SharedExponent => {
                let scale = 2f32.powi((bits >> 27 & 31) as i32 - 24);
                self.read(bits, |raw, _| (raw as f32 * scale).to_bits())
            }
        }
    }

    /// Converts each channel that is present, given its bits and their count.
    #[inline(always)]
    fn read(&self, texel: u128, convert: impl Fn(u32, u8) -> u32) -> Texel {
        let mut values = [0, 0, 0, self.one()];
        for (value, Channel { shift, bits }) in values.iter_mut().zip(self.channels) {
            // No channel straddles the two halves, and shifting one half is much cheaper than shifting both.
            let half = if shift < 64 { texel as u64 } else { (texel >> 64) as u64 };
            if bits != 0 {
                *value = convert((half >> (shift % 64)) as u32 & mask(bits), bits);
            }
        }
        values
    }

    /// Rounds to nearest, and clamps to the range of each channel. Bits that are not read come out as zero.
    pub fn pack(&self, texel: Texel) -> u128 {
        if self.numeric == Numeric::SharedExponent {
            return to_shared_exponent(texel).into();
        }
        let present = self.channels.iter().zip(texel).enumerate().filter(|(_, (channel, _))| channel.bits != 0);
        present.fold(0, |packed, (index, (&Channel { shift, bits }, value))| {
            let (float, most) = (f32::from_bits(value), mask(bits));
            let clamp_signed = |value: i32| value.clamp(!(most >> 1) as i32, (most >> 1) as i32) as u32;
            let raw = match self.numeric {
                Numeric::Uint => value.min(most),
                Numeric::Sint => clamp_signed(value as i32),
                Numeric::Uscaled => (float as u32).min(most),
                Numeric::Sscaled => clamp_signed(float as i32),
                Numeric::Snorm => to_snorm(float, bits),
                Numeric::Float => to_float(float, bits),
                Numeric::Srgb if index < 3 => to_unorm(linear_to_srgb(float), bits),
                _ => to_unorm(float, bits),
            };
            packed | u128::from(raw & most) << shift
        })
    }
}

#[inline]
fn mask(bits: u8) -> u32 {
    ((1u64 << bits) - 1) as u32
}

#[inline]
fn signed(raw: u32, bits: u8) -> i32 {
    (raw as i32) << (32 - bits) >> (32 - bits)
}

#[inline]
pub fn from_unorm(raw: u32, bits: u8) -> f32 {
    raw as f32 / mask(bits) as f32
}

#[inline]
pub fn from_snorm(raw: u32, bits: u8) -> f32 {
    (signed(raw, bits) as f32 / mask(bits - 1) as f32).max(-1.0)
}

/// NaN gives 0.
#[inline]
pub fn to_unorm(value: f32, bits: u8) -> u32 {
    (f64::from(value.clamp(0.0, 1.0)) * f64::from(mask(bits))).round_ties_even() as u32
}

/// NaN gives 0.
#[inline]
pub fn to_snorm(value: f32, bits: u8) -> u32 {
    (f64::from(value.clamp(-1.0, 1.0)) * f64::from(mask(bits - 1))).round_ties_even() as i32 as u32 & mask(bits)
}

/// The small unsigned floats are an f16 without its sign and its lowest mantissa bits.
#[inline]
fn from_float(raw: u32, bits: u8) -> u32 {
    match bits {
        32 => raw,
        _ => f16::from_bits((raw << 15u8.saturating_sub(bits)) as u16).to_f32().to_bits(),
    }
}

/// To a float of 32, 16, 11 or 10 bits. The last two take a negative value to 0, and a large one to their greatest.
pub fn to_float(value: f32, bits: u8) -> u32 {
    match bits {
        32 => value.to_bits(),
        16 => f16::from_f32(value).to_bits().into(),
        _ => {
            let mantissa_bits = i32::from(bits) - 5;
            let infinity = 31 << mantissa_bits;
            if value.is_nan() || value == f32::INFINITY {
                return infinity | u32::from(value.is_nan());
            }
            let value = if value > 0.0 { value } else { 0.0 };
            let exponent = ((value.to_bits() >> 23) as i32 - 127).max(-14);
            let mantissa = (value * 2f32.powi(mantissa_bits - exponent)).round_ties_even() as u32;
            ((((exponent + 14) as u32) << mantissa_bits) + mantissa).min(infinity - 1)
        }
    }
}

fn to_shared_exponent(texel: Texel) -> u32 {
    const GREATEST: f32 = 511.0 * 128.0;
    let colour =
        [0, 1, 2].map(|index| f32::from_bits(texel[index])).map(|c| if c > 0.0 { c.min(GREATEST) } else { 0.0 });
    let largest = colour.into_iter().fold(0.0, f32::max);
    let mantissa = |value: f32, exponent: i32| (value * 2f32.powi(24 - exponent) + 0.5) as u32;
    let least = ((largest.to_bits() >> 23) as i32 - 127).max(-16) + 16;
    let exponent = least + i32::from(mantissa(largest, least) == 512);
    let [red, green, blue] = colour.map(|value| mantissa(value, exponent));
    red | green << 9 | blue << 18 | (exponent as u32) << 27
}

static SRGB_TO_LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|code| {
        let value = code as f64 / 255.0;
        (if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }) as f32
    })
});

fn linear_to_srgb(value: f32) -> f32 {
    if value <= 0.0031308 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
}

crate::field_enums! {
    /// A depth or stencil comparison, numbered as Vulkan and all three GPU families number it.
    enum Compare { Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always }
}

impl Compare {
    pub fn passes<T: PartialOrd>(self, reference: T, stored: T) -> bool {
        match self {
            Compare::Never => false,
            Compare::Less => reference < stored,
            Compare::Equal => reference == stored,
            Compare::LessOrEqual => reference <= stored,
            Compare::Greater => reference > stored,
            Compare::NotEqual => reference != stored,
            Compare::GreaterOrEqual => reference >= stored,
            Compare::Always => true,
        }
    }
}
