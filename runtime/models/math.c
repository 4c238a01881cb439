/* The functions of libm that are exact in terms of what the solver knows. The others run natively. */
#include <errno.h>

union number {
    double value;
    uint64_t bits;
};

#define BITS(x) ((union number){.value = (x)}.bits)
#define VALUE(x) ((union number){.bits = (x)}.value)
#define PICK(condition, a, b) VALUE(SELECT(condition, BITS(a), BITS(b)))
#define SIGN (1ull << 63)

double MODEL(fabs)(double x) { return VALUE(BITS(x) & ~SIGN); }
double MODEL(copysign)(double x, double sign) { return VALUE((BITS(x) & ~SIGN) | (BITS(sign) & SIGN)); }
double MODEL(fmin)(double a, double b) { return PICK((a < b) | (b != b), a, b); }
double MODEL(fmax)(double a, double b) { return PICK((a > b) | (b != b), a, b); }

double MODEL(sqrt)(double x) {
    ERRNO = SELECT(x < 0, EDOM, ERRNO);
    return __builtin_elementwise_sqrt(x);
}

float MODEL(sqrtf)(float x) {
    ERRNO = SELECT(x < 0, EDOM, ERRNO);
    return __builtin_elementwise_sqrt(x);
}

/* From 2^52 up, every number is whole. */
double MODEL(trunc)(double x) {
    int small = MODEL(fabs)(x) < 0x1p52;
    return PICK(small, MODEL(copysign)((double)(int64_t)PICK(small, x, 0.0), x), x);
}

double MODEL(floor)(double x) {
    double whole = MODEL(trunc)(x);
    return PICK(whole > x, whole - 1, whole);
}

double MODEL(ceil)(double x) {
    double whole = MODEL(trunc)(x);
    return PICK(whole < x, whole + 1, whole);
}

double MODEL(round)(double x) {
    double whole = MODEL(trunc)(x);
    return PICK(MODEL(fabs)(x - whole) >= 0.5, whole + MODEL(copysign)(1, x), whole);
}

double MODEL(rint)(double x) {
    double size = MODEL(fabs)(x);
    return PICK(size < 0x1p52, MODEL(copysign)(size + 0x1p52 - 0x1p52, x), x);
}

long MODEL(lround)(double x) { return MODEL(round)(x); }
long MODEL(lrint)(double x) { return MODEL(rint)(x); }

float MODEL(fabsf)(float x) { return __builtin_fabsf(x); }
float MODEL(copysignf)(float x, float sign) { return __builtin_copysignf(x, sign); }
float MODEL(fminf)(float a, float b) { return MODEL(fmin)(a, b); }
float MODEL(fmaxf)(float a, float b) { return MODEL(fmax)(a, b); }
float MODEL(truncf)(float x) { return MODEL(trunc)(x); }
float MODEL(floorf)(float x) { return MODEL(floor)(x); }
float MODEL(ceilf)(float x) { return MODEL(ceil)(x); }
float MODEL(roundf)(float x) { return MODEL(round)(x); }
float MODEL(rintf)(float x) { return MODEL(rint)(x); }
long MODEL(lroundf)(float x) { return MODEL(round)(x); }
long MODEL(lrintf)(float x) { return MODEL(rint)(x); }
