//! Runs lists of Vulkan CTS cases on one of Triskel's devices. `docs/conformance.md` shows how.

use anyhow::{Context, Result};
use deqp_runner::deqp_command::DeqpCommand;
use deqp_runner::{CommandLineRunOptions, TestCase, TestCommand, TestConfiguration};
use std::path::{Path, PathBuf};
use structopt::StructOpt;

/// Few enough that the cores finish together, and enough that starting `deqp-vk` costs little.
const CASES_PER_PROCESS: usize = 250;

/// Runs Vulkan CTS cases on Triskel, and fails if any fails, crashes or times out.
#[derive(StructOpt)]
struct Arguments {
    /// A built deqp-vk
    #[structopt(long)]
    deqp: PathBuf,
    /// One of `triskel devices`
    #[structopt(short, long)]
    device: String,
    /// The driver to test
    #[structopt(long, default_value = "target/release/libvulkan_triskel.so")]
    library: PathBuf,
    /// Files with a case name on each line
    #[structopt(required = true)]
    lists: Vec<PathBuf>,
    #[structopt(flatten)]
    options: CommandLineRunOptions,
}

fn main() -> Result<()> {
    let Arguments { deqp, device, library, lists, options } = Arguments::from_args();
    options.setup()?;
    let manifest = write_manifest(&existing(&library)?, &existing(&options.output_dir)?)?;
    let mut config = TestConfiguration::from_cli(&options, "deqp")?;
    let settings = [
        ("VK_ICD_FILENAMES", manifest.as_str()),
        ("VK_DRIVER_FILES", manifest.as_str()),
        ("NODEVICE_SELECT", "1"),
        ("TRISKEL_DEVICE", device.as_str()),
        ("TRISKEL_CACHE", "off"),
    ];
    for (name, value) in settings {
        config.env.entry(name.into()).or_insert_with(|| value.into());
    }
    let args = vec!["--deqp-compute-only=enable".into()];
    let command = DeqpCommand { deqp: existing(&deqp)?, args, vk_device_ids: Vec::new(), config, qpa_to_xml: None };
    let cases = deqp_runner::read_lines(&lists)?.into_iter().map(TestCase::Named).collect();
    let results =
        deqp_runner::parallel_test(std::io::stdout(), command.split_tests_to_groups(cases, CASES_PER_PROCESS)?)?;
    deqp_runner::process_results(&results, &options.output_dir, options.summary_limit, &[command.config.expectation()])
}

/// Absolute, since `deqp-vk` runs in its own folder.
fn existing(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| format!("cannot find {}", path.display()))
}

/// Links to the library, so that its path needs no quoting.
fn write_manifest(library: &Path, folder: &Path) -> Result<String> {
    let (link, manifest) = (folder.join("driver.so"), folder.join("triskel_icd.json"));
    _ = std::fs::remove_file(&link);
    std::os::unix::fs::symlink(library, link)?;
    std::fs::write(&manifest, include_str!("../../../icd.json.in").replace("@LIBRARY@", "./driver.so"))?;
    Ok(manifest.display().to_string())
}
