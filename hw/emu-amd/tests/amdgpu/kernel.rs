//! The ioctls.

use crate::board::{Board, PATIENCE};
use std::{io::ErrorKind, time::Duration};
use triskel_amd::{isa::Isa, packets::*, uapi::*};

fn fill(address: u64) -> Vec<u32> {
    let mut stream = Vec::new();
    emit(
        &mut stream,
        Opcode::DmaData,
        &DmaData { source: DmaSource::Immediate, from: 5, to: address, bytes: 4, ..DmaData::default() }.pack(),
    );
    stream
}

#[test]
fn the_chip_identifies_itself() {
    for isa in [Isa::Gfx9, Isa::Gfx10Wave32] {
        let drm = Board::new(isa).drm;
        assert_eq!(drm.driver_version().unwrap().name, DRIVER_NAME);
        assert_eq!(query::<DeviceInfo>(&drm, Query::Device, [0; 4]).unwrap().generation(), Some(isa.generation()));
        let rings = |engine| query::<EngineInfo>(&drm, Query::Engine, [engine, 0, 0, 0]).unwrap().rings;
        assert_eq!([0, 1, 2].map(rings), [1, 15, 0]);
        assert!(query::<u32>(&drm, Query::Registers, [1, 1, 0, 0]).is_err());
    }
}

#[test]
fn addresses_are_checked_and_freed() {
    let board = Board::new(Isa::Gfx9);
    let (taken, other) = (board.upload(&[]), create_buffer(&board.drm, 4096, 0, DOMAIN_VRAM, 0).unwrap());
    for (address, size) in [(taken.address, 4096), (0, 4096), (1 << 47, 4096), (1 << 30 | 16, 4096), (1 << 30, 8192)] {
        assert_eq!(bind(&board.drm, VA_MAP, other, address, size).unwrap_err().kind(), ErrorKind::InvalidInput);
    }
    board.drm.close_buffer(taken.handle).unwrap();
    bind(&board.drm, VA_MAP, other, taken.address, 4096).unwrap();
}

#[test]
fn clearing_splits_a_mapping() {
    let board = Board::new(Isa::Gfx9);
    let memory = board.upload(&[0; 2048]);
    bind(&board.drm, VA_CLEAR, 0, memory.address + 4096, 4096).unwrap();
    board.execute(Engine::Compute, [fill(memory.address), fill(memory.address + 8192)].concat()).unwrap();
    assert_eq!([0, 2048].map(|index| memory.words(2049)[index]), [5, 5]);
    assert!(board.execute(Engine::Compute, fill(memory.address + 4096)).is_err());
}

#[test]
fn a_buffer_must_be_listed_and_a_loss_is_reported() {
    let board = Board::new(Isa::Gfx10Wave64);
    let memory = board.allocate(4096, 0);
    board.finish(board.submit(Engine::Compute, fill(memory.address), &[memory.handle], &[]).unwrap()).unwrap();
    assert_eq!((memory.words(1), was_reset(&board.drm, board.context).unwrap()), (vec![5], false));
    assert!(board.execute(Engine::Compute, fill(memory.address)).is_err());
    assert!(was_reset(&board.drm, board.context).unwrap());
    assert!(board.submit(Engine::Compute, Vec::new(), &[], &[]).is_err());
}

#[test]
fn a_submission_waits_for_its_syncobjs() {
    let board = Board::new(Isa::Gfx9);
    let (gate, memory, mut held) = (board.upload(&[]), board.upload(&[]), Vec::new());
    let wait =
        WaitRegMem { test: Test::NotEqual, in_memory: true, address: gate.address, mask: 1, ..WaitRegMem::default() };
    emit(&mut held, Opcode::WaitRegMem, &wait.pack());
    let first = board.submit(Engine::Graphics, held, &[], &[]).unwrap();
    let after = [SyncPoint { handle: first.handle(), ..SyncPoint::default() }];
    let second = board.submit(Engine::Compute, fill(memory.address), &[], &after).unwrap();
    let is_busy = |sequence| {
        let wait = WaitSubmission {
            sequence,
            engine: Engine::Compute as u32,
            context: board.context,
            ..WaitSubmission::default()
        };
        board.drm.call(wait).map(|reply| reply.sequence != 0).ok()
    };
    assert!(!second.wait(Duration::from_millis(20)).unwrap());
    assert_eq!((memory.words(1), is_busy(1), is_busy(2)), (vec![0], Some(true), None));
    gate.set(0, &[1]);
    assert!(second.wait(PATIENCE).unwrap());
    assert_eq!((memory.words(1), is_busy(1)), (vec![5], Some(false)));
}
