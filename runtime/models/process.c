/* Messages, and the end of the process. */
#include <stdarg.h>
#include <stdlib.h>

int SHARED(vprintf)(const char *format, va_list arguments);

void MODEL(error_at_line)(int status, UNUSED int number, UNUSED const char *file, UNUSED unsigned line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    SHARED(vprintf)(format, arguments);
    va_end(arguments);
    if (status) exit(status);
}

/* Many programs have an `error` of their own, in a file that may not be here, whose first argument
   is a text. So only a small constant is taken for glibc's status, and nothing else is looked at. */
void MODEL(error)(unsigned status) {
    if (!__model_is_input(status) && BETWEEN(status, 1, 255)) exit(status);
    __model_imprecise();
}

/* The handler never runs. */
int MODEL(at_quick_exit)(UNUSED void (*handler)(void)) { return __model_imprecise(), 0; }

/* The C locale has no translations. */
const char *MODEL(gettext)(const char *text) { return text; }

const char *MODEL(dgettext)(UNUSED const char *domain, const char *text) { return text; }

const char *MODEL(dcgettext)(UNUSED const char *domain, const char *text, UNUSED int category) { return text; }
