//! The texture formatting unit, which copies one level between layouts.

use crate::{Job, wild};
use triskel_emu::Fault;
use triskel_v3d::tfu::{PREFETCH, Transfer};
use triskel_v3d::tiling::{Surface, Tiling};
use triskel_v3d::uapi::SubmitTfu;

pub fn run(job: Job, registers: &SubmitTfu) -> Result<(), Fault> {
    Transfer::unpack(job.version, registers)
        .map_err(Fault::from)
        .and_then(|it| copy(job, &it))
        .map_err(|fault| fault.within("TFU job"))
}

fn copy(job: Job, transfer: &Transfer) -> Result<(), Fault> {
    let &Transfer { width, height, input, input_surface, output, output_surface, .. } = transfer;
    let mut row = vec![0; (width * input_surface.texel_bytes) as usize];
    let (source, dest) = (job.memory.span_at(input.into()), job.memory.span_at(output.into()));
    for y in 0..height {
        for (address, bytes) in runs(input, input_surface, [0, y], width) {
            source.read_bytes(address, &mut row[bytes]).map_err(wild)?;
        }
        for (address, bytes) in runs(output, output_surface, [0, y], width) {
            dest.write_bytes(address, &row[bytes]).map_err(wild)?;
        }
    }
    if input_surface.tiling == Tiling::Raster && height != 0 {
        let end = input.wrapping_add(input_surface.offset(width, height - 1));
        source.read::<[u8; PREFETCH as usize]>(end.into()).map_err(|unmapped| wild(unmapped).within("prefetch"))?;
    }
    Ok(())
}

/// Splits part of a row into the pieces that are contiguous in memory: each one's address, and its bytes in the part.
pub fn runs(
    base: u32,
    surface: Surface,
    [left, y]: [u32; 2],
    width: u32,
) -> impl Iterator<Item = (u64, std::ops::Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let (start, x) = (done, left + done);
        done += surface.run(x).min(width - done);
        let bytes = (start * surface.texel_bytes) as usize..(done * surface.texel_bytes) as usize;
        (start < width).then(|| (base.wrapping_add(surface.offset(x, y)).into(), bytes))
    })
}
