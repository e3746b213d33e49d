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
    #[inline]
    pub fn size_at(&self, level: u32) -> [u32; 3] {
        self.size.map(|size| size.checked_shr(level).unwrap_or(0).max(1))
    }

    #[inline]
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

    #[inline(always)]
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
        let mut sum = Sum::default();
        for (level, weight) in [(level, 1.0 - weight), (level + 1, weight)] {
            if weight != 0.0 {
                self.filter(&place, view.base_level + level as u32, filter, weight, &mut sum)?;
            }
        }
        Ok(sum.0.map(f32::to_bits))
    }

    /// The four texels that a linear filter would use at the base level, in raster order.
    pub fn gather(&self, lookup: &Lookup) -> Result<[Texel; 4], Fault> {
        let (place, level) = (self.place(lookup), self.view.base_level);
        let [x, y, z] = self.footprint(&place, level, Filter::Linear);
        let mut texels = [[0; 4]; 4];
        for (corner, texel) in texels.iter_mut().enumerate() {
            *texel = self.tap(&place, level, [x.texels[corner % 2], y.texels[corner / 2], z.texels[0]])?;
        }
        Ok(texels)
    }

    #[inline(always)]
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

    #[inline(always)]
    fn footprint(&self, place: &Place, level: u32, filter: Filter) -> [Reach; 3] {
        /// Keeps sums of positions from overflowing. No float this large has a fraction left.
        const FARTHEST: f32 = (1 << 30) as f32;
        let (sizes, cube) = (self.view.size_at(level), self.view.dimension == Dimension::Cube);
        let mut footprint = [Reach { texels: [0; 2], weight: 0.0 }; 3];
        for (axis, reach) in footprint.iter_mut().enumerate().take(self.view.axes()) {
            let size = sizes[axis] as i32;
            let scale = if self.sampler.unnormalized { 1.0 } else { size as f32 };
            let position = (place.coordinates[axis] * scale).clamp(-FARTHEST, FARTHEST);
            let (first, weight) = match filter {
                Filter::Nearest if cube => ((position as i32).min(size - 1), 0.0),
                Filter::Nearest => (floor(position), 0.0),
                Filter::Linear => split(position - 0.5),
            };
            let first = first + place.lookup.offset[axis];
            let wrapped = |texel| if cube { texel } else { wrap(self.sampler.wrap[axis], texel, size) };
            *reach = Reach { texels: [wrapped(first), wrapped(first + 1)], weight };
        }
        footprint
    }

    /// Adds one level's texels to `sum`. One without weight is not read, so that it cannot turn an infinity into a NaN.
    #[inline(always)]
    fn filter(&self, place: &Place, level: u32, filter: Filter, share: f32, sum: &mut Sum) -> Result<(), Fault> {
        let [across, down, deep] = self.footprint(place, level, filter);
        for (z, z_weight) in deep.weighted() {
            for (y, y_weight) in down.weighted() {
                for (x, x_weight) in across.weighted() {
                    sum.add(self.tap(place, level, [x, y, z])?, share * z_weight * y_weight * x_weight);
                }
            }
        }
        Ok(())
    }

    /// One texel of a footprint, fetched and compared.
    #[inline(always)]
    fn tap(&self, place: &Place, level: u32, [x, y, z]: [i32; 3]) -> Result<Texel, Fault> {
        if self.view.dimension == Dimension::Cube {
            return self.tap_cube(place, level, [x, y]);
        }
        let texel = match x | y | z {
            ..0 => self.sampler.border,
            _ => self.texels.texel(level, place.layer, [x as u32, y as u32, z as u32])?,
        };
        Ok(self.compare(place, texel))
    }

    #[inline(never)]
    fn tap_cube(&self, place: &Place, level: u32, position: [i32; 2]) -> Result<Texel, Fault> {
        let (face, first_face) = (place.layer % 6, place.layer / 6 * 6);
        let fetch =
            |face, [x, y]: [u32; 2]| Ok(self.compare(place, self.texels.texel(level, first_face + face, [x, y, 0])?));
        cube::tap(face, position, self.view.size_at(level)[0], self.view.format.is_integer(), fetch)
    }

    #[inline(always)]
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

/// The two texels that a filter reads along one axis, and the weight of the second.
#[derive(Clone, Copy)]
struct Reach {
    texels: [i32; 2],
    weight: f32,
}

impl Reach {
    #[inline(always)]
    fn weighted(self) -> impl Iterator<Item = (i32, f32)> {
        let count = if self.weight == 0.0 { 1 } else { 2 };
        (0..count).map(
            move |side| if side == 0 { (self.texels[0], 1.0 - self.weight) } else { (self.texels[1], self.weight) },
        )
    }
}

#[derive(Default)]
struct Sum([f32; 4]);

impl Sum {
    /// A texel that has all the weight keeps its bits, as an integer must.
    #[inline(always)]
    fn add(&mut self, texel: Texel, weight: f32) {
        for (sum, bits) in self.0.iter_mut().zip(texel) {
            *sum = if weight == 1.0 { f32::from_bits(bits) } else { *sum + f32::from_bits(bits) * weight };
        }
    }
}

/// The texel that stands for `position` on an axis of `size`, or -1 for the border.
#[inline]
fn wrap(mode: Wrap, position: i32, size: i32) -> i32 {
    let mirror = |position: i32| position.max(-1 - position);
    match mode {
        _ if (0..size).contains(&position) => position,
        Wrap::Repeat => position.rem_euclid(size),
        Wrap::Mirror => size - 1 - mirror(position.rem_euclid(2 * size) - size),
        Wrap::Edge => position.clamp(0, size - 1),
        Wrap::Border => -1,
        Wrap::MirrorOnce => mirror(position).min(size - 1),
    }
}
