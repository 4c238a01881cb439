#include <stddef.h>

int load_path(const char *path);
int load_named(const char *what);
int load_descriptor(int fd);
int load_counted(int (*read)(void *user, char *buffer, int size), void *user);
int load_items(size_t (*reader)(void *buffer, size_t size, size_t count, void *user), void *user);
int load_checked(int (*input)(void *user, unsigned char *buffer, size_t size, size_t *got), void *user);
int load_lent(unsigned (*in)(void *user, const unsigned char **bytes), void *user);
int load_saving(int (*write)(void *user, char *buffer, int size), void *user);
