//! Reductions and scans from shuffles.

use triskel_ir::{Builder, Subgroup, Value};

/// A reduction or a scan of `word`, given the lane's number, the mask of active lanes and a way to read another lane.
///
/// Each lane follows a chain of the active lanes before it, whose links double in length at each step.
pub fn scan(
    b: &mut Builder,
    op: Subgroup,
    mut word: Value,
    lane: Value,
    mut active: Value,
    mut lanes: u32,
    mut shuffle: impl FnMut(&mut Builder, Value, Value) -> Value,
) -> Value {
    let (Subgroup::Reduce(alu, _) | Subgroup::InclusiveScan(alu) | Subgroup::ExclusiveScan(alu)) = op else {
        return word;
    };
    if let Subgroup::Reduce(_, cluster) = op
        && u32::from(cluster) < lanes
    {
        lanes = cluster.into();
        let first = b.and(lane, !(lanes - 1));
        let members = b.shl((1u32 << lanes) - 1, first);
        active = b.and(active, members);
    }
    let highest = |b: &mut Builder, mask: Value| {
        let zeros = b.leadingzeros(mask);
        b.isub(31u32, zeros)
    };
    let bit = b.shl(1u32, lane);
    let below = b.isub(bit, 1u32);
    let earlier = b.and(active, below);
    let previous = highest(b, earlier);
    let mut link = previous;
    for _ in 0..lanes.ilog2() {
        let (linked, other, further) = (b.sge(link, 0u32), shuffle(b, word, link), shuffle(b, link, link));
        let combined = b.alu(alu, &[other, word]);
        (word, link) = (b.select(linked, combined, word), b.select(linked, further, link));
    }
    match op {
        Subgroup::Reduce(..) => {
            let last = highest(b, active);
            shuffle(b, word, last)
        }
        Subgroup::ExclusiveScan(_) => {
            let identity = alu.identity().expect("a scan's operation has an identity");
            let (linked, before) = (b.sge(previous, 0u32), shuffle(b, word, previous));
            b.select(linked, before, identity)
        }
        _ => word,
    }
}
