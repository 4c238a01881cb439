/* The texts of errors and signals. */
#include <errno.h>
#include <signal.h>
#include <string.h>

int __xpg_strerror_r(int number, char *text, size_t size);

enum { TEXTS = 8, ROOM = 64, ERRORS = EHWPOISON + 2, SIGNALS = SIGSYS + 2 };

static void error_text(int number, char *to) { __xpg_strerror_r(number, to, ROOM); }
static void signal_text(int number, char *to) { strcpy(to, sigdescr_np(number) ?: "Unknown signal"); }

/* A number that is input gives letters, as many as its real text has. The last of `count` numbers
   stands for all that are unknown. */
static char *text_of(int number, void (*write)(int, char *), unsigned count) {
    static char texts[TEXTS][ROOM];
    static unsigned made;
    char *text = texts[made++ % TEXTS];
    if (!__model_is_input(number)) return write(number, text), text;
    uint8_t lengths[ERRORS], shortest = ROOM, longest = 0;
    for (unsigned each = 0; each < count; each++) {
        write(each, memset(text, 0, ROOM));
        lengths[each] = strlen(text);
        if (lengths[each] < shortest) shortest = lengths[each];
        if (lengths[each] > longest) longest = lengths[each];
    }
    uint8_t length = lengths[MIN((unsigned)number, count - 1)];
    memset(text, 'x', longest);
    for (uint8_t at = shortest; at < longest; at++) text[at] = SELECT(at == length, 0, 'x');
    text[longest] = 0;
    return text;
}

char *MODEL(strerror)(int number) { return text_of(number, error_text, ERRORS); }
char *MODEL(strsignal)(int number) { return text_of(number, signal_text, SIGNALS); }
