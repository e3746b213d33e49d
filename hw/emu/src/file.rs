//! An open node, and the ioctls of the DRM core.

use crate::{Buffer, Buffers, Call, Errno, Gpu, Identity, Options, Syncobjs};
use std::{ffi::c_void, io, ptr::NonNull, sync::Arc};
use triskel_drm::{Ioctl, Kernel, uapi};
use triskel_gpu::Device;

/// A family's kernel driver, with its state for one file.
pub trait Driver: Send + Sync {
    fn identity(&self) -> Identity;

    /// Handles an ioctl numbered from 0x40 to 0x9f.
    fn ioctl(&self, core: &Core, call: &Call) -> Result<(), Errno>;

    /// The client has closed its handle of a buffer.
    fn forget(&self, _buffer: &Buffer) {}
}

/// The part of a file that is the same for every driver.
pub struct Core {
    pub gpu: Arc<Gpu>,
    pub buffers: Buffers,
    pub syncobjs: Syncobjs,
}

/// Each file is a GPU of its own, so one client's loss is not another's. Closing it cancels its jobs.
pub struct File {
    driver: Box<dyn Driver>,
    core: Core,
}

impl File {
    pub fn new(device: Device, driver: Box<dyn Driver>, options: Options) -> File {
        let gpu = Arc::new(Gpu::new(device.name(), options));
        File { driver, core: Core { gpu, buffers: Buffers::default(), syncobjs: Syncobjs::default() } }
    }

    pub fn identity(&self) -> Identity {
        self.driver.identity()
    }

    pub fn gpu(&self) -> &Gpu {
        &self.core.gpu
    }

    fn handle(&self, call: &Call) -> Result<(), Errno> {
        match call.number() {
            uapi::Version::NUMBER => call.with(|version| self.describe(call, version)),
            uapi::GetClient::NUMBER => call.with(|client: &mut uapi::GetClient| {
                (client.authenticated, client.pid) = (1, std::process::id().into());
                Errno::require(client.index == 0)
            }),
            uapi::GemClose::NUMBER => call.with(|close: &mut uapi::GemClose| {
                self.core.buffers.remove(close.handle).map(|buffer| self.driver.forget(&buffer))
            }),
            uapi::GetCap::NUMBER => call.with(|query: &mut uapi::GetCap| {
                query.value = match query.capability {
                    uapi::CAP_SYNCOBJ | uapi::CAP_SYNCOBJ_TIMELINE => 1,
                    uapi::CAP_PRIME => 0,
                    _ => return Err(Errno(libc::EOPNOTSUPP)),
                };
                Ok(())
            }),
            0x40..0xa0 => self.driver.ioctl(&self.core, call),
            _ => self.core.syncobjs.ioctl(&self.core.gpu, call),
        }
    }

    fn describe(&self, call: &Call, version: &mut uapi::Version) -> Result<(), Errno> {
        let identity = self.identity();
        [version.major, version.minor, version.patch] = identity.version;
        for (text, address, len) in [
            (identity.driver, version.name, &mut version.name_len),
            ("0", version.date, &mut version.date_len),
            (identity.description, version.description, &mut version.description_len),
        ] {
            let room = if address == 0 { 0 } else { text.len().min(*len as usize) };
            call.write(address, &text.as_bytes()[..room])?;
            *len = text.len() as u64;
        }
        Ok(())
    }
}

impl Kernel for File {
    unsafe fn ioctl(&self, request: u32, argument: *mut c_void) -> io::Result<()> {
        if uapi::split_request(request).0 != b'd' {
            return Err(Errno(libc::ENOTTY).into());
        }
        // SAFETY: the contract is this function's own.
        Ok(self.handle(&unsafe { Call::new(request, argument) })?)
    }

    fn mmap(&self, offset: u64, len: usize) -> io::Result<NonNull<u8>> {
        Ok(self.core.buffers.mmap(offset, len)?)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        let counters = self.gpu().counters();
        tracing::debug!(counters.instructions, counters.memory_operations, "closed an emulated GPU");
        self.gpu().stop();
    }
}
