//! A small language of unsigned arithmetic and structured control flow, and its GLSL.

use std::fmt::{self, Display};

pub const ARRAY_LENGTHS: [usize; 2] = [4, 13];
/// The words of the `cells` buffer that each invocation has to itself.
pub const CELLS: usize = 8;
pub const INPUTS: usize = 64;
pub const PUSH_WORDS: usize = 4;

pub struct Program {
    pub workgroup_size: u32,
    pub variables: usize,
    pub body: Vec<Statement>,
}

/// Every index is taken modulo its array's length.
pub enum Expression {
    Constant(u32),
    Variable(usize),
    Invocation,
    Push(usize),
    /// Of the loop at this depth.
    Counter(usize),
    Element(usize, Box<Expression>),
    Cell(Box<Expression>),
    Input(Box<Expression>),
    Binary(&'static Operator, Box<[Expression; 2]>),
    Choice(Box<(Condition, Expression, Expression)>),
}

pub enum Condition {
    Compare(&'static Operator, [Expression; 2]),
    Not(Box<Condition>),
    And(Box<[Condition; 2]>),
    Or(Box<[Condition; 2]>),
    /// The one boolean variable.
    Flag,
}

pub enum Statement {
    Assign(usize, Expression),
    SetFlag(Condition),
    SetElement(usize, Expression, Expression),
    SetCell(Expression, Expression),
    If(Condition, Vec<Statement>, Vec<Statement>),
    Loop {
        depth: usize,
        count: Expression,
        body: Vec<Statement>,
    },
    /// On a value modulo 4. The cases fall through unless they break, and the last is the default.
    Switch(Expression, Vec<Vec<Statement>>),
    Break,
    Continue,
    Return,
}

/// GLSL with `A` and `B` for the operands, and the same in Rust.
pub struct Operator(pub &'static str, pub fn(u32, u32) -> u32);

pub static ARITHMETIC: [Operator; 18] = [
    Operator("(A + B)", u32::wrapping_add),
    Operator("(A - B)", u32::wrapping_sub),
    Operator("(A * B)", u32::wrapping_mul),
    Operator("(A ^ B)", |a, b| a ^ b),
    Operator("(A | B)", |a, b| a | b),
    Operator("(A & B)", |a, b| a & b),
    Operator("(A << (B & 31u))", |a, b| a << (b & 31)),
    Operator("(A >> (B & 31u))", |a, b| a >> (b & 31)),
    Operator("uint(int(A) >> (B & 31u))", |a, b| (a as i32 >> (b & 31)) as u32),
    Operator("(A / (B | 1u))", |a, b| a / (b | 1)),
    Operator("(A % (B | 1u))", |a, b| a % (b | 1)),
    Operator("min(A, B)", u32::min),
    Operator("uint(max(int(A), int(B)))", |a, b| (a as i32).max(b as i32) as u32),
    Operator("(uint(bitCount(A)) + ~B)", |a, b| a.count_ones().wrapping_add(!b)),
    Operator("bitfieldExtract(A, int(B & 15u), 9)", |a, b| a >> (b & 15) & 511),
    Operator("(uint(findMSB(A)) + B)", |a, b| a.checked_ilog2().unwrap_or(u32::MAX).wrapping_add(b)),
    // Floats stay small integers, so that every result is exact.
    Operator("uint(float(A & 1023u) * float(B & 255u) + 3.0)", |a, b| (a & 1023) * (b & 255) + 3),
    Operator("uint(abs(float(A & 4095u) - float(B & 4095u)))", |a, b| (a & 4095).abs_diff(b & 4095)),
];

pub static COMPARISONS: [Operator; 7] = [
    Operator("(A < B)", |a, b| (a < b).into()),
    Operator("(A >= B)", |a, b| (a >= b).into()),
    Operator("(int(A) <= int(B))", |a, b| (a as i32 <= b as i32).into()),
    Operator("((A & 3u) == (B & 3u))", |a, b| (a & 3 == b & 3).into()),
    Operator("(((A + B) & 2u) != 0u)", |a, b| (a.wrapping_add(b) & 2 != 0).into()),
    Operator("(float(A & 7u) > float(B & 7u))", |a, b| (a & 7 > b & 7).into()),
    Operator("(float(A & 7u) <= float(B & 3u))", |a, b| (a & 7 <= b & 3).into()),
];

impl Operator {
    fn write(&self, f: &mut fmt::Formatter, [a, b]: &[Expression; 2]) -> fmt::Result {
        let (before, rest) = self.0.split_once('A').unwrap();
        let (between, after) = rest.rsplit_once('B').unwrap();
        write!(f, "{before}{a}{between}{b}{after}")
    }
}

impl Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Expression::Constant(value) => write!(f, "{value}u"),
            Expression::Variable(index) => write!(f, "v{index}"),
            Expression::Invocation => write!(f, "id"),
            Expression::Push(index) => write!(f, "push[{index}]"),
            Expression::Counter(depth) => write!(f, "i{depth}"),
            Expression::Element(array, index) => write!(f, "a{array}[{index} % {}u]", ARRAY_LENGTHS[*array]),
            Expression::Cell(index) => write!(f, "cells[id][{index} % {CELLS}u]"),
            Expression::Input(index) => write!(f, "inputs[{index} % {INPUTS}u]"),
            Expression::Binary(operator, operands) => operator.write(f, operands),
            Expression::Choice(choice) => write!(f, "({} ? {} : {})", choice.0, choice.1, choice.2),
        }
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Condition::Compare(operator, operands) => operator.write(f, operands),
            Condition::Not(inner) => write!(f, "!{inner}"),
            Condition::And(both) => write!(f, "({} && {})", both[0], both[1]),
            Condition::Or(either) => write!(f, "({} || {})", either[0], either[1]),
            Condition::Flag => write!(f, "flag"),
        }
    }
}

fn lines(statements: &[Statement]) -> String {
    statements.iter().map(|statement| format!("{statement}\n")).collect()
}

impl Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Statement::Assign(index, value) => write!(f, "v{index} = {value};"),
            Statement::SetFlag(value) => write!(f, "flag = {value};"),
            Statement::SetElement(array, index, value) => {
                write!(f, "a{array}[{index} % {}u] = {value};", ARRAY_LENGTHS[*array])
            }
            Statement::SetCell(index, value) => write!(f, "cells[id][{index} % {CELLS}u] = {value};"),
            Statement::If(condition, then, otherwise) => {
                write!(f, "if ({condition}) {{\n{}}} else {{\n{}}}", lines(then), lines(otherwise))
            }
            Statement::Loop { depth: d, count, body } => {
                write!(f, "for (uint n{d} = {count}, i{d} = 0u; i{d} < n{d}; i{d}++) {{\n{}}}", lines(body))
            }
            Statement::Switch(selector, cases) => {
                writeln!(f, "switch ({selector} % 4u) {{")?;
                for (index, case) in cases.iter().enumerate() {
                    let label = if index + 1 == cases.len() { "default".into() } else { format!("case {index}u") };
                    writeln!(f, "{label}: {{\n{}}}", lines(case))?;
                }
                write!(f, "break;\n}}")
            }
            Statement::Break => write!(f, "break;"),
            Statement::Continue => write!(f, "continue;"),
            Statement::Return => write!(f, "return;"),
        }
    }
}

impl Display for Program {
    /// Odd variables start the same in all invocations. The result is a hash of all variables and arrays.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "layout(local_size_x = {}) in;", self.workgroup_size)?;
        writeln!(f, "layout(binding = 0) readonly buffer Inputs {{ uint inputs[]; }};")?;
        writeln!(f, "layout(binding = 1) buffer Cells {{ uint cells[][{CELLS}]; }};")?;
        writeln!(f, "layout(binding = 2) writeonly buffer Results {{ uint results[]; }};")?;
        writeln!(f, "layout(push_constant) uniform Push {{ uint push[{PUSH_WORDS}]; }};")?;
        writeln!(f, "uint id, a0[{}], a1[{}]; bool flag;", ARRAY_LENGTHS[0], ARRAY_LENGTHS[1])?;
        (0..self.variables).try_for_each(|index| writeln!(f, "uint v{index};"))?;
        writeln!(f, "void body() {{\n{}}}\nvoid main() {{", lines(&self.body))?;
        writeln!(f, "id = gl_GlobalInvocationID.x; flag = false; uint hash = 0u;")?;
        let elements = || (0..2).flat_map(|array| (0..ARRAY_LENGTHS[array]).map(move |index| (array, index)));
        for index in 0..self.variables {
            writeln!(f, "v{index} = inputs[({index}u + id * {}u) % {INPUTS}u];", 1 - index % 2)?;
        }
        elements().try_for_each(|(array, index)| writeln!(f, "a{array}[{index}] = {index}u;"))?;
        writeln!(f, "body();")?;
        (0..self.variables).try_for_each(|index| writeln!(f, "hash = hash * 31u + v{index};"))?;
        elements().try_for_each(|(array, index)| writeln!(f, "hash = hash * 31u + a{array}[{index}];"))?;
        writeln!(f, "results[id] = flag ? hash : ~hash;\n}}")
    }
}
