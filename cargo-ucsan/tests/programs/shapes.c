#include <stdint.h>

enum colour { RED, GREEN = 5, BLUE };
struct point { int x, y; };
typedef struct shape {
    struct point origin;
    enum colour colour;
    unsigned wide : 3, hidden : 1;
    signed tilt : 4;
    union { uint32_t bits; float scale; };
    short corners[2][2];
    char label[4];
    struct shape *next;
} shape;

struct settings { int first, second, third; } settings = {10, 20, 30};
int measure(void);

int draw(const shape *s, unsigned index, const uint8_t *buf, unsigned len) {
    int table[4] = {0};
    if (s->origin.y != -2 || s->colour != BLUE || s->wide != 5 || s->tilt != -3 || s->label[1] != 'q')
        return 0;
    if (len != 2 || buf[1] != 9 || measure() != 77 || index > 6)
        return 0;
    return table[index] + settings.first + settings.second + settings.third;
}
