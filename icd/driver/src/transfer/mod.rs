//! Copies, fills and clears. Each is a box of texels that a compute shader moves, whatever their format means.

mod shader;

pub(crate) use shader::TransferShaders;

use crate::image::texture;
use crate::{Buffer, Device, Image};
use ash::vk::{self, ImageType, ImageViewType as ViewType};
use shader::{Key, Kind};
use std::io;
use std::sync::Arc;
use triskel_family::{BufferRange, Descriptor, Dispatch, Format, Grid, IDENTITY, MAX_WORKGROUP_COUNT, Stream, View};

/// The widest texel, and so the most that one invocation moves.
const WIDEST: u64 = 16;

pub struct Transfer {
    from: Side,
    to: Side,
    texel_bytes: u32,
    /// The third axis counts layers or slices.
    size: [u32; 3],
}

enum Side {
    /// The same texel everywhere.
    Constant([u32; 4]),
    /// A buffer or a linear image. The address is a multiple of the texel's size.
    Linear {
        address: u64,
        row_pitch: u32,
        slice_pitch: u32,
    },
    Tiled {
        image: Arc<Image>,
        level: u32,
        origin: [u32; 3],
    },
}

impl Transfer {
    pub fn copy_buffer(from: &Buffer, to: &Buffer, region: vk::BufferCopy) -> impl Iterator<Item = Transfer> + use<> {
        Transfer::copy(from.place.address() + region.src_offset, to.place.address() + region.dst_offset, region.size)
    }

    pub(crate) fn copy(from: u64, to: u64, size: u64) -> impl Iterator<Item = Transfer> {
        let widest = 1 << ((from ^ to) | WIDEST).trailing_zeros();
        Transfer::rows(to, size, widest, move |offset| Side::row(from + offset))
    }

    pub fn fill(range: BufferRange, word: u32) -> impl Iterator<Item = Transfer> {
        Transfer::rows(range.address, range.size & !3, WIDEST, move |_| Side::Constant([word; 4]))
    }

    /// Covers a range with a head, rows of texels `widest` wide that each fit a dispatch, and a tail.
    fn rows(to: u64, size: u64, widest: u64, from: impl Fn(u64) -> Side) -> impl Iterator<Item = Transfer> {
        let most = u64::from(MAX_WORKGROUP_COUNT * shader::ROW_WORKGROUP[0]) * widest;
        let mut done = 0;
        std::iter::from_fn(move || {
            let (address, left) = (to + done, size - done);
            let bytes = match address % widest {
                0 if left >= widest => (left - left % widest).min(most),
                past => (widest - past).min(left),
            };
            let texel_bytes = 1 << (address | bytes | widest).trailing_zeros();
            let size = [(bytes / u64::from(texel_bytes)) as u32, 1, 1];
            let transfer = Transfer { from: from(done), to: Side::row(address), texel_bytes, size };
            done += bytes;
            (bytes > 0).then_some(transfer)
        })
    }

    pub fn copy_image(from: &Arc<Image>, to: &Arc<Image>, region: vk::ImageCopy) -> Transfer {
        Transfer {
            from: Side::image(from, region.src_subresource, region.src_offset),
            to: Side::image(to, region.dst_subresource, region.dst_offset),
            texel_bytes: from.shape.format.bytes(),
            size: box_size(from, region.src_subresource, region.extent),
        }
    }

    pub fn upload(from: &Buffer, to: &Arc<Image>, region: vk::BufferImageCopy) -> Transfer {
        let texel_bytes = to.shape.format.bytes();
        let row_pitch = region.buffer_row_length.max(region.image_extent.width) * texel_bytes;
        let slice_pitch = region.buffer_image_height.max(region.image_extent.height).wrapping_mul(row_pitch);
        Transfer {
            from: Side::Linear { address: from.place.address() + region.buffer_offset, row_pitch, slice_pitch },
            to: Side::image(to, region.image_subresource, region.image_offset),
            texel_bytes,
            size: box_size(to, region.image_subresource, region.image_extent),
        }
    }

    pub fn reversed(self) -> Transfer {
        Transfer { from: self.to, to: self.from, ..self }
    }

    /// `color` holds floats or integers, as the image's format does.
    pub fn clear(
        image: &Arc<Image>,
        range: vk::ImageSubresourceRange,
        color: [u32; 4],
    ) -> impl Iterator<Item = Transfer> {
        let texel = bytemuck::cast(image.shape.format.texel.pack(color));
        let (levels, layers) = image.resolve(&range);
        levels.map(move |mip_level| {
            let [width, height, depth] = image.shape.level_size(mip_level);
            let part = vk::ImageSubresourceLayers { mip_level, base_array_layer: layers.start, ..Default::default() };
            Transfer {
                from: Side::Constant(texel),
                to: Side::image(image, part, vk::Offset3D::default()),
                texel_bytes: image.shape.format.bytes(),
                size: [width, height, depth * layers.len() as u32],
            }
        })
    }

    pub(crate) fn run(&self, device: &Device, stream: &mut dyn Stream) -> io::Result<()> {
        let key =
            Key { from: self.from.kind(), to: self.to.kind(), texel_bytes: self.texel_bytes, row: self.size[1] == 1 };
        let shader = device.transfer_shaders.get(device.physical.model, key)?;
        let count = std::array::from_fn(|axis| self.size[axis].div_ceil(shader.program.workgroup_size[axis]));
        let grid = Grid { base: [0; 3], count };
        if grid.is_empty() {
            return Ok(());
        }
        let bindings = [&self.from, &self.to].map(|side| side.descriptor(device, key.format()));
        let push_constants = [self.from.words(), self.to.words(), [self.size[0], self.size[1], 0, 0]];
        let push_constants = push_constants.as_flattened();
        let addressed = &Vec::from_iter([&self.from, &self.to].into_iter().filter_map(Side::linear_address));
        stream.dispatch(&Dispatch { shader: &shader, bindings: &bindings, push_constants, addressed }, grid)
    }
}

fn box_size(image: &Image, part: vk::ImageSubresourceLayers, extent: vk::Extent3D) -> [u32; 3] {
    let layers = part.layer_count.min(image.shape.layers - part.base_array_layer);
    [extent.width, extent.height, if image.shape.ty == ImageType::TYPE_3D { extent.depth } else { layers }]
}

impl Side {
    fn row(address: u64) -> Side {
        Side::Linear { address, row_pitch: 0, slice_pitch: 0 }
    }

    fn image(image: &Arc<Image>, part: vk::ImageSubresourceLayers, offset: vk::Offset3D) -> Side {
        let origin = [offset.x as u32, offset.y as u32, offset.z as u32 + part.base_array_layer];
        let Some(row_pitch) = image.row_pitch else {
            return Side::Tiled { image: image.clone(), level: part.mip_level, origin };
        };
        let offset = origin[0] * image.shape.format.bytes() + origin[1] * row_pitch;
        Side::Linear { address: image.place.address() + u64::from(offset), row_pitch, slice_pitch: 0 }
    }

    fn linear_address(&self) -> Option<u64> {
        if let Side::Linear { address, .. } = *self { Some(address) } else { None }
    }

    fn kind(&self) -> Kind {
        match self {
            Side::Constant(_) => Kind::Constant,
            Side::Linear { .. } => Kind::Linear,
            Side::Tiled { image, .. } => Kind::Tiled(image.shape.ty),
        }
    }

    /// What the shader reads from the push constants.
    fn words(&self) -> [u32; 4] {
        match *self {
            Side::Constant(texel) => texel,
            Side::Linear { address, row_pitch, slice_pitch } => {
                [address as u32, (address >> 32) as u32, row_pitch, slice_pitch]
            }
            Side::Tiled { origin: [x, y, z], .. } => [x, y, z, 0],
        }
    }

    fn descriptor(&self, device: &Device, format: Format) -> Descriptor {
        let Side::Tiled { image, level, .. } = self else { return Descriptor::Empty };
        let ty = match image.shape.ty {
            ImageType::TYPE_1D => ViewType::TYPE_1D_ARRAY,
            ImageType::TYPE_2D => ViewType::TYPE_2D_ARRAY,
            _ => ViewType::TYPE_3D,
        };
        let (levels, layers) = (*level..level + 1, 0..image.shape.layers);
        let view = View {
            address: image.place.address(),
            image: image.shape,
            ty: Some(ty),
            format,
            swizzle: IDENTITY,
            levels,
            layers,
        };
        Descriptor::Image { texture: Some(texture(device.family(), view)), sampler: None }
    }
}
