//! Texture sampling as Vulkan defines it, for one lane. A family decodes its descriptors into a [`View`] and a
//! [`Sampler`], says where texels are with [`Texels`], and applies its own swizzle to the result.

pub mod cube;

use crate::Fault;
use triskel_gpu::format::{Compare, Format, Numeric, Texel};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    One,
    Two,
    Three,
    Cube,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    pub dimension: Dimension,
    /// At level 0, with 1 along the axes that the dimension lacks.
    pub size: [u32; 3],
    /// Layers, or whole cubes. At least 1.
    pub layers: u32,
    pub base_level: u32,
    pub max_level: u32,
    /// What the texels were decoded from. Integers are not filtered, and normalised depth clamps the reference.
    pub format: Format,
}

impl View {
    pub fn size_at(&self, level: u32) -> [u32; 3] {
        self.size.map(|size| size.checked_shr(level).unwrap_or(0).max(1))
    }

    fn axes(&self) -> usize {
        match self.dimension {
            Dimension::One => 1,
            Dimension::Two | Dimension::Cube => 2,
            Dimension::Three => 3,
        }
    }
}

/// A texture's memory.
pub trait Texels {
    /// The texel at a position within the view. A cube's layer is `6 * cube + face`.
    fn texel(&self, level: u32, layer: u32, position: [u32; 3]) -> Result<Texel, Fault>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Nearest,
    Linear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    Repeat,
    Mirror,
    Edge,
    Border,
    MirrorOnce,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampler {
    pub magnify: Filter,
    pub minify: Filter,
    pub between_levels: Filter,
    /// Cubes ignore this, and filter across their faces' edges.
    pub wrap: [Wrap; 3],
    pub border: Texel,
    pub min_lod: f32,
    pub max_lod: f32,
    pub bias: f32,
    pub compare: Compare,
    /// Whether coordinates count texels.
    pub unnormalized: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lookup {
    /// For a cube, a direction, unless the face is given.
    pub coordinates: [f32; 3],
    /// The face of a cube that the shader has already chosen, and projected the coordinates on.
    pub face: Option<u32>,
    pub layer: f32,
    /// From the view's base level, before the sampler's bias and clamps.
    pub lod: f32,
    pub offset: [i32; 3],
    /// If set, red is replaced by the result of comparing this with it, before filtering.
    pub reference: Option<f32>,
}

/// Filter weights have this many steps, as on the hardware.
const WEIGHT_STEPS: f32 = 256.0;

/// A view and a sampler on some texels.
pub struct Sampling<'a, T> {
    pub view: &'a View,
    pub sampler: &'a Sampler,
    pub texels: &'a T,
}

/// A lookup after its layer and face are chosen.
struct Place<'a> {
    lookup: &'a Lookup,
    coordinates: [f32; 3],
    layer: u32,
}

impl<T: Texels> Sampling<'_, T> {
    /// The level of detail for these changes of the coordinates from one pixel to the next, along x and along y.
    pub fn lod(&self, coordinates: [f32; 3], gradients: [[f32; 3]; 2]) -> f32 {
        let size = self.view.size_at(self.view.base_level);
        let length_squared = |gradient: [f32; 3]| {
            let gradient = match self.view.dimension {
                Dimension::Cube => cube::project_gradient(coordinates, gradient),
                _ => gradient,
            };
            (0..self.view.axes()).map(|axis| (gradient[axis] * size[axis] as f32).powi(2)).sum::<f32>()
        };
        length_squared(gradients[0]).max(length_squared(gradients[1])).log2() / 2.0
    }

    pub fn sample(&self, lookup: &Lookup) -> Result<Texel, Fault> {
        let (view, sampler, place) = (self.view, self.sampler, self.place(lookup));
        let lod = (lookup.lod + sampler.bias).max(sampler.min_lod).min(sampler.max_lod);
        let filterable = |filter| if view.format.is_integer() { Filter::Nearest } else { filter };
        let filter = filterable(if lod > 0.0 { sampler.minify } else { sampler.magnify });
        let lod = lod.clamp(0.0, view.max_level.saturating_sub(view.base_level) as f32);
        let (level, weight) = match filterable(sampler.between_levels) {
            Filter::Nearest => ((lod + 0.5).ceil() as i32 - 1, 0.0),
            Filter::Linear => split(lod),
        };
        let at_level = |level: i32| self.filter(&place, view.base_level + level as u32, filter);
        mix(at_level(level)?, weight, || at_level(level + 1))
    }

    /// The four texels that a linear filter would use at the base level, in raster order.
    pub fn gather(&self, lookup: &Lookup) -> Result<[Texel; 4], Fault> {
        let (place, level) = (self.place(lookup), self.view.base_level);
        let ([x, y, z], _) = self.footprint(&place, level, Filter::Linear);
        let corner = |right, down| self.tap(&place, level, [x + right, y + down, z]);
        Ok([corner(0, 0)?, corner(1, 0)?, corner(0, 1)?, corner(1, 1)?])
    }

    fn place<'a>(&self, lookup: &'a Lookup) -> Place<'a> {
        let layer = (lookup.layer.round_ties_even() as u32).min(self.view.layers - 1);
        match self.view.dimension {
            Dimension::Cube => {
                let on_face = |face| (face, [0, 1].map(|axis| lookup.coordinates[axis].clamp(0.0, 1.0)));
                let (face, [s, t]) = lookup.face.map_or_else(|| cube::project(lookup.coordinates), on_face);
                Place { lookup, coordinates: [s, t, 0.0], layer: layer * 6 + face }
            }
            _ => Place { lookup, coordinates: lookup.coordinates, layer },
        }
    }

    /// The first texel that the filter reads, and along each axis the weight of the next.
    fn footprint(&self, place: &Place, level: u32, filter: Filter) -> ([i32; 3], [f32; 3]) {
        /// Keeps sums of positions from overflowing. No float this large has a fraction left.
        const FARTHEST: f32 = (1 << 30) as f32;
        let size = self.view.size_at(level);
        let (mut first, mut weights) = ([0; 3], [0.0; 3]);
        for axis in 0..self.view.axes() {
            let scale = if self.sampler.unnormalized { 1.0 } else { size[axis] as f32 };
            let position = (place.coordinates[axis] * scale).clamp(-FARTHEST, FARTHEST);
            (first[axis], weights[axis]) = match filter {
                Filter::Nearest if self.view.dimension == Dimension::Cube => {
                    ((position as i32).min(size[axis] as i32 - 1), 0.0)
                }
                Filter::Nearest => (floor(position), 0.0),
                Filter::Linear => split(position - 0.5),
            };
            first[axis] += place.lookup.offset[axis];
        }
        (first, weights)
    }

    fn filter(&self, place: &Place, level: u32, filter: Filter) -> Result<Texel, Fault> {
        let ([x, y, z], weights) = self.footprint(place, level, filter);
        let row = |y, z| mix(self.tap(place, level, [x, y, z])?, weights[0], || self.tap(place, level, [x + 1, y, z]));
        let slice = |z| mix(row(y, z)?, weights[1], || row(y + 1, z));
        mix(slice(z)?, weights[2], || slice(z + 1))
    }

    /// One texel of a footprint: wrapped, fetched and compared.
    fn tap(&self, place: &Place, level: u32, position: [i32; 3]) -> Result<Texel, Fault> {
        let size = self.view.size_at(level);
        let fetch = |layer, position| Ok(self.compare(place, self.texels.texel(level, layer, position)?));
        if self.view.dimension == Dimension::Cube {
            let (face, first_face) = (place.layer % 6, place.layer / 6 * 6);
            let on_face = |face, [x, y]: [u32; 2]| fetch(first_face + face, [x, y, 0]);
            return cube::tap(face, [position[0], position[1]], size[0], self.view.format.is_integer(), on_face);
        }
        let mut inside = [0; 3];
        for axis in 0..self.view.axes() {
            match wrap(self.sampler.wrap[axis], position[axis], size[axis] as i32) {
                Some(wrapped) => inside[axis] = wrapped as u32,
                None => return Ok(self.compare(place, self.sampler.border)),
            }
        }
        fetch(place.layer, inside)
    }

    fn compare(&self, place: &Place, texel: Texel) -> Texel {
        let Some(reference) = place.lookup.reference else { return texel };
        let reference = if self.view.format.numeric == Numeric::Unorm { reference.clamp(0.0, 1.0) } else { reference };
        let passes = self.sampler.compare.passes(reference, f32::from_bits(texel[0]));
        [f32::from(passes), 0.0, 0.0, 1.0].map(f32::to_bits)
    }
}

/// Without the call into libm that `f32::floor` is on baseline x86-64.
#[inline]
fn floor(value: f32) -> i32 {
    value as i32 - i32::from((value as i32 as f32) > value)
}

/// The whole part, and the fraction as a weight below 1.
#[inline]
fn split(value: f32) -> (i32, f32) {
    let whole = floor(value);
    let steps = ((value - whole as f32) * WEIGHT_STEPS + 0.5) as i32;
    (whole + steps / WEIGHT_STEPS as i32, (steps % WEIGHT_STEPS as i32) as f32 / WEIGHT_STEPS)
}

/// A texel without weight is not read, so that it cannot turn an infinity into a NaN, or be out of range.
#[inline(always)]
fn mix(first: Texel, weight: f32, second: impl FnOnce() -> Result<Texel, Fault>) -> Result<Texel, Fault> {
    if weight == 0.0 {
        return Ok(first);
    }
    let (first, second) = (first.map(f32::from_bits), second()?.map(f32::from_bits));
    Ok(std::array::from_fn(|index| (first[index] * (1.0 - weight) + second[index] * weight).to_bits()))
}

/// The texel that stands for `position` on an axis of `size`, or `None` for the border.
#[inline]
fn wrap(mode: Wrap, position: i32, size: i32) -> Option<i32> {
    let mirror = |position: i32| position.max(-1 - position);
    match mode {
        _ if (0..size).contains(&position) => Some(position),
        Wrap::Repeat => Some(position.rem_euclid(size)),
        Wrap::Mirror => Some(size - 1 - mirror(position.rem_euclid(2 * size) - size)),
        Wrap::Edge => Some(position.clamp(0, size - 1)),
        Wrap::Border => None,
        Wrap::MirrorOnce => Some(mirror(position).min(size - 1)),
    }
}
