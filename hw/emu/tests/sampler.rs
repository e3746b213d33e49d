//! The shared sampler, on a texture whose texels hold their own place: x, y, layer and level.

use triskel_emu::{Fault, sampler::*};
use triskel_gpu::format::{Compare, Format, Numeric, Texel};

struct Places;

impl Texels for Places {
    fn texel(&self, level: u32, layer: u32, [x, y, z]: [u32; 3]) -> Result<Texel, Fault> {
        Ok([x, y, layer + z, level].map(|value| (value as f32).to_bits()))
    }
}

const FORMAT: Format = Format::new(Numeric::Float, "R32G32B32A32");
const VIEW: View =
    View { dimension: Dimension::Two, size: [4, 4, 1], layers: 3, base_level: 0, max_level: 2, format: FORMAT };
const NEAREST: Sampler = Sampler {
    magnify: Filter::Nearest,
    minify: Filter::Nearest,
    between_levels: Filter::Nearest,
    wrap: [Wrap::Edge; 3],
    border: [9f32.to_bits(); 4],
    min_lod: 0.0,
    max_lod: 16.0,
    bias: 0.0,
    compare: Compare::Less,
    unnormalized: false,
};
const LINEAR: Sampler =
    Sampler { magnify: Filter::Linear, minify: Filter::Linear, between_levels: Filter::Linear, ..NEAREST };

fn at(coordinates: [f32; 3]) -> Lookup {
    Lookup { coordinates, ..Lookup::default() }
}

fn sample(view: View, sampler: Sampler, lookup: Lookup) -> [f32; 4] {
    Sampling { view: &view, sampler: &sampler, texels: &Places }.sample(&lookup).unwrap().map(f32::from_bits)
}

#[test]
fn each_wrap_mode_picks_its_texels() {
    for (wrap, expected) in [
        (Wrap::Repeat, [2.0, 3.0, 0.0, 1.0]),
        (Wrap::Mirror, [2.0, 0.0, 3.0, 1.0]),
        (Wrap::Edge, [0.0, 0.0, 3.0, 3.0]),
        (Wrap::Border, [9.0; 4]),
        (Wrap::MirrorOnce, [3.0, 0.0, 3.0, 3.0]),
    ] {
        let sampler = Sampler { wrap: [wrap; 3], unnormalized: true, ..NEAREST };
        assert_eq!([-5.5, -0.5, 4.5, 9.5].map(|x| sample(VIEW, sampler, at([x, 0.0, 0.0]))[0]), expected, "{wrap:?}");
    }
}

#[test]
fn linear_filters_weigh_neighbours_and_levels() {
    assert_eq!(
        sample(VIEW, LINEAR, Lookup { layer: 1.6, offset: [1, 0, 0], ..at([0.25, 0.4375, 0.0]) }),
        [1.5, 1.25, 2.0, 0.0]
    );
    assert_eq!(
        sample(View { dimension: Dimension::Three, size: [4; 3], layers: 1, ..VIEW }, LINEAR, at([0.5; 3]))[2],
        1.5
    );
    let level = |sampler, lod| sample(VIEW, sampler, Lookup { lod, ..at([0.5; 3]) })[3];
    assert_eq!(
        [level(LINEAR, 1.25), level(NEAREST, 0.5), level(NEAREST, 0.51), level(LINEAR, 9.0)],
        [1.25, 0.0, 1.0, 2.0]
    );
    assert_eq!(level(Sampler { bias: 2.0, max_lod: 1.5, ..LINEAR }, 0.0), 1.5);
    let sampling = Sampling { view: &VIEW, sampler: &LINEAR, texels: &Places };
    assert_eq!(sampling.lod([0.0; 3], [[0.25, 0.0, 0.0], [0.0, 1.0, 0.0]]), 2.0);
}

#[test]
fn comparison_comes_before_filtering() {
    assert_eq!(sample(VIEW, LINEAR, Lookup { reference: Some(1.5), ..at([0.4375, 0.5, 0.0]) })[0], 0.25);
}

#[test]
fn cubes_filter_across_edges() {
    let view = View { dimension: Dimension::Cube, ..VIEW };
    assert_eq!(sample(view, NEAREST, Lookup { layer: 1.0, ..at([0.9, -2.0, 1.9]) }), [2.0, 0.0, 9.0, 0.0]);
    // On the edge between +Z's last column and +X's first.
    let texels = Sampling { view: &view, sampler: &LINEAR, texels: &Places }.gather(&at([1.0, 0.0, 1.0])).unwrap();
    let places = texels.map(|texel| texel.map(f32::from_bits)).map(|[x, y, face, _]| [x, y, face]);
    assert_eq!(places, [[3.0, 1.0, 4.0], [0.0, 1.0, 0.0], [3.0, 2.0, 4.0], [0.0, 2.0, 0.0]]);
    // The corner of +X, +Y and +Z is their mean.
    assert_eq!(sample(view, LINEAR, at([1.0; 3]))[2], 2.0);
}

#[test]
fn no_coordinate_leads_outside_the_texture() {
    let wild = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, -3e9, 0.0];
    for (dimension, wrap) in
        [(Dimension::Two, Wrap::Mirror), (Dimension::Two, Wrap::Repeat), (Dimension::Cube, Wrap::Edge)]
    {
        for (a, b) in wild.into_iter().flat_map(|a| wild.map(|b| (a, b))) {
            for sampler in [NEAREST, LINEAR] {
                let lookup = Lookup { layer: b, lod: a, offset: [-8, 7, 0], ..at([a, b, a]) };
                let [x, y, layer, level] =
                    sample(View { dimension, ..VIEW }, Sampler { wrap: [wrap; 3], ..sampler }, lookup);
                assert!(x <= 3.0 && y <= 3.0 && layer < 18.0 && level <= 2.0, "{lookup:?}");
            }
        }
    }
}
