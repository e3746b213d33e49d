//! The first look at a module: where its instructions, functions and blocks are.

use crate::decorations::DecorationTable;
use crate::error::{Result, locate};
use crate::limits;
use once_cell::sync::Lazy;
use rustc_hash::FxHashSet;
use spirv::{ExecutionModel, Op};
use std::ops::Range;

const HEADER_WORDS: usize = 5;

/// The core opcodes by number, because [`Op::from_u32`] is a search.
static CORE_OPS: Lazy<CoreOps> = Lazy::new(|| std::array::from_fn(|opcode| Op::from_u32(opcode as u32)));

type CoreOps = [Option<Op>; 400];

pub(crate) struct Module<'a> {
    words: &'a [u32],
    core_ops: &'static CoreOps,
    /// Every id is below this.
    pub bound: u32,
    pub entry_points: Vec<EntryPoint>,
    pub decorations: DecorationTable,
    /// Where each instruction outside of the functions starts, if translation has to read it.
    pub declarations: Vec<u32>,
    pub functions: Vec<Function>,
    pub blocks: Vec<Block>,
    /// Where each phi starts.
    pub phis: Vec<u32>,
    /// For the id of a function or a label, its index in `functions` or `blocks`.
    indices: Vec<u32>,
    /// The 64-bit integer types and their values. A switch on one has literals of two words.
    wide: FxHashSet<u32>,
}

pub(crate) struct EntryPoint {
    pub model: ExecutionModel,
    pub function: u32,
    pub name: String,
}

pub(crate) struct Function {
    id: u32,
    pub result_type: u32,
    /// The type and the id of each.
    pub parameters: Vec<[u32; 2]>,
    pub blocks: Range<usize>,
    pub phis: Range<usize>,
}

/// Places are word offsets into the module.
pub(crate) struct Block {
    id: u32,
    /// The instruction after the label.
    pub start: u32,
    pub merge: Option<u32>,
    pub terminator: u32,
    /// An index into [`Module::phis`].
    pub first_phi: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Instruction<'a> {
    pub op: Op,
    pub operands: &'a [u32],
    pub start: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Module,
    Function,
    Block,
}

/// The first operands.
#[inline]
pub(crate) fn first<const N: usize>(operands: &[u32]) -> Result<[u32; N]> {
    split(operands).map(|(first, _)| first)
}

/// The first operands, and the rest.
#[inline]
pub(crate) fn split<const N: usize>(operands: &[u32]) -> Result<([u32; N], &[u32])> {
    operands.split_first_chunk().map(|(first, rest)| (*first, rest)).ok_or_else(|| invalid!("too few operands"))
}

/// The literal string that starts the operands.
pub(crate) fn string(operands: &[u32]) -> String {
    let bytes: Vec<u8> = operands.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

impl<'a> Module<'a> {
    pub fn scan(words: &'a [u32]) -> Result<Module<'a>> {
        let bound = read_header(words)?;
        let mut module = Module {
            words,
            core_ops: &CORE_OPS,
            bound,
            entry_points: Vec::new(),
            decorations: DecorationTable::new(bound),
            declarations: Vec::new(),
            functions: Vec::new(),
            blocks: Vec::new(),
            phis: Vec::new(),
            indices: vec![0; bound as usize],
            wide: FxHashSet::default(),
        };
        let (mut at, mut within) = (HEADER_WORDS, Within::Module);
        while at < words.len() {
            let inst = module.instruction(at)?;
            let next = match within {
                Within::Block => module.scan_block(inst),
                Within::Function => module.scan_function(inst),
                Within::Module => module.scan_declaration(inst),
            };
            within = next.map_err(|error| locate(error, inst.op, at))?;
            at = inst.end();
        }
        ensure!(within == Within::Module, "the module ends inside a function");
        Ok(module)
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    #[inline(always)]
    pub fn instruction(&self, start: usize) -> Result<Instruction<'a>> {
        let (length, opcode) = (self.words[start] as usize >> 16, self.words[start] & 0xffff);
        let op = self.core_ops.get(opcode as usize).copied().unwrap_or_else(|| Op::from_u32(opcode));
        let op = op.ok_or_else(|| unsupported!("unknown opcode {opcode} at word {start}"))?;
        match self.words.get(start + 1..start + length) {
            Some(operands) => Ok(Instruction { op, operands, start }),
            None => Err(locate(invalid!("a length of {length} words does not fit the module"), op, start)),
        }
    }

    pub fn function(&self, id: u32) -> Result<usize> {
        let index = self.index(id).filter(|&index| self.functions.get(index).is_some_and(|found| found.id == id));
        index.ok_or_else(|| invalid!("%{id} is not a function"))
    }

    /// Which of the function's blocks has this label.
    pub fn block(&self, function: &Function, id: u32) -> Result<usize> {
        let index = self.index(id).filter(|&index| function.blocks.contains(&index) && self.blocks[index].id == id);
        index
            .map(|index| index - function.blocks.start)
            .ok_or_else(|| invalid!("%{id} is not a label of this function"))
    }

    /// The literal and the label of each case, given a switch's selector and the operands after its default.
    pub fn cases(&self, selector: u32, operands: &'a [u32]) -> impl Iterator<Item = (u64, u32)> + use<'a> {
        let words = if self.wide.contains(&selector) { 2 } else { 1 };
        operands.chunks_exact(words + 1).map(move |case| (literal(&case[..words]), case[words]))
    }

    fn index(&self, id: u32) -> Option<usize> {
        self.indices.get(id as usize).map(|&index| index as usize)
    }

    fn set_index(&mut self, id: u32, index: usize) -> Result {
        ensure!(id < self.bound, "%{id} is past the id bound");
        self.indices[id as usize] = index as u32;
        Ok(())
    }

    fn scan_declaration(&mut self, inst: Instruction) -> Result<Within> {
        match inst.op {
            Op::Function => {
                let [result_type, id] = first(inst.operands)?;
                self.set_index(id, self.functions.len())?;
                let (blocks, phis) = (self.blocks.len()..self.blocks.len(), self.phis.len()..self.phis.len());
                self.functions.push(Function { id, result_type, parameters: Vec::new(), blocks, phis });
                return Ok(Within::Function);
            }
            Op::EntryPoint => {
                let ([model, function], name) = split(inst.operands)?;
                let model = ExecutionModel::from_u32(model).ok_or_else(|| invalid!("unknown stage {model}"))?;
                self.entry_points.push(EntryPoint { model, function, name: string(name) });
            }
            op if op.is_annotation() => self.decorations.add(inst)?,
            op if op.is_debug() => {}
            // What these allow is accepted or refused where it is used.
            Op::Capability | Op::Extension | Op::Nop => {}
            op => {
                if let (Op::TypeInt, &[id, 64, ..]) = (op, inst.operands) {
                    self.wide.insert(id);
                } else if op.is_constant() || op == Op::Undef {
                    self.note_width(inst);
                }
                self.declarations.push(inst.start as u32);
            }
        }
        Ok(Within::Module)
    }

    fn scan_function(&mut self, inst: Instruction) -> Result<Within> {
        self.note_width(inst);
        let function = self.functions.last_mut().expect("a function has begun");
        match inst.op {
            Op::FunctionParameter => function.parameters.push(first(inst.operands)?),
            Op::Label => {
                let [id] = first(inst.operands)?;
                self.set_index(id, self.blocks.len())?;
                let (start, first_phi) = (inst.end() as u32, self.phis.len() as u32);
                self.blocks.push(Block { id, start, merge: None, terminator: 0, first_phi });
                return Ok(Within::Block);
            }
            Op::FunctionEnd => {
                (function.blocks.end, function.phis.end) = (self.blocks.len(), self.phis.len());
                return Ok(Within::Module);
            }
            Op::Line | Op::NoLine | Op::Nop | Op::ExtInst => {}
            _ => return Err(invalid!("not inside a block")),
        }
        Ok(Within::Function)
    }

    #[inline]
    fn scan_block(&mut self, inst: Instruction) -> Result<Within> {
        let block = self.blocks.last_mut().expect("a block has begun");
        match inst.op {
            Op::Phi => self.phis.push(inst.start as u32),
            Op::LoopMerge | Op::SelectionMerge => block.merge = Some(inst.start as u32),
            Op::Branch
            | Op::BranchConditional
            | Op::Switch
            | Op::Return
            | Op::ReturnValue
            | Op::Unreachable
            | Op::Kill
            | Op::TerminateInvocation => {
                block.terminator = inst.start as u32;
                return Ok(Within::Function);
            }
            Op::Label | Op::FunctionEnd => return Err(invalid!("the block before has no terminator")),
            _ => {}
        }
        self.note_width(inst);
        Ok(Within::Block)
    }

    #[inline]
    fn note_width(&mut self, inst: Instruction) {
        if !self.wide.is_empty()
            && let &[ty, id, ..] = inst.operands
            && self.wide.contains(&ty)
        {
            self.wide.insert(id);
        }
    }
}

impl Instruction<'_> {
    #[inline]
    pub fn end(&self) -> usize {
        self.start + 1 + self.operands.len()
    }
}

/// A number of one or two words.
pub(crate) fn literal(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |number, &word| number << 32 | u64::from(word))
}

/// Gives the id bound.
fn read_header(words: &[u32]) -> Result<u32> {
    let Some(&[magic, version, _generator, bound, _]) = words.first_chunk::<HEADER_WORDS>() else {
        return Err(invalid!("the module is shorter than its header"));
    };
    ensure!(magic != spirv::MAGIC_NUMBER.swap_bytes(), "the module has the other byte order");
    ensure!(magic == spirv::MAGIC_NUMBER, "the module does not start with SPIR-V's magic number");
    let [_, major, minor, _] = version.to_be_bytes();
    if major != 1 || minor > 6 {
        return Err(unsupported!("SPIR-V {major}.{minor}"));
    }
    limits::MODULE_WORDS.check(words.len())?;
    limits::ID_BOUND.check(bound as usize)?;
    Ok(bound)
}
