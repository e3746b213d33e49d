//! What each format is good for.

use super::PhysicalDevice;
use crate::Result;
use ash::vk::{self, FormatFeatureFlags2 as Feature, ImageCreateFlags as Create, ImageType, ImageUsageFlags as Usage};
use triskel_family::{Format, Sampling};
use triskel_gpu::format::Numeric;

const UNSUPPORTED: vk::Result = vk::Result::ERROR_FORMAT_NOT_SUPPORTED;

#[derive(Default)]
pub struct FormatFeatures {
    pub linear: Feature,
    pub optimal: Feature,
    pub buffer: Feature,
}

impl FormatFeatures {
    /// The features that Vulkan 1.0's flags can hold.
    pub fn narrow(&self) -> vk::FormatProperties {
        let narrow = |features: Feature| vk::FormatFeatureFlags::from_raw(features.as_raw() as u32 & i32::MAX as u32);
        vk::FormatProperties {
            linear_tiling_features: narrow(self.linear),
            optimal_tiling_features: narrow(self.optimal),
            buffer_features: narrow(self.buffer),
        }
    }
}

pub(crate) fn texel_format(id: vk::Format) -> Result<Format> {
    Format::of(id).ok_or(UNSUPPORTED)
}

impl PhysicalDevice {
    pub fn format_features(&self, id: vk::Format) -> FormatFeatures {
        let Some((format, sampling)) = Format::of(id).and_then(|format| Some((format, self.family.sampling(format)?)))
        else {
            return FormatFeatures::default();
        };
        let when = |condition: bool, features: Feature| if condition { features } else { Feature::empty() };
        let (storage, atomic) = (format.storage.is_some(), matches!(id, vk::Format::R32_UINT | vk::Format::R32_SINT));
        let transfer = Feature::TRANSFER_SRC | Feature::TRANSFER_DST;
        let unnamed = when(storage, Feature::STORAGE_READ_WITHOUT_FORMAT | Feature::STORAGE_WRITE_WITHOUT_FORMAT);
        let in_buffers = !format.is_depth() && format.texel.numeric != Numeric::Srgb;
        FormatFeatures {
            linear: when(!format.is_depth(), transfer),
            optimal: (transfer | Feature::SAMPLED_IMAGE | unnamed)
                | when(must_be_attachment(format), Feature::COLOR_ATTACHMENT)
                | when(sampling == Sampling::Filtered, Feature::SAMPLED_IMAGE_FILTER_LINEAR)
                | when(format.is_depth(), Feature::SAMPLED_IMAGE_DEPTH_COMPARISON)
                | when(storage, Feature::STORAGE_IMAGE)
                | when(atomic, Feature::STORAGE_IMAGE_ATOMIC),
            buffer: (when(in_buffers, Feature::UNIFORM_TEXEL_BUFFER) | unnamed)
                | when(storage, Feature::STORAGE_TEXEL_BUFFER)
                | when(atomic, Feature::STORAGE_TEXEL_BUFFER_ATOMIC),
        }
    }

    pub fn image_limits(&self, info: &vk::PhysicalDeviceImageFormatInfo2) -> Result<vk::ImageFormatProperties> {
        let all = self.format_features(info.format);
        let (features, linear) = match info.tiling {
            vk::ImageTiling::OPTIMAL => (all.optimal, false),
            vk::ImageTiling::LINEAR if info.ty == ImageType::TYPE_2D => (all.linear, true),
            _ => return Err(UNSUPPORTED),
        };
        let flags = (Create::MUTABLE_FORMAT | Create::CUBE_COMPATIBLE | Create::ALIAS)
            | (Create::TYPE_2D_ARRAY_COMPATIBLE | Create::EXTENDED_USAGE);
        // Every colour format has the size of an unsigned one, which is good for every use.
        let through_views =
            info.flags.contains(Create::EXTENDED_USAGE) && !linear && !texel_format(info.format)?.is_depth();
        let usable =
            usage(if through_views { features | Feature::STORAGE_IMAGE | Feature::COLOR_ATTACHMENT } else { features });
        let cube_fits = !(linear && info.flags.contains(Create::CUBE_COMPATIBLE));
        if features.is_empty() || !flags.contains(info.flags) || !usable.contains(info.usage) || !cube_fits {
            return Err(UNSUPPORTED);
        }
        let gpu = &self.capabilities;
        let ([width, height, depth], layers) = match info.ty {
            ImageType::TYPE_1D => ([gpu.max_image_size, 1, 1], gpu.max_layers),
            ImageType::TYPE_2D => ([gpu.max_image_size, gpu.max_image_size, 1], gpu.max_layers),
            _ => ([gpu.max_3d_image_size; 3], 1),
        };
        Ok(vk::ImageFormatProperties {
            max_extent: vk::Extent3D { width, height, depth },
            max_mip_levels: if linear { 1 } else { width.ilog2() + 1 },
            max_array_layers: if linear { 1 } else { layers },
            sample_counts: vk::SampleCountFlags::TYPE_1,
            // The least that Vulkan allows here, even where an allocation must be smaller.
            max_resource_size: gpu.max_allocation.max(1 << 31),
        })
    }
}

/// Whether Vulkan requires colour attachments of this format from every device. Some compute programs check for one.
fn must_be_attachment(format: Format) -> bool {
    match format.texel.numeric {
        Numeric::Srgb => true,
        Numeric::Uint | Numeric::Sint => format.storage.is_some(),
        Numeric::Float => !format.is_depth() && format.id != vk::Format::B10G11R11_UFLOAT_PACK32,
        Numeric::Unorm if format.texel.channels[0].bits == 8 => true,
        _ => matches!(
            format.id,
            vk::Format::R5G6B5_UNORM_PACK16 | vk::Format::A1R5G5B5_UNORM_PACK16 | vk::Format::A2B10G10R10_UNORM_PACK32
        ),
    }
}

/// The uses that these features allow.
fn usage(features: Feature) -> Usage {
    let needs = [
        (Usage::TRANSFER_SRC, Feature::TRANSFER_SRC),
        (Usage::TRANSFER_DST, Feature::TRANSFER_DST),
        (Usage::SAMPLED, Feature::SAMPLED_IMAGE),
        (Usage::STORAGE, Feature::STORAGE_IMAGE),
        (Usage::COLOR_ATTACHMENT, Feature::COLOR_ATTACHMENT),
    ];
    needs
        .into_iter()
        .filter(|&(_, needed)| features.contains(needed))
        .fold(Usage::empty(), |all, (usage, _)| all | usage)
}
