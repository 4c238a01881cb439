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
void fills_items(char *buf, size_t size, size_t nitems);
void expands(const char *source, char *dest, int inputSize);
int reads_handle(void *handle);
int has_history(char *out, size_t out_len, unsigned char distance);
int follows_window(const char *window, char *out, size_t out_len, unsigned char distance);
int lacks_history(char *out, size_t out_len, unsigned char distance);
int ring_newest(struct ring *ring);
int releases(void (*release)(void *, short));
int requires_order(int low, int high);
int requires_aligned(const void *pointer);
int takes_more(int what, ...);
int loads_ring(struct ring *ring, const void *image, size_t ring_size);
