//! The shaders behind transfers: each invocation reads one texel and writes it.
//!
//! The push constants are four words for the source, four for the destination, then the box's width and height. An
//! image is a storage image of unsigned integers, at binding 0 as the source and 1 as the destination.

use ash::vk::{self, ImageType};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::io;
use std::sync::Arc;
use triskel_compiler::ir::{self, Access, AccessFlags, Builder, Builtin, Op, Space, Type, Value};
use triskel_compiler::ir::{Dim, ImageAccess, ImageAction, ImageFlags, ImageFormat, Lod, TexelType};
use triskel_compiler::{Binding, Options, ResourceKind};
use triskel_family::{Format, Shader};

pub const ROW_WORKGROUP: [u32; 3] = [64, 1, 1];
const BOX_WORKGROUP: [u32; 3] = [8, 8, 1];

const SOURCE: u32 = 0;
const DESTINATION: u32 = 1;
const SIZE: u32 = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub from: Kind,
    pub to: Kind,
    pub texel_bytes: u32,
    /// The box is one texel high.
    pub row: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Constant,
    Linear,
    Tiled(ImageType),
}

/// Compiled on first use.
#[derive(Default)]
pub struct TransferShaders(Mutex<FxHashMap<Key, Arc<Shader>>>);

impl TransferShaders {
    pub fn get(&self, model: triskel_gpu::Device, key: Key) -> io::Result<Arc<Shader>> {
        Ok(match self.0.lock().entry(key) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => {
                let program = triskel_compiler::compile_ir(model, &key.build(), &Options::default());
                place.insert(Arc::new(Shader::new(Arc::new(program.map_err(io::Error::other)?)))).clone()
            }
        })
    }
}

impl Key {
    /// The format through which images are seen.
    pub fn format(self) -> Format {
        let id = match self.texel_bytes {
            1 => vk::Format::R8_UINT,
            2 => vk::Format::R16_UINT,
            4 => vk::Format::R32_UINT,
            8 => vk::Format::R32G32_UINT,
            _ => vk::Format::R32G32B32A32_UINT,
        };
        Format::of(id).expect("the table has the unsigned formats")
    }

    fn words(self) -> u8 {
        self.texel_bytes.div_ceil(4) as u8
    }

    fn build(self) -> ir::Shader {
        let mut b = Builder::new();
        b.interface_mut().workgroup_size = if self.row { ROW_WORKGROUP } else { BOX_WORKGROUP };
        let at = [0, 1, 2].map(|axis| b.emit(Op::Builtin(Builtin::GlobalInvocationId(axis)), Type::Word, &[]));
        let [width, height, ..] = parameters(&mut b, SIZE);
        let (in_row, in_column) = (b.ult(at[0], width), b.ult(at[1], height));
        let inside = if self.row { in_row } else { b.band(in_row, in_column) };
        let (body, end) = (b.label(), b.label());
        b.branch(inside, body, end);
        b.bind(body);
        let texel = self.read(&mut b, at);
        self.write(&mut b, at, texel);
        b.bind(end);
        b.finish()
    }

    /// Words past the texel's are zero.
    fn read(self, b: &mut Builder, at: [Value; 3]) -> [Value; 4] {
        let loaded = match self.from {
            Kind::Constant => return parameters(b, SOURCE),
            Kind::Linear => {
                let address = self.address(b, SOURCE, at);
                let ty = if self.words() == 1 { Type::Word } else { Type::Tuple };
                b.emit(Op::Load(self.access(AccessFlags::READ_ONLY)), ty, &address)
            }
            Kind::Tiled(ty) => {
                let (access, operands) = self.texel(b, SOURCE, ty, ImageAction::Load, at);
                b.emit(Op::Image(access), Type::Tuple, &operands)
            }
        };
        [0, 1, 2, 3].map(|word| match b.shader().ty(loaded) {
            _ if word >= self.words() => b.constant(0),
            Type::Tuple => b.extract(loaded, word),
            _ => loaded,
        })
    }

    fn write(self, b: &mut Builder, at: [Value; 3], texel: [Value; 4]) {
        if let Kind::Tiled(ty) = self.to {
            let (access, operands) = self.texel(b, DESTINATION, ty, ImageAction::Store, at);
            b.emit(Op::Image(access), Type::Void, &[&operands, &texel[..]].concat());
        } else {
            let operands = [&self.address(b, DESTINATION, at), &texel[..self.words().into()]].concat();
            b.emit(Op::Store(self.access(AccessFlags::empty())), Type::Void, &operands);
        }
    }

    fn access(self, flags: AccessFlags) -> Access {
        let align = self.texel_bytes as u8;
        Access { space: Space::Global, bytes: align.min(4), count: self.words(), align, misalignment: 0, flags }
    }

    /// The high and low words.
    fn address(self, b: &mut Builder, side: u32, [x, y, z]: [Value; 3]) -> [Value; 2] {
        let [low, high, row_pitch, slice_pitch] = parameters(b, side);
        let (in_row, slice) = (b.imul(x, self.texel_bytes), b.imul(z, slice_pitch));
        let mut offset = b.iadd(in_row, slice);
        if !self.row {
            let row = b.imul(y, row_pitch);
            offset = b.iadd(offset, row);
        }
        [high, b.iadd(low, offset)]
    }

    /// The instruction that reaches a texel of an image, and its operands up to the data.
    fn texel(
        self,
        b: &mut Builder,
        side: u32,
        ty: ImageType,
        action: ImageAction,
        at: [Value; 3],
    ) -> (ImageAccess, Vec<Value>) {
        let binding = Binding { set: 0, binding: side, kind: ResourceKind::StorageImage, count: 1 };
        let (resource, element) = (b.interface_mut().resources.push(binding), b.constant(0));
        let image = b.emit(Op::Descriptor(resource), Type::Descriptor, &[element]);
        let origin = parameters(b, side);
        let [x, y, z] = [0, 1, 2].map(|axis| b.iadd(at[axis], origin[axis]));
        let (dim, flags, operands) = match ty {
            ImageType::TYPE_1D => (Dim::D1, ImageFlags::ARRAYED, vec![image, x, z]),
            ImageType::TYPE_2D => (Dim::D2, ImageFlags::ARRAYED, vec![image, x, y, z]),
            _ => (Dim::D3, ImageFlags::empty(), vec![image, x, y, z]),
        };
        let format = self.format().storage.unwrap_or(ImageFormat::Unknown);
        (ImageAccess { action, dim, lod: Lod::Base, texel: TexelType::Unsigned, format, flags }, operands)
    }
}

/// One group of four push constants.
fn parameters(b: &mut Builder, group: u32) -> [Value; 4] {
    [0, 4, 8, 12].map(|byte| {
        let place = [b.constant(0), b.constant(16 * group + byte)];
        b.emit(Op::Load(Access::word(Space::Push)), Type::Word, &place)
    })
}
