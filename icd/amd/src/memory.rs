//! Buffers. With this kernel, the driver chooses their addresses.

use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use triskel_amd::uapi::{self, DeviceInfo};
use triskel_drm::{Client, Mapping};
use triskel_family::Block;

const PAGE: u64 = 4096;
/// No buffer crosses a multiple of this.
const SEGMENT: u64 = 1 << 32;

pub struct AddressSpace {
    client: Client,
    free: Mutex<FreeRanges>,
}

/// The end of each range, by its start. No two touch.
struct FreeRanges(BTreeMap<u64, u64>);

impl AddressSpace {
    pub fn new(client: Client, info: &DeviceInfo) -> AddressSpace {
        let start = info.address_start.max(PAGE).next_multiple_of(PAGE);
        AddressSpace { client, free: Mutex::new(FreeRanges([(start, info.address_end)].into())) }
    }
}

impl FreeRanges {
    fn take(&mut self, size: u64) -> Option<Range<u64>> {
        let place = |start: u64| if start % SEGMENT + size > SEGMENT { start.next_multiple_of(SEGMENT) } else { start };
        let (&start, &end) = self.0.iter().find(|&(&start, &end)| place(start) + size <= end)?;
        let taken = place(start)..place(start) + size;
        self.0.remove(&start);
        self.0.extend([(start, taken.start), (taken.end, end)].into_iter().filter(|(start, end)| start < end));
        Some(taken)
    }

    fn give_back(&mut self, range: Range<u64>) {
        let end = self.0.remove(&range.end).unwrap_or(range.end);
        let before = self.0.range(..range.start).next_back().filter(|&(_, &end)| end == range.start);
        self.0.insert(before.map_or(range.start, |(&start, _)| start), end);
    }
}

/// Unbinds its addresses and closes itself when dropped.
struct Handle {
    space: Arc<AddressSpace>,
    id: u32,
    addresses: Option<Range<u64>>,
}

pub struct Buffer {
    mapping: Mapping,
    address: u64,
    handle: Handle,
}

impl Buffer {
    pub fn new(space: &Arc<AddressSpace>, size: u64) -> io::Result<Buffer> {
        let (client, size) = (&space.client, size.max(1).next_multiple_of(PAGE));
        let id = uapi::create_buffer(client, size, PAGE, uapi::DOMAIN_GTT, uapi::CREATE_ALWAYS_VALID)?;
        let handle = Handle { space: space.clone(), id, addresses: space.free.lock().take(size) };
        let address = handle.addresses.as_ref().ok_or(io::ErrorKind::OutOfMemory)?.start;
        uapi::bind(client, uapi::VA_MAP, id, address, size)?;
        Ok(Buffer { mapping: uapi::map_buffer(client, id, size as usize)?, address, handle })
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let client = &self.space.client;
        // Addresses that stay bound are not given out again.
        let unbinds = |range: &Range<u64>| {
            uapi::bind(client, uapi::VA_UNMAP, self.id, range.start, range.end - range.start).is_ok()
        };
        if let Some(addresses) = self.addresses.take().filter(unbinds) {
            self.space.free.lock().give_back(addresses);
        }
        _ = client.close_buffer(self.id);
    }
}

impl Block for Buffer {
    fn address(&self) -> u64 {
        self.address
    }

    fn handle(&self) -> u32 {
        self.handle.id
    }

    fn mapping(&self) -> &Mapping {
        &self.mapping
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_keep_within_a_segment_and_join_again() {
        let whole = BTreeMap::from([(SEGMENT - 2 * PAGE, 2 * SEGMENT)]);
        let mut free = FreeRanges(whole.clone());
        let taken = [3, 1, 2, 1].map(|pages| free.take(pages * PAGE).unwrap());
        assert_eq!(
            taken.each_ref().map(|it| it.start),
            [SEGMENT, SEGMENT - 2 * PAGE, SEGMENT + 3 * PAGE, SEGMENT - PAGE]
        );
        assert_eq!(free.take(SEGMENT), None);
        taken.into_iter().for_each(|range| free.give_back(range));
        assert_eq!(free.0, whole);
    }
}
