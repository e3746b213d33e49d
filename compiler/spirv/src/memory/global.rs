//! The variables outside of the functions. Each gets its binding or its memory when the entry point first uses it.

use super::pointer::sum;
use super::{Address, Buffer, Place, Pointer};
use crate::control::counted_loop;
use crate::decorations::{Decorations, Marks};
use crate::error::Result;
use crate::image::Texel;
use crate::limits;
use crate::module::{Instruction, split};
use crate::translator::{Dest, Translator};
use crate::types::{ImageType, Kind, TypeId};
use crate::values::Meaning;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;
use spirv::{BuiltIn, StorageClass};
use std::rc::Rc;
use triskel_ir::{
    Access, AccessFlags, Barrier, Binding, Builder, Builtin, Dim, ImageFlags, LoopHint, Memories, Op, Resource,
    ResourceKind, Scope, Space, Type, Value,
};

#[derive(Default)]
pub(crate) struct Bindings {
    /// The type of each image, with the flags that its variable's decorations add.
    pub images: SecondaryMap<Resource, Option<ImageType>>,
    pub texels: Vec<Texel>,
    /// The sets and bindings of the variables through which something may be written.
    writable: FxHashSet<(Option<u32>, Option<u32>)>,
    /// The workgroup variables that start as zeros.
    zeroed: FxHashSet<u32>,
    /// Whether the workgroup variables are blocks, which lie over each other as their decorations say.
    shared_blocks: bool,
    /// All that a tagged pointer may lead to, once one has been followed.
    storage_buffers: Option<Rc<[Resource]>>,
}

impl Translator<'_> {
    pub fn declare_variable(&mut self, dest: Dest, args: &[u32]) -> Result {
        let ([_class], initializer) = split(args)?;
        let (class, ty) = self.pointer_type(dest.ty)?;
        match class {
            StorageClass::Private if !initializer.is_empty() => return self.op_private_variable(dest, args),
            StorageClass::Workgroup => {
                self.bindings.zeroed.extend(initializer.first().map(|_| dest.id));
                self.bindings.shared_blocks |= self.types.is_block(ty);
            }
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                let decorations = self.module.decorations.of(dest.id);
                let members = self.types.members(self.types.without_arrays(ty).0);
                let read_only =
                    members.iter().take_while(|member| member.flags.contains(AccessFlags::READ_ONLY)).count();
                if !decorations.marks.contains(Marks::NON_WRITABLE) && read_only < members.len().max(1) {
                    self.bindings.writable.insert((decorations.set, decorations.binding));
                }
                self.spend(read_only)?;
            }
            _ => {}
        }
        self.define(dest.id, Meaning::Unused(dest.ty))
    }

    #[cold]
    pub fn use_global(&mut self, id: u32, pointer_type: TypeId) -> Result<Meaning> {
        let (class, ty) = self.pointer_type(pointer_type)?;
        let meaning = if class == StorageClass::Private {
            self.private_variable(pointer_type, None)?
        } else {
            let pointer = self.place_global(class, ty, self.module.decorations.of(id))?;
            self.pointer_meaning(pointer_type, pointer)
        };
        self.define_global(id, meaning)?;
        Ok(meaning)
    }

    /// Whether types in this storage class lie as if they had no decorations.
    pub(super) fn ignores_layout(&self, class: StorageClass) -> bool {
        class == StorageClass::Workgroup && !self.bindings.shared_blocks
    }

    fn place_global(&mut self, class: StorageClass, ty: TypeId, decorations: &Decorations) -> Result<Pointer> {
        let ty = if self.ignores_layout(class) { self.types.undecorated(ty)? } else { ty };
        let (space, offset) = match class {
            StorageClass::Workgroup => (Space::Shared, self.allocate_shared(ty)?),
            StorageClass::PushConstant => (Space::Push, 0),
            StorageClass::Input => {
                let builtin = decorations.builtin.and_then(BuiltIn::from_u32);
                return self.builtin_variable(ty, builtin.ok_or_else(|| invalid!("an input is not a built-in"))?);
            }
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                return self.bind(class, ty, decorations);
            }
            _ => return Err(unsupported!("a variable in the storage class {class:?}")),
        };
        let address = Address::start(space, Buffer::None, self.b.constant(0), true);
        Ok(Pointer { ty, place: Place::Memory(address), offset, flags: AccessFlags::empty() })
    }

    fn allocate_shared(&mut self, ty: TypeId) -> Result<u32> {
        let (bytes, align) = (self.types[ty].bytes, self.types[ty].align);
        let used = &mut self.b.interface_mut().shared_bytes;
        let offset = match self.types.is_block(ty) {
            true => 0,
            // More alignment than the type needs lets neighbouring accesses merge.
            false if bytes % 16 == 0 => used.next_multiple_of(16),
            false => used.next_multiple_of(align.max(4)),
        };
        limits::SHARED_BYTES.check(offset.saturating_add(bytes) as usize)?;
        *used = (offset + bytes).next_multiple_of(4).max(*used);
        Ok(offset)
    }

    fn bind(&mut self, class: StorageClass, ty: TypeId, decorations: &Decorations) -> Result<Pointer> {
        let (Some(set), Some(binding)) = (decorations.set, decorations.binding) else {
            return Err(invalid!("a resource has no descriptor set or no binding"));
        };
        let (element, count) = self.types.without_arrays(ty);
        let binding = |kind| Binding { set, binding, kind, count };
        let aliased = decorations.marks.contains(Marks::ALIASED) || self.is_written_by_another(element, decorations);
        let flags = decorations.access_flags();
        let place = match (class, self.types[element].kind) {
            (StorageClass::UniformConstant, Kind::Sampler) => {
                Place::Handles(self.add_resource(binding(ResourceKind::Sampler))?, None)
            }
            (StorageClass::UniformConstant, kind @ (Kind::Image(mut image) | Kind::SampledImage(mut image))) => {
                let volatile = image.storage && flags.contains(AccessFlags::VOLATILE);
                let read_only = !image.storage || (flags == AccessFlags::READ_ONLY && !aliased);
                image.flags.set(ImageFlags::VOLATILE, volatile);
                image.flags.set(ImageFlags::READ_ONLY, read_only);
                let resource = self.add_resource(binding(image_kind(image)?))?;
                self.bindings.images[resource] = Some(image);
                if matches!(kind, Kind::SampledImage(_)) && image.dim != Some(Dim::Buffer) {
                    self.add_resource(binding(ResourceKind::Sampler))?;
                }
                Place::Handles(resource, None)
            }
            (StorageClass::Uniform | StorageClass::StorageBuffer, Kind::Struct { marks, .. }) => {
                let (kind, space) = if class == StorageClass::Uniform && !marks.contains(Marks::BUFFER_BLOCK) {
                    (ResourceKind::UniformBuffer, Space::Uniform)
                } else {
                    (ResourceKind::StorageBuffer, Space::Storage)
                };
                let buffer = Buffer::Known(self.add_buffer(binding(kind))?);
                let start = Address::start(space, buffer, self.b.constant(0), aliased);
                Place::Memory(Address { array_of_buffers: element != ty, ..start })
            }
            _ => return Err(invalid!("a resource's type does not suit its storage class")),
        };
        Ok(Pointer { ty, place, offset: 0, flags })
    }

    /// Whether a variable that is read-only as a whole shares its binding with one that is not.
    fn is_written_by_another(&self, ty: TypeId, decorations: &Decorations) -> bool {
        let read_only = decorations.marks.contains(Marks::NON_WRITABLE)
            || self.types.members(ty).iter().all(|member| member.flags.contains(AccessFlags::READ_ONLY));
        read_only && self.bindings.writable.contains(&(decorations.set, decorations.binding))
    }

    /// Variables that view one buffer as different types share its resource.
    fn add_buffer(&mut self, binding: Binding) -> Result<Resource> {
        let resources = &self.b.shader().interface.resources;
        let (known, searched) = (resources.iter().find(|(_, known)| **known == binding), resources.len());
        let resource = known.map(|(resource, _)| resource);
        self.spend(searched)?;
        resource.map_or_else(|| self.add_resource(binding), Ok)
    }

    fn add_resource(&mut self, binding: Binding) -> Result<Resource> {
        let resources = &mut self.b.interface_mut().resources;
        limits::RESOURCES.check(resources.len() + 1)?;
        Ok(resources.push(binding))
    }

    /// A constant element is kept within the binding.
    pub(super) fn descriptor(&mut self, resource: Resource, mut element: Value) -> Value {
        let count = self.b.shader().interface.resources[resource].count;
        if count == 1 || (count > 1 && self.b.shader().constant(element).is_some_and(|element| element >= count)) {
            element = self.b.constant(0);
        }
        self.b.emit(Op::Descriptor(resource), Type::Descriptor, &[element])
    }

    /// Pushes the descriptors of an image, a sampler, the two combined, or an array of those.
    pub(super) fn load_handles(&mut self, pointer: Pointer, resource: Resource, element: Option<Value>) -> Result {
        let (ty, count) = self.types.without_arrays(pointer.ty);
        // The sampler's resource follows the image's. A texel buffer has no sampler, and is never asked for one.
        let sampler = match self.types[ty].kind {
            Kind::SampledImage(ImageType { dim: Some(Dim::Buffer), .. }) => Some(resource),
            Kind::SampledImage(_) => Some(Resource::new(resource.index() + 1)),
            _ => None,
        };
        for index in 0..count {
            let element = sum(&mut self.b, element, pointer.offset.wrapping_add(index));
            for resource in [Some(resource), sampler].into_iter().flatten() {
                let descriptor = self.descriptor(resource, element);
                self.words.push(descriptor);
            }
        }
        Ok(())
    }

    pub(super) fn builtin(&mut self, builtin: BuiltIn, axis: u8) -> Result<Value> {
        let interface = &self.b.shader().interface;
        let subgroups = interface.invocations().div_ceil(self.config.subgroup_size);
        let native = match (builtin, interface.workgroup_size.get(usize::from(axis)).copied()) {
            (BuiltIn::LocalInvocationId, Some(1)) | (BuiltIn::DeviceIndex, _) => return Ok(self.b.constant(0)),
            (BuiltIn::LocalInvocationId, Some(_)) => Builtin::LocalInvocationId(axis),
            (BuiltIn::GlobalInvocationId, Some(1)) | (BuiltIn::WorkgroupId, Some(_)) => Builtin::WorkgroupId(axis),
            (BuiltIn::GlobalInvocationId, Some(_)) => Builtin::GlobalInvocationId(axis),
            (BuiltIn::NumWorkgroups, Some(_)) => Builtin::NumWorkgroups(axis),
            (BuiltIn::WorkgroupSize, Some(size)) => return Ok(self.b.constant(size)),
            (BuiltIn::LocalInvocationIndex, _) => Builtin::LocalInvocationIndex,
            (BuiltIn::SubgroupSize, _) => return Ok(self.b.constant(self.config.subgroup_size)),
            (BuiltIn::NumSubgroups, _) => return Ok(self.b.constant(subgroups)),
            (BuiltIn::SubgroupId, _) if subgroups == 1 => return Ok(self.b.constant(0)),
            (BuiltIn::SubgroupId, _) => Builtin::SubgroupId,
            (BuiltIn::SubgroupLocalInvocationId, _) => Builtin::SubgroupInvocationId,
            _ => return self.lane_mask(builtin, axis),
        };
        Ok(self.b.emit(Op::Builtin(native), Type::Word, &[]))
    }

    /// Places the variables that start as zeros first, and has the invocations clear them together, 16 bytes at a time.
    pub fn zero_workgroup_memory(&mut self) -> Result {
        if self.bindings.zeroed.is_empty() {
            return Ok(());
        }
        for id in self.mentioned_pointers()? {
            if self.bindings.zeroed.contains(&id) {
                self.operand(id)?;
            }
        }
        let bytes = self.b.shader().interface.shared_bytes.next_multiple_of(16);
        self.b.interface_mut().shared_bytes = bytes;
        if bytes > 0 {
            clear_shared(&mut self.b, bytes);
        }
        Ok(())
    }

    /// Every storage buffer that the entry point mentions.
    pub(super) fn storage_buffers(&mut self) -> Result<Rc<[Resource]>> {
        if let Some(known) = &self.bindings.storage_buffers {
            return Ok(Rc::clone(known));
        }
        for id in self.mentioned_pointers()? {
            if let Ok(Meaning::Unused(ty)) = self.meaning(id)
                && self.pointer_type(ty)?.0 == StorageClass::StorageBuffer
            {
                self.use_global(id, ty)?;
            }
        }
        let resources = self.b.shader().interface.resources.iter();
        let buffers = resources.filter(|(_, binding)| binding.kind == ResourceKind::StorageBuffer);
        Ok(Rc::clone(self.bindings.storage_buffers.insert(buffers.map(|(resource, _)| resource).collect())))
    }

    /// The operands that may be pointers, in the entry point and all that it calls, whether or not they can run.
    fn mentioned_pointers(&self) -> Result<Vec<u32>> {
        let (module, mut ids) = (self.module, Vec::new());
        let (mut seen, mut waiting) = (vec![false; module.functions.len()], vec![self.main]);
        while let Some(id) = waiting.pop() {
            let index = module.function(id)?;
            if std::mem::replace(&mut seen[index], true) {
                continue;
            }
            for block in &module.blocks[module.functions[index].blocks.clone()] {
                let mut at = block.start as usize;
                while at <= block.terminator as usize {
                    let inst = module.instruction(at)?;
                    ids.extend(pointer_operands(inst));
                    waiting.extend(inst.operands.get(2).filter(|_| inst.op == spirv::Op::FunctionCall));
                    at = inst.end();
                }
            }
        }
        Ok(ids)
    }
}

fn pointer_operands(inst: Instruction<'_>) -> &[u32] {
    use spirv::Op::*;
    let all = inst.operands.len();
    let range = match inst.op {
        Store | CopyMemory => 0..2,
        AtomicStore | ReturnValue => 0..1,
        Load | AccessChain | InBoundsAccessChain | PtrAccessChain | ArrayLength | CopyObject => 2..3,
        Select | Phi | FunctionCall | PtrEqual | PtrNotEqual | PtrDiff | CompositeConstruct | Variable => 2..all,
        ExtInst => 4..all,
        op if (AtomicLoad as u32..=AtomicXor as u32).contains(&(op as u32)) => 2..3,
        _ => 0..0,
    };
    inst.operands.get(range).unwrap_or_default()
}

fn image_kind(image: ImageType) -> Result<ResourceKind> {
    match (image.dim, image.storage) {
        (None, _) => Err(invalid!("a compute shader has no input attachments")),
        (Some(Dim::Buffer), true) => Ok(ResourceKind::StorageTexelBuffer),
        (Some(Dim::Buffer), false) => Ok(ResourceKind::UniformTexelBuffer),
        (_, true) => Ok(ResourceKind::StorageImage),
        (_, false) => Ok(ResourceKind::SampledImage),
    }
}

/// A counted loop over the rounds in which every invocation has work, then the rest, then a barrier.
fn clear_shared(b: &mut Builder, bytes: u32) {
    let round = 16 * b.shader().interface.invocations();
    let whole_rounds = bytes / round * round;
    let zero = b.constant(0);
    let index = b.emit(Op::Builtin(Builtin::LocalInvocationIndex), Type::Word, &[]);
    let own = b.shl(index, 4u32);
    let clear = |b: &mut Builder, start: Value| {
        let (access, offset) = (Access { count: 4, align: 16, ..Access::word(Space::Shared) }, b.iadd(own, start));
        b.emit(Op::Store(access), Type::Void, &[zero, offset, zero, zero, zero, zero]);
    };
    if whole_rounds > 0 {
        counted_loop(b, whole_rounds, round, LoopHint::None, clear);
    }
    if whole_rounds < bytes {
        let (inside, after, start) = (b.label(), b.label(), b.constant(whole_rounds));
        let has_work = b.ult(own, bytes - whole_rounds);
        b.branch(has_work, inside, after);
        b.bind(inside);
        clear(b, start);
        b.bind(after);
    }
    let barrier = Barrier { execution: Scope::Workgroup, visibility: Scope::Workgroup, memories: Memories::SHARED };
    b.emit(Op::Barrier(barrier), Type::Void, &[]);
}
