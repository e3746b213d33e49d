//! What each op computes.

use crate::board::*;
use half::f16;
use strum::IntoEnumIterator;
use triskel_bifrost::isa::Op;

fn number(text: &str) -> u32 {
    let half = |text: &str| u32::from(f16::from_f32(text.parse().unwrap()).to_bits());
    match (text.split_once(':'), text.strip_prefix("0x")) {
        (Some((low, high)), _) => half(low) | half(high) << 16,
        (_, Some(digits)) => u32::from_str_radix(digits, 16).unwrap(),
        _ if text.contains('.') => text.parse::<f32>().unwrap().to_bits(),
        _ => text.parse::<i64>().unwrap() as u32,
    }
}

fn evaluate(board: &Board, flags: &str, tuple: &str, uniforms: Vec<u32>) -> u32 {
    let text = format!(
        "clause: Continue
         r1 = mov u2 ; r2 = mov u3
         r3 = mov u4 ; nop
         r0 = mov #0xaaaaaaaa ; nop
         clause: Continue {flags}
         {tuple}
         nop ; nop"
    );
    board.values(&text, &Dispatch { uniforms, ..threads(1) })[0]
}

#[test]
fn ops_give_their_results() {
    let board = Board::new();
    let lines = include_str!("ops.txt").lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
    let wrong = lines.filter_map(|line| {
        let (tuple, values) = line.split_once(" | ").unwrap();
        let (inputs, expected) = values.split_once(" => ").unwrap();
        let result = evaluate(&board, "", tuple, inputs.split(' ').map(number).collect());
        (result != number(expected)).then(|| format!("{line}, not {result:#x}\n"))
    });
    assert_eq!(String::from_iter(wrong), "");
}

#[test]
fn a_clause_may_flush_denormals() {
    let board = Board::new();
    let results = |tuple, value| ["", "flush"].map(|flags| evaluate(&board, flags, tuple, vec![value]));
    assert_eq!(results("nop ; r0 = fadd r1, r1", 0x8060_0000), [0x80c0_0000, 0x8000_0000]);
    assert_eq!(results("nop ; r0 = pack_halves r1, #0", 0x3380_0000), [1, 0]);
    assert_eq!(results("nop ; r0 = mov r1", 1), [1, 1]);
}

#[test]
fn constants_past_the_rows_kept_for_them_still_count() {
    let adds: String = (1..=600).map(|value| format!("clause: Continue\nnop ; r0 = iadd r0, #{value}\n")).collect();
    assert_eq!(Board::new().values(&format!("clause: Continue\nr0 = mov #0 ; nop\n{adds}"), &threads(1)), [300 * 601]);
}

#[test]
fn every_op_of_a_compute_shader_is_tested() {
    let programs = [include_str!("ops.txt"), include_str!("threads.rs"), include_str!("images.rs")].concat();
    let words = Vec::from_iter(programs.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let untested = Op::iter().filter(|op| !op.is_fragment_only() && !words.contains(&op.to_string().as_str()));
    assert_eq!(Vec::from_iter(untested), []);
}
