//! `VkPipelineCache`, and the cache that needs no help from the application.

use crate::ADD;
use ash::Device;
use ash::vk::{self, PipelineCreateFlags as Flags, PipelineCreationFeedbackFlags as Feedback};
use std::fs;
use std::path::{Path, PathBuf};
use triskel_tests::{Gpu, Job, PipelineInfo, Scope, child_tests, glsl, gpus, output_of, robust_gpus};

fn cache(scope: &Scope, data: &[u8]) -> vk::PipelineCache {
    let info = vk::PipelineCacheCreateInfo::default().initial_data(data);
    scope.create(Device::create_pipeline_cache, Device::destroy_pipeline_cache, &info)
}

/// Runs [`ADD`] through the cache, checks the result, and tells whether it was a hit.
fn hits(gpu: &Gpu, cache: vk::PipelineCache, addend: u32) -> bool {
    let scope = gpu.scope();
    let buffer = scope.buffer(&[1u32]);
    let bindings = scope.bindings(&[buffer.storage()]);
    let info = PipelineInfo { spirv: &glsl(ADD), specialization: &[(0, addend)], cache, ..Default::default() };
    let pipeline = scope.pipeline(bindings, info).unwrap();
    scope.run(|commands| unsafe {
        scope.bind(commands, &pipeline, bindings, &[]);
        gpu.cmd_dispatch(commands, 1, 1, 1);
    });
    assert_eq!(scope.read::<u32>(buffer), [1 + addend], "{gpu}");
    pipeline.feedback.flags.contains(Feedback::APPLICATION_PIPELINE_CACHE_HIT)
}

fn data_with(gpu: &Gpu, addends: &[u32]) -> Vec<u8> {
    let scope = gpu.scope();
    let cache = cache(&scope, &[]);
    assert!(addends.iter().all(|&addend| !hits(gpu, cache, addend)), "{gpu}");
    unsafe { gpu.get_pipeline_cache_data(cache) }.unwrap()
}

#[test]
fn data_has_the_standard_header_and_merges() {
    for gpu in gpus() {
        let scope = gpu.scope();
        let data = data_with(&gpu, &[2]);
        let words = [32, 1, gpu.properties.vendor_id, gpu.properties.device_id];
        assert_eq!(
            data[..32],
            [bytemuck::cast_slice(&words), &gpu.properties.pipeline_cache_uuid[..]].concat(),
            "{gpu}"
        );
        let merged = cache(&scope, &data);
        unsafe { gpu.merge_pipeline_caches(merged, &[cache(&scope, &data_with(&gpu, &[3]))]) }.unwrap();
        assert_eq!([2, 3, 4, 4].map(|addend| hits(&gpu, merged, addend)), [true, true, false, true], "{gpu}");
    }
}

#[test]
fn too_little_room_gets_whole_entries_only() {
    let gpu = &gpus()[0];
    let scope = gpu.scope();
    let data = data_with(gpu, &[2, 3]);
    let fetch = |room: usize| {
        let (mut bytes, mut size) = (vec![0u8; room], room);
        let get = gpu.fp_v1_0().get_pipeline_cache_data;
        let result = unsafe { get(gpu.handle(), cache(&scope, &data), &mut size, bytes.as_mut_ptr().cast()) };
        assert_eq!(result, vk::Result::INCOMPLETE);
        bytes[..size].to_vec()
    };
    assert_eq!([31, 40].map(|room| fetch(room).len()), [0, 32]);
    let partial = cache(&scope, &fetch(data.len() - 1));
    assert_ne!(hits(gpu, partial, 2), hits(gpu, partial, 3));
}

#[test]
fn all_that_changes_the_code_changes_the_key() {
    let (spirv, other_spirv) = (glsl(ADD), glsl(&ADD.replace("+=", "-=")));
    for (gpu, robust) in gpus().iter().zip(&robust_gpus()) {
        let data = data_with(gpu, &[2]);
        let known = |gpu: &Gpu, spirv: &[u32], addend: u32, elements: u32| {
            let scope = gpu.scope();
            let bindings = scope.unwritten_bindings(&[(vk::DescriptorType::STORAGE_BUFFER, elements)]);
            let (cache, flags) = (cache(&scope, &data), Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
            scope
                .pipeline(
                    bindings,
                    PipelineInfo { spirv, specialization: &[(0, addend)], cache, flags, subgroup_size: None },
                )
                .map(drop)
        };
        assert_eq!(known(gpu, &spirv, 2, 1), Ok(()), "{gpu}");
        let changed = [
            known(gpu, &other_spirv, 2, 1),
            known(gpu, &spirv, 3, 1),
            known(gpu, &spirv, 2, 2),
            known(robust, &spirv, 2, 1),
        ];
        assert_eq!(changed, [Err(vk::Result::PIPELINE_COMPILE_REQUIRED); 4], "{gpu}");
    }
}

#[test]
fn damaged_and_foreign_data_is_passed_over() {
    let gpus = gpus();
    let data = data_with(&gpus[0], &[2, 3]);
    let mut flipped = data.clone();
    *flipped.last_mut().unwrap() ^= 1;
    for (damaged, survivors) in [(&flipped[..], 1), (&data[..data.len() - 1], 1), (&data[..40], 0), (&data[1..], 0)] {
        let scope = gpus[0].scope();
        let cache = cache(&scope, damaged);
        assert_eq!([2, 3].into_iter().filter(|&addend| hits(&gpus[0], cache, addend)).count(), survivors);
    }
    for other in &gpus[1..] {
        let scope = other.scope();
        let mut disguised = data_with(other, &[]);
        disguised.extend(&data[32..]);
        assert!([&data, &disguised].iter().all(|data| !hits(other, cache(&scope, data), 2)), "{other}");
    }
}

/// The application of the tests below.
#[test]
fn one_pipeline_twice() {
    let gpu = &gpus()[0];
    let job = Job::glsl(ADD).storage(&[1u32]).specialize(0, 5);
    assert_eq!([(); 2].map(|()| job.run(gpu).buffer::<u32>(0)), [[6]; 2]);
}

/// Where that application's two pipelines came from.
fn sources(settings: &[(&str, &Path)]) -> Vec<String> {
    let mut child = child_tests("one_pipeline_twice");
    child.env_remove("TRISKEL_CACHE").env("TRISKEL_LOG", "triskel_driver::cache=debug").envs(settings.iter().copied());
    output_of(&mut child)
        .1
        .lines()
        .filter_map(|line| Some(line.split_once("DEBUG triskel_driver::cache: ")?.1.into()))
        .collect()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let shelves = fs::read_dir(folder).unwrap().map(|shelf| fs::read_dir(shelf.unwrap().path()).unwrap());
    shelves.flatten().map(|file| file.unwrap().path()).collect()
}

#[test]
fn the_next_process_finds_the_code_on_disk_unless_it_is_damaged() {
    let home = tempfile::tempdir().unwrap();
    let settings = [("XDG_CACHE_HOME", home.path())];
    assert_eq!(sources(&settings), ["miss", "hit in memory"]);
    assert_eq!(sources(&settings), ["hit on disk", "hit in memory"]);
    let [file] = &files(&home.path().join("triskel"))[..] else { panic!("one pipeline should leave one file") };
    let mut bytes = fs::read(file).unwrap();
    bytes[100] ^= 1;
    fs::write(file, bytes).unwrap();
    assert_eq!(sources(&settings), ["miss", "hit in memory"]);
    assert_eq!(sources(&settings), ["hit on disk", "hit in memory"]);
}

#[test]
fn the_cap_removes_old_entries_and_nobody_elses_files() {
    let folder = tempfile::tempdir().unwrap();
    let settings = [("TRISKEL_CACHE", folder.path()), ("TRISKEL_CACHE_SIZE", Path::new("8"))];
    sources(&settings);
    let entry = files(folder.path()).remove(0);
    let (old, foreign) = (entry.with_file_name("old.triskel"), entry.with_file_name("notes.txt"));
    fs::remove_file(&entry).unwrap();
    [&old, &foreign].iter().for_each(|file| fs::write(file, vec![0; (8 << 20) / 256]).unwrap());
    sources(&settings);
    assert_eq!([entry, old, foreign].map(|file| file.exists()), [true, false, true]);
}

#[test]
fn off_keeps_nothing_and_an_unusable_folder_does_no_harm() {
    let home = tempfile::tempdir().unwrap();
    assert!(sources(&[("XDG_CACHE_HOME", home.path()), ("TRISKEL_CACHE", Path::new("off"))]).is_empty());
    assert!(files(home.path()).is_empty());
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_eq!(sources(&[("TRISKEL_CACHE", file.path())]), ["miss", "hit in memory"]);
}
