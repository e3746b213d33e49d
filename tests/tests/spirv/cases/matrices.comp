// Determinants, inverses and products whose results are exact.
// in: 1.0 2.0 0.0 1.0 0.0 1.0 3.0 0.0 2.0 4.0 2.0 2.0 1.0 0.0 1.0 2.0
// out: 2.0 2.0 1.0 0.0 0.0 0.0 0.0 1.0 0.0 0.0 0.0 0.0 1.0 0.0 0.0 0.0 0.0 1.0 6.0 2.0 12.0 3.0 6.0 -3.0 1.0 6.0
layout(binding = 0) buffer In { mat4 m; };
layout(binding = 1) buffer Out { float results[]; };
void main() {
    results[0] = determinant(m);
    results[1] = determinant(mat3(m));
    mat4 identity = abs(inverse(m)[0][0]) > 0.0 ? m * inverse(m) : mat4(0);
    for (uint i = 0; i < 16; i++) results[2 + i] = abs(identity[i / 4][i % 4]);
    vec4 row = m[0] * m;
    vec3 normal = cross(m[0].xyz, m[1].xyz);
    float rest[8] = float[](row.x, row.y, row.z, row.w, normal.x, normal.y, normal.z, outerProduct(m[0], m[1])[2][1]);
    for (uint i = 0; i < 8; i++) results[18 + i] = rest[i];
}
