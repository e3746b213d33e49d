//! Where texels are in memory. The driver lays images out with this, and the emulator finds them with it.

/// A tile has this many texels on a side.
const TILE: u32 = 16;
/// Surfaces, their slices and linear rows start at multiples of this.
pub const SURFACE_ALIGNMENT: u32 = 64;

triskel_gpu::field_enums! {
    enum Tiling {
        /// Tiles in row order. Within one, bit 2k of a texel's index is bit k of x xor y, and bit 2k + 1 that of y.
        Interleaved = 1,
        Linear,
    }
}

/// Each number's bits, moved to the even places.
const SPREAD: [u8; TILE as usize] = [0, 1, 4, 5, 16, 17, 20, 21, 64, 65, 68, 69, 80, 81, 84, 85];

impl Tiling {
    /// The bytes from one row of texels, or of tiles, to the next, and from one slice to the next.
    pub fn strides(self, [width, height]: [u32; 2], texel_bytes: u32) -> (u32, u64) {
        let (row, rows) = match self {
            Tiling::Interleaved => (width.next_multiple_of(TILE) * TILE * texel_bytes, height.div_ceil(TILE)),
            Tiling::Linear => ((width * texel_bytes).next_multiple_of(SURFACE_ALIGNMENT), height),
        };
        (row, u64::from(row) * u64::from(rows))
    }

    /// A texel's byte offset in its slice.
    #[inline]
    pub fn offset(self, [x, y]: [u32; 2], texel_bytes: u32, row_stride: i64) -> i64 {
        let (row, index) = match self {
            Tiling::Interleaved => {
                let spread = |value: u32| u32::from(SPREAD[(value % TILE) as usize]);
                (y / TILE, i64::from(x / TILE) * i64::from(TILE * TILE) + i64::from(spread(x ^ y) | spread(y) << 1))
            }
            Tiling::Linear => (y, x.into()),
        };
        i64::from(row) * row_stride + index * i64::from(texel_bytes)
    }
}
