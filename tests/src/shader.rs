//! SPIR-V from text, through Khronos's own tools.

use crate::output_of;
use std::fs;
use std::process::Command;

/// Compiles a compute shader. Without a `#version` line it is GLSL 4.60.
pub fn glsl(source: &str) -> Vec<u32> {
    let version = if source.contains("#version") { "" } else { "#version 460\n" };
    translate("glslangValidator", &format!("{version}{source}"))
}

/// Assembles SPIR-V.
pub fn assemble(source: &str) -> Vec<u32> {
    translate("spirv-as", source)
}

fn translate(program: &str, source: &str) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("shader.comp"), source).unwrap();
    let arguments = ["--target-env", "vulkan1.2", "shader.comp", "-o", "shader.spv"];
    output_of(Command::new(program).args(arguments).current_dir(&folder));
    bytemuck::pod_collect_to_vec(&fs::read(folder.path().join("shader.spv")).unwrap())
}
