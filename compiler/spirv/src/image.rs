//! Sampling, reading, writing and asking about images. An image's type is always that of its variable.

use crate::arithmetic::{Class, Components, divide};
use crate::error::Result;
use crate::memory::{Place, Pointer};
use crate::module::{first, split};
use crate::translator::{Dest, Translator};
use crate::types::Kind;
use smallvec::SmallVec;
use spirv::{ImageOperands as Mask, Op};
use triskel_ir::{AccessFlags, Dim, ImageAccess, ImageAction, ImageFlags, Lod, ResourceKind, TexelType, Type, Value};

/// An image instruction as far as it is known, with its operands in the IR's order.
#[derive(Clone)]
pub(crate) struct Texel {
    access: ImageAccess,
    args: SmallVec<[Value; 8]>,
}

/// The ids among an instruction's optional operands.
#[derive(Default)]
struct Options {
    lod: Option<u32>,
    gradients: Option<[u32; 2]>,
    offset: Option<u32>,
    /// One for each texel of a gather.
    offsets: Option<u32>,
    sample: Option<u32>,
}

impl Translator<'_> {
    pub fn op_image(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        use Op::*;
        match op {
            SampledImage => {
                let [image, sampler] = first(args)?;
                let handles = [self.handles(image)?[0], self.handles(sampler)?[0]];
                ensure!(matches!(self.types[dest.ty].kind, Kind::SampledImage(_)), "the result is no sampled image");
                self.words.extend(handles);
                self.define_pushed(dest)
            }
            Image => {
                let image = self.handles(first::<1>(args)?[0])?[0];
                ensure!(matches!(self.types[dest.ty].kind, Kind::Image(_)), "the result is no image");
                self.words.push(image);
                self.define_pushed(dest)
            }
            ImageSampleExplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjExplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageGather
            | ImageDrefGather => self.op_sample(op, dest, args),
            ImageFetch | ImageRead => {
                let ([image, coordinates], options) = split(args)?;
                let action = if op == ImageFetch { ImageAction::Fetch } else { ImageAction::Load };
                let texel = self.address_texel(image, action, coordinates, options)?;
                self.define_components(dest, &texel, 4)
            }
            ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels | ImageQuerySamples => self.op_query(op, dest, args),
            _ => Err(unsupported!("this instruction in a compute shader")),
        }
    }

    pub fn op_image_write(&mut self, operands: &[u32]) -> Result {
        let ([image, coordinates, data], options) = split(operands)?;
        let texel = self.address_texel(image, ImageAction::Store, coordinates, options)?;
        let data = self.read_words(data, texel_class(texel.access))?;
        self.write_texel(texel, &data);
        Ok(())
    }

    pub fn op_texel_pointer(&mut self, dest: Dest, args: &[u32]) -> Result {
        let [image, coordinates, sample] = first(args)?;
        let image = self.pointer(image)?;
        ensure!(matches!(self.types[image.ty].kind, Kind::Image(_)), "the pointer does not lead to an image");
        self.load(image)?;
        let descriptor = self.words.pop().expect("an image is one descriptor");
        let mut texel = self.begin(descriptor, ImageAction::Load)?;
        self.add_integer_coordinates(&mut texel, coordinates, Some(sample))?;
        texel.access.flags = (texel.access.flags - ImageFlags::READ_ONLY) | ImageFlags::VOLATILE;
        let (place, (_, ty)) = (Place::Texel(self.bindings.texels.len() as u32), self.pointer_type(dest.ty)?);
        self.bindings.texels.push(texel);
        let meaning = self.pointer_meaning(dest.ty, Pointer { ty, place, offset: 0, flags: AccessFlags::empty() });
        self.define(dest.id, meaning)
    }

    /// An atomic access through a texel pointer.
    pub fn access_texel(&mut self, index: u32, action: ImageAction, data: &[Value]) -> Option<Value> {
        let mut texel = self.bindings.texels[index as usize].clone();
        texel.access.action = action;
        match action {
            ImageAction::Load => Some(self.read_components(&texel, 1)[0]),
            ImageAction::Store => {
                self.write_texel(texel, data);
                None
            }
            _ => {
                texel.args.extend_from_slice(data);
                Some(self.emit_image(&texel, Type::Word))
            }
        }
    }

    fn op_sample(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        let ([image, coordinates], mut rest) = split(args)?;
        let gathers = matches!(op, Op::ImageGather | Op::ImageDrefGather);
        let (mut action, mut reference) = (if gathers { ImageAction::Gather(0) } else { ImageAction::Sample }, None);
        if !matches!(op, Op::ImageSampleExplicitLod | Op::ImageSampleProjExplicitLod) {
            let extra;
            ([extra], rest) = split(rest)?;
            match op {
                Op::ImageGather => action = ImageAction::Gather(self.constant(extra)?.min(3) as u8),
                _ => reference = Some(self.read_words(extra, Class::Float)?[0]),
            }
        }
        let mut texel = self.begin_sampling(image, action)?;
        let options = parse_options(&mut texel.access, rest)?;
        let axes = texel.access.dim.coordinates();
        let mut coordinates = self.read_words(coordinates, Class::Float)?;
        if matches!(op, Op::ImageSampleProjExplicitLod | Op::ImageSampleProjDrefExplicitLod) {
            let divisor = leading(&coordinates, axes + 1)?[axes];
            coordinates[..axes].iter_mut().chain(&mut reference).for_each(|x| *x = divide(&mut self.b, *x, divisor));
        }
        let layers = usize::from(texel.access.flags.contains(ImageFlags::ARRAYED));
        texel.args.extend_from_slice(leading(&coordinates, axes + layers)?);
        if !gathers {
            self.add_sampling_lod(&mut texel, &options)?;
        }
        texel.access.flags.set(ImageFlags::COMPARE, reference.is_some());
        texel.args.extend(reference);
        if let Some(offsets) = options.offsets {
            return self.gather_apart(dest, texel, offsets);
        }
        self.add_offset(&mut texel, options.offset)?;
        self.define_components(dest, &texel, if reference.is_some() && !gathers { 1 } else { 4 })
    }

    /// Each component comes from a gather of its own, whose last component is the texel at the offset itself.
    fn gather_apart(&mut self, dest: Dest, mut texel: Texel, offsets: u32) -> Result {
        let offsets = self.object(offsets)?;
        let (ty, gathers) = (&self.types[offsets.ty], matches!(texel.access.action, ImageAction::Gather(_)));
        ensure!(ty.words == 8 && ty.storable && !ty.has_bool, "the offsets are not four pairs of integers");
        ensure!(gathers && texel.access.dim == Dim::D2, "only a gather from a 2D image takes four offsets");
        texel.access.flags |= ImageFlags::OFFSET;
        let mut components = Components::new();
        for start in self.range(offsets).step_by(2) {
            let mut texel = texel.clone();
            texel.args.extend_from_slice(&self.words[start..start + 2]);
            let four = self.emit_image(&texel, Type::Tuple);
            components.push(self.b.extract(four, 3));
        }
        self.define_words(dest, texel_class(texel.access), &components)
    }

    fn op_query(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        let ([image], rest) = split(args)?;
        let action = match op {
            Op::ImageQueryLevels => ImageAction::Levels,
            Op::ImageQuerySamples => ImageAction::Samples,
            _ => ImageAction::Size,
        };
        let descriptor = self.handles(image)?[0];
        let mut query = self.begin(descriptor, action)?;
        if op == Op::ImageQuerySizeLod {
            self.add_level(&mut query, Some(first::<1>(rest)?[0]))?;
        }
        let answer = if action == ImageAction::Size {
            let axes = if query.access.dim == Dim::Cube { 2 } else { query.access.dim.coordinates() };
            self.read_components(&query, axes + usize::from(query.access.flags.contains(ImageFlags::ARRAYED)))
        } else {
            Components::from_iter([self.emit_image(&query, Type::Word)])
        };
        self.define_words(dest, Class::Unsigned, &answer)
    }

    /// The descriptors of an image, a sampler or a sampled image.
    fn handles(&mut self, id: u32) -> Result<&[Value]> {
        let object = self.object(id)?;
        let is_handle = matches!(self.types[object.ty].kind, Kind::Image(_) | Kind::Sampler | Kind::SampledImage(_));
        ensure!(is_handle, "%{id} is neither an image nor a sampler");
        Ok(&self.words[self.range(object)])
    }

    fn resource(&self, descriptor: Value) -> Result<triskel_ir::Resource> {
        match self.b.shader().op(descriptor) {
            triskel_ir::Op::Descriptor(resource) => Ok(resource),
            _ => Err(invalid!("an image or a sampler is undefined")),
        }
    }

    fn begin(&mut self, descriptor: Value, action: ImageAction) -> Result<Texel> {
        let image = self.bindings.images[self.resource(descriptor)?];
        let Some((image, dim)) = image.and_then(|image| Some((image, image.dim?))) else {
            return Err(invalid!("the operand is not an image"));
        };
        let (texel, format, flags) = (image.texel, image.format, image.flags);
        let access = ImageAccess { action, dim, lod: Lod::Base, texel, format, flags };
        let needs_storage = matches!(action, ImageAction::Load | ImageAction::Store);
        ensure!(access.is_query() || needs_storage == image.storage, "the image is not declared for this use");
        Ok(Texel { access, args: SmallVec::from_slice(&[descriptor]) })
    }

    fn begin_sampling(&mut self, id: u32, action: ImageAction) -> Result<Texel> {
        let &[image, sampler] = self.handles(id)? else { return Err(invalid!("%{id} is not a sampled image")) };
        let mut texel = self.begin(image, action)?;
        let kind = self.b.shader().interface.resources[self.resource(sampler)?].kind;
        ensure!(kind == ResourceKind::Sampler, "%{id} has no sampler");
        let filterable = match texel.access.dim {
            Dim::D2 | Dim::Cube => !texel.access.flags.contains(ImageFlags::MULTISAMPLED),
            Dim::D1 | Dim::D3 => action == ImageAction::Sample,
            Dim::Buffer => false,
        };
        ensure!(filterable, "such an image cannot be sampled so");
        texel.args.push(sampler);
        Ok(texel)
    }

    /// Begins a fetch, a read or a write.
    fn address_texel(&mut self, image: u32, action: ImageAction, coordinates: u32, options: &[u32]) -> Result<Texel> {
        let descriptor = self.handles(image)?[0];
        let mut texel = self.begin(descriptor, action)?;
        let options = parse_options(&mut texel.access, options)?;
        self.add_integer_coordinates(&mut texel, coordinates, options.sample)?;
        self.add_level(&mut texel, options.lod)?;
        if let Some(offset) = options.offset {
            let (offset, axes) = (self.read_words(offset, Class::Signed)?, texel.access.dim.coordinates());
            for (coordinate, &offset) in texel.args[1..].iter_mut().zip(leading(&offset, axes)?) {
                *coordinate = self.b.iadd(*coordinate, offset);
            }
        }
        Ok(texel)
    }

    fn add_integer_coordinates(&mut self, texel: &mut Texel, coordinates: u32, sample: Option<u32>) -> Result {
        let ImageAccess { dim, flags, .. } = texel.access;
        let count = dim.coordinates() + usize::from(flags.contains(ImageFlags::ARRAYED) && dim != Dim::Cube);
        texel.args.extend_from_slice(leading(&self.read_words(coordinates, Class::Signed)?, count)?);
        if flags.contains(ImageFlags::MULTISAMPLED) {
            texel.args.push(self.index(sample.ok_or_else(|| invalid!("the sample is missing"))?)?);
        }
        Ok(())
    }

    fn add_level(&mut self, texel: &mut Texel, level: Option<u32>) -> Result {
        let Some(level) = level.map(|id| self.index(id)).transpose()? else { return Ok(()) };
        if self.b.shader().constant(level) != Some(0) {
            let has_levels = texel.access.dim != Dim::Buffer && !texel.access.flags.contains(ImageFlags::MULTISAMPLED);
            ensure!(
                has_levels && !matches!(texel.access.action, ImageAction::Load | ImageAction::Store),
                "no level can be given"
            );
            texel.access.lod = Lod::Explicit;
            texel.args.push(level);
        }
        Ok(())
    }

    fn add_sampling_lod(&mut self, texel: &mut Texel, options: &Options) -> Result {
        let (lod, ids, count) = match options {
            Options { lod: Some(lod), .. } => (Lod::Explicit, std::slice::from_ref(lod), 1),
            Options { gradients: Some(gradients), .. } => {
                (Lod::Gradients, &gradients[..], texel.access.dim.coordinates())
            }
            _ => return Err(invalid!("neither a level of detail nor gradients are given")),
        };
        texel.access.lod = lod;
        for &id in ids {
            texel.args.extend_from_slice(leading(&self.read_words(id, Class::Float)?, count)?);
        }
        Ok(())
    }

    fn add_offset(&mut self, texel: &mut Texel, offset: Option<u32>) -> Result {
        let Some(offset) = offset.map(|id| self.read_words(id, Class::Signed)).transpose()? else { return Ok(()) };
        ensure!(texel.access.dim != Dim::Cube, "a cube takes no offset");
        if offset.iter().any(|&axis| self.b.shader().constant(axis) != Some(0)) {
            texel.access.flags |= ImageFlags::OFFSET;
            texel.args.extend_from_slice(leading(&offset, texel.access.dim.coordinates())?);
        }
        Ok(())
    }

    fn emit_image(&mut self, texel: &Texel, ty: Type) -> Value {
        self.b.emit(triskel_ir::Op::Image(texel.access), ty, &texel.args)
    }

    fn read_components(&mut self, texel: &Texel, count: usize) -> Components {
        let tuple = self.emit_image(texel, Type::Tuple);
        (0..count as u8).map(|index| self.b.extract(tuple, index)).collect()
    }

    /// The result takes as many of the components as its type has.
    fn define_components(&mut self, dest: Dest, texel: &Texel, available: usize) -> Result {
        let components = self.read_components(texel, self.number_type(dest.ty)?.1.min(available));
        self.define_words(dest, texel_class(texel.access), &components)
    }

    fn write_texel(&mut self, mut texel: Texel, data: &[Value]) {
        texel.access.flags.remove(ImageFlags::READ_ONLY);
        texel.args.extend(data.iter().copied().chain(std::iter::repeat(self.b.constant(0))).take(4));
        self.emit_image(&texel, Type::Void);
    }
}

fn texel_class(access: ImageAccess) -> Class {
    match access.texel {
        TexelType::Float => Class::Float,
        TexelType::Signed => Class::Signed,
        TexelType::Unsigned => Class::Unsigned,
    }
}

/// A vector may be longer than an image needs.
fn leading(components: &[Value], count: usize) -> Result<&[Value]> {
    components
        .get(..count)
        .ok_or_else(|| invalid!("an operand has fewer than the {count} components that the image needs"))
}

/// Applies the options that change the access itself, and gives the others.
fn parse_options(access: &mut ImageAccess, operands: &[u32]) -> Result<Options> {
    let Some((&mask, ids)) = operands.split_first() else { return Ok(Options::default()) };
    let (mask, mut ids, mut options) = (Mask::from_bits_retain(mask), ids.iter().copied(), Options::default());
    let mut next = || ids.next().ok_or_else(|| invalid!("too few operands"));
    for option in mask.iter() {
        match option {
            Mask::LOD => options.lod = Some(next()?),
            Mask::GRAD => options.gradients = Some([next()?, next()?]),
            Mask::CONST_OFFSET | Mask::OFFSET => options.offset = Some(next()?),
            Mask::CONST_OFFSETS => options.offsets = Some(next()?),
            Mask::SAMPLE => options.sample = Some(next()?),
            Mask::MAKE_TEXEL_AVAILABLE | Mask::MAKE_TEXEL_VISIBLE | Mask::VOLATILE_TEXEL => {
                if matches!(access.action, ImageAction::Load | ImageAction::Store) {
                    access.flags = (access.flags - ImageFlags::READ_ONLY) | ImageFlags::VOLATILE;
                }
            }
            Mask::SIGN_EXTEND => access.texel = TexelType::Signed,
            Mask::ZERO_EXTEND => access.texel = TexelType::Unsigned,
            Mask::NON_PRIVATE_TEXEL | Mask::NONTEMPORAL => {}
            _ => return Err(unsupported!("the image operand {option:?}")),
        }
    }
    Ok(options)
}
