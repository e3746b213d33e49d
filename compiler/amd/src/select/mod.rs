//! Chooses instructions, in one sweep over the shader.
//!
//! Every value gets its instruction. A user that can do without it, such as a multiply-add without the product, looks
//! through to the operands, and `prune` then removes what nothing reads. `plan` says which unit computes a value.

mod boolean;
mod control;
mod float;
mod integer;
mod memory;
mod operands;
mod plan;
mod prune;
mod shared;
mod subgroup;

pub use memory::{buffer_atomic, image_atomic};

use crate::inputs::{Inputs, Table};
use crate::machine::{Draft, FIRST_INPUT, Mask, Op, Span, consecutive, member};
use crate::native::{Code, Lookup, QUERIES};
use cranelift_entity::EntityRef;
use operands::{Known, Source, Whereabouts};
use plan::Plan;
use rustc_hash::FxHashMap;
use triskel_amd::isa::{self, Instruction, Isa};
use triskel_backend::flow::Flow;
use triskel_backend::machine::{Class, Operand, Program, Register, Rules, Virtual};
use triskel_ir::{self as ir, Alu, Block, Builtin, Shader, Type, Value};

/// What goes with the selected instructions.
pub struct Selection {
    pub templates: Vec<Instruction>,
    pub table: Table,
    pub workgroup_ids: [bool; 3],
    pub local_ids: u32,
    /// Some template runs in all lanes, on the spare VGPRs.
    pub needs_spares: bool,
}

pub fn select(
    isa: Isa,
    shader: &Shader,
    flow: &Flow,
    lookups: &[Lookup],
    inputs: Inputs,
    scalar_unit: bool,
) -> (Program<Op>, Selection) {
    let mut selector = Selector {
        isa,
        shader,
        flow,
        lookups,
        plan: Plan::new(shader, flow, scalar_unit),
        inputs,
        program: Program::default(),
        templates: Vec::with_capacity(shader.order.len() + shader.order.len() / 4),
        places: vec![Place::Nowhere; shader.insts.len()],
        carried: FxHashMap::default(),
        known: FxHashMap::default(),
        control: control::Control::new(shader),
        pairing: shared::Pairing::default(),
        block: Block::ENTRY,
        body: 0,
        at: 0,
        first_local_id: Virtual::new(0),
        needs_spares: false,
    };
    selector.program.operands.reserve(4 * shader.order.len());
    selector.program.values.reserve(2 * shader.order.len());
    selector.new_block();
    let (workgroup_ids, local_ids) = selector.entry();
    for block in shader.blocks.keys() {
        selector.enter(block);
        selector.program.blocks[selector.at].insts.reserve(shader.body(block).len() + 4);
        for &value in shader.body(block) {
            let place = selector.instruction(value);
            selector.define(value, place);
        }
        selector.leave();
    }
    selector.attach_phis();
    let Selector { mut program, templates, inputs, needs_spares, .. } = selector;
    prune::prune(&mut program);
    (program, Selection { templates, table: inputs.table, workgroup_ids, local_ids, needs_spares })
}

struct Selector<'a> {
    isa: Isa,
    shader: &'a Shader,
    flow: &'a Flow,
    lookups: &'a [Lookup],
    plan: Plan<'a>,
    inputs: Inputs<'a>,
    program: Program<Op>,
    templates: Vec<Instruction>,
    places: Vec<Place>,
    /// The VGPRs of the scalars and booleans that are [carried](Plan::is_carried_to).
    carried: FxHashMap<Value, Virtual>,
    known: FxHashMap<Known, Whereabouts>,
    control: control::Control,
    pairing: shared::Pairing,
    block: Block,
    /// The machine block that has the body of `block`.
    body: usize,
    /// The machine block that instructions go to.
    at: usize,
    first_local_id: Virtual,
    needs_spares: bool,
}

/// Where a value is. A tuple's place is that of its first word.
#[derive(Clone, Copy, Debug)]
enum Place {
    Nowhere,
    Word(Source),
    /// A boolean. One that is uniform is all zeros if false, and has at least the active lanes if true.
    Mask {
        mask: Mask,
        /// It has no lane that is inactive in the value's own block.
        clean: bool,
    },
}

impl From<Source> for Place {
    fn from(source: Source) -> Place {
        Place::Word(source)
    }
}

impl Selector<'_> {
    /// The table's resident words are the first values, each numbered as its offset. Returns the ids that are needed.
    fn entry(&mut self) -> ([bool; 3], u32) {
        let (user_sgprs, first_loaded) = (self.inputs.table.user_sgprs, self.inputs.table.first_loaded());
        let table = self.table_words(self.inputs.preloaded);
        let fixed = |value: Virtual, register: u32| Operand::at(value, register as Register).with(Rules::FIXED);
        let mut defs: Vec<Operand> = (FIRST_INPUT..user_sgprs).map(|word| fixed(member(table, word), word)).collect();
        let builtins = self.shader.order.iter().filter_map(|&value| match self.shader.op(value) {
            ir::Op::Builtin(builtin) => Some((value, builtin)),
            _ => None,
        });
        let builtins: Vec<(Value, Builtin)> = builtins.collect();
        let is_read = |wanted: Builtin| builtins.iter().any(|&(_, builtin)| builtin == wanted);
        let workgroup_ids = [0, 1, 2].map(|axis| is_read(Builtin::WorkgroupId(axis)));
        let local_ids = 1 + u32::from((1..3).rfind(|&axis| is_read(Builtin::LocalInvocationId(axis))).unwrap_or(0));
        let first_group_id = self.values(Class::Scalar, 3);
        let group_ids = consecutive(first_group_id, 3).zip(workgroup_ids).filter(|&(_, read)| read);
        defs.extend(group_ids.zip(user_sgprs..).map(|((id, _), register)| fixed(id, register)));
        self.first_local_id = self.values(Class::Vector, local_ids);
        defs.extend(consecutive(self.first_local_id, local_ids).zip(0..).map(|(id, register)| fixed(id, register)));
        self.program.push(0, Op::Entry, &defs, &[]);
        for (value, builtin) in builtins {
            self.places[value.index()] = match builtin {
                Builtin::WorkgroupId(axis) => Source::Scalar(member(first_group_id, axis.into())).into(),
                Builtin::LocalInvocationId(axis) => Source::Vector(member(self.first_local_id, axis.into())).into(),
                _ => Place::Nowhere,
            };
        }
        if self.inputs.preloaded > first_loaded {
            self.load_inputs(member(table, first_loaded), first_loaded, self.inputs.preloaded - first_loaded);
        }
        (workgroup_ids, local_ids)
    }

    fn instruction(&mut self, value: Value) -> Place {
        let args = self.shader.args(value);
        match self.shader.op(value) {
            ir::Op::Alu(_) if self.shader.ty(value) == Type::Bool => self.boolean(value),
            ir::Op::Alu(Alu::Select) => self.choice(value).into(),
            ir::Op::Alu(alu) => self.float(value, alu).unwrap_or_else(|| self.integer(value, alu)).into(),
            ir::Op::Extract(index) => match self.places[args[0].index()] {
                Place::Word(Source::Scalar(first)) => Source::Scalar(member(first, index.into())).into(),
                Place::Word(Source::Vector(first)) => Source::Vector(member(first, index.into())).into(),
                _ => unreachable!("a tuple is in registers"),
            },
            ir::Op::Builtin(Builtin::SubgroupInvocationId) => self.lane().into(),
            ir::Op::Builtin(_) | ir::Op::Descriptor(_) => self.places[value.index()],
            // The third word of a buffer's descriptor.
            ir::Op::BufferSize => Source::Scalar(member(self.descriptor(args[0], None), 2)).into(),
            ir::Op::Load(access) => self.load(value, access).into(),
            ir::Op::Store(access) => self.store(access, args),
            ir::Op::Atomic(atomic, space) => self.atomic(value, atomic, space),
            ir::Op::Barrier(barrier) => self.barrier(barrier),
            ir::Op::Subgroup(op) => self.subgroup(op, args),
            op => match Code::of(op).expect("lowering leaves nothing else") {
                (Code::Alu, index) => self.native(value, isa::Op::ALL[index]).into(),
                (Code::Query, index) => Source::Scalar(self.descriptor(args[0], Some(QUERIES[index]))).into(),
                (Code::Lookup, index) => self.lookup(value, self.lookups[index]),
            },
        }
    }

    fn define(&mut self, value: Value, mut place: Place) {
        let facts = self.plan[value];
        if let Place::Word(word @ Source::Vector(_)) = place
            && facts.feeds_scalar
            && !facts.vector
        {
            place = self.outside_vgprs(word).into();
        }
        self.places[value.index()] = place;
        if facts.carried {
            let copy = match place {
                Place::Word(Source::Scalar(scalar)) => self.copy_to_vector(Source::Scalar(scalar)),
                Place::Mask { mask: mask @ (Mask::Held(_) | Mask::Exec), .. } => self.mask_to_vector(mask),
                _ => return,
            };
            self.carried.insert(value, copy);
        }
    }

    fn new_block(&mut self) -> usize {
        self.program.blocks.push(Default::default());
        self.program.blocks.len() - 1
    }

    /// The first of `count` new values.
    #[inline]
    fn values(&mut self, class: Class, count: u32) -> Virtual {
        let first = self.program.value(class);
        (1..count).for_each(|_| _ = self.program.value(class));
        first
    }

    #[inline]
    fn finish(&mut self, draft: Draft) {
        let traits = draft.traits;
        self.finish_as(draft, |code| Op::Code(code, traits));
    }

    #[inline]
    fn finish_as(&mut self, draft: Draft, op: impl FnOnce(Span) -> Op) {
        let op = op(Span::append(&mut self.templates, &draft.code));
        self.program.push(self.at, op, &draft.defs, &draft.uses);
    }

    /// Whether the operands of `value` can stand for it here.
    #[inline]
    fn is_visible(&self, value: Value) -> bool {
        !self.plan[value].carried || !self.plan.is_carried_to(value, self.block)
    }

    #[inline]
    fn is_local(&self, value: Value) -> bool {
        self.flow.structure.home(value) == Some(self.block)
    }

    /// Whether folding `value` into the instruction that is being selected saves its own.
    #[inline]
    fn is_private(&self, value: Value) -> bool {
        self.plan[value].uses == 1 && self.is_local(value)
    }

    /// The operands of `value`, if it is private and this operation gives it.
    #[inline]
    fn inner<const N: usize>(&self, value: Value, alu: Alu) -> Option<[Value; N]> {
        self.shader.matches(value, alu).filter(|_| self.is_private(value))
    }
}
