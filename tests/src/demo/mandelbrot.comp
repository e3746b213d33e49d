// Counts escape steps in fixed point, so that the CPU can check every pixel exactly, and sums them through shared memory.
layout(local_size_x = 16, local_size_y = 8) in;
layout(constant_id = 0) const uint STEPS = 1;
layout(push_constant) uniform View { ivec2 corner; int pitch; };
layout(binding = 0) writeonly buffer Picture { uint steps[]; };
layout(binding = 1) buffer Sum { uint total; };

shared uint group_total;

void main() {
    if (gl_LocalInvocationIndex == 0) group_total = 0;
    barrier();

    uvec2 pixel = gl_GlobalInvocationID.xy;
    ivec2 c = corner + ivec2(pixel) * pitch;
    ivec2 z = ivec2(0);
    uint step = 0;
    for (; step < STEPS; step++) {
        ivec2 square = z * z >> 12;
        if (square.x + square.y > 4 << 12) break;
        z = ivec2(square.x - square.y, z.x * z.y >> 11) + c;
    }
    steps[pixel.y * gl_NumWorkGroups.x * gl_WorkGroupSize.x + pixel.x] = step;

    atomicAdd(group_total, step);
    barrier();
    if (gl_LocalInvocationIndex == 0) atomicAdd(total, group_total);
}
