//! Each test runs itself again in a process that has the shim preloaded.

use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::{env, fs, path::Path, process::Command, time::Duration};
use triskel_drm::Client;
use triskel_v3d::uapi::{self, Submission, create_buffer};
use triskel_v3d::{Version, dispatch::Dispatch, qpu};

/// Runs `body` under the shim with `TRISKEL_DEVICE` set, and gives what that process wrote to standard error.
fn preloaded(device: &str, body: impl FnOnce()) -> Option<String> {
    let test = env::current_exe().unwrap();
    let shim = test.with_file_name("libtriskel_drm_shim.so");
    if env::var_os("LD_PRELOAD").is_some_and(|preload| preload == shim) {
        if env::var("TRISKEL_DEVICE").unwrap() == device {
            body();
        }
        return None;
    }
    let mut command = Command::new(&test);
    command
        .args(["--exact", std::thread::current().name().unwrap()])
        .env("LD_PRELOAD", shim)
        .env("TRISKEL_DEVICE", device);
    let output = command.env_remove("TRISKEL_RULES").output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(stdout.contains(" 1 passed"), "{stdout}");
    Some(String::from_utf8_lossy(&output.stderr).into())
}

#[test]
fn the_nodes_look_like_a_boards() {
    for (device, name) in [("", "fec00000"), ("rpi5", "1002000000")] {
        preloaded(device, || {
            assert_eq!(triskel_drm::render_nodes(), [Path::new("/dev/dri/renderD128")]);
            let link = format!("/dev/dri/by-path/platform-{name}.v3d-card");
            assert_eq!(fs::read_link(&link).unwrap(), Path::new("../card0"));
            assert_eq!(fs::canonicalize(&link).unwrap(), Path::new("/dev/dri/card0"));
            for status in [fs::metadata(&link), fs::File::open(&link).unwrap().try_clone().unwrap().metadata()] {
                let status = status.unwrap();
                assert!(status.file_type().is_char_device() && status.rdev() == libc::makedev(226, 0));
            }
            assert!(fs::read_link("/sys/dev/char/226:128/device/subsystem").unwrap().ends_with("platform"));
            assert!(
                fs::read_to_string("/sys/dev/char/226:128/device/uevent").unwrap().contains("OF_COMPATIBLE_0=brcm,")
            );
            assert!(!Path::new("/dev/dri/card1").exists() && Path::new("/dev/null").exists());
        });
    }
}

#[test]
fn a_job_runs_through_the_node_and_closing_it_frees_the_device() {
    preloaded("rpi5", || {
        let descriptors = || fs::read_dir("/proc/self/fd").unwrap().count();
        let before = descriptors();
        let client = Client::open(Path::new("/dev/dri/renderD128")).unwrap();
        assert_eq!(uapi::version(&client).unwrap(), Some(Version::V71));
        let (buffer, done) = (create_buffer(&client, 4096).unwrap(), client.create_syncobj(false).unwrap());
        let program = "mov tmud, 7\nnop ; nop ; ldunifrf.tmua\ntmuwt -\nnop ; nop ; thrsw\nnop\nnop";
        buffer.mapping.write(0, &qpu::assemble(Version::V71, program).unwrap());
        buffer.mapping.write(512, &[buffer.address + 1024]);
        let (code, uniforms) = (buffer.address, buffer.address + 512);
        let dispatch = Dispatch { code, uniforms, in_final_section: true, ..Dispatch::new([1; 3], 1) };
        let submission = Submission { buffers: &[buffer.handle], waits: &[], signals: &[done.handle()] };
        submission.dispatch(&client, dispatch.pack(Version::V71)).unwrap();
        assert!(done.wait(Duration::MAX).unwrap());
        let mut result = [0u32];
        buffer.mapping.read(1024, &mut result);
        assert_eq!(result, [7]);

        drop((buffer, done, client));
        assert_eq!(descriptors(), before);
    });
}

#[test]
fn an_unknown_device_is_named_and_offers_no_node() {
    if let Some(errors) = preloaded("rpi9", || assert!(triskel_drm::render_nodes().is_empty())) {
        assert!(errors.starts_with("triskel: unknown device \"rpi9\""), "{errors}");
    }
}
