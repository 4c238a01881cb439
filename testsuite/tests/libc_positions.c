// Every kind of write moves the position of its file, and a file to append to need not be empty.
// METADATA: library.yaml
// FLAG: 200 201 202 203
// ABSENT: 199
// ENV: run_defaults
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct input { char text[8]; };

void goals(int which, struct input in) {
    in.text[7] = 0;
    FILE *file = which == 3 ? fopen("log", "a") : tmpfile();
    int descriptor = open("data", O_WRONLY);
    if (!file || descriptor < 0) return;
    switch (which) {
    case 0: fputs(in.text, file), fputc('!', file); if (ftell(file) == 6) exit(200); break;
    case 1: if (fwrite("abcdef", 2, 3, file) == 3) exit(ftell(file) == 6 ? 201 : 199); break;
    case 2: if (write(descriptor, "abc", 3) == 3) exit(lseek(descriptor, 0, SEEK_CUR) == 3 ? 202 : 199); break;
    case 3: if (ftell(file) == 1000) exit(203); break;
    }
}
