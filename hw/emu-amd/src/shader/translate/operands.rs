//! The steps that bring a vector instruction's sources to 32 bits, and take its result back to its register.

use super::Translator;
use crate::shader::float::SIGN;
use crate::shader::kernels::Kernel;
use crate::shader::step::{Action, Loop, Operands, RowIndex, Source, Uniform, rows, scalars};
use triskel_amd::isa::*;

/// The lowest bit and the width of a part of a register.
pub type Part = (u32, u32);

pub const WHOLE: Part = (0, 32);

pub fn half(high: bool) -> Part {
    (16 * u32::from(high), 16)
}

pub fn number(value: u32) -> Source {
    Source::constant(value)
}

pub fn float(value: f32) -> Source {
    Source::constant(value.to_bits())
}

pub fn row_of(vgpr: Operand) -> RowIndex {
    rows::of(vgpr) as RowIndex
}

impl Translator<'_> {
    pub fn spare_rows(&mut self, count: RowIndex) -> RowIndex {
        self.spare += count;
        assert!(self.spare <= rows::FIRST_VGPR, "no instruction needs so many spare rows");
        self.spare - count
    }

    /// A kernel's result, in a spare row. Missing sources are zero.
    pub fn emit(&mut self, kernel: Kernel, sources: &[Source]) -> Source {
        self.emit_loop(kernel.function(), sources, scalars::SINK)
    }

    pub fn emit_loop(&mut self, function: Loop, sources: &[Source], mask_dst: u8) -> Source {
        let src = std::array::from_fn(|index| sources.get(index).copied().unwrap_or(Source::ZERO));
        let dst = self.spare_rows(1);
        self.actions.push(Action::Lanes(function, Operands { src, dst, lanes: self.lanes, mask_dst }));
        Source::row(dst)
    }

    /// Puts a value in a VGPR, by redirecting the last step if that made it.
    pub fn store(&mut self, vgpr: Operand, value: Source) {
        let made_it = |dst: RowIndex| Source::row(dst) == value && dst < rows::FIRST_VGPR;
        if !matches!(self.actions.last(), Some(Action::Lanes(_, last)) if made_it(last.dst)) {
            self.emit(Kernel::Mov, &[value]);
        }
        if let Some(Action::Lanes(_, last)) = self.actions.last_mut() {
            last.dst = row_of(vgpr);
        }
    }

    /// Whether the op's 16-bit integers have signs.
    pub fn is_signed(&self) -> bool {
        self.instruction.op.name(self.isa.generation()).contains("_i16") || self.instruction.op == Op::v_ldexp_f16
    }

    /// The low and the high word of a source as they are in their registers.
    pub fn words(&mut self, index: usize) -> [Source; 2] {
        let operand = self.instruction.src[index];
        let [low, high] = if operand.is_vgpr() {
            [Source::row(row_of(operand)), Source::row(row_of(operand) + 1)]
        } else {
            let Uniform { scalar, constant, .. } = self.uniform(index);
            [0, 1].map(|word| Source { row: None, scalar: scalar + word, constant: (constant >> (32 * word)) as u32 })
        };
        [low, if self.instruction.src_size(self.isa, index) == 2 { high } else { Source::ZERO }]
    }

    /// The first words of all sources, after DPP.
    pub fn raw_sources(&mut self) -> [Source; 3] {
        let mut sources = [0, 1, 2].map(|index| self.words(index)[0]);
        if matches!(self.instruction.extra, Extra::Dpp(_) | Extra::Dpp8 { .. }) {
            // Integer ops with reversed sources have DPP on the one that would be first if they were not.
            let moved = usize::from(self.is_reversed() && !self.instruction.op.sources()[0].is_float());
            let dst = self.spare_rows(1);
            self.actions.push(Action::Shuffle { dst, src: row_of(self.instruction.src[moved]) });
            (sources[moved], self.lanes) = (Source::row(dst), scalars::WRITTEN);
        }
        sources
    }

    pub fn is_reversed(&self) -> bool {
        self.instruction.op.name(self.isa.generation()).contains("rev_") && self.instruction.op.sources().len() > 1
    }

    pub fn extract(&mut self, value: Source, (shift, width): Part, signed: bool) -> Source {
        let kernel = if signed { Kernel::ExtractI } else { Kernel::ExtractU };
        if width == 32 { value } else { self.emit(kernel, &[value, number(shift), number(width)]) }
    }

    /// A source's bits after SDWA, and the half of them that a 16-bit op takes.
    pub fn selected(&mut self, index: usize, raw: Source) -> (Source, Part) {
        match self.instruction.extra {
            Extra::Sdwa(sdwa) if index < 2 => {
                (self.extract(raw, sdwa.src[index].bits(), sdwa.sign_extend[index]), half(false))
            }
            _ => (raw, half(self.instruction.modifiers.op_sel >> index & 1 != 0)),
        }
    }

    /// A 16-bit value as 32 bits.
    pub fn widen(&mut self, value: Source, part: Part, is_float: bool) -> Source {
        if is_float {
            self.emit(Kernel::FromHalf, &[value, number(part.0)])
        } else {
            self.extract(value, part, self.is_signed())
        }
    }

    /// Applies the modifiers of a source, whose sign is in its top bit.
    pub fn with_sign_modifiers(&mut self, index: usize, value: Source) -> Source {
        let Modifiers { neg, abs, .. } = self.instruction.modifiers;
        match (neg >> index & 1 != 0, abs >> index & 1 != 0) {
            (false, false) => value,
            (true, false) => self.emit(Kernel::Xor, &[value, number(SIGN)]),
            (false, true) => self.emit(Kernel::And, &[value, number(!SIGN)]),
            (true, true) => self.emit(Kernel::Or, &[value, number(SIGN)]),
        }
    }

    /// A source of an op that is not packed, ready for a kernel.
    pub fn prepared(&mut self, index: usize, raw: Source) -> Source {
        let Some(&ty) = self.instruction.op.sources().get(index) else { return Source::ZERO };
        let (value, part) = self.selected(index, raw);
        let value = if ty.is_16_bit() { self.widen(value, part, ty.is_float()) } else { value };
        self.with_sign_modifiers(index, value)
    }

    /// The bits of a float source with their sign at the top, but not converted.
    pub fn top_aligned(&mut self, index: usize, raw: Source) -> Source {
        let (mut value, part) = self.selected(index, raw);
        if self.instruction.op.sources()[index].is_16_bit() {
            value = self.extract(value, part, false);
            value = self.emit(Kernel::ShlOr, &[value, number(16)]);
        }
        self.with_sign_modifiers(index, value)
    }

    pub fn clamps(&self) -> bool {
        self.instruction.flags.contains(Flags::CLAMP)
    }

    /// The factor of the output modifier.
    pub fn output_scale(&self) -> Option<f32> {
        [None, Some(2.0), Some(4.0), Some(0.5)][usize::from(self.instruction.modifiers.omod)]
    }

    /// A kernel's result after the output modifiers, as a value of type `ty` with zeros above it.
    pub fn narrowed(&mut self, mut value: Source, ty: Type) -> Source {
        if ty.is_float() {
            if let Some(factor) = self.output_scale() {
                value = self.emit(Kernel::Scale, &[value, float(factor)]);
            }
            if self.clamps() {
                value = self.emit(Kernel::Clamp, &[value]);
            }
        }
        match ty {
            Type::F16 | Type::Pf16 => self.emit(Kernel::ToHalf, &[value]),
            Type::I16 | Type::Pi16 => {
                if self.clamps() {
                    value = self.saturated_16(value);
                }
                self.emit(Kernel::And, &[value, number(0xffff)])
            }
            _ => value,
        }
    }

    pub fn saturated_16(&mut self, value: Source) -> Source {
        let [low, high] = if self.is_signed() { [-0x8000i32, 0x7fff] } else { [0, 0xffff] };
        self.emit(Kernel::MedianI, &[value, number(low as u32), number(high as u32)])
    }

    /// Writes a kernel's result to the part of the destination that it is for.
    pub fn finish(&mut self, value: Source) {
        let Instruction { op, dst: [dst, _], modifiers, extra, .. } = *self.instruction;
        let ty = op.results()[0];
        let mut value = self.narrowed(value, ty);
        let ((shift, width), unused) = match extra {
            Extra::Sdwa(sdwa) => (sdwa.dst.bits(), sdwa.unused),
            _ if ty.is_16_bit() && op.keeps_other_half(self.isa.generation()) => {
                (half(modifiers.op_sel & 8 != 0 && !op.is_mix() || op == Op::v_fma_mixhi_f16), Unused::Preserve)
            }
            _ => (WHOLE, Unused::Pad),
        };
        if unused != Unused::Preserve {
            value = self.extract(value, (0, width), unused == Unused::SignExtend);
        }
        if shift != 0 {
            value = self.emit(Kernel::ShlOr, &[value, number(shift)]);
        }
        if unused == Unused::Preserve {
            value = self
                .emit(Kernel::Insert, &[number(u32::MAX >> (32 - width) << shift), value, Source::row(row_of(dst))]);
        }
        self.store(dst, value);
    }
}
