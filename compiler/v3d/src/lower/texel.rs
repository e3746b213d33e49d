//! Packs a texel to its image's format, as the TMU stores only raw words.
//!
//! The same code serves a format that the shader declares and one that only the driver knows. In the first case the
//! description is constants, and the builder folds away all that does not apply.

use super::{Lowerer, results};
use crate::native::Code;
use smallvec::SmallVec;
use triskel_compiler_api::v3d::Uniform;
use triskel_ir::{Access, Builder, ImageAccess, ImageFormat, ImageOperands, Space, TexelType, Value};

/// A format as four words, which is also a row of the table for stores without a format.
#[derive(Clone, Copy)]
struct Description<T> {
    /// In a texel: 1, 2 or 4.
    words: T,
    /// In the first channel, which tells 10-10-10-2 and 11-11-10 too.
    bits: T,
    /// What 1.0 becomes in a normalised channel, as a float; zero in other formats.
    scale: T,
    /// The least value of a normalised channel, as a float.
    least: T,
}

/// Also returns the channels.
fn describe(format: ImageFormat) -> (Description<u32>, usize) {
    use ImageFormat::*;
    let channels = format.channels();
    let bits: u32 = match format {
        Rgba8 | Rg8 | R8 | Rgba8Snorm | Rg8Snorm | R8Snorm | Rgba8i | Rg8i | R8i | Rgba8ui | Rg8ui | R8ui => 8,
        Rgb10A2 | Rgb10a2ui => 10,
        R11fG11fB10f => 11,
        Unknown | Rgba32f | Rg32f | R32f | Rgba32i | Rg32i | R32i | Rgba32ui | Rg32ui | R32ui => 32,
        _ => 16,
    };
    let (largest, least) = match format {
        Rgba8 | Rg8 | R8 | Rgba16 | Rg16 | R16 | Rgb10A2 => ((1 << bits) - 1, 0f32),
        Rgba8Snorm | Rg8Snorm | R8Snorm | Rgba16Snorm | Rg16Snorm | R16Snorm => ((1 << (bits - 1)) - 1, -1.0),
        _ => (0, 0.0),
    };
    let words = (bits * channels / 32).max(1);
    (Description { words, bits, scale: (largest as f32).to_bits(), least: least.to_bits() }, channels as usize)
}

impl Lowerer<'_> {
    /// Calls `store` with the packed words, on each path that the format may take.
    pub fn store_texel(
        &mut self,
        b: &mut Builder,
        access: ImageAccess,
        operands: ImageOperands,
        mut store: impl FnMut(&mut Self, &mut Builder, &[Value]),
    ) {
        let (known, channels) = describe(access.format);
        let format = match access.format {
            ImageFormat::Unknown => self.bound_format(b, operands.image),
            _ => [known.words, known.bits, known.scale, known.least].map(|word| b.constant(word)).into(),
        };
        let format = Description { words: format[0], bits: format[1], scale: format[2], least: format[3] };
        let texel =
            std::array::from_fn(|channel| if channel < channels { operands.data[channel] } else { b.constant(0) });
        let narrow = match access.texel {
            TexelType::Float => pack_floats(b, format, texel),
            _ => pack_integers(b, format.bits, texel, true),
        };
        let raw = b.ieq(format.bits, 32u32);
        let words = [b.select(raw, texel[0], narrow[0]), b.select(raw, texel[1], narrow[1]), texel[2], texel[3]];
        let done = b.label();
        for count in [1, 2, 4] {
            let (this, next) = (b.label(), b.label());
            let chosen = if count == 4 { b.boolean(true) } else { b.ieq(format.words, count) };
            b.branch(chosen, this, next);
            if b.bind(this) {
                store(self, b, &words[..count as usize]);
                b.jump(done);
            }
            b.bind(next);
        }
        b.bind(done);
    }

    fn bound_format(&mut self, b: &mut Builder, image: Value) -> SmallVec<[Value; 4]> {
        let table = *self.format_table.get_or_insert_with(|| {
            let data = &mut b.interface_mut().constant_data;
            data.resize(data.len().next_multiple_of(4), 0);
            let start = 4 * data.len() as u32;
            let rows = (0..).map_while(ImageFormat::from_repr).map(|format| describe(format).0);
            data.extend(rows.flat_map(|row| [row.words, row.bits, row.scale, row.least]));
            start
        });
        let (format, start) = (
            self.descriptor_word(b, image, Uniform::ImageFormat),
            self.parameter(b, Uniform::ConstantDataAddress(table)),
        );
        let offset = b.shl(format, 4u32);
        let address = b.iadd(offset, start);
        let row = self.load_from(b, Access { count: 4, align: 16, ..Access::word(Space::Constant) }, address);
        results(b, row, 4)
    }
}

fn pack_floats(b: &mut Builder, format: Description<Value>, texel: [Value; 4]) -> [Value; 2] {
    let short_alpha = b.ieq(format.bits, 10u32);
    let scales = [format.scale, format.scale, format.scale, b.select(short_alpha, 3f32, format.scale)];
    let steps = std::array::from_fn(|channel| {
        let above = b.fmax(texel[channel], format.least);
        let within = b.fmin(above, 1f32);
        let scaled = b.fmul(within, scales[channel]);
        if b.shader().constant(scaled) == Some(0) { scaled } else { Code::Ftoin.emit(b, &[scaled]) }
    });
    let signed = b.shader().constant(format.least) != Some(0);
    let normalised = pack_integers(b, format.bits, steps, signed);
    let halves = [b.packhalves(texel[0], texel[1]), b.packhalves(texel[2], texel[3])];
    let (tiny, is_tiny) = (pack_unsigned_floats(b, texel), b.ieq(format.bits, 11u32));
    let floats = [b.select(is_tiny, tiny, halves[0]), halves[1]];
    let is_float = b.ieq(format.scale, 0u32);
    [0, 1].map(|word| b.select(is_float, floats[word], normalised[word]))
}

/// An 11-bit float is a half float without its sign and last four bits, and a 10-bit one lacks another.
fn pack_unsigned_floats(b: &mut Builder, texel: [Value; 4]) -> Value {
    let [red, green, blue] = [0, 1, 2].map(|channel| b.fmax(texel[channel], 0f32));
    let (red_green, blue) = (b.packhalves(red, green), b.packhalves(0u32, blue));
    let fields =
        [(b.ushr(red_green, 4u32), 0x7ffu32), (b.ushr(red_green, 9u32), 0x7ff << 11), (b.shl(blue, 1u32), 0x3ff << 22)];
    let [red, green, blue] = fields.map(|(shifted, mask)| b.and(shifted, mask));
    let low = b.or(red, green);
    b.or(low, blue)
}

/// For channels of up to 16 bits. With `trim`, the values may have more bits than that.
fn pack_integers(b: &mut Builder, bits: Value, mut channels: [Value; 4], trim: bool) -> [Value; 2] {
    if trim {
        let limit = b.shl(1u32, bits);
        let mask = b.isub(limit, 1u32);
        channels = channels.map(|channel| b.and(channel, mask));
    }
    let [low, high] = [0, 2].map(|first| {
        let second = b.shl(channels[first + 1], bits);
        b.or(channels[first], second)
    });
    let (pair_bits, wide) = (b.shl(bits, 1u32), b.ieq(bits, 16u32));
    let above = b.shl(high, pair_bits);
    let whole = b.or(low, above);
    [b.select(wide, low, whole), high]
}
