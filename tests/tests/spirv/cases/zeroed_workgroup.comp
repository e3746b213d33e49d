// Several whole rounds of clearing and part of one, then atomics on the result.
// out: 0 10 4 3
#extension GL_EXT_null_initializer : require
layout(local_size_x = 5) in;
layout(binding = 1) buffer Out { uint stray, sum, largest, count, rest[]; };
shared uint words[71] = {};
shared uvec2 totals = {};
void main() {
    for (uint i = 0; i < 71; i++) atomicOr(stray, words[i]);
    atomicAdd(totals.x, gl_LocalInvocationIndex);
    atomicMax(totals.y, gl_LocalInvocationIndex);
    barrier();
    sum = totals.x;
    largest = totals.y;
    count = rest.length() + 3;
}
