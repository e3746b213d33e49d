//! The driver as applications see it.

#![expect(clippy::undocumented_unsafe_blocks, reason = "each unsafe block is a Vulkan call that obeys Vulkan's rules")]

mod backend;
mod cache;
mod cli;
mod descriptors;
mod dispatch;
mod images;
mod properties;
mod sync;
mod transfers;

/// Adds specialization constant 0 to one word per workgroup.
const ADD: &str = "
    layout(constant_id = 0) const uint ADDEND = 1;
    layout(binding = 0) buffer B { uint x[]; };
    void main() { x[gl_GlobalInvocationID.x] += ADDEND; }";

/// Bytes that do not repeat at any short distance.
fn pattern(length: usize) -> Vec<u8> {
    (0..length as u32).map(|index| (index.wrapping_mul(0x9E37_79B9) >> 24) as u8).collect()
}
