/* Byte swaps and other small functions of integers. */
uint16_t MODEL(htons)(uint16_t x) { return __builtin_bswap16(x); }
uint16_t MODEL(ntohs)(uint16_t x) { return __builtin_bswap16(x); }
uint32_t MODEL(htonl)(uint32_t x) { return __builtin_bswap32(x); }
uint32_t MODEL(ntohl)(uint32_t x) { return __builtin_bswap32(x); }
uint32_t MODEL(__bswapsi2)(uint32_t x) { return __builtin_bswap32(x); }
uint64_t MODEL(__bswapdi2)(uint64_t x) { return __builtin_bswap64(x); }

long MODEL(labs)(long x) { return SELECT(x < 0, -(uint64_t)x, x); }
long MODEL(llabs)(long x) { return MODEL(labs)(x); }
long MODEL(imaxabs)(long x) { return MODEL(labs)(x); }
int MODEL(abs)(int x) { return MODEL(labs)(x); }

int MODEL(ffsl)(long x) { return SELECT(x != 0, __builtin_ctzl(x | 1ul << 63) + 1, 0); }
int MODEL(ffsll)(long x) { return MODEL(ffsl)(x); }
int MODEL(ffs)(int x) { return MODEL(ffsl)(x); }

struct division {
    int quotient, remainder;
};

struct long_division {
    long quotient, remainder;
};

struct division MODEL(div)(int a, int b) { return (struct division){a / b, a % b}; }
struct long_division MODEL(ldiv)(long a, long b) { return (struct long_division){a / b, a % b}; }
struct long_division MODEL(lldiv)(long a, long b) { return MODEL(ldiv)(a, b); }
