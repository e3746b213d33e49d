// A row-major std140 matrix and a padded array, copied to scalar layout.
// in: 1.0 2.0 3.0 0 4.0 5.0 6.0 0 7.0 0 0 0 8.0 0 0 0 2
// out: 1.0 4.0 2.0 5.0 3.0 6.0 7.0 8.0 3.0 6.0 4.0 32.0
#extension GL_EXT_scalar_block_layout : require
layout(binding = 0, std140, row_major) buffer In { mat3x2 matrix; float padded[2]; uint column; } from;
layout(binding = 1, scalar) buffer Out { mat3x2 matrix; float packed[2]; vec2 column; float count, product; } to;
void main() {
    to.matrix = from.matrix;
    to.packed = from.padded;
    to.column = from.matrix[from.column];
    to.count = float(from.padded.length() * from.column);
    to.product = (from.matrix * vec3(1, 2, 3)).y;
}
