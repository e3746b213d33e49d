//! The registers of the compute pipeline, by byte address, and how many waves fit.
//!
//! A wave starts with its user data in the first SGPRs. The enabled workgroup ids follow, then the size word, then its
//! offset in the scratch ring. The first VGPRs hold the local id.

use crate::{Generation, isa::Isa};
use triskel_gpu::layout::{ABSENT, bits};

/// The id of the first workgroup along x, y and z.
pub const START: u32 = 0xb810;
/// A [`GroupExtent`] for each of x, y and z.
pub const GROUP_EXTENT: u32 = 0xb81c;
/// The address of the code, shifted right by 8, in two words.
pub const PROGRAM: u32 = 0xb830;
/// [`Resources`].
pub const RESOURCES: u32 = 0xb848;
/// Zero sets no limit on the waves that run at once.
pub const RESOURCE_LIMITS: u32 = 0xb854;
/// For each shader engine, the compute units that may be used.
pub const UNIT_MASKS: [u32; 4] = [0xb858, 0xb85c, 0xb864, 0xb868];
/// [`ScratchRing`].
pub const SCRATCH_RING: u32 = 0xb860;
/// GFX10: in the low four bits, the eights of VGPRs that both halves of a wave of 64 share, after its own.
pub const SHARED_VGPRS: u32 = 0xb8a0;
pub const USER_DATA: u32 = 0xb900;
/// The address of the table of border colours, shifted right by 8, in two words.
pub const BORDER_COLOURS: u32 = 0x30e00;

pub const MAX_USER_DATA: u32 = 16;
pub const MAX_INVOCATIONS: u32 = 1024;
pub const MAX_LDS_BYTES: u32 = 64 << 10;
/// The unit of [`Resources::lds_bytes`].
pub const LDS_UNIT: u32 = 512;
/// The unit of [`ScratchRing::wave_bytes`].
pub const SCRATCH_UNIT: u32 = 1024;

triskel_gpu::field_enums! {
    enum Rounding { NearestEven, Up, Down, TowardZero }
    /// The denormal numbers that are kept. Others become zero.
    enum Denormals { None, Inputs, Outputs, All }
}

triskel_gpu::layout! {
    /// The low byte of the MODE register.
    struct FloatMode[1] {
        rounding_32: Rounding = bits(0, 2),
        rounding_16_64: Rounding = bits(2, 2),
        denormals_32: Denormals = bits(4, 2),
        denormals_16_64: Denormals = bits(6, 2),
    }

    struct GroupExtent[4] {
        full: u32 = bits(0, 16),
        /// That of the last workgroup, in a dispatch that asks for it.
        partial: u32 = bits(16, 16),
    }

    struct ScratchRing[4] {
        waves: u32 = bits(0, 12),
        wave_bytes: u32 = bits(12, 13).aligned(10),
    }

    /// The last word of a dispatch packet.
    struct Initiator[4] {
        enable: bool = bits(0, 1),
        partial_groups: bool = bits(1, 1),
        /// Unless this is set, the ids run from [`START`] up to the packet's numbers.
        start_at_zero: bool = bits(2, 1),
        /// The packet counts invocations, not workgroups.
        counts_invocations: bool = bits(5, 1),
        any_order: bool = bits(6, 1),
        wave32: bool = bits(15, 1),
    }

    /// The SGPR that [`Resources::size_word`] asks for.
    struct SizeWord[4] {
        waves: u32 = bits(0, 6),
        /// Serves as the wave's index in its workgroup on GFX9.
        ordered_wave: u32 = bits(6, 6),
        /// GFX10.
        wave: u32 = bits(20, 5),
        first: bool = bits(31, 1),
    }
}

triskel_gpu::layout! {
    for (isa: Isa)

    /// RSRC1 and RSRC2.
    struct Resources[8] {
        /// In units of [`Isa::vgpr_unit`].
        vgpr_units: u32 = bits(0, 6).minus_one(),
        /// In eights, [hidden ones](Isa::hidden_sgprs) included.
        sgpr_units: u32 = isa.generation().pick(bits(6, 4).minus_one(), ABSENT),
        /// A packed [`FloatMode`].
        float_mode: u8 = bits(12, 8),
        /// The clamp modifier turns NaN into zero.
        dx10_clamp: bool = bits(21, 1),
        ieee_mode: bool = bits(23, 1),
        /// A workgroup may spread over two compute units.
        wgp_mode: bool = isa.generation().pick(ABSENT, bits(29, 1)),
        /// Loads and samples complete in order, as [`Wait`](crate::isa::Wait) assumes.
        memory_ordered: bool = isa.generation().pick(ABSENT, bits(30, 1)),
        scratch: bool = bits(32, 1),
        user_data: u32 = bits(33, 5),
        /// A bit for each axis whose workgroup id is loaded.
        group_ids: u32 = bits(39, 3),
        size_word: bool = bits(42, 1),
        /// The axes whose local id is loaded, 1 to 3.
        local_ids: u32 = bits(43, 2).minus_one(),
        lds_bytes: u32 = bits(47, 9).aligned(9),
    }
}

impl Resources {
    /// For a shader that uses so many VGPRs and numbered SGPRs, with denormals flushed only at 32 bits.
    pub fn new(isa: Isa, vgprs: u32, sgprs: u32, lds_bytes: u32, scratch: bool) -> Resources {
        Resources {
            vgpr_units: vgprs.max(1).div_ceil(isa.vgpr_unit()),
            sgpr_units: (sgprs + isa.hidden_sgprs(true, scratch)).max(1).div_ceil(8),
            float_mode: FloatMode { denormals_16_64: Denormals::All, ..FloatMode::default() }.pack()[0],
            dx10_clamp: true,
            memory_ordered: true,
            scratch,
            local_ids: 1,
            lds_bytes: lds_bytes.next_multiple_of(LDS_UNIT),
            ..Resources::default()
        }
    }
}

impl Isa {
    /// The VGPRs in a unit of [`Resources::vgpr_units`].
    pub fn vgpr_unit(self) -> u32 {
        if self == Isa::Gfx10Wave32 { 8 } else { 4 }
    }

    /// VGPRs are allocated in multiples of this.
    pub fn vgpr_granule(self) -> u32 {
        self.vgpr_unit() * self.generation().pick(1, 2)
    }

    /// The SGPRs at the top of a GFX9 wave's allocation that hold VCC and the scratch address.
    pub fn hidden_sgprs(self, vcc: bool, scratch: bool) -> u32 {
        self.generation().pick(if scratch { 6 } else { 2 * u32::from(vcc) }, 0)
    }

    /// The waves of one SIMD, at best.
    pub fn max_waves(self) -> u32 {
        self.generation().pick(10, 16)
    }

    /// The most VGPRs that leave room for `waves` on a SIMD.
    pub fn vgprs_for(self, waves: u32) -> u32 {
        let file = self.generation().pick(256, 1024 / self.mask_size());
        (file / waves / self.vgpr_granule() * self.vgpr_granule()).min(256)
    }

    /// The most SGPRs, hidden ones included, that leave room for `waves` on a SIMD.
    pub fn sgprs_for(self, waves: u32) -> u32 {
        match self.generation() {
            Generation::Gfx9 => (800 / waves / 16 * 16).min(112),
            Generation::Gfx10 => self.sgprs(),
        }
    }
}
