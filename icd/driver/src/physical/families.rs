//! The one place that names the GPU families.

use std::io;
use triskel_drm::Client;
use triskel_family::Family;
use triskel_family_amd::Amd;
use triskel_family_bifrost::Bifrost;
use triskel_family_v3d::V3d;
use triskel_gpu::Device as Model;

pub fn of(model: Model) -> Box<dyn Family> {
    V3d::of(model).or_else(|| Amd::of(model)).or_else(|| Bifrost::of(model)).expect("every device has a family")
}

/// The GPU behind a node, if it is one of ours.
pub fn identify(client: &Client) -> io::Result<Option<Model>> {
    match client.driver_version()?.name.as_str() {
        V3d::KERNEL_DRIVER => V3d::identify(client),
        Bifrost::KERNEL_DRIVER => Bifrost::identify(client),
        Amd::KERNEL_DRIVER => Amd::identify(client),
        _ => Ok(None),
    }
}
