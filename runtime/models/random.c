/* Random numbers are input, whatever the seed. */
int MODEL(rand)(void) { return __model_fresh_input() & INT32_MAX; }
long MODEL(random)(void) { return MODEL(rand)(); }
long MODEL(lrand48)(void) { return MODEL(rand)(); }
long MODEL(mrand48)(void) { return (int32_t)__model_fresh_input(); }
double MODEL(drand48)(void) { return (double)(__model_fresh_input() & 0xffffffffffff) * 0x1p-48; }
uint32_t MODEL(arc4random)(void) { return __model_fresh_input(); }

int MODEL(rand_r)(unsigned *state) {
    TOUCH(state);
    return MODEL(rand)();
}

uint32_t MODEL(arc4random_uniform)(uint32_t limit) {
    uint32_t value = __model_fresh_input();
    return SELECT(value < limit, value, 0);
}

void MODEL(arc4random_buf)(void *memory, size_t size) { __model_fill_input(memory, size); }
int MODEL(getentropy)(void *memory, size_t size) { return __model_fill_input(memory, size), 0; }
long MODEL(getrandom)(void *memory, size_t size, UNUSED unsigned flags) { return __model_fill_input(memory, size), size; }
