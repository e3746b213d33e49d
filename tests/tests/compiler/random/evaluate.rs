//! Runs a random program for one invocation, with no help from the compiler.

use super::program::*;

struct Invocation<'a> {
    id: u32,
    inputs: &'a [u32],
    push: &'a [u32],
    cells: &'a mut [u32],
    variables: Vec<u32>,
    arrays: [Vec<u32>; 2],
    counters: Vec<u32>,
    flag: bool,
}

/// Why statements stopped early.
enum Jump {
    Break,
    Continue,
    Return,
}

/// Returns the invocation's result.
pub fn evaluate(program: &Program, id: u32, inputs: &[u32], push: &[u32], cells: &mut [u32]) -> u32 {
    let variables =
        (0..program.variables).map(|index| inputs[(index + id as usize * (1 - index % 2)) % INPUTS]).collect();
    let arrays = ARRAY_LENGTHS.map(|length| (0..length as u32).collect());
    let mut it = Invocation { id, inputs, push, cells, variables, arrays, counters: Vec::new(), flag: false };
    _ = it.run(&program.body);
    let all = it.variables.iter().chain(it.arrays.iter().flatten());
    let hash = all.fold(0u32, |hash, &word| hash.wrapping_mul(31).wrapping_add(word));
    if it.flag { hash } else { !hash }
}

impl Invocation<'_> {
    fn run(&mut self, statements: &[Statement]) -> Result<(), Jump> {
        statements.iter().try_for_each(|statement| self.step(statement))
    }

    fn step(&mut self, statement: &Statement) -> Result<(), Jump> {
        match statement {
            Statement::Assign(index, value) => self.variables[*index] = self.value(value),
            Statement::SetFlag(value) => self.flag = self.holds(value),
            Statement::SetElement(array, index, value) => {
                let index = self.index(index, ARRAY_LENGTHS[*array]);
                self.arrays[*array][index] = self.value(value);
            }
            Statement::SetCell(index, value) => self.cells[self.index(index, CELLS)] = self.value(value),
            Statement::If(condition, then, otherwise) => {
                self.run(if self.holds(condition) { then } else { otherwise })?
            }
            Statement::Loop { depth, count, body } => {
                for counter in 0..self.value(count) {
                    self.counters.truncate(*depth);
                    self.counters.push(counter);
                    match self.run(body) {
                        Ok(()) | Err(Jump::Continue) => {}
                        Err(Jump::Break) => break,
                        Err(jump) => return Err(jump),
                    }
                }
            }
            Statement::Switch(selector, cases) => {
                let first = self.index(selector, 4).min(cases.len() - 1);
                match cases[first..].iter().try_for_each(|case| self.run(case)) {
                    Ok(()) | Err(Jump::Break) => {}
                    Err(jump) => return Err(jump),
                }
            }
            Statement::Break => return Err(Jump::Break),
            Statement::Continue => return Err(Jump::Continue),
            Statement::Return => return Err(Jump::Return),
        }
        Ok(())
    }

    fn index(&self, index: &Expression, length: usize) -> usize {
        self.value(index) as usize % length
    }

    fn value(&self, expression: &Expression) -> u32 {
        match expression {
            Expression::Constant(value) => *value,
            Expression::Variable(index) => self.variables[*index],
            Expression::Invocation => self.id,
            Expression::Push(index) => self.push[*index],
            Expression::Counter(depth) => self.counters[*depth],
            Expression::Element(array, index) => self.arrays[*array][self.index(index, ARRAY_LENGTHS[*array])],
            Expression::Cell(index) => self.cells[self.index(index, CELLS)],
            Expression::Input(index) => self.inputs[self.index(index, INPUTS)],
            Expression::Binary(operator, operands) => operator.1(self.value(&operands[0]), self.value(&operands[1])),
            Expression::Choice(choice) => self.value(if self.holds(&choice.0) { &choice.1 } else { &choice.2 }),
        }
    }

    fn holds(&self, condition: &Condition) -> bool {
        match condition {
            Condition::Compare(operator, [a, b]) => operator.1(self.value(a), self.value(b)) != 0,
            Condition::Not(inner) => !self.holds(inner),
            Condition::And(both) => both.iter().all(|it| self.holds(it)),
            Condition::Or(either) => either.iter().any(|it| self.holds(it)),
            Condition::Flag => self.flag,
        }
    }
}
