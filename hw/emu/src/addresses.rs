//! GPU addresses: [`Addresses`] where the kernel picks them, and [`AddressSpace`] where the client does.

use crate::{Buffer, Errno, Memory, PAGE_SIZE, memory::Region};
use parking_lot::Mutex;
use std::{collections::BTreeMap, ops::Range, sync::Arc};

/// The free ranges, each as its start and end.
#[derive(Clone)]
pub struct Addresses(Arc<Mutex<BTreeMap<u64, u64>>>);

/// A range of addresses, freed on drop.
pub struct Reservation {
    range: Range<u64>,
    from: Addresses,
}

impl Addresses {
    pub fn new(range: Range<u64>) -> Addresses {
        Addresses(Arc::new(Mutex::new([(range.start, range.end)].into())))
    }

    /// The lowest free range. An unmapped page follows it, so that an overrun faults instead of reaching a neighbour.
    pub fn reserve(&self, size: u64, alignment: u64) -> Result<Reservation, Errno> {
        let size = size.next_multiple_of(PAGE_SIZE) + PAGE_SIZE;
        let mut free = self.0.lock();
        let fits = |&(start, end): &(u64, u64)| start.next_multiple_of(alignment) + size <= end;
        let (start, end) = free.iter().map(|(&start, &end)| (start, end)).find(fits).ok_or(Errno::NO_MEMORY)?;
        let address = start.next_multiple_of(alignment);
        free.remove(&start);
        free.extend([(start, address), (address + size, end)].into_iter().filter(|(start, end)| start < end));
        Ok(Reservation { range: address..address + size, from: self.clone() })
    }
}

impl Reservation {
    pub fn address(&self) -> u64 {
        self.range.start
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let Range { start, end } = self.range;
        let mut free = self.from.0.lock();
        let end = free.remove(&end).unwrap_or(end);
        let before = free.range(..start).next_back().filter(|&(_, &before_end)| before_end == start);
        let start = before.map_or(start, |(&before_start, _)| before_start);
        free.insert(start, end);
    }
}

/// Parts of buffers, at addresses of the client's choice.
#[derive(Default)]
pub struct AddressSpace(BTreeMap<u64, Region>);

impl AddressSpace {
    /// Fails if the part is not all within the buffer, or if any of the addresses is taken.
    pub fn map(&mut self, address: u64, buffer: Arc<Buffer>, part: Range<u64>) -> Result<(), Errno> {
        Errno::require(part.start < part.end && part.end <= buffer.size())?;
        Errno::require((address | part.start | part.end).is_multiple_of(PAGE_SIZE))?;
        let end = address.checked_add(part.end - part.start).ok_or(Errno::INVALID)?;
        Errno::require(self.0.range(..end).next_back().is_none_or(|(_, region)| region.end <= address))?;
        self.0.insert(address, Region { start: address, end, offset: part.start, buffer });
        Ok(())
    }

    /// Removes the mapping that starts at `address`.
    pub fn unmap(&mut self, address: u64) -> Result<(), Errno> {
        self.0.remove(&address).map(drop).ok_or(Errno::NOT_FOUND)
    }

    /// Removes whatever is mapped at these addresses, which must be whole pages. A mapping may lose a part of itself.
    pub fn clear(&mut self, addresses: Range<u64>) -> Result<(), Errno> {
        Errno::require((addresses.start | addresses.end).is_multiple_of(PAGE_SIZE))?;
        let overlapping = self.0.range(..addresses.end).rev().take_while(|(_, region)| region.end > addresses.start);
        for region in overlapping.map(|(_, region)| region.clone()).collect::<Vec<_>>() {
            self.0.remove(&region.start);
            let offset = region.offset + (addresses.end - region.start);
            let above = Region { start: addresses.end, offset, ..region.clone() };
            let rest = [Region { end: addresses.start, ..region }, above];
            self.0.extend(rest.into_iter().filter(|part| part.start < part.end).map(|part| (part.start, part)));
        }
        Ok(())
    }

    pub fn unmap_all_of(&mut self, buffer: &Buffer) {
        self.0.retain(|_, region| !std::ptr::eq(&*region.buffer, buffer));
    }

    /// What a job that starts now can reach, of the buffers that are resident for it.
    pub fn memory(&self, is_resident: impl Fn(&Buffer) -> bool) -> Memory {
        Memory { regions: self.0.values().filter(|region| is_resident(&region.buffer)).cloned().collect() }
    }
}
