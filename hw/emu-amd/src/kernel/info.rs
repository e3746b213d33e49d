//! What the two chips say about themselves: a Radeon RX Vega 64, and the Steam Deck's Van Gogh.

use crate::{clock, clock_khz};
use bytemuck::{bytes_of, cast_slice};
use std::ops::Range;
use triskel_amd::{Generation, uapi::*};
use triskel_emu::{Bus, Call, Errno, Identity, PAGE_SIZE};

/// The addresses that clients may map, in the lower and the upper half.
pub const ADDRESSES: [Range<u64>; 2] = [0x20_0000..1 << 47, 0xffff_8000_0000_0000..0xffff_ffff_ffe0_0000];
pub const GTT_BYTES: u64 = 8 << 30;

pub fn ring_count(engine: Engine) -> u32 {
    if engine == Engine::Graphics { 1 } else { 4 }
}

pub fn identity(generation: Generation) -> Identity {
    let DeviceInfo { device_id, pci_revision, .. } = device(generation);
    let bus =
        Bus::Pci { slot: "0000:03:00.0", vendor: VENDOR_ID, device: device_id as u16, revision: pci_revision as u8 };
    Identity { driver: DRIVER_NAME, description: "AMD GPU", version: [3, 54, 0], bus }
}

pub fn answer(generation: Generation, call: &Call, info: &Info) -> Result<(), Errno> {
    let reply = |bytes: &[u8]| {
        // A newer client's structure is longer, and the rest of it reads as zero.
        let mut padded = bytes.to_vec();
        padded.resize((info.reply_size as usize).min(bytes.len().max(PAGE_SIZE as usize)), 0);
        call.write(info.reply, &padded)
    };
    let [first, second, ..] = info.parameters;
    Errno::require(info.reply_size != 0)?;
    match Query::from_repr(info.query).ok_or(Errno::INVALID)? {
        Query::AccelerationWorks => reply(bytes_of(&1u32)),
        Query::Engine => {
            reply(bytes_of(&Engine::from_repr(first).map(|kind| engine(generation, kind)).unwrap_or_default()))
        }
        Query::EngineCount => reply(bytes_of(&u32::from(Engine::from_repr(first).is_some()))),
        Query::Timestamp => reply(bytes_of(&clock(generation))),
        Query::Firmware => reply(cast_slice(&firmware(generation, first))),
        Query::Registers if (first, second) == (GB_ADDR_CONFIG, 1) => {
            reply(bytes_of(&generation.pick(0x2a11_4042u32, 0x142)))
        }
        Query::Registers => Err(Errno::INVALID),
        Query::Device => reply(bytes_of(&device(generation))),
        Query::Memory => reply(cast_slice(
            &generation.pick([8 << 30, 256 << 20, GTT_BYTES], [1 << 30, 1 << 30, GTT_BYTES]).map(heap),
        )),
        Query::BytesMoved | Query::Evictions | Query::VramLosses => reply(&[]),
        Query::VramUsage | Query::VisibleVramUsage | Query::GttUsage => reply(&[]),
    }
}

fn heap(total: u64) -> Heap {
    Heap { total, usable: total, used: 0, max_allocation: total / 4 * 3 }
}

fn engine(generation: Generation, engine: Engine) -> EngineInfo {
    EngineInfo {
        major: generation.pick(9, 10),
        ib_start_alignment: 32,
        ib_size_alignment: 32,
        rings: (1 << ring_count(engine)) - 1,
        discovery_version: generation.pick(0x9_0001, 0xa_0301),
        ..EngineInfo::default()
    }
}

/// The version and feature level of the micro engine (4), the prefetch parser (5) or the compute engine (8).
fn firmware(generation: Generation, kind: u32) -> [u32; 2] {
    let version = match kind {
        4 => generation.pick(166, 64),
        5 => generation.pick(194, 95),
        8 => generation.pick(33236, 98),
        _ => return [0, 0],
    };
    [version, generation.pick(53, 41)]
}

fn device(generation: Generation) -> DeviceInfo {
    let (shader_engines, units_per_array) = generation.pick((4, 16), (1, 8));
    let render_backends = generation.pick(16, 2);
    let unit_masks = std::array::from_fn(|engine| {
        [u32::from(engine < shader_engines as usize) * ((1 << units_per_array) - 1), 0, 0, 0]
    });
    DeviceInfo {
        device_id: generation.pick(0x687f, 0x163f),
        chip_revision: generation.pick(1, 0),
        external_revision: 1,
        pci_revision: generation.pick(0xc1, 0xae),
        family: generation.pick(FAMILY_VEGA, FAMILY_VAN_GOGH),
        shader_engines,
        arrays_per_engine: 1,
        counter_khz: clock_khz(generation),
        engine_khz: generation.pick(1_630_000, 1_600_000),
        memory_khz: generation.pick(945_000, 687_000),
        compute_units: shader_engines * units_per_array,
        always_on_mask: generation.pick(u32::MAX, 0xff),
        unit_masks,
        always_on_masks: unit_masks,
        render_backend_mask: (1 << render_backends) - 1,
        render_backends,
        graphics_contexts: 8,
        flags: generation.pick(0, DEVICE_INTEGRATED),
        address_start: ADDRESSES[0].start,
        address_end: ADDRESSES[0].end,
        high_address_start: ADDRESSES[1].start,
        high_address_end: ADDRESSES[1].end,
        address_alignment: PAGE_SIZE as u32,
        fragment_size: 2 << 20,
        page_size: PAGE_SIZE as u32,
        constant_ram_size: generation.pick(32 << 10, 64 << 10),
        // HBM, and DDR5.
        vram_type: generation.pick(6, 10),
        vram_width: generation.pick(2048, 256),
        double_offchip_lds: 1,
        wave_size: generation.pick(64, 32),
        vgprs: generation.pick(256, 1024),
        units_per_array,
        cache_blocks: generation.pick(16, 4),
        gs_table_depth: 32,
        gs_buffer_depth: 1792,
        gs_waves: 32,
        ..DeviceInfo::default()
    }
}
