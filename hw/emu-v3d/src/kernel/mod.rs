//! The `v3d` kernel driver: parameters and buffers here, jobs in the submodules.

mod cpu;
mod submit;

use crate::qpu::Programs;
use std::{sync::Arc, time::Duration};
use triskel_drm::Ioctl;
use triskel_emu::{Addresses, Buffer, Bus, Call, Core, Driver, Errno, Identity, PAGE_SIZE, Queue};
use triskel_v3d::{Version, uapi::*};

/// Low addresses stay unmapped, so that an offset from a null pointer faults.
const FIRST_ADDRESS: u64 = 1 << 20;

pub struct V3d {
    version: Version,
    addresses: Addresses,
    programs: Arc<Programs>,
    /// Binning and rendering, which are one job here.
    render: Queue,
    tfu: Queue,
    csd: Queue,
    cpu: Queue,
}

impl V3d {
    pub fn new(version: Version) -> V3d {
        let (programs, render, tfu, csd, cpu) = Default::default();
        V3d { version, addresses: Addresses::new(FIRST_ADDRESS..1 << 32), programs, render, tfu, csd, cpu }
    }

    fn param(&self, core: &Core, param: Param) -> u64 {
        let version = self.version;
        let (major, minor, revision) = version.pick((4, 2, 14), (7, 1, 7));
        let (slices, vpm_8k) = (u64::from(version.qpu_count()) / 4, 8);
        match param {
            Param::UifConfig => 0x45,
            Param::HubIdent1 => 0x000e_1100 | minor << 4 | major,
            Param::HubIdent2 => 0x100,
            Param::HubIdent3 => revision << 8,
            Param::CoreIdent0 => major << 24 | u64::from(u32::from_le_bytes(*b"V3D\0")),
            Param::CoreIdent1 => vpm_8k << 28 | 0x0100_1400 | slices << 4 | minor,
            Param::CoreIdent2 => 0x4007_8121,
            Param::SupportsTfu | Param::SupportsCsd | Param::SupportsCacheFlush => 1,
            Param::SupportsMultiSync | Param::SupportsCpuQueue => 1,
            Param::SupportsPerfmon | Param::MaxPerfCounters | Param::SupportsSuperPages => 0,
            Param::GlobalResetCounter | Param::ContextResetCounter => core.gpu.loss().is_some().into(),
        }
    }

    fn create_buffer(&self, core: &Core, create: &mut CreateBo) -> Result<(), Errno> {
        Errno::require(create.flags == 0)?;
        let size = create.size.into();
        let buffer = Buffer::new(size, Some(self.addresses.reserve(size, PAGE_SIZE)?))?;
        create.address = buffer.address() as u32;
        create.handle = core.buffers.insert(Arc::new(buffer));
        Ok(())
    }
}

impl Driver for V3d {
    fn identity(&self) -> Identity {
        let bus = self.version.pick(
            Bus::Platform { name: "fec00000.v3d", node: "/v3dbus/v3d@7ec04000", compatible: "brcm,2711-v3d" },
            Bus::Platform { name: "1002000000.v3d", node: "/axi/v3d@2000000", compatible: "brcm,2712-v3d" },
        );
        Identity { driver: DRIVER_NAME, description: "Broadcom V3D graphics (emulated)", version: [1, 0, 0], bus }
    }

    fn ioctl(&self, core: &Core, call: &Call) -> Result<(), Errno> {
        let submitter = submit::Submitter { v3d: self, core, call };
        match call.number() {
            GetParam::NUMBER => call.with(|query: &mut GetParam| {
                query.value = self.param(core, Param::from_repr(query.param).ok_or(Errno::INVALID)?);
                Ok(())
            }),
            CreateBo::NUMBER => call.with(|create| self.create_buffer(core, create)),
            MmapBo::NUMBER => {
                call.with(|map: &mut MmapBo| core.buffers.mmap_offset(map.handle).map(|it| map.offset = it))
            }
            GetBoOffset::NUMBER => call.with(|query: &mut GetBoOffset| {
                core.buffers.get(query.handle).map(|buffer| query.address = buffer.address() as u32)
            }),
            WaitBo::NUMBER => call.with(|wait: &mut WaitBo| {
                let idle = core.buffers.get(wait.handle)?.fence().wait(Duration::from_nanos(wait.timeout_ns));
                if idle { Ok(()) } else { Err(Errno::TIMED_OUT) }
            }),
            SubmitCl::NUMBER => call.with(|job| submitter.control_lists(job)),
            SubmitTfu::NUMBER => call.with(|job| submitter.transfer(job)),
            SubmitCsd::NUMBER => call.with(|job| submitter.dispatch(job)),
            SubmitCpu::NUMBER => call.with(|job| submitter.cpu(job)),
            _ => Err(Errno::INVALID),
        }
    }
}
