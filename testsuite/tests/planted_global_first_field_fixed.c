// planted_global_first_field.c, corrected.
// RUN: --entry start
static struct { char tag[4]; int count; } state;

void start(unsigned index) {
    if (index < 4) state.tag[index] = 1;
}
