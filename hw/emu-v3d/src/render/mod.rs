//! Control lists, for frames that load, clear and store tiles but draw nothing.

mod list;
mod tile_buffer;

use crate::Job;
use list::List;
use tile_buffer::TileBuffers;
use triskel_emu::Fault;
use triskel_v3d::packets::*;
use triskel_v3d::uapi::SubmitCl;

pub fn run(job: Job, lists: &SubmitCl) -> Result<(), Fault> {
    List::main(job, "binning list", lists.bcl_start, lists.bcl_end).run(|packet| bin(job, lists, packet))?;
    let mut frame =
        Frame { job, buffers: TileBuffers::new(job), supertiles: None, generic_list: None, implicit_tile: [0; 2] };
    List::main(job, "rendering list", lists.rcl_start, lists.rcl_end).run(|packet| frame.packet(packet))
}

fn misplaced(packet: Packet) -> Fault {
    Fault::new(format_args!("{packet:?} does not belong here"))
}

/// With no primitives to sort into tiles, only the memory for doing so is checked.
fn bin(job: Job, lists: &SubmitCl, packet: Packet) -> Result<(), Fault> {
    use Packet::*;
    match packet {
        StartTileBinning => {
            let holds =
                |address: u32, len: u32| job.memory.span_at(address.into()).contains(address.into(), len.into());
            let listed = holds(lists.qma, lists.qms.max(1)) && holds(lists.qts, 1);
            if listed { Ok(()) } else { Err(Fault::new("the tile memory is not within a buffer of this job")) }
        }
        Layers(_) | BinningMode(_) | FlushVcdCache | OcclusionCounter(_) | Flush | FlushAllState => Ok(()),
        _ => Err(misplaced(packet)),
    }
}

struct Frame<'a> {
    job: Job<'a>,
    buffers: TileBuffers<'a>,
    supertiles: Option<SupertileConfig>,
    generic_list: Option<ListRange>,
    /// The tile that the generic list is running for.
    implicit_tile: [u32; 2],
}

impl Frame<'_> {
    fn packet(&mut self, packet: Packet) -> Result<(), Fault> {
        match packet {
            Packet::SupertileConfig(config) => self.supertiles = Some(config),
            Packet::GenericTileList(range) => self.generic_list = Some(range),
            Packet::SupertileCoordinates(supertile) => self.supertile(supertile)?,
            Packet::TileListBase(_) | Packet::TileListBlock(_) | Packet::FlushVcdCache | Packet::EndOfRendering => {}
            _ if self.buffers.configure(packet)? => {}
            _ => self.tile_packet(packet)?,
        }
        Ok(())
    }

    fn supertile(&mut self, supertile: Supertile) -> Result<(), Fault> {
        let (Some(config), Some(list)) = (self.supertiles, self.generic_list) else {
            return Err(Fault::new("a supertile comes before its configuration or its generic tile list"));
        };
        let tiles = |index: u32, size: u32, frame: u32| index * size..frame.min((index + 1) * size);
        for row in tiles(supertile.row, config.height_in_tiles, config.frame_height_in_tiles) {
            for column in tiles(supertile.column, config.width_in_tiles, config.frame_width_in_tiles) {
                self.implicit_tile = [column, row];
                List::generic(self.job, list).run(|packet| self.tile_packet(packet))?;
            }
        }
        Ok(())
    }

    fn tile_packet(&mut self, packet: Packet) -> Result<(), Fault> {
        match packet {
            Packet::TileCoordinates(Tile { column, row }) => self.buffers.start_tile([column, row]),
            Packet::ImplicitTileCoordinates => self.buffers.start_tile(self.implicit_tile),
            Packet::Load(load) => self.buffers.load(&load)?,
            Packet::Store(store) => self.buffers.store(&store)?,
            Packet::ClearTileBuffers(clear) => self.buffers.clear(clear),
            Packet::ClearRenderTargets => self.buffers.clear(Clear { colour: true, depth_stencil: true }),
            Packet::EndOfLoads | Packet::EndOfTile | Packet::BranchToImplicitTileList(_) => {}
            Packet::InstanceId(_) | Packet::PrimitiveListFormat(_) => {}
            _ => return Err(misplaced(packet)),
        }
        Ok(())
    }
}
