//! The `triskel` program.

use crate::ADD;
use serde_json::Value;
use std::fs;
use std::process::Command;
use triskel_tests::{glsl, gpus, output_of, product};

fn triskel(arguments: &[&str]) -> Command {
    let mut command = Command::new(product("triskel"));
    command.args(arguments).env_remove("VK_ICD_FILENAMES").env_remove("VK_DRIVER_FILES").env_remove("TRISKEL_DEVICE");
    command
}

#[test]
fn devices_lists_what_the_loader_finds() {
    let (listed, _) = output_of(&mut triskel(&["devices"]));
    assert!(gpus().iter().all(|gpu| listed.lines().any(|line| line.starts_with(&gpu.name))), "{listed}");
}

#[test]
fn run_gives_the_application_one_device() {
    let (demo, _) = output_of(triskel(&["run", "-d", "RPi5", "--"]).arg(product("triskel-demo")));
    let devices: Vec<_> = demo.lines().filter(|line| line.starts_with("Triskel ")).collect();
    assert_eq!(devices, ["Triskel rpi5: V3D 7.1, Raspberry Pi 5 (emulated)"]);
}

#[test]
fn run_puts_a_named_driver_on_the_shim() {
    let mut command = triskel(&["run", "-d", "rpi4", "--icd"]);
    command.args([product("tests_icd.json"), product("triskel-demo")]).env("TRISKEL_BACKEND", "drm");
    let (demo, _) = output_of(&mut command);
    assert!(demo.contains("Triskel rpi4: V3D 4.2, Raspberry Pi 4\n"), "{demo}");
}

#[test]
fn run_passes_on_the_exit_code() {
    let code = |arguments| triskel(arguments).output().unwrap().status.code();
    assert_eq!(code(&["run", "sh", "-c", "exit 7"]), Some(7));
    assert_eq!(code(&["run", "--", "/no/such/program"]), Some(127));
    assert_eq!(code(&["run", "-d", "voodoo", "true"]), Some(1));
}

#[test]
fn compile_takes_both_byte_orders_and_goes_on_after_a_bad_file() {
    let folder = tempfile::tempdir().unwrap();
    let spirv = glsl(ADD);
    let bytes = |order: fn(u32) -> [u8; 4]| spirv.iter().flat_map(|&word| order(word)).collect::<Vec<_>>();
    fs::create_dir(folder.path().join("deep")).unwrap();
    fs::write(folder.path().join("a \"bad\".spv"), ADD).unwrap();
    fs::write(folder.path().join("big.SPV"), bytes(u32::to_be_bytes)).unwrap();
    fs::write(folder.path().join("deep/little.spv"), bytes(u32::to_le_bytes)).unwrap();
    fs::write(folder.path().join("notes.txt"), "not a shader").unwrap();

    let output =
        triskel(&["compile", "-d", "rpi4", "--json", "--asm", ".", "gone.spv"]).current_dir(&folder).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let [bad, big, little, gone]: [Value; 4] = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!([&bad["file"], &gone["file"]], ["./a \"bad\".spv", "gone.spv"]);
    assert!(bad["error"].as_str().unwrap().contains("not a SPIR-V binary") && gone["error"].is_string());
    assert_eq!([&big["device"], &big["entry"]], ["rpi4", "main"]);
    assert_eq!(big["statistics"]["Thread Count"], 4);
    assert_eq!(big["assembly"].as_str().unwrap(), little["assembly"].as_str().unwrap());

    let (text, _) = output_of(triskel(&["compile", "deep"]).current_dir(&folder));
    assert!(text.contains("little.spv: main on rpi4") && text.contains("little.spv: main on rpi5"), "{text}");
}
