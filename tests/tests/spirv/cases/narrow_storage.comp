// Bytes and halves, alone and in vectors, at every alignment. No store touches its neighbours.
// in: 0x84030281 0xc0003c00 0xfffe0005
// out: 0x81020384 0x3c00c000 0x04008100 0xffffff81 0xfffffffe -1.0
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
layout(binding = 0, scalar) buffer In { i8vec4 bytes; f16vec2 halves; i16vec2 shorts; } from;
layout(binding = 1, scalar) buffer Out {
    i8vec4 bytes; f16vec2 halves; int8_t skipped; i8vec3 odd; int byte, last_short; float sum;
} to;
void main() {
    to.bytes = from.bytes.wzyx;
    to.halves = from.halves.yx;
    to.odd = i8vec3(from.bytes.x, 0, from.bytes.y * int8_t(2));
    to.byte = from.bytes.x;
    to.last_short = from.shorts.y;
    to.sum = from.halves.x + from.halves.y;
}
