//! General TMU access: loads, stores and atomics at an address per lane.

use super::{Launch, Results, atomic, each_lane, is_atomic};
use crate::qpu::{Context, Lanes, POISON};
use crate::{broken, wild};
use bytemuck::Pod;
use triskel_emu::{Fault, Span, Unmapped};
use triskel_v3d::Version;
use triskel_v3d::qpu::{Magic, Rule};
use triskel_v3d::tmu::{AccessType, GeneralConfig};

/// Gives whether the access was a store.
#[inline(always)]
pub fn access(context: &mut Context, launch: &Launch, config: u8, results: &mut Results) -> Result<bool, Fault> {
    let GeneralConfig { access, op, per_pixel } = GeneralConfig::unpack(&[config])?;
    let aliased;
    let data = match (launch.lookup.written, launch.lookup.config_count) {
        (0, 0) => &launch.lookup.data[..launch.lookup.data_count],
        _ => {
            aliased = aliased_data(launch)?;
            &aliased[..]
        }
    };
    let atomic_op = is_atomic(op, data.len())?;
    let mut lanes = Accesses { context, addresses: launch.value, active: launch.active(per_pixel) };
    lanes.check_alignment(if atomic_op { AccessType::Word } else { access })?;

    if atomic_op {
        let old = results.push(true);
        lanes.each(0, 4, |span, address, lane| {
            span.atomic(address).map(|word| old.0[lane] = atomic(word, op, data, lane))
        })?;
    } else if data.is_empty() {
        for word in 0..access.words() {
            lanes.load(access, word, results.push(word == 0))?;
        }
    } else {
        // The data words written, not the access type, say how long a stored vector is.
        for (word, data) in data.iter().enumerate() {
            lanes.store(access, word, data)?;
        }
    }
    Ok(!atomic_op && !data.is_empty())
}

/// `tmudref` and `tmuoff` are the first two data words under other names. No other texture register has a use here.
#[cold]
fn aliased_data(launch: &Launch) -> Result<Vec<Lanes>, Fault> {
    let lookup = launch.lookup;
    let data =
        Vec::from_iter([Magic::Tmudref, Magic::Tmuoff].into_iter().map_while(|magic| lookup.parameter(magic).copied()));
    if data.len() == lookup.writes() && lookup.config_count == 0 {
        Ok(data)
    } else {
        Err(broken(Rule::TmuSequence, "texture parameters in a general access"))
    }
}

struct Accesses<'a, 'job> {
    context: &'a mut Context<'job>,
    addresses: &'a Lanes,
    active: u32,
}

fn size_of_element(access: AccessType) -> u32 {
    match access {
        AccessType::Signed8 | AccessType::Unsigned8 => 1,
        AccessType::Signed16 | AccessType::Unsigned16 => 2,
        _ => 4,
    }
}

impl Accesses<'_, '_> {
    #[inline(always)]
    fn check_alignment(&self, access: AccessType) -> Result<(), Fault> {
        let size = size_of_element(access);
        match each_lane(self.addresses.map(|address| address & (size - 1)).bits() & self.active).next() {
            None => Ok(()),
            Some(lane) => Err(broken(Rule::Alignment, format_args!("{size} bytes at {:#x}", self.addresses.0[lane]))),
        }
    }

    /// The addresses of one word of each lane's vector.
    #[inline(always)]
    fn addresses_of(&self, word: usize) -> Lanes {
        let carries = if self.context.job.version == Version::V42 { 15 } else { !0 };
        self.addresses.map(|address| address & !carries | address.wrapping_add(4 * word as u32) & carries)
    }

    /// Takes the lanes one by one, for atomics, for lanes in different buffers, and to find the one that faults.
    #[inline(never)]
    fn each(
        &mut self,
        word: usize,
        len: u64,
        mut access: impl FnMut(&Span, u64, usize) -> Result<(), Unmapped>,
    ) -> Result<(), Fault> {
        let addresses = self.addresses_of(word);
        let mut span = self.context.tmu_span;
        for lane in each_lane(self.active) {
            let address = addresses.0[lane].into();
            span.seek(self.context.job.memory, address, len)
                .and_then(|span| access(span, address, lane))
                .map_err(wild)?;
        }
        self.context.tmu_span = span;
        Ok(())
    }

    #[inline(always)]
    fn load(&mut self, access: AccessType, word: usize, result: &mut Lanes) -> Result<(), Fault> {
        match access {
            AccessType::Signed8 => self.load_as(word, result, |value: i8| value as u32),
            AccessType::Signed16 => self.load_as(word, result, |value: i16| value as u32),
            AccessType::Unsigned8 => self.load_as(word, result, |value: u8| value.into()),
            AccessType::Unsigned16 => self.load_as(word, result, |value: u16| value.into()),
            _ => self.load_as(word, result, |value: u32| value),
        }
    }

    /// The buffer that the first active lane is in, and each lane's offset in it. Inactive lanes copy the first's.
    #[inline(always)]
    fn offsets(&mut self, word: usize) -> Option<(Span<'_>, Lanes)> {
        let addresses = self.addresses_of(word);
        let first = addresses.0[each_lane(self.active).next()?];
        let span = *self.context.tmu_span.seek(self.context.job.memory, first.into(), 1).ok()?;
        let start = span.addresses().start as u32;
        Some((
            span,
            Lanes::from_bits(self.active.into())
                .select(addresses, Lanes::splat(first))
                .map(|it| it.wrapping_sub(start)),
        ))
    }

    #[inline(always)]
    fn load_as<T: Pod>(&mut self, word: usize, result: &mut Lanes, widen: impl Fn(T) -> u32) -> Result<(), Fault> {
        if let Some((span, offsets)) = self.offsets(word)
            && let Some(values) = span.gather(&offsets.0)
        {
            *result = Lanes::from_bits(self.active.into()).select(Lanes::from_fn(|lane| widen(values[lane])), POISON);
            return Ok(());
        }
        self.each(word, size_of::<T>() as u64, |span, address, lane| {
            span.read(address).map(|value| result.0[lane] = widen(value))
        })
    }

    #[inline(always)]
    fn store_as<T: Pod>(&mut self, word: usize, data: &Lanes, narrow: impl Fn(u32) -> T) -> Result<(), Fault> {
        let values = each_lane(self.active).map(|lane| (lane, narrow(data.0[lane])));
        if let Some((span, offsets)) = self.offsets(word)
            && span.scatter(&offsets.0, values).is_some()
        {
            return Ok(());
        }
        self.each(word, size_of::<T>() as u64, |span, address, lane| span.write(address, narrow(data.0[lane])))
    }

    #[inline(always)]
    fn store(&mut self, access: AccessType, word: usize, data: &Lanes) -> Result<(), Fault> {
        match size_of_element(access) {
            4 => self.store_as(word, data, |value| value),
            _ if word > 0 => Err(broken(Rule::TmuSequence, "a vector of 8- or 16-bit elements")),
            2 => self.store_as(word, data, |value| value as u16),
            _ => self.store_as(word, data, |value| value as u8),
        }
    }
}
