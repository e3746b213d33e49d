//! Rebuilds a shader into what a target accepts.

#![forbid(unsafe_code)]

pub mod expand;

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;
use triskel_ir::*;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub unroll: bool,
    pub hoist: bool,
    pub indexing_threshold: u32,
    pub max_unroll: u32,
}

pub enum Lowered {
    Keep,
    Value(Value),
    Tuple(SmallVec<[Value; 4]>),
    Gone,
}

pub trait Lowering {
    fn lower(&mut self, b: &mut Builder, op: Op, ty: Type, args: &[Value], used: u32) -> Lowered;
    fn can_merge(&self, merged: Access, store: bool) -> bool;
}

pub struct Applied {
    pub unrolled: bool,
    pub hoisted: bool,
}

type Words = SmallVec<[Value; 4]>;

pub fn optimize(shader: &Shader, _: &Settings, lowering: &mut dyn Lowering) -> (Shader, Applied) {
    let mut b = Builder::new();
    *b.interface_mut() = shader.interface.clone();
    let scratch = &mut b.interface_mut().scratch_bytes;
    let starts: Vec<u32> =
        shader.locals.values().map(|words| std::mem::replace(scratch, *scratch + 4 * words)).collect();
    let mut labels: Vec<Label> = shader.blocks.keys().map(|_| b.label()).collect();
    let mut phis = SecondaryMap::<Value, Option<Variable>>::new();
    shader.blocks.values().flat_map(|data| &data.phis).for_each(|&phi| phis[phi] = Some(b.variable(shader.ty(phi))));
    let mut values = SecondaryMap::<Value, Words>::new();
    let get = |b: &mut Builder, values: &SecondaryMap<Value, Words>, old: Value| match shader.op(old) {
        op if op.floats() => b.emit(op, shader.ty(old), &[]),
        _ => values[old].first().copied().unwrap_or_else(|| b.undef(shader.ty(old))),
    };
    for (block, data) in &shader.blocks {
        b.bind(labels[block.index()]);
        if shader.latch(block).is_some() {
            labels[block.index()] = b.begin_loop(data.hint);
        }
        data.phis.iter().for_each(|&phi| values[phi] = phis[phi].map(|variable| b.get(variable)).into_iter().collect());
        for &old in if b.reachable() { shader.body(block) } else { &[] } {
            let mut args: SmallVec<[Value; 8]> =
                shader.args(old).iter().map(|&arg| get(&mut b, &values, arg)).collect();
            b.set_exact(shader.insts[old].exact);
            let op = match shader.op(old) {
                Op::Extract(index) => {
                    values[old] = values[shader.args(old)[0]].get(usize::from(index)).copied().into_iter().collect();
                    continue;
                }
                op @ (Op::LoadLocal(path) | Op::StoreLocal(path)) => {
                    let path = &shader.paths[path];
                    let mut offset = b.constant(0);
                    for (step, index) in path.steps.iter().zip(args.drain(..path.steps.len())) {
                        let index = b.umin(index, step.length - 1);
                        let bytes = b.imul(index, 4 * step.stride);
                        offset = b.iadd(offset, bytes);
                    }
                    args.insert_many(0, [b.constant(0), b.iadd(offset, starts[path.local.index()] + 4 * path.offset)]);
                    let access = Access::word(Space::Scratch);
                    if matches!(op, Op::LoadLocal(_)) { Op::Load(access) } else { Op::Store(access) }
                }
                op => op,
            };
            values[old] = match op {
                Op::Load(access) | Op::Store(access) if !lowering.can_merge(access, args.len() > 2) => {
                    let word = Access { count: 1, align: 4, misalignment: 0, ..access };
                    let (op, ty) =
                        if args.len() > 2 { (Op::Store(word), Type::Void) } else { (Op::Load(word), Type::Word) };
                    let mut each = |index: usize| {
                        let place = [args[0], b.iadd(args[1], 4 * index as u32)];
                        let args: Words = place.into_iter().chain(args.get(2 + index).copied()).collect();
                        lower(&mut b, lowering, op, ty, &args)
                    };
                    (0..usize::from(access.count)).flat_map(&mut each).collect()
                }
                op => lower(&mut b, lowering, op, shader.ty(old), &args),
            };
        }
        for &target in data.exit.targets() {
            let edge =
                shader.blocks[target].predecessors.binary_search(&block).expect("an edge is listed at both ends");
            for &phi in &shader.blocks[target].phis {
                let value = get(&mut b, &values, shader.args(phi)[edge]);
                b.set(phis[phi].expect("every phi has a variable"), value);
            }
        }
        match data.exit {
            Exit::Jump(target) => b.jump(labels[target.index()]),
            Exit::Branch(condition, targets) => {
                let condition = get(&mut b, &values, condition);
                b.branch(condition, labels[targets[0].index()], labels[targets[1].index()]);
            }
            Exit::Return => {}
        }
        data.exit
            .targets()
            .iter()
            .filter(|&&target| target <= block)
            .for_each(|header| b.end_loop(labels[header.index()]));
    }
    (b.finish(), Applied { unrolled: false, hoisted: false })
}

fn lower(b: &mut Builder, lowering: &mut dyn Lowering, op: Op, ty: Type, args: &[Value]) -> Words {
    match lowering.lower(b, op, ty, args, 15) {
        Lowered::Value(value) => [value].into_iter().collect(),
        Lowered::Tuple(words) => words,
        Lowered::Gone => Words::new(),
        Lowered::Keep => {
            let value = b.emit(op, ty, args);
            if ty == Type::Tuple {
                (0..4).map(|index| b.extract(value, index)).collect()
            } else {
                [value].into_iter().collect()
            }
        }
    }
}
