// Input stays symbolic through assembly that only computes with registers.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201 202
// ABSENT: 199
#include <stdlib.h>

void start(int which, unsigned x, unsigned long y) {
    unsigned word = x;
    unsigned long wide;
    if (which == 0) {
        __asm__("subl $9, %0\n\troll $4, %0; notl %0" : "+r"(word) : : "cc");
        if (word != ~((x - 9) << 4 | (x - 9) >> 28)) exit(199);
        if (word == 0x12345678) exit(200);
    } else if (which == 1) {
        __asm__("movq %1, %0; xor %2, %0; sarq $0x3, %0" : "=&r"(wide) : "r"(y), "i"(77L));
        if (wide != (unsigned long)((long)(y ^ 77) >> 3)) exit(199);
        if (wide == 0x123456789) exit(201);
    } else {
        __asm__("popcntl %1, %0" : "=r"(word) : "r"(x));
        if (word == 29) exit(202);
    }
}
