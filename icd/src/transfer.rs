//! Copies, fills and clears. Each command and its second version record the same [`Transfer`]s.

use crate::command::Commands;
use crate::valid::{Array, Valid};
use ash::vk;
use std::ffi::c_void;
use std::sync::Arc;
use triskel_driver::{Buffer, Command, Image, Transfer};

type Layout = Valid<vk::ImageLayout>;

/// The regions of a second-version command as those of the first, which have the same fields and no chain.
macro_rules! regions {
    ($info:ident as $plain:ident { $($field:ident),+ }) => {
        array!($info.p_regions[region_count]).iter().map(|region| vk::$plain { $($field: region.$field),+ })
    };
    ($info:ident as BufferImageCopy) => {
        regions!($info as BufferImageCopy {
            buffer_offset, buffer_row_length, buffer_image_height, image_subresource, image_offset, image_extent
        })
    };
}

fn record(commands: Commands, transfers: impl IntoIterator<Item = Transfer>) {
    transfers.into_iter().for_each(|transfer| commands.record(Command::Transfer(Box::new(transfer))));
}

pub fn copy_buffer(
    commands: Commands,
    from: &Arc<Buffer>,
    to: &Arc<Buffer>,
    count: u32,
    regions: Array<vk::BufferCopy>,
) {
    record(commands, regions.plain(count).iter().flat_map(|&region| Transfer::copy_buffer(from, to, region)));
}

pub fn copy_buffer2(commands: Commands, info: &Valid<vk::CopyBufferInfo2>) {
    let (from, to) = (object!(info.src_buffer), object!(info.dst_buffer));
    let regions = regions!(info as BufferCopy { src_offset, dst_offset, size });
    record(commands, regions.flat_map(|region| Transfer::copy_buffer(from, to, region)));
}

pub fn copy_image(
    commands: Commands,
    from: &Arc<Image>,
    _: Layout,
    to: &Arc<Image>,
    _: Layout,
    count: u32,
    regions: Array<vk::ImageCopy>,
) {
    record(commands, regions.plain(count).iter().map(|&region| Transfer::copy_image(from, to, region)));
}

pub fn copy_image2(commands: Commands, info: &Valid<vk::CopyImageInfo2>) {
    let (from, to) = (object!(info.src_image), object!(info.dst_image));
    let regions = regions!(info as ImageCopy { src_subresource, src_offset, dst_subresource, dst_offset, extent });
    record(commands, regions.map(|region| Transfer::copy_image(from, to, region)));
}

pub fn copy_buffer_to_image(
    commands: Commands,
    from: &Arc<Buffer>,
    to: &Arc<Image>,
    _: Layout,
    count: u32,
    regions: Array<vk::BufferImageCopy>,
) {
    record(commands, regions.plain(count).iter().map(|&region| Transfer::upload(from, to, region)));
}

pub fn copy_buffer_to_image2(commands: Commands, info: &Valid<vk::CopyBufferToImageInfo2>) {
    let (from, to) = (object!(info.src_buffer), object!(info.dst_image));
    record(commands, regions!(info as BufferImageCopy).map(|region| Transfer::upload(from, to, region)));
}

pub fn copy_image_to_buffer(
    commands: Commands,
    from: &Arc<Image>,
    _: Layout,
    to: &Arc<Buffer>,
    count: u32,
    regions: Array<vk::BufferImageCopy>,
) {
    record(commands, regions.plain(count).iter().map(|&region| Transfer::upload(to, from, region).reversed()));
}

pub fn copy_image_to_buffer2(commands: Commands, info: &Valid<vk::CopyImageToBufferInfo2>) {
    let (from, to) = (object!(info.src_image), object!(info.dst_buffer));
    record(commands, regions!(info as BufferImageCopy).map(|region| Transfer::upload(to, from, region).reversed()));
}

pub fn fill_buffer(commands: Commands, buffer: &Arc<Buffer>, offset: u64, size: u64, word: u32) {
    record(commands, Transfer::fill(buffer.range(offset, size), word));
}

pub fn update_buffer(commands: Commands, buffer: &Arc<Buffer>, offset: u64, size: u64, data: Array<c_void>) {
    commands.record(Command::Update { address: buffer.place.address() + offset, bytes: data.bytes(size).into() });
}

pub fn clear_color_image(
    commands: Commands,
    image: &Arc<Image>,
    _: Layout,
    color: &Valid<vk::ClearColorValue>,
    count: u32,
    ranges: Array<vk::ImageSubresourceRange>,
) {
    // SAFETY: each member of the union is four words.
    let color = unsafe { color.uint32 };
    record(commands, ranges.plain(count).iter().flat_map(|&range| Transfer::clear(image, range, color)));
}
