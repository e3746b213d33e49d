//! Where texels are in memory. The driver lays images out with this, and the emulated TMU finds them with it.
//!
//! A *utile* is 64 bytes of texels in raster order, and a *block* is 2x2 utiles. UIF stores blocks in columns four
//! wide. Sizes here count texels, or for a compressed format its compression blocks.

const UTILE_BYTES: u32 = 64;
const BLOCK_BYTES: u32 = 4 * UTILE_BYTES;
const COLUMN_BLOCKS: u32 = 4;
const PAGE_BYTES: u64 = 4096;
/// The rows of a UIF column that cover every memory bank once.
const BANK_ROWS: u32 = 32;
/// Neighbouring columns should start at least this many rows, a page and a half, apart in the banks.
const CLEAR_ROWS: u32 = 6;

triskel_gpu::field_enums! {
    enum Tiling {
        Raster,
        /// A single row or column of utiles.
        LinearTile,
        /// Blocks in raster order, one wide.
        BlockLinear1,
        BlockLinear2,
        Uif,
        /// UIF with the halves of each 32 rows exchanged in odd columns.
        UifXor,
    }
}

impl Tiling {
    pub fn is_uif(self) -> bool {
        matches!(self, Tiling::Uif | Tiling::UifXor)
    }
}

/// The base-2 logarithms of a utile's width and height.
#[inline]
fn utile_log2(texel_bytes: u32) -> [u32; 2] {
    let log2 = texel_bytes.trailing_zeros();
    [3 - log2 / 2, 3 - log2.div_ceil(2)]
}

/// The height of a block, in texels.
pub fn block_height(texel_bytes: u32) -> u32 {
    2 << utile_log2(texel_bytes)[1]
}

/// The layout of one 2D slice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Surface {
    pub tiling: Tiling,
    /// 1, 2, 4, 8 or 16, unless the tiling is raster.
    pub texel_bytes: u32,
    /// For raster, the bytes in a row; for UIF, the blocks down a column.
    pub stride: u32,
}

impl Surface {
    /// The byte offset of a texel. It wraps as the GPU's addresses do.
    #[inline(always)]
    pub fn offset(&self, x: u32, y: u32) -> u32 {
        if self.tiling == Tiling::Raster {
            return y.wrapping_mul(self.stride).wrapping_add(x.wrapping_mul(self.texel_bytes));
        }
        let [width, height] = utile_log2(self.texel_bytes);
        let in_utile = ((y & ((1 << height) - 1)) << width | x & ((1 << width) - 1)) * self.texel_bytes;
        let (utile_x, utile_y) = (x >> width, y >> height);
        let (block_x, block_y) = (utile_x / 2, utile_y / 2);
        let block = match self.tiling {
            Tiling::LinearTile => return (utile_x + utile_y) * UTILE_BYTES + in_utile,
            Tiling::BlockLinear1 => block_y + block_x,
            Tiling::BlockLinear2 => block_y * 2 + block_x,
            _ => {
                let column = block_x / COLUMN_BLOCKS;
                let flip = if self.tiling == Tiling::UifXor { column % 2 * BANK_ROWS / 2 } else { 0 };
                let row = column.wrapping_mul(self.stride).wrapping_add(block_y ^ flip);
                row.wrapping_mul(COLUMN_BLOCKS) + block_x % COLUMN_BLOCKS
            }
        };
        block.wrapping_mul(BLOCK_BYTES) + (utile_y % 2 * 2 + utile_x % 2) * UTILE_BYTES + in_utile
    }

    /// How many texels from `x` on lie side by side in memory.
    #[inline]
    pub fn run(&self, x: u32) -> u32 {
        match self.tiling {
            Tiling::Raster => u32::MAX,
            _ => {
                let width = 1 << utile_log2(self.texel_bytes)[0];
                width - x % width
            }
        }
    }
}

/// What decides the layout of a texture's levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Level 0's width, height and, if it is 3D, depth. With 4 samples, the first two are doubled.
    pub size: [u32; 3],
    pub levels: u32,
    pub texel_bytes: u32,
    /// Set for 1D textures and buffers. The TMU reads nothing else untiled.
    pub raster: bool,
    /// Makes level 0 UIF however small it is, as multisampled images need.
    pub force_uif: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Level {
    pub surface: Surface,
    /// Bytes from the start of the layer.
    pub offset: u64,
    /// Bytes between the slices of a 3D texture.
    pub slice_bytes: u64,
    /// The block rows added to each UIF column to spread the columns over the banks.
    pub pad: u32,
}

pub const MAX_LEVELS: usize = 16;

/// One layer of a texture. Its levels are stored smallest first, and end where level 0 starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MipChain {
    pub shape: Shape,
    levels: [Level; MAX_LEVELS],
}

impl MipChain {
    pub fn new(shape: Shape) -> MipChain {
        let mut levels = [Level::default(); MAX_LEVELS];
        let mut end = 0;
        for index in (0..shape.levels).rev() {
            let (level, bytes) = shape.level(index);
            levels[index as usize] = Level { offset: end, ..level };
            end += bytes;
        }
        let lead = levels[0].offset.next_multiple_of(shape.alignment()) - levels[0].offset;
        levels.iter_mut().for_each(|level| level.offset += lead);
        MipChain { shape, levels }
    }

    pub fn level(&self, index: u32) -> &Level {
        &self.levels[index as usize]
    }

    /// The size of a layer, which is also the distance between layers.
    pub fn layer_bytes(&self) -> u64 {
        let top = &self.levels[0];
        (top.offset + top.slice_bytes * u64::from(self.shape.size[2])).next_multiple_of(UTILE_BYTES.into())
    }
}

impl Shape {
    /// What the texture's address must be a multiple of.
    pub fn alignment(&self) -> u64 {
        if self.raster { UTILE_BYTES.into() } else { PAGE_BYTES }
    }

    /// A level's layout, and the room that all its slices take.
    fn level(&self, index: u32) -> (Level, u64) {
        // The small levels are sized as if level 1 were a power of two.
        let stored = |size: u32, from: u32| match index < from {
            true => (size >> index).max(1),
            false => ((size / 2).next_power_of_two() >> (index - 1)).max(1),
        };
        let (width, height, depth) = (stored(self.size[0], 2), stored(self.size[1], 2), stored(self.size[2], 1));
        let [utile_width, utile_height] = utile_log2(self.texel_bytes).map(|log2| 1 << log2);
        let (block_width, block_height) = (2 * utile_width, 2 * utile_height);
        let column_width = COLUMN_BLOCKS * block_width;

        let small = index > 0 || !self.force_uif;
        let (tiling, step_x, step_y) = match width {
            _ if self.raster => (Tiling::Raster, UTILE_BYTES / self.texel_bytes, 1),
            _ if small && (width <= utile_width || height <= utile_height) => {
                (Tiling::LinearTile, utile_width, utile_height)
            }
            _ if small && width <= block_width => (Tiling::BlockLinear1, block_width, block_height),
            _ if small && width <= 2 * block_width => (Tiling::BlockLinear2, 2 * block_width, block_height),
            _ => (Tiling::Uif, column_width, block_height),
        };
        let (width, steps) = (width.next_multiple_of(step_x), height.div_ceil(step_y));
        let pad = if tiling == Tiling::Uif { bank_padding(steps) } else { 0 };
        let rows = steps + pad;
        let (tiling, stride) = match tiling {
            Tiling::Raster => (tiling, width.wrapping_mul(self.texel_bytes)),
            Tiling::Uif if rows % BANK_ROWS == 0 => (Tiling::UifXor, rows),
            Tiling::Uif => (tiling, rows),
            _ => (tiling, 0),
        };

        let slice_bytes = u64::from(width) * u64::from(rows * step_y) * u64::from(self.texel_bytes);
        // If level 1 might use the XOR layout, it and all below it start on a page.
        let paged = index == 1 && width > column_width && rows * step_y > (BANK_ROWS - CLEAR_ROWS) * block_height;
        let bytes = (slice_bytes * u64::from(depth)).next_multiple_of(if paged { PAGE_BYTES } else { 1 });
        (
            Level { surface: Surface { tiling, texel_bytes: self.texel_bytes, stride }, offset: 0, slice_bytes, pad },
            bytes,
        )
    }
}

/// The rows that move a column's height clear of a multiple of the banks, or onto one so that XOR applies.
fn bank_padding(rows: u32) -> u32 {
    match rows % BANK_ROWS {
        over @ 1..CLEAR_ROWS if rows > BANK_ROWS => CLEAR_ROWS - over,
        over if over > BANK_ROWS - CLEAR_ROWS => BANK_ROWS - over,
        _ => 0,
    }
}
