//! Buffers, syncobjs, queues and loss.

use crate::board::*;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::{io, time::Duration};
use triskel_drm::{Syncobj, Wait, uapi::*};
use triskel_v3d::uapi::{self, *};
use triskel_v3d::{Version, dispatch::Dispatch};

fn errno<T>(result: io::Result<T>) -> Option<i32> {
    result.err()?.raw_os_error()
}

/// Starts a job that spins until the host writes the first word of `data`.
fn start_spinning(board: &Board) -> Syncobj {
    board.assemble(&format!("{LOAD}\nor.pushz -, rf5, rf5\nb.a0 -72\nnop\nnop\nnop"));
    board.launch(&[board.data.address], one_thread(), &[]).unwrap()
}

fn patient_board() -> Board {
    Board::with(Version::V42, triskel_emulator::Options { watchdog: u64::MAX, lax: false })
}

#[test]
fn each_device_says_what_it_is() {
    for version in Version::ALL {
        let client = triskel_emulator::open(version.device()).unwrap();
        assert_eq!(client.driver_version().unwrap().name, DRIVER_NAME);
        assert_eq!(uapi::version(&client).unwrap(), Some(version));
        assert_eq!(client.capability(CAP_SYNCOBJ_TIMELINE).unwrap(), 1);
        assert_eq!(errno(client.call(GetParam { param: 99, ..Default::default() })), Some(libc::EINVAL));
    }
}

#[test]
fn a_mapping_outlives_its_handle_and_addresses_are_reused() {
    let Board { client, .. } = Board::new(Version::V71);
    let create = |size| client.call(CreateBo { size, ..Default::default() });
    let CreateBo { handle, address, .. } = create(3 << 30).unwrap();
    assert_eq!(errno(create(1 << 30)), Some(libc::ENOMEM));
    let offset = client.call(MmapBo { handle, ..Default::default() }).unwrap().offset;
    let (first, second) = (client.map(offset, 8192).unwrap(), client.map(offset + 4096, 4096).unwrap());
    assert_eq!(errno(client.map(offset + (3 << 30), 4096)), Some(libc::EINVAL));
    client.close_buffer(handle).unwrap();

    first.write(4096, &[7u8]);
    let mut byte = [0u8];
    second.read(0, &mut byte);
    assert_eq!(byte, [7]);
    assert_eq!(errno(client.close_buffer(handle)), Some(libc::EINVAL));
    assert_eq!(errno(create(0)), Some(libc::EINVAL));
    assert!(create(3 << 30).unwrap().address <= address);
}

#[test]
fn bad_submissions_are_refused() {
    let board = Board::new(Version::V42);
    let (cfg, empty, handle) =
        (one_thread().pack(board.version), board.client.create_syncobj(false).unwrap(), board.data.handle);
    let submit = |buffers, waits| errno(Submission { buffers, waits, signals: &[] }.dispatch(&board.client, cfg));
    let (twice, once, no_fence) = ([handle, handle], [handle], [empty.handle()]);
    assert_eq!(submit(&[999], &[]), Some(libc::ENOENT));
    assert_eq!(submit(&twice, &[]), Some(libc::EINVAL));
    assert_eq!(submit(&once, &no_fence), Some(libc::EINVAL));
    assert!(!is_lost(&board.client));
}

#[test]
fn a_running_job_sees_the_hosts_writes_and_holds_up_only_its_waiters() {
    let board = patient_board();
    let (done, other) = (start_spinning(&board), board.client.create_syncobj(true).unwrap());
    let both = [done.handle(), other.handle()];
    assert!(board.client.wait(&both, Wait::Any, FOREVER).unwrap());
    assert!(!board.client.wait(&both, Wait::All, Duration::from_millis(5)).unwrap());
    assert_eq!(errno(board.client.call(WaitBo { handle: board.data.handle, ..Default::default() })), Some(libc::ETIME));

    let timeline = board.client.create_syncobj(false).unwrap();
    timeline.signal_point(1).unwrap();
    timeline.transfer_from(2, &done, 0).unwrap();
    timeline.signal_point(3).unwrap();
    assert_eq!(timeline.point().unwrap(), 1);

    board.data.mapping.write(0, &[1u32]);
    assert!(board.client.wait_points(&[(timeline.handle(), 3)], Wait::All, FOREVER).unwrap());
    assert_eq!((timeline.point().unwrap(), board.finish(&done)), (3, Ok(())));
}

#[test]
fn a_wait_can_come_before_its_signal() {
    let Board { client, .. } = Board::new(Version::V42);
    let syncobj = client.create_syncobj(false).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| assert!(syncobj.wait(FOREVER).unwrap()));
        syncobj.signal().unwrap();
    });
    syncobj.reset().unwrap();
    assert!(!syncobj.wait(Duration::ZERO).unwrap());
}

#[test]
fn a_sync_file_carries_a_fence_to_poll_to_a_merge_and_to_another_device() {
    let (board, elsewhere) = (patient_board(), Board::new(Version::V71));
    let done = start_spinning(&board);
    let export = SyncobjHandleToFd { handle: done.handle(), flags: SYNCOBJ_FD_SYNC_FILE, ..Default::default() };
    // SAFETY: the descriptor is new.
    let file = unsafe { OwnedFd::from_raw_fd(board.client.call(export).unwrap().fd) };
    let mut merge = SyncFileMerge { other: file.as_raw_fd(), ..Default::default() };
    // SAFETY: the argument is of the request's type, and the descriptor that comes back is new.
    let merged = unsafe {
        triskel_emu::sync_file_ioctl(file.as_raw_fd(), SYNC_FILE_MERGE, (&raw mut merge).cast()).unwrap().unwrap();
        OwnedFd::from_raw_fd(merge.merged)
    };
    let (imported, fd) = (elsewhere.client.create_syncobj(true).unwrap(), merged.as_raw_fd());
    elsewhere
        .client
        .call(SyncobjFdToHandle { handle: imported.handle(), flags: SYNCOBJ_FD_SYNC_FILE, fd, ..Default::default() })
        .unwrap();

    // SAFETY: one valid entry is passed.
    let readable =
        |timeout| unsafe { libc::poll(&mut libc::pollfd { fd, events: libc::POLLIN, revents: 0 }, 1, timeout) } == 1;
    assert!(!readable(0) && !imported.wait(Duration::ZERO).unwrap());
    board.data.mapping.write(0, &[1u32]);
    assert!(readable(-1) && imported.wait(FOREVER).unwrap());
}

#[test]
fn closing_the_file_ends_its_jobs() {
    let board = patient_board();
    let file = std::sync::Arc::downgrade(&board.file);
    drop((start_spinning(&board), board));
    assert!(file.upgrade().is_none());
}

#[test]
fn a_loss_is_counted_refuses_work_and_stays_in_its_file() {
    let (board, neighbour) = (Board::new(Version::V71), Board::new(Version::V71));
    board.run(LOAD, &[0], one_thread()).unwrap_err();
    assert!(is_lost(&board.client) && !is_lost(&neighbour.client));
    assert_eq!(errno(board.launch(&[0], one_thread(), &[])), Some(libc::ECANCELED));
    assert_eq!(errno(board.client.create_syncobj(false).unwrap().wait(FOREVER)), Some(libc::ECANCELED));
    assert_eq!(neighbour.run(LOAD, &[neighbour.data.address], one_thread()), Ok(()));
}

#[test]
fn new_code_at_an_old_address_is_what_runs() {
    let board = Board::new(Version::V71);
    for value in [1, 2] {
        board
            .run(&format!("mov tmud, {value}\nnop ; nop ; ldunifrf.tmua\ntmuwt -"), &[board.data.address], one_thread())
            .unwrap();
        assert_eq!(board.words(0, 1), [value]);
    }
}

#[test]
fn an_indirect_dispatch_takes_its_counts_from_memory() {
    let board = Board::new(Version::V71);
    // The counts, then a uniform that becomes the count along Y, and the address to store it at.
    board.data.mapping.write(0, &[3, 5, 2, 0, board.data.address + 64]);
    board.assemble("nop ; nop ; ldunifrf.tmud\nnop ; nop ; ldunifrf.tmua\ntmuwt -");
    let dispatch = Dispatch { code: board.code.address, uniforms: board.data.address + 12, ..one_thread() };
    let handles = [board.data.handle, board.code.handle];
    let (cfg, bo_handles) = (dispatch.pack(board.version), address_of(&handles));
    let indirect = [IndirectCsd {
        base: Extension { id: EXTENSION_INDIRECT_CSD, ..Default::default() },
        submit: SubmitCsd { cfg, bo_handles, bo_handle_count: 2, ..Default::default() },
        uniforms: board.data.handle,
        offset: 0,
        workgroup_size: 16,
        uniform_indices: [u32::MAX, 3, u32::MAX],
    }];
    let job = SubmitCpu { bo_handles, bo_handle_count: 1, flags: SUBMIT_EXTENSION, extensions: address_of(&indirect) };
    // SAFETY: the job points at the two arrays above.
    unsafe { board.client.call_with_pointers(job) }.unwrap();
    board.client.call(WaitBo { handle: board.data.handle, pad: 0, timeout_ns: u64::MAX }).unwrap();
    assert_eq!((board.words(64, 1)[0], board.file.gpu().counters().memory_operations), (5, 30));
}
