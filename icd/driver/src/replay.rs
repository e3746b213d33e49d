//! Plays a recording into a family's command stream. What only the host can do waits for the GPU first.

use crate::{BoundSet, Command, Device, MAX_SETS, Pipeline, QueryCopy, QueryPool, Transfer};
use std::io;

use triskel_family::{Bindings, Descriptor, Dispatch, MAX_PUSH_CONSTANT_BYTES, Slot, Stream};

/// What a command buffer has bound. A secondary starts with nothing.
struct State<'a> {
    pipeline: Option<&'a Pipeline>,
    sets: [Option<&'a BoundSet>; MAX_SETS],
    push_constants: [u32; MAX_PUSH_CONSTANT_BYTES / 4],
    addressable: &'a [u64],
}

pub(crate) fn replay(
    device: &Device,
    stream: &mut dyn Stream,
    addressable: &[u64],
    commands: &[Command],
) -> io::Result<()> {
    let mut state = State { pipeline: None, sets: [None; _], push_constants: [0; _], addressable };
    for command in commands {
        match command {
            Command::BindPipeline(pipeline) => state.pipeline = Some(pipeline),
            Command::BindSet(index, set) => state.sets[*index as usize] = Some(set),
            Command::PushConstants { offset, bytes } => {
                bytemuck::cast_slice_mut(&mut state.push_constants)[*offset..][..bytes.len()].copy_from_slice(bytes);
            }
            Command::Dispatch(grid) if grid.is_empty() => {}
            Command::Dispatch(grid) => stream.dispatch(&state.dispatch()?, *grid)?,
            Command::DispatchIndirect { address } => {
                let (block, offset) = device.allocations.find(*address, size_of::<[u32; 3]>())?;
                stream.dispatch_indirect(&state.dispatch()?, &*block, offset)?;
            }
            Command::Transfer(transfer) => transfer.run(device, stream)?,
            Command::Update { address, bytes } => {
                let copy = stream.arena().upload(bytes, triskel_family::BUFFER_ALIGNMENT)?;
                Transfer::copy(copy, *address, bytes.len() as u64).try_for_each(|part| part.run(device, stream))?;
            }
            Command::Barrier => stream.barrier(),
            Command::SetEvent(event, set) => on_host(device, stream, || event.set(*set))?,
            Command::WaitEvent(event) => {
                device.signals.wait(|| event.is_set()).map_err(io::Error::other)?;
                stream.barrier();
            }
            Command::ResetQueries(pool, queries) => pool.reset(queries.clone()),
            Command::WriteTimestamp(pool, query) => on_host(device, stream, || pool.write_timestamp(*query))?,
            Command::CopyQueries { pool, copy, address } => copy_queries(device, stream, pool, copy, *address)?,
            Command::Execute(secondary) => replay(device, stream, addressable, secondary)?,
        }
    }
    Ok(())
}

fn on_host(device: &Device, stream: &mut dyn Stream, change: impl FnOnce()) -> io::Result<()> {
    stream.wait()?;
    device.signals.change(change);
    Ok(())
}

fn copy_queries(
    device: &Device,
    stream: &mut dyn Stream,
    pool: &QueryPool,
    copy: &QueryCopy,
    address: u64,
) -> io::Result<()> {
    stream.wait()?;
    let (block, start) = device.allocations.find(address, 0)?;
    let write = |offset, bytes: &[u8]| block.mapping().write(start + offset as usize, bytes);
    pool.copy(&device.signals, copy, write).map(drop).map_err(io::Error::other)
}

impl State<'_> {
    fn dispatch(&self) -> io::Result<Dispatch<'_>> {
        let pipeline = self.pipeline.ok_or_else(|| io::Error::other("a dispatch has no pipeline"))?;
        Ok(Dispatch {
            shader: &pipeline.shader,
            bindings: self,
            push_constants: &self.push_constants,
            addressed: self.addressable,
        })
    }
}

impl Bindings for State<'_> {
    fn descriptor(&self, slot: Slot) -> Descriptor {
        let set = self.sets.get(slot.set as usize).copied().flatten();
        set.and_then(|set| set.descriptor(slot.binding, slot.element)).unwrap_or_default()
    }
}
