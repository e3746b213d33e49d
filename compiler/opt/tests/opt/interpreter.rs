//! Runs one workgroup of a shader, an invocation at a time from barrier to barrier. It has no subgroups or images.
//!
//! An access that is out of range, or that is not aligned as it claims, panics.

use cranelift_entity::{EntityRef, SecondaryMap};
use triskel_ir::*;

/// The memory that a workgroup shares. `buffers` has one for each resource.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    pub buffers: Vec<Vec<u8>>,
    pub push: Vec<u8>,
    pub shared: Vec<u8>,
}

pub fn run(shader: &Shader, memory: &mut Memory) {
    memory.shared.resize(shader.interface.shared_bytes as usize, 0);
    let mut running: Vec<_> = (0..shader.interface.invocations()).map(|index| Invocation::new(shader, index)).collect();
    while !running.is_empty() {
        running.retain_mut(|invocation| invocation.run_to_barrier(memory));
    }
}

struct Invocation<'a> {
    shader: &'a Shader,
    index: u32,
    block: Block,
    position: usize,
    words: SecondaryMap<Value, u32>,
    tuples: SecondaryMap<Value, Vec<u32>>,
    locals: Vec<Vec<u32>>,
    scratch: Vec<u8>,
    constants: Vec<u8>,
}

impl Invocation<'_> {
    fn new(shader: &Shader, index: u32) -> Invocation<'_> {
        Invocation {
            shader,
            index,
            block: Block::ENTRY,
            position: 0,
            words: SecondaryMap::new(),
            tuples: SecondaryMap::new(),
            locals: shader.locals.values().map(|&words| vec![0; words as usize]).collect(),
            scratch: vec![0; shader.interface.scratch_bytes as usize],
            constants: shader.interface.constant_data.iter().flat_map(|word| word.to_le_bytes()).collect(),
        }
    }

    fn word(&self, value: Value) -> u32 {
        self.shader.constant(value).unwrap_or(self.words[value])
    }

    /// Tells whether there is more to run.
    fn run_to_barrier(&mut self, memory: &mut Memory) -> bool {
        for _ in 0..1_000_000 {
            while let Some(&value) = self.shader.body(self.block).get(self.position) {
                self.position += 1;
                if let Op::Barrier(_) = self.shader.op(value) {
                    return true;
                }
                self.words[value] = self.execute(value, memory);
            }
            match self.shader.blocks[self.block].exit {
                Exit::Jump(target) => self.go_to(target),
                Exit::Branch(condition, targets) => self.go_to(targets[usize::from(self.word(condition) == 0)]),
                Exit::Return => return false,
            }
        }
        panic!("the shader does not end:\n{}", self.shader);
    }

    fn go_to(&mut self, target: Block) {
        let data = &self.shader.blocks[target];
        let edge = data.predecessors.binary_search(&self.block).unwrap();
        let words: Vec<_> = data.phis.iter().map(|&phi| self.word(self.shader.args(phi)[edge])).collect();
        data.phis.iter().zip(words).for_each(|(&phi, word)| self.words[phi] = word);
        (self.block, self.position) = (target, 0);
    }

    fn execute(&mut self, value: Value, memory: &mut Memory) -> u32 {
        let args: Vec<_> = self.shader.args(value).iter().map(|&arg| self.word(arg)).collect();
        match self.shader.op(value) {
            Op::Alu(alu) => alu.evaluate(std::array::from_fn(|index| args.get(index).copied().unwrap_or(0))),
            Op::Extract(index) => self.tuples[self.shader.args(value)[0]][usize::from(index)],
            Op::Builtin(Builtin::LocalInvocationIndex) => self.index,
            Op::Descriptor(resource) => resource.index() as u32 + args[0],
            Op::BufferSize => memory.buffers[args[0] as usize].len() as u32,
            Op::Load(access) => {
                self.tuples[value] = self.components(memory, access, &args).map(|bytes| read(bytes)).collect();
                self.tuples[value][0]
            }
            Op::Store(access) => {
                self.components(memory, access, &args).zip(&args[2..]).for_each(|(bytes, &word)| write(bytes, word));
                0
            }
            Op::Atomic(Atomic::Add, space) => {
                let bytes = self.components(memory, Access::word(space), &args).next().unwrap();
                let before = read(bytes);
                write(bytes, before.wrapping_add(args[2]));
                before
            }
            Op::LoadLocal(path) => *self.local(path, &args),
            Op::StoreLocal(path) => std::mem::replace(self.local(path, &args), args[args.len() - 1]),
            op => panic!("the interpreter has no {op}"),
        }
    }

    fn local(&mut self, path: Path, indices: &[u32]) -> &mut u32 {
        let path = &self.shader.paths[path];
        let offset = path.steps.iter().zip(indices).map(|(step, index)| step.stride * index).sum::<u32>();
        &mut self.locals[path.local.index()][(path.offset + offset) as usize]
    }

    fn components<'m>(
        &'m mut self,
        memory: &'m mut Memory,
        access: Access,
        args: &[u32],
    ) -> std::slice::ChunksMut<'m, u8> {
        assert_eq!(args[1] % u32::from(access.align), access.misalignment.into(), "{access} in\n{}", self.shader);
        let bytes = match access.space {
            Space::Uniform | Space::Storage | Space::Global => &mut memory.buffers[args[0] as usize],
            Space::Push => &mut memory.push,
            Space::Shared => &mut memory.shared,
            Space::Scratch => &mut self.scratch,
            Space::Constant => &mut self.constants,
        };
        bytes[args[1] as usize..][..usize::from(access.bytes * access.count)].chunks_mut(access.bytes.into())
    }
}

fn read(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte))
}

fn write(bytes: &mut [u8], word: u32) {
    bytes.copy_from_slice(&word.to_le_bytes()[..bytes.len()]);
}
