//! The optimiser: a short, fixed list of linear passes that ends in a target's lowering.
//!
//! Most passes decide what to change and then rebuild the shader through a [`Builder`], which folds and
//! numbers whatever the change exposes. No pass runs twice, and one with nothing to do makes no copy.

#![forbid(unsafe_code)]

mod branches;
pub mod expand;
mod guards;
mod locals;
mod lower;
mod memory;
mod place;
mod ranges;
mod rebuild;
mod settings;
mod survey;
mod unroll;

pub use settings::Settings;

use smallvec::SmallVec;
use std::borrow::Cow;
use survey::Survey;
use triskel_ir::{Access, Builder, Op, Shader, Type, Value};

/// A target's say in the last rebuild.
pub trait Lowering {
    /// Sees each instruction but phis and `Extract`s. What it emits is folded and numbered, but not lowered again.
    /// `used` has a bit for each component of a tuple that is read.
    fn lower(&mut self, b: &mut Builder, op: Op, ty: Type, args: &[Value], used: u32) -> Lowered;

    /// Whether the target can make this access of several words at once.
    fn can_merge(&self, merged: Access, store: bool) -> bool;
}

/// What became of an instruction.
pub enum Lowered {
    Keep,
    Value(Value),
    /// The components of a tuple. Those that are not read may be anything, or missing from the end.
    Tuple(SmallVec<[Value; 4]>),
    Gone,
}

/// Which of the optional passes changed anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Applied {
    pub unrolled: bool,
    pub hoisted: bool,
}

/// Gives a shader with no locals, no dead code and only the operations that `lowering` keeps or emits.
/// Each `Extract` directly follows its tuple, and each loop is entered from the block just before it.
pub fn optimize(shader: &Shader, settings: &Settings, lowering: &mut dyn Lowering) -> (Shader, Applied) {
    let mut current = Current { survey: Survey::of(shader), shader: Cow::Borrowed(shader) };
    current.run("guards", guards::run);
    let unrolled = settings.unroll && current.run("unroll", |shader, survey| unroll::run(shader, survey, settings));
    current.run("locals", |shader, survey| locals::run(shader, survey, settings));
    current.run("branches", |shader, survey| branches::run(shader, survey, settings));
    current.run("memory", |shader, survey| memory::run(shader, survey, lowering));
    current.run("lower", |shader, survey| Some(lower::run(shader, survey, settings, lowering)));
    let mut shader = current.shader.into_owned();
    current.survey.keep_all_loops(&shader);
    let hoisted = place::run(&mut shader, &current.survey, settings);
    check("place", &shader);
    (shader, Applied { unrolled, hoisted })
}

struct Current<'a> {
    shader: Cow<'a, Shader>,
    survey: Survey,
}

impl Current<'_> {
    /// Tells whether the pass had anything to do.
    fn run(&mut self, name: &str, pass: impl FnOnce(&Shader, &Survey) -> Option<Shader>) -> bool {
        let Some(shader) = pass(&self.shader, &self.survey) else { return false };
        check(name, &shader);
        *self = Current { survey: Survey::of(&shader), shader: Cow::Owned(shader) };
        true
    }
}

fn check(pass: &str, shader: &Shader) {
    if cfg!(debug_assertions)
        && let Err(error) = shader.validate()
    {
        panic!("the {pass} pass broke the IR at {error}\n{shader:#}");
    }
}
