//! Linear algebra.

use super::functions::divide;
use super::{Class, Components};
use crate::error::Result;
use crate::module::first;
use crate::translator::{Dest, Translator};
use crate::types::Kind;
use spirv::Op;
use triskel_ir::{Builder, Value};

/// A vector is a matrix of one column.
pub(super) struct Matrix {
    elements: Components,
    rows: usize,
    columns: usize,
}

impl Translator<'_> {
    pub(super) fn op_matrix_product(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        let [left, right] = first(args)?;
        let (left, right) = match (op, self.matrix(left)?, self.matrix(right)?) {
            (Op::Dot | Op::VectorTimesMatrix, left, right) => (left.transposed(), right),
            (Op::OuterProduct, left, right) => (left, right.transposed()),
            (_, left, right) => (left, right),
        };
        ensure!(left.columns == right.rows, "the operands' sizes do not match");
        let product = Matrix::new(left.rows, right.columns, |row, column| {
            sum_of_products(&mut self.b, (0..left.columns).map(|term| (left.at(row, term), right.at(term, column))))
        });
        self.define_words(dest, Class::Float, &product.elements)
    }

    pub(super) fn op_transpose(&mut self, dest: Dest, args: &[u32]) -> Result {
        let transposed = self.matrix(first::<1>(args)?[0])?.transposed();
        self.define_words(dest, Class::Float, &transposed.elements)
    }

    pub(super) fn op_determinant(&mut self, dest: Dest, args: &[u32]) -> Result {
        let (matrix, all) = self.square_matrix(args)?;
        let determinant = matrix.minor(&mut self.b, all, all);
        self.define_words(dest, Class::Float, &[determinant])
    }

    pub(super) fn op_inverse(&mut self, dest: Dest, args: &[u32]) -> Result {
        let (matrix, all) = self.square_matrix(args)?;
        let b = &mut self.b;
        let determinant = matrix.minor(b, all, all);
        let inverse = Matrix::new(matrix.rows, matrix.rows, |row, column| {
            let minor = matrix.minor(b, all & !(1 << column), all & !(1 << row));
            let cofactor = if (row + column) % 2 == 0 { minor } else { b.fneg(minor) };
            divide(b, cofactor, determinant)
        });
        self.define_words(dest, Class::Float, &inverse.elements)
    }

    fn matrix(&mut self, id: u32) -> Result<Matrix> {
        let (ty, elements) = (self.object(id)?.ty, self.read_words(id, Class::Float)?);
        let columns = if let Kind::Matrix(matrix) = self.types[ty].kind { matrix.length as usize } else { 1 };
        Ok(Matrix { rows: elements.len() / columns, columns, elements })
    }

    /// Also gives the mask of all its rows.
    fn square_matrix(&mut self, args: &[u32]) -> Result<(Matrix, u32)> {
        let matrix = self.matrix(first::<1>(args)?[0])?;
        ensure!(matrix.rows == matrix.columns && matrix.rows > 1, "the operand is not a square matrix");
        let all = (1 << matrix.rows) - 1;
        Ok((matrix, all))
    }
}

impl Matrix {
    fn new(rows: usize, columns: usize, mut element: impl FnMut(usize, usize) -> Value) -> Matrix {
        let mut elements = Components::new();
        for column in 0..columns {
            elements.extend((0..rows).map(|row| element(row, column)));
        }
        Matrix { elements, rows, columns }
    }

    fn at(&self, row: usize, column: usize) -> Value {
        self.elements[column * self.rows + row]
    }

    fn transposed(&self) -> Matrix {
        Matrix::new(self.columns, self.rows, |row, column| self.at(column, row))
    }

    /// The determinant of the rows and columns in two masks. Value numbering shares the smaller ones.
    fn minor(&self, b: &mut Builder, rows: u32, columns: u32) -> Value {
        if rows.is_power_of_two() {
            return self.at(rows.ilog2() as usize, columns.ilog2() as usize);
        }
        // Of three columns, one is cut off from its half of the matrix. Expanding along it leaves a whole half.
        let column =
            if columns.count_ones() == 3 && columns & 3 == 3 { columns.ilog2() } else { columns.trailing_zeros() };
        let mut sum = None;
        for (place, row) in (0..self.rows).filter(|row| rows & 1 << row != 0).enumerate() {
            let smaller = self.minor(b, rows & !(1 << row), columns & !(1 << column));
            let term = b.fmul(self.at(row, column as usize), smaller);
            sum = Some(sum.map_or(term, |sum| if place % 2 == 0 { b.fadd(sum, term) } else { b.fsub(sum, term) }));
        }
        sum.expect("a minor has rows")
    }
}

pub(super) fn dot(b: &mut Builder, x: &[Value], y: &[Value]) -> Value {
    sum_of_products(b, x.iter().copied().zip(y.iter().copied()))
}

fn sum_of_products(b: &mut Builder, factors: impl Iterator<Item = (Value, Value)>) -> Value {
    let sum = factors.fold(None, |sum, (x, y)| {
        let product = b.fmul(x, y);
        Some(sum.map_or(product, |sum: Value| b.fadd(sum, product)))
    });
    sum.expect("a vector has components")
}
