// Returns from inside nested loops of a function that is inlined in a loop.
// in: 6 7 12 1
// out: 203 0 206 101
layout(binding = 0) buffer In { uint wanted[4]; };
layout(binding = 1) buffer Out { uint found[4]; };
uint factors(uint product) {
    for (uint x = 1; x < 7; x++) {
        if (x == 1 && product > 1) continue;
        for (uint y = x; y < 7; y++) {
            if (x * y > product) break;
            if (x * y == product) return 100 * x + y;
        }
    }
    return 0;
}
void main() {
    uint i = 0;
    do found[i] = factors(wanted[i]); while (++i < 4);
}
