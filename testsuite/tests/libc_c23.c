// From glibc 2.38 on, the headers may choose functions that also read binary numbers.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200
#include <assert.h>
#include <stdlib.h>

long __isoc23_strtoll(const char *text, char **end, int base);
unsigned long __isoc23_strtoul(const char *text, char **end, int base);
int __isoc23_sscanf(const char *text, const char *format, ...);
long older_strtol(const char *text, char **end, int base) __asm__("strtol");

void start(void) {
    char *end;
    int number;
    assert(__isoc23_strtoll("-0b101", 0, 0) == -5 && __isoc23_strtoul("0B11", 0, 2) == 3);
    assert(__isoc23_strtoll("0b2", &end, 0) == 0 && *end == 'b');
    assert(__isoc23_strtoll("0b1", 0, 16) == 0xb1 && older_strtol("0b101", 0, 0) == 0);
    assert(__isoc23_sscanf("0b110", "%b", &number) == 1 && number == 6);
    exit(200);
}
