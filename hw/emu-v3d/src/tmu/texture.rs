//! Texture lookups: V3D's states and parameters, decoded for the shared sampler.

use super::{Launch, Results, atomic, each_lane, is_atomic};
use crate::qpu::{Context, Lanes, POISON};
use crate::{Job, broken, wild};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use triskel_emu::sampler::{self, Dimension, Filter, Sampler, Sampling, Texels, View};
use triskel_emu::{Fault, Span};
use triskel_gpu::format::{Format, Numeric, Texel};
use triskel_v3d::Version;
use triskel_v3d::qpu::{LANES, Magic, Rule};
use triskel_v3d::tiling::{Level, MAX_LEVELS, MipChain, Shape, Tiling, block_height};
use triskel_v3d::tmu::*;

/// The texture states that a worker has decoded in this job, by address and dimension.
#[derive(Default)]
pub struct Textures<'a>(FxHashMap<(u32, u8), Texture<'a>>);

struct Texture<'a> {
    state: TextureState,
    view: View,
    /// Each level's offset here is from level 0, and wraps.
    levels: [Level; MAX_LEVELS],
    /// The buffer that holds level 0.
    span: Span<'a>,
}

impl<'a> Texture<'a> {
    fn decode(job: Job<'a>, address: u32, dimension: Dimension) -> Result<Texture<'a>, Fault> {
        let state = TextureState::unpack(job.version, &job.memory.read(address.into()).map_err(wild)?)?;
        let (size, layers) = match dimension {
            Dimension::One => ([state.height << 14 | state.width, 1, 1], state.depth),
            Dimension::Two | Dimension::Cube => ([state.width, state.height, 1], state.depth),
            Dimension::Three => ([state.width, state.height, state.depth], 1),
        };
        let format = texel_format(job.version, &state);
        let (base_level, max_level) = (state.base_level, state.max_level.max(state.base_level));
        let view = View { dimension, size, layers: layers.max(1), base_level, max_level, format };

        let (texel_bytes, raster) = (format.bytes.into(), dimension == Dimension::One);
        let force_uif = state.extended && state.level0_uif && !raster;
        let chain = MipChain::new(Shape {
            size: size.map(|size| size.max(1)),
            levels: max_level + 1,
            texel_bytes,
            raster,
            force_uif,
        });
        let mut levels = std::array::from_fn(|index| *chain.level(index as u32));
        levels.iter_mut().for_each(|level: &mut Level| level.offset = level.offset.wrapping_sub(chain.level(0).offset));
        if force_uif {
            levels[0].surface.tiling = if state.level0_xor { Tiling::UifXor } else { Tiling::Uif };
            levels[0].surface.stride = size[1].div_ceil(block_height(texel_bytes)) + state.level0_pad;
        }
        levels[0].slice_bytes = state.layer_stride.into();
        Ok(Texture { state, view, levels, span: job.memory.span_at(state.address.into()) })
    }

    #[inline(always)]
    fn address(&self, level: u32, layer: u32, [x, y, z]: [u32; 3]) -> u64 {
        let level = &self.levels[level as usize % MAX_LEVELS];
        let slice = layer.wrapping_mul(self.state.layer_stride).wrapping_add(z.wrapping_mul(level.slice_bytes as u32));
        self.state
            .address
            .wrapping_add(level.offset as u32)
            .wrapping_add(slice)
            .wrapping_add(level.surface.offset(x, y))
            .into()
    }

    #[inline(always)]
    fn swizzle(&self, texel: Texel) -> Texel {
        let TextureState { swizzle_red, swizzle_green, swizzle_blue, swizzle_alpha, .. } = self.state;
        let sources = [0, self.view.format.one(), texel[0], texel[1], texel[2], texel[3]];
        [swizzle_red, swizzle_green, swizzle_blue, swizzle_alpha].map(|swizzle| sources[swizzle as usize])
    }
}

fn texel_format(version: Version, state: &TextureState) -> Format {
    let mut format = state.format.texel();
    if state.srgb && format.numeric == Numeric::Unorm && format.channels[0].bits == 8 {
        format.numeric = Numeric::Srgb;
    }
    format.with_order(state.reverse && version == Version::V71, state.swap_red_blue)
}

impl Texels for Texture<'_> {
    #[inline(always)]
    fn texel(&self, level: u32, layer: u32, position: [u32; 3]) -> Result<Texel, Fault> {
        let format = &self.view.format;
        Ok(format.unpack(self.span.read_texel(self.address(level, layer, position), format.bytes).map_err(wild)?))
    }
}

triskel_emu::vectorised! {
    /// Gives whether the lookup was a store.
    pub fn look_up(context: &mut Context, launch: &Launch, magic: Magic, results: &mut Results) -> Result<bool, Fault> {
        look_up_inline(context, launch, magic, results)
    }
}

#[inline(always)]
fn look_up_inline(context: &mut Context, launch: &Launch, magic: Magic, results: &mut Results) -> Result<bool, Fault> {
    let (job, lookup) = (context.job, launch.lookup);
    let word = |index: usize| lookup.config[..lookup.config_count].get(index).map(|word| word.to_le_bytes());
    let first = Config0::unpack(&word(0).ok_or_else(|| broken(Rule::TmuSequence, "no configuration word"))?)?;
    let second = word(1).map_or(Ok(Config1::OMITTED), |word| Config1::unpack(&word))?;
    let third = word(2).map_or(Ok(Config2::default()), |word| Config2::unpack(&word))?;
    if magic >= Magic::Tmuhs
        || third.lod_query
        || third.size_query
        || third.coefficients
        || third.write_conversion
        || third.wide_offsets
    {
        return Err(Fault::new("this kind of texture lookup is not emulated"));
    }

    let dimension = match (lookup.parameter(Magic::Tmut), lookup.parameter(Magic::Tmur)) {
        _ if magic == Magic::Tmuscm => Dimension::Cube,
        (_, Some(_)) => Dimension::Three,
        (Some(_), None) => Dimension::Two,
        (None, None) => Dimension::One,
    };
    let active = launch.active(second.per_pixel);
    let texture = match context.textures.0.entry((first.texture_state, dimension as u8)) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(new) => new.insert(Texture::decode(job, first.texture_state, dimension)?),
    };
    let access = Access { job, launch, texture, config: third, active };

    let data = &lookup.data[..lookup.data_count];
    let mut texels = [[0; 4]; LANES];
    let atomic_op = is_atomic(third.op, data.len())?;
    match (magic, atomic_op, data.is_empty()) {
        (Magic::Tmusf, true, _) => access.atomic(data, &mut texels)?,
        (Magic::Tmusf, false, false) => access.store(data)?,
        (Magic::Tmusf, false, true) => access.fetch(&mut texels)?,
        (_, false, true) => access.sample(magic, &second, &mut texels)?,
        _ => return Err(broken(Rule::TmuSequence, "only tmusf stores")),
    }

    let channel = |index: usize| Lanes::from_fn(|lane| texels[lane][index]);
    let narrow =
        |index| if texture.view.format.is_integer() { channel(index) } else { channel(index).narrow_to_half() };
    for (position, index) in each_lane(first.words).enumerate() {
        let word = match index {
            _ if second.output_32 || atomic_op => channel(index),
            0..2 => narrow(2 * index).join_halves(narrow(2 * index + 1)),
            _ => return Err(broken(Rule::TmuSequence, "16-bit results have only two words")),
        };
        *results.push(position == 0) = Lanes::from_bits(active.into()).select(word, POISON);
    }
    Ok(!atomic_op && !data.is_empty())
}

struct Access<'a> {
    job: Job<'a>,
    launch: &'a Launch<'a>,
    texture: &'a Texture<'a>,
    config: Config2,
    active: u32,
}

impl Access<'_> {
    #[inline(always)]
    fn parameter(&self, magic: Magic, lane: usize) -> u32 {
        self.launch.lookup.parameter(magic).map_or(0, |lanes| lanes.0[lane])
    }

    #[inline(always)]
    fn coordinates(&self, lane: usize) -> [u32; 3] {
        [self.launch.value.0[lane], self.parameter(Magic::Tmut, lane), self.parameter(Magic::Tmur, lane)]
    }

    #[inline(always)]
    fn offset(&self, lane: usize) -> [i32; 3] {
        let (Config2 { offset_s, offset_t, offset_r, .. }, packed) =
            (self.config, self.parameter(Magic::Tmuoff, lane) as i32);
        [offset_s + (packed << 28 >> 28), offset_t + (packed << 24 >> 28), offset_r + (packed << 20 >> 28)]
    }

    /// The address of the texel at a lane's integer coordinates, if they are within the texture.
    #[inline(always)]
    fn locate(&self, lane: usize) -> Option<u64> {
        let view = &self.texture.view;
        let (lod, last) = (self.parameter(Magic::Tmub, lane), view.max_level - view.base_level);
        // 4.2 does not treat a level out of range as out of bounds.
        let lod = if self.job.version == Version::V42 { (lod as i32).clamp(0, last as i32) as u32 } else { lod };
        let level = view.base_level + (lod <= last).then_some(lod)?;
        let (coordinates, offset, size) = (self.coordinates(lane), self.offset(lane), view.size_at(level));
        let position: [u32; 3] = std::array::from_fn(|axis| coordinates[axis].wrapping_add_signed(offset[axis]));
        let layer = self.parameter(Magic::Tmui, lane);
        let inside = (0..3).all(|axis| position[axis] < size[axis]) && layer < view.layers && view.size[0] != 0;
        inside.then(|| self.texture.address(level, layer, position))
    }

    #[inline(always)]
    fn fetch(&self, texels: &mut [Texel; LANES]) -> Result<(), Fault> {
        let Texture { view: View { format, .. }, span, .. } = self.texture;
        for lane in each_lane(self.active) {
            let bits =
                self.locate(lane).map_or(Ok(0), |address| span.read_texel(address, format.bytes)).map_err(wild)?;
            texels[lane] = self.texture.swizzle(format.unpack(bits));
        }
        Ok(())
    }

    /// The shader has packed the texel already.
    fn store(&self, data: &[Lanes]) -> Result<(), Fault> {
        let bytes = self.texture.view.format.bytes;
        if data.len() < usize::from(bytes.div_ceil(4)) {
            return Err(broken(
                Rule::TmuSequence,
                format_args!("{} data words for a texel of {bytes} bytes", data.len()),
            ));
        }
        for (lane, address) in each_lane(self.active).filter_map(|lane| Some((lane, self.locate(lane)?))) {
            let bits = data.iter().rev().fold(0, |bits, word| bits << 32 | u128::from(word.0[lane]));
            self.texture.span.write_texel(address, bytes, bits).map_err(wild)?;
        }
        Ok(())
    }

    fn atomic(&self, data: &[Lanes], old: &mut [Texel; LANES]) -> Result<(), Fault> {
        for (lane, address) in each_lane(self.active).filter_map(|lane| Some((lane, self.locate(lane)?))) {
            old[lane][0] = atomic(self.texture.span.atomic(address).map_err(wild)?, self.config.op, data, lane);
        }
        Ok(())
    }

    #[inline(always)]
    fn sample(&self, magic: Magic, config: &Config1, texels: &mut [Texel; LANES]) -> Result<(), Fault> {
        let (texture, sampler) = (self.texture, self.sampler(config)?);
        let sampling = Sampling { view: &texture.view, sampler: &sampler, texels: texture };
        let explicit_lod = magic == Magic::Tmuslod || self.config.explicit_lod;
        let coordinates = |lane| self.coordinates(lane).map(f32::from_bits);
        for lane in each_lane(self.active) {
            let quad = lane & !3;
            let gradient =
                |other| std::array::from_fn(|axis| coordinates(quad + other)[axis] - coordinates(quad)[axis]);
            let from_quad =
                if explicit_lod { 0.0 } else { sampling.lod(coordinates(quad), [gradient(1), gradient(2)]) };
            let lookup = sampler::Lookup {
                coordinates: coordinates(lane),
                face: None,
                layer: f32::from_bits(self.parameter(Magic::Tmui, lane)),
                lod: from_quad + f32::from_bits(self.parameter(Magic::Tmub, lane)),
                offset: self.offset(lane),
                reference: self.launch.lookup.parameter(Magic::Tmudref).map(|lanes| f32::from_bits(lanes.0[lane])),
            };
            texels[lane] = match self.config.gather {
                false => texture.swizzle(sampling.sample(&lookup)?),
                true => {
                    sampling.gather(&lookup)?.map(|texel| texture.swizzle(texel)[self.config.gather_component as usize])
                }
            };
        }
        Ok(())
    }

    fn sampler(&self, config: &Config1) -> Result<Sampler, Fault> {
        let state = SamplerState::unpack(&self.job.memory.read(config.sampler_state.into()).map_err(wild)?)?;
        let filter = |nearest| if nearest { Filter::Nearest } else { Filter::Linear };
        let wrap = |mode| match mode {
            Wrap::Repeat => sampler::Wrap::Repeat,
            Wrap::Clamp => sampler::Wrap::Edge,
            Wrap::Mirror => sampler::Wrap::Mirror,
            Wrap::Border => sampler::Wrap::Border,
            Wrap::MirrorOnce => sampler::Wrap::MirrorOnce,
        };
        Ok(Sampler {
            magnify: filter(state.mag_nearest),
            minify: filter(state.min_nearest),
            between_levels: filter(state.mip_nearest),
            wrap: [state.wrap_s, state.wrap_t, state.wrap_r].map(wrap),
            border: self.border(&state),
            min_lod: state.min_lod as f32 / 256.0,
            max_lod: state.max_lod as f32 / 256.0,
            bias: state.bias as f32 / 256.0,
            compare: state.compare,
            unnormalized: config.unnormalized,
        })
    }

    fn border(&self, sampler: &SamplerState) -> Texel {
        let (version, state, one) = (self.job.version, &self.texture.state, self.texture.view.format.one());
        match sampler.border {
            Border::TransparentBlack => [0; 4],
            Border::OpaqueBlack if state.reverse && version == Version::V42 => [one, 0, 0, 0],
            Border::OpaqueBlack => [0, 0, 0, one],
            Border::OpaqueWhite => [one; 4],
            Border::Custom => {
                let words = [sampler.border_red, sampler.border_green, sampler.border_blue, sampler.border_alpha];
                unpack_border(version, state.format, state.srgb, words)
            }
        }
    }
}
