//! Integers of every width and the functions of floats, against Rust's own arithmetic.

use crate::{glsl, run};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use triskel_tests::{Job, gpus};

/// Evaluates each expression for each pair `x`, `y`, on each device. Operands and results are held as `stored`.
fn evaluate(ty: &str, stored: &str, expressions: &[&str], operands: &[u32]) -> Vec<(String, Vec<u32>)> {
    let results: String =
        expressions.iter().map(|expression| format!("to[next++] = {stored}({expression});")).collect();
    let source = format!(
        "#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0) buffer In {{ {stored} from[]; }};
        layout(binding = 1) buffer Out {{ {stored} to[]; }};
        void main() {{
            for (uint i = 0, next = 0; i < from.length(); i += 2) {{
                {ty} x = {ty}(from[i]), y = {ty}(from[i + 1]);
                {results}
            }}
        }}"
    );
    let (spirv, results) = (glsl(&source), operands.len() / 2 * expressions.len());
    gpus().iter().map(|gpu| (gpu.name.clone(), run(gpu, Job::new(spirv.clone()), operands, results))).collect()
}

macro_rules! integer_test {
    ($name:ident, $int:ty, $glsl:literal) => {
        #[test]
        fn $name() {
            const BITS: u32 = <$int>::BITS;
            let rows: [(&str, fn($int, $int) -> $int); _] = [
                ("x + y", <$int>::wrapping_add),
                ("x - y", <$int>::wrapping_sub),
                ("x * y", <$int>::wrapping_mul),
                ("x / y", <$int>::wrapping_div),
                ("x % y", |x, y| (x as i128 - y as i128 * floor_divide(x.into(), y.into())) as $int),
                ("x / T(8) + x % T(8)", |x, _| (x / 8).wrapping_add(x.rem_euclid(8))),
                ("-x ^ ~y", |x, y| x.wrapping_neg() ^ !y),
                ("x << (y & T(BITS - 1))", |x, y| x << (y as u32 % BITS)),
                ("x >> (y & T(BITS - 1))", |x, y| x >> (y as u32 % BITS)),
                ("min(x, y)", <$int>::min),
                ("max(x, y)", <$int>::max),
                ("x < y", |x, y| (x < y).into()),
                ("x <= y", |x, y| (x <= y).into()),
                ("x == y", |x, y| (x == y).into()),
                ("T(float(x >> 1))", |x, _| (x >> 1) as f32 as $int),
                ("T(int8_t(x))", |x, _| x as i8 as $int),
            ];
            let rows =
                rows.map(|(text, f)| (text.replace("BITS", &BITS.to_string()).replace("T(", concat!($glsl, "(")), f));
            let pairs = operand_pairs().into_iter().map(|pair| pair.map(|bits| bits as $int));
            let pairs: Vec<_> = pairs.filter(|&[x, y]| x.checked_div(y).is_some()).collect();
            let words: Vec<u32> =
                pairs.as_flattened().iter().flat_map(|&x| [x as u32, (x as u64 >> 32) as u32]).collect();
            for (gpu, found) in evaluate($glsl, "uint64_t", &rows.each_ref().map(|row| &*row.0), &words) {
                let cases = pairs.iter().flat_map(|pair| rows.iter().map(move |row| (pair, row)));
                for ((&[x, y], (text, f)), found) in cases.zip(found.chunks(2)) {
                    let found = u64::from(found[1]) << 32 | u64::from(found[0]);
                    assert_eq!(found, f(x, y) as u64, "{text} for {x}, {y} on {gpu}");
                }
            }
        }
    };
}

integer_test!(signed_8, i8, "int8_t");
integer_test!(unsigned_8, u8, "uint8_t");
integer_test!(signed_16, i16, "int16_t");
integer_test!(unsigned_16, u16, "uint16_t");
integer_test!(signed_32, i32, "int32_t");
integer_test!(unsigned_32, u32, "uint32_t");
integer_test!(signed_64, i64, "int64_t");
integer_test!(unsigned_64, u64, "uint64_t");

fn floor_divide(x: i128, y: i128) -> i128 {
    (x * y.signum()).div_euclid(y.abs())
}

/// All pairs of edge cases, then random pairs of all magnitudes.
fn operand_pairs() -> Vec<[u64; 2]> {
    let edges = [0, 1, 0x7f, 0x80, 0x8000, 1 << 31, u32::MAX.into(), 1 << 32, 1 << 63, u64::MAX];
    let mut random = SmallRng::seed_from_u64(1);
    let mut number = move || (random.random::<i64>() >> random.random_range(0..64)) as u64;
    edges.iter().flat_map(|&x| edges.map(|y| [x, y])).chain((0..200).map(|_| [number(), number()])).collect()
}

#[test]
fn functions_of_floats_are_precise_enough() {
    // 4096 ULP at their smallest, which Vulkan allows the inverse trigonometric functions.
    const COARSE: (f64, f64) = (1.0 / 4096.0, 0.0);
    const FINE: (f64, f64) = (2e-6, 1e-6);
    type Function = fn(f64, f64) -> f64;
    // For x from -1 to 1 and y from -8 to 8, with the relative and the absolute error allowed.
    let rows: [(&str, Function, (f64, f64)); _] = [
        ("asin(x)", |x, _| x.asin(), COARSE),
        ("acos(x)", |x, _| x.acos(), COARSE),
        ("atan(y)", |_, y| y.atan(), COARSE),
        ("atan(y, x)", |x, y| y.atan2(x), COARSE),
        ("tan(x)", |x, _| x.tan(), (0.0, 2e-3)),
        ("sinh(y)", |_, y| y.sinh(), FINE),
        ("cosh(y)", |_, y| y.cosh(), FINE),
        ("tanh(y * 64.0)", |_, y| (y * 64.0).tanh(), FINE),
        ("asinh(y)", |_, y| y.asinh(), FINE),
        ("acosh(abs(y) + 2.0)", |_, y| (y.abs() + 2.0).acosh(), FINE),
        ("atanh(x / 2.0)", |x, _| (x / 2.0).atanh(), FINE),
        ("pow(x + 2.0, y)", |x, y| (x + 2.0).powf(y), FINE),
        ("pow(abs(y), 3.0)", |_, y| y.abs().powi(3), FINE),
        ("mod(y, 2.0)", |_, y| y.rem_euclid(2.0), FINE),
        ("sign(x) * step(x, y)", |x, y| x.signum() * f64::from(y >= x), FINE),
        ("mix(3.0, y, abs(x))", |x, y| 3.0 * (1.0 - x.abs()) + y * x.abs(), FINE),
        ("smoothstep(-1.0, 1.0, x)", |x, _| (x + 1.0).powi(2) * (2.0 - x) / 4.0, FINE),
        ("distance(vec2(x, y), vec2(1, 0))", |x, y| (x - 1.0).hypot(y), FINE),
        ("normalize(vec2(x, y)).x", |x, y| x / x.hypot(y), FINE),
        ("reflect(vec2(x, y), vec2(0, 1)).y", |_, y| -y, FINE),
        ("faceforward(2.0, x, y)", |x, y| -2.0 * (x * y).signum(), FINE),
        ("refract(vec2(0, x), vec2(0, 1), 0.5).y", |x, _| -(1.0 - (1.0 - x * x) / 4.0).sqrt(), FINE),
    ];
    let mut random = SmallRng::seed_from_u64(2);
    let mut number = |most: f32| random.random_range(-1.0f32..1.0).powi(3) * most;
    let pairs: Vec<_> = (0..500).map(|_| [number(1.0), number(8.0)]).chain([[1.0, 1.0], [-1.0, -8.0]]).collect();
    let words: Vec<u32> = pairs.as_flattened().iter().map(|x| x.to_bits()).collect();
    for (gpu, found) in evaluate("float", "float", &rows.map(|row| row.0), &words) {
        let cases = pairs.iter().flat_map(|pair| rows.map(|row| (pair, row)));
        for ((&[x, y], (text, f, (relative, absolute))), found) in cases.zip(found) {
            let (found, exact) = (f64::from(f32::from_bits(found)), f(x.into(), y.into()));
            let close = (found - exact).abs() <= relative * exact.abs() + absolute;
            assert!(close, "{text} for {x}, {y} on {gpu}: {found}, not {exact}");
        }
    }
}
