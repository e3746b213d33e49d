//! Loads and stores of objects that have a layout in bytes, each as few and as wide as its alignment allows.

use super::pointer::{enter_member, sum, tag};
use super::{Address, Buffer, Place, Pointer};
use crate::arithmetic::{Class, as_word, repack};
use crate::error::Result;
use crate::module::first;
use crate::translator::{Dest, Translator};
use crate::types::{Kind, Scalar};
use crate::values::Object;
use arrayvec::ArrayVec;
use smallvec::SmallVec;
use spirv::StorageClass;
use triskel_ir::{Access, AccessFlags, Dim, ImageAction, ImageFlags, Op, Shader, Space, Type, Value};

/// The words that one instruction reads or writes.
type Words = ArrayVec<Value, 4>;

/// Numbers that lie side by side.
#[derive(Clone, Copy)]
struct Run {
    offset: u32,
    scalar: Scalar,
    count: u32,
    flags: AccessFlags,
}

type Runs = SmallVec<[Run; 4]>;

impl Translator<'_> {
    pub fn op_array_length(&mut self, dest: Dest, args: &[u32]) -> Result {
        let [block, member] = first(args)?;
        let mut pointer = self.pointer(block)?;
        let member = self.types.part(pointer.ty, member)?;
        enter_member(&mut pointer, member);
        let (Place::Memory(address), Kind::Array(array)) = (pointer.place, self.types[member.ty].kind) else {
            return Err(invalid!("the member is not an array in a buffer"));
        };
        ensure!(!matches!(address.buffer, Buffer::None), "the structure is not a bound buffer");
        let size = self.with_base(address, 1, |this, buffer| {
            Words::from_iter([this.b.emit(Op::BufferSize, Type::Word, &[buffer])])
        })?;
        let start = sum(&mut self.b, address.dynamic, pointer.offset);
        let end = self.b.umax(size[0], start);
        let bytes = self.b.isub(end, start);
        let length = self.b.udiv(bytes, array.stride);
        self.define_numbers(dest, Class::Unsigned, &[length.into()])
    }

    pub(super) fn load_memory(&mut self, pointer: Pointer, address: Address) -> Result {
        let mut runs = Runs::new();
        self.find_runs(pointer, &mut runs)?;
        for run in runs {
            let mut units = ArrayVec::<Value, 8>::new();
            let (address, unit) = run.plan(address);
            for (offset, access) in run.accesses(address, unit) {
                units.extend(self.access(address, offset, Op::Load(access), &[])?);
            }
            for word in repack(&mut self.b, &units, 8 * unit, run.scalar.bits()) {
                self.words.push(if run.scalar == Scalar::Bool { self.b.ine(word, 0u32) } else { word });
            }
        }
        Ok(())
    }

    pub(super) fn store_memory(&mut self, pointer: Pointer, address: Address, object: Object) -> Result {
        ensure!(!matches!(address.space, Space::Uniform | Space::Push), "the memory is read-only");
        let (mut runs, mut source) = (Runs::new(), self.range(object));
        self.find_runs(pointer, &mut runs)?;
        for run in runs {
            let words = source.by_ref().take(run.count as usize * run.scalar.words());
            let words: ArrayVec<Value, 8> = words.map(|word| as_word(&mut self.b, self.words[word])).collect();
            let (address, unit) = run.plan(address);
            let units = repack(&mut self.b, &words, run.scalar.bits(), 8 * unit);
            let mut units = &units[..];
            for (offset, mut access) in run.accesses(address, unit) {
                let data = units.split_off(..usize::from(access.count)).expect("the accesses add up to the run");
                access.flags.remove(AccessFlags::READ_ONLY);
                self.access(address, offset, Op::Store(access), data)?;
            }
        }
        Ok(())
    }

    /// Emits a load, a store or an atomic, and gives what it read.
    pub(super) fn access(&mut self, address: Address, offset: u32, mut op: Op, data: &[Value]) -> Result<Words> {
        let (bytes, results) = match op {
            Op::Load(access) => (access.bytes * access.count, access.count),
            Op::Store(access) => (access.bytes * access.count, 0),
            _ => (4, 1),
        };
        let robust = self.config.robust_buffer_access && !matches!(address.buffer, Buffer::None);
        let align = address.alignment_at(offset);
        if robust && let Op::Load(access) | Op::Store(access) = &mut op {
            (access.align, access.misalignment) = (align, 0);
        }
        let offset = sum(&mut self.b, address.dynamic, offset);
        self.with_base(address, results, |this, base| {
            let offset = if robust { this.keep_within(base, offset, bytes.into(), align.into()) } else { offset };
            let args: ArrayVec<Value, 6> = [base, offset].iter().chain(data).copied().collect();
            let ty = [Type::Void, Type::Word, Type::Tuple][usize::from(results.min(2))];
            let result = this.b.emit(op, ty, &args);
            (0..results).map(|index| if ty == Type::Tuple { this.b.extract(result, index) } else { result }).collect()
        })
    }

    /// One instruction per access: the limit is the same for all accesses of this size to the buffer.
    fn keep_within(&mut self, buffer: Value, offset: Value, bytes: u32, align: u32) -> Value {
        let size = self.b.emit(Op::BufferSize, Type::Word, &[buffer]);
        let size = self.b.umax(size, bytes);
        let last = self.b.isub(size, bytes);
        let limit = self.b.and(last, align.wrapping_neg());
        self.b.umin(offset, limit)
    }

    /// Emits `action` with the base of an address: once, or for each buffer that a tag may name.
    #[inline]
    fn with_base(
        &mut self,
        address: Address,
        results: u8,
        action: impl Fn(&mut Self, Value) -> Words,
    ) -> Result<Words> {
        self.spend(0)?;
        let base = match address.buffer {
            Buffer::None => address.base,
            Buffer::Known(resource) => self.descriptor(resource, address.base),
            Buffer::Tagged(tag) => return self.with_each_buffer(tag, address.base, results, &action),
        };
        Ok(action(self, base))
    }

    #[cold]
    fn with_each_buffer(
        &mut self,
        chosen: Value,
        element: Value,
        results: u8,
        action: &dyn Fn(&mut Self, Value) -> Words,
    ) -> Result<Words> {
        let buffers = self.storage_buffers()?;
        self.spend(buffers.len())?;
        let (variables, done) =
            (ArrayVec::<_, 4>::from_iter((0..results).map(|_| self.b.variable(Type::Word))), self.b.label());
        for &resource in buffers.iter() {
            let (here, elsewhere) = (self.b.label(), self.b.label());
            if Some(&resource) != buffers.last() {
                let is_chosen = self.b.ieq(chosen, tag(resource));
                self.b.branch(is_chosen, here, elsewhere);
            }
            self.b.bind(here);
            let descriptor = self.descriptor(resource, element);
            action(self, descriptor)
                .into_iter()
                .zip(&variables)
                .for_each(|(word, &variable)| self.b.set(variable, word));
            self.b.jump(done);
            self.b.bind(elsewhere);
        }
        self.b.bind(done);
        Ok(variables.into_iter().map(|variable| self.b.get(variable)).collect())
    }

    /// Lists an object's numbers in the order of its words.
    fn find_runs(&mut self, pointer: Pointer, runs: &mut Runs) -> Result {
        if let Place::Memory(Address { array_of_buffers: true, .. }) = pointer.place {
            return Err(unsupported!("loading or storing a whole array of buffers"));
        }
        let ty = &self.types[pointer.ty];
        let (scalar, count) = match (ty.kind, ty.numbers) {
            (Kind::Scalar { scalar, .. }, _) => (scalar, 1),
            (Kind::Vector(vector), Some((scalar, _))) if vector.stride == scalar.bytes() => (scalar, vector.length),
            (Kind::Pointer { class: StorageClass::PhysicalStorageBuffer, .. }, _) => (Scalar::Int(64), 1),
            (Kind::Vector(_) | Kind::Matrix(_) | Kind::Array(_) | Kind::Struct { .. }, _) if ty.storable => {
                let length = if ty.words == 0 { 0 } else { self.types.length(pointer.ty) };
                self.spend(length as usize)?;
                return (0..length).try_for_each(|index| {
                    let mut part = pointer;
                    enter_member(&mut part, self.types.part(pointer.ty, index)?);
                    self.find_runs(part, runs)
                });
            }
            _ => return Err(invalid!("the type has no size in memory")),
        };
        runs.push(Run { offset: pointer.offset, scalar, count, flags: pointer.flags });
        Ok(())
    }
}

impl Run {
    fn bytes(&self) -> u32 {
        self.count * self.scalar.bytes()
    }

    /// Gives the address with the alignment that every number has, and the bytes per component of the accesses.
    fn plan(&self, mut address: Address) -> (Address, u8) {
        address.promise_alignment(self.offset, self.scalar.bytes().min(4));
        (address, 1 << (self.bytes() | u32::from(address.alignment_at(self.offset)) | 4).trailing_zeros())
    }

    fn accesses(self, address: Address, unit: u8) -> impl Iterator<Item = (u32, Access)> {
        let flags = match address.space {
            Space::Uniform | Space::Push => AccessFlags::READ_ONLY,
            _ if address.aliased || self.flags.contains(AccessFlags::VOLATILE) => self.flags & AccessFlags::VOLATILE,
            _ => self.flags,
        };
        let widest = if unit == 4 { 16 } else { u32::from(unit) };
        (0..self.bytes()).step_by(widest as usize).map(move |done| {
            let (offset, count) = (self.offset.wrapping_add(done), (self.bytes() - done).min(widest) as u8 / unit);
            let (space, align, misalignment) = (address.space, address.align, address.misalignment_at(offset));
            (offset, Access { space, bytes: unit, count, align, misalignment, flags })
        })
    }
}

/// Marks the loads from buffers as read-only if the shader writes no buffer, and likewise for images.
pub(crate) fn infer_read_only(shader: &mut Shader) {
    let is_buffer = |space| matches!(space, Space::Storage | Space::Global);
    let (mut buffers_written, mut images_written) = (false, false);
    for inst in shader.insts.values() {
        match inst.op {
            Op::Store(Access { space, .. }) | Op::Atomic(_, space) => buffers_written |= is_buffer(space),
            Op::Image(image) if image.writes() && image.dim == Dim::Buffer => buffers_written = true,
            Op::Image(image) => images_written |= image.writes(),
            _ => {}
        }
    }
    for inst in shader.insts.values_mut() {
        match &mut inst.op {
            Op::Load(access) if !buffers_written && is_buffer(access.space) && access.flags.is_empty() => {
                access.flags = AccessFlags::READ_ONLY;
            }
            Op::Image(image) if image.action == ImageAction::Load && !image.flags.contains(ImageFlags::VOLATILE) => {
                let written = if image.dim == Dim::Buffer { buffers_written } else { images_written };
                image.flags |= if written { ImageFlags::empty() } else { ImageFlags::READ_ONLY };
            }
            _ => {}
        }
    }
}
