//! Image instructions, through descriptors.

use crate::board::{Board, Memory, words};
use triskel_amd::descriptors::*;
use triskel_amd::tiling::{Surface, Tiling};
use triskel_amd::{formats::TexelFormat, isa::Isa};
use triskel_gpu::format::{Compare, Format, Numeric};

/// Six layers of 4 x 4 floats in three levels. A texel is `1000 * level + 100 * layer + 10 * y + x`.
struct Fixture {
    board: Board,
    memory: Memory,
    image: Image,
    sampler: Sampler,
}

impl Fixture {
    fn new(isa: Isa, ty: ImageType) -> Fixture {
        let (board, generation) = (Board::new(isa), isa.generation());
        let surface = Surface {
            tiling: Tiling::Linear,
            volume: false,
            size: [4, 4, 1],
            levels: 3,
            samples: 1,
            element_bytes: 4,
            pitch: 0,
        };
        let layout = surface.layout(generation);
        let memory = board.upload(&vec![0; layout.size(6) as usize / 4]);
        for (level, index) in (0..3).flat_map(|level| (0..96).map(move |index| (level, index))) {
            let [x, y, layer] = [(index % 4) >> level, (index / 4 % 4) >> level, index / 16];
            let value = (1000 * level + 100 * layer + 10 * y + x) as f32;
            memory.set(layout.offset(level, [x, y, layer]) as usize / 4, &[value.to_bits()]);
        }
        let format = TexelFormat::find(Format::new(Numeric::Float, "R32")).unwrap().0;
        let image = Image { last_layer: 5, ..Image::of(generation, memory.address, &surface, ty, format) };
        let sampler = Sampler {
            max_lod: 15 * 256,
            magnify: Filter::Linear,
            minify: Filter::Linear,
            between_levels: MipFilter::Linear,
            ..Sampler::default()
        };
        Fixture { board, memory, image, sampler }
    }

    /// Runs an instruction with its data from v1 and these addresses from v10, and gives v1 of the first lane.
    fn run(&self, op: &str, data: &str, addresses: &[u32]) -> f32 {
        let generation = self.board.generation();
        let moves: String =
            (10..).zip(addresses).map(|(register, value)| format!("v_mov_b32 v{register}, {value:#x};")).collect();
        let sampler = if op.contains("sample") || op.contains("gather") { ", s[12:15]" } else { "" };
        let dim = generation.pick(
            "da",
            if self.image.ty == ImageType::Cube { "dim:SQ_RSRC_IMG_CUBE" } else { "dim:SQ_RSRC_IMG_2D_ARRAY" },
        );
        let source = format!(
            "v_mov_b32 v1, 2.0; {moves} {op} {data}, v[10:{}], s[4:11]{sampler} dmask:1 {dim}",
            9 + addresses.len()
        );
        let descriptors = [words(self.image.pack(generation)), words(self.sampler.pack(generation))].concat();
        f32::from_bits(self.board.lanes(&source, &descriptors)[0])
    }

    fn sample<const N: usize>(&self, op: &str, addresses: [f32; N]) -> f32 {
        self.run(op, "v1", &addresses.map(f32::to_bits))
    }
}

#[test]
fn loads_and_stores_stay_within_the_view() {
    for isa in Isa::ALL {
        let mut fixture = Fixture::new(isa, ImageType::D2Array);
        (fixture.image.base_level, fixture.image.base_layer, fixture.image.last_layer) = (1, 2, 3);
        let load = |addresses: [u32; 4]| fixture.run("image_load_mip", "v1", &addresses);
        assert_eq!(
            [[1, 0, 1, 0], [0, 0, 0, 1], [2, 0, 0, 0], [0, 0, 2, 0], [0, 0, 0, 2]].map(load),
            [1301.0, 2200.0, 0.0, 0.0, 0.0]
        );
        let before = fixture.memory.words(2048);
        fixture.run("image_store", "v1", &[2, 0, 0]);
        assert_eq!(fixture.memory.words(2048), before);
        fixture.run("image_store", "v1", &[1, 1, 0]);
        assert_eq!(load([1, 1, 0, 0]), 2.0);
        assert_eq!(fixture.run("image_get_resinfo", "v1", &[0]).to_bits(), 2);
    }
}

#[test]
fn samples_take_their_addresses_in_order() {
    for isa in Isa::ALL {
        let mut fixture = Fixture::new(isa, ImageType::D2Array);
        assert_eq!(fixture.sample("image_sample_lz", [0.5, 0.375, 2.0]), 211.5);
        assert_eq!(fixture.sample("image_sample_l", [0.25, 0.25, 0.0, 1.5]), 1500.0);
        assert_eq!(fixture.sample("image_sample_d", [0.0, 0.5, 0.0, 0.0, 0.75, 0.25, 1.0]), 1101.0);
        assert_eq!(fixture.sample("image_sample_lz_o", [f32::from_bits(0x013f), 0.375, 0.375, 0.0]), 20.0);
        assert_eq!(fixture.run("image_gather4_lz", "v[1:4]", &[0.5, 0.5, 0.0].map(f32::to_bits)), 21.0);
        fixture.sampler = Sampler { compare: Compare::Less, ..fixture.sampler };
        assert_eq!(fixture.sample("image_sample_c_lz", [11.5, 0.5, 0.375, 0.0]), 0.5);
        fixture.sampler = Sampler { wrap_x: Wrap::Border, border: Border::OpaqueWhite, ..fixture.sampler };
        assert_eq!(fixture.sample("image_sample_lz", [-1.0, 0.5, 0.0]), 1.0);
    }
}

#[test]
fn a_cube_filters_across_faces() {
    for isa in Isa::ALL {
        let fixture = Fixture::new(isa, ImageType::Cube);
        assert_eq!(fixture.sample("image_sample_lz", [1.375, 1.625, 3.0]), 321.0);
        // The right edge of +z meets the left edge of +x.
        assert_eq!(fixture.sample("image_sample_lz", [2.0, 1.375, 4.0]), (413.0 + 10.0) / 2.0);
    }
}
