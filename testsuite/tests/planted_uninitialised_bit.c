// A branch on the one bit-field that was not set.
// RUN: --entry start
struct flags { unsigned ready : 1, urgent : 1; };

static void set_up(struct flags *flags, int level) {
    flags->ready = 1;
    if (level != 40) flags->urgent = level > 3;
}

int start(int level) {
    struct flags flags;
    set_up(&flags, level);
    if (!flags.ready) return 0;
    if (flags.urgent) return 2; // FINDING: 150
    return 1;
}
