//! Images, views and samplers as plain data.

use crate::Format;
use ash::vk::{self, ComponentSwizzle as Swizzle};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampling {
    Nearest,
    Filtered,
}

/// An image with optimal tiling. Only transfers use a linear one, so no family sees it.
#[derive(Clone, Copy, Debug)]
pub struct ImageShape {
    pub ty: vk::ImageType,
    pub format: Format,
    pub size: [u32; 3],
    pub levels: u32,
    pub layers: u32,
}

impl ImageShape {
    pub fn level_size(&self, level: u32) -> [u32; 3] {
        self.size.map(|size| (size >> level).max(1))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ImageLayout {
    pub size: u64,
    pub alignment: u64,
}

pub const IDENTITY: [Swizzle; 4] = [Swizzle::R, Swizzle::G, Swizzle::B, Swizzle::A];

#[derive(Clone, Debug)]
pub struct View {
    /// Where the image's memory starts.
    pub address: u64,
    pub image: ImageShape,
    /// `None` for a texel buffer, whose image is one row. Never a cube for a storage image.
    pub ty: Option<vk::ImageViewType>,
    /// Has texels of the same size as the image's.
    pub format: Format,
    /// Never `Swizzle::IDENTITY`.
    pub swizzle: [Swizzle; 4],
    pub levels: Range<u32>,
    pub layers: Range<u32>,
}

pub struct Texture {
    pub view: View,
    pub state: Vec<u32>,
}

pub struct SamplerState {
    pub unnormalized: bool,
    pub state: Vec<u32>,
}
