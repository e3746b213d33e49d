//! The libraries and programs under test.

use crate::Gpu;
use once_cell::sync::Lazy;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// Tells a test's child process that its parent has built everything and set the environment.
const PREPARED: &str = "TRISKEL_TESTS_PREPARED";

/// Cargo's output folder, with every product up to date and the environment leading the loader to the driver.
static FOLDER: Lazy<PathBuf> = Lazy::new(|| {
    let test = env::current_exe().unwrap();
    let folder = test.ancestors().nth(2).expect("a test lies in Cargo's `deps` folder").to_owned();
    if env::var_os(PREPARED).is_some() {
        return folder;
    }
    // `cargo test` builds no library that only a C program can load.
    let mut build = Command::new(env!("CARGO"));
    build.args(["build", "--quiet", "--workspace"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    if !folder.ends_with("debug") {
        build.arg("--profile").arg(folder.file_name().unwrap());
    }
    // These differ from what Cargo was started with, and would make it run some build scripts again.
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("CARGO_PKG_")) {
        build.env_remove(name);
    }
    assert!(build.status().unwrap().success(), "the build failed");
    let manifest = folder.join("tests_icd.json");
    let draft = tempfile::NamedTempFile::new_in(&folder).unwrap();
    fs::write(&draft, include_str!("../../icd.json.in").replace("@LIBRARY@", "./libvulkan_triskel.so")).unwrap();
    draft.persist(&manifest).unwrap();
    // SAFETY: only the loader reads the environment behind Rust's lock, and no test opens it before this has run.
    unsafe {
        env::set_var(PREPARED, "1");
        env::set_var("VK_ICD_FILENAMES", &manifest);
        env::set_var("VK_DRIVER_FILES", &manifest);
        env::set_var("NODEVICE_SELECT", "1");
        env::set_var("TRISKEL_CACHE", "off");
    }
    folder
});

/// A file that the build leaves, such as `triskel` or `libtriskel_drm_shim.so`.
pub fn product(name: &str) -> PathBuf {
    FOLDER.join(name)
}

/// Every device of this build, or the one in `TRISKEL_DEVICE`, newly opened with all features but robustness.
pub fn gpus() -> Vec<Gpu> {
    Lazy::force(&FOLDER);
    Gpu::open_all(false)
}

/// As [`gpus`], with robust buffer and image access.
pub fn robust_gpus() -> Vec<Gpu> {
    Lazy::force(&FOLDER);
    Gpu::open_all(true)
}

/// Runs the tests of this test program whose names hold `filter`, for a test that needs another environment.
pub fn child_tests(filter: &str) -> Command {
    Lazy::force(&FOLDER);
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([filter, "--nocapture"]);
    command
}

/// The standard output and the standard error of a command that must succeed.
pub fn output_of(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{command:?} ended with {}:\n{stdout}\n{stderr}", output.status);
    (stdout, stderr)
}
