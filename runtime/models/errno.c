/* The texts of errors and signals. */
#include <errno.h>
#include <signal.h>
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

/* Likewise. */
char *MODEL(strsignal)(int number) {
    static char text[ROOM];
    if (!__model_is_input(number)) return strcpy(text, sigdescr_np(number) ?: "Unknown signal");
    strcpy(text, "Floating point exception");
    text[6] = SELECT(number == SIGFPE, text[6], 0);
    return text;
}
