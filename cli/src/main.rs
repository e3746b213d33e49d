//! The `triskel` program.

#![forbid(unsafe_code)]

mod compile;
mod run;

use clap::Parser;
use std::io::{self, Write};
use std::process::ExitCode;
use triskel_compiler::Device;

/// A Vulkan driver, shader compiler and GPU emulator.
#[derive(Parser)]
#[command(name = "triskel", version)]
enum Command {
    /// List the devices
    Devices,
    /// Run a Vulkan application on an emulated GPU
    Run(run::Arguments),
    /// Compile SPIR-V and report on the code
    Compile(compile::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Devices => list_devices(),
        Command::Run(arguments) => run::run(arguments),
        Command::Compile(arguments) => compile::run(arguments),
    };
    outcome.unwrap_or_else(|error| {
        // A reader that has seen enough, such as `head`, needs no message.
        if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            eprintln!("triskel: {error:#}");
        }
        ExitCode::FAILURE
    })
}

fn list_devices() -> anyhow::Result<ExitCode> {
    for device in Device::ALL {
        writeln!(io::stdout(), "{device:10} {}", device.description())?;
    }
    Ok(ExitCode::SUCCESS)
}
