//! Where the levels and layers of an image are.
//!
//! A tiled image is made of blocks of 256 B, 4 KiB or 64 KiB. A *slab* is one layer of blocks with all its levels; the
//! smallest levels share one block, the *tail*. Descriptors hold no offsets, so the hardware derives all this, and
//! block sizes, level offsets and total sizes here are its own. The order of the texels within a block is not: a
//! driver cannot see that order as long as it reaches tiled images only through the GPU. Linear images are exact.

use crate::Generation;

triskel_gpu::field_enums! {
    /// A swizzle mode: the size of a block, then the order within it (Z for depth, standard, display or rotated).
    /// `T` and `X` modes also scramble addresses, with a key in the low bits of the base.
    enum Tiling {
        Linear, B256S, B256D, B256R, K4Z, K4S, K4D, K4R, K64Z, K64S, K64D, K64R,
        K64ZT = 16, K64ST, K64DT, K64RT, K4ZX, K4SX, K4DX, K4RX, K64ZX, K64SX, K64DX, K64RX,
    }
}

impl Tiling {
    /// The size of a block, which is also the alignment of an image.
    pub fn block_bytes(self) -> u64 {
        match self as u8 / 4 {
            0 => 256,
            1 | 5 => 4 << 10,
            _ => 64 << 10,
        }
    }

    /// A descriptor's address without the scrambling key.
    pub fn base(self, address: u64) -> u64 {
        if self as u8 >= Tiling::K64ZT as u8 { address & !(self.block_bytes() - 1) } else { address }
    }

    fn is_depth_order(self) -> bool {
        self != Tiling::Linear && (self as u8).is_multiple_of(4)
    }

    /// Whether a volume's blocks have several slices.
    fn is_thick(self, generation: Generation) -> bool {
        self.block_bytes() > 256 && generation.pick([0, 1], [1, 2]).contains(&(self as u8 % 4))
    }
}

pub const MAX_LEVELS: usize = 16;

/// All that the layout of an image depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Surface {
    pub tiling: Tiling,
    pub volume: bool,
    /// In elements, with a depth of 1 unless this is a volume.
    pub size: [u32; 3],
    pub levels: u32,
    pub samples: u32,
    /// A power of two up to 16, or 12 if linear.
    pub element_bytes: u32,
    /// The least number of elements in a row of an image with one level.
    pub pitch: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Level {
    offset: u64,
    /// The bytes from one row of blocks to the next.
    row_bytes: u64,
    /// The logarithm of the extent that the level has in each of its blocks.
    shape: [u32; 3],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    levels: [Level; MAX_LEVELS],
    /// The logarithm of a block's extent. A linear image's blocks are single elements.
    block: [u32; 3],
    block_bytes: u64,
    /// The bytes of all samples of an element.
    element_bytes: u64,
    slab_bytes: u64,
    pitch_field: u32,
}

impl Layout {
    /// The bytes of an image with this many layers, faces or slices.
    pub fn size(&self, layers: u32) -> u64 {
        self.slab_bytes * u64::from(layers.div_ceil(1 << self.block[2]))
    }

    /// Where an element's first sample is. `z` is its layer or slice.
    #[inline]
    pub fn offset(&self, level: u32, [x, y, z]: [u32; 3]) -> u64 {
        let Level { offset, row_bytes, shape } = self.levels[level as usize % MAX_LEVELS];
        let low = |value: u32, bits: u32| value & ((1 << bits) - 1);
        let within = (low(z, shape[2]) << shape[1] | low(y, shape[1])) << shape[0] | low(x, shape[0]);
        offset
            + u64::from(z >> self.block[2]) * self.slab_bytes
            + u64::from(y >> self.block[1]) * row_bytes
            + u64::from(x >> self.block[0]) * self.block_bytes
            + u64::from(within) * self.element_bytes
    }

    /// What GFX9's descriptor wants: one less than the width of a slab, or than its height if the levels add to that.
    pub fn pitch_field(&self) -> u32 {
        self.pitch_field
    }

    /// Puts the levels from `first` on in the block at `offset`, each with a quarter of the room of the one before.
    fn fill_tail(&mut self, first: usize, mut offset: u64, mut shape: [u32; 3]) {
        for level in &mut self.levels[first..] {
            *level = Level { offset, row_bytes: 0, shape };
            offset += self.element_bytes << shape.iter().sum::<u32>();
            shape = [shape[0].saturating_sub(1), shape[1].saturating_sub(1), shape[2]];
        }
    }
}

impl Surface {
    pub fn layout(&self, generation: Generation) -> Layout {
        let linear = self.tiling == Tiling::Linear;
        let element_bytes = u64::from(self.element_bytes * self.samples);
        let block = if linear { [0; 3] } else { self.block(generation, self.element_bytes) };
        let block_bytes = if linear { element_bytes } else { self.tiling.block_bytes() };
        let mut layout =
            Layout { levels: Default::default(), block, block_bytes, element_bytes, slab_bytes: 0, pitch_field: 0 };
        match generation {
            Generation::Gfx9 if linear => self.stack_rows(&mut layout),
            Generation::Gfx9 => self.pack_rectangle(&mut layout),
            Generation::Gfx10 => self.list_smallest_first(&mut layout),
        }
        layout
    }

    fn is_thick(&self, generation: Generation) -> bool {
        self.volume && self.tiling.is_thick(generation)
    }

    /// The bits of an element's place in its block go to the axes in turn.
    fn block(&self, generation: Generation, element_bytes: u32) -> [u32; 3] {
        let bits = self.tiling.block_bytes().ilog2().saturating_sub((element_bytes * self.samples).ilog2());
        if self.is_thick(generation) {
            // A kibibyte has its own shape, and larger blocks double it along z, y and x.
            let small = [[4, 3, 3], [3, 3, 3], [3, 3, 2], [3, 2, 2], [2, 2, 2]][element_bytes.ilog2() as usize];
            let more = self.tiling.block_bytes().ilog2() - 10;
            return [small[0] + more / 3, small[1] + (more + 1) / 3, small[2] + more.div_ceil(3)];
        }
        let width = if self.samples.ilog2().is_multiple_of(2) { bits.div_ceil(2) } else { bits / 2 };
        [width, bits - width, 0]
    }

    /// The logarithm of the largest extent that goes in the tail: half a block.
    fn tail(&self, generation: Generation, mut block: [u32; 3]) -> [u32; 3] {
        let axis = usize::from(self.is_thick(generation) && self.tiling.block_bytes() == 4 << 10);
        block[axis] = block[axis].saturating_sub(1);
        block
    }

    /// The blocks in a row of `width` elements. Linear rows are a multiple of 256 B.
    fn row_blocks(&self, layout: &Layout, width: u32) -> u32 {
        match self.tiling {
            Tiling::Linear => width.max(self.pitch).next_multiple_of(256 >> self.element_bytes.trailing_zeros()),
            _ => width.max(self.pitch).div_ceil(1 << layout.block[0]),
        }
    }

    /// GFX9, linear: every level has the pitch of the first, and lies below the one before.
    fn stack_rows(&self, layout: &mut Layout) {
        let pitch = self.row_blocks(layout, self.size[0]);
        let row_bytes = u64::from(pitch) * layout.block_bytes;
        let mut rows = 0;
        for (index, level) in layout.levels.iter_mut().enumerate().take(self.levels as usize) {
            *level = Level { offset: u64::from(rows) * row_bytes, row_bytes, shape: [0; 3] };
            rows += self.size[1].div_ceil(1 << index);
        }
        layout.slab_bytes = u64::from(rows) * row_bytes;
        layout.pitch_field = if self.levels > 1 { rows } else { pitch } - 1;
    }

    /// GFX9, tiled: the levels share a rectangle of blocks. Levels 1 and 3 lie across the longest axis from the level
    /// before, and the others along it.
    fn pack_rectangle(&self, layout: &mut Layout) {
        let (block, tail) = (layout.block, self.tail(Generation::Gfx9, layout.block));
        let depth = if self.is_thick(Generation::Gfx9) { self.size[2] } else { 1 };
        let extent = [self.size[0], self.size[1], depth];
        let first =
            [self.row_blocks(layout, extent[0]), extent[1].div_ceil(1 << block[1]), depth.div_ceil(1 << block[2])];
        let along = (0..3).rev().max_by_key(|&axis| first[axis]).unwrap_or(0);
        let across = usize::from(along != 1);

        let mut in_tail = self.levels > 1 && (0..3).all(|axis| extent[axis] <= 1 << tail[axis]);
        let (mut origins, mut blocks) = (vec![[0; 3]], first);
        while !in_tail && origins.len() < self.levels as usize {
            let mut origin = origins[origins.len() - 1];
            let axis = if matches!(origins.len(), 1 | 3) { across } else { along };
            origin[axis] += blocks[axis];
            origins.push(origin);
            in_tail = (0..3).all(|axis| blocks[axis] << block[axis] <= 2 << tail[axis]);
            blocks = blocks.map(|count| count.div_ceil(2));
        }
        let mut whole = first;
        if origins.len() > 1 {
            whole[across] += first[across].div_ceil(2).max(if origins.len() > 3 { 2 } else { 1 });
        }

        let row_bytes = u64::from(whole[0]) * layout.block_bytes;
        layout.slab_bytes = u64::from(whole[1]) * row_bytes;
        let reported = if self.levels > 1 { across } else { 0 };
        layout.pitch_field = (whole[reported] << block[reported]) - 1;
        for (level, origin) in layout.levels.iter_mut().zip(&origins) {
            let [x, y, z] = origin.map(u64::from);
            let offset = z * layout.slab_bytes + y * row_bytes + x * layout.block_bytes;
            *level = Level { offset, row_bytes, shape: block };
        }
        if in_tail {
            layout.fill_tail(origins.len() - 1, layout.levels[origins.len() - 1].offset, tail);
        }
    }

    /// GFX10: a slab has the tail, then each level from the smallest up.
    fn list_smallest_first(&self, layout: &mut Layout) {
        let generation = Generation::Gfx10;
        let extent = |level: u32| [0, 1].map(|axis| self.size[axis].div_ceil(1 << level));
        let block_bits = self.tiling.block_bytes().ilog2();
        let most_in_tail = match (self.is_thick(generation), block_bits) {
            (false, _) => block_bits - 4,
            (true, 12) => 5,
            (true, _) => 10,
        };
        let fits_tail = |&level: &u32| {
            // Small depth formats enter the tail together with 32-bit ones.
            let bytes = if self.tiling.is_depth_order() { self.element_bytes.max(4) } else { self.element_bytes };
            let limit = self.tail(generation, self.block(generation, bytes));
            self.levels - level <= most_in_tail && (0..2).all(|axis| extent(level)[axis] <= 1 << limit[axis])
        };
        let has_tail = self.levels > 1 && block_bits > 8;
        let first_in_tail = (0..self.levels).filter(|_| has_tail).find(fits_tail);
        if let Some(first) = first_in_tail {
            layout.fill_tail(first as usize, 0, self.tail(generation, layout.block));
            layout.slab_bytes = layout.block_bytes;
        }
        for level in (0..first_in_tail.unwrap_or(self.levels)).rev() {
            let [width, height] = extent(level);
            let row_bytes = u64::from(self.row_blocks(layout, width)) * layout.block_bytes;
            layout.levels[level as usize] = Level { offset: layout.slab_bytes, row_bytes, shape: layout.block };
            layout.slab_bytes += u64::from(height.div_ceil(1 << layout.block[1])) * row_bytes;
        }
    }
}
