//! Small shaders before and after optimising, in `examples/*.ir`. `UPDATE_EXAMPLES=1` rewrites the results.
//!
//! An example is `=== title`, the blocks before, `---` and the blocks after. The text above the first example holds
//! declarations for them all.

use crate::Plain;
use std::path::Path;
use std::{env, fs};
use triskel_ir::Shader;
use triskel_opt::{Settings, optimize};

#[test]
fn examples_give_their_results() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/opt/examples")).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let mut parts = text.split("=== ");
        let declarations = parts.next().unwrap();
        let mut updated = declarations.to_owned();
        for example in parts {
            let (title, rest) = example.split_once('\n').unwrap();
            let (before, expected) = rest.split_once("---\n").unwrap();
            let after = optimised(declarations, before);
            if env::var_os("UPDATE_EXAMPLES").is_none() {
                assert!(after.trim() == expected.trim(), "{}: {title}, gives\n{after}", path.display());
            }
            updated += &format!("=== {title}\n{before}---\n{after}\n");
        }
        if env::var_os("UPDATE_EXAMPLES").is_some() {
            fs::write(&path, updated.trim_end().to_owned() + "\n").unwrap();
        }
    }
}

/// Without the declarations that the shader already had.
fn optimised(declarations: &str, blocks: &str) -> String {
    let shader: Shader = format!("{declarations}{blocks}").parse().unwrap();
    shader.validate().unwrap();
    let text = optimize(&shader, &Settings::default(), &mut Plain).0.to_string();
    text.lines()
        .filter(|line| !declarations.lines().any(|known| known == *line))
        .flat_map(|line| [line, "\n"])
        .collect()
}
