/* The clocks of both C++ libraries. Their readings are input, and never go back. */
static uint64_t steady, wall;

/* The limit keeps a reading in nanoseconds, and the sum of two, from overflowing. */
static uint64_t advance(uint64_t *clock, uint64_t nanoseconds_per_tick) {
    uint64_t next = __model_fresh_input(), limit = (1ull << 62) / nanoseconds_per_tick;
    return *clock = SELECT((next > *clock) & (next < limit), next, *clock);
}

uint64_t MODEL(_ZNSt6chrono3_V212steady_clock3nowEv)(void) { return advance(&steady, 1); }
uint64_t MODEL(_ZNSt6chrono3_V212system_clock3nowEv)(void) { return advance(&wall, 1); }
uint64_t MODEL(_ZNSt3__16chrono12steady_clock3nowEv)(void) { return advance(&steady, 1); }
uint64_t MODEL(_ZNSt3__16chrono12system_clock3nowEv)(void) { return advance(&wall, 1000); }
