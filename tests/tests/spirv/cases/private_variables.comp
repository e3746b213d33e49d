// Dynamic indices into arrays, vectors and matrices within a structure, which is then copied and passed by pointer.
// in: 1 2
// out: 7 8 0 1 0 9.0 5.0 31 30
layout(binding = 0) buffer In { uint one, two; };
layout(binding = 1) buffer Out { uint words[5]; float floats[2]; uint last[2]; };
struct Cell { bool marked; uvec2 pair; };
struct Mixed { uvec3 vector; Cell cells[2][3]; mat3 matrix; uint tail; };
uint table[3] = uint[](10, 20, 30);
void bump(inout uint word) { word++; }
void main() {
    Mixed mixed;
    mixed.vector = uvec3(0);
    mixed.matrix = mat3(5.0);
    for (uint i = 0; i < 6; i++) mixed.cells[i / 3][i % 3] = Cell(false, uvec2(0));
    mixed.vector[two] = 7;
    mixed.cells[one][two].pair[one] = 8;
    mixed.cells[one][one].marked = true;
    mixed.matrix[one][two] = 9.0;
    mixed.tail = table[two];
    Mixed copy = mixed;
    bump(copy.tail);
    words = uint[](copy.vector.z, copy.cells[1][2].pair.y, copy.cells[1][2].pair.x,
                   uint(copy.cells[1][1].marked), uint(copy.cells[1][2].marked));
    floats = float[](copy.matrix[1][2], copy.matrix[two][two]);
    last = uint[](copy.tail, mixed.tail);
}
