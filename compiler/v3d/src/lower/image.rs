//! Sampling, fetches, storage images and their queries.

use super::memory::op_of;
use super::{Lookup, Lowerer, results};
use crate::machine::memory;
use crate::words::Word;
use smallvec::SmallVec;
use triskel_backend::resources::image_size;
use triskel_compiler_api::v3d::{Slot, Uniform};
use triskel_ir::{Builder, Dim, Effect, ImageAccess, ImageAction, ImageFlags, ImageOperands, Lod, Op, Type, Value};
use triskel_opt::{Lowered, expand};
use triskel_v3d::qpu::Magic;
use triskel_v3d::tmu::{Config0, Config1, Config2};

type Values = SmallVec<[Value; 4]>;

/// A lookup, but for its descriptors and data.
struct Request {
    access: ImageAccess,
    /// The launching write is last.
    writes: SmallVec<[(Magic, Value); 8]>,
    config: Config2,
    /// The result words to ask for.
    words: u32,
    /// For a lookup that writes, the lanes that may.
    predicate: Option<Value>,
}

/// The hardware's word for each of a gather's components.
const GATHER_ORDER: [u32; 4] = [2, 3, 1, 0];

impl Lowerer<'_> {
    pub fn image(&mut self, b: &mut Builder, access: ImageAccess, args: &[Value], used: u32) -> Lowered {
        let operands = access.operands(args);
        match access.action {
            ImageAction::Size => Lowered::Tuple(
                self.size(b, access, operands.image, operands.lod.first().copied()).into_iter().collect(),
            ),
            ImageAction::Levels => Lowered::Value(self.descriptor_word(b, operands.image, Uniform::ImageLevels)),
            ImageAction::Samples => Lowered::Value(self.descriptor_word(b, operands.image, Uniform::ImageSamples)),
            ImageAction::Store => {
                let request = self.request(b, access, operands, 0);
                self.store_texel(b, access, operands, |lowerer, b, data| {
                    _ = lowerer.look_up(b, &request, operands, data)
                });
                Lowered::Gone
            }
            ImageAction::Atomic(_) => {
                let request = self.request(b, access, operands, 1);
                let old = self.look_up(b, &request, operands, operands.data)[0];
                Lowered::Value(self.zero_outside(b, access, operands, old))
            }
            _ => {
                let gathers = matches!(access.action, ImageAction::Gather(_));
                let count = if access.flags.contains(ImageFlags::COMPARE) && !gathers { 1 } else { 4 };
                let bit = |component: usize| 1u32 << if gathers { GATHER_ORDER[component] } else { component as u32 };
                let wanted: u32 = (0..count).filter(|component| used >> component & 1 != 0).map(bit).sum();
                let request = self.request(b, access, operands, wanted.max(1));
                let words = self.look_up(b, &request, operands, &[]);
                let component = |component: usize| match wanted & bit(component) {
                    0 => b.undef(Type::Word),
                    bit => self.zero_outside(b, access, operands, words[(wanted & (bit - 1)).count_ones() as usize]),
                };
                Lowered::Tuple((0..count).map(component).collect())
            }
        }
    }

    fn size(&mut self, b: &mut Builder, access: ImageAccess, image: Value, level: Option<Value>) -> Values {
        image_size(b, access, level, |b, axis| match axis {
            Some(axis) => self.descriptor_word(b, image, |slot| Uniform::ImageSize(slot, axis)),
            None => self.descriptor_word(b, image, Uniform::ImageLayers),
        })
    }

    /// With robust access, whether a storage image has the texel. The TMU takes care of sampled images.
    fn inside(&mut self, b: &mut Builder, access: ImageAccess, operands: ImageOperands) -> Option<Value> {
        if !self.options.robust_image_access || access.has_sampler() || access.action == ImageAction::Fetch {
            return None;
        }
        let mut flat = access;
        if access.dim == Dim::Cube {
            flat = ImageAccess { dim: Dim::D2, flags: access.flags | ImageFlags::ARRAYED, ..access };
        }
        let size = self.size(b, flat, operands.image, None);
        let tests: Values =
            operands.coordinates.iter().chain(&operands.layer).zip(size).map(|(&at, end)| b.ult(at, end)).collect();
        tests.into_iter().reduce(|all, test| b.band(all, test))
    }

    fn zero_outside(&mut self, b: &mut Builder, access: ImageAccess, operands: ImageOperands, word: Value) -> Value {
        self.inside(b, access, operands).map_or(word, |inside| b.select(inside, word, 0u32))
    }

    fn request(&mut self, b: &mut Builder, access: ImageAccess, operands: ImageOperands, words: u32) -> Request {
        let predicate = access.writes().then(|| self.inside(b, access, operands).unwrap_or_else(|| b.boolean(true)));
        let mut request = Request { access, writes: SmallVec::new(), config: Config2::default(), words, predicate };
        let mut at: Values = operands.coordinates.into();
        let mut layer = operands.layer;
        let level = operands.lod.first().copied();
        let launch = if access.has_sampler() {
            self.add_sampling(b, &mut request, operands)
        } else {
            at.iter_mut().zip(operands.offset).for_each(|(at, &offset)| *at = b.iadd(*at, offset));
            if access.dim == Dim::Cube {
                layer = at.pop();
            }
            // The samples of a pixel lie in a square of four texels.
            if let Some(sample) = operands.sample {
                let within = [b.and(sample, 1u32), b.ushr(sample, 1u32)];
                for (at, within) in at.iter_mut().zip(within) {
                    let corner = b.shl(*at, 1u32);
                    *at = b.iadd(corner, within);
                }
            }
            request
                .writes
                .extend(level.filter(|&level| b.shader().constant(level) != Some(0)).map(|level| (Magic::Tmub, level)));
            if let ImageAction::Atomic(atomic) = access.action {
                request.config.op = op_of(atomic);
            }
            Magic::Tmusf
        };
        request.writes.extend([Magic::Tmut, Magic::Tmur].into_iter().zip(at[1..].iter().copied()));
        request.writes.extend(layer.map(|layer| (Magic::Tmui, layer)));
        request.writes.push((launch, at[0]));
        request
    }

    /// Adds what only lookups with a sampler have, and returns the register that launches this one.
    fn add_sampling(&mut self, b: &mut Builder, request: &mut Request, operands: ImageOperands) -> Magic {
        let Request { access, writes, config, .. } = request;
        writes.extend(operands.reference.map(|reference| (Magic::Tmudref, reference)));
        let constants: Option<SmallVec<[u32; 3]>> = operands.offset.iter().map(|&it| b.shader().constant(it)).collect();
        match constants {
            Some(constants) => {
                let fields = [&mut config.offset_s, &mut config.offset_t, &mut config.offset_r];
                fields.into_iter().zip(constants).for_each(|(field, offset)| *field = offset as i32);
            }
            None => {
                let nibbles: Values = operands.offset.iter().map(|&offset| b.and(offset, 15u32)).collect();
                let packed = nibbles.into_iter().rev().reduce(|high, low| {
                    let high = b.shl(high, 4u32);
                    b.or(high, low)
                });
                writes.extend(packed.map(|packed| (Magic::Tmuoff, packed)));
            }
        }
        let cube = access.dim == Dim::Cube;
        if let ImageAction::Gather(component) = access.action {
            *config = Config2 { gather: true, gather_component: component.into(), explicit_lod: true, ..*config };
            return if cube { Magic::Tmuscm } else { Magic::Tmus };
        }
        let level = match access.lod {
            Lod::Base => b.float(0.0),
            Lod::Explicit => operands.lod[0],
            Lod::Gradients => {
                let size = self.size(b, ImageAccess { flags: ImageFlags::empty(), ..*access }, operands.image, None);
                expand::gradient_lod(b, access.dim, operands.coordinates, operands.lod, &size)
            }
        };
        writes.push((Magic::Tmub, level));
        config.explicit_lod = cube;
        if cube { Magic::Tmuscm } else { Magic::Tmuslod }
    }

    /// The configuration comes from the uniform stream, so a dynamic index branches to a lookup for its element.
    fn look_up(&mut self, b: &mut Builder, request: &Request, operands: ImageOperands, data: &[Value]) -> Values {
        let (images, image_index) = self.slots(b, operands.image);
        let samplers = operands.sampler.map(|sampler| self.slots(b, sampler));
        let sampler_index = samplers.as_ref().and_then(|(_, index)| *index);
        let samplers: SmallVec<[Slot; 1]> = samplers.into_iter().flat_map(|(slots, _)| slots).collect();
        let mut cases: SmallVec<[(Slot, Option<Slot>); 1]> = SmallVec::new();
        for image in images {
            let together = image_index.is_some() && image_index == sampler_index;
            cases.extend(
                samplers.iter().filter(|it| !together || it.element == image.element).map(|&it| (image, Some(it))),
            );
            cases.extend(samplers.is_empty().then_some((image, None)));
        }
        if let [(image, sampler)] = cases[..] {
            return self.look_up_slots(b, request, image, sampler, data);
        }
        let done = b.label();
        let variables: SmallVec<[_; 4]> = (0..request.words.count_ones()).map(|_| b.variable(Type::Word)).collect();
        for (image, sampler) in cases {
            let mut chosen = b.boolean(true);
            for (index, slot) in [image_index.zip(Some(image)), sampler_index.zip(sampler)].into_iter().flatten() {
                let equal = b.ieq(index, slot.element);
                chosen = b.band(chosen, equal);
            }
            let (this, next) = (b.label(), b.label());
            b.branch(chosen, this, next);
            b.bind(this);
            let words = self.look_up_slots(b, request, image, sampler, data);
            variables.iter().zip(words).for_each(|(&variable, word)| b.set(variable, word));
            b.jump(done);
            b.bind(next);
        }
        b.bind(done);
        variables.into_iter().map(|variable| b.get(variable)).collect()
    }

    fn look_up_slots(
        &mut self,
        b: &mut Builder,
        request: &Request,
        image: Slot,
        sampler: Option<Slot>,
        data: &[Value],
    ) -> Values {
        let effect = Op::Image(request.access).effect();
        let first = u32::from_le_bytes(Config0 { words: request.words, texture_state: 0 }.pack());
        let second = u32::from_le_bytes(Config1 { output_32: true, ..Config1::OMITTED }.pack());
        let mut lookup = Lookup {
            results: request.words.count_ones() as u8,
            reads: if effect == Effect::ReadsConstant { 0 } else { memory::DEVICE },
            changes: if effect == Effect::Writes { memory::DEVICE } else { 0 },
            ..Lookup::default()
        };
        let plain = request.config == Config2::default();
        lookup.config.push(self.words.word(Uniform::TextureState(image, first)));
        if lookup.results > 0 || !plain {
            let state =
                sampler.map_or(Uniform::Constant(second), |sampler| Uniform::SamplerState(sampler, image, second));
            lookup.config.push(self.words.word(state));
        }
        lookup.config.extend((!plain).then(|| Word::Constant(u32::from_le_bytes(request.config.pack()))));
        let (launch, parameters) = request.writes.split_last().expect("a lookup has a launch");
        let writes = parameters.iter().copied().chain(data.iter().map(|&word| (Magic::Tmud, word))).chain([*launch]);
        let mut args: SmallVec<[Value; 10]> = request.predicate.into_iter().collect();
        for (register, value) in writes {
            lookup.writes.push(register);
            args.push(value);
        }
        let count = lookup.results;
        let result = self.emit_lookup(b, lookup, effect, effect == Effect::Writes, &args);
        results(b, result, count)
    }
}
