//! Image descriptors, and the instructions that need no sampler.

use super::sampling;
use super::texels::Data;
use super::transfer::{AtomicOperands, Global, Transfer};
use crate::Job;
use crate::shader::{Broken, Unit, Wave, broken, lanes_of, not_emulated, step::rows};
use std::rc::Rc;
use triskel_amd::descriptors::{self, ImageType};
use triskel_amd::{
    Generation,
    formats::TexelFormat,
    isa::*,
    tiling::{Layout, Tiling},
};
use triskel_emu::{Span, Unmapped};
use triskel_gpu::format::{Format as Channels, Numeric, Texel};

/// A decoded image descriptor.
pub struct Texture<'a> {
    pub descriptor: descriptors::Image,
    pub format: Channels,
    pub size: [u32; 3],
    pub base_level: u32,
    pub last_level: u32,
    pub base_layer: u32,
    /// Of the view. A volume has one, unless its slices stand in for them.
    pub layers: u32,
    samples: u32,
    layout: Layout,
    base: u64,
    span: Span<'a>,
}

/// The descriptors that a worker has met lately.
#[derive(Default)]
pub struct Textures<'a>(Vec<([u8; 32], Rc<Texture<'a>>)>);

impl<'a> Textures<'a> {
    /// `None` for the null descriptor.
    fn get(&mut self, job: Job<'a>, words: [u8; 32]) -> Result<Option<Rc<Texture<'a>>>, Broken> {
        const KEPT: usize = 32;
        if let Some((_, texture)) = self.0.iter().find(|(known, _)| *known == words) {
            return Ok(Some(texture.clone()));
        }
        let descriptor = descriptors::Image::unpack(job.generation, &words)?;
        if descriptor.ty == ImageType::Null {
            return Ok(None);
        }
        let texture = Rc::new(Texture::new(job, descriptor)?);
        self.0.truncate(KEPT - 1);
        self.0.insert(0, (words, texture.clone()));
        Ok(Some(texture))
    }
}

impl<'a> Texture<'a> {
    fn new(job: Job<'a>, descriptor: descriptors::Image) -> Result<Texture<'a>, Broken> {
        let format = TexelFormat::from_image_code(job.generation, descriptor.format);
        let format = format.ok_or_else(|| not_emulated(format_args!("image format {}", descriptor.format)))?.texel;
        if descriptor.compressed {
            return Err(not_emulated("a compressed image (for RADV, set RADV_DEBUG=nodcc,nohiz,nofmask)"));
        }
        let surface = descriptor.surface(job.generation, format.bytes.into());
        let (base_level, last_level) =
            if surface.samples > 1 { (0, 0) } else { (descriptor.base_level, descriptor.last_level) };
        let layered = !matches!(descriptor.ty, ImageType::D1 | ImageType::D2 | ImageType::D2Msaa | ImageType::D3)
            || descriptor.sliced;
        let base_layer = if surface.volume && !descriptor.sliced { 0 } else { descriptor.base_layer };
        let layers = if layered { (descriptor.last_layer + 1).saturating_sub(base_layer) } else { 1 };
        let tiles = descriptor.tiling == Tiling::Linear || format.bytes.is_power_of_two();
        if base_level > last_level || last_level >= surface.levels || layers == 0 || !tiles {
            return Err(broken(Rule::Descriptor, "the image's levels, layers or tiling do not fit together"));
        }
        let (base, layout) = (descriptor.tiling.base(descriptor.address), surface.layout(job.generation));
        let (size, samples, span) = (surface.size, surface.samples, job.memory.span_at(base));
        Ok(Texture {
            descriptor,
            format,
            size,
            base_level,
            last_level,
            base_layer,
            layers,
            samples,
            layout,
            base,
            span,
        })
    }

    /// The address of a texel. `z` counts from the view's first layer.
    #[inline]
    fn address(&self, level: u32, [x, y, z]: [u32; 3]) -> u64 {
        self.base + self.layout.offset(level, [x, y, self.base_layer + z])
    }

    #[inline]
    pub fn fetch(&self, level: u32, position: [u32; 3]) -> Result<Texel, Unmapped> {
        self.read(self.address(level, position))
    }

    #[inline]
    fn read(&self, address: u64) -> Result<Texel, Unmapped> {
        Ok(self.format.unpack(self.span.read_texel(address, self.format.bytes)?))
    }

    /// The width, the height, and the depth or layers at a level of the view.
    #[inline]
    fn extent(&self, level: u32) -> Option<[u32; 3]> {
        let [width, height, depth] =
            self.size.map(|size| size.wrapping_shr(self.base_level.wrapping_add(level)).max(1));
        let is_volume = self.descriptor.ty == ImageType::D3 && !self.descriptor.sliced;
        (level <= self.last_level - self.base_level).then_some([
            width,
            height,
            if is_volume { depth } else { self.layers },
        ])
    }

    /// The address of a sample, if it is within the view.
    #[inline]
    fn locate(&self, level: u32, position: [u32; 3], sample: u32) -> Option<u64> {
        let extent = self.extent(level)?;
        let inside = (0..3).all(|axis| position[axis] < extent[axis]) && sample < self.samples;
        inside
            .then(|| self.address(self.base_level + level, position) + u64::from(sample) * u64::from(self.format.bytes))
    }

    /// What GFX9 makes of an instruction's addresses.
    fn dim(&self, has_layers: bool) -> Dim {
        let [single, array] = match self.descriptor.ty {
            ImageType::D1 | ImageType::D1Array => [Dim::D1, Dim::D1Array],
            ImageType::D2Msaa | ImageType::D2MsaaArray => [Dim::D2Msaa, Dim::D2MsaaArray],
            ImageType::D3 => [Dim::D3; 2],
            ImageType::Cube => [Dim::Cube; 2],
            _ => [Dim::D2, Dim::D2Array],
        };
        if has_layers { array } else { single }
    }
}

/// An image instruction that is being run, with the dimension that its addresses are for.
pub struct Request<'a> {
    pub instruction: &'a Instruction,
    pub dim: Dim,
    pub data: Data,
    /// The row of each address register.
    rows: [usize; 16],
}

impl<'a> Request<'a> {
    fn new(wave: &Wave, instruction: &'a Instruction, image: &Image, texture: &Texture) -> Result<Request<'a>, Broken> {
        let first = instruction.src[0];
        let mut dim = image.dim;
        if wave.isa.generation() == Generation::Gfx9 {
            // Only now is it known how many addresses there are.
            dim = texture.dim(dim.has_layers());
            let shaped = Instruction { extra: Extra::Image(Image::new(dim, image.dmask)), ..*instruction };
            let count = shaped.image_address_size(Generation::Gfx9);
            if rows::of(first) + count as usize > wave.rows.len() {
                return Err(broken(Rule::RegisterRange, format_args!("this image takes {count} addresses")));
            }
            wave.pending.check(&Registers::run(first, count), &Registers::default(), wave.exec(), None)?;
        }
        let mut rows = std::array::from_fn(|index| rows::of(first) + index);
        rows[1..]
            .iter_mut()
            .zip(image.scattered())
            .for_each(|(row, &vgpr)| *row = rows::of(Operand::vgpr(vgpr.into())));
        let data = Data { mask: image.dmask, in_halves: instruction.flags.contains(Flags::D16) };
        Ok(Request { instruction, dim, data, rows })
    }

    /// Value number `index` of those that start in address register `first`, and are words or halves.
    #[inline]
    pub fn address(&self, wave: &Wave, lane: usize, first: u32, index: u32, in_halves: bool) -> u32 {
        let word = |register: u32| wave.rows[self.rows[register as usize]].0[lane];
        if in_halves { word(first + index / 2) >> (index % 2 * 16) & 0xffff } else { word(first + index) }
    }

    /// The address of the texel that a lane names, if it is within the view.
    #[inline]
    fn locate(&self, wave: &Wave, lane: usize, texture: &Texture) -> Option<u64> {
        let at = |index: u32| self.address(wave, lane, 0, index, self.instruction.flags.contains(Flags::A16));
        let (position, sample) = match self.dim {
            Dim::D1 => ([at(0), 0, 0], 0),
            Dim::D1Array => ([at(0), 0, at(1)], 0),
            Dim::D2 => ([at(0), at(1), 0], 0),
            Dim::D3 | Dim::Cube | Dim::D2Array => ([at(0), at(1), at(2)], 0),
            Dim::D2Msaa => ([at(0), at(1), 0], at(2)),
            Dim::D2MsaaArray => ([at(0), at(1), at(2)], at(3)),
        };
        let has_level = matches!(self.instruction.op, Op::image_load_mip | Op::image_store_mip);
        texture.locate(if has_level { at(self.dim.coordinates()) } else { 0 }, position, sample)
    }
}

pub fn access(wave: &mut Wave, unit: &mut Unit, instruction: &Instruction) -> Result<(), Broken> {
    let Instruction { op, dst: [dst, _], src, .. } = *instruction;
    let (lanes, texture) = (wave.exec(), unit.textures.get(unit.job, wave.descriptor(src[2]))?);
    let (Some(texture), Some(image)) = (texture, instruction.image()) else {
        for word in (0..instruction.dst_size(wave.isa, 0)).filter(|_| dst.is_some()) {
            lanes_of(lanes).for_each(|lane| wave.vgpr_mut(dst.plus(word))[lane] = 0);
        }
        return Ok(());
    };
    let request = Request::new(wave, instruction, image, &texture)?;
    if let Some(mode) = instruction.sample_mode() {
        return sampling::sample(wave, unit, &request, mode, &texture);
    }
    let (format, swizzle) = (texture.format, texture.descriptor.swizzle);
    match op.access() {
        Access::Load(..) => lanes_of(lanes).try_for_each(|lane| {
            let texel = request.locate(wave, lane, &texture).map_or(Ok([0; 4]), |address| texture.read(address))?;
            request.data.put(wave, dst, lane, swizzle.apply(texel, format.one()), format.numeric);
            Ok(())
        }),
        Access::Store(..) => lanes_of(lanes).try_for_each(|lane| {
            let bits = format.pack(swizzle.undo(request.data.take(wave, src[1], lane, format.numeric)));
            let address = request.locate(wave, lane, &texture);
            Ok(address.map_or(Ok(()), |address| texture.span.write_texel(address, format.bytes, bits))?)
        }),
        Access::Atomic(kind) => {
            let operands = AtomicOperands::adjacent(kind, dst, src[1], instruction.src_size(wave.isa, 1));
            let whole = matches!((kind, image.dmask), (Atomic::CompareSwap, 3 | 15))
                || kind != Atomic::CompareSwap && matches!(image.dmask, 1 | 3);
            if !whole || format.bytes != if operands.is_wide { 8 } else { 4 } {
                return Err(broken(Rule::Descriptor, "an atomic's data must be one texel of 4 or 8 bytes"));
            }
            let (mut addresses, mut inside) = ([0; 64], 0);
            for (lane, address) in
                lanes_of(lanes).filter_map(|lane| Some((lane, request.locate(wave, lane, &texture)?)))
            {
                (addresses[lane], inside) = (address, inside | 1 << lane);
            }
            let mut global = Global { memory: unit.job.memory, span: texture.span };
            Transfer { addresses: &addresses, offset: 0, lanes: inside }.atomic(wave, &mut global, operands)
        }
        Access::None => {
            for lane in lanes_of(lanes) {
                let level = request.address(wave, lane, 0, 0, instruction.flags.contains(Flags::A16));
                let [width, height, depth] = texture.extent(level).unwrap_or_default();
                let height = if request.dim == Dim::D1Array { depth } else { height };
                request.data.put(
                    wave,
                    dst,
                    lane,
                    [width, height, depth, texture.last_level - texture.base_level + 1],
                    Numeric::Uint,
                );
            }
            Ok(())
        }
    }
}
