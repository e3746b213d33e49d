//! From instructions to words. Nothing is checked here: that is [`Instruction::validate`].

use super::{fields::*, ops::Short, *};

impl Instruction {
    /// Appends the instruction's words, in the shortest form that holds it.
    #[inline]
    pub fn encode(&self, generation: Generation, code: &mut Vec<u32>) {
        let opcode = self.op.opcode(generation, self.variant);
        let (bits, two_words) = match self.op.format() {
            Format::Valu => match self.short_form(generation) {
                Some(short) => (self.short_vector(short), self.extra != Extra::None),
                None => (self.long_vector(generation, opcode), true),
            },
            Format::Packed => (self.packed(generation, opcode), true),
            Format::Smem => (self.scalar_memory(generation, opcode), true),
            Format::Ds => (self.data_share(generation, opcode), true),
            Format::Vmem if self.segment() == Segment::Buffer => (self.buffer(generation, opcode), true),
            Format::Vmem => (self.flat(generation, opcode), true),
            Format::Mimg => (self.image_words(generation, opcode), true),
            _ => (self.scalar(opcode), false),
        };
        code.push(bits as u32);
        if two_words {
            code.push((bits >> 32) as u32);
        }
        if self.has_literal() {
            code.push(self.literal);
        } else if let Some(image) = self.image() {
            let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
            code.extend(image.scattered().chunks(4).map(word));
        }
    }

    /// The number of words that [`encode`](Instruction::encode) appends.
    #[inline]
    pub fn words(&self, generation: Generation) -> usize {
        let one_word = match self.op.format() {
            Format::Valu => self.extra == Extra::None && self.short_form(generation).is_some(),
            format => self.op.is_salu() || format == Format::Sopp,
        };
        let scattered = self.image().map_or(0, |image| image.scattered().len().div_ceil(4));
        2 - usize::from(one_word) + usize::from(self.has_literal()) + scattered
    }

    /// Whether a vector ALU instruction is encoded as VOP3.
    #[inline]
    pub fn is_long(&self, generation: Generation) -> bool {
        self.op.format() == Format::Valu && self.short_form(generation).is_none()
    }

    #[inline]
    fn short_form(&self, generation: Generation) -> Option<Short> {
        let short = Short::of(generation, self.op.opcode(generation, self.variant))?;
        (self.extra != Extra::None || self.op.has(Traits::SHORT_ONLY) || self.fits_one_word(short)).then_some(short)
    }

    fn fits_one_word(&self, short: Short) -> bool {
        let plain = self.flags.is_empty() && self.modifiers == Modifiers::default();
        plain && (self.src[1].is_vgpr() || !self.src[1].is_some()) && self.masks_are_vcc(short)
    }

    /// Whether every lane mask is where the short forms imply it.
    pub(super) fn masks_are_vcc(&self, short: Short) -> bool {
        let implied = |mask: Operand| mask == Operand::VCC || !mask.is_some();
        match short {
            Short::Vopc(_) => implied(self.dst[0]),
            Short::Vop2(_) => implied(self.dst[1]) && (implied(self.src[2]) || self.op.has(Traits::TIED)),
            Short::Vop1(_) => true,
        }
    }

    fn scalar(&self, opcode: u32) -> u64 {
        use scalar::*;
        let sources = || SRC[0].put(code(self.src[0])) | SRC[1].put(code(self.src[1]));
        let immediate = IMMEDIATE.put(self.immediate as u32);
        match self.op.format() {
            Format::Sop2 => SOP2.with(opcode) | DST.put(code(self.dst[0])) | sources(),
            Format::Sop1 => SOP1.with(opcode) | DST.put(code(self.dst[0])) | SRC[0].put(code(self.src[0])),
            Format::Sopc => SOPC.with(opcode) | sources(),
            Format::Sopk if self.has_literal() => SOPK.with(opcode) | immediate,
            Format::Sopk => SOPK.with(opcode) | DST.put(code(self.dst[0].min(self.src[0]))) | immediate,
            _ => SOPP.with(opcode) | immediate,
        }
    }

    fn scalar_memory(&self, generation: Generation, opcode: u32) -> u64 {
        use smem::*;
        let [base, sgpr, ..] = self.src;
        let immediate = OFFSET.put(self.immediate as u32);
        let offset = match generation {
            _ if !base.is_some() => 0,
            Generation::Gfx10 => immediate | SGPR.put(if sgpr.is_some() { sgpr.0 } else { Operand::NULL.0 }),
            _ if !sgpr.is_some() => immediate | HAS_IMMEDIATE.put(true),
            _ if self.immediate == 0 => OFFSET.put(sgpr.0),
            _ => immediate | HAS_IMMEDIATE.put(true) | HAS_SGPR.put(true) | SGPR.put(sgpr.0),
        };
        let registers = BASE_PAIR.put(code(base) / 2) | DST.put(code(self.dst[0]));
        form(generation).with(opcode) | registers | offset | put_flags(flags(generation), self.flags)
    }

    fn short_vector(&self, short: Short) -> u64 {
        use vop::*;
        // The literal that `v_madmk` multiplies by has no field, so the addend takes its place.
        let second = if self.src[1] == Operand::LITERAL { self.src[2] } else { self.src[1] };
        let main = match short {
            Short::Vopc(opcode) => VOPC.with(opcode) | SRC1.put(code(second)),
            Short::Vop2(opcode) => VOP2.with(opcode) | SRC1.put(code(second)) | DST.put(code(self.dst[0])),
            Short::Vop1(opcode) => VOP1.with(opcode) | DST.put(code(self.dst[0])),
        };
        let (mark, extension) = match self.extra {
            Extra::None | Extra::Image(_) => return main | SRC0.put(code(self.src[0])),
            Extra::Sdwa(selection) => (SDWA, self.sub_dword(selection, matches!(short, Short::Vopc(_)))),
            Extra::Dpp(lanes) => (DPP, self.data_parallel(lanes)),
            Extra::Dpp8 { lanes, fetch_inactive } => {
                (if fetch_inactive { DPP8_FETCH_INACTIVE } else { DPP8 }, DPP8_LANES.put(lanes))
            }
        };
        main | SRC0.put(mark) | MOVED_SRC0.put(code(self.src[0])) | extension
    }

    fn sub_dword(&self, selection: Sdwa, compare: bool) -> u64 {
        use sdwa::*;
        let mut word = self.source_modifiers(NEG, ABS);
        for index in (0..2).filter(|&index| self.src[index].is_some()) {
            word |= SELECT[index].put(selection.src[index] as u32)
                | SIGN_EXTEND[index].put(selection.sign_extend[index])
                | SCALAR[index].put(!self.src[index].is_vgpr());
        }
        if !compare {
            word |= DST.put(selection.dst as u32) | UNUSED.put(selection.unused as u32);
            word |= CLAMP.put(self.flags.contains(Flags::CLAMP)) | OMOD.put(self.modifiers.omod);
        } else if self.dst[0].is_some() && self.dst[0] != Operand::VCC {
            word |= MASK_DST.put(self.dst[0].0) | HAS_MASK_DST.put(true);
        }
        word
    }

    fn data_parallel(&self, lanes: Dpp) -> u64 {
        use dpp::*;
        PATTERN.put(lanes.pattern.code())
            | FETCH_INACTIVE.put(lanes.fetch_inactive)
            | BOUND_CONTROL.put(lanes.bound_control)
            | BANK_MASK.put(lanes.bank_mask)
            | ROW_MASK.put(lanes.row_mask)
            | self.source_modifiers(NEG, ABS)
    }

    fn source_modifiers(&self, neg: [Field; 2], abs: [Field; 2]) -> u64 {
        let spread = |fields: [Field; 2], mask: u8| fields[0].put(mask) | fields[1].put(mask >> 1);
        spread(neg, self.modifiers.neg) | spread(abs, self.modifiers.abs)
    }

    /// The fields that VOP3 and VOP3P share.
    fn three_sources(&self) -> u64 {
        use vop3::*;
        let third = if self.op.has(Traits::TIED) { 0 } else { code(self.src[2]) };
        let exec_only = !self.dst[0].is_some() && self.op.has(Traits::WRITES_EXEC);
        DST.put(code(if exec_only { Operand::EXEC } else { self.dst[0] }))
            | SRC[0].put(code(self.src[0]))
            | SRC[1].put(code(self.src[1]))
            | SRC[2].put(third)
            | NEG.put(self.modifiers.neg)
            | ABS.put(self.modifiers.abs)
            | CLAMP.put(self.flags.contains(Flags::CLAMP))
    }

    fn long_vector(&self, generation: Generation, opcode: u32) -> u64 {
        use vop3::*;
        let modifiers = OP_SEL.put(self.modifiers.op_sel) | OMOD.put(self.modifiers.omod);
        form(generation).with(opcode) | self.three_sources() | modifiers | CARRY.put(code(self.dst[1]))
    }

    fn packed(&self, generation: Generation, opcode: u32) -> u64 {
        use vop3::*;
        let Modifiers { op_sel, op_sel_hi, .. } = self.modifiers;
        let halves =
            PACKED_OP_SEL.put(op_sel) | PACKED_OP_SEL_HI.put(op_sel_hi) | PACKED_OP_SEL_HI_2.put(op_sel_hi >> 2);
        packed_form(generation).with(opcode) | self.three_sources() | halves
    }

    fn data_share(&self, generation: Generation, opcode: u32) -> u64 {
        use ds::*;
        let addressed = self.op != Op::ds_write_addtid_b32;
        let [address, first, second, _] =
            if addressed { self.src } else { [Operand::NONE, self.src[0], self.src[1], self.src[2]] };
        let sources = ADDRESS.put(code(address)) | DATA[0].put(code(first)) | DATA[1].put(code(second));
        form(generation).with(opcode) | OFFSET.put(self.immediate as u32) | sources | DST.put(code(self.dst[0]))
    }

    /// The flags as the hardware has them, where an atomic's GLC asks for the old value.
    pub(super) fn memory_flags(&self) -> Flags {
        let returns = matches!(self.op.access(), Access::Atomic(_)) && self.dst[0].is_some();
        if returns { self.flags | Flags::GLC } else { self.flags }
    }

    /// The operands that buffer and image instructions share.
    fn described(&self) -> u64 {
        use vmem::*;
        let data = self.dst[0].min(self.src[1]);
        ADDRESS.put(code(self.src[0])) | DATA.put(code(data)) | RESOURCE_QUAD.put(code(self.src[2]) / 4)
    }

    fn buffer(&self, generation: Generation, opcode: u32) -> u64 {
        use mubuf::*;
        let offsets = OFFSET.put(self.immediate as u32) | SCALAR_OFFSET.put(code(self.src[3]));
        FORM.with(opcode) | self.described() | offsets | put_flags(flags(generation), self.memory_flags())
    }

    fn flat(&self, generation: Generation, opcode: u32) -> u64 {
        use flat::*;
        let [address, data, base, _] = self.src;
        let absent = if address.is_some() { no_base(generation) } else { NO_ADDRESS };
        FORM.with(opcode)
            | SEGMENT.put(if self.segment() == Segment::Global { GLOBAL } else { SCRATCH })
            | offset(generation).put(self.immediate as u32)
            | vmem::ADDRESS.put(code(address))
            | vmem::DATA.put(code(data))
            | BASE.put(if base.is_some() { code(base) } else { absent })
            | DST.put(code(self.dst[0]))
            | put_flags(flags(generation), self.memory_flags())
    }

    fn image_words(&self, generation: Generation, opcode: u32) -> u64 {
        use mimg::*;
        let shape = self.image().map_or(0, |image| {
            let extra_words = EXTRA_WORDS.put(image.scattered().len().div_ceil(4) as u32);
            DMASK.put(image.dmask)
                | generation.pick(LAYERS.put(image.dim.has_layers()), DIM.put(image.dim as u32) | extra_words)
        });
        let operands = self.described() | SAMPLER_QUAD.put(code(self.src[3]) / 4);
        let flags = put_flags(flags(generation), self.memory_flags());
        FORM.with(opcode) | OPCODE_TOP.put(opcode >> 7) | shape | operands | flags
    }
}

/// An operand's code, or zero for none. An eight-bit field keeps a VGPR's number.
#[inline(always)]
fn code(operand: Operand) -> u32 {
    if operand.is_some() { operand.0.into() } else { 0 }
}
