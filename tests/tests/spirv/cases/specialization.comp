// Constants decide a workgroup's size, an array's length and a branch.
// specialization: 0 3 1 1
// out: 3 7 1 5 6 7
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const bool CHOSEN = false;
layout(constant_id = 2) const uint KEPT = 5;
const uint LENGTH = gl_WorkGroupSize.x * 2 + 1;
layout(binding = 1) buffer Out { uint size, count, chosen, own[]; };
void main() {
    uint array[LENGTH];
    array[LENGTH - 1] = KEPT + gl_LocalInvocationID.x;
    size = gl_WorkGroupSize.x;
    count = array.length();
    if (CHOSEN) chosen = 1;
    own[gl_LocalInvocationIndex] = array[LENGTH - 1];
}
