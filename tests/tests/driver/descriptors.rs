//! Ways to fill a descriptor set.

use ash::Device;
use ash::vk::{self, DescriptorType as Type};
use triskel_tests::{Bindings, PipelineInfo, Resource, Scope, glsl, gpus};

fn dispatch(scope: &Scope, source: &str, bindings: Bindings, offsets: &[u32]) {
    let pipeline = scope.pipeline(bindings, PipelineInfo { spirv: &glsl(source), ..Default::default() }).unwrap();
    scope.run(|commands| unsafe {
        scope.bind(commands, &pipeline, bindings, offsets);
        scope.gpu.cmd_dispatch(commands, 1, 1, 1);
    });
}

#[test]
fn dynamic_offsets_apply_in_binding_order_and_keep_the_range() {
    let source = "
        layout(binding = 0) uniform U { uint u; };
        layout(binding = 1) buffer B { uint x[]; };
        void main() { x[0] = u; x[1] = x.length(); }";
    for gpu in gpus() {
        let scope = gpu.scope();
        let (input, output) = (scope.buffer(&(0..32).collect::<Vec<u32>>()), scope.buffer(&[0u32; 8]));
        let bindings = scope.bindings(&[
            Resource::Buffer(Type::UNIFORM_BUFFER_DYNAMIC, input.whole().offset(16).range(4)),
            Resource::Buffer(Type::STORAGE_BUFFER_DYNAMIC, output.whole().range(12)),
        ]);
        dispatch(&scope, source, bindings, &[64, 16]);
        assert_eq!(scope.read::<u32>(output), [0, 0, 0, 0, 20, 3, 0, 0], "{gpu}");
    }
}

#[test]
fn a_template_fills_an_inline_block_and_runs_on_into_the_next_binding() {
    let source = "
        layout(binding = 0) uniform U { uvec4 inline_words; };
        layout(binding = 1) buffer A { uint a; } first[2];
        layout(binding = 2) buffer B { uint b; };
        void main() { first[0].a = inline_words.y; first[1].a = inline_words.w; b = 9; }";
    #[repr(C)]
    struct Data([u32; 3], [vk::DescriptorBufferInfo; 3]);
    for gpu in gpus() {
        let scope = gpu.scope();
        let buffers = [0; 3].map(|zero: u32| scope.buffer(&[zero]));
        let bindings = scope.unwritten_bindings(&[
            (Type::INLINE_UNIFORM_BLOCK, 16),
            (Type::STORAGE_BUFFER, 2),
            (Type::STORAGE_BUFFER, 1),
        ]);
        let entry = vk::DescriptorUpdateTemplateEntry::default();
        let entries = [
            entry.descriptor_type(Type::INLINE_UNIFORM_BLOCK).dst_array_element(4).descriptor_count(12),
            (entry.descriptor_type(Type::STORAGE_BUFFER).dst_binding(1).descriptor_count(3))
                .offset(std::mem::offset_of!(Data, 1))
                .stride(size_of::<vk::DescriptorBufferInfo>()),
        ];
        let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_update_entries(&entries);
        let info = info.descriptor_set_layout(bindings.set_layout);
        let template =
            scope.create(Device::create_descriptor_update_template, Device::destroy_descriptor_update_template, &info);
        let data = Data([5, 6, 7], buffers.map(|buffer| buffer.whole()));
        unsafe { gpu.update_descriptor_set_with_template(bindings.set, template, (&raw const data).cast()) };
        dispatch(&scope, source, bindings, &[]);
        assert_eq!(buffers.map(|buffer| scope.read::<u32>(buffer)[0]), [5, 7, 9], "{gpu}");
    }
}

#[test]
fn a_copied_descriptor_is_found_by_a_dynamic_index() {
    let source = "layout(binding = 0) buffer B { uint x; } all[4]; void main() { all[all[0].x].x = 77; }";
    for gpu in gpus() {
        let scope = gpu.scope();
        let (index, target) = (scope.buffer(&[2u32]), scope.buffer(&[0u32]));
        let bindings = scope.unwritten_bindings(&[(Type::STORAGE_BUFFER, 4)]);
        (0..4).for_each(|element| scope.write(bindings.set, 0, element, &index.storage()));
        let copy =
            vk::CopyDescriptorSet::default().src_set(scope.bindings(&[target.storage()]).set).descriptor_count(1);
        unsafe { gpu.update_descriptor_sets(&[], &[copy.dst_set(bindings.set).dst_array_element(2)]) };
        dispatch(&scope, source, bindings, &[]);
        assert_eq!([index, target].map(|buffer| scope.read::<u32>(buffer)[0]), [2, 77], "{gpu}");
    }
}

#[test]
fn texel_buffers_convert_and_know_their_length() {
    let source = "
        layout(binding = 0) uniform samplerBuffer from;
        layout(binding = 1, rg16ui) uniform uimageBuffer to;
        void main() { imageStore(to, 1, uvec4(round(texelFetch(from, 19999).y * 255), textureSize(from), 0, 0)); }";
    for gpu in gpus() {
        let scope = gpu.scope();
        let bytes = crate::pattern(256 + 80_000);
        let (from, to) = (scope.buffer(&bytes), scope.buffer(&[0u16; 4]));
        let view = |buffer, format, offset| {
            let info =
                vk::BufferViewCreateInfo::default().buffer(buffer).format(format).offset(offset).range(vk::WHOLE_SIZE);
            scope.create(Device::create_buffer_view, Device::destroy_buffer_view, &info)
        };
        let bindings = scope.bindings(&[
            Resource::Texels(Type::UNIFORM_TEXEL_BUFFER, view(from.handle, vk::Format::R8G8B8A8_UNORM, 256)),
            Resource::Texels(Type::STORAGE_TEXEL_BUFFER, view(to.handle, vk::Format::R16G16_UINT, 0)),
        ]);
        dispatch(&scope, source, bindings, &[]);
        assert_eq!(scope.read::<u16>(to), [0, 0, bytes[bytes.len() - 3].into(), 20000], "{gpu}");
    }
}

#[test]
fn a_uniform_buffer_holds_what_the_dispatch_before_has_written() {
    let source = "
        layout(binding = 0) uniform U { uint u; };
        layout(binding = 1) buffer B { uint x; };
        void main() { x = 10 * u + 1; }";
    for gpu in gpus() {
        let scope = gpu.scope();
        let buffer = scope.buffer(&[7u32]);
        let bindings = scope.bindings(&[Resource::Buffer(Type::UNIFORM_BUFFER, buffer.whole()), buffer.storage()]);
        let pipeline = scope.pipeline(bindings, PipelineInfo { spirv: &glsl(source), ..Default::default() }).unwrap();
        scope.run(|commands| unsafe {
            scope.bind(commands, &pipeline, bindings, &[]);
            for _ in 0..3 {
                gpu.cmd_dispatch(commands, 1, 1, 1);
                scope.barrier(commands);
            }
        });
        assert_eq!(scope.read::<u32>(buffer), [7111], "{gpu}");
    }
}
