/* What _FORTIFY_SOURCE turns calls into, in bitcode that was built elsewhere. The checkers know more
   than the added sizes say, so those are dropped. Names that only add a last argument are aliases. */
#include <stdarg.h>
#include <stdio.h>

typedef const char *text;

int MODEL(__vprintf_chk)(UNUSED int flag, text format, va_list list) { return vprintf(format, list); }
int MODEL(__vfprintf_chk)(FILE *file, UNUSED int flag, text format, va_list list) { return vfprintf(file, format, list); }
int MODEL(__vasprintf_chk)(char **to, UNUSED int flag, text format, va_list list) { return vasprintf(to, format, list); }
int MODEL(__vdprintf_chk)(int to, UNUSED int flag, text format, va_list list) { return vdprintf(to, format, list); }

int MODEL(__vsprintf_chk)(char *to, UNUSED int flag, UNUSED size_t room, text format, va_list list) {
    return vsprintf(to, format, list);
}

int MODEL(__vsnprintf_chk)(char *to, size_t size, UNUSED int flag, UNUSED size_t room, text format, va_list list) {
    return vsnprintf(to, size, format, list);
}

int MODEL(__printf_chk)(UNUSED int flag, text format, ...) { VARIADIC(format, vprintf(format, rest)); }
int MODEL(__fprintf_chk)(FILE *file, UNUSED int flag, text format, ...) { VARIADIC(format, vfprintf(file, format, rest)); }
int MODEL(__asprintf_chk)(char **to, UNUSED int flag, text format, ...) { VARIADIC(format, vasprintf(to, format, rest)); }
int MODEL(__dprintf_chk)(int to, UNUSED int flag, text format, ...) { VARIADIC(format, vdprintf(to, format, rest)); }

int MODEL(__sprintf_chk)(char *to, UNUSED int flag, UNUSED size_t room, text format, ...) {
    VARIADIC(format, vsprintf(to, format, rest));
}

int MODEL(__snprintf_chk)(char *to, size_t size, UNUSED int flag, UNUSED size_t room, text format, ...) {
    VARIADIC(format, vsnprintf(to, size, format, rest));
}

char *MODEL(__fgets_chk)(char *to, UNUSED size_t room, int size, FILE *file) { return fgets(to, size, file); }

size_t MODEL(__fread_chk)(void *to, UNUSED size_t room, size_t size, size_t count, FILE *file) {
    return fread(to, size, count, file);
}
