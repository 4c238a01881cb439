// Every integer instruction keeps its operands symbolic.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201 202 203 204 205 206 207 208 209 210 211 212
// ABSENT: 199
#include <stdlib.h>

void start(int which, int a, int b) {
    unsigned u = a, v = b;
    switch (which) {
    case 0: if (u + v == 1000 && u - v == 10) exit(200); break;
    case 1: if (u * 12345u == 0x3a5c71f3u) exit(201); break;
    case 2: if (u / 1000 == 77 && u % 1000 == 33) exit(202); break;
    case 3: if (b > 1 && b < 100 && a / b == -41 && a % b == -3) exit(203); break;
    case 4: if (v < 32 && u << v == 0x50000 && (u & 1)) exit(204); break;
    case 5: if (v < 32 && v > 20 && u >> v == 0x155) exit(205); break;
    case 6: if (v < 32 && v > 20 && a >> v == -3) exit(206); break;
    case 7: if ((u & v) == 0x0f00 && (u | v) == 0xfff0 && (u ^ 0xff00) == 0) exit(207); break;
    case 8: if ((signed char)a == -2 && (unsigned short)a == 0x12fe) exit(208); break;
    case 9: if ((long)a * 4 == -(1L << 33)) exit(209); break;
    case 10: if ((unsigned long)u + v == 0x1fffffffeUL) exit(210); break;
    case 11: if (a < b && u > v) exit(211); break;
    case 12: if (v > 1 && v < 100 && u / v == 1234 && u % v == 56) exit(212); break;
    default: if ((u | 1) == v * 2) exit(199);
    }
}
