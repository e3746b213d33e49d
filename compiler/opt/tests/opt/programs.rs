//! Random programs give the same results whether their variables live in memory, in SSA, or are optimised.

use crate::Plain;
use crate::interpreter::{self, Memory};
use rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};
use triskel_ir::*;
use triskel_opt::{Settings, optimize};

const INVOCATIONS: u32 = 3;
/// Each invocation has this many bytes of each writable memory to itself.
const OWN_BYTES: u32 = 128;
const WORDS: usize = 5;
const BOOLEANS: usize = 2;

#[test]
fn optimising_keeps_results() {
    for seed in 0..10_000 {
        let mut rng = SmallRng::seed_from_u64(seed);
        let settings = Settings {
            unroll: rng.random_bool(0.7),
            indexing_threshold: rng.random_range(0..10),
            speculation: rng.random_range(0..64),
            ..Settings::default()
        };
        let mut bytes = || (0..INVOCATIONS * OWN_BYTES).map(|_| rng.random()).collect::<Vec<u8>>();
        let start = Memory { buffers: vec![bytes(), bytes(), bytes()], push: bytes(), shared: bytes() };
        let results = |shader: &Shader| {
            let mut memory = start.clone();
            shader.validate().unwrap_or_else(|error| panic!("seed {seed}: {error}\n{shader:#}"));
            interpreter::run(shader, &mut memory);
            memory.buffers
        };
        let expected = results(&Generator::program(seed, true));
        let built = Generator::program(seed, false);
        assert!(results(&built) == expected, "seed {seed} is built wrongly:\n{built}");
        let (optimised, _) = optimize(&built, &settings, &mut Plain);
        assert!(results(&optimised) == expected, "seed {seed}:\n{built}\nis optimised wrongly:\n{optimised}");
    }
}

#[test]
fn text_round_trips() {
    for seed in 0..100 {
        let text = Generator::program(seed, false).to_string();
        assert_eq!(text.parse::<Shader>().unwrap().to_string(), text);
    }
}

#[derive(Clone, Copy)]
enum Slot {
    Variable(Variable),
    /// The builder cannot see through memory, so it makes no phis and folds little.
    Memory(Value, Type),
}

struct Generator {
    b: Builder,
    rng: SmallRng,
    in_memory: bool,
    words: Vec<Slot>,
    booleans: Vec<Slot>,
    /// The counters of the loops around.
    counters: Vec<Slot>,
    /// The places that a statement may jump to.
    labels: Vec<Label>,
    paths: Vec<(Path, Vec<Step>)>,
    table: Path,
}

impl Generator {
    fn program(seed: u64, in_memory: bool) -> Shader {
        let mut b = Builder::new();
        let interface = b.interface_mut();
        (interface.workgroup_size, interface.shared_bytes) = ([INVOCATIONS, 1, 1], INVOCATIONS * OWN_BYTES);
        for binding in 0..3 {
            interface.resources.push(Binding { set: 0, binding, kind: ResourceKind::StorageBuffer, count: 1 });
        }
        let mut rng = SmallRng::seed_from_u64(!seed);
        let table = array(&mut b, 5, |b| b.constant(rng.random()));
        let table = b.path(PathData { local: table, offset: 0, steps: [Step { stride: 1, length: 5 }][..].into() });
        let (words, booleans, counters, labels, paths) = Default::default();
        let mut generator = Generator { b, rng, in_memory, words, booleans, counters, labels, paths, table };
        generator.declare();
        generator.scope(4);
        generator.write_results();
        generator.b.finish()
    }

    fn declare(&mut self) {
        for _ in 0..WORDS {
            let word = if self.rng.random_bool(0.7) { self.load() } else { self.constant() };
            let slot = self.slot(word);
            self.words.push(slot);
        }
        for _ in 0..BOOLEANS {
            let holds = self.b.boolean(self.rng.random());
            let slot = self.slot(holds);
            self.booleans.push(slot);
        }
        let step = |stride, length| Step { stride, length };
        for steps in [vec![step(2, 3)], vec![step(3, 2), step(1, 3)]] {
            let local = array(&mut self.b, 6, |b| b.constant(self.rng.random()));
            self.paths.push((self.b.path(PathData { local, offset: 0, steps: steps[..].into() }), steps));
        }
    }

    fn write_results(&mut self) {
        for index in 0..WORDS - 1 {
            let word = self.get(self.words[index]);
            let (base, offset) = (self.buffer(2), self.own(4 * index as u32));
            self.b.emit(Op::Store(Access::word(Space::Storage)), Type::Void, &[base, offset, word]);
        }
    }

    fn slot(&mut self, first: Value) -> Slot {
        let ty = self.b.shader().ty(first);
        let offset = self.b.shader().interface.scratch_bytes;
        let slot = if self.in_memory {
            self.b.interface_mut().scratch_bytes += 4;
            Slot::Memory(self.b.constant(offset), ty)
        } else {
            Slot::Variable(self.b.variable(ty))
        };
        self.set(slot, first);
        slot
    }

    fn set(&mut self, slot: Slot, value: Value) {
        match slot {
            Slot::Variable(variable) => self.b.set(variable, value),
            Slot::Memory(offset, ty) => {
                let word = if ty == Type::Bool { self.b.select(value, 1, 0) } else { value };
                self.b.emit(Op::Store(Access::word(Space::Scratch)), Type::Void, &[offset, offset, word]);
            }
        }
    }

    fn get(&mut self, slot: Slot) -> Value {
        match slot {
            Slot::Variable(variable) => self.b.get(variable),
            Slot::Memory(offset, ty) => {
                let word = self.b.emit(Op::Load(Access::word(Space::Scratch)), Type::Word, &[offset, offset]);
                if ty == Type::Bool { self.b.ine(word, 0) } else { word }
            }
        }
    }

    /// Statements that may jump to their end.
    fn scope(&mut self, depth: u32) {
        let end = self.b.label();
        self.labels.push(end);
        (0..self.rng.random_range(0..3 + depth)).for_each(|_| self.statement(depth));
        self.labels.pop();
        self.b.bind(end);
    }

    fn statement(&mut self, depth: u32) {
        match self.rng.random_range(0..if depth == 0 { 10 } else { 16 }) {
            0..4 => {
                let (slot, word) = (*self.words.choose(&mut self.rng).unwrap(), self.word(2));
                self.set(slot, word);
            }
            4 => {
                let slot = *self.booleans.choose(&mut self.rng).unwrap();
                let holds = if self.rng.random() { self.b.boolean(self.rng.random()) } else { self.condition() };
                self.set(slot, holds);
            }
            5 | 6 => (0..self.rng.random_range(1..4)).for_each(|_| self.store()),
            7 => {
                let (path, mut args) = self.element();
                args.push(self.word(1));
                self.b.emit(Op::StoreLocal(path), Type::Void, &args);
            }
            8 => {
                let target = *self.labels.choose(&mut self.rng).unwrap();
                self.leave_early(target);
            }
            9 if self.rng.random_bool(0.3) => self.b.jump(self.labels[self.labels.len().saturating_sub(2)]),
            9 => {}
            10..14 => self.conditional(depth - 1),
            _ => self.counted_loop(depth - 1),
        }
    }

    fn leave_early(&mut self, target: Label) {
        let (condition, stay) = (self.condition(), self.b.label());
        self.b.branch(condition, target, stay);
        self.b.bind(stay);
    }

    fn conditional(&mut self, depth: u32) {
        let [then, otherwise, end] = [(); 3].map(|()| self.b.label());
        let condition = self.condition();
        self.b.branch(condition, then, otherwise);
        self.b.bind(then);
        self.scope(depth);
        self.b.jump(end);
        self.b.bind(otherwise);
        if self.rng.random() {
            self.scope(depth);
        }
        self.b.bind(end);
    }

    fn counted_loop(&mut self, depth: u32) {
        let [first, limit] = [3, 6].map(|most| match self.rng.random_bool(0.7) {
            true => self.b.constant(self.rng.random_range(0..most)),
            false => self.below(most),
        });
        let (counter, end) = (self.slot(first), self.b.label());
        let (tests_first, step) = (self.rng.random_bool(0.7), self.rng.random_range(1..3));
        let compare = *[Alu::ULt, Alu::SLt].choose(&mut self.rng).unwrap();
        let test = |this: &mut Generator, go_on: Label| {
            let count = this.get(counter);
            let more = this.b.alu(compare, &[count, limit]);
            this.b.branch(more, go_on, end);
        };
        let (header, body) = (self.b.begin_loop(LoopHint::None), self.b.label());
        if tests_first {
            test(self, body);
            self.b.bind(body);
        }
        self.counters.push(counter);
        self.labels.push(end);
        if self.rng.random_bool(0.3) {
            self.leave_early(end);
        }
        self.scope(depth);
        let count = self.get(counter);
        let next = self.b.iadd(count, step);
        self.set(counter, next);
        if tests_first && self.rng.random_bool(0.2) {
            let (condition, rest) = (self.condition(), self.b.label());
            self.b.branch(condition, header, rest);
            self.b.bind(rest);
            self.scope(0);
        }
        if tests_first {
            self.b.jump(header)
        } else {
            test(self, header)
        }
        self.b.end_loop(header);
        self.labels.pop();
        self.counters.pop();
        self.b.bind(end);
    }

    fn constant(&mut self) -> Value {
        let bits = if self.rng.random_bool(0.8) { self.rng.random_range(0..9) } else { self.rng.random() };
        self.b.constant(bits)
    }

    fn word(&mut self, depth: u32) -> Value {
        use Alu::*;
        let slots = if self.rng.random() || self.counters.is_empty() { &self.words } else { &self.counters };
        let slot = *slots.choose(&mut self.rng).unwrap();
        match self.rng.random_range(0..if depth == 0 { 3 } else { 12 }) {
            0 => self.constant(),
            1 | 2 => self.get(slot),
            3 | 4 => self.load(),
            5 => {
                let (path, indices) =
                    if self.rng.random() { self.element() } else { (self.table, vec![self.below(5)]) };
                self.b.emit(Op::LoadLocal(path), Type::Word, &indices)
            }
            _ => {
                let ops = [IAdd, IAdd, ISub, IMul, And, Or, Xor, Shl, UShr, SShr, UMin, SMax];
                let args = [self.word(depth - 1), self.word(depth - 1)];
                self.b.alu(*ops.choose(&mut self.rng).unwrap(), &args)
            }
        }
    }

    fn condition(&mut self) -> Value {
        let slot = *self.booleans.choose(&mut self.rng).unwrap();
        if self.rng.random_bool(0.3) {
            return self.get(slot);
        }
        let args = [self.word(0), self.word(1)];
        self.b.alu(*[Alu::ULt, Alu::SGe, Alu::INe].choose(&mut self.rng).unwrap(), &args)
    }

    fn below(&mut self, limit: u32) -> Value {
        let word = self.word(0);
        self.b.urem(word, limit)
    }

    fn element(&mut self) -> (Path, Vec<Value>) {
        let (path, steps) = self.paths.choose(&mut self.rng).unwrap().clone();
        (path, steps.iter().map(|step| self.below(step.length)).collect())
    }

    fn buffer(&mut self, index: u32) -> Value {
        let element = self.b.constant(0);
        self.b.emit(Op::Descriptor(Resource::from_u32(index)), Type::Descriptor, &[element])
    }

    fn own(&mut self, offset: impl Operand) -> Value {
        let index = self.b.emit(Op::Builtin(Builtin::LocalInvocationIndex), Type::Word, &[]);
        let start = self.b.imul(index, OWN_BYTES);
        self.b.iadd(start, offset)
    }

    /// Few enough different places that accesses often touch or overlap.
    fn place(&mut self, spaces: &[(Space, u32)]) -> (Access, Vec<Value>) {
        let (space, buffer) = *spaces.choose(&mut self.rng).unwrap();
        let (bytes, count) = *[(4, 1), (4, 1), (4, 1), (4, 2), (4, 4), (2, 1), (1, 1)].choose(&mut self.rng).unwrap();
        let mut access = Access { bytes, count, align: bytes, ..Access::word(space) };
        access.flags.set(AccessFlags::READ_ONLY, buffer == 1);
        let base = if space == Space::Storage { self.buffer(buffer) } else { self.b.constant(0) };
        let constant = u32::from(bytes) * self.rng.random_range(0..6);
        let mut offset = self.own(constant);
        if !self.words.is_empty() && self.rng.random_bool(0.3) {
            let index = self.below(4);
            let scaled = self.b.shl(index, self.rng.random_range(2..5));
            offset = self.b.iadd(offset, scaled);
        }
        (access, vec![base, offset])
    }

    fn load(&mut self) -> Value {
        let (access, args) =
            self.place(&[(Space::Storage, 0), (Space::Storage, 1), (Space::Shared, 0), (Space::Push, 1)]);
        let loaded = self.b.emit(Op::Load(access), access.result_type(), &args);
        if access.count == 1 { loaded } else { self.b.extract(loaded, self.rng.random_range(0..access.count)) }
    }

    fn store(&mut self) {
        let (access, mut args) = self.place(&[(Space::Storage, 0), (Space::Shared, 0)]);
        args.extend((0..access.count).map(|_| self.word(0)));
        if (access.bytes, access.count) == (4, 1) && self.rng.random_bool(0.1) {
            self.b.emit(Op::Atomic(Atomic::Add, access.space), Type::Word, &args);
        } else {
            self.b.emit(Op::Store(access), Type::Void, &args);
        }
    }
}

fn array(b: &mut Builder, words: u32, mut word: impl FnMut(&mut Builder) -> Value) -> Local {
    let local = b.local(words);
    for offset in 0..words {
        let (path, word) = (b.path(PathData { local, offset, steps: Default::default() }), word(b));
        b.emit(Op::StoreLocal(path), Type::Void, &[word]);
    }
    local
}
