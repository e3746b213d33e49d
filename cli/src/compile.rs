//! `triskel compile`: compiles each entry point of each file for each device.

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::Number;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;
use triskel_compiler::{Device, Fallback, Options, Source, Statistic};
use walkdir::WalkDir;

const MAGIC: u32 = 0x0723_0203;

#[derive(clap::Args)]
pub struct Arguments {
    /// Compile for this device; may be repeated [default: TRISKEL_DEVICE, or all]
    #[arg(short, long = "device", value_name = "DEVICE")]
    devices: Vec<Device>,
    /// Print one JSON array, with an object per entry point and device
    #[arg(long)]
    json: bool,
    /// Also print the assembly
    #[arg(long)]
    asm: bool,
    /// SPIR-V files, or folders to search for *.spv
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(Default, Serialize)]
struct Report {
    file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    entry: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    device: Option<&'static str>,
    #[serde(flatten)]
    code: Option<Code>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize)]
struct Code {
    milliseconds: f64,
    strategy: String,
    #[serde(serialize_with = "as_map")]
    statistics: Vec<(String, Number)>,
    fallbacks: Vec<Fallback>,
    #[serde(skip_serializing_if = "Option::is_none")]
    assembly: Option<String>,
}

pub fn run(mut arguments: Arguments) -> Result<ExitCode> {
    triskel_driver::start_logging();
    if arguments.devices.is_empty() {
        arguments.devices = Device::from_env()?.map_or(Device::ALL.to_vec(), |device| vec![device]);
    }
    let options = Options { tuning: triskel_driver::tuning().map_err(anyhow::Error::msg)?, ..Options::default() };
    let mut out = io::stdout().lock();
    let (mut kept, mut failed) = (Vec::new(), false);
    for (path, found) in arguments.paths.iter().flat_map(|path| files(path)) {
        let file = path.display().to_string();
        let reports = found.and_then(|()| compile_file(&path, &arguments, &options));
        for report in reports.unwrap_or_else(|error| vec![Report::failure(format!("{error:#}"))]) {
            let report = Report { file: file.clone(), ..report };
            failed |= report.error.is_some();
            if arguments.json { kept.push(report) } else { report.print(&mut out)? }
        }
    }
    if arguments.json {
        writeln!(out, "{}", serde_json::to_string_pretty(&kept)?)?;
    }
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// The files that a path stands for, and the places where looking for them failed.
fn files(path: &Path) -> Vec<(PathBuf, Result<()>)> {
    if !path.is_dir() {
        return vec![(path.into(), Ok(()))];
    }
    let is_spirv = |path: &Path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("spv"));
    let visit = |entry: walkdir::Result<walkdir::DirEntry>| match entry {
        Ok(entry) => (is_spirv(entry.path()) && !entry.path().is_dir()).then(|| (entry.into_path(), Ok(()))),
        Err(error) => Some((error.path().unwrap_or(path).into(), Err(io::Error::from(error).into()))),
    };
    let found: Vec<_> = WalkDir::new(path).sort_by_file_name().into_iter().filter_map(visit).collect();
    if found.is_empty() { vec![(path.into(), Err(anyhow::anyhow!("the folder holds no .spv file")))] } else { found }
}

fn compile_file(path: &Path, arguments: &Arguments, options: &Options) -> Result<Vec<Report>> {
    let spirv = read_spirv(path)?;
    let entries = triskel_compiler::entry_points(&spirv)?;
    ensure!(!entries.is_empty(), "the module has no entry point");
    let mut reports = Vec::new();
    for entry in entries {
        let source = Source { spirv: &spirv, entry: &entry.name, specialization: &[] };
        for &device in &arguments.devices {
            let report = compile(device, &source, options, arguments.asm);
            reports.push(Report { entry: Some(entry.name.clone()), device: Some(device.name()), ..report });
        }
    }
    Ok(reports)
}

/// In the machine's byte order, whichever the file has.
fn read_spirv(path: &Path) -> Result<Vec<u32>> {
    let bytes = fs::read(path)?;
    let (words, rest) = bytes.as_chunks();
    let orders: [fn([u8; 4]) -> u32; 2] = [u32::from_le_bytes, u32::from_be_bytes];
    let order = orders.into_iter().find(|read| words.first().is_some_and(|&first| read(first) == MAGIC));
    let read = order.context("not a SPIR-V binary: it does not start with the magic number")?;
    ensure!(rest.is_empty(), "the file ends in the middle of a word");
    Ok(words.iter().copied().map(read).collect())
}

fn compile(device: Device, source: &Source, options: &Options, with_assembly: bool) -> Report {
    let started = Instant::now();
    let program = match triskel_compiler::compile(device, source, options) {
        Ok(program) => program,
        Err(error) => return Report::failure(error.to_string()),
    };
    let code = Code {
        milliseconds: started.elapsed().as_micros() as f64 / 1e3,
        strategy: program.strategy.to_string(),
        statistics: program
            .statistics
            .iter()
            .map(|statistic| (statistic.name.to_string(), number(statistic)))
            .collect(),
        assembly: with_assembly.then(|| triskel_compiler::disassemble(device, &program)),
        fallbacks: program.fallbacks,
    };
    Report { code: Some(code), ..Report::default() }
}

/// A fraction gets two decimals.
fn number(statistic: &Statistic) -> Number {
    let rounded = statistic.fraction().and_then(|fraction| Number::from_f64((fraction * 100.0).round() / 100.0));
    rounded.unwrap_or_else(|| statistic.value.into())
}

impl Report {
    fn failure(error: String) -> Report {
        Report { error: Some(error), ..Report::default() }
    }

    /// Errors go to standard error.
    fn print(&self, out: &mut impl Write) -> io::Result<()> {
        let mut title = self.file.clone();
        if let (Some(entry), Some(device)) = (&self.entry, self.device) {
            title += &format!(": {} on {device}", entry.escape_debug());
        }
        if let Some(error) = &self.error {
            eprintln!("{title}: {error}");
        }
        let Some(code) = &self.code else { return Ok(()) };
        writeln!(out, "{title}: {:.2} ms, strategy \"{}\"", code.milliseconds, code.strategy)?;
        for (name, value) in &code.statistics {
            writeln!(out, "  {name:24} {:>8}", value.to_string())?;
        }
        for Fallback { strategy, reason } in &code.fallbacks {
            writeln!(out, "  fell back from \"{strategy}\": {reason}")?;
        }
        code.assembly.iter().try_for_each(|assembly| writeln!(out, "\n{}\n", assembly.trim_end()))
    }
}

fn as_map<S: serde::Serializer>(pairs: &[(String, Number)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}
