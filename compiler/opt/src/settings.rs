//! A target's costs and limits.

/// Sizes count instructions. The defaults suit V3D.
#[derive(Clone, Debug)]
pub struct Settings {
    pub unroll: bool,
    pub hoist: bool,
    /// A local array stays in registers if no access chooses between more than this many words.
    pub indexing_threshold: u32,
    /// The most iterations of a loop that is unrolled without a hint.
    pub max_unroll: u32,
    /// How large an unrolled loop may get.
    pub unrolled_size: u32,
    /// The same for a loop that asks to be unrolled, or whose counter indexes a local array.
    pub eager_unrolled_size: u32,
    /// The most instructions that lanes may run in vain to save a branch.
    pub speculation: u32,
    /// The largest test that is copied to the end of its loop, to save the jump back to it.
    pub rotated_size: u32,
    /// Loop invariants are hoisted only while at most this many values stay alive all through the loop.
    pub registers: u32,
    /// Whether `UMul24` is cheaper than `IMul`.
    pub prefer_mul24: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            unroll: true,
            hoist: true,
            indexing_threshold: 4,
            max_unroll: 16,
            unrolled_size: 416,
            eager_unrolled_size: 8192,
            speculation: 32,
            rotated_size: 4,
            registers: 18,
            prefer_mul24: true,
        }
    }
}
