//! Buffers, images, scratch, device addresses and barriers.

use super::operands::{Known, Source, Valu};
use super::{Place, Selector};
use crate::machine::{Draft, consecutive, state};
use crate::native::Lookup;
use crate::occupancy::workgroup_waves;
use smallvec::SmallVec;
use triskel_amd::isa::{
    self, Counter, Extra, Flags, Image, Instruction, Isa, MAX_SCALAR_OFFSET, Op::*, Operand, Segment, Wait,
};
use triskel_backend::machine::{Class, Rules, Traits, Virtual};
use triskel_compiler_api::amd::{Input, Part};
use triskel_ir::{Access, AccessFlags, Alu, Atomic, Barrier, Effect, Memories, Op, Scope, Space, Value};

impl Selector<'_> {
    /// The first SGPR of one part of a descriptor, by default the one that the hardware reads.
    pub fn descriptor(&mut self, descriptor: Value, part: Option<Part>) -> Virtual {
        let input = self.inputs.of_descriptor(self.shader, descriptor, part);
        let Input::Descriptors { count: count @ 2.., part: wanted, .. } = input else { return self.input(input) };
        self.reuse(Known::Descriptor(descriptor, part), |selector| {
            let index = selector.source(selector.shader.args(descriptor)[0]);
            let within = selector.salu(s_min_u32, &[index, Source::Constant(count - 1)]);
            let (words, start) = (wanted.words(), 4 * selector.inputs.offset(input));
            let offset = selector.salu(s_lshl_b32, &[within, Source::Constant((4 * words).ilog2())]);
            let (offset, immediate) = selector.with_scalar_offset(offset, start);
            selector.load_scalars(None, offset, immediate, words)
        })
    }

    pub fn load(&mut self, value: Value, access: Access) -> Source {
        let args = self.shader.args(value);
        if access.space == Space::Shared {
            return self.load_shared(access, args[1]);
        }
        if !self.plan[value].vector {
            return Source::Scalar(self.load_uniform(access, args));
        }
        let ops = [load_ubyte, load_ushort, load_dword, load_dwordx2, load_dwordx3, load_dwordx4];
        let mut draft = Draft { traits: traits(access.space, Op::Load(access).effect(), true), ..Draft::default() };
        let mut instruction = self.addressed(&mut draft, ops[size_index(access)], access.space, args);
        let first = self.values(Class::Vector, access.count.into());
        instruction.dst[0] = draft.write_run(consecutive(first, access.count.into()), Rules::empty());
        if access.flags.contains(AccessFlags::VOLATILE) {
            instruction.flags |= self.coherent();
        }
        draft.push(instruction);
        self.finish(draft);
        Source::Vector(first)
    }

    pub fn store(&mut self, access: Access, args: &[Value]) -> Place {
        if access.space == Space::Shared {
            self.store_shared(access, args[1], &args[2..]);
            return Place::Nowhere;
        }
        let ops = [store_byte, store_short, store_dword, store_dwordx2, store_dwordx3, store_dwordx4];
        let mut draft = Draft { traits: traits(access.space, Effect::Writes, false), ..Draft::default() };
        let mut instruction = self.addressed(&mut draft, ops[size_index(access)], access.space, args);
        instruction.src[1] = self.read_words(&mut draft, &args[2..], Rules::empty());
        draft.push(instruction);
        self.finish(draft);
        Place::Nowhere
    }

    pub fn atomic(&mut self, value: Value, atomic: Atomic, space: Space) -> Place {
        if space == Space::Shared {
            return self.atomic_shared(value, atomic);
        }
        let args = self.shader.args(value);
        let mut draft = Draft { traits: traits(space, Effect::Writes, false), ..Draft::default() };
        let instruction = self.addressed(&mut draft, buffer_atomic(atomic), space, args);
        let data: SmallVec<[Value; 2]> = args[2..].iter().rev().copied().collect();
        self.finish_write(value, draft, instruction, &data, space != Space::Global)
    }

    pub fn lookup(&mut self, value: Value, lookup: Lookup) -> Place {
        let args = self.shader.args(value);
        let samples = lookup.op.has(isa::Traits::SAMPLES);
        let (addresses, data) =
            args[1 + usize::from(samples)..].split_at(args.len() - 1 - usize::from(samples) - usize::from(lookup.data));
        let traits = traits(Space::Storage, self.shader.op(value).effect(), data.is_empty());
        let mut draft = Draft { traits, ..Draft::default() };
        let mut instruction = Instruction { variant: lookup.variant, ..Instruction::new(lookup.op, &[], &[]) };
        let descriptor = self.descriptor(args[0], None);
        instruction.src[2] = draft.read_scalars(descriptor, if lookup.dim.is_some() { 8 } else { 4 });
        match lookup.dim {
            None => (instruction.flags, instruction.src[3]) = (Flags::IDXEN, Operand::ZERO),
            Some(dim) => instruction.extra = Extra::Image(Image::new(dim, lookup.dmask)),
        }
        if samples {
            let sampler = self.descriptor(args[1], None);
            instruction.src[3] = draft.read_scalars(sampler, 4);
        } else if lookup.dim.is_some() {
            instruction.flags |= Flags::UNORM;
        }
        // RDNA can name each address's register, at the price of a longer encoding.
        let rules = if self.isa == Isa::Gfx9 { Rules::empty() } else { Rules::WISHED };
        instruction.src[0] = self.read_words(&mut draft, addresses, rules);
        if !data.is_empty() {
            return self.finish_write(value, draft, instruction, data, true);
        }
        let first = self.values(Class::Vector, lookup.results.into());
        instruction.dst[0] = draft.write_run(consecutive(first, lookup.results.into()), Rules::empty());
        if lookup.volatile {
            instruction.flags |= self.coherent();
        }
        draft.push(instruction);
        self.finish(draft);
        Source::Vector(first).into()
    }

    /// The waits are only requests: what cannot be outstanding is dropped from them later.
    pub fn barrier(&mut self, barrier: Barrier) -> Place {
        self.pairing.close();
        let generation = self.isa.generation();
        let alone = workgroup_waves(self.isa, &self.shader.interface) == 1;
        let crosses_waves = barrier.visibility > if alone { Scope::Workgroup } else { Scope::Subgroup };
        let device = crosses_waves && barrier.memories.intersects(Memories::BUFFER | Memories::IMAGE);
        let mut wait = Wait::NOTHING;
        if crosses_waves && !alone && barrier.memories.contains(Memories::SHARED) {
            wait.require(Counter::Lgkm, 0);
        }
        if device {
            wait.require(Counter::Vm, 0);
            wait.require(isa::Event::Store.counter(generation), 0);
        }
        let memory = state::DEVICE | state::SHARED;
        let mut draft = Draft { traits: Traits { writes: memory, ..Traits::default() }, ..Draft::default() };
        draft.code.extend(wait.instructions(generation));
        if barrier.execution >= Scope::Workgroup && !alone {
            draft.add(s_barrier, &[], &[]);
        }
        // A workgroup shares its compute unit's cache.
        if device && barrier.visibility == Scope::Device {
            let ops: &[isa::Op] = generation.pick(&[wbinvl1_vol], &[gl1_inv, gl0_inv]);
            ops.iter().for_each(|&op| _ = draft.add(op, &[], &[]));
        }
        self.finish(draft);
        Place::Nowhere
    }

    /// Makes words the operands of a run.
    pub fn read_words(&mut self, draft: &mut Draft, words: &[Value], rules: Rules) -> Operand {
        let loose = rules == Rules::WISHED || words.len() == 1 && rules.is_empty();
        let registers: SmallVec<[Virtual; 8]> =
            words.iter().map(|&word| if loose { self.vgpr(word) } else { self.own_vgpr(word) }).collect();
        draft.read_run(registers, rules)
    }

    /// An address as a variable part, if any, and a constant that is not negative.
    pub fn split_address(&mut self, address: Value) -> (Option<Value>, u32) {
        let sum = self.shader.matches(address, Alu::IAdd).filter(|_| self.is_visible(address));
        match (
            self.shader.constant(address),
            sum.and_then(|[base, addend]| Some((base, self.shader.constant(addend)?))),
        ) {
            (Some(constant), _) => (None, constant),
            (_, Some((base, addend))) if addend as i32 >= 0 => (Some(base), addend),
            _ => (Some(address), 0),
        }
    }

    /// A VGPR with a source plus a constant, which accesses nearby share.
    pub fn vector_base(&mut self, source: Source, addend: u32) -> Virtual {
        match source {
            _ if addend == 0 => self.in_vgpr(source),
            Source::Constant(bits) => self.in_vgpr(Source::Constant(bits.wrapping_add(addend))),
            _ => self.reuse(Known::Sum(source, addend), |selector| {
                let sum = selector.valu(Valu::new(v_add_u32, [source, Source::Constant(addend)]));
                selector.in_vgpr(sum)
            }),
        }
    }

    /// Only a VGPR's sum with the immediate wraps around as the shader's does. Others are split only if they cannot.
    fn split_unwrapped(&mut self, address: Value, limit: u32) -> (Option<Value>, u32) {
        match self.split_address(address) {
            (base, addend) if addend <= limit && base.is_none_or(|base| self.plan[base].bounds.is_non_negative()) => {
                (base, addend)
            }
            _ => (Some(address), 0),
        }
    }

    fn buffer(&mut self, space: Space, descriptor: Value) -> Virtual {
        match space {
            Space::Push => self.input(Input::PushConstants),
            Space::Constant => self.input(Input::ConstantData),
            _ => self.descriptor(descriptor, None),
        }
    }

    /// A vector memory instruction with its address.
    fn addressed(&mut self, draft: &mut Draft, op: isa::Op, space: Space, args: &[Value]) -> Instruction {
        let mut instruction = Instruction::new(op, &[], &[]);
        let segment = match space {
            Space::Global => Segment::Global,
            Space::Scratch => Segment::Scratch,
            _ => Segment::Buffer,
        };
        instruction.variant = segment as u8;
        if segment == Segment::Global {
            instruction.src[0] = self.read_words(draft, &[args[1], args[0]], Rules::empty());
            return instruction;
        }
        let limit = *self.isa.offsets(segment).end() as u32;
        let (mut base, mut offset) = self.split_address(args[1]);
        let varies = segment == Segment::Buffer && base.is_some_and(|base| self.source(base).is_vector());
        if !varies {
            (base, offset) = self.split_unwrapped(args[1], limit);
        }
        let source = base.map_or(Source::Constant(0), |base| self.source(base));
        instruction.immediate = (offset & limit) as i32;
        let mut scalar = Operand::NONE;
        match source {
            Source::Vector(_) => instruction.src[0] = draft.read(self.vector_base(source, offset & !limit)),
            Source::Constant(0) if segment == Segment::Buffer || self.isa != Isa::Gfx9 => {}
            _ => scalar = draft.read(self.sgpr(source)),
        }
        if segment == Segment::Scratch {
            instruction.src[2] = scalar;
        } else {
            instruction.flags.set(Flags::OFFEN, source.is_vector());
            instruction.src[2] = draft.read_scalars(self.buffer(space, args[0]), 4);
            instruction.src[3] = if scalar.is_some() { scalar } else { Operand::ZERO };
        }
        instruction
    }

    /// Adds the data to a store or an atomic. With `in_place`, an atomic's result overwrites the first of them.
    fn finish_write(
        &mut self,
        value: Value,
        mut draft: Draft,
        mut instruction: Instruction,
        data: &[Value],
        in_place: bool,
    ) -> Place {
        let result = (self.plan[value].uses > 0).then(|| self.program.value(Class::Vector));
        let rules = if in_place && result.is_some() { Rules::TIED } else { Rules::empty() };
        instruction.src[1] = self.read_words(&mut draft, data, rules);
        instruction.dst[0] = result.map_or(Operand::NONE, |result| draft.write(result));
        draft.push(instruction);
        self.finish(draft);
        result.map_or(Place::Nowhere, |result| Source::Vector(result).into())
    }

    fn load_uniform(&mut self, access: Access, args: &[Value]) -> Virtual {
        let (base, constant) = self.split_unwrapped(args[1], MAX_SCALAR_OFFSET as u32);
        let offset = base.map_or(Source::Constant(0), |base| self.scalar(base));
        let buffer = self.buffer(access.space, args[0]);
        self.load_scalars(Some(buffer), offset, constant, u32::from(access.count).next_power_of_two())
    }

    /// Moves a constant that is too large for a scalar load into its variable offset.
    fn with_scalar_offset(&mut self, offset: Source, constant: u32) -> (Source, u32) {
        if constant <= MAX_SCALAR_OFFSET as u32 {
            return (offset, constant);
        }
        (self.salu(s_add_i32, &[offset, Source::Constant(constant)]), 0)
    }

    /// From a buffer, or else from the table.
    fn load_scalars(&mut self, buffer: Option<Virtual>, offset: Source, immediate: u32, words: u32) -> Virtual {
        let mut draft = Draft { traits: Traits { slow: true, ..Traits::default() }, ..Draft::default() };
        let (ops, base) = match buffer {
            Some(buffer) => {
                let ops = [s_buffer_load_dword, s_buffer_load_dwordx2, s_buffer_load_dwordx4, s_buffer_load_dwordx8];
                (ops, draft.read_scalars(buffer, 4))
            }
            None => ([s_load_dword, s_load_dwordx2, s_load_dwordx4, s_load_dwordx8], Operand::sgpr(0)),
        };
        let offset = if offset == Source::Constant(0) { Operand::NONE } else { draft.read(self.sgpr(offset)) };
        let first = self.values(Class::Scalar, words);
        let dst = draft.write_scalars(first, words);
        draft.add(ops[words.ilog2() as usize], &[dst], &[base, offset]).immediate = immediate as i32;
        self.finish(draft);
        first
    }

    /// The flags of a load that must see what other compute units stored.
    fn coherent(&self) -> Flags {
        self.isa.generation().pick(Flags::GLC, Flags::GLC | Flags::DLC)
    }
}

pub fn traits(space: Space, effect: Effect, loads: bool) -> Traits {
    let kind = match space {
        Space::Shared => state::SHARED,
        Space::Scratch => state::SCRATCH,
        _ => state::DEVICE,
    };
    let (reads, writes) =
        (if effect == Effect::Reads { kind } else { 0 }, if effect == Effect::Writes { kind } else { 0 });
    Traits { reads, writes, slow: loads, repeatable: false }
}

/// Among a byte, a half, and one to four words.
pub fn size_index(access: Access) -> usize {
    if access.bytes < 4 { usize::from(access.bytes) - 1 } else { usize::from(access.count) + 1 }
}

/// The instruction for buffers, for images, for shared memory, and for shared memory without a result.
pub fn atomic_ops(atomic: Atomic) -> [isa::Op; 4] {
    match atomic {
        Atomic::Add => [atomic_add, image_atomic_add, ds_add_rtn_u32, ds_add_u32],
        Atomic::UMin => [atomic_umin, image_atomic_umin, ds_min_rtn_u32, ds_min_u32],
        Atomic::UMax => [atomic_umax, image_atomic_umax, ds_max_rtn_u32, ds_max_u32],
        Atomic::SMin => [atomic_smin, image_atomic_smin, ds_min_rtn_i32, ds_min_i32],
        Atomic::SMax => [atomic_smax, image_atomic_smax, ds_max_rtn_i32, ds_max_i32],
        Atomic::And => [atomic_and, image_atomic_and, ds_and_rtn_b32, ds_and_b32],
        Atomic::Or => [atomic_or, image_atomic_or, ds_or_rtn_b32, ds_or_b32],
        Atomic::Xor => [atomic_xor, image_atomic_xor, ds_xor_rtn_b32, ds_xor_b32],
        Atomic::Exchange => [atomic_swap, image_atomic_swap, ds_wrxchg_rtn_b32, ds_write_b32],
        Atomic::CompareExchange => [atomic_cmpswap, image_atomic_cmpswap, ds_cmpst_rtn_b32, ds_cmpst_b32],
    }
}

pub fn buffer_atomic(atomic: Atomic) -> isa::Op {
    atomic_ops(atomic)[0]
}

pub fn image_atomic(atomic: Atomic) -> isa::Op {
    atomic_ops(atomic)[1]
}
