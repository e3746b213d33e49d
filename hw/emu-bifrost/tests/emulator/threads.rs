//! Ids, divergence, barriers and memory.

use crate::board::*;
use triskel_bifrost::descriptors::UniformBuffer;

#[test]
fn every_thread_runs_once_with_its_ids() {
    // Several workgroups to a batch, a batch that is part full, and several batches to a workgroup.
    for (size, count) in [([3, 2, 1], [5, 3, 2]), ([5, 3, 3], [2, 1, 3]), ([10, 7, 2], [1, 2, 2])] {
        let board = Board::new();
        let [width, height, depth]: [u32; 3] = std::array::from_fn(|axis| size[axis] * count[axis]);
        let text = "clause: End
            imul r62, u3 ; iadd t, r61
            imul t1, u2 ; iadd t, r60
            shift t1, #0, #4.b0 ; nop
            nop ; r4 = iadd u0, t0
            r0 = mov r55 ; r1 = mov r56
            nop ; nop
            r2 = join16 r57.h0, r58.h0 ; r3 = mov r59
            nop ; store.bytes16 r4, #0";
        board.run(text, &Dispatch { size, count, uniforms: vec![width, height], ..threads(1) }).unwrap();
        let expected = (0..width * height * depth).flat_map(|index| {
            let [x, y, z] = [index % width, index / width % height, index / width / height];
            [(x % size[0]) | (y % size[1]) << 16, z % size[2], (x / size[0]) | (y / size[1]) << 16, z / size[2]]
        });
        let expected = Vec::from_iter(expected.chain([0; 4]));
        assert_eq!(board.words(0, expected.len()), expected);
    }
}

#[test]
fn lanes_leave_a_loop_one_by_one_and_meet_after_it() {
    let text = "clause: Reconverge
        r1 = mov #0 ; nop
        clause: Reconverge target=1
        nop ; r1 = iadd r1, #1
        nop ; ibranch.le.unsigned t1, r60, target
        clause: Continue
        nop ; ballot #1
        nop ; r0 = join16 t1.h0, r1.h0";
    let expected = (0..76).map(|thread| (thread + 1) << 16 | if thread < 72 { 0xff } else { 0x0f });
    assert_eq!(Board::new().values(text, &threads(76)), Vec::from_iter(expected));
}

#[test]
fn lanes_meet_at_a_join_whatever_the_flow_says() {
    let ballots = |flow| {
        let text = format!(
            "clause: Reconverge target=2
             nop ; ibranch.lt r60, #3, target
             clause: {flow}
             nop ; nop
             clause: Continue
             nop ; r0 = ballot #1"
        );
        Board::new().values(&text, &threads(4))
    };
    assert_eq!([ballots("Reconverge"), ballots("Continue")], [[15; 4]; 2]);
}

#[test]
fn each_kind_of_branch_tests_its_condition() {
    for (branch, taken) in [
        ("ibranch_zero.eq r60", [1, 0, 0]),
        ("ibranch_zero.gt.unsigned r60.h0", [0, 1, 1]),
        ("ibranch.ge r60, #1", [0, 1, 1]),
        ("fbranch_zero.ne r1", [0, 1, 1]),
        ("fbranch.gt r1, #0x3f800000", [0, 0, 1]),
    ] {
        let text = format!(
            "clause: Reconverge target=2
             r0 = mov #1 ; r1 = int_to_float r60
             nop ; nop
             nop ; {branch}, target
             clause: Reconverge target=2
             r0 = mov #0 ; jump target"
        );
        assert_eq!(Board::new().values(&text, &threads(3)), taken, "{branch}");
    }
}

#[test]
fn permutations_stay_in_their_group() {
    let values = |op| Board::new().values(&format!("clause: Continue\nnop ; r0 = {op}"), &threads(11));
    assert_eq!(values("permute r60, #2"), [2, 2, 2, 2, 2, 2, 2, 2, 10, 10, 10]);
    assert_eq!(values("permute.quad.butterfly.else_ones r60, #1"), [1, 0, 3, 2, 5, 4, 7, 6, 9, 8, u32::MAX]);
    assert_eq!(values("mov lane_id"), [0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2]);
}

#[test]
fn a_barrier_shows_each_workgroup_its_own_storage() {
    let text = "clause: Continue staging=r60 waits=0
        r1 = shift r55, #0, #2.b0 ; store.workgroup.bytes4 t, #0
        clause: Continue slot=7 waits=7
        r1 = mov r1 ; barrier
        clause: Continue waits=0
        nop ; isub u2, r1
        segment_add.workgroup t1 ; segment_add.workgroup #0
        nop ; load.bytes4 t0, t1";
    for size in [4, 200] {
        let dispatch = Dispatch { count: [50, 1, 1], uniforms: vec![4 * (size - 1)], ..threads(size) };
        let mirrored = (0..50 * size).map(|thread| thread / size * size + size - 1 - thread % size);
        assert_eq!(Board::new().values(text, &dispatch), Vec::from_iter(mirrored));
    }
}

#[test]
fn each_thread_has_its_own_storage() {
    let text = "clause: Continue staging=r60 waits=0
        nop ; store.thread.bytes4 #12, #0
        clause: Continue slot=7 waits=7
        nop ; barrier
        clause: Continue waits=0
        nop ; load.thread.bytes4 #12, #0";
    assert_eq!(Board::new().values(text, &Dispatch { count: [40, 1, 1], ..threads(100) }), Vec::from_iter(0..4000));
}

#[test]
fn a_warp_that_spins_lets_the_others_run() {
    let text = "clause: Reconverge target=3
        nop ; ibranch.ge r60, #8, target
        clause: Continue waits=0
        nop ; load.bytes4 u2, u3
        clause: Reconverge target=1
        nop ; ibranch_zero.eq r0, target
        clause: Continue waits=0
        r0 = mov #9 ; nop
        nop ; store.bytes4 u2, u3";
    let board = Board::new();
    let dispatch = Dispatch { uniforms: vec![board.data.address as u32 + 1024], ..threads(16) };
    assert_eq!(board.values(text, &dispatch), [9; 16]);
}

#[test]
fn atomics_count_every_thread() {
    let board = Board::new();
    let text = "clause: Continue waits=0
        atomic_one.add.return u2, u3 ; atomic_send u2, u3, _
        clause: Continue staging=r60 waits=0
        atomic.umax u4, u5, r60 ; atomic_send u4, u5, r60
        r0 = atomic_finish.add r0, r1 ; nop";
    let counters = board.data.address as u32 + (1 << 17);
    let dispatch = Dispatch { count: [300, 1, 1], uniforms: vec![counters, 0, counters + 4], ..threads(40) };
    let mut tickets = board.values(text, &dispatch);
    tickets.sort_unstable();
    assert_eq!((tickets, board.words(1 << 17, 2)), (Vec::from_iter(0..12000), vec![12000, 11999]));
}

#[test]
fn exchanges_give_the_old_value() {
    let swap = |op| {
        let text = format!("clause: Continue waits=0\nr0 = iadd_carry r60, #7, #0 ; r1 = mov #0\nnop ; {op} u2, u3");
        let board = Board::new();
        board.values(&text, &Dispatch { uniforms: vec![board.data.address as u32 + 64], ..threads(3) })
    };
    assert_eq!([swap("exchange"), swap("compare_exchange")], [[0, 7, 8], [0, 7, 7]]);
}

#[test]
fn small_accesses_touch_only_their_bytes() {
    let board = Board::new();
    for (load, expected) in
        [("bytes1", 0xaaaa_aa80), ("bytes1.sext", 0xffff_ff80), ("bytes2.zext", 0x8180), ("bytes3", 0xaa82_8180)]
    {
        board.data.mapping.write(0, &[0x8382_8180u32]);
        let text = format!("clause: Continue waits=0\nr0 = mov #0xaaaaaaaa ; nop\nnop ; load.{load} u0, u1");
        assert_eq!(board.values(&text, &threads(1)), [expected], "{load}");
    }
    board.data.mapping.write(0, &[u32::MAX; 2]);
    board.run("clause: End\nr0 = mov #1 ; r1 = mov #2\nnop ; store.bytes6 u0, u1", &threads(1)).unwrap();
    assert_eq!(board.words(0, 2), [1, 0xffff_0002]);
}

#[test]
fn a_uniform_buffer_reads_zero_past_its_end() {
    let board = Board::new();
    let address = board.upload(bytemuck::cast_slice(&[1u32, 2, 3, 4, 5, 6]));
    let mut dispatch = threads(6);
    dispatch.draw.uniform_buffers = board.upload(&UniformBuffer { entries: 1, address }.pack());
    dispatch.state.uniform_buffer_count = 1;
    let text = "clause: Continue waits=0\nshift r60, #0, #2.b0 ; load.uniform.bytes4 t, #0";
    assert_eq!(board.values(text, &dispatch), [1, 2, 3, 4, 0, 0]);
}

#[test]
fn tuples_are_counted_once_for_each_warp() {
    let board = Board::new();
    board.run(STORE_R0, &Dispatch { count: [5, 1, 1], ..threads(20) }).unwrap();
    let counters = board.file.gpu().counters();
    assert_eq!((counters.instructions, counters.memory_operations), (5 * 3 * 3, 5 * 3));
}
