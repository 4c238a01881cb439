/* Each function gets its input in another way, and trusts the index that follows a mark. */
#include "inputs.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int weights[4] = {1, 2, 3, 4};

int load_path(const char *path) {
    unsigned char head[2];
    FILE *file = fopen(path, "rb");
    if (!file) return -1;
    size_t count = fread(head, 1, 2, file);
    fclose(file);
    return count == 2 && head[0] == '#' ? weights[head[1] % 5] : 0; /* bug: high */
}

int load_named(const char *what) {
    unsigned char head[2];
    int fd = open(what, O_RDONLY);
    if (fd < 0) return -1;
    long count = read(fd, head, 2);
    close(fd);
    return count == 2 && head[0] == '#' ? weights[head[1] % 5] : 0; /* bug: high */
}

int load_descriptor(int fd) {
    unsigned char head[2];
    return read(fd, head, 2) == 2 && head[0] == '#' ? weights[head[1] % 5] : 0; /* bug: high */
}

int load_counted(int (*read)(void *user, char *buffer, int size), void *user) {
    char head[2];
    return read(user, head, 2) == 2 && head[0] == '#' ? weights[(head[1] & 127) % 5] : 0; /* bug: high */
}

int load_items(size_t (*reader)(void *buffer, size_t size, size_t count, void *user), void *user) {
    unsigned char head[2];
    return reader(head, 2, 1, user) == 1 && head[0] == '#' ? weights[head[1] % 5] : 0; /* bug: high */
}

int load_checked(int (*input)(void *user, unsigned char *buffer, size_t size, size_t *got), void *user) {
    unsigned char head[2];
    size_t got = 0;
    if (input(user, head, 2, &got) || got < 2) return -1;
    return head[0] == '#' ? weights[head[1] % 5] : 0; /* bug: high */
}

int load_lent(unsigned (*in)(void *user, const unsigned char **bytes), void *user) {
    const unsigned char *head = NULL;
    return in(user, &head) >= 2 && head[0] == '#' ? weights[head[1] % 5] : 0; /* bug: high */
}

/* A callback that takes output leaves it as it is. */
int load_saving(int (*write)(void *user, char *buffer, int size), void *user) {
    char head[2] = {'#', 0};
    write(user, head, 2);
    return weights[(int)head[1]];
}
