// A call of a hook that nobody set.
// RUN: --entry start
struct hooks { void (*on_done)(int); };

void start(int code) {
    struct hooks hooks = {0};
    if (code == 3) hooks.on_done(code); // FINDING: 153
}
