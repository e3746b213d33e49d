//! Vulkan's formats as bits.

use ash::vk;
use triskel_gpu::format::{self, Numeric};
use triskel_ir::ImageFormat;

#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub id: vk::Format,
    pub texel: format::Format,
    /// What shaders call it as a storage image, if they can store to it.
    pub storage: Option<ImageFormat>,
}

/// Rows of `VK_FORMAT = numeric "channels from the lowest bit up" as storage format`.
macro_rules! formats {
    ($($id:ident = $numeric:ident $layout:literal $(as $storage:ident)?,)+) => {
        impl Format {
            /// `None` for a format that no family offers.
            pub fn of(id: vk::Format) -> Option<Format> {
                let (texel, storage): (_, &[_]) = match id {
                    $(vk::Format::$id => (const { format::Format::new(Numeric::$numeric, $layout) }, &[$(ImageFormat::$storage)?]),)+
                    _ => return None,
                };
                Some(Format { id, texel, storage: storage.first().copied() })
            }
        }
    };
}

formats! {
    R4G4B4A4_UNORM_PACK16 = Unorm "A4B4G4R4",
    B4G4R4A4_UNORM_PACK16 = Unorm "A4R4G4B4",
    R5G6B5_UNORM_PACK16 = Unorm "B5G6R5",
    B5G6R5_UNORM_PACK16 = Unorm "R5G6B5",
    R5G5B5A1_UNORM_PACK16 = Unorm "A1B5G5R5",
    B5G5R5A1_UNORM_PACK16 = Unorm "A1R5G5B5",
    A1R5G5B5_UNORM_PACK16 = Unorm "B5G5R5A1",

    R8_UNORM = Unorm "R8" as R8,
    R8_SNORM = Snorm "R8" as R8Snorm,
    R8_UINT = Uint "R8" as R8ui,
    R8_SINT = Sint "R8" as R8i,
    R8G8_UNORM = Unorm "R8G8" as Rg8,
    R8G8_SNORM = Snorm "R8G8" as Rg8Snorm,
    R8G8_UINT = Uint "R8G8" as Rg8ui,
    R8G8_SINT = Sint "R8G8" as Rg8i,
    R8G8B8A8_UNORM = Unorm "R8G8B8A8" as Rgba8,
    R8G8B8A8_SNORM = Snorm "R8G8B8A8" as Rgba8Snorm,
    R8G8B8A8_UINT = Uint "R8G8B8A8" as Rgba8ui,
    R8G8B8A8_SINT = Sint "R8G8B8A8" as Rgba8i,
    R8G8B8A8_SRGB = Srgb "R8G8B8A8",
    B8G8R8A8_UNORM = Unorm "B8G8R8A8",
    B8G8R8A8_SRGB = Srgb "B8G8R8A8",
    A8B8G8R8_UNORM_PACK32 = Unorm "R8G8B8A8" as Rgba8,
    A8B8G8R8_SNORM_PACK32 = Snorm "R8G8B8A8" as Rgba8Snorm,
    A8B8G8R8_UINT_PACK32 = Uint "R8G8B8A8" as Rgba8ui,
    A8B8G8R8_SINT_PACK32 = Sint "R8G8B8A8" as Rgba8i,
    A8B8G8R8_SRGB_PACK32 = Srgb "R8G8B8A8",

    A2R10G10B10_UNORM_PACK32 = Unorm "B10G10R10A2",
    A2R10G10B10_UINT_PACK32 = Uint "B10G10R10A2",
    A2B10G10R10_UNORM_PACK32 = Unorm "R10G10B10A2" as Rgb10A2,
    A2B10G10R10_UINT_PACK32 = Uint "R10G10B10A2" as Rgb10a2ui,
    B10G11R11_UFLOAT_PACK32 = Float "R11G11B10" as R11fG11fB10f,
    E5B9G9R9_UFLOAT_PACK32 = SharedExponent "R9G9B9X5",

    R16_UNORM = Unorm "R16" as R16,
    R16_SNORM = Snorm "R16" as R16Snorm,
    R16_UINT = Uint "R16" as R16ui,
    R16_SINT = Sint "R16" as R16i,
    R16_SFLOAT = Float "R16" as R16f,
    R16G16_UNORM = Unorm "R16G16" as Rg16,
    R16G16_SNORM = Snorm "R16G16" as Rg16Snorm,
    R16G16_UINT = Uint "R16G16" as Rg16ui,
    R16G16_SINT = Sint "R16G16" as Rg16i,
    R16G16_SFLOAT = Float "R16G16" as Rg16f,
    R16G16B16A16_UNORM = Unorm "R16G16B16A16" as Rgba16,
    R16G16B16A16_SNORM = Snorm "R16G16B16A16" as Rgba16Snorm,
    R16G16B16A16_UINT = Uint "R16G16B16A16" as Rgba16ui,
    R16G16B16A16_SINT = Sint "R16G16B16A16" as Rgba16i,
    R16G16B16A16_SFLOAT = Float "R16G16B16A16" as Rgba16f,

    R32_UINT = Uint "R32" as R32ui,
    R32_SINT = Sint "R32" as R32i,
    R32_SFLOAT = Float "R32" as R32f,
    R32G32_UINT = Uint "R32G32" as Rg32ui,
    R32G32_SINT = Sint "R32G32" as Rg32i,
    R32G32_SFLOAT = Float "R32G32" as Rg32f,
    R32G32B32A32_UINT = Uint "R32G32B32A32" as Rgba32ui,
    R32G32B32A32_SINT = Sint "R32G32B32A32" as Rgba32i,
    R32G32B32A32_SFLOAT = Float "R32G32B32A32" as Rgba32f,

    D16_UNORM = Unorm "R16",
    D32_SFLOAT = Float "R32",
}

impl Format {
    pub fn bytes(&self) -> u32 {
        self.texel.bytes.into()
    }

    pub fn is_depth(&self) -> bool {
        matches!(self.id, vk::Format::D16_UNORM | vk::Format::D32_SFLOAT)
    }
}
