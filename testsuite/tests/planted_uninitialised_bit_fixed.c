// planted_uninitialised_bit.c, corrected.
// RUN: --entry start
struct flags { unsigned ready : 1, urgent : 1; };

static void set_up(struct flags *flags, int level) {
    flags->ready = 1;
    flags->urgent = level > 3;
}

int start(int level) {
    struct flags flags;
    set_up(&flags, level);
    if (!flags.ready) return 0;
    if (flags.urgent) return 2;
    return 1;
}
