// Every kind of image instruction, and device addresses.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform sampler2D textures[4];
layout(binding = 1) uniform sampler2DArrayShadow shadows;
layout(binding = 2) uniform texture3D volume;
layout(binding = 3) uniform sampler filtering;
layout(binding = 4, r32ui) uniform uimage2D counters;
layout(binding = 5, rgba8) uniform readonly imageCubeArray cubes;
layout(binding = 6) uniform isamplerBuffer texels;
layout(binding = 7) uniform sampler2DMS samples;
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; vec4 color; };
layout(push_constant) uniform Push { vec4 p; ivec4 i; Node node; };
void main() {
    vec4 sum = textureProjLodOffset(textures[i.x], p.xyz, p.w, ivec2(1, -1));
    sum += textureGrad(sampler3D(volume, filtering), p.xyz, p.yzw, p.zwx);
    sum += textureGather(shadows, p.xyz, p.w);
    sum += textureGatherOffsets(textures[1], p.xy, ivec2[](ivec2(0), ivec2(1), ivec2(2), ivec2(3)), 2);
    sum += texelFetchOffset(textures[2], i.xy, i.z, ivec2(1)) + texelFetch(texels, i.x) + texelFetch(samples, i.xy, i.z);
    sum += imageLoad(cubes, i.xyz) + vec4(imageSize(cubes), textureQueryLevels(textures[0]));
    imageStore(counters, i.zw, uvec4(imageAtomicCompSwap(counters, i.xy, 1, 2)));
    node.next.color = sum;
}
