//! The `panfrost` interface, and chains of jobs.

use crate::board::*;
use std::time::Duration;
use triskel_bifrost::jobs::*;
use triskel_bifrost::uapi::{self, *};

fn write_job(board: &Board, header: JobHeader, address: u64, value: u32) -> u64 {
    let payload = WriteValue { address, kind: ValueKind::Bits32, value: value.into() };
    board.upload(&[&header.pack()[..], &payload.pack()].concat())
}

fn status(board: &Board, job: u64) -> u32 {
    let mut status = [0];
    board.heap.mapping.read((job - board.heap.address) as usize, &mut status);
    status[0]
}

#[test]
fn it_says_what_it_is() {
    let client = Board::new().client;
    assert_eq!(client.driver_version().unwrap().name, DRIVER_NAME);
    assert_eq!((is_g52(&client).unwrap(), core_range(&client).unwrap()), (true, 4));
    assert_ne!(uapi::param(&client, Param::AfbcFeatures).unwrap(), 0);
    assert!(client.call(GetParam { param: 1000, ..Default::default() }).is_err());
}

#[test]
fn code_never_crosses_its_window() {
    let client = Board::new().client;
    let buffers = Vec::from_iter((0..8).map(|_| create_buffer(&client, 5 << 20, 0).unwrap()));
    assert!(buffers.iter().all(|buffer| buffer.address % CODE_WINDOW + (5 << 20) <= CODE_WINDOW));
}

#[test]
fn bad_arguments_are_refused_and_lose_nothing() {
    let board = Board::new();
    for (size, flags) in [(0, 0), (4096, BUFFER_HEAP), (4096, 8), (u32::MAX, BUFFER_NO_EXECUTE)] {
        assert!(board.client.call(CreateBo { size, flags, ..Default::default() }).is_err(), "{size} {flags}");
    }
    let good = Submission { first_job: board.upload(&header(JobKind::Null, 1, 0).pack()), ..Submission::default() };
    let empty = board.client.create_syncobj(false).unwrap();
    for bad in [
        Submission { first_job: 0, ..good },
        Submission { buffers: &[999], ..good },
        Submission { waits: &[empty.handle()], ..good },
        Submission { signal: 999, ..good },
        Submission { requirements: 4, ..good },
    ] {
        assert!(bad.submit(&board.client).is_err(), "{bad:?}");
    }
    board.run_chain(good.first_job).unwrap();
}

#[test]
fn a_job_may_fill_in_a_later_one() {
    let board = Board::new();
    let unfinished = JobHeader { first_dependency: 1, ..header(JobKind::NotStarted, 2, 0) };
    let second = write_job(&board, unfinished, board.data.address, 7);
    let kind = u32::from_le_bytes(*header(JobKind::WriteValue, 2, 0).pack()[16..].first_chunk().unwrap());
    let first = write_job(&board, header(JobKind::WriteValue, 1, second), second + 16, kind);
    board.run_chain(first).unwrap();
    assert_eq!(
        (board.words(0, 2), status(&board, first), status(&board, second)),
        (vec![7, 0], STATUS_DONE, STATUS_DONE)
    );
}

#[test]
fn a_bad_chain_loses_the_device() {
    let null = header(JobKind::Null, 1, 0);
    for (bad, reason) in [
        (JobHeader { status: STATUS_DONE, ..null }, "has run before"),
        (JobHeader { second_dependency: 2, ..null }, "depends on no earlier job"),
        (JobHeader { wide_pointers: false, ..null }, "64-bit pointers"),
        (JobHeader { kind: JobKind::NotStarted, ..null }, "no type"),
        (JobHeader { kind: JobKind::Tiler, ..null }, "not emulated"),
    ] {
        let board = Board::new();
        let job = board.upload(&bad.pack());
        assert!(board.run_chain(job).unwrap_err().contains(reason), "{reason}");
        assert_eq!(status(&board, job), STATUS_FAULT);
        assert_eq!(board.submit(job, &[]).err().and_then(|error| error.raw_os_error()), Some(libc::ECANCELED));
    }
    assert!(Board::new().run_chain(0x1000).unwrap_err().contains("not within a buffer"));
}

#[test]
fn code_that_changes_is_read_again() {
    let board = Board::new();
    let [shader, other] =
        [1, 2].map(|value| board.assemble(&format!("clause: Continue\nr0 = mov #{value} ; nop{STORE_R0}")));
    let run =
        || board.run_chain(board.job(header(JobKind::Compute, 1, 0), shader, &threads(1))).map(|()| board.words(0, 1));
    assert_eq!(run(), Ok(vec![1]));
    let mut code = [0u8; 128];
    board.heap.mapping.read((other - board.heap.address) as usize, &mut code);
    board.heap.mapping.write((shader - board.heap.address) as usize, &code);
    assert_eq!(run(), Ok(vec![2]));
}

#[test]
fn a_buffer_is_busy_until_its_job_ends() {
    let board = Board::new();
    let spin = "clause: Continue waits=0\nnop ; load.bytes4 u0, u1
        clause: Reconverge\nnop ; ibranch_zero.eq r0, target\nclause: End\nnop ; nop";
    let done = board.submit(board.job(header(JobKind::Compute, 1, 0), board.assemble(spin), &threads(1)), &[]).unwrap();
    let wait = |deadline_ns| board.client.call(WaitBo { handle: board.data.handle, pad: 0, deadline_ns });
    assert_eq!(wait(0).unwrap_err().raw_os_error(), Some(libc::EBUSY));
    board.data.mapping.write(0, &[1u32]);
    wait(i64::MAX).unwrap();
    assert!(done.wait(Duration::ZERO).unwrap());
}
