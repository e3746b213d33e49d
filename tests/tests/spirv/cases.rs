//! The files in `cases`. Comments at the top of each give its input, its specialization and its expected output.

use crate::{assemble, glsl, run};
use ash::vk;
use std::fs;
use std::path::Path;
use triskel_tests::{Gpu, Job, gpus};

pub struct Case {
    pub name: String,
    pub spirv: Vec<u32>,
    source: String,
}

pub fn all() -> Vec<Case> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/spirv/cases");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let read = |path: &Path| {
        let (name, source) = (path.display().to_string(), fs::read_to_string(path).unwrap());
        Case { spirv: if name.ends_with(".comp") { glsl(&source) } else { assemble(&source) }, name, source }
    };
    paths.iter().map(|path| read(path)).collect()
}

impl Case {
    /// The words after `key:`. A number with a point is a float.
    fn words(&self, key: &str) -> Vec<u32> {
        let line = self.source.lines().find_map(|line| line.split_once(&format!(" {key}: ")));
        let word = |text: &str| match text.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).unwrap(),
            None if text.contains('.') => text.parse::<f32>().unwrap().to_bits(),
            None => text.parse().unwrap(),
        };
        line.map_or("", |(_, words)| words).split_whitespace().map(word).collect()
    }
}

fn has_subgroup_arithmetic(gpu: &Gpu) -> bool {
    let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
    // SAFETY: the physical device is the instance's, and the structure is one of Vulkan 1.1.
    unsafe { gpu.instance().get_physical_device_properties2(gpu.physical, &mut properties) };
    subgroups.supported_operations.contains(vk::SubgroupFeatureFlags::ARITHMETIC)
}

#[test]
fn each_case_gives_its_output() {
    let (cases, mut wrong) = (all(), Vec::new());
    for gpu in gpus() {
        for case in cases.iter().filter(|case| !case.source.contains("subgroup") || has_subgroup_arithmetic(&gpu)) {
            let (constants, expected) = (case.words("specialization"), case.words("out"));
            let job =
                constants.chunks(2).fold(Job::new(case.spirv.clone()), |job, pair| job.specialize(pair[0], pair[1]));
            let found = run(&gpu, job, &case.words("in"), expected.len());
            if found != expected {
                wrong.push(format!("{} on {}:\n   found {found:x?}\nexpected {expected:x?}", case.name, gpu.name));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
