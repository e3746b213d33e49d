//! GPU memory as a job sees it. Every access is checked here, and nowhere else does an emulator hold a pointer.
//!
//! The client and other workers may write any byte at any time, so memory is never borrowed as plain data: it is
//! copied, or reached through atomics.

use crate::Buffer;
use bytemuck::Pod;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::{marker::PhantomData, ptr};

#[derive(Clone)]
pub(crate) struct Region {
    pub start: u64,
    pub end: u64,
    /// Where `start` is in the buffer.
    pub offset: u64,
    pub buffer: Arc<Buffer>,
}

/// The buffers that one job can reach, by address. It keeps them alive.
#[derive(Clone, Default)]
pub struct Memory {
    pub(crate) regions: Vec<Region>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{len} bytes at {address:#x} are not within a buffer of this job")]
pub struct Unmapped {
    pub address: u64,
    pub len: u64,
}

impl Memory {
    /// Each buffer at the address that the kernel picked for it.
    pub fn of(buffers: &[Arc<Buffer>]) -> Memory {
        let region = |buffer: &Arc<Buffer>| {
            let start = buffer.address();
            Region { start, end: start + buffer.size(), offset: 0, buffer: buffer.clone() }
        };
        let mut regions: Vec<_> = buffers.iter().map(region).collect();
        regions.sort_unstable_by_key(|region| region.start);
        Memory { regions }
    }

    /// The whole of the mapping that holds `address`, or an empty span. Keep it to skip the search next time.
    #[inline]
    pub fn span_at(&self, address: u64) -> Span<'_> {
        let index = self.regions.partition_point(|region| region.end <= address);
        self.regions.get(index).filter(|region| region.start <= address).map_or(Span::EMPTY, |region| Span {
            start: region.start,
            len: region.end - region.start,
            host: region.buffer.mapping.as_ptr().wrapping_add(region.offset as usize),
            memory: PhantomData,
        })
    }

    pub fn read<T: Pod>(&self, address: u64) -> Result<T, Unmapped> {
        self.span_at(address).read(address)
    }

    pub fn write<T: Pod>(&self, address: u64, value: T) -> Result<(), Unmapped> {
        self.span_at(address).write(address, value)
    }
}

/// A mapped range of GPU addresses. Its methods take GPU addresses, and fail outside it.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    start: u64,
    len: u64,
    host: *mut u8,
    memory: PhantomData<&'a Memory>,
}

// SAFETY: a span is a shared view of memory that is only copied or accessed atomically.
unsafe impl Send for Span<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Span<'_> {}

impl<'a> Span<'a> {
    pub const EMPTY: Span<'static> =
        Span { start: 0, len: 0, host: ptr::dangling_mut::<u32>().cast(), memory: PhantomData };

    pub fn addresses(&self) -> std::ops::Range<u64> {
        self.start..self.start + self.len
    }

    #[inline(always)]
    pub fn contains(&self, address: u64, len: u64) -> bool {
        let offset = address.wrapping_sub(self.start);
        offset <= self.len && len <= self.len - offset
    }

    /// Moves to the mapping that holds these bytes, unless this is it already.
    #[inline(always)]
    pub fn seek(&mut self, memory: &'a Memory, address: u64, len: u64) -> Result<&Span<'a>, Unmapped> {
        if !self.contains(address, len) {
            *self = memory.span_at(address);
            self.host(address, len as usize)?;
        }
        Ok(self)
    }

    #[inline(always)]
    fn host(&self, address: u64, len: usize) -> Result<*mut u8, Unmapped> {
        match self.contains(address, len as u64) {
            true => Ok(self.host.wrapping_add((address - self.start) as usize)),
            false => Err(Unmapped { address, len: len as u64 }),
        }
    }

    #[inline(always)]
    pub fn read<T: Pod>(&self, address: u64) -> Result<T, Unmapped> {
        // SAFETY: `host` checked the range, and any bytes are a valid `T`.
        Ok(unsafe { self.host(address, size_of::<T>())?.cast::<T>().read_unaligned() })
    }

    #[inline(always)]
    pub fn write<T: Pod>(&self, address: u64, value: T) -> Result<(), Unmapped> {
        // SAFETY: `host` checked the range.
        unsafe { self.host(address, size_of::<T>())?.cast::<T>().write_unaligned(value) };
        Ok(())
    }

    #[inline(always)]
    pub fn read_bytes(&self, address: u64, bytes: &mut [u8]) -> Result<(), Unmapped> {
        // SAFETY: `host` checked the range, and no slice of GPU memory exists for `bytes` to overlap.
        unsafe { self.host(address, bytes.len())?.copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }

    #[inline]
    pub fn write_bytes(&self, address: u64, bytes: &[u8]) -> Result<(), Unmapped> {
        // SAFETY: as in `read_bytes`.
        unsafe { self.host(address, bytes.len())?.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    /// A texel of up to 16 bytes.
    #[inline(always)]
    pub fn read_texel(&self, address: u64, len: u8) -> Result<u128, Unmapped> {
        match len {
            1 => self.read::<u8>(address).map(u128::from),
            2 => self.read::<u16>(address).map(u128::from),
            4 => self.read::<u32>(address).map(u128::from),
            8 => self.read::<u64>(address).map(u128::from),
            _ => {
                let mut bytes = [0; 16];
                self.read_bytes(address, &mut bytes[..len.into()]).map(|()| u128::from_le_bytes(bytes))
            }
        }
    }

    #[inline]
    pub fn write_texel(&self, address: u64, len: u8, bits: u128) -> Result<(), Unmapped> {
        self.write_bytes(address, &bits.to_le_bytes()[..len.into()])
    }

    /// The aligned word that holds `address`.
    #[inline]
    pub fn atomic(&self, address: u64) -> Result<&'a AtomicU32, Unmapped> {
        // SAFETY: `host` checked the range, and spans start on pages, so the word is aligned. It lives for `'a`.
        Ok(unsafe { AtomicU32::from_ptr(self.host(address & !3, 4)?.cast()) })
    }

    /// The aligned pair of words that holds `address`.
    #[inline]
    pub fn atomic_64(&self, address: u64) -> Result<&'a AtomicU64, Unmapped> {
        // SAFETY: as in `atomic`.
        Ok(unsafe { AtomicU64::from_ptr(self.host(address & !7, 8)?.cast()) })
    }

    /// The span as aligned words, with the address of the first, for loops over lanes.
    #[inline(always)]
    pub fn words(&self) -> (u64, &'a [AtomicU32]) {
        // SAFETY: the span is mapped for `'a` and starts on a page, and atomics allow others to write it.
        (self.start, unsafe { std::slice::from_raw_parts(self.host.cast(), self.len as usize / 4) })
    }

    /// Reads an aligned element for each lane, given as its distance from the span's start. Gives `None` if any is
    /// outside.
    #[inline(always)]
    pub fn gather<T: Pod, const LANES: usize>(&self, offsets: &[u32; LANES]) -> Option<[T; LANES]> {
        let mut values = [T::zeroed(); LANES];
        let (first, size) = (offsets[0], size_of::<T>() as u32);
        let strays = offsets
            .iter()
            .zip(0..)
            .fold(0, |strays, (&offset, lane)| strays | offset ^ first.wrapping_add(lane * size));
        if strays == 0 {
            return self
                .read_bytes(self.start + u64::from(first), bytemuck::cast_slice_mut(&mut values))
                .ok()
                .map(|()| values);
        }
        self.holds::<T>(offsets)?;
        for (value, &offset) in values.iter_mut().zip(offsets) {
            // SAFETY: `holds` checked every offset, spans start on pages, and any bytes are a valid `T`. The read is
            // volatile so that it does not become a gather instruction, which is slower on many processors.
            *value = unsafe { self.host.add(offset as usize & !(align_of::<T>() - 1)).cast::<T>().read_volatile() };
        }
        Some(values)
    }

    /// Writes an element for each of `lanes`, in order, or nothing if any of the offsets is outside.
    #[inline(always)]
    pub fn scatter<T: Pod, const LANES: usize>(
        &self,
        offsets: &[u32; LANES],
        lanes: impl Iterator<Item = (usize, T)>,
    ) -> Option<()> {
        self.holds::<T>(offsets)?;
        for (lane, value) in lanes {
            // SAFETY: `holds` checked every offset.
            unsafe { self.host.add(offsets[lane] as usize).cast::<T>().write_unaligned(value) };
        }
        Some(())
    }

    #[inline(always)]
    fn holds<T>(&self, offsets: &[u32]) -> Option<()> {
        let farthest = offsets.iter().fold(0, |farthest, &offset| offset.max(farthest));
        (u64::from(farthest) + size_of::<T>() as u64 <= self.len).then_some(())
    }
}
