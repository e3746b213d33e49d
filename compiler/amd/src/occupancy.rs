//! How many waves fit on a SIMD.

use triskel_amd::compute::MAX_LDS_BYTES;
use triskel_amd::isa::Isa;
use triskel_compiler_api::amd::Abi;
use triskel_ir::Interface;

/// The counts worth trying, from the most that the workgroups' shared memory allows to the fewest that hold one.
pub fn wave_counts(isa: Isa, interface: &Interface) -> Vec<u32> {
    let fewest = workgroup_waves(isa, interface).div_ceil(simds(isa));
    let most = waves_by_lds(isa, interface).max(fewest);
    let mut counts: Vec<u32> = (fewest..=most).rev().collect();
    counts.dedup_by_key(|&mut waves| (isa.vgprs_for(waves), sgprs_for(isa, waves)));
    counts
}

/// Not counting the hidden ones.
pub fn sgprs_for(isa: Isa, waves: u32) -> u32 {
    (isa.sgprs_for(waves) - isa.hidden_sgprs(true, true)).min(isa.sgprs())
}

/// What the hardware sets aside for a wave, VCC included.
pub fn allocated_sgprs(isa: Isa, abi: &Abi) -> u32 {
    let needed = abi.sgprs + isa.hidden_sgprs(true, abi.scratch_bytes > 0);
    isa.generation().pick(needed.next_multiple_of(16), isa.sgprs() + 2)
}

pub fn allocated_lds(isa: Isa, interface: &Interface) -> u32 {
    interface.shared_bytes.next_multiple_of(isa.generation().pick(512, 1024))
}

pub fn waves(isa: Isa, interface: &Interface, abi: &Abi) -> u32 {
    let sgprs = abi.sgprs + isa.hidden_sgprs(true, abi.scratch_bytes > 0);
    let fits = |&waves: &u32| abi.vgprs <= isa.vgprs_for(waves) && sgprs <= isa.sgprs_for(waves);
    (1..=waves_by_lds(isa, interface)).rfind(fits).unwrap_or(1)
}

pub fn workgroup_waves(isa: Isa, interface: &Interface) -> u32 {
    interface.invocations().div_ceil(isa.lanes())
}

/// In a compute unit.
fn simds(isa: Isa) -> u32 {
    isa.generation().pick(4, 2)
}

fn waves_by_lds(isa: Isa, interface: &Interface) -> u32 {
    let workgroups = MAX_LDS_BYTES / allocated_lds(isa, interface).max(1);
    (workgroups * workgroup_waves(isa, interface)).div_ceil(simds(isa)).min(isa.max_waves())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_count_gets_the_most_registers_that_allow_it() {
        let interface = Interface { workgroup_size: [64, 1, 1], ..Interface::default() };
        let tiers =
            |isa: Isa| wave_counts(isa, &interface).into_iter().map(|waves| isa.vgprs_for(waves)).collect::<Vec<_>>();
        assert_eq!(tiers(Isa::Gfx9), [24, 28, 32, 36, 40, 48, 64, 84, 128, 256]);
        assert_eq!(tiers(Isa::Gfx10Wave64), [32, 40, 48, 56, 64, 72, 80, 96, 128, 168, 256]);
        assert_eq!(tiers(Isa::Gfx10Wave32), [64, 80, 96, 112, 128, 144, 160, 192, 256]);
    }

    #[test]
    fn a_workgroup_bounds_the_counts_from_both_sides() {
        let interface = Interface { workgroup_size: [1024, 1, 1], shared_bytes: 32 << 10, ..Interface::default() };
        assert_eq!(wave_counts(Isa::Gfx9, &interface), [8, 7, 6, 5, 4]);
    }
}
