//! The builder's rules, its bounds and the expansions, each against the evaluator on seeded values.

use crate::Plain;
use rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};
use triskel_ir::Alu::{self, *};
use triskel_ir::{Access, Builder, Op, Shader, Space, Type, Value};
use triskel_opt::{Settings, expand, optimize};

const INPUTS: usize = 3;
type Inputs = [u32; INPUTS];

const INTEGER: &[Alu] = &[
    IAdd,
    ISub,
    IMul,
    UMul24,
    UMulHigh,
    UDiv,
    SDiv,
    URem,
    SRem,
    UMin,
    UMax,
    SMin,
    SMax,
    And,
    Or,
    Xor,
    Not,
    Shl,
    UShr,
    SShr,
    LeadingZeros,
    IEq,
    INe,
    ULt,
    UGe,
    SLt,
    SGe,
    BAnd,
    BOr,
    BXor,
    BNot,
    Select,
];
const FLOAT: &[Alu] = &[
    FAdd, FSub, FMul, FMulAdd, FMin, FMax, FNeg, FAbs, FSaturate, FFloor, FTrunc, FRound, FEq, FNe, FLt, FGe, BNot,
    Select,
];
const HALF: &[Alu] = &[HalfLowToF, HalfHighToF, PackHalves, And, Or, Shl, UShr, UToF, SToF, FToU, FToS, FTrunc];

fn edgy_word(rng: &mut SmallRng) -> u32 {
    let bit = 1u32 << rng.random_range(0..32);
    let choices = [rng.random_range(0..5), rng.random_range(0..34), bit, bit - 1, bit.wrapping_neg(), rng.random()];
    choices.choose(rng).unwrap() >> if rng.random_bool(0.1) { rng.random_range(0..32) } else { 0 }
}

/// Sums and products of a few of these are exact, so rules that reassociate must give the same number.
fn simple_float(rng: &mut SmallRng) -> u32 {
    [0.0, 1.0, -1.0, 0.5, 2.0, -0.25f32].choose(rng).unwrap().to_bits()
}

/// Evaluates `value` in a shader of one block, whose inputs are parameters.
fn evaluate(shader: &Shader, value: Value, inputs: Inputs) -> u32 {
    let mut results = Vec::new();
    for value in shader.insts.keys().take_while(|&other| other <= value) {
        let operand = |index| shader.args(value).get(index).map_or(0, |arg: &Value| results[arg.as_u32() as usize]);
        results.push(match shader.op(value) {
            Op::Const(bits) => bits,
            Op::Parameter(number) => inputs[number as usize],
            Op::Alu(alu) => alu.evaluate(std::array::from_fn(operand)),
            op => panic!("{op} is not arithmetic"),
        });
    }
    results[value.as_u32() as usize]
}

/// Builds random expressions from a few of `ops` at a time, so that rules often match.
fn check_rules(ops: &[Alu], exact: bool, word: fn(&mut SmallRng) -> u32, same: fn(u32, u32) -> bool) {
    const SAMPLES: usize = 8;
    for seed in 0..20_000 {
        let (mut rng, mut b) = (SmallRng::seed_from_u64(seed), Builder::new());
        b.set_exact(exact);
        let samples: [Inputs; SAMPLES] = std::array::from_fn(|_| std::array::from_fn(|_| word(&mut rng)));
        let mut pool: Vec<_> = (0..INPUTS).map(|n| (b.parameter(n as u32), samples.map(|inputs| inputs[n]))).collect();
        let few: Vec<Alu> = (0..5).map(|_| *ops.choose(&mut rng).unwrap()).collect();
        let constants = [word(&mut rng), word(&mut rng), 0];
        for _ in 0..if exact { 12 } else { 4 } {
            let op = *few.choose(&mut rng).unwrap();
            let mut pick = |&ty: &Type| {
                let recent: Vec<_> =
                    pool.iter().rev().filter(|(value, _)| b.shader().ty(*value) == ty).take(3).collect();
                let bits = *constants.choose(&mut rng).unwrap();
                match recent.choose(&mut rng) {
                    Some(&&operand) if rng.random_bool(0.7) => operand,
                    _ if ty == Type::Bool => (b.boolean(bits == 0), [(bits == 0).into(); SAMPLES]),
                    _ => (b.constant(bits), [bits; SAMPLES]),
                }
            };
            let (args, operands): (Vec<_>, Vec<_>) = op.operand_types().iter().map(&mut pick).unzip();
            let value = b.alu(op, &args);
            let results: [u32; SAMPLES] = std::array::from_fn(|sample| {
                let expected = op.evaluate(std::array::from_fn(|n| operands.get(n).map_or(0, |words| words[sample])));
                let (result, bounds) = (evaluate(b.shader(), value, samples[sample]), b.bounds(value));
                let shown = || args.iter().map(|&arg| format!("\n{}", b.shader().show(arg))).collect::<String>();
                assert!(same(result, expected), "seed {seed}: {op:?} gives {result:#x}, not {expected:#x}{}", shown());
                assert!(result <= bounds.max && result & !bounds.ones == 0, "seed {seed}: {op:?} breaks {bounds:?}");
                result
            });
            pool.push((value, results));
        }
    }
}

fn same_number(x: u32, y: u32) -> bool {
    x == y || f32::from_bits(x) == f32::from_bits(y)
}

#[test]
fn integer_rules_keep_results() {
    check_rules(INTEGER, true, edgy_word, |x, y| x == y);
    check_rules(&[IEq, ULt, UGe, FLt, BAnd, BOr, BNot, Select], true, |rng| rng.random_range(0..3), |x, y| x == y);
}

#[test]
fn booleans_as_words_combine_as_booleans() {
    for op in [And, Or, Xor, IMul] {
        let mut b = Builder::new();
        let flags = [0, 1].map(|number| {
            let input = b.parameter(number);
            let holds = b.ine(input, 0);
            b.select(holds, 1, 0)
        });
        let value = b.alu(op, &flags);
        assert_eq!(b.shader().op(value), Op::Alu(Select));
        for inputs in [[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 0]] {
            assert_eq!(evaluate(b.shader(), value, inputs), op.evaluate(inputs));
        }
    }
}

#[test]
fn exact_float_rules_keep_all_but_the_bits_of_a_nan() {
    let special = |rng: &mut SmallRng| {
        let floats = [0.0, -0.0, 1.0, -1.0, 0.1, -7.3, 1e30, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
        floats.choose(rng).unwrap().to_bits()
    };
    let same = |x, y| x == y || f32::from_bits(x).is_nan() && f32::from_bits(y).is_nan();
    check_rules(FLOAT, true, special, same);
}

#[test]
fn loose_float_rules_keep_exact_numbers() {
    check_rules(FLOAT, false, simple_float, same_number);
}

#[test]
fn conversion_rules_keep_results() {
    let word = |rng: &mut SmallRng| *[16, 0xffff, 0xffff_0000, 0x3c00_4248, 0xc0a0_1234].choose(rng).unwrap();
    check_rules(HALF, true, word, |x, y| x == y);
}

#[test]
fn expansions_match_the_evaluator() {
    let mut rng = SmallRng::seed_from_u64(0);
    for op in [UMulHigh, SMulHigh, UDiv, SDiv, URem, SRem, UBitExtract, SBitExtract, BitCount, BitReverse, FLdexp] {
        for mask in [u32::MAX, (1 << 18) - 1] {
            let mut b = Builder::new();
            let mut args = [0, 1, 2].map(|number| b.parameter(number));
            args[0] = b.and(args[0], mask);
            let value = expand::alu(&mut b, op, &args[..op.operand_types().len()]);
            for _ in 0..20_000 {
                let (x, y, offset) = (edgy_word(&mut rng) & mask, edgy_word(&mut rng).max(1), rng.random_range(0..32));
                let inputs = match op {
                    UBitExtract | SBitExtract => [x, offset, rng.random_range(0..=32 - offset)],
                    FLdexp => [1.5f32.to_bits() & mask, rng.random_range(-120..300) as u32, 0],
                    // Results change at the multiples of the divisor.
                    _ if rng.random() => [(x / y * y).wrapping_sub(offset % 2) & mask, y, 0],
                    _ => [x, y, 0],
                };
                assert_eq!(evaluate(b.shader(), value, inputs), op.evaluate(inputs), "{op:?} of {inputs:?}");
            }
        }
    }
}

#[test]
fn division_by_constants_matches_the_evaluator() {
    let mut rng = SmallRng::seed_from_u64(0);
    for _ in 0..4000 {
        let op = *[UDiv, SDiv, URem, SRem].choose(&mut rng).unwrap();
        let (divisor, largest) =
            (edgy_word(&mut rng).max(1), if rng.random() { u32::MAX } else { edgy_word(&mut rng) });
        let mut b = Builder::new();
        let (input, zero, constant) = (b.parameter(0), b.constant(0), b.constant(divisor));
        let bounded = b.umin(input, largest);
        let result = b.alu(op, &[bounded, constant]);
        b.emit(Op::Store(Access::word(Space::Shared)), Type::Void, &[zero, zero, result]);
        let (shader, _) = optimize(&b.finish(), &Settings::default(), &mut Plain);
        assert!(shader.order.iter().all(|&value| !matches!(shader.op(value), Op::Alu(UDiv | SDiv | URem | SRem))));
        let result = shader.args(*shader.order.last().unwrap())[2];
        let multiple = largest / divisor * divisor;
        for x in [largest, multiple, multiple.wrapping_sub(1)].into_iter().chain((0..20).map(|_| edgy_word(&mut rng))) {
            let expected = op.evaluate([x.min(largest), divisor, 0]);
            assert_eq!(evaluate(&shader, result, [x; INPUTS]), expected, "{x} in\n{shader}");
        }
    }
}

#[test]
fn local_ids_count_through_the_workgroup() {
    for size @ [width, height, _] in [[1, 1, 1], [8, 8, 1], [3, 5, 7], [1, 1023, 1], [6, 4, 2], [4, 3, 85]] {
        let mut b = Builder::new();
        b.interface_mut().workgroup_size = size;
        let index = b.parameter(0);
        let id = [0, 1, 2].map(|axis| expand::local_id(&mut b, index, axis));
        for index in 0..size.iter().product() {
            let expected = [index % width, index / width % height, index / width / height];
            assert_eq!(id.map(|value| evaluate(b.shader(), value, [index; INPUTS])), expected);
        }
    }
}

#[test]
fn gradients_select_a_level() {
    let lod = |dim, floats: &[f32]| {
        let mut b = Builder::new();
        let values: Vec<_> = floats.iter().map(|&float| b.float(float)).collect();
        let (coordinates, gradients) = values.split_at(values.len() / 3);
        let size = [b.constant(64); 2];
        let lod = expand::gradient_lod(&mut b, dim, coordinates, gradients, &size);
        b.shader().constant(lod).map(f32::from_bits)
    };
    assert_eq!(lod(triskel_ir::Dim::D2, &[0.0, 0.0, 0.0, 0.125, 0.0625, 0.0]), Some(3.0));
    // A face at a distance of four spans eight units, and a step along the direction stays on one texel.
    assert_eq!(lod(triskel_ir::Dim::Cube, &[1.0, -4.0, 2.0, 1.0, -4.0, 2.0, 0.0, 0.0, 0.5]), Some(2.0));
}
