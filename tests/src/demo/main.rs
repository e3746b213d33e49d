//! Draws the Mandelbrot set on each device that the loader finds, and checks it against the CPU.

use std::process::ExitCode;
use triskel_tests::{Gpu, Job};

const WIDTH: usize = 288;
const HEIGHT: usize = 208;
const STEPS: u32 = 64;
/// In units of 1/4096: the top left corner, and the distance between pixels.
const VIEW: [i32; 3] = [-8900, -4650, 45];

fn main() -> ExitCode {
    let expected: Vec<_> = (0..WIDTH * HEIGHT).map(|pixel| escape_steps(pixel % WIDTH, pixel / WIDTH)).collect();
    let job = Job::glsl(include_str!("mandelbrot.comp")).specialize(0, STEPS).push(&VIEW);
    let job = job.storage(&vec![u32::MAX; WIDTH * HEIGHT]).storage(&[0u32]);
    let job = job.groups([WIDTH as u32 / 16, HEIGHT as u32 / 8, 1]);
    let mut outcome = ExitCode::SUCCESS;
    for (index, gpu) in Gpu::open_all(false).iter().enumerate() {
        let run = job.run(gpu);
        let picture = run.buffer::<u32>(0);
        if index == 0 {
            draw(&picture);
        }
        let right = picture == expected && run.buffer::<u32>(1) == [expected.iter().sum::<u32>()];
        println!("\n{}", gpu.properties.device_name_as_c_str().unwrap_or_default().to_string_lossy());
        println!("  {WIDTH}x{HEIGHT} pixels: {}", if right { "the same as on the CPU" } else { "WRONG" });
        println!("  compiled in {:.2?} by the strategy \"{}\"", run.compile_time, run.executable.strategy);
        println!("  ran in {:.1?}", run.run_time);
        run.executable.statistics.iter().for_each(|(name, value)| println!("  {name:24} {value:>6}"));
        if !right {
            outcome = ExitCode::FAILURE;
        }
    }
    outcome
}

fn escape_steps(column: usize, row: usize) -> u32 {
    let [left, top, pitch] = VIEW;
    let (mut x, mut y) = (0i32, 0i32);
    for step in 0..STEPS {
        let (xx, yy) = ((x * x) >> 12, (y * y) >> 12);
        if xx + yy > 4 << 12 {
            return step;
        }
        (x, y) = (xx - yy + left + column as i32 * pitch, ((x * y) >> 11) + top + row as i32 * pitch);
    }
    STEPS
}

fn draw(picture: &[u32]) {
    let shade = |&steps: &u32| char::from(b"  .:+*#"[steps.clamp(1, STEPS).ilog2() as usize]);
    for row in picture.chunks(WIDTH).step_by(8) {
        println!("{}", row.iter().step_by(4).map(shade).collect::<String>().trim_end());
    }
}
