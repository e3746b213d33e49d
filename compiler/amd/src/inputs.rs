//! Lays out the table through which the driver passes descriptors and constants.
//!
//! The first words arrive in SGPRs, and the next are loaded at once as the program starts. The rest are loaded where
//! they are needed. Any of them can be loaded again, so none is ever spilled.

use crate::machine::FIRST_INPUT;
use crate::native::{Code, QUERIES, parameter_input};
use rustc_hash::FxHashMap;
use triskel_amd::compute::MAX_USER_DATA;
use triskel_backend::resources::Candidates;
use triskel_compiler_api::amd::{Input, Part};
use triskel_compiler_api::{Error, Options};
use triskel_ir::{Op, ResourceKind, Shader, Space, Value};

pub struct Inputs<'a> {
    options: &'a Options,
    error: Option<Error>,
    offsets: FxHashMap<Input, u32>,
    pub table: Table,
    /// Where the words end that are loaded as the program starts.
    pub preloaded: u32,
}

#[derive(Default)]
pub struct Table {
    pub inputs: Vec<(u32, Input)>,
    pub words: u32,
    pub user_sgprs: u32,
}

impl<'a> Inputs<'a> {
    /// The first `resident` words start out in registers.
    pub fn new(shader: &Shader, options: &'a Options, resident: u32) -> Result<Inputs<'a>, Error> {
        let table = Table { inputs: Vec::new(), words: FIRST_INPUT, user_sgprs: FIRST_INPUT };
        let mut inputs = Inputs { options, error: None, offsets: FxHashMap::default(), table, preloaded: 0 };
        let mut wanted = inputs.find(shader)?;
        let is_array = |input: &Input| matches!(input, Input::Descriptors { count: 2.., .. });
        wanted.sort_by_key(|input| (is_array(input), input.words() > 1));
        wanted.retain(|&input| is_array(&input) || !inputs.place(input, MAX_USER_DATA));
        inputs.table.user_sgprs = inputs.table.words;
        inputs.table.words = inputs.table.first_loaded();
        wanted.retain(|&input| is_array(&input) || !inputs.place(input, resident));
        inputs.preloaded = inputs.table.words.next_multiple_of(4);
        inputs.table.words = inputs.preloaded;
        wanted.into_iter().for_each(|input| _ = inputs.place(input, u32::MAX));
        Ok(inputs)
    }

    pub fn offset(&self, input: Input) -> u32 {
        self.offsets[&input]
    }

    /// The input that holds a part of a descriptor. It is an array only if the index is dynamic.
    pub fn of_descriptor(&mut self, shader: &Shader, descriptor: Value, part: Option<Part>) -> Input {
        let Op::Descriptor(resource) = shader.op(descriptor) else { unreachable!("descriptors pass through nothing") };
        let mut slots = Candidates::of(shader, descriptor, self.options, &mut self.error).slots();
        let (count, first) = (slots.len() as u32, slots.next().expect("a descriptor has a slot"));
        let part = part.unwrap_or(match shader.interface.resources[resource].kind {
            ResourceKind::UniformBuffer | ResourceKind::StorageBuffer => Part::Buffer,
            ResourceKind::UniformTexelBuffer | ResourceKind::StorageTexelBuffer => Part::Texels,
            ResourceKind::SampledImage | ResourceKind::StorageImage => Part::Image,
            ResourceKind::Sampler => Part::Sampler,
        });
        Input::Descriptors { first, count, part }
    }

    /// In the order of their first uses.
    fn find(&mut self, shader: &Shader) -> Result<Vec<Input>, Error> {
        let mut wanted = Vec::new();
        let mut offsets = FxHashMap::default();
        let mut want = |input: Input| wanted.extend(offsets.insert(input, 0).is_none().then_some(input));
        for &value in shader.order.iter().chain(shader.blocks.values().flat_map(|block| &block.phis)) {
            let op = shader.op(value);
            match op {
                Op::Load(access) if access.space == Space::Push => want(Input::PushConstants),
                Op::Load(access) if access.space == Space::Constant => want(Input::ConstantData),
                _ => {}
            }
            for &arg in shader.args(value) {
                match shader.op(arg) {
                    Op::Parameter(number) => want(parameter_input(number)),
                    Op::Descriptor(_) => {
                        let query = Code::of(op).filter(|&(code, _)| code == Code::Query);
                        want(self.of_descriptor(shader, arg, query.map(|(_, index)| QUERIES[index])));
                    }
                    _ => {}
                }
            }
        }
        self.offsets = offsets;
        self.error.take().map_or(Ok(wanted), Err)
    }

    /// Returns whether the input ends within `limit` words.
    fn place(&mut self, input: Input, limit: u32) -> bool {
        let fits = self.table.next_offset(input) + input.words() <= limit;
        if fits {
            self.offsets.insert(input, self.table.append(input));
        }
        fits
    }
}

impl Table {
    /// The first word that may be loaded as the program starts.
    pub fn first_loaded(&self) -> u32 {
        self.user_sgprs.next_multiple_of(4)
    }

    pub fn append(&mut self, input: Input) -> u32 {
        let offset = self.next_offset(input);
        self.inputs.push((offset, input));
        self.words = offset + input.words();
        offset
    }

    fn next_offset(&self, input: Input) -> u32 {
        self.words.next_multiple_of(input.words().min(4))
    }
}
