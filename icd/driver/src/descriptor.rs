//! Descriptor sets. They live in host memory; a family copies what a shader uses when it encodes a dispatch.
//!
//! A set keeps its descriptors in one array and the bytes of its inline uniform blocks in another, both in binding
//! order, so an update that runs past the end of a binding goes on in the next, as Vulkan asks.

use ash::vk::DescriptorType as Type;
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;
use triskel_family::{BufferRange, Descriptor, SamplerState};

pub(crate) const MAX_SETS: usize = 16;
/// An inline uniform block counts its bytes against this.
pub(crate) const MAX_SET_DESCRIPTORS: u32 = 1 << 20;

pub struct BindingInfo {
    pub number: u32,
    pub ty: Type,
    /// Elements, or an inline uniform block's bytes.
    pub count: u32,
    /// Empty unless they are immutable.
    pub samplers: Vec<Arc<SamplerState>>,
}

struct Binding {
    info: BindingInfo,
    /// Into the set's descriptors, or its inline bytes.
    start: usize,
    /// Into the dynamic offsets that the set is bound with.
    first_offset: Option<usize>,
}

#[derive(Default)]
pub struct SetLayout {
    bindings: Vec<Binding>,
    descriptors: usize,
    inline_bytes: usize,
    dynamic_offsets: usize,
}

impl SetLayout {
    /// `None` if a set of this layout would be too large.
    pub fn new(mut bindings: Vec<BindingInfo>) -> Option<SetLayout> {
        if bindings.iter().map(|info| u64::from(info.count)).sum::<u64>() > MAX_SET_DESCRIPTORS.into() {
            return None;
        }
        bindings.sort_by_key(|info| info.number);
        let mut layout = SetLayout::default();
        for info in bindings {
            let take = |total: &mut usize| std::mem::replace(total, *total + info.count as usize);
            let inline = info.ty == Type::INLINE_UNIFORM_BLOCK;
            let start = take(if inline { &mut layout.inline_bytes } else { &mut layout.descriptors });
            let dynamic = matches!(info.ty, Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC);
            let first_offset = dynamic.then(|| take(&mut layout.dynamic_offsets));
            layout.bindings.push(Binding { info, start, first_offset });
        }
        Some(layout)
    }

    /// The number and the array length of each binding that has any elements, in order.
    pub(crate) fn arrays(&self) -> impl Iterator<Item = (u32, u32)> {
        let used = self.bindings.iter().map(|binding| &binding.info).filter(|info| info.count > 0);
        used.map(|info| (info.number, if info.ty == Type::INLINE_UNIFORM_BLOCK { 1 } else { info.count }))
    }

    fn binding(&self, number: u32) -> Option<&Binding> {
        let index = self.bindings.binary_search_by_key(&number, |binding| binding.info.number).ok()?;
        Some(&self.bindings[index])
    }
}

#[derive(Clone, Copy)]
pub struct Position {
    pub binding: u32,
    /// Or a byte of an inline uniform block.
    pub element: u32,
}

pub struct DescriptorSet {
    layout: Arc<SetLayout>,
    descriptors: Mutex<Vec<Descriptor>>,
    inline: Mutex<Vec<u8>>,
}

impl DescriptorSet {
    pub fn new(layout: Arc<SetLayout>) -> DescriptorSet {
        let mut descriptors = vec![Descriptor::Empty; layout.descriptors];
        for binding in &layout.bindings {
            for (element, sampler) in binding.info.samplers.iter().enumerate() {
                descriptors[binding.start + element] =
                    Descriptor::Image { texture: None, sampler: Some(sampler.clone()) };
            }
        }
        DescriptorSet { descriptors: descriptors.into(), inline: vec![0; layout.inline_bytes].into(), layout }
    }

    pub fn has_immutable_samplers(&self, at: Position) -> bool {
        !self.updated(at).info.samplers.is_empty()
    }

    /// Immutable samplers stay as they are.
    pub fn write(&self, at: Position, new: impl ExactSizeIterator<Item = Descriptor>) {
        let keep_samplers = self.has_immutable_samplers(at);
        for (slot, new) in self.descriptors.lock()[self.span(at, new.len())].iter_mut().zip(new) {
            match (slot, new) {
                (Descriptor::Image { texture, .. }, Descriptor::Image { texture: new, .. }) if keep_samplers => {
                    *texture = new
                }
                (_, _) if keep_samplers => {}
                (slot, new) => *slot = new,
            }
        }
    }

    pub fn write_inline(&self, at: Position, bytes: &[u8]) {
        self.inline.lock()[self.span(at, bytes.len())].copy_from_slice(bytes);
    }

    /// `source` may be this set.
    pub fn copy(&self, to: Position, source: &DescriptorSet, from: Position, count: u32) {
        let span = source.span(from, count as usize);
        if source.updated(from).info.ty == Type::INLINE_UNIFORM_BLOCK {
            let bytes = source.inline.lock()[span].to_vec();
            self.write_inline(to, &bytes);
        } else {
            let descriptors = source.descriptors.lock()[span].to_vec();
            self.write(to, descriptors.into_iter());
        }
    }

    fn updated(&self, at: Position) -> &Binding {
        self.layout.binding(at.binding).expect("an update names a binding of the set's layout")
    }

    fn span(&self, at: Position, count: usize) -> Range<usize> {
        let start = self.updated(at).start + at.element as usize;
        start..start + count
    }
}

/// A set with the dynamic offsets that it was bound with.
pub struct BoundSet {
    set: Arc<DescriptorSet>,
    offsets: Box<[u32]>,
}

impl BoundSet {
    /// Takes as many offsets as the set needs.
    pub(crate) fn new(set: &Arc<DescriptorSet>, offsets: &mut &[u32]) -> BoundSet {
        BoundSet {
            set: set.clone(),
            offsets: offsets.split_off(..set.layout.dynamic_offsets).unwrap_or_default().into(),
        }
    }

    pub(crate) fn descriptor(&self, binding: u32, element: u32) -> Option<Descriptor> {
        let binding = self.set.layout.binding(binding).filter(|binding| element < binding.info.count)?;
        if binding.info.ty == Type::INLINE_UNIFORM_BLOCK {
            return Some(Descriptor::Inline(
                self.set.inline.lock()[binding.start..][..binding.info.count as usize].into(),
            ));
        }
        let mut descriptor = self.set.descriptors.lock()[binding.start + element as usize].clone();
        if let (Descriptor::Buffer(BufferRange { address, .. }), Some(first)) = (&mut descriptor, binding.first_offset)
        {
            *address += u64::from(*self.offsets.get(first + element as usize)?);
        }
        Some(descriptor)
    }
}
