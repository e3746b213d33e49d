//! Each test schedules a few instructions that would break one rule if the scheduler did not know it. The hardware's
//! own checker reads every result back from its bytes.

use super::{Scheduled, Settings, schedule};
use crate::machine::{self, Input, Instruction, Memory, Word};
use crate::uniforms::Uniforms;
use Arg::{Const, Param, R};
use triskel_backend::machine::{Class, Operand, Program};
use triskel_bifrost::isa::{self, *};
use triskel_compiler_api::bifrost::Uniform;

#[derive(Clone, Copy)]
enum Arg {
    R(u16),
    Const(u32),
    Param(u8),
    Other(Word),
}

/// A program that has its registers. Unless a test says otherwise, all of them are needed after each block.
struct Source {
    program: Program<machine::Op>,
    block: usize,
    live_out: u64,
    settings: Settings,
}

const FRAGMENT: Stage = Stage::Fragment { forced_early_depth: false, blend_shaders: false };

impl Source {
    fn new() -> Source {
        Source::with_edges(1, &[])
    }

    fn with_edges(blocks: usize, edges: &[(usize, usize)]) -> Source {
        let mut program = Program::default();
        program.blocks.resize_with(blocks, Default::default);
        edges.iter().for_each(|&(from, to)| program.connect(Class::Vector, from, to));
        program.push(0, machine::Op::Entry, &[], &[]);
        Source { program, block: 0, live_out: u64::MAX, settings: Settings::default() }
    }

    fn at(&mut self, block: usize) -> &mut Source {
        self.block = block;
        self
    }

    fn message(
        &mut self,
        operation: impl Into<Operation>,
        memory: Memory,
        defs: &[u16],
        staged: &[u16],
        args: &[Arg],
    ) -> &mut Source {
        let value = self.program.value(Class::Vector);
        let mut uses: Vec<Operand> = staged.iter().map(|&register| Operand::at(value, register)).collect();
        uses.iter_mut().take(1).for_each(|head| head.run = staged.len() as u8);
        let mut input = |arg: &Arg| match *arg {
            R(register) => {
                uses.push(Operand::at(value, register));
                Input::Use(uses.len() as u8 - 1)
            }
            Const(bits) => Input::Word(Word::Constant(bits)),
            Param(number) => Input::Word(Word::Parameter(number)),
            Arg::Other(word) => Input::Word(word),
        };
        let instruction =
            Instruction { memory, ..Instruction::new(operation, &args.iter().map(&mut input).collect::<Vec<_>>()) };
        let defs: Vec<Operand> = defs.iter().map(|&register| Operand::at(value, register)).collect();
        self.program.push(self.block, machine::Op::Instruction(instruction), &defs, &uses);
        self
    }

    fn alu(&mut self, operation: impl Into<Operation>, dest: u16, args: &[Arg]) -> &mut Source {
        self.message(operation, Memory::NONE, &[dest], &[], args)
    }

    fn load(&mut self, dest: u16, kind: u8) -> &mut Source {
        self.message(Op::Load.with(Bytes(4)), Memory::reading(kind), &[dest], &[], &[R(62), R(63)])
    }

    fn store(&mut self, data: u16, kind: u8) -> &mut Source {
        self.message(Op::Store.with(Bytes(4)), Memory::writing(kind), &[], &[data], &[R(62), R(63)])
    }

    fn varying(&mut self, dest: u16) -> &mut Source {
        self.message(Op::LoadVaryingImmediate.with(Format::F32 | Components(1)), Memory::NONE, &[dest], &[], &[R(61)])
    }

    fn atest(&mut self) -> &mut Source {
        self.message(Op::Atest, Memory::NONE, &[60], &[], &[R(60), R(3)])
    }

    fn blend(&mut self) -> &mut Source {
        let [low, high] = [false, true].map(|high| Arg::Other(Word::Special(Special::Blend0, high)));
        self.message(Op::Blend, Memory::NONE, &[48], &[0, 1, 2, 3], &[R(60), low, high])
    }

    fn branch(&mut self, register: u16) -> &mut Source {
        self.message(
            Op::IbranchZero.with(Condition::Ne),
            Memory::NONE,
            &[],
            &[],
            &[R(register), Arg::Other(Word::Target)],
        )
    }

    fn run(&self, stage: Stage) -> (Vec<Clause>, u8) {
        let mut uniforms = Uniforms::new((0..8).map(Uniform::PushConstant).collect());
        let live_out = vec![self.live_out; self.program.blocks.len()];
        let Scheduled { program, first_waits } = schedule(&self.program, &live_out, &mut uniforms, self.settings);
        let uniform_pairs = (uniforms.into_list().len() / 2) as u8;
        let launch = Launch { stage, full_occupancy: false, uniform_pairs, waits: first_waits };
        let checked = program.encode().and_then(|code| isa::check(&code, launch));
        (checked.unwrap_or_else(|violation| panic!("{violation}\n{program}")).0.clauses, first_waits)
    }

    fn clauses(&self) -> Vec<Clause> {
        self.run(Stage::Compute).0
    }

    fn each<T>(&self, get: impl Fn(&Header) -> T) -> Vec<T> {
        self.clauses().iter().map(|clause| get(&clause.header)).collect()
    }

    fn tuples(&self) -> Vec<Tuple> {
        self.clauses().into_iter().flat_map(|clause| clause.tuples).collect()
    }

    fn ops(&self) -> Vec<[Op; 2]> {
        self.tuples().iter().map(|tuple| [tuple.fma.op(), tuple.add.op()]).collect()
    }

    fn lengths(&self) -> Vec<usize> {
        self.clauses().iter().map(|clause| clause.tuples.len()).collect()
    }
}

/// Ten products, each limited by a minimum.
fn limited_products() -> Source {
    let mut source = Source::new();
    for register in 0..10 {
        source.alu(Op::Fma, register, &[R(20), R(21), Const(0)]).alu(Op::Fmin, register, &[R(register), R(22)]);
    }
    source
}

#[test]
fn a_clause_takes_eight_full_tuples() {
    assert_eq!(limited_products().lengths(), [8, 2]);
    assert_eq!(limited_products().ops(), [[Op::Fma, Op::Fmin]; 10]);
}

#[test]
fn the_debugging_mode_gives_each_instruction_a_clause() {
    let settings = Settings { one_instruction_per_clause: true, ..Settings::default() };
    assert_eq!(Source { settings, ..limited_products() }.lengths(), [1; 20]);
}

#[test]
fn each_clause_has_the_type_of_its_one_message() {
    let (none, address) = (Memory::NONE, [R(62), R(63)]);
    let depth = Op::LoadVaryingSpecial.with(Varying::FragZ | Components(1) | Format::F32);
    let mut source = Source::new();
    source.varying(4).message(depth, none, &[5], &[], &[R(61)]);
    source.message(Op::Load.with(Bytes(4) | Segment::Uniform), none, &[6], &[], &address);
    source.message(Op::LoadImage.with(Components(1)), none, &[7], &[], &[R(62), R(63), Const(0)]);
    source.message(Op::Texture2d.with(Format::F32), none, &[8, 9, 10, 11], &[], &address);
    source.load(12, Memory::DEVICE).store(13, Memory::DEVICE).message(Op::Exchange, none, &[14], &[14], &address);
    source.message(Op::Discard.with(Condition::Eq), none, &[], &[], &address).atest().blend();
    let types: Vec<Message> = source.run(FRAGMENT).0.iter().map(|clause| clause.header.message).collect();
    use Message::{Atest, Atomic, Attribute, Blend, DepthStencil, Load, Store, Texture, Varying as Var};
    assert_eq!(
        types,
        [Var, DepthStencil, Attribute, Attribute, Texture, Load, Store, Atomic, Message::None, Atest, Blend]
    );
}

#[test]
fn a_header_names_the_next_message() {
    let mut source = Source::new();
    source.load(0, Memory::DEVICE).store(1, Memory::SHARED);
    assert_eq!(source.each(|header| header.next_message), [Message::Store, Message::None]);
}

#[test]
fn a_half_float_sum_of_one_magnitude_twice_keeps_off_fma() {
    let sum_then_minimum = |second: u16| {
        let mut source = Source::new();
        source.alu(Op::Fadd16.with(abs(0) | abs(1) | Lanes::H10.of(1)), 0, &[R(1), R(second)]);
        source.alu(Op::Fmin, 0, &[R(0), R(3)]).ops()
    };
    assert_eq!(sum_then_minimum(2), [[Op::Fadd16, Op::Fmin]]);
    assert_eq!(sum_then_minimum(1), [[Op::Nop, Op::Fadd16], [Op::Nop, Op::Fmin]]);
}

/// The ops of a chain of two.
fn twice(operation: impl Into<Operation> + Copy) -> Vec<[Op; 2]> {
    Source::new().alu(operation, 0, &[R(1), R(2)]).alu(operation, 0, &[R(0), R(2)]).ops()
}

#[test]
fn integer_comparisons_run_on_add_or_become_a_select() {
    assert_eq!(twice(Op::Icmp.with(Condition::Gt)), [[Op::Nop, Op::Icmp]; 2]);
    assert_eq!(twice(Op::Icmp16.with(Condition::Gt | Truth::Mask)), [[Op::Nop, Op::Icmp16]; 2]);
    assert_eq!(twice(Op::Icmp.with(Condition::Gt | Truth::Mask)), [[Op::Iselect, Op::Icmp]]);
}

#[test]
fn only_a_plain_32_bit_sum_may_run_on_fma() {
    assert_eq!(twice(Op::Iadd), [[Op::IaddCarry, Op::Iadd]]);
    assert_eq!(twice(Op::Iadd.with(Flag::Saturate)), [[Op::Nop, Op::Iadd]; 2]);
    assert_eq!(twice(Op::Iadd16), [[Op::Nop, Op::Iadd16]; 2]);
    assert_eq!(twice(Op::Iadd8), [[Op::Nop, Op::Iadd8]; 2]);
}

#[test]
fn a_tuple_reads_three_registers() {
    let with =
        |last: u16| Source::new().alu(Op::Fma, 0, &[R(1), R(2), R(3)]).alu(Op::Fmin, 0, &[R(0), R(last)]).lengths();
    assert_eq!((with(3), with(4)), (vec![1], vec![2]));
}

#[test]
fn two_writes_leave_the_next_tuple_two_reads() {
    let mut source = Source::new();
    source.alu(Op::Imul, 0, &[R(10), R(11)]).alu(Op::Fmin, 1, &[R(10), R(11)]).alu(Op::Fma, 2, &[R(12), R(13), R(14)]);
    assert_eq!(source.ops(), [[Op::Imul, Op::Fmin], [Op::Nop, Op::Nop], [Op::Fma, Op::Nop]]);
}

#[test]
fn the_last_tuple_writes_one_register() {
    let mut source = Source::new();
    for register in 0..8 {
        source.alu(Op::Imul, register, &[R(20), R(21)]).alu(Op::Fmin, register + 8, &[R(20), R(21)]);
    }
    assert_eq!(source.lengths(), [8, 1]);
}

#[test]
fn a_tuple_reads_one_fau_value() {
    let tuples = |first: [Arg; 2], second: Arg| {
        Source::new().alu(Op::Fma, 0, &[R(1), first[0], first[1]]).alu(Op::Fmin, 0, &[R(0), second]).tuples().len()
    };
    assert_eq!(tuples([Const(5), Const(6)], Const(6)), 1);
    assert_eq!(tuples([Const(5), Const(6)], Const(7)), 2);
    assert_eq!(tuples([Param(0), Const(0)], Param(5)), 1);
    assert_eq!(tuples([Param(0), Param(1)], Param(2)), 2);
    assert_eq!(tuples([Const(5), Const(0)], Arg::Other(Word::Special(Special::LaneId, false))), 2);
}

#[test]
fn constants_are_embedded_until_the_clause_is_full() {
    let mut source = Source::new();
    let constants = |index: u32| [0x1000 + 0x100 * index, 0x2000 + 0x100 * index];
    (0..8)
        .map(constants)
        .for_each(|[factor, addend]| _ = source.alu(Op::Fma, 0, &[R(0), Const(factor), Const(addend)]));
    assert_eq!(source.lengths(), [5, 3]);
    let embedded = source.tuples().into_iter().map(|tuple| [tuple.fma.sources[1], tuple.fma.sources[2]]);
    assert!(embedded.eq((0..8).map(|index| constants(index).map(isa::Source::Constant))));
}

#[test]
fn results_pass_through_and_are_written_only_if_needed() {
    let mut source = Source { live_out: 1 << 4, ..Source::new() };
    source.alu(Op::Imul, 1, &[R(10), R(11)]).alu(Op::Fmin, 2, &[R(1), R(12)]);
    source.alu(Op::Imul, 3, &[R(1), R(2)]).alu(Op::Fmin, 4, &[R(3), R(12)]);
    let [first, second] = source.tuples()[..] else { panic!("{:?}", source.ops()) };
    assert_eq!(first.add.sources[0], isa::Source::Fma);
    assert_eq!(second.fma.operands(), [isa::Source::PreviousFma, isa::Source::PreviousAdd]);
    assert_eq!((first.writes(), second.writes()), (0, 1 << 4));
}

#[test]
fn some_sources_take_no_passthrough() {
    let after_product =
        |op: Op| Source::new().alu(Op::Imul, 0, &[R(1), R(2)]).alu(op, 0, &[R(0), R(2)][..op.source_count()]).lengths();
    assert_eq!(after_product(Op::Iabs), [1]);
    assert_eq!(after_product(Op::Frcp), [2]);
    assert_eq!(after_product(Op::Permute), [1, 1]);
}

#[test]
fn staging_registers_are_not_written_beside_or_after_their_message() {
    let mut source = Source::new();
    source.alu(Op::Imul, 0, &[R(62), R(63)]).store(0, Memory::DEVICE).alu(Op::Imul, 0, &[R(62), R(62)]);
    assert_eq!(source.ops(), [[Op::Imul, Op::Nop], [Op::Nop, Op::Store], [Op::Imul, Op::Nop]]);
    assert_eq!(source.lengths(), [2, 1]);
}

#[test]
fn loads_fly_together_and_each_is_waited_for_when_needed() {
    let mut source = Source::new();
    source.load(0, Memory::DEVICE).load(1, Memory::DEVICE).alu(Op::Iabs, 2, &[R(1)]).load(3, Memory::DEVICE);
    source.alu(Op::Iadd, 0, &[R(3), R(2)]);
    assert_eq!(source.each(|header| (header.slot, header.waits)), [(0, 0), (1, 0b10), (1, 0b11), (0, 0)]);
}

#[test]
fn accesses_wait_where_one_writes_the_same_kind_of_memory() {
    let mut source = Source::new();
    source.store(0, Memory::DEVICE).load(1, Memory::SHARED).load(2, Memory::DEVICE).store(3, Memory::SHARED);
    assert_eq!(source.each(|header| header.waits), [0, 0b01, 0b10, 0]);
}

#[test]
fn varying_loads_wait_for_each_other() {
    let (clauses, _) = Source::new().varying(0).varying(1).run(FRAGMENT);
    assert_eq!(clauses[0].header.waits, 1 << clauses[0].header.slot);
}

#[test]
fn a_barrier_waits_for_everything_and_ends_its_clause() {
    let mut source = Source::new();
    source.load(0, 0).store(1, Memory::SHARED).message(Op::Barrier, Memory::FENCE, &[], &[], &[]).alu(
        Op::Iabs,
        2,
        &[R(2)],
    );
    assert_eq!(source.each(|header| (header.slot, header.waits)), [(0, 0), (1, 0b11), (7, 1 << 7), (0, 0)]);
    assert_eq!(source.clauses()[2].header.message, Message::Barrier);
}

#[test]
fn a_fence_orders_different_kinds_of_memory() {
    let mut source = Source::new();
    source.store(0, Memory::DEVICE).message(Op::Nop, Memory::FENCE, &[], &[], &[]).store(1, Memory::SHARED);
    assert_eq!(source.each(|header| header.waits), [1, 0, 0]);
}

#[test]
fn atest_and_blend_wait_for_older_fragments() {
    let (clauses, first_waits) = Source::new().load(8, 0).atest().blend().run(FRAGMENT);
    let headers: Vec<_> = clauses.iter().map(|clause| (clause.header.slot, clause.header.waits)).collect();
    assert_eq!((first_waits, &headers[..2]), (0, &[(0, 1 << 6), (0, 0b1100_0001)][..]));
}

#[test]
fn the_launch_waits_for_the_first_clause() {
    assert_eq!(Source::new().atest().blend().run(FRAGMENT).1, 1 << 6);
}

#[test]
fn overwriting_a_staged_register_takes_a_barrier_but_the_first_clause_does_not() {
    let mut source = Source::new();
    source.alu(Op::Iabs, 0, &[R(1)]).store(0, Memory::DEVICE).store(2, Memory::SHARED).alu(Op::Iabs, 2, &[R(1)]);
    assert_eq!(source.each(|header| (header.staging_barrier, header.waits)), [(false, 0), (true, 0), (false, 0)]);
    assert_eq!(source.run(Stage::Compute).1, 0);
}

/// Block 0 goes to 2 or else to 1, and both go to 3.
fn diamond() -> Source {
    let mut source = Source::with_edges(4, &[(0, 2), (0, 1), (1, 3), (2, 3)]);
    source.load(0, 0).load(1, 0).branch(9);
    source.at(1).alu(Op::Iabs, 2, &[R(0)]).at(2).alu(Op::Iabs, 2, &[R(1)]);
    source.at(3).store(2, Memory::DEVICE).store(3, Memory::SHARED);
    source
}

#[test]
fn branches_and_ways_into_a_join_reconverge_and_other_clauses_follow_back_to_back() {
    use Flow::*;
    assert_eq!(diamond().each(|header| header.flow), [Continue, Reconverge, Reconverge, Reconverge, Continue, End]);
    assert_eq!(diamond().each(|header| header.prefetch), [true, true, false, true, true, false]);
}

#[test]
fn branch_offsets_reach_their_clauses() {
    let targets: Vec<_> = diamond().clauses().iter().map(Clause::branch_target).collect();
    assert_eq!(targets, [None, Some(3), Some(4), None, None, None]);
}

#[test]
fn a_branch_waits_for_what_both_successors_need() {
    assert_eq!(diamond().clauses()[1].header.waits, 0b11);
}

#[test]
fn a_back_edge_waits_for_what_the_header_does_not_expect() {
    let mut source = Source::with_edges(4, &[(0, 1), (1, 2), (1, 3), (2, 1)]);
    source.at(1).alu(Op::Iabs, 1, &[R(0)]).load(0, Memory::DEVICE).branch(1).at(3).alu(Op::Iabs, 2, &[R(1)]);
    let clauses = source.clauses();
    assert_eq!((clauses.len(), clauses[0].branch_target(), clauses[0].header.waits), (2, Some(0), 1));
}

#[test]
fn an_empty_latch_stays_as_the_place_where_lanes_meet() {
    let mut source = Source::with_edges(7, &[(0, 1), (1, 6), (1, 2), (2, 3), (2, 4), (3, 5), (4, 5), (5, 1)]);
    source.at(1).branch(0).at(2).branch(1).at(4).alu(Op::Iabs, 2, &[R(2)]).alu(Op::Iabs, 3, &[R(3)]);
    let targets: Vec<_> = source.clauses().iter().map(Clause::branch_target).collect();
    assert_eq!(targets, [None, Some(3), None, Some(0)]);
}
