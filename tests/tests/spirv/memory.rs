//! What accesses promise to the optimiser, and what keeps them within their buffers.

use crate::{assemble, glsl, run, translate};
use triskel_compiler::ir::{self, Access, AccessFlags, ImageAction, Op, Shader, Space};
use triskel_tests::{Job, robust_gpus};

fn ops(shader: &Shader) -> impl Iterator<Item = Op> {
    shader.order.iter().map(|&value| shader.op(value))
}

fn loads(source: &str) -> Vec<Access> {
    ops(&translate(&glsl(source)).unwrap())
        .filter_map(|op| if let Op::Load(load) = op { Some(load) } else { None })
        .collect()
}

#[test]
fn only_memory_that_nothing_writes_is_read_only() {
    let flags = |qualifier: &str, binding: u32, target: &str| {
        let source = format!(
            "layout(binding = 0) {qualifier} buffer In {{ uint from; }};
            layout(binding = {binding}) buffer Out {{ uint to; }};
            shared uint elsewhere;
            void main() {{ {target} = from; }}"
        );
        loads(&source)[0].flags
    };
    assert_eq!(flags("", 1, "to"), AccessFlags::empty());
    assert_eq!(flags("", 1, "elsewhere"), AccessFlags::READ_ONLY);
    assert_eq!(flags("readonly", 1, "to"), AccessFlags::READ_ONLY);
    assert_eq!(flags("readonly", 0, "to"), AccessFlags::empty());
    assert_eq!(flags("readonly coherent", 1, "elsewhere"), AccessFlags::VOLATILE);
}

#[test]
fn accesses_are_wide_and_state_their_alignment() {
    let found = loads(
        "#extension GL_EXT_scalar_block_layout : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        struct Padded { float first; vec3 rest; };
        layout(binding = 0, scalar) buffer Data { Padded padded[4]; vec3 packed[4]; f16vec4 halves; f16vec3 odd[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            packed[0] = padded[i].rest + packed[i] + vec3(f16vec3(halves * halves.wzyx) + odd[i]);
        }",
    );
    let found: Vec<_> = found.iter().map(|load| (load.bytes, load.count, load.align, load.misalignment)).collect();
    assert_eq!(found[..3], [(4, 3, 16, 4), (4, 3, 4, 0), (4, 2, 16, 0)]);
    assert_eq!(found[found.len() - 3..], [(2, 1, 2, 0); 3]);
}

#[test]
fn robust_accesses_stay_in_their_buffers() {
    let spirv = glsl(
        "layout(binding = 0) buffer In { uvec2 from[]; };
        layout(binding = 1) buffer Out { uvec2 to[]; };
        void main() { to[0] = from[from[0].x]; to[from[0].y] = from[1]; }",
    );
    for gpu in robust_gpus() {
        assert_eq!(run(&gpu, Job::new(spirv.clone()), &[2, 1, 3, 4, 5, 6, 7], 6), [5, 6, 3, 4, 0, 0]);
        // AMD's descriptors check each word, and drop what is outside. Elsewhere an access moves inside.
        let outside = if gpu.properties.vendor_id == 0x1002 { [7, 0, 0, 0, 0, 0] } else { [5, 6, 0, 0, 3, 4] };
        assert_eq!(run(&gpu, Job::new(spirv.clone()), &[3, 1 << 28, 3, 4, 5, 6, 7], 6), outside);
    }
}

#[test]
fn a_variable_pointer_may_lead_to_an_array_of_buffers() {
    let spirv = assemble(
        "OpDecorate %left DescriptorSet 0
        OpDecorate %left Binding 2
        OpDecorate %right DescriptorSet 0
        OpDecorate %right Binding 3
        %buffers = OpTypeArray %Buffer %c3
        %buffers_pointer = OpTypePointer StorageBuffer %buffers
        %left = OpVariable %buffers_pointer StorageBuffer
        %right = OpVariable %buffers_pointer StorageBuffer
        %main = OpFunction %void None %procedure
        %entry = OpLabel
        %chosen = OpSelect %buffers_pointer %true %right %left
        %word = OpAccessChain %word_pointer %chosen %c2 %c0 %c1
        OpStore %word %c1
        OpReturn
        OpFunctionEnd",
    );
    let shader = translate(&spirv).unwrap();
    let &[buffer, offset, _] = shader.args(*shader.order.last().unwrap()) else { panic!("the store comes last") };
    let Op::Descriptor(resource) = shader.op(buffer) else { panic!("the base is a descriptor") };
    assert_eq!(shader.interface.resources[resource].binding, 3);
    assert_eq!([shader.args(buffer)[0], offset].map(|value| shader.constant(value)), [Some(2), Some(4)]);
}

#[test]
fn image_instructions_get_their_operands() {
    let shader = translate(&glsl(include_str!("images.comp"))).unwrap();
    let describe = |&value| match shader.op(value) {
        Op::Image(image) => {
            let operands = image.operands(shader.args(value));
            let optional = [operands.layer, operands.sample, operands.reference].map(|operand| operand.iter().len());
            Some((image.action, operands.coordinates.len(), operands.lod.len(), operands.offset.len(), optional))
        }
        _ => None,
    };
    use ImageAction::*;
    let mut expected =
        vec![(Sample, 2, 1, 2, [0, 0, 0]), (Sample, 3, 6, 0, [0, 0, 0]), (Gather(0), 2, 0, 0, [1, 0, 1])];
    expected.extend([(Gather(2), 2, 0, 2, [0, 0, 0]); 4]);
    expected.extend([(Fetch, 2, 1, 0, [0, 0, 0]), (Fetch, 1, 0, 0, [0, 0, 0]), (Fetch, 2, 0, 0, [0, 1, 0])]);
    let plain = [(Load, 3), (Size, 0), (Levels, 0), (Atomic(ir::Atomic::CompareExchange), 2), (Store, 2)];
    expected.extend(plain.map(|(action, coordinates)| (action, coordinates, 0, 0, [0, 0, 0])));
    assert_eq!(shader.order.iter().filter_map(describe).collect::<Vec<_>>(), expected);
    assert!(matches!(ops(&shader).last(), Some(Op::Store(Access { space: Space::Global, count: 4, align: 16, .. }))));
}
