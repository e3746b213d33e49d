//! The command processor.

use crate::board::{Board, Work};
use triskel_amd::{compute::*, isa::Isa, packets::*, uapi::Engine};
use triskel_emu::Options;

fn write(stream: &mut Vec<u32>, address: u64, value: u32) {
    let packet = WriteData { target: Target::Memory, address, ..WriteData::default() };
    emit(stream, Opcode::WriteData, &[&packet.pack()[..], &value.to_le_bytes()].concat());
}

#[test]
fn packets_write_copy_and_fill() {
    let board = Board::new(Isa::Gfx9);
    let (memory, mut stream) = (board.upload(&[]), Vec::new());
    let word = |index: u64| memory.address + 4 * index;
    write(&mut stream, word(0), 7);
    emit(
        &mut stream,
        Opcode::DmaData,
        &DmaData { source: DmaSource::Immediate, from: 9, to: word(1), bytes: 8, ..DmaData::default() }.pack(),
    );
    emit(&mut stream, Opcode::DmaData, &DmaData { from: word(0), to: word(3), bytes: 5, ..DmaData::default() }.pack());
    emit(
        &mut stream,
        Opcode::DmaData,
        &DmaData { target: DmaTarget::Nowhere, from: word(0), to: word(5), bytes: 4, ..DmaData::default() }.pack(),
    );
    emit(
        &mut stream,
        Opcode::CopyData,
        &CopyData { source: Place::Memory, target: Target::Memory, from: word(0), to: word(6), ..CopyData::default() }
            .pack(),
    );
    emit(&mut stream, Opcode::CondExec, &CondExec { address: word(5), words: 5 }.pack());
    write(&mut stream, word(7), 1);
    acquire(&mut stream, board.generation(), Caches::All);
    emit(
        &mut stream,
        Opcode::ReleaseMem,
        &ReleaseMem { released: Released::TwoWords, address: word(8), value: 3 << 32 | 2, ..ReleaseMem::default() }
            .pack(),
    );
    board.execute(Engine::Graphics, stream).unwrap();
    assert_eq!(memory.words(10), [7, 9, 9, 7, 9, 0, 7, 0, 2, 3]);
}

#[test]
fn dispatches_are_indirect_offset_or_partial() {
    for engine in [Engine::Graphics, Engine::Compute] {
        let board = Board::new(Isa::Gfx10Wave32);
        let (counts, arguments, mut stream) = (board.upload(&[]), board.upload(&[2, 1, 3]), Vec::new());
        let count =
            "s_lshl_b32 s2, s2, 2; v_mov_b32 v1, s2; v_mov_b32 v2, 1; global_atomic_add v1, v2, s[0:1]; s_endpgm";
        let work = Work { invocations: 40, ..board.work(&counts.pointer()) };
        let initiator = board.prepare(&mut stream, board.upload(&board.assemble(count)).address, &work);
        if engine == Engine::Graphics {
            emit(&mut stream, Opcode::SetBase, &SetBase { index: 1, address: arguments.address - 16 }.pack());
            emit(&mut stream, Opcode::DispatchIndirect, &DispatchIndirectFromBase { offset: 16, initiator }.pack());
        } else {
            emit(
                &mut stream,
                Opcode::DispatchIndirect,
                &DispatchIndirect { address: arguments.address, initiator }.pack(),
            );
        }
        set_registers(&mut stream, START, &3u32.to_le_bytes());
        set_registers(&mut stream, GROUP_EXTENT, &GroupExtent { full: 40, partial: 7 }.pack());
        let initiator = Initiator { start_at_zero: false, partial_groups: true, ..initiator };
        emit(&mut stream, Opcode::DispatchDirect, &DispatchDirect { x: 5, y: 1, z: 1, initiator }.pack());
        board.execute(engine, stream).unwrap();
        assert_eq!(counts.words(6), [120, 120, 0, 40, 7, 0]);
    }
}

#[test]
fn one_ring_waits_for_what_another_writes() {
    let board = Board::new(Isa::Gfx9);
    let (memory, mut waiting, mut writing) = (board.upload(&[]), Vec::new(), Vec::new());
    let wait =
        WaitRegMem { test: Test::Equal, in_memory: true, address: memory.address, reference: 1, mask: 1, interval: 4 };
    emit(&mut waiting, Opcode::WaitRegMem, &wait.pack());
    write(&mut waiting, memory.address, 8);
    write(&mut writing, memory.address, 3);
    let done = board.submit(Engine::Compute, waiting, &[], &[]).unwrap();
    board.execute(Engine::Graphics, writing).unwrap();
    board.finish(done).unwrap();
    assert_eq!(memory.words(1), [8]);
}

#[test]
fn bad_streams_lose_the_device() {
    let loss = |build: &dyn Fn(&Board, &mut Vec<u32>)| {
        let (board, mut stream) = (Board::with(Isa::Gfx9, Options { watchdog: 1000, lax: false }), Vec::new());
        build(&board, &mut stream);
        board.execute(Engine::Graphics, stream).unwrap_err()
    };
    assert!(loss(&|_, stream| write(stream, 0x1000, 1)).contains("0x1000 are not within"));
    assert!(loss(&|_, stream| stream.push(0xc020_1000)).contains("not the header of a packet that fits"));
    assert!(loss(&|_, stream| stream.extend([0xc000_2d00, 0])).contains("opcode 0x2d"));
    assert!(loss(&|_, stream| emit(stream, Opcode::DispatchDirect, &[0; 4])).contains("shorter"));
    let chain_to_itself = |board: &Board, stream: &mut Vec<u32>| {
        let own = board.upload(&[]);
        emit(
            stream,
            Opcode::IndirectBuffer,
            &IndirectBuffer { address: own.address, words: 4, chain: true, valid: true }.pack(),
        );
        own.set(0, stream);
    };
    assert!(loss(&chain_to_itself).contains("has not ended"));
}
