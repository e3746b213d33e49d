//! Brings values to where an instruction can read them, within the limits of its encoding and the constant bus.

use super::{Place, Selector};
use crate::machine::{Blank, Draft, Mask, Op, consecutive, member};
use crate::native::parameter_input;
use arrayvec::ArrayVec;
use cranelift_entity::EntityRef;
use triskel_amd::isa::{self, Condition, Extra, Flags, Instruction, Isa, Op::*, Operand, Sdwa, Select, Type};
use triskel_backend::machine::{Class, Rules, Virtual};
use triskel_compiler_api::amd::{self, Part};
use triskel_ir::{self as ir, Block, Value};

/// For how many instructions a copy in the other register file is worth its register.
const COPY_REACH: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Scalar(Virtual),
    Vector(Virtual),
    Constant(u32),
}

/// A source of a vector instruction, with its modifiers.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub source: Source,
    pub negate: bool,
    pub absolute: bool,
    /// For `v_fma_mix_f32`, a half is a half float.
    pub part: Select,
}

/// A vector ALU instruction, before its operands are legal.
#[derive(Clone, Debug)]
pub struct Valu {
    pub op: isa::Op,
    pub condition: Option<Condition>,
    pub inputs: ArrayVec<Input, 3>,
    pub clamp: bool,
    pub omod: u8,
    /// The part of the result that is written; the rest is cleared.
    pub part: Select,
}

/// Something that was computed for an earlier instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Known {
    InVgpr(Source),
    InSgpr(Source),
    Sum(Source, u32),
    /// The table's words from this one on.
    Inputs(u32),
    /// A part of a descriptor whose index is dynamic.
    Descriptor(Value, Option<Part>),
}

#[derive(Clone, Copy)]
pub struct Whereabouts {
    value: Virtual,
    /// Unless the instruction is on an edge.
    block: Option<Block>,
    at: usize,
    position: usize,
}

impl Source {
    pub fn is_vector(self) -> bool {
        matches!(self, Source::Vector(_))
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Source::Constant(bits) if inline(bits).is_none())
    }

    fn is_on_bus(self) -> bool {
        matches!(self, Source::Scalar(_)) || self.is_literal()
    }
}

impl From<Source> for Input {
    fn from(source: Source) -> Input {
        Input { source, negate: false, absolute: false, part: Select::Dword }
    }
}

impl Input {
    pub fn is_plain(self) -> bool {
        !self.negate && !self.absolute && self.part == Select::Dword
    }

    pub fn negated_if(self, negate: bool) -> Input {
        match self.source {
            Source::Constant(bits) if self.is_plain() => Source::Constant(bits ^ u32::from(negate) << 31).into(),
            _ => Input { negate: self.negate != negate, ..self },
        }
    }
}

impl Valu {
    #[inline]
    pub fn new<I: Into<Input>>(op: isa::Op, inputs: impl IntoIterator<Item = I>) -> Valu {
        let inputs = inputs.into_iter().map(I::into).collect();
        Valu { op, condition: None, inputs, clamp: false, omod: 0, part: Select::Dword }
    }

    fn is_plain(&self) -> bool {
        !self.clamp && self.omod == 0 && self.part == Select::Dword && self.inputs.iter().all(|input| input.is_plain())
    }

    fn is_sdwa(&self) -> bool {
        self.op != v_fma_mix_f32
            && (self.part != Select::Dword || self.inputs.iter().any(|it| it.part != Select::Dword))
    }

    /// The short encodings take anything first, but only a VGPR second.
    fn put_vgpr_second(&mut self) {
        let [first, second, ..] = self.inputs[..] else { return };
        if second.source.is_vector() || !first.source.is_vector() && !second.source.is_literal() {
            return;
        }
        if let Some(op) = self.op.swapped().or(self.condition.map(|_| self.op)) {
            (self.op, self.condition) = (op, self.condition.map(Condition::swapped));
            self.inputs.swap(0, 1);
        }
    }
}

#[inline]
pub fn inline(bits: u32) -> Option<Operand> {
    Operand::inline(bits.into(), Type::I32)
}

impl Selector<'_> {
    #[inline]
    pub fn source(&mut self, value: Value) -> Source {
        if let Some(copy) = self.carried_copy(value) {
            return Source::Vector(copy);
        }
        match (self.places[value.index()], self.shader.op(value)) {
            (Place::Word(source), _) => source,
            (_, ir::Op::Const(bits)) => Source::Constant(bits),
            (_, ir::Op::Parameter(number)) => Source::Scalar(self.input(parameter_input(number))),
            _ => Source::Constant(0),
        }
    }

    #[inline]
    pub fn carried_copy(&self, value: Value) -> Option<Virtual> {
        if self.is_visible(value) { None } else { self.carried.get(&value).copied() }
    }

    pub fn vgpr(&mut self, value: Value) -> Virtual {
        let source = self.source(value);
        self.in_vgpr(source)
    }

    /// For a uniform value: an SGPR or a constant.
    pub fn scalar(&mut self, value: Value) -> Source {
        let source = self.source(value);
        self.outside_vgprs(source)
    }

    /// A VGPR that is not shared with other users of a scalar or a constant, and so can go where this one wants it.
    pub fn own_vgpr(&mut self, value: Value) -> Virtual {
        match self.source(value) {
            Source::Vector(register) => register,
            source => self.copy_to_vector(source),
        }
    }

    pub fn in_vgpr(&mut self, source: Source) -> Virtual {
        let Source::Vector(register) = source else {
            return self.reuse(Known::InVgpr(source), |selector| selector.copy_to_vector(source));
        };
        register
    }

    pub fn outside_vgprs(&mut self, source: Source) -> Source {
        if source.is_vector() { Source::Scalar(self.sgpr(source)) } else { source }
    }

    pub fn sgpr(&mut self, source: Source) -> Virtual {
        let Source::Scalar(register) = source else {
            return self.reuse(Known::InSgpr(source), |selector| selector.copy_to_scalar(source));
        };
        register
    }

    pub fn copy_to_vector(&mut self, source: Source) -> Virtual {
        self.copy(v_mov_b32, Class::Vector, source)
    }

    pub fn copy_to_scalar(&mut self, source: Source) -> Virtual {
        self.copy(if source.is_vector() { v_readfirstlane_b32 } else { s_mov_b32 }, Class::Scalar, source)
    }

    fn copy(&mut self, op: isa::Op, class: Class, source: Source) -> Virtual {
        let (mut draft, copy) = (Draft::default(), self.program.value(class));
        let dst = draft.write(copy);
        add(&mut draft, op, &[dst], &[source]);
        draft.traits.repeatable = !source.is_vector();
        self.finish(draft);
        copy
    }

    pub fn reuse(&mut self, key: Known, make: impl FnOnce(&mut Self) -> Virtual) -> Virtual {
        self.recall(key).unwrap_or_else(|| {
            let value = make(self);
            let block = (self.at == self.body).then_some(self.block);
            let position = self.program.blocks[self.at].insts.len();
            self.known.insert(key, Whereabouts { value, block, at: self.at, position });
            value
        })
    }

    /// What can be repeated takes only a spare register, so it is kept for any distance.
    fn recall(&self, key: Known) -> Option<Virtual> {
        let &Whereabouts { value, block, at, position } = self.known.get(&key)?;
        let usable = if self.program.values[value].repeatable {
            at == self.at || block.is_some_and(|block| self.flow.always_precedes(block, self.block))
        } else {
            at == self.at && self.program.blocks[at].insts.len() - position <= COPY_REACH
        };
        usable.then_some(value)
    }

    /// The first of an input's words.
    pub fn input(&mut self, input: amd::Input) -> Virtual {
        let (offset, words) = (self.inputs.offset(input), input.words());
        if offset < self.inputs.preloaded {
            return Virtual::new(offset as usize);
        }
        self.reuse(Known::Inputs(offset), |selector| {
            let first = selector.table_words(words);
            selector.load_inputs(first, offset, words);
            first
        })
    }

    /// New values for words of the table.
    pub fn table_words(&mut self, count: u32) -> Virtual {
        let first = self.values(Class::Scalar, count);
        consecutive(first, count).for_each(|word| self.program.values[word].repeatable = true);
        first
    }

    pub fn load_inputs(&mut self, first: Virtual, offset: u32, words: u32) {
        let mut draft = Draft::default();
        draft.write_scalars(first, words);
        self.program.push(self.at, Op::Inputs(offset), &draft.defs, &[]);
        self.program.values[member(first, 0)].repeatable = true;
    }

    /// An instruction of the scalar unit with one result.
    pub fn salu(&mut self, op: isa::Op, sources: &[Source]) -> Source {
        self.salu_after(Draft::default(), op, sources)
    }

    pub fn salu_after(&mut self, mut draft: Draft, op: isa::Op, sources: &[Source]) -> Source {
        let mut sources: ArrayVec<Source, 2> = sources.iter().map(|&source| self.outside_vgprs(source)).collect();
        if let [first, second] = sources[..]
            && first.is_literal()
            && second.is_literal()
        {
            sources[1] = Source::Scalar(self.sgpr(second));
        }
        let result = self.program.value(Class::Scalar);
        let dst = draft.write(result);
        add(&mut draft, op, &[dst], &sources);
        self.finish(draft);
        Source::Scalar(result)
    }

    /// An instruction of the vector unit with one result.
    #[inline]
    pub fn valu(&mut self, valu: Valu) -> Source {
        let (mut draft, result) = (Draft::default(), self.program.value(Class::Vector));
        let dst = draft.write(result);
        self.add_valu(&mut draft, valu, dst, None);
        self.finish(draft);
        Source::Vector(result)
    }

    /// Whether an instruction in the long encoding can read all of these without a copy.
    pub fn fit_long_form(&self, sources: &[Source]) -> bool {
        let distinct = |test: fn(Source) -> bool| {
            (0..sources.len())
                .filter(|&index| test(sources[index]) && !sources[..index].contains(&sources[index]))
                .count()
        };
        let generation = self.isa.generation();
        distinct(Source::is_on_bus) <= generation.pick(1, 2) && distinct(Source::is_literal) <= generation.pick(0, 1)
    }

    /// The mask is the last source of `v_cndmask_b32`.
    pub fn add_valu(&mut self, draft: &mut Draft, mut valu: Valu, dst: Operand, mask: Option<Operand>) {
        valu.put_vgpr_second();
        if valu.inputs.iter().any(|input| input.source.is_on_bus()) {
            self.fit_bus(&mut valu, dst, mask.is_some());
        }
        let sources: ArrayVec<Source, 3> = valu.inputs.iter().map(|input| input.source).collect();
        let bits = |test: fn(&Input) -> bool| {
            valu.inputs.iter().rev().fold(0, |bits, input| bits << 1 | u8::from(test(input)))
        };
        let instruction = add(draft, valu.op, &[dst], &sources);
        instruction.src[2] = mask.unwrap_or(instruction.src[2]);
        instruction.variant = valu.condition.map_or(0, |condition| condition.0);
        if !valu.is_plain() {
            instruction.flags.set(Flags::CLAMP, valu.clamp);
            let modifiers = &mut instruction.modifiers;
            (modifiers.neg, modifiers.abs, modifiers.omod) = (bits(|it| it.negate), bits(|it| it.absolute), valu.omod);
            if valu.op == v_fma_mix_f32 {
                modifiers.op_sel = bits(|it| it.part == Select::Word1);
                modifiers.op_sel_hi = bits(|it| it.part != Select::Dword);
            } else if valu.is_sdwa() {
                let src = [0, 1].map(|index| valu.inputs.get(index).map_or(Select::Dword, |input| input.part));
                instruction.extra = Extra::Sdwa(Sdwa { src, dst: valu.part, ..Sdwa::default() });
            }
        }
        // With the addend's register for its result, a multiply-add has a short form.
        if let (v_mad_f32 | v_fma_f32, Some(Blank::Use(addend))) = (valu.op, Blank::of(instruction.src[2]))
            && sources[2].is_vector()
        {
            draft.uses[usize::from(addend)].rules |= Rules::HINTED;
        }
    }

    /// Moves to registers the scalars and literals that the instruction has no room for.
    fn fit_bus(&mut self, valu: &mut Valu, dst: Operand, masked: bool) {
        let generation = self.isa.generation();
        let mut room = valu.op.constant_bus_limit(generation) - usize::from(masked);
        if valu.inputs.iter().filter(|input| input.source.is_on_bus()).count() > room {
            for input in valu.inputs.iter_mut().filter(|input| input.source.is_on_bus()) {
                input.source = self.recall(Known::InVgpr(input.source)).map_or(input.source, Source::Vector);
            }
            valu.put_vgpr_second();
        }
        let short_literal = self.use_literal_form(valu).or_else(|| {
            let second_fits = valu.inputs.get(1).is_none_or(|it| it.source.is_vector() || it.source.is_on_bus());
            let short = valu.op.has_short_form(generation) && (valu.condition.is_none() || dst == Operand::VCC);
            (short && second_fits && valu.is_plain()).then_some(0)
        });
        let any_literal = self.isa != Isa::Gfx9 && !valu.is_sdwa();
        let mut on_bus: ArrayVec<Source, 3> = ArrayVec::new();
        for (index, input) in valu.inputs.iter_mut().enumerate() {
            let source = input.source;
            if !source.is_on_bus() || on_bus.contains(&source) && (any_literal || !source.is_literal()) {
                continue;
            }
            if room == 0 {
                input.source = Source::Vector(self.in_vgpr(source));
                continue;
            }
            let literal_fits = short_literal == Some(index) || any_literal && !on_bus.iter().any(|it| it.is_literal());
            if source.is_literal() && !literal_fits {
                input.source = Source::Scalar(self.sgpr(source));
            }
            on_bus.push(input.source);
            room -= 1;
        }
    }

    /// Switches a multiply-add to a short form that has a literal, and returns the literal's index.
    fn use_literal_form(&self, valu: &mut Valu) -> Option<usize> {
        let generation = self.isa.generation();
        if valu.op != generation.pick(v_mad_f32, v_fma_f32) {
            return None;
        }
        let [factor, other, addend] = [0, 1, 2].map(|index| valu.inputs[index]);
        if factor.source.is_literal() && other.negate {
            (valu.inputs[0], valu.inputs[1]) = (factor.negated_if(true), other.negated_if(true));
        }
        if !valu.is_plain() || !other.source.is_vector() {
            None
        } else if factor.source.is_literal() && addend.source.is_vector() {
            valu.op = generation.pick(v_madmk_f32, v_fmamk_f32);
            valu.inputs.swap(0, 1);
            Some(1)
        } else if addend.source.is_literal() && !factor.source.is_on_bus() {
            valu.op = generation.pick(v_madak_f32, v_fmaak_f32);
            Some(2)
        } else {
            None
        }
    }

    /// 1 in the lanes of the mask, and 0 in the others.
    pub fn mask_to_vector(&mut self, mask: Mask) -> Virtual {
        let (mut draft, result) = (Draft::default(), self.program.value(Class::Vector));
        let (dst, mask) = (draft.write(result), draft.read_mask(self.isa, mask));
        self.add_valu(&mut draft, Valu::new(v_cndmask_b32, [0, 1].map(Source::Constant)), dst, Some(mask));
        self.finish(draft);
        result
    }
}

/// Adds an instruction that can read its sources as they are.
#[inline]
pub fn add<'a>(draft: &'a mut Draft, op: isa::Op, dst: &[Operand], sources: &[Source]) -> &'a mut Instruction {
    let mut instruction = Instruction::new(op, dst, &[]);
    for (operand, &source) in instruction.src.iter_mut().zip(sources) {
        *operand = match source {
            Source::Scalar(value) | Source::Vector(value) => draft.read(value),
            Source::Constant(bits) => inline(bits).unwrap_or_else(|| {
                instruction.literal = bits;
                Operand::LITERAL
            }),
        };
    }
    draft.push(instruction)
}
