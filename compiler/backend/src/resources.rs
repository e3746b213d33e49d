//! What every target's lowering asks about descriptors.

use smallvec::SmallVec;
use std::ops::Range;
use triskel_compiler_api::v3d::Slot;
use triskel_compiler_api::{Error, Options};
use triskel_ir::{Builder, Dim, ImageAccess, ImageFlags, Op, Shader, Value};

/// Dynamic indexing costs code or a table entry for every element.
const MAX_DYNAMIC_DESCRIPTORS: u32 = 256;

/// The descriptors that an [`Op::Descriptor`] may be.
#[derive(Clone, Debug)]
pub struct Candidates {
    set: u32,
    binding: u32,
    elements: Range<u32>,
    /// Which of them it is, if there are several. It may be past the last.
    pub index: Option<Value>,
}

impl Candidates {
    /// A constant index past the array's end gives its last element. An array that is too long to index leaves an
    /// `error`, and gives its first.
    pub fn of(shader: &Shader, descriptor: Value, options: &Options, error: &mut Option<Error>) -> Candidates {
        let Op::Descriptor(resource) = shader.op(descriptor) else { unreachable!("descriptors pass through nothing") };
        let (declared, index) = (shader.interface.resources[resource], shader.args(descriptor)[0]);
        let (set, binding) = (declared.set, declared.binding);
        let bound = options.layout.as_ref().and_then(|layout| layout.count(set, binding));
        let count = [bound, Some(declared.count)].into_iter().flatten().filter(|&count| count > 0).min();
        let elements = match (shader.constant(index), count) {
            (Some(element), _) => {
                let element = element.min(count.unwrap_or(u32::MAX) - 1);
                element..element + 1
            }
            (None, Some(count @ ..=MAX_DYNAMIC_DESCRIPTORS)) => 0..count,
            (None, _) => {
                let limit =
                    format!("only arrays of up to {MAX_DYNAMIC_DESCRIPTORS} descriptors may be indexed dynamically");
                *error = Some(Error::Unsupported(format!("set {set}, binding {binding}: {limit}")));
                0..1
            }
        };
        Candidates { set, binding, index: (elements.len() > 1).then_some(index), elements }
    }

    /// There is at least one.
    pub fn slots(&self) -> impl ExactSizeIterator<Item = Slot> + use<> {
        let (set, binding) = (self.set, self.binding);
        self.elements.clone().map(move |element| Slot { set, binding, element })
    }

    pub fn only(&self) -> Option<Slot> {
        self.slots().next().filter(|_| self.index.is_none())
    }
}

/// The answer to a size query. `extent` gives the first level's size along an axis, or for `None` the layers, counting
/// each face of a cube.
pub fn image_size(
    b: &mut Builder,
    access: ImageAccess,
    level: Option<Value>,
    mut extent: impl FnMut(&mut Builder, Option<u8>) -> Value,
) -> SmallVec<[Value; 4]> {
    let axes = if access.dim == Dim::Cube { 2 } else { access.dim.coordinates() as u8 };
    let mut size: SmallVec<[Value; 4]> = (0..axes).map(|axis| extent(b, Some(axis))).collect();
    if let Some(level) = level.filter(|&level| b.shader().constant(level) != Some(0)) {
        for length in &mut size {
            let halved = b.ushr(*length, level);
            *length = b.umax(halved, 1u32);
        }
    }
    if access.flags.contains(ImageFlags::ARRAYED) {
        let layers = extent(b, None);
        // Exact for the 14-bit counts that there are.
        let sixths = b.umul24(layers, 0xaaabu32);
        size.push(if access.dim == Dim::Cube { b.ushr(sixths, 18u32) } else { layers });
    }
    size
}
