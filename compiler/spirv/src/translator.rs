//! The state of a translation, and the walk that hands each instruction to its family.

use crate::control::Calls;
use crate::decorations::Marks;
use crate::error::{Result, locate};
use crate::memory::{Bindings, Pointer, Privates, infer_read_only};
use crate::module::{Instruction, Module, split};
use crate::types::{TypeId, Types};
use crate::values::Entry;
use crate::{Config, limits};
use spirv::{ExecutionModel, Op};
use triskel_compiler_api::Source;
use triskel_ir::{Builder, Shader, Value};

pub(crate) struct Translator<'a> {
    pub module: &'a Module<'a>,
    pub config: &'a Config,
    pub specialization: &'a [(u32, u64)],
    /// The id of the entry point's function.
    pub main: u32,
    pub b: Builder,
    pub types: Types,
    /// What each id stands for now. A function's ids are defined anew at each call.
    pub entries: Vec<Entry>,
    /// The words of all values.
    pub words: Vec<Value>,
    pub pointers: Vec<Pointer>,
    pub privates: Privates,
    pub bindings: Bindings,
    pub calls: Calls,
    /// Whether the entry point's float controls forbid every inexact rewrite.
    pub always_exact: bool,
    /// The work done so far, apart from what `words` shows.
    steps: usize,
}

/// The type and the id of an instruction's result.
#[derive(Clone, Copy)]
pub(crate) struct Dest {
    pub ty: TypeId,
    pub id: u32,
}

pub(crate) fn translate(module: &Module, source: &Source, config: &Config) -> Result<Shader> {
    if !config.subgroup_size.is_power_of_two() || config.subgroup_size > 64 {
        return Err(unsupported!("a subgroup size of {}", config.subgroup_size));
    }
    let mut translator = Translator {
        module,
        config,
        specialization: source.specialization,
        main: find_entry_point(module, source.entry)?,
        b: Builder::with_capacity((module.len() / 6).min(1 << 16)),
        types: Types::default(),
        entries: vec![Entry::NOTHING; module.len().min(module.bound as usize)],
        words: Vec::with_capacity((module.len() / 2).min(1 << 16)),
        pointers: Vec::with_capacity((module.len() / 16).min(1 << 14)),
        privates: Privates::default(),
        bindings: Bindings::default(),
        calls: Calls::new(module),
        always_exact: false,
        steps: 0,
    };
    translator.declare_all()?;
    translator.run()?;
    let mut shader = translator.b.finish();
    infer_read_only(&mut shader);
    Ok(shader)
}

fn find_entry_point(module: &Module, name: &str) -> Result<u32> {
    let named = module.entry_points.iter().filter(|entry| entry.name == name);
    match named.min_by_key(|entry| entry.model != ExecutionModel::GLCompute) {
        Some(entry) if entry.model == ExecutionModel::GLCompute => Ok(entry.function),
        Some(entry) => Err(unsupported!("{name:?} is a {:?} shader, and only compute shaders compile", entry.model)),
        None => Err(invalid!("the module has no entry point named {name:?}")),
    }
}

impl Translator<'_> {
    fn run(&mut self) -> Result {
        self.call_main()?;
        while let Some(start) = self.calls.cursor {
            let inst = self.module.instruction(start)?;
            self.calls.cursor = Some(inst.end());
            let done = self.instruction(inst).and_then(|()| self.spend(1 + inst.operands.len() / 8));
            done.map_err(|error| locate(error, inst.op, start))?;
        }
        Ok(())
    }

    /// Counts work, and refuses a shader that has grown too large.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result {
        self.steps += steps;
        let shader = self.b.shader();
        limits::STEPS.check(self.steps + self.words.len() + 8 * self.pointers.len() + shader.operands.len())?;
        limits::INSTRUCTIONS.check(shader.insts.len())
    }

    /// Splits the operands of an instruction that has a result.
    #[inline]
    pub fn dest<'w>(&self, operands: &'w [u32]) -> Result<(Dest, &'w [u32])> {
        let ([ty, id], args) = split(operands)?;
        Ok((Dest { ty: self.ty(ty)?, id }, args))
    }

    #[inline]
    fn instruction(&mut self, inst: Instruction) -> Result {
        let Instruction { op, operands, .. } = inst;
        match op {
            Op::Store => self.op_store(operands),
            Op::CopyMemory => self.op_copy_memory(operands),
            Op::AtomicStore => self.op_atomic_store(operands),
            Op::ControlBarrier => self.op_control_barrier(operands),
            Op::MemoryBarrier => self.op_memory_barrier(operands),
            Op::ImageWrite => self.op_image_write(operands),
            Op::Branch => self.op_branch(operands),
            Op::BranchConditional => self.op_branch_conditional(operands),
            Op::Switch => self.op_switch(operands),
            Op::Return | Op::Unreachable => self.op_return(),
            Op::ReturnValue => self.op_return_value(operands),
            Op::LoopMerge | Op::SelectionMerge | Op::Line | Op::NoLine | Op::Nop | Op::AssumeTrueKHR => Ok(()),
            Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation | Op::EmitVertex | Op::EndPrimitive => {
                Err(invalid!("not allowed in a compute shader"))
            }
            _ => {
                let (dest, args) = self.dest(operands)?;
                self.with_result(op, dest, args)
            }
        }
    }

    #[inline]
    fn with_result(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        let between = |low: Op, high: Op| (low as u32..=high as u32).contains(&(op as u32));
        match op {
            Op::Load => self.op_load(dest, args),
            Op::AccessChain | Op::InBoundsAccessChain => self.op_access_chain(dest, args),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.op_pointer_access_chain(dest, args),
            Op::Variable => self.op_private_variable(dest, args),
            Op::ArrayLength => self.op_array_length(dest, args),
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => self.op_compare_pointers(op, dest, args),
            Op::Phi => self.op_phi(dest),
            Op::FunctionCall => self.op_call(dest, args),
            Op::ImageTexelPointer => self.op_texel_pointer(dest, args),
            _ if between(Op::SampledImage, Op::ImageQuerySamples) => self.op_image(op, dest, args),
            _ if between(Op::AtomicLoad, Op::AtomicXor) => self.op_atomic(op, dest, args),
            _ if between(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap) => self.op_subgroup(op, dest, args),
            Op::GroupNonUniformRotateKHR => self.op_subgroup(op, dest, args),
            _ => self.compute(op, dest, args),
        }
    }

    /// Translates an instruction whose result depends on nothing but its operands.
    pub fn compute(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        let exact = self.always_exact || self.module.decorations.of(dest.id).marks.contains(Marks::EXACT);
        self.b.set_exact(exact);
        match op {
            Op::Undef => self.op_undef(dest),
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => self.op_copy(dest, args),
            Op::CompositeConstruct => self.op_construct(dest, args),
            Op::CompositeExtract => self.op_extract(dest, args),
            Op::CompositeInsert => self.op_insert(dest, args),
            Op::VectorShuffle => self.op_shuffle(dest, args),
            Op::VectorExtractDynamic => self.op_extract_dynamic(dest, args),
            Op::VectorInsertDynamic => self.op_insert_dynamic(dest, args),
            Op::Select => self.op_select(dest, args),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.op_extended(dest, args),
            _ => self.op_arithmetic(op, dest, args),
        }
    }
}
