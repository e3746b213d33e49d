//! What all objects of one `VkDevice` share.

use crate::memory::Allocations;
use crate::transfer::TransferShaders;
use crate::{Features, PhysicalDevice, Result, Signals};
use ash::vk;
use std::sync::Arc;
use triskel_family::{Family, Kernel};

pub struct Device {
    pub physical: Arc<PhysicalDevice>,
    pub signals: Signals,
    pub(crate) kernel: Arc<dyn Kernel>,
    pub(crate) allocations: Allocations,
    pub(crate) transfer_shaders: TransferShaders,
    pub(crate) robust_buffer_access: bool,
    pub(crate) robust_image_access: bool,
}

impl Device {
    /// Each device opens the GPU anew, so one that is lost takes no other with it.
    pub fn open(physical: Arc<PhysicalDevice>, enabled: &Features) -> Result<Device> {
        let kernel = physical.connect().map_err(|error| {
            tracing::error!("cannot open {}: {error}", physical.model);
            vk::Result::ERROR_INITIALIZATION_FAILED
        })?;
        Ok(Device {
            physical,
            signals: Signals::default(),
            kernel,
            allocations: Allocations::default(),
            transfer_shaders: TransferShaders::default(),
            robust_buffer_access: enabled.v10.robust_buffer_access != vk::FALSE,
            robust_image_access: enabled.v13.robust_image_access != vk::FALSE,
        })
    }

    pub(crate) fn family(&self) -> &dyn Family {
        &*self.physical.family
    }
}
