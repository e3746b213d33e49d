//! Jobs, which stand in chains in GPU memory, and what a compute job points to. All are aligned to 64 bytes.

use crate::THREADS_PER_CORE;
use triskel_gpu::{field_enums, layout, layout::bits};

pub const ALIGNMENT: u64 = 64;

/// Values of [`JobHeader::status`]. It must be zero when a job is submitted.
pub const STATUS_DONE: u32 = 1;
pub const STATUS_FAULT: u32 = 0x40;

field_enums! {
    enum JobKind {
        /// What a job holds until another one fills it in.
        NotStarted,
        Null,
        WriteValue,
        CacheFlush,
        Compute,
        Vertex,
        Tiler = 7,
        Fragment = 9,
        IndexedVertex,
    }

    enum ValueKind {
        Zero = 3,
        Bits8,
        Bits16,
        Bits32,
        Bits64,
    }

    enum RegisterCount {
        All,
        /// Full occupancy.
        Half = 2,
    }
}

layout! {
    /// The payload follows it.
    struct JobHeader[32] {
        status: u32 = bits(0, 32),
        /// Must be set.
        wide_pointers: bool = bits(128, 1),
        kind: JobKind = bits(129, 7),
        /// It waits for all the jobs before it.
        barrier: bool = bits(136, 1),
        /// The next job is not read until this one is done, as it must be if this one writes it.
        suppress_prefetch: bool = bits(139, 1),
        /// From 1 up, and unique in the chain.
        index: u32 = bits(144, 16),
        /// The indices of earlier jobs to wait for, or zero.
        first_dependency: u32 = bits(160, 16),
        second_dependency: u32 = bits(176, 16),
        next: u64 = bits(192, 64),
    }

    struct WriteValue[24] {
        address: u64 = bits(0, 64),
        kind: ValueKind = bits(64, 32),
        value: u64 = bits(128, 64),
    }

    /// A compute job's payload. A [`Draw`] follows it. Fill it with [`Compute::new`].
    struct Compute[32] {
        /// The workgroup's sizes and then the workgroup counts, each less one, at the shifts below.
        sizes: u32 = bits(0, 32),
        size_y_shift: u32 = bits(32, 5),
        size_z_shift: u32 = bits(37, 5),
        count_x_shift: u32 = bits(42, 6),
        count_y_shift: u32 = bits(48, 6),
        count_z_shift: u32 = bits(54, 6),
        /// Must equal `count_x_shift` for barriers to work.
        thread_group_split: u32 = bits(60, 4),
        /// How the job is cut up among the cores.
        task_split: u32 = bits(90, 4),
    }

    /// The addresses of a shader's state and tables.
    struct Draw[128] {
        /// Both must be set.
        four_components: bool = bits(0, 1),
        wide_pointers: bool = bits(1, 1),
        /// Added to the element of an attribute that asks for it.
        offset_start: i32 = bits(32, 32),
        uniform_buffers: u64 = bits(192, 64),
        textures: u64 = bits(256, 64),
        samplers: u64 = bits(320, 64),
        push_uniforms: u64 = bits(384, 64),
        state: u64 = bits(448, 64),
        attribute_buffers: u64 = bits(512, 64),
        attributes: u64 = bits(576, 64),
        varying_buffers: u64 = bits(640, 64),
        varyings: u64 = bits(704, 64),
        local_storage: u64 = bits(896, 64),
    }

    struct RendererState[64] {
        shader: u64 = bits(0, 64),
        sampler_count: u32 = bits(64, 16),
        texture_count: u32 = bits(80, 16),
        attribute_count: u32 = bits(96, 16),
        varying_count: u32 = bits(112, 16),
        uniform_buffer_count: u32 = bits(128, 8),
        has_barrier: bool = bits(139, 1),
        registers: RegisterCount = bits(140, 2),
        /// Whether the first clause waits for slot 6, and in the next bit for slot 7.
        first_waits: u8 = bits(158, 2),
        /// A bit for each of r48 to r62 that is to hold its value at the start. See [`preload`].
        preloads: u32 = bits(384, 15),
        uniform_pairs: u8 = bits(399, 7),
    }

    /// Fill it with [`LocalStorage::new`].
    struct LocalStorage[32] {
        /// Each thread has 16 bytes shifted left by this.
        thread_shift: u32 = bits(0, 5),
        /// The logarithm of the workgroups that each core has room for, or 31 for none.
        instances_log2: u32 = bits(32, 5),
        /// One more than the logarithm of each workgroup's bytes.
        workgroup_scale: u32 = bits(40, 5),
        thread_base: u64 = bits(64, 64),
        workgroup_base: u64 = bits(128, 64),
    }
}

/// The registers in which a compute shader can ask for its ids.
pub mod preload {
    /// The register of bit 0 of [`RendererState::preloads`](super::RendererState::preloads).
    pub const FIRST: u8 = 48;
    /// x in the low half and y in the high half.
    pub const LOCAL_XY: u8 = 55;
    pub const LOCAL_Z: u8 = 56;
    /// x, with y and z in the next two.
    pub const WORKGROUP: u8 = 57;
    pub const GLOBAL: u8 = 60;
}

impl Compute {
    /// None if a size or count is zero, or if together they need more than 32 bits.
    pub fn new(size: [u32; 3], count: [u32; 3]) -> Option<Compute> {
        let (mut sizes, mut shift) = (0u64, 0);
        let mut shifts = [0; 6];
        for (value, start) in size.into_iter().chain(count).zip(&mut shifts) {
            let stored = value.checked_sub(1)?;
            *start = shift;
            sizes |= u64::from(stored) << shift;
            shift = Some(shift + u32::BITS - stored.leading_zeros()).filter(|&end| end <= 32)?;
        }
        let [_, size_y_shift, size_z_shift, count_x_shift, count_y_shift, count_z_shift] = shifts;
        Some(Compute {
            sizes: sizes as u32,
            size_y_shift,
            size_z_shift,
            count_x_shift,
            count_y_shift,
            count_z_shift,
            thread_group_split: count_x_shift,
            task_split: size.iter().map(|size| u32::BITS - size.leading_zeros()).sum(),
        })
    }

    /// The workgroup's size and the workgroup counts. None if the shifts are out of order.
    pub fn dimensions(&self) -> Option<[[u64; 3]; 2]> {
        let Compute { size_y_shift, size_z_shift, count_x_shift, count_y_shift, count_z_shift, .. } = *self;
        let shifts = [0, size_y_shift, size_z_shift, count_x_shift, count_y_shift, count_z_shift, 32];
        let field = |index: usize| ((u64::from(self.sizes) & ((1 << shifts[index + 1]) - 1)) >> shifts[index]) + 1;
        shifts.is_sorted().then(|| [[0, 1, 2].map(field), [3, 4, 5].map(field)])
    }
}

const NO_INSTANCES: u32 = 31;

impl LocalStorage {
    /// Room for so many bytes in each thread, and in each of `instances` workgroups of a core. The bases are left to
    /// the caller, who allocates [`thread_total`](Self::thread_total) and [`workgroup_total`](Self::workgroup_total).
    /// Workgroup storage starts on a page and stays within 4 GiB.
    pub fn new(thread_bytes: u32, workgroup_bytes: u32, instances: u32) -> LocalStorage {
        let log2 = |value: u32| value.next_power_of_two().ilog2();
        let (instances_log2, workgroup_scale) = match workgroup_bytes {
            0 => (NO_INSTANCES, 0),
            _ => (log2(instances), log2(workgroup_bytes.max(128)) + 1),
        };
        LocalStorage {
            thread_shift: log2(thread_bytes.div_ceil(16)),
            instances_log2,
            workgroup_scale,
            ..Default::default()
        }
    }

    pub fn thread_bytes(&self) -> u64 {
        16 << self.thread_shift
    }

    pub fn workgroup_bytes(&self) -> u64 {
        1 << self.workgroup_scale >> 1
    }

    /// The workgroups that each core has room for.
    pub fn instances(&self) -> u64 {
        if self.instances_log2 == NO_INSTANCES { 0 } else { 1 << self.instances_log2 }
    }

    pub fn thread_total(&self, core_range: u32) -> u64 {
        self.thread_bytes() * u64::from(THREADS_PER_CORE * core_range)
    }

    pub fn workgroup_total(&self, core_range: u32) -> u64 {
        (self.workgroup_bytes() * self.instances()).saturating_mul(core_range.into())
    }
}
