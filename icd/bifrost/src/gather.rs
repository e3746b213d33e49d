//! The shader that copies words of buffers to a dispatch's push uniforms.
//!
//! The host cannot do that without waiting for the GPU, as earlier work may be writing the buffers.

use std::io;
use std::sync::Arc;
use triskel_compiler_api::Options;
use triskel_compiler_bifrost::LANES;
use triskel_family::Shader;
use triskel_ir::{Access, Builder, Builtin, Op, Space, Type};

/// Its one push constant is the address of a list with two addresses for each invocation: from, then to.
pub fn shader() -> io::Result<Shader> {
    let mut b = Builder::new();
    b.interface_mut().workgroup_size = [LANES, 1, 1];
    let (zero, word) = (b.constant(0), Access::word(Space::Global));
    let list = b.emit(Op::Load(Access::word(Space::Push)), Type::Word, &[zero, zero]);
    let id = b.emit(Op::Builtin(Builtin::GlobalInvocationId(0)), Type::Word, &[]);
    let offset = b.shl(id, 3u32);
    let entry = b.iadd(list, offset);
    let addresses = b.emit(Op::Load(Access { count: 2, align: 8, ..word }), Type::Tuple, &[zero, entry]);
    let [from, to] = [0, 1].map(|index| b.extract(addresses, index));
    let copied = b.emit(Op::Load(word), Type::Word, &[zero, from]);
    b.emit(Op::Store(word), Type::Void, &[zero, to, copied]);
    let program = triskel_compiler_bifrost::compile(&b.finish(), &Options::default()).map_err(io::Error::other)?;
    Ok(Shader::new(Arc::new(program)))
}
