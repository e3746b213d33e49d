//! The tile buffer. It keeps its contents from one tile to the next, which is how a clear prepares the next tile.

use crate::tfu::runs;
use crate::{Job, wild};
use triskel_emu::Fault;
use triskel_gpu::format::{Format, Numeric};
use triskel_v3d::formats::TileFormat;
use triskel_v3d::packets::*;
use triskel_v3d::tiling::Surface;

const TARGETS: usize = 8;
const DEPTH: usize = TARGETS;
const STENCIL: usize = TARGETS + 1;
/// The most samples along each side of a tile.
const MAX_SIDE: u32 = 128;

/// One attachment's samples, in raster order. With multisampling, each pixel is 2x2 of them.
struct Plane {
    format: Format,
    clear: u128,
    samples: Vec<u8>,
}

pub struct TileBuffers<'a> {
    job: Job<'a>,
    mode: RenderingMode,
    planes: [Plane; STENCIL + 1],
    /// The first pixel of the current tile.
    origin: [u32; 2],
}

/// The tile buffer holds as many channels of the type as fit in `32 << bpp` bits.
fn target_format(kind: Option<TargetType>, bpp: u32) -> Result<Format, Fault> {
    use TargetType::*;
    let kind = kind.filter(|_| bpp < 3).ok_or_else(|| Fault::new("a render target has a reserved type or size"))?;
    let numeric = match kind {
        Sint8 | Sint16 | Sint32 => Numeric::Sint,
        Uint8 | Uint16 | Uint32 => Numeric::Uint,
        Unorm8 => Numeric::Unorm,
        Float16 | Float32 => Numeric::Float,
    };
    let layout = match (kind, bpp) {
        (Sint8 | Uint8 | Unorm8, _) => "R8G8B8A8",
        (Sint16 | Uint16 | Float16, 0) => "R16G16",
        (Sint16 | Uint16 | Float16, _) => "R16G16B16A16",
        (_, 0) => "R32",
        (_, 1) => "R32G32",
        _ => "R32G32B32A32",
    };
    Ok(Format::new(numeric, layout))
}

impl<'a> TileBuffers<'a> {
    pub fn new(job: Job<'a>) -> TileBuffers<'a> {
        let plane = |index| {
            let format = match index {
                DEPTH => TileFormat::Depth32F,
                STENCIL => TileFormat::Stencil8,
                _ => TileFormat::Rgba8,
            };
            Plane { format: format.texel(), clear: 0, samples: Vec::new() }
        };
        TileBuffers { job, mode: RenderingMode::default(), planes: std::array::from_fn(plane), origin: [0; 2] }
    }

    /// Takes a packet that sets up the frame, or gives false for any other.
    pub fn configure(&mut self, packet: Packet) -> Result<bool, Fault> {
        let version = self.job.version;
        match packet {
            Packet::RenderingMode(mode) if mode.tile_size(version).iter().any(|&side| side > MAX_SIDE / 2) => {
                return Err(Fault::new("a tile is larger than 64x64"));
            }
            Packet::RenderingMode(mode) => self.mode = mode,
            Packet::TargetTypes(TargetTypes { targets }) => {
                for (plane, byte) in self.planes.iter_mut().zip(targets.to_le_bytes()) {
                    plane.format = target_format(TargetType::from_repr(byte >> 2 & 15), u32::from(byte & 3))?;
                }
            }
            Packet::TargetConfig(config) => {
                self.planes[config.target as usize].format =
                    target_format(TargetType::from_code(config.type_code), config.bpp)?;
                self.set_clear(config.target, 0, config.clear.into());
            }
            Packet::ClearLow(ClearLow { target, bits }) => self.set_clear(target, 0, bits),
            Packet::ClearMiddle(ClearMiddle { target, bits }) => self.set_clear(target, version.pick(56, 32), bits),
            Packet::ClearHigh(ClearHigh { target, bits }) => self.set_clear(target, version.pick(112, 72), bits),
            Packet::DepthStencilClear(DepthStencilClear { depth, stencil }) => {
                (self.planes[DEPTH].clear, self.planes[STENCIL].clear) = (depth.to_bits().into(), stencil.into());
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The parts of a clear colour come lowest first.
    fn set_clear(&mut self, target: u32, shift: u32, bits: u64) {
        let clear = &mut self.planes[target as usize % TARGETS].clear;
        *clear = *clear & ((1 << shift) - 1) | u128::from(bits) << shift;
    }

    pub fn start_tile(&mut self, tile: [u32; 2]) {
        let size = self.mode.tile_size(self.job.version);
        self.origin = [tile[0] * size[0], tile[1] * size[1]];
        self.clear(Clear { colour: false, depth_stencil: self.mode.early_depth_clear });
    }

    /// A cleared plane is an empty one, which is filled when it is next used.
    pub fn clear(&mut self, clear: Clear) {
        for (index, plane) in self.planes.iter_mut().enumerate() {
            if if index < TARGETS { clear.colour } else { clear.depth_stencil } {
                plane.samples.clear();
            }
        }
    }

    pub fn load(&mut self, load: &TileTransfer) -> Result<(), Fault> {
        self.each_row(load, |plane, row| {
            row.read()?;
            match plane.format == row.format && row.block == 1 && !load.clear_or_opaque {
                true => plane.row_mut(row.first_sample, row.width).copy_from_slice(row.bytes),
                false => plane.unpack_row(row, load.clear_or_opaque),
            }
            Ok(())
        })
    }

    pub fn store(&mut self, store: &TileTransfer) -> Result<(), Fault> {
        // Depth and stencil share their texels in memory, so storing one keeps the other.
        let merges = store.format == TileFormat::Depth24Stencil8;
        self.each_row(store, |plane, row| {
            if merges {
                row.read()?;
            }
            match plane.format == row.format && row.block == 1 {
                true => row.bytes.copy_from_slice(plane.row_mut(row.first_sample, row.width)),
                false => plane.pack_row(row, store.decimate == Decimate::Average, merges),
            }
            row.write()
        })?;
        if store.clear_or_opaque {
            planes_of(store.buffer).for_each(|index| self.planes[index].samples.clear());
        }
        Ok(())
    }

    fn each_row(
        &mut self,
        transfer: &TileTransfer,
        mut visit: impl FnMut(&mut Plane, &mut Row) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let tile = self.mode.tile_size(self.job.version);
        let per_pixel = if self.mode.multisampled { 2 } else { 1 };
        let scale = if transfer.decimate == Decimate::AllSamples { per_pixel } else { 1 };
        let (frame, block) = ([self.mode.width, self.mode.height], per_pixel / scale);
        let [width, height] = [0, 1].map(|axis| tile[axis].min(frame[axis].saturating_sub(self.origin[axis])) * scale);
        let [left, top] = self.origin.map(|along| along * scale);
        let pitch = tile[0] * per_pixel;

        for index in planes_of(transfer.buffer) {
            let format = match (index, transfer.format) {
                (STENCIL, TileFormat::Depth24Stencil8) => Format::new(Numeric::Uint, "R8X24"),
                (_, format) => format.texel().with_order(transfer.reverse, transfer.swap_red_blue),
            };
            let surface =
                Surface { tiling: transfer.tiling, texel_bytes: format.bytes.into(), stride: transfer.stride };
            let (plane, mut bytes) = (&mut self.planes[index], [0; MAX_SIDE as usize * 16]);
            plane.fill((pitch * tile[1] * per_pixel) as usize);
            let bytes = &mut bytes[..(width * surface.texel_bytes) as usize];
            let span = self.job.memory.span_at(transfer.address.into());
            for line in 0..height {
                let y = if transfer.flip_y { transfer.height.wrapping_sub(top + line + 1) } else { top + line };
                let (address, first_sample) = (transfer.address, line * block * pitch);
                visit(
                    plane,
                    &mut Row {
                        span,
                        address,
                        surface,
                        start: [left, y],
                        width,
                        format,
                        bytes,
                        first_sample,
                        block,
                        pitch,
                    },
                )?;
            }
        }
        Ok(())
    }
}

fn planes_of(buffer: TileBuffer) -> std::ops::Range<usize> {
    match buffer {
        TileBuffer::None => 0..0,
        TileBuffer::Depth => DEPTH..DEPTH + 1,
        TileBuffer::Stencil => STENCIL..STENCIL + 1,
        TileBuffer::DepthStencil => DEPTH..STENCIL + 1,
        colour => colour as usize..colour as usize + 1,
    }
}

/// A row of a tile's texels on its way between memory and a plane.
struct Row<'a> {
    span: triskel_emu::Span<'a>,
    address: u32,
    surface: Surface,
    start: [u32; 2],
    width: u32,
    format: Format,
    bytes: &'a mut [u8],
    first_sample: u32,
    /// Each texel stands for this many samples across and down, in a plane whose rows have `pitch` samples.
    block: u32,
    pitch: u32,
}

impl Row<'_> {
    fn read(&mut self) -> Result<(), Fault> {
        let mut runs = runs(self.address, self.surface, self.start, self.width);
        runs.try_for_each(|(address, part)| self.span.read_bytes(address, &mut self.bytes[part])).map_err(wild)
    }

    fn write(&self) -> Result<(), Fault> {
        let mut runs = runs(self.address, self.surface, self.start, self.width);
        runs.try_for_each(|(address, part)| self.span.write_bytes(address, &self.bytes[part])).map_err(wild)
    }

    fn samples_of(&self, texel: u32) -> impl ExactSizeIterator<Item = u32> + use<> {
        let (first, block, pitch) = (self.first_sample + texel * self.block, self.block, self.pitch);
        (0..block * block).map(move |sample| first + sample / block * pitch + sample % block)
    }
}

fn get(bytes: &[u8], format: &Format, index: u32) -> u128 {
    let (len, mut bits) = (usize::from(format.bytes), [0; 16]);
    bits[..len].copy_from_slice(&bytes[index as usize * len..][..len]);
    u128::from_le_bytes(bits)
}

fn put(bytes: &mut [u8], format: &Format, index: u32, bits: u128) {
    let len = usize::from(format.bytes);
    bytes[index as usize * len..][..len].copy_from_slice(&bits.to_le_bytes()[..len]);
}

impl Plane {
    /// Gives the plane `count` samples of its clear colour, unless it has them from an earlier tile.
    fn fill(&mut self, count: usize) {
        let len = usize::from(self.format.bytes);
        if self.samples.len() != count * len {
            self.samples = self.clear.to_le_bytes()[..len].repeat(count);
        }
    }

    fn row_mut(&mut self, first: u32, count: u32) -> &mut [u8] {
        let len = usize::from(self.format.bytes);
        &mut self.samples[first as usize * len..][..count as usize * len]
    }

    fn unpack_row(&mut self, row: &Row, opaque: bool) {
        for texel in 0..row.width {
            let mut bits = row.format.convert(get(row.bytes, &row.format, texel), &self.format);
            if opaque {
                let [red, green, blue, _] = self.format.unpack(bits);
                bits = self.format.pack([red, green, blue, self.format.one()]);
            }
            row.samples_of(texel).for_each(|sample| put(&mut self.samples, &self.format, sample, bits));
        }
    }

    fn pack_row(&self, row: &mut Row, average: bool, merges: bool) {
        let kept = if merges { !row.format.used_bits() } else { 0 };
        for texel in 0..row.width {
            let mut samples = row.samples_of(texel).map(|sample| get(&self.samples, &self.format, sample));
            let bits = if average && !self.format.is_integer() {
                let share = 1.0 / samples.len() as f32;
                let add = |sum: [f32; 4], texel: [u32; 4]| {
                    std::array::from_fn(|at| sum[at] + f32::from_bits(texel[at]) * share)
                };
                row.format.pack(samples.map(|bits| self.format.unpack(bits)).fold([0.0; 4], add).map(f32::to_bits))
            } else {
                self.format.convert(samples.next().unwrap_or(0), &row.format)
            };
            put(row.bytes, &row.format, texel, get(row.bytes, &row.format, texel) & kept | bits);
        }
    }
}
