//! What each vector ALU instruction is, in kernels.

use super::Translator;
use super::operands::{float, half, number, row_of};
use crate::shader::kernels::Kernel::{self, *};
use crate::shader::step::{Action, Source, Uniform, rows, scalars};
use crate::shader::vector::{Carry, Order, Select};
use crate::shader::{scalar, wide};
use triskel_amd::isa::{Condition, Format, Instruction, Modifiers, Op, Op::*, Traits, Type};
use triskel_emu::LaneLoop;

impl Translator<'_> {
    pub fn vector(&mut self) {
        let Instruction { op, dst, .. } = *self.instruction;
        if let Some(function) = wide::function(op) {
            return self.wide(function);
        }
        let raw = self.raw_sources();
        match op {
            v_readfirstlane_b32 | v_readlane_b32 | v_writelane_b32 | v_permlane16_b32 | v_permlanex16_b32 => {
                self.actions.push(Action::Cross { src: raw })
            }
            v_swap_b32 => {
                let kept = self.emit(Mov, &[raw[1]]);
                self.store(dst[0], raw[0]);
                self.store(dst[1], kept);
            }
            v_pack_b32_f16 => {
                let [low, high] = [0, 1].map(|index| self.top_aligned(index, raw[index]));
                let packed = self.emit(Permute, &[high, low, number(0x0706_0302)]);
                self.store(dst[0], packed);
            }
            _ if op.results()[0] == Type::Mask => self.compare(raw),
            _ if op.results().len() == 2 => self.carry(raw),
            _ if matches!(op.results()[0], Type::Pi16 | Type::Pf16) => self.packed(raw),
            _ => {
                let value = match op.sources()[0] {
                    Type::Pi16 | Type::Pf16 => self.dot_2(raw),
                    _ => self.plain(raw),
                };
                self.finish(value);
            }
        }
    }

    fn plain(&mut self, raw: [Source; 3]) -> Source {
        let Instruction { op, modifiers, .. } = *self.instruction;
        let sources = [0, 1, 2].map(|index| match op.is_mix() && modifiers.op_sel_hi >> index & 1 != 0 {
            true => {
                let value = self.widen(raw[index], half(modifiers.op_sel >> index & 1 != 0), true);
                self.with_sign_modifiers(index, value)
            }
            false => self.prepared(index, raw[index]),
        });
        match op {
            v_cndmask_b32 => self.emit_loop(Select::widest(), &sources, scalars::SINK),
            _ => self.compute(sources),
        }
    }

    /// The op's result for sources that are 32 bits wide.
    fn compute(&mut self, mut sources: [Source; 3]) -> Source {
        if self.is_reversed() {
            sources.swap(0, 1);
        }
        let (op, [a, b, c]) = (self.instruction.op, sources);
        let most_turns = float(self.isa.generation().pick(256.0, f32::INFINITY));
        let mut then = |first: Kernel, inputs: &[Source], second: Kernel, others: &[Source]| {
            let between = self.emit(first, inputs);
            self.emit(second, &[&[between], others].concat())
        };
        match op {
            v_mov_b32 | v_cvt_f16_f32 | v_cvt_f32_f16 => a,
            v_min3_f32 | v_min3_f16 => then(Fmin, &[a, b], Fmin, &[c]),
            v_max3_f32 | v_max3_f16 => then(Fmax, &[a, b], Fmax, &[c]),
            v_min3_i32 | v_min3_i16 => then(MinI, &[a, b], MinI, &[c]),
            v_max3_i32 | v_max3_i16 => then(MaxI, &[a, b], MaxI, &[c]),
            v_min3_u32 | v_min3_u16 => then(MinU, &[a, b], MinU, &[c]),
            v_max3_u32 | v_max3_u16 => then(MaxU, &[a, b], MaxU, &[c]),
            v_mbcnt_lo_u32_b32 => then(And, &[a, Source::row(rows::BELOW[0])], Count, &[b]),
            v_mbcnt_hi_u32_b32 => then(And, &[a, Source::row(rows::BELOW[1])], Count, &[b]),
            v_cvt_flr_i32_f32 => then(Floor, &[a], ToSigned, &[]),
            v_cvt_f32_ubyte0 | v_cvt_f32_ubyte1 | v_cvt_f32_ubyte2 | v_cvt_f32_ubyte3 => {
                then(ExtractU, &[a, number(8 * (op as u32 - v_cvt_f32_ubyte0 as u32)), number(8)], FromSigned, &[])
            }
            // The result must stay below one as a half float too.
            v_fract_f16 => then(Fract, &[a], Fmedian, &[float(0.0), float(2047.0 / 2048.0)]),
            v_cvt_u16_f16 | v_cvt_i16_f16 => {
                let whole = self.emit(ToSigned, &[a]);
                self.saturated_16(whole)
            }
            v_dot4_u32_u8 | v_dot4_i32_i8 | v_dot4c_i32_i8 => {
                let (dot, saturated) = if op == v_dot4_u32_u8 { (Dot4U, AddSaturateU) } else { (Dot4I, AddSaturateI) };
                let sum = self.emit(dot, &[a, b]);
                self.emit(if self.clamps() { saturated } else { Add }, &[sum, c])
            }
            v_lshlrev_b16 | v_lshrrev_b16 | v_ashrrev_i16 | v_pk_lshlrev_b16 | v_pk_lshrrev_b16 | v_pk_ashrrev_i16 => {
                let count = self.emit(And, &[b, number(15)]);
                self.emit(if matches!(op, v_lshlrev_b16 | v_pk_lshlrev_b16) { ShlOr } else { Sar }, &[a, count])
            }
            v_mad_f16 | v_mac_f16 | v_madmk_f16 | v_madak_f16 => {
                let product = then(HalfFma, &[a, b, float(-0.0)], ToHalf, &[]);
                let product = self.emit(FromHalf, &[product]);
                self.emit(HalfFma, &[product, float(1.0), c])
            }
            v_add_f16 | v_pk_add_f16 => self.emit(HalfFma, &[a, float(1.0), b]),
            v_sub_f16 | v_subrev_f16 => self.emit(HalfFma, &[b, float(-1.0), a]),
            v_not_b32 => self.emit(Xnor, &[a]),
            v_sin_f32 | v_sin_f16 => self.emit(Sin, &[a, float(0.0), most_turns]),
            v_cos_f32 | v_cos_f16 => self.emit(Sin, &[a, float(0.25), most_turns]),
            _ => self.emit(kernel(op, self.clamps()), &sources),
        }
    }

    /// Two 16-bit results, each from halves of the sources.
    fn packed(&mut self, raw: [Source; 3]) {
        let ty = self.instruction.op.results()[0];
        let [low, high] = [false, true].map(|high| {
            let sources = self.halves(raw, high);
            let value = self.compute(sources);
            self.narrowed(value, ty)
        });
        let both = self.emit(ShlOr, &[high, number(16), low]);
        self.store(self.instruction.dst[0], both);
    }

    /// The halves of the packed sources that the low or the high result is made of.
    fn halves(&mut self, raw: [Source; 3], high: bool) -> [Source; 3] {
        let Instruction { op, modifiers: Modifiers { neg, abs, op_sel, op_sel_hi, .. }, .. } = *self.instruction;
        let (picks, negated) = match (high, op.format()) {
            (false, _) => (op_sel, neg),
            (true, Format::Packed) => (op_sel_hi, abs),
            (true, _) => (7, neg),
        };
        [0, 1, 2].map(|index| match op.sources().get(index) {
            Some(&ty @ (Type::Pi16 | Type::Pf16)) => {
                let value = self.widen(raw[index], half(picks >> index & 1 != 0), ty.is_float());
                if negated >> index & 1 != 0 { self.emit(Xor, &[value, float(-0.0)]) } else { value }
            }
            _ => Source::ZERO,
        })
    }

    fn dot_2(&mut self, raw: [Source; 3]) -> Source {
        let is_float = self.instruction.op.results()[0].is_float();
        if !is_float && self.clamps() {
            return self.wide_step(wide::saturated_dot(self.is_signed()), raw.map(|low| [low, Source::ZERO]))[0];
        }
        let addend = self.with_sign_modifiers(2, raw[2]);
        [false, true].into_iter().fold(addend, |sum, high| {
            let [a, b, _] = self.halves(raw, high);
            self.emit(if is_float { Fma } else { Mad }, &[a, b, sum])
        })
    }

    fn carry(&mut self, raw: [Source; 3]) {
        let op = self.instruction.op;
        let mut src = [0, 1].map(|index| self.prepared(index, raw[index]));
        if self.is_reversed() {
            src.reverse();
        }
        let subtract = !matches!(op, v_add_co_u32 | v_addc_co_u32);
        // The saturated result is made first, while the sources are sure to be intact.
        let saturated = self.clamps().then(|| self.emit(if subtract { SubSaturateU } else { AddSaturateU }, &src));
        let carry_out = scalar::destination(self.instruction.dst[1]);
        if carry_out & !1 == scalars::EXEC {
            self.copy_mask(scalars::WRITTEN, self.lanes);
            self.lanes = scalars::WRITTEN;
        }
        let function = if subtract { Carry::<{ u32::MAX }>::widest() } else { Carry::<0>::widest() };
        let sum = self.emit_loop(function, &[src[0], src[1], raw[2]], carry_out);
        self.finish(saturated.unwrap_or(sum));
    }

    fn copy_mask(&mut self, dst: u8, from: u8) {
        self.actions.push(Action::Scalar {
            op: s_mov_b64,
            dst,
            is_wide: true,
            src: [Uniform::register(from, true); 2],
        });
    }

    fn compare(&mut self, raw: [Source; 3]) {
        let Instruction { op, variant, .. } = *self.instruction;
        let ty = op.sources()[0];
        if op.has(Traits::COMPARES) {
            let signed = matches!(op, v_cmp_i16 | v_cmpx_i16 | v_cmp_i32 | v_cmpx_i32);
            let order = if ty.is_float() {
                Order::Float
            } else if signed {
                Order::Signed
            } else {
                Order::Unsigned
            };
            let sources = [0, 1].map(|index| self.prepared(index, raw[index]));
            return self.set_mask(0, order, Condition(variant), sources);
        }
        let (bits, mantissa_bits) = match ty {
            Type::F64 => {
                let [low, high] = self.wide_source(0);
                let sticky = self.emit(MinU, &[low, number(1)]);
                (self.emit(Or, &[high, sticky]), 20)
            }
            _ => (self.top_aligned(0, raw[0]), if ty == Type::F16 { 26 } else { 23 }),
        };
        let classes = self.prepared(1, raw[1]);
        let is_in = self.emit(Class, &[bits, classes, number(mantissa_bits)]);
        self.set_mask_if_nonzero(0, is_in);
    }

    fn set_mask_if_nonzero(&mut self, result: usize, value: Source) {
        self.set_mask(result, Order::Unsigned, Condition::NE, [value, Source::ZERO]);
    }

    /// Compares into one of the instruction's results, and into EXEC if it writes that.
    fn set_mask(&mut self, result: usize, order: Order, Condition(condition): Condition, src: [Source; 2]) {
        let Instruction { op, dst, .. } = *self.instruction;
        let dst = if dst[result].is_some() { scalar::destination(dst[result]) } else { scalars::EXEC };
        self.emit_loop(order.compare(), &[src[0], src[1], number(condition.into())], dst);
        if op.has(Traits::WRITES_EXEC) && dst != scalars::EXEC {
            self.copy_mask(scalars::EXEC, dst);
        }
    }

    fn wide_source(&mut self, index: usize) -> [Source; 2] {
        let mut words = self.words(index);
        let top = usize::from(self.instruction.src_size(self.isa, index) == 2);
        words[top] = self.with_sign_modifiers(index, words[top]);
        words
    }

    fn wide_step(&mut self, function: wide::Function, sources: [[Source; 2]; 3]) -> [Source; 2] {
        let dst = self.spare_rows(2);
        self.actions.push(Action::Wide { function, dst, src: Box::new(sources) });
        [Source::row(dst), Source::row(dst + 1)]
    }

    fn wide(&mut self, function: wide::Function) {
        let Instruction { op, dst, variant, .. } = *self.instruction;
        let sources = [0, 1, 2].map(|index| self.wide_source(index));
        let none = [Source::ZERO; 2];
        let carry = dst[1].is_some().then(|| self.wide_step(wide::carry(op), sources)[0]);
        let mut result = self.wide_step(function, sources);
        match op.results()[0] {
            Type::Mask => {
                let outcome = self.emit(And, &[result[0], number(variant.into())]);
                return self.set_mask_if_nonzero(0, outcome);
            }
            Type::I32 | Type::F32 => return self.finish(result[0]),
            Type::F64 => {
                if let Some(factor) = self.output_scale() {
                    let high = number((f64::from(factor).to_bits() >> 32) as u32);
                    result = self.wide_step(wide::SCALE, [result, [Source::ZERO, high], none]);
                }
                if self.clamps() {
                    self.wide_step(wide::CLAMP, [result, none, none]);
                }
            }
            _ => {}
        }
        if let Some(Action::Wide { dst: last, .. }) = self.actions.last_mut() {
            *last = row_of(dst[0]);
        }
        carry.into_iter().for_each(|carry| self.set_mask_if_nonzero(1, carry));
    }
}

/// The kernel of an op that needs only one. 16-bit sources have been widened, and reversed ones put in order.
fn kernel(op: Op, clamps: bool) -> Kernel {
    match op {
        v_add_u32 if clamps => AddSaturateU,
        v_sub_u32 | v_subrev_u32 if clamps => SubSaturateU,
        v_add_i32 if clamps => AddSaturateI,
        v_sub_i32 if clamps => SubSaturateI,
        v_add_u32 | v_add_i32 | v_add_u16 | v_add_i16 | v_pk_add_u16 | v_pk_add_i16 => Add,
        v_sub_u32 | v_subrev_u32 | v_sub_i32 | v_sub_u16 | v_subrev_u16 | v_sub_i16 | v_pk_sub_u16 | v_pk_sub_i16 => {
            Sub
        }
        v_add3_u32 => Add3,
        v_mul_lo_u32 | v_mul_lo_u16 | v_pk_mul_lo_u16 | v_mad_u16 | v_mad_i16 | v_pk_mad_u16 | v_pk_mad_i16 => Mad,
        v_mad_u32_u16 | v_mad_i32_i16 => Mad,
        v_mul_u32_u24 | v_mad_u32_u24 => MadU24,
        v_mul_i32_i24 | v_mad_i32_i24 => MadI24,
        v_mul_hi_u32 => MulHighU,
        v_mul_hi_i32 => MulHighI,
        v_mul_hi_u32_u24 => MulHighU24,
        v_mul_hi_i32_i24 => MulHighI24,
        v_min_u32 | v_min_u16 | v_pk_min_u16 => MinU,
        v_max_u32 | v_max_u16 | v_pk_max_u16 => MaxU,
        v_min_i32 | v_min_i16 | v_pk_min_i16 => MinI,
        v_max_i32 | v_max_i16 | v_pk_max_i16 => MaxI,
        v_med3_u32 | v_med3_u16 => MedianU,
        v_med3_i32 | v_med3_i16 => MedianI,
        v_sad_u32 => Sad,
        v_sad_u8 => SadBytes,
        v_msad_u8 => MaskedSadBytes,

        v_and_b32 => And,
        v_or_b32 => Or,
        v_xor_b32 => Xor,
        v_xnor_b32 => Xnor,
        v_or3_b32 => Or3,
        v_xor3_b32 => Xor3,
        v_and_or_b32 => AndOr,
        v_xad_u32 => XorAdd,
        v_lshl_add_u32 => ShlAdd,
        v_lshl_or_b32 | v_lshlrev_b32 => ShlOr,
        v_add_lshl_u32 => AddShl,
        v_lshrrev_b32 => Shr,
        v_ashrrev_i32 => Sar,
        v_bfm_b32 => Mask,
        v_bfe_u32 => ExtractU,
        v_bfe_i32 => ExtractI,
        v_bfi_b32 => Insert,
        v_alignbit_b32 => AlignBit,
        v_alignbyte_b32 => AlignByte,
        v_perm_b32 => Permute,
        v_bfrev_b32 => Reverse,
        v_bcnt_u32_b32 => Count,
        v_ffbh_u32 => FirstHigh,
        v_ffbl_b32 => FirstLow,
        v_ffbh_i32 => FirstSigned,

        v_add_f32 => Fadd,
        v_sub_f32 | v_subrev_f32 => Fsub,
        v_mul_f32 | v_mul_f16 | v_pk_mul_f16 => Fmul,
        v_fma_f32 | v_fmac_f32 | v_fmamk_f32 | v_fmaak_f32 | v_fma_mix_f32 | v_fma_mixlo_f16 | v_fma_mixhi_f16 => Fma,
        v_fma_f16 | v_fmac_f16 | v_fmamk_f16 | v_fmaak_f16 | v_pk_fma_f16 | v_pk_fmac_f16 => HalfFma,
        v_mad_f32 | v_mac_f32 | v_madmk_f32 | v_madak_f32 => Fmad,
        v_mul_legacy_f32 => LegacyMul,
        v_mad_legacy_f32 => LegacyFmad,
        v_fma_legacy_f32 | v_fmac_legacy_f32 => LegacyFma,
        v_min_f32 | v_min_f16 | v_pk_min_f16 => Fmin,
        v_max_f32 | v_max_f16 | v_pk_max_f16 => Fmax,
        v_med3_f32 | v_med3_f16 => Fmedian,
        v_fract_f32 => Fract,
        v_trunc_f32 | v_trunc_f16 => Trunc,
        v_ceil_f32 | v_ceil_f16 => Ceil,
        v_floor_f32 | v_floor_f16 => Floor,
        v_rndne_f32 | v_rndne_f16 => Round,
        v_ldexp_f32 | v_ldexp_f16 => Ldexp,
        v_frexp_mant_f32 | v_frexp_mant_f16 => Mantissa,
        v_frexp_exp_i32_f32 | v_frexp_exp_i16_f16 => Exponent,
        v_rcp_f32 | v_rcp_iflag_f32 | v_rcp_f16 => Rcp,
        v_sqrt_f32 | v_sqrt_f16 => Sqrt,
        v_rsq_f32 | v_rsq_f16 => Rsq,
        v_exp_f32 | v_exp_f16 => Exp,
        v_log_f32 | v_log_f16 => Log,
        v_cubeid_f32 => CubeFace,
        v_cubesc_f32 => CubeS,
        v_cubetc_f32 => CubeT,
        v_cubema_f32 => CubeMajor,

        v_cvt_f32_i32 | v_cvt_f16_i16 | v_cvt_f16_u16 => FromSigned,
        v_cvt_f32_u32 => FromUnsigned,
        v_cvt_i32_f32 => ToSigned,
        v_cvt_u32_f32 => ToUnsigned,
        v_cvt_pkrtz_f16_f32 => PackHalves,
        v_cvt_pknorm_i16_f32 | v_cvt_pknorm_i16_f16 => PackSnorm,
        v_cvt_pknorm_u16_f32 | v_cvt_pknorm_u16_f16 => PackUnorm,
        v_cvt_pk_u16_u32 => PackUnsigned,
        v_cvt_pk_i16_i32 => PackSigned,
        v_cvt_pk_u8_f32 => PackByte,
        _ => unreachable!("{op:?} is translated to other steps"),
    }
}
