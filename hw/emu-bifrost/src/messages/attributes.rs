//! Attributes, texel buffers and storage images: finding an element, and converting between it and registers.

use super::memory::{NOWHERE, Places};
use super::tables::{record, within};
use super::{Context, Request, by_value, order::Effect};
use crate::shader::{Lanes, lanes_in};
use crate::{broken, wild};
use half::f16;
use rustc_hash::FxHashMap;
use triskel_bifrost::descriptors::{Attribute, AttributeBuffer, BufferKind, ImageExtent};
use triskel_bifrost::isa::{self, Components, Conversion, Index, LANES, Op, RegisterType, Rule, Table, register_mask};
use triskel_bifrost::{formats::PixelFormat, tiling::Tiling};
use triskel_emu::{Fault, Unmapped};
use triskel_gpu::format::{Format, Numeric, Texel};

/// The descriptors that this worker has decoded.
pub type Cache = FxHashMap<(Table, u32), Elements>;

#[derive(Clone, Copy)]
pub struct Elements {
    attribute: Attribute,
    buffer: AttributeBuffer,
    image: Option<(Tiling, ImageExtent)>,
    format: Format,
}

pub fn texel_format(format: PixelFormat) -> Result<Format, Fault> {
    format.texel().ok_or_else(|| broken(Rule::Descriptor, format_args!("{format:?} is not emulated")))
}

impl Elements {
    fn read(context: &Context, table: Table, index: u32) -> Result<Elements, Fault> {
        let (memory, draw, state) = (context.job.memory, &context.tables.draw, &context.tables.state);
        let (attributes, buffers, index) = match table {
            Table::Attributes => {
                (draw.attributes, draw.attribute_buffers, within("attribute", index, state.attribute_count)?)
            }
            Table::Varyings => (draw.varyings, draw.varying_buffers, within("varying", index, state.varying_count)?),
        };
        let attribute = record(memory, attributes, index, Attribute::unpack)?;
        let buffer = record(memory, buffers, attribute.buffer.into(), AttributeBuffer::unpack)?;
        let extent = || match record(memory, buffers, u64::from(attribute.buffer) + 1, ImageExtent::unpack)? {
            extent if extent.kind == BufferKind::Continuation => Ok(extent),
            _ => Err(broken(Rule::Descriptor, "an image's buffer has no continuation")),
        };
        let image = match buffer.kind {
            BufferKind::Linear => None,
            BufferKind::LinearImage => Some((Tiling::Linear, extent()?)),
            BufferKind::TiledImage => Some((Tiling::Interleaved, extent()?)),
            BufferKind::Continuation => return Err(broken(Rule::Descriptor, "an attribute names a continuation")),
        };
        Ok(Elements { attribute, buffer, image, format: texel_format(attribute.format)? })
    }

    /// The offset in the buffer of what the first two sources name, if that is in range.
    fn offset(&self, first: u32, second: u32, offset_start: i32) -> Option<i64> {
        let Elements { attribute, buffer, .. } = self;
        let Some((tiling, extent)) = &self.image else {
            let element = first.wrapping_add_signed(if attribute.from_start { offset_start } else { 0 });
            let offset = (u64::from(element) * u64::from(buffer.stride)).checked_add_signed(attribute.offset.into())?;
            return (offset + u64::from(self.format.bytes) <= buffer.size.into()).then_some(offset as i64);
        };
        let [x, y, z] = [first & 0xffff, first >> 16, second];
        (x < extent.width && y < extent.height && z < extent.depth).then(|| {
            let slice = i64::from(z) * i64::from(extent.slice_stride) + i64::from(attribute.offset);
            slice + tiling.offset([x, y], buffer.stride, extent.row_stride.into())
        })
    }
}

impl Request<'_, '_> {
    /// Calls `visit` for each descriptor that the lanes name, with those lanes and their elements' places.
    fn elements(
        &mut self,
        visit: impl Fn(&mut Self, &Elements, u64, Places) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let (operation, table) = (self.send.operation, self.send.table);
        let is_immediate = matches!(operation.op, Op::LoadAttributeImmediate | Op::AttributeAddressImmediate);
        let indices =
            if is_immediate { Lanes::splat(operation.modifiers.get::<Index>().0.into()) } else { *self.source(2) };
        for (index, lanes) in by_value(&indices, self.active) {
            let warps = lanes.to_le_bytes().into_iter().zip(self.active.to_le_bytes());
            if let Some(warp) = warps.into_iter().position(|(own, active)| own != 0 && own != active) {
                return Err(broken(
                    Rule::UniformIndex,
                    format_args!("a warp has {:?}", &indices.0[warp * LANES..][..LANES]),
                ));
            }
            let elements = match self.context.attributes.get(&(table, index)) {
                Some(&elements) => elements,
                None => {
                    let elements = Elements::read(self.context, table, index)?;
                    *self.context.attributes.entry((table, index)).or_insert(elements)
                }
            };
            let mut places = Places { addresses: Lanes::splat(0), lanes: 0 };
            let (first, second, start) = (self.source(0), self.source(1), self.context.tables.draw.offset_start);
            for lane in lanes_in(lanes) {
                let Some(offset) = elements.offset(first.0[lane], second.0[lane], start) else { continue };
                let (address, len) =
                    (elements.buffer.address.wrapping_add_signed(offset), elements.format.bytes.into());
                places.addresses.0[lane] = address.try_into().map_err(|_| wild(Unmapped { address, len }))?;
                places.lanes |= 1 << lane;
            }
            visit(self, &elements, lanes, places)?;
        }
        Ok(())
    }

    fn register_type(&self, memory: &Format) -> RegisterType {
        match (self.send.operation.modifiers.get(), memory.numeric) {
            (isa::Format::S32, _) | (isa::Format::Auto, Numeric::Sint) => RegisterType::I32,
            (isa::Format::U32, _) | (isa::Format::Auto, Numeric::Uint) => RegisterType::U32,
            (isa::Format::F32 | isa::Format::Auto, _) => RegisterType::F32,
            (isa::Format::F16, _) => RegisterType::F16,
            (isa::Format::S16, _) => RegisterType::I16,
            (isa::Format::U16, _) => RegisterType::U16,
        }
    }

    fn components(&self) -> usize {
        self.send.operation.modifiers.get::<Components>().0.into()
    }

    /// Lanes without a place read a texel of zero bits.
    fn load_texels(
        &mut self,
        lanes: u64,
        mut places: Places,
        format: &Format,
        registers: RegisterType,
    ) -> Result<(), Fault> {
        let (components, bytes) = (self.components(), format.bytes);
        let put = |request: &mut Self, lane, bits| {
            request.put(lane, to_registers(format.unpack(bits), format, registers), components, registers.is_16_bit());
        };
        self.in_order(&places, bytes.into(), Effect::Read)?;
        lanes_in(lanes & !places.lanes).for_each(|lane| put(self, lane, 0));
        while let Some((span, lanes)) = self.next_buffer(&mut places, bytes.into())? {
            for lane in lanes_in(lanes) {
                put(self, lane, span.read_texel(places.addresses.0[lane].into(), bytes)?);
            }
        }
        Ok(())
    }

    fn store_texels(&mut self, mut places: Places, format: &Format, registers: RegisterType) -> Result<(), Fault> {
        self.in_order(&places, format.bytes.into(), Effect::Write)?;
        while let Some((span, lanes)) = self.next_buffer(&mut places, format.bytes.into())? {
            for lane in lanes_in(lanes) {
                let mut texel = [0, 0, 0, format.one()];
                for (component, value) in texel.iter_mut().enumerate().take(self.components()) {
                    let word = match registers.is_16_bit() {
                        true => self.staging(component / 2).0[lane] >> (component % 2 * 16),
                        false => self.staging(component).0[lane],
                    };
                    *value = from_register(word, format, registers);
                }
                span.write_texel(places.addresses.0[lane].into(), format.bytes, format.pack(texel))?;
            }
        }
        Ok(())
    }

    /// The checker cannot count the staging registers of a message whose descriptor is in a register.
    pub(super) fn require_staging(&self, count: usize) -> Result<(), Fault> {
        let (first, count) = (self.send.first_staging, count as u8);
        match (register_mask(first, count) & self.context.launch.registers()).count_ones() == count.into() {
            true => Ok(()),
            false => Err(broken(Rule::RegisterRange, format_args!("it stages {count} registers from r{first}"))),
        }
    }
}

pub fn load(request: &mut Request) -> Result<(), Fault> {
    request.elements(|request, Elements { format, .. }, lanes, places| {
        request.load_texels(lanes, places, format, request.register_type(format))
    })
}

pub fn address(request: &mut Request) -> Result<(), Fault> {
    request.elements(|request, elements, lanes, places| {
        let conversion =
            Conversion { memory: elements.attribute.format, registers: request.register_type(&elements.format) };
        let word = u32::from_le_bytes(conversion.pack());
        for lane in lanes_in(lanes) {
            let high = if places.lanes >> lane & 1 != 0 { 0 } else { NOWHERE };
            request.put(lane, [places.addresses.0[lane], high, word, 0], 3, false);
        }
        Ok(())
    })
}

pub fn convert(request: &mut Request) -> Result<(), Fault> {
    let words = *request.source(2);
    for (word, lanes) in by_value(&words, request.active) {
        let conversion =
            Conversion::unpack(&word.to_le_bytes()).map_err(|reserved| broken(Rule::Descriptor, reserved))?;
        let (format, registers) = (texel_format(conversion.memory)?, conversion.registers);
        let places = request.global(lanes, format.bytes.into())?;
        match request.send.operation.op {
            Op::LoadConvert => request.load_texels(lanes, places, &format, registers)?,
            _ => request.store_texels(places, &format, registers)?,
        }
    }
    Ok(())
}

/// Integers become floats if the registers ask for that. Otherwise only the width changes.
pub fn to_registers(texel: Texel, memory: &Format, registers: RegisterType) -> Texel {
    let float = |value: u32| match memory.numeric {
        Numeric::Uint => value as f32,
        Numeric::Sint => value as i32 as f32,
        _ => f32::from_bits(value),
    };
    match registers {
        RegisterType::F32 => texel.map(|value| float(value).to_bits()),
        RegisterType::F16 => texel.map(|value| f16::from_f32(float(value)).to_bits().into()),
        _ => texel,
    }
}

fn from_register(word: u32, memory: &Format, registers: RegisterType) -> u32 {
    let float = match registers {
        RegisterType::F32 => f32::from_bits(word),
        RegisterType::F16 => f16::from_bits(word as u16).to_f32(),
        RegisterType::I16 => return word as i16 as u32,
        RegisterType::U16 => return word & 0xffff,
        RegisterType::I32 | RegisterType::U32 => return word,
    };
    match memory.numeric {
        Numeric::Uint => float as u32,
        Numeric::Sint => float as i32 as u32,
        _ => float.to_bits(),
    }
}
