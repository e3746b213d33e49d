//! The tables that hold a shader: values, blocks and what they refer to.

use crate::{Alu, Op, Type};
use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::ops::Range;

/// An instruction, and the result that it gives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "%");

/// Blocks are numbered in the order in which they lie in the program.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "b");

impl Block {
    pub const ENTRY: Block = Block(0);
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Resource(u32);
entity_impl!(Resource, "resource");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Local(u32);
entity_impl!(Local, "local");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(u32);
entity_impl!(Path, "path");

/// One entry point with everything inlined.
///
/// The order of the blocks is all the structure there is. Every edge leads to a later block, except that the last
/// block of a loop, its latch, leads back to its first, the header. A loop is entered only at its header, which has
/// two predecessors: a block before it that ends in a jump, and the latch. Loops nest, and no two share a latch.
/// Only the last block returns, and every block can be reached from the first.
///
/// Lanes that part at a branch wait at their targets, and a subgroup always runs the earliest block at which lanes
/// wait. So they meet again as soon as their paths do, and nothing after a loop runs until all lanes have left it.
#[derive(Clone, Debug, Default)]
pub struct Shader {
    pub interface: Interface,
    pub insts: PrimaryMap<Value, Inst>,
    /// The operands of all instructions.
    pub operands: Vec<Value>,
    /// The instructions of all blocks in program order, without phis and floating values.
    pub order: Vec<Value>,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The size in words of each local array.
    pub locals: PrimaryMap<Local, u32>,
    pub paths: PrimaryMap<Path, PathData>,
}

/// What a shader needs from the driver, whatever the GPU.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub workgroup_size: [u32; 3],
    pub shared_bytes: u32,
    /// Per invocation.
    pub scratch_bytes: u32,
    /// Arithmetic may not flush 32-bit denormals.
    pub keeps_denormals: bool,
    pub constant_data: Vec<u32>,
    pub resources: PrimaryMap<Resource, Binding>,
}

/// One binding that the shader uses. A combined image and sampler is two of these, in one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    pub kind: ResourceKind,
    /// The length of the array that the shader declares: 1 if there is none, 0 if it has no size.
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ResourceKind {
    UniformBuffer,
    StorageBuffer,
    Sampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
}

/// A way into a local array: word `offset`, plus each step's stride times the index given for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PathData {
    pub local: Local,
    pub offset: u32,
    pub steps: SmallVec<[Step; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub stride: u32,
    pub length: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    /// Forbids float rewrites that change a result: contraction, reassociation, and assuming that there is no NaN,
    /// infinity or negative zero.
    pub exact: bool,
    operand_count: u16,
    first_operand: u32,
}

const _: () = assert!(size_of::<Inst>() == 16);

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub phis: Vec<Value>,
    /// A part of [`Shader::order`].
    pub body: Range<u32>,
    pub exit: Exit,
    /// In ascending order, so a header's latch comes second.
    pub predecessors: SmallVec<[Block; 2]>,
    /// What the source asked for, if this block heads a loop.
    pub hint: LoopHint,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum LoopHint {
    #[default]
    None,
    Unroll,
    DontUnroll,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    Jump(Block),
    /// To the first block if the condition holds, else to the second. The two differ, and either may have phis.
    Branch(Value, [Block; 2]),
    #[default]
    Return,
}

impl Exit {
    #[inline]
    pub fn targets(&self) -> &[Block] {
        match self {
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch(_, targets) => targets,
            Exit::Return => &[],
        }
    }

    #[inline]
    pub fn targets_mut(&mut self) -> &mut [Block] {
        match self {
            Exit::Jump(target) => std::slice::from_mut(target),
            Exit::Branch(_, targets) => targets,
            Exit::Return => &mut [],
        }
    }
}

impl Shader {
    /// Makes an instruction that no block lists yet.
    #[inline]
    pub fn create(&mut self, op: Op, ty: Type, exact: bool, args: &[Value]) -> Value {
        let first_operand = self.operands.len() as u32;
        let operand_count = u16::try_from(args.len()).expect("the front end limits operands and predecessors");
        self.operands.extend_from_slice(args);
        self.insts.push(Inst { op, ty, exact, operand_count, first_operand })
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.insts[value].op
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.insts[value].ty
    }

    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        &self.operands[self.insts[value].operand_range()]
    }

    #[inline]
    pub fn args_mut(&mut self, value: Value) -> &mut [Value] {
        &mut self.operands[self.insts[value].operand_range()]
    }

    #[inline]
    pub fn constant(&self, value: Value) -> Option<u32> {
        if let Op::Const(bits) = self.op(value) { Some(bits) } else { None }
    }

    /// The operands of `value`, if this operation gives it.
    #[inline]
    pub fn matches<const N: usize>(&self, value: Value, alu: Alu) -> Option<[Value; N]> {
        if matches!(self.op(value), Op::Alu(op) if op == alu) { self.args(value).try_into().ok() } else { None }
    }

    #[inline]
    pub fn body(&self, block: Block) -> &[Value] {
        let body = &self.blocks[block].body;
        &self.order[body.start as usize..body.end as usize]
    }

    /// The last block of the loop that `block` heads, if it heads one.
    #[inline]
    pub fn latch(&self, block: Block) -> Option<Block> {
        self.blocks[block].predecessors.last().copied().filter(|&last| last >= block)
    }

    pub fn has_loop(&self) -> bool {
        self.blocks.keys().any(|block| self.latch(block).is_some())
    }
}

impl Inst {
    #[inline]
    fn operand_range(&self) -> Range<usize> {
        self.first_operand as usize..self.first_operand as usize + usize::from(self.operand_count)
    }
}

impl Interface {
    /// The most workgroups along an axis that any device offers, counting a dispatch's base.
    pub const MAX_WORKGROUP_COUNT: u32 = 65535;

    pub fn invocations(&self) -> u32 {
        self.workgroup_size.iter().product()
    }
}
