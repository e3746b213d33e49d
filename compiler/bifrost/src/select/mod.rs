//! Chooses Bifrost instructions.
//!
//! `matcher` goes backwards and picks an instruction for each value that is still needed, folding in what it can. This
//! file then goes forwards, gives the values virtual registers, and moves to a register each word that an instruction's
//! one FAU value has no room for.

mod float;
mod integer;
mod matcher;

use crate::lower::Native;
use crate::machine::{Input, Instruction, Memory, Op, Word};
use crate::uniforms::Uniforms;
use arrayvec::ArrayVec;
use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use matcher::{Arg, Match};
use smallvec::SmallVec;
use triskel_backend::machine::{Class, Operand, Program, Rules, Virtual};
use triskel_backend::skeleton::Skeleton;
use triskel_bifrost::isa::{self, Source, Unit};
use triskel_ir::{self as ir, Block, Shader, Value};

/// How many of the words that a block has moved to registers it keeps track of.
const MOVED_WORDS: usize = 16;

pub fn select(shader: &Shader, natives: &[Native], uniforms: &mut Uniforms) -> Program<Op> {
    let mut program = Program::default();
    program.operands.reserve(4 * shader.order.len());
    let skeleton = Skeleton::new(shader, &mut program);
    let matches = matcher::run(shader, natives);
    let registers = SecondaryMap::with_capacity(shader.insts.len());
    let mut selector = Selector { shader, natives, uniforms, program, registers, block: 0, moved: Vec::new() };
    selector.entry();
    let mut matches = matches.iter().rev().peekable();
    for block in shader.blocks.keys() {
        selector.block = skeleton.block(block);
        selector.moved.clear();
        selector.program.blocks[selector.block].insts.reserve(shader.body(block).len());
        while let Some((_, value, found)) = matches.next_if(|(home, ..)| *home == block) {
            selector.instruction(*value, found);
        }
        selector.phi_operands(block, &skeleton);
    }
    selector.program
}

struct Selector<'a> {
    shader: &'a Shader,
    natives: &'a [Native],
    uniforms: &'a mut Uniforms,
    program: Program<Op>,
    /// A tuple's is that of its first word, and the others follow.
    registers: SecondaryMap<Value, PackedOption<Virtual>>,
    block: usize,
    moved: Vec<(Word, Virtual)>,
}

impl Selector<'_> {
    fn entry(&mut self) {
        let mut defs: SmallVec<[Operand; 8]> = SmallVec::new();
        for &value in &self.shader.order {
            if let Some(&Native::Preloaded(register)) = Native::of(self.shader.op(value), self.natives) {
                let index = defs.iter().position(|def| def.register == register.into()).unwrap_or_else(|| {
                    defs.push(Operand::at(self.program.value(Class::Vector), register.into()).with(Rules::FIXED));
                    defs.len() - 1
                });
                self.registers[value] = defs[index].value.into();
            }
        }
        self.program.push(0, Op::Entry, &defs, &[]);
    }

    /// A branch has no value.
    fn instruction(&mut self, value: Option<Value>, found: &Match) {
        let mut results = u8::from(found.operation.op.has_result());
        let mut uses: SmallVec<[Operand; 8]> = SmallVec::new();
        let mut memory = if value.is_some_and(|it| matches!(self.shader.op(it), ir::Op::Barrier(_))) {
            Memory::FENCE
        } else {
            Memory::NONE
        };
        if let Some(value) = value
            && let Some(Native::Instruction(template)) = Native::of(self.shader.op(value), self.natives)
        {
            (results, memory) = (template.results, template.memory);
            let staged = &self.shader.args(value)[..usize::from(template.staged)];
            uses.extend(staged.iter().map(|&word| Operand::new(self.own_register(word))));
            if let Some(head) = uses.first_mut() {
                head.run = template.staged;
                head.rules.set(Rules::TIED, results > 0);
            }
        }
        let instruction = Instruction { operation: found.operation, inputs: self.inputs(found, &mut uses), memory };

        let mut defs: ArrayVec<Operand, 4> = ArrayVec::new();
        if let Some(value) = value.filter(|_| results > 0) {
            defs.push(Operand::new(self.register(value)));
            defs.extend((1..results).map(|_| Operand::new(self.program.value(Class::Vector))));
            if results > 1 && !found.operation.op.has_result() {
                defs[0].run = results;
            }
        }
        self.program.push(self.block, Op::Instruction(instruction), &defs, &uses);
    }

    fn inputs(&mut self, found: &Match, uses: &mut SmallVec<[Operand; 8]>) -> [Input; 4] {
        let kept = self.words_to_keep(found);
        let mut inputs = [Input::Word(Word::ZERO); 4];
        for (index, (input, &arg)) in inputs.iter_mut().zip(found.args()).enumerate() {
            let register = match arg {
                Arg::Value(value) => self.register(value),
                Arg::Word(word) if kept.contains(&word) || is_free(found, index) => {
                    *input = Input::Word(word);
                    continue;
                }
                Arg::Word(word) => self.moved_word(word),
            };
            *input = Input::Use(uses.len() as u8);
            uses.push(Operand::new(register));
        }
        inputs
    }

    /// The most of an instruction's words that one FAU value can hold, preferring those that are in no register yet.
    fn words_to_keep(&mut self, found: &Match) -> ArrayVec<Word, 4> {
        let mut words: ArrayVec<Word, 4> = ArrayVec::new();
        for (index, &arg) in found.args().iter().enumerate().rev() {
            let Arg::Word(word) = arg else { continue };
            // The other half of a segment's address takes the FAU for its zero.
            let possible = found.operation.reads(Unit::Add, index, Source::Uniform(0))
                && found.operation.op != isa::Op::SegmentAdd;
            if possible && !is_free(found, index) && !words.contains(&word) {
                words.push(word);
            }
        }
        while !self.uniforms.can_hold(&words) {
            let is_moved = |word: &Word| self.moved.iter().any(|(moved, _)| moved == word);
            words.remove(words.iter().rposition(is_moved).unwrap_or(words.len() - 1));
        }
        if words.len() > 1 {
            self.uniforms.hold(&words);
        }
        words
    }

    fn phi_operands(&mut self, block: Block, skeleton: &Skeleton) {
        let shader = self.shader;
        for (edge, &target) in shader.blocks[block].exit.targets().iter().enumerate() {
            self.block = skeleton.edge_end(block, edge);
            let data = &shader.blocks[target];
            let from = data.predecessors.binary_search(&block).expect("an edge is listed at both ends");
            for (index, &phi) in data.phis.iter().enumerate() {
                let (def, arg) = (self.register(phi), shader.args(phi)[from]);
                let arg = (shader.op(arg) != ir::Op::Undef).then(|| self.own_register(arg));
                self.program.set_phi_operand((self.block, skeleton.block(target)), index, def, arg);
            }
        }
    }

    fn register(&mut self, value: Value) -> Virtual {
        if let ir::Op::Extract(index) = self.shader.op(value) {
            let first = self.register(self.shader.args(value)[0]);
            return Virtual::from_u32(first.as_u32() + u32::from(index));
        }
        self.registers[value].expand().unwrap_or_else(|| {
            let register = self.program.value(Class::Vector);
            self.registers[value] = register.into();
            register
        })
    }

    /// For an operand that must be in a given place, where a shared copy of a word would be no help.
    fn own_register(&mut self, value: Value) -> Virtual {
        match Arg::of(self.shader, value) {
            Arg::Value(value) => self.register(value),
            Arg::Word(word) => self.move_word(word),
        }
    }

    fn moved_word(&mut self, word: Word) -> Virtual {
        if let Some(&(_, register)) = self.moved.iter().find(|(moved, _)| *moved == word) {
            return register;
        }
        if self.moved.len() == MOVED_WORDS {
            self.moved.remove(0);
        }
        let register = self.move_word(word);
        self.moved.push((word, register));
        register
    }

    fn move_word(&mut self, word: Word) -> Virtual {
        let register = self.program.value(Class::Vector);
        let instruction = Instruction::new(isa::Op::Mov, &[Input::Word(word)]);
        self.program.push(self.block, Op::Instruction(instruction), &[Operand::new(register)], &[]);
        register
    }
}

/// Whether a source is a zero that leaves the FAU free, as it does on the FMA unit.
fn is_free(found: &Match, index: usize) -> bool {
    let operation = found.operation;
    found.args()[index] == Arg::Word(Word::ZERO) && operation.has_free_zero(Unit::Fma) && operation.runs_on(Unit::Fma)
}
