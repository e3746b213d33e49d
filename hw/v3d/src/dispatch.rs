//! The compute shader dispatcher (CSD): its seven configuration words, and the payload that it gives each thread.
//!
//! Workgroups are gathered into supergroups, whose invocations are packed back to back into batches of 16 lanes. A
//! batch runs as one thread, and a barrier waits for the whole supergroup.

use crate::{Version, qpu::LANES};
use triskel_gpu::layout::{ABSENT, bits};

triskel_gpu::layout! {
    for (version: Version)

    struct Words[28] {
        base_x: u32 = bits(0, 16),
        count_x: u32 = bits(16, 16),
        base_y: u32 = bits(32, 16),
        count_y: u32 = bits(48, 16),
        base_z: u32 = bits(64, 16),
        count_z: u32 = bits(80, 16),
        /// 0 means 256.
        workgroup_size: u32 = bits(96, 8),
        /// 0 means 16.
        workgroups_per_supergroup: u32 = bits(104, 4),
        batches_per_supergroup: u32 = bits(108, 8).minus_one(),
        batches: u64 = version.pick(bits(128, 32).minus_one(), bits(128, 32)),
        four_threads: bool = bits(160, 1),
        in_final_section: bool = bits(161, 1),
        propagate_nans: bool = version.pick(bits(162, 1), ABSENT),
        code: u32 = bits(163, 29).aligned(3),
        uniforms: u32 = bits(192, 32),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dispatch {
    /// The workgroups along each axis, 1 to 65535.
    pub count: [u32; 3],
    /// The id of the first workgroup.
    pub base: [u32; 3],
    /// The invocations in a workgroup, 1 to 256.
    pub workgroup_size: u32,
    /// 1 to 16.
    pub workgroups_per_supergroup: u32,
    pub batches_per_supergroup: u32,
    /// The batches in all. This, not `count`, ends the dispatch, and it must stay below 2^32.
    pub batches: u64,
    /// 2 or 4.
    pub threads: u32,
    pub in_final_section: bool,
    pub code: u32,
    pub uniforms: u32,
}

impl Dispatch {
    /// One workgroup per supergroup. The caller sets the last four fields.
    pub fn new(count: [u32; 3], workgroup_size: u32) -> Dispatch {
        let batches_per_supergroup = workgroup_size.div_ceil(LANES as u32);
        Dispatch {
            count,
            base: [0; 3],
            workgroup_size,
            workgroups_per_supergroup: 1,
            batches_per_supergroup,
            batches: count.into_iter().map(u64::from).product::<u64>() * u64::from(batches_per_supergroup),
            threads: 2,
            in_final_section: false,
            code: 0,
            uniforms: 0,
        }
    }

    pub fn workgroups(&self) -> u64 {
        self.count.into_iter().map(u64::from).product()
    }

    /// How many workgroups' worth of shared memory a driver must provide: the hardware may give any slot below this.
    pub fn shared_slots(&self) -> u32 {
        self.workgroups().min(1 << (16 - local_index_bits(self.workgroup_size))) as u32
    }

    pub fn pack(&self, version: Version) -> [u32; 7] {
        let ([base_x, base_y, base_z], [count_x, count_y, count_z]) = (self.base, self.count);
        let words = Words {
            base_x,
            count_x,
            base_y,
            count_y,
            base_z,
            count_z,
            workgroup_size: self.workgroup_size,
            workgroups_per_supergroup: self.workgroups_per_supergroup,
            batches_per_supergroup: self.batches_per_supergroup,
            batches: self.batches,
            four_threads: self.threads == 4,
            in_final_section: self.in_final_section,
            propagate_nans: true,
            code: self.code,
            uniforms: self.uniforms,
        };
        bytemuck::cast(words.pack(version))
    }

    pub fn unpack(version: Version, cfg: [u32; 7]) -> Dispatch {
        let words = Words::unpack(version, &bytemuck::cast(cfg)).expect("no field has reserved values");
        let or_most = |value, most| if value == 0 { most } else { value };
        Dispatch {
            count: [words.count_x, words.count_y, words.count_z].map(|count| or_most(count, 1 << 16)),
            base: [words.base_x, words.base_y, words.base_z],
            workgroup_size: or_most(words.workgroup_size, 256),
            workgroups_per_supergroup: or_most(words.workgroups_per_supergroup, 16),
            batches_per_supergroup: words.batches_per_supergroup,
            batches: words.batches,
            threads: if words.four_threads { 4 } else { 2 },
            in_final_section: words.in_final_section,
            code: words.code,
            uniforms: words.uniforms,
        }
    }
}

/// The two registers that a thread starts with. The first holds the workgroup's X and, from bit 16, its Y. The second
/// holds its Z, then from bit 16 its shared-memory slot, and the local index in the top [`local_index_bits`].
pub fn payload_registers(version: Version) -> [u8; 2] {
    version.pick([0, 2], [3, 2])
}

pub fn local_index_bits(workgroup_size: u32) -> u32 {
    workgroup_size.next_power_of_two().ilog2().max(6)
}
