//! The texture unit: descriptors and operands, decoded for the shared sampler.

use super::attributes::{texel_format, to_registers};
use super::tables::{record, within};
use super::{Context, Request, by_value};
use crate::shader::{Lanes, lanes_in};
use crate::{broken, wild};
use rustc_hash::FxHashMap;
use std::{cell::Cell, rc::Rc};
use triskel_bifrost::descriptors::{self as hw, Channel, LOD_ONE, Mipmaps, Surface};
use triskel_bifrost::isa::{
    self, Flag, Op, RegisterType, Rule, TexelType, TextureInput, TextureKind, TextureOperation,
};
use triskel_emu::sampler::{Dimension, Filter, Lookup, Sampler, Sampling, Texels, View, Wrap};
use triskel_emu::{Fault, Memory, Span};
use triskel_gpu::format::Texel;

/// The pairs of a texture and a sampler that this worker has decoded.
pub type Cache = FxHashMap<[u32; 2], Rc<Binding>>;

pub struct Binding {
    texture: hw::Texture,
    view: View,
    sampler: Sampler,
}

impl Binding {
    fn read(context: &Context, [texture, sampler]: [u32; 2]) -> Result<Binding, Fault> {
        let (memory, draw, state) = (context.job.memory, &context.tables.draw, &context.tables.state);
        let texture =
            record(memory, draw.textures, within("texture", texture, state.texture_count)?, hw::Texture::unpack)?;
        let sampler =
            record(memory, draw.samplers, within("sampler", sampler, state.sampler_count)?, hw::Sampler::unpack)?;
        if (texture.tag, sampler.tag) != (hw::TEXTURE_TAG, hw::SAMPLER_TAG) {
            return Err(broken(Rule::Descriptor, "a texture or a sampler lacks its tag"));
        }
        let hw::Texture { width, height, depth, layers, .. } = texture;
        let (dimension, size) = match texture.dimension {
            isa::Dimension::D1 => (Dimension::One, [width, 1, 1]),
            isa::Dimension::D2 => (Dimension::Two, [width, height, 1]),
            isa::Dimension::D3 => (Dimension::Three, [width, height, depth]),
            isa::Dimension::Cube => (Dimension::Cube, [width, width, 1]),
        };
        let last_level = (texture.levels - 1).min(texture.max_lod.div_ceil(LOD_ONE as u32));
        let max_level = if sampler.mipmaps == Mipmaps::Off { 0 } else { last_level };
        let view = View { dimension, size, layers, base_level: 0, max_level, format: texel_format(texture.format)? };
        Ok(Binding { texture, view, sampler: decode_sampler(&sampler, texture.min_lod) })
    }

    fn swizzle(&self, texel: Texel) -> Texel {
        let hw::Texture { red, green, blue, alpha, .. } = self.texture;
        [red, green, blue, alpha].map(|channel| match channel {
            Channel::Zero => 0,
            Channel::One => self.view.format.one(),
            stored => texel[stored as usize],
        })
    }
}

fn decode_sampler(sampler: &hw::Sampler, texture_min_lod: u32) -> Sampler {
    let filter = |nearest: bool| if nearest { Filter::Nearest } else { Filter::Linear };
    Sampler {
        magnify: filter(sampler.magnify_nearest),
        minify: filter(sampler.minify_nearest),
        between_levels: filter(sampler.mipmaps != Mipmaps::Linear),
        wrap: [sampler.wrap_s, sampler.wrap_t, sampler.wrap_r].map(|wrap| match wrap {
            hw::Wrap::Repeat => Wrap::Repeat,
            hw::Wrap::Edge => Wrap::Edge,
            hw::Wrap::Border => Wrap::Border,
            hw::Wrap::Mirror => Wrap::Mirror,
            hw::Wrap::MirrorOnce => Wrap::MirrorOnce,
        }),
        border: [sampler.border_red, sampler.border_green, sampler.border_blue, sampler.border_alpha],
        min_lod: sampler.min_lod.max(texture_min_lod) as f32 / LOD_ONE,
        max_lod: sampler.max_lod as f32 / LOD_ONE,
        bias: sampler.bias as f32 / LOD_ONE,
        compare: hw::mirrored(sampler.compare),
        unnormalized: !sampler.normalized,
    }
}

/// A texture's memory.
struct Surfaces<'a> {
    memory: &'a Memory,
    binding: &'a Binding,
    /// The surface that was read last, by its index, and the buffer that it is in.
    last: Cell<(u64, Surface, Span<'a>)>,
}

impl Surfaces<'_> {
    #[inline]
    fn read(&self, level: u32, layer: u32, sample: u32, [x, y, z]: [u32; 3]) -> Result<Texel, Fault> {
        let Binding { texture, view, .. } = self.binding;
        let index = (u64::from(layer) << texture.samples_log2 | u64::from(sample)) * u64::from(texture.levels)
            + u64::from(level);
        if self.last.get().0 != index {
            let surface = record(self.memory, texture.surfaces, index, Surface::unpack)?;
            self.last.set((index, surface, self.memory.span_at(surface.address)));
        }
        let (_, surface, span) = self.last.get();
        let offset = texture.tiling.offset([x, y], view.format.bytes.into(), surface.row_stride.into());
        let address = surface.address.wrapping_add_signed(offset + i64::from(z) * i64::from(surface.slice_stride));
        Ok(view.format.unpack(span.read_texel(address, view.format.bytes).map_err(wild)?))
    }
}

impl Texels for Surfaces<'_> {
    #[inline]
    fn texel(&self, level: u32, layer: u32, position: [u32; 3]) -> Result<Texel, Fault> {
        self.read(level, layer, 0, position)
    }
}

/// What one lane sent.
#[derive(Default)]
struct Operands {
    coordinates: [u32; 3],
    face: Option<u32>,
    lod: f32,
    reference: Option<f32>,
    layer: u32,
    offsets: [u8; 4],
    gradients: [[f32; 3]; 2],
    /// The texture and the sampler.
    indices: [u32; 2],
}

/// A cube's face stands in the top three bits of a word.
const FACE_SHIFT: u32 = 29;

pub fn sample(request: &mut Request) -> Result<(), Fault> {
    let operation = request.send.operation;
    let words =
        if operation.op == Op::Texture { *request.source(2) } else { Lanes::splat(short_form(operation).word()) };
    for (word, lanes) in by_value(&words, request.active) {
        let reserved = || broken(Rule::Descriptor, format_args!("texture operation {word:#x} is not emulated"));
        let operation = TextureOperation::from_word(word).filter(has_known_mode).ok_or_else(reserved)?;
        request.require_staging(operation.inputs().len().max(operation.results().into()))?;
        request.sample(operation, lanes)?;
    }
    Ok(())
}

/// The word that `texture_2d` or `texture_cube` stands for.
fn short_form(isa::Operation { op, modifiers }: isa::Operation) -> TextureOperation {
    let (isa::Texture(texture), isa::Sampler(sampler)) = (modifiers.get(), modifiers.get());
    let operation = TextureOperation {
        dimension: if op == Op::TextureCube { isa::Dimension::Cube } else { isa::Dimension::D2 },
        mode: if modifiers.has(Flag::ZeroLod) { TextureOperation::ZERO_LOD } else { TextureOperation::COMPUTED_LOD },
        texel_type: if modifiers.get::<isa::Format>() == isa::Format::F16 { TexelType::F16 } else { TexelType::F32 },
        channels: 15,
        ..TextureOperation::default()
    };
    operation.with_indices(Some(texture.into()), Some(sampler.into()))
}

fn has_known_mode(operation: &TextureOperation) -> bool {
    match operation.kind {
        TextureKind::Filter => operation.mode >= TextureOperation::EXPLICIT_LOD,
        TextureKind::Fetch => operation.mode == TextureOperation::TEXEL || operation.mode >= TextureOperation::GATHER,
        TextureKind::LodOfGradients | TextureKind::LodOfQuad => true,
    }
}

impl Request<'_, '_> {
    fn sample(&mut self, operation: TextureOperation, lanes: u64) -> Result<(), Fault> {
        let inputs = operation.inputs();
        // A lane reads its quad's coordinates, so no result is written before all are known.
        let mut results = [[0; 4]; crate::shader::WIDTH];
        let mut left = lanes;
        while let Some(first) = lanes_in(left).next() {
            let indices = self.operands(operation, &inputs, first).indices;
            let binding = self.binding(indices)?;
            let last = Cell::new((u64::MAX, Surface::default(), Span::EMPTY));
            let surfaces = Surfaces { memory: self.context.job.memory, binding: &binding, last };
            for lane in lanes_in(left) {
                let mut operands = self.operands(operation, &inputs, lane);
                if operands.indices == indices {
                    if needs_quad(operation) {
                        operands.gradients = self.quad_gradients(operation, &inputs, lane);
                    }
                    results[lane] = finish(operation, surfaces.answer(operation, &operands)?, &binding);
                    left &= !(1 << lane);
                }
            }
        }
        let (channels, is_16_bit) = (operation.channels.count_ones() as usize, operation.texel_type.is_16_bit());
        lanes_in(lanes).for_each(|lane| self.put(lane, results[lane], channels, is_16_bit));
        Ok(())
    }

    fn binding(&mut self, indices: [u32; 2]) -> Result<Rc<Binding>, Fault> {
        if let Some(binding) = self.context.textures.get(&indices) {
            return Ok(binding.clone());
        }
        let binding = Rc::new(Binding::read(self.context, indices)?);
        self.context.textures.insert(indices, binding.clone());
        Ok(binding)
    }

    #[inline]
    fn operands(&self, operation: TextureOperation, inputs: &[TextureInput], lane: usize) -> Operands {
        let [s, t, third] = [0, 1, 2].map(|source| self.source(source).0[lane]);
        let (texture, sampler) = operation.indices();
        let indices = [texture.unwrap_or(0), sampler.unwrap_or(0)];
        let mut operands = Operands { coordinates: [s, t, 0], indices, ..Operands::default() };
        if operation.kind == TextureKind::LodOfGradients {
            operands.gradients[0] = [s, t, 0].map(f32::from_bits);
        } else if self.send.operation.op == Op::TextureCube {
            operands.face = Some((third >> FACE_SHIFT).min(5));
        } else if operation.dimension == isa::Dimension::Cube {
            // The face has taken the top bits of s, which are always these.
            (operands.face, operands.coordinates[0]) = (Some((s >> FACE_SHIFT).min(5)), s << 3 >> 3 | 1 << FACE_SHIFT);
        }
        for (index, input) in inputs.iter().enumerate() {
            let word = self.rows[self.send.staging_row(index)].0[lane];
            match *input {
                TextureInput::Z => operands.coordinates[2] = word,
                TextureInput::Lod => operands.lod = f32::from(word as i16) / LOD_ONE,
                TextureInput::Reference => operands.reference = Some(f32::from_bits(word)),
                TextureInput::Layer => operands.layer = word,
                TextureInput::Offsets => operands.offsets = word.to_le_bytes(),
                TextureInput::Gradient(along, of) => {
                    operands.gradients[usize::from(along)][usize::from(of)] = f32::from_bits(word)
                }
                TextureInput::Texture => operands.indices[0] = word,
                TextureInput::Sampler => operands.indices[1] = word,
            }
        }
        operands
    }

    fn quad_gradients(&self, operation: TextureOperation, inputs: &[TextureInput], lane: usize) -> [[f32; 3]; 2] {
        let at = |corner: usize| self.operands(operation, inputs, lane & !3 | corner).coordinates.map(f32::from_bits);
        let origin = at(0);
        [at(1), at(2)].map(|neighbour| [0, 1, 2].map(|axis| neighbour[axis] - origin[axis]))
    }
}

fn needs_quad(operation: TextureOperation) -> bool {
    let is_implicit = matches!(operation.mode, TextureOperation::COMPUTED_LOD | TextureOperation::BIASED_LOD);
    operation.kind == TextureKind::LodOfQuad || operation.kind == TextureKind::Filter && is_implicit
}

impl Surfaces<'_> {
    fn answer(&self, operation: TextureOperation, operands: &Operands) -> Result<Texel, Fault> {
        let binding @ Binding { view, sampler, .. } = self.binding;
        let sampling = Sampling { view, sampler, texels: self };
        let [x, y, z, _] = operands.offsets.map(|offset| i32::from(offset as i8));
        let lookup = Lookup {
            coordinates: operands.coordinates.map(f32::from_bits),
            face: operands.face,
            layer: operands.layer as f32,
            lod: operands.lod + if needs_quad(operation) { self.lod(operands) } else { 0.0 },
            offset: [x, y, z],
            reference: operands.reference,
        };
        match (operation.kind, operation.mode) {
            (TextureKind::Filter, _) => Ok(binding.swizzle(sampling.sample(&lookup)?)),
            (TextureKind::Fetch, TextureOperation::TEXEL) => Ok(binding.swizzle(self.fetch(operands, lookup.offset)?)),
            (TextureKind::Fetch, mode) => {
                let channel = usize::from(mode - TextureOperation::GATHER);
                Ok(sampling.gather(&lookup)?.map(|texel| binding.swizzle(texel)[channel]))
            }
            _ => {
                let biased = self.lod(operands) + if operation.offsets { 0.0 } else { sampler.bias };
                let clamped = biased.max(sampler.min_lod).min(sampler.max_lod).min(view.max_level as f32);
                let lod = if operation.shadow { biased } else { clamped };
                Ok([((lod * LOD_ONE).round() as i16 as u16).into(), 0, 0, 0])
            }
        }
    }

    /// A cube's gradients are already those on its face.
    fn lod(&self, operands: &Operands) -> f32 {
        let Binding { view, sampler, .. } = self.binding;
        let dimension = if view.dimension == Dimension::Cube { Dimension::Two } else { view.dimension };
        Sampling { view: &View { dimension, ..*view }, sampler, texels: self }.lod([0.0; 3], operands.gradients)
    }

    /// Out of range, it reads a texel of zero bits.
    fn fetch(&self, operands: &Operands, offset: [i32; 3]) -> Result<Texel, Fault> {
        let Binding { texture, view, .. } = self.binding;
        let (level, sample) = (operands.lod as i32 as u32, u32::from(operands.offsets[3]));
        let mut position = [0, 1, 2].map(|axis| operands.coordinates[axis].wrapping_add_signed(offset[axis]));
        if view.dimension == Dimension::One {
            position[1] = 0;
        }
        let layers = view.layers * if view.dimension == Dimension::Cube { 6 } else { 1 };
        let is_inside = position.iter().zip(view.size_at(level)).all(|(&position, size)| position < size);
        match is_inside && level < texture.levels && operands.layer < layers && sample >> texture.samples_log2 == 0 {
            true => self.read(level, operands.layer, sample, position),
            false => Ok(view.format.unpack(0)),
        }
    }
}

/// Converts to the result's type, and packs the wanted channels.
fn finish(operation: TextureOperation, mut texel: Texel, binding: &Binding) -> Texel {
    use TexelType::*;
    if matches!(operation.kind, TextureKind::Filter | TextureKind::Fetch) {
        let bounds = match operation.texel_type {
            F32Positive | F16Positive => Some([0.0, f32::INFINITY]),
            F32SignedUnit | F16SignedUnit => Some([-1.0, 1.0]),
            F32Unit | F16Unit => Some([0.0, 1.0]),
            _ => None,
        };
        if let Some([least, greatest]) = bounds {
            texel = texel.map(|bits| f32::from_bits(bits).max(least).min(greatest).to_bits());
        }
        if matches!(operation.texel_type, F16 | F16Positive | F16SignedUnit | F16Unit) {
            texel = to_registers(texel, &binding.view.format, RegisterType::F16);
        }
    }
    let mut wanted = lanes_in(operation.channels.into()).map(|channel| texel[channel]);
    [(); 4].map(|()| wanted.next().unwrap_or(0))
}
