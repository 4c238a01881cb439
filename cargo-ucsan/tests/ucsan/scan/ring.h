#include <stddef.h>
struct ring;
int reaches_bug(unsigned index);
int guards_helper(unsigned index);
int ring_last(struct ring *ring);
void ring_push(struct ring *ring, int value);
void ring_push_too_far(struct ring *ring, int value);
int requires_positive(int count);
int uses_context(int *context);
int forgets_null(int *pointer);
void make_widths(void);
int divides_by_width(unsigned char kind);
int dispatches(struct ring *ring, unsigned index);
int checksum(const unsigned char *p, int q);
int tag_of(const char *name);
#ifdef RING_PREFIX
#define helper ring_helper
#endif
int first_byte(const unsigned char *data, size_t size);
int last_of(const char *name);
