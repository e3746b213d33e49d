//! Moving each lane's data between its registers and an address of its own, in any kind of memory.

use super::window::Move;
use crate::shader::{Broken, Wave, broken, float, lanes_of, step::rows};
use bytemuck::Pod;
use std::sync::atomic::Ordering::SeqCst;
use triskel_amd::isa::{Atomic, Half, Operand, Piece, Rule};
use triskel_emu::{Memory, Span};

pub type Addresses = [u64; 64];

pub trait Space {
    fn read<T: Pod>(&mut self, address: u64) -> Result<T, Broken>;
    fn write<T: Pod>(&mut self, address: u64, value: T) -> Result<(), Broken>;

    /// Changes a word, or two, and gives what was there. This will do for memory that no other worker reaches.
    fn update(&mut self, address: u64, is_wide: bool, change: impl Fn(u64) -> u64) -> Result<u64, Broken> {
        let old = if is_wide { self.read(address)? } else { self.read::<u32>(address)?.into() };
        if is_wide { self.write(address, change(old)) } else { self.write(address, change(old) as u32) }.map(|()| old)
    }
}

/// GPU memory, with the mapping that was reached last.
pub struct Global<'a> {
    pub memory: &'a Memory,
    pub span: Span<'a>,
}

impl<'a> Global<'a> {
    #[inline(always)]
    pub fn at(&mut self, address: u64, len: usize) -> Result<&Span<'a>, Broken> {
        Ok(self.span.seek(self.memory, address, len as u64)?)
    }
}

impl Space for Global<'_> {
    #[inline(always)]
    fn read<T: Pod>(&mut self, address: u64) -> Result<T, Broken> {
        Ok(self.at(address, size_of::<T>())?.read(address)?)
    }

    #[inline(always)]
    fn write<T: Pod>(&mut self, address: u64, value: T) -> Result<(), Broken> {
        Ok(self.at(address, size_of::<T>())?.write(address, value)?)
    }

    fn update(&mut self, address: u64, is_wide: bool, change: impl Fn(u64) -> u64) -> Result<u64, Broken> {
        let span = self.at(address, 4)?;
        Ok(match is_wide {
            true => span.atomic_64(address)?.update(SeqCst, SeqCst, change),
            false => span.atomic(address)?.update(SeqCst, SeqCst, |old| change(old.into()) as u32).into(),
        })
    }
}

/// The lanes of one access, each at its address plus a common offset.
#[derive(Clone, Copy)]
pub struct Transfer<'a> {
    pub addresses: &'a Addresses,
    pub offset: u64,
    pub lanes: u64,
}

impl Transfer<'_> {
    #[inline(always)]
    fn each(self) -> impl Iterator<Item = (usize, u64)> {
        lanes_of(self.lanes).map(move |lane| (lane, self.addresses[lane].wrapping_add(self.offset)))
    }

    pub fn carry_out(self, wave: &mut Wave, space: &mut impl Space, what: Move) -> Result<(), Broken> {
        if what.is_load { self.load(wave, space, what) } else { self.store(wave, space, what) }
    }

    fn load(self, wave: &mut Wave, space: &mut impl Space, what: Move) -> Result<(), Broken> {
        let Move { register: dst, piece, half, words, .. } = what;
        match (piece, words) {
            (Piece::U8, _) => self.load_part(wave, space, dst, half, |value: u8| value.into()),
            (Piece::I8, _) => self.load_part(wave, space, dst, half, |value: i8| value as u32),
            (Piece::U16, _) => self.load_part(wave, space, dst, half, |value: u16| value.into()),
            (Piece::I16, _) => self.load_part(wave, space, dst, half, |value: i16| value as u32),
            (_, 1) => self.load_words::<1>(wave, space, dst),
            (_, 2) => self.load_words::<2>(wave, space, dst),
            (_, 3) => self.load_words::<3>(wave, space, dst),
            _ => self.load_words::<4>(wave, space, dst),
        }
    }

    fn load_part<T: Pod>(
        self,
        wave: &mut Wave,
        space: &mut impl Space,
        dst: Operand,
        half: Half,
        extend: impl Fn(T) -> u32,
    ) -> Result<(), Broken> {
        let row = wave.vgpr_mut(dst);
        for (lane, address) in self.each() {
            row[lane] = merge(row[lane], half, extend(space.read(address)?));
        }
        Ok(())
    }

    fn load_words<const N: usize>(self, wave: &mut Wave, space: &mut impl Space, dst: Operand) -> Result<(), Broken>
    where
        [u32; N]: Pod,
    {
        let rows = &mut wave.rows[rows::of(dst)..][..N];
        for (lane, address) in self.each() {
            let words: [u32; N] = space.read(address)?;
            rows.iter_mut().zip(words).for_each(|(row, word)| row.0[lane] = word);
        }
        Ok(())
    }

    fn store(self, wave: &Wave, space: &mut impl Space, what: Move) -> Result<(), Broken> {
        let Move { register: data, piece, half, words, .. } = what;
        let part = |lane: usize| wave.vgpr(data)[lane] >> if half == Half::High { 16 } else { 0 };
        match (piece, words) {
            (Piece::U8, _) => self.each().try_for_each(|(lane, address)| space.write(address, part(lane) as u8)),
            (Piece::U16, _) => self.each().try_for_each(|(lane, address)| space.write(address, part(lane) as u16)),
            (_, 1) => self.store_words::<1>(wave, space, data),
            (_, 2) => self.store_words::<2>(wave, space, data),
            (_, 3) => self.store_words::<3>(wave, space, data),
            _ => self.store_words::<4>(wave, space, data),
        }
    }

    fn store_words<const N: usize>(self, wave: &Wave, space: &mut impl Space, data: Operand) -> Result<(), Broken>
    where
        [u32; N]: Pod,
    {
        let rows = &wave.rows[rows::of(data)..][..N];
        self.each().try_for_each(|(lane, address)| {
            space.write::<[u32; N]>(address, std::array::from_fn(|word| rows[word].0[lane]))
        })
    }

    /// The lanes take their turns in order. Active ones that are not among them get zero.
    pub fn atomic(self, wave: &mut Wave, space: &mut impl Space, atomic: AtomicOperands) -> Result<(), Broken> {
        let AtomicOperands { kind, is_wide, dst, data, expected } = atomic;
        let words = 1 + u32::from(is_wide);
        for lane in lanes_of(wave.exec()) {
            let value = |first: Operand| {
                (0..words).fold(0, |value, word| value | u64::from(wave.vgpr(first.plus(word))[lane]) << (32 * word))
            };
            let (operand, expected) = (value(data), if kind == Atomic::CompareSwap { value(expected) } else { 0 });
            let address = self.addresses[lane].wrapping_add(self.offset);
            let old = match self.lanes >> lane & 1 {
                0 => 0,
                _ if !address.is_multiple_of(4 * u64::from(words)) => {
                    return Err(broken(Rule::Alignment, format_args!("{address:#x}")));
                }
                _ => space.update(address, is_wide, |old| combine(kind, is_wide, old, operand, expected))?,
            };
            for word in (0..words).filter(|_| dst.is_some()) {
                wave.vgpr_mut(dst.plus(word))[lane] = (old >> (32 * word)) as u32;
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub struct AtomicOperands {
    pub kind: Atomic,
    pub is_wide: bool,
    /// May be none.
    pub dst: Operand,
    pub data: Operand,
    pub expected: Operand,
}

impl AtomicOperands {
    /// Outside LDS, the value to compare with follows the data. `words` counts both.
    pub fn adjacent(kind: Atomic, dst: Operand, data: Operand, words: u32) -> AtomicOperands {
        let each = if kind == Atomic::CompareSwap { words / 2 } else { words };
        AtomicOperands { kind, is_wide: each == 2, dst, data, expected: data.plus(each) }
    }
}

/// A register after a value is loaded into a part of it.
#[inline(always)]
pub fn merge(old: u32, half: Half, value: u32) -> u32 {
    match half {
        Half::Whole => value,
        Half::Low => old & 0xffff_0000 | value & 0xffff,
        Half::High => old & 0xffff | value << 16,
    }
}

fn combine(kind: Atomic, is_wide: bool, old: u64, operand: u64, expected: u64) -> u64 {
    let signed = |value: u64| if is_wide { value as i64 } else { (value as i32).into() };
    let single = |value: u64| f32::from_bits(value as u32);
    match kind {
        Atomic::Swap => operand,
        Atomic::CompareSwap if old == expected => operand,
        Atomic::CompareSwap => old,
        Atomic::Add => old.wrapping_add(operand),
        Atomic::Sub => old.wrapping_sub(operand),
        Atomic::Smin => signed(old).min(signed(operand)) as u64,
        Atomic::Smax => signed(old).max(signed(operand)) as u64,
        Atomic::Umin => old.min(operand),
        Atomic::Umax => old.max(operand),
        Atomic::And => old & operand,
        Atomic::Or => old | operand,
        Atomic::Xor => old ^ operand,
        Atomic::Inc if old >= operand => 0,
        Atomic::Inc => old + 1,
        Atomic::Dec => old.wrapping_sub(1).min(operand),
        Atomic::Fadd => (single(old) + single(operand)).to_bits().into(),
        Atomic::Fmin if is_wide => f64::from_bits(old).min(f64::from_bits(operand)).to_bits(),
        Atomic::Fmax if is_wide => f64::from_bits(old).max(f64::from_bits(operand)).to_bits(),
        Atomic::Fmin => float::min(single(old), single(operand)).to_bits().into(),
        Atomic::Fmax => float::max(single(old), single(operand)).to_bits().into(),
    }
}
