//! The texture formatting unit (TFU), as a copy of one level from one layout to another.

use crate::formats::TextureFormat;
use crate::tiling::{Surface, Tiling, block_height};
use crate::{Version, uapi::SubmitTfu};
use triskel_gpu::layout::{ABSENT, Reserved, bits};

/// How many bytes past its input the TFU reads.
pub const PREFETCH: u32 = 64;

triskel_gpu::layout! {
    for (version: Version)

    /// The registers `icfg`, `ioa`, `ios` and `ioc`, end to end.
    struct Registers[16] {
        format: TextureFormat = version.pick(bits(9, 7), bits(16, 7)),
        input_layout: u8 = version.pick(bits(18, 4), bits(23, 4)),
        output_pad: u32 = version.pick(bits(22, 4), ABSENT),
        mip_levels: u32 = version.pick(bits(5, 4), bits(100, 4)),
        output_layout: u8 = version.pick(bits(35, 3), bits(108, 3)),
        output: u32 = version.pick(bits(38, 26).aligned(6), bits(32, 32)),
        width: u32 = bits(64, 16),
        height: u32 = bits(80, 16),
        output_stride: u32 = version.pick(ABSENT, bits(112, 16)),
    }
}

/// Both surfaces have the texel size of `format`. 4.2 cannot write raster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub format: TextureFormat,
    pub width: u32,
    pub height: u32,
    pub input: u32,
    pub input_surface: Surface,
    pub output: u32,
    pub output_surface: Surface,
}

/// What a tiled layout's number adds to its [`Tiling`], in the input and in the output.
fn layout_biases(version: Version) -> [u8; 2] {
    [version.pick(10, 2), 2]
}

impl Transfer {
    pub fn pack(&self, version: Version) -> SubmitTfu {
        let describe = |surface: Surface, bias| match surface.tiling {
            Tiling::Raster => (0, surface.stride / surface.texel_bytes),
            tiling => (tiling as u8 + bias, surface.stride),
        };
        let [input_bias, output_bias] = layout_biases(version);
        let (input_layout, iis) = describe(self.input_surface, input_bias);
        let (output_layout, output_stride) = describe(self.output_surface, output_bias);
        let output_pad =
            output_stride.saturating_sub(self.height.div_ceil(block_height(self.output_surface.texel_bytes)));
        let Transfer { format, width, height, output, .. } = *self;
        let registers = Registers {
            format,
            input_layout,
            output_pad,
            mip_levels: 0,
            output_layout,
            output,
            width,
            height,
            output_stride,
        };
        let [icfg, ioa, ios, ioc] = bytemuck::cast(registers.pack(version));
        SubmitTfu { icfg, iia: self.input, iis, ioa, ios, ioc, ..Default::default() }
    }

    pub fn unpack(version: Version, job: &SubmitTfu) -> Result<Transfer, Reserved> {
        let registers = Registers::unpack(version, &bytemuck::cast([job.icfg, job.ioa, job.ios, job.ioc]))?;
        let Registers { format, width, height, output, .. } = registers;
        let texel_bytes = u32::from(format.texel().bytes);
        let surface = |layout: u8, bias, stride: u32| match layout.checked_sub(bias).and_then(Tiling::from_repr) {
            None if layout == 0 => {
                Ok(Surface { tiling: Tiling::Raster, texel_bytes, stride: stride.wrapping_mul(texel_bytes) })
            }
            None | Some(Tiling::Raster) => Err(Reserved("a TFU layout")),
            Some(tiling) => Ok(Surface { tiling, texel_bytes, stride }),
        };
        if registers.mip_levels != 0 {
            return Err(Reserved("the TFU's count of levels to generate"));
        }
        if version == Version::V42 && registers.output_layout == 0 {
            return Err(Reserved("the TFU's output layout"));
        }
        let [input_bias, output_bias] = layout_biases(version);
        let implied_stride = height.div_ceil(block_height(texel_bytes)) + registers.output_pad;
        let input_surface = surface(registers.input_layout, input_bias, job.iis)?;
        let output_surface =
            surface(registers.output_layout, output_bias, version.pick(implied_stride, registers.output_stride))?;
        Ok(Transfer { format, width, height, input: job.iia, input_surface, output, output_surface })
    }
}
