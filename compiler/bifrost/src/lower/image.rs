//! Sampled images go through the texture unit. Storage images and texel buffers are attributes.

use super::memory::touched;
use super::{Lowerer, Template, results};
use smallvec::SmallVec;
use triskel_backend::resources::image_size;
use triskel_bifrost::isa::{
    self, Clamp, Components, Dimension, Flag, Format, Lanes, Op, TextureInput, TextureKind, TextureOperation,
};
use triskel_compiler_api::bifrost::Uniform;
use triskel_ir::{
    self as ir, Builder, Dim, Effect, ImageAccess, ImageAction, ImageFlags, ImageOperands, Lod, Space, TexelType, Value,
};
use triskel_opt::{Lowered, expand};

type Values = SmallVec<[Value; 4]>;

/// The hardware's word for each of a gather's components.
const GATHER_ORDER: [usize; 4] = [2, 3, 1, 0];
/// No image has more levels, and it is well within 8.8 fixed point.
const MAX_LOD: f32 = 16.0;
/// A cube's first coordinate has the face above these bits.
const BELOW_FACE: u32 = (1 << 29) - 1;

impl Lowerer<'_> {
    pub fn image(&mut self, b: &mut Builder, access: ImageAccess, args: &[Value], used: u32) -> Lowered {
        let operands = access.operands(args);
        let components = match access.action {
            ImageAction::Levels => {
                return Lowered::Value(self.descriptor_word(b, operands.image, Uniform::ImageLevels));
            }
            ImageAction::Samples => {
                return Lowered::Value(self.descriptor_word(b, operands.image, Uniform::ImageSamples));
            }
            ImageAction::Store => {
                let place = self.texel_address(b, access, operands);
                let template = Template::new(Op::StoreConvert.with(Components(4)), 0);
                self.write(b, template, Space::Storage, operands.data, &place);
                return Lowered::Gone;
            }
            ImageAction::Atomic(atomic) => {
                let place = self.texel_address(b, access, operands);
                return Lowered::Value(self.atomic_at(b, atomic, Space::Storage, [place[0], place[1]], operands.data));
            }
            ImageAction::Size => self.size(b, access, operands.image, operands.lod.first().copied()),
            _ if access.action == ImageAction::Load || access.dim == Dim::Buffer => {
                self.load_texel(b, access, operands, used)
            }
            _ => self.texture(b, access, operands),
        };
        Lowered::Tuple(components.into_iter().collect())
    }

    fn size(&mut self, b: &mut Builder, access: ImageAccess, image: Value, level: Option<Value>) -> Values {
        image_size(b, access, level, |b, axis| match axis {
            Some(axis) => self.descriptor_word(b, image, |slot| Uniform::ImageSize(slot, axis)),
            None => self.descriptor_word(b, image, Uniform::ImageLayers),
        })
    }

    /// Loads up to the last component that is `used`.
    fn load_texel(&mut self, b: &mut Builder, access: ImageAccess, operands: ImageOperands, used: u32) -> Values {
        let (count, effect) = ((used & 15 | 1).ilog2() as u8 + 1, ir::Op::Image(access).effect());
        let (operation, sources) = match access.dim {
            Dim::Buffer => (Op::LoadConvert.with(Components(count)), self.texel_address(b, access, operands)),
            _ => (Op::LoadImage.with(Components(count) | format(access)), self.attribute_sources(b, access, operands)),
        };
        let template = Template { memory: touched(effect, Space::Storage), ..Template::new(operation, count) };
        let loaded = self.emit(b, template, pinned(b, effect, &sources[2..]), &sources);
        let mut components = results(b, loaded, count);
        components.resize(4, b.constant(0));
        components
    }

    /// The two words of a texel's address, and the word that converts it. Stores outside the image vanish.
    fn texel_address(&mut self, b: &mut Builder, access: ImageAccess, operands: ImageOperands) -> Values {
        let operation =
            if access.dim == Dim::Buffer { Op::AttributeAddress.into() } else { Op::ImageAddress.with(format(access)) };
        let sources = self.attribute_sources(b, access, operands);
        let place =
            self.emit(b, Template::new(operation, 3), pinned(b, Effect::ReadsConstant, &sources[2..]), &sources);
        results(b, place, 3)
    }

    /// x and y, then z or the layer, then the image's index.
    fn attribute_sources(&mut self, b: &mut Builder, access: ImageAccess, operands: ImageOperands) -> Values {
        let index = self.table_index(b, operands.image, |abi| &mut abi.images);
        let mut at: Values = operands.coordinates.into();
        // Cut to 16 bits, a coordinate that is far outside could fall inside.
        if self.options.robust_image_access && access.dim != Dim::Buffer {
            at.iter_mut().take(2).for_each(|at| *at = b.umin(*at, 0xffffu32));
        }
        let plane = match at.get(1) {
            Some(&y) => self.pure(b, Op::Join16.with(Lanes::H0.of(0) | Lanes::H0.of(1)), &[at[0], y]),
            None => at[0],
        };
        let depth = at.get(2).copied().or(operands.layer).unwrap_or_else(|| b.constant(0));
        [plane, depth, index].into_iter().collect()
    }

    fn texture(&mut self, b: &mut Builder, access: ImageAccess, operands: ImageOperands) -> Values {
        let texture = self.table_index(b, operands.image, |abi| &mut abi.textures);
        let sampler = self.sampler_index(b, operands.sampler);
        let indices = (b.shader().constant(texture), b.shader().constant(sampler));
        let (lod, offsets) = (self.level_of_detail(b, access, operands), packed_offsets(b, operands));
        let operation =
            TextureOperation { offsets: b.shader().constant(offsets) != Some(0), ..describe(access, lod.is_some()) };
        let operation = operation.with_indices(indices.0, indices.1);
        let [s, t] = match *operands.coordinates {
            [x, y, z] if access.dim == Dim::Cube => self.cube_coordinates(b, [x, y, z]),
            [x, y, ..] => [x, y],
            _ => [operands.coordinates[0]; 2],
        };

        let mut args: SmallVec<[Value; 10]> = SmallVec::new();
        for input in operation.inputs() {
            let operand = match input {
                TextureInput::Z => operands.coordinates.get(2).copied(),
                TextureInput::Lod => lod,
                TextureInput::Reference => operands.reference,
                TextureInput::Layer if access.has_sampler() => {
                    operands.layer.map(|layer| self.pure(b, Op::FloatToInt.with(Flag::Unsigned), &[layer]))
                }
                TextureInput::Layer => operands.layer,
                TextureInput::Offsets => Some(offsets),
                TextureInput::Sampler => Some(sampler),
                TextureInput::Texture => Some(texture),
                TextureInput::Gradient(..) => None,
            };
            args.push(operand.unwrap_or_else(|| b.constant(0)));
        }
        let staged = args.len() as u8;
        args.extend([s, t]);
        let instruction = match indices {
            (Some(texture @ ..8), Some(sampler @ ..8)) if staged == 0 && is_plain_2d(operation) => Op::Texture2d
                .with(Format::F32 | Flag::ZeroLod | isa::Texture(texture as u8) | isa::Sampler(sampler as u8)),
            _ => {
                args.push(b.constant(operation.word()));
                Op::Texture.into()
            }
        };
        let texel = self.emit(
            b,
            Template { staged, ..Template::new(instruction, 4) },
            pinned(b, Effect::ReadsConstant, &[texture, sampler]),
            &args,
        );
        let words = results(b, texel, 4);
        match access.action {
            ImageAction::Gather(_) => GATHER_ORDER.iter().map(|&word| words[word]).collect(),
            _ if operation.shadow => words[..1].into(),
            _ => words,
        }
    }

    fn sampler_index(&mut self, b: &mut Builder, sampler: Option<Value>) -> Value {
        if let Some(sampler) = sampler {
            return self.table_index(b, sampler, |abi| &mut abi.samplers);
        }
        let samplers = &mut self.abi.samplers;
        let index = samplers.iter().position(Option::is_none).unwrap_or_else(|| {
            samplers.push(None);
            samplers.len() - 1
        });
        b.constant(index as u32)
    }

    /// In 8.8 fixed point, unless it is zero.
    fn level_of_detail(&mut self, b: &mut Builder, access: ImageAccess, operands: ImageOperands) -> Option<Value> {
        let level = match access.lod {
            Lod::Base => return None,
            Lod::Explicit if b.shader().constant(operands.lod[0]) == Some(0) => return None,
            Lod::Explicit if access.action != ImageAction::Sample => return Some(b.shl(operands.lod[0], 8u32)),
            Lod::Explicit => operands.lod[0],
            Lod::Gradients => {
                let size = self.size(b, ImageAccess { flags: ImageFlags::empty(), ..access }, operands.image, None);
                let footprint = expand::squared_footprint(b, access.dim, operands.coordinates, operands.lod, &size);
                let twice = self.log2(b, footprint);
                b.fmul(twice, 0.5f32)
            }
        };
        let share = match b.shader().constant(level) {
            Some(bits) => b.float((f32::from_bits(bits) / MAX_LOD).clamp(-1.0, 1.0)),
            None => {
                let sources = [level, b.float(MAX_LOD.recip()), b.constant(0)];
                self.pure(b, Op::Fma.with(Clamp::SignedUnit), &sources)
            }
        };
        let scaled = b.fmul(share, MAX_LOD * 256.0);
        let fixed = b.ftos(scaled);
        Some(b.and(fixed, 0xffffu32))
    }

    /// The place on the face, from 0 to 1, with the face in the first coordinate's top bits.
    fn cube_coordinates(&mut self, b: &mut Builder, [x, y, z]: [Value; 3]) -> [Value; 2] {
        let found = self.emit(b, Template::new(Op::CubeMajor, 2), Effect::Pure, &[x, y, z]);
        let [major, face] = [0, 1].map(|index| b.extract(found, index));
        let inverse = b.frcp(major);
        let scale = b.fmul(inverse, 0.5f32);
        let [s, t] = [(Op::CubeS, [z, x, face]), (Op::CubeT, [y, z, face])].map(|(op, sources)| {
            let signed = self.pure(b, op, &sources);
            let shifted = b.fmuladd(scale, signed, 0.5f32);
            b.fsaturate(shifted)
        });
        let mask = b.constant(BELOW_FACE);
        [self.pure(b, Op::Mux.with(isa::Test::Bitwise), &[s, face, mask]), t]
    }
}

/// A dynamic index must be the same in all active lanes. That may stop being so if the lookup leaves its block.
fn pinned(b: &Builder, effect: Effect, indices: &[Value]) -> Effect {
    let dynamic = indices.iter().any(|&index| b.shader().constant(index).is_none());
    if dynamic && effect == Effect::ReadsConstant { Effect::Convergent } else { effect }
}

/// All of a lookup's descriptor word but its offsets and indices.
fn describe(access: ImageAccess, has_lod: bool) -> TextureOperation {
    let (kind, mode) = match access.action {
        ImageAction::Sample if has_lod => (TextureKind::Filter, TextureOperation::EXPLICIT_LOD),
        ImageAction::Sample => (TextureKind::Filter, TextureOperation::ZERO_LOD),
        ImageAction::Gather(component) => (TextureKind::Fetch, TextureOperation::GATHER + component),
        _ => (TextureKind::Fetch, TextureOperation::TEXEL),
    };
    let dimension = match access.dim {
        Dim::D1 | Dim::Buffer => Dimension::D1,
        Dim::D2 => Dimension::D2,
        Dim::D3 => Dimension::D3,
        Dim::Cube => Dimension::Cube,
    };
    let texel_type = match access.texel {
        TexelType::Float => isa::TexelType::F32,
        TexelType::Signed => isa::TexelType::S32,
        TexelType::Unsigned => isa::TexelType::U32,
    };
    let [shadow, array] = [ImageFlags::COMPARE, ImageFlags::ARRAYED].map(|flag| access.flags.contains(flag));
    TextureOperation { kind, mode, dimension, texel_type, shadow, array, channels: 15, ..TextureOperation::default() }
}

fn is_plain_2d(operation: TextureOperation) -> bool {
    operation.dimension == Dimension::D2 && operation.texel_type == isa::TexelType::F32
}

/// A byte for the offset along each axis, and the last for the sample.
fn packed_offsets(b: &mut Builder, operands: ImageOperands) -> Value {
    let bytes = operands.offset.iter().copied().zip([0u32, 8, 16]).chain(operands.sample.zip(Some(24)));
    bytes.fold(b.constant(0), |packed, (number, shift)| {
        let byte = b.and(number, 0xffu32);
        let shifted = b.shl(byte, shift);
        b.or(shifted, packed)
    })
}

fn format(access: ImageAccess) -> Format {
    match access.texel {
        TexelType::Float => Format::F32,
        TexelType::Signed => Format::S32,
        TexelType::Unsigned => Format::U32,
    }
}
