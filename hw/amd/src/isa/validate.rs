//! Whether the hardware has an instruction as it stands.

use super::{fields::*, ops::Short, *};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Illegal {
    #[error("this generation lacks the op or its variant")]
    Op,
    #[error("an operand is missing, superfluous or of the wrong kind")]
    Operand,
    #[error("a tuple is misaligned or runs past the end of its registers")]
    Tuple,
    #[error("the encoding has no room for a literal")]
    Literal,
    #[error("too many different SGPRs and literals are read")]
    ConstantBus,
    #[error("a flag, a modifier or an extended form does not apply")]
    Modifier,
    #[error("the immediate is out of range")]
    Immediate,
}

type Checked = Result<(), Illegal>;

fn require(condition: bool, otherwise: Illegal) -> Checked {
    if condition { Ok(()) } else { Err(otherwise) }
}

impl Instruction {
    pub fn validate(&self, isa: Isa) -> Checked {
        let op = self.op;
        require(op.runs_on(isa.generation()) && op.has_variant(self.variant), Illegal::Op)?;
        require(self.immediates(isa).contains(&self.immediate), Illegal::Immediate)?;
        require(self.allowed_flags(isa.generation()).contains(self.flags), Illegal::Modifier)?;
        if op.is_vector_memory() {
            self.validate_memory_operands(isa)?;
        } else {
            self.validate_listed_operands(isa)?;
        }
        let results = (0..self.dst.len()).map(|index| (self.dst[index], self.dst_size(isa, index)));
        let sources = (0..self.src.len()).map(|index| (self.src[index], self.src_size(isa, index)));
        results.chain(sources).try_for_each(|(operand, size)| validate_tuple(isa, operand, size))?;
        if op.is_valu() {
            self.validate_form(isa.generation())?;
            self.validate_modifiers(isa.generation())?;
            return require(
                self.constant_bus_reads(isa) <= op.constant_bus_limit(isa.generation()),
                Illegal::ConstantBus,
            );
        }
        let extra_fits = if op.format() == Format::Mimg { self.image().is_some() } else { self.extra == Extra::None };
        require(extra_fits && self.modifiers == Modifiers::default(), Illegal::Modifier)
    }

    /// The number of different SGPRs and literals that a vector ALU instruction reads.
    #[inline]
    pub fn constant_bus_reads(&self, isa: Isa) -> usize {
        let on_bus = |index: usize| {
            let source = self.src[index];
            let lane_select = self.op == Op::v_writelane_b32 && source == Operand::M0;
            source.is_some() && !source.is_vgpr() && !source.is_inline() && source != Operand::NULL && !lane_select
        };
        let same = |one: usize, other: usize| {
            self.src[one] == self.src[other] && self.src_size(isa, one) == self.src_size(isa, other)
        };
        (0..3).filter(|&index| on_bus(index) && !(0..index).any(|earlier| same(earlier, index))).count()
    }

    fn immediates(&self, isa: Isa) -> RangeInclusive<i32> {
        match self.op.format() {
            Format::Sopk | Format::Sopp if self.op.has_signed_immediate() => i16::MIN.into()..=i16::MAX.into(),
            Format::Sopk | Format::Sopp | Format::Ds => 0..=u16::MAX.into(),
            Format::Smem if self.src_size(isa, 0) == 2 => -MAX_SCALAR_OFFSET - 1..=MAX_SCALAR_OFFSET,
            Format::Smem => 0..=MAX_SCALAR_OFFSET,
            Format::Vmem => isa.offsets(self.segment()),
            _ => 0..=0,
        }
    }

    fn allowed_flags(&self, generation: Generation) -> Flags {
        let encoded = match self.op.format() {
            Format::Valu | Format::Packed => return Flags::LONG | Flags::CLAMP,
            Format::Smem if self.op.access() != Access::None => smem::flags(generation),
            Format::Vmem if self.segment() == Segment::Buffer => mubuf::flags(generation),
            Format::Vmem => flat::flags(generation),
            Format::Mimg => mimg::flags(generation),
            _ => &[],
        };
        // DLC on an access that writes can hang the GPU.
        get_flags(encoded, u64::MAX)
            - match self.op.access() {
                Access::Atomic(_) => Flags::GLC | Flags::DLC | Flags::D16,
                Access::Store(..) => Flags::DLC,
                Access::None => Flags::D16,
                Access::Load(..) => Flags::empty(),
            }
    }

    /// The operands of an op whose row lists them all.
    fn validate_listed_operands(&self, isa: Isa) -> Checked {
        let (op, format) = (self.op, self.op.format());
        let vector = op.is_valu() || format == Format::Ds;
        let results = if op.writes_only_exec(isa.generation()) { &[] } else { op.results() };
        for (index, &operand) in self.dst.iter().enumerate() {
            let fits = match results.get(index) {
                None => !operand.is_some(),
                Some(&ty) if vector && !matches!(ty, Type::Mask | Type::S32) => operand.is_vgpr(),
                Some(_) => operand.is_scalar(),
            };
            require(fits, Illegal::Operand)?;
        }
        for (index, &operand) in self.src.iter().enumerate() {
            let fits = match (format, op.sources().get(index)) {
                (_, None) => !operand.is_some(),
                _ if op.literal_source() == Some(index) => operand == Operand::LITERAL,
                _ if op == Op::s_setpc_b64 => operand.is_scalar(),
                _ if op.has(Traits::ANY_LANE) && index == 1 => operand.is_scalar() || operand.is_inline(),
                (Format::Ds, _) | (_, Some(Type::V32)) => operand.is_vgpr(),
                (Format::Smem, _) => operand.is_scalar() || index == 1 && !operand.is_some(),
                (Format::Sopk, _) | (_, Some(Type::Mask)) => operand.is_scalar(),
                (_, Some(&ty)) => operand.is_some() && (!operand.is_vgpr() || vector && ty != Type::S32),
            };
            require(fits, Illegal::Operand)?;
        }
        let tied = !op.has(Traits::TIED) || self.src[op.sources().len() - 1] == self.dst[0];
        require(tied && (op != Op::v_swap_b32 || self.dst == [self.src[1], self.src[0]]), Illegal::Operand)
    }

    fn validate_memory_operands(&self, isa: Isa) -> Checked {
        let [address, data, resource, last] = self.src;
        let vgpr_if = |operand: Operand, present: bool| if present { operand.is_vgpr() } else { !operand.is_some() };
        let sgpr_if = |operand: Operand, present: bool| if present { operand.is_scalar() } else { !operand.is_some() };
        let image = self.op.format() == Format::Mimg;
        let (gives, takes) = match self.op.access() {
            Access::None if !image => return require(*self == Instruction::new(self.op, &[], &[]), Illegal::Operand),
            Access::None | Access::Load(..) => (true, false),
            Access::Store(..) => (false, true),
            Access::Atomic(_) => (self.dst[0].is_some(), true),
        };
        let in_place = !gives || !takes || self.dst[0] == data;
        let addressing = match (self.image(), self.segment()) {
            (Some(image), _) => {
                let scattered = image.scattered().len() as u32;
                let listed = isa != Isa::Gfx9 && scattered + 1 == self.image_address_size(isa.generation());
                let one_component = self.op != Op::image_gather4 || image.dmask.is_power_of_two();
                let shape = (scattered == 0 || listed) && (1..16).contains(&image.dmask) && one_component;
                let descriptors = resource.is_scalar() && sgpr_if(last, self.op.has(Traits::SAMPLES));
                shape && address.is_vgpr() && descriptors && in_place
            }
            (None, Segment::Buffer) => {
                let offset = last.is_scalar() || last.is_inline();
                vgpr_if(address, self.src_size(isa, 0) > 0) && resource.is_scalar() && offset && in_place
            }
            (None, segment) => {
                let based = resource.is_some();
                let varies = segment == Segment::Global || !based && (isa == Isa::Gfx9 || address.is_some());
                vgpr_if(address, varies) && sgpr_if(resource, based) && !last.is_some()
            }
        };
        require(
            addressing && vgpr_if(self.dst[0], gives) && vgpr_if(data, takes) && !self.dst[1].is_some(),
            Illegal::Operand,
        )
    }

    /// What the encoding of a vector ALU instruction can hold.
    fn validate_form(&self, generation: Generation) -> Checked {
        let op = self.op;
        let vgprs = |sources: &[Operand]| sources.iter().all(|source| source.is_vgpr() || !source.is_some());
        let short = Short::of(generation, op.opcode(generation, self.variant)).filter(|_| op.format() == Format::Valu);
        let (Some(short), false) = (short, self.is_long(generation)) else {
            require(self.extra == Extra::None, Illegal::Modifier)?;
            return require(generation == Generation::Gfx10 || !self.has_literal(), Illegal::Literal);
        };
        let compare = matches!(short, Short::Vopc(_));
        if self.extra == Extra::None {
            let plain = self.flags.is_empty() && self.modifiers == Modifiers::default();
            require(plain, Illegal::Modifier)?;
            return require(vgprs(&[self.src[if op.literal_source() == Some(1) { 2 } else { 1 }]]), Illegal::Operand);
        }
        require(!self.has_literal(), Illegal::Literal)?;
        let fits = match self.extra {
            Extra::Sdwa(selection) => {
                let whole = selection.dst == Select::Dword && selection.unused == Unused::Pad;
                let unscaled = self.flags.is_empty() && self.modifiers.omod == 0;
                !op.has(Traits::TIED) && if compare { whole && unscaled } else { self.masks_are_vcc(short) }
            }
            Extra::Dpp(lanes) => {
                let defined = Pattern::from_code(generation, lanes.pattern.code()) == Some(lanes.pattern);
                defined && (generation == Generation::Gfx10 || !lanes.fetch_inactive)
            }
            Extra::Dpp8 { .. } => generation == Generation::Gfx10 && self.modifiers == Modifiers::default(),
            _ => false,
        };
        let moves_lanes = !matches!(self.extra, Extra::Sdwa(_));
        let plain = self.flags.is_empty() && self.modifiers.omod == 0;
        let lanes_fit = !moves_lanes || plain && vgprs(&self.src[..2]) && self.masks_are_vcc(short);
        let accumulates = matches!(op, Op::v_dot2c_f32_f16 | Op::v_dot4c_i32_i8);
        let extends = op.has_extended_forms(generation) || accumulates;
        require(fits && lanes_fit && extends && !self.flags.contains(Flags::LONG), Illegal::Modifier)
    }

    fn validate_modifiers(&self, generation: Generation) -> Checked {
        let op = self.op;
        let Modifiers { neg, abs, op_sel, op_sel_hi, omod } = self.modifiers;
        let sources = |wanted: fn(Type) -> bool| {
            op.sources().iter().enumerate().fold(0, |mask, (index, &ty)| mask | u8::from(wanted(ty)) << index)
        };
        let result = op.results().first().copied().unwrap_or(Type::Mask);
        let packed = op.format() == Format::Packed;
        let halves = match op {
            Op::v_permlane16_b32 | Op::v_permlanex16_b32 => 3,
            _ if packed => sources(|_| true),
            _ if op.has_short_form(generation) => 0,
            _ => sources(Type::is_16_bit) | u8::from(result.is_16_bit()) << 3,
        };
        let floats = sources(Type::is_float) & if op.has(Traits::TIED) { 3 } else { 7 };
        let clamps = result.is_float()
            || op.has(Traits::SATURATES)
            || floats != 0 && result != Type::Mask && op != Op::v_cndmask_b32;
        let scales = result.is_float() && !packed;
        let fits = (neg | abs) & !floats == 0
            && op_sel & !halves == 0
            && (op_sel_hi == 0 || packed && op_sel_hi < 8)
            && (omod == 0 || scales && omod < 4)
            && (clamps || !self.flags.contains(Flags::CLAMP));
        require(fits, Illegal::Modifier)
    }
}

fn validate_tuple(isa: Isa, operand: Operand, size: u32) -> Checked {
    let first = operand.index() as u32;
    let fits = match operand {
        Operand::NONE | Operand::LITERAL | Operand::SCC | Operand::VCCZ | Operand::EXECZ => true,
        Operand::NULL => isa != Isa::Gfx9,
        Operand::M0 => size == 1,
        _ if operand.is_inline() => true,
        _ if operand.is_vgpr() => first + size <= 256,
        // On GFX10, a tuple can run on into VCC, although LLVM does not take that.
        _ if first < isa.sgprs() => {
            first + size <= isa.generation().pick(isa.sgprs(), 108) && first.is_multiple_of(size.min(4))
        }
        _ => matches!(first & !1, 102 | 106 | 126) && first % 2 + size <= 2,
    };
    require(fits, Illegal::Tuple)
}
