//! Puts each instruction in its final block, and leaves out the dead ones.

use crate::Settings;
use crate::survey::Survey;
use triskel_ir::Shader;

/// Tells whether anything was hoisted.
pub fn run(shader: &mut Shader, survey: &Survey, _: &Settings) -> bool {
    let mut order = Vec::with_capacity(shader.order.len());
    for block in shader.blocks.keys() {
        let start = order.len() as u32;
        for value in survey.body(shader, block) {
            order.push(value);
            let first = order.len();
            order.extend(survey.extracts(shader, value).map(|(extract, _)| extract));
            order[first..].sort_unstable();
        }
        shader.blocks[block].body = start..order.len() as u32;
        shader.blocks[block].phis.retain(|&phi| survey.is_live(phi));
    }
    shader.order = order;
    false
}
