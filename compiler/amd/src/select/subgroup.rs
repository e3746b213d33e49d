//! Exchanges between the lanes of a wave.
//!
//! A reduction or a scan runs with all lanes active, on the spare VGPRs, in which the lanes that were inactive hold
//! the operation's identity. Each step combines every lane with another through DPP, within a row of 16 at first.

use super::integer::associative_op;
use super::operands::{Source, Valu, add, inline};
use super::{Place, Selector};
use crate::machine::{ALL_ONES, Blank, Draft, Mask, MaskOp, member, small, state};
use triskel_amd::isa::{self, Dpp, Extra, Isa, Op::*, Operand, Pattern};
use triskel_backend::machine::{Class, Rules};
use triskel_ir::{Alu, Builtin, Op, Subgroup, Value};

/// Has each lane's result so far.
const TOTAL: Operand = Blank::Spare(0).operand();
/// Has what comes from other lanes.
const OTHER: Operand = Blank::Spare(1).operand();
const SAME_LANE: Pattern = Pattern::Quad(0b11_10_01_00);
const ODD_ROWS: u8 = 0b1010;
const UPPER_ROWS: u8 = 0b1100;

impl Selector<'_> {
    pub fn lane(&mut self) -> Source {
        let (interface, id) = (&self.shader.interface, Source::Vector(self.first_local_id));
        if interface.workgroup_size[0] == interface.invocations() && interface.invocations() <= self.isa.lanes() {
            return id;
        }
        let all = Source::Constant(u32::MAX);
        let low = self.valu(Valu::new(v_mbcnt_lo_u32_b32, [all, Source::Constant(0)]));
        if self.isa.lanes() == 32 { low } else { self.valu(Valu::new(v_mbcnt_hi_u32_b32, [all, low])) }
    }

    pub fn subgroup(&mut self, op: Subgroup, args: &[Value]) -> Place {
        let isa = self.isa;
        match op {
            Subgroup::Elect => {
                let mask = self.new_mask(|selector, draft, dst| {
                    selector.add_mask_op(draft, MaskOp::FirstOne, Operand::VCC, &[Mask::Exec]);
                    draft.add(MaskOp::ShiftLeft.on(isa), &[dst], &[small(1), Operand::VCC]);
                });
                Place::Mask { mask, clean: true }
            }
            Subgroup::Any => {
                let lanes = self.lanes_where(self.literal(args[0], false));
                let mask = self.new_mask(|selector, draft, dst| {
                    selector.add_mask_op(draft, MaskOp::Differ, Operand::NONE, &[lanes, Mask::Empty]);
                    selector.add_mask_op(draft, MaskOp::Select, dst, &[Mask::Full, Mask::Empty]);
                });
                Place::Mask { mask, clean: false }
            }
            Subgroup::Ballot(word) => {
                let lanes = self.lanes_where(self.literal(args[0], false));
                let Mask::Held(first) = self.hold(lanes) else { unreachable!("the mask is held") };
                Source::Scalar(member(first, word.into())).into()
            }
            Subgroup::First => self.scalar(args[0]).into(),
            Subgroup::Shuffle => self.shuffle(args[0], args[1]).into(),
            Subgroup::Reduce(alu, _) | Subgroup::InclusiveScan(alu) | Subgroup::ExclusiveScan(alu) => {
                self.scan(op, alu, args[0]).into()
            }
        }
    }

    fn shuffle(&mut self, word: Value, from: Value) -> Source {
        let source = self.source(word);
        if !source.is_vector() {
            return source;
        }
        let flips = self
            .shader
            .matches(from, Alu::Xor)
            .filter(|&[lane, _]| self.shader.op(lane) == Op::Builtin(Builtin::SubgroupInvocationId));
        let (mut draft, uniform) = (Draft::default(), !self.source(from).is_vector());
        let result = self.program.value(if uniform { Class::Scalar } else { Class::Vector });
        let dst = [draft.write(result)];
        match (self.source(from), flips.and_then(|[_, mask]| self.shader.constant(mask))) {
            (Source::Constant(lane), _) => {
                _ = add(&mut draft, v_readlane_b32, &dst, &[source, Source::Constant(lane % self.isa.lanes())])
            }
            (lane @ Source::Scalar(_), _) => _ = add(&mut draft, v_readlane_b32, &dst, &[source, lane]),
            (_, Some(mask @ ..4)) => {
                let pattern = Pattern::Quad(0b11_10_01_00 ^ (mask as u8 * 0b01_01_01_01));
                add(&mut draft, v_mov_b32, &dst, &[source]).extra =
                    Extra::Dpp(Dpp { bound_control: true, ..Dpp::new(pattern) });
            }
            (_, Some(mask @ ..32)) => add(&mut draft, ds_swizzle_b32, &dst, &[source]).immediate = flip_lanes(mask),
            (lane, _) => {
                let address = self.valu(Valu::new(v_lshlrev_b32, [Source::Constant(2), lane]));
                add(&mut draft, ds_bpermute_b32, &dst, &[address, source]);
            }
        }
        self.finish(draft);
        if uniform { Source::Scalar(result) } else { Source::Vector(result) }
    }

    fn scan(&mut self, op: Subgroup, alu: Alu, word: Value) -> Source {
        self.needs_spares = true;
        let isa = self.isa;
        let whole = matches!(op, Subgroup::Reduce(_, cluster) if u32::from(cluster) == isa.lanes());
        let mut draft = Draft::default();
        draft.traits.reads = state::EXEC;
        let source = draft.read(self.vgpr(word));
        let result = self.program.value(if whole { Class::Scalar } else { Class::Vector });
        let (dst, temporary) = (draft.write(result), draft.write(self.program.value(Class::Scalar)));
        draft.defs[1].rules = Rules::EARLY;
        let identity = alu.identity().expect("a reduction's operation has an identity");
        let mut scan = Scan { isa, draft, op: associative_op(alu), identity, temporary };
        scan.draft.add(MaskOp::SaveOr.on(isa), &[Operand::VCC], &[ALL_ONES]);
        let neutral = inline(identity).unwrap_or_else(|| scan.fill(TOTAL));
        scan.draft.add(v_cndmask_b32, &[TOTAL], &[neutral, source, Operand::VCC]);
        match op {
            Subgroup::Reduce(_, cluster) => scan.reduce(cluster.into(), whole),
            Subgroup::ExclusiveScan(_) => {
                scan.shift_up();
                scan.accumulate();
            }
            _ => scan.accumulate(),
        }
        let mut draft = scan.draft;
        draft.add(MaskOp::Move.on(isa), &[Operand::EXEC], &[Operand::VCC]);
        if whole {
            draft.add(v_readlane_b32, &[dst], &[TOTAL, small(isa.lanes() - 1)]);
        } else {
            draft.add(v_mov_b32, &[dst], &[TOTAL]);
        }
        self.finish(draft);
        if whole { Source::Scalar(result) } else { Source::Vector(result) }
    }
}

struct Scan {
    isa: Isa,
    draft: Draft,
    op: isa::Op,
    identity: u32,
    /// An SGPR.
    temporary: Operand,
}

impl Scan {
    /// Over the `whole` wave, only the last lane gets the result.
    fn reduce(&mut self, cluster: u32, whole: bool) {
        let patterns =
            [Pattern::Quad(0b10_11_00_01), Pattern::Quad(0b01_00_11_10), Pattern::RowHalfMirror, Pattern::RowMirror];
        patterns.into_iter().take(cluster.ilog2() as usize).for_each(|pattern| self.step(TOTAL, pattern, 0xf));
        if whole {
            self.join_rows();
        } else if cluster == 32 {
            self.draft.add(ds_swizzle_b32, &[OTHER], &[TOTAL]).immediate = flip_lanes(16);
            self.draft.add(self.op, &[TOTAL], &[OTHER, TOTAL]);
        }
    }

    /// Combines each lane with all before it.
    fn accumulate(&mut self) {
        [1, 2, 4, 8].into_iter().for_each(|distance| self.step(TOTAL, Pattern::RowRight(distance), 0xf));
        self.join_rows();
    }

    /// Combines each row with the last lanes of those before it.
    fn join_rows(&mut self) {
        if self.isa == Isa::Gfx9 {
            self.step(TOTAL, Pattern::Broadcast15, ODD_ROWS);
            return self.step(TOTAL, Pattern::Broadcast31, UPPER_ROWS);
        }
        self.draft.add(v_permlanex16_b32, &[OTHER], &[TOTAL, ALL_ONES, ALL_ONES]);
        self.step(OTHER, SAME_LANE, ODD_ROWS);
        if self.isa.lanes() == 64 {
            self.draft.add(v_readlane_b32, &[self.temporary], &[TOTAL, small(31)]);
            self.draft.add(v_mov_b32, &[OTHER], &[self.temporary]);
            self.step(OTHER, SAME_LANE, UPPER_ROWS);
        }
    }

    /// Gives each lane the value of the one before, and the first the identity.
    fn shift_up(&mut self) {
        self.fill(OTHER);
        let pattern = if self.isa == Isa::Gfx9 { Pattern::WaveRight } else { Pattern::RowRight(1) };
        self.draft.add(v_mov_b32, &[OTHER], &[TOTAL]).extra = Extra::Dpp(Dpp::new(pattern));
        for row_start in (16..self.isa.lanes()).step_by(16).filter(|_| self.isa != Isa::Gfx9) {
            self.draft.add(v_readlane_b32, &[self.temporary], &[TOTAL, small(row_start - 1)]);
            self.draft.add(v_writelane_b32, &[OTHER], &[self.temporary, small(row_start), OTHER]);
        }
        self.draft.add(v_mov_b32, &[TOTAL], &[OTHER]);
    }

    /// Combines the lanes of some rows with what the pattern reads for them, if anything.
    fn step(&mut self, source: Operand, pattern: Pattern, row_mask: u8) {
        let dpp = |row_mask: u8| Extra::Dpp(Dpp { row_mask, ..Dpp::new(pattern) });
        if self.op.has_short_form(self.isa.generation()) {
            self.draft.add(self.op, &[TOTAL], &[source, TOTAL]).extra = dpp(row_mask);
            return;
        }
        // An instruction without a DPP form runs in all lanes, so those with nothing to read get the identity.
        if source == OTHER {
            self.draft.add(self.op, &[OTHER], &[OTHER, TOTAL]);
            self.draft.add(v_mov_b32, &[TOTAL], &[OTHER]).extra = dpp(row_mask);
        } else {
            self.fill(OTHER);
            self.draft.add(v_mov_b32, &[OTHER], &[source]).extra = dpp(row_mask);
            self.draft.add(self.op, &[TOTAL], &[OTHER, TOTAL]);
        }
    }

    fn fill(&mut self, spare: Operand) -> Operand {
        add(&mut self.draft, v_mov_b32, &[spare], &[Source::Constant(self.identity)]);
        spare
    }
}

/// The pattern with which `ds_swizzle_b32` reads the lane that differs in these bits.
fn flip_lanes(mask: u32) -> i32 {
    (mask << 10 | 0x1f) as i32
}
