/* The texts of errors and signals. */
#include <errno.h>
#include <string.h>

int __xpg_strerror_r(int number, char *text, size_t size);

enum { TEXTS = 8, ROOM = 64 };

/* A number that is input gives the longest text or the shortest, so that it adds one path at most. */
char *MODEL(strerror)(int number) {
    static char texts[TEXTS][ROOM];
    static unsigned count;
    char text[ROOM] = "Invalid or incomplete multibyte or wide character";
    if (__model_is_input(number)) text[7] = SELECT(number == EILSEQ, ' ', 0);
    else __xpg_strerror_r(number, text, ROOM);
    return memmove(texts[count++ % TEXTS], text, ROOM);
}

char *MODEL(strsignal)(UNUSED int number) { return "Unknown signal"; }
