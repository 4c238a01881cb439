// The names that _FORTIFY_SOURCE leaves in bitcode lead to the same models as the plain ones.
// METADATA: library.yaml
// FLAG: 200 201 202 203 204 205 206 151,2 152,1
// ENV: run_defaults
// CFLAGS: -fno-builtin
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *__memcpy_chk(void *to, const void *from, size_t size, size_t room);
char *__strcpy_chk(char *to, const char *from, size_t room);
int __sprintf_chk(char *to, int flag, size_t room, const char *format, ...);
int __snprintf_chk(char *to, size_t size, int flag, size_t room, const char *format, ...);
int __printf_chk(int flag, const char *format, ...);
int __dprintf_chk(int descriptor, int flag, const char *format, ...);
char *__fgets_chk(char *to, size_t room, int size, FILE *file);
size_t __fread_chk(void *to, size_t room, size_t size, size_t count, FILE *file);
long __read_chk(int descriptor, void *to, size_t size, size_t room);

void goals(int which, unsigned char byte) {
    char text[8], word[] = {'a', byte, 0}, *heap = strdup("gone");
    switch (which) {
    case 0: __memcpy_chk(text, word, 2, 8); if (text[1] == 'm') exit(200); break;
    case 1: if (!strcmp(__strcpy_chk(text, word, 8), "as")) exit(201); break;
    case 2: __sprintf_chk(text, 1, 8, "<%d>", byte); if (!strcmp(text, "<42>")) exit(202); break;
    case 3: __snprintf_chk(text, 3, 1, 8, "%02x!", byte); if (!strcmp(text, "7a")) exit(203); break;
    case 4: if (__fgets_chk(text, 8, 4, stdin) && !strcmp(text, "go\n")) exit(204); break;
    case 5: if (__fread_chk(text, 8, 2, 2, stdin) == 2 && text[3] == 'f') exit(205); break;
    case 6: if (__read_chk(0, text, 4, 8) == 4 && text[3] == 'r') exit(206); break;
    case 7: free(heap); __printf_chk(1, "%s", heap); break;
    case 8: if (byte == 3) __memcpy_chk(text + 6, word, byte, 2); break;
    case 9: free(heap); __dprintf_chk(1, 1, "%s", heap); break;
    }
}
