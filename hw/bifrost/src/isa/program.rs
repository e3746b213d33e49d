//! A whole shader: clauses, and the branches between them.

use super::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub clauses: Vec<Clause>,
}

/// A branch's offset has 28 bits and a sign.
const MAX_SIZE: usize = 1 << 27;

impl Program {
    /// The machine code, padded for the last clause's prefetch.
    pub fn encode(&self) -> Result<Vec<u8>, Violation> {
        let mut placed = Vec::with_capacity(self.clauses.len());
        let mut starts = Vec::with_capacity(self.clauses.len());
        let mut size = 0;
        for (index, clause) in self.clauses.iter().enumerate() {
            let clause = clause.place().map_err(|rule| self.violation(rule, index))?;
            starts.push(size);
            size += clause.size();
            placed.push(clause);
        }
        let mut code = Vec::with_capacity(size + PREFETCH);
        for (index, (placed, clause)) in placed.iter_mut().zip(&self.clauses).enumerate() {
            let target = starts.get(clause.target).filter(|_| size < MAX_SIZE);
            let target = target.ok_or_else(|| self.violation(Rule::ProgramEnd, index))?;
            placed.set_target_offset(*target as i32 - starts[index] as i32);
            placed.encode(&mut code).map_err(|rule| self.violation(rule, index))?;
        }
        code.resize(starts.last().map_or(0, |start| start + PREFETCH), 0);
        Ok(code)
    }

    /// The program that `code` starts with, up to the last clause that control can reach, and its size in bytes.
    pub fn decode(code: &[u8]) -> Result<(Program, usize), Violation> {
        let mut program = Program::default();
        let mut starts = Vec::new();
        let (mut size, mut furthest) = (0, 0);
        while size <= furthest {
            let index = starts.len();
            let rest = code.get(size..size + PREFETCH).ok_or_else(|| Violation::new(Rule::ProgramEnd, index, ""))?;
            let undecodable = |rule| Violation::new(rule, index, format_args!("{rest:02x?}"));
            let placed = Placed::decode(rest).map_err(undecodable)?;
            let mut clause = placed.resolve().map_err(undecodable)?;
            clause.target = size.wrapping_add_signed(placed.target_offset().unwrap_or(0) as isize);
            starts.push(size);
            size += placed.size();
            furthest = furthest.max(clause.branch_target().unwrap_or(0));
            furthest = furthest.max(if clause.falls_through() { size } else { 0 });
            let outside = furthest.saturating_add(PREFETCH) > code.len();
            program.clauses.push(clause);
            if outside {
                return Err(program.violation(Rule::ProgramEnd, index));
            }
        }
        for index in 0..starts.len() {
            let target = program.clauses[index].branch_target().map_or(Ok(0), |start| starts.binary_search(&start));
            program.clauses[index].target = target.map_err(|_| program.violation(Rule::ProgramEnd, index))?;
        }
        Ok((program, size))
    }

    /// Gives each header the type of its clause's message, and of the first clause that can follow it.
    pub fn name_messages(&mut self) {
        for clause in &mut self.clauses {
            let message = clause.message().and_then(|tuple| tuple.add.operation.message());
            clause.header.message = message.unwrap_or_default();
        }
        for index in 0..self.clauses.len() {
            let next = self.successors(index).find_map(|next| self.clauses.get(next));
            self.clauses[index].header.next_message = next.map(|next| next.header.message).unwrap_or_default();
        }
    }

    /// The clauses that can run directly after one.
    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        let clause = &self.clauses[index];
        clause.falls_through().then_some(index + 1).into_iter().chain(clause.branch_target())
    }

    pub fn violation(&self, rule: Rule, clause: usize) -> Violation {
        Violation::new(rule, clause, &self.clauses[clause])
    }
}
