//! Shaders of awkward shapes, and text that is not a shader.

use crate::Plain;
use crate::interpreter::{self, Memory};
use triskel_ir::{Access, Builder, LoopHint, Op, Shader, Space, Type};
use triskel_opt::{Settings, optimize};

#[test]
fn a_variable_that_a_loop_does_not_change_is_no_phi() {
    let mut b = Builder::new();
    let (kept, seven, end) = (b.variable(Type::Word), b.constant(7), b.label());
    b.set(kept, seven);
    let header = b.begin_loop(LoopHint::None);
    let word = b.get(kept);
    let loaded = b.emit(Op::Load(Access::word(Space::Shared)), Type::Word, &[word, word]);
    let more = b.ine(word, loaded);
    b.branch(more, header, end);
    b.end_loop(header);
    b.bind(end);
    let expected =
        "b0:\n  jump b1\nb1:\n  %0 = load.shared 7, 7\n  %1 = ine %0, 7\n  branch %1, b1, b2\nb2:\n  return\n";
    assert_eq!(b.finish().to_string(), format!("workgroup 0 0 0\n{expected}"));
}

#[test]
fn a_thousand_nested_loops_need_little_stack() {
    let nest = || {
        let mut b = Builder::new();
        (b.interface_mut().workgroup_size, b.interface_mut().shared_bytes) = ([1; 3], 4);
        let (zero, count) = (b.constant(0), b.variable(Type::Word));
        let limit = b.emit(Op::Load(Access::word(Space::Shared)), Type::Word, &[zero, zero]);
        b.set(count, zero);
        let headers: Vec<_> = (0..1000).map(|_| b.begin_loop(LoopHint::None)).collect();
        for &header in headers.iter().rev() {
            let (before, end) = (b.get(count), b.label());
            let after = b.iadd(before, 1);
            b.set(count, after);
            let more = b.ult(after, limit);
            b.branch(more, header, end);
            b.end_loop(header);
            b.bind(end);
        }
        let total = b.get(count);
        b.emit(Op::Store(Access::word(Space::Shared)), Type::Void, &[zero, zero, total]);
        optimize(&b.finish(), &Settings::default(), &mut Plain).0
    };
    let shader = std::thread::Builder::new().stack_size(128 << 10).spawn(nest).unwrap().join().unwrap();
    let mut memory = Memory { shared: 5u32.to_le_bytes().into(), ..Memory::default() };
    interpreter::run(&shader, &mut memory);
    assert_eq!(memory.shared, 1004u32.to_le_bytes());
}

#[test]
fn invocations_exchange_words_at_a_barrier() {
    let text = "workgroup 4 1 1
        shared 16
        b0:
          %id = local_invocation_index
          %own = shl %id, 2
          %other = xor %own, 12
          store.shared 0, %own, %id
          barrier.workgroup.workgroup.shared
          %word = load.shared 0, %other
          barrier.workgroup.workgroup.shared
          store.shared 0, %own, %word
          return";
    let mut memory = Memory::default();
    interpreter::run(&optimize(&text.parse().unwrap(), &Settings::default(), &mut Plain).0, &mut memory);
    assert_eq!(memory.shared, [3u32, 2, 1, 0].map(u32::to_le_bytes).as_flattened());
}

#[test]
fn every_kind_of_operation_round_trips() {
    let text = "workgroup 1 1 1
scratch 8
constants 1 0x12345678
resource0 = sampled_image set 1 binding 2 count 3
b0:
  %0 = descriptor.resource0 $1
  %1 = image.gather.2.d2.base.float.unknown.arrayed.read_only %0, %0, 0, 1, 2
  %2 = image.atomic.compareexchange.buffer.base.unsigned.r32ui %0, 0, 1, undef
  %3 = subgroup.reduce.fadd.4 %2
  %4 = subgroup.ballot.1 undef.bool
  %5 = bool native.3.9.convergent.divergent true
  %6 = exact fmul %3, -1e-7
  %7 = load.global.x3.align16.plus4.volatile %4, 4
  %8 = num_workgroups.2
  barrier.invocation.device.buffer.image
  return
";
    let shader: Shader = text.parse().unwrap();
    assert_eq!((shader.validate(), shader.to_string().as_str()), (Ok(()), text));
}

#[test]
fn faults_are_named() {
    let fault = |text: &str| match text.replace('|', "\n").parse::<Shader>() {
        Ok(shader) => shader.validate().unwrap_err().problem.to_owned(),
        Err(error) => error.to_string(),
    };
    for (text, expected) in [
        ("b0:|%0 = iadd %1, 1|return", "line 2: there is no value `%1`"),
        ("b0:|jump b7", "line 2: there is no block `b7`"),
        ("b0:|frob 1|return", "line 2: cannot read `frob 1`"),
        ("b0:|%0 = iadd true, 1|return", "it has the wrong operands"),
        ("b0:|return|b1:|return", "only the last block may return"),
        (
            "b0:|branch true, b1, b2|b1:|%0 = not 1|jump b2|b2:|%1 = not %0|return",
            "a definition does not dominate its use",
        ),
        (
            "b0:|branch true, b1, b3|b1:|jump b2|b2:|jump b3|b3:|branch true, b2, b4|b4:|return",
            "an edge enters its loop past the header",
        ),
    ] {
        assert_eq!(fault(text), expected);
    }
}
