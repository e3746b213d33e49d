//! Samples and gathers, through the sampler that all GPUs share.

use super::images::{Request, Texture};
use super::texels::Data;
use crate::shader::{Broken, Unit, Wave, broken, float, lanes_of, not_emulated};
use triskel_amd::descriptors::{self, Border, ImageType, LOD_STEPS, MipFilter, Reduction};
use triskel_amd::isa::*;
use triskel_emu::Fault;
use triskel_emu::sampler::{Dimension, Filter, Lookup, Sampler, Sampling, Texels, View, Wrap};
use triskel_gpu::format::Texel;

impl Texels for Texture<'_> {
    #[inline]
    fn texel(&self, level: u32, layer: u32, [x, y, z]: [u32; 3]) -> Result<Texel, Fault> {
        Ok(self.fetch(level, [x, y, z + layer])?)
    }
}

pub fn sample(
    wave: &mut Wave,
    unit: &Unit,
    request: &Request,
    mode: SampleMode,
    texture: &Texture,
) -> Result<(), Broken> {
    let instruction = request.instruction;
    let state = descriptors::Sampler::unpack(unit.job.generation, &wave.descriptor(instruction.src[3]))?;
    let (view, mut sampler) = (view(texture, &state)?, sampler(unit, texture, &state)?);
    sampler.unnormalized |= instruction.flags.contains(Flags::UNORM);
    // A cube's gradients are already along its face.
    let flat =
        View { dimension: if view.dimension == Dimension::Cube { Dimension::Two } else { view.dimension }, ..view };
    let (least_lod, swizzle) = (sampler.min_lod, texture.descriptor.swizzle);
    let addresses = Addresses::new(request, mode, wave.isa, view.dimension == Dimension::Cube);

    // A lane's result must not replace the coordinates that its quad has yet to read.
    let mut results = [[0; 4]; 64];
    for lane in lanes_of(wave.exec()) {
        let mut lookup = addresses.lookup(wave, lane);
        if let Some(gradients) = addresses.gradients(wave, lane) {
            lookup.lod +=
                Sampling { view: &flat, sampler: &sampler, texels: texture }.lod(lookup.coordinates, gradients);
        }
        if mode.lod.has_clamp() {
            sampler.min_lod = least_lod.max(addresses.body(wave, lane, request.dim.coordinates()));
        }
        let sampling = Sampling { view: &view, sampler: &sampler, texels: texture };
        let swizzled = |texel: Texel| swizzle.apply(texel, view.format.one());
        let result = match instruction.op {
            Op::image_gather4 => sampling.gather(&lookup).map(|corners| {
                [2, 3, 1, 0].map(|corner| swizzled(corners[corner])[request.data.mask.trailing_zeros() as usize])
            }),
            _ => sampling.sample(&lookup).map(swizzled),
        };
        results[lane] = result.map_err(|fault| broken(Rule::Address, fault))?;
    }
    let data = if instruction.op == Op::image_gather4 { Data::first(4, request.data.in_halves) } else { request.data };
    lanes_of(wave.exec()).for_each(|lane| data.put(wave, instruction.dst[0], lane, results[lane], view.format.numeric));
    Ok(())
}

fn view(texture: &Texture, state: &descriptors::Sampler) -> Result<View, Broken> {
    let (dimension, layers) = match texture.descriptor.ty {
        ImageType::D1 | ImageType::D1Array => (Dimension::One, texture.layers),
        ImageType::D2 | ImageType::D2Array => (Dimension::Two, texture.layers),
        ImageType::Cube if state.cube_seams => (Dimension::Two, texture.layers),
        ImageType::Cube if texture.layers >= 6 && texture.size[0] == texture.size[1] => {
            (Dimension::Cube, texture.layers / 6)
        }
        ImageType::D3 => (Dimension::Three, 1),
        _ => {
            return Err(broken(
                Rule::Descriptor,
                "a sampler takes no multisampled image, and no cube without six square faces",
            ));
        }
    };
    let max_level = if state.between_levels == MipFilter::None { texture.base_level } else { texture.last_level };
    Ok(View {
        dimension,
        size: texture.size,
        layers,
        base_level: texture.base_level,
        max_level,
        format: texture.format,
    })
}

fn sampler(unit: &Unit, texture: &Texture, state: &descriptors::Sampler) -> Result<Sampler, Broken> {
    use descriptors::{Filter as Coded, Wrap as Mode};
    if state.reduction != Reduction::Average {
        return Err(not_emulated("a sampler that takes the minimum or maximum"));
    }
    let filter = |filter| {
        if matches!(filter, Coded::Linear | Coded::AnisotropicLinear) { Filter::Linear } else { Filter::Nearest }
    };
    let wrap = [state.wrap_x, state.wrap_y, state.wrap_z].map(|mode| match mode {
        Mode::Repeat => Wrap::Repeat,
        Mode::Mirror => Wrap::Mirror,
        Mode::Edge => Wrap::Edge,
        Mode::MirrorOnce => Wrap::MirrorOnce,
        Mode::Border => Wrap::Border,
    });
    let one = texture.format.one();
    let colour = match state.border {
        Border::Table if wrap.contains(&Wrap::Border) => {
            unit.job.memory.read(unit.launch.border_colours + 16 * u64::from(state.border_index))?
        }
        Border::Table | Border::TransparentBlack => [0; 4],
        Border::OpaqueBlack => [0, 0, 0, one],
        Border::OpaqueWhite => [one; 4],
    };
    let view_min_lod = texture.descriptor.min_lod as f32 / LOD_STEPS - texture.base_level as f32;
    Ok(Sampler {
        magnify: filter(state.magnify),
        minify: filter(state.minify),
        between_levels: if state.between_levels == MipFilter::Linear { Filter::Linear } else { Filter::Nearest },
        wrap,
        border: texture.descriptor.border_order.apply(colour),
        min_lod: view_min_lod.max(state.min_lod as f32 / LOD_STEPS),
        max_lod: view_min_lod.max(state.max_lod as f32 / LOD_STEPS),
        bias: state.bias as f32 / LOD_STEPS,
        compare: state.compare,
        unnormalized: state.unnormalized,
    })
}

/// Reads a sample's addresses. The numbers are those of the registers where each part starts.
struct Addresses<'a> {
    request: &'a Request<'a>,
    mode: SampleMode,
    is_seamless_cube: bool,
    in_halves: bool,
    half_gradients: bool,
    bias: u32,
    reference: u32,
    gradients: [u32; 2],
    body: u32,
}

impl<'a> Addresses<'a> {
    fn new(request: &'a Request<'a>, mode: SampleMode, isa: Isa, is_seamless_cube: bool) -> Addresses<'a> {
        let in_halves = request.instruction.flags.contains(Flags::A16);
        let half_gradients = request.instruction.has_half_gradients(isa.generation());
        let axes = request.dim.axes() * u32::from(mode.lod.has_gradients());
        let gradient = if half_gradients { axes.div_ceil(2) } else { axes };
        let bias = u32::from(mode.offset);
        let reference = bias + u32::from(mode.lod.has_bias());
        let first = reference + u32::from(mode.compare);
        let (gradients, body) = ([first, first + gradient], first + 2 * gradient);
        Addresses { request, mode, is_seamless_cube, in_halves, half_gradients, bias, reference, gradients, body }
    }

    #[inline]
    fn number(&self, wave: &Wave, lane: usize, first: u32, index: u32, in_halves: bool) -> f32 {
        let bits = self.request.address(wave, lane, first, index, in_halves);
        f32::from_bits(if in_halves { float::from_half(bits) } else { bits })
    }

    /// One of the coordinates, or the level of detail or clamp after them.
    #[inline]
    fn body(&self, wave: &Wave, lane: usize, index: u32) -> f32 {
        self.number(wave, lane, self.body, index, self.in_halves)
    }

    #[inline]
    fn along_axes(&self, value: impl Fn(u32) -> f32) -> [f32; 3] {
        [0, 1, 2].map(|axis| if axis < self.request.dim.axes() { value(axis) } else { 0.0 })
    }

    #[inline]
    fn lookup(&self, wave: &Wave, lane: usize) -> Lookup {
        let (dim, mode) = (self.request.dim, self.mode);
        let mut lookup =
            Lookup { coordinates: self.along_axes(|axis| self.body(wave, lane, axis)), ..Lookup::default() };
        if dim.has_layers() {
            lookup.layer = self.body(wave, lane, dim.axes());
        }
        if dim == Dim::Cube {
            let slice = lookup.layer.round_ties_even() as u32;
            let (cube, face) = (slice / 8, (slice % 8).min(5));
            lookup.coordinates = lookup.coordinates.map(|along| along - 1.0);
            (lookup.layer, lookup.face) =
                if self.is_seamless_cube { (cube as f32, Some(face)) } else { ((6 * cube + face) as f32, None) };
        }
        if mode.offset {
            let packed = self.request.address(wave, lane, 0, 0, false);
            lookup.offset = [26, 18, 10].map(|unused| (packed << unused) as i32 >> 26);
        }
        lookup.reference = mode.compare.then(|| self.number(wave, lane, self.reference, 0, false));
        lookup.lod = match mode.lod {
            Lod::Explicit => self.body(wave, lane, dim.coordinates()),
            lod if lod.has_bias() => self.number(wave, lane, self.bias, 0, self.in_halves),
            _ => 0.0,
        };
        lookup
    }

    /// Those that the instruction gives, or else the differences within the lane's quad.
    #[inline]
    fn gradients(&self, wave: &Wave, lane: usize) -> Option<[[f32; 3]; 2]> {
        let corner = lane & !3;
        let given = |first| self.along_axes(|axis| self.number(wave, lane, first, axis, self.half_gradients));
        let across =
            |step| self.along_axes(|axis| self.body(wave, corner + step, axis) - self.body(wave, corner, axis));
        match self.mode.lod {
            Lod::Explicit | Lod::Zero => None,
            lod if lod.has_gradients() => Some(self.gradients.map(given)),
            _ => Some([1, 2].map(across)),
        }
    }
}
