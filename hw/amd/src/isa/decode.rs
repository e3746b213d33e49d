//! From words to instructions.

use super::{fields::*, ops::Short, *};
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the code ends within an instruction")]
    Truncated,
    #[error("the opcode is unknown")]
    Opcode,
    #[error("a field holds a reserved or unsupported value")]
    Field,
}

/// The instructions from `code[0]` on, each with the index of its first word. A word that does not decode is passed.
pub fn instructions(
    generation: Generation,
    code: &[u32],
) -> impl Iterator<Item = (usize, Result<Instruction, DecodeError>)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let index = next;
        let decoded = Instruction::decode(generation, code.get(index..).filter(|rest| !rest.is_empty())?);
        next += decoded.map_or(1, |instruction| instruction.words(generation));
        Some((index, decoded))
    })
}

impl Instruction {
    /// The instruction at the start of `code`. Encoding it gives the same words again.
    pub fn decode(generation: Generation, code: &[u32]) -> Result<Instruction, DecodeError> {
        let first = *code.first().ok_or(DecodeError::Truncated)?;
        let bits = u64::from(first) | u64::from(code.get(1).copied().unwrap_or(0)) << 32;
        let mut instruction = Decoder { generation, bits, code }.instruction()?;
        let words = code.get(..instruction.words(generation)).ok_or(DecodeError::Truncated)?;
        if instruction.has_literal() {
            instruction.literal = words[words.len() - 1];
        }
        // Bits that no field above accounts for select something that we do not model. Registers that an instruction
        // ignores are another matter: compilers leave anything there.
        let mut again = Vec::with_capacity(words.len());
        instruction.encode(generation, &mut again);
        let ignored = instruction.ignored_bits();
        let differ = |index: usize| (words[index] ^ again[index]) & !((ignored >> (32 * index)) as u32) != 0;
        if (0..words.len().min(2)).any(differ) { Err(DecodeError::Field) } else { Ok(instruction) }
    }

    fn ignored_bits(&self) -> u64 {
        let unless = |operand: Operand, field: Field| if operand.is_some() { 0 } else { field.put(u32::MAX) };
        match self.op.format() {
            Format::Vmem => unless(self.src[0], vmem::ADDRESS),
            Format::Valu if self.op.has(Traits::TIED) && self.extra == Extra::None => vop3::SRC[2].put(u32::MAX),
            _ => 0,
        }
    }
}

type Opcodes = Vec<Option<(Op, u8)>>;
const OPCODE_BITS: u32 = 10;

/// For each generation, the op and variant at `format << OPCODE_BITS | opcode`.
static OPCODES: LazyLock<[Opcodes; 2]> = LazyLock::new(|| {
    Generation::ALL.map(|generation| {
        let mut table = vec![None; (Format::Mimg as usize + 1) << OPCODE_BITS];
        for &op in Op::ALL.iter().filter(|op| op.runs_on(generation)) {
            for variant in op.variants() {
                table[(op.format() as usize) << OPCODE_BITS | op.opcode(generation, variant) as usize] =
                    Some((op, variant));
            }
        }
        table
    })
});

type Decoded = Result<Instruction, DecodeError>;

struct Decoder<'a> {
    generation: Generation,
    bits: u64,
    code: &'a [u32],
}

impl Decoder<'_> {
    fn instruction(&self) -> Decoded {
        type Method<'a> = fn(&Decoder<'a>, u32) -> Decoded;
        let generation = self.generation;
        // A prefix that extends another comes before it.
        let forms: [(Prefix, Method); _] = [
            (scalar::SOP1, |this, opcode| this.scalar(Format::Sop1, opcode)),
            (scalar::SOPC, |this, opcode| this.scalar(Format::Sopc, opcode)),
            (scalar::SOPP, |this, opcode| this.scalar(Format::Sopp, opcode)),
            (scalar::SOPK, |this, opcode| this.scalar(Format::Sopk, opcode)),
            (scalar::SOP2, |this, opcode| this.scalar(Format::Sop2, opcode)),
            (vop::VOPC, Decoder::short_vector),
            (vop::VOP1, |this, opcode| this.short_vector(Short::vop1_base(this.generation) + opcode)),
            (vop::VOP2, |this, opcode| this.short_vector(Short::VOP2_BASE + opcode)),
            (vop3::packed_form(generation), Decoder::packed),
            (vop3::form(generation), Decoder::long_vector),
            (smem::form(generation), Decoder::scalar_memory),
            (ds::form(generation), Decoder::data_share),
            (mubuf::FORM, Decoder::buffer),
            (flat::FORM, Decoder::flat),
            (mimg::FORM, Decoder::image),
        ];
        let found = forms.iter().find_map(|(prefix, method)| Some(method(self, prefix.find(self.bits)?)));
        found.unwrap_or(Err(DecodeError::Opcode))
    }

    fn look_up(&self, format: Format, opcode: u32) -> Decoded {
        let entry = OPCODES[self.generation as usize][(format as usize) << OPCODE_BITS | opcode as usize];
        let (op, variant) = entry.ok_or(DecodeError::Opcode)?;
        Ok(Instruction { variant, ..Instruction::new(op, &[], &[]) })
    }

    /// An instruction with as many of these operands as its op has. A tied source is the destination.
    fn with_operands(&self, mut instruction: Instruction, dst: &[Operand], src: &[Operand]) -> Instruction {
        let op = instruction.op;
        instruction.dst.iter_mut().zip(dst).take(op.results().len()).for_each(|(slot, &operand)| *slot = operand);
        instruction.src.iter_mut().zip(src).take(op.sources().len()).for_each(|(slot, &operand)| *slot = operand);
        if op.has(Traits::TIED) {
            instruction.src[op.sources().len() - 1] = dst[0];
        }
        if op.writes_only_exec(self.generation) {
            instruction.dst[0] = Operand::NONE;
        }
        instruction
    }

    fn get(&self, field: Field) -> u32 {
        field.get(self.bits)
    }

    fn operand(&self, field: Field) -> Operand {
        Operand(self.get(field) as u16)
    }

    fn vgpr(&self, field: Field) -> Operand {
        Operand::vgpr(self.get(field))
    }

    fn vgpr_if(&self, present: bool, field: Field) -> Operand {
        if present { self.vgpr(field) } else { Operand::NONE }
    }

    /// A vector instruction's destination, which is scalar for some.
    fn result(&self, op: Op, field: Field) -> Operand {
        let scalar = matches!(op.results().first(), Some(Type::Mask | Type::S32));
        if scalar { self.operand(field) } else { self.vgpr(field) }
    }

    fn scalar(&self, format: Format, opcode: u32) -> Decoded {
        use scalar::*;
        let mut instruction = self.look_up(format, opcode)?;
        let mut sources = SRC.map(|field| self.operand(field));
        if matches!(format, Format::Sopk | Format::Sopp) {
            let signed = instruction.op.has_signed_immediate();
            instruction.immediate = if signed { IMMEDIATE.get_signed(self.bits) } else { self.get(IMMEDIATE) as i32 };
            sources[0] = if instruction.op == Op::s_setreg_imm32_b32 { Operand::LITERAL } else { self.operand(DST) };
        }
        Ok(self.with_operands(instruction, &[self.operand(DST)], &sources))
    }

    fn scalar_memory(&self, opcode: u32) -> Decoded {
        use smem::*;
        let immediate = OFFSET.get_signed(self.bits);
        let (immediate, sgpr) = match self.generation {
            Generation::Gfx10 if self.operand(SGPR) == Operand::NULL => (immediate, Operand::NONE),
            Generation::Gfx9 if !HAS_IMMEDIATE.is_set(self.bits) => (0, Operand(immediate as u16 & 0x7f)),
            Generation::Gfx9 if !HAS_SGPR.is_set(self.bits) => (immediate, Operand::NONE),
            _ => (immediate, self.operand(SGPR)),
        };
        let flags = get_flags(flags(self.generation), self.bits);
        let instruction = Instruction { immediate, flags, ..self.look_up(Format::Smem, opcode)? };
        Ok(self.with_operands(instruction, &[self.operand(DST)], &[Operand::sgpr(self.get(BASE_PAIR) * 2), sgpr]))
    }

    fn short_vector(&self, opcode: u32) -> Decoded {
        use vop::*;
        let mut instruction = self.look_up(Format::Valu, opcode)?;
        let op = instruction.op;
        let compare = opcode < Short::VOP2_BASE;
        let mut dst = [if compare { Operand::VCC } else { self.result(op, DST) }, Operand::VCC];
        let mut src = [self.vgpr(MOVED_SRC0), self.vgpr(SRC1), Operand::VCC];
        match self.get(SRC0) {
            SDWA => self.sub_dword(&mut instruction, compare, &mut dst[0], &mut src)?,
            DPP => self.data_parallel(&mut instruction)?,
            mark @ (DPP8 | DPP8_FETCH_INACTIVE) => {
                instruction.extra = Extra::Dpp8 { lanes: self.get(DPP8_LANES), fetch_inactive: mark != DPP8 }
            }
            _ => src[0] = self.operand(SRC0),
        }
        match op.literal_source() {
            Some(1) => (src[1], src[2]) = (Operand::LITERAL, src[1]),
            Some(index) => src[index] = Operand::LITERAL,
            None if op == Op::v_swap_b32 => (dst[1], src[1]) = (src[0], dst[0]),
            None => {}
        }
        Ok(self.with_operands(instruction, &dst, &src))
    }

    fn sub_dword(
        &self,
        instruction: &mut Instruction,
        compare: bool,
        dst: &mut Operand,
        src: &mut [Operand],
    ) -> Result<(), DecodeError> {
        use sdwa::*;
        let select = |field| Select::from_repr(self.get(field) as usize).ok_or(DecodeError::Field);
        let mut selection = Sdwa::default();
        for index in 0..instruction.op.sources().len().min(2) {
            selection.src[index] = select(SELECT[index])?;
            selection.sign_extend[index] = SIGN_EXTEND[index].is_set(self.bits);
            if SCALAR[index].is_set(self.bits) {
                src[index].0 &= 0xff;
            }
        }
        instruction.modifiers = self.source_modifiers(NEG, ABS);
        if !compare {
            selection.dst = select(DST)?;
            selection.unused = Unused::from_repr(self.get(UNUSED) as usize).ok_or(DecodeError::Field)?;
            instruction.flags.set(Flags::CLAMP, CLAMP.is_set(self.bits));
            instruction.modifiers.omod = self.get(OMOD) as u8;
        } else if HAS_MASK_DST.is_set(self.bits) {
            *dst = self.operand(MASK_DST);
        }
        instruction.extra = Extra::Sdwa(selection);
        Ok(())
    }

    fn data_parallel(&self, instruction: &mut Instruction) -> Result<(), DecodeError> {
        use dpp::*;
        instruction.modifiers = self.source_modifiers(NEG, ABS);
        instruction.extra = Extra::Dpp(Dpp {
            pattern: Pattern::from_code(self.generation, self.get(PATTERN)).ok_or(DecodeError::Field)?,
            row_mask: self.get(ROW_MASK) as u8,
            bank_mask: self.get(BANK_MASK) as u8,
            bound_control: BOUND_CONTROL.is_set(self.bits),
            fetch_inactive: FETCH_INACTIVE.is_set(self.bits),
        });
        Ok(())
    }

    fn source_modifiers(&self, neg: [Field; 2], abs: [Field; 2]) -> Modifiers {
        let gather = |fields: [Field; 2]| (self.get(fields[0]) | self.get(fields[1]) << 1) as u8;
        Modifiers { neg: gather(neg), abs: gather(abs), ..Modifiers::default() }
    }

    fn three_sources(&self, format: Format, opcode: u32) -> Decoded {
        use vop3::*;
        let mut instruction = self.look_up(format, opcode)?;
        instruction.flags.set(Flags::CLAMP, CLAMP.is_set(self.bits));
        instruction.modifiers.neg = self.get(NEG) as u8;
        instruction.modifiers.abs = self.get(ABS) as u8;
        let dst = [self.result(instruction.op, DST), self.operand(CARRY)];
        Ok(self.with_operands(instruction, &dst, &SRC.map(|field| self.operand(field))))
    }

    fn long_vector(&self, opcode: u32) -> Decoded {
        let mut instruction = self.three_sources(Format::Valu, opcode)?;
        instruction.modifiers.omod = self.get(vop3::OMOD) as u8;
        if instruction.dst[1].is_some() {
            instruction.modifiers.abs = 0;
        } else {
            instruction.modifiers.op_sel = self.get(vop3::OP_SEL) as u8;
        }
        instruction.flags.set(Flags::LONG, !instruction.is_long(self.generation));
        Ok(instruction)
    }

    fn packed(&self, opcode: u32) -> Decoded {
        use vop3::*;
        let mut instruction = self.three_sources(Format::Packed, opcode)?;
        instruction.modifiers.op_sel = self.get(PACKED_OP_SEL) as u8;
        instruction.modifiers.op_sel_hi = (self.get(PACKED_OP_SEL_HI) | self.get(PACKED_OP_SEL_HI_2) << 2) as u8;
        Ok(instruction)
    }

    fn data_share(&self, opcode: u32) -> Decoded {
        use ds::*;
        let instruction = Instruction { immediate: self.get(OFFSET) as i32, ..self.look_up(Format::Ds, opcode)? };
        let sources = [ADDRESS, DATA[0], DATA[1]].map(|field| self.vgpr(field));
        let skipped = usize::from(instruction.op == Op::ds_write_addtid_b32);
        Ok(self.with_operands(instruction, &[self.vgpr(DST)], &sources[skipped..]))
    }

    /// A vector memory instruction with its flags, its result and its data.
    fn access(&self, format: Format, opcode: u32, flags: FlagBits, dst: Field) -> Decoded {
        let mut instruction = Instruction { flags: get_flags(flags, self.bits), ..self.look_up(format, opcode)? };
        let (gives, takes) = match instruction.op.access() {
            Access::None => (format == Format::Mimg, false),
            Access::Load(..) => (true, false),
            Access::Store(..) => (false, true),
            Access::Atomic(_) => {
                let returns = instruction.flags.contains(Flags::GLC);
                instruction.flags.remove(Flags::GLC);
                (returns, true)
            }
        };
        instruction.dst[0] = self.vgpr_if(gives, dst);
        instruction.src[1] = self.vgpr_if(takes, vmem::DATA);
        Ok(instruction)
    }

    fn buffer(&self, opcode: u32) -> Decoded {
        use mubuf::*;
        let mut instruction = self.access(Format::Vmem, opcode, flags(self.generation), vmem::DATA)?;
        instruction.variant = Segment::Buffer as u8;
        if instruction.op.access() != Access::None {
            instruction.immediate = self.get(OFFSET) as i32;
            instruction.src[0] = self.vgpr_if(instruction.flags.intersects(Flags::OFFEN | Flags::IDXEN), vmem::ADDRESS);
            instruction.src[2] = Operand::sgpr(self.get(vmem::RESOURCE_QUAD) * 4);
            instruction.src[3] = self.operand(SCALAR_OFFSET);
        }
        Ok(instruction)
    }

    fn flat(&self, opcode: u32) -> Decoded {
        use flat::*;
        let mut instruction = self.access(Format::Vmem, opcode, flags(self.generation), DST)?;
        let global = self.get(SEGMENT) == GLOBAL;
        let no_base = self.get(BASE) == no_base(self.generation);
        instruction.variant = if global { Segment::Global } else { Segment::Scratch } as u8;
        instruction.immediate = offset(self.generation).get_signed(self.bits);
        instruction.src[0] = self.vgpr_if(global || no_base, vmem::ADDRESS);
        if !no_base && self.get(BASE) != NO_ADDRESS {
            instruction.src[2] = self.operand(BASE);
        }
        if instruction.op.has_variant(instruction.variant) { Ok(instruction) } else { Err(DecodeError::Opcode) }
    }

    fn image(&self, opcode: u32) -> Decoded {
        use mimg::*;
        let opcode = opcode | self.get(OPCODE_TOP) << 7;
        let mut instruction = self.access(Format::Mimg, opcode, flags(self.generation), vmem::DATA)?;
        instruction.src[0] = self.vgpr(vmem::ADDRESS);
        instruction.src[2] = Operand::sgpr(self.get(vmem::RESOURCE_QUAD) * 4);
        if instruction.op.has(Traits::SAMPLES) {
            instruction.src[3] = Operand::sgpr(self.get(SAMPLER_QUAD) * 4);
        }
        let dim = match self.generation {
            Generation::Gfx9 if LAYERS.is_set(self.bits) => Dim::D1Array,
            Generation::Gfx9 => Dim::D1,
            Generation::Gfx10 => Dim::from_repr(self.get(DIM) as usize).ok_or(DecodeError::Field)?,
        };
        let image = Image::new(dim, self.get(DMASK) as u8);
        instruction.extra = Extra::Image(image);
        if EXTRA_WORDS.is_set(self.bits) {
            let extra = self.code.get(2..2 + self.get(EXTRA_WORDS) as usize).ok_or(DecodeError::Truncated)?;
            let registers: Vec<u8> = extra.iter().flat_map(|word| word.to_le_bytes()).collect();
            let count = instruction.image_address_size(self.generation) as usize - 1;
            instruction.extra = Extra::Image(image.with_scattered(registers.get(..count).ok_or(DecodeError::Field)?));
        }
        Ok(instruction)
    }
}
