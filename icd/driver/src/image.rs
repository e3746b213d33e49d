//! Images, views of images and buffers, and samplers.

use crate::physical::texel_format;
use crate::{Device, Place, Result, memory};
use ash::vk::{self, ComponentSwizzle as Swizzle, ImageViewType as ViewType};
use std::ops::Range;
use std::sync::Arc;
use triskel_family::{BufferRange, Family, IDENTITY, ImageLayout, ImageShape, SamplerState, Texture, View};

const ROW_ALIGNMENT: u32 = 64;

pub struct Image {
    pub place: Place,
    pub(crate) shape: ImageShape,
    /// The bytes between the rows of a linear image, which has one level and one layer.
    pub(crate) row_pitch: Option<u32>,
    layout: ImageLayout,
}

impl Image {
    pub fn new(device: &Device, info: &vk::ImageCreateInfo) -> Result<Image> {
        let shape = ImageShape {
            ty: info.image_type,
            format: texel_format(info.format)?,
            size: [info.extent.width, info.extent.height, info.extent.depth],
            levels: info.mip_levels,
            layers: info.array_layers,
        };
        let texels = shape.size.into_iter().chain([shape.layers]).map(u128::from).product::<u128>();
        if texels.saturating_mul(shape.format.bytes().into()) > device.physical.capabilities.max_allocation.into() {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        let linear = info.tiling == vk::ImageTiling::LINEAR;
        let row_pitch = linear.then(|| (shape.size[0] * shape.format.bytes()).next_multiple_of(ROW_ALIGNMENT));
        let layout = match row_pitch {
            Some(pitch) => {
                ImageLayout { size: u64::from(pitch) * u64::from(shape.size[1]), alignment: ROW_ALIGNMENT.into() }
            }
            None => device.family().image_layout(&shape),
        };
        Ok(Image { place: Place::default(), shape, row_pitch, layout })
    }

    pub fn requirements(&self) -> vk::MemoryRequirements {
        memory::requirements(self.layout.size, self.layout.alignment)
    }

    pub fn linear_layout(&self) -> vk::SubresourceLayout {
        let (size, row_pitch) = (self.layout.size, self.row_pitch.unwrap_or(0).into());
        vk::SubresourceLayout { offset: 0, size, row_pitch, array_pitch: size, depth_pitch: size }
    }

    /// The levels and the layers of a range, whose counts may be `VK_REMAINING_*`.
    pub(crate) fn resolve(&self, range: &vk::ImageSubresourceRange) -> (Range<u32>, Range<u32>) {
        let span = |first: u32, count: u32, total: u32| first..first.saturating_add(count).min(total);
        (
            span(range.base_mip_level, range.level_count, self.shape.levels),
            span(range.base_array_layer, range.layer_count, self.shape.layers),
        )
    }
}

pub struct ImageView {
    pub sampled: Arc<Texture>,
    /// Differs from `sampled` for a cube, whose faces are layers here.
    pub storage: Arc<Texture>,
}

impl ImageView {
    pub fn new(device: &Device, image: &Image, info: &vk::ImageViewCreateInfo) -> Result<ImageView> {
        let (levels, layers) = image.resolve(&info.subresource_range);
        let vk::ComponentMapping { r, g, b, a } = info.components;
        let swizzle = std::array::from_fn(|index| match [r, g, b, a][index] {
            Swizzle::IDENTITY => IDENTITY[index],
            other => other,
        });
        let (address, format) = (image.place.address(), texel_format(info.format)?);
        let view = View { address, image: image.shape, ty: Some(info.view_type), format, swizzle, levels, layers };
        let sampled = texture(device.family(), view.clone());
        let storage = match info.view_type {
            ViewType::CUBE | ViewType::CUBE_ARRAY => {
                texture(device.family(), View { ty: Some(ViewType::TYPE_2D_ARRAY), ..view })
            }
            _ => sampled.clone(),
        };
        Ok(ImageView { sampled, storage })
    }
}

pub struct BufferView {
    pub texture: Arc<Texture>,
}

impl BufferView {
    pub fn new(device: &Device, range: BufferRange, format: vk::Format) -> Result<BufferView> {
        let format = texel_format(format)?;
        let size = [(range.size / u64::from(format.bytes())) as u32, 1, 1];
        let image = ImageShape { ty: vk::ImageType::TYPE_1D, format, size, levels: 1, layers: 1 };
        let view =
            View { address: range.address, image, ty: None, format, swizzle: IDENTITY, levels: 0..1, layers: 0..1 };
        Ok(BufferView { texture: texture(device.family(), view) })
    }
}

pub(crate) fn texture(family: &dyn Family, view: View) -> Arc<Texture> {
    Arc::new(Texture { state: family.encode_view(&view), view })
}

pub struct Sampler {
    pub state: Arc<SamplerState>,
}

impl Sampler {
    pub fn new(device: &Device, info: &vk::SamplerCreateInfo) -> Sampler {
        let unnormalized = info.unnormalized_coordinates != vk::FALSE;
        Sampler { state: Arc::new(SamplerState { state: device.family().encode_sampler(info), unnormalized }) }
    }
}
