//! Chooses V3D instructions for a shader whose control flow is uniform.
//!
//! `plan` decides which values get a register and which fold into their users. Each of the former is then selected
//! as a small tree: `arithmetic` for words, `guards` for booleans and `memory` for lookups.

mod arithmetic;
mod guards;
mod memory;
mod plan;

use crate::LANES;
use crate::lower::Lookup;
use crate::machine::{Compute, Op, Source, TRUE, Tables};
use crate::native::Code;
use crate::words::{Word, Words};
use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use plan::Plan;

pub use arithmetic::plain_op;
use smallvec::SmallVec;
use triskel_backend::machine::{Class, Operand, Program, Rules, Virtual};
use triskel_backend::skeleton::Skeleton;
use triskel_ir::{self as ir, Block, Exit, Scope, Shader, Type, Value};
use triskel_v3d::Version;
use triskel_v3d::qpu::Pack;

pub fn select(version: Version, shader: &Shader, lookups: &[Lookup], words: Words) -> (Program<Op>, Tables) {
    let mut program = Program::default();
    program.operands.reserve(3 * shader.order.len());
    let skeleton = Skeleton::new(shader, &mut program);
    let mut selector = Selector {
        version,
        shader,
        lookups,
        plan: Plan::new(version, shader, lookups),
        program,
        tables: Tables { words, ..Tables::default() },
        registers: SecondaryMap::with_capacity(shader.insts.len()),
        block: 0,
        uses: SmallVec::new(),
    };
    selector.entry();
    for block in shader.blocks.keys() {
        selector.block = skeleton.block(block);
        selector.program.blocks[selector.block].insts.reserve(shader.body(block).len());
        for (position, &value) in shader.body(block).iter().enumerate() {
            if selector.plan.is_emitted(value) {
                selector.instruction(value, &shader.body(block)[position + 1..]);
            }
        }
        selector.exit(block, &skeleton);
    }
    (selector.program, selector.tables)
}

struct Selector<'a> {
    version: Version,
    shader: &'a Shader,
    lookups: &'a [Lookup],
    plan: Plan<'a>,
    program: Program<Op>,
    tables: Tables,
    registers: SecondaryMap<Value, PackedOption<Virtual>>,
    block: usize,
    /// Of the instruction that is being put together.
    uses: SmallVec<[Operand; 8]>,
}

impl Selector<'_> {
    fn entry(&mut self) {
        let first = if self.version == Version::V42 { 0 } else { 3 };
        let defs =
            [first, 2].map(|register| Operand::at(self.program.value(Class::Vector), register).with(Rules::FIXED));
        for &value in &self.shader.order {
            match Code::of(self.shader.op(value)) {
                Some((Code::Payload0, _)) => self.registers[value] = defs[0].value.into(),
                Some((Code::Payload1 | Code::Group1, _)) => self.registers[value] = defs[1].value.into(),
                _ => {}
            }
        }
        self.program.push(0, Op::Entry, &defs, &[]);
    }

    /// `rest` is what follows the value in its block.
    fn instruction(&mut self, value: Value, rest: &[Value]) {
        match self.shader.op(value) {
            ir::Op::Extract(_) => {}
            ir::Op::Barrier(barrier) => {
                let alone = self.shader.interface.invocations() <= LANES;
                let workgroup = barrier.execution >= Scope::Workgroup && !alone;
                // One thread's lookups are served in order.
                if workgroup || barrier.visibility > if alone { Scope::Workgroup } else { Scope::Subgroup } {
                    self.push(Op::Barrier { workgroup }, &[]);
                }
            }
            ir::Op::Subgroup(op) => self.subgroup(value, op),
            op => match Code::of(op) {
                Some((Code::Payload0 | Code::Payload1 | Code::Group1, _)) => {}
                Some((Code::Lookup, index)) => self.lookup(value, &self.lookups[usize::from(index)], rest),
                _ if self.shader.ty(value) == Type::Bool => self.store_boolean(value),
                _ => self.arithmetic(value),
            },
        }
    }

    fn exit(&mut self, block: Block, skeleton: &Skeleton) {
        let shader = self.shader;
        let exit = shader.blocks[block].exit;
        if let Exit::Branch(condition, _) = exit {
            let guard = self.branch_guard(condition);
            self.push(Op::Branch(guard), &[]);
        }
        for (edge, &target) in exit.targets().iter().enumerate() {
            self.block = skeleton.edge_end(block, edge);
            let data = &shader.blocks[target];
            let from = data.predecessors.binary_search(&block).expect("an edge is listed at both ends");
            let phis: SmallVec<[Value; 16]> =
                data.phis.iter().copied().filter(|&phi| self.plan.is_emitted(phi)).collect();
            for (index, phi) in phis.into_iter().enumerate() {
                let def = self.register(phi);
                let arg = shader.args(phi)[from];
                let register = (shader.op(arg) != ir::Op::Undef).then(|| match self.word(arg) {
                    Some(word) => self.load_word(word),
                    None => self.register(arg),
                });
                self.program.set_phi_operand((self.block, skeleton.block(target)), index, def, register);
            }
        }
    }

    fn register(&mut self, value: Value) -> Virtual {
        self.registers[value].expand().unwrap_or_else(|| {
            let register = self.program.value(Class::Vector);
            self.registers[value] = register.into();
            register
        })
    }

    /// The word that a floating value is.
    fn word(&self, value: Value) -> Option<Word> {
        match self.shader.op(value) {
            ir::Op::Const(holds) if self.shader.ty(value) == Type::Bool => Some(Word::Constant(holds * TRUE)),
            ir::Op::Const(bits) => Some(Word::Constant(bits)),
            ir::Op::Undef => Some(Word::Constant(0)),
            ir::Op::Parameter(number) => Some(Word::Parameter(number)),
            _ => None,
        }
    }

    /// Makes a value an operand of the instruction that is being put together.
    fn source(&mut self, value: Value) -> Source {
        match self.word(value) {
            Some(word) => Source::Word(word),
            None => {
                let register = self.register(value);
                self.use_register(register)
            }
        }
    }

    fn use_register(&mut self, register: Virtual) -> Source {
        let known = self.uses.iter().position(|used| used.value == register);
        Source::Use(known.unwrap_or_else(|| {
            self.uses.push(Operand::new(register));
            self.uses.len() - 1
        }) as u8)
    }

    /// Puts a word in a new register, ahead of the instruction that is being put together.
    fn load_word(&mut self, word: Word) -> Virtual {
        let register = self.program.value(Class::Vector);
        let alu = Compute::mov(Source::Word(word));
        let op = Op::Compute { alu, pack: Pack::None, guard: None, otherwise: None };
        self.program.push(self.block, op, &[Operand::new(register)], &[]);
        register
    }

    /// Completes the instruction that is being put together.
    fn push(&mut self, op: Op, defs: &[Operand]) {
        self.program.push(self.block, op, defs, &self.uses);
        self.uses.clear();
    }

    fn define(&mut self, value: Value, op: Op) {
        let def = Operand::new(self.register(value));
        self.push(op, &[def]);
    }
}
