// Floating-point values stay symbolic through comparison, conversion and arithmetic.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201 202 203 204 205 206 207 208
// ABSENT: 199
#include <math.h>
#include <stdlib.h>

void start(int which, float single, double real, int whole) {
    switch (which) {
    case 0: if (real > 10.25 && real < 10.5) exit(200); break;
    case 1: if (single * 2 == 7) exit(201); break;
    case 2: if (real - 0.5 == 41) exit(202); break;
    case 3: if (single / 4 == -1.25f) exit(203); break;
    case 4: if (real > -100 && real < -12.5 && (int)real == -12) exit(204); break;
    case 5: if ((double)whole == -4711) exit(205); break;
    case 6: if ((float)real == 2.5f) exit(206); break;
    case 7: if (isnan(real)) exit(207); break;
    case 8: if (isinf(single) && signbit(single)) exit(208); break;
    case 9: if ((double)whole == 0.5) exit(199); break;
    }
}
