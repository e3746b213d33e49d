//! Finds each local array a home: registers, constant data or scratch memory.
//!
//! An index that is out of range picks some word of the same array.

use crate::rebuild::{Plan, Rebuild};
use crate::survey::Survey;
use crate::{Lowered, Settings};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use triskel_ir::{Access, Builder, Local, Op, PathData, Shader, Space, Step, Type, Value, Variable};

/// What is done to an array.
#[derive(Clone, Default)]
struct Uses {
    loaded: bool,
    /// The most words that one access chooses between.
    choices: u32,
    /// Whether some word may hold anything but one constant.
    varies: bool,
    constants: FxHashMap<u32, u32>,
}

enum Home {
    /// Nothing reads the array.
    Nowhere,
    /// A variable for each word that is touched.
    Registers(FxHashMap<u32, Variable>),
    /// The words that are stored, and where the constant data has them too.
    Table(FxHashMap<u32, u32>, Option<u32>),
    Scratch(u32),
}

/// The words that an access may touch.
struct Place {
    first: u32,
    /// The steps whose indices are not constant.
    steps: SmallVec<[(Step, Value); 2]>,
}

pub fn run(shader: &Shader, survey: &Survey, settings: &Settings) -> Option<Shader> {
    if shader.locals.is_empty() {
        return None;
    }
    let plan = Plan::default();
    let mut rebuild = Rebuild::new(shader, survey, &plan);
    let arrays = find_uses(shader, survey).into_iter();
    let mut homes: PrimaryMap<Local, Home> =
        arrays.map(|(local, uses)| Home::choose(&mut rebuild.b, uses, shader.locals[local], settings)).collect();
    Some(rebuild.run(&mut |Rebuild { b, .. }, old, args| {
        let (Op::LoadLocal(path) | Op::StoreLocal(path)) = shader.op(old) else { return Lowered::Keep };
        let path = &shader.paths[path];
        let place = Place::of(b.shader(), path, args);
        match args.get(path.steps.len()) {
            None => Lowered::Value(homes[path.local].load(b, &place)),
            Some(&word) => {
                homes[path.local].store(b, &place, word);
                Lowered::Gone
            }
        }
    }))
}

fn find_uses(shader: &Shader, survey: &Survey) -> PrimaryMap<Local, Uses> {
    let mut arrays: PrimaryMap<Local, Uses> = vec![Uses::default(); shader.locals.len()].into();
    for &value in shader.order.iter().filter(|&&value| survey.is_live(value)) {
        let (Op::LoadLocal(path) | Op::StoreLocal(path)) = shader.op(value) else { continue };
        let (path, args) = (&shader.paths[path], shader.args(value));
        let (uses, place) = (&mut arrays[path.local], Place::of(shader, path, args));
        uses.choices = uses.choices.max(place.choices());
        match args.get(path.steps.len()).map(|&word| shader.op(word)) {
            None => uses.loaded = true,
            Some(Op::Undef) => {}
            Some(Op::Const(bits)) if place.steps.is_empty() && !uses.varies => {
                uses.varies = *uses.constants.entry(place.first).or_insert(bits) != bits;
            }
            Some(_) => uses.varies = true,
        }
    }
    arrays
}

impl Home {
    fn choose(b: &mut Builder, uses: Uses, words: u32, settings: &Settings) -> Home {
        let interface = b.interface_mut();
        match (uses.varies, uses.choices <= settings.indexing_threshold.max(1)) {
            _ if !uses.loaded => Home::Nowhere,
            (true, true) => Home::Registers(FxHashMap::default()),
            (true, false) => {
                let start = interface.scratch_bytes;
                interface.scratch_bytes = start.saturating_add(words.saturating_mul(4));
                Home::Scratch(start)
            }
            (false, true) => Home::Table(uses.constants, None),
            (false, false) => {
                let data = &mut interface.constant_data;
                let start = data.len().next_multiple_of(4);
                data.resize(start, 0);
                data.extend((0..words).map(|word| uses.constants.get(&word).copied().unwrap_or(0)));
                Home::Table(uses.constants, Some(4 * start as u32))
            }
        }
    }

    fn load(&mut self, b: &mut Builder, place: &Place) -> Value {
        let (space, start) = match self {
            Home::Nowhere => return b.undef(Type::Word),
            Home::Registers(variables) => return place.search(b, |b, word| read(b, variables, word).1),
            Home::Table(_, Some(start)) if !place.steps.is_empty() => (Space::Constant, *start),
            Home::Table(words, _) => {
                return place.search(b, |b, word| b.constant(words.get(&word).map_or(0, |&bits| bits)));
            }
            Home::Scratch(start) => (Space::Scratch, *start),
        };
        let address = place.address(b, start);
        b.emit(Op::Load(Access::word(space)), Type::Word, &address)
    }

    fn store(&mut self, b: &mut Builder, place: &Place, value: Value) {
        match self {
            Home::Nowhere | Home::Table(..) => {}
            Home::Registers(variables) if place.steps.is_empty() => {
                let variable = variable(b, variables, place.first);
                b.set(variable, value);
            }
            Home::Registers(variables) => {
                for choice in 0..place.choices() {
                    let (variable, old) = read(b, variables, place.word(choice));
                    let hit = place.is_chosen(b, choice);
                    let new = b.select(hit, value, old);
                    b.set(variable, new);
                }
            }
            Home::Scratch(start) => {
                let [base, offset] = place.address(b, *start);
                b.emit(Op::Store(Access::word(Space::Scratch)), Type::Void, &[base, offset, value]);
            }
        }
    }
}

fn variable(b: &mut Builder, variables: &mut FxHashMap<u32, Variable>, word: u32) -> Variable {
    *variables.entry(word).or_insert_with(|| b.variable(Type::Word))
}

fn read(b: &mut Builder, variables: &mut FxHashMap<u32, Variable>, word: u32) -> (Variable, Value) {
    let variable = variable(b, variables, word);
    (variable, b.get(variable))
}

impl Place {
    fn of(shader: &Shader, path: &PathData, indices: &[Value]) -> Place {
        let mut place = Place { first: path.offset, steps: SmallVec::new() };
        for (&step, &index) in path.steps.iter().zip(indices) {
            match shader.op(index) {
                Op::Const(index) => place.first += step.stride * index.min(step.length - 1),
                Op::Undef => {}
                _ => place.steps.push((step, index)),
            }
        }
        place
    }

    fn choices(&self) -> u32 {
        self.steps.iter().fold(1, |choices, (step, _)| choices.saturating_mul(step.length))
    }

    /// Each step with its index and what that is in the numbered choice, in which the first step changes fastest.
    fn digits(&self, mut choice: u32) -> impl Iterator<Item = (Step, Value, u32)> {
        self.steps.iter().map(move |&(step, index)| {
            let digit = choice % step.length;
            choice /= step.length;
            (step, index, digit)
        })
    }

    fn word(&self, choice: u32) -> u32 {
        self.first + self.digits(choice).map(|(step, _, digit)| step.stride * digit).sum::<u32>()
    }

    fn is_chosen(&self, b: &mut Builder, choice: u32) -> Value {
        self.digits(choice).fold(b.boolean(true), |chosen, (_, index, digit)| {
            let equal = b.ieq(index, digit);
            b.band(chosen, equal)
        })
    }

    /// A binary search: each bit of an index halves the candidates.
    fn search(&self, b: &mut Builder, mut read: impl FnMut(&mut Builder, u32) -> Value) -> Value {
        let mut words: SmallVec<[Value; 8]> = (0..self.choices()).map(|choice| read(b, self.word(choice))).collect();
        for &(step, index) in &self.steps {
            let (mut length, mut bit) = (step.length as usize, 1u32);
            while length > 1 {
                let masked = b.and(index, bit);
                let set = b.ine(masked, 0);
                let pairs = words.chunks(length).flat_map(|row| row.chunks(2));
                words = pairs.map(|pair| b.select(set, pair[pair.len() - 1], pair[0])).collect();
                (length, bit) = (length.div_ceil(2), bit << 1);
            }
        }
        words[0]
    }

    fn address(&self, b: &mut Builder, start: u32) -> [Value; 2] {
        let mut offset = b.constant(start.wrapping_add(self.first.wrapping_mul(4)));
        for &(step, index) in &self.steps {
            let index = b.umin(index, step.length - 1);
            let bytes = b.imul(index, step.stride.wrapping_mul(4));
            offset = b.iadd(bytes, offset);
        }
        [b.constant(0), offset]
    }
}
