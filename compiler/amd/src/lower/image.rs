//! Turns image operations into lookups whose operands are in the hardware's order.

use super::Lowerer;
use crate::native::{self, Code, Lookup};
use crate::select::{buffer_atomic, image_atomic};
use smallvec::SmallVec;
use triskel_amd::isa::{self, Op::*, SampleMode};
use triskel_backend::resources::image_size;
use triskel_compiler_api::amd::Part;
use triskel_ir::{Builder, Dim, ImageAccess, ImageAction, ImageFlags, ImageOperands, Lod, Op, Type, Value};
use triskel_opt::{Lowered, expand};

type Values = SmallVec<[Value; 16]>;

impl Lowerer {
    pub fn image(&mut self, b: &mut Builder, access: ImageAccess, args: &[Value], used: u32) -> Lowered {
        let operands = access.operands(args);
        match access.action {
            ImageAction::Size => Lowered::Tuple(size(b, access, operands.image, operands.lod.first().copied())),
            ImageAction::Levels => Lowered::Value(native::query(b, Part::Levels, operands.image)),
            ImageAction::Samples => Lowered::Value(native::query(b, Part::Samples, operands.image)),
            _ => self.look_up(b, access, operands, used),
        }
    }

    fn look_up(&mut self, b: &mut Builder, access: ImageAccess, operands: ImageOperands, used: u32) -> Lowered {
        let (lookup, wanted) = shape(access, operands, used);
        let mut args: Values = [operands.image].into_iter().chain(operands.sampler).collect();
        let lookup = if access.has_sampler() {
            Lookup { variant: add_sample_addresses(b, access, operands, &mut args).variant(), ..lookup }
        } else {
            let level = operands.lod.first().copied().filter(|&level| b.shader().constant(level) != Some(0));
            add_texel_addresses(b, access, operands, &mut args);
            args.extend(level);
            match lookup.op {
                image_load if level.is_some() => Lookup { op: image_load_mip, ..lookup },
                image_store if level.is_some() => Lookup { op: image_store_mip, ..lookup },
                _ => lookup,
            }
        };
        // The value to store comes before the one to compare with.
        match operands.data {
            &[compared, stored] => args.extend([stored, compared]),
            data => args.extend_from_slice(&data[..lookup.data.into()]),
        }
        let number = self.lookups.iter().position(|&known| known == lookup).unwrap_or_else(|| {
            self.lookups.push(lookup);
            self.lookups.len() - 1
        });
        let op = Code::Lookup.op(number, Op::Image(access).effect(), access.writes());
        let ty = [Type::Void, Type::Word].get(usize::from(lookup.results)).copied().unwrap_or(Type::Tuple);
        let result = b.emit(op, ty, &args);
        let component = |index: u32| match wanted >> index & 1 {
            0 => b.undef(Type::Word),
            _ if ty == Type::Word => result,
            _ => b.extract(result, (wanted & ((1 << index) - 1)).count_ones() as u8),
        };
        match access.action {
            ImageAction::Store => Lowered::Gone,
            ImageAction::Atomic(_) => Lowered::Value(result),
            _ => Lowered::Tuple((0..4).map(component).collect()),
        }
    }
}

/// Also gives the components that come back.
fn shape(access: ImageAccess, operands: ImageOperands, used: u32) -> (Lookup, u32) {
    let buffer = access.dim == Dim::Buffer;
    let compares = access.flags.contains(ImageFlags::COMPARE);
    let used = (used & 0xf).max(1);
    let prefix = |count: u32| (1 << count) - 1;
    let stored = access.format.channels();
    let (op, dmask, wanted) = match access.action {
        ImageAction::Sample if compares => (image_sample, 1, 1),
        ImageAction::Sample => (image_sample, used, used),
        ImageAction::Gather(component) => (image_gather4, if compares { 1 } else { 1 << component }, 0xf),
        ImageAction::Store if buffer => {
            let ops = [store_format_x, store_format_xy, store_format_xyz, store_format_xyzw];
            (ops[stored as usize - 1], prefix(stored), 0)
        }
        ImageAction::Store => (image_store, prefix(stored), 0),
        ImageAction::Atomic(atomic) => {
            (if buffer { buffer_atomic(atomic) } else { image_atomic(atomic) }, prefix(operands.data.len() as u32), 1)
        }
        _ if buffer => {
            let ops = [load_format_x, load_format_xy, load_format_xyz, load_format_xyzw];
            (ops[used.ilog2() as usize], used, prefix(used.ilog2() + 1))
        }
        _ => (image_load, used, used),
    };
    let arrayed = access.flags.contains(ImageFlags::ARRAYED);
    let dim = match access.dim {
        Dim::Buffer => None,
        Dim::D3 => Some(isa::Dim::D3),
        Dim::Cube if access.has_sampler() => Some(isa::Dim::Cube),
        _ if operands.sample.is_some() => Some(if arrayed { isa::Dim::D2MsaaArray } else { isa::Dim::D2Msaa }),
        _ => Some(if arrayed || access.dim == Dim::Cube { isa::Dim::D2Array } else { isa::Dim::D2 }),
    };
    let lookup = Lookup {
        op,
        variant: 0,
        dim,
        dmask: dmask as u8,
        data: if access.writes() { dmask.count_ones() as u8 } else { 0 },
        results: wanted.count_ones() as u8,
        volatile: access.flags.contains(ImageFlags::VOLATILE),
    };
    (lookup, wanted)
}

fn size(b: &mut Builder, access: ImageAccess, image: Value, level: Option<Value>) -> SmallVec<[Value; 4]> {
    image_size(b, access, level, |b, axis| native::query(b, axis.map_or(Part::Layers, Part::Size), image))
}

fn add_texel_addresses(b: &mut Builder, access: ImageAccess, operands: ImageOperands, args: &mut Values) {
    for (axis, &coordinate) in operands.coordinates.iter().enumerate() {
        args.push(operands.offset.get(axis).map_or(coordinate, |&offset| b.iadd(coordinate, offset)));
    }
    args.extend((access.dim == Dim::D1).then(|| b.constant(0)));
    args.extend(operands.layer.into_iter().chain(operands.sample));
}

fn add_sample_addresses(
    b: &mut Builder,
    access: ImageAccess,
    operands: ImageOperands,
    args: &mut Values,
) -> SampleMode {
    let offsets = operands.offset.iter().rev().fold(b.constant(0), |higher, &offset| {
        let (higher, field) = (b.shl(higher, 8u32), b.and(offset, 0x3fu32));
        b.or(higher, field)
    });
    let offset = b.shader().constant(offsets) != Some(0);
    args.extend(offset.then_some(offsets).into_iter().chain(operands.reference));
    let level = match access.lod {
        Lod::Base => None,
        Lod::Explicit => Some(operands.lod[0]).filter(|&level| b.shader().constant(level) != Some(0)),
        // The hardware would need the gradients within the face.
        Lod::Gradients if access.dim == Dim::Cube => {
            let size = size(b, ImageAccess { flags: ImageFlags::empty(), ..access }, operands.image, None);
            Some(expand::gradient_lod(b, access.dim, operands.coordinates, operands.lod, &size))
        }
        Lod::Gradients => {
            for gradient in operands.lod.chunks(operands.coordinates.len()) {
                args.extend_from_slice(gradient);
                args.extend((access.dim == Dim::D1).then(|| b.float(0.0)));
            }
            None
        }
    };
    let layer = operands.layer.map(|layer| b.fround(layer));
    if access.dim == Dim::Cube {
        args.extend(project(b, access, operands, layer));
    } else {
        args.extend_from_slice(operands.coordinates);
        args.extend((access.dim == Dim::D1).then(|| b.float(0.5)).into_iter().chain(layer));
    }
    args.extend(level);
    let lod = match level {
        Some(_) => isa::Lod::Explicit,
        None if access.lod == Lod::Gradients => isa::Lod::Gradients,
        None => isa::Lod::Zero,
    };
    SampleMode { lod, compare: operands.reference.is_some(), offset }
}

/// From a direction to a place on a face, and the face plus eight times the layer.
fn project(b: &mut Builder, access: ImageAccess, operands: ImageOperands, layer: Option<Value>) -> [Value; 3] {
    let [major, s, t, face] =
        [v_cubema_f32, v_cubesc_f32, v_cubetc_f32, v_cubeid_f32].map(|op| native::alu(b, op, operands.coordinates));
    let major = b.fabs(major);
    let scale = b.frcp(major);
    let face = layer.map_or(face, |layer| {
        // The hardware clamps only the sum, which would pick another face.
        let cubes = size(b, access, operands.image, None)[2];
        let last = b.isub(cubes, 1u32);
        let (last, layer) = (b.utof(last), b.fmax(layer, 0f32));
        let layer = b.fmin(layer, last);
        b.fmuladd(layer, 8f32, face)
    });
    [b.fmuladd(s, scale, 1.5f32), b.fmuladd(t, scale, 1.5f32), face]
}
