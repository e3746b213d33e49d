//! The sizes past which a module is refused. `docs/spirv.md` lists them for users.

use crate::error::Result;

pub(crate) struct Limit {
    pub most: usize,
    what: &'static str,
}

pub(crate) const MODULE_WORDS: Limit = Limit { most: 1 << 24, what: "words in a module" };
pub(crate) const ID_BOUND: Limit = Limit { most: 1 << 22, what: "ids" };
pub(crate) const TYPES: Limit = Limit { most: 1 << 18, what: "types" };
pub(crate) const TYPE_DEPTH: Limit = Limit { most: 256, what: "levels in a type" };
pub(crate) const LOOP_DEPTH: Limit = Limit { most: 1024, what: "nested loops" };
pub(crate) const CALL_DEPTH: Limit = Limit { most: 1024, what: "nested calls" };
pub(crate) const EDGES: Limit = Limit { most: 1 << 15, what: "branches to one place" };
pub(crate) const COMPOSITE_WORDS: Limit = Limit { most: 1 << 18, what: "words in a value or a private variable" };
pub(crate) const SHARED_BYTES: Limit = Limit { most: 1 << 20, what: "bytes of workgroup memory" };
pub(crate) const INVOCATIONS: Limit = Limit { most: 1 << 16, what: "invocations in a workgroup" };
pub(crate) const RESOURCES: Limit = Limit { most: 1 << 12, what: "bindings" };
pub(crate) const STEPS: Limit = Limit { most: 1 << 24, what: "steps of work after inlining" };
pub(crate) const INSTRUCTIONS: Limit = Limit { most: 1 << 21, what: "scalar instructions after inlining" };

impl Limit {
    #[inline]
    pub fn check(&self, count: usize) -> Result {
        if count <= self.most { Ok(()) } else { Err(unsupported!("more than {} {}", self.most, self.what)) }
    }
}
