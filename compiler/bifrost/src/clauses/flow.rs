//! Fills in what each header says about the way on: flow control, prefetch and the next clause's message.

use triskel_bifrost::isa::{Clause, Flow, Message, Op, Program, Tuple};

pub fn link(mut clauses: Vec<Clause>) -> Program {
    // The lanes that do not take a last branch need a clause to end in.
    if clauses.last().is_none_or(|last| last.branch().is_some_and(|branch| branch.op() != Op::Jump)) {
        clauses.push(Clause { tuples: [Tuple::NOP].into_iter().collect(), ..Clause::default() });
    }
    let count = clauses.len();
    let mut is_target = vec![false; count + 1];
    for clause in &mut clauses {
        clause.header.flow = Flow::Continue;
        clause.branch_target().inspect(|&target| is_target[target] = true);
    }
    for index in 0..count {
        let clause = &clauses[index];
        let falls_through = clause.falls_through() && index + 1 < count;
        // Back to back, the same lanes run both clauses. Anywhere else they may part, or meet others.
        let flow = match clause.branch() {
            None if !falls_through => Flow::End,
            None if !is_target[index + 1] => Flow::Continue,
            _ => Flow::Reconverge,
        };
        let next = if falls_through { Some(index + 1) } else { clause.branch_target() };
        let next_message = next.map_or(Message::None, |next| clauses[next].header.message);
        let header = &mut clauses[index].header;
        (header.flow, header.prefetch, header.next_message) = (flow, falls_through, next_message);
    }
    Program { clauses }
}
