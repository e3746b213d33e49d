//! Which values are live where, how soon they are needed, and how many there are at once.
//!
//! One backward sweep finds all but the values that go around a loop; those are live wherever its header needs them,
//! which one forward sweep adds. The work is the total size of the live sets.

use crate::machine::{CLASSES, Class, Inst, Operation, PerClass, Program, Rules, Virtual};
use cranelift_entity::EntityRef;

/// Added to a distance on leaving a loop, so that all uses inside it come first.
pub const LOOP_EXIT: u32 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Live {
    pub value: Virtual,
    /// Instructions until the next use.
    pub distance: u32,
}

/// The order of the instructions in a block does not change it, except for the distances.
pub struct Liveness {
    /// Without the block's own phis.
    live_in: Vec<Vec<Live>>,
    /// The header of the innermost loop that each block can go around.
    loops: PerClass<Vec<Option<usize>>>,
}

/// A set of live values that is filled and emptied in time proportional to its size.
pub struct LiveSet {
    index: Vec<u32>,
    members: Vec<Live>,
}

/// The most registers that are in use at once.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pressure {
    pub all: PerClass<u32>,
    /// Counting repeatable values only where they are defined or used.
    pub essential: PerClass<u32>,
}

impl Liveness {
    pub fn new<O: Operation>(program: &Program<O>) -> Liveness {
        let loops = CLASSES.map(|class| innermost_loops(program, class));
        let mut liveness = Liveness { live_in: vec![Vec::new(); program.blocks.len()], loops };
        let mut live = LiveSet::new(program.values.len());
        for (index, block) in program.blocks.iter().enumerate().skip(1).rev() {
            liveness.live_out(program, index, &mut live);
            live.members.iter_mut().for_each(|it| it.distance = it.distance.saturating_add(block.insts.len() as u32));
            for (position, inst) in block.insts.iter().enumerate().rev() {
                program.defs(inst).iter().for_each(|def| _ = live.remove(def.value));
                program.uses(inst).iter().for_each(|used| _ = live.insert(used.value, position as u32));
            }
            block.phis.iter().for_each(|phi| _ = live.remove(phi.def));
            liveness.live_in[index] = live.members.clone();
        }
        liveness.carry_around_loops(program, &mut live);
        liveness
    }

    fn carry_around_loops<O: Operation>(&mut self, program: &Program<O>, live: &mut LiveSet) {
        let mut starts = vec![0];
        starts.extend(program.blocks.iter().scan(0, |end, block| {
            *end += block.insts.len() as u32;
            Some(*end)
        }));
        for block in 0..program.blocks.len() {
            for class in CLASSES {
                // A header takes from the loop around its own, which its other predecessor is in.
                let inside =
                    program.latch(class, block).map_or(block, |_| program.blocks[block].predecessors(class)[0]);
                let Some(header) = self.loops[class as usize][inside] else { continue };
                let Some(latch) = program.latch(class, header).filter(|&latch| latch >= block) else { continue };
                let to_header = (starts[latch + 1] - starts[block]) + if inside == block { 0 } else { LOOP_EXIT };
                live.clear();
                self.live_in[block].iter().for_each(|it| _ = live.insert(it.value, it.distance));
                for it in self.live_in[header].iter().filter(|it| program.class(it.value) == class) {
                    live.insert(it.value, it.distance.saturating_add(to_header));
                }
                self.live_in[block].clone_from(&live.members);
            }
        }
    }

    pub fn live_in(&self, block: usize) -> &[Live] {
        &self.live_in[block]
    }

    /// Replaces the contents of `live` with what the successors of `block` need from it.
    pub fn live_out<O: Operation>(&self, program: &Program<O>, block: usize, live: &mut LiveSet) {
        live.clear();
        for class in CLASSES {
            let loops = &self.loops[class as usize];
            for &successor in program.blocks[block].successors(class) {
                let penalty = if loops[successor] < loops[block] { LOOP_EXIT } else { 0 };
                for it in self.live_in[successor].iter().filter(|it| program.class(it.value) == class) {
                    live.insert(it.value, it.distance.saturating_add(penalty));
                }
                for arg in program.edge_phis(class, block, successor).filter_map(|(_, arg)| arg) {
                    live.insert(arg, 0);
                }
            }
        }
    }

    /// The pressure in `block`, if its instructions were `insts`. `each` is told the essential pressure at each of
    /// them, from the last to the first.
    pub fn pressure<O: Operation>(
        &self,
        program: &Program<O>,
        block: usize,
        insts: &[Inst<O>],
        live: &mut LiveSet,
        mut each: impl FnMut(PerClass<u32>),
    ) -> Pressure {
        self.live_out(program, block, live);
        let count = |pressure: &mut Pressure, value: Virtual, change: i32| {
            let data = program.values[value];
            let class = data.class as usize;
            pressure.all[class] = pressure.all[class].wrapping_add_signed(change);
            pressure.essential[class] =
                pressure.essential[class].wrapping_add_signed(change * i32::from(!data.repeatable));
        };
        let mut now = Pressure::default();
        live.members.iter().for_each(|it| count(&mut now, it.value, 1));
        let mut peak = now;
        for inst in insts.iter().rev() {
            let mut after = now;
            let mut early = [0; 2];
            for def in program.defs(inst) {
                if live.remove(def.value) {
                    count(&mut now, def.value, -1)
                } else {
                    count(&mut after, def.value, 1)
                }
                let data = program.values[def.value];
                after.essential[data.class as usize] += u32::from(data.repeatable);
                early[data.class as usize] += u32::from(def.rules.contains(Rules::EARLY));
            }
            let mut repeated = [0; 2];
            for used in program.uses(inst) {
                if live.insert(used.value, 0) {
                    count(&mut now, used.value, 1);
                }
                repeated[program.class(used.value) as usize] += u32::from(program.values[used.value].repeatable);
            }
            let before = Pressure {
                all: [0, 1].map(|class| now.all[class] + early[class]),
                essential: [0, 1].map(|class| now.essential[class] + early[class] + repeated[class]),
            };
            let here = before.max(after);
            each(here.essential);
            peak = peak.max(here);
        }
        // A phi has a register even if nothing uses it.
        for phi in program.blocks[block].phis.iter().filter(|phi| !live.contains(phi.def)) {
            count(&mut now, phi.def, 1);
        }
        peak.max(now)
    }

    /// The pressure in each block.
    pub fn pressures<O: Operation>(&self, program: &Program<O>) -> Vec<Pressure> {
        let mut live = LiveSet::new(program.values.len());
        let blocks = program.blocks.iter().enumerate();
        blocks.map(|(index, block)| self.pressure(program, index, &block.insts, &mut live, |_| {})).collect()
    }
}

/// A block between a header and its latch that only leads out of the loop is no part of it.
fn innermost_loops<O: Operation>(program: &Program<O>, class: Class) -> Vec<Option<usize>> {
    let mut enclosing = Vec::with_capacity(program.blocks.len());
    let mut open: Vec<usize> = Vec::new();
    for block in 0..program.blocks.len() {
        while open.pop_if(|header| program.latch(class, *header) < Some(block)).is_some() {}
        enclosing.push(open.last().copied());
        open.extend(program.latch(class, block).map(|_| block));
    }
    let mut loops = vec![None; program.blocks.len()];
    for (index, block) in program.blocks.iter().enumerate().rev() {
        let through = |&successor: &usize| {
            let reached = if successor <= index { Some(successor) } else { loops[successor] };
            std::iter::successors(reached, |&header| enclosing[header]).find(|&header| header <= index)
        };
        loops[index] = block.successors(class).iter().filter_map(through).max();
    }
    loops
}

impl Pressure {
    pub fn max(self, other: Pressure) -> Pressure {
        Pressure {
            all: [0, 1].map(|class| self.all[class].max(other.all[class])),
            essential: [0, 1].map(|class| self.essential[class].max(other.essential[class])),
        }
    }

    pub fn peak(pressures: &[Pressure]) -> Pressure {
        pressures.iter().fold(Pressure::default(), |peak, &pressure| peak.max(pressure))
    }
}

impl LiveSet {
    const ABSENT: u32 = u32::MAX;

    pub fn new(values: usize) -> LiveSet {
        LiveSet { index: vec![LiveSet::ABSENT; values], members: Vec::new() }
    }

    pub fn members(&self) -> &[Live] {
        &self.members
    }

    #[inline]
    pub fn contains(&self, value: Virtual) -> bool {
        self.index[value.index()] != LiveSet::ABSENT
    }

    /// Keeps the shorter distance, and returns whether the value is new.
    #[inline]
    fn insert(&mut self, value: Virtual, distance: u32) -> bool {
        if let Some(member) = self.members.get_mut(self.index[value.index()] as usize) {
            member.distance = member.distance.min(distance);
            return false;
        }
        self.index[value.index()] = self.members.len() as u32;
        self.members.push(Live { value, distance });
        true
    }

    #[inline]
    fn remove(&mut self, value: Virtual) -> bool {
        let index = std::mem::replace(&mut self.index[value.index()], LiveSet::ABSENT);
        if index == LiveSet::ABSENT {
            return false;
        }
        self.members.swap_remove(index as usize);
        if let Some(moved) = self.members.get(index as usize) {
            self.index[moved.value.index()] = index;
        }
        true
    }

    fn clear(&mut self) {
        self.members.drain(..).for_each(|it| self.index[it.value.index()] = LiveSet::ABSENT);
    }
}
