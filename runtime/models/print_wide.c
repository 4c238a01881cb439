/* Output of wide characters to a stream. The directives mean what they do in a narrow format. */
#include <stdarg.h>

int SHARED(vprintf)(const char *format, va_list arguments);
size_t wcslen(const wchar_t *string);

int MODEL(vwprintf)(const wchar_t *format, va_list arguments) {
    size_t length = wcslen(format);
    char narrow[length + 1];
    for (size_t i = 0; i <= length; i++) narrow[i] = SELECT(BETWEEN(format[i], 0, 127), format[i], '?');
    return SHARED(vprintf)(narrow, arguments);
}

int MODEL(vfwprintf)(void *file, const wchar_t *format, va_list arguments) {
    TOUCH(file);
    return WROTE(file, MODEL(vwprintf)(format, arguments));
}

int MODEL(wprintf)(const wchar_t *format, ...) { VARIADIC(format, MODEL(vwprintf)(format, rest)); }
int MODEL(fwprintf)(void *file, const wchar_t *format, ...) { VARIADIC(format, MODEL(vfwprintf)(file, format, rest)); }

int MODEL(fputws)(const wchar_t *string, void *file) {
    TOUCH(file);
    WROTE(file, wcslen(string));
    return 1;
}
