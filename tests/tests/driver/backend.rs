//! The settings that choose a GPU, and the path through `/dev/dri`.

use std::process::Command;
use triskel_tests::{child_tests, gpus, output_of, product};

#[test]
fn the_drm_backend_works_over_the_shim() {
    for gpu in gpus() {
        let settings = [("TRISKEL_BACKEND", "drm"), ("TRISKEL_DEVICE", &gpu.name)];
        let shim = product("libtriskel_drm_shim.so");
        let (demo, _) = output_of(Command::new(product("triskel-demo")).envs(settings).env("LD_PRELOAD", &shim));
        assert!(demo.contains(&format!("Triskel {gpu}:")) && !demo.contains("emulated"), "{demo}");
        let mut tests = child_tests("dispatch::");
        output_of(tests.args(["images::", "sync::"]).envs(settings).env("LD_PRELOAD", &shim));
    }
}

#[test]
fn a_lost_device_says_why() {
    let (_, log) = output_of(child_tests("a_wild_address_loses_the_device").env_remove("TRISKEL_LOG"));
    assert!(log.contains("device lost") && log.to_lowercase().contains("dead0000"), "{log}");
}

#[test]
fn a_wrong_setting_is_named() {
    for name in ["TRISKEL_DEVICE", "TRISKEL_BACKEND", "TRISKEL_TUNING"] {
        let output = Command::new(product("triskel-demo")).env(name, "voodoo").output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && log.contains(name) && log.contains("voodoo"), "{log}");
    }
}
