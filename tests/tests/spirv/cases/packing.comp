// Packing, bit fields and the results that come in pairs.
// in: 0.5 -1.0 2.0 -2.75 0x80ff0040 48.0 0xfffffffe
// out: 0x00ff0080 0x817f8140 0xbc003800 1.0 -1.0 0xffffffff 0x80ff05e0 6 31 30 -0.75 -2.0 0.75 6 1 0x80ff003e 0x80ff003e 0xfe01ff80
layout(binding = 0) buffer In { vec4 floats; uint bits; float large; uint almost; };
layout(binding = 1) buffer Out { uint results[]; };
uint next = 0;
void put(uint word) { results[next++] = word; }
void put(int word) { put(uint(word)); }
void put(float word) { put(floatBitsToUint(word)); }
void main() {
    put(packUnorm4x8(floats));
    put(packSnorm4x8(floats));
    put(packHalf2x16(floats.xy));
    put(unpackUnorm4x8(bits).z);
    put(unpackSnorm4x8(bits).w);
    put(bitfieldExtract(int(bits), 16, 8));
    put(bitfieldInsert(bits, 0xf5e, 4, 8));
    put(findLSB(bits));
    put(findMSB(bits));
    put(findMSB(int(bits)));
    float whole;
    put(modf(floats.w, whole));
    put(whole);
    int exponent;
    put(frexp(large, exponent));
    put(exponent);
    uint high, low = uaddCarry(bits, almost, high);
    put(high);
    put(low);
    umulExtended(bits, almost, high, low);
    put(high);
    put(low);
}
