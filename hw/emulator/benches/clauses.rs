//! How fast the emulated Mali-G52 runs a few kinds of clause: `cargo bench -p triskel-emulator --bench clauses`.

#[path = "../../emu-bifrost/tests/emulator/board.rs"]
mod board;
mod clock;

use board::{Board, Dispatch, threads};
use clock::processor_time;
use triskel_bifrost::isa::LANES;

const REPEATS: usize = 100;

/// r1 is a float, r2 the byte offset of the thread's word, and r3 that of a word that it shares with 15 others.
const PROLOGUE: &str = "clause: Continue
    r2 = shift r55, #0, #2.b0 ; r1 = int_to_float r55
    r3 = shift.and r55, #0x3c0, #2.b0 ; nop";

fn main() {
    let (board, dispatch) = (Board::new(), Dispatch { count: [256, 1, 1], ..threads(256) });
    let time = |text: &str| {
        let once = |_| {
            let start = processor_time();
            board.values(text, &dispatch);
            processor_time() - start
        };
        (0..7).map(once).min().unwrap_or_default().as_secs_f64() * 1e9 / (256 * 256 / LANES) as f64
    };
    let empty = time(PROLOGUE);
    println!("{:<40}{empty:>6.1} ns a warp", "start, store a word and end");
    for (name, clause) in [
        ("two full tuples", "\nfma r1, r1, r1 ; r4 = fadd t, r1\nshift.xor r2, r3, #1.b0 ; r5 = iadd t, r2"),
        ("exp2 and log2's table ops", "\nnop ; r4 = fexp r2, r1\nnop ; r5 = flogd r1"),
        ("a tuple of 16-bit floats", "\nfma16 r1, r1, r1 ; r4 = fadd16 t, r1"),
        ("a load of neighbouring words", "waits=0\niadd_carry u0, r2, #0 ; load.bytes4 t, u1"),
        ("a scattered load of shared memory", "waits=0\nnop ; load.workgroup.bytes4 r3, #0"),
        ("a store to shared memory", "waits=0\nnop ; store.workgroup.bytes4 r2, #0"),
        ("a barrier", "slot=7 waits=7\nnop ; barrier"),
    ] {
        let each = (time(&format!("{PROLOGUE}{}", format!("\nclause: Continue {clause}").repeat(REPEATS))) - empty)
            / REPEATS as f64;
        println!("{name:<40}{each:>6.1} ns a warp");
    }
}
