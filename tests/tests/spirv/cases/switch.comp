// Cases fall into and out of a default in the middle, share blocks, and leave the loop's body.
// in: 0 1 2 3 4 5 9
// out: 1235 235 35 45 45 0 235
layout(binding = 0) buffer In { uint selectors[7]; };
layout(binding = 1) buffer Out { uint trails[7]; };
void main() {
    for (uint i = 0; i < 7; i++) {
        uint trail = 0;
        switch (selectors[i]) {
        case 0: trail = 1;
        default: trail = trail * 10 + 2;
        case 2: trail = trail * 10 + 3; break;
        case 3: case 4: trail = 4; break;
        case 5: continue;
        }
        trails[i] = trail * 10 + 5;
    }
}
