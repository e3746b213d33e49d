//! A broken rule loses the device, with a message that names the rule, the shader and the clause.

use crate::{board::*, images::with_attributes};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use triskel_bifrost::isa::{self, *};
use triskel_bifrost::jobs::{JobKind, RegisterCount};
use triskel_emu::Options;

/// The message of a program whose second clause is given.
fn loss(first: &str, second: &str) -> Result<(), String> {
    let board = Board::new();
    let text = format!("clause: Continue {first}\nclause: End staging=r8\n{second}");
    board.run(&text, &with_attributes(&board, threads(16)))
}

#[test]
fn rules_are_named_with_the_shader_and_the_clause() {
    let idle = "\nnop ; nop";
    for (rule, first, second) in [
        (Rule::ScoreboardWait, "\nnop ; load.bytes4 u0, u1", "mov r0 ; nop"),
        (Rule::MemoryOrder, "\nnop ; store.bytes8 u0, u1", "nop ; load.bytes4 u0, u1"),
        (Rule::MemoryOrder, "\nnop ; load.workgroup.bytes8 #0, #0", "nop ; store.workgroup.bytes1 #7, #0"),
        (Rule::Alignment, idle, "nop ; load.workgroup.bytes4 #2, #0"),
        (Rule::Address, idle, "nop ; store.bytes4 #0x1000, #0"),
        (Rule::Address, idle, "mov u0 ; nop\nnop ; load.bytes4 t0, #1"),
        (Rule::Address, idle, "nop ; load.workgroup.bytes8 #1020, #0"),
        (Rule::Address, idle, "nop ; store.thread.bytes4 #16, #0"),
        (Rule::UniformIndex, idle, "shift.and r60, #1, #0.b0 ; load_attribute.v1 r60, r60, t"),
        (Rule::Descriptor, idle, "nop ; load_attribute.v1 #0, #0, #2"),
        (Rule::Descriptor, idle, "nop ; image_address #0, #0, #1"),
        (Rule::Descriptor, idle, "nop ; load.uniform.bytes4 #0, #0"),
        (Rule::Descriptor, idle, "nop ; texture2d.f32 #0, #0"),
    ] {
        let message = loss(first, second).expect_err(second);
        assert!(
            message.contains("compute shader at 0x") && message.contains(&format!("clause 1 breaks rule {rule}")),
            "{message}"
        );
    }
}

#[test]
fn accesses_need_no_wait_unless_they_overlap() {
    let store = "nop ; store.workgroup.bytes8 #0, #0";
    loss(&format!("\n{store}"), "nop ; load.workgroup.bytes4 #8, #0").unwrap();
    loss(&format!("waits=0\n{store}"), "nop ; load.workgroup.bytes4 #4, #0").unwrap();
    loss("\nnop ; load.bytes4 u0, u1", "nop ; load.bytes4 u0, u1").unwrap();
}

#[test]
fn an_index_may_differ_between_warps() {
    loss("\nnop ; nop", "shift.right r60, #0, #3.b0 ; load_attribute.v1 r60, r60, t").unwrap();
}

#[test]
fn a_workgroup_with_a_barrier_must_fit_a_core_and_say_so() {
    let run = |size, registers, has_barrier| {
        let mut dispatch = threads(size);
        (dispatch.state.registers, dispatch.state.has_barrier) = (registers, has_barrier);
        Board::new().run("clause: End slot=7 waits=7\nnop ; barrier", &dispatch)
    };
    run(768, RegisterCount::Half, true).unwrap();
    for refused in [run(385, RegisterCount::All, true), run(8, RegisterCount::All, false)] {
        assert!(refused.unwrap_err().contains(&Rule::Barrier.to_string()));
    }
}

#[test]
fn the_watchdog_ends_a_hang_but_not_a_long_job() {
    let options = Options { watchdog: 1 << 18, ..Options::default() };
    let message = Board::with(options).run("clause: Continue\nnop ; jump target", &threads(1)).unwrap_err();
    assert!(message.contains("clause 0 hangs"), "{message}");

    let count_down = "clause: Reconverge\nr0 = mov #0x4000 ; nop
        clause: Reconverge target=1\nnop ; r0 = isub r0, #1\nnop ; ibranch_zero.ne t1, target";
    assert_eq!(Board::with(options).values(count_down, &Dispatch { count: [10, 1, 1], ..threads(40) })[399], 0);
}

fn random_clause(random: &mut SmallRng) -> Clause {
    let mut instruction = |unit| loop {
        let word = match unit {
            Unit::Fma => random.random_range(0x24_0000..0x74_0000),
            Unit::Add => random.random_range(0..1 << 20),
        };
        // Most random messages fault, and nothing runs after that.
        let wanted = |(operation, _): &(Operation, _)| operation.message().is_none() || random.random_ratio(1, 4);
        if let Some((operation, _)) = Operation::decode(unit, word).filter(wanted) {
            let sources = [(); 4].map(|()| match random.random_range(0..4) {
                0 => Source::Constant(0),
                1 => Source::Register(60),
                _ => Source::Register(random.random_range(0..3)),
            });
            let instruction = Instruction::new(operation, &sources[..operation.op.source_count()]);
            break Instruction {
                dest: operation.op.has_result().then_some(Dest::whole(1 + unit as u8)),
                ..instruction
            };
        }
    };
    let tuple = Tuple { fma: instruction(Unit::Fma), add: instruction(Unit::Add) };
    let header = Header { flow: Flow::Reconverge, staging: 8, waits: 1, ..Header::default() };
    Clause { header, tuples: [tuple, Tuple::NOP].into_iter().collect(), target: 0 }
}

/// Random programs that pass the checker, on random descriptors, either finish or fault with a reason.
#[test]
fn no_program_harms_the_emulator() {
    let mut random = SmallRng::seed_from_u64(5);
    let launch = Launch { stage: Stage::Compute, full_occupancy: false, uniform_pairs: 8, waits: 0 };
    let mut finished = 0;
    for _ in 0..200 {
        let mut program: Program = "clause: Continue\nr0 = mov u0 ; nop\nclause: End\nnop ; nop".parse().unwrap();
        let mut code = Vec::new();
        for _ in 0..12 {
            let mut longer = program.clone();
            longer.clauses.insert(1, random_clause(&mut random));
            longer.name_messages();
            if let Some(checked) = longer.encode().ok().filter(|code| isa::check(code, launch).is_ok()) {
                (program, code) = (longer, checked);
            }
        }
        let board = Board::new();
        let mut dispatch = with_attributes(&board, threads(random.random_range(1..100)));
        // Sparse bits are more often defined values.
        let noise =
            Vec::from_iter((0..512).map(|_| random.random::<u8>() & random.random::<u8>() & random.random::<u8>()));
        let noise = board.upload(&noise);
        (dispatch.draw.textures, dispatch.draw.samplers, dispatch.draw.uniform_buffers) = (noise, noise, noise);
        (dispatch.state.texture_count, dispatch.state.sampler_count, dispatch.state.uniform_buffer_count) = (8, 8, 8);
        match board.run_chain(board.job(header(JobKind::Compute, 1, 0), board.upload(&code), &dispatch)) {
            Ok(()) => finished += 1,
            Err(message) => assert!(message.contains("breaks rule"), "{message}\n{program}"),
        }
    }
    assert!(finished > 20, "{finished}");
}
